//! From a ledger's rows to its `Dataset`: each transfer once, in order of time, with its id, label and attributes.

use std::cell::LazyCell;

use anyhow::{Result, ensure};
use hashbrown::HashMap;

use super::accounts::LedgerAccounts;
use super::rates::{self, ConvertedAmounts, Totals};
use super::repeats::{self, Repeats};
use super::sorting::{self, Beside};
use super::{Joined, joining, label_tables, sets};
use crate::array::Array;
use crate::data::{
    AccountId, Dataset, Labels, Ledger, RowKind, Strings, TextColumn, Topic, TransferId, time_order,
};
use crate::read::convert::{Converter, LedgerRows};
use crate::read::mapping::{ScoredRows, TableMapping};
use crate::read::names;
use crate::read::nodes::{self, NodeTable};
use crate::read::notes::Notes;
use crate::read::party_ids::PartyIds;
use crate::read::propose::side_keys::LedgerColumns;
use crate::read::propose::{Listing, Proposer, fraud_lists};
use crate::read::record::{Entry, kept_labels_notice};
use crate::read::served;
use crate::read::setting::Setting;
use crate::read::table::Table;
use crate::text::{count, counted};

pub(super) fn assemble(
    joined: Joined,
    beside: Beside,
    mut entry: Option<&mut Entry>,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<Dataset> {
    let Joined { mut table, mut rows, mapping, runs_backwards, exchanges, history, .. } = joined;
    let repeats = find_repeats(&rows, &table, &mapping, history, proposer, notes)?;
    let usual = Listing {
        has_banks: mapping.sender.get().is_some_and(|party| party.bank.is_some()),
        clock: rows.times.as_ref().map(|(clock, _)| *clock),
        may_be_dated: true,
        ..Listing::default()
    };
    let Beside { familiar, others, labels_file } = beside;
    let has_labels_file = labels_file.is_some();
    let context =
        sorting::Context { table: &table, rows: &rows, mapping: &mapping, usual: &usual, has_labels_file };
    let mut sorted = sorting::sort(familiar, others, &context, proposer, notes)?;
    let transfer_tables = std::mem::take(&mut sorted.of_transfers);
    let account_tables = std::mem::take(&mut sorted.of_accounts);
    let ids_in_file = labels_file
        .as_ref()
        .and_then(|file| label_tables::transfer_column(file, &rows, &mapping, proposer, notes));
    let may_be_dated = labels_file
        .as_ref()
        .filter(|_| ids_in_file.is_some() && !proposer.options.transient.has_released_work);
    let known_from = may_be_dated.and_then(|file| {
        fraud_lists::find(file, &LedgerColumns::new(&table, &rows, &mapping), &proposer.mapping)?.known_from
    });
    let lists_transfers =
        if labels_file.is_some() { ids_in_file.is_some() } else { !transfer_tables.is_empty() };
    let has_describing = sorted.has_describing();
    let mut accounts =
        LedgerAccounts::read(&rows, history, &mapping, account_tables, has_describing, proposer, notes)?;
    let order = in_time_order(&table, &rows, &repeats, &runs_backwards, history);
    // From here on the parties go by their numbers, and a large ledger needs the room.
    rows.senders = Strings::default();
    rows.receivers = Strings::default();
    let rows = &rows;
    let totals = Totals::of(rows, &order);
    if rows.amounts.is_some() {
        proposer.settle_rates(&totals.units(), &exchanges, &table.sheet.path(), notes)?;
    }
    let money = rates::convert(&table, rows, &totals, &proposer.mapping, notes);
    let mut ledger = build(rows, money, &mut accounts, &order, notes);
    let file_row = |&row: &usize| match row < history {
        true => rows.origin(row) as u32,
        false if is_served(&table, row) => Ledger::SERVED_ROW,
        false => Ledger::NO_FILE_ROW,
    };
    ledger.file_rows = order.iter().map(file_row).collect();
    if let Some(entry) = entry.as_deref_mut() {
        entry.count_changes(&table, rows, &repeats.replaced);
        let keys = entry.give_keys(rows, &repeats.replaced, &repeats.withdrawn)?;
        ledger.keys = order.iter().map(|&row| keys[row]).collect();
        ledger.record = Some(entry.record);
        entry.has_shared_ids = repeats.has_yielded_ids;
    }
    // Among the few rows of a change, a late one would look like a stray.
    if proposer.access.since.is_none() {
        name_stray_times(&ledger, |transfer| table.locate(order[transfer]), notes);
    }
    ledger.ids = transfer_ids(&ledger, rows, &repeats, &order);
    for listed in &accounts.tables {
        listed.check_use(|node| !ledger.transfers_of(AccountId::of_node(node)).is_empty(), notes)?;
    }

    let gathered = LazyCell::new(|| Vec::from_iter(order.iter().copied().map(Some)));
    mapping.label.get().and_then(|label| table.remove(&label.column));
    let has_labels = rows.labels.is_some()
        || lists_transfers
        || labels_file.is_some()
        || accounts.tables.iter().any(|listed| listed.has_labels(proposer));
    if !has_labels {
        proposer.propose_scored_rows(&ledger, &table, &mapping);
    }
    let kind = match proposer.mapping.rows {
        Some(ScoredRows::Transfers) => RowKind::Transfer,
        Some(ScoredRows::Accounts) => RowKind::Account,
        None if lists_transfers => RowKind::Transfer,
        None => scored_entity(rows, &mapping, &accounts.tables, proposer, notes),
    };
    notes.fact(Topic::Layout, format!("a ledger; {}s are scored", kind.noun()));
    let labels = if kind == RowKind::Transfer {
        take_id_column(&mut table, &mapping, &repeats, notes);
        // Labels on accounts have no use here, and must not become features.
        nodes::read_labels(&mut accounts.tables, ledger.accounts.len(), None, proposer, notes)?;
        let own = transfer_labels(&table, rows, &repeats, &order, notes);
        label_tables::on_top_of(own, transfer_tables, &ledger, proposer, notes)?
    } else {
        let shown = Converter { table: &table, mapping: &mapping, all: &proposer.mapping, settled: None }
            .shown_columns();
        ledger.details.extend(
            shown.map(|column| TextColumn::new(&column.name, column.texts().clone()).gather(&gathered)),
        );
        nodes::read_labels(&mut accounts.tables, ledger.accounts.len(), Some(&ledger), proposer, notes)?
    };
    if let Some(units) = ledger.units.clone().filter(|_| {
        !mapping
            .roles()
            .iter()
            .any(|(role, name)| *role == Setting::Currency && names::rank(*role, name).is_some())
    }) {
        ledger.details.retain(|detail| detail.name != "currency");
        ledger.details.insert(0, TextColumn::new("currency", units));
    }
    let converter = Converter { table: &table, mapping: &mapping, all: &proposer.mapping, settled: None };
    let mut attributes = converter.attributes(proposer.access.progress, notes);
    // Only a transfer has a time from which to count an age.
    attributes.dates.retain(|_| kind == RowKind::Transfer);
    if !attributes.is_empty() {
        ledger.attributes = attributes.gather(&gathered).with_ages(&ledger);
    }
    let scored = if kind == RowKind::Transfer { ScoredRows::Transfers } else { ScoredRows::Accounts };
    let describing = sorted.describing(scored, &usual, proposer, notes)?;
    let recorded = entry.map(|entry| entry.side_tables(&proposer.mapping));
    joining::join(&mut ledger, &mut accounts, describing, scored, recorded, proposer, notes)?;
    let mut data = Dataset::of_ledger(ledger, kind, labels);
    if let Some(file) = labels_file {
        let spelling = if kind == RowKind::Transfer { &PartyIds::Plain } else { &accounts.spelling };
        nodes::replace_labels(
            &mut data,
            file,
            Listing { transfer_ids: ids_in_file, known_from, ..usual },
            spelling,
            proposer,
            notes,
        )?;
    }
    Ok(data)
}

fn is_served(table: &Table, row: usize) -> bool {
    served::is_source(&table.sheet.source(table.part_of(row)).name)
}

/// `locate` says where the transfer in a place was read.
fn name_stray_times(ledger: &Ledger, locate: impl Fn(usize) -> String, notes: &mut Notes) {
    let dated = ledger.dated_transfers();
    let strays = (dated.end..ledger.transfer_count()).chain(ledger.first_from(f64::MIN)..dated.start);
    let Some(first) = strays.clone().next() else { return };
    let time = ledger.show_time(TransferId::new(first)).unwrap_or_default();
    let handling = "[transfer lies far from all others, and does|transfers lie far from all others, and do] not move the ledger's present or its label delay";
    notes.tally(
        "stray times",
        strays.count(),
        format!("{handling}; the first is {time} in {}", locate(first)),
    );
}

fn find_repeats(
    rows: &LedgerRows,
    table: &Table,
    mapping: &TableMapping,
    history: usize,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<Repeats> {
    let files = repeats::by_file(rows, table, history);
    ensure!(
        (0..rows.count()).any(|row| rows.is_complete(row)),
        "{}: no row is a transfer",
        table.sheet.path()
    );
    let mut repeats = repeats::find(rows, table, mapping, &files, proposer.mapping.own_ids, notes);
    repeats.yield_ids(rows, table, history, notes);
    proposer.mapping.own_ids = rows.ids.as_ref().map(|_| !repeats.has_usable_id.is_empty());
    if repeats.replaced.is_empty()
        && proposer.mapping.ledger.is_none()
        && proposer.options.transient.learned_columns.is_empty()
    {
        sets::question(rows, table, &files).into_iter().for_each(|question| proposer.ask(question));
    }
    Ok(repeats)
}

/// The rows that count. Ties go by the mapping's sequence, and then by the order of the file; where that is an
/// accident, by their ids. The rows from `history` on came before the source's, unless they were served.
fn in_time_order(
    table: &Table,
    rows: &LedgerRows,
    repeats: &Repeats,
    runs_backwards: &[bool],
    history: usize,
) -> Vec<usize> {
    let mut counts: Vec<bool> = (0..rows.count()).map(|row| rows.is_complete(row)).collect();
    repeats.replaced.iter().for_each(|&(older, _)| counts[older] = false);
    repeats.withdrawn.iter().for_each(|&row| counts[row] = false);
    let mut order = Vec::with_capacity(rows.count());
    for (part, own) in table.rows_by_part() {
        let start = order.len();
        order.extend(own.filter(|&row| counts[row]));
        if runs_backwards[part] {
            // The transfers that one row has become keep their order.
            order[start..].sort_by_key(|&row| std::cmp::Reverse(rows.origin(row)));
        }
    }
    if table.sheet.source(0).is_unordered() && (rows.ids.is_some() || rows.times.is_some()) {
        let id = |row: usize| rows.ids.as_ref().map_or("", |ids| ids.get(row));
        order.sort_by_cached_key(|&row| {
            (
                id(row).len(),
                id(row),
                rows.senders.get(row),
                rows.receivers.get(row),
                rows.amount(row).to_bits(),
            )
        });
    }
    if history < rows.count() {
        order.sort_by_cached_key(|&row| row < history || is_served(table, row));
    }
    if let Some((_, times)) = rows.times.as_ref().filter(|_| rows.sequence.is_empty()) {
        order.sort_by(|&a, &b| time_order(times[a], times[b]));
    } else if !rows.sequence.is_empty() {
        let keys = Vec::from_iter(rows.times.iter().map(|(_, times)| times).chain(&rows.sequence));
        order.sort_by(|&a, &b| {
            keys.iter()
                .map(|key| time_order(key[a], key[b]))
                .find(|order| order.is_ne())
                .unwrap_or(std::cmp::Ordering::Equal)
        });
    }
    order
}

/// The ledger of these rows, without ids or attributes yet.
fn build(
    rows: &LedgerRows,
    money: ConvertedAmounts,
    accounts: &mut LedgerAccounts,
    order: &[usize],
    notes: &mut Notes,
) -> Ledger {
    let keeps_order = order.iter().copied().eq(0..rows.count());
    let in_order = |values: &Array<f64>| {
        if keeps_order { values.clone() } else { order.iter().map(|&row| values[row]).collect() }
    };
    let missing = |values: &[f64]| order.iter().filter(|&&row| values[row].is_nan()).count();
    if let Some(amounts) = &rows.amounts {
        notes.tally(
            Topic::MissingAmounts,
            missing(amounts),
            "[transfer counts, but adds|transfers count, but add] to no total",
        );
    }
    if let Some((_, times)) = &rows.times {
        notes.tally(
            "missing times",
            missing(times),
            "[transfer is in no period, has no history, and is|transfers are in no period, have no history, and are] not learned from",
        );
    }
    notes.fact(
        Topic::Transfers,
        format!("{} among {}", count(order.len()), counted(accounts.ids.len(), "account")),
    );

    let failed = order.iter().filter(|&&row| rows.has_failed(row)).count();
    notes.tally(
        Topic::FailedTransfers,
        failed,
        "[transfer moved no money. It is|transfers moved no money. They are] listed and linked, but in no total",
    );

    let of_rows = std::mem::take(&mut accounts.of_rows);
    let [senders, receivers] = [0, 1].map(|side| order.iter().map(|&row| of_rows[row][side]).collect());
    drop(of_rows);
    let units = rows.units.as_ref().filter(|_| money.converted.is_some());
    let ledger = Ledger {
        accounts: accounts.ids.clone(),
        accounts_have_kinds: accounts.have_kinds,
        amounts: rows.amounts.as_ref().map(in_order),
        units: units.map(|units| order.iter().map(|&row| units.get(row)).collect()),
        converted: money.converted.map(|converted| in_order(&converted.into())),
        currency: money.currency,
        failed: TransferId::range(order.len())
            .filter(|transfer| rows.has_failed(order[transfer.index()]))
            .collect(),
        times: rows.times.as_ref().map(|(clock, times)| (*clock, in_order(times))),
        ..Ledger::of_parties(senders, receivers)
    };
    let ledger = ledger.indexed();
    if rows.amounts.is_some() {
        notes.fact(Topic::Total, ledger.total(ledger.transfers()).to_string());
    }
    ledger
}

/// Each transfer's own id, or else one that is made from its content.
fn transfer_ids(ledger: &Ledger, rows: &LedgerRows, repeats: &Repeats, order: &[usize]) -> Strings {
    let Some(own) = rows.ids.as_ref().filter(|_| !repeats.has_usable_id.is_empty()) else {
        return ledger.content_ids();
    };
    let lacks_some = order.iter().any(|&row| !repeats.has_usable_id[row]);
    if !lacks_some && order.iter().copied().eq(0..rows.count()) {
        return own.clone();
    }
    let made = if lacks_some { ledger.content_ids() } else { Strings::default() };
    order
        .iter()
        .enumerate()
        .map(|(place, &row)| if repeats.has_usable_id[row] { own.get(row) } else { made.get(place) })
        .collect()
}

fn take_id_column(table: &mut Table, mapping: &TableMapping, repeats: &Repeats, notes: &mut Notes) {
    let Some(column) = mapping.id.get().or(mapping.legs.get()).and_then(|name| table.column(name)).cloned()
    else {
        return notes.fact(
            Topic::Id,
            "made from each transfer's parties, time and amount; `row` is its place in the file",
        );
    };
    if repeats.has_usable_id.is_empty() {
        let text = format!(
            "made from each transfer's parties, time and amount, since {} has gaps or repeats",
            table.describe(&column)
        );
        notes.notice(Topic::Id, text);
    } else {
        notes.fact(Topic::Id, table.describe(&column));
        table.remove(&column.name);
    }
}

/// Where both transfers and accounts have labels, accounts are scored.
fn scored_entity(
    rows: &LedgerRows,
    mapping: &TableMapping,
    account_tables: &[NodeTable],
    proposer: &Proposer,
    notes: &mut Notes,
) -> RowKind {
    let Some(name) = mapping.label.get().map(|label| &label.column).filter(|_| rows.labels.is_some()) else {
        return if proposer.options.transient.scores_transfers {
            RowKind::Transfer
        } else {
            RowKind::Account
        };
    };
    let labels_accounts = proposer.mapping.labels.file.is_some()
        || account_tables.iter().any(|listed| listed.has_labels(proposer));
    if labels_accounts {
        notes.notice(
            "left out",
            format!(
                "{name:?} labels transfers, but accounts are scored; `--rows transfers` scores transfers"
            ),
        );
        return RowKind::Account;
    }
    RowKind::Transfer
}

fn transfer_labels(
    table: &Table,
    rows: &LedgerRows,
    repeats: &Repeats,
    order: &[usize],
    notes: &mut Notes,
) -> Labels {
    let Some(values) = &rows.labels else { return Labels::unknown(order.len()) };
    // A newer export without the label does not take it back.
    let mut inherited: HashMap<usize, usize> = HashMap::new();
    for &(older, newer) in repeats.replaced.iter().filter(|&&(_, newer)| !values[newer].is_known()) {
        inherited.insert(newer, inherited.get(&older).copied().unwrap_or(older));
    }
    let is_withdrawn = |row: &&usize| inherited.get(*row).is_some_and(|&older| values[older].is_known());
    let name =
        |&row: &usize| rows.ids.as_ref().map_or_else(|| table.locate(row), |ids| ids.get(row).to_owned());
    let withdrawn =
        Vec::from_iter(order.iter().take_while(|_| !inherited.is_empty()).filter(is_withdrawn).map(name));
    notes.extend(kept_labels_notice(withdrawn.iter().map(String::as_str), "a newer file"));
    let labelled_in = |row: usize| inherited.get(&row).copied().unwrap_or(row);
    let differ = |&&(older, newer): &&(usize, usize)| {
        values[older].is_known() && values[newer].is_known() && values[older] != values[newer]
    };
    if let Some(&(older, newer)) = repeats.replaced.iter().find(differ) {
        let example = format!(
            "the first is {} in {}, and not {} as in {}",
            values[newer].name(),
            table.locate(newer),
            values[older].name(),
            table.locate(older)
        );
        notes.tally(
            "changed labels",
            repeats.replaced.iter().filter(differ).count(),
            format!("[transfer has|transfers have] two labels; {example}"),
        );
    }
    let dates =
        rows.label_times.as_ref().map(|dates| order.iter().map(|&row| dates[labelled_in(row)]).collect());
    Labels::new(order.iter().map(|&row| values[labelled_in(row)]).collect(), dates).doubting_undated()
}
