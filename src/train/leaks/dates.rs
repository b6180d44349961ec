//! Finds the dates that lie after their own transfer, such as that of a dispute, and what is filled in with them.

use rayon::prelude::*;

use super::Leak;
use super::column::{Column, is_joined};
use super::hindsight::NOT_KNOWN;
use crate::data::{Clock, DAY, Dataset, Ledger, TransferId};
use crate::read::{Mapping, SPREADSHEET_EPOCH};
use crate::statistics::median;

/// In seconds. A column holds a date to about six minutes.
const PRECISION: f64 = 600.0;
/// A date that usually lies further ahead, such as a card's expiry, was agreed beforehand.
const LONGEST_LAG: f64 = 365.0 * DAY;
/// Fewer rows than these prove nothing.
const LEAST_ROWS: usize = 5;
/// The share of rows on which two columns must agree to be filled in together.
const NEARLY_ALL: f64 = 0.9;
/// A rare date, such as that of a dispute, may come with a column that only some disputes have.
const RARE: f64 = 0.1;
const LEAST_SHARE_OF_RARE: f64 = 0.25;

pub fn find(data: &Dataset, columns: &[Column], rows: &[usize], mapping: &Mapping) -> Vec<Leak> {
    let Some(ledger) = data.transfer_ledger().filter(|ledger| ledger.times.is_some()) else {
        return Vec::new();
    };
    // A table of accounts has its own rules of time.
    let own = Vec::from_iter(columns.iter().filter(|column| !is_joined(data, column.name)));
    let is_later = |column: &&Column| {
        data.label_time_columns.iter().any(|name| name == column.name)
            || is_later_date(column, ledger, rows, mapping)
    };
    let dates = Vec::from_par_iter(own.par_iter().copied().filter(is_later));
    let of_date = |date: &&Column| Leak::new(date.name, NOT_KNOWN, "its dates lie after their transfers");
    let mut leaks = Vec::from_iter(dates.iter().map(of_date));
    for date in dates {
        let (dated, undated): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| date.is_set(row));
        let evidence = format!("it is filled in on the same rows as the later date {:?}", date.name);
        let companions = own.par_iter().filter(|column| comes_with(column, &dated, &undated));
        leaks.par_extend(companions.map(|column| Leak::new(column.name, NOT_KNOWN, &evidence)));
    }
    leaks
}

fn is_later_date(column: &Column, ledger: &Ledger, rows: &[usize], mapping: &Mapping) -> bool {
    let dated = |&row: &usize| {
        let value = column.number(row).filter(|&value| value > 0.0)?;
        Some((ledger.time(TransferId::new(row))?, f64::from(value)))
    };
    let pairs = Vec::from_iter(rows.iter().filter_map(dated));
    if pairs.len() < LEAST_ROWS || !(is_date(column.name, mapping) || rise_together(&pairs)) {
        return false;
    }
    let lags = |moment: fn(f64) -> f64| pairs.iter().map(move |&(time, value)| moment(value) - time);
    let share_beyond =
        |moment, least: f64| lags(moment).filter(|&lag| lag > least).count() as f64 / pairs.len() as f64;
    if ledger.clock() == Clock::Ticks {
        let span = pairs[pairs.len() - 1].0 - pairs[0].0;
        return share_beyond(|tick| tick, 0.0) > 0.5 && median(lags(|tick| tick)) < span;
    }
    let has_bare_days = pairs.iter().all(|(time, _)| time % DAY == 0.0);
    let readings: [fn(f64) -> f64; 3] = [of_days, |seconds| seconds, |milliseconds| milliseconds / 1e3];
    readings.into_iter().any(|moment| {
        // A few that are some hours ahead may only be written in another zone.
        let is_ahead =
            share_beyond(moment, DAY) > 0.05 || (!has_bare_days && share_beyond(moment, PRECISION) > 0.5);
        is_ahead && median(lags(moment)) < LONGEST_LAG
    })
}

/// Whether the mapping reads a column as dates.
pub fn is_date(column: &str, mapping: &Mapping) -> bool {
    mapping.tables.iter().any(|table| table.format_of(column).is_some_and(|format| format.is_time()))
}

/// A column of dates holds them as a spreadsheet numbers its days.
pub fn of_days(days: f64) -> f64 {
    (days - SPREADSHEET_EPOCH) * DAY
}

/// Whether the values follow the times closely, as an amount that is merely of a date's size does not.
fn rise_together(pairs: &[(f64, f64)]) -> bool {
    let mean = |of: &dyn Fn(&(f64, f64)) -> f64| pairs.iter().map(of).sum::<f64>() / pairs.len() as f64;
    let (time, value) = (mean(&|pair| pair.0), mean(&|pair| pair.1));
    let covariance = mean(&|pair| (pair.0 - time) * (pair.1 - value));
    let variances = mean(&|pair| (pair.0 - time).powi(2)) * mean(&|pair| (pair.1 - value).powi(2));
    pairs.len() >= 4 * LEAST_ROWS && covariance > 0.7 * variances.sqrt()
}

/// Whether a column is set where a date is, and not where that is blank.
fn comes_with(column: &Column, dated: &[usize], undated: &[usize]) -> bool {
    let set_in = |rows: &[usize]| rows.iter().filter(|&&row| column.is_set(row)).count() as f64;
    let (with, without) = (set_in(dated), set_in(undated));
    let is_rare = (dated.len() as f64) < RARE * undated.len() as f64;
    let least_share = if is_rare { LEAST_SHARE_OF_RARE } else { NEARLY_ALL };
    with >= (least_share * dated.len() as f64).max(LEAST_ROWS as f64)
        && undated.len() >= LEAST_ROWS
        && without <= (1.0 - NEARLY_ALL) * with.min(undated.len() as f64)
}
