//! ```text
//! window = ("count" "(" | "sum" "(" | "distinct" "(" ENTITY ",") group ["in" SPAN] ["where" any] ")" OPERATOR NUMBER
//! group  = "sent" | "received" | "same" ENTITY
//! ```

use super::expression::{Expression, WindowComparison};
use super::operands;
use super::parse::{Parser, closest_name, is_text};
use super::tokens::{Operator, SyntaxError, Token, TokenKind};
use super::window::{Group, Measure, Window};
use crate::data::{Clock, Entity, Ledger, TimeSpan};
use crate::investigate::column::Column;
use crate::investigate::entities::entity_named;

pub const FUNCTIONS: [&str; 3] = ["count", "sum", "distinct"];

impl Parser<'_> {
    /// What follows one of the functions and its bracket.
    pub(super) fn window(&mut self, name: &Token, depth: usize) -> Result<Expression, SyntaxError> {
        let refusal = |cause: &str| Err((name.span.clone(), cause.to_owned()));
        let ledger = match self.investigation.data().ledger() {
            _ if self.is_in_window => return refusal("`count`, `sum` and `distinct` cannot be nested"),
            None => return refusal("this data has no transfers to count or to sum"),
            Some(ledger) if name.text == "sum" && ledger.amounts.is_none() => {
                return refusal("this data has no amounts to sum");
            }
            Some(ledger) => ledger,
        };
        let mut counted = None;
        if name.text == "distinct" {
            counted = Some(self.entity(ledger)?);
            self.take(|kind| kind == TokenKind::Comma).ok_or_else(|| {
                self.fault("a comma is expected here, as in `distinct(sender, same COLUMN in 1d)`")
            })?;
        }
        let group = self.group(ledger)?;
        let span = self.take_word("in").then(|| self.span(ledger)).transpose()?;
        let mut condition = Expression::Everything;
        if self.take_word("where") {
            let mut inner =
                Parser { columns: Column::of_transfers(self.investigation), is_in_window: true, ..*self };
            condition = inner.any(depth + 1)?;
            self.tokens = inner.tokens;
        }
        let close = self
            .take(|kind| kind == TokenKind::Close)
            .ok_or_else(|| self.fault("`in`, `where` or `)` is expected here"))?;
        let fault = self.fault("a comparison with a number is expected here, such as `>= 3`");
        let operator =
            self.take(|kind| matches!(kind, TokenKind::Operator(operator) if operator != Operator::Contains));
        let limit = self.take(is_text).and_then(|word| operands::plain_number(&word.text));
        let (Some(&Token { kind: TokenKind::Operator(operator), .. }), Some(limit)) = (operator, limit)
        else {
            return Err(fault);
        };
        let measure = match counted {
            Some(entity) => Measure::Distinct(entity),
            None if name.text == "sum" => Measure::Sum(condition.required_texts()),
            None => Measure::Count,
        };
        let window = Window::new(measure, group, span);
        let span = name.span.start..close.span.end;
        let comparison = WindowComparison {
            window,
            span,
            condition,
            operator,
            limit,
            values: Default::default(),
            filled_for: None,
        };
        Ok(Expression::Window(Box::new(comparison)))
    }

    fn group(&mut self, ledger: &Ledger) -> Result<Group, SyntaxError> {
        if self.take_word("sent") {
            Ok(Group { entity: Entity::sender(), follows_money: true })
        } else if self.take_word("received") {
            Ok(Group { entity: Entity::receiver(), follows_money: true })
        } else if self.take_word("same") {
            Ok(Group { entity: self.entity(ledger)?, follows_money: false })
        } else {
            Err(self.fault("`sent`, `received` or `same COLUMN` is expected here, as in `count(sent in 7d)`"))
        }
    }

    fn entity(&mut self, ledger: &Ledger) -> Result<Entity, SyntaxError> {
        let name =
            self.take(is_text).ok_or_else(|| self.fault("a column of the transfers is expected here"))?;
        entity_named(&name.text, ledger, &self.investigation.opened.options.mapping).ok_or_else(|| {
            let known =
                Vec::from_iter(self.investigation.entities_with_parties().iter().map(Entity::to_string));
            let hint = closest_name(known.iter().cloned(), &name.text)
                .unwrap_or_else(|| format!("; they name {}", known[..known.len().min(12)].join(", ")));
            (name.span.clone(), format!("the transfers name no {:?}{hint}", name.text))
        })
    }

    fn span(&mut self, ledger: &Ledger) -> Result<TimeSpan, SyntaxError> {
        let fault = self.fault("a span such as 10m, 1h or 7d is expected here; without `in`, it is all time");
        let span = self.take(is_text).and_then(|word| word.text.parse::<TimeSpan>().ok());
        span.filter(|span| span.length > 0.0 && [Clock::Calendar, ledger.clock()].contains(&span.clock))
            .ok_or(fault)
    }
}
