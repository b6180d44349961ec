//! When labels became known.

use anyhow::{Result, anyhow, ensure};

use super::cells::times;
use super::column::RawColumn;
use super::reader::Reader;
use super::roles::NONE;
use super::table::Table;
use super::{Question, Setting, names};
use crate::data::{Clock, DAY};

/// The columns whose names say that they date labels.
pub fn named_so(table: &Table) -> impl Iterator<Item = &RawColumn> {
    table
        .columns
        .iter()
        .filter(|column| names::offers(std::slice::from_ref(&column.name), Setting::LabelTime))
}

/// Keeps models from learning from such columns, which give the label away, also where they date nothing.
pub fn set_aside(table: &Table, reader: &mut Reader) {
    if reader.options.answer(Setting::LabelTime) != Some(NONE) {
        reader.label_time_columns.extend(named_so(table).map(|column| column.name.clone()));
    }
}

/// A bare date says only that the label came by that day's end. That matters beside transfers that have a time of day.
pub fn end_of_bare_date(date: f64, cell: &str) -> f64 {
    if date % DAY == 0.0 && !cell.contains(':') { date + DAY } else { date }
}

/// The column that dates the labels, with a time for each row of the table, or NaN. It stays in the table, to be
/// shown. `only_labels` says that the table holds nothing but labels, so that any time in it is theirs.
pub fn read<'a>(
    table: &'a Table,
    clock: Option<Clock>,
    only_labels: bool,
    reader: &mut Reader,
) -> Result<Option<(&'a RawColumn, Vec<f64>)>> {
    let answer = reader.options.answer(Setting::LabelTime);
    if answer == Some(NONE) {
        return Ok(None);
    }
    let is_time =
        |column: &&RawColumn| only_labels && names::offers(std::slice::from_ref(&column.name), Setting::Time);
    let named = answer.and_then(|name| table.position(name)).map(|place| &table.columns[place]);
    let Some(column) =
        named.or_else(|| named_so(table).next()).or_else(|| table.columns.iter().find(is_time))
    else {
        return Ok(None);
    };
    set_aside(table, reader);
    if let Some(other) = named_so(table).nth(1).filter(|_| answer.is_none()) {
        reader.notice(
            "label time",
            format!("the labels' dates are read from {:?}, and not from {:?}; --label-time COLUMN chooses another column", column.name, other.name),
        );
    }
    let is_blank = column.sample().is_empty();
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
            reader.label_time_columns.push(column.name.clone());
            Ok(Some((column, times)))
        }
        Err(error) if answer.is_some() || error.is::<Question>() => Err(error),
        // A name alone is too little to refuse the data for.
        Err(error) => {
            reader.notice("label time", format!("{error:#}, so it is not taken for the labels' time"));
            Ok(None)
        }
    }
}
