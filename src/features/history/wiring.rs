//! The keys, feeds and lanes that some features need, each once.

use super::feature::{HistoryFeature, Key, Orientation, Series, Window};
use super::feed::Feed;
use super::formula::Lanes;
use super::keys::{Keys, Recurrence};
use super::lane::{Lane, Quantity, Track};

#[derive(Default)]
pub struct Wiring {
    pub keys: Vec<Keys>,
    pub feeds: Vec<Feed>,
    pub tracks: Vec<Track>,
    pub lanes: Vec<Lane>,
}

/// What one formula has asked for, in order: the place of some keys, or a lane with the lane that lags behind it.
pub type Answers = Vec<(usize, Option<usize>)>;

fn place_of<T>(list: &mut Vec<T>, is_wanted: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> usize {
    list.iter().position(is_wanted).unwrap_or_else(|| {
        list.push(new());
        list.len() - 1
    })
}

impl Wiring {
    fn keys_of(&mut self, key: &Key) -> usize {
        place_of(&mut self.keys, |keys| keys.key == *key, || Keys::new(key.clone()))
    }

    fn lane(&mut self, feature: &HistoryFeature, quantity: Quantity, lag: Window) -> usize {
        let stream = quantity.stream();
        let keys = self.keys_of(&feature.key);
        let feed = place_of(
            &mut self.feeds,
            |feed| (feed.stream, feed.lag) == (stream, lag),
            || Feed::new(stream, lag),
        );
        let track = place_of(
            &mut self.tracks,
            |track| (track.keys, track.feed) == (keys, feed),
            || Track::new(keys, feed),
        );
        if feature.orientation == Orientation::Swapped {
            self.tracks[track].reads_swapped = true;
            self.keys[keys].swapped = Some(Vec::new());
        }
        let series = match feature.series {
            Series::Marks(_) if !quantity.reads_money() => Series::Amounts,
            series => series,
        };
        let is_wanted = |lane: &Lane| (lane.track, lane.series, lane.quantity) == (track, series, quantity);
        place_of(&mut self.lanes, is_wanted, || Lane::new(track, series, quantity))
    }
}

/// Makes what a formula asks for.
pub struct Planner<'a> {
    pub wiring: &'a mut Wiring,
    pub answers: Answers,
}

impl Lanes for Planner<'_> {
    fn within(&mut self, feature: &HistoryFeature, quantity: Quantity, window: Window) -> Vec<f64> {
        let lagging = (window != Window::All).then(|| self.wiring.lane(feature, quantity, window));
        self.answers.push((self.wiring.lane(feature, quantity, Window::All), lagging));
        Vec::new()
    }

    fn recurring(&mut self, key: Key) -> usize {
        let keys = self.wiring.keys_of(&key);
        self.wiring.keys[keys].recurrence = Some(Recurrence::default());
        self.answers.push((keys, None));
        keys
    }
}

/// Gives a formula what the block's transfers have read.
pub struct Readings<'a> {
    pub lanes: &'a [Lane],
    pub answers: std::slice::Iter<'a, (usize, Option<usize>)>,
    pub rows: usize,
}

impl Lanes for Readings<'_> {
    fn within(&mut self, feature: &HistoryFeature, _: Quantity, _: Window) -> Vec<f64> {
        let read = |lane: usize| self.lanes[lane].totals.read(feature.orientation as usize, self.rows);
        match self.answers.next() {
            Some(&(lane, Some(lagging))) => {
                read(lane).iter().zip(read(lagging)).map(|(all, gone)| all - gone).collect()
            }
            Some(&(lane, None)) => read(lane).to_vec(),
            None => Vec::new(),
        }
    }

    fn recurring(&mut self, _: Key) -> usize {
        self.answers.next().map_or(0, |&(keys, _)| keys)
    }
}
