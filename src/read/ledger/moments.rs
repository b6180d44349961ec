//! When the transfers took place.

use anyhow::Result;

use crate::data::Clock;
use crate::read::cells::{numbers, times};
use crate::read::reader::Reader;
use crate::read::table::{Column, Table};
use crate::read::{Setting, roles};

pub fn read_times(table: &mut Table, reader: &mut Reader) -> Result<Option<(Clock, Vec<f64>)>> {
    let named = table.take(Setting::Time, reader)?;
    // Whatever its name, a ledger's only column of dates is its time.
    let dates_labels = |column: &Column| {
        reader.options.answer(Setting::LabelTime).is_some_and(|name| roles::same_name(name, &column.name))
    };
    let is_dated = |column: &Column| {
        !numbers::looks_numeric(column) && times::looks_like_dates(column) && !dates_labels(column)
    };
    let dated: Vec<usize> =
        (0..table.columns.len()).filter(|&index| is_dated(&table.columns[index])).collect();
    let is_open = dated.len() == 1 && reader.options.answer(Setting::Time).is_none();
    let Some(column) = named.or_else(|| is_open.then(|| table.columns.remove(dated[0]))) else {
        return Ok(None);
    };
    let (clock, mut times) = times::read(table, &column, reader)?;
    let mut place = table.describe(&column);
    let time_of_day = table
        .position("time")
        .and_then(|index| Some((index, times::read_times_of_day(&table.columns[index])?)));
    if let (Clock::Calendar, Some((index, seconds))) = (clock, time_of_day) {
        times.iter_mut().zip(seconds).for_each(|(time, seconds)| *time += seconds.max(0.0));
        place += &format!(" with {:?}", table.columns.remove(index).name);
    }
    let (first, last) =
        times.iter().fold((f64::NAN, f64::NAN), |(first, last), &time| (first.min(time), last.max(time)));
    reader.note("time", format!("{place}, {} to {}", clock.show(first), clock.show(last)));
    reader.tally(
        "missing times",
        times.iter().filter(|time| time.is_nan()).count(),
        "transfers are in no period, have no history, and are not learned from",
    );
    Ok(Some((clock, times)))
}
