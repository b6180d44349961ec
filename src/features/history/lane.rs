//! One running number for each key, such as each sender's count of known frauds.

use std::collections::BTreeSet;

use hashbrown::HashSet;
use twox_hash::XxHash3_64;

use super::feature::{Series, Window};
use super::feed::{EventFeed, Stream};
use super::keys::Keys;
use super::label_stream::LabelChange;
use super::marks::MarkValues;
use super::schedule::{RunningTotal, RunningTotals, SKIP, Schedule};
use crate::data::{Label, Ledger, TransferId};

/// In a recent mean, the weight of the latest row.
const LATEST_WEIGHT: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Rows,
    /// Without those that failed or have no amount.
    RowsWithMoney,
    Money,
    Squares,
    RecentMean,
    FirstTime,
    LastTime,
    LastMoney,
    DistinctAmounts,
    /// The keys of another kind that have entered this window, or in a lane with a lag, that have left it.
    Distinct {
        keys: usize,
        window: Window,
    },
    Labels,
    Frauds,
    HonestMoney,
    FraudMoney,
    LastLabel,
    FraudRun,
    /// These three are times of transfers, not of their labels.
    FraudRunStart,
    LastFraud,
    LastHonest,
}

impl Quantity {
    pub fn stream(self) -> Stream {
        use Quantity::*;
        match self {
            Rows
            | RowsWithMoney
            | Money
            | Squares
            | RecentMean
            | FirstTime
            | LastTime
            | LastMoney
            | DistinctAmounts
            | Distinct { .. } => Stream::Transfers,
            _ => Stream::Labels,
        }
    }

    /// Whether it only adds its inputs up.
    pub fn is_sum(self) -> bool {
        use Quantity::*;
        matches!(
            self,
            Rows | RowsWithMoney
                | Money
                | Squares
                | DistinctAmounts
                | Distinct { .. }
                | Labels
                | Frauds
                | HonestMoney
                | FraudMoney
        )
    }

    /// Whether a series of marks puts them in place of what it reads.
    pub fn reads_money(self) -> bool {
        matches!(self, Self::RowsWithMoney | Self::Money | Self::Squares | Self::RecentMean | Self::LastMoney)
    }
}

pub struct Lane {
    pub series: Series,
    pub quantity: Quantity,
    /// Whether a mark is made from it, so that every transfer must read it.
    pub is_ingredient: bool,
    pub total: RunningTotal,
    /// A hash of each key with each of its amounts, where those are counted.
    pub amounts_seen: HashSet<u64>,
    /// Each key's slot with each of its known frauds, where the last is wanted, since a verdict can take that one back.
    pub frauds: BTreeSet<(u32, TransferId)>,
    /// What the last block has done to those two.
    pub changes: Vec<LaneChange>,
}

#[derive(Clone, Copy)]
pub enum LaneChange {
    SawAmount(u64),
    GainedFraud((u32, TransferId)),
    LostFraud((u32, TransferId)),
}

/// What the lanes read while they take a block.
pub struct LaneContext<'a> {
    pub ledger: &'a Ledger,
    pub keys: &'a [Keys],
    pub marks: &'a [MarkValues],
    pub feed: &'a EventFeed,
    /// That of each of the feed's events.
    pub slots: &'a [u32],
}

impl Lane {
    pub fn new(series: Series, quantity: Quantity, totals: &mut RunningTotals) -> Self {
        let starts_at_zero = quantity.is_sum() || quantity == Quantity::FraudRun;
        let total = totals.add(if starts_at_zero { 0.0 } else { f64::NAN });
        Self {
            series,
            quantity,
            is_ingredient: false,
            total,
            amounts_seen: HashSet::new(),
            frauds: BTreeSet::new(),
            changes: Vec::new(),
        }
    }

    pub fn undo(&mut self, change: LaneChange) {
        match change {
            LaneChange::SawAmount(identity) => self.amounts_seen.remove(&identity),
            LaneChange::GainedFraud(fraud) => self.frauds.remove(&fraud),
            LaneChange::LostFraud(fraud) => self.frauds.insert(fraud),
        };
    }

    /// Takes a block's events. A sum is only given its inputs, so that several can be added up together.
    pub fn advance(&mut self, totals: &mut RunningTotals, schedule: &Schedule, around: &LaneContext) {
        self.changes.clear();
        self.load_inputs(totals, schedule, around);
        let own = &mut self.total;
        match self.quantity {
            Quantity::RecentMean => totals.run(own, schedule, |mean, money| {
                let before = if mean.is_nan() { money } else { mean };
                before + LATEST_WEIGHT * (money - before)
            }),
            Quantity::FirstTime => totals.run(own, schedule, |first, time| first.min(time)),
            Quantity::LastHonest => totals.run(own, schedule, |last, time| last.max(time)),
            Quantity::LastTime | Quantity::LastMoney | Quantity::LastLabel | Quantity::LastFraud => {
                totals.run(own, schedule, |_, input| input)
            }
            Quantity::FraudRun => totals.run(own, schedule, |run, is_fraud| (run + 1.0) * is_fraud),
            Quantity::FraudRunStart => {
                totals.run(own, schedule, |start, time| if time.is_nan() { time } else { start.min(time) })
            }
            _ => {}
        }
    }

    /// One for each event.
    fn load_inputs(&mut self, totals: &mut RunningTotals, schedule: &Schedule, around: &LaneContext) {
        let blank = if self.quantity.is_sum() { 0.0 } else { SKIP };
        let cells = totals.prepare(&mut self.total, schedule, blank);
        let first_input = cells.len();
        let feed = around.feed;
        let marks = around.marks.iter().find(|values| Some(values.mark) == self.series.mark());
        let marks = marks.map(|values| values.of(around.ledger, &feed.transfers)).unwrap_or_default();
        let numbers = self.series.numbers(around.ledger, &feed.transfers);
        let money = match self.series {
            Series::Marks(_) => &marks,
            _ => numbers.as_ref().unwrap_or(&feed.money),
        };
        let known = |money: &f64| if money.is_nan() { 0.0 } else { *money };
        let gain = |change: &LabelChange, holds: fn(Label) -> bool| {
            f64::from(holds(change.after)) - f64::from(holds(change.before))
        };
        let changes = || feed.changes.iter();
        let time_if = |holds: fn(&LabelChange) -> bool, otherwise: f64| {
            changes()
                .zip(&feed.times)
                .map(move |(change, &time)| if holds(change) { time } else { otherwise })
        };
        let money_if = |holds: fn(Label) -> bool| {
            changes().zip(money).map(move |(change, money)| known(money) * gain(change, holds))
        };
        match self.quantity {
            Quantity::Rows => cells.resize(first_input + feed.transfers.len(), 1.0),
            Quantity::RowsWithMoney => cells.extend(money.iter().map(|money| f64::from(!money.is_nan()))),
            Quantity::Money => cells.extend(money.iter().map(known)),
            Quantity::RecentMean => {
                cells.extend(money.iter().map(|&money| if money.is_nan() { SKIP } else { money }))
            }
            Quantity::Squares => cells.extend(money.iter().map(|money| known(money).powi(2))),
            Quantity::FirstTime | Quantity::LastTime => cells.extend(&feed.times),
            Quantity::LastMoney => cells.extend(money),
            Quantity::DistinctAmounts => {
                let identity = |(&transfer, &slot): (_, &u32)| {
                    let amount = around.ledger.written_amount(transfer).unwrap_or(0.0);
                    XxHash3_64::oneshot_with_seed(slot.into(), &amount.to_le_bytes())
                };
                let identities: Vec<u64> = feed.transfers.iter().zip(around.slots).map(identity).collect();
                for identity in identities {
                    let is_new = self.amounts_seen.insert(identity);
                    self.changes.extend(is_new.then_some(LaneChange::SawAmount(identity)));
                    cells.push(is_new.into());
                }
            }
            Quantity::Distinct { keys, window } => match &around.keys[keys].recurrence {
                Some(recurrence) if feed.lag == Window::All => {
                    cells.extend(recurrence.opens(window).map(f64::from))
                }
                Some(recurrence) => cells.extend(
                    feed.transfers.iter().map(|&transfer| f64::from(recurrence.closes(transfer, window))),
                ),
                None => cells.resize(first_input + feed.transfers.len(), 0.0),
            },
            Quantity::Labels => cells.extend(changes().map(|change| gain(change, Label::is_known))),
            Quantity::Frauds => cells.extend(changes().map(|change| gain(change, Label::is_fraud))),
            Quantity::HonestMoney => cells.extend(money_if(|label| label == Label::HONEST)),
            Quantity::FraudMoney => cells.extend(money_if(Label::is_fraud)),
            Quantity::LastLabel => cells.extend(changes().map(|change| {
                if change.after.is_known() { change.after.is_fraud().into() } else { f64::NAN }
            })),
            Quantity::FraudRun => cells.extend(changes().map(|change| f64::from(change.after.is_fraud()))),
            Quantity::FraudRunStart => cells.extend(time_if(|change| change.after.is_fraud(), f64::NAN)),
            Quantity::LastFraud => {
                cells.extend(time_if(|change| change.after.is_fraud() || change.before.is_fraud(), SKIP))
            }
            Quantity::LastHonest => cells.extend(time_if(|change| change.after == Label::HONEST, SKIP)),
        }
        if let Series::With(_) | Series::Without(_) = self.series {
            let wanted = matches!(self.series, Series::With(_));
            for (input, mark) in cells[first_input..].iter_mut().zip(marks) {
                *input = if (mark > 0.0) == wanted { *input } else { blank };
            }
        }
        if self.quantity == Quantity::LastFraud {
            last_frauds(&mut self.frauds, &mut self.changes, &mut cells[first_input..], around);
        }
    }
}

/// Turns each input that is not skipped into the time of its key's last known fraud after that event, or NaN.
fn last_frauds(
    frauds: &mut BTreeSet<(u32, TransferId)>,
    changes: &mut Vec<LaneChange>,
    inputs: &mut [f64],
    around: &LaneContext,
) {
    let events = around.feed.changes.iter().zip(around.slots);
    for (input, (change, &slot)) in inputs.iter_mut().zip(events).filter(|(input, _)| **input != SKIP) {
        let fraud = (slot, change.transfer);
        changes.extend(match change.after.is_fraud() {
            true => frauds.insert(fraud).then_some(LaneChange::GainedFraud(fraud)),
            false => frauds.remove(&fraud).then_some(LaneChange::LostFraud(fraud)),
        });
        let last = frauds.range((slot, TransferId(0))..=(slot, TransferId(u32::MAX))).next_back();
        *input = last.map_or(f64::NAN, |&(_, transfer)| around.ledger.moment(transfer));
    }
}
