//! Matches the tables of accounts with the record.
//!
//! Such a table shows only today's state. Where a row has changed or gone, the record keeps the old one for the
//! transfers that met it, so that no closed day changes. An account's first row counts from the start.

use hashbrown::HashMap;

use crate::data::{AccountId, Clock, IdIndex, Ledger, Note, Strings, Topic, TransferId};
use crate::graph::Node;
use crate::read::column::{RawColumn, row_digests};
use crate::read::mapping::ScoredRows;
use crate::read::nodes::{NewIds, NodeTable};
use crate::read::notes::Notes;
use crate::read::party_ids::PartyIds;
use crate::read::propose::{MappedTable, Proposer};
use crate::read::record::{RecordedSideTable, RecordedSideTables};
use crate::read::source::Source;
use crate::read::table::Table;

/// The topic of the notice about a column that a table no longer has.
pub const LOST_COLUMN: &str = "lost column";
const LATEST: f64 = f64::INFINITY;

pub struct Versions<'a> {
    pub recorded: &'a mut RecordedSideTables,
    pub ledger: &'a Ledger,
    /// The ledger's, and then any that only the tables have.
    pub accounts: &'a Strings,
    pub spelling: &'a PartyIds,
    /// Accounts are scored as they are now, and need no earlier rows.
    pub scored: ScoredRows,
}

/// A row that an account had until some moment.
#[derive(Clone, Copy)]
pub struct Version<Row = usize> {
    pub account: Node,
    pub until: f64,
    pub row: Row,
}

/// What the record has of a table, beside what the source now says.
struct Comparison {
    /// The recorded rows that the source does not repeat, in their order.
    kept: Vec<Version>,
    /// How many rows now count only for earlier transfers.
    replaced: usize,
    differs: bool,
}

fn table_of(name: &str, cells: Vec<RawColumn>, rows: usize) -> Table {
    Table::of_columns(cells, vec![(Source::of_rows(&format!("{name} (recorded)"), Vec::new(), true), rows)])
}

impl Versions<'_> {
    /// Appends to each table the recorded rows that it lacks, and records its own. Gives each table's rows that are
    /// not their account's latest, in order of account and time.
    pub fn take_in(
        mut self,
        tables: &mut [NodeTable],
        proposer: &Proposer,
        notes: &mut Notes,
    ) -> Vec<Vec<Version>> {
        let mut unread = std::mem::take(&mut self.recorded.tables);
        let mut take_in = |listed: &mut NodeTable| {
            let mapping = &proposer.mapping.tables[listed.mapped.place];
            let name = mapping.name.clone().unwrap_or_default();
            let recorded = unread.extract_if(.., |table| table.name == name).next();
            // A table with dates is its own history.
            if mapping.valid_from.get().is_some() {
                self.recorded.has_changed |= recorded.is_some();
                return Vec::new();
            }
            self.take_in_table(listed, name, recorded, proposer, notes)
        };
        let earlier = tables.iter_mut().map(&mut take_in).collect();
        self.recorded.tables.extend(unread);
        earlier
    }

    fn clock(&self) -> Option<Clock> {
        self.ledger.times.as_ref().map(|(clock, _)| *clock)
    }

    fn take_in_table(
        &mut self,
        listed: &mut NodeTable,
        name: String,
        recorded: Option<RecordedSideTable>,
        proposer: &Proposer,
        notes: &mut Notes,
    ) -> Vec<Version> {
        let source_rows = listed.mapped.table.rows();
        let mut stored = table_of(&name, Vec::new(), 0);
        let mut kept = Vec::new();
        match recorded.and_then(|recorded| self.read(recorded, listed, proposer)) {
            Some((mut old, until)) => {
                self.match_columns(&mut old, listed, proposer, notes);
                let mut comparison = self.compare(&old, &until, listed);
                // At any other time, a process that has not read the table again would know rows that the record lacks.
                if comparison.differs || self.recorded.is_erasing {
                    self.recorded.has_changed = true;
                    self.retain_needed(&mut comparison.kept);
                }
                notes.extend(note(&comparison, &listed.mapped.table.sheet.file_name()));
                kept = comparison.kept;

                let rows = Vec::from_iter(kept.iter().map(|version| version.row));
                stored = table_of(&name, old.cells, until.len()).gather(&rows);
                let latest = kept.iter().map(|version| (version.until == LATEST).then_some(version.account));
                listed.append(old.mapped.table.gather(&rows), latest);
            }
            None => self.recorded.has_changed = true,
        }
        stored.append(table_of(&name, listed.cells.clone(), source_rows));
        let until = kept.iter().map(|version| version.until).chain(std::iter::repeat_n(LATEST, source_rows));
        let table = RecordedSideTable {
            name,
            clock: self.clock(),
            formats: proposer.mapping.tables[listed.mapped.place].formats.clone(),
            cells: stored.columns,
            until: until.collect(),
        };
        self.recorded.tables.push(table);

        let placed = kept.into_iter().zip(source_rows..).map(|(version, row)| Version { row, ..version });
        let mut earlier = Vec::from_iter(placed.filter(|version| version.until != LATEST));
        earlier.sort_by_key(|version| version.account);
        earlier
    }

    /// The recorded rows under today's mapping, and until when each held. `None` if they are of no use to this ledger.
    fn read(
        &self,
        recorded: RecordedSideTable,
        listed: &NodeTable,
        proposer: &Proposer,
    ) -> Option<(NodeTable, Vec<f64>)> {
        let (clock, until) = (recorded.clock, recorded.until.clone());
        let name = recorded.name.clone();
        let mapping = &proposer.mapping.tables[listed.mapped.place];
        let mut cells = recorded.cells_for(mapping);
        // An export that calls its ids otherwise has another mapping under the same name.
        let namesakes = proposer.mapping.tables.iter().filter(|other| other.name == mapping.name);
        let earlier_ids = Vec::from_iter(namesakes.filter_map(|other| other.id.get()));
        if let Some(id) = mapping.id.get().filter(|id| cells.iter().all(|column| column.name != **id))
            && let Some(column) = cells.iter_mut().find(|column| earlier_ids.contains(&&column.name))
        {
            column.name.clone_from(id);
        }
        let mapped = MappedTable { table: table_of(&name, cells, until.len()), place: listed.mapped.place };
        let index = &mut IdIndex::of(self.accounts);
        let read =
            NodeTable::read(mapped, index, NewIds::LeaveOut, self.spelling, proposer, &mut Notes::default());
        Some((read.ok().filter(|_| clock == self.clock())?, until.to_vec()))
    }

    /// The moment after which a change counts. `None` where it counts for all: without times, no transfer is earlier.
    fn changed_at(&self) -> Option<f64> {
        self.recorded.last_present.filter(|_| self.clock().is_some() && self.scored == ScoredRows::Transfers)
    }

    /// A column that the source has lost becomes blank from now on, since earlier transfers keep their values.
    fn match_columns(
        &self,
        old: &mut NodeTable,
        listed: &mut NodeTable,
        proposer: &Proposer,
        notes: &mut Notes,
    ) {
        let mapping = &proposer.mapping.tables[listed.mapped.place];
        let table = &mut listed.mapped.table;
        let is_attribute = |name: &str| {
            !mapping.ignores(name) && mapping.label.get().is_none_or(|label| label.column != name)
        };
        for column in old.mapped.table.columns.iter().filter(|_| self.changed_at().is_some()) {
            if table.column(&column.name).is_none() && is_attribute(&column.name) {
                let (file, name) = (table.sheet.file_name(), &column.name);
                let text = format!(
                    "{file} no longer has {name:?}, which is missing for later transfers; --drop-history forgets it"
                );
                notes.notice(LOST_COLUMN, text);
                table.columns.push(RawColumn::new(name, table.rows()));
            }
        }
        old.mapped.table.columns.retain(|column| table.column(&column.name).is_some());
    }

    /// A new column changes no row.
    fn compare(&self, old: &NodeTable, until: &[f64], listed: &NodeTable) -> Comparison {
        let is_shared = |column: &&RawColumn| {
            old.mapped.table.column(&column.name).is_some()
                && old.cells.iter().any(|stored| stored.name == column.name)
        };
        let [then, now] = [old, listed]
            .map(|own| row_digests(own.mapped.table.columns.iter().filter(is_shared), own.nodes.len()));
        let mut digests = vec![None; self.accounts.len()];
        for (account, digest) in
            listed.nodes.iter().zip(now).filter_map(|(node, digest)| Some(((*node)?, digest)))
        {
            digests[account.index()] = Some(digest);
        }

        let changed_at = self.changed_at();
        let mut is_new = Vec::from_iter(digests.iter().map(Option::is_some));
        let mut comparison = Comparison { kept: Vec::new(), replaced: 0, differs: false };
        for (row, &until) in until.iter().enumerate() {
            let Some(account) = old.nodes[row] else {
                comparison.differs = true;
                continue;
            };
            match digests[account.index()].filter(|_| until == LATEST) {
                Some(digest) if digest == then[row] => is_new[account.index()] = false,
                Some(_) => {
                    comparison.kept.extend(changed_at.map(|until| Version { account, until, row }));
                    comparison.replaced += usize::from(changed_at.is_some());
                }
                None => {
                    comparison.differs |= self.transfers_of(account).is_empty();
                    comparison.kept.push(Version { account, until, row });
                }
            }
        }
        let has_new_column =
            listed.cells.iter().any(|own| old.cells.iter().all(|stored| stored.name != own.name));
        comparison.differs |= has_new_column || is_new.contains(&true);
        comparison
    }

    fn transfers_of(&self, account: Node) -> &[TransferId] {
        match account.index() < self.ledger.accounts.len() {
            true => self.ledger.transfers_of(AccountId::of_node(account)),
            false => &[],
        }
    }

    /// An earlier row that no transfer has met is erased, so a table that changes daily costs at most a row for each
    /// transfer. An account's latest row stays while it has any transfers.
    fn retain_needed(&self, versions: &mut Vec<Version>) {
        let mut covered: HashMap<Node, usize> = HashMap::new();
        versions.retain(|version| {
            let transfers = self.transfers_of(version.account);
            let is_by_then =
                |&transfer: &TransferId| self.ledger.time(transfer).is_none_or(|time| time <= version.until);
            // The latest row also covers the transfer that is to come next.
            let to_come = usize::from(version.until == LATEST && !transfers.is_empty());
            let by_then = transfers.partition_point(is_by_then) + to_come;
            let before = covered.entry(version.account).or_default();
            let is_needed = by_then > *before;
            *before = by_then.max(*before);
            is_needed
        });
    }
}

fn note(comparison: &Comparison, file: &str) -> Option<Note> {
    let topic = Topic::news(&format!("earlier rows of {file}"));
    let news = "[account's row has|accounts' rows have] changed. Transfers up to the last reading keep the old values; --drop-history gives them the new ones";
    let standing = "[row that the file no longer has is|rows that the file no longer has are] kept; --drop-history deletes them";
    let kept = || Some(Note::tally(topic.clone(), comparison.kept.len(), standing)?.into_fact());
    Note::tally(topic.clone(), comparison.replaced, news).or_else(kept)
}
