//! When labels became known.

use anyhow::{Result, anyhow, ensure};

use super::cells::{is_missing, times};
use super::reader::Reader;
use super::table::Table;
use super::{Question, Setting, roles};
use crate::data::Clock;

/// A time for each row of the table, or NaN. The column stays in the table, to be shown.
/// `only_labels` says that the table holds nothing but labels, so that any time in it is theirs.
pub fn read(
    table: &Table,
    clock: Option<Clock>,
    only_labels: bool,
    reader: &mut Reader,
) -> Result<Option<Vec<f64>>> {
    let answer = reader.options.answer(Setting::LabelTime);
    let mut place = table.find(Setting::LabelTime, reader)?;
    if place.is_none() && only_labels && answer.is_none() {
        place = table
            .columns
            .iter()
            .position(|column| roles::offers(std::slice::from_ref(&column.name), Setting::Time));
    }
    let Some(column) = place.map(|place| &table.columns[place]) else { return Ok(None) };
    let is_blank = column.cells.iter().all(is_missing);
    let found = match clock {
        Some(clock) if is_blank => Ok((clock, vec![f64::NAN; table.rows()])),
        Some(_) => times::read(table, column, reader),
        None => Err(anyhow!("{} dates the labels, but the transfers have no times", table.describe(column))),
    };
    let checked = found.and_then(|(own, times)| {
        let ledger = clock.unwrap_or(own);
        ensure!(
            own == ledger,
            "{} holds {}, but the transfers' times are {}",
            table.describe(column),
            own.noun(),
            ledger.noun()
        );
        Ok(times)
    });
    match checked {
        Ok(times) => {
            reader.note("label time", table.describe(column));
            reader.label_time_column = Some(column.name.clone());
            Ok(Some(times))
        }
        Err(error) if answer.is_some() || error.is::<Question>() => Err(error),
        // A name alone is too little to refuse the data for.
        Err(error) => {
            reader.notice("label time", format!("{error:#}, so it is not taken for the labels' time"));
            Ok(None)
        }
    }
}
