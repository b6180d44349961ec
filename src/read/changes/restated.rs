//! The rows of a source that may have changed since it was last read.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::RecordBatch;
use hashbrown::HashMap;

use crate::data::{Dataset, LabelFact, Ledger, Note};
use crate::progress::Progress;
use crate::read::column::RawColumn;
use crate::read::database::Scope;
use crate::read::extent::Extent;
use crate::read::ledger::{self, DescribedAccounts, SideTables};
use crate::read::mapping::{FileMapping, Mapping, ScoredRows, TableKind};
use crate::read::notes::Notes;
use crate::read::open::access;
use crate::read::options::ReadOptions;
use crate::read::propose::{Proposer, selection};
use crate::read::record::{RecordedSideTables, stored_columns};
use crate::read::sheet::{Access, Sheet};
use crate::read::source::Source;
use crate::read::table::Table;

/// So many new rows go into the log, however small the ledger is.
const ALWAYS_LOGGED: usize = 100_000;

/// Which of the ledger's transfers the rows take the place of.
pub enum Replaced {
    /// Those from this place in the files on, which had rows up to `until`. The file that is being written begins at `file_start`.
    FileRows {
        from: u32,
        until: u32,
        file_start: u32,
    },
    InDatabase(Scope),
}

pub struct Restated {
    pub(super) replaced: Replaced,
    /// `None` if there are no rows. A transfer's `file_rows` is its row among the `cells`.
    pub(super) data: Option<Dataset>,
    pub(super) cells: Vec<RawColumn>,
    pub(super) source: String,
}

impl Restated {
    /// For a database in which nothing has changed.
    pub fn nothing() -> Self {
        Self {
            replaced: Replaced::InDatabase(Scope::Updated),
            data: None,
            cells: Vec::new(),
            source: String::new(),
        }
    }

    pub fn has_rows(&self) -> bool {
        self.data.is_some()
    }
}

/// A source that is open, of which nothing has been read yet.
pub struct ChangedSource<'a> {
    proposer: Proposer<'a>,
    notes: Notes,
    /// The notices that have been given about the ledger.
    given: &'a [Note],
    ledger: Option<Sheet>,
    scored: ScoredRows,
    /// More rows than these cost less in a new snapshot than in the log.
    most_rows: usize,
    pub sides: SideTables,
}

/// Rows that the record has, as the ledger that they belong to reads them.
pub(in crate::read) fn convert_recorded(
    table: Table,
    options: &ReadOptions,
    scored: ScoredRows,
    notes: &mut Notes,
) -> Result<Dataset> {
    let mut options = options.clone().unattended(false);
    options.mapping.rows = Some(scored);
    let quiet = Progress::hidden();
    let mut proposer = Proposer::new(&options, access(&options, &quiet))?;
    proposer.is_piece = true;
    ledger::read_part(table, &mut proposer, notes)
}

pub(super) fn scored_rows(data: &Dataset) -> ScoredRows {
    if data.account_ledger().is_some() { ScoredRows::Accounts } else { ScoredRows::Transfers }
}

impl<'a> ChangedSource<'a> {
    /// `path` is that of the files, unless the source is a database, which may have tables `beside` its ledger.
    pub fn open(
        path: Option<&Path>,
        beside: &[Source],
        options: &'a ReadOptions,
        extents: &'a [Extent],
        trusts_tails: bool,
        data: &'a Dataset,
        progress: &'a Progress,
    ) -> Result<Self> {
        let mut proposer = Proposer::new(
            options,
            Access { since: Some(extents), trusts_tails, ..access(options, progress) },
        )?;
        let mut notes = Notes::default();
        let mut selection = selection::TableSelection::beside_ledger(beside, &mut proposer, &mut notes)?;
        if let Some(path) = path {
            let sources = selection::sources_to_read(path, &proposer, &mut notes)?;
            selection = selection::select(path, &sources, &mut proposer, &mut notes)?;
            let is_one_ledger =
                selection.ledgers.len() == 1 && selection.edges.is_empty() && selection.chain.is_empty();
            ensure!(is_one_ledger, "the files are no longer one ledger");
        }
        let mut sides = SideTables::open(selection.nodes, &mut proposer, &mut notes)?;
        sides.need_whole_reading |= !selection.others.is_empty();
        Ok(Self {
            proposer,
            notes,
            given: &data.notes,
            ledger: selection.ledgers.pop(),
            scored: scored_rows(data),
            most_rows: data.ledger().map_or(0, Ledger::transfer_count) + ALWAYS_LOGGED,
            sides,
        })
    }

    pub fn has_waiting_line(&self) -> bool {
        self.proposer.has_waiting_line
    }

    /// The files' rows from the first that differs, and how much of the files has then been read.
    pub fn rows_of_files(&mut self) -> Result<(Restated, Vec<Extent>)> {
        let access = self.proposer.access;
        let sheet = self.ledger.clone().context("there are no files")?;
        let from = sheet.rows_kept(access).context("an earlier file has changed")? as u32;
        let earlier = access.since.unwrap_or_default();
        let closed = &earlier[..earlier.len() - usize::from(earlier.len() == sheet.part_count())];
        let rows_of = |extents: &[Extent]| -> u32 {
            extents.iter().filter_map(|extent| extent.segments.last()).map(|last| last.rows as u32).sum()
        };
        let replaced = Replaced::FileRows { from, until: rows_of(earlier), file_start: rows_of(closed) };
        let table = Table::read(sheet, access, &mut self.notes)?;
        let extents = table.sheet.extents(table.places(), access).context("a part is no file of its own")?;
        Ok((self.restated(table, replaced)?, extents))
    }

    pub fn rows_of_database(
        &mut self,
        name: &str,
        batches: Vec<RecordBatch>,
        scope: Scope,
    ) -> Result<Restated> {
        let table = self.proposer.table(&[Source::of_rows(name, batches, false)], &mut self.notes)?;
        self.restated(table, Replaced::InDatabase(scope))
    }

    fn restated(&mut self, table: Table, replaced: Replaced) -> Result<Restated> {
        let Some((last_part, _)) = table.rows_by_part().pop() else {
            return Ok(Restated { replaced, ..Restated::nothing() });
        };
        ensure!(table.rows() <= self.most_rows, "the ledger has more than doubled");
        let source = table.sheet.source(last_part).name.clone();
        let names = Vec::from_iter(
            table.rows_by_part().into_iter().map(|(part, _)| table.sheet.source(part).name.clone()),
        );
        let place = self.proposer.stated_place(&table.header(), "", TableKind::Transfers);
        let cells =
            stored_columns(&table, &self.proposer.mapping.tables[place.context("the columns have changed")?]);
        let rows = table.rows();

        let stated = self.proposer.mapping.rows.replace(self.scored);
        let data = ledger::read_part(table, &mut self.proposer, &mut self.notes)?;
        self.proposer.mapping.rows = stated;
        ensure!(
            data.ledger().map(Ledger::transfer_count) == Some(rows),
            "some rows are no transfers of their own"
        );
        let is_like_the_rest = |file: &FileMapping| {
            file.formats.is_empty() && file.zone.is_none() && file.order.is_none() && file.last_day.is_none()
        };
        ensure!(
            names.iter().filter_map(|name| self.proposer.mapping.file(name)).all(is_like_the_rest),
            "a file has formats of its own"
        );
        Ok(Restated { replaced, data: Some(data), cells, source })
    }

    pub fn listed_labels(&mut self, ledger: &Ledger) -> Result<HashMap<String, LabelFact>> {
        self.sides.labels(ledger, &self.proposer, &mut self.notes)
    }

    /// See [`SideTables::accounts`]. Also gives the notes on what has changed.
    pub fn accounts(
        &mut self,
        ledger: &Ledger,
        recorded: Option<&mut RecordedSideTables>,
    ) -> Result<(DescribedAccounts, Vec<Note>)> {
        let mut notes = Notes::default();
        let accounts = self.sides.accounts(ledger, self.scored, recorded, &mut self.proposer, &mut notes)?;
        let is_fault = |note: &&Note| ["misfits", ledger::LOST_COLUMN].contains(&note.topic.name());
        self.notes.extend(notes.0.iter().filter(is_fault).cloned());
        // All else that a whole reading says about the table counts rows, and would differ after any change.
        notes.0.retain(|note| note.topic.is_news());
        Ok((accounts, notes.0))
    }

    /// It is an error if what has been read settles something new, or calls for a notice that has not been given.
    pub fn ensure_routine(&mut self) -> Result<()> {
        ensure!(!self.proposer.has_doubts(), "there is a question");
        let settled = without_files(&self.proposer.mapping) == without_files(&self.proposer.options.mapping);
        ensure!(settled, "the mapping has more to say");
        let has_been_given = |note: &&Note| self.given.iter().any(|earlier| note.repeats(earlier));
        match self.notes.0.iter().find(|note| note.notice && !has_been_given(note)) {
            Some(note) => {
                tracing::info!("there is a new notice about {}", note.topic.name());
                bail!("something must be said about the new rows")
            }
            None => Ok(()),
        }
    }
}

/// Each new file adds its dialect, which settles nothing about the others.
pub fn without_files(mapping: &Mapping) -> Mapping {
    let mut mapping = mapping.clone();
    mapping.files.retain(|_, file| file.skip);
    mapping
}
