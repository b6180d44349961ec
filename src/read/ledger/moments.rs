//! When the transfers took place.

use anyhow::{Result, bail};

use crate::data::{Clock, DAY};
use crate::read::cells::{numbers, times, zones};
use crate::read::column::RawColumn;
use crate::read::reader::Reader;
use crate::read::roles::Candidates;
use crate::read::schema::{CellFormat, TimeColumns};
use crate::read::table::Table;
use crate::read::{Setting, names};
use crate::statistics::median;

/// Booking and settlement lie a few days apart. Times that lie further apart are not of the same event.
const SAME_EVENT: f64 = 5.0 * DAY;
const COMPARED_ROWS: usize = 100;
/// Dates of something else than a transfer.
const OTHER_DATES: &str =
    "dob birth birthday birthdate born expiry expires expiration opened signup registered joined";

pub fn find(free: &Candidates, reader: &Reader) -> Result<TimeColumns> {
    let dates_labels = |column: &RawColumn| {
        let is_named =
            reader.answer(Setting::LabelTime).is_some_and(|name| names::same_name(name, &column.name));
        is_named || (names::rank(Setting::LabelTime, &column.name).is_some() && !reader.schema.by_names_alone)
    };
    let is_time_of_day = |column: &RawColumn| {
        names::has_word(&column.name, "time uhrzeit zeit heure hora")
            && times::looks_like_times_of_day(column)
    };
    let time_of_day = free.first(is_time_of_day);
    let dates = Candidates {
        table: free.table,
        columns: free.all(|column| !dates_labels(column) && !times::looks_like_times_of_day(column)),
    };
    let date = match dates.answered(Setting::Time, reader) {
        Some(answered) => Vec::from_iter(answered),
        None => guess(&dates, time_of_day.is_some(), reader)?,
    };
    if date.is_empty() {
        return Ok(TimeColumns::default());
    }
    let is_zone = |column: &RawColumn| {
        let is_named_so = names::is_called(&column.name, "timezone tz utcoffset", "name");
        is_named_so && !reader.schema.by_names_alone
    };
    // A time that has its own offset, or is in Unix time, needs no zone.
    let is_local = date.len() > 1
        || (times::looks_like_dates(date[0])
            && !date[0].mostly(|cell| {
                let last_word = cell.rsplit_once(' ').map(|(_, word)| word);
                cell.ends_with('Z')
                    || last_word.is_some_and(|word| zones::fixed_offset(word).is_some())
                    || cell.get(11..).is_some_and(|time| time.contains(['+', '-']))
            }));
    let stands_in = |other: &&RawColumn| {
        other.name != date[0].name
            && times::looks_like_dates(other)
            && distance(date[0], other, free.table.rows()) <= SAME_EVENT
    };
    let otherwise = dates.ranked(Setting::Time, reader).into_iter().map(|(_, column)| column).find(stands_in);
    Ok(TimeColumns {
        otherwise: otherwise
            .filter(|_| {
                date.len() == 1
                    && !reader.schema.by_names_alone
                    && !times::readings(date[0].sample().first().map_or("", String::as_str)).is_empty()
            })
            .map(|column| column.name.clone()),
        time_of_day: time_of_day.filter(|_| !has_time_of_day(date[0])).map(|column| column.name.clone()),
        zone: free.first(is_zone).filter(|_| is_local).map(|column| column.name.clone()),
        date: date.iter().map(|column| column.name.clone()).collect(),
    })
}

fn guess<'a>(
    free: &Candidates<'a>,
    has_column_for_time_of_day: bool,
    reader: &Reader,
) -> Result<Vec<&'a RawColumn>> {
    if reader.schema.by_names_alone {
        let dated = free.all(times::looks_like_dates);
        return Ok(Vec::from_iter(
            free.find(Setting::Time, reader)?.or((dated.len() == 1).then(|| dated[0])),
        ));
    }
    let is_calendar =
        |column: &RawColumn| times::looks_like_dates(column) || times::looks_like_unix_time(column);
    let ask = |doubt: &str, columns: &[&RawColumn]| free.question(Setting::Time, doubt, columns);
    let ranked: Vec<&RawColumn> =
        free.ranked(Setting::Time, reader).into_iter().map(|(_, column)| column).collect();
    let mut named: Vec<&RawColumn> = ranked.iter().copied().filter(|column| is_calendar(column)).collect();
    let is_other = |column: &RawColumn| {
        names::has_word(&column.name, OTHER_DATES)
            || names::is_identifier(&column.name) && !times::looks_like_dates(column)
    };
    let dated = free.all(|column| is_calendar(column) && !is_other(column));
    if named.is_empty() {
        let part = |name: &str| {
            free.first(|column| {
                names::is_called(&column.name, name, "tx txn trans transaction")
                    && numbers::looks_numeric(column)
            })
        };
        if !ranked.is_empty() {
            return Ok(Vec::from_iter(free.find(Setting::Time, reader)?));
        } else if let (Some(year), Some(month), Some(day), []) =
            (part("year"), part("month"), part("day"), &dated[..])
        {
            return Ok(vec![year, month, day]);
        }
        // Whatever its name, a ledger's only time is its time.
        named.clone_from(&dated);
    }
    let Some(&best) = named.first() else { return Ok(Vec::new()) };
    let rows = free.table.rows();
    if named.iter().any(|other| distance(best, other, rows) > SAME_EVENT) {
        bail!(
            ask("the time columns disagree, so txlens cannot tell which is", &named)
                .or_none("there are no times")
        );
    }
    // Beside a bare date, such as that of a partition, another column may have the same day's hour.
    let is_finer = |other: &&RawColumn| has_time_of_day(other) && distance(best, other, rows) < DAY;
    let is_coarse = !has_time_of_day(best) && !has_column_for_time_of_day;
    Ok(vec![dated.iter().copied().find(is_finer).filter(|_| is_coarse).unwrap_or(best)])
}

fn has_time_of_day(column: &RawColumn) -> bool {
    column
        .sample()
        .iter()
        .take(COMPARED_ROWS)
        .any(|cell| times::readings(cell).first().is_some_and(|time| time % DAY != 0.0))
}

fn spread_rows(rows: usize) -> impl Iterator<Item = usize> {
    (0..rows).step_by(rows.div_ceil(COMPARED_ROWS).max(1))
}

/// How far apart two columns' times usually are, if their dates are read so that they agree best.
fn distance(first: &RawColumn, second: &RawColumn, rows: usize) -> f64 {
    let nearest = |row: usize| {
        let others = times::readings(&second.cell(row));
        let gaps = times::readings(&first.cell(row))
            .into_iter()
            .flat_map(|time| others.iter().map(move |other| (time - other).abs()));
        gaps.reduce(f64::min)
    };
    let gaps: Vec<f64> = spread_rows(rows).filter_map(nearest).collect();
    // Two columns that no row fills both of are one time under two names.
    if gaps.is_empty() { 0.0 } else { median(gaps) }
}

pub fn read(table: &Table, roles: &TimeColumns, reader: &mut Reader) -> Result<Option<(Clock, Vec<f64>)>> {
    let date: Vec<&RawColumn> = roles.date.iter().filter_map(|name| table.column(name)).collect();
    let (clock, mut times) = match date[..] {
        [column] if roles.date.len() == 1 => times::read(table, column, reader)?,
        [year, month, day] => {
            let years = numbers::read(table, year, reader)?;
            let months = numbers::read(table, month, reader)?;
            let days = numbers::read(table, day, reader)?;
            let midnight = |row: usize| {
                times::midnight(years[row], months[row], days[row]).filter(|_| years[row] >= 1000.0)
            };
            (Clock::Calendar, (0..table.rows()).map(|row| midnight(row).unwrap_or(f64::NAN)).collect())
        }
        _ => return Ok(None),
    };
    let mut used: Vec<&RawColumn> = date[1..].to_vec();
    let beside = |name: &Option<String>| table.column(name.as_ref()?).filter(|_| clock == Clock::Calendar);
    let blanks = times.iter().filter(|time| time.is_nan()).count();
    if let Some(column) = beside(&roles.otherwise).filter(|_| blanks > 0) {
        let (_, others) = times::read(table, column, reader)?;
        times
            .iter_mut()
            .zip(others)
            .filter(|(time, _)| time.is_nan())
            .for_each(|(time, other)| *time = other);
        let filled = blanks - times.iter().filter(|time| time.is_nan()).count();
        reader.tally(
            "time",
            filled,
            format!(
                "[transfer has|transfers have] no {:?}, so {:?} is used instead",
                date[0].name, column.name
            ),
        );
    }
    if let Some(column) = beside(&roles.time_of_day) {
        let seconds = times::read_times_of_day(table, column, reader).unwrap_or_default();
        times
            .iter_mut()
            .zip(seconds)
            .filter(|(_, seconds)| !seconds.is_nan())
            .for_each(|(time, seconds)| *time += seconds);
        used.push(column);
    }
    if let Some(column) = beside(&roles.zone) {
        let mut unknown = Vec::new();
        for (row, (time, zone)) in times.iter_mut().zip(column.texts().iter()).enumerate() {
            match zones::offset_at(zone, *time) {
                Some(ahead) => *time -= f64::from(ahead),
                None => unknown.push(row),
            }
        }
        if let Some(&row) = unknown.first() {
            let example = table.bad_cell(column, row, "is not a known zone");
            reader.tally(
                "misfits",
                unknown.len(),
                format!("[time is|times are] taken as UTC; the first is in {example}"),
            );
        }
        used.push(column);
    }
    let (first, last) =
        times.iter().fold((f64::NAN, f64::NAN), |(first, last), &time| (first.min(time), last.max(time)));
    let others: String = used.iter().map(|column| format!(" with {:?}", column.name)).collect();
    reader.note(
        "time",
        format!("{}{others}, {} to {}", table.describe(date[0]), clock.show(first), clock.show(last)),
    );
    Ok(Some((clock, times)))
}

/// A column that only repeats the time would teach a model the calendar of its training, so it is just shown.
pub fn set_aside_other_clocks(table: &Table, times: &[f64], reader: &mut Reader) {
    let mut rows: Vec<usize> = spread_rows(table.rows()).filter(|&row| !times[row].is_nan()).collect();
    rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    for column in &table.columns {
        let is_named_so = names::has_word(&column.name, "time date datetime timestamp unix epoch blockno")
            && names::rank(Setting::LabelTime, &column.name).is_none();
        if !is_named_so || reader.schema.by_names_alone || table.saved_format(column, reader).is_some() {
            continue;
        }
        let value = |&row: &usize| {
            let cell = column.cell(row);
            numbers::peek(&cell).or_else(|| times::readings(&cell).first().copied())
        };
        let values: Vec<f64> = rows.iter().filter_map(value).collect();
        if values.len() >= 3
            && values.len() == rows.len()
            && values.is_sorted()
            && values.first() < values.last()
        {
            table.save_format(column, CellFormat::Shown, reader);
        }
    }
}
