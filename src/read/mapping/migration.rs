//! Makes a mapping of the roles and answers that formats 1 and 2 saved. Format 1 saved only answers, and the next
//! reading proposes the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Amount, CellFormat, Check, ColumnUse, Currency, Decimals, Direction, DirectionFlag, FileMapping,
    LabelColumn, Mapping, OfTokens, Party, PartyKinds, Role, RowOrder, SignRule, Status, TableKind,
    TableMapping, Time, Token,
};
use crate::data::TimeSpan;
use crate::read::cells::currencies;
use crate::read::cells::numbers::DecimalMark;
use crate::read::cells::times::DateOrder;
use crate::read::cells::words::{NO, Outcome, STATUS_FILLERS};
use crate::read::names::{self, same_name};
use crate::read::setting::{Edits, NONE, Setting, parse_word};

/// The first words of the statuses that counted as failures.
const FAILED: &str = "fail failed failure error declined rejected rjct denied reverted reversed returned bounced cancelled canceled void voided memo";

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldOptions {
    answers: BTreeMap<String, String>,
    undirected: bool,
    drop: BTreeSet<String>,
    keep: BTreeSet<String>,
    labels: Option<PathBuf>,
    list_files: BTreeSet<String>,
    label_delay: Option<TimeSpan>,
    schema: Option<OldSchema>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldSchema {
    dialects: BTreeMap<String, OldDialect>,
    ledgers: Vec<OldRoles>,
    /// By `table/column`, or `table/column/file`.
    formats: BTreeMap<String, OldFormat>,
    failing_codes: BTreeMap<String, Vec<String>>,
    has_own_ids: Option<bool>,
    separates_parties: bool,
    currency: Option<String>,
    rates: BTreeMap<String, f64>,
    tokens: BTreeMap<String, String>,
    /// Set where the roles were first given by format 1, which took no meaning from a header but its role.
    #[serde(rename = "by_names_alone")]
    is_of_format_1: bool,
}

#[derive(Deserialize)]
struct OldDialect {
    encoding: String,
    delimiter: char,
    quote: char,
    has_header: bool,
}

#[derive(Deserialize)]
struct OldRoles {
    columns: Vec<String>,
    answers: BTreeMap<String, String>,
    sender: OldParty,
    receiver: OldParty,
    direction: OldDirection,
    amount: Vec<String>,
    time: OldTime,
    currency: Option<String>,
    blank_currency: Option<String>,
    contract: Option<String>,
    decimals: Option<String>,
    label: Option<String>,
    id: Option<String>,
}

#[derive(Deserialize)]
struct OldParty {
    bank: Option<String>,
    columns: Vec<String>,
}

#[derive(Deserialize)]
enum OldDirection {
    Open,
    AsWritten,
    Unsigned,
    PositiveIn,
    PositiveOut,
    Flag(String),
    AmountColumns,
}

#[derive(Deserialize)]
struct OldTime {
    date: Vec<String>,
    otherwise: Option<String>,
    time_of_day: Option<String>,
    zone: Option<String>,
}

#[derive(Deserialize)]
enum OldFormat {
    Text,
    Shown,
    Number(Option<String>),
    Time(OldTimeFormat),
    Label { values: [Vec<String>; 2] },
}

#[derive(Deserialize)]
enum OldTimeFormat {
    Written(Option<String>),
    Unix { per_second: f64 },
    SpreadsheetDays,
    CompactDate,
    Ticks,
}

/// The mapping of a workspace's saved `options`, and the edits for the next reading to work into it.
pub fn of_options(options: Value) -> Result<(Mapping, Edits)> {
    let old: OldOptions = serde_json::from_value(options)?;
    let is_settled = old.schema.as_ref().is_some_and(|schema| !schema.ledgers.is_empty());
    let mut mapping =
        old.schema.unwrap_or(OldSchema { is_of_format_1: true, ..OldSchema::default() }).mapping();
    mapping.undirected = old.undirected;
    mapping.labels.file = old.labels;
    mapping.labels.delay = old.label_delay;
    mapping.labels.unlabelled = old.answers.get("unlabelled").and_then(|word| parse_word(word));
    if mapping.labels.file.is_some() {
        // Stored models saw no honest labels beside a list of frauds unless that was asked for.
        mapping.labels.unlabelled.get_or_insert(super::LabelClass::Unknown);
    }
    for file in old.list_files {
        mapping.files.entry(file).or_default().skip = true;
    }
    let mut edits = Edits::default();
    for (name, answer) in old.answers {
        use Setting::*;
        let is_in_roles = |setting: &Setting| {
            is_settled
                && matches!(setting, Sender | Receiver | Direction | Amount | Currency | Status | Failed)
        };
        parse_word(&name)
            .filter(|setting| !is_in_roles(setting))
            .into_iter()
            .for_each(|setting| edits.set(setting, &answer));
    }
    old.keep.into_iter().for_each(|name| edits.set(Setting::Keep, name));
    old.drop.into_iter().for_each(|name| edits.set(Setting::Drop, name));
    Ok((mapping, edits))
}

/// The mapping of a model's saved schema, which one of format 1 lacks.
pub fn of_schema(schema: Option<Value>) -> Result<Mapping> {
    let of_format_1 = OldSchema { is_of_format_1: true, ..OldSchema::default() };
    Ok(schema.map_or(Ok(of_format_1), serde_json::from_value)?.mapping())
}

impl OldSchema {
    fn mapping(&self) -> Mapping {
        let file = |(name, old): (&String, &OldDialect)| {
            let file = FileMapping {
                encoding: Some(old.encoding.clone()),
                separator: Some(old.delimiter),
                quote: (old.quote != '"').then_some(old.quote),
                no_header: !old.has_header,
                ..FileMapping::default()
            };
            (name.clone(), file)
        };
        let token = |(contract, name): (&String, &String)| {
            (contract.clone(), Token { name: name.clone(), ..Token::default() })
        };
        let kinds = if self.separates_parties { PartyKinds::Separate } else { PartyKinds::Same };
        let mut mapping = Mapping {
            parties: (self.is_of_format_1 || !self.ledgers.is_empty()).then_some(kinds),
            own_ids: self.has_own_ids,
            currency: self.currency.clone(),
            rates: self.rates.clone(),
            tokens: self.tokens.iter().map(token).collect(),
            files: self.dialects.iter().map(file).collect(),
            ..Mapping::default()
        };
        let keys = Vec::from_iter((1..=self.ledgers.len()).map(|number| format!("ledger {number}")));
        mapping.tables = self.ledgers.iter().zip(&keys).map(|(roles, key)| self.ledger(roles, key)).collect();
        for (key, format) in &self.formats {
            let Some((table, column)) = key.split_once('/') else { continue };
            let own_file = column.rsplit_once('/').filter(|(_, file)| self.dialects.contains_key(*file));
            if let Some((column, file)) = own_file {
                let formats = &mut mapping.files.entry(file.to_owned()).or_default().formats;
                formats.extend(format.cell_format().map(|format| (column.to_owned(), format)));
                continue;
            }
            let is_named_so = |own: &TableMapping| own.name.as_deref() == Some(table);
            let place =
                keys.iter().position(|key| key == table).or(mapping.tables.iter().position(is_named_so));
            let place = place.unwrap_or(mapping.tables.len());
            if place == mapping.tables.len() {
                mapping.tables.push(TableMapping {
                    name: Some(table.to_owned()),
                    ..TableMapping::of(TableKind::Nodes)
                });
            }
            format.apply(column, &mut mapping.tables[place]);
        }
        mapping
    }

    fn ledger(&self, old: &OldRoles, key: &str) -> TableMapping {
        let role = |name: &str, column: &Option<String>| match column {
            None if old.answers.get(name).is_some_and(|answer| answer == NONE) => Role::Absent,
            _ => column.clone().into(),
        };
        // With a use, no column is asked about or given a role that it did not have.
        let usual_use = |name: &String| {
            (name.clone(), if names::is_identifier(name) { ColumnUse::Entity } else { ColumnUse::Feature })
        };
        let mut table = TableMapping {
            header: old.columns.clone(),
            id: role("id", &old.id),
            amount: self.amount(old).into(),
            time: old.time.role().into(),
            order: Some(RowOrder::OldestFirst),
            mirrors: Role::Absent,
            status: Some(old.columns.iter().filter_map(|name| self.status(old, key, name)).collect()),
            label: old.label.as_deref().map(LabelColumn::of).into(),
            accepted: [Check::Order, Check::Sums, Check::Zones].into(),
            columns: old.columns.iter().map(usual_use).collect(),
            ..TableMapping::default()
        };
        let [first, second] = [&old.sender, &old.receiver]
            .map(|old| Role::Is(Party { bank: old.bank.clone(), ..Party::of(&old.columns) }));
        table.direction = match &old.direction {
            OldDirection::Open => Role::Open,
            OldDirection::AsWritten => Role::Is(Direction::Sign(SignRule::AsWritten)),
            OldDirection::Unsigned => Role::Is(Direction::Sign(SignRule::Unsigned)),
            OldDirection::PositiveIn | OldDirection::AmountColumns => {
                Role::Is(Direction::Sign(SignRule::PositiveIn))
            }
            OldDirection::PositiveOut => Role::Is(Direction::Sign(SignRule::PositiveOut)),
            OldDirection::Flag(column) => Role::Is(Direction::Flag(DirectionFlag::of(column))),
        };
        if old.receiver.columns.is_empty() {
            (table.sender, table.receiver) = (Role::Absent, Role::Absent);
        } else if table.direction.get().is_some_and(Direction::is_of_statement) {
            (table.account, table.counterparty) = (first, second);
        } else {
            (table.sender, table.receiver) = (first, second);
        }
        let named = |name: &str| old.columns.iter().find(|own| same_name(own, name)).cloned();
        if let Some((arrived, currency)) = named("Amount Received").zip(named("Receiving Currency")) {
            table.arrived = Role::Is(Amount {
                currency: Role::Is(Currency::of_column(&currency)),
                ..Amount::of(&arrived)
            });
        }
        table.block = named("block_number");
        table.transaction = named("transaction_hash").or(named("hash"));
        // It may be a candidate for the labels' dates, which were not saved.
        table.columns.retain(|name, _| !names::dates_labels(name));
        table
    }

    fn amount(&self, old: &OldRoles) -> Option<Amount> {
        let mut amount = match &old.amount[..] {
            [money_in, money_out] => Amount::of_pair(money_in, money_out),
            columns => Amount::of(columns.first()?),
        };
        let name = &old.amount[0];
        let currency = Currency {
            code: currencies::in_header(name)
                .filter(|_| !self.is_of_format_1 && old.currency.is_none() && old.contract.is_none()),
            column: old.currency.clone(),
            contract: old.contract.clone(),
            blank: old.blank_currency.clone().filter(|code| !code.is_empty()),
        };
        amount.currency = match old.answers.get("currency") {
            Some(answer) if answer == NONE => Role::Absent,
            _ => Some(currency).filter(|currency| *currency != Currency::default()).into(),
        };
        let is_in_cents = names::has_word(name, "cents pence") && !self.is_of_format_1;
        let has_marks = self.formats.iter().any(|(key, format)| {
            key.ends_with(&format!("/{name}")) && matches!(format, OldFormat::Number(Some(_)))
        });
        amount.decimals = match &old.decimals {
            Some(column) => Some(Decimals::Column { column: column.clone() }),
            None if is_in_cents => Some(Decimals::Places(2)),
            None => (old.contract.is_some() && !has_marks).then_some(Decimals::Listed(OfTokens::Tokens)),
        };
        Some(amount)
    }

    fn status(&self, old: &OldRoles, key: &str, column: &str) -> Option<Status> {
        let is_called = |cores: &str| names::is_called(column, cores, STATUS_FILLERS);
        let is_error = is_called("error failed reverted declined rejected errcode errorcode errormessage");
        let is_success = is_called("receiptstatus success successful");
        let is_status = match old.answers.get("status") {
            Some(answer) => same_name(answer, column),
            None => is_error || is_success || is_called("status state result statuscode balanceimpact"),
        };
        let words =
            |list: &str, separator: char| list.split(separator).map(|word| word.trim().to_owned()).collect();
        let codes = self.failing_codes.get(&format!("{key}/{column}")).cloned();
        let status = match old.answers.get("failed") {
            _ if is_error => {
                return is_status.then(|| Status { otherwise: Some(Outcome::Failed), ..Status::of(column) });
            }
            _ if is_success => Status { failed: words(NO, ' '), ..Status::of(column) },
            Some(values) => Status { failed: words(values, ','), ..Status::of(column) },
            None => Status { failed: codes.unwrap_or_else(|| words(FAILED, ' ')), ..Status::of(column) },
        };
        is_status.then(|| Status {
            pending: words("pending vorgemerkt", ' '),
            otherwise: Some(Outcome::Moved),
            ..status
        })
    }
}

impl OldTime {
    fn role(&self) -> Option<Time> {
        let date = match &self.date[..] {
            [year, month, day] => {
                Time { parts: Some([year, month, day].map(String::clone)), ..Time::default() }
            }
            columns => Time::of(columns.first()?),
        };
        let Self { otherwise, time_of_day, zone, .. } = self;
        Some(Time {
            otherwise: otherwise.clone(),
            time_of_day: time_of_day.clone(),
            zone_column: zone.clone(),
            ..date
        })
    }
}

impl OldFormat {
    fn cell_format(&self) -> Option<CellFormat> {
        let mark = |name: &String| if name == "Comma" { DecimalMark::Comma } else { DecimalMark::Point };
        let order = |name: &String| match name.as_str() {
            "MonthDayYear" => DateOrder::MonthFirst,
            "YearMonthDay" => DateOrder::YearFirst,
            _ => DateOrder::DayFirst,
        };
        Some(match self {
            Self::Text => CellFormat::Text,
            Self::Number(name) => CellFormat::Number(name.as_ref().map(mark)),
            Self::Time(OldTimeFormat::Written(name)) => CellFormat::Date(name.as_ref().map(order)),
            Self::Time(OldTimeFormat::Unix { per_second }) => CellFormat::Unix { per_second: *per_second },
            Self::Time(OldTimeFormat::SpreadsheetDays) => CellFormat::SpreadsheetDays,
            Self::Time(OldTimeFormat::CompactDate) => CellFormat::CompactDate,
            Self::Time(OldTimeFormat::Ticks) => CellFormat::Ticks,
            Self::Shown | Self::Label { .. } => return None,
        })
    }

    fn apply(&self, column: &str, table: &mut TableMapping) {
        // A column that has lost its role has kept its format.
        let is_label =
            table.holds != TableKind::Transfers || table.label.get().is_some_and(|own| own.column == column);
        match self {
            Self::Shown => _ = table.columns.insert(column.to_owned(), ColumnUse::Shown),
            Self::Label { values: [fraud, honest] } if is_label => {
                let named =
                    |values: &[String]| values.iter().filter(|value| !value.is_empty()).cloned().collect();
                table.label = Role::Is(LabelColumn {
                    fraud: named(fraud),
                    honest: named(honest),
                    ..LabelColumn::of(column)
                });
            }
            _ => table.formats.extend(self.cell_format().map(|format| (column.to_owned(), format))),
        }
    }
}
