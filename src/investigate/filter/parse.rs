//! ```text
//! any  = all { "or" all }
//! all  = term { "and" term }
//! term = "not" term | "(" any ")" | COLUMN OPERATOR VALUE | "flagged" | PART-OF-AN-ID
//! ```

use super::tokens::{self, Fault, Kind, Token};
use super::{Filter, Literal, Operator};
use crate::data::canonical_id;
use crate::investigate::{Column, Desk};

const MOST_NESTING: usize = 32;
const MOST_TOKENS: usize = 2000;

struct Parser<'a> {
    desk: &'a Desk,
    /// Those not yet read.
    tokens: &'a [Token],
    end: usize,
}

pub fn parse(text: &str, desk: &Desk) -> Result<Filter, Fault> {
    let tokens = tokens::split(text)?;
    if tokens.is_empty() {
        return Ok(Filter::default());
    } else if let Some(surplus) = tokens.get(MOST_TOKENS) {
        return Err((
            surplus.span.clone(),
            format!("the filter is longer than the limit of {MOST_TOKENS} words"),
        ));
    }
    let mut parser = Parser { desk, tokens: &tokens, end: text.len() };
    let filter = parser.any(0)?;
    match parser.tokens.first() {
        None => Ok(filter),
        Some(Token { kind: Kind::Close, .. }) => Err(parser.fault("this bracket was never opened")),
        Some(_) => Err(parser.fault("`and` or `or` is expected here")),
    }
}

impl<'a> Parser<'a> {
    fn fault(&self, cause: impl Into<String>) -> Fault {
        (self.tokens.first().map_or(self.end..self.end, |token| token.span.clone()), cause.into())
    }

    fn take(&mut self, wanted: impl Fn(Kind) -> bool) -> Option<&'a Token> {
        self.tokens.first().filter(|token| wanted(token.kind))?;
        self.tokens.split_off_first()
    }

    fn list(
        &mut self,
        separator: Kind,
        part: impl Fn(&mut Self) -> Result<Filter, Fault>,
    ) -> Result<Vec<Filter>, Fault> {
        let mut parts = vec![part(self)?];
        while self.take(|kind| kind == separator).is_some() {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn any(&mut self, depth: usize) -> Result<Filter, Fault> {
        self.list(Kind::Or, |parser| parser.list(Kind::And, |parser| parser.term(depth)).map(Filter::All))
            .map(Filter::Any)
    }

    fn term(&mut self, depth: usize) -> Result<Filter, Fault> {
        if depth > MOST_NESTING {
            return Err(self.fault(format!("the filter is nested deeper than the limit of {MOST_NESTING}")));
        } else if self.take(|kind| kind == Kind::Not).is_some() {
            return Ok(Filter::Not(Box::new(self.term(depth + 1)?)));
        } else if let Some(open) = self.take(|kind| kind == Kind::Open) {
            let inner = self.any(depth + 1)?;
            return self
                .take(|kind| kind == Kind::Close)
                .map(|_| inner)
                .ok_or((open.span.clone(), "this bracket is never closed".to_owned()));
        }
        let name =
            self.take(is_text).ok_or_else(|| self.fault("a column or a part of an id is expected here"))?;
        let column = Column::named(self.desk, &name.text);
        let Some(&Token { kind: Kind::Operator(operator), .. }) =
            self.take(|kind| matches!(kind, Kind::Operator(_)))
        else {
            return match column.filter(|_| name.kind == Kind::Word) {
                Some(Column::Flagged) => Ok(Filter::Compare(
                    Column::Flagged,
                    Operator::Equal,
                    Literal { text: String::new(), number: 1.0 },
                )),
                Some(_) => Err(self.fault(format!("a comparison is expected, as in `{} = …`", name.text))),
                None => Ok(Filter::Compare(
                    Column::Id,
                    Operator::Contains,
                    Literal { text: canonical_id(&name.text).into_owned(), number: f32::NAN },
                )),
            };
        };
        let column = column.ok_or_else(|| (name.span.clone(), no_such_column(self.desk, &name.text)))?;
        let value = self.take(is_text).ok_or_else(|| self.fault("a value is expected here"))?;
        Ok(Filter::Compare(
            column,
            operator,
            literal(column, operator, &value.text).map_err(|cause| (value.span.clone(), cause))?,
        ))
    }
}

fn is_text(kind: Kind) -> bool {
    matches!(kind, Kind::Word | Kind::Quoted)
}

pub fn no_such_column(desk: &Desk, name: &str) -> String {
    let names = Column::all(desk).into_iter().map(|column| column.name(desk));
    let closest = names
        .map(|own| (strsim::jaro(&own.to_lowercase(), &name.to_lowercase()), own))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let hint = closest
        .filter(|(likeness, _)| *likeness > 0.75)
        .map(|(_, own)| format!("; did you mean {}?", super::quoted(&own)));
    format!("there is no column {name:?}{}", hint.unwrap_or_default())
}

fn literal(column: Column, operator: Operator, text: &str) -> Result<Literal, String> {
    let text = &*if column == Column::Id { canonical_id(text) } else { text.into() };
    let word = text.to_lowercase();
    let number = match word.as_str() {
        "true" | "yes" => Some(1.0),
        "false" | "no" => Some(0.0),
        "none" => Some(f32::NAN),
        _ => text.parse().ok(),
    };
    let text = match (column, word.as_str()) {
        (Column::Label, "illicit" | "1") => "fraud",
        (Column::Label, "licit" | "0") => "honest",
        (Column::Label, "none") => "unknown",
        (Column::Note | Column::Text(_), "none") => "",
        _ => text,
    };
    if column.is_numeric() && operator == Operator::Contains {
        Err("`~` searches text, and this column holds numbers".to_owned())
    } else if column.is_numeric() && number.is_none() {
        Err("a number is expected here, such as 0.9, or `none` for a missing one".to_owned())
    } else if !column.words().is_empty() && !column.words().contains(&text.to_lowercase().as_str()) {
        Err(format!("one of {} is expected here", column.words().join(", ")))
    } else {
        Ok(Literal { text: text.to_owned(), number: number.unwrap_or(f32::NAN) })
    }
}
