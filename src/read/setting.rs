//! What a file can leave open, the user's edits that settle it, and the questions that ask for those.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::text::shell_word;

/// The answer that leaves a role empty.
pub const NONE: &str = "none";
/// The answer that makes the export's owner, for whom there is no column, a party.
pub const OWN: &str = "own";

/// A column has only one of these.
const USES: [Setting; 3] = [Setting::Keep, Setting::Later, Setting::Drop];

/// Something that a file can leave open. Each has a flag of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Setting {
    Table,
    Skip,
    Encoding,
    Separator,
    HeaderLine,
    Id,
    Sender,
    Receiver,
    Parties,
    Accounts,
    Aliases,
    Amount,
    AmountIn,
    AmountOut,
    Decimal,
    Decimals,
    Fee,
    Currency,
    Rates,
    Direction,
    MoneyIn,
    MoneyOut,
    Balance,
    Legs,
    Mirrors,
    Time,
    TimeFormat,
    Dates,
    Zone,
    Order,
    Sequence,
    Status,
    Moved,
    Failed,
    Back,
    Skipped,
    Label,
    LabelTime,
    Fraud,
    Honest,
    Drop,
    Keep,
    Entity,
    Later,
    Accept,
    Rows,
    Updated,
    Missing,
}

impl Setting {
    /// Whether its flag can be given several times.
    fn is_repeatable(self) -> bool {
        use Setting::*;
        matches!(
            self,
            Skip | MoneyIn
                | MoneyOut
                | Moved
                | Failed
                | Back
                | Skipped
                | Drop
                | Keep
                | Entity
                | Later
                | Accept
        )
    }

    pub fn name(self) -> String {
        word(self)
    }
}

/// How a mapping and a flag spell a value that is one of a few words.
pub fn word(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|word| Some(word.as_str()?.to_owned())).unwrap_or_default()
}

pub fn parse_word<T: DeserializeOwned>(word: &str) -> Option<T> {
    serde_json::from_value(word.into()).ok()
}

/// Changes to a mapping that wait for the data, since they name its files, columns or values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edits(BTreeMap<Setting, Vec<String>>);

impl Edits {
    pub fn set(&mut self, setting: Setting, value: impl Into<String>) {
        let value = value.into();
        if USES.contains(&setting) {
            self.forget_use_of(&value);
        }
        let values = self.0.entry(setting).or_default();
        if !setting.is_repeatable() {
            values.clear();
        }
        values.push(value);
    }

    /// Takes back that a column is to be kept, dropped or taken as filled in later.
    pub fn forget_use_of(&mut self, column: &str) {
        USES.into_iter().for_each(|setting| self.forget(setting, column));
    }

    pub fn forget(&mut self, setting: Setting, value: &str) {
        self.0.entry(setting).or_default().retain(|own| own != value);
        self.0.retain(|_, values| !values.is_empty());
    }

    pub fn with(mut self, setting: Setting, value: impl Into<String>) -> Self {
        self.set(setting, value);
        self
    }

    pub fn extend(&mut self, more: &Self) {
        more.iter().for_each(|(setting, value)| self.set(setting, value));
    }

    pub fn remove(&mut self, setting: Setting) {
        self.0.remove(&setting);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, setting: Setting) -> Option<&str> {
        self.all(setting).last().map(String::as_str)
    }

    pub fn all(&self, setting: Setting) -> &[String] {
        self.0.get(&setting).map_or(&[], Vec::as_slice)
    }

    pub fn choice<T: DeserializeOwned>(&self, setting: Setting) -> Option<T> {
        parse_word(self.get(setting)?)
    }

    /// Commas separate values, except in one that the data has with its comma.
    pub fn values(&self, setting: Setting, is_in_data: impl Fn(&str) -> bool) -> Vec<String> {
        let split = |given: &String| match is_in_data(given) {
            true => vec![given.clone()],
            false => given.split(',').map(|value| value.trim().to_owned()).collect(),
        };
        self.all(setting).iter().flat_map(split).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Setting, &str)> {
        self.0.iter().flat_map(|(&setting, values)| values.iter().map(move |value| (setting, value.as_str())))
    }
}

/// As flags, to be pasted into a shell.
impl fmt::Display for Edits {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let flag = |(setting, value): (Setting, &str)| format!("--{} {}", setting.name(), shell_word(value));
        out.write_str(&Vec::from_iter(self.iter().map(flag)).join(" "))
    }
}

/// A doubt that only the user can settle.
#[derive(Clone, Debug)]
pub struct Question {
    pub cause: String,
    pub setting: Setting,
    /// The likeliest first.
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub edits: Edits,
    /// An example or a count that helps to choose.
    pub hint: String,
}

impl Choice {
    pub fn new(setting: Setting, value: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { edits: Edits::default().with(setting, value), hint: hint.into() }
    }

    pub fn and(self, setting: Setting, value: impl Into<String>) -> Self {
        Self { edits: self.edits.with(setting, value), ..self }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}. Settle it with one of:", self.cause)?;
        self.choices.iter().try_for_each(|Choice { edits, hint }| write!(out, "\n  {edits}    ({hint})"))
    }
}

/// The error of a reading that will not guess. A command prints it, and the explorer asks it.
#[derive(Clone, Debug)]
pub struct Questions {
    /// At least one.
    pub all: Vec<Question>,
    /// The mapping as TOML, under the likeliest answers.
    pub draft: String,
}

impl fmt::Display for Questions {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let [only] = &self.all[..] {
            return only.fmt(out);
        }
        write!(out, "there are {} questions about the data; give one answer to each.", self.all.len())?;
        self.all.iter().zip(1..).try_for_each(|(question, number)| write!(out, "\n\n{number}. {question}"))
    }
}

impl std::error::Error for Questions {}
