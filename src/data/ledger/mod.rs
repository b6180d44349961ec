//! A ledger: one row for each transfer. Its accounts are scored, or its transfers if they carry the labels.

mod account_features;
mod by_account;
mod by_transfer;

use anyhow::{Result, ensure};

use super::cells::{ids, is_missing, numbers, times};
use super::reader::Reader;
use super::sheet::Sheet;
use super::table::{Column, Table};
use super::tables::{NewIds, NodeTable};
use super::{Clock, Dataset, IdIndex, Setting, Strings, Transfers, roles};
use crate::graph::{Adjacency, Node};
use crate::text::{count, counted};

pub use by_account::refresh_features;

/// A ledger whose roles are settled.
struct Ledger {
    /// Holds the columns without a role.
    table: Table,
    accounts: Strings,
    transfers: Transfers,
    /// Each transfer's row in `table`.
    rows: Vec<Option<usize>>,
}

pub fn read(sheet: Sheet, account_sheets: Vec<Sheet>, reader: &mut Reader) -> Result<Dataset> {
    let mut index = IdIndex::default();
    let read_accounts = |sheet| NodeTable::read(sheet, &mut index, NewIds::Add, reader);
    let account_tables = account_sheets.into_iter().map(read_accounts).collect::<Result<Vec<_>>>()?;
    let mut table = Table::read(sheet, reader)?;
    ensure!(table.rows() > 0, "{} has a header but no rows", table.sheet.path());
    let ends = read_ends(&mut table, &mut index, reader)?;
    let label = table.take(Setting::Label, reader)?;
    let ledger = Ledger::new(table, &ends, index.ids(), reader)?;

    for table in &account_tables {
        table.check_use(|account| !ledger.transfers.by_account.of(account).is_empty(), reader)?;
    }

    let labels_accounts = |tables: &mut Vec<NodeTable>| {
        tables.iter_mut().any(|t| roles::offers(&t.table().sheet.header, Setting::Label))
    };
    let mut account_tables = account_tables;
    let asked_for = |label: &Column| {
        reader.options.answer(Setting::Label).is_some_and(|name| roles::same_name(name, &label.name))
    };
    match label {
        Some(label)
            if asked_for(&label)
                || !(labels_accounts(&mut account_tables) || reader.options.labels.is_some()) =>
        {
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

/// Each row's sender and receiver, unless one is missing.
fn read_ends(
    table: &mut Table,
    index: &mut IdIndex,
    reader: &mut Reader,
) -> Result<Vec<Option<(Node, Node)>>> {
    let mut party = |role: Setting, bank: &str| -> Result<Strings> {
        let (column, ids) =
            match bank_before_account(table, bank).filter(|_| reader.options.answer(role).is_none()) {
                Some(position) => {
                    let (bank, account) = (table.columns.remove(position), table.columns.remove(position));
                    let joined = bank
                        .cells
                        .iter()
                        .zip(ids::read(table, &account)?.iter())
                        .map(
                            |(bank, number)| {
                                if number.is_empty() { String::new() } else { format!("{bank}/{number}") }
                            },
                        )
                        .collect();
                    (Column { name: format!("{} + {}", bank.name, account.name), ..account }, joined)
                }
                None => {
                    let column = table.require(role, reader)?;
                    let ids = ids::read(table, &column)?;
                    (column, ids)
                }
            };
        reader.note(&role.name(), table.describe(&column));
        Ok(ids)
    };
    let (senders, receivers) = (party(Setting::Sender, "From Bank")?, party(Setting::Receiver, "To Bank")?);
    let ends = |(from, to): (&str, &str)| {
        (!from.is_empty() && !to.is_empty()).then(|| (index.insert(from), index.insert(to)))
    };
    let ends: Vec<_> = senders.iter().zip(receivers.iter()).map(ends).collect();
    if let Some(row) = ends.iter().position(Option::is_none) {
        let incomplete = ends.iter().filter(|ends| ends.is_none()).count();
        ensure!(incomplete < ends.len(), "{}: no row has both a sender and a receiver", table.sheet.path());
        reader.tally(
            "incomplete rows",
            incomplete,
            format!("without sender or receiver left out, the first in {}", table.locate(row)),
        );
    }
    Ok(ends)
}

/// In AMLworld's layout an account is a bank and the number in the next column. Gives the bank's position.
fn bank_before_account(table: &Table, bank: &str) -> Option<usize> {
    let position = table.position(bank)?;
    roles::squeezed(&table.columns.get(position + 1)?.name).starts_with("account").then_some(position)
}

impl Ledger {
    fn new(
        mut table: Table,
        ends: &[Option<(Node, Node)>],
        accounts: Strings,
        reader: &mut Reader,
    ) -> Result<Self> {
        let amounts = table
            .take(Setting::Amount, reader)?
            .map(|column| read_amounts(&table, &column, reader))
            .transpose()?;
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
            times: times.map(|(clock, times)| (clock, in_order(times))),
            details: Vec::new(),
            by_account: Adjacency::new(accounts.len(), parties),
        };
        reader.note(
            "transfers",
            format!("{} among {}", count(order.len()), counted(accounts.len(), "account")),
        );
        Ok(Self { table, accounts, transfers, rows: order.iter().map(|&(row, _)| Some(row)).collect() })
    }
}

fn read_amounts(table: &Table, column: &Column, reader: &mut Reader) -> Result<Vec<f64>> {
    let amounts = numbers::read(table, column, reader)?;
    reader.note("amount", table.describe(column));
    let unit = |cell: &str| {
        cell.chars()
            .filter(|&c| (c.is_ascii_uppercase() && c != 'E') || "$€£¥₹₿".contains(c))
            .collect::<String>()
    };
    let units: hashbrown::HashSet<String> = column
        .cells
        .iter()
        .filter(|cell| !is_missing(cell))
        .map(unit)
        .filter(|unit| !unit.is_empty())
        .collect();
    if units.len() > 1 {
        reader.notice("currencies", "the amounts are in several, and are added up unconverted");
    }
    reader.tally(
        "missing amounts",
        amounts.iter().filter(|amount| amount.is_nan()).count(),
        "transfers count, but add to no total",
    );
    reader.tally(
        "negative amounts",
        amounts.iter().filter(|&&amount| amount < 0.0).count(),
        "kept as they are, sign and direction",
    );
    Ok(amounts)
}

fn read_times(table: &mut Table, reader: &mut Reader) -> Result<Option<(Clock, Vec<f64>)>> {
    let named = table.take(Setting::Time, reader)?;
    // Whatever its name, a ledger's only column of dates is its time.
    let is_dated = |column: &Column| !numbers::looks_numeric(column) && times::looks_like_dates(column);
    let dated: Vec<usize> =
        (0..table.columns.len()).filter(|&index| is_dated(&table.columns[index])).collect();
    let is_open = dated.len() == 1 && reader.options.answer(Setting::Time).is_none();
    let Some(column) = named.or_else(|| is_open.then(|| table.columns.remove(dated[0]))) else {
        return Ok(None);
    };
    let (clock, mut times) = times::read(table, &column, reader)?;
    let mut place = table.describe(&column);
    let time_of_day = table
        .position("time")
        .and_then(|index| Some((index, times::read_times_of_day(&table.columns[index])?)));
    if let (Clock::Calendar, Some((index, seconds))) = (clock, time_of_day) {
        times.iter_mut().zip(seconds).for_each(|(time, seconds)| *time += seconds.max(0.0));
        place += &format!(" with {:?}", table.columns.remove(index).name);
    }
    let (first, last) =
        times.iter().fold((f64::NAN, f64::NAN), |(first, last), &time| (first.min(time), last.max(time)));
    reader.note("time", format!("{place}, {} to {}", clock.show(first), clock.show(last)));
    reader.tally(
        "missing times",
        times.iter().filter(|time| time.is_nan()).count(),
        "transfers count as the earliest",
    );
    Ok(Some((clock, times)))
}
