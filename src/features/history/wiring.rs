//! The keys, feeds and lanes that some features need, each once.

use std::borrow::Cow;

use super::feature::{HistoryFeature, Mark, Orientation, Series, Window};
use super::feed::EventFeed;
use super::formula::LaneSource;
use super::keys::{Keys, Recurrence};
use super::lane::{Lane, Quantity};
use super::track::{BlockRows, Track};
use crate::data::Entity;

#[derive(Default)]
pub struct Wiring {
    pub keys: Vec<Keys>,
    pub feeds: Vec<EventFeed>,
    pub tracks: Vec<Track>,
    /// Models of format 1 take a transfer that failed or has no amount for one of zero.
    pub counts_missing_as_zero: bool,
}

/// A track's place, and that of one of its lanes.
type LanePlace = (usize, usize);

/// What one formula has asked for, in order: a lane, and the lane that lags behind it.
pub type LaneRequests = Vec<(LanePlace, Option<LanePlace>)>;

fn place_of<T>(list: &mut Vec<T>, is_wanted: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> usize {
    list.iter().position(is_wanted).unwrap_or_else(|| {
        list.push(new());
        list.len() - 1
    })
}

impl Wiring {
    fn keys_of(&mut self, key: &Entity) -> usize {
        place_of(&mut self.keys, |keys| keys.key == *key, || Keys::new(key.clone()))
    }

    fn lane(&mut self, feature: &HistoryFeature, quantity: Quantity, lag: Window) -> LanePlace {
        let is_always_known = matches!(feature.series, Series::Marks(mark) if mark != Mark::LogAmount);
        let quantity = match quantity {
            Quantity::RowsWithMoney if is_always_known || self.counts_missing_as_zero => Quantity::Rows,
            quantity => quantity,
        };
        let series = match &feature.series {
            Series::Marks(_) | Series::Column(_) if !quantity.reads_money() => Series::Amounts,
            series => series.clone(),
        };
        let stream = quantity.stream();
        let has_marks = series.mark().is_some();
        let keys = self.keys_of(&feature.key);
        let feed = place_of(
            &mut self.feeds,
            |feed| (feed.stream, feed.lag) == (stream, lag),
            || EventFeed::new(stream, lag),
        );
        let is_its_track =
            |track: &Track| (track.keys, track.feed, track.has_marks) == (keys, feed, has_marks);
        let place = place_of(&mut self.tracks, is_its_track, || Track::new(keys, feed, has_marks));
        let track = &mut self.tracks[place];
        if feature.orientation == Orientation::Swapped {
            track.reads_swapped = true;
            self.keys[keys].swapped = Some(Vec::new());
        }
        let is_wanted = |lane: &Lane| (&lane.series, lane.quantity) == (&series, quantity);
        (
            place,
            place_of(&mut track.lanes, is_wanted, || Lane::new(series.clone(), quantity, &mut track.totals)),
        )
    }
}

/// Makes what a formula asks for.
pub struct LanePlanner<'a> {
    pub wiring: &'a mut Wiring,
    pub requests: LaneRequests,
    /// Whether the formula is an ingredient of a mark.
    pub is_ingredient: bool,
}

impl LaneSource for LanePlanner<'_> {
    fn within(&mut self, feature: &HistoryFeature, quantity: Quantity, window: Window) -> Vec<f64> {
        let lagging = (window != Window::All).then(|| self.wiring.lane(feature, quantity, window));
        let leading = self.wiring.lane(feature, quantity, Window::All);
        for (track, lane) in lagging.into_iter().chain([leading]) {
            self.wiring.tracks[track].lanes[lane].is_ingredient |= self.is_ingredient;
        }
        self.requests.push((leading, lagging));
        Vec::new()
    }

    fn recurring(&mut self, key: Entity) -> usize {
        let keys = self.wiring.keys_of(&key);
        self.wiring.keys[keys].recurrence = Some(Recurrence::default());
        keys
    }
}

/// Gives a formula what the wanted transfers of a block have read.
pub struct LaneValues<'a> {
    pub tracks: &'a [Track],
    pub requests: std::slice::Iter<'a, (LanePlace, Option<LanePlace>)>,
    pub readers: BlockRows<'a>,
}

impl LaneSource for LaneValues<'_> {
    fn within(&mut self, feature: &HistoryFeature, _: Quantity, _: Window) -> Vec<f64> {
        let BlockRows { count, wanted, .. } = self.readers;
        let read = |(track, lane): LanePlace| {
            let lane = &self.tracks[track].lanes[lane];
            let side = feature.orientation as usize;
            match lane.is_ingredient && wanted.len() < count {
                true => Cow::from_iter(wanted.iter().map(|&row| lane.total.read(side, count)[row])),
                false => Cow::Borrowed(lane.total.read(side, wanted.len())),
            }
        };
        match self.requests.next() {
            Some(&(lane, Some(lagging))) => {
                read(lane).iter().zip(&*read(lagging)).map(|(all, gone)| all - gone).collect()
            }
            Some(&(lane, None)) => read(lane).into_owned(),
            None => Vec::new(),
        }
    }

    /// The lanes are found by now, so the place no longer matters.
    fn recurring(&mut self, _: Entity) -> usize {
        0
    }
}
