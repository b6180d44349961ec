//! A ledger: one row for each transfer. Its accounts are scored, or its transfers if they carry the labels.

mod account_features;
mod amounts;
mod by_account;
mod by_transfer;
mod currencies;
mod moments;
mod parties;

use anyhow::{Result, ensure};
pub use by_account::refresh_features;

use self::amounts::{read_amounts, read_failures};
use self::currencies::Money;
use self::moments::read_times;
use self::parties::read_ends;
use super::reader::Reader;
use super::sheet::Sheet;
use super::table::{Column, Table};
use super::tables::{NewIds, NodeTable};
use super::{Dataset, IdIndex, Setting, Strings, TextColumn, Transfers, roles};
use crate::graph::{Adjacency, Node};
use crate::text::{count, counted};

/// A ledger whose roles are settled.
struct Ledger {
    /// Holds the columns without a role.
    table: Table,
    accounts: Strings,
    transfers: Transfers,
    currency: Option<String>,
    /// Each transfer's row in `table`.
    rows: Vec<Option<usize>>,
}

pub fn read(sheet: Sheet, account_sheets: Vec<Sheet>, reader: &mut Reader) -> Result<Dataset> {
    let mut index = IdIndex::default();
    let read_accounts = |sheet| NodeTable::read(sheet, &mut index, NewIds::Add, reader);
    let mut account_tables = account_sheets.into_iter().map(read_accounts).collect::<Result<Vec<_>>>()?;
    let mut table = Table::read(sheet, reader)?;
    ensure!(table.rows() > 0, "{} has a header but no rows", table.sheet.path());
    let ends = read_ends(&mut table, &mut index, reader)?;
    let label = table.take(Setting::Label, reader)?;
    let ledger = Ledger::new(table, &ends, index.ids(), reader)?;

    for table in &account_tables {
        table.check_use(|account| !ledger.transfers.by_account.of(account).is_empty(), reader)?;
    }

    let labels_accounts = reader.options.labels.is_some()
        || account_tables
            .iter_mut()
            .any(|accounts| roles::offers(&accounts.table().sheet.header, Setting::Label));
    let asked_for = |label: &Column| {
        reader.options.answer(Setting::Label).is_some_and(|name| roles::same_name(name, &label.name))
    };
    match label {
        Some(label) if asked_for(&label) || !labels_accounts => {
            by_transfer::build(ledger, &label, account_tables, reader)
        }
        label => {
            if let Some(Column { name, .. }) = label {
                reader.notice("left out", format!("{name:?} labels transfers, but accounts are scored; `--label {name}` scores transfers"));
            }
            by_account::build(ledger, account_tables, reader)
        }
    }
}

impl Ledger {
    fn new(
        mut table: Table,
        ends: &[Option<(Node, Node)>],
        accounts: Strings,
        reader: &mut Reader,
    ) -> Result<Self> {
        let (amounts, Money { currency, converted, units }) = read_amounts(&mut table, reader)?;
        let failed = read_failures(&table, reader);
        let times = read_times(&mut table, reader)?;
        let mut order: Vec<(usize, (Node, Node))> =
            ends.iter().enumerate().filter_map(|(row, ends)| Some((row, (*ends)?))).collect();
        if let Some((_, times)) = &times {
            order.sort_by(|a, b| times[a.0].max(f64::MIN).total_cmp(&times[b.0].max(f64::MIN)));
        }
        let in_order = |values: Vec<f64>| order.iter().map(|&(row, _)| values[row]).collect();
        let parties =
            order.iter().zip(0..).flat_map(|(&(_, (from, to)), transfer)| [(from, transfer), (to, transfer)]);
        let transfers = Transfers {
            senders: order.iter().map(|(_, ends)| ends.0).collect(),
            receivers: order.iter().map(|(_, ends)| ends.1).collect(),
            amounts: amounts.map(in_order),
            converted: converted.map(in_order),
            failed: (0..)
                .zip(&order)
                .filter(|(_, (row, _))| failed[*row])
                .map(|(transfer, _)| transfer)
                .collect(),
            times: times.map(|(clock, times)| (clock, in_order(times))),
            details: Vec::from_iter(units.map(|units| TextColumn {
                name: "currency".to_owned(),
                values: order.iter().map(|&(row, _)| units.get(row)).collect(),
            })),
            by_account: Adjacency::new(accounts.len(), parties),
        };
        reader.note(
            "transfers",
            format!("{} among {}", count(order.len()), counted(accounts.len(), "account")),
        );
        Ok(Self {
            table,
            accounts,
            transfers,
            currency,
            rows: order.iter().map(|&(row, _)| Some(row)).collect(),
        })
    }
}
