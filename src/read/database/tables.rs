//! A database that is opened as a whole: which table is the ledger, and which may be its side tables.

use anyhow::{Result, bail};

use super::connection::Connection;
use super::{Database, digest_of, with_connection};
use crate::data::{Note, Topic, mix};
use crate::progress::Progress;
use crate::read::folders::{LEDGERS, NODE_TABLES};
use crate::read::names::{self, same_name};
use crate::read::options::ReadOptions;
use crate::read::propose::fraud_lists;
use crate::read::setting::Setting;
use crate::read::source::Source;
use crate::text::{count, cut};

/// Among more tables than this, only those are fetched whose names or columns suggest that they belong to the ledger.
const MOST_TRIED_TABLES: usize = 12;
/// A side table is fetched whole at every change, so a longer one only if the mapping names it.
const MOST_ROWS: usize = 5_000_000;

/// The tables beside a database's ledger.
#[derive(Default)]
pub struct TablesBeside {
    /// The ledger's table, if it was chosen among all.
    pub ledger: Option<String>,
    pub sources: Vec<Source>,
    /// About the tables that were not fetched.
    pub notes: Vec<Note>,
    /// Of the sources' names alone, and of their rows. Both are 0 if there are none.
    pub digests: [u64; 2],
}

struct Listed {
    name: String,
    header: Vec<String>,
}

/// There are none where a table or a query was named.
pub fn fetch_beside(database: &Database, options: &ReadOptions, progress: &Progress) -> Result<TablesBeside> {
    if !database.is_whole() {
        return Ok(TablesBeside::default());
    }
    with_connection(database, progress, |connection| {
        let mut tables = Vec::new();
        let mut beside = TablesBeside::default();
        for name in connection.own_tables()? {
            match connection.header(&name) {
                Ok(header) => tables.push(Listed { name, header }),
                Err(error) => beside.notes.push(Note::notice(Topic::NotRead, format!("{name}: {error:#}"))),
            }
        }
        connection.ensure_usable()?;
        let Some(place) = find_ledger(&tables, options) else {
            bail!("name the rows with --table NAME or --query SQL{}", connection.list_tables())
        };
        let ledger = tables.remove(place);
        let has_few = tables.len() < MOST_TRIED_TABLES;
        let mut passed_over = Vec::new();
        for table in &tables {
            let is_stated = is_stated(table, options);
            let may_belong = !has_parties(table, options) && (has_few || seems_related(table, &ledger));
            if is_skipped(table, options) || !(is_stated || may_belong) {
                passed_over.push(table.name.as_str());
            } else {
                beside.fetch(&table.name, is_stated, connection, progress)?;
            }
        }
        if !passed_over.is_empty() {
            let text = format!("the tables {}", cut(&passed_over.join(", "), 400));
            beside.notes.push(Note::fact(Topic::NotRead, text));
        }
        Ok(TablesBeside { ledger: Some(ledger.name), ..beside })
    })
}

impl TablesBeside {
    fn fetch(
        &mut self,
        name: &str,
        is_stated: bool,
        connection: &mut Connection,
        progress: &Progress,
    ) -> Result<()> {
        let relation = connection.quote(name);
        let counting =
            format!("SELECT count(*) FROM (SELECT 1 AS one FROM {relation} LIMIT {}) AS own", MOST_ROWS + 1);
        if !is_stated && connection.columns(&counting)?[0].cell(0).parse::<usize>()? > MOST_ROWS {
            let text = format!(
                "{name}, which has more than {} rows; a mapping that names it joins it",
                count(MOST_ROWS)
            );
            self.notes.push(Note::notice(Topic::NotRead, text));
            return Ok(());
        }
        let batches = connection.rows(&relation, "", progress)?;
        let [of_names, of_rows] = &mut self.digests;
        *of_names = mix(*of_names, twox_hash::XxHash3_64::oneshot(name.as_bytes()));
        *of_rows = mix(*of_rows ^ *of_names, digest_of(&batches));
        self.sources.push(Source::of_side_table(name, batches));
        Ok(())
    }
}

/// The one that the mapping names, or else the only one that is named as a ledger or has parties.
fn find_ledger(tables: &[Listed], options: &ReadOptions) -> Option<usize> {
    if let Some(name) = &options.mapping.ledger {
        return tables.iter().position(|table| table.name == *name);
    }
    let merit = |table: &Listed| (has_parties(table, options), names::has_word(&table.name, LEDGERS));
    let best = tables.iter().map(merit).max().filter(|&best| best != (false, false))?;
    let mut places = (0..tables.len()).filter(|&place| merit(&tables[place]) == best);
    places.next().filter(|_| places.next().is_none())
}

fn has_parties(table: &Listed, options: &ReadOptions) -> bool {
    let has = |role: Setting| match options.edits.get(role) {
        Some(given) => table.header.iter().any(|name| same_name(name, given)),
        None => names::offers(&table.header, role),
    };
    has(Setting::Sender) && has(Setting::Receiver)
}

fn is_stated(table: &Listed, options: &ReadOptions) -> bool {
    options
        .mapping
        .tables
        .iter()
        .filter_map(|stated| stated.name.as_ref())
        .any(|name| same_name(name, &table.name))
}

fn is_skipped(table: &Listed, options: &ReadOptions) -> bool {
    options.edits.all(Setting::Skip).contains(&table.name)
        || options.mapping.file(&table.name).is_some_and(|file| file.skip)
}

/// By a usual name, by a column of ids that it shares with the ledger, or as `devices` is to `device_id`.
fn seems_related(table: &Listed, ledger: &Listed) -> bool {
    let mut keys = ledger.header.iter().filter(|name| names::is_identifier(name) && !same_name(name, "id"));
    let refers_to_table = |key: &String| {
        table.header.iter().any(|name| same_name(name, key) || names::is_named_after(key, &table.name, name))
    };
    names::has_word(&table.name, NODE_TABLES)
        || fraud_lists::is_named_as_one(&table.name)
        || table.header.iter().any(|name| !same_name(name, "id") && names::names_transfers(name, None))
        || keys.any(refers_to_table)
}
