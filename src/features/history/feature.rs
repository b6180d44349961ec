//! A transfer's features as values: whose history, which statistic, which window. Their names are made from these.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::data::{Clock, Entity, Ledger, Part};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TransferFeature {
    Amount,
    AmountIsRound,
    /// What the amount has after its decimal mark.
    Cents,
    HourOfDay,
    DayOfWeek,
    SelfTransfer,
    /// What the sender has received so far, less what it has sent.
    SenderNetFlow,
    History(HistoryFeature),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryFeature {
    /// What the rows of one history have in common.
    pub key: Entity,
    pub orientation: Orientation,
    pub series: Series,
    pub statistic: Statistic,
    pub window: Window,
}

/// Which history of a key a transfer looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Orientation {
    /// The one that it will join.
    Same,
    /// The one that it would join with its parties swapped: for senders, what its receiver has sent.
    Swapped,
}

/// Which of a key's rows a history holds, and which number of each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Series {
    /// All rows, with their amounts.
    Amounts,
    /// The same for the rows that have this mark.
    With(Mark),
    Without(Mark),
    /// All rows, with this mark in place of their amounts.
    Marks(Mark),
    /// All rows, with their numbers in this column in place of their amounts.
    Column(String),
}

/// Something that was true of a transfer at its own time, and stays with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// Its amount was far above what its sender's honest payments had been.
    Unusual,
    /// Its receiver had paid its sender before.
    Reply,
    NewSender,
    NewPair,
    /// It moved no money.
    Declined,
    ZeroAmount,
    LogAmount,
    /// The share of known fraud in what its sender had sent.
    SenderRisk,
    /// The same in what its receiver had lately received.
    ReceiverRisk,
}

/// How far back a statistic looks. Labels count by when they became known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Window {
    Hour,
    Day,
    Week,
    Month,
    All,
}

/// The length in days of each window but the last.
pub const WINDOW_DAYS: [f64; 4] = [1.0 / 24.0, 1.0, 7.0, 30.0];

impl Window {
    /// On a clock whose day has this length.
    pub fn length(self, day: f64) -> Option<f64> {
        WINDOW_DAYS.get(self as usize).map(|days| days * day)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    Count,
    Total,
    Mean,
    /// A mean in which each row counts for less than the next.
    RecentMean,
    /// The standard deviation.
    Spread,
    AmountToMean,
    /// By how many standard deviations the amount lies above the mean.
    AmountDeviation,
    AmountToLast,
    AmountToHonestMean,
    AmountToFraudMean,
    /// The distinct amounts, as a share of the rows.
    DistinctAmounts,
    Counterparties,
    /// The distinct entities of this kind.
    Distinct(Entity),
    /// The share of the rows that name the same entity of this kind as the transfer does.
    ShareOf(Entity),
    /// By how much the transfer's own number in the series' column lies above the mean.
    AboveMean,
    SinceLast,
    SinceFirst,
    KnownLabels,
    KnownFrauds,
    FraudShare,
    LastLabel,
    /// The known frauds since the last known honest row.
    FraudRun,
    /// The time since the first of those.
    FraudRunAge,
    SinceKnownFraud,
    SinceKnownHonest,
}

impl Statistic {
    fn needs_amounts(&self) -> bool {
        use Statistic::*;
        matches!(
            self,
            Total
                | Mean
                | RecentMean
                | Spread
                | AmountToMean
                | AmountDeviation
                | AmountToLast
                | AmountToHonestMean
                | AmountToFraudMean
                | DistinctAmounts
        )
    }

    pub fn reads_labels(&self) -> bool {
        use Statistic::*;
        matches!(
            self,
            AmountToHonestMean
                | AmountToFraudMean
                | KnownLabels
                | KnownFrauds
                | FraudShare
                | LastLabel
                | FraudRun
                | FraudRunAge
                | SinceKnownFraud
                | SinceKnownHonest
        )
    }
}

impl Series {
    pub fn mark(&self) -> Option<Mark> {
        match *self {
            Self::Amounts | Self::Column(_) => None,
            Self::With(mark) | Self::Without(mark) | Self::Marks(mark) => Some(mark),
        }
    }
}

impl HistoryFeature {
    /// Of the amounts of all the key's rows.
    pub fn plain(key: Entity, orientation: Orientation, statistic: Statistic, window: Window) -> Self {
        Self { key, orientation, series: Series::Amounts, statistic, window }
    }

    fn needs_amounts(&self) -> bool {
        let marks_amounts =
            matches!(self.series.mark(), Some(Mark::Unusual | Mark::ZeroAmount | Mark::LogAmount));
        marks_amounts || (self.statistic.needs_amounts() && !matches!(self.series, Series::Marks(_)))
    }

    /// The second kind of entity that it counts by, if any.
    fn counted(&self) -> Option<&Entity> {
        match &self.statistic {
            Statistic::Distinct(entity) | Statistic::ShareOf(entity) => Some(entity),
            _ => None,
        }
    }

    /// The ledger's columns that it reads.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        let numbers = if let Series::Column(column) = &self.series { Some(column.as_str()) } else { None };
        self.key.columns().chain(self.counted().into_iter().flat_map(Entity::columns)).chain(numbers)
    }

    fn fits(&self, ledger: &Ledger) -> bool {
        let is_timed = matches!(self.statistic, Statistic::SinceLast | Statistic::SinceFirst);
        let has_numbers = match &self.series {
            Series::Column(column) => ledger.given_numbers(column).is_some(),
            _ => ledger.amounts.is_some() || !self.needs_amounts(),
        };
        has_numbers
            && (ledger.times.is_some() || !is_timed)
            && self.counted().into_iter().chain([&self.key]).all(|entity| entity.cells(ledger).is_some())
    }

    /// `sender_sent` for the rows that this transfer's sender has sent.
    fn subject(&self) -> String {
        use {Orientation::*, Part::*};
        match (&self.key.0[..], self.orientation) {
            ([Sender], Same) => "sender_sent".to_owned(),
            ([Sender], Swapped) => "receiver_sent".to_owned(),
            ([Receiver], Same) => "receiver_received".to_owned(),
            ([Receiver], Swapped) => "sender_received".to_owned(),
            ([Sender, Receiver], Same) => "pair".to_owned(),
            ([Sender, Receiver], Swapped) => "reverse_pair".to_owned(),
            ([Sender, rest @ ..], _) => format!("sender_same_{}", Entity(rest.to_vec())),
            _ => format!("same_{}", self.key),
        }
    }

    /// The names under which the explorer and filters show a transfer's overview.
    fn short_name(&self) -> Option<&'static str> {
        use {Orientation::*, Part::*, Statistic::*};
        Some(match (&self.statistic, &self.key.0[..], self.orientation) {
            _ if self.window != Window::All || self.series != Series::Amounts => return None,
            (AmountToMean, [Sender], Same) => "amount_to_sender_mean",
            (AmountToMean, [Receiver], Same) => "amount_to_receiver_mean",
            (AmountToLast, [Receiver], Swapped) => "amount_to_last_receipt",
            (SinceLast, [Sender], Same) => "since_sender_paid",
            (SinceLast, [Receiver], Swapped) => "since_sender_received",
            (SinceLast, [Receiver], Same) => "since_receiver_received",
            (Count, [Sender, Receiver], Same) => "earlier_on_this_route",
            (Count, [Sender, Receiver], Swapped) => "earlier_the_other_way",
            (Counterparties, [Sender], Same) => "sender_fan_out",
            (Counterparties, [Receiver], Swapped) => "sender_fan_in",
            (Counterparties, [Receiver], Same) => "receiver_fan_in",
            (Counterparties, [Sender], Swapped) => "receiver_fan_out",
            _ => return None,
        })
    }

    fn name(&self) -> String {
        if let Some(name) = self.short_name() {
            return name.to_owned();
        }
        let statistic = match &self.statistic {
            Statistic::Distinct(entity) => format!("distinct_{entity}"),
            Statistic::ShareOf(entity) => format!("share_of_{entity}"),
            plain => snake_case(plain),
        };
        let window = ["_1h", "_1d", "_7d", "_30d", ""][self.window as usize];
        let subject = self.subject();
        match &self.series {
            Series::Amounts => format!("{subject}_{statistic}{window}"),
            Series::Column(column) => format!("{subject}_{column}_{statistic}{window}"),
            Series::With(mark) => format!("{subject}_{statistic}_if_{}{window}", snake_case(mark)),
            Series::Without(mark) => format!("{subject}_{statistic}_unless_{}{window}", snake_case(mark)),
            Series::Marks(mark) => format!("{subject}_{statistic}_{}{window}", snake_case(mark)),
        }
    }
}

fn snake_case(variant: &impl fmt::Debug) -> String {
    heck::ToSnakeCase::to_snake_case(format!("{variant:?}").as_str())
}

impl TransferFeature {
    pub fn name(&self) -> String {
        match self {
            Self::History(feature) => feature.name(),
            plain => snake_case(plain),
        }
    }

    pub fn history(&self) -> Option<&HistoryFeature> {
        if let Self::History(feature) = self { Some(feature) } else { None }
    }

    /// The ledger's columns that it reads.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.history().into_iter().flat_map(HistoryFeature::columns)
    }

    /// Whether it measures known fraud, so that more of it should never lower a score.
    pub fn measures_fraud(&self) -> bool {
        use Statistic::{FraudRun, FraudShare, KnownFrauds, LastLabel};
        let Self::History(feature) = self else { return false };
        matches!(feature.statistic, KnownFrauds | FraudShare | LastLabel | FraudRun)
            || matches!(feature.series, Series::Marks(Mark::SenderRisk | Mark::ReceiverRisk))
    }

    /// Whether it keeps its distribution as a ledger goes on. The calendar, labels and all that only grows do not.
    pub fn is_steady(&self) -> bool {
        use Statistic::{AmountDeviation, AmountToLast};
        match self {
            Self::Amount | Self::AmountIsRound | Self::Cents | Self::SelfTransfer => true,
            Self::HourOfDay | Self::DayOfWeek | Self::SenderNetFlow => false,
            Self::History(feature) => {
                let is_relative = matches!(feature.statistic, AmountDeviation | AmountToLast)
                    && feature.key != Entity::pair();
                let is_short = matches!(feature.window, Window::Day | Window::Week);
                feature.series == Series::Amounts
                    && !feature.statistic.reads_labels()
                    && (is_short || is_relative)
            }
        }
    }

    /// Whether it is a length of time, in hours or in ticks.
    pub fn is_duration(&self) -> bool {
        use Statistic::{FraudRunAge, SinceFirst, SinceKnownFraud, SinceKnownHonest, SinceLast};
        let Self::History(feature) = self else { return false };
        matches!(feature.statistic, SinceLast | SinceFirst | FraudRunAge | SinceKnownFraud | SinceKnownHonest)
    }

    /// Whether a ledger has all that it is computed from.
    pub fn fits(&self, ledger: &Ledger) -> bool {
        match self {
            Self::Amount | Self::AmountIsRound | Self::Cents | Self::SenderNetFlow => {
                ledger.amounts.is_some()
            }
            Self::HourOfDay | Self::DayOfWeek => ledger.clock() == Clock::Calendar,
            Self::SelfTransfer => true,
            Self::History(feature) => feature.fits(ledger),
        }
    }
}
