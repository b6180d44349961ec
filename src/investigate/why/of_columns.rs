//! Statements about a row's own values: the data's columns, an account's statistics, and its patterns.

use super::statement::{AGE, Narrator, Statement, VALUE, Voice};
use crate::data::{ColumnSource, DateColumn, categories};
use crate::features::Feature;
use crate::features::history::TransferFeature;
use crate::features::patterns::{PatternFeature, PatternMeasure};
use crate::features::sentences::{AccountStatistic, Unit, account_statistic, how_many};

const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
/// A spread is stated only of so many values or more.
const LEAST_FOR_A_SPREAD: f64 = 5.0;

/// What a feature is, for a sentence about its values among neighbours.
pub(super) struct Measure {
    pub about: String,
    pub fact: &'static str,
    pub noun: String,
    pub unit: Unit,
}

impl Narrator<'_> {
    pub(super) fn measure(&self, column: usize) -> Measure {
        let data = &self.inputs.data;
        let name = &self.columns[column].0;
        let of_column =
            |about: &str, noun: String, unit| Measure { about: about.to_owned(), fact: VALUE, noun, unit };
        if let Some(AccountStatistic { side, fact, unit, noun, .. }) = account_statistic(data, name) {
            return Measure { about: side.to_owned(), fact, noun, unit };
        }
        match (
            self.inputs.spec.features.get(column),
            data.features.position(name).map(|own| data.feature_source(own)),
        ) {
            (Some(Feature::Category { column, value }), _) => of_column(
                column,
                format!("share with the {} {value}", self.words.column_noun(column)),
                Unit::Share,
            ),
            (Some(Feature::Share { column, value }), _) => {
                let noun = format!("share of transfers with the {} {value}", self.words.column_noun(column));
                of_column(column, noun, Unit::Share)
            }
            (Some(Feature::Pattern(feature)), _) => {
                let (fact, noun) = match feature.measure {
                    PatternMeasure::CycleHops => ("cycle", "length of the longest cycle of money"),
                    PatternMeasure::GoBetweens => {
                        ("routes", "number of routes by which one source's money arrives")
                    }
                    PatternMeasure::PassThroughDepth => {
                        ("passing on", "length of the chain that passes a sum on")
                    }
                };
                Measure { about: String::new(), fact, noun: noun.to_owned(), unit: Unit::Count }
            }
            (_, Some(ColumnSource::Mean { column })) => {
                of_column(column, format!("average {column}"), Unit::Number)
            }
            _ => {
                let original = self.peers.original(column, || self.given_columns());
                of_column(&self.columns[original].0, name.clone(), Unit::Number)
            }
        }
    }

    /// Those that came with the data, of which txlens knows only the names and the values.
    fn given_columns(&self) -> Vec<usize> {
        let data = &self.inputs.data;
        let is_given = |name: &str| {
            let place = data.features.position(name).filter(|_| self.date_of_age(name).is_none());
            place.is_some_and(|place| *data.feature_source(place) == ColumnSource::Given)
        };
        let features = self.inputs.spec.features.iter().enumerate();
        features
            .filter(|(_, own)| matches!(own, Feature::Column(name) if is_given(name)))
            .map(|(place, _)| place)
            .collect()
    }

    /// The column of dates from which a transfer's column of ages in days is made, if it is such a one.
    fn date_of_age<'a>(&self, name: &'a str) -> Option<&'a str> {
        let data = &self.inputs.data;
        DateColumn::aged_in(name)
            .filter(|date| data.transfer_ledger().is_some() && data.features.position(date).is_some())
    }

    pub(super) fn of_own(&self, column: usize) -> Statement {
        let data = &self.inputs.data;
        let name = &self.columns[column].0;
        match self.inputs.spec.features.get(column) {
            Some(Feature::Transfer(feature)) => self.of_transfer(feature, column),
            Some(Feature::Pattern(feature)) => self.of_pattern(*feature, column),
            Some(Feature::Category { column: category, value }) => self.of_category(category, value, column),
            Some(Feature::Differ(pair)) => self.of_difference(pair, column),
            _ if let Some(date) = self.date_of_age(name) => self.of_age(date, column),
            _ if let Some(statistic) = account_statistic(data, name) => self.of_account(statistic, column),
            _ => {
                let Measure { about, fact, noun, unit } = self.measure(column);
                let says = |predicate: String| Statement::new(about, fact, format!("its {noun}"), predicate);
                if self.value(column).is_nan() {
                    return says("is blank".to_owned()).against(self.how_common(column));
                }
                let rank = self.peers.rank(column, self.row[column]);
                let voice = if unit == Unit::Number { Voice::Column } else { Voice::Row };
                says(format!("is {}{rank}", self.shown(column, unit)))
                    .against(self.usual(column, unit))
                    .voiced(voice)
            }
        }
    }

    fn of_transfer(&self, feature: &TransferFeature, column: usize) -> Statement {
        let value = self.value(column);
        let (fact, subject, predicate) = match feature {
            TransferFeature::History(feature) => return self.of_history(feature, column),
            TransferFeature::Amount => return self.of_plain_amount(Some(column)),
            TransferFeature::SenderNetFlow => {
                let predicate =
                    format!("had a balance of {} from its receipts and payments", self.words.money(value));
                let statement =
                    Statement::new("sender", "balance", format!("this {}", self.words.sender), predicate);
                return statement.against(self.usual(column, Unit::Money));
            }
            TransferFeature::Cents if value.is_nan() => {
                return self.of_plain_amount(self.column_named("amount"));
            }
            TransferFeature::Cents if value == 0.0 => {
                ("digits", "the amount", "is a whole number".to_owned())
            }
            TransferFeature::Cents => {
                let digits = format!("{:03.0}", 10.0 * value);
                ("digits", "the amount", format!("ends in .{}", digits.strip_suffix('0').unwrap_or(&digits)))
            }
            TransferFeature::AmountIsRound if value >= 0.5 => {
                ("digits", "the amount", "is a round figure".to_owned())
            }
            TransferFeature::AmountIsRound => ("digits", "the amount", "is no round figure".to_owned()),
            TransferFeature::HourOfDay | TransferFeature::DayOfWeek if value.is_nan() => {
                ("hour", "its time", "is not known".to_owned())
            }
            TransferFeature::HourOfDay => {
                ("hour", "it", format!("was made between {value:02.0}:00 and {:02.0}:00", value + 1.0))
            }
            TransferFeature::DayOfWeek => {
                ("day", "it", format!("was made on a {}", DAYS[value as usize % 7]))
            }
            TransferFeature::SelfTransfer if value >= 0.5 => {
                ("itself", "it", "went back to its own account".to_owned())
            }
            TransferFeature::SelfTransfer => ("itself", "it", "went from one account to another".to_owned()),
        };
        Statement::new("", fact, subject, predicate).against(self.how_common(column))
    }

    fn of_pattern(&self, feature: PatternFeature, column: usize) -> Statement {
        let value = self.value(column);
        let predicate = match (feature.measure, value == 0.0) {
            (PatternMeasure::CycleHops, true) => "closes no cycle of money".to_owned(),
            (PatternMeasure::CycleHops, false) => {
                format!("closes a cycle in which money returns after {}", how_many(value, "hop"))
            }
            (PatternMeasure::GoBetweens, true) => "has no part in forwarding one source's money".to_owned(),
            (PatternMeasure::GoBetweens, false) => {
                format!("has a part in moving one source's money through {}", how_many(value, "go-between"))
            }
            (PatternMeasure::PassThroughDepth, true) => "handles no sum that was just passed on".to_owned(),
            (PatternMeasure::PassThroughDepth, false) => {
                format!("handles a sum that had just passed through {}", how_many(value, "account"))
            }
        };
        let Measure { about, fact, .. } = self.measure(column);
        Statement::new(about, fact, "it", predicate).against(self.usual(column, Unit::Count))
    }

    /// Whichever value a feature asks about, the reader wants to know the one that the row has.
    fn of_category(&self, category: &str, asked: &str, column: usize) -> Statement {
        let says = |predicate: String| {
            Statement::new(category, VALUE, format!("its {}", self.words.column_noun(category)), predicate)
        };
        let Some(own) = self.inputs.data.text(category).map(|texts| texts.get(self.node.index())) else {
            let not = if self.value(column) == 1.0 { "" } else { "not " };
            return says(format!("is {not}{asked}")).against(self.how_common(column));
        };
        let is_own = |feature: &Feature| matches!(feature, Feature::Category { column, value } if column == category && value == own);
        let usual = self.column_where(is_own).and_then(|own| self.how_common(own));
        says(if categories::is_missing(own) { "is blank".to_owned() } else { format!("is \"{own}\"") })
            .against(usual)
    }

    fn of_difference(&self, pair: &[String; 2], column: usize) -> Statement {
        let [first, second] = pair.each_ref().map(|name| self.words.column_noun(name));
        let [one, other] = pair
            .each_ref()
            .map(|name| self.inputs.data.text(name).map_or("", |texts| texts.get(self.node.index())));
        let (subject, predicate) = match self.value(column) {
            0.5.. => (format!("its {first}, {one},"), format!("differs from its {second}, {other}")),
            ..0.5 => (format!("its {first}"), format!("is the same as its {second}")),
            _ => (format!("its {first} or its {second}"), "is blank".to_owned()),
        };
        // Three columns of countries give three pairs, of which two differ together.
        let mut values = [one, other];
        values.sort_unstable();
        let evidence = Some(twox_hash::XxHash3_64::oneshot(values.join("\n").as_bytes()));
        let statement = Statement::new(pair.join(" "), "difference", subject, predicate);
        Statement { evidence, ..statement }.against(self.how_common(column))
    }

    /// `this customer's signup date was 11 hours earlier`.
    fn of_age(&self, date: &str, column: usize) -> Statement {
        let (owner, name) = match date.split_once('_') {
            Some(("sender", name)) => (format!("this {}'s", self.words.sender), name),
            Some(("receiver", name)) => (format!("this {}'s", self.words.receiver), name),
            _ => ("its".to_owned(), date),
        };
        let noun = self.words.column_noun(name);
        let endings = [" at", " on", " date", " time", " timestamp"];
        let event = endings.iter().find_map(|ending| noun.strip_suffix(ending)).unwrap_or(&noun);
        let says = |predicate: String| {
            Statement::new(date, AGE, format!("{owner} {} date", event.replace(' ', "-")), predicate)
        };
        if self.value(column).is_nan() {
            return says(format!("is blank, or not before this {}", self.words.transfer))
                .against(self.how_common(column));
        }
        // Two dates that are the same moment are one fact. No row's number is so high.
        let evidence = Some(u64::MAX - u64::from(self.row[column].to_bits()));
        let statement = says(format!("was {} earlier", self.shown(column, Unit::Days)));
        // Of those, a plain name such as `signup` speaks before `valid from`.
        Statement { evidence, is_obscure: event.contains(' '), ..statement }
            .against(self.usual(column, Unit::Days))
    }

    fn of_account(&self, statistic: AccountStatistic, column: usize) -> Statement {
        let AccountStatistic { side, fact, unit, noun, predicate } = statistic;
        let name = self.columns[column].0.as_str();
        let value = self.value(column);
        let counts = |side: &str| self.column_named(&format!("{side}_count"));
        // What rests on too few transfers says only how few they are.
        let needed = match name.rsplit('_').next() {
            Some("count") => 0.0,
            Some("spread") => LEAST_FOR_A_SPREAD,
            Some("span" | "gap" | "share" | "partner") => 2.0,
            _ => 1.0,
        };
        let sides = match (side, fact) {
            ("", "passing on" | "holding") => vec!["sent", "received"],
            _ => vec![side],
        };
        let needed = if side.is_empty() { 1.0 } else { needed };
        if let Some(few) = sides.into_iter().filter_map(counts).find(|&counts| self.value(counts) < needed) {
            return self.statement(few);
        }
        let says = |predicate: String| Statement::new(side, fact, "it", predicate);
        if value.is_nan() {
            return says(format!("has no {noun}")).against(self.how_common(column)).obscure();
        }
        if predicate.is_empty() {
            let statement =
                Statement::new(side, fact, format!("its {noun}"), format!("is {}", self.shown(column, unit)));
            return statement.against(self.usual(column, unit));
        }
        let show = |value: f64| match (fact, unit) {
            ("count", _) => how_many(value, "transfer"),
            ("itself", _) => how_many(value, "time"),
            // The search for cycles has a budget.
            ("cycle", _) if name != "cycles_of_2" && value > 0.0 => {
                format!("at least {}", how_many(value, "cycle"))
            }
            ("cycle", _) if name != "cycles_of_2" => "no known cycle".to_owned(),
            (_, Unit::Count) => how_many(value, "account"),
            ("holding", _) => {
                format!(
                    "{} {}",
                    self.words.show(value.abs(), unit),
                    if value < 0.0 { "before" } else { "after" }
                )
            }
            _ => self.words.show(value, unit),
        };
        let usual = match fact {
            "holding" => self.peers.typical(column, self.row[column], show),
            _ => self.usual(column, unit),
        };
        let statement = says(predicate.replace("{}", &show(value))).against(usual);
        if name.ends_with("spread") { statement.obscure() } else { statement }
    }
}
