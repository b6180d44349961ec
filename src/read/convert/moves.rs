//! The transfers of a table in which a row can be none, or several.

use super::LedgerRows;
use crate::data::Label;
use crate::read::cells::words::Outcome;
use crate::read::notes::Notes;

/// The id of the statement's account, where no column gives it.
pub const OWN_ACCOUNT: &str = "own account";
pub const UNNAMED_PARTY: &str = "unnamed party";
pub const FEES: &str = "fees";

pub struct Move {
    /// The row that gives it its time, currency and all else.
    pub row: usize,
    pub sender: String,
    pub receiver: String,
    pub amount: f64,
    /// Where that is not the row's.
    pub id: Option<String>,
    is_fee: bool,
}

impl Move {
    pub fn new(row: usize, sender: &str, receiver: &str, amount: f64) -> Self {
        Self {
            row,
            sender: sender.to_owned(),
            receiver: receiver.to_owned(),
            amount,
            id: None,
            is_fee: false,
        }
    }
}

/// One for each row that has a sender and a receiver.
pub fn as_written(rows: &LedgerRows) -> Vec<Move> {
    let of_row =
        |row: usize| Move::new(row, rows.senders.get(row), rows.receivers.get(row), rows.amount(row));
    (0..rows.count()).filter(|&row| rows.is_complete(row)).map(of_row).collect()
}

/// A fee is a transfer of its own, so that it leaves the account and does not reach the other party.
pub fn with_fees(
    mut moves: Vec<Move>,
    rows: &LedgerRows,
    fees: Option<&[f64]>,
    notes: &mut Notes,
) -> Vec<Move> {
    let Some(fees) = fees else { return moves };
    let is_charged = |row: usize| fees[row] != 0.0 && rows.outcomes[row] < Outcome::Failed;
    moves.retain(|own| own.amount != 0.0 || !is_charged(own.row));
    let before = moves.len();
    for row in (0..rows.count()).filter(|&row| is_charged(row)) {
        let payer = Some(rows.senders.get(row)).filter(|id| !id.is_empty()).unwrap_or(OWN_ACCOUNT);
        let (sender, receiver) = if fees[row] > 0.0 { (payer, FEES) } else { (FEES, payer) };
        let id =
            rows.ids.as_ref().filter(|ids| !ids.is_blank(row)).map(|ids| format!("{}:fee", ids.get(row)));
        moves.push(Move { id, is_fee: true, ..Move::new(row, sender, receiver, fees[row].abs()) });
    }
    let handling =
        format!("[fee is a transfer of its own|fees are transfers of their own], to the party {FEES:?}");
    notes.tally("fees", moves.len() - before, handling);
    moves
}

pub fn into_rows(rows: &LedgerRows, mut moves: Vec<Move>) -> LedgerRows {
    moves.sort_by_key(|own| own.row);
    let mut rows = rows.gather(&Vec::from_iter(moves.iter().map(|own| own.row)));
    rows.senders = moves.iter().map(|own| &own.sender).collect();
    rows.receivers = moves.iter().map(|own| &own.receiver).collect();
    rows.amounts = rows.amounts.map(|_| moves.iter().map(|own| own.amount).collect());
    if moves.iter().any(|own| own.id.is_some()) {
        let of_row = |place: usize| rows.ids.as_ref().map_or("", |ids| ids.get(place));
        rows.ids = Some(
            moves.iter().enumerate().map(|(place, own)| own.id.as_deref().unwrap_or(of_row(place))).collect(),
        );
    }
    for (label, _) in rows.labels.iter_mut().flatten().zip(&moves).filter(|(_, own)| own.is_fee) {
        *label = Label::UNKNOWN;
    }
    rows
}
