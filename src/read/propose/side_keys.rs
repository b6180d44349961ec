//! Finds, by their values, a side table's key, the ledger's column that holds it, and the date from which each row counts.

use std::cell::OnceCell;

use hashbrown::HashSet;

use super::draft::Draft;
use super::formats;
use crate::data::{Strings, canonical_id};
use crate::read::cells::{ids, is_missing};
use crate::read::column::RawColumn;
use crate::read::convert::LedgerRows;
use crate::read::mapping::{Mapping, TableMapping};
use crate::read::names::{self, same_name};
use crate::read::table::Table;

/// So many rows from all over the ledger stand for it.
const SAMPLED_ROWS: usize = 20_000;
/// Fewer numbers than this agree with another column's by chance.
const LEAST_NAMELESS_NUMBERS: usize = 20;
/// These date a table's rows even while each key has only one.
const VALID_FROM: &str = "validfrom validsince effectivefrom dbtvalidfrom gültigab";

/// How a side table joins the ledger.
#[derive(Clone)]
pub struct Link {
    /// The table's column.
    pub key: String,
    /// The ledger's column.
    pub describes: String,
    pub is_to_party: bool,
}

/// The ledger's columns, as side tables may refer to them.
pub struct LedgerColumns<'a> {
    pub(super) table: &'a Table,
    pub(super) rows: &'a LedgerRows,
    pub(super) mapping: &'a TableMapping,
    keys: OnceCell<Vec<LedgerKey<'a>>>,
}

struct LedgerKey<'a> {
    name: &'a str,
    is_party: bool,
    cells: &'a Strings,
    sample: HashSet<String>,
}

fn spelled(cell: &str) -> String {
    canonical_id(ids::mended(cell)).into_owned()
}

pub(super) fn distinct<'a>(cells: impl Iterator<Item = &'a str>) -> HashSet<String> {
    cells.filter(|cell| !is_missing(cell)).collect::<HashSet<_>>().into_iter().map(spelled).collect()
}

/// The share of these values that stands among the cells.
pub(super) fn share_among(values: &HashSet<String>, cells: &Strings) -> f64 {
    let found: HashSet<&String> = cells.iter().filter_map(|cell| values.get(&*canonical_id(cell))).collect();
    found.len() as f64 / values.len().max(1) as f64
}

pub(super) fn may_be_key(column: &RawColumn) -> bool {
    let looks = column.looks();
    !looks.is_date && !looks.is_money && looks.is_whole && !names::is_row_index(&column.name)
}

impl<'a> LedgerColumns<'a> {
    /// The table has lost the columns that roles use up.
    pub fn new(table: &'a Table, rows: &'a LedgerRows, mapping: &'a TableMapping) -> Self {
        Self { table, rows, mapping, keys: OnceCell::new() }
    }

    fn keys(&self) -> &[LedgerKey<'a>] {
        self.keys.get_or_init(|| {
            let parties = self.mapping.parties().into_iter().zip([&self.rows.senders, &self.rows.receivers]);
            let parties = parties.filter_map(|(party, cells)| Some((party?.column.as_ref()?, true, cells)));
            let is_free = |column: &&RawColumn| {
                let is_other_role = self.mapping.role_of(&column.name).is_some();
                may_be_key(column) && !is_other_role && !self.mapping.ignores(&column.name)
            };
            let others = self.table.columns.iter().filter(is_free);
            let key = |(name, is_party, cells): (&'a String, bool, &'a Strings)| {
                let sample = distinct(cells.iter().step_by(cells.len().div_ceil(SAMPLED_ROWS).max(1)));
                LedgerKey { name, is_party, cells, sample }
            };
            parties.chain(others.map(|column| (&column.name, false, column.texts()))).map(key).collect()
        })
    }

    /// Whether a table has a row for each of some transfers, as one of refunds has. It was written after them.
    pub fn names_transfers(&self, table: &Table) -> bool {
        let Some(transfers) = &self.rows.ids else { return false };
        let holds_ids = |column: &RawColumn| {
            let is_telling = !column.looks().is_numeric || self.is_named_as_transfer(column);
            is_telling && share_among(&distinct(column.sample().iter().map(String::as_str)), transfers) > 0.5
        };
        table.columns.iter().filter(|column| may_be_key(column)).any(holds_ids)
    }

    pub(super) fn is_named_as_transfer(&self, column: &RawColumn) -> bool {
        names::names_transfers(&column.name, self.mapping.id.get())
    }

    /// The best pair of a key of the table and a column of the ledger. Parties go first, and then names that agree.
    pub fn link_of(&self, table: &Table) -> Option<Link> {
        let mut links = Vec::new();
        for column in table.columns.iter().filter(|column| may_be_key(column) && table.columns.len() > 1) {
            let values = distinct(column.texts().iter());
            let filled = column.texts().iter().filter(|cell| !is_missing(cell)).count();
            // A stray repeat is no reason to pass the table over. It is merged or asked about later.
            let is_unique = 10 * values.len() >= 9 * filled;
            if !is_unique && dates_of_versions(table, column).is_empty() {
                continue;
            }
            for key in self.keys() {
                let is_named_so = same_name(key.name, &column.name)
                    || names::is_named_after(key.name, &table.sheet.table_name(), &column.name);
                let merit = agreement(key, column, &values, is_named_so);
                links.extend(merit.map(|merit| ((key.is_party, is_named_so, is_unique), merit, key, column)));
            }
        }
        let (_, _, key, column) = links.into_iter().max_by(|a, b| {
            let by_names = (b.2.name, &b.3.name).cmp(&(a.2.name, &a.3.name));
            a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(by_names)
        })?;
        Some(Link { key: column.name.clone(), describes: key.name.to_owned(), is_to_party: key.is_party })
    }
}

/// How well a table's values fit a column of the ledger, if well enough for a join.
fn agreement(
    key: &LedgerKey,
    column: &RawColumn,
    values: &HashSet<String>,
    is_named_so: bool,
) -> Option<f64> {
    let covered = key.sample.iter().filter(|value| values.contains(*value)).count();
    let coverage = covered as f64 / key.sample.len().max(1) as f64;
    if is_named_so || covered == 0 {
        return (covered > 0).then_some(coverage);
    }
    let used = share_among(values, key.cells);
    let is_enough = match column.looks().is_numeric {
        // Any two columns that count from 1 share their smaller values.
        true if values.contains("1") => covered >= LEAST_NAMELESS_NUMBERS && coverage * used >= 0.9,
        true => covered >= LEAST_NAMELESS_NUMBERS && coverage.min(used) >= 0.5,
        false => covered >= 3 && coverage.max(used) >= 0.5,
    };
    is_enough.then_some(coverage * used)
}

/// The columns of dates that tell the rows of one key apart, if some keys have several.
fn dates_of_versions<'a>(table: &'a Table, key: &RawColumn) -> Vec<&'a RawColumn> {
    let keys = key.texts().iter().collect::<HashSet<_>>().len();
    let repeats = table.rows() - keys;
    let tells_rows_apart = |dates: &&RawColumn| {
        let versions = key.texts().iter().zip(dates.texts().iter()).collect::<HashSet<_>>().len();
        10 * (versions - keys) >= 9 * repeats
    };
    let is_dates = |column: &&RawColumn| {
        repeats > 1 && column.name != key.name && (column.looks().is_date || column.looks().is_unix_time)
    };
    table.columns.iter().filter(is_dates).filter(tells_rows_apart).collect()
}

/// A column's times under its likeliest format, with NaN where there is none.
pub(super) fn likely_times(table: &Table, column: &RawColumn, all: &Mapping) -> Vec<f64> {
    let (format, _) = formats::of_times(table, column, all);
    column.parse(
        |_, value| format.moment_of(value).map_or(value, |moment| moment.seconds),
        |cell| format.moment(cell).map_or(f64::NAN, |moment| moment.seconds),
    )
}

pub(super) fn find_valid_from(draft: &mut Draft) {
    let Some(key) = draft.mapping.id.get().and_then(|name| draft.table.column(name)) else { return };
    if !draft.mapping.valid_from.is_open() || draft.mapping.label.get().is_some() {
        return;
    }
    let is_named_so = |column: &&RawColumn| names::listed(VALID_FROM, &names::squeezed(&column.name));
    // A stored model may have learned from this table as one without dates.
    let is_new = draft.options.transient.learned_columns.is_empty();
    let named = draft
        .unexplained()
        .into_iter()
        .find(|column| is_new && is_named_so(column) && column.looks().is_date);
    // Beside the start of a row stands its end, which is later, and blank while it holds.
    let lateness = |column: &&RawColumn| {
        let times = likely_times(draft.table, column, draft.all);
        let blanks = times.iter().filter(|time| time.is_nan()).count();
        (!is_named_so(column), blanks, times.iter().filter(|time| !time.is_nan()).sum::<f64>() as i128)
    };
    let found = named.or_else(|| dates_of_versions(draft.table, key).into_iter().min_by_key(lateness));
    draft.mapping.valid_from = found.map(|column| column.name.clone()).into();
}
