//! Finds the stretches of time in which an account's events crowd.

use std::ops::Range;

use super::chance::Chance;
use super::edges::Edge;

/// All stretches with up to so many events are tried, and beyond that only the whole window.
const MOST_TRIED: usize = 32;
/// Between two stretches that are about as surprising, the fuller one is taken.
const PREFERENCE_FOR_MORE: f64 = 0.3;
/// A shop's busy week differs from its others beyond doubt, but only by a little. So a burst counts for no more than
/// so many of its events.
const MOST_COUNTED: f64 = 20.0;

/// Amounts are near each other within stretches of these relative widths. Each width is tried at two offsets.
const BAND_WIDTHS: [f32; 3] = [0.02, 0.12, 0.7];
/// The price of having tried those six.
const BAND_PENALTY: f64 = 1.8;

pub struct Burst {
    pub events: Range<usize>,
    pub surprise: f64,
}

/// Those that do not overlap, each with at least `least` events.
///
/// `events` are those of an account's `total` that lie in a stretch of amounts, in which the ledger has `share` of its own.
pub fn bursts(events: &[Edge], total: usize, share: f64, least: usize, chance: &Chance) -> Vec<Burst> {
    let surprise = |range: &Range<usize>| {
        let inside = range.len();
        // Where these amounts are the account's usual ones, they are no surprise.
        let own_share = (events.len() - inside) as f64 / (total - inside + 1) as f64;
        let length = events[range.end - 1].time - events[range.start].time;
        Chance::surprise(inside, total, chance.share_of_time(length) * share.max(own_share))
    };
    let merit = |burst: &Burst| burst.surprise + PREFERENCE_FOR_MORE * burst.events.len() as f64;
    let mut candidates = Vec::new();
    let mut end = 0;
    for start in 0..events.len() {
        while end < events.len() && events[end].time <= events[start].time + chance.window {
            end += 1;
        }
        let ends = (start + least..end.min(start + MOST_TRIED)).chain((end >= start + least).then_some(end));
        let tried = ends.map(|end| Burst { surprise: surprise(&(start..end)), events: start..end });
        candidates.extend(
            tried
                .max_by(|a, b| merit(a).total_cmp(&merit(b)))
                .filter(|best| best.surprise > 0.0 || best.events.len() == total),
        );
    }
    candidates.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
    let mut taken: std::collections::BTreeMap<usize, Burst> = Default::default();
    for mut burst in candidates {
        let before = taken.range(..burst.events.end).next_back();
        if before.is_none_or(|(_, other)| other.events.end <= burst.events.start) {
            burst.surprise *= (MOST_COUNTED / burst.events.len() as f64).min(1.0);
            taken.insert(burst.events.start, burst);
        }
    }
    taken.into_values().collect()
}

/// The bursts among nearly equal amounts, each with its events and its surprise. They may overlap.
///
/// Amounts that are exactly equal are a price or a fee, and count as one.
pub fn bursts_by_amount(
    events: &[Edge],
    total: usize,
    least: usize,
    chance: &Chance,
) -> Vec<(Vec<Edge>, f64)> {
    let known = events.iter().filter(|edge| !edge.amount.is_nan());
    let mut by_amount: Vec<(u32, f32, &Edge)> =
        known.map(|edge| (edge.unit, edge.amount.ln(), edge)).collect();
    by_amount.sort_by(|a, b| a.0.cmp(&b.0).then(a.2.amount.total_cmp(&b.2.amount)));
    by_amount.dedup_by_key(|(unit, _, edge)| (*unit, edge.amount));
    let mut found = Vec::new();
    for (width, offset) in BAND_WIDTHS.into_iter().flat_map(|width| [(width, 0.0), (width, 0.5)]) {
        let band = |&(unit, size, _): &(u32, f32, &Edge)| (unit, (size / width + offset).floor());
        for members in by_amount.chunk_by(|a, b| band(a) == band(b)).filter(|members| members.len() >= least)
        {
            let low = (band(&members[0]).1 - offset) * width;
            let share = chance.share_between(low.exp(), (low + width).exp());
            let mut alike: Vec<Edge> = members.iter().map(|(.., edge)| **edge).collect();
            alike.sort_unstable_by_key(|edge| edge.transfer);
            let in_band = bursts(&alike, total, share, least, chance).into_iter();
            found.extend(in_band.map(|burst| (alike[burst.events].to_vec(), burst.surprise - BAND_PENALTY)));
        }
    }
    found
}
