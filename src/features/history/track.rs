//! The lanes of one kind of key that take one feed. Tracks share nothing, so they run side by side.

use super::feed::EventFeed;
use super::keys::Keys;
use super::lane::{Lane, LaneContext};
use super::marks::MarkValues;
use super::schedule::{RunningTotals, Schedule};
use crate::data::Ledger;

pub struct Track {
    pub keys: usize,
    pub feed: usize,
    /// Those with marks must wait for the others, from which the marks are made.
    pub has_marks: bool,
    pub reads_swapped: bool,
    pub lanes: Vec<Lane>,
    pub totals: RunningTotals,
    schedule: Schedule,
}

/// The transfers of a block that read totals.
#[derive(Clone, Copy)]
pub struct BlockRows<'a> {
    pub first: usize,
    pub count: usize,
    /// The places in the block of those whose features are wanted, ascending.
    pub wanted: &'a [usize],
}

impl Track {
    pub fn new(keys: usize, feed: usize, has_marks: bool) -> Self {
        Self {
            keys,
            feed,
            has_marks,
            reads_swapped: false,
            lanes: Vec::new(),
            totals: RunningTotals::default(),
            schedule: Schedule::default(),
        }
    }

    pub fn advance(
        &mut self,
        ledger: &Ledger,
        keys: &[Keys],
        feeds: &[EventFeed],
        marks: &[MarkValues],
        readers: BlockRows,
    ) {
        let own_keys = &keys[self.keys];
        let feed = &feeds[self.feed];
        let by_transfer = own_keys.slots(ledger);
        let slots = Vec::from_iter(feed.transfers.iter().map(|transfer| by_transfer[transfer.index()]));
        let around = LaneContext { ledger, keys, marks, feed, slots: &slots };
        let swapped = own_keys.swapped.as_deref().filter(|_| self.reads_swapped);
        let sides =
            Vec::from_iter([&by_transfer[readers.first..][..readers.count]].into_iter().chain(swapped));

        let all_are_wanted = readers.wanted.len() == readers.count;
        for is_read_by_all in [true, false] {
            let is_due = |lane: &&mut Lane| (all_are_wanted || lane.is_ingredient) == is_read_by_all;
            let mut lanes = Vec::from_iter(self.lanes.iter_mut().filter(is_due));
            if lanes.is_empty() {
                continue;
            } else if is_read_by_all {
                self.schedule.plan(&sides, &slots, &feed.due);
            } else {
                let of_wanted =
                    |values: &[u32]| Vec::from_iter(readers.wanted.iter().map(|&row| values[row]));
                let sides = Vec::from_iter(sides.iter().map(|side| of_wanted(side)));
                self.schedule.plan(
                    &Vec::from_iter(sides.iter().map(Vec::as_slice)),
                    &slots,
                    &of_wanted(&feed.due),
                );
            }
            lanes.iter_mut().for_each(|lane| lane.advance(&mut self.totals, &self.schedule, &around));
            let sums = lanes.into_iter().filter(|lane| lane.quantity.is_sum()).map(|lane| &mut lane.total);
            self.totals.add_up(&mut Vec::from_iter(sums), &self.schedule);
        }
    }
}
