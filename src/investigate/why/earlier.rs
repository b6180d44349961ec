//! The rows before one transfer that name its entities. Sentences count these where a feature is smoothed or scaled.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use crate::data::{AccountId, Entity, Ledger, Part, TransferId};
use crate::features::history::{Orientation, Window};

/// Ascending.
pub type Rows = Rc<[TransferId]>;

pub struct Earlier<'a> {
    pub ledger: &'a Ledger,
    pub transfer: TransferId,
    day: f64,
    found: RefCell<HashMap<(Entity, bool), Rows>>,
    senders: RefCell<HashMap<Entity, usize>>,
}

impl<'a> Earlier<'a> {
    pub fn new(ledger: &'a Ledger, transfer: TransferId, day: f64) -> Self {
        Self { ledger, transfer, day, found: RefCell::default(), senders: RefCell::default() }
    }

    /// Empty if the transfer names no such entity.
    pub fn rows(&self, key: &Entity, orientation: Orientation) -> Rows {
        let place = (key.clone(), orientation == Orientation::Swapped);
        if let Some(rows) = self.found.borrow().get(&place) {
            return rows.clone();
        }
        let rows = Rows::from(self.search(key, orientation).unwrap_or_default());
        self.found.borrow_mut().insert(place, rows.clone());
        rows
    }

    /// How many different ones had used the transfer's entity of this kind.
    pub fn senders(&self, kind: &Entity) -> usize {
        let count = || {
            let rows = self.rows(kind, Orientation::Same);
            HashSet::<AccountId>::from_iter(rows.iter().map(|&row| self.ledger.parties(row).0)).len()
        };
        *self.senders.borrow_mut().entry(kind.clone()).or_insert_with(count)
    }

    /// The last of these rows that are within a window.
    pub fn within<'b>(&self, rows: &'b [TransferId], window: Window) -> &'b [TransferId] {
        let Some(length) = window.length(self.day) else { return rows };
        let start = self.ledger.moment(self.transfer) - length;
        let is_before =
            |row: &TransferId| self.ledger.moment(*row).partial_cmp(&start).is_none_or(|order| order.is_le());
        &rows[rows.partition_point(is_before)..]
    }

    /// A combination is sought among the rows of its first part. The server's ledger has no index of accounts to ask.
    fn search(&self, key: &Entity, orientation: Orientation) -> Option<Vec<TransferId>> {
        let mut parties: [AccountId; 2] = self.ledger.parties(self.transfer).into();
        if orientation == Orientation::Swapped {
            parties.reverse();
        }
        let cells = key.cells(self.ledger)?;
        let own = cells.identity_between(self.transfer, parties)?;
        let is_alike = |other: &TransferId| *other < self.transfer && cells.identity(*other) == Some(own);
        let among = |rows: &[TransferId]| rows.iter().copied().filter(is_alike).collect();
        let of_party = |all: &[AccountId], party: AccountId| {
            let places = all[..self.transfer.index()].par_iter().positions(|&other| other == party);
            places.map(TransferId::new).collect()
        };
        Some(match &key.0[..] {
            [Part::Sender] => of_party(&self.ledger.senders, parties[0]),
            [Part::Receiver] => of_party(&self.ledger.receivers, parties[1]),
            [first, _, ..] => among(&self.rows(&first.clone().into(), orientation)),
            _ => {
                let transfer = self.transfer;
                let all = (0..transfer.index()).into_par_iter().map(TransferId::new);
                all.filter(|other| cells.identity(*other) == Some(own)).collect()
            }
        })
    }
}
