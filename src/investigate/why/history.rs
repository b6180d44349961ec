//! Whose history a feature reads, and the words for it.

use twox_hash::XxHash3_64;

use super::earlier::Rows;
use super::statement::{Narrator, SHARING, Statement, Voice};
use crate::data::{Clock, Entity, Part};
use crate::features::history::Orientation::{self, Same, Swapped};
use crate::features::history::{HistoryFeature, Statistic, Window};
use crate::features::sentences::{Vocabulary, how_many};
use crate::investigate::crowd::{Shared, Users};

/// The verbs of a payer, and of an entity that is no party.
pub const MADE: &str = "made";
pub const USED: &str = "been used for";

/// One feature's history, and the words for it.
pub struct History<'a> {
    pub feature: &'a HistoryFeature,
    pub column: usize,
    /// The kind whose history it is, and the second kind to which that is narrowed.
    pub owner: Entity,
    pub other: Option<Entity>,
    pub about: String,
    /// `this customer`, `made`, and ` with this device`.
    pub subject: String,
    pub verb: &'static str,
    pub narrowing: String,
    /// `by this customer with this device`.
    pub whose: String,
    /// ` in the 7 days before`; nothing for all time.
    pub within: String,
    pub rows: Option<Rows>,
    /// See [`Statement::crowd`].
    crowd: Option<String>,
}

/// Kinds that are made from one column, or that refine the sender, are nearly the same thing.
pub fn family(kind: &Entity) -> String {
    match kind.0.first() {
        Some(Part::Mailbox(column) | Part::Subnet(column)) => column.clone(),
        first => first.map(Part::to_string).unwrap_or_default(),
    }
}

fn within(window: Window, words: &Vocabulary) -> String {
    let span = match (window.length(words.day), words.clock) {
        (None, _) => return String::new(),
        (Some(length), Clock::Ticks) => Clock::Ticks.show_duration(length),
        (Some(_), Clock::Calendar) => ["hour", "24 hours", "7 days", "30 days"][window as usize].to_owned(),
    };
    format!(" in the {span} before")
}

impl History<'_> {
    /// With the history's own subject.
    pub fn says(&self, fact: &'static str, predicate: String) -> Statement {
        let voice = match self.verb {
            _ if self.other.is_some() || self.rows.is_none() || self.feature.orientation != Same => {
                Voice::Party
            }
            MADE => Voice::Payer,
            USED => Voice::Entity,
            _ => Voice::Party,
        };
        Statement {
            evidence: self.rows.as_ref().map(|rows| XxHash3_64::oneshot(bytemuck::cast_slice(rows))),
            voice,
            is_obscure: self.other.is_some(),
            crowd: self.crowd.clone().filter(|_| fact != SHARING),
            ..Statement::new(&self.about, fact, &self.subject, predicate)
        }
    }

    /// `had made 3 payments with this device`.
    pub fn had(&self, rows: &str) -> String {
        format!("had {} {rows}{}", self.verb, self.narrowing)
    }

    /// About how well the owner and this other kind know each other.
    pub fn says_of_both(&self, other: &Entity, fact: &'static str, predicate: String) -> Statement {
        let about = format!("{} with {}", self.about, family(other));
        Statement::new(about, fact, &self.subject, predicate).voiced(Voice::Habit)
    }
}

impl Narrator<'_> {
    pub(super) fn history<'a>(&self, feature: &'a HistoryFeature, column: usize) -> History<'a> {
        let HistoryFeature { key, orientation, .. } = feature;
        let words = self.words;
        let less =
            |gone: &Entity| Entity(key.0.iter().filter(|part| !gone.0.contains(part)).cloned().collect());
        let customer = &words.customer;
        let (owner, other) = match &key.0[..] {
            [Part::Sender, Part::Receiver] => (Entity::sender(), Some(Entity::receiver())),
            _ if self.inputs.spec.entities.contains(key) || key == customer => (key.clone(), None),
            [_, .., Part::Amount] => (less(&Part::Amount.into()), Some(Part::Amount.into())),
            _ if key.is_within(customer) => (customer.clone(), Some(less(customer))),
            _ => (key.clone(), None),
        };
        let this = |kind: &Entity| match (&kind.0[..], orientation) {
            ([Part::Sender], Swapped) => format!("this {}", words.receiver),
            ([Part::Receiver], Swapped) => format!("this {}", words.sender),
            _ => format!("this {}", words.noun(kind)),
        };
        let (verb, preposition) = match &owner.0[..] {
            [Part::Receiver] => ("received", "to"),
            _ if owner == Entity::sender() || (owner == *customer && owner.0.len() > 1) => (MADE, "by"),
            _ => (USED, "with"),
        };
        let narrowing = other.as_ref().map_or(String::new(), |other| match &other.0[..] {
            [Part::Amount] => " of this same amount".to_owned(),
            [Part::Receiver] => format!(" to {}", this(other)),
            _ => format!(" with {}", this(other)),
        });
        History {
            feature,
            column,
            about: family(&owner) + if *orientation == Swapped { " swapped" } else { "" },
            subject: this(&owner),
            verb,
            whose: format!("{preposition} {}{narrowing}", this(&owner)),
            narrowing,
            within: within(feature.window, words),
            rows: self.rows(key, *orientation),
            crowd: self.crowd(&owner).filter(|_| verb == USED),
            owner,
            other,
        }
    }

    fn crowd(&self, kind: &Entity) -> Option<String> {
        let earlier = self.earlier.as_ref().filter(|_| !kind.is_party())?;
        self.investigation.kinds.all().iter().find(|own| own.entity == *kind && own.is_personal)?;
        let senders = earlier.senders(kind);
        let is_crowd = Users { suspects: 0, ordinary: senders }.are_crowd(Shared::Entity);
        is_crowd.then(|| how_many(senders as f64, &self.words.sender))
    }

    fn rows(&self, key: &Entity, orientation: Orientation) -> Option<Rows> {
        self.earlier.as_ref().map(|earlier| earlier.rows(key, orientation))
    }

    /// The column of the same feature with another statistic, if the model has it.
    pub(super) fn sibling(&self, feature: &HistoryFeature, statistic: Statistic) -> Option<usize> {
        let wanted = HistoryFeature { statistic, ..feature.clone() };
        self.column_where(|own| own.history() == Some(&wanted))
    }
}
