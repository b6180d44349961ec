//! Which part of the graph is looked at.

use std::collections::BTreeSet;
use std::ops::Range;

use super::DrawnKind;
use crate::data::Clock;
use crate::graph::Direction;
use crate::investigate::filter::parse_time;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GraphFilter {
    /// `None` for the whole history.
    pub period: Option<Range<f64>>,
    /// The kinds of entity that the user has hidden, or shown although they are not usual.
    pub toggled_kinds: BTreeSet<usize>,
    /// One of a graph's relations. On a ledger, 0 is money, and the kinds of entity follow.
    pub relation: Option<usize>,
    /// The one way in which a ledger's money is followed.
    pub direction: Option<Direction>,
}

impl GraphFilter {
    pub fn shows_kind(&self, place: usize, kind: &DrawnKind) -> bool {
        match self.relation {
            Some(relation) => relation == place + 1,
            None => kind.is_usual != self.toggled_kinds.contains(&place),
        }
    }

    pub fn shows_money(&self) -> bool {
        self.relation.is_none_or(|relation| relation == 0)
    }
}

/// Reads `2024-03`, `2024-03-01 to 2024-03-10`, `from today - 7d` or `to 2024-03`. Nothing is the whole history.
pub fn parse_period(text: &str, clock: Clock, now: f64) -> Result<Option<Range<f64>>, String> {
    let text = format!(" {} ", text.trim().to_lowercase());
    let (has_from, text) = text.strip_prefix(" from").map_or((false, text.as_str()), |rest| (true, rest));
    let (start, end) = text.split_once(" to ").unwrap_or((text, if has_from { "" } else { text }));
    let stretch = |text: &str| match text.trim() {
        "" => Ok(f64::MIN..f64::MAX),
        written => parse_time(written, clock, now),
    };
    let period = stretch(start)?.start..stretch(end)?.end;
    if period.is_empty() {
        return Err("the period ends before it begins".to_owned());
    }
    Ok((period != (f64::MIN..f64::MAX)).then_some(period))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::DAY;

    #[test]
    fn a_period_has_both_its_ends_and_may_be_open() {
        let days = |text| parse_period(text, Clock::Calendar, 9.5 * DAY);
        assert_eq!(days("1970-01-02"), Ok(Some(DAY..2.0 * DAY)));
        assert_eq!(days("From 1970-01-02 to 1970-01-04"), Ok(Some(DAY..4.0 * DAY)));
        assert_eq!(days("from today - 7d"), Ok(Some(2.0 * DAY..f64::MAX)));
        assert_eq!(days("to 1970-01"), Ok(Some(f64::MIN..31.0 * DAY)));
        assert_eq!(days(" "), Ok(None));
        assert!(days("1970-01-04 to 1970-01-02").is_err() && days("soon").is_err());
    }
}
