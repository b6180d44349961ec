//! The lists and the rules that the user has added.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::Workspace;
use super::changes::{ChangeSubject, Logged};
use crate::data::Entity;
use crate::read::watchlist::ListEntry;
use crate::text::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "snake_case")]
pub enum ListKind {
    /// Its accounts, devices, cards, addresses or names raise alerts
    Risk,
    /// Its accounts are exchanges, banks or shops, at which traces stop
    Service,
    /// Services that hide where money goes, and at which nothing can be frozen
    Mixer,
    /// Services that pass money to another chain, and at which nothing can be frozen
    Bridge,
}

impl ListKind {
    pub fn name(self) -> &'static str {
        ["risk", "service", "mixer", "bridge"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watchlist {
    pub kind: ListKind,
    /// The kind of entity that it lists. Without one, it lists accounts, and whatever else cannot match by chance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<Entity>,
    /// Its file, and its publisher if the file names one.
    pub source: String,
    /// That which the file states, or else the day of its last change.
    pub date: String,
    pub added: String,
    pub entries: Vec<ListEntry>,
    /// Each spelling of each listed party's name. Only a list of risks has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<ListEntry>,
}

/// What is to become of a payment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// Raise no alert, unless a list or a rule that blocks does
    Allow,
    /// Raise an alert
    #[default]
    Review,
    /// Raise an alert, and have `serve` answer that the payment is to be stopped
    Block,
}

impl Decision {
    pub fn name(self) -> &'static str {
        ["allow", "review", "block"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub filter: String,
    #[serde(default)]
    pub action: Decision,
    pub author: String,
    pub added: String,
}

impl Rule {
    /// Its filter, and its action unless that is the usual one.
    pub fn text(filter: &str, action: Decision) -> String {
        match action {
            Decision::Review => filter.to_owned(),
            action => format!("{filter} ({})", action.name()),
        }
    }
}

impl Logged for Rule {
    const SUBJECT: ChangeSubject = ChangeSubject::Rule;

    fn parts(&self, name: &str) -> Vec<(String, String)> {
        vec![(name.to_owned(), Self::text(&self.filter, self.action))]
    }
}

impl Logged for Watchlist {
    const SUBJECT: ChangeSubject = ChangeSubject::List;

    fn parts(&self, name: &str) -> Vec<(String, String)> {
        // Two editions of one day can have as many entries.
        let contents = Vec::from_iter(self.entries.iter().chain(&self.names).map(|own| [&own.id, &own.name]));
        let checksum = XxHash3_64::oneshot(&serde_json::to_vec(&contents).unwrap_or_default());
        let of = self.of.as_ref().map(|entity| format!(" of {entity}")).unwrap_or_default();
        let text = format!(
            "{}{of}, {} from {} of {}, checksum {:08x}",
            self.kind.name(),
            counted(contents.len(), "item"),
            self.source,
            self.date,
            checksum as u32
        );
        vec![(name.to_owned(), text)]
    }
}

impl Workspace {
    pub fn lists(&self) -> Result<BTreeMap<String, Watchlist>> {
        self.stored(|store| store.named("list"))
    }

    pub fn rules(&self) -> Result<BTreeMap<String, Rule>> {
        self.stored(|store| store.named("rule"))
    }

    /// `None` removes it.
    pub fn save_list(&self, name: &str, list: Option<&Watchlist>) -> Result<()> {
        self.store()?.set_logged("list", name, list)
    }

    /// `None` removes it.
    pub fn save_rule(&self, name: &str, rule: Option<&Rule>) -> Result<()> {
        self.store()?.set_logged("rule", name, rule)
    }
}
