//! A parsed filter, and which rows it lets through.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

use rayon::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::tokens::Operator;
use crate::graph::Node;
use crate::investigate::column::{Column, Value};
use crate::investigate::desk::Desk;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// As it was typed.
    pub text: String,
    pub(super) expression: Expression,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Expression {
    #[default]
    Everything,
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Not(Box<Expression>),
    Compare(Comparison),
}

#[derive(Clone, Debug)]
pub(super) struct Comparison {
    pub column: Column,
    pub operator: Operator,
    pub operand: Operand,
    /// Where the operand stands, in bytes.
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Operand {
    /// NaN stands for a missing value.
    Number(f64),
    /// A day, a minute or the like. A time in it is equal to it.
    Period(Range<f64>),
    Text(String),
    /// Another column, times a factor.
    Column(Column, f64),
}

#[derive(Clone, Debug)]
pub struct Mistake {
    pub filter: String,
    /// In bytes.
    pub span: Range<usize>,
    pub cause: String,
}

impl Mistake {
    /// Carets to print under the filter.
    pub fn pointer(&self) -> String {
        " ".repeat(self.filter[..self.span.start].width())
            + &"^".repeat(self.filter[self.span.clone()].width().max(1))
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.cause)?;
        if self.filter.len() <= 400 {
            write!(out, "\n  {}\n  {}", self.filter, self.pointer())
        } else {
            Ok(())
        }
    }
}

impl std::error::Error for Mistake {}

impl Filter {
    #[inline]
    pub fn accepts(&self, desk: &Desk, node: Node) -> bool {
        self.expression.accepts(desk, node)
    }

    /// All that it reads.
    pub fn columns(&self) -> Vec<Column> {
        let of = |comparison: &Comparison| match comparison.operand {
            Operand::Column(other, _) => vec![comparison.column, other],
            _ => vec![comparison.column],
        };
        self.expression.comparisons().into_iter().flat_map(of).collect()
    }

    /// Refuses `column = text` where no row has that text. It goes through all rows, as parsing does not.
    pub fn check_values(&self, desk: &Desk) -> Result<(), Mistake> {
        for comparison in self.expression.comparisons() {
            let Comparison { column, operator: Operator::Equal, operand: Operand::Text(wanted), span } =
                comparison
            else {
                continue;
            };
            let is_of_data = matches!(
                column,
                Column::Id | Column::Sender | Column::Receiver | Column::Step | Column::Text(_)
            );
            if !is_of_data
                || wanted.is_empty()
                || desk.data().par_nodes().any(|node| comparison.holds(desk, node))
            {
                continue;
            }
            let hint = closest_value(desk, *column, wanted).map(|value| format!("; did you mean {value:?}?"));
            let cause =
                format!("no row has the {} {wanted:?}{}", column.name(desk), hint.unwrap_or_default());
            return Err(Mistake { filter: self.text.clone(), span: span.clone(), cause });
        }
        Ok(())
    }
}

fn closest_value<'a>(desk: &'a Desk, column: Column, wanted: &str) -> Option<&'a str> {
    let sample = desk.data().nodes().step_by(desk.data().node_count().div_ceil(100_000));
    let texts = sample
        .filter_map(|node| if let Value::Text(text) = column.value(desk, node) { Some(text) } else { None });
    let wanted = wanted.to_lowercase();
    let likeness = |text: &str| match text.split_once(':') {
        Some((_, number)) if number == wanted => 1.0,
        _ => strsim::jaro(&text.to_lowercase(), &wanted),
    };
    let scored = hashbrown::HashSet::<&str>::from_iter(texts).into_iter().map(|text| (likeness(text), text));
    scored
        .filter(|(likeness, _)| *likeness > 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))
        .map(|(_, text)| text)
}

impl Expression {
    fn accepts(&self, desk: &Desk, node: Node) -> bool {
        match self {
            Self::Everything => true,
            Self::All(parts) => parts.iter().all(|part| part.accepts(desk, node)),
            Self::Any(parts) => parts.iter().any(|part| part.accepts(desk, node)),
            Self::Not(inner) => !inner.accepts(desk, node),
            Self::Compare(comparison) => comparison.holds(desk, node),
        }
    }

    fn comparisons(&self) -> Vec<&Comparison> {
        match self {
            Self::Everything => Vec::new(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::comparisons).collect(),
            Self::Not(inner) => inner.comparisons(),
            Self::Compare(comparison) => vec![comparison],
        }
    }
}

impl Comparison {
    fn holds(&self, desk: &Desk, node: Node) -> bool {
        let order = match (self.column.value(desk, node), &self.operand) {
            (Value::Text(text), Operand::Text(wanted)) => self.order_texts(text, wanted),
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
            (value, Operand::Column(other, factor)) => match (value, other.value(desk, node)) {
                (Value::Text(text), Value::Text(other)) => self.order_texts(text, other),
                (Value::Time(_, time), Value::Time(_, other)) => time.partial_cmp(&other),
                (value, other) => {
                    let numbers = value.number().zip(other.number());
                    numbers
                        .and_then(|(number, other)| (number as f32).partial_cmp(&((factor * other) as f32)))
                }
            },
            _ => None,
        };
        match self.operator {
            Operator::Equal | Operator::Contains => order == Some(Ordering::Equal),
            Operator::Unequal => order != Some(Ordering::Equal),
            Operator::Below => order.is_some_and(Ordering::is_lt),
            Operator::AtMost => order.is_some_and(Ordering::is_le),
            Operator::Above => order.is_some_and(Ordering::is_gt),
            Operator::AtLeast => order.is_some_and(Ordering::is_ge),
        }
    }

    fn order_texts(&self, text: &str, wanted: &str) -> Option<Ordering> {
        match self.operator {
            Operator::Contains => contains(text, wanted).then_some(Ordering::Equal),
            Operator::Equal | Operator::Unequal if self.column == Column::Id => Some(text.cmp(wanted)),
            _ if text.eq_ignore_ascii_case(wanted) => Some(Ordering::Equal),
            Operator::Equal | Operator::Unequal => None,
            _ => {
                let as_numbers = || text.parse::<f64>().ok()?.partial_cmp(&wanted.parse().ok()?);
                as_numbers().or(Some(text.cmp(wanted)))
            }
        }
    }
}

/// Whatever the case of ASCII letters.
pub fn contains(text: &str, part: &str) -> bool {
    part.is_empty()
        || text.as_bytes().windows(part.len()).any(|own| own.eq_ignore_ascii_case(part.as_bytes()))
}
