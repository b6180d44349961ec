//! The columns of a table that have no role: numbers to learn from, and texts to show.

use serde::{Deserialize, Serialize};

use super::{Clock, DAY, Ledger, TextColumn};
use crate::array::Array;
use crate::statistics::narrow;

/// Where a column of numbers comes from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ColumnSource {
    /// It came with the data.
    #[default]
    Given,
    /// txlens computed it without labels, so it cannot give one away.
    Computed,
    /// 1 where a column of text holds this value.
    Category { column: String, value: String },
    /// The mean of one of the ledger's columns over an account's transfers.
    Mean { column: String },
    /// The share of an account's transfers on which one of the ledger's columns holds this value.
    Share { column: String, value: String },
}

impl ColumnSource {
    /// The column of text that it encodes.
    pub fn category(&self) -> Option<&str> {
        match self {
            Self::Category { column, .. } | Self::Share { column, .. } => Some(column),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NumberColumn {
    pub name: String,
    pub source: ColumnSource,
    pub values: Array<f32>,
}

impl NumberColumn {
    pub fn new(name: impl Into<String>, source: ColumnSource, values: impl IntoIterator<Item = f32>) -> Self {
        Self { name: name.into(), source, values: values.into_iter().collect() }
    }

    /// The column of text that it encodes, or else its own name.
    pub fn source_name(&self) -> &str {
        self.source.category().unwrap_or(&self.name)
    }
}

/// The exact values of a column of dates, from which its ages are made. A feature would round them by minutes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DateColumn {
    pub name: String,
    /// Each date on the ledger's clock, and the first moment that surely follows it.
    pub moments: Array<[f64; 2]>,
}

impl DateColumn {
    pub const MISSING: [f64; 2] = [f64::NAN; 2];
    const AGE_SUFFIX: &str = "_age";

    /// The name of the column that holds a date's age in days.
    pub fn age_name(date: &str) -> String {
        format!("{date}{}", Self::AGE_SUFFIX)
    }

    /// What a column is the age of, by its name.
    pub fn aged_in(column: &str) -> Option<&str> {
        column.strip_suffix(Self::AGE_SUFFIX)
    }
}

/// A column that is shown, but that new models of transfers do not learn from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Withheld {
    pub name: String,
    /// What its table calls the column that it comes from.
    pub written: String,
    pub reason: WithheldFor,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum WithheldFor {
    /// It would teach the calendar. Its age takes its place.
    Date,
    /// It shows only today's state, as a table without dates does.
    UndatedTable,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attributes {
    pub numbers: Vec<NumberColumn>,
    pub texts: Vec<TextColumn>,
    /// Each also stands among the numbers, under the same name.
    pub dates: Vec<DateColumn>,
    pub withheld: Vec<Withheld>,
}

impl Attributes {
    pub fn new(numbers: Vec<NumberColumn>, texts: Vec<TextColumn>) -> Self {
        Self { numbers, texts, ..Self::default() }
    }

    /// For a row for each of this ledger's transfers: turns each date into its age in days, which is missing unless
    /// the date precedes the transfer.
    pub fn with_ages(mut self, ledger: &Ledger) -> Self {
        let dates = std::mem::take(&mut self.dates);
        let Some((Clock::Calendar, times)) = &ledger.times else { return self };
        for DateColumn { name, moments } in dates {
            let times = times.clone();
            let age = |(&[date, past_from], &time): (&[f64; 2], &f64)| {
                if time >= past_from { narrow((time - date) / DAY) } else { f32::NAN }
            };
            let values = Array::deferred(move || moments.iter().zip(times.iter()).map(age).collect());
            let ages =
                NumberColumn { name: DateColumn::age_name(&name), source: ColumnSource::Given, values };
            self.withheld.retain(|own| own.name != name);
            self.withheld.push(Withheld { written: name.clone(), name, reason: WithheldFor::Date });
            if !self.has_column(&ages.name) {
                self.numbers.push(ages);
            }
        }
        self
    }

    /// Withholds all columns of a side table that has no dates.
    pub fn undated(self) -> Self {
        let mut all = self.undated_where(|_| true);
        for TextColumn { name, .. } in &all.texts {
            if all.withheld.iter().all(|own| own.name != *name) {
                let reason = WithheldFor::UndatedTable;
                all.withheld.push(Withheld { name: name.clone(), written: name.clone(), reason });
            }
        }
        all
    }

    /// Withholds those of a side table's columns of numbers that show today's state.
    pub fn undated_where(mut self, is_undated: impl Fn(&[f32]) -> bool) -> Self {
        let undated = self.numbers.iter().filter(|column| is_undated(&column.values));
        self.withheld.extend(undated.map(|column| Withheld {
            name: column.name.clone(),
            written: column.source_name().to_owned(),
            reason: WithheldFor::UndatedTable,
        }));
        self
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.numbers.iter().any(|own| own.name == name) || self.texts.iter().any(|own| own.name == name)
    }

    /// Rearranged so that row `i` is our row `rows[i]`, or missing.
    pub fn gather(&self, rows: &[Option<usize>]) -> Self {
        let numbers = |column: &NumberColumn| NumberColumn {
            values: rows.iter().map(|row| row.map_or(f32::NAN, |row| column.values[row])).collect(),
            ..column.clone()
        };
        let dates = |column: &DateColumn| DateColumn {
            name: column.name.clone(),
            moments: rows
                .iter()
                .map(|row| row.map_or(DateColumn::MISSING, |row| column.moments[row]))
                .collect(),
        };
        Self {
            numbers: self.numbers.iter().map(numbers).collect(),
            texts: self.texts.iter().map(|column| column.gather(rows)).collect(),
            dates: self.dates.iter().map(dates).collect(),
            withheld: self.withheld.clone(),
        }
    }

    /// With so many more rows, in which all is missing.
    pub fn with_blanks(&self, rows: usize) -> Self {
        let mut all = self.clone();
        if rows > 0 {
            all.numbers.iter_mut().for_each(|own| own.values = own.values.extended(&vec![f32::NAN; rows]));
            all.texts
                .iter_mut()
                .for_each(|own| own.values = own.values.spliced(own.values.len(), vec![""; rows]));
            all.dates
                .iter_mut()
                .for_each(|own| own.moments = own.moments.extended(&vec![DateColumn::MISSING; rows]));
        }
        all
    }

    /// So many other rows, which were read apart, in just our columns. `None` if one of theirs is new or of another kind.
    pub fn like_ours(&self, more: &Self, rows: usize) -> Option<Self> {
        let number = |name: &str| more.numbers.iter().find(|column| column.name == name);
        let text = |name: &str| more.texts.iter().find(|column| column.name == name);
        let is_known_number = |column: &NumberColumn| {
            column.source != ColumnSource::Given
                || column.values.iter().all(|value| value.is_nan())
                || self.numbers.iter().any(|own| own.name == column.name)
        };
        let is_known_text = |column: &TextColumn| self.texts.iter().any(|own| own.name == column.name);
        if !more.numbers.iter().all(is_known_number) || !more.texts.iter().all(is_known_text) {
            return None;
        }
        let cells = |name: &str| {
            let column = text(name);
            (0..rows).map(move |row| column.map_or("", |column| column.values.get(row)))
        };
        let numbers = |column: &NumberColumn| {
            let values: Vec<f32> = match &column.source {
                ColumnSource::Category { column, value } => {
                    cells(column).map(|cell| f32::from(cell == value)).collect()
                }
                _ => number(&column.name).map_or_else(|| vec![f32::NAN; rows], |more| more.values.to_vec()),
            };
            NumberColumn::new(&column.name, column.source.clone(), values)
        };
        let dates = |column: &DateColumn| {
            let blank =
                || DateColumn { name: column.name.clone(), moments: vec![DateColumn::MISSING; rows].into() };
            more.dates.iter().find(|own| own.name == column.name).cloned().unwrap_or_else(blank)
        };
        Some(Self {
            dates: self.dates.iter().map(dates).collect(),
            withheld: self.withheld.clone(),
            numbers: self.numbers.iter().map(numbers).collect(),
            texts: self
                .texts
                .iter()
                .map(|column| TextColumn::new(&column.name, cells(&column.name).collect()))
                .collect(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty() && self.texts.is_empty()
    }

    /// Adds more columns. A name that is taken gains the prefix.
    pub fn extend(&mut self, mut more: Self, prefix: &str) {
        for mut column in more.numbers {
            if self.numbers.iter().any(|own| own.name == column.name) {
                let renamed = format!("{prefix}_{}", column.name);
                let dates = more.dates.iter_mut().map(|dates| &mut dates.name);
                let others = dates.chain(more.withheld.iter_mut().map(|withheld| &mut withheld.name));
                others.filter(|name| **name == column.name).for_each(|name| name.clone_from(&renamed));
                column.name = renamed;
                column.source =
                    if column.source.category().is_some() { ColumnSource::Given } else { column.source };
            }
            self.numbers.push(column);
        }
        self.texts.extend(more.texts);
        self.dates.extend(more.dates);
        self.withheld.extend(more.withheld);
    }

    /// The same, with a prefix before every name.
    pub fn prefixed(self, prefix: &str) -> Self {
        self.prefixed_where(prefix, |_| true)
    }

    /// The same, with a prefix before the names of some columns, and of all that is made from them.
    pub fn prefixed_where(mut self, prefix: &str, is_meant: impl Fn(&str) -> bool) -> Self {
        let rename = |name: &mut String| *name = format!("{prefix}_{name}");
        let texts = self.texts.iter_mut().map(|text| &mut text.name);
        let dates = self.dates.iter_mut().map(|dates| &mut dates.name);
        texts.chain(dates).filter(|name| is_meant(name)).for_each(rename);
        self.withheld.iter_mut().filter(|own| is_meant(&own.written)).for_each(|own| rename(&mut own.name));
        for numbers in self.numbers.iter_mut().filter(|numbers| is_meant(numbers.source_name())) {
            rename(&mut numbers.name);
            if let ColumnSource::Category { column, .. } = &mut numbers.source {
                rename(column);
            }
        }
        self
    }
}
