//! The filter language of `/` and `--where`: `score > 0.9 and not (verdict = clear or 0x12ab)`.

mod parse;
mod tokens;

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

pub use parse::no_such_column;
use unicode_width::UnicodeWidthStr;

use super::{Column, Desk, Value};
use crate::graph::Node;

#[derive(Clone, Debug)]
pub enum Filter {
    /// With no parts, it lets everything through.
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Compare(Column, Operator, Literal),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Equal,
    Unequal,
    Below,
    AtMost,
    Above,
    AtLeast,
    Contains,
}

#[derive(Clone, Debug)]
pub struct Literal {
    text: String,
    /// NaN if the text is no number.
    number: f32,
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

impl Default for Filter {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

impl Filter {
    pub fn parse(text: &str, desk: &Desk) -> Result<Self, Mistake> {
        parse::parse(text, desk).map_err(|(span, cause)| Mistake { filter: text.to_owned(), span, cause })
    }

    pub fn accepts(&self, desk: &Desk, node: Node) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.accepts(desk, node)),
            Self::Any(parts) => parts.iter().any(|part| part.accepts(desk, node)),
            Self::Not(inner) => !inner.accepts(desk, node),
            Self::Compare(column, operator, literal) => {
                compare(*column, column.value(desk, node), *operator, literal)
            }
        }
    }
}

fn compare(column: Column, value: Value, operator: Operator, literal: &Literal) -> bool {
    let order = match value {
        Value::Number(number) if number.is_nan() && literal.number.is_nan() => Some(Ordering::Equal),
        Value::Number(number) => number.partial_cmp(&literal.number),
        Value::Text(text) if operator == Operator::Contains => {
            let wanted = literal.text.as_bytes();
            return wanted.is_empty()
                || text.as_bytes().windows(wanted.len()).any(|part| part.eq_ignore_ascii_case(wanted));
        }
        Value::Text(text)
            if column == Column::Id && matches!(operator, Operator::Equal | Operator::Unequal) =>
        {
            Some(text.cmp(&literal.text))
        }
        Value::Text(text) if text.eq_ignore_ascii_case(&literal.text) => Some(Ordering::Equal),
        Value::Text(text) => {
            let as_numbers = || text.parse::<f64>().ok()?.partial_cmp(&literal.text.parse().ok()?);
            let ordered =
                !literal.number.is_nan() && !matches!(operator, Operator::Equal | Operator::Unequal);
            ordered.then(as_numbers).flatten().or(Some(text.cmp(&literal.text)))
        }
    };
    match operator {
        Operator::Equal | Operator::Contains => order == Some(Ordering::Equal),
        Operator::Unequal => order != Some(Ordering::Equal),
        Operator::Below => order.is_some_and(Ordering::is_lt),
        Operator::AtMost => order.is_some_and(Ordering::is_le),
        Operator::Above => order.is_some_and(Ordering::is_gt),
        Operator::AtLeast => order.is_some_and(Ordering::is_ge),
    }
}

/// A name as the language needs it written.
pub fn quoted(name: &str) -> String {
    let is_word = !name.is_empty()
        && !name.contains(tokens::ends_word)
        && !["and", "or", "not"].contains(&name.to_lowercase().as_str());
    match ['"', '`', '\''].into_iter().find(|&quote| !name.contains(quote)) {
        Some(quote) if !is_word => format!("{quote}{name}{quote}"),
        _ => name.to_owned(),
    }
}

/// Where the word at the end of `text` begins, and what it could become.
pub fn completions(text: &str, desk: &Desk) -> (usize, Vec<String>) {
    let start = text.trim_end_matches(|c| !tokens::ends_word(c)).len();
    let earlier = tokens::split(&text[..start]).unwrap_or_default();
    let candidates: Vec<String> = match &earlier[..] {
        [.., name, last] if matches!(last.kind, tokens::Kind::Operator(_)) => Column::named(desk, &name.text)
            .iter()
            .flat_map(|column| column.words())
            .map(|&word| word.to_owned())
            .collect(),
        [.., before, _] if matches!(before.kind, tokens::Kind::Operator(_)) => {
            vec!["and".to_owned(), "or".to_owned()]
        }
        _ => Column::all(desk).into_iter().map(|column| column.name(desk)).collect(),
    };
    let begun = text[start..].to_lowercase();
    (
        start,
        candidates
            .iter()
            .filter(|name| name.to_lowercase().starts_with(&begun))
            .map(|name| if name == "and" || name == "or" { name.clone() } else { quoted(name) })
            .collect(),
    )
}
