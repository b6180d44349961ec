//! From a ledger's rows to its `Dataset`: each transfer once, in order of time, with its id, label and attributes.

use std::cell::LazyCell;

use super::accounts::LedgerAccounts;
use super::rates::ConvertedAmounts;
use super::repeats::Repeats;
use super::rows::LedgerRows;
use super::{label_tables, moments, rates, repeats, sets};
use crate::array::Array;
use crate::data::{
    AccountId, Clock, DAY, Dataset, Entity, Labels, Ledger, Strings, TextColumn, Topic, TransferId,
    time_order,
};
use crate::read::cells::labels;
use crate::read::column::RawColumn;
use crate::read::party_ids::PartyIds;
use crate::read::reader::Reader;
use crate::read::schema::Roles;
use crate::read::sheet::Sheet;
use crate::read::table::Table;
use crate::read::tables::{self, NodeTable};
use crate::read::{Setting, attributes, label_times, names, source};
use crate::text::{count, counted};
use anyhow::{Result, ensure};
use hashbrown::HashMap;

/// `listings` are the tables beside the ledger, with a row for each account or for each labelled transfer.
pub fn assemble(
    mut table: Table,
    mut rows: LedgerRows,
    roles: &Roles,
    listings: Vec<Sheet>,
    reader: &mut Reader,
) -> Result<Dataset> {
    let repeats = find_repeats(&rows, &table, roles, reader)?;
    let mut transfer_sheets = Vec::new();
    let mut account_sheets = Vec::new();
    for sheet in listings {
        let may_have_labels =
            names::offers(sheet.header(), Setting::Label) || reader.answer(Setting::Label).is_some();
        let column =
            may_have_labels.then(|| label_tables::transfer_column(&sheet.sources(), &rows, roles, reader));
        match column.flatten() {
            Some(column) => transfer_sheets.push((sheet, column)),
            None => account_sheets.push(sheet),
        }
    }
    let labels_file = reader.options.labels.as_deref().map(source::find).transpose()?;
    let column_in_file =
        labels_file.as_ref().and_then(|file| label_tables::transfer_column(file, &rows, roles, reader));
    let lists_transfers =
        if labels_file.is_some() { column_in_file.is_some() } else { !transfer_sheets.is_empty() };
    let mut accounts = LedgerAccounts::read(&rows, roles, account_sheets, reader)?;
    let order = in_time_order(&table, &rows, &repeats);
    // From here on the parties go by their numbers, and a large ledger needs the room.
    rows.senders = Strings::default();
    rows.receivers = Strings::default();
    let rows = &rows;
    let mut ledger = build(&table, rows, &mut accounts, &order, reader)?;
    ledger.ids = transfer_ids(&ledger, rows, &repeats, &order);
    for listed in &accounts.tables {
        listed.check_use(|node| !ledger.transfers_of(AccountId::of_node(node)).is_empty(), reader)?;
    }
    if let Some((_, times)) = &rows.times {
        moments::set_aside_other_clocks(&table, times, reader);
    }

    let gathered = LazyCell::new(|| Vec::from_iter(order.iter().copied().map(Some)));
    let label = roles.label.as_ref().and_then(|name| table.remove(name));
    let entity =
        if lists_transfers { Entity::Transfer } else { scored_entity(roles, &mut accounts.tables, reader) };
    reader.note(Topic::Layout, format!("a ledger; {}s are scored", entity.noun()));
    let labels = if entity == Entity::Transfer {
        take_id_column(&mut table, roles, &repeats, reader);
        // Labels on accounts have no use here, and neither they nor their dates may become features.
        for column in accounts.tables.iter_mut().flat_map(|listed| label_times::named_so(listed.table())) {
            reader
                .label_time_columns
                .extend(["sender", "receiver"].map(|side| format!("{side}_{}", column.name)));
        }
        tables::read_labels(&mut accounts.tables, ledger.accounts.len(), None, reader)?;

        let read = |column: RawColumn| transfer_labels(&table, &column, rows, &repeats, &order, reader);
        let own = label.map_or_else(|| Ok(Labels::unknown(order.len())), read)?;
        let labels = label_tables::on_top_of(own, transfer_sheets, &ledger, reader)?;
        reader.party_ids = column_in_file.map_or(PartyIds::Plain, PartyIds::OfTransfers);
        labels
    } else {
        let shown = table.columns.iter().filter(|column| !names::is_row_index(&column.name));
        ledger.details.extend(
            shown.map(|column| TextColumn::new(&column.name, column.texts().clone()).gather(&gathered)),
        );
        tables::read_labels(&mut accounts.tables, ledger.accounts.len(), Some(&ledger), reader)?
    };
    if let Some(units) = ledger.units.clone().filter(|_| roles.currency.is_none()) {
        ledger.details.insert(0, TextColumn::new("currency", units));
    }
    ledger.account_attributes = tables::join(accounts.tables, ledger.accounts.len(), None, reader)?;
    let attributes = attributes::read(&table, reader)?;
    if !attributes.is_empty() {
        ledger.attributes = attributes.gather(&gathered);
    }
    Ok(Dataset::of_ledger(ledger, entity, labels))
}

fn find_repeats(rows: &LedgerRows, table: &Table, roles: &Roles, reader: &mut Reader) -> Result<Repeats> {
    let files = repeats::by_file(rows, table);
    ensure!(!files.is_empty(), "{}: no row is a transfer", table.sheet.path());
    let repeats = repeats::find(rows, table, roles, &files, reader);
    if repeats.replaced.is_empty() {
        sets::ask_if_several(rows, table, &files, reader)?;
    }
    Ok(repeats)
}

/// The rows that count. Ties keep the order of the file; where that is an accident, they go by their ids.
fn in_time_order(table: &Table, rows: &LedgerRows, repeats: &Repeats) -> Vec<usize> {
    let mut counts: Vec<bool> = (0..rows.count()).map(|row| rows.is_complete(row)).collect();
    repeats.replaced.iter().for_each(|&(older, _)| counts[older] = false);
    repeats.withdrawn.iter().for_each(|&row| counts[row] = false);
    let mut order: Vec<usize> = (0..rows.count()).filter(|&row| counts[row]).collect();
    if table.sheet.source(0).is_unordered() {
        let id = |row: usize| rows.ids.as_ref().map_or("", |ids| ids.get(row));
        let has_ids_or_times = rows.ids.is_some() || rows.times.is_some();
        let key = |&row: &usize| {
            (
                id(row).len(),
                id(row),
                rows.senders.get(row),
                rows.receivers.get(row),
                rows.amount(row).to_bits(),
            )
        };
        if has_ids_or_times {
            order.sort_by_cached_key(key);
        }
    }
    if let Some((_, times)) = &rows.times {
        order.sort_by(|&a, &b| time_order(times[a], times[b]));
    }
    order
}

/// The ledger of these rows, without ids or attributes yet.
fn build(
    table: &Table,
    rows: &LedgerRows,
    accounts: &mut LedgerAccounts,
    order: &[usize],
    reader: &mut Reader,
) -> Result<Ledger> {
    let keeps_order = order.iter().copied().eq(0..rows.count());
    let in_order = |values: &Array<f64>| {
        if keeps_order { values.clone() } else { order.iter().map(|&row| values[row]).collect() }
    };
    let missing = |values: &[f64]| order.iter().filter(|&&row| values[row].is_nan()).count();
    let mut money = ConvertedAmounts::default();
    if let Some(amounts) = &rows.amounts {
        money = rates::convert(table, rows.units.as_ref(), amounts, &rows.failed, order, reader)?;
        reader.tally(
            Topic::MissingAmounts,
            missing(amounts),
            "[transfer counts, but adds|transfers count, but add] to no total",
        );
    }
    if let Some((_, times)) = &rows.times {
        reader.tally(
            "missing times",
            missing(times),
            "[transfer is in no period, has no history, and is|transfers are in no period, have no history, and are] not learned from",
        );
    }
    reader.note(
        Topic::Transfers,
        format!("{} among {}", count(order.len()), counted(accounts.ids.len(), "account")),
    );

    let failed = order.iter().filter(|&&row| rows.failed[row]).count();
    reader.tally(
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
            .filter(|transfer| rows.failed[order[transfer.index()]])
            .collect(),
        times: rows.times.as_ref().map(|(clock, times)| (*clock, in_order(times))),
        file_rows: order.iter().map(|&row| row as u32).collect(),
        ..Ledger::of_parties(senders, receivers)
    };
    let ledger = ledger.indexed();
    if rows.amounts.is_some() {
        reader.note(Topic::Total, ledger.total(ledger.transfers()).to_string());
    }
    Ok(ledger)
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

fn take_id_column(table: &mut Table, roles: &Roles, repeats: &Repeats, reader: &mut Reader) {
    let Some(column) = roles.id.as_ref().and_then(|name| table.column(name)).cloned() else {
        return reader.note(
            Topic::Id,
            "made from each transfer's parties, time and amount; `row` is its place in the file",
        );
    };
    if repeats.has_usable_id.is_empty() {
        let text = format!(
            "made from each transfer's parties, time and amount, since {} has gaps or repeats",
            table.describe(&column)
        );
        reader.notice(Topic::Id, text);
    } else {
        reader.note(Topic::Id, table.describe(&column));
        table.remove(&column.name);
    }
}

/// Where both transfers and accounts have labels, accounts are scored unless the user names the transfers' column.
fn scored_entity(roles: &Roles, account_tables: &mut [NodeTable], reader: &mut Reader) -> Entity {
    let Some(name) = &roles.label else {
        return if reader.options.transient.scores_transfers { Entity::Transfer } else { Entity::Account };
    };
    let has_labels = |listed: &mut NodeTable| listed.table().has(Setting::Label, reader);
    let labels_accounts = reader.options.labels.is_some() || account_tables.iter_mut().any(has_labels);
    let is_asked_for =
        roles.answers.get(&Setting::Label).is_some_and(|answer| names::same_name(answer, name));
    if labels_accounts && !is_asked_for {
        reader.notice(
            "left out",
            format!("{name:?} labels transfers, but accounts are scored; `--label {name}` scores transfers"),
        );
        return Entity::Account;
    }
    Entity::Transfer
}

fn transfer_labels(
    table: &Table,
    column: &RawColumn,
    rows: &LedgerRows,
    repeats: &Repeats,
    order: &[usize],
    reader: &mut Reader,
) -> Result<Labels> {
    let values = labels::read(table, column, None, reader)?;
    // A newer export without the label does not take it back.
    let mut inherited: HashMap<usize, usize> = HashMap::new();
    for &(older, newer) in repeats.replaced.iter().filter(|&&(_, newer)| !values[newer].is_known()) {
        inherited.insert(newer, inherited.get(&older).copied().unwrap_or(older));
    }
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
        reader.tally(
            "changed labels",
            repeats.replaced.iter().filter(differ).count(),
            format!("[transfer has|transfers have] two labels; {example}"),
        );
    }
    let clock = rows.times.as_ref().map(|(clock, _)| *clock);
    let dates = label_times::read(table, clock, false, reader)?.map(|(column, dates)| {
        let known_from = |&row: &usize| {
            let date = dates[labelled_in(row)];
            let has_time_of_day = clock == Some(Clock::Calendar) && rows.time(row) % DAY != 0.0;
            if has_time_of_day {
                label_times::end_of_bare_date(date, column.texts().get(labelled_in(row)))
            } else {
                date
            }
        };
        order.iter().map(known_from).collect()
    });
    Ok(Labels::new(order.iter().map(|&row| values[labelled_in(row)]).collect(), dates))
}
