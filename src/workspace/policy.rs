//! What a team has settled about its alerts, beside its lists and rules.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::changes::{ChangeSubject, Logged};
use super::{Opened, Workspace};
use crate::data::{Ledger, RowKey, TimeSpan};

const POLICY: &str = "policy";
const LAST_CHANGE: &str = "last change";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub threshold: Option<KeptThreshold>,
    /// What one review costs, in the ledger's common currency.
    pub review_cost: Option<f64>,
    /// How far back a new model or rule raises alerts.
    pub alert_within: Option<TimeSpan>,
    /// Whether a verdict that calls something honest needs a note.
    pub requires_reason: bool,
    /// When the threshold or the cost was last set, in seconds since 1970.
    pub since: i64,
}

impl Logged for Policy {
    const SUBJECT: ChangeSubject = ChangeSubject::Policy;

    fn parts(&self, _: &str) -> Vec<(String, String)> {
        let parts = [
            ("threshold", self.threshold.map(|kept| format!("{} for run {}", kept.score, kept.run))),
            ("review cost", self.review_cost.map(|cost| cost.to_string())),
            ("alerts within", self.alert_within.map(|span| span.to_string())),
            ("reason for clearing", self.requires_reason.then(|| "required".to_owned())),
        ];
        parts.into_iter().filter_map(|(name, text)| Some((name.to_owned(), text?))).collect()
    }
}

/// Another run's scores are on another scale, so it holds for one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptThreshold {
    pub run: u32,
    pub score: f32,
}

/// How far a ledger had come when the model in use, a rule or the policy last changed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastChange {
    pub present: f64,
    /// The latest key of a row from the source, and of a served one.
    latest_keys: [RowKey; 2],
}

impl LastChange {
    fn of(ledger: &Ledger) -> Option<Self> {
        let mut latest_keys = [RowKey::NONE; 2];
        for &key in &*ledger.keys {
            let latest = &mut latest_keys[usize::from(key.is_served())];
            *latest = key.max(*latest);
        }
        Some(Self { present: ledger.period().filter(|_| ledger.times.is_some())?.1, latest_keys })
    }

    /// Whether the row with this key was there already. In a ledger without keys, every row may have been.
    pub fn came_after(&self, key: Option<RowKey>) -> bool {
        key.is_none_or(|key| {
            let latest = self.latest_keys[usize::from(key.is_served())];
            key.record() == latest.record() && key <= latest
        })
    }
}

impl Workspace {
    pub fn policy(&self) -> Result<Policy> {
        self.stored(|store| Ok(store.named(POLICY)?.remove(POLICY).unwrap_or_default()))
    }

    pub fn last_change(&self) -> Result<Option<LastChange>> {
        self.stored(|store| Ok(store.named(LAST_CHANGE)?.remove(LAST_CHANGE)))
    }
}

impl Opened {
    pub fn save_policy(&self, policy: &Policy) -> Result<()> {
        self.mark_change()?;
        self.workspace.store()?.set_logged(POLICY, POLICY, Some(policy))
    }

    /// To be called just before the model in use or a rule changes, so that no follower raises old rows in between.
    pub fn mark_change(&self) -> Result<()> {
        let ledger = self.data.transfer_ledger().filter(|_| self.options.transient.as_of.is_none());
        let Some(change) = ledger.and_then(LastChange::of) else { return Ok(()) };
        self.workspace.store()?.set_named(LAST_CHANGE, [(LAST_CHANGE, Some(&change))])
    }
}
