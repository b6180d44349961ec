//! How each [`Mark`] is made from a transfer's own row and its plain history features.

use fixedbitset::FixedBitSet;

use super::Orientation::{Same, Swapped};
use super::Statistic::{AmountToHonestMean, Count, KnownFrauds, KnownLabels};
use super::{HistoryFeature, Mark, Window};
use crate::data::{Entity, Ledger, TransferId};

/// An amount is unusual from this many times its sender's mean.
const UNUSUAL_RATIO: f64 = 2.5;
/// A share of fraud starts from so many frauds in so many labels, so that one label does not decide it.
const PRIOR: [f64; 2] = [0.1, 2.0];
pub const RISK_WITHOUT_LABELS: f64 = PRIOR[0] / PRIOR[1];

impl Mark {
    /// The features that it is made from.
    pub(super) fn ingredients(self) -> Vec<HistoryFeature> {
        let ever =
            |key, orientation, statistic| HistoryFeature::plain(key, orientation, statistic, Window::All);
        match self {
            Self::Unusual => vec![ever(Entity::sender(), Same, AmountToHonestMean)],
            Self::Reply => vec![ever(Entity::pair(), Swapped, Count)],
            Self::NewSender => vec![ever(Entity::sender(), Same, Count)],
            Self::NewPair => vec![ever(Entity::pair(), Same, Count)],
            Self::Declined | Self::ZeroAmount | Self::LogAmount => Vec::new(),
            Self::SenderRisk => {
                [KnownFrauds, KnownLabels].map(|count| ever(Entity::sender(), Same, count)).into()
            }
            Self::ReceiverRisk => [KnownFrauds, KnownLabels]
                .map(|count| HistoryFeature::plain(Entity::receiver(), Same, count, Window::Month))
                .into(),
        }
    }
}

/// One mark of all transfers so far.
pub struct MarkValues {
    pub mark: Mark,
    pub flags: FixedBitSet,
    pub numbers: Vec<f64>,
}

impl MarkValues {
    pub fn new(mark: Mark) -> Self {
        Self { mark, flags: FixedBitSet::new(), numbers: Vec::new() }
    }

    /// Takes the values of [`Mark::ingredients`] for the transfers from `first` on.
    pub fn extend(&mut self, first: usize, ingredients: &[Vec<f64>]) {
        let holds: fn(f64) -> bool = match self.mark {
            Mark::Unusual => |ratio| ratio > UNUSUAL_RATIO,
            Mark::Reply => |count| count > 0.0,
            Mark::NewSender | Mark::NewPair => |count| count == 0.0,
            Mark::Declined | Mark::ZeroAmount | Mark::LogAmount => return,
            Mark::SenderRisk | Mark::ReceiverRisk => {
                let risk = |(frauds, labels): (&f64, &f64)| (frauds + PRIOR[0]) / (labels + PRIOR[1]);
                self.numbers.resize(first, 0.0);
                return self.numbers.extend(ingredients[0].iter().zip(&ingredients[1]).map(risk));
            }
        };
        self.flags.grow(first + ingredients[0].len());
        (first..).zip(&ingredients[0]).for_each(|(transfer, &value)| self.flags.set(transfer, holds(value)));
    }

    pub fn of(&self, ledger: &Ledger, transfers: &[TransferId]) -> Vec<f64> {
        let places = transfers.iter().map(|transfer| transfer.index());
        match self.mark {
            Mark::Declined => transfers.iter().map(|&transfer| ledger.has_failed(transfer).into()).collect(),
            Mark::ZeroAmount => {
                ledger.amounts_of(transfers).into_iter().map(|amount| f64::from(amount == 0.0)).collect()
            }
            Mark::LogAmount => {
                ledger.amounts_of(transfers).into_iter().map(|amount| amount.abs().ln_1p()).collect()
            }
            Mark::SenderRisk | Mark::ReceiverRisk => places.map(|place| self.numbers[place]).collect(),
            _ => places.map(|place| self.flags.contains(place).into()).collect(),
        }
    }
}
