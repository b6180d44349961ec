//! Turns the columns that are left into features to learn from and texts to show.

use super::Converter;
use crate::data::{Attributes, ColumnSource, DAY, DateColumn, NumberColumn, TextColumn, categories};
use crate::progress::Progress;
use crate::read::cells::times::SPREADSHEET_EPOCH;
use crate::read::column::RawColumn;
use crate::read::mapping::{CellFormat, ColumnUse, TableKind};
use crate::read::names;
use crate::read::notes::Notes;
use crate::statistics::narrow;

impl<'a> Converter<'a> {
    /// The table's columns that are neither ignored nor row numbers.
    pub fn shown_columns(self) -> impl Iterator<Item = &'a RawColumn> {
        self.table
            .columns
            .iter()
            .filter(move |column| !names::is_row_index(&column.name) && !self.mapping.ignores(&column.name))
    }

    pub fn attributes(&self, progress: &Progress, notes: &mut Notes) -> Attributes {
        let mut all = Attributes::default();
        let mut encoded_names = Vec::new();
        let mut identifiers = Vec::new();
        let mut missing = 0;
        let file = self.table.sheet.file_name();
        let label_times = Vec::from_iter(self.mapping.label_time_columns());
        progress.stage(format!("Reading the columns of {file}"), self.table.columns.len() as u64);
        for column in self.shown_columns() {
            let may_learn = self.mapping.use_of(&column.name).is_some_and(ColumnUse::is_converted);
            if let Some(values) = may_learn.then(|| self.numeric_values(column, notes)).flatten() {
                if !label_times.contains(&&column.name) {
                    missing += values.iter().filter(|value| value.is_nan()).count();
                    all.dates.extend(self.dates(column));
                }
                all.numbers.push(NumberColumn::new(
                    &column.name,
                    ColumnSource::Given,
                    values.into_iter().map(narrow),
                ));
            } else {
                let encoded =
                    if may_learn { categories::encode(&column.name, column.texts()) } else { Vec::new() };
                if encoded.is_empty() { &mut identifiers } else { &mut encoded_names }
                    .push(column.name.as_str());
                all.numbers.extend(encoded);
                all.texts.push(TextColumn { name: column.name.clone(), values: column.texts().clone() });
            }
            progress.advance(1);
        }
        if !encoded_names.is_empty() {
            notes.fact("categories", format!("{} of {file}", encoded_names.join(", ")));
        }
        if !identifiers.is_empty() {
            let uses = match self.mapping.holds {
                TableKind::Transfers => "shown, and learned from only as entities, where their values repeat",
                _ if self.mapping.valid_from.get().is_some() => {
                    "shown, and learned from only as entities, where they are shared"
                }
                _ => "shown, not learned from",
            };
            notes.fact("identifiers", format!("{} of {file}: {uses}", identifiers.join(", ")));
        }
        notes.tally_missing(missing, &file);
        all
    }

    /// `None` for a column of anything else.
    fn dates(&self, column: &RawColumn) -> Option<DateColumn> {
        self.mapping
            .format_of(&column.name)
            .filter(|format| format.is_time() && **format != CellFormat::Ticks)?;
        // Its misfits have been named with its numbers.
        let quiet = &mut Notes::default();
        let written = self.lenient_times(column, quiet);
        let zoned = self.has_zones().then(|| self.times_beside_ledger(column, quiet).ok()).flatten();
        // What happened on some day may have happened at its very end.
        let moments = |(&date, written): (&f64, &f64)| {
            [date, if written % DAY == 0.0 { date + DAY } else { date.next_up() }]
        };
        let moments = zoned.as_ref().unwrap_or(&written).iter().zip(&written).map(moments).collect();
        Some(DateColumn { name: column.name.clone(), moments })
    }

    /// Numbers, or dates as a spreadsheet numbers its days, so that both forms agree. `None` for a column of other text.
    fn numeric_values(&self, column: &RawColumn, notes: &mut Notes) -> Option<Vec<f64>> {
        if column.is_blank() {
            return Some(vec![f64::NAN; self.table.rows()]);
        }
        match self.mapping.format_of(&column.name)? {
            CellFormat::Text => None,
            CellFormat::Date(_) | CellFormat::Pattern(_) => Some(
                self.lenient_times(column, notes).iter().map(|time| time / DAY + SPREADSHEET_EPOCH).collect(),
            ),
            _ => Some(self.lenient_numbers(column, notes)),
        }
    }
}
