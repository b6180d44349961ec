//! Chooses which of a folder's tables to read, and as what.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};

use super::folders::{LEDGERS, NODE_TABLES};
use super::ledger::{chain, set_name};
use super::reader::Reader;
use super::sheet::Sheet;
use super::source::Source;
use super::{Choice, Question, Setting, names, token_list, watchlist};
use crate::data::Topic;

/// The answer that joins all ledgers of a folder.
const ALL: &str = "all";

#[derive(Default)]
pub struct TableSelection {
    /// Tables with a row for each node or account.
    pub nodes: Vec<Sheet>,
    /// Whether the first of those lists all nodes, and not just the labelled ones.
    pub lists_nodes: bool,
    pub edges: Vec<Sheet>,
    /// One for each kind of export.
    pub ledgers: Vec<Sheet>,
}

pub fn select(root: &Path, sources: &[Source], reader: &mut Reader) -> Result<TableSelection> {
    let chosen = chosen_table(root, sources, reader)?;
    let tables = by_table(sources, chosen, reader);
    refuse_separate_headers(&tables)?;
    sources.iter().for_each(|source| name_hidden_sheets(source, reader));
    let is_alone = tables.len() == 1;
    let is_sheet_chosen =
        chosen.is_some_and(|chosen| tables.get(chosen).is_some_and(|parts| parts[0].is_worksheet()));
    let mut selection = TableSelection::default();
    let mut nodes = Vec::new();
    let mut named = Vec::new();
    let mut unfamiliar = Vec::new();
    for (&name, parts) in &tables {
        let has_word = |word: &str| name.split('_').any(|own| own == word);
        let is_other_set = |chosen: &str| !set_name(name).is_empty() && set_name(name) != set_name(chosen);
        if is_alone || chosen == Some(name) {
            named.insert(0, Sheet::open(parts, reader)?);
        } else if chosen.is_some_and(is_other_set) {
            reader.note(Topic::NotRead, format!("{}, since --table names another set", parts[0].file_name()));
        } else if let Some(rank) =
            NODE_TABLES.split(' ').position(has_word).filter(|_| !name.starts_with("edge"))
        {
            nodes.push((rank, Sheet::open(parts, reader)?));
        } else if name.starts_with("edge") || has_word("edges") || has_word("links") {
            selection.edges.push(Sheet::open(parts, reader)?);
        } else if LEDGERS.split(' ').any(has_word) && chosen.is_none() {
            named.push(Sheet::open(parts, reader)?);
        } else {
            unfamiliar.push(&parts[..]);
        }
    }
    nodes.sort_by_key(|(rank, _)| *rank);
    selection.lists_nodes = nodes
        .first()
        .is_some_and(|(rank, _)| !matches!(NODE_TABLES.split(' ').nth(*rank), Some("labels" | "classes")));
    selection.nodes = nodes.into_iter().map(|(_, sheet)| sheet).collect();

    // A file with a name of its own is read only where it is needed, since it may be anything: notes, or our output.
    let is_needed = named.is_empty() && selection.edges.is_empty();
    let mut others = open_unfamiliar(&unfamiliar, is_needed, reader)?;
    if is_needed {
        named = choose_among(root, &mut others, reader)?;
    }
    for sheet in named {
        match selection.ledgers.iter_mut().find(|ledger| ledger.can_join(sheet.header())) {
            Some(ledger) => ledger.append(sheet),
            None => selection.ledgers.push(sheet),
        }
    }
    for sheet in others {
        if is_sheet_chosen && sheet.source(0).is_worksheet() {
            reader.notice(
                Topic::NotRead,
                format!("{}, since --table names another sheet; `--table all` joins them", sheet.file_name()),
            );
        } else {
            join_if_alike(sheet, &mut selection.ledgers, reader);
        }
    }
    Ok(selection)
}

/// Each table's parts, without the files that are lists.
fn by_table<'a>(
    sources: &'a [Source],
    chosen: Option<&str>,
    reader: &mut Reader,
) -> BTreeMap<&'a str, Vec<Source>> {
    let mut tables: BTreeMap<&str, Vec<Source>> = BTreeMap::new();
    for source in sources.iter().filter(|source| source.file_name() != super::elliptic::SYNTHETIC_MARK) {
        let is_added = reader.options.list_files.contains(&source.file_name());
        let is_list =
            (is_added || watchlist::is_named_as_list(source)) && !names::has_word(&source.table, LEDGERS);
        if is_list && sources.len() > 1 && chosen != Some(&source.table) {
            reader.note(
                Topic::NotRead,
                format!("{}, which is a list; `txlens lists --add` reads those", source.file_name()),
            );
        } else {
            tables.entry(&source.table).or_default().push(source.clone());
        }
    }
    tables
}

fn name_hidden_sheets(source: &Source, reader: &mut Reader) {
    let workbook = source.path.parent().unwrap_or(&source.path).display();
    for name in source.hidden_sheets() {
        reader.notice(
            Topic::NotRead,
            format!("the sheet {name:?} of {workbook}, which is hidden; unhide it to have it read"),
        );
    }
}

/// Opens the tables whose names say nothing. Those on tokens and blocks are taken in here, and a split is passed over.
fn open_unfamiliar(unfamiliar: &[&[Source]], is_needed: bool, reader: &mut Reader) -> Result<Vec<Sheet>> {
    let mut others = Vec::new();
    for parts in unfamiliar {
        match Sheet::open(parts, reader) {
            Ok(sheet) if sheet.has_columns(&["split"]) && sheet.header().len() == 2 => {}
            Ok(sheet) if token_list::recognises(&sheet) => token_list::read(sheet, reader)?,
            Ok(sheet) if chain::recognises(&sheet, reader) => {
                if let Err(error) = chain::read(sheet, reader) {
                    reader.notice(Topic::NotRead, format!("{error:#}"));
                }
            }
            Ok(sheet) => others.push(sheet),
            Err(error) if is_needed && unfamiliar.len() == 1 => return Err(error),
            Err(error) => reader.notice(Topic::NotRead, format!("{error:#}")),
        }
    }
    Ok(others)
}

/// Adds a table of an unfamiliar name to the ledger whose columns it has, or says why it is not read.
fn join_if_alike(sheet: Sheet, ledgers: &mut Vec<Sheet>, reader: &mut Reader) {
    let joins_all = reader.answer(Setting::Table) == Some(ALL) && has_parties(&sheet, reader);
    // A day's file may have gained a column. A file of another name that has more may be our own output.
    let is_dated = sheet.table_name().bytes().filter(u8::is_ascii_digit).count() >= 4;
    let has_grown = |ledger: &Sheet| {
        is_dated
            && ledger.compare(sheet.header()).0 <= usize::from(names::offers(ledger.header(), Setting::Label))
            && has_parties(&sheet, reader)
    };
    let belongs = |ledger: &&mut Sheet| {
        is_same_export(ledger, &sheet) || has_grown(ledger) || (joins_all && ledger.can_join(sheet.header()))
    };
    match ledgers.iter_mut().find(belongs).filter(|_| !reader.schema.by_names_alone) {
        // Without times the order of files is that of the transfers, and the first file's columns settle the roles.
        Some(ledger)
            if names::offers(ledger.header(), Setting::Time) && ledger.compare(sheet.header()) == (0, 0) =>
        {
            ledger.merge(sheet)
        }
        Some(ledger) => ledger.append(sheet),
        None if joins_all => ledgers.push(sheet),
        None if is_labels_file(&sheet, reader) => {}
        None if has_parties(&sheet, reader) => reader
            .notice(Topic::NotRead, format!("{}; `--table all` joins it to the ledger", sheet.file_name())),
        None => reader.notice(
            Topic::NotRead,
            format!(
                "{}; --table FILE opens it as the ledger, and --labels FILE takes labels from it",
                sheet.file_name()
            ),
        ),
    }
}

/// Neo4j's importer can take a table's header from a file of its own.
fn refuse_separate_headers(tables: &BTreeMap<&str, Vec<Source>>) -> Result<()> {
    for (name, parts) in tables {
        let Some(body) = name.strip_suffix("_header").and_then(|name| tables.get(name)) else { continue };
        // Beside `invoices`, `invoices_header` may as well be a table with rows of its own.
        if parts[0].bytes().is_ok_and(|bytes| !bytes.trim_ascii().contains(&b'\n')) {
            bail!(
                "{} holds only the header of {}; put that line at the top of the other file, and remove this one",
                parts[0].path.display(),
                body[0].file_name()
            );
        }
    }
    Ok(())
}

/// The table that `--table` names, by its file, its sheet or its folder.
fn chosen_table<'a>(root: &Path, sources: &'a [Source], reader: &Reader) -> Result<Option<&'a str>> {
    let Some(answer) = reader.answer(Setting::Table).filter(|&answer| answer != ALL) else { return Ok(None) };
    let is_meant =
        |source: &&Source| source.path.ends_with(answer) || names::same_name(&source.table, answer);
    if let Some(source) = sources.iter().find(is_meant) {
        return Ok(Some(&source.table));
    }
    // A file that is no table at all, such as a database, has a better error of its own.
    if let [only] = sources {
        only.content()?;
    }
    let mut tables: Vec<&Source> = sources.iter().collect();
    tables.dedup_by_key(|source| &source.table);
    bail!(Question {
        cause: format!("{} has no table {answer:?}", root.display()),
        setting: Setting::Table,
        choices: tables
            .iter()
            .map(|source| Choice::new(source.file_name(), "opens it as the ledger"))
            .collect(),
    })
}

/// Whether `--labels` names it.
fn is_labels_file(sheet: &Sheet, reader: &Reader) -> bool {
    reader.options.labels.as_ref().is_some_and(|file| file.ends_with(sheet.file_name()))
}

/// Whether it has a column for the sender, and another for the receiver.
fn has_parties(sheet: &Sheet, reader: &Reader) -> bool {
    let columns_for = |role: Setting| {
        let is_answer =
            move |name: &str| reader.answer(role).is_some_and(|answer| names::same_name(answer, name));
        sheet.header().iter().filter(move |name| names::rank(role, name).is_some() || is_answer(name))
    };
    columns_for(Setting::Sender)
        .any(|sender| columns_for(Setting::Receiver).any(|receiver| receiver != sender))
}

/// Whether both have the same columns, but for one of labels that a day's file may still lack.
fn is_same_export(first: &Sheet, second: &Sheet) -> bool {
    let has_label = |sheet: &Sheet| names::offers(sheet.header(), Setting::Label);
    match first.compare(second.header()) {
        (0, 0) => true,
        (1, 0) | (0, 1) => has_label(first) != has_label(second),
        _ => false,
    }
}

/// Takes the ledger from among tables whose names say nothing: those that have parties, if they belong together.
fn choose_among(root: &Path, sheets: &mut Vec<Sheet>, reader: &Reader) -> Result<Vec<Sheet>> {
    let has_parties = |sheet: &Sheet| has_parties(sheet, reader);
    let is_labels = |sheet: &Sheet| is_labels_file(sheet, reader);
    let some_have_parties = sheets.iter().any(|sheet| has_parties(sheet) && !is_labels(sheet));
    let is_candidate = |sheet: &Sheet| !is_labels(sheet) && (has_parties(sheet) || !some_have_parties);
    let candidates: Vec<&Sheet> = sheets.iter().filter(|sheet| is_candidate(sheet)).collect();
    let Some(first) = candidates.first() else {
        bail!(
            "{}: edges.csv or transfers.csv is missing, and there is no other table that could hold the transfers",
            root.display()
        )
    };

    // A wallet's exports have different columns, but names that begin alike.
    let first_word = |sheet: &Sheet| sheet.table_name().split('_').next().unwrap_or_default().to_owned();
    let belongs = |sheet: &&Sheet| {
        is_same_export(first, sheet) || (some_have_parties && first_word(first) == first_word(sheet))
    };
    if reader.answer(Setting::Table) == Some(ALL) || candidates.iter().all(belongs) {
        return Ok(sheets.extract_if(.., |sheet| is_candidate(sheet)).collect());
    }
    let is_known = |sheet: &Sheet| {
        reader.schema.ledgers.iter().any(|roles| matches!(sheet.compare(&roles.columns), (0, 0 | 1) | (1, 0)))
    };
    if candidates.iter().any(|sheet| is_known(sheet)) {
        return Ok(sheets.extract_if(.., |sheet| is_candidate(sheet) && is_known(sheet)).collect());
    }
    let choice = |sheet: &&Sheet| {
        Choice::new(sheet.source(0).file_name(), crate::text::cut(&sheet.header().join(", "), 60))
    };
    let all = some_have_parties.then(|| Choice::new(ALL, "they are one ledger"));
    bail!(Question {
        cause: format!("{}: cannot tell which table holds the transfers", root.display()),
        setting: Setting::Table,
        choices: candidates.iter().map(choice).chain(all).collect(),
    })
}
