//! The labels of the rows, and when they became known.

use anyhow::{Result, ensure};
use hashbrown::HashMap;

use super::Converter;
use crate::data::{Clock, Label, Topic};
use crate::read::cells::{times, value_counts};
use crate::read::mapping::LabelClass;
use crate::read::notes::Notes;
use crate::text::cut;

impl Converter<'_> {
    /// `None` if the table has no column of labels, and is no list of frauds.
    pub fn labels(&self, notes: &mut Notes) -> Result<Option<Vec<Label>>> {
        let Some(label) = self.mapping.label.get() else { return Ok(self.labels_of_list(notes)) };
        let Some(column) = self.column(&label.column) else {
            // A day's file may still lack the column.
            return Ok(
                (!self.mapping.ignores(&label.column)).then(|| vec![Label::UNKNOWN; self.table.rows()])
            );
        };
        let cells = column.texts();
        let spellings = value_counts(cells.iter());
        let meanings: HashMap<&str, Option<Label>> =
            spellings.keys().map(|&cell| (cell, label.meaning(cell))).collect();
        let misfits: usize =
            spellings.iter().filter(|(cell, _)| meanings[*cell].is_none()).map(|(_, rows)| rows).sum();
        if let Some(row) =
            (0..cells.len()).take_while(|_| misfits > 0).find(|&row| meanings[cells.get(row)].is_none())
        {
            let example = self.table.bad_cell(
                column,
                row,
                "is neither fraud nor honest; --fraud or --honest can name it",
            );
            notes.tally(
                "misfits",
                misfits,
                format!("[label counts|labels count] as unknown; the first is in {example}"),
            );
        }
        let said = |values: &[String]| {
            let spelled =
                Vec::from_iter(values.iter().map(|value| if value.is_empty() { "a blank" } else { value }));
            if values.is_empty() { "nothing".to_owned() } else { cut(&spelled.join(" or "), 80) }
        };
        let honest = if label.otherwise == Some(LabelClass::Honest) {
            "all else".to_owned()
        } else {
            said(&label.honest)
        };
        notes.fact(
            Topic::Label,
            format!("{}: {} is fraud, {honest} is honest", self.table.describe(column), said(&label.fraud)),
        );
        Ok(Some(cells.iter().map(|cell| meanings[cell].unwrap_or(Label::UNKNOWN)).collect()))
    }

    fn labels_of_list(&self, notes: &mut Notes) -> Option<Vec<Label>> {
        self.mapping.lists_frauds.then(|| {
            let file = self.table.sheet.file_name();
            let mut text = format!("{file} has no column of labels, so each transfer in it counts as fraud");
            if self.all.takes_unlabelled_as_honest() {
                text += ". All others count as honest once the label delay has passed; `--unlabelled unknown` leaves them unknown";
            }
            notes.notice(Topic::Label, text);
            vec![Label::FRAUD; self.table.rows()]
        })
    }

    /// A time for each row, or NaN. `clock` is the ledger's. A bare date counts from its day's end beside a transfer
    /// that has a time of day.
    pub fn label_times(
        &self,
        clock: Option<Clock>,
        has_time_of_day: impl Fn(usize) -> bool,
        notes: &mut Notes,
    ) -> Result<Option<Vec<f64>>> {
        let Some(column) = self.mapping.label_time.get().and_then(|name| self.column(name)) else {
            return Ok(None);
        };
        let described = self.table.describe(column);
        let Some(clock) = clock else {
            anyhow::bail!("{described} dates the labels, but the transfers have no times")
        };
        notes.fact("label time", &described);
        if column.is_blank() {
            return Ok(Some(vec![f64::NAN; self.table.rows()]));
        }
        let mut times = self.times_of(column, notes)?;
        ensure!(
            times.clock == clock,
            "{described} holds {}, but the transfers' times are {}",
            times.clock.noun(),
            clock.noun()
        );
        for (row, time) in
            times.values.iter_mut().enumerate().filter(|(row, time)| !time.is_nan() && has_time_of_day(*row))
        {
            *time = times::end_of_bare_date(*time, column.texts().get(row));
        }
        Ok(Some(times.values))
    }
}
