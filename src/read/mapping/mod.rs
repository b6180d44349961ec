//! A [`Mapping`] says what the files and their columns mean, and nothing is read without one.
//!
//! It is a description, and computes nothing. `document` reads and writes it as TOML, `edits` applies flags to it,
//! `known` has those of the known exports, and `migration` makes one of what earlier formats saved.

mod document;
mod edits;
mod format;
mod known;
pub mod migration;
mod role;
mod roles;
mod table;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::document::Document;
pub use self::format::CellFormat;
pub use self::known::{KnownExport, KnownExports, Sample};
pub use self::role::Role;
use self::role::is_default;
pub use self::roles::{Amount, Balance, Currency, Decimals, Mirrors, OfTokens, Party, Sign, Time};
pub use self::table::{Check, ColumnUse, RowOrder, TableKind, TableMapping};
pub use self::values::{Direction, DirectionFlag, LabelClass, LabelColumn, SignRule, Status};
use super::cells::numbers::DecimalMark;
use super::cells::times::DateOrder;
use super::names::same_name;
use crate::data::TimeSpan;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mapping {
    /// The file or sheet that holds the transfers, or `all`.
    #[serde(skip_serializing_if = "is_default")]
    pub ledger: Option<String>,
    /// These four hold wherever a file or a table states nothing else.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub dates: Option<DateOrder>,
    #[serde(skip_serializing_if = "is_default")]
    pub decimal: Option<DecimalMark>,
    #[serde(skip_serializing_if = "is_default")]
    pub zone: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub undirected: bool,
    /// What is scored in a ledger. By default it is whatever has the labels, or else the accounts.
    #[serde(skip_serializing_if = "is_default")]
    pub rows: Option<ScoredRows>,
    #[serde(skip_serializing_if = "is_default")]
    pub parties: Option<PartyKinds>,
    #[serde(skip_serializing_if = "is_default")]
    pub accounts: Option<FileAccounts>,
    /// Whether transfers have their ids from a column, or made from their content.
    #[serde(skip_serializing_if = "is_default")]
    pub own_ids: Option<bool>,
    /// That of totals and features; empty for amounts that name none.
    #[serde(skip_serializing_if = "is_default")]
    pub currency: Option<String>,
    /// What one unit of each other currency is worth in that one.
    #[serde(skip_serializing_if = "is_default")]
    pub rates: BTreeMap<String, f64>,
    /// By their contracts.
    #[serde(skip_serializing_if = "is_default")]
    pub tokens: BTreeMap<String, Token>,
    /// Kinds of entity beside those that are found, each as its columns joined by `+`.
    #[serde(skip_serializing_if = "is_default")]
    pub entities: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub labels: LabelSource,
    #[serde(skip_serializing_if = "is_default")]
    pub features: FeatureChoice,
    /// By their names.
    #[serde(skip_serializing_if = "is_default")]
    pub files: BTreeMap<String, FileMapping>,
    #[serde(rename = "table", skip_serializing_if = "is_default")]
    pub tables: Vec<TableMapping>,
    /// What a known export is tested on.
    #[serde(rename = "sample", skip_serializing)]
    pub samples: Vec<Sample>,
}

/// Whose the statements are that have no account, either from a column or under `files`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileAccounts {
    One,
    PerFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScoredRows {
    Transfers,
    Accounts,
}

/// Whether a sender and a receiver with the same id are one party.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PartyKinds {
    Same,
    Separate,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Token {
    /// The currency that it counts as.
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub decimals: Option<u8>,
    /// Whether the value of its transfers is the number of one item, as in ERC-721.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_item: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LabelSource {
    /// Replaces the data's own labels.
    #[serde(skip_serializing_if = "is_default")]
    pub file: Option<PathBuf>,
    /// How long after a transfer its label is known, where the user has said so.
    #[serde(with = "document::span", skip_serializing_if = "is_default")]
    pub delay: Option<TimeSpan>,
    /// What a transfer without a label is, once that delay has passed.
    #[serde(skip_serializing_if = "is_default")]
    pub unlabelled: Option<LabelClass>,
}

/// What `--drop` and `--keep` have named that is no column of a table, but computed from them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FeatureChoice {
    #[serde(skip_serializing_if = "is_default")]
    pub drop: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub keep: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FileMapping {
    /// It is no part of the data.
    #[serde(skip_serializing_if = "is_default")]
    pub skip: bool,
    /// Of text that is not UTF-8.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub separator: Option<char>,
    #[serde(skip_serializing_if = "is_default")]
    pub quote: Option<char>,
    /// The line on which the table begins, from 1.
    #[serde(skip_serializing_if = "is_default")]
    pub header_line: Option<usize>,
    /// That line is data, and the columns are called `column_1` and so on.
    #[serde(skip_serializing_if = "is_default")]
    pub no_header: bool,
    /// How the first line after the table begins.
    #[serde(skip_serializing_if = "is_default")]
    pub footer: Option<String>,
    /// A date without a year is the latest such day up to this one.
    #[serde(skip_serializing_if = "is_default")]
    pub last_day: Option<chrono::NaiveDate>,
    /// The id of a statement's own account, where no column gives it.
    #[serde(skip_serializing_if = "is_default")]
    pub account: Option<String>,
    /// The ids of the accounts that this statement calls by other names.
    #[serde(skip_serializing_if = "is_default")]
    pub aliases: BTreeMap<String, String>,
    /// These three are for a file that differs from the others of its table.
    #[serde(skip_serializing_if = "is_default")]
    pub zone: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub order: Option<RowOrder>,
    #[serde(skip_serializing_if = "is_default")]
    pub formats: BTreeMap<String, CellFormat>,
}

impl Mapping {
    /// One for each kind of export in the ledger.
    pub fn ledgers(&self) -> impl Iterator<Item = &TableMapping> {
        self.tables.iter().filter(|table| table.holds == TableKind::Transfers)
    }

    /// By its path within the data's folder, or else by its name alone.
    pub fn file(&self, name: &str) -> Option<&FileMapping> {
        self.files.get(name).or_else(|| self.files.get(name.rsplit_once('/')?.1))
    }

    /// Whether it says how to read a ledger.
    pub fn is_settled(&self) -> bool {
        self.ledgers().next().is_some()
    }

    /// What to call senders and receivers, such as `customer` and `terminal`, if their columns' names say so.
    pub fn party_kinds(&self) -> Option<[String; 2]> {
        self.ledgers().next()?.party_kinds()
    }

    /// 0 if a side table says that it describes the senders, and 1 for the receivers.
    pub fn side_described_by(&self, table: &TableMapping) -> Option<usize> {
        let described = table.describes.as_ref()?;
        let is_meant = |party: &Option<&Party>| {
            party.is_some_and(|party| party.columns().any(|name| same_name(name, described)))
        };
        self.ledgers().find_map(|ledger| ledger.parties().iter().position(is_meant))
    }

    pub fn describes_parties(&self, table: &TableMapping) -> bool {
        table.describes.is_none() || self.side_described_by(table).is_some()
    }

    /// What a model brings to other files of the same kind.
    pub fn portable(&self) -> Self {
        let Self { dates, decimal, zone, parties, currency, rates, tokens, mut tables, .. } = self.clone();
        for table in &mut tables {
            table.order = None;
            table.accepted.clear();
        }
        Self { dates, decimal, zone, parties, currency, rates, tokens, tables, ..Self::default() }
    }

    /// Takes on what a model has brought, and keeps what was stated for this data.
    pub fn borrow_from(&mut self, lent: Self) {
        let Self { ledger, encoding, undirected, rows, accounts, entities, labels, features, files, .. } =
            std::mem::take(self);
        *self =
            Self { ledger, encoding, undirected, rows, accounts, entities, labels, features, files, ..lent };
    }

    pub fn takes_unlabelled_as_honest(&self) -> bool {
        self.labels.unlabelled == Some(LabelClass::Honest)
    }

    /// The columns and features that are left out.
    pub fn dropped(&self) -> BTreeSet<&String> {
        let columns = self.columns_with(ColumnUse::Dropped).chain(self.columns_with(ColumnUse::Ignored));
        columns.chain(&self.features.drop).collect()
    }

    /// The columns that are never stored.
    pub fn ignored(&self) -> BTreeSet<&String> {
        self.columns_with(ColumnUse::Ignored).collect()
    }

    /// With all that `--drop` has left out taken back.
    pub fn without_drops(&self) -> Self {
        let mut mapping = self.clone();
        mapping.features.drop.clear();
        mapping.tables.iter_mut().for_each(|table| table.columns.retain(|_, own| *own != ColumnUse::Dropped));
        mapping
    }

    /// Without what only says how models use the columns.
    pub fn roles_alone(&self) -> Self {
        let mut mapping =
            Self { features: FeatureChoice::default(), entities: BTreeSet::new(), ..self.clone() };
        for table in &mut mapping.tables {
            let named = table.named_columns();
            table.columns.retain(|name, own| {
                *own == ColumnUse::Ignored || (*own == ColumnUse::Dropped && named.contains(name))
            });
            table.formats.retain(|name, _| named.contains(name));
        }
        mapping
    }

    /// The columns and features that are learned from even if they give the label away.
    pub fn kept(&self) -> BTreeSet<&String> {
        self.columns_with(ColumnUse::Kept).chain(&self.features.keep).collect()
    }

    /// The columns that are filled in after their transfer.
    pub fn later(&self) -> BTreeSet<&String> {
        self.columns_with(ColumnUse::Later).collect()
    }

    /// The name under which this column is left out, or the category that it encodes.
    pub fn dropped_as(&self, column: &str, category: Option<&str>) -> Option<&String> {
        let is_meant = |name: &&String| category.into_iter().chain([column]).any(|own| same_name(name, own));
        self.dropped().into_iter().find(is_meant)
    }

    pub fn keeps(&self, column: &str) -> bool {
        self.kept().iter().any(|kept| same_name(kept, column))
    }

    fn columns_with(&self, wanted: ColumnUse) -> impl Iterator<Item = &String> {
        let columns = self.tables.iter().flat_map(|table| &table.columns);
        columns.filter(move |(_, own)| **own == wanted).map(|(name, _)| name)
    }
}
