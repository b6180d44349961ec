//! Chooses which of a folder's tables to read, and as what.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::Proposer;
use crate::data::Topic;
use crate::read::folders::{self, LEDGERS, NODE_TABLES, SYNTHETIC_MARK, set_name};
use crate::read::mapping::{TableKind, TableMapping};
use crate::read::names::{self, can_join, compare};
use crate::read::notes::Notes;
use crate::read::setting::{Choice, Question, Setting};
use crate::read::sheet::Sheet;
use crate::read::source::{self, Source};

/// The answer that joins all ledgers of a folder.
const ALL: &str = "all";
const MOST_CHOICES: usize = 18;

#[derive(Default)]
pub struct TableSelection {
    /// Tables with a row for each node or account.
    pub nodes: Vec<Sheet>,
    /// Whether the first of those lists all nodes, and not just the labelled ones.
    pub lists_nodes: bool,
    /// Tables of unfamiliar names, which may lie beside a ledger. Whoever does not read one names it.
    pub others: Vec<Sheet>,
    pub edges: Vec<Sheet>,
    /// One for each kind of export.
    pub ledgers: Vec<Sheet>,
    /// A chain's tables of tokens, blocks and receipts.
    pub chain: Vec<(TableKind, Sheet)>,
}

/// The sources that are not skipped. All other files at `root` are named.
pub fn sources_to_read(root: &Path, proposer: &Proposer, notes: &mut Notes) -> Result<Vec<Source>> {
    let skipped =
        Vec::from_iter(proposer.mapping.files.iter().filter(|(_, file)| file.skip).map(|(name, _)| name));
    let is_skipped = |path: &Path| skipped.iter().any(|name| path.ends_with(name));
    let (mut sources, others): (Vec<_>, Vec<_>) =
        source::find_all(root)?.into_iter().partition(Source::may_be_table);
    let mut passed_over = folders::passed_over(root)?;
    passed_over.extend(others.into_iter().map(|other| other.path));
    for name in proposer.edits().all(Setting::Skip) {
        let exists =
            sources.iter().map(|source| &source.path).chain(&passed_over).any(|path| path.ends_with(name));
        ensure!(exists, "--skip {name:?}: {} has no such file", root.display());
    }
    if let Some(document) = &proposer.options.document {
        let labels = proposer.mapping.labels.file.iter();
        let paths =
            Vec::from_iter(sources.iter().map(|source| &source.path).chain(&passed_over).chain(labels));
        for name in
            proposer.mapping.files.keys().filter(|name| !paths.iter().any(|path| path.ends_with(name)))
        {
            notes.notice(
                "mapping",
                document.mistake(name, format!("the data has no file {name:?}")).to_string(),
            );
        }
    }
    for path in &passed_over {
        let text = match path.is_dir() {
            true => format!("the folder {}; open it alone, or move its files up", path.display()),
            false => format!("{}, which has the ending of no format that txlens reads", path.display()),
        };
        if folders::may_be_missed(path) && !is_skipped(path) {
            notes.notice(Topic::NotRead, text)
        } else {
            notes.fact(Topic::NotRead, text)
        }
    }
    for source in sources.extract_if(.., |source| is_skipped(&source.path)) {
        notes.fact(Topic::NotRead, format!("{}, which the mapping skips", source.name));
    }
    ensure!(
        !sources.is_empty(),
        "the mapping skips every file of {}; --forget reads them again",
        root.display()
    );
    Ok(sources)
}

/// What a table's name says that it is.
fn kind_by_name(name: &str) -> Option<(TableKind, usize)> {
    let has_word = |word: &str| name.split('_').any(|own| own == word);
    let node_rank = NODE_TABLES.split(' ').position(has_word).filter(|_| !name.starts_with("edge"));
    let is_edges = name.starts_with("edge") || has_word("edges") || has_word("links");
    let ledger = LEDGERS.split(' ').any(has_word).then_some((TableKind::Transfers, 0));
    node_rank.map(|rank| (TableKind::Nodes, rank)).or(is_edges.then_some((TableKind::Edges, 0))).or(ledger)
}

pub fn select(
    root: &Path,
    sources: &[Source],
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<TableSelection> {
    let chosen = chosen_table(root, sources, proposer)?;
    let tables = by_table(sources, chosen, notes);
    refuse_separate_headers(&tables)?;
    sources.iter().for_each(|source| name_hidden_sheets(source, notes));
    let is_sheet_chosen =
        chosen.is_some_and(|chosen| tables.get(chosen).is_some_and(|parts| parts[0].is_worksheet()));
    let mut selection = TableSelection::default();
    let mut nodes = Vec::new();
    let mut named = Vec::new();
    let mut unfamiliar = Vec::new();
    let has_own_ledger = |name: &str| {
        tables.keys().any(|other| names::has_word(other, LEDGERS) && set_name(other) == set_name(name))
    };
    for (&name, parts) in &tables {
        let is_other_set = |chosen: &str| !set_name(name).is_empty() && set_name(name) != set_name(chosen);
        // The file that --labels names is read as that, and not a second time.
        let stated = proposer
            .mapping
            .tables
            .iter()
            .find(|table| table.name.as_deref() == Some(name) && !is_labels_file(&parts[0], proposer));
        let stated = stated.filter(|table| !table.header.is_empty() || proposer.options.document.is_some());
        let only_describes = stated.is_some_and(TableMapping::only_describes);
        let stated = stated.map(|table| table.holds);
        match (stated, kind_by_name(name)) {
            _ if tables.len() == 1 || chosen == Some(name) => named.insert(0, proposer.sheet(parts, notes)?),
            _ if only_describes => nodes.push((usize::MAX, proposer.sheet(parts, notes)?)),
            // `customer_addresses` begins as the table of another set would, but that set has no ledger.
            (None, Some((TableKind::Nodes, _)))
                if chosen.is_some_and(is_other_set) && !has_own_ledger(name) =>
            {
                unfamiliar.push(&parts[..])
            }
            _ if chosen.is_some_and(is_other_set) => {
                notes.fact(
                    Topic::NotRead,
                    format!("{}, since --table names another set", parts[0].file_name()),
                );
            }
            (None | Some(TableKind::Nodes | TableKind::Labels), Some((TableKind::Nodes, rank))) => {
                nodes.push((rank, proposer.sheet(parts, notes)?))
            }
            (Some(TableKind::Nodes | TableKind::Labels), _) if proposer.mapping.labels.file.is_none() => {
                nodes.push((usize::MAX, proposer.sheet(parts, notes)?))
            }
            (Some(TableKind::Edges), _) | (None, Some((TableKind::Edges, _))) => {
                selection.edges.push(proposer.sheet(parts, notes)?)
            }
            (Some(TableKind::Transfers), _) | (None, Some(_)) if chosen.is_none() => {
                named.push(proposer.sheet(parts, notes)?)
            }
            (Some(kind @ (TableKind::Tokens | TableKind::Blocks | TableKind::Receipts)), _) => {
                selection.chain.push((kind, proposer.sheet(parts, notes)?))
            }
            _ => unfamiliar.push(&parts[..]),
        }
    }
    for (_, sheet) in
        nodes.extract_if(.., |(_, sheet)| sheet.header() == ["column_1"] && selection.edges.is_empty())
    {
        notes.notice(
            Topic::NotRead,
            format!("{}, which is a bare list of ids; `txlens lists --add` reads those", sheet.file_name()),
        );
    }
    nodes.sort_by_key(|(rank, _)| *rank);
    selection.lists_nodes = nodes
        .first()
        .is_some_and(|(rank, _)| !matches!(NODE_TABLES.split(' ').nth(*rank), Some("labels" | "classes")));
    selection.nodes = nodes.into_iter().map(|(_, sheet)| sheet).collect();

    // A file with a name of its own is read only where it is needed, since it may be anything: notes, or our output.
    let is_needed = named.is_empty() && selection.edges.is_empty();
    let mut others = open_unfamiliar(&unfamiliar, is_needed, &mut selection.chain, proposer, notes)?;
    if is_needed {
        named = choose_among(root, &mut others, proposer)?;
    }
    named.into_iter().for_each(|sheet| selection.add_ledger(sheet));
    for sheet in others {
        if is_sheet_chosen && sheet.source(0).is_worksheet() {
            notes.notice(
                Topic::NotRead,
                format!("{}, since --table names another sheet; `--table all` joins them", sheet.file_name()),
            );
        } else {
            selection.others.extend(join_if_alike(sheet, &mut selection.ledgers, proposer, notes));
        }
    }
    Ok(selection)
}

impl TableSelection {
    /// Of a database's side tables, as yet without its ledger.
    pub fn beside_ledger(sources: &[Source], proposer: &mut Proposer, notes: &mut Notes) -> Result<Self> {
        let mut selection = Self::default();
        let mut nodes = Vec::new();
        for source in sources {
            let sheet = proposer.sheet(std::slice::from_ref(source), notes)?;
            let is_stated =
                proposer.mapping.tables.iter().any(|table| table.name.as_ref() == Some(&source.table));
            match kind_by_name(&source.table) {
                Some((TableKind::Nodes, rank)) => nodes.push((rank, sheet)),
                _ if is_stated => nodes.push((usize::MAX, sheet)),
                _ if sheet.has_columns(&["id", "score"]) => name_unread(&sheet, notes),
                _ => selection.others.push(sheet),
            }
        }
        nodes.sort_by_key(|(rank, _)| *rank);
        Ok(Self { nodes: nodes.into_iter().map(|(_, sheet)| sheet).collect(), ..selection })
    }

    pub fn add_ledger(&mut self, sheet: Sheet) {
        match self.ledgers.iter_mut().find(|ledger| can_join(ledger.header(), sheet.header())) {
            Some(ledger) => ledger.append(sheet),
            None => self.ledgers.push(sheet),
        }
    }
}

/// Each table's parts, without the files that are lists.
fn by_table<'a>(
    sources: &'a [Source],
    chosen: Option<&str>,
    notes: &mut Notes,
) -> BTreeMap<&'a str, Vec<Source>> {
    let mut tables: BTreeMap<&str, Vec<Source>> = BTreeMap::new();
    for source in sources.iter().filter(|source| source.file_name() != SYNTHETIC_MARK) {
        let is_list =
            folders::is_named_as_list(&source.file_name()) && !names::has_word(&source.table, LEDGERS);
        if is_list && sources.len() > 1 && chosen != Some(&source.table) {
            notes.fact(
                Topic::NotRead,
                format!("{}, which is a list; `txlens lists --add` reads those", source.file_name()),
            );
        } else {
            tables.entry(&source.table).or_default().push(source.clone());
        }
    }
    tables
}

fn name_hidden_sheets(source: &Source, notes: &mut Notes) {
    let workbook = source.path.parent().unwrap_or(&source.path).display();
    for name in source.hidden_sheets() {
        notes.notice(
            Topic::NotRead,
            format!("the sheet {name:?} of {workbook}, which is hidden; unhide it to have it read"),
        );
    }
}

/// Opens the tables whose names say nothing. Those of a chain go to `chain`, and a split is passed over.
fn open_unfamiliar(
    unfamiliar: &[&[Source]],
    is_needed: bool,
    chain: &mut Vec<(TableKind, Sheet)>,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<Vec<Sheet>> {
    let mut others = Vec::new();
    for parts in unfamiliar {
        let sheet = match proposer.sheet(parts, notes) {
            Ok(sheet) => sheet,
            Err(error) if is_needed && unfamiliar.len() == 1 => return Err(error),
            Err(error) => {
                notes.notice(Topic::NotRead, format!("{error:#}"));
                continue;
            }
        };
        let kinds = [TableKind::Tokens, TableKind::Blocks, TableKind::Receipts];
        match proposer
            .known()?
            .find(sheet.header(), &kinds)
            .filter(|_| !names::offers(sheet.header(), Setting::Sender))
        {
            Some(known) => chain.push((known.holds, sheet)),
            None if sheet.has_columns(&["split"]) && sheet.header().len() == 2 => {
                notes.fact(
                    Topic::NotRead,
                    format!("{}, which is a split; --split reads those", sheet.file_name()),
                );
            }
            None => others.push(sheet),
        }
    }
    Ok(others)
}

/// Adds a table of an unfamiliar name to the ledger whose columns it has, or says why it is not read. One that may
/// be a side table is given back.
fn join_if_alike(
    sheet: Sheet,
    ledgers: &mut Vec<Sheet>,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Option<Sheet> {
    let has_parties = has_parties(&sheet, proposer);
    let joins_all = proposer.mapping.ledger.as_deref() == Some(ALL) && has_parties;
    // A day's file may have gained a column. A file of another name that has more may be our own output.
    let is_dated = sheet.table_name().bytes().filter(u8::is_ascii_digit).count() >= 4;
    let has_grown = |ledger: &Sheet| {
        is_dated
            && has_parties
            && compare(ledger.header(), sheet.header()).0
                <= usize::from(names::offers(ledger.header(), Setting::Label))
    };
    let belongs = |ledger: &&mut Sheet| {
        is_same_export(ledger, &sheet)
            || has_grown(ledger)
            || (joins_all && can_join(ledger.header(), sheet.header()))
    };
    let name = sheet.file_name();
    match ledgers.iter_mut().find(belongs) {
        // Without times the order of files is that of the transfers, and the first file's columns settle the roles.
        Some(ledger)
            if names::offers(ledger.header(), Setting::Time)
                && compare(ledger.header(), sheet.header()) == (0, 0) =>
        {
            ledger.merge(sheet)
        }
        Some(ledger) => ledger.append(sheet),
        None if joins_all => ledgers.push(sheet),
        None if is_labels_file(sheet.source(0), proposer) => {}
        None if has_parties => {
            notes.notice(Topic::NotRead, format!("{name}; `--table all` joins it to the ledger"))
        }
        // What txlens itself has written must not come back as data.
        None if sheet.has_columns(&["id", "score"]) => name_unread(&sheet, notes),
        None => return Some(sheet),
    }
    None
}

pub fn name_unread(sheet: &Sheet, notes: &mut Notes) {
    let remedy = match sheet.source(0).is_in_database() {
        true => "--table NAME opens it as the ledger, and --skip NAME stops fetching it",
        false => "--table FILE opens it as the ledger, and --labels FILE takes labels from it",
    };
    notes.notice(Topic::NotRead, format!("{}; {remedy}", sheet.file_name()));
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

/// The table that the mapping names as the ledger, by its file, its sheet or its folder.
fn chosen_table<'a>(root: &Path, sources: &'a [Source], proposer: &mut Proposer) -> Result<Option<&'a str>> {
    let Some(name) = proposer.mapping.ledger.clone().filter(|name| name != ALL) else { return Ok(None) };
    let is_meant = |source: &&Source| source.path.ends_with(&name) || names::same_name(&source.table, &name);
    if let Some(source) = sources.iter().find(is_meant) {
        return Ok(Some(&source.table));
    }
    // A file that is no table at all, such as a database, has a better error of its own.
    if let [only] = sources {
        only.content()?;
    }
    let mut tables: Vec<&Source> = sources.iter().collect();
    tables.dedup_by_key(|source| &source.table);
    let choices = tables
        .iter()
        .take(MOST_CHOICES)
        .map(|source| Choice::new(Setting::Table, source.file_name(), "opens it as the ledger"));
    Err(ask_for_table(format!("{} has no table {name:?}", root.display()), choices.collect(), proposer))
}

/// Nothing more can be proposed until this is answered.
fn ask_for_table(cause: String, choices: Vec<Choice>, proposer: &mut Proposer) -> anyhow::Error {
    proposer.ask(Question { cause: cause.clone(), setting: Setting::Table, choices });
    anyhow::Error::msg(cause)
}

fn is_labels_file(source: &Source, proposer: &Proposer) -> bool {
    proposer.mapping.labels.file.as_ref().is_some_and(|file| file.ends_with(source.file_name()))
}

/// Whether it is a known export, or has a column for the sender and another for the receiver.
fn has_parties(sheet: &Sheet, proposer: &mut Proposer) -> bool {
    let edits = proposer.edits();
    let columns_for = |role: Setting| {
        let is_given = move |name: &str| edits.get(role).is_some_and(|given| names::same_name(given, name));
        sheet.header().iter().filter(move |name| names::rank(role, name).is_some() || is_given(name))
    };
    columns_for(Setting::Sender)
        .any(|sender| columns_for(Setting::Receiver).any(|receiver| receiver != sender))
        || is_stated(sheet, proposer)
        || proposer.known().is_ok_and(|known| known.find(sheet.header(), &[TableKind::Transfers]).is_some())
}

/// Whether the mapping has a ledger with its columns.
fn is_stated(sheet: &Sheet, proposer: &Proposer) -> bool {
    let Some(place) = proposer.stated_place(sheet.header(), "", TableKind::Transfers) else { return false };
    let stated = &proposer.mapping.tables[place];
    stated.has_parties()
        && (stated.header.is_empty()
            || matches!(compare(sheet.header(), &stated.header), (0, 0 | 1) | (1, 0)))
}

/// Whether both have the same columns, but for one of labels that a day's file may still lack.
fn is_same_export(first: &Sheet, second: &Sheet) -> bool {
    let has_label = |sheet: &Sheet| names::offers(sheet.header(), Setting::Label);
    match compare(first.header(), second.header()) {
        (0, 0) => true,
        (1, 0) | (0, 1) => has_label(first) != has_label(second),
        _ => false,
    }
}

/// Takes the ledger from among tables whose names say nothing: those that have parties, if they belong together.
fn choose_among(root: &Path, sheets: &mut Vec<Sheet>, proposer: &mut Proposer) -> Result<Vec<Sheet>> {
    let mut candidates =
        Vec::from_iter(sheets.extract_if(.., |sheet| !is_labels_file(sheet.source(0), proposer)));
    let some_have_parties = candidates.iter().any(|sheet| has_parties(sheet, proposer));
    sheets.extend(candidates.extract_if(.., |sheet| some_have_parties && !has_parties(sheet, proposer)));
    let Some(first) = candidates.first() else {
        bail!(
            "{}: edges.csv or transfers.csv is missing, and there is no other table that could hold the transfers",
            root.display()
        )
    };

    // A wallet's exports have different columns, but names that begin alike.
    let first_word = |sheet: &Sheet| sheet.table_name().split('_').next().unwrap_or_default().to_owned();
    let belongs = |sheet: &Sheet| {
        is_same_export(first, sheet) || (some_have_parties && first_word(first) == first_word(sheet))
    };
    if proposer.mapping.ledger.as_deref() == Some(ALL) || candidates.iter().all(belongs) {
        return Ok(candidates);
    } else if candidates.iter().any(|sheet| is_stated(sheet, proposer)) {
        sheets.extend(candidates.extract_if(.., |sheet| !is_stated(sheet, proposer)));
        return Ok(candidates);
    }
    let choice = |sheet: &Sheet| {
        Choice::new(
            Setting::Table,
            sheet.source(0).file_name(),
            crate::text::cut(&sheet.header().join(", "), 60),
        )
    };
    // A statement has no column for one of its parties.
    let may_be_statement = |sheet: &Sheet| {
        [Setting::Amount, Setting::Time].iter().all(|&role| names::offers(sheet.header(), role))
    };
    let may_be_one = some_have_parties || candidates.iter().all(may_be_statement);
    let all = may_be_one.then(|| Choice::new(Setting::Table, ALL, "they are one ledger"));
    let mut cause = format!("{}: cannot tell which table holds the transfers", root.display());
    // The table that is asked for may lie in a folder that was not read.
    for folder in folders::passed_over(root)?.iter().filter(|path| path.is_dir()) {
        cause += &format!("; the folder {} was not read, and can be opened alone", folder.display());
    }
    Err(ask_for_table(cause, candidates.iter().take(MOST_CHOICES).map(choice).chain(all).collect(), proposer))
}
