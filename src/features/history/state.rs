//! The fold itself: transfers go in, in order, and a column of values comes out for each feature.

use std::collections::VecDeque;
use std::ops::Range;

use rayon::prelude::*;

use super::entity_labels::{StandingLabels, WithEntityLabels};
use super::feature::{HistoryFeature, TransferFeature};
use super::feed::Stream;
use super::formula::{self, TransferBlock};
use super::keys::Keys;
use super::label_stream::{LabelChange, LabelStream};
use super::marks::MarkValues;
use super::track::{BlockRows, Track};
use super::undo::{self, Checkpoint};
use super::wiring::{LanePlanner, LaneRequests, LaneValues, Wiring};
use crate::data::{DAY, LabelEvent, Ledger, TransferId};
use crate::features::{LabelTiming, stored};

/// Where transfers come a few at a time, a late one has no more than so many earlier ones folded again.
const LEAST_BETWEEN_CHECKPOINTS: usize = 64;

/// The running state. It has seen every transfer before `next`, and no other.
pub struct HistoryState {
    pub(super) wiring: Wiring,
    features: Vec<(TransferFeature, LaneRequests)>,
    pub(super) marks: Vec<MarkValues>,
    /// For each mark, the features that it is made from.
    ingredients: Vec<Vec<(HistoryFeature, LaneRequests)>>,
    pub(super) labels: LabelStream,
    /// Oldest first.
    checkpoints: VecDeque<Checkpoint>,
    /// Checkpoints are kept for the transfers from this one on.
    horizon: usize,
    day: f64,
    pub(super) next: usize,
    /// Whether transfers without a time count as the earliest. Otherwise they neither have nor join a history.
    undated_first: bool,
}

impl<'a> TransferBlock<'a> {
    fn new(ledger: &'a Ledger, rows: impl Iterator<Item = usize>) -> Self {
        let transfers: Vec<TransferId> = rows.map(TransferId::new).collect();
        let times = transfers.iter().map(|&transfer| ledger.moment(transfer)).collect();
        Self { ledger, times, amounts: ledger.amounts_of(&transfers), transfers }
    }
}

impl HistoryState {
    pub fn new(ledger: &Ledger, features: &[&TransferFeature], timing: LabelTiming) -> Self {
        let mut wiring =
            Wiring { counts_missing_as_zero: timing == LabelTiming::Undelayed, ..Wiring::default() };
        let no_rows = TransferBlock::new(ledger, 0..0);
        let mut plan = |feature: &TransferFeature, is_ingredient: bool| {
            let mut planner = LanePlanner { wiring: &mut wiring, requests: Vec::new(), is_ingredient };
            formula::of_transfers(feature, &no_rows, &mut planner);
            planner.requests
        };
        let mut marks: Vec<MarkValues> = Vec::new();
        for feature in features {
            if let TransferFeature::History(feature) = feature {
                let mark =
                    feature.series.mark().filter(|&mark| marks.iter().all(|values| values.mark != mark));
                marks.extend(mark.map(MarkValues::new));
            }
        }
        let mut plan_ingredient =
            |feature: HistoryFeature| (feature.clone(), plan(&TransferFeature::History(feature), true));
        let ingredients = marks
            .iter()
            .map(|values| values.mark.ingredients().into_iter().map(&mut plan_ingredient).collect())
            .collect();
        Self {
            features: features.iter().map(|&feature| (feature.clone(), plan(feature, false))).collect(),
            wiring,
            marks,
            ingredients,
            labels: LabelStream::default(),
            checkpoints: VecDeque::new(),
            horizon: usize::MAX,
            day: if let LabelTiming::Delayed { day, .. } = timing { day } else { DAY },
            next: 0,
            undated_first: timing == LabelTiming::Undelayed,
        }
    }

    /// The transfers that it has seen.
    pub fn taken(&self) -> usize {
        self.next
    }

    /// Takes the label events of some transfers, in order of time, in place of the `earlier` ones of the same transfers.
    /// False if they differ in what has been folded already. The fold is then of no further use.
    pub fn expect_labels(&mut self, ledger: &Ledger, earlier: &[LabelEvent], events: &[LabelEvent]) -> bool {
        self.labels.replace(ledger, earlier, events, self.past(ledger))
    }

    /// Picks the changes of labels that have been folded.
    fn past(&self, ledger: &Ledger) -> impl Fn(&LabelChange) -> bool + use<> {
        let last = self.next.checked_sub(1).map(TransferId::new).map(|last| (ledger.moment(last), last));
        move |change| last.is_some_and(|(time, transfer)| change.is_due(time, transfer))
    }

    /// From now on keeps checkpoints among this ledger's recent transfers, and none before them.
    pub fn keep_checkpoints(&mut self, ledger: &Ledger) {
        self.horizon = undo::horizon(ledger);
        while self.checkpoints.get(1).is_some_and(|second| second.next <= self.horizon) {
            self.checkpoints.pop_front();
        }
    }

    /// The earliest transfer that it can go back to.
    pub fn oldest_checkpoint(&self) -> usize {
        self.checkpoints.front().map_or(self.next, |oldest| oldest.next)
    }

    /// Goes back until it has seen no more than so many transfers, which this ledger has too. It then expects no label
    /// of any transfer that it has not seen. False if it has no checkpoint that early.
    pub fn rewind(&mut self, ledger: &Ledger, transfers: usize) -> bool {
        if self.oldest_checkpoint() > transfers {
            return false;
        }
        while let Some(checkpoint) = self.checkpoints.pop_back_if(|_| self.next > transfers) {
            self.next = checkpoint.next;
            checkpoint.restore(&mut self.wiring);
        }
        self.labels.withdraw_from(self.next, self.past(ledger));
        true
    }

    /// Takes the transfers up to `end`, and gives each feature's values for the `wanted` ones among them, which ascend.
    pub fn advance(
        &mut self,
        ledger: &Ledger,
        end: usize,
        wanted: impl Iterator<Item = usize>,
    ) -> Vec<Vec<f32>> {
        self.advance_with_verdicts(ledger, end, wanted, &StandingLabels::default())
    }

    /// As [`Self::advance`], where the entities of the wanted transfers have these verdicts.
    pub fn advance_with_verdicts(
        &mut self,
        ledger: &Ledger,
        end: usize,
        wanted: impl Iterator<Item = usize>,
        standing: &StandingLabels,
    ) -> Vec<Vec<f32>> {
        let has_room =
            self.checkpoints.back().is_some_and(|last| self.next < last.next + LEAST_BETWEEN_CHECKPOINTS);
        if !has_room && (end > self.horizon || !self.checkpoints.is_empty()) {
            self.checkpoints.push_back(Checkpoint::new(self.next, &self.wiring));
        }
        let is_undated = |&row: &usize| !self.undated_first && ledger.moment(TransferId::new(row)).is_nan();
        let first = self.next + (self.next..end).take_while(is_undated).count();
        if first > self.next {
            self.wiring
                .feeds
                .iter_mut()
                .filter(|feed| feed.stream == Stream::Transfers)
                .for_each(|feed| feed.next = first);
        }
        let wanted = Vec::from_iter(wanted);
        let (undated, dated) = wanted.split_at(wanted.partition_point(|&row| row < first));
        let places = Vec::from_iter(dated.iter().map(|row| row - first));
        let readers = BlockRows { first, count: end - first, wanted: &places };
        self.take(ledger, first..end, readers);

        let [undated, dated] = [undated, dated].map(|rows| TransferBlock::new(ledger, rows.iter().copied()));
        let blanks_of = |keys: &Keys| {
            let places = 0..dated.transfers.len();
            Vec::from_iter(places.filter(|&place| keys.is_blank(dated.transfers[place])))
        };
        let blanks = Vec::from_iter(self.wiring.keys.iter().map(blanks_of));
        let column = |(feature, requests): &(TransferFeature, LaneRequests)| {
            let lanes = LaneValues { tracks: &self.wiring.tracks, requests: requests.iter(), readers };
            let mut readings = WithEntityLabels { lanes, standing, times: &dated.times, day: self.day };
            let mut values = match requests.is_empty() {
                true => Vec::from_iter(
                    formula::of_transfers(feature, &undated, &mut readings).into_iter().map(stored),
                ),
                false => vec![f32::NAN; undated.transfers.len()],
            };
            values.extend(formula::of_transfers(feature, &dated, &mut readings).into_iter().map(stored));
            for &((track, _), _) in requests {
                let places = blanks[self.wiring.tracks[track].keys].iter();
                places.for_each(|place| values[undated.transfers.len() + place] = f32::NAN);
            }
            values
        };
        self.features.par_iter().map(column).collect()
    }

    fn take(&mut self, ledger: &Ledger, rows: Range<usize>, readers: BlockRows) {
        self.next = rows.end;
        let block = TransferBlock::new(ledger, rows.clone());
        let Self { wiring, marks, ingredients, labels, checkpoints, day, .. } = self;
        let Wiring { keys, feeds, .. } = wiring;
        rayon::join(
            || keys.par_iter_mut().for_each(|keys| keys.advance(ledger, rows.clone(), *day)),
            || {
                feeds
                    .par_iter_mut()
                    .for_each(|feed| feed.advance(ledger, labels, rows.clone(), &block.times, *day))
            },
        );
        let label_feeds = feeds.iter().enumerate().filter(|(_, feed)| feed.stream == Stream::Labels);
        let needed = label_feeds
            .map(|(place, feed)| checkpoints.front().map_or(feed.next, |oldest| oldest.feeds[place]));
        labels.drop_before(needed.min().unwrap_or(usize::MAX));
        checkpoints.back_mut().into_iter().for_each(|last| last.save_totals(ledger, wiring));

        let Wiring { keys, feeds, tracks, .. } = wiring;
        let advance_tracks = |tracks: &mut [Track], has_marks: bool, marks: &[MarkValues]| {
            let due = tracks.par_iter_mut().with_max_len(1).filter(|track| track.has_marks == has_marks);
            due.for_each(|track| track.advance(ledger, keys, feeds, marks, readers));
        };
        advance_tracks(tracks, false, marks);
        let everyone = BlockRows { wanted: &Vec::from_iter(0..rows.len()), ..readers };
        marks.par_iter_mut().zip(&*ingredients).for_each(|(values, ingredients)| {
            let column = |(feature, requests): &(HistoryFeature, LaneRequests)| {
                formula::of_history(
                    feature,
                    &block,
                    &mut LaneValues { tracks, requests: requests.iter(), readers: everyone },
                )
            };
            values.extend(rows.start, &Vec::from_iter(ingredients.iter().map(column)));
        });
        advance_tracks(tracks, true, marks);
        checkpoints.back_mut().into_iter().for_each(|last| last.save_changes(wiring));
    }
}
