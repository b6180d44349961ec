//! Decides which reader a set of files needs, and what all readers do last.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::reader::Reader;
use super::sheet::Sheet;
use super::source::{self, Source};
use super::tables::{self, NewIds, NodeTable};
use super::{ReadOptions, Setting, elliptic, ledger, matlab, roles};
use crate::data::{Dataset, IdIndex};
use crate::progress::Progress;

/// Tables with a row for each node. The first that is present lists the nodes.
const NODE_TABLES: [&str; 10] = [
    "nodes",
    "vertices",
    "features",
    "accounts",
    "customers",
    "users",
    "wallets",
    "addresses",
    "labels",
    "classes",
];
const LEDGERS: [&str; 5] = ["transactions", "transfers", "ledger", "payments", "trans"];

/// What the files hold.
pub struct Contents {
    /// For a ledger, the rows that are scored and their labels, but no features or edges yet.
    pub data: Dataset,
    /// The `--drop` names that have met their column.
    pub dropped: BTreeSet<String>,
    /// Whether a ledger's transfers have their ids from a column.
    pub has_own_ids: bool,
}

pub fn read(path: &Path, options: &ReadOptions, progress: &Progress) -> Result<Contents> {
    let reader = &mut Reader::new(options, progress);
    progress.stage(format!("Opening {}", path.display()), 1);
    let sources = source::find(path)?;
    let is_matlab =
        |source: &&Source| source.file_name().to_lowercase().trim_end_matches(".gz").ends_with(".mat");
    let mut data = match sources.iter().filter(is_matlab).collect::<Vec<_>>()[..] {
        _ if elliptic::recognises(&sources) => elliptic::read(path, &sources, reader)?,
        [] => read_tables(path, &sources, reader)?,
        [file] => matlab::read(file, reader)?,
        _ => bail!("{} holds several MATLAB files; name the one to open", path.display()),
    };
    ensure!(data.node_count() > 0, "{} has a header but no rows", path.display());
    let absolute = path.canonicalize()?;
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    data.name = if path.is_dir() { &name } else { name.split('.').next().unwrap_or_default() }.to_owned();
    finish(data, reader)
}

/// Applies the options that all kinds of data share.
pub(super) fn finish(mut data: Dataset, reader: &mut Reader) -> Result<Contents> {
    if let Some(file) = &reader.options.labels {
        replace_labels(&mut data, file, reader)?;
    }
    check_answers(reader)?;
    data.notes = std::mem::take(&mut reader.notes);
    data.label_columns = std::mem::take(&mut reader.label_columns);
    Ok(Contents { data, has_own_ids: reader.has_own_ids, dropped: std::mem::take(&mut reader.dropped) })
}

fn read_tables(path: &Path, sources: &[Source], reader: &mut Reader) -> Result<Dataset> {
    let mut tables: BTreeMap<String, Vec<Source>> = BTreeMap::new();
    for source in sources {
        let parts = tables.entry(source.table_name()).or_default();
        match parts.iter().find(|part| part.is_twin_of(source)) {
            Some(twin) => reader.notice(
                "not read",
                format!("{}, taken for a copy of {}", source.file_name(), twin.file_name()),
            ),
            None => parts.push(source.clone()),
        }
    }
    let alone = tables.len() == 1;
    let (mut nodes, mut edges, mut ledgers, mut others) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (name, parts) in &tables {
        let has_word = |word: &str| name.split('_').any(|own| own == word);
        if let Some(rank) =
            NODE_TABLES.iter().position(|word| has_word(word)).filter(|_| !alone && !name.starts_with("edge"))
        {
            nodes.push((rank, Sheet::open(parts)?));
        } else if name.starts_with("edge") || has_word("edges") || has_word("links") {
            edges.push(Sheet::open(parts)?);
        } else if alone || LEDGERS.iter().any(|word| has_word(word)) {
            ledgers.push(Sheet::open(parts)?);
        } else {
            others.push(parts);
        }
    }
    // A file with a name of its own is read only where it is needed, since it may be anything: notes, or our output.
    let links_named = !edges.is_empty() || !ledgers.is_empty();
    for parts in others {
        let has = |sheet: &Sheet, role| {
            let answer = reader.options.answer(role);
            roles::offers(&sheet.header, role)
                || sheet.header.iter().any(|name| answer.is_some_and(|a| roles::same_name(a, name)))
        };
        match Sheet::open(parts) {
            Ok(sheet) if !links_named && has(&sheet, Setting::Sender) && has(&sheet, Setting::Receiver) => {
                ledgers.push(sheet)
            }
            Err(error) if !links_named && tables.len() <= 2 => return Err(error),
            _ => reader.notice(
                "not read",
                format!("{}; see `docs/data.md` for the names of tables", parts[0].file_name()),
            ),
        }
    }
    nodes.sort_by_key(|(rank, _)| *rank);
    let lists_nodes =
        nodes.first().is_some_and(|(rank, _)| !["labels", "classes"].contains(&NODE_TABLES[*rank]));
    let nodes: Vec<Sheet> = nodes.into_iter().map(|(_, sheet)| sheet).collect();
    if lists_nodes && !edges.is_empty() {
        ledgers.iter().for_each(|sheet| {
            reader.notice("not read", format!("{}, since there are edge tables", sheet.file_name()))
        });
        return tables::read(nodes, edges, reader);
    }

    let mut sheets = ledgers.into_iter().chain(edges);
    let Some(mut ledger) = sheets.next() else {
        bail!(
            "{}: edges.csv or transfers.csv is missing, and no other file has a sender and a receiver",
            path.display()
        );
    };
    for sheet in sheets {
        let (first, second) = (ledger.path(), sheet.path());
        ensure!(
            ledger.same_columns(&sheet.header),
            "{first} and {second} are ledgers with different columns; name the one to open"
        );
        ledger.append(sheet);
    }
    let (ledger, labels) = ledger::read(ledger, nodes, reader)?;
    Ok(Dataset::of_ledger(ledger, labels))
}

fn replace_labels(data: &mut Dataset, file: &Path, reader: &mut Reader) -> Result<()> {
    reader.notes.retain(|note| note.subject != "label");
    let sheet = Sheet::open(&source::find(file)?)?;
    let mut table = NodeTable::read(sheet, &mut IdIndex::of(&data.ids), NewIds::LeaveOut, reader)?;
    if table.table().find(Setting::Label, reader)?.is_none() {
        table.table().require(Setting::Label, reader)?;
    }
    data.labels = tables::read_labels(&mut [table], data.node_count(), data.ledger.as_ref(), reader)?;
    Ok(())
}

/// A mistyped column name must not pass for an answer.
fn check_answers(reader: &Reader) -> Result<()> {
    let names_a_column =
        |(setting, answer): &(&Setting, &String)| **setting <= Setting::Label && *answer != "none";
    for (setting, answer) in reader.options.answers.iter().filter(names_a_column) {
        let exists = reader.columns_seen.iter().any(|name| roles::same_name(name, answer));
        ensure!(
            exists,
            "--{} {answer:?}: the data has no such column (--forget clears remembered answers)",
            setting.name()
        );
    }
    if let Some(column) = reader.options.answer(Setting::LabelTime).filter(|&column| column != "none") {
        ensure!(
            reader.label_columns.iter().any(|name| roles::same_name(name, column)),
            "--label-time {column:?}: the column must stand beside the labels of a ledger, and have no other role"
        );
    }
    Ok(())
}
