//! Dates and times in their usual spellings, and the numbers that stand for them.

use anyhow::{Result, bail};
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime};

use super::{first_difference, mostly, numbers, parse_all};
use crate::data::{Clock, DAY};
use crate::read::reader::Reader;
use crate::read::table::{Column, Table};
use crate::read::{Choice, Question, Setting, roles};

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

/// Seconds since 1970. A time with no zone is taken as UTC.
fn parse(cell: &str, ordered: &[&str]) -> Option<f64> {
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
        Clock::Calendar => parse(text.trim(), &[]).or(number.filter(|seconds| (3e8..5e9).contains(seconds))),
    }
}

fn time_of_day(text: &str) -> Option<f64> {
    let (time, zone) =
        TIMES_OF_DAY.iter().find_map(|format| NaiveTime::parse_and_remainder(text, format).ok())?;
    let ahead = match zone.trim().trim_start_matches("UTC").trim_start_matches("GMT") {
        "" | "Z" => 0,
        offset => DateTime::parse_from_str(&format!("2000-01-01 00:00 {offset}"), "%F %R %#z")
            .ok()?
            .offset()
            .local_minus_utc(),
    };
    Some((time - NaiveTime::MIN).as_seconds_f64() - f64::from(ahead))
}

pub fn looks_like_dates(column: &Column) -> bool {
    mostly(&column.cells, |cell| {
        [&DAY_FIRST[..], &MONTH_FIRST, &YEAR_FIRST].iter().any(|formats| parse(cell, formats).is_some())
    })
}

/// Seconds since midnight, if that is what a whole column holds.
pub fn read_times_of_day(column: &Column) -> Option<Vec<f64>> {
    parse_all(&column.cells, |cell| time_of_day(cell).filter(|_| cell.contains(':'))).ok()
}

/// A whole column of times, with NaN for the missing ones.
pub fn read(table: &Table, column: &Column, reader: &Reader) -> Result<(Clock, Vec<f64>)> {
    if numbers::looks_numeric(column) {
        return Ok(from_numbers(column, numbers::read(table, column, reader)?));
    }
    let orders = [("day-first", &DAY_FIRST[..]), ("month-first", &MONTH_FIRST), ("year-first", &YEAR_FIRST)];
    let (mut readings, mut farthest) = (Vec::new(), 0);
    for (order, formats) in orders {
        match parse_all(&column.cells, |cell| parse(cell, formats)) {
            Ok(times) => readings.push((order, times)),
            Err(row) => farthest = row.max(farthest),
        }
    }
    let Some((_, first)) = readings.first() else {
        bail!(table.bad_cell(column, farthest, "is not a date or time like those above it"))
    };
    let answered =
        readings.iter().position(|(order, _)| Some(*order) == reader.options.answer(Setting::Dates));
    if let (None, Some(row)) =
        (answered, readings.iter().find_map(|(_, times)| first_difference(first, times)))
    {
        bail!(Question {
            cause: table.bad_cell(column, row, "can be read in more than one order").to_string(),
            setting: Setting::Dates,
            choices: readings
                .iter()
                .map(|(order, times)| Choice::new(
                    *order,
                    format!("it is {}", Clock::Calendar.show(times[row]))
                ))
                .collect(),
        });
    }
    Ok((Clock::Calendar, readings.swap_remove(answered.unwrap_or(0)).1))
}

/// Numbers are a calendar's where their size says so: Unix time in any unit, `20240131`, or a spreadsheet's days.
fn from_numbers(column: &Column, mut values: Vec<f64>) -> (Clock, Vec<f64>) {
    let within =
        |low: f64, high: f64| values.iter().all(|value| value.is_nan() || (low..high).contains(value));
    let name = roles::squeezed(&column.name);
    let (offset, unit) = if let Some(&per_second) =
        [1.0, 1e3, 1e6, 1e9].iter().find(|&&unit| within(3e8 * unit, 5e9 * unit))
    {
        (0.0, per_second)
    } else if within(25_569.0, 73_051.0) && (name.contains("date") || name.contains("timestamp")) {
        (SPREADSHEET_EPOCH, 1.0 / DAY)
    } else if let (true, Ok(dates)) =
        (within(19e6, 21e6), parse_all(&column.cells, |cell| parse(cell, &DAY_FIRST)))
    {
        return (Clock::Calendar, dates);
    } else {
        return (Clock::Ticks, values);
    };
    values.iter_mut().for_each(|value| *value = ((*value - offset) / unit * 1e3).round() / 1e3);
    (Clock::Calendar, values)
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
        ];
        for cell in spellings {
            assert_eq!(parse(cell, &DAY_FIRST), Some(1_711_375_500.0), "{cell}");
        }
        assert_eq!(parse("25/03/2024", &MONTH_FIRST), None);
        assert_eq!(parse("2024-03-25 14:05 PST", &DAY_FIRST), None);
    }
}
