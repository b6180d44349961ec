//! ```text
//! any  = all { "or" all }
//! all  = term { "and" term }
//! term = "not" term | "(" any ")" | COLUMN OPERATOR OPERAND | "flagged" | "is_new" | PART-OF-AN-ID
//! ```

use super::expression::{Comparison, Expression, Filter, Mistake, Operand};
use super::operands;
use super::tokens::{self, Fault, Kind, Operator, Token};
use crate::data::canonical_id;
use crate::investigate::column::Column;
use crate::investigate::desk::Desk;

const MOST_NESTING: usize = 32;
const MOST_TOKENS: usize = 2000;

struct Parser<'a> {
    desk: &'a Desk,
    /// Those not yet read.
    tokens: &'a [Token],
    end: usize,
}

pub fn parse(text: &str, desk: &Desk) -> Result<Filter, Mistake> {
    match expression(text, desk) {
        Ok(expression) => Ok(Filter { text: text.to_owned(), expression }),
        Err((span, cause)) => Err(Mistake { filter: text.to_owned(), span, cause }),
    }
}

fn expression(text: &str, desk: &Desk) -> Result<Expression, Fault> {
    let tokens = tokens::split(text)?;
    if tokens.is_empty() {
        return Ok(Expression::default());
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
        part: impl Fn(&mut Self) -> Result<Expression, Fault>,
    ) -> Result<Vec<Expression>, Fault> {
        let mut parts = vec![part(self)?];
        while self.take(|kind| kind == separator).is_some() {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn any(&mut self, depth: usize) -> Result<Expression, Fault> {
        self.list(Kind::Or, |parser| parser.list(Kind::And, |parser| parser.term(depth)).map(Expression::All))
            .map(Expression::Any)
    }

    fn term(&mut self, depth: usize) -> Result<Expression, Fault> {
        if depth > MOST_NESTING {
            return Err(self.fault(format!("the filter is nested deeper than the limit of {MOST_NESTING}")));
        } else if self.take(|kind| kind == Kind::Not).is_some() {
            return Ok(Expression::Not(Box::new(self.term(depth + 1)?)));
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
            let compare =
                |column, operator, operand| Comparison { column, operator, operand, span: name.span.clone() };
            return match column.filter(|_| name.kind == Kind::Word) {
                Some(column) if column.is_flag() => {
                    Ok(Expression::Compare(compare(column, Operator::Equal, Operand::Number(1.0))))
                }
                Some(_) => Err(self.fault(format!("a comparison is expected, as in `{} = …`", name.text))),
                None => {
                    let part = Operand::Text(canonical_id(&name.text).into_owned());
                    let searched = [Column::Id, Column::Sender, Column::Receiver];
                    let searched =
                        &searched[..if self.desk.data().transfer_ledger().is_some() { 3 } else { 1 }];
                    let search = |&column: &Column| {
                        Expression::Compare(compare(column, Operator::Contains, part.clone()))
                    };
                    Ok(Expression::Any(searched.iter().map(search).collect()))
                }
            };
        };
        let column = column.ok_or_else(|| (name.span.clone(), no_such_column(self.desk, &name.text)))?;
        // A date with its time, `today - 7d` and `3 * amount` are several words.
        let words: Vec<&Token> = std::iter::from_fn(|| self.take(is_text)).collect();
        let (Some(first), Some(last)) = (words.first(), words.last()) else {
            return Err(self.fault("a value is expected here"));
        };
        let span = first.span.start..last.span.end;
        match operands::read(self.desk, column, operator, &words) {
            Ok(operand) => Ok(Expression::Compare(Comparison { column, operator, operand, span })),
            Err(_) if operands::read(self.desk, column, operator, &words[..1]).is_ok() => Err((
                words[1].span.clone(),
                "`and` or `or` is expected here, or quotes around the value".to_owned(),
            )),
            Err(cause) => Err((span, cause)),
        }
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
        .map(|(_, own)| format!("; did you mean {}?", tokens::quoted(&own)));
    format!("there is no column {name:?}{}", hint.unwrap_or_default())
}
