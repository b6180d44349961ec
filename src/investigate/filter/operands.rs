//! What a column is compared with: a number, a span, a date, a text or another column.

use std::ops::Range;

use chrono::{Months, NaiveDate, NaiveTime};

use super::expression::Operand;
use super::tokens::{self, Operator, Token};
use crate::data::{Clock, DAY, Part, TimeSpan, canonical_id};
use crate::features::sentences::is_duration;
use crate::investigate::column::{Column, ColumnType};
use crate::investigate::entities::Derivation;
use crate::investigate::investigation::Investigation;
use crate::investigate::scoring::ScoreSource;
use crate::read::parse_moment;

/// The error says why no row could match.
pub fn read(
    investigation: &Investigation,
    columns: &[Column],
    column: Column,
    operator: Operator,
    words: &[&Token],
) -> Result<Operand, String> {
    let text = Vec::from_iter(words.iter().map(|word| word.text.as_str())).join(" ");
    let kind = column.kind(investigation);
    let is_ordering = !matches!(operator, Operator::Equal | Operator::Unequal | Operator::Contains);
    if text.eq_ignore_ascii_case("none") && is_ordering {
        return Err("`none` is a missing value, so it goes only with = and !=".to_owned());
    } else if kind == ColumnType::Number && operator == Operator::Contains {
        return Err("`~` searches text, and this column holds numbers".to_owned());
    } else if let Some(other) = other_column(investigation, columns, column, words, &text) {
        return Ok(other);
    }
    match kind {
        ColumnType::Text if words.len() > 1 => Err("a text with spaces needs quotes".to_owned()),
        ColumnType::Text if is_ordering && !column.words().is_empty() => {
            Err("this column goes only with = and !=".to_owned())
        }
        ColumnType::Text => text_operand(column, &text),
        ColumnType::Number => number_operand(investigation, column, operator, &text).map(Operand::Number),
        ColumnType::Time(_) if operator == Operator::Contains => Ok(Operand::Text(text)),
        ColumnType::Time(_) if text.eq_ignore_ascii_case("none") => Ok(Operand::Number(f64::NAN)),
        ColumnType::Time(clock) => {
            let now = match (column, clock) {
                (Column::AlertTime, _) => chrono::Utc::now().timestamp() as f64,
                (_, Clock::Calendar) => investigation.now(),
                (_, Clock::Ticks) => {
                    investigation.data().ledger().and_then(|ledger| ledger.time_range()).unwrap_or_default().1
                }
            };
            let bare_span = text.parse::<TimeSpan>().ok().filter(|span| span.clock == Clock::Calendar);
            let text = if bare_span.is_some() { format!("now - {text}") } else { text };
            parse_time(&text, clock, now).map(Operand::Period)
        }
    }
}

/// `sent_total`, or `3 * sent_total`. Beside a column of text, what stands in quotes is a text.
fn other_column(
    investigation: &Investigation,
    columns: &[Column],
    column: Column,
    words: &[&Token],
    text: &str,
) -> Option<Operand> {
    let kind = column.kind(investigation);
    let is_quoted = words.iter().any(|word| word.kind == tokens::TokenKind::Quoted);
    if !column.words().is_empty() || (kind == ColumnType::Text && is_quoted) || text.parse::<f64>().is_ok() {
        return None;
    }
    // `raised_by ~ list` asks for the word, although a column has that name too.
    if matches!(column, Column::RaisedBy | Column::List) {
        return None;
    }
    let named = |name: &str| {
        Column::named_among(columns, investigation, name.trim())
            .filter(|other| other.kind(investigation) == kind)
    };
    let scaled = || {
        let (first, second) = text.split_once('*').filter(|_| kind == ColumnType::Number)?;
        let [factor_first, factor_last] = [(second, first), (first, second)]
            .map(|(name, factor)| Some(Operand::Column(named(name)?, factor.trim().parse().ok()?)));
        factor_first.or(factor_last)
    };
    named(text).map(|other| Operand::Column(other, 1.0)).or_else(scaled)
}

fn text_operand(column: Column, text: &str) -> Result<Operand, String> {
    let text = match (column, text.to_lowercase().as_str()) {
        (Column::Id | Column::Sender | Column::Receiver, _) => canonical_id(text).into_owned(),
        (Column::Label, "illicit" | "1") => "fraud".to_owned(),
        (Column::Label, "licit" | "0") => "honest".to_owned(),
        (Column::Label, "none") => "unknown".to_owned(),
        (Column::Derived(Derivation::Mailbox, _), address) if address.contains('@') => {
            Part::Mailbox(String::new()).of_text(address).unwrap_or(address.into()).into_owned()
        }
        (Column::Pattern, "none") => return Ok(Operand::Text(String::new())),
        (
            Column::Note
            | Column::Step
            | Column::AlertModel
            | Column::Text(_)
            | Column::Detail(_)
            | Column::Derived(..)
            | Column::List
            | Column::ListedAs
            | Column::ScreenedName
            | Column::RaisedBy,
            "none",
        ) => String::new(),
        _ => text.to_owned(),
    };
    if column.words().is_empty() || column.words().contains(&text.to_lowercase().as_str()) {
        Ok(Operand::Text(text))
    } else {
        Err(format!("one of {} is expected here", column.words().join(", ")))
    }
}

/// `9000`, `9e3` or `9,000`.
pub fn plain_number(text: &str) -> Option<f64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let has_thousands = !fraction.contains(',')
        && !whole.starts_with(['0', ','])
        && whole.split(',').skip(1).all(|group| group.len() == 3);
    let digits = if has_thousands { text.replace(',', "") } else { text.to_owned() };
    digits.parse().ok().filter(|number: &f64| !number.is_nan())
}

fn number_operand(
    investigation: &Investigation,
    column: Column,
    operator: Operator,
    text: &str,
) -> Result<f64, String> {
    let span = text.parse::<TimeSpan>().ok().filter(|span| span.clock == Clock::Calendar);
    let counts_hours = || {
        let has_dates = investigation.data().ledger().is_some_and(|ledger| ledger.clock() == Clock::Calendar);
        has_dates && is_duration(investigation.data(), &column.name(investigation))
    };
    let number = match (text.to_lowercase().as_str(), span) {
        ("true" | "yes", _) => 1.0,
        ("false" | "no", _) => 0.0,
        ("none", _) => return Ok(f64::NAN),
        (_, Some(span)) if counts_hours() => Clock::Calendar.duration(span.length),
        (_, Some(_)) => return Err(format!("{} is not a length of time, so a plain number is expected", column.name(investigation))),
        _ => plain_number(text).ok_or(
            "a number is expected here, such as 0.9 or 1500, or another column, or `none` for a missing value",
        )?,
    };
    let is_share = column.is_flag()
        || column == Column::Useful
        || (column == Column::Score && !matches!(investigation.scoring().source, ScoreSource::Outside(_)));
    let can_match = match operator {
        Operator::Equal if column.is_flag() => number == 0.0 || number == 1.0,
        Operator::Equal => (0.0..=1.0).contains(&number),
        Operator::Above => number < 1.0,
        Operator::AtLeast => number <= 1.0,
        Operator::Below => number > 0.0,
        Operator::AtMost => number >= 0.0,
        Operator::Unequal | Operator::Contains => true,
    };
    match (is_share && !can_match, column.is_flag()) {
        (true, true) => Err("this column is yes (1) or no (0), so no row can match".to_owned()),
        (true, false) => {
            Err(format!("{} runs from 0 to 1, so nothing can match", column.name(investigation)))
        }
        (false, _) => Ok(number),
    }
}

/// The stretch of time that `2024-03-25`, `2024-03`, `today - 7d` or `now + 12h` stands for.
pub fn parse_time(text: &str, clock: Clock, now: f64) -> Result<Range<f64>, String> {
    let text = text.trim().to_lowercase();
    let unknown = || match clock {
        Clock::Calendar => {
            "a date such as 2024-03-25 is expected here, or today, yesterday or now, as in `today - 7d`"
        }
        Clock::Ticks => "this ledger's times are ticks, so a number is expected here, or `now - 100`",
    };
    let today = (now / DAY).floor() * DAY;
    let anchors = [
        ("now", now..now.next_up()),
        ("today", today..today + DAY),
        ("yesterday", today - DAY..today),
        ("tomorrow", today + DAY..today + 2.0 * DAY),
    ];
    let mut anchors = anchors.into_iter().take(if clock == Clock::Calendar { 4 } else { 1 });
    let Some((period, rest)) =
        anchors.find_map(|(word, period)| Some((period, text.strip_prefix(word)?.trim())))
    else {
        return written_period(&text, clock).ok_or_else(|| unknown().to_owned());
    };
    let offset = match rest.split_at_checked(1) {
        None if rest.is_empty() => 0.0,
        Some((sign @ ("+" | "-"), span)) => {
            let span: TimeSpan = span.parse()?;
            if span.clock != clock && clock == Clock::Calendar {
                return Err("a span needs a unit, as in 2d, 12h or 30m".to_owned());
            } else if span.clock != clock {
                return Err(unknown().to_owned());
            }
            if sign == "-" { -span.length } else { span.length }
        }
        _ => return Err(unknown().to_owned()),
    };
    Ok(period.start + offset..period.end + offset)
}

/// A date is as long as its last written part.
fn written_period(text: &str, clock: Clock) -> Option<Range<f64>> {
    let month = NaiveDate::parse_from_str(&format!("{text}-01"), "%Y-%m-%d")
        .ok()
        .filter(|_| clock == Clock::Calendar);
    if let Some(first) = month {
        let seconds = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp() as f64;
        return Some(seconds(first)..seconds(first.checked_add_months(Months::new(1))?));
    }
    let start = parse_moment(&text.to_uppercase(), clock)?;
    let length = match text.matches(':').count() {
        _ if clock == Clock::Ticks => return Some(start..start.next_up()),
        // A number is a date such as 20240325, unless it was read as Unix time.
        0 if text.parse::<f64>().is_err() || text.len() == 8 => DAY,
        1 => 60.0,
        _ => 1.0,
    };
    Some(start..start + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comma_only_parts_thousands() {
        assert_eq!(plain_number("9,000.5"), Some(9000.5));
        assert_eq!(["1,5", "0,500", "1.000,50"].map(plain_number), [None; 3]);
    }

    #[test]
    fn dates_are_periods_and_today_is_that_of_the_given_now() {
        let day = |days: f64| 1_711_324_800.0 + days * DAY;
        let period = |text: &str| parse_time(text, Clock::Calendar, day(0.5));
        assert_eq!(period("2024-03-25"), Ok(day(0.0)..day(1.0)));
        assert_eq!(period("2024-03-25 12:00"), Ok(day(0.5)..day(0.5) + 60.0));
        assert_eq!(period("20240325"), Ok(day(0.0)..day(1.0)));
        assert_eq!(period("2024-03"), Ok(day(-24.0)..day(7.0)));
        assert_eq!(period("Today - 7d"), Ok(day(-7.0)..day(-6.0)));
        assert_eq!(period("now-12h").map(|period| period.start), Ok(day(0.0)));
        assert!(
            ["2024-13-01", "today - 7", "todays", "01/02/2024"].into_iter().all(|text| period(text).is_err())
        );
        assert_eq!(parse_time("now - 3", Clock::Ticks, 10.0).map(|period| period.start), Ok(7.0));
    }
}
