//! Dates and times in their usual spellings, and the numbers that stand for them.

use anyhow::{Result, bail};
use chrono::{Datelike, NaiveDate, NaiveTime, Utc};
use clap::ValueEnum;

use super::{CellParser, first_difference, numbers, read_leniently, zones};
use crate::data::{Clock, DAY};
use crate::read::column::{RawColumn, ValueType};
use crate::read::reader::Reader;
use crate::read::schema::{CellFormat, DateOrder, TimeFormat};
use crate::read::table::Table;
use crate::read::{Choice, Question, Setting, answers, names};

const UNAMBIGUOUS: [&str; 11] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d-%B-%y",
    "%B %d, %Y",
    "%B %d %Y",
    "%a, %d %B %Y",
    "%A, %B %d, %Y",
    "%Y%m%d",
];
const DAY_FIRST: [&str; 6] = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"];
/// Nobody writes the month first with dots.
const MONTH_FIRST: [&str; 6] = ["%m/%d/%Y", "%d.%m.%Y", "%m-%d-%Y", "%m/%d/%y", "%d.%m.%y", "%m-%d-%y"];
const YEAR_FIRST: [&str; 1] = ["%y-%m-%d"];
const TIMES_OF_DAY: [&str; 5] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H%M%S"];

/// The number that spreadsheets give to 1970-01-01.
pub const SPREADSHEET_EPOCH: f64 = 25_569.0;

/// From 1979 to 2128.
const UNIX_SECONDS: std::ops::Range<f64> = 3e8..5e9;
const UNIX_UNITS: [f64; 4] = [1.0, 1e3, 1e6, 1e9];

/// Seconds since 1970. A time with no zone is taken as UTC.
fn parse(cell: &str, order: Option<DateOrder>) -> Option<f64> {
    // Most exports write ISO 8601, for which Arrow's parser is many times as fast.
    let may_be_iso = cell.len() >= 19
        && cell.as_bytes()[4] == b'-'
        && !cell.ends_with(|c: char| c.is_alphabetic() && c != 'Z');
    if let Some(Ok(moment)) = may_be_iso.then(|| arrow_cast::parse::string_to_datetime(&Utc, cell)) {
        let seconds = moment.timestamp() as f64 + f64::from(moment.timestamp_subsec_nanos()) / 1e9;
        return (moment.year() >= 1000).then_some(seconds);
    }
    let ordered: &[&str] = match order {
        Some(DateOrder::DayMonthYear) => &DAY_FIRST,
        Some(DateOrder::MonthDayYear) => &MONTH_FIRST,
        Some(DateOrder::YearMonthDay) => &YEAR_FIRST,
        None => &[],
    };
    UNAMBIGUOUS.iter().chain(ordered).find_map(|format| {
        let (date, rest) = NaiveDate::parse_and_remainder(cell, format).ok()?;
        // `%Y` also takes the two digits that are meant for `%y`.
        let midnight = (date.year() >= 1000).then(|| date.and_time(NaiveTime::MIN).and_utc().timestamp())?;
        let time = if rest.is_empty() {
            0.0
        } else {
            time_of_day(rest.strip_prefix([' ', 'T', ','])?.trim_start())?
        };
        Some(midnight as f64 + time)
    })
}

/// A time that the user typed: a number of ticks, or a date that can be read in only one way.
pub fn parse_moment(text: &str, clock: Clock) -> Option<f64> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    match clock {
        Clock::Ticks => number,
        Clock::Calendar => {
            parse(text.trim(), None).or(number.filter(|seconds| UNIX_SECONDS.contains(seconds)))
        }
    }
}

fn time_of_day(text: &str) -> Option<f64> {
    let (time, zone) =
        TIMES_OF_DAY.iter().find_map(|format| NaiveTime::parse_and_remainder(text, format).ok())?;
    Some((time - NaiveTime::MIN).as_seconds_f64() - f64::from(zones::fixed_offset(zone)?))
}

/// Every moment that a cell could be, for a guess about a column.
pub fn readings(cell: &str) -> Vec<f64> {
    let unix = cell.parse().ok().and_then(|number: f64| {
        UNIX_UNITS.iter().map(|unit| number / unit).find(|seconds| UNIX_SECONDS.contains(seconds))
    });
    DateOrder::value_variants().iter().filter_map(|&order| parse(cell, Some(order))).chain(unix).collect()
}

/// Dates that are written as such, or typed. `20240131` is a number.
pub fn looks_like_dates(column: &RawColumn) -> bool {
    column.value_type() == ValueType::Moment
        || column.mostly(|cell| numbers::peek(cell).is_none() && !readings(cell).is_empty())
}

/// Going by the years from 1995 to 2039, which few other numbers keep to.
pub fn looks_like_unix_time(column: &RawColumn) -> bool {
    let fits = |unit: &f64| {
        let is_recent =
            |cell: &&String| cell.parse().is_ok_and(|number: f64| (8e8..2.2e9).contains(&(number / unit)));
        10 * column.sample().iter().filter(is_recent).count() >= 9 * column.sample().len()
    };
    !column.sample().is_empty() && UNIX_UNITS.iter().any(fits)
}

fn parse_time_of_day(cell: &str) -> Option<f64> {
    cell.contains(':').then(|| time_of_day(cell)).flatten()
}

pub fn looks_like_times_of_day(column: &RawColumn) -> bool {
    column.mostly(|cell| parse_time_of_day(cell).is_some())
}

/// Seconds since midnight.
pub fn read_times_of_day(table: &Table, column: &RawColumn, reader: &mut Reader) -> Option<Vec<f64>> {
    read_leniently(table, column, TimeOfDay, reader)
}

#[derive(Clone, Copy)]
struct TimeOfDay;

impl CellParser for TimeOfDay {
    const EXPECTED: &str = "a time of day";

    fn of_typed(self, value_type: ValueType, seconds: f64) -> Option<f64> {
        (value_type == ValueType::TimeOfDay).then_some(seconds)
    }

    fn of_text(self, cell: &str) -> Option<f64> {
        parse_time_of_day(cell)
    }
}

impl TimeFormat {
    fn clock(self) -> Clock {
        if self == Self::Ticks { Clock::Ticks } else { Clock::Calendar }
    }

    fn of_number(self, number: f64) -> Option<f64> {
        let to_millis = |seconds: f64| (seconds * 1e3).round() / 1e3;
        match self {
            Self::Ticks => Some(number),
            Self::Unix { per_second } => {
                Some(to_millis(number / per_second)).filter(|seconds| UNIX_SECONDS.contains(seconds))
            }
            Self::SpreadsheetDays => (SPREADSHEET_EPOCH..73_051.0)
                .contains(&number)
                .then(|| to_millis((number - SPREADSHEET_EPOCH) * DAY)),
            Self::CompactDate => {
                let digits =
                    ((19e6..21e6).contains(&number) && number.fract() == 0.0).then_some(number as u32)?;
                midnight(f64::from(digits / 10_000), f64::from(digits / 100 % 100), f64::from(digits % 100))
            }
            Self::Written(_) => None,
        }
    }
}

impl CellParser for TimeFormat {
    const EXPECTED: &str = "a time";

    fn alternatives(self) -> Vec<(Self, CellFormat, String)> {
        let others = DateOrder::value_variants()
            .iter()
            .map(|&order| (Self::Written(Some(order)), answers::word(order)));
        let others = others.filter(|(other, _)| *other != self && matches!(self, Self::Written(Some(_))));
        others.map(|(other, name)| (other, CellFormat::Time(other), name)).collect()
    }

    fn of_typed(self, value_type: ValueType, value: f64) -> Option<f64> {
        match value_type {
            ValueType::Moment if self != Self::Ticks => Some(value),
            ValueType::Number => self.of_number(value),
            _ => None,
        }
    }

    fn of_text(self, cell: &str) -> Option<f64> {
        match self {
            Self::Written(order) => parse(cell, order),
            Self::Ticks => numbers::peek(cell),
            _ => numbers::peek(cell).map_or_else(|| parse(cell, None), |number| self.of_number(number)),
        }
    }
}

/// Seconds since 1970, if there is such a day.
pub fn midnight(year: f64, month: f64, day: f64) -> Option<f64> {
    let date = NaiveDate::from_ymd_opt(year as i32, month as u32, day as u32)?;
    Some(date.and_time(NaiveTime::MIN).and_utc().timestamp() as f64)
}

/// A whole column of times, with NaN for the missing ones.
pub fn read(table: &Table, column: &RawColumn, reader: &mut Reader) -> Result<(Clock, Vec<f64>)> {
    let answered = reader.options.choice::<DateOrder>(Setting::Dates);
    let saved = match table.saved_format(column, reader) {
        Some(CellFormat::Time(TimeFormat::Written(Some(order))))
            if answered.is_some_and(|answered| answered != order) =>
        {
            None
        }
        Some(CellFormat::Time(format)) => Some(format),
        _ => None,
    };
    let leniently = |format: TimeFormat, reader: &mut Reader| {
        let times = read_leniently(table, column, format, reader)?;
        table.save_format(column, CellFormat::Time(format), reader);
        Some((format.clock(), times))
    };
    if let Some(read) =
        saved.filter(|&saved| saved != TimeFormat::Written(None)).and_then(|saved| leniently(saved, reader))
    {
        return Ok(read);
    }
    if numbers::looks_numeric(column) {
        let format =
            format_of_numbers(column, &numbers::read(table, column, reader)?, reader.schema.by_names_alone);
        return leniently(format, reader).ok_or_else(|| table.bad_cell(column, 0, "is not a time"));
    }
    match settle_order(table, column, answered) {
        Ok((order, times)) => {
            // A column that is still blank may turn out to hold numbers.
            if !column.sample().is_empty() {
                table.save_format(column, CellFormat::Time(TimeFormat::Written(order)), reader);
            }
            Ok((Clock::Calendar, times))
        }
        Err(error) if error.is::<Question>() => Err(error),
        Err(error) => saved.and_then(|saved| leniently(saved, reader)).ok_or(error),
    }
}

fn settle_order(
    table: &Table,
    column: &RawColumn,
    answered: Option<DateOrder>,
) -> Result<(Option<DateOrder>, Vec<f64>)> {
    let under = |order: Option<DateOrder>| {
        column.parse(
            |value_type, value| TimeFormat::Written(order).of_typed(value_type, value),
            |cell| parse(cell, order),
        )
    };
    if let Ok(times) = under(None) {
        return Ok((None, times));
    }
    let mut readings = Vec::new();
    let mut farthest = 0;
    for &order in DateOrder::value_variants() {
        match under(Some(order)) {
            Ok(times) if answered == Some(order) => return Ok((answered, times)),
            Ok(times) => readings.push((answers::word(order), order, times)),
            Err(row) => farthest = row.max(farthest),
        }
    }
    let Some((_, _, first)) = readings.first() else {
        bail!(table.bad_cell(column, farthest, "is not a date or time like those above it"))
    };
    if let Some(row) = readings.iter().find_map(|(_, _, times)| first_difference(first, times)) {
        let choice = |(name, _, times): &(String, _, Vec<f64>)| {
            Choice::new(name, format!("it is {}", Clock::Calendar.show(times[row])))
        };
        bail!(Question {
            cause: table.bad_cell(column, row, "can be read in more than one order").to_string(),
            setting: Setting::Dates,
            choices: readings.iter().map(choice).collect(),
        });
    }
    let is_proven = readings.len() == 1;
    let (_, order, times) = readings.swap_remove(0);
    Ok((is_proven.then_some(order), times))
}

/// Numbers are a calendar's where their size says so: Unix time in any unit, `20240131`, or a spreadsheet's days.
/// A few may stray, as a 0 that stands for a missing time does.
fn format_of_numbers(column: &RawColumn, numbers: &[f64], by_names_alone: bool) -> TimeFormat {
    let step = numbers.len().div_ceil(10_000).max(1);
    let given: Vec<f64> = numbers.iter().copied().step_by(step).filter(|&number| number > 0.0).collect();
    let name = names::squeezed(&column.name);
    // Under a name such as `time`, whole numbers of that size are more likely ticks.
    let has_hours = || {
        given.iter().any(|number| number.fract() != 0.0)
            && given.iter().all(|number| (36_526.0..55_000.0).contains(number))
    };
    let may_be_days = name.contains("date") || name.contains("timestamp") || (!by_names_alone && has_hours());
    let unix = UNIX_UNITS.map(|per_second| TimeFormat::Unix { per_second });
    let mut formats = unix
        .into_iter()
        .chain(may_be_days.then_some(TimeFormat::SpreadsheetDays))
        .chain([TimeFormat::CompactDate]);
    let fits = |format: &TimeFormat| {
        let fitting = given.iter().filter(|&&number| format.of_number(number).is_some()).count();
        100 * fitting >= 99 * given.len()
            && 2 * fitting > numbers.iter().step_by(step).filter(|number| !number.is_nan()).count()
    };
    formats.find(fits).unwrap_or(TimeFormat::Ticks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_give_the_same_moment() {
        let spellings = [
            "2024-03-25 14:05",
            "2024-03-25T14:05:00.000Z",
            "2024-03-25 16:05:00+02:00",
            "2024-03-25 14:05:00 UTC",
            "2024/03/25 14:05",
            "25.03.2024 14:05",
            "25/3/24 2:05 PM",
            "25 Mar 2024 14:05",
            "25-Mar-24 14:05",
            "March 25, 2024, 2:05:00 pm",
            "Mon, 25 Mar 2024 14:05:00 GMT",
            "20240325T140500",
            "2024-03-25 07:05:00 PDT",
        ];
        for cell in spellings {
            assert_eq!(parse(cell, Some(DateOrder::DayMonthYear)), Some(1_711_375_500.0), "{cell}");
        }
        assert_eq!(parse("25/03/2024", Some(DateOrder::MonthDayYear)), None);
        assert_eq!(parse("2024-03-25 14:05 IST", Some(DateOrder::DayMonthYear)), None);
    }
}
