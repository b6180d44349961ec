//! A transfer's feature and its value in words, made from what the feature is.

use super::Orientation::{Same, Swapped};
use super::feature::WINDOW_DAYS;
use super::{HistoryFeature, Mark, Series, Statistic, TransferFeature, Window};
use crate::data::Part::{Receiver, Sender};
use crate::data::{Clock, Entity};
use crate::features::sentences::{Vocabulary, times};
use crate::text::{number, share};

const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

impl TransferFeature {
    pub fn sentence(&self, value: f64, words: &Vocabulary) -> String {
        let Vocabulary { sender, transfer, .. } = words;
        match self {
            Self::History(feature) => feature.sentence(value, words),
            Self::Amount | Self::Cents | Self::SenderNetFlow if value.is_nan() => {
                "the amount is not known".to_owned()
            }
            Self::HourOfDay | Self::DayOfWeek if value.is_nan() => "the time is not known".to_owned(),
            Self::Amount => format!("the amount is {}", words.money(value)),
            Self::AmountIsRound => format!("the amount is {}round", if value >= 0.5 { "" } else { "not " }),
            Self::Cents => format!("the amount ends in {} hundredths", number(value)),
            Self::HourOfDay => format!("made between {value:02.0}:00 and {:02.0}:00", value + 1.0),
            Self::DayOfWeek => format!("made on a {}", DAYS[value as usize % 7]),
            Self::SelfTransfer if value >= 0.5 => format!("a {transfer} to the {sender}'s own account"),
            Self::SelfTransfer => format!("a {transfer} between two accounts"),
            Self::SenderNetFlow => {
                format!("this {sender}'s receipts less its payments are {}", words.money(value))
            }
        }
    }
}

impl Mark {
    /// What the transfers with it are, and what those without it are.
    fn descriptions(self) -> [&'static str; 2] {
        match self {
            Self::Unusual => ["unusually large", "of a usual size"],
            Self::Reply => ["replies", "not replies"],
            Self::NewSender => ["from a newcomer", "from a regular"],
            Self::NewPair => ["between strangers", "between acquaintances"],
            Self::Declined => ["declined", "accepted"],
            Self::ZeroAmount => ["of zero", "above zero"],
            Self::LogAmount | Self::SenderRisk | Self::ReceiverRisk => ["marked", "not marked"],
        }
    }
}

impl HistoryFeature {
    /// `by this customer`.
    fn whose(&self, words: &Vocabulary) -> String {
        let Vocabulary { sender, receiver, .. } = words;
        let whose = match (&self.key.0[..], self.orientation) {
            ([Sender], Same) => format!("by this {sender}"),
            ([Sender], Swapped) => format!("sent on by this {receiver}"),
            ([Receiver], Same) => format!("to this {receiver}"),
            ([Receiver], Swapped) => format!("to this {sender}"),
            ([Sender, Receiver], Same) => "between these two".to_owned(),
            ([Sender, Receiver], Swapped) => "the other way".to_owned(),
            ([Sender, rest @ ..], _) => format!("by this {sender} with this {}", words.parts(rest)),
            (parts, _) => format!("with this {}", words.parts(parts)),
        };
        match self.series {
            Series::With(mark) => format!("{whose} ({})", mark.descriptions()[0]),
            Series::Without(mark) => format!("{whose} ({})", mark.descriptions()[1]),
            Series::Amounts | Series::Marks(_) | Series::Column(_) => whose,
        }
    }

    /// ` in 7 days`, with its space; nothing for all time.
    fn within(&self, words: &Vocabulary) -> String {
        match (self.window, words.clock) {
            (Window::All, _) => String::new(),
            (window, Clock::Ticks) => {
                format!(" in {} ticks", number(WINDOW_DAYS[window as usize] * words.day))
            }
            (window, Clock::Calendar) => {
                [" in an hour", " in 24 hours", " in 7 days", " in 30 days"][window as usize].to_owned()
            }
        }
    }

    fn sentence(&self, value: f64, words: &Vocabulary) -> String {
        use Statistic::*;
        let Vocabulary { sender, receiver, transfer, clock, .. } = words;
        let whose = self.whose(words);
        let within = self.within(words);
        let rows = format!("{transfer}s {whose}{within}");
        let counted = |noun: &str| match value {
            0.0 => format!("no {noun}"),
            1.0 => format!("1 {noun}"),
            _ => format!("{} {noun}s", number(value)),
        };
        let ago = || format!("{} earlier", clock.show_duration(value));
        let usual = match (&self.key.0[..], self.orientation) {
            ([Sender], Same) => format!("what this {sender} usually pays"),
            ([Receiver], Same) => format!("what this {receiver} usually gets"),
            _ => format!("the usual {transfer} {whose}"),
        };
        if value.is_nan() {
            return match self.statistic {
                Count | Total | KnownFrauds | KnownLabels | Distinct(_) | ShareOf(_)
                    if self.columns().next().is_some() =>
                {
                    format!("the {transfer} has no {}", Vec::from_iter(self.columns()).join(" or "))
                }
                AmountToMean | AmountDeviation | AmountToLast | AmountToHonestMean => {
                    format!("the amount cannot be compared with earlier {rows}")
                }
                SinceKnownFraud => format!("no fraud is known among {rows}, or the latest was cleared"),
                FraudRunAge | AmountToFraudMean => {
                    format!("no current fraud label among {rows}")
                }
                SinceKnownHonest => format!("no {transfer} {whose} is known to be honest"),
                FraudShare | LastLabel => format!("no labels yet on {rows}"),
                _ => format!("no earlier {rows}"),
            };
        } else if let Series::Marks(mark) = self.series {
            return match (mark, &self.statistic) {
                (Mark::SenderRisk, _) => {
                    format!("{rows} came from {sender}s with {} known fraud", share(value))
                }
                (Mark::ReceiverRisk, _) => {
                    format!("{rows} went to {receiver}s with {} known fraud", share(value))
                }
                (Mark::LogAmount, _) => format!("{rows} vary by a factor of {}", times(value.exp())),
                (_, Total) => {
                    let verb = if value == 1.0 { "was" } else { "were" };
                    format!("{} {whose}{within} {verb} {}", counted(transfer), mark.descriptions()[0])
                }
                (_, RecentMean) => {
                    format!("{} of the latest {rows} were {}", share(value), mark.descriptions()[0])
                }
                _ => format!("{} of {rows} were {}", share(value), mark.descriptions()[0]),
            };
        }
        match &self.statistic {
            Count => format!("{} {whose}{within}", counted(&format!("earlier {transfer}"))),
            Total => format!("{} in {rows}", words.money(value)),
            Mean => format!("{rows} averaged {}", words.money(value)),
            RecentMean => format!("the latest {rows} averaged {}", words.money(value)),
            Spread => format!("{rows} vary by {}", words.money(value)),
            AmountToMean => format!("{} times {usual}", times(value)),
            AmountToHonestMean => format!("{} times the usual honest {transfer} {whose}", times(value)),
            AmountDeviation if value < 0.0 => format!("{} standard deviations below {usual}", times(-value)),
            AmountDeviation => format!("{} standard deviations above {usual}", times(value)),
            AmountToLast => format!("{} times the last {transfer} {whose}", times(value)),
            AmountToFraudMean => format!("{} times the usual fraud {whose}", times(value)),
            DistinctAmounts => format!("{} of {rows} had a distinct amount", share(value)),
            Counterparties if self.key == Entity::receiver() => {
                format!("{} made the {rows}", counted(sender))
            }
            Counterparties => format!("{} got the {rows}", counted(receiver)),
            Distinct(entity) if *entity == Entity::sender() => {
                format!("{} made the earlier {rows}", counted(sender))
            }
            Distinct(entity) => {
                format!("{} of {} in earlier {rows}", counted("value"), words.parts(&entity.0))
            }
            // The share is smoothed, so its figure would not agree with a count.
            ShareOf(entity) => {
                let how_many = match value {
                    ..0.15 => "few or none",
                    ..=0.5 => "at most half",
                    _ => "most",
                };
                format!("{how_many} of the earlier {rows} had this {}", words.parts(&entity.0))
            }
            AboveMean => {
                let column = if let Series::Column(column) = &self.series { column } else { "amount" };
                let side = if value < 0.0 { "below" } else { "above" };
                format!("its {column} is {} {side} the mean of earlier {rows}", number(value.abs()))
            }
            SinceLast => format!("the last {transfer} {whose} was {}", ago()),
            SinceFirst => format!("the first {transfer} {whose} was {}", ago()),
            KnownLabels => format!("{} on {rows}", counted("label")),
            KnownFrauds => format!("{} among {rows}", counted("known fraud")),
            FraudShare => format!("{} of labelled {rows} were fraud", share(value)),
            LastLabel if value >= 0.5 => format!("the last labelled {transfer} {whose} was fraud"),
            LastLabel => format!("the last labelled {transfer} {whose} was honest"),
            FraudRun if value == 0.0 => format!("no streak of frauds among {rows}"),
            FraudRun => format!("{} in a row among {rows}", counted("fraud")),
            FraudRunAge => format!("a streak of frauds {whose} began {}", ago()),
            SinceKnownFraud => format!("the last known fraud {whose} was {}", ago()),
            SinceKnownHonest => format!("the last known honest {transfer} {whose} was {}", ago()),
        }
    }
}
