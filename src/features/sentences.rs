//! A feature's value as a short sentence, such as "4.2 times what this customer usually pays".

use super::neighbours::ColumnKind;
use super::{Feature, FeatureSpec, Inputs, LabelTiming, history, structure};
use crate::data::{Clock, ColumnSource, DAY, Dataset, Part};
use crate::read::Mapping;
use crate::text::{money, number, share};

/// What one data set calls things.
pub struct Vocabulary {
    pub sender: String,
    pub receiver: String,
    pub transfer: &'static str,
    pub currency: Option<String>,
    pub clock: Clock,
    /// The unit of a model's windows, on that clock.
    pub day: f64,
}

impl Vocabulary {
    pub fn new(data: &Dataset, mapping: &Mapping, spec: Option<&FeatureSpec>) -> Self {
        let kinds = mapping.party_kinds();
        let transfer = if kinds.is_some() { "payment" } else { "transfer" };
        let [sender, receiver] = kinds.unwrap_or_else(|| ["sender", "receiver"].map(str::to_owned));
        let day = match spec.map(|spec| spec.label_timing) {
            Some(LabelTiming::Delayed { day, .. }) => day,
            _ => DAY,
        };
        let clock = data.any_ledger().or(data.timed_rows()).map_or(Clock::Ticks, |ledger| ledger.clock());
        Self { sender, receiver, transfer, currency: data.currency().cloned(), clock, day }
    }

    /// `card and address`, for the parts of an entity.
    pub fn parts(&self, parts: &[Part]) -> String {
        let name = |part: &Part| match part {
            Part::Sender => self.sender.clone(),
            Part::Receiver => self.receiver.clone(),
            Part::Mailbox(_) => "mailbox".to_owned(),
            Part::Domain(column) => format!("domain of {column}"),
            Part::Subnet(column) => format!("subnet of {column}"),
            other => other.to_string(),
        };
        Vec::from_iter(parts.iter().map(name)).join(" and ")
    }

    /// A sum that was computed, and so has digits that mean nothing.
    pub fn money(&self, value: f64) -> String {
        money(value, self.currency.as_deref().unwrap_or_default())
    }
}

/// A ratio: `4.2`, `0.31` or `27`.
pub(super) fn times(ratio: f64) -> String {
    match ratio.abs() {
        size if (1.0..10.0).contains(&size) => format!("{ratio:.1}"),
        size if (0.1..1.0).contains(&size) => format!("{ratio:.2}"),
        size if size >= 10.0 => number(ratio.round()),
        _ => number(ratio),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Number,
    Money,
    Share,
    Duration,
}

/// Of the features that an account has for what it sent, and again for what it received. `{}` is the value.
const OF_EACH_SIDE: [(&str, Unit, &str); 15] = [
    ("count", Unit::Number, "{} {rows}"),
    ("per_partner", Unit::Number, "{} {rows} for each counterparty"),
    ("total", Unit::Money, "{} {verb} in all"),
    ("mean", Unit::Money, "its {rows} average {}"),
    ("min", Unit::Money, "the smallest of its {rows} is {}"),
    ("median", Unit::Money, "half of its {rows} are under {}"),
    ("max", Unit::Money, "the largest of its {rows} is {}"),
    ("spread", Unit::Share, "its {rows} vary by {} of their mean"),
    ("repeated_share", Unit::Share, "{} of its {rows} repeat an amount"),
    ("round_share", Unit::Share, "{} of its {rows} are round amounts"),
    ("span", Unit::Duration, "all its {rows} fall within {}"),
    ("median_gap", Unit::Duration, "its {rows} are usually {} apart"),
    ("longest_gap", Unit::Duration, "the longest pause in its {rows} is {}"),
    ("gap_spread", Unit::Share, "the pauses in its {rows} vary by {} of their mean"),
    ("same_time_share", Unit::Share, "{} of its {rows} come at the same time as another"),
];
const SIDES: [(&str, &str); 2] = [("sent", "payments"), ("received", "receipts")];

const OF_AN_ACCOUNT: [(&str, Unit, &str); 13] = [
    ("fan_out", Unit::Number, "the number of accounts that it paid is {}"),
    ("fan_in", Unit::Number, "the number of accounts that paid it is {}"),
    ("self_transfers", Unit::Number, "{} transfers to itself"),
    ("cycles_of_2", Unit::Number, "{} of its receivers also paid it"),
    ("cycles_of_3", Unit::Number, "{} cycles of three accounts run through it"),
    ("cycles_of_4", Unit::Number, "{} cycles of four accounts run through it"),
    ("net_flow", Unit::Money, "its receipts less its payments are {}"),
    ("pass_through", Unit::Share, "{} of its money passes straight through"),
    ("forwarded_share", Unit::Share, "{} of its payments forward a recent receipt"),
    ("median_hold", Unit::Duration, "it usually pays {} after a receipt"),
    ("first_in_to_first_out", Unit::Duration, "its first payment came {} after its first receipt"),
    ("last_in_to_last_out", Unit::Duration, "its last payment came {} after its last receipt"),
    ("active_span", Unit::Duration, "it has been active for {}"),
];

/// The unit and the sentence of a statistic that txlens computes for accounts.
fn account_statistic(data: &Dataset, name: &str) -> Option<(Unit, String)> {
    let column = data.features.position(name).filter(|_| data.account_ledger().is_some())?;
    let sided = SIDES.into_iter().flat_map(|(verb, rows)| {
        OF_EACH_SIDE.map(|(own, unit, text)| {
            (format!("{verb}_{own}"), unit, text.replace("{rows}", rows).replace("{verb}", verb))
        })
    });
    let mut all = sided.chain(OF_AN_ACCOUNT.map(|(own, unit, text)| (own.to_owned(), unit, text.to_owned())));
    let (_, unit, text) = all.find(|(own, ..)| own == name)?;
    (*data.feature_source(column) == ColumnSource::Computed).then_some((unit, text))
}

/// Whether one of the data's columns is a length of time, in hours or in ticks.
pub fn is_duration(data: &Dataset, name: &str) -> bool {
    let of_transfers =
        || history::overview().iter().any(|feature| feature.is_duration() && feature.name() == name);
    account_statistic(data, name).is_some_and(|(unit, _)| unit == Unit::Duration)
        || (data.transfer_ledger().is_some() && of_transfers())
}

/// The column of dates from which a transfer's column of ages in days is made, if it is such a one.
fn date_of_age<'a>(data: &Dataset, name: &'a str) -> Option<&'a str> {
    crate::data::DateColumn::aged_in(name)
        .filter(|date| data.transfer_ledger().is_some() && data.features.position(date).is_some())
}

/// `None` for a column that came with the data, of which txlens knows only the name.
fn of_feature(data: &Dataset, feature: &Feature, value: f64, words: &Vocabulary) -> Option<String> {
    Some(match feature {
        Feature::Transfer(feature) => feature.sentence(value, words),
        Feature::Pattern(feature) => feature.sentence(value),
        Feature::Category { column, value: own } if value == 1.0 => format!("its {column} is {own}"),
        Feature::Category { column, value: own } if value == 0.0 => format!("its {column} is not {own}"),
        Feature::Category { .. } => return None,
        Feature::Differ([first, second]) if value.is_nan() => format!("its {first} or {second} is blank"),
        Feature::Differ([first, second]) if value >= 0.5 => format!("its {first} differs from its {second}"),
        Feature::Differ([first, second]) => format!("its {first} is the same as its {second}"),
        Feature::Share { column, value: own } => {
            format!("{} of its transfers have the {column} {own}", share(value))
        }
        Feature::Column(name) if let Some(date) = date_of_age(data, name) => match value.is_nan() {
            true => format!("it has no earlier {date}"),
            false => format!("its {date} was {} earlier", Clock::Calendar.show_duration(24.0 * value)),
        },
        Feature::Column(name) => {
            let (unit, text) = account_statistic(data, name)?;
            let shown = match unit {
                _ if value.is_nan() => {
                    return Some(format!("too few transfers to have a {}", name.replace('_', " ")));
                }
                Unit::Number => number(value),
                Unit::Money => words.money(value),
                Unit::Share => share(value),
                Unit::Duration => words.clock.show_duration(value),
            };
            text.replace("{}", &shown)
        }
    })
}

/// For one column of the table that a model's trees see.
pub fn of_column(
    inputs: &Inputs,
    column: usize,
    kind: ColumnKind,
    value: f64,
    words: &Vocabulary,
) -> Option<String> {
    let own = |feature: usize| of_feature(&inputs.data, inputs.spec.features.get(feature)?, value, words);
    let side_name = |side: usize| format!("{}s", structure::sides(&inputs.data.graph)[side].0);
    match kind {
        ColumnKind::Own => own(column),
        ColumnKind::Structure | ColumnKind::Labels => {
            Some(inputs.structure().features.get(column - inputs.own.width())?.sentence(value))
        }
        _ if value.is_nan() => None,
        ColumnKind::Mean { side, feature } => {
            Some(format!("of its {}, on average: {}", side_name(side), own(feature)?))
        }
        ColumnKind::SecondHop { feature } => Some(format!("within two hops, on average: {}", own(feature)?)),
        ColumnKind::Spread { side, feature } => {
            let name = &inputs.own.names[feature];
            Some(match value {
                0.0 => format!("its {} all have the same {name}", side_name(side)),
                _ => format!("{name} varies by {} among its {}", number(value), side_name(side)),
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Entity;
    use crate::features::history::catalogue::*;
    use crate::features::history::{HistoryFeature, Orientation, Statistic, TransferFeature, Window};

    #[test]
    fn every_feature_of_a_transfer_has_a_sentence_in_the_ledgers_own_words() {
        let words = Vocabulary {
            sender: "customer".to_owned(),
            receiver: "terminal".to_owned(),
            transfer: "payment",
            currency: Some("EUR".to_owned()),
            clock: Clock::Calendar,
            day: DAY,
        };
        let sentence = |key, statistic, window, value| {
            TransferFeature::History(HistoryFeature::plain(key, Orientation::Same, statistic, window))
                .sentence(value, &words)
        };
        assert_eq!(
            sentence(Entity::sender(), Statistic::AmountToMean, Window::All, 4.23),
            "4.2 times what this customer usually pays"
        );
        assert_eq!(
            sentence(Entity::receiver(), Statistic::KnownFrauds, Window::Week, 5.0),
            "5 known frauds among payments to this terminal in 7 days"
        );
        assert_eq!(
            sentence(Entity::sender(), Statistic::SinceLast, Window::All, 0.05),
            "the last payment by this customer was 3 minutes earlier"
        );
        for feature in [
            of_parties(),
            of_counterparties(),
            of_risks(),
            of_entity(&Part::Column("card".into()).into()),
            of_customer_with(&Entity::sender(), &Part::Column("card".into()).into()),
        ]
        .concat()
        {
            for value in [0.0, 1.0, 0.37, f64::NAN] {
                let text = feature.sentence(value, &words);
                assert!(!text.contains(['_', '–']) && !text.contains("NaN"), "{}: {text}", feature.name());
            }
        }
    }
}
