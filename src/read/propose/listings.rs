//! Proposes the mappings of the tables that are no ledger: those of nodes, of labels, of edges and of a chain's facts.

use anyhow::{Result, bail};

use super::draft::{Draft, best, choices_of, ranked};
use super::side_keys::{self, Link};
use super::{MappedTable, Proposer, labels, pair, sides};
use crate::data::Clock;
use crate::read::column::RawColumn;
use crate::read::mapping::{LabelClass, LabelColumn, Role, TableKind, Time};
use crate::read::names;
use crate::read::setting::{Choice, NONE, Setting};
use crate::read::table::Table;

/// What the caller knows about a table with a row for each node.
#[derive(Clone, Default)]
pub struct Listing<'a> {
    /// The column that holds ids of the ledger's transfers, if one does.
    pub transfer_ids: Option<String>,
    /// Whether each of those transfers is a fraud, and the column that says since when that is known.
    pub lists_frauds: bool,
    pub known_from: Option<String>,
    /// How it joins the ledger, if it only describes transfers.
    pub link: Option<Link>,
    /// The column whose values are the ledger's accounts, for when no name says so.
    pub likely_id: Option<String>,
    /// Whether it lies beside a ledger, and so may have several dated rows for one id.
    pub may_be_dated: bool,
    /// Whether the ledger's accounts are a bank and a number.
    pub has_banks: bool,
    /// That of the ledger whose labels the table may date.
    pub clock: Option<Clock>,
    /// Whether it has the time of each node.
    pub has_times: bool,
    /// Whether no table is known to have labels, so that any column of yes and no could be them.
    pub lacks_labels: bool,
    /// Whether it was given as the table of labels, and so must have some.
    pub needs_labels: bool,
    /// Whether it may be a list of frauds without a column of labels.
    pub may_list_frauds: bool,
    /// The values for fraud and honest in a published layout.
    pub classes: Option<[&'a str; 2]>,
}

impl Proposer<'_> {
    pub fn map_listing(&mut self, table: Table, listing: Listing) -> Result<MappedTable> {
        let holds = if listing.transfer_ids.is_some() { TableKind::Labels } else { TableKind::Nodes };
        self.map(table, holds, |draft| {
            find_id(draft, &listing)?;
            draft.mapping.lists_frauds |= listing.lists_frauds;
            if !draft.mapping.lists_frauds && draft.mapping.describes.is_none() {
                labels::find(draft, listing.needs_labels || listing.lacks_labels);
            }
            if listing.may_be_dated && holds == TableKind::Nodes && !listing.needs_labels {
                side_keys::find_valid_from(draft);
            }
            if listing.needs_labels && draft.mapping.label.is_open() && draft.doubts.is_empty() {
                if listing.may_list_frauds || draft.mapping.lists_frauds {
                    draft.mapping.label = Role::Absent
                } else {
                    require_labels(draft)?
                }
            }
            let is_unsaid =
                draft.edits().get(Setting::Fraud).or(draft.edits().get(Setting::Honest)).is_none();
            if let Some((label, [fraud, honest])) =
                draft.mapping.label.get_mut().zip(listing.classes).filter(|(label, _)| {
                    is_unsaid && label.otherwise.is_none() && (label.fraud.is_empty() || label.fraud == ["1"])
                })
            {
                *label = LabelColumn {
                    fraud: vec![fraud.to_owned()],
                    honest: vec![honest.to_owned()],
                    otherwise: Some(LabelClass::Unknown),
                    ..LabelColumn::of(&label.column)
                };
            }
            if listing.classes.is_none() || !is_unsaid {
                labels::settle_values(draft)?;
            }
            let name = draft.table.sheet.table_name();
            let only_labels = listing.needs_labels || name.contains("label") || name.contains("class");
            if draft.mapping.label_time.is_open() && listing.clock == Some(Clock::Calendar) {
                draft.mapping.label_time = listing.known_from.clone().into();
            }
            if draft.mapping.label.get().is_some() || draft.mapping.lists_frauds || listing.needs_labels {
                labels::find_times(draft, listing.clock, only_labels);
            }
            if listing.has_times && draft.mapping.time.is_open() {
                let mut named = ranked(&draft.unsettled(), Setting::Time);
                named.retain(|(rank, column)| {
                    column.looks().is_date
                        || column.looks().is_unix_time
                        || column.looks().is_numeric && rank % 4 < 2
                });
                draft.mapping.time = choose(draft, Setting::Time, &best(&named)).map(Time::of).into();
            }
            Ok(())
        })
    }

    pub fn is_stated_as_labels(&self, table: &Table) -> bool {
        self.stated_place(&table.header(), &table.sheet.table_name(), TableKind::Labels).is_some()
    }

    pub fn map_edges(&mut self, table: Table) -> Result<MappedTable> {
        self.map(table, TableKind::Edges, |draft| {
            pair::propose(draft);
            if draft.mapping.sender.get().zip(draft.mapping.receiver.get()).is_none() {
                bail!(
                    "{}: no two columns can be the ends of an edge; add them to the file",
                    draft.table.sheet.path()
                );
            }
            Ok(())
        })
    }

    /// For a table that is nothing but a column of labels.
    pub fn map_labels_alone(&mut self, table: Table) -> Result<MappedTable> {
        self.map(table, TableKind::Nodes, |draft| {
            labels::find(draft, true);
            labels::settle_values(draft)
        })
    }

    /// For a table of which the caller reads all but the ids.
    pub fn map_ids_alone(&mut self, table: Table) -> Result<MappedTable> {
        self.map(table, TableKind::Nodes, |draft| find_id(draft, &Listing::default()))
    }

    /// For a table that a known export or the mapping describes.
    pub fn map_known(&mut self, table: Table, holds: TableKind) -> Result<MappedTable> {
        self.map(table, holds, |draft| {
            super::statuses::settle_values(draft);
            Ok(())
        })
    }
}

/// The only one of these columns, or else the first, with a question.
fn choose<'a>(draft: &mut Draft, role: Setting, columns: &[&'a RawColumn]) -> Option<&'a str> {
    if columns.len() > 1 {
        draft.ask(role, format!("several columns could be the {}", role.name()), choices_of(role, columns));
    }
    columns.first().map(|column| column.name.as_str())
}

fn find_id(draft: &mut Draft, listing: &Listing) -> Result<()> {
    if let Some(name) = &listing.transfer_ids {
        draft.mapping.id = Role::Is(name.clone());
    }
    if let Some(link) = listing.link.clone().filter(|_| draft.mapping.describes.is_none()) {
        (draft.mapping.id, draft.mapping.describes) = (Role::Is(link.key), Some(link.describes));
    }
    if draft.mapping.id.get().is_some() {
        return Ok(());
    }
    let free = draft.free();
    let called =
        |core: &str| free.iter().find(|column| names::is_called(&column.name, core, "id number no code"));
    if let Some((bank, number)) = called("bank").zip(called("account")).filter(|_| listing.has_banks) {
        (draft.mapping.bank, draft.mapping.id) = (Some(bank.name.clone()), Role::Is(number.name.clone()));
        return Ok(());
    }
    let named = best(&ranked(&free, Setting::Id));
    if let Some(likely) = listing.likely_id.as_ref().filter(|_| named.len() != 1) {
        draft.mapping.id = Role::Is(likely.clone());
        return Ok(());
    }
    // Row numbers that pandas wrote serve only where there is no other id.
    let index = draft.table.columns.first().filter(|first| names::is_row_index(&first.name));
    let name = match choose(draft, Setting::Id, &named).or(index.map(|column| column.name.as_str())) {
        Some(name) => name,
        None => {
            let mut columns = Vec::from_iter(free.into_iter().filter(|column| sides::may_be_party(column)));
            columns.sort_by_key(|column| column.looks().variety < column.sample().len());
            let Some(first) = columns.first() else {
                bail!("{}: no column can be the id; add one to the file", draft.table.sheet.path())
            };
            if draft.table.columns.len() > 1 {
                draft.ask(
                    Setting::Id,
                    "cannot tell which column is the id",
                    choices_of(Setting::Id, &columns),
                );
            }
            &first.name
        }
    };
    draft.mapping.id = Role::Is(name.to_owned());
    Ok(())
}

fn require_labels(draft: &mut Draft) -> Result<()> {
    let mut columns = draft.free();
    columns.sort_by_key(|column| column.looks().variety);
    if columns.is_empty() {
        bail!("{}: no column can be the label; add one to the file", draft.table.sheet.path());
    }
    let mut choices = choices_of(Setting::Label, &columns);
    choices.extend(listing_hint(draft));
    draft.ask(Setting::Label, "cannot tell which column is the label", choices);
    Ok(())
}

fn listing_hint(draft: &Draft) -> Option<Choice> {
    (draft.mapping.holds == TableKind::Labels)
        .then(|| Choice::new(Setting::Label, NONE, "each transfer in the file is fraud"))
}
