//! A fold's state as arrays, which a cache can hold.

use bytemuck::Pod;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::keys::Keys;
use super::label_stream::LabelChange;
use super::state::HistoryState;
use super::track::Track;
use crate::array::Array;
use crate::data::{Label, TransferId};
use crate::memory;

#[derive(Serialize, Deserialize)]
pub struct StoredHistory {
    next: usize,
    feeds: Vec<usize>,
    keys: Vec<StoredKeys>,
    tracks: Vec<StoredTrack>,
    /// For each mark, its bits and its numbers.
    marks: Vec<(Array<usize>, Array<f64>)>,
    dropped_labels: usize,
    label_times: Array<f64>,
    labelled: Array<TransferId>,
    labels: Array<[Label; 2]>,
}

#[derive(Serialize, Deserialize)]
struct StoredKeys {
    identities: Array<u64>,
    /// The slot of each of those.
    slots: Array<u32>,
    by_transfer: Array<u32>,
    recurrence: Option<(Array<f64>, Array<TransferId>, Array<u8>)>,
}

#[derive(Serialize, Deserialize)]
struct StoredTrack {
    totals: Array<f64>,
    /// For each lane, the amounts that it has seen, and its frauds with their slots.
    lanes: Vec<(Array<u64>, Array<[u32; 2]>)>,
}

/// With room to grow, so that the next key does not move it.
fn roomy<T: Pod>(values: &[T]) -> Vec<T> {
    let mut copy = Vec::with_capacity(values.len() + values.len() / 4);
    memory::prefer_huge_pages(&copy);
    copy.extend_from_slice(values);
    copy
}

impl StoredKeys {
    fn of(keys: &Keys) -> Self {
        Self {
            identities: keys.slots.keys().copied().collect(),
            slots: keys.slots.values().copied().collect(),
            by_transfer: keys.by_transfer.clone().into(),
            recurrence: keys.recurrence.as_ref().map(|own| {
                (
                    own.last_times.clone().into(),
                    own.last_transfers.clone().into(),
                    own.followed.clone().into(),
                )
            }),
        }
    }

    fn restore(&self, keys: &mut Keys) {
        keys.slots = self.identities.iter().copied().zip(self.slots.iter().copied()).collect();
        keys.by_transfer = roomy(&self.by_transfer);
        if let Some((own, (times, transfers, followed))) =
            keys.recurrence.as_mut().zip(self.recurrence.as_ref())
        {
            own.last_times = roomy(times);
            own.last_transfers = roomy(transfers);
            own.followed = roomy(followed);
        }
    }
}

impl StoredTrack {
    fn of(track: &Track) -> Self {
        let lanes = track.lanes.iter().map(|lane| {
            let frauds = lane.frauds.iter().map(|&(slot, transfer)| [slot, transfer.0]);
            (lane.amounts_seen.iter().copied().collect(), frauds.collect())
        });
        Self { totals: track.totals.by_slot.clone().into(), lanes: lanes.collect() }
    }

    fn restore(&self, track: &mut Track) {
        track.totals.by_slot = roomy(&self.totals);
        for (lane, (amounts, frauds)) in track.lanes.iter_mut().zip(&self.lanes) {
            lane.amounts_seen = amounts.iter().copied().collect();
            lane.frauds = frauds.iter().map(|&[slot, transfer]| (slot, TransferId(transfer))).collect();
        }
    }
}

impl HistoryState {
    /// Without its checkpoints.
    pub fn stored(&self) -> StoredHistory {
        let changes = || self.labels.changes.iter();
        StoredHistory {
            next: self.next,
            feeds: self.wiring.feeds.iter().map(|feed| feed.next).collect(),
            keys: self.wiring.keys.par_iter().map(StoredKeys::of).collect(),
            tracks: self.wiring.tracks.par_iter().map(StoredTrack::of).collect(),
            marks: Vec::from_iter(
                self.marks
                    .iter()
                    .map(|own| (own.flags.as_slice().to_vec().into(), own.numbers.clone().into())),
            ),
            dropped_labels: self.labels.dropped,
            label_times: changes().map(|change| change.time).collect(),
            labelled: changes().map(|change| change.transfer).collect(),
            labels: changes().map(|change| [change.before, change.after]).collect(),
        }
    }

    /// For a new fold of the same features as the stored one.
    pub fn restore(&mut self, stored: &StoredHistory) {
        self.next = stored.next;
        let wiring = &mut self.wiring;
        wiring.feeds.iter_mut().zip(&stored.feeds).for_each(|(feed, &next)| feed.next = next);
        rayon::join(
            || wiring.keys.par_iter_mut().zip(&stored.keys).for_each(|(keys, own)| own.restore(keys)),
            || {
                wiring
                    .tracks
                    .par_iter_mut()
                    .zip(&stored.tracks)
                    .with_max_len(1)
                    .for_each(|(track, own)| own.restore(track))
            },
        );
        for (own, (bits, numbers)) in self.marks.iter_mut().zip(&stored.marks) {
            own.flags = FixedBitSet::with_capacity_and_blocks(
                bits.len() * usize::BITS as usize,
                bits.iter().copied(),
            );
            own.numbers = roomy(numbers);
        }
        let change = |((&time, &transfer), &[before, after]): ((&f64, &TransferId), &[Label; 2])| {
            LabelChange { time, transfer, before, after }
        };
        self.labels.changes =
            stored.label_times.iter().zip(&*stored.labelled).zip(&*stored.labels).map(change).collect();
        self.labels.dropped = stored.dropped_labels;
    }
}
