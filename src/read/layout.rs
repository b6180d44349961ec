//! Decides which reader a set of files needs, and what all readers do last.

use std::collections::BTreeSet;
use std::mem::take;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use arrow_array::RecordBatch;

use super::cells::labels;
use super::database::Fetched;
use super::reader::{ColumnPreview, Reader};
use super::roles::{NONE, OWN};
use super::selection::{self, TableSelection};
use super::sheet::Sheet;
use super::source::{self, Source};
use super::table::Table;
use super::tables::{self, NewIds, NodeTable};
use super::{
    Extent, Question, ReadOptions, Schema, Setting, bitcoin, elliptic, folders, ledger, matlab, names,
};
use crate::data::{Dataset, IdIndex, Topic};
use crate::progress::Progress;

/// A file of transfers with one of these words in its name needs no column of labels.
const FRAUD_LISTS: &str = "chargeback chargebacks fraud frauds";

/// What the files hold.
pub struct Contents {
    /// For a ledger, the rows that are scored and their labels, but no features or edges yet.
    pub data: Dataset,
    /// The `--drop` names that have met their column.
    pub dropped: BTreeSet<String>,
    /// The saved one, with what this reading has settled.
    pub schema: Schema,
    /// A ledger's columns; empty for other data.
    pub preview: Vec<ColumnPreview>,
    /// The files in the store that are still of use.
    pub stored: Vec<PathBuf>,
    /// Empty unless [`read_new_rows`] can go on from here.
    pub extents: Vec<Extent>,
    pub has_waiting_line: bool,
}

/// `store` is a folder in which parsed rows are kept for the next reading.
#[tracing::instrument(name = "read_files", skip_all)]
pub fn read(
    path: &Path,
    options: &ReadOptions,
    store: Option<&Path>,
    progress: &Progress,
) -> Result<Contents> {
    let reader = &mut Reader { store, ..Reader::new(options, progress) };
    progress.stage(format!("Opening {}", path.display()), 1);
    let sources = source::find(path)?;
    let passed_over = folders::passed_over(path)?;
    for folder in &passed_over {
        reader.notice(
            Topic::NotRead,
            format!("the folder {}; open it alone, or move its files up", folder.display()),
        );
    }
    let is_matlab =
        |source: &&Source| source.file_name().to_lowercase().trim_end_matches(".gz").ends_with(".mat");
    let mut data = match sources.iter().filter(is_matlab).collect::<Vec<_>>()[..] {
        _ if elliptic::recognises(&sources) => elliptic::read(path, &sources, reader)?,
        [] if bitcoin::recognises(&sources, reader) => bitcoin::read(&sources, reader)?,
        [] => read_tables(path, &sources, reader).map_err(|error| naming_folders(error, &passed_over))?,
        [file] => matlab::read(file, reader)?,
        _ => bail!("{} holds several MATLAB files; name the one to open", path.display()),
    };
    ensure!(data.node_count() > 0, "{} has a header but no rows", path.display());
    data.synthetic |= sources.iter().any(|source| source.file_name() == elliptic::SYNTHETIC_MARK);
    let is_unlabelled = options.labels.is_none() && !data.labels.iter().any(|label| label.is_known());
    if is_unlabelled && path.is_file() && path.with_file_name("labels.csv").is_file() {
        reader.notice(
            "labels",
            "labels.csv lies beside this file, and was not read; open their folder, or name it with --labels",
        );
    }
    let absolute = path.canonicalize()?;
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    data.name = if path.is_dir() { &name } else { name.split('.').next().unwrap_or_default() }.to_owned();
    finish(data, reader)
}

/// The table that is asked for may lie in a folder that was not read.
fn naming_folders(mut error: anyhow::Error, passed_over: &[PathBuf]) -> anyhow::Error {
    if let Some(question) = error.downcast_mut::<Question>() {
        for folder in passed_over {
            question.cause +=
                &format!("; the folder {} was not read, and can be opened alone", folder.display());
        }
    }
    error
}

/// The transfers that the ledger's files have gained, if any, and whether a further line is still being written.
/// It is an error if the files have changed in any other way.
pub fn read_new_rows(
    path: &Path,
    options: &ReadOptions,
    since: &[Extent],
) -> Result<(Option<Contents>, bool)> {
    let options = options.clone().scoring_transfers();
    let quiet = Progress::hidden();
    let reader = &mut Reader { since: Some(since), ..Reader::new(&options, &quiet) };
    let ledgers = selection::select(path, &source::find(path)?, reader)?.ledgers;
    ensure!(ledgers.len() == 1, "the files are no longer one ledger");
    let has_same_files = ledgers[0].part_count() == since.len();
    match ledger::read(ledgers, Vec::new(), reader) {
        Err(error) if error.is::<ledger::NoNewRows>() && has_same_files => {
            Ok((None, reader.has_waiting_line))
        }
        data => Ok((Some(finish(data?, reader)?), reader.has_waiting_line)),
    }
}

/// The rows that a database gave, as a ledger.
pub fn read_fetched(fetched: Fetched, options: &ReadOptions, progress: &Progress) -> Result<Contents> {
    let reader = &mut Reader::new(options, progress);
    reader.notes.extend(fetched.note);
    reader.stored.extend(fetched.stored);
    let sheet = Sheet::open(&[Source::of_rows(&fetched.name, fetched.batches)], reader)?;
    let data = Dataset { name: fetched.name, ..ledger::read(vec![sheet], Vec::new(), reader)? };
    finish(data, reader)
}

/// Rows that another program has read, as a ledger.
pub fn read_batches(name: &str, batches: Vec<RecordBatch>, options: &ReadOptions) -> Result<Contents> {
    read_fetched(
        Fetched { name: name.to_owned(), batches, digest: 0, note: None, stored: None },
        options,
        &Progress::hidden(),
    )
}

/// Applies the options that all kinds of data share.
pub(super) fn finish(mut data: Dataset, reader: &mut Reader) -> Result<Contents> {
    if let Some(file) = &reader.options.labels {
        replace_labels(&mut data, file, reader)?;
    }
    check_answers(reader)?;
    data.notes = take(&mut reader.notes);
    data.label_time_columns = take(&mut reader.label_time_columns);
    Ok(Contents {
        data,
        dropped: take(&mut reader.dropped),
        schema: take(&mut reader.schema),
        preview: take(&mut reader.preview),
        stored: take(&mut reader.stored),
        extents: take(&mut reader.extents),
        has_waiting_line: reader.has_waiting_line,
    })
}

fn read_tables(path: &Path, sources: &[Source], reader: &mut Reader) -> Result<Dataset> {
    bitcoin::refuse_inputs_or_outputs_alone(sources, reader)?;
    let TableSelection { nodes, lists_nodes, edges, mut ledgers } = selection::select(path, sources, reader)?;
    if lists_nodes && !edges.is_empty() {
        for sheet in ledgers {
            reader.notice(Topic::NotRead, format!("{}, since there are edge tables", sheet.file_name()));
        }
        return tables::read(nodes, edges, reader);
    }
    for sheet in edges {
        match ledgers.iter_mut().find(|ledger| ledger.can_join(sheet.header())) {
            Some(ledger) => ledger.append(sheet),
            None => ledgers.push(sheet),
        }
    }
    ledger::read(ledgers, nodes, reader)
}

fn replace_labels(data: &mut Dataset, file: &Path, reader: &mut Reader) -> Result<()> {
    reader.notes.retain(|note| note.topic != Topic::Label);
    let sheet = Sheet::open(&source::find(file)?, reader)?;
    let mut table = NodeTable::read(sheet, &mut IdIndex::of(&data.ids), NewIds::LeaveOut, reader)?;
    let has_labels = table.table().has(Setting::Label, reader);
    if !has_labels && data.transfer_ledger().is_some() && lists_only_frauds(table.table(), reader) {
        table.label_all_as_fraud(reader);
    } else if !has_labels {
        table.table().require(Setting::Label, reader)?;
    }
    data.labels = tables::read_labels(&mut [table], data.node_count(), data.ledger.as_ref(), reader)?;
    // The note on a column of labels would name one that the file does not have.
    reader.notes.retain(|note| has_labels || note.notice || note.topic != Topic::Label);
    Ok(())
}

/// Whether a table of transfers without a column of labels is a list of frauds. A column of yes and no may be
/// the labels after all.
fn lists_only_frauds(table: &Table, reader: &Reader) -> bool {
    let name = table.sheet.table_name();
    let is_meant_so = reader.options.takes_unlabelled_as_honest() || names::has_word(&name, FRAUD_LISTS);
    let may_have_labels = reader.answer(Setting::Label) != Some(NONE)
        && table.columns.iter().any(|column| labels::is_flag(column) && !names::is_identifier(&column.name));
    is_meant_so && !may_have_labels && !names::has_word(&name, "no non not")
}

/// A mistyped column name must not pass for an answer.
fn check_answers(reader: &Reader) -> Result<()> {
    let names_a_column = |(setting, answer): &(&Setting, &String)| {
        setting.names_a_column() && ![NONE, OWN].contains(&answer.as_str())
    };
    for (setting, answer) in reader.options.answers.iter().filter(names_a_column) {
        let exists = reader.columns_seen.iter().any(|name| names::same_name(name, answer));
        ensure!(
            exists,
            "--{} {answer:?}: the data has no such column (--forget clears remembered answers)",
            setting.name()
        );
    }
    if let Some(column) = reader.options.answer(Setting::LabelTime).filter(|&column| column != NONE) {
        ensure!(
            reader.label_time_columns.iter().any(|name| names::same_name(name, column)),
            "--label-time {column:?}: the column must be in the same table as the ledger's labels, and have no other role"
        );
    }
    Ok(())
}
