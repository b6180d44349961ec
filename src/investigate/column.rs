//! The columns that a queue can show, be sorted by and be filtered on.

use std::borrow::Cow;

use super::entities::Derivation;
use crate::data::Clock;
use crate::features::patterns::PatternKind;
use crate::graph::subscores::Subscore;
use crate::workspace::verdicts::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Id,
    Score,
    Flagged,
    Label,
    Split,
    Verdict,
    Note,
    Step,
    Subscore(Subscore),
    Senders,
    Receivers,
    Ring,
    RingSize,
    /// How much a verdict on this row would teach the model.
    Useful,
    Time,
    Amount,
    /// In the transfer's own currency.
    WrittenAmount,
    Sender,
    Receiver,
    /// The time of an account's latest transfer.
    LastActive,
    /// A transfer's amount, or all that an account received.
    AtStake,
    /// A transfer's score times its amount.
    ExpectedLoss,
    IsNew,
    AlertTime,
    AlertScore,
    AlertModel,
    SnoozedUntil,
    RaisedBy,
    /// The kind and the number of the most unusual finding that it belongs to.
    Pattern,
    Finding,
    /// The lists that it or one of its parties is on, and the name that they give it.
    List,
    ListedAs,
    /// Its name that is like a listed one, and how close the two are.
    ScreenedName,
    NameCloseness,
    Case,
    /// Of a transfer in a ledger whose accounts are scored. Only a rule's window reads it.
    Detail(usize),
    /// A mailbox, a domain or the like, made from the ledger's column in this place.
    Derived(Derivation, usize),
    Feature(usize),
    Text(usize),
}

/// NaN is a missing value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Number(f32),
    Money(f64),
    Time(Clock, f64),
    Text(Cow<'a, str>),
}

/// What a column's values can be compared with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnType {
    Number,
    Time(Clock),
    Text,
}

impl<'a> Value<'a> {
    pub fn text(text: &'a str) -> Self {
        Self::Text(text.into())
    }

    /// `None` for a text.
    #[inline]
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number.into()),
            Self::Money(number) | Self::Time(_, number) => Some(number),
            Self::Text(_) => None,
        }
    }
}

impl Column {
    pub(super) fn built_in_name(self) -> &'static str {
        match self {
            Self::Id => "id",
            Self::Score => "score",
            Self::Flagged => "flagged",
            Self::Label => "label",
            Self::Split => "split",
            Self::Verdict => "verdict",
            Self::Note => "note",
            Self::Step => "step",
            Self::Subscore(subscore) => subscore.name(),
            Self::Senders => "senders",
            Self::Receivers => "receivers",
            Self::Ring => "ring",
            Self::RingSize => "ring_size",
            Self::Useful => "useful",
            Self::Time => "time",
            Self::Amount => "amount",
            Self::WrittenAmount => "written_amount",
            Self::Sender => "sender",
            Self::Receiver => "receiver",
            Self::LastActive => "last_active",
            Self::AtStake => "at_stake",
            Self::ExpectedLoss => "expected_loss",
            Self::IsNew => "is_new",
            Self::AlertTime => "alert_time",
            Self::AlertScore => "alert_score",
            Self::AlertModel => "alert_model",
            Self::SnoozedUntil => "snoozed_until",
            Self::RaisedBy => "raised_by",
            Self::Pattern => "pattern",
            Self::Finding => "finding",
            Self::List => "list",
            Self::ListedAs => "listed_as",
            Self::ScreenedName => "screened_name",
            Self::NameCloseness => "name_closeness",
            Self::Case => "case",
            Self::Feature(_) | Self::Text(_) | Self::Detail(_) | Self::Derived(..) => "",
        }
    }

    /// All the words that a column can hold, where they are few and fixed.
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Label => &["fraud", "honest", "unknown"],
            Self::Split => &["train", "val", "test", "none"],
            Self::Verdict => &Verdict::NAMES,
            Self::Pattern => &PatternKind::NAMES,
            _ => &[],
        }
    }

    pub fn follows_from_alerts(self) -> bool {
        use Column::*;
        matches!(self, IsNew | AlertTime | AlertScore | AlertModel | RaisedBy | Ring | RingSize | Case)
    }

    /// Whether it is 1 or 0, for yes or no.
    pub fn is_flag(self) -> bool {
        matches!(self, Self::Flagged | Self::IsNew)
    }
}
