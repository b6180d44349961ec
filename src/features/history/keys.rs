//! Numbers the keys of one kind, such as the pairs of parties, and notes when each recurs.

use std::ops::Range;

use hashbrown::HashMap;

use super::feature::{WINDOW_DAYS, Window};
use crate::data::{Entity, Ledger, Part, TransferId};

/// The slot of a key that has had no transfer, and of the transfers that name no such entity. Nothing is read from it for those.
pub const UNSEEN: u32 = 0;

/// A key's slot is its place among the totals. A party's is its account.
pub struct Keys {
    pub key: Entity,
    pub slots: HashMap<u64, u32>,
    pub by_transfer: Vec<u32>,
    /// What the last block has done to them.
    pub changes: Vec<KeyChange>,
    /// For each transfer of the block, the slot that it would have with its parties swapped, if that is wanted.
    pub swapped: Option<Vec<u32>>,
    pub recurrence: Option<Recurrence>,
}

#[derive(Clone, Copy)]
pub enum KeyChange {
    Added(u64),
    /// With the key's previous transfer and its time.
    Recurred {
        slot: u32,
        time: f64,
        transfer: TransferId,
    },
}

/// For distinct counts. A transfer opens its key in a window if the one before it is outside, and closes it on leaving the
/// window if none has followed. Each byte has a bit for each window.
#[derive(Default)]
pub struct Recurrence {
    /// By slot.
    pub last_times: Vec<f64>,
    pub last_transfers: Vec<TransferId>,
    /// By transfer. The low bits say where it has been followed.
    pub followed: Vec<u8>,
    /// For the block's transfers.
    opening: Vec<u8>,
}

impl Recurrence {
    /// For each transfer of the block.
    pub fn opens(&self, window: Window) -> impl Iterator<Item = bool> {
        self.opening.iter().map(move |bits| bits >> window as u8 & 1 == 1)
    }

    pub fn closes(&self, transfer: TransferId, window: Window) -> bool {
        self.followed[transfer.index()] >> window as u8 & 1 == 0
    }

    fn note(&mut self, transfer: TransferId, slot: usize, time: f64, day: f64) -> Option<KeyChange> {
        self.followed.resize(transfer.index() + 1, 0);
        if slot == UNSEEN as usize {
            self.followed[transfer.index()] = u8::MAX;
            self.opening.push(0);
            return None;
        } else if slot >= self.last_times.len() {
            self.last_times.resize(slot + 1, time);
            self.last_transfers.resize(slot + 1, transfer);
            self.opening.push(u8::MAX);
            return None;
        }
        let before = std::mem::replace(&mut self.last_times[slot], time);
        let inside =
            |bits: u8, (window, days): (usize, &f64)| bits | u8::from(before > time - days * day) << window;
        let windows = WINDOW_DAYS.iter().enumerate().fold(1 << Window::All as u8, inside);
        let previous = std::mem::replace(&mut self.last_transfers[slot], transfer);
        self.followed[previous.index()] = windows;
        self.opening.push(!windows);
        Some(KeyChange::Recurred { slot: slot as u32, time: before, transfer: previous })
    }
}

impl Keys {
    pub fn new(key: Entity) -> Self {
        Self {
            key,
            slots: HashMap::new(),
            by_transfer: Vec::new(),
            changes: Vec::new(),
            swapped: None,
            recurrence: None,
        }
    }

    /// Takes back these changes, which the transfers from `first` on have made.
    pub fn undo(&mut self, changes: &[KeyChange], first: usize) {
        for change in changes.iter().rev() {
            match (*change, &mut self.recurrence) {
                (KeyChange::Added(identity), _) => _ = self.slots.remove(&identity),
                (KeyChange::Recurred { slot, time, transfer }, Some(recurrence)) => {
                    recurrence.last_times[slot as usize] = time;
                    recurrence.last_transfers[slot as usize] = transfer;
                    recurrence.followed[transfer.index()] = 0;
                }
                (KeyChange::Recurred { .. }, None) => {}
            }
        }
        self.by_transfer.truncate(first);
        if let Some(recurrence) = &mut self.recurrence {
            recurrence.last_times.truncate(self.slots.len() + 1);
            recurrence.last_transfers.truncate(self.slots.len() + 1);
            recurrence.followed.truncate(first);
        }
    }

    /// The slot of each transfer so far.
    pub fn slots<'a>(&'a self, ledger: &'a Ledger) -> &'a [u32] {
        match self.key.0[..] {
            [Part::Sender] => bytemuck::cast_slice(&ledger.senders),
            [Part::Receiver] => bytemuck::cast_slice(&ledger.receivers),
            _ => &self.by_transfer,
        }
    }

    /// Whether a transfer that it has seen names no entity of this kind.
    pub fn is_blank(&self, transfer: TransferId) -> bool {
        self.by_transfer.get(transfer.index()) == Some(&UNSEEN)
    }

    pub fn advance(&mut self, ledger: &Ledger, block: Range<usize>, day: f64) {
        if let [party @ (Part::Sender | Part::Receiver)] = &self.key.0[..] {
            let others = if *party == Part::Sender { &ledger.receivers } else { &ledger.senders };
            let others: &[u32] = bytemuck::cast_slice(&others[block]);
            return self.swapped.iter_mut().for_each(|slots| *slots = others.to_vec());
        }
        let cells = self.key.cells(ledger);
        let transfers = || block.clone().map(TransferId::new);
        self.by_transfer.resize(block.start, UNSEEN);
        self.changes.clear();
        let identities = Vec::from_iter(transfers().map(|transfer| cells.as_ref()?.identity(transfer)));
        for identity in identities {
            let next = self.slots.len() as u32 + 1;
            let slot = identity.map_or(UNSEEN, |identity| *self.slots.entry(identity).or_insert(next));
            self.changes.extend(identity.filter(|_| slot == next).map(KeyChange::Added));
            self.by_transfer.push(slot);
        }
        if let Some(swapped) = &mut self.swapped {
            let slot = |transfer: TransferId| {
                let (sender, receiver) = ledger.parties(transfer);
                self.slots.get(&cells.as_ref()?.identity_between(transfer, [receiver, sender])?).copied()
            };
            *swapped = transfers().map(|transfer| slot(transfer).unwrap_or(UNSEEN)).collect();
        }
        if let Some(recurrence) = &mut self.recurrence {
            recurrence.opening.clear();
            for transfer in block.map(TransferId::new) {
                let slot = self.by_transfer[transfer.index()] as usize;
                self.changes.extend(recurrence.note(transfer, slot, ledger.moment(transfer), day));
            }
        }
    }
}
