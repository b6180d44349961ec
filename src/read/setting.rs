//! What a file can leave open, and how a reader asks about it.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Something that a file can leave open. Each has a flag of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Setting {
    Id,
    Sender,
    Receiver,
    Amount,
    Time,
    Currency,
    Status,
    #[serde(rename = "label-time")]
    LabelTime,
    Label,
    Fraud,
    Honest,
    Unlabelled,
    Dates,
    Decimal,
    Rates,
    Direction,
    Parties,
    Failed,
    Encoding,
    Table,
    Query,
}

impl Setting {
    pub fn names_a_column(self) -> bool {
        use Setting::*;
        matches!(self, Id | Sender | Receiver | Amount | Time | Currency | Status | LabelTime | Label)
    }

    pub fn name(self) -> String {
        heck::ToKebabCase::to_kebab_case(format!("{self:?}").as_str())
    }
}

/// The error of a reader that will not guess. A command prints it; the explorer asks it.
#[derive(Clone, Debug)]
pub struct Question {
    pub cause: String,
    pub setting: Setting,
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub value: String,
    /// An example or a count that helps to choose.
    pub hint: String,
}

impl Choice {
    pub fn new(value: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { value: value.into(), hint: hint.into() }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}. Settle it with one of:", self.cause)?;
        // The last choices may be of another kind, such as `none`.
        let is_shown = |(place, _): &(usize, &Choice)| *place < 18 || place + 2 >= self.choices.len();
        for (_, Choice { value, hint }) in self.choices.iter().enumerate().filter(is_shown) {
            let value = crate::text::shell_word(value);
            write!(out, "\n  --{} {value}    ({hint})", self.setting.name())?;
        }
        Ok(())
    }
}

impl std::error::Error for Question {}
