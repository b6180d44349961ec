//! Fills in what a mapping leaves open, from a sample of the data, and gathers the doubts.
//!
//! A doubt never stops it. It goes on under the likeliest answer, so that all questions can be asked together.
//! `selection` chooses the files, `dialect` finds the table in each, and a `Draft` gives that table's columns their
//! roles, with one file for each role.

mod amounts;
mod balance;
mod banks;
mod columns;
mod currencies;
mod dialect;
mod direction;
mod doubts;
mod draft;
mod foreign_status;
mod formats;
pub mod fraud_lists;
mod labels;
mod ledger;
mod legs;
mod listings;
mod owners;
mod pair;
mod parties;
mod rates;
mod refunded;
mod rows;
mod scored_rows;
pub mod selection;
pub mod side_keys;
mod sides;
mod signs;
mod statement;
mod statuses;
mod times;
mod tokens;

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};

use self::draft::Draft;
pub use self::formats::decimal_mark_of;
pub use self::listings::Listing;
pub use self::rates::Exchange;
pub use self::tokens::ListedToken;
use super::column::RawColumn;
use super::convert::Converter;
use super::mapping::{CellFormat, KnownExports, Mapping, TableKind, TableMapping};
use super::names::{self, same_name};
use super::notes::Notes;
use super::options::ReadOptions;
use super::setting::{Edits, Question, Setting};
use super::sheet::{Access, Sheet};
use super::source::Source;
use super::table::Table;

pub struct Proposer<'a> {
    /// The stated one, with the edits and all that has been proposed so far.
    pub mapping: Mapping,
    pub options: &'a ReadOptions,
    pub access: Access<'a>,
    /// Nothing is proposed or checked, since the rows are only a piece of the data that the mapping was settled on.
    pub is_piece: bool,
    /// Whether a doubt was put off, since nobody is there to answer.
    pub has_put_off: bool,
    /// Whether a file's last line was left for a later reading.
    pub has_waiting_line: bool,
    pub is_database: bool,
    /// The names under which the mapping describes parts of the record, for this reading only.
    pub recorded_files: Vec<String>,
    known: Option<KnownExports>,
    doubts: Vec<Question>,
    /// The places in the mapping of the tables that have met a file.
    used: BTreeSet<usize>,
    seen_columns: Vec<String>,
}

/// A table with the place of its mapping.
pub struct MappedTable {
    pub table: Table,
    pub place: usize,
}

impl<'a> Proposer<'a> {
    pub fn new(options: &'a ReadOptions, access: Access<'a>) -> Result<Self> {
        let mut mapping = options.mapping.clone();
        mapping.edit(&options.edits)?;
        Ok(Self {
            mapping,
            options,
            access,
            is_piece: false,
            has_put_off: false,
            has_waiting_line: false,
            is_database: false,
            recorded_files: Vec::new(),
            known: None,
            doubts: Vec::new(),
            used: BTreeSet::new(),
            seen_columns: Vec::new(),
        })
    }

    pub fn edits(&self) -> &'a Edits {
        &self.options.edits
    }

    fn known(&mut self) -> Result<&KnownExports> {
        let known = self
            .known
            .take()
            .map_or_else(|| KnownExports::load(self.options.transient.exports.as_deref()), Ok)?;
        Ok(self.known.insert(known))
    }

    pub fn sheet(&mut self, sources: &[Source], notes: &mut Notes) -> Result<Sheet> {
        Sheet::new(sources.iter().map(|source| self.part(source, notes)).collect::<Result<_>>()?)
    }

    pub fn table(&mut self, sources: &[Source], notes: &mut Notes) -> Result<Table> {
        Table::read(self.sheet(sources, notes)?, self.access, notes)
    }

    pub fn converter<'b>(&'b self, mapped: &'b MappedTable) -> Converter<'b> {
        let settled =
            self.options.mapping.tables.get(mapped.place).filter(|_| self.options.document.is_none());
        Converter {
            table: &mapped.table,
            mapping: &self.mapping.tables[mapped.place],
            all: &self.mapping,
            settled,
        }
    }

    /// The place of the stated mapping that a table is read by.
    pub fn stated_place(&self, header: &[String], name: &str, holds: TableKind) -> Option<usize> {
        let has = |column: &String| header.iter().any(|own| same_name(own, column));
        let fits = |(place, stated): &(usize, &TableMapping)| {
            let has_parties = stated.parties().into_iter().flatten().flat_map(|party| &party.column).all(has);
            let is_named_so = stated.name.as_deref() == Some(name);
            match (holds, stated.holds) {
                (TableKind::Transfers, TableKind::Transfers) if stated.header.is_empty() => {
                    has_parties && !self.used.contains(place)
                }
                (TableKind::Transfers, TableKind::Transfers) => {
                    has_parties && names::can_join(&stated.header, header)
                }
                (TableKind::Transfers, _) | (_, TableKind::Transfers) => false,
                _ if stated.header.is_empty() => {
                    is_named_so
                        || (stated.name.is_none() && stated.holds == holds && !self.used.contains(place))
                }
                _ if stated.holds != holds || !has_parties || !stated.id.get().is_none_or(has) => false,
                _ => {
                    names::compare(&stated.header, header) == (0, 0)
                        || (is_named_so && names::can_join(&stated.header, header))
                }
            }
        };
        self.mapping.tables.iter().enumerate().find(fits).map(|(place, _)| place)
    }

    /// Gives a table its mapping: the stated one, or a known export's, with all that is open proposed by `propose`.
    fn map(
        &mut self,
        table: Table,
        holds: TableKind,
        propose: impl FnOnce(&mut Draft) -> Result<()>,
    ) -> Result<MappedTable> {
        let header = table.header();
        let name = table.sheet.table_name();
        self.seen_columns.extend(header.iter().cloned());
        let stated = self.stated_place(&header, &name, holds);
        if self.is_piece {
            let place =
                stated.ok_or_else(|| anyhow!("{} has other columns than the rest", table.sheet.path()))?;
            return Ok(MappedTable { table, place });
        }
        let mut mapping = match stated {
            Some(place) => self.mapping.tables[place].clone(),
            None => self.known()?.find(&header, &[holds]).unwrap_or_default(),
        };
        let is_new = mapping.header.is_empty();
        self.refuse_unknown_columns(&mapping, &table)?;
        mapping.holds = holds;
        mapping.name = (holds != TableKind::Transfers).then(|| mapping.name.take().unwrap_or(name));
        let is_listed = |name: &String| mapping.header.iter().any(|own| same_name(own, name));
        let new_columns = Vec::from_iter(header.into_iter().filter(|name| !is_listed(name)));
        mapping.header.extend(new_columns);
        let old_amount = mapping.amount.get().map(|amount| Vec::from_iter(amount.columns().cloned()));
        columns::ignore_security_codes(&table, &mut mapping, self.options);
        mapping.edit(self.edits())?;

        let mut draft = Draft::new(&table, mapping, &self.mapping, self.options);
        draft.has_new_amount = is_new
            || old_amount != draft.mapping.amount.get().map(|amount| amount.columns().cloned().collect());
        propose(&mut draft)?;
        columns::give_uses(&mut draft);
        let file_formats = formats::settle(&mut draft);
        let Draft { mapping, doubts, .. } = draft;
        for (file, column, format) in file_formats {
            self.mapping.files.entry(file).or_default().formats.insert(column, format);
        }
        if mapping.formats.values().any(CellFormat::lacks_year) {
            self.find_last_days(&table.sheet);
        }
        let place = stated.unwrap_or(self.mapping.tables.len());
        self.mapping.tables.resize_with(self.mapping.tables.len().max(place + 1), TableMapping::default);
        self.mapping.tables[place] = mapping;
        self.used.insert(place);
        doubts.into_iter().for_each(|question| self.ask_about(&table.sheet, question));
        Ok(MappedTable { table, place })
    }

    fn find_last_days(&mut self, sheet: &Sheet) {
        for part in 0..sheet.part_count() {
            let file = self.mapping.files.entry(sheet.source(part).name.clone()).or_default();
            let stated = file.last_day.filter(|_| self.options.document.is_some());
            file.last_day = stated.or(super::cells::times::last_date_in(sheet.title(part))).or(file.last_day);
        }
    }

    /// A column that a document names must be there, unless the document's own header allows for its absence.
    fn refuse_unknown_columns(&self, stated: &TableMapping, table: &Table) -> Result<()> {
        let Some(document) = self.options.document.as_ref().filter(|_| stated.header.is_empty()) else {
            return Ok(());
        };
        let mut named = stated.named_columns();
        named.extend(stated.columns.keys().chain(stated.formats.keys()).cloned());
        match named.iter().find(|name| table.column(name).is_none()) {
            Some(name) => {
                Err(document.mistake(name, format!("{} has no column {name:?}", table.sheet.path())))
            }
            None => Ok(()),
        }
    }

    /// A column of numbers in a file whose layout has a reader of its own.
    pub fn numbers(&mut self, table: &Table, column: &RawColumn, notes: &mut Notes) -> Result<Vec<f64>> {
        let mapping = self.lone_column(formats::of_numbers(table, column, &self.mapping), column);
        Converter { table, mapping: &mapping, all: &self.mapping, settled: None }.numbers(column, notes)
    }

    /// A column of times in such a file.
    pub fn times(&mut self, table: &Table, column: &RawColumn, notes: &mut Notes) -> Result<Vec<f64>> {
        let mapping = self.lone_column(formats::of_times(table, column, &self.mapping), column);
        Ok(Converter { table, mapping: &mapping, all: &self.mapping, settled: None }
            .times_of(column, notes)?
            .values)
    }

    /// A column of ids in such a file.
    pub fn ids(&self, table: &Table, column: &RawColumn, notes: &mut Notes) -> Result<crate::data::Strings> {
        Converter { table, mapping: &TableMapping::default(), all: &self.mapping, settled: None }
            .ids(column, notes)
    }

    fn lone_column(&mut self, (format, doubt): formats::Proposal, column: &RawColumn) -> TableMapping {
        doubt.into_iter().for_each(|question| self.ask(question));
        TableMapping { formats: [(column.name.clone(), format)].into(), ..TableMapping::default() }
    }

    /// The mapping, with what the edits say of features that are no columns.
    pub fn finish(mut self) -> Mapping {
        let is_column = |name: &&String| {
            self.used
                .iter()
                .flat_map(|&place| &self.mapping.tables[place].header)
                .any(|own| same_name(own, name))
        };
        let [dropped, kept] = [Setting::Drop, Setting::Keep].map(|setting| {
            Vec::from_iter(self.edits().all(setting).iter().filter(|name| !is_column(name)).cloned())
        });
        self.mapping.features.keep.extend(kept.into_iter().filter(|name| !dropped.contains(name)));
        self.mapping.features.drop.extend(dropped);
        self.mapping.tables.retain(|table| !table.header.is_empty());
        self.recorded_files.iter().for_each(|name| _ = self.mapping.files.remove(name));
        self.mapping.samples.clear();
        self.mapping
    }
}
