//! When the rows took place.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, bail};

use super::Converter;
use super::cells::MISFIT;
use crate::data::{Clock, DAY};
use crate::deferred::Deferred;
use crate::read::cells::times::{self, Moment};
use crate::read::cells::words::Outcome;
use crate::read::cells::zones;
use crate::read::column::{RawColumn, ValueType};
use crate::read::mapping::{CellFormat, Time};
use crate::read::notes::Notes;

/// Where times with a zone stand, and where times of day without one, which are taken as UTC.
#[derive(Clone, Default)]
pub struct ZoneUse {
    pub zoned: Option<Deferred<String>>,
    pub unzoned: Option<Deferred<String>>,
}

pub struct Times {
    pub clock: Clock,
    /// NaN where one is missing.
    pub values: Vec<f64>,
    pub zones: ZoneUse,
}

impl Converter<'_> {
    fn time_format(&self, column: &RawColumn) -> &CellFormat {
        self.mapping
            .format_of(&column.name)
            .filter(|format| format.is_time())
            .unwrap_or(&CellFormat::Date(None))
    }

    /// What `value` makes of each cell's moment.
    fn parse_times(
        &self,
        column: &RawColumn,
        value: impl Fn(Moment) -> f64 + Sync,
        notes: &mut Notes,
    ) -> Vec<f64> {
        let parse = |column: &RawColumn, format: &CellFormat| {
            let typed = |value_type, number: f64| match value_type {
                ValueType::Number => format.moment_of(number),
                _ if *format == CellFormat::Ticks => None,
                ValueType::Moment => Some(Moment::local(number)),
                ValueType::Instant => Some(Moment::instant(number)),
                _ => None,
            };
            column.parse(
                |value_type, number| typed(value_type, number).map_or(MISFIT, &value),
                |cell| format.moment(cell).map_or(MISFIT, &value),
            )
        };
        self.in_formats(column, self.time_format(column), parse, notes)
    }

    /// As they are written, for a column that must never stop the reading.
    pub fn lenient_times(&self, column: &RawColumn, notes: &mut Notes) -> Vec<f64> {
        let mut values = self.parse_times(column, |moment| moment.seconds, notes);
        self.forgive_misfits(column, &mut values, "a time", notes);
        values
    }

    /// One column's times, in the zone that holds for its table.
    pub fn times_of(&self, column: &RawColumn, notes: &mut Notes) -> Result<Times> {
        self.read_times(
            &Time { zone: zones::in_header(&column.name), ..Time::of(&column.name) },
            column,
            &[],
            notes,
        )
    }

    /// One column's times, to be compared with the transfers'. Unless they name a zone, they are in the ledger's.
    pub fn times_beside_ledger(&self, column: &RawColumn, notes: &mut Notes) -> Result<Vec<f64>> {
        let own = self.mapping.time.get();
        let of_ledger = own.or_else(|| self.all.ledgers().find_map(|ledger| ledger.time.get()));
        let time = Time {
            zone: zones::in_header(&column.name).or_else(|| of_ledger?.zone.clone()),
            zone_column: own.and_then(|time| time.zone_column.clone()),
            ..Time::of(&column.name)
        };
        Ok(self.read_times(&time, column, &[], notes)?.values)
    }

    /// Whether the mapping puts any times into a zone.
    pub(super) fn has_zones(&self) -> bool {
        let mut times = self.all.ledgers().filter_map(|ledger| ledger.time.get());
        self.all.zone.is_some()
            || self.all.files.values().any(|file| file.zone.is_some())
            || times.any(|time| time.zone.is_some() || time.zone_column.is_some())
    }

    /// The times of the table's rows, if it has any.
    pub fn times(&self, notes: &mut Notes) -> Result<Option<Times>> {
        self.times_but_for(&[], notes)
    }

    /// A row that is skipped has none, whatever its cell holds.
    pub(super) fn times_but_for(&self, outcomes: &[Outcome], notes: &mut Notes) -> Result<Option<Times>> {
        let Some(time) = self.mapping.time.get() else { return Ok(None) };
        let Some(column) = time.columns().next().and_then(|name| self.column(name)) else { return Ok(None) };
        let mut times = self.read_times(time, column, outcomes, notes)?;
        let blanks = times.values.iter().filter(|time| time.is_nan()).count();
        if let Some(other) = time.otherwise.as_ref().and_then(|name| self.column(name)).filter(|_| blanks > 0)
        {
            let others = self.read_times(time, other, outcomes, notes)?.values;
            let gaps =
                times.values.iter_mut().zip(others).filter(|(time, other)| time.is_nan() && !other.is_nan());
            let filled = gaps.map(|(time, other)| *time = other).count();
            let handling = format!(
                "[transfer has|transfers have] no {:?}, so {:?} is used instead",
                column.name, other.name
            );
            notes.tally("time", filled, handling);
        }
        let (first, last) = times
            .values
            .iter()
            .fold((f64::NAN, f64::NAN), |(first, last), &time| (first.min(time), last.max(time)));
        let others: String = time.columns().skip(1).map(|name| format!(" with {name:?}")).collect();
        let zone = time.zone.as_ref().or(self.all.zone.as_ref()).filter(|zone| *zone != "UTC");
        let zone = zone.map(|zone| format!(", in {zone} unless they name a zone")).unwrap_or_default();
        let [first, last] = [first, last].map(|time| times.clock.show(time));
        notes.fact("time", format!("{}{others}{zone}, {first} to {last}", self.table.describe(column)));
        Ok(Some(times))
    }

    fn read_times(
        &self,
        time: &Time,
        column: &RawColumn,
        outcomes: &[Outcome],
        notes: &mut Notes,
    ) -> Result<Times> {
        let has_zone = AtomicBool::new(false);
        let (clock, mut values) = match &time.parts {
            Some(parts) => (Clock::Calendar, self.dates_of_parts(parts, notes)?),
            None => {
                let seconds = |moment: Moment| {
                    if moment.has_zone && !has_zone.load(Relaxed) {
                        has_zone.store(true, Relaxed);
                    }
                    moment.seconds
                };
                (self.time_format(column).clock(), self.parse_times(column, seconds, notes))
            }
        };
        for (time, _) in values.iter_mut().zip(outcomes).filter(|(_, outcome)| **outcome == Outcome::Skipped)
        {
            *time = f64::NAN;
        }
        if let Some(row) = self.unforgiven_misfit(column, &values) {
            let cause = "is not a date or time like the others; correct the cell, or give the column's pattern, as in --time-format '%d%m%Y %H.%M'";
            bail!(self.table.bad_cell(column, row, cause));
        }
        self.forgive_misfits(column, &mut values, "a time", notes);
        if self.time_format(column).lacks_year() {
            self.add_years(column, &mut values)?;
        }
        let mut times = Times { clock, values, zones: ZoneUse::default() };
        if clock == Clock::Calendar {
            self.add_times_of_day(time, &mut times.values, notes);
            self.apply_zones(time, column, has_zone.into_inner(), &mut times, notes);
        }
        Ok(times)
    }

    fn add_years(&self, column: &RawColumn, values: &mut [f64]) -> Result<()> {
        for (part, rows) in self.table.rows_by_part() {
            let name = &self.table.sheet.source(part).name;
            let Some(last_day) = self.all.file(name).and_then(|file| file.last_day) else {
                let cause = format!(
                    "has no year; under [files] in a mapping, say {name:?} = {{ last_day = \"2024-12-31\" }}"
                );
                bail!(self.table.bad_cell(column, rows.start, cause))
            };
            for time in values[rows].iter_mut().filter(|time| !time.is_nan()) {
                *time = times::in_year_up_to(*time, last_day).unwrap_or(f64::NAN);
            }
        }
        Ok(())
    }

    fn dates_of_parts(&self, parts: &[String; 3], notes: &mut Notes) -> Result<Vec<f64>> {
        let mut read = |name: &String| match self.table.column(name) {
            Some(column) => self.numbers(column, notes),
            None => Ok(vec![f64::NAN; self.table.rows()]),
        };
        let [years, months, days] = [read(&parts[0])?, read(&parts[1])?, read(&parts[2])?];
        let midnight =
            |row: usize| times::midnight(years[row], months[row], days[row]).filter(|_| years[row] >= 1000.0);
        Ok((0..self.table.rows()).map(|row| midnight(row).unwrap_or(f64::NAN)).collect())
    }

    fn add_times_of_day(&self, time: &Time, values: &mut [f64], notes: &mut Notes) {
        let Some(column) = time.time_of_day.as_ref().and_then(|name| self.column(name)) else { return };
        let mut seconds = column.parse(
            |value_type, seconds| if value_type == ValueType::TimeOfDay { seconds } else { MISFIT },
            |cell| times::parse_time_of_day(cell).map_or(MISFIT, |moment| moment.seconds),
        );
        self.forgive_misfits(column, &mut seconds, "a time of day", notes);
        values
            .iter_mut()
            .zip(seconds)
            .filter(|(_, seconds)| !seconds.is_nan())
            .for_each(|(time, seconds)| *time += seconds);
    }

    /// A time that names its own zone stays as it is. Any other has that of its row, its file, its table or all data.
    fn apply_zones(
        &self,
        time: &Time,
        column: &RawColumn,
        has_zone: bool,
        times: &mut Times,
        notes: &mut Notes,
    ) {
        let Times { values, zones: usage, .. } = times;
        let spread = || column.spread().into_iter().map(|cell| self.time_format(column).moment(cell));
        let may_be_mixed =
            self.table.sheet.part_count() > 1 || spread().flatten().any(|moment| !moment.has_zone);
        let flags = (has_zone && may_be_mixed)
            .then(|| self.parse_times(column, |moment| moment.has_zone.into(), &mut Notes::default()));
        let is_zoned = |row: usize| flags.as_ref().map_or(has_zone, |flags| flags[row] == 1.0);
        let zone_column = time.zone_column.as_ref().and_then(|name| self.table.column(name));
        let mut unknown = Vec::new();
        for (part, rows) in self.table.rows_by_part() {
            let file = self.all.file(&self.table.sheet.source(part).name);
            let stated = file
                .and_then(|file| file.zone.as_deref())
                .or(time.zone.as_deref())
                .or(self.all.zone.as_deref());
            let fixed = stated.and_then(zones::fixed_offset);
            for row in rows {
                let own = zone_column.map(|zones| zones.texts().get(row)).filter(|zone| !zone.is_empty());
                let ahead = match own.or(stated) {
                    _ if values[row].is_nan() => continue,
                    _ if is_zoned(row) => Some(0),
                    Some(zone) => {
                        fixed.filter(|_| own.is_none()).or_else(|| zones::offset_at(zone, values[row]))
                    }
                    None if usage.unzoned.is_some() || values[row] % DAY == 0.0 => continue,
                    None => {
                        usage.unzoned = Some(self.table.locate_later(row));
                        continue;
                    }
                };
                usage.zoned.get_or_insert_with(|| self.table.locate_later(row));
                ahead.map_or_else(|| unknown.push(row), |ahead| values[row] -= f64::from(ahead));
            }
        }
        if let Some((&row, zones)) = unknown.first().zip(zone_column) {
            let example = self.table.bad_cell(zones, row, "is not a known zone");
            notes.tally(
                "misfits",
                unknown.len(),
                format!("[time is|times are] taken as UTC; the first is in {example}"),
            );
        }
    }
}
