//! A payment as a JSON object under the ledger's own column names, and its way into a ledger.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::{Float64Array, StringArray};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use twox_hash::XxHash3_64;

use super::SOURCE;
use crate::data::{Clock, Dataset, Label, canonical_id};
use crate::read::cells::{ids, words};
use crate::read::changes::convert_recorded;
use crate::read::column::RawColumn;
use crate::read::convert::Converter;
use crate::read::mapping::{ColumnUse, ScoredRows, TableMapping};
use crate::read::names::{is_row_index, same_name};
use crate::read::notes::Notes;
use crate::read::options::ReadOptions;
use crate::read::source::Source;
use crate::read::table::Table;
use crate::text::cut;

/// A larger whole number is kept as its digits, since a float would round it.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

/// It has each column that the record stores.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Payment(BTreeMap<Arc<str>, Cell>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Cell {
    Blank,
    /// It is read as a number whatever the source's decimal mark.
    Number(f64),
    Text(String),
}

impl Cell {
    fn of(name: &str, value: Value) -> Result<Self> {
        Ok(match value {
            Value::Null => Self::Blank,
            Value::String(text) if text.trim().is_empty() => Self::Blank,
            Value::String(text) => Self::Text(text),
            Value::Number(number) => match number.as_f64() {
                Some(exact) if exact.abs() < LARGEST_EXACT => Self::Number(exact),
                _ if !number.is_f64() => Self::Text(number.to_string()),
                _ => bail!("{name:?} has more digits than a JSON number keeps; send it as a string"),
            },
            other => Self::Text(other.to_string()),
        })
    }

    fn id(&self) -> String {
        canonical_id(ids::mended(self.text().trim())).into_owned()
    }

    fn text(&self) -> String {
        match self {
            Self::Blank => String::new(),
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

impl Payment {
    /// It is the same for the same values, however the request has spelled and ordered them.
    pub fn digest(&self) -> i64 {
        let filled = self.0.iter().filter(|(_, cell)| **cell != Cell::Blank);
        let texts = filled.flat_map(|(name, cell)| [name.to_string(), cell.text()]);
        texts.fold(0, |digest, text| XxHash3_64::oneshot_with_seed(digest, text.as_bytes())) as i64
    }
}

/// How one ledger's payments are read.
pub struct PaymentFormat {
    options: ReadOptions,
    table: TableMapping,
    id_column: String,
    stored: Vec<Arc<str>>,
}

impl PaymentFormat {
    pub fn new(options: &ReadOptions) -> Result<Self> {
        let table = options.mapping.ledgers().next().context("the data is no ledger")?.clone();
        let id_column = table.id.get().filter(|_| options.mapping.own_ids == Some(true)).cloned().context(
            "a payment needs an id, by which a repeated request is known, and the ledger has no column with a different one in each row; --id COLUMN names it",
        )?;
        let named = table.named_columns();
        let is_stored = |name: &&String| {
            table.use_of(name) != Some(ColumnUse::Ignored) && (!is_row_index(name) || named.contains(*name))
        };
        let stored = table.header.iter().filter(is_stored).map(|name| name.as_str().into()).collect();
        Ok(Self { options: options.clone(), table, id_column, stored })
    }

    /// Gives the payment with its id. A column that is left out is blank, and one that the mapping ignores is dropped.
    pub fn read(&self, object: Map<String, Value>) -> Result<(String, Payment)> {
        let mut cells = BTreeMap::from_iter(self.stored.iter().map(|name| (name.clone(), Cell::Blank)));
        self.fill(&mut cells, "", object)?;
        let payment = Payment(cells);
        let id = self.id_of(&payment);
        ensure!(!id.is_empty(), "the payment has no {:?}, which is its id", self.id_column);
        let is_blank = |name: &String| payment.0.get(name.as_str()).is_none_or(|cell| cell.id().is_empty());
        let mut blank_parties =
            self.table.parties().into_iter().flatten().filter(|party| party.columns().all(is_blank));
        if let Some(name) = blank_parties.find_map(|party| party.column.as_ref()) {
            bail!("the payment has no {name:?}, which names one of its parties");
        }
        Ok((id, payment))
    }

    pub fn id_of(&self, payment: &Payment) -> String {
        payment.0.get(self.id_column.as_str()).map(Cell::id).unwrap_or_default()
    }

    pub fn read_id(&self, id: &Value) -> Result<String> {
        Ok(Cell::of("id", id.clone())?.id())
    }

    /// A word of the ledger's own labels, or a usual one such as `fraud`, `honest`, 1 or false.
    pub fn read_label(&self, label: &Value) -> Result<Label> {
        let word = Cell::of("label", label.clone())?.text();
        let mut columns = self.options.mapping.tables.iter().filter_map(|table| table.label.get());
        let meaning = columns
            .find_map(|column| column.meaning(&word))
            .or_else(|| words::usual_label(&words::plain_label(&word)));
        meaning
            .filter(|label| label.is_known())
            .with_context(|| format!("the label {:?} is neither \"fraud\" nor \"honest\"", cut(&word, 60)))
    }

    /// `None` if none is given. It is read as the time of a payment is, in the same zone.
    pub fn read_time(&self, time: &Value, clock: Clock) -> Result<Option<f64>> {
        let cell = Cell::of("time", time.clone())?;
        if cell == Cell::Blank {
            return Ok(None);
        }
        let name = self.table.time.get().and_then(|time| time.column.as_deref()).unwrap_or("time");
        let table = table_of(&[&Payment([(name.into(), cell)].into())]);
        let converter =
            Converter { table: &table, mapping: &self.table, all: &self.options.mapping, settled: None };
        let times = converter.times_beside_ledger(&table.columns[0], &mut Notes::default());
        let time = times.ok().and_then(|times| times.first().copied()).filter(|time| !time.is_nan());
        time.map(Some)
            .with_context(|| format!("the label's time is not written as the ledger's {} are", clock.noun()))
    }

    /// The fields of a nested object go by dotted names, as in a file of JSON.
    fn fill(
        &self,
        cells: &mut BTreeMap<Arc<str>, Cell>,
        prefix: &str,
        object: Map<String, Value>,
    ) -> Result<()> {
        let header = &self.table.header;
        for (key, value) in object {
            let key = if prefix.is_empty() { key } else { format!("{prefix}.{key}") };
            let name = header
                .iter()
                .find(|name| **name == key)
                .or_else(|| header.iter().find(|name| same_name(name, &key)));
            match (name, value) {
                (None, Value::Object(fields)) => self.fill(cells, &key, fields)?,
                (None, _) => {
                    bail!("the ledger has no column {:?}; it has {}", cut(&key, 60), header.join(", "))
                }
                (Some(name), value) => {
                    if let Some(cell) = cells.get_mut(name.as_str()) {
                        *cell = Cell::of(name, value)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// A ledger of just these, in which a transfer's `file_rows` is its place among them. Where a file's cell would
    /// count as missing with a notice, this is an error.
    pub fn convert(&self, payments: &[&Payment]) -> Result<Dataset> {
        let mut notes = Notes::default();
        let data = convert_recorded(table_of(payments), &self.options, ScoredRows::Transfers, &mut notes);
        if let Some(misfit) = notes.0.iter().find(|note| note.topic.name() == "misfits") {
            bail!("{}", misfit.text.split_once("the first is in ").map_or(&*misfit.text, |(_, cell)| cell));
        }
        let data = data?;
        let ledger = data.transfer_ledger().context("the payment is no transfer")?;
        ensure!(ledger.transfer_count() == payments.len(), "the payment is not one transfer");
        for transfer in ledger.transfers() {
            ensure!(
                self.table.time.get().is_none() || ledger.time(transfer).is_some(),
                "the payment has no time"
            );
            ensure!(
                self.table.amount.get().is_none() || ledger.written_amount(transfer).is_some(),
                "the payment has no amount"
            );
        }
        Ok(data)
    }
}

fn table_of(payments: &[&Payment]) -> Table {
    Table::of_columns(columns(payments), vec![(Source::of_rows(SOURCE, Vec::new(), true), payments.len())])
}

pub(super) fn columns(payments: &[&Payment]) -> Vec<RawColumn> {
    let column = |name: &Arc<str>| {
        let cells =
            Vec::from_iter(payments.iter().map(|payment| payment.0.get(name).unwrap_or(&Cell::Blank)));
        let mut column = RawColumn::new(name, 0);
        let mut rest = &cells[..];
        // Each stretch of numbers or of texts is an array of its own type.
        while let Some(first) = rest.iter().find(|cell| ***cell != Cell::Blank) {
            let is_number = matches!(first, Cell::Number(_));
            let fits = |cell: &&Cell| **cell == Cell::Blank || matches!(cell, Cell::Number(_)) == is_number;
            let (own, later) = rest.split_at(rest.iter().copied().take_while(fits).count());
            let numbers =
                own.iter().map(|cell| if let Cell::Number(number) = cell { Some(*number) } else { None });
            let texts = own.iter().map(|cell| if let Cell::Text(text) = cell { Some(text) } else { None });
            column.push(if is_number {
                Arc::new(Float64Array::from_iter(numbers))
            } else {
                Arc::new(StringArray::from_iter(texts))
            });
            rest = later;
        }
        column.pad(cells.len());
        column
    };
    let names = BTreeSet::from_iter(payments.iter().flat_map(|payment| payment.0.keys()));
    names.into_iter().map(column).collect()
}
