//! A sheet in memory, column by column. Readers take the columns that have a role; the rest are attributes.

use anyhow::{Error, Result, anyhow, ensure};

use super::reader::Reader;
use super::sheet::{Place, Sheet};
use super::{Setting, roles};
use crate::data::{Strings, StringsBuilder};
use crate::text::count;

pub const MOST_ROWS: usize = 500_000_000;

#[derive(Clone)]
pub struct Column {
    pub name: String,
    /// Trimmed.
    pub cells: Strings,
}

pub struct Table {
    pub sheet: Sheet,
    /// The columns that nobody has taken yet.
    pub columns: Vec<Column>,
    places: Vec<Place>,
}

/// Whether the first row names no known column, and holds a number or a value that comes again below.
fn begins_with_data(sheet: &Sheet) -> bool {
    let header = &sheet.header;
    let is_named = [Setting::Id, Setting::Sender, Setting::Receiver, Setting::Label]
        .into_iter()
        .any(|role| roles::offers(header, role));
    let numbered_by_pandas = header.first().is_some_and(|first| roles::is_row_index(first))
        || header.starts_with(&["0", "1", "2"].map(String::from));
    let other_rows = || sheet.sample().iter().filter(|row| !row.iter().map(str::trim).eq(header));
    let is_value = |cell: &String| {
        cell.parse::<f64>().is_ok_and(f64::is_finite)
            || other_rows().flatten().any(|below| !cell.is_empty() && below == cell)
    };
    !is_named && !numbered_by_pandas && header.iter().any(is_value)
}

impl Table {
    pub fn read(mut sheet: Sheet, reader: &mut Reader) -> Result<Self> {
        sheet.has_header = !begins_with_data(&sheet);
        let width = sheet.header.len();
        let runs = sheet.scan(
            reader.progress,
            |(columns, places): &mut (Vec<StringsBuilder>, Vec<Place>), row, place| {
                columns.resize_with(width, StringsBuilder::default);
                for (index, column) in columns.iter_mut().enumerate() {
                    column.push(row.get(index).unwrap_or_default().trim());
                }
                places.push(place);
                Ok(())
            },
        )?;
        let (mut joined, mut places) = (vec![StringsBuilder::default(); width], Vec::new());
        for (columns, more_places) in runs {
            joined.iter_mut().zip(columns).for_each(|(all, more)| all.append(more));
            places.extend(more_places);
        }
        ensure!(
            places.len() <= MOST_ROWS,
            "{}: more than the limit of {} rows",
            sheet.path(),
            count(MOST_ROWS)
        );

        let first_cell = places
            .len()
            .checked_sub(1)
            .zip(joined.first())
            .map(|(last, column)| roles::squeezed(column.get(last)))
            .unwrap_or_default();
        if let Some(place) =
            places.pop_if(|_| ["total", "totals", "grandtotal", "sum"].contains(&first_cell.as_str()))
        {
            joined.iter_mut().for_each(StringsBuilder::pop);
            reader.notice("total row", format!("{} is left out", sheet.locate(place)));
        }

        let mut columns: Vec<Column> = Vec::new();
        for (index, (name, cells)) in sheet.header.iter().zip(joined).enumerate() {
            let (mut name, cells) = (name.clone(), cells.finish());
            if !sheet.has_header {
                name = format!("column_{}", index + 1);
            } else if columns.iter().any(|earlier| !name.is_empty() && roles::same_name(&earlier.name, &name))
            {
                name = format!(
                    "{name}.{}",
                    columns.iter().filter(|earlier| earlier.name.starts_with(&name)).count()
                );
            }
            let is_padding = name.is_empty() && cells.iter().all(str::is_empty);
            if !is_padding && (!reader.drops(&name) || roles::qualifies_amounts(&name)) {
                columns.push(Column { name, cells });
            }
        }
        let partitions = sheet.partition_columns(&places).into_iter().filter(|(name, _)| !reader.drops(name));
        columns.extend(partitions.map(|(name, cells)| Column { name, cells }));
        reader.columns_seen.extend(columns.iter().map(|column| column.name.clone()));
        Ok(Self { sheet, columns, places })
    }

    pub fn rows(&self) -> usize {
        self.places.len()
    }

    pub fn locate(&self, row: usize) -> String {
        self.sheet.locate(self.places[row])
    }

    /// An error about one cell: `file, line 3, column "amount": "12x" is not a number`.
    pub fn bad_cell(&self, column: &Column, row: usize, cause: impl AsRef<str>) -> Error {
        let cell = crate::text::cut(column.cells.get(row), 60);
        anyhow!("{}, column {:?}: {cell:?} {}", self.locate(row), column.name, cause.as_ref())
    }

    /// `column "from" of transfers.csv`.
    pub fn describe(&self, column: &Column) -> String {
        format!("column {:?} of {}", column.name, self.sheet.file_name())
    }
}
