//! Statements about a transfer's amount, and about those before it. They give averages and ranges with the number of rows
//! behind them, and never a standard deviation.

use super::history::History;
use super::statement::{Narrator, PACE, Statement, VALUE};
use crate::data::{Entity, TransferId};
use crate::features::history::{Orientation, Series, Statistic};
use crate::features::sentences::{Unit, how_many};
use crate::statistics::mean;
use crate::text::count;

/// What a customer has paid so many times is what it usually pays.
const HABIT: usize = 5;
const AMOUNT: &str = "amount";

/// Those of a history that features count.
struct Amounts {
    all: Vec<f64>,
    /// `completed payment` and ` in USD`, where other rows are left out.
    row: String,
    unit: String,
}

impl Narrator<'_> {
    fn own_amount(&self) -> Option<f64> {
        self.inputs.data.timed_rows()?.worth(TransferId::of_node(self.node))
    }

    /// `column` has the amount, if the model does.
    pub(super) fn of_plain_amount(&self, column: Option<usize>) -> Statement {
        let says = |predicate: String| Statement::new(AMOUNT, VALUE, "the amount", predicate);
        let transfer = TransferId::of_node(self.node);
        let ledger = self.inputs.data.timed_rows();
        let written = ledger.filter(|ledger| ledger.written_amount(transfer).is_some());
        let usual = || column.and_then(|column| self.how_common(column));
        match (self.own_amount(), written) {
            (Some(amount), _) => {
                let usual = column.and_then(|column| self.typical(column, Unit::Money));
                says(format!("is {}", self.words.money(amount))).against(usual)
            }
            (None, Some(ledger)) => {
                says(format!("is in {}, a currency without a rate", ledger.unit(transfer))).against(usual())
            }
            (None, None) => says("is not known".to_owned()).against(usual()),
        }
    }

    fn earlier_amounts(&self, history: &History) -> Option<Amounts> {
        let earlier = self.earlier.as_ref()?;
        let ledger = earlier.ledger;
        let rows = earlier.within(history.rows.as_ref()?, history.feature.window);
        let completed = if rows.iter().any(|&row| ledger.has_failed(row)) { "completed " } else { "" };
        let is_in_common =
            |&row: &TransferId| ledger.worth(row).is_none() || ledger.unit(row) == ledger.common_currency();
        let are_in_one_currency = !ledger.common_currency().is_empty() && rows.iter().all(is_in_common);
        let unit = match rows.iter().any(|&row| ledger.worth(row).is_none()) {
            true if !are_in_one_currency => " of a known worth".to_owned(),
            true => format!(" in {}", ledger.common_currency()),
            false => String::new(),
        };
        let all = rows.iter().filter_map(|&row| ledger.feature_amount(row)).collect();
        Some(Amounts { all, row: format!("{completed}{}", self.words.transfer), unit })
    }

    /// The transfer's amount against a history. Whichever that is, the fact is that the amount is high or low.
    pub(super) fn of_amount(&self, history: &History) -> Statement {
        let History { feature, whose, within, .. } = history;
        let plain = || self.of_plain_amount(self.column_named(AMOUNT));
        let (Some(amount), Some(Amounts { all: amounts, row, unit })) =
            (self.own_amount(), self.earlier_amounts(history))
        else {
            return plain();
        };
        let is_against_last = feature.statistic == Statistic::AmountToLast;
        let other =
            if is_against_last { amounts.last().copied().unwrap_or(f64::NAN) } else { mean(&amounts) };
        if !(amount / other).is_normal() || amount / other < 0.0 {
            return plain().obscure();
        }
        let shown = self.words.money(other);
        let number = count(amounts.len());
        let earlier = if within.is_empty() { "earlier " } else { "" };
        let is_of_sender = feature.key == Entity::sender() && feature.orientation == Orientation::Same;
        let standard = match amounts.len() {
            1 => format!("the one {earlier}{row}{unit} {whose}{within}, of {shown}"),
            _ if is_against_last => format!("the last {row}{unit} {whose}, of {shown}"),
            HABIT.. if is_of_sender => {
                format!(
                    "what {} usually pays: {shown} on average, in {number} {earlier}{row}s{unit}{within}",
                    history.subject
                )
            }
            _ => format!("the average, {shown}, of the {number} {earlier}{row}s{unit} {whose}{within}"),
        };
        let ratio = match self.words.show(amount / other, Unit::Ratio).as_str() {
            _ if amount == other => "the same as".to_owned(),
            "1.0" | "1.00" => "close to".to_owned(),
            ratio => format!("{ratio} times"),
        };
        let subject = format!("the amount, {},", self.words.money(amount));
        let statement = Statement::new(AMOUNT, VALUE, subject, format!("is {ratio} {standard}"));
        if history.narrowing.is_empty() { statement } else { statement.obscure() }
    }

    pub(super) fn of_earlier_amounts(&self, history: &History) -> Statement {
        let History { feature, column, within, .. } = history;
        let says = |predicate: String| history.says(PACE, predicate);
        let Some(Amounts { all: amounts, row, unit }) = self.earlier_amounts(history) else {
            let rank = self.peers.rank(*column, self.row[*column]);
            return says(format!(
                "has a {} of {}{rank}",
                self.columns[*column].0,
                self.shown(*column, Unit::Number)
            ))
            .obscure();
        };
        let had = history.had(&(how_many(amounts.len() as f64, &row) + &unit)) + within;
        let money = |amount: f64| self.words.money(amount);
        let least = amounts.iter().copied().fold(f64::NAN, f64::min);
        let most = amounts.iter().copied().fold(f64::NAN, f64::max);
        let is_level = matches!(feature.statistic, Statistic::Total | Statistic::Mean);
        let is_rare = self.peers.share(|row| row[*column].is_nan()) > 0.5;
        let usual = (is_level || is_rare).then(|| self.usual(*column, Unit::Money)).flatten();
        match (&amounts[..], &feature.statistic) {
            ([], _) => says(had).obscure(),
            ([only], _) => says(format!("{had}, of {}", money(*only))).against(usual),
            (_, Statistic::Total) => {
                says(format!("{had}, of {} in all", money(amounts.iter().sum()))).against(usual)
            }
            (_, Statistic::Mean) => {
                says(format!("{had}, of {} on average", money(mean(&amounts)))).against(usual)
            }
            _ if least == most => says(format!("{had}, each of {}", money(most))).against(usual),
            (_, Statistic::DistinctAmounts) => {
                let distinct =
                    hashbrown::HashSet::<u64>::from_iter(amounts.iter().map(|amount| amount.to_bits()));
                says(format!("{had}, of {} different amounts", count(distinct.len()))).obscure()
            }
            _ => says(format!("{had}, of between {} and {}", money(least), money(most))).against(usual),
        }
    }

    /// A column against the customer's own mean. It is one fact with the column's value.
    pub(super) fn of_own_mean(&self, history: &History) -> Statement {
        let name = if let Series::Column(name) = &history.feature.series { name } else { AMOUNT };
        let rows = format!("the earlier {}s {}", self.words.transfer, history.whose);
        let difference = self.value(history.column);
        let size = self.words.show(difference.abs(), Unit::Number);
        let predicate = match (difference, self.column_named(name)) {
            (_, Some(own)) if difference.is_nan() => return self.statement(own),
            _ if difference.is_nan() => format!("cannot be compared with {rows}"),
            (0.0, _) => format!("equals the average of {rows}"),
            (..0.0, _) => format!("is {size} below the average of {rows}"),
            _ => format!("is {size} above the average of {rows}"),
        };
        let about = self.column_named(name).map_or(name.to_owned(), |own| self.measure(own).about);
        Statement::new(about, VALUE, format!("its {name}"), predicate).obscure()
    }
}
