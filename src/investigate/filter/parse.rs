//! ```text
//! any  = all { "or" all }
//! all  = term { "and" term }
//! term = "not" term | "(" any ")" | COLUMN OPERATOR OPERAND | COLUMN ["not"] "in" "(" OPERAND { "," OPERAND } ")"
//!      | window | "flagged" | "is_new" | PART-OF-AN-ID
//! ```

use super::expression::{Comparison, Expression, Filter, FilterError, Operand};
use super::operands;
use super::parse_window::FUNCTIONS;
use super::tokens::{self, Operator, SyntaxError, Token, TokenKind};
use crate::data::canonical_id;
use crate::features::history;
use crate::investigate::column::Column;
use crate::investigate::investigation::Investigation;

const MOST_NESTING: usize = 32;
const MOST_TOKENS: usize = 2000;

pub(super) struct Parser<'a> {
    pub investigation: &'a Investigation,
    /// Those not yet read.
    pub tokens: &'a [Token],
    pub end: usize,
    /// Those that can be named: the rows' own, or inside a window those of transfers.
    pub columns: Vec<Column>,
    pub is_in_window: bool,
}

pub fn parse(text: &str, investigation: &Investigation) -> Result<Filter, FilterError> {
    match expression(text, investigation) {
        Ok(expression) => Ok(Filter { text: text.to_owned(), expression }),
        Err((span, cause)) => Err(FilterError { filter: text.to_owned(), span, cause }),
    }
}

fn expression(text: &str, investigation: &Investigation) -> Result<Expression, SyntaxError> {
    let tokens = tokens::split(text)?;
    if tokens.is_empty() {
        return Ok(Expression::default());
    } else if let Some(surplus) = tokens.get(MOST_TOKENS) {
        return Err((
            surplus.span.clone(),
            format!("the filter is longer than the limit of {MOST_TOKENS} words"),
        ));
    }
    let mut parser = Parser {
        investigation,
        tokens: &tokens,
        end: text.len(),
        columns: Column::all(investigation),
        is_in_window: false,
    };
    let filter = parser.any(0)?;
    match parser.tokens.first() {
        None => Ok(filter),
        Some(Token { kind: TokenKind::Close, .. }) => Err(parser.fault("this bracket was never opened")),
        Some(_) => Err(parser.fault("`and` or `or` is expected here")),
    }
}

impl<'a> Parser<'a> {
    pub fn fault(&self, cause: impl Into<String>) -> SyntaxError {
        (self.tokens.first().map_or(self.end..self.end, |token| token.span.clone()), cause.into())
    }

    pub fn take(&mut self, wanted: impl Fn(TokenKind) -> bool) -> Option<&'a Token> {
        self.tokens.first().filter(|token| wanted(token.kind))?;
        self.tokens.split_off_first()
    }

    fn list(
        &mut self,
        separator: TokenKind,
        part: impl Fn(&mut Self) -> Result<Expression, SyntaxError>,
    ) -> Result<Vec<Expression>, SyntaxError> {
        let mut parts = vec![part(self)?];
        while self.take(|kind| kind == separator).is_some() {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    pub fn any(&mut self, depth: usize) -> Result<Expression, SyntaxError> {
        self.list(TokenKind::Or, |parser| {
            parser.list(TokenKind::And, |parser| parser.term(depth)).map(Expression::All)
        })
        .map(Expression::Any)
    }

    fn term(&mut self, depth: usize) -> Result<Expression, SyntaxError> {
        if depth > MOST_NESTING {
            return Err(self.fault(format!("the filter is nested deeper than the limit of {MOST_NESTING}")));
        } else if self.take(|kind| kind == TokenKind::Not).is_some() {
            return Ok(Expression::Not(Box::new(self.term(depth + 1)?)));
        } else if let Some(open) = self.take(|kind| kind == TokenKind::Open) {
            let inner = self.any(depth + 1)?;
            return self
                .take(|kind| kind == TokenKind::Close)
                .map(|_| inner)
                .ok_or((open.span.clone(), "this bracket is never closed".to_owned()));
        }
        let name =
            self.take(is_text).ok_or_else(|| self.fault("a column or a part of an id is expected here"))?;
        if name.kind == TokenKind::Word
            && FUNCTIONS.contains(&name.text.as_str())
            && self.take(|kind| kind == TokenKind::Open).is_some()
        {
            return self.window(name, depth);
        }
        if name.kind == TokenKind::Word
            && self.tokens.first().is_some_and(|next| next.kind == TokenKind::Open)
        {
            return Err((
                name.span.clone(),
                format!("there is no function {:?}; there are only `count`, `sum` and `distinct`", name.text),
            ));
        }
        let column = Column::named_among(&self.columns, self.investigation, &name.text);
        let no_column =
            |parser: &Self| (name.span.clone(), not_among(&parser.columns, parser.investigation, &name.text));
        let is_negated = matches!(self.tokens, [not, next, ..] if not.kind == TokenKind::Not && next.text.eq_ignore_ascii_case("in"));
        self.tokens = &self.tokens[usize::from(is_negated)..];
        if self.take_word("in") {
            let one_of = self.one_of(column.ok_or_else(|| no_column(self))?)?;
            return Ok(if is_negated { Expression::Not(Box::new(one_of)) } else { one_of });
        }
        let Some(&Token { kind: TokenKind::Operator(operator), .. }) =
            self.take(|kind| matches!(kind, TokenKind::Operator(_)))
        else {
            let compare =
                |column, operator, operand| Comparison { column, operator, operand, span: name.span.clone() };
            return match column.filter(|_| name.kind == TokenKind::Word) {
                Some(column) if column.is_flag() => {
                    Ok(Expression::Compare(compare(column, Operator::Equal, Operand::Number(1.0))))
                }
                Some(_) => Err(self.fault(format!("a comparison is expected, as in `{} = …`", name.text))),
                None if self.is_in_window => {
                    Err(self.fault("a comparison is expected, as in `amount > 9000`"))
                }
                None => {
                    let part = Operand::Text(canonical_id(&name.text).into_owned());
                    let searched = [Column::Id, Column::Sender, Column::Receiver];
                    let searched = &searched
                        [..if self.investigation.data().transfer_ledger().is_some() { 3 } else { 1 }];
                    let search = |&column: &Column| {
                        Expression::Compare(compare(column, Operator::Contains, part.clone()))
                    };
                    Ok(Expression::Any(searched.iter().map(search).collect()))
                }
            };
        };
        let column = column.ok_or_else(|| no_column(self))?;
        // A date with its time, `today - 7d` and `3 * amount` are several words.
        let words: Vec<&Token> = std::iter::from_fn(|| self.take(is_text)).collect();
        let (Some(first), Some(last)) = (words.first(), words.last()) else {
            return Err(self.fault("a value is expected here"));
        };
        let span = first.span.start..last.span.end;
        match operands::read(self.investigation, &self.columns, column, operator, &words) {
            Ok(operand) => Ok(Expression::Compare(Comparison { column, operator, operand, span })),
            Err(_)
                if !words.get(1).is_some_and(|word| word.text.starts_with(['+', '-']))
                    && operands::read(self.investigation, &self.columns, column, operator, &words[..1])
                        .is_ok() =>
            {
                Err((
                    words[1].span.clone(),
                    "`and` or `or` is expected here, or quotes around the value".to_owned(),
                ))
            }
            Err(cause) => Err((span, cause)),
        }
    }

    pub fn take_word(&mut self, word: &str) -> bool {
        self.tokens.first().is_some_and(|token| token.text.eq_ignore_ascii_case(word))
            && self.take(|kind| kind == TokenKind::Word).is_some()
    }

    /// What follows `COLUMN in`.
    fn one_of(&mut self, column: Column) -> Result<Expression, SyntaxError> {
        self.take(|kind| kind == TokenKind::Open)
            .ok_or_else(|| self.fault("values in brackets are expected here, as in `in (DE, FR)`"))?;
        let mut comparisons = Vec::new();
        loop {
            let word = self.take(is_text).ok_or_else(|| self.fault("a value is expected here"))?;
            // No column is offered, since each word here is a value.
            let operand = operands::read(self.investigation, &[], column, Operator::Equal, &[word])
                .map_err(|cause| (word.span.clone(), cause))?;
            comparisons.push(Comparison {
                column,
                operator: Operator::Equal,
                operand,
                span: word.span.clone(),
            });
            if self.take(|kind| kind == TokenKind::Close).is_some() {
                return Ok(Expression::OneOf(comparisons));
            }
            self.take(|kind| kind == TokenKind::Comma)
                .ok_or_else(|| self.fault("a comma or `)` is expected here, or quotes around the value"))?;
        }
    }
}

pub(super) fn is_text(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::Word | TokenKind::Quoted)
}

pub fn no_such_column(investigation: &Investigation, name: &str) -> String {
    not_among(&Column::all(investigation), investigation, name)
}

/// For a name that is a column in other places.
fn why_absent(investigation: &Investigation, name: &str) -> Option<String> {
    let mut label_columns =
        investigation.opened.options.mapping.ledgers().filter_map(|table| table.label.get());
    let is_label_column = label_columns.any(|label| label.column.eq_ignore_ascii_case(name));
    let is_of_transfers = |column: Column| Column::of_transfers(investigation).contains(&column);
    let reason = match Column::named(investigation, name) {
        Some(column) if !is_of_transfers(column) => {
            "cannot be used inside `count`, `sum` or `distinct`, which read only a transfer's parties, time, amount and own columns"
        }
        Some(_) => return None,
        None if is_label_column => "was read as the labels; write `label = fraud` or `label = honest`",
        None if ["list", "listed_as"].contains(&name) => {
            "is a column only once there is a list; `txlens lists DATA --add FILE` adds one"
        }
        None if ["screened_name", "name_closeness"].contains(&name) => {
            "is a column only once a list has names"
        }
        None if name == "case" => "is a column only once there is a case",
        None => return None,
    };
    Some(format!("{name:?} {reason}"))
}

fn not_among(columns: &[Column], investigation: &Investigation, name: &str) -> String {
    let is_feature = investigation.data().transfer_ledger().is_some()
        && history::names_a_feature(investigation.data(), name);
    if is_feature {
        return format!(
            "{name:?} is computed only for the model, and filters cannot read it; `count(sent in 7d)` and the like look at history"
        );
    } else if let Some(reason) = why_absent(investigation, name) {
        return reason;
    } else if Column::named_among(&Column::of_transfers(investigation), investigation, name).is_some() {
        return format!(
            "{name:?} is a column of the transfers, and the rows here are accounts; write `count(sent where {name} …) >= 1`"
        );
    }
    let known = columns.iter().copied().chain(Column::derived(investigation));
    let hint = closest_name(known.map(|column| column.name(investigation)), name);
    format!("there is no column {name:?}{}", hint.unwrap_or_default())
}

/// `; did you mean amount?`, if one of the names is much like the given one.
pub(super) fn closest_name(names: impl Iterator<Item = String>, name: &str) -> Option<String> {
    let closest = names
        .map(|own| (strsim::jaro(&own.to_lowercase(), &name.to_lowercase()), own))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    closest
        .filter(|(likeness, _)| *likeness > 0.75)
        .map(|(_, own)| format!("; did you mean {}?", tokens::quoted(&own)))
}
