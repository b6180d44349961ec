//! How each [`Mark`] is made from a transfer's own row and its plain history features.

use super::Orientation::{Same, Swapped};
use super::Statistic::{AmountToHonestMean, Count, KnownFrauds, KnownLabels};
use super::{HistoryFeature, Key, Mark, Window};

/// An amount is unusual from this many times its sender's mean.
const UNUSUAL_RATIO: f64 = 2.5;
/// A share of fraud starts from so many frauds in so many labels, so that one label does not decide it.
const PRIOR: [f64; 2] = [0.1, 2.0];

impl Mark {
    /// The features that it is made from.
    pub(super) fn ingredients(self) -> Vec<HistoryFeature> {
        let ever =
            |key, orientation, statistic| HistoryFeature::plain(key, orientation, statistic, Window::All);
        match self {
            Self::Unusual => vec![ever(Key::Sender, Same, AmountToHonestMean)],
            Self::Reply => vec![ever(Key::Pair, Swapped, Count)],
            Self::NewSender => vec![ever(Key::Sender, Same, Count)],
            Self::NewPair => vec![ever(Key::Pair, Same, Count)],
            Self::ZeroAmount | Self::LogAmount => Vec::new(),
            Self::SenderRisk => [KnownFrauds, KnownLabels].map(|count| ever(Key::Sender, Same, count)).into(),
            Self::ReceiverRisk => [KnownFrauds, KnownLabels]
                .map(|count| HistoryFeature::plain(Key::Receiver, Same, count, Window::Month))
                .into(),
        }
    }

    /// `ingredient` gives the value of one of [`Self::ingredients`] by its place.
    #[inline]
    pub(super) fn value(self, amount: f64, ingredient: impl Fn(usize) -> f64) -> f64 {
        match self {
            Self::Unusual => f64::from(ingredient(0) > UNUSUAL_RATIO),
            Self::Reply => f64::from(ingredient(0) > 0.0),
            Self::NewSender | Self::NewPair => f64::from(ingredient(0) == 0.0),
            Self::ZeroAmount => f64::from(amount == 0.0),
            Self::LogAmount => amount.abs().ln_1p(),
            Self::SenderRisk | Self::ReceiverRisk => (ingredient(0) + PRIOR[0]) / (ingredient(1) + PRIOR[1]),
        }
    }
}
