//! Decides which reader a set of files needs, and what all readers do last.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use arrow_array::RecordBatch;

use super::database::TablesBeside;
use super::ledger::{self, ColumnPreview, LedgerContents};
use super::mapping::{Mapping, TableKind};
use super::notes::Notes;
use super::options::ReadOptions;
use super::party_ids::PartyIds;
use super::propose::selection::{self, TableSelection};
use super::propose::{Listing, Proposer};
use super::record::{Cursor, Entry, Record};
use super::sheet::Access;
use super::source::{self, Source};
use super::table::Table;
use super::{bitcoin, elliptic, folders, matlab, node_graph, nodes};
use crate::data::{Dataset, Topic};
use crate::progress::Progress;

/// What the files hold.
pub struct Contents {
    /// For a ledger, the rows that are scored and their labels, but no features or edges yet.
    pub data: Dataset,
    /// The stated one, with the edits and all that this reading has settled.
    pub mapping: Mapping,
    /// A ledger's columns; empty for other data.
    pub preview: Vec<ColumnPreview>,
    /// It says nothing yet about the source's state.
    pub cursor: Cursor,
    /// What is to be saved in the record, if one was given and the data is a ledger.
    pub entry: Option<Entry>,
    pub has_waiting_line: bool,
    /// Whether `mapping` rests on answers that nobody has given, and so must not be remembered.
    pub has_open_doubts: bool,
}

/// Rows that a database or a cluster has given.
pub struct GivenRows {
    /// For messages.
    pub name: String,
    pub batches: Vec<RecordBatch>,
    /// Whether their order means anything.
    pub is_ordered: bool,
}

pub(super) fn access<'a>(options: &ReadOptions, progress: &'a Progress) -> Access<'a> {
    let is_settled = options.mapping.is_settled() && options.document.is_none();
    let is_following = is_settled && options.transient.is_followed;
    Access { is_settled, is_following, ..Access::first(progress) }
}

/// A ledger is matched with the `record`, and gains the rows that only the record still has.
#[tracing::instrument(name = "read_files", skip_all)]
pub fn read(
    path: &Path,
    options: &ReadOptions,
    record: Option<&Record>,
    progress: &Progress,
) -> Result<Contents> {
    progress.stage(format!("Opening {}", path.display()), 1);
    let mut contents = reading(
        Proposer::new(options, access(options, progress))?,
        |labels, proposer, notes| {
            let sources = selection::sources_to_read(path, proposer, notes)?;
            let mut contents = read_sources(path, &sources, labels, record, proposer, notes)?;
            let data = &mut contents.data;
            ensure!(data.node_count() > 0, "{} has a header but no rows", path.display());
            data.synthetic |= sources.iter().any(|source| source.file_name() == folders::SYNTHETIC_MARK);
            let is_unlabelled =
                proposer.mapping.labels.file.is_none() && !data.labels.iter().any(|label| label.is_known());
            if is_unlabelled && path.is_file() && path.with_file_name("labels.csv").is_file() {
                notes.notice("labels", "labels.csv lies beside this file, and was not read; open their folder, or name it with --labels");
            }
            Ok(contents)
        },
    )?;
    let absolute = path.canonicalize()?;
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    contents.data.name =
        if path.is_dir() { &name } else { name.split('.').next().unwrap_or_default() }.to_owned();
    Ok(contents)
}

fn read_sources(
    path: &Path,
    sources: &[Source],
    labels: &mut Option<Table>,
    record: Option<&Record>,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<LedgerContents> {
    let is_matlab =
        |source: &&Source| source.file_name().to_lowercase().trim_end_matches(".gz").ends_with(".mat");
    let data = match sources.iter().filter(is_matlab).collect::<Vec<_>>()[..] {
        _ if elliptic::recognises(sources) => elliptic::read(path, sources, proposer, notes)?,
        [] if bitcoin::recognises(sources, proposer) => {
            bitcoin::read(sources, labels.as_ref(), proposer, notes)?
        }
        [] => {
            bitcoin::refuse_inputs_or_outputs_alone(sources, proposer)?;
            let mut selection = selection::select(path, sources, proposer, notes)?;
            let edges = std::mem::take(&mut selection.edges);
            if !selection.lists_nodes || edges.is_empty() {
                edges.into_iter().for_each(|sheet| selection.add_ledger(sheet));
                return ledger::read(selection, labels, record, proposer, notes);
            }
            for sheet in selection.ledgers.iter().chain(selection.chain.iter().map(|(_, sheet)| sheet)) {
                notes.notice(Topic::NotRead, format!("{}, since there are edge tables", sheet.file_name()));
            }
            selection.others.iter().for_each(|sheet| selection::name_unread(sheet, notes));
            node_graph::read(selection.nodes, edges, proposer, notes)?
        }
        [file] => {
            let others = sources.iter().filter(|source| source.path != file.path);
            others.for_each(|source| {
                notes.fact(Topic::NotRead, format!("{}, since there is a MATLAB file", source.name))
            });
            matlab::read(file, proposer, notes)?
        }
        _ => bail!("{} holds several MATLAB files; name the one to open", path.display()),
    };
    Ok(LedgerContents::of(data))
}

/// Whether the files hold a ledger with the columns of one that this mapping has. No row is read.
pub fn has_ledger_of(path: &Path, options: &ReadOptions) -> bool {
    let quiet = Progress::hidden();
    let look = || {
        let mut proposer = Proposer::new(options, access(options, &quiet))?;
        let notes = &mut Notes::default();
        let sources = selection::sources_to_read(path, &proposer, notes)?;
        let ledgers = selection::select(path, &sources, &mut proposer, notes)?.ledgers;
        anyhow::Ok(
            ledgers
                .iter()
                .any(|sheet| proposer.stated_place(sheet.header(), "", TableKind::Transfers).is_some()),
        )
    };
    look().unwrap_or(false)
}

/// All rows of a database's table, as a ledger that is matched with the record.
pub fn read_database(
    rows: GivenRows,
    beside: &TablesBeside,
    options: &ReadOptions,
    record: Option<&Record>,
    progress: &Progress,
) -> Result<Contents> {
    let mut proposer = Proposer::new(options, access(options, progress))?;
    proposer.is_database = true;
    proposer.mapping.ledger = beside.ledger.clone().or(proposer.mapping.ledger);
    rows_as_ledger(rows, beside, record, proposer)
}

/// Rows that another program has read, as a ledger.
pub fn read_rows(rows: GivenRows, options: &ReadOptions, progress: &Progress) -> Result<Contents> {
    rows_as_ledger(rows, &TablesBeside::default(), None, Proposer::new(options, access(options, progress))?)
}

/// Some rows of a ledger whose mapping has been settled on others. They are converted, and nothing is proposed.
pub fn read_piece(rows: GivenRows, options: &ReadOptions) -> Result<Contents> {
    let quiet = Progress::hidden();
    let mut proposer = Proposer::new(options, access(options, &quiet))?;
    proposer.is_piece = true;
    rows_as_ledger(rows, &TablesBeside::default(), None, proposer)
}

fn rows_as_ledger(
    rows: GivenRows,
    beside: &TablesBeside,
    record: Option<&Record>,
    proposer: Proposer,
) -> Result<Contents> {
    let GivenRows { name, batches, is_ordered } = rows;
    let mut contents = reading(proposer, |labels, proposer, notes| {
        let ledgers = vec![proposer.sheet(&[Source::of_rows(&name, batches, is_ordered)], notes)?];
        notes.extend(beside.notes.iter().cloned());
        let sides = TableSelection::beside_ledger(&beside.sources, proposer, notes)?;
        ledger::read(TableSelection { ledgers, ..sides }, labels, record, proposer, notes)
    })?;
    contents.data.name = name;
    Ok(contents)
}

/// Data that was made, and not read, under the options that all kinds of data share.
pub(super) fn of_dataset(mut data: Dataset, options: &ReadOptions, progress: &Progress) -> Result<Contents> {
    reading(Proposer::new(options, Access::first(progress))?, |_, _, notes| {
        notes.extend(std::mem::take(&mut data.notes));
        Ok(LedgerContents::of(data))
    })
}

/// Runs a reader, which may take the mapping's table of labels, and then asks all that is in doubt.
fn reading(
    mut proposer: Proposer,
    reader: impl FnOnce(&mut Option<Table>, &mut Proposer, &mut Notes) -> Result<LedgerContents>,
) -> Result<Contents> {
    let mut notes = Notes::default();
    let read = || {
        let sources = proposer.mapping.labels.file.as_deref().map(source::find).transpose()?;
        let mut labels = sources.map(|sources| proposer.table(&sources, &mut notes)).transpose()?;
        let mut contents = reader(&mut labels, &mut proposer, &mut notes)?;
        if let Some(table) = labels {
            let clock = contents.data.ledger().and_then(|ledger| Some(ledger.times.as_ref()?.0));
            let listing = Listing { clock, ..Listing::default() };
            nodes::replace_labels(
                &mut contents.data,
                table,
                listing,
                &PartyIds::Plain,
                &mut proposer,
                &mut notes,
            )?;
        }
        Ok(contents)
    };
    let outcome = read();
    let LedgerContents { mut data, preview, cursor, entry } = proposer.conclude(outcome, &mut notes)?;
    data.notes = notes.0;
    let (has_waiting_line, has_open_doubts) = (proposer.has_waiting_line, proposer.has_put_off);
    let mapping = proposer.finish();
    data.label_time_columns = label_time_columns(&mapping);
    Ok(Contents { data, mapping, preview, cursor, entry, has_waiting_line, has_open_doubts })
}

/// As features, an account's columns come with the side that it is on.
fn label_time_columns(mapping: &Mapping) -> Vec<String> {
    let mut columns = Vec::new();
    for table in &mapping.tables {
        let sides: &[&str] =
            if table.holds == TableKind::Nodes { &["", "sender_", "receiver_"] } else { &[""] };
        columns.extend(
            table.label_time_columns().flat_map(|name| sides.iter().map(move |side| format!("{side}{name}"))),
        );
    }
    columns
}
