//! What the user is told about the reading of their data.

use serde::{Deserialize, Serialize};

use crate::text::count;

/// What a note is about. A topic that any code acts on has a variant, and the rest are only shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Topic {
    Amount,
    Direction,
    Encoding,
    FailedTransfers,
    Id,
    Label,
    Layout,
    MissingAmounts,
    NegativeAmounts,
    NoRate,
    NotRead,
    Parties,
    Rates,
    Statement,
    Total,
    Transfers,
    /// What has happened since the last reading. Only the reading that finds it gives a notice.
    News(String),
    Other(String),
}

impl Topic {
    pub fn news(name: &str) -> Self {
        Self::News(name.to_owned())
    }

    pub fn is_news(&self) -> bool {
        matches!(self, Self::News(_))
    }

    /// Whether one notice stands for all rows of a kind, so that a further such row is no news.
    pub fn is_routine(&self) -> bool {
        matches!(
            self,
            Self::FailedTransfers
                | Self::NegativeAmounts
                | Self::MissingAmounts
                | Self::Amount
                | Self::Id
                | Self::Rates
                | Self::NoRate
        )
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Amount => "amount",
            Self::Direction => "direction",
            Self::Encoding => "encoding",
            Self::FailedTransfers => "failed transfers",
            Self::Id => "id",
            Self::Label => "label",
            Self::Layout => "layout",
            Self::MissingAmounts => "missing amounts",
            Self::NegativeAmounts => "negative amounts",
            Self::NoRate => "no rate",
            Self::Rates => "rates",
            Self::NotRead => "not read",
            Self::Parties => "parties",
            Self::Statement => "statement",
            Self::Total => "total",
            Self::Transfers => "transfers",
            Self::News(name) | Self::Other(name) => name,
        }
    }
}

impl From<&str> for Topic {
    fn from(name: &str) -> Self {
        Self::Other(name.to_owned())
    }
}

/// One line on how the data was read, such as `sender`: `column "from" of transfers.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub topic: Topic,
    pub text: String,
    /// Something was merged, left out or assumed, so every command mentions it.
    pub notice: bool,
}

impl Note {
    pub fn fact(topic: impl Into<Topic>, text: impl Into<String>) -> Self {
        Self { topic: topic.into(), text: text.into(), notice: false }
    }

    /// Counts something that was merged or left out, if there was any. `handling` may begin with `[row is|rows are]`.
    pub fn tally(topic: impl Into<Topic>, cases: usize, handling: &str) -> Option<Self> {
        let (forms, rest) =
            handling.strip_prefix('[').and_then(|text| text.split_once(']')).unwrap_or(("", handling));
        let (one, many) = forms.split_once('|').unwrap_or_default();
        (cases > 0).then(|| {
            Self::notice(topic, format!("{} {}{rest}", count(cases), if cases == 1 { one } else { many }))
        })
    }

    /// For something that loses nothing, and so needs no warning.
    pub fn into_fact(self) -> Self {
        Self { notice: false, ..self }
    }

    /// Whether it tells a user who has seen the earlier notice nothing new.
    pub fn repeats(&self, earlier: &Self) -> bool {
        self == earlier || (earlier.notice && earlier.topic == self.topic && self.topic.is_routine())
    }

    /// For a later use of the reading that it belongs to.
    pub fn age(&mut self) {
        self.notice &= !self.topic.is_news();
    }

    pub fn notice(topic: impl Into<Topic>, text: impl Into<String>) -> Self {
        Self { notice: true, ..Self::fact(topic, text) }
    }
}

impl std::fmt::Display for Note {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}: {}", self.topic.name(), self.text)
    }
}
