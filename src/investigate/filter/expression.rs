//! A parsed filter, and a mistake in one.

use std::fmt;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::tokens::Operator;
use super::window::Window;
use crate::array::Array;
use crate::investigate::column::Column;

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
    /// `country in (DE, FR)`, as a comparison with each.
    OneOf(Vec<Comparison>),
    Window(Box<WindowComparison>),
}

impl Expression {
    /// The texts that some column must equal in every row that passes, as `USD` in `currency = USD and amount > 5`.
    pub fn required_texts(&self) -> Vec<String> {
        match self {
            Self::All(parts) => parts.iter().flat_map(Self::required_texts).collect(),
            Self::Any(parts) if parts.len() == 1 => parts[0].required_texts(),
            Self::Compare(Comparison { operator: Operator::Equal, operand: Operand::Text(text), .. }) => {
                vec![text.clone()]
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct WindowComparison {
    pub window: Window,
    /// Where it stands, up to its closing bracket, in bytes.
    pub span: Range<usize>,
    /// Which transfers count.
    pub condition: Expression,
    pub operator: Operator,
    pub limit: f64,
    /// Empty until the filter is prepared.
    pub values: Array<f64>,
    /// The digest of the data that those belong to.
    pub filled_for: Option<u64>,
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
pub struct FilterError {
    pub filter: String,
    /// In bytes.
    pub span: Range<usize>,
    pub cause: String,
}

impl FilterError {
    /// Carets to print under the filter.
    pub fn pointer(&self) -> String {
        " ".repeat(self.filter[..self.span.start].width())
            + &"^".repeat(self.filter[self.span.clone()].width().max(1))
    }
}

impl fmt::Display for FilterError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.cause)?;
        if self.filter.len() <= 400 {
            write!(out, "\n  {}\n  {}", self.filter, self.pointer())
        } else {
            Ok(())
        }
    }
}

impl std::error::Error for FilterError {}
