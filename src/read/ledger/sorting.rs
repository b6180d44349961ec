//! Says what each table beside a ledger is: labels on transfers, a list of frauds, a table of accounts, or one that
//! describes a column of the ledger.
//!
//! A table of an unfamiliar name may be anything, even our own output. So it is read only if its values fit the ledger,
//! and it describes only transfers, whose models take nothing undated from it.

use anyhow::Result;

use super::label_tables;
use crate::data::{Clock, Topic};
use crate::read::convert::LedgerRows;
use crate::read::mapping::{LabelClass, ScoredRows, TableKind, TableMapping};
use crate::read::names;
use crate::read::notes::Notes;
use crate::read::propose::selection::name_unread;
use crate::read::propose::side_keys::{LedgerColumns, Link};
use crate::read::propose::{Listing, MappedTable, Proposer, fraud_lists};
use crate::read::setting::Setting;
use crate::read::sheet::Sheet;
use crate::read::table::Table;

/// The tables beside a ledger, before any is mapped.
#[derive(Default)]
pub struct Beside {
    /// Those that have a usual name or a mapping.
    pub familiar: Vec<Table>,
    pub others: Vec<Sheet>,
    /// The one that `--labels` names.
    pub labels_file: Option<Table>,
}

#[derive(Default)]
pub struct SortedTables {
    pub of_transfers: Vec<MappedTable>,
    /// They list accounts, and may label them.
    pub of_accounts: Vec<MappedTable>,
    /// They only describe transfers, and are mapped already.
    describing: Vec<MappedTable>,
    /// The same, but to be mapped only if transfers are scored.
    found: Vec<(Table, Link)>,
}

/// The tables that describe transfers, each in the order of the mapping.
#[derive(Default)]
pub struct Describing {
    pub by_party: Vec<MappedTable>,
    pub by_column: Vec<MappedTable>,
}

/// The ledger that the tables lie beside.
pub struct Context<'a> {
    pub table: &'a Table,
    pub rows: &'a LedgerRows,
    pub mapping: &'a TableMapping,
    pub usual: &'a Listing<'a>,
    pub has_labels_file: bool,
}

pub fn sort(
    familiar: Vec<Table>,
    others: Vec<Sheet>,
    ledger: &Context,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<SortedTables> {
    let columns = LedgerColumns::new(ledger.table, ledger.rows, ledger.mapping);
    let mut sorted = SortedTables::default();
    for table in familiar {
        sorted.add_familiar(table, ledger, &columns, proposer, notes)?;
    }
    // A list of frauds is taken unasked only where it overrules no other labels.
    let may_take_lists = ledger.rows.labels.is_none()
        && !ledger.has_labels_file
        && proposer.mapping.rows != Some(ScoredRows::Accounts)
        && proposer.edits().get(Setting::Label).is_none()
        && (sorted.of_transfers.iter().chain(&sorted.of_accounts))
            .all(|listed| proposer.converter(listed).mapping.label.get().is_none());
    for sheet in others {
        // What is said about a table that is not used would only confuse.
        let mut said = Notes::default();
        let table = match Table::read(sheet.clone(), proposer.access, &mut said) {
            Ok(table) => table,
            Err(error) => {
                notes.notice(Topic::NotRead, format!("{error:#}"));
                continue;
            }
        };
        if fraud_lists::looks_like_one(&table) {
            match fraud_lists::find(&table, &columns, &proposer.mapping).filter(|_| may_take_lists) {
                Some(_) if proposer.options.transient.has_released_work => {
                    proposer.mapping.files.entry(sheet.source(0).name.clone()).or_default().skip = true;
                    name_unread(&sheet, notes);
                    continue;
                }
                Some(listing) => {
                    let listing = Listing { clock: ledger.usual.clock, ..listing };
                    sorted.of_transfers.push(proposer.map_listing(table, listing)?);
                }
                None => {
                    name_unread(&sheet, notes);
                    continue;
                }
            }
        } else {
            let may_describe =
                !names::offers(sheet.header(), Setting::Label) && !columns.names_transfers(&table);
            let Some(link) = may_describe.then(|| columns.link_of(&table)).flatten() else {
                name_unread(&sheet, notes);
                continue;
            };
            sorted.found.push((table, link));
        }
        notes.extend(said.0);
    }
    if ledger.has_labels_file || ledger.rows.labels.is_some() {
        return Ok(sorted);
    }
    let lists_frauds = |listed: &MappedTable| proposer.converter(listed).mapping.lists_frauds;
    if !sorted.of_transfers.is_empty() && sorted.of_transfers.iter().all(lists_frauds) {
        proposer.mapping.labels.unlabelled.get_or_insert(LabelClass::Honest);
    }
    Ok(sorted)
}

impl SortedTables {
    fn add_familiar(
        &mut self,
        table: Table,
        ledger: &Context,
        columns: &LedgerColumns,
        proposer: &mut Proposer,
        notes: &mut Notes,
    ) -> Result<()> {
        let name = table.sheet.table_name();
        let stated = proposer.stated_place(&table.header(), &name, TableKind::Nodes);
        let offers_labels = names::offers(table.sheet.header(), Setting::Label);
        let may_have_labels = offers_labels
            || proposer.edits().get(Setting::Label).is_some()
            || proposer.is_stated_as_labels(&table);
        let is_describing = stated.is_some_and(|place| proposer.mapping.tables[place].describes.is_some());
        let transfer_ids = (may_have_labels && !is_describing)
            .then(|| label_tables::transfer_column(&table, ledger.rows, ledger.mapping, proposer, notes))
            .flatten();
        let is_open = stated.is_none() && transfer_ids.is_none() && !offers_labels;
        let link = is_open.then(|| columns.link_of(&table)).flatten();
        let likely_id = match link {
            Some(link) if !link.is_to_party => {
                self.found.push((table, link));
                return Ok(());
            }
            link => link.map(|link| link.key),
        };
        let lacks_labels = ledger.rows.labels.is_none() && !ledger.has_labels_file && name.contains("label");
        // A list that had no rows at first has yet to show which column dates them.
        let stated_list = proposer.stated_place(&table.header(), &name, TableKind::Labels);
        let known_from = (stated_list
            .is_some_and(|place| proposer.mapping.tables[place].awaits_first_fraud()))
        .then(|| fraud_lists::find(&table, columns, &proposer.mapping)?.known_from)
        .flatten();
        let listing = Listing { transfer_ids, lacks_labels, likely_id, known_from, ..ledger.usual.clone() };
        let mapped = proposer.map_listing(table, listing)?;
        match proposer.converter(&mapped).mapping {
            mapping if mapping.holds == TableKind::Labels => self.of_transfers.push(mapped),
            mapping if mapping.only_describes() => self.describing.push(mapped),
            _ => self.of_accounts.push(mapped),
        }
        Ok(())
    }

    pub fn has_describing(&self) -> bool {
        !self.describing.is_empty() || !self.found.is_empty()
    }

    /// Those that can be joined to what is scored. The others are named.
    pub fn describing(
        &mut self,
        scored: ScoredRows,
        usual: &Listing,
        proposer: &mut Proposer,
        notes: &mut Notes,
    ) -> Result<Describing> {
        let mut tables = std::mem::take(&mut self.describing);
        if scored == ScoredRows::Accounts {
            let mut name = |table: &Table, what: String| {
                let file = table.sheet.file_name();
                let text = format!(
                    "{file}, which {what}; it is joined where transfers are scored (--rows transfers)"
                );
                notes.notice(Topic::NotRead, text);
            };
            for mapped in &tables {
                let what = match &proposer.converter(mapped).mapping.describes {
                    Some(column) => format!("describes {column:?}"),
                    None => "has several dated rows for one account".to_owned(),
                };
                name(&mapped.table, what);
            }
            self.found
                .iter()
                .for_each(|(table, link)| name(table, format!("describes {:?}", link.describes)));
            return Ok(Describing::default());
        }
        for (table, link) in self.found.drain(..) {
            tables.push(proposer.map_listing(table, Listing { link: Some(link), ..usual.clone() })?);
        }
        Ok(Describing::of(tables, usual.clock, proposer, notes))
    }
}

impl Describing {
    /// `clock` is the ledger's. A table whose dates are on another is left out.
    pub fn of(
        mut tables: Vec<MappedTable>,
        clock: Option<Clock>,
        proposer: &Proposer,
        notes: &mut Notes,
    ) -> Self {
        // Where two tables have a column of one name, the one that came first keeps it.
        tables.sort_by_key(|mapped| mapped.place);
        let mut describing = Self::default();
        for mapped in tables {
            let (mapping, file) = (proposer.converter(&mapped).mapping, mapped.table.sheet.file_name());
            let when = match mapping.valid_from.get() {
                Some(dates)
                    if mapping.format_of(dates).is_some_and(|format| Some(format.clock()) != clock) =>
                {
                    let text =
                        format!("{file}, whose rows count from {dates:?}; the transfers have no such times");
                    notes.notice(Topic::NotRead, text);
                    continue;
                }
                Some(dates) => format!("as it stood at each transfer; a row counts from {dates:?}"),
                None => "as it is today".to_owned(),
            };
            let what =
                mapping.describes.as_ref().map_or("accounts".to_owned(), |column| format!("{column:?}"));
            notes.fact("side table", format!("{file} describes {what} {when}"));
            match proposer.mapping.describes_parties(mapping) {
                true => describing.by_party.push(mapped),
                false => describing.by_column.push(mapped),
            }
        }
        describing
    }
}
