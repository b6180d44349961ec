//! A ledger: one row for each transfer. Its accounts are scored, or its transfers if they carry the labels.

mod amounts;
mod currencies;
mod ids;
mod moments;
mod parties;

use anyhow::{Result, ensure};

use self::amounts::{read_amounts, read_failures};
use self::currencies::Money;
use self::ids::read_ids;
use self::moments::read_times;
use self::parties::read_ends;
use super::cells::labels;
use super::reader::Reader;
use super::sheet::Sheet;
use super::table::{Column, Table};
use super::tables::{self, NewIds, NodeTable};
use super::{Setting, attributes, label_times, roles};
use crate::data::{
    AccountId, Attributes, Clock, DAY, IdIndex, Labels, Ledger, Strings, TextColumn, TransferId,
};
use crate::graph::Adjacency;
use crate::text::{count, counted};

/// The labels are those of the transfers if the ledger comes with ids for them, and otherwise those of the accounts.
pub fn read(sheet: Sheet, account_sheets: Vec<Sheet>, reader: &mut Reader) -> Result<(Ledger, Labels)> {
    let mut index = IdIndex::default();
    let read_accounts = |sheet| NodeTable::read(sheet, &mut index, NewIds::Add, reader);
    let mut account_tables = account_sheets.into_iter().map(read_accounts).collect::<Result<Vec<_>>>()?;
    let mut table = Table::read(sheet, reader)?;
    ensure!(table.rows() > 0, "{} has a header but no rows", table.sheet.path());
    let parties = read_ends(&mut table, &mut index, reader)?;
    let label = table.take(Setting::Label, reader)?;
    let mut ledger = in_time_order(&mut table, &parties, index.ids(), reader)?;
    for table in &account_tables {
        table.check_use(|node| !ledger.transfers_of(AccountId::of_node(node)).is_empty(), reader)?;
    }

    let rows: Vec<Option<usize>> = ledger.file_rows.iter().map(|&row| Some(row as usize)).collect();
    let accounts = ledger.accounts.len();
    let labels = match label.filter(|label| scores_transfers(label, &mut account_tables, reader)) {
        Some(label) => {
            reader.note("layout", "a ledger; transfers are scored");
            ledger.ids = Some(read_ids(&mut table, &ledger, reader)?);
            // Labels on accounts have no use here, and neither they nor their dates may become features.
            for column in
                account_tables.iter_mut().flat_map(|accounts| label_times::named_so(accounts.table()))
            {
                reader
                    .label_columns
                    .extend(["sender", "receiver"].map(|side| format!("{side}_{}", column.name)));
            }
            tables::read_labels(&mut account_tables, accounts, None, reader)?;
            transfer_labels(&table, &label, &ledger, reader)?
        }
        None => {
            reader.note("layout", "a ledger; accounts are scored");
            let is_shown =
                |column: &&Column| !roles::is_row_index(&column.name) && !reader.drops(&column.name);
            let shown = table.columns.iter().filter(is_shown);
            ledger.details.extend(
                shown.map(|column| TextColumn::new(&column.name, column.cells.clone()).gather(&rows)),
            );
            tables::read_labels(&mut account_tables, accounts, Some(&ledger), reader)?
        }
    };
    ledger.account_attributes = tables::join(account_tables, accounts, None, reader)?;
    ledger.attributes = attributes::read(&table, reader)?.gather(&rows);
    Ok((ledger, labels))
}

/// Where both transfers and accounts have labels, accounts are scored unless the user names the transfers' column.
fn scores_transfers(label: &Column, account_tables: &mut [NodeTable], reader: &mut Reader) -> bool {
    let name = &label.name;
    let has_labels = |accounts: &mut NodeTable| roles::offers(&accounts.table().sheet.header, Setting::Label);
    let labels_accounts = reader.options.labels.is_some() || account_tables.iter_mut().any(has_labels);
    let is_asked_for =
        reader.options.answer(Setting::Label).is_some_and(|answer| roles::same_name(answer, name));
    if labels_accounts && !is_asked_for {
        reader.notice(
            "left out",
            format!("{name:?} labels transfers, but accounts are scored; `--label {name}` scores transfers"),
        );
    }
    is_asked_for || !labels_accounts
}

fn transfer_labels(table: &Table, column: &Column, ledger: &Ledger, reader: &mut Reader) -> Result<Labels> {
    let values = labels::read(table, column, None, reader)?;
    let clock = ledger.times.as_ref().map(|(clock, _)| *clock);
    let row_of = |transfer: TransferId| ledger.file_rows[transfer.index()] as usize;
    let dates = label_times::read(table, clock, false, reader)?.map(|(column, dates)| {
        let known_from = |transfer: TransferId| {
            let date = dates[row_of(transfer)];
            let lacks_time = date % DAY == 0.0 && !column.cells.get(row_of(transfer)).contains(':');
            // Beside a transfer with a time of day, a bare date says only that the label came by that day's end.
            let is_vague =
                lacks_time && clock == Some(Clock::Calendar) && ledger.moment(transfer) % DAY != 0.0;
            if is_vague { date + DAY } else { date }
        };
        ledger.transfers().map(known_from).collect()
    });
    Ok(Labels::new(ledger.transfers().map(|transfer| values[row_of(transfer)]).collect(), dates))
}

/// Takes the columns of amounts and times, and puts the rows that have both parties in order.
fn in_time_order(
    table: &mut Table,
    parties: &[Option<(AccountId, AccountId)>],
    accounts: Strings,
    reader: &mut Reader,
) -> Result<Ledger> {
    let (amounts, Money { currency, converted, units }) = read_amounts(table, reader)?;
    let failed = read_failures(table, reader);
    let times = read_times(table, reader)?;
    let mut rows: Vec<usize> = (0..parties.len()).filter(|&row| parties[row].is_some()).collect();
    if let Some((_, times)) = &times {
        rows.sort_by(|&a, &b| times[a].max(f64::MIN).total_cmp(&times[b].max(f64::MIN)));
    }
    reader.note("transfers", format!("{} among {}", count(rows.len()), counted(accounts.len(), "account")));

    let in_order = |values: Vec<f64>| rows.iter().map(|&row| values[row]).collect();
    let parties = rows.iter().filter_map(|&row| parties[row]);
    let units =
        units.map(|units| TextColumn::new("currency", rows.iter().map(|&row| units.get(row)).collect()));
    let ledger = Ledger {
        accounts,
        account_attributes: Attributes::default(),
        ids: None,
        senders: parties.clone().map(|(sender, _)| sender).collect(),
        receivers: parties.map(|(_, receiver)| receiver).collect(),
        amounts: amounts.map(in_order),
        converted: converted.map(in_order),
        currency,
        failed: TransferId::range(rows.len()).filter(|transfer| failed[rows[transfer.index()]]).collect(),
        times: times.map(|(clock, times)| (clock, in_order(times))),
        file_rows: rows.iter().map(|&row| row as u32).collect(),
        attributes: Attributes::default(),
        details: Vec::from_iter(units),
        by_account: Adjacency::new(0, std::iter::empty()),
    };
    Ok(ledger.indexed())
}
