//! Which rows a filter lets through.

use super::expression::{Comparison, Expression, Filter, FilterError, Operand};
use super::tokens::Operator;
use crate::data::TransferId;
use crate::graph::Node;
use crate::investigate::column::{Column, Value};
use crate::investigate::investigation::Investigation;
use crate::text::{amount, money, tidy};
use rayon::prelude::*;
use std::borrow::Cow;
use std::cmp::Ordering;

impl Filter {
    /// A copy for which all slow work on this data is done. Only such a one can say what it accepts.
    pub fn prepared(&self, investigation: &Investigation) -> Self {
        self.columns().into_iter().for_each(|column| column.prepare(investigation));
        let mut filter = self.clone();
        filter.expression.fill_windows(investigation);
        filter
    }

    #[inline]
    pub fn accepts(&self, investigation: &Investigation, node: Node) -> bool {
        self.expression.accepts(investigation, node)
    }

    /// The columns and windows that decide about a row, each by its name and with its value there.
    pub fn deciding_values(&self, investigation: &Investigation, node: Node) -> Vec<(String, String)> {
        let mut values = Vec::new();
        let of_column = |column: Column| {
            let shown =
                Some(column.show(investigation, node)).filter(|shown| !["", "–"].contains(&shown.as_str()));
            let shown = match (shown, investigation.data().transfer_ledger()) {
                (_, Some(ledger)) if column == Column::Amount => {
                    let transfer = TransferId::of_node(node);
                    let worth = ledger.worth(transfer).map(|worth| money(worth, ledger.common_currency()));
                    worth.or_else(|| ledger.show_amount(transfer))
                }
                (shown, _) => shown,
            };
            (column.name(investigation), shown.unwrap_or_else(|| "blank".to_owned()))
        };
        for part in self.prepared(investigation).expression.deciding(investigation, node) {
            let own = match part {
                Expression::Window(window) => {
                    let value = window.values.get(node.index()).map_or(f64::NAN, |value| tidy(*value));
                    vec![(self.text[window.span.clone()].to_owned(), amount(value))]
                }
                other => other.columns().into_iter().map(of_column).collect(),
            };
            for value in own {
                values.extend((!values.contains(&value)).then_some(value));
            }
        }
        values
    }

    /// All that it reads.
    pub fn columns(&self) -> Vec<Column> {
        self.expression.columns()
    }

    /// Refuses `column = text` where no row has that text, and `column in (…)` where no row has any of them.
    /// It goes through all rows, as parsing does not.
    pub fn check_values(&self, investigation: &Investigation) -> Result<(), FilterError> {
        for alternatives in self.expression.comparisons() {
            let [Comparison { column, operator: Operator::Equal, operand: Operand::Text(wanted), span }, ..] =
                alternatives
            else {
                continue;
            };
            let is_of_data = matches!(
                column,
                Column::Id
                    | Column::Sender
                    | Column::Receiver
                    | Column::Step
                    | Column::Text(_)
                    | Column::Derived(..)
            );
            if !is_of_data
                || wanted.is_empty()
                || investigation
                    .data()
                    .par_nodes()
                    .any(|node| alternatives.iter().any(|one| one.holds(investigation, node)))
            {
                continue;
            }
            let hint = closest_value(investigation, *column, wanted)
                .map(|value| format!("; did you mean {value:?}?"));
            let cause = format!(
                "no row has the {} {wanted:?}{}{}",
                column.name(investigation),
                if alternatives.len() > 1 { ", nor any of the others" } else { "" },
                hint.unwrap_or_default()
            );
            return Err(FilterError { filter: self.text.clone(), span: span.clone(), cause });
        }
        Ok(())
    }
}

fn closest_value<'a>(investigation: &'a Investigation, column: Column, wanted: &str) -> Option<Cow<'a, str>> {
    let sample = investigation.data().nodes().step_by(investigation.data().node_count().div_ceil(100_000));
    let texts = sample.filter_map(|node| {
        if let Value::Text(text) = column.value(investigation, node) { Some(text) } else { None }
    });
    let wanted = wanted.to_lowercase();
    let likeness = |text: &str| match text.split_once(':') {
        Some((_, number)) if number == wanted => 1.0,
        _ => strsim::jaro(&text.to_lowercase(), &wanted),
    };
    let scored =
        hashbrown::HashSet::<Cow<str>>::from_iter(texts).into_iter().map(|text| (likeness(&text), text));
    scored
        .filter(|(likeness, _)| *likeness > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)))
        .map(|(_, text)| text)
}

impl Expression {
    fn accepts(&self, investigation: &Investigation, node: Node) -> bool {
        match self {
            Self::Everything => true,
            Self::All(parts) => parts.iter().all(|part| part.accepts(investigation, node)),
            Self::Any(parts) => parts.iter().any(|part| part.accepts(investigation, node)),
            Self::Not(inner) => !inner.accepts(investigation, node),
            Self::Compare(comparison) => comparison.holds(investigation, node),
            Self::OneOf(alternatives) => alternatives.iter().any(|one| one.holds(investigation, node)),
            Self::Window(window) => {
                // Sums are differences of running totals, and carry their rounding.
                let value = window.values.get(node.index()).map(|value| (value * 1e6).round() / 1e6);
                window.operator.holds_for(value.and_then(|value| value.partial_cmp(&window.limit)))
            }
        }
    }

    /// The comparisons that give it its outcome for this row: of an `or` that holds, those that hold.
    fn deciding(&self, investigation: &Investigation, node: Node) -> Vec<&Self> {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                let outcome = self.accepts(investigation, node);
                let agreeing = parts.iter().filter(|part| part.accepts(investigation, node) == outcome);
                agreeing.flat_map(|part| part.deciding(investigation, node)).collect()
            }
            Self::Not(inner) => inner.deciding(investigation, node),
            single => vec![single],
        }
    }

    fn columns(&self) -> Vec<Column> {
        let of = |comparison: &Comparison| match comparison.operand {
            Operand::Column(other, _) => vec![comparison.column, other],
            _ => vec![comparison.column],
        };
        self.comparisons().into_iter().flatten().flat_map(of).collect()
    }

    fn fill_windows(&mut self, investigation: &Investigation) {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                parts.iter_mut().for_each(|part| part.fill_windows(investigation))
            }
            Self::Not(inner) => inner.fill_windows(investigation),
            Self::Window(window) if window.filled_for == Some(investigation.opened.digest) => {}
            Self::Window(window) => {
                window.filled_for = Some(investigation.opened.digest);
                window.values = window.window.values(investigation.data(), |transfer| {
                    window.condition.accepts(investigation, transfer)
                })
            }
            Self::Everything | Self::Compare(_) | Self::OneOf(_) => {}
        }
    }

    /// Those of one `in (…)` stand together.
    fn comparisons(&self) -> Vec<&[Comparison]> {
        match self {
            Self::Everything | Self::Window(_) => Vec::new(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::comparisons).collect(),
            Self::Not(inner) => inner.comparisons(),
            Self::Compare(comparison) => vec![std::slice::from_ref(comparison)],
            Self::OneOf(alternatives) => vec![alternatives],
        }
    }
}

impl Comparison {
    fn holds(&self, investigation: &Investigation, node: Node) -> bool {
        let among_several = match (&self.operand, self.operator) {
            (Operand::Text(wanted), Operator::Equal | Operator::Unequal) => {
                self.column.has_value(investigation, node, wanted)
            }
            (&Operand::Number(number), Operator::Equal | Operator::Unequal)
                if self.column == Column::Finding && number >= 1.0 =>
            {
                Some(
                    investigation
                        .signals
                        .patterns
                        .places_of(investigation.data(), node)
                        .contains(&(number as u32 - 1)),
                )
            }
            _ => None,
        };
        if let Some(has_it) = among_several {
            return has_it == (self.operator == Operator::Equal);
        }
        let value = match self.column.value(investigation, node) {
            // Money that no rate converts must not slip past every rule.
            Value::Money(amount) if amount.is_nan() && self.column == Column::Amount => {
                Column::WrittenAmount.value(investigation, node)
            }
            value => value,
        };
        let order = match (value, &self.operand) {
            (Value::Text(text), Operand::Text(wanted)) => self.order_texts(&text, wanted),
            (Value::Time(clock, time), Operand::Text(wanted)) => self.order_texts(&clock.show(time), wanted),
            (value, Operand::Number(wanted)) if wanted.is_nan() => {
                value.number().is_some_and(f64::is_nan).then_some(Ordering::Equal)
            }
            // A feature has single precision, and must equal the number that it is printed as.
            (Value::Number(number), Operand::Number(wanted)) => number.partial_cmp(&(*wanted as f32)),
            (value, Operand::Number(wanted)) => value.number().and_then(|number| number.partial_cmp(wanted)),
            (Value::Time(_, time), Operand::Period(period)) if period.contains(&time) => {
                Some(Ordering::Equal)
            }
            (Value::Time(_, time), Operand::Period(period)) => time.partial_cmp(&period.start),
            (value, Operand::Column(other, factor)) => match (value, other.value(investigation, node)) {
                (Value::Text(text), Value::Text(other)) => self.order_texts(&text, &other),
                (Value::Time(_, time), Value::Time(_, other)) => time.partial_cmp(&other),
                (value, other) => {
                    let numbers = value.number().zip(other.number());
                    numbers
                        .and_then(|(number, other)| (number as f32).partial_cmp(&((factor * other) as f32)))
                }
            },
            _ => None,
        };
        self.operator.holds_for(order)
    }

    fn order_texts(&self, text: &str, wanted: &str) -> Option<Ordering> {
        match self.operator {
            Operator::Contains => contains(text, wanted).then_some(Ordering::Equal),
            Operator::Equal | Operator::Unequal if self.column == Column::Id => Some(text.cmp(wanted)),
            _ if text.eq_ignore_ascii_case(wanted)
                || (!wanted.is_ascii() && text.to_lowercase() == wanted.to_lowercase()) =>
            {
                Some(Ordering::Equal)
            }
            Operator::Equal | Operator::Unequal => None,
            _ => {
                let as_numbers = || text.parse::<f64>().ok()?.partial_cmp(&wanted.parse().ok()?);
                as_numbers().or(Some(text.cmp(wanted)))
            }
        }
    }
}

/// Whatever the case of the letters.
pub fn contains(text: &str, part: &str) -> bool {
    if !part.is_ascii() {
        return text.to_lowercase().contains(&part.to_lowercase());
    }
    part.is_empty()
        || text.as_bytes().windows(part.len()).any(|own| own.eq_ignore_ascii_case(part.as_bytes()))
}
