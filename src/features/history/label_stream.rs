//! The changes of labels, in the order in which they become known.

use std::cmp::Ordering;
use std::collections::VecDeque;

use hashbrown::HashSet;

use crate::data::{Label, LabelEvent, Ledger, TransferId};

/// A change in what is known about one transfer.
#[derive(Clone, Copy, PartialEq)]
pub struct LabelChange {
    /// When it became known.
    pub time: f64,
    pub transfer: TransferId,
    pub before: Label,
    pub after: Label,
}

impl LabelChange {
    pub fn is_due(&self, time: f64, transfer: TransferId) -> bool {
        self.time <= time && self.transfer < transfer
    }

    fn order(&self, other: &Self) -> Ordering {
        self.time.total_cmp(&other.time).then(self.transfer.cmp(&other.transfer))
    }
}

/// Those that are still to come, and those that some window still holds. A change keeps its place for good.
#[derive(Default)]
pub struct LabelStream {
    pub changes: VecDeque<LabelChange>,
    pub dropped: usize,
    /// No change to come is of this transfer or a later one. `None` where that is not known.
    end: Option<usize>,
}

impl LabelStream {
    pub fn from(&self, place: usize) -> std::collections::vec_deque::Iter<'_, LabelChange> {
        self.changes.range(place - self.dropped..)
    }

    pub fn at(&self, place: usize) -> &LabelChange {
        &self.changes[place - self.dropped]
    }

    pub fn drop_before(&mut self, place: usize) {
        let count = (place - self.dropped).min(self.changes.len());
        self.changes.drain(..count);
        self.dropped += count;
    }

    /// Removes the changes that are still to come for this transfer and the later ones.
    pub fn withdraw_from(&mut self, first: usize, is_past: impl Fn(&LabelChange) -> bool) {
        if self.end.is_none_or(|end| end > first) {
            self.withdraw(is_past, |change| change.transfer.index() >= first);
            self.end = Some(first);
        }
    }

    fn withdraw(
        &mut self,
        is_past: impl Fn(&LabelChange) -> bool,
        is_withdrawn: impl Fn(&LabelChange) -> bool,
    ) {
        let past = self.changes.partition_point(is_past);
        let Some(first) = self.changes.range(past..).position(&is_withdrawn) else { return };
        let later = self.changes.split_off(past + first);
        self.changes.extend(later.into_iter().filter(|change| !is_withdrawn(change)));
    }

    /// Takes some transfers' events in place of their `earlier` ones. False if they differ in what `is_past`.
    pub fn replace(
        &mut self,
        ledger: &Ledger,
        earlier: &[LabelEvent],
        events: &[LabelEvent],
        is_past: impl Fn(&LabelChange) -> bool,
    ) -> bool {
        let (was_past, withdrawn): (Vec<_>, Vec<_>) =
            changes_of(ledger, earlier).into_iter().partition(&is_past);
        let (past, mut coming): (Vec<_>, Vec<_>) = changes_of(ledger, events).into_iter().partition(&is_past);
        if !withdrawn.is_empty() {
            let transfers: HashSet<TransferId> = withdrawn.iter().map(|change| change.transfer).collect();
            self.withdraw(&is_past, |change| transfers.contains(&change.transfer));
        }
        if let Some(first) = coming.first().copied() {
            let ends = coming.iter().map(|change| change.transfer.index() + 1);
            self.end = self.end.map(|end| ends.fold(end, usize::max));
            let kept = self.changes.partition_point(|change| change.order(&first).is_le());
            coming.extend(self.changes.drain(kept..));
            coming.sort_by(LabelChange::order);
            if self.changes.len() + coming.len() > self.changes.capacity() {
                // A queue that goes round touches all its room, so it gets little to spare.
                self.changes.reserve_exact(coming.len() + self.changes.len() / 4);
            }
            self.changes.extend(coming);
        }
        past == was_past
    }
}

/// In order of time and then of transfer. No label counts as known before its transfer was made.
fn changes_of(ledger: &Ledger, events: &[LabelEvent]) -> Vec<LabelChange> {
    let rows = || events.iter().map(|event| event.node.index());
    let Some((first, last)) = rows().min().zip(rows().max()) else { return Vec::new() };
    let mut current = vec![Label::UNKNOWN; last + 1 - first];
    let change = |event: &LabelEvent| {
        let transfer = TransferId::of_node(event.node);
        let made = Some(ledger.moment(transfer)).filter(|time| !time.is_nan())?;
        let before = std::mem::replace(&mut current[transfer.index() - first], event.label);
        Some(LabelChange { transfer, time: event.time.max(made), before, after: event.label })
    };
    let mut changes: Vec<LabelChange> = events.iter().filter_map(change).collect();
    changes.sort_by(LabelChange::order);
    changes
}
