//! What the files mean. It is settled at the first reading and saved, so that no later row can change it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Setting;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Schema {
    /// Of each text file, by its name.
    pub dialects: BTreeMap<String, Dialect>,
    /// One for each kind of export in the ledger.
    pub ledgers: Vec<Roles>,
    /// By `table/column`.
    pub formats: BTreeMap<String, CellFormat>,
    /// By `table/column`, the numbers that say that a transfer failed.
    pub failing_codes: BTreeMap<String, Vec<String>>,
    /// Whether transfers have their ids from a column, or made from their content.
    pub has_own_ids: Option<bool>,
    /// Whether senders and receivers are two kinds of party, whose ids carry their kind.
    pub separates_parties: bool,
    /// That of totals and features.
    pub currency: Option<String>,
    /// What one unit of each other currency is worth in that one.
    pub rates: BTreeMap<String, f64>,
    /// The currency that each token contract stands for.
    pub tokens: BTreeMap<String, String>,
    /// Roles come from the usual names of columns, and never from values.
    pub by_names_alone: bool,
}

impl Schema {
    /// Format 1 saved no schema. This gives its verdicts and models the rows and columns that they were made on.
    pub fn of_format_1() -> Self {
        Self { by_names_alone: true, ..Self::default() }
    }

    /// What `formats` calls the table that has this place in `ledgers`.
    pub fn table_key(position: usize) -> String {
        format!("ledger {}", position + 1)
    }

    pub fn is_settled(&self) -> bool {
        !self.ledgers.is_empty()
    }

    /// What to call senders and receivers, such as `customer` and `terminal`, if their columns' names say so.
    pub fn party_kinds(&self) -> Option<[String; 2]> {
        let roles = self.ledgers.first().filter(|roles| !roles.direction.is_statement())?;
        super::party_ids::kinds(roles.sender.columns.first()?, roles.receiver.columns.first()?)
    }

    /// What a model brings to other files of the same kind.
    pub fn portable(&self) -> Self {
        Self { dialects: BTreeMap::new(), has_own_ids: None, ..self.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    pub encoding: String,
    pub delimiter: char,
    pub quote: char,
    /// The first line of the table. The rest holds only while the file still has it.
    pub first_line: u64,
    pub title_rows: usize,
    pub has_header: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CellFormat {
    Text,
    /// Shown, and not learned from.
    Shown,
    /// The mark is open as long as all numbers are whole.
    Number(Option<DecimalMark>),
    Time(TimeFormat),
    /// The values that mean fraud and honest, and the answers about them that they were settled under.
    Label {
        values: [Vec<String>; 2],
        answers: [Option<String>; 2],
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TimeFormat {
    /// The order is open as long as no date has depended on it.
    Written(Option<DateOrder>),
    Unix {
        per_second: f64,
    },
    SpreadsheetDays,
    /// `20240131`.
    CompactDate,
    Ticks,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
pub enum DateOrder {
    #[value(name = "day-first")]
    DayMonthYear,
    #[value(name = "month-first")]
    MonthDayYear,
    #[value(name = "year-first")]
    YearMonthDay,
}

/// Which columns of one kind of export say what.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Roles {
    /// All that it had, and the user's answers, when this was settled.
    pub columns: Vec<String>,
    pub answers: BTreeMap<Setting, String>,
    /// In a statement, the account itself, for which there may be no column.
    pub sender: PartyColumns,
    /// In a statement, the counterparty.
    pub receiver: PartyColumns,
    pub direction: SignConvention,
    /// One column, or that of money in and that of money out.
    pub amount: Vec<String>,
    pub time: TimeColumns,
    pub currency: Option<String>,
    /// That of a row which names none; empty if that is not known.
    pub blank_currency: Option<String>,
    pub contract: Option<String>,
    pub decimals: Option<String>,
    pub label: Option<String>,
    pub id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PartyColumns {
    /// Where an account is a bank and a number.
    pub bank: Option<String>,
    /// The first that has a value names the party.
    pub columns: Vec<String>,
}

/// Which way a row's money went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum SignConvention {
    /// From sender to receiver. What a negative amount means is open until there is one.
    #[default]
    Open,
    /// The same, and a negative amount went back.
    AsWritten,
    /// The same, whatever the sign, which only repeats it from the side of the export's owner.
    Unsigned,
    /// A statement in which a positive amount was paid to the account.
    PositiveIn,
    /// A statement in which a positive amount was paid by the account.
    PositiveOut,
    /// A statement with a column that says debit or credit.
    Flag(String),
    /// A statement with one column for money in and one for money out.
    AmountColumns,
}

impl SignConvention {
    pub fn is_statement(&self) -> bool {
        !matches!(self, Self::Open | Self::AsWritten | Self::Unsigned)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TimeColumns {
    /// None, one, or those of the year, the month and the day.
    pub date: Vec<String>,
    /// Stands in where that is blank, as a partition's date does for a part that lacks the column.
    pub otherwise: Option<String>,
    pub time_of_day: Option<String>,
    pub zone: Option<String>,
}

impl Roles {
    /// A labelled table whose rows are scored without a graph.
    pub fn has_no_parties(&self) -> bool {
        self.receiver.columns.is_empty()
    }

    /// The columns that a role uses up, so that nothing is learned from them as they stand.
    pub fn used_up(&self) -> Vec<(Setting, &String)> {
        let mut used = Vec::new();
        for (role, party) in [(Setting::Sender, &self.sender), (Setting::Receiver, &self.receiver)] {
            used.extend(party.bank.iter().chain(party.columns.first()).map(|name| (role, name)));
        }
        if let SignConvention::Flag(name) = &self.direction {
            used.push((Setting::Direction, name));
        }
        used.extend(self.amount.iter().map(|name| (Setting::Amount, name)));
        used.extend(self.decimals.iter().map(|name| (Setting::Amount, name)));
        let time = self.time.date.iter().chain(&self.time.time_of_day).chain(&self.time.zone);
        used.extend(time.map(|name| (Setting::Time, name)));
        used
    }

    pub fn role_of(&self, column: &str) -> Option<Setting> {
        let shown = [
            (Setting::Label, &self.label),
            (Setting::Id, &self.id),
            (Setting::Currency, &self.currency),
            (Setting::Currency, &self.contract),
        ];
        let shown = shown.into_iter().filter_map(|(role, name)| Some((role, name.as_ref()?)));
        self.used_up().into_iter().chain(shown).find(|(_, name)| *name == column).map(|(role, _)| role)
    }
}
