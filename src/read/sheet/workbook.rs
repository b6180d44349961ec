//! One worksheet of an Excel workbook.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::{
    ArrayRef, Float64Array, RecordBatch, StringArray, Time32MillisecondArray, TimestampMillisecondArray,
    UInt64Array,
};
use calamine::{Data, DataType, Reader, Style, Xlsx};
use csv::StringRecord;

use super::batch::PLACE;
use super::dialect;
use super::parquet::without_panic;
use crate::read::cells::{ids, numbers};

const DAMAGED: &str = "the workbook is cut short or damaged";
const SAMPLE_ROWS: usize = 200;
/// Of the rectangle that the filled rows and columns span.
const MOST_CELLS: usize = 200_000_000;

/// Each filled row's cells by their column. A sheet's own size can be far larger, through one stray cell.
type WorksheetRows = BTreeMap<u32, BTreeMap<u32, Data>>;

/// A number format that says something which the bare number does not.
#[derive(Debug, PartialEq)]
enum TellingFormat {
    /// `000000` shows an id with its leading zeros.
    Digits(usize),
    Currency(&'static str),
}

impl TellingFormat {
    fn of(code: &str) -> Option<Self> {
        if code.len() > 1 && code.bytes().all(|byte| byte == b'0') {
            return Some(Self::Digits(code.len()));
        }
        currency_of(code).map(Self::Currency)
    }

    fn show(&self, cell: &Data) -> Option<Data> {
        let number = number_in(cell)?;
        match *self {
            Self::Digits(width) => {
                (number >= 0.0 && number.fract() == 0.0).then(|| Data::String(format!("{number:0width$}")))
            }
            Self::Currency(code) => Some(Data::String(format!("{number} {code}"))),
        }
    }
}

/// A format says `"R$"`, or `[$SIGN-LOCALE]` with Windows' number of the locale. Many currencies share `$` and `¥`.
fn currency_of(code: &str) -> Option<&'static str> {
    const SHARED_SIGNS: [(&str, &str); 9] = [
        ("$$-409]", "USD"),
        ("$$-1009]", "CAD"),
        ("$$-C09]", "AUD"),
        ("$$-1409]", "NZD"),
        ("$$-80A]", "MXN"),
        ("$¥-411]", "JPY"),
        ("$¥-804]", "CNY"),
        ("R$", "BRL"),
        ("HK$", "HKD"),
    ];
    if let Some((_, currency)) = SHARED_SIGNS.iter().find(|(sign, _)| code.contains(sign)) {
        return Some(currency);
    }
    // In `[$€-407]` the first sign only opens the bracket.
    let bare = code.replace("[$", "[");
    let has_prefix = bare.split_once('$').is_some_and(|(before, _)| before.ends_with(char::is_alphabetic));
    let has_other_locale = code.contains("[$$-") || code.contains("[$¥-");
    numbers::currency(&bare).filter(|_| !has_prefix && !has_other_locale)
}

fn number_in(cell: &Data) -> Option<f64> {
    cell.get_float().or(cell.get_int().map(|whole| whole as f64))
}

/// Without a name, the first sheet.
pub fn read(bytes: &[u8], name: Option<&str>) -> Result<Vec<RecordBatch>> {
    let rows = without_panic(|| filled_cells(bytes, name)).context(DAMAGED)?.context(DAMAGED)?;
    let columns: BTreeSet<u32> = rows.values().flat_map(BTreeMap::keys).copied().collect();
    ensure!(!rows.is_empty(), "the sheet is empty");
    ensure!(rows.len() * columns.len() <= MOST_CELLS, "the sheet is past the limit of 200 million cells");

    let spelled = |row: &BTreeMap<u32, Data>| -> StringRecord {
        columns.iter().map(|column| row.get(column).map(spell).unwrap_or_default()).collect()
    };
    let sample: Vec<StringRecord> = rows.values().take(SAMPLE_ROWS).map(spelled).collect();
    let title_rows = dialect::count_title_rows(&sample);
    let has_header = !dialect::begins_with_data(&sample[title_rows..]);
    // Tables that were pasted below each other repeat their header.
    let header = rows.values().nth(title_rows).filter(|_| has_header);
    let body = || rows.iter().skip(title_rows).filter(|(_, row)| Some(*row) != header);
    let column = |(index, column): (usize, &u32)| {
        let name =
            if has_header { sample[title_rows][index].to_owned() } else { format!("column_{}", index + 1) };
        (name, array_of(&Vec::from_iter(body().map(|(_, row)| row.get(column)))))
    };
    let places: ArrayRef = Arc::new(UInt64Array::from_iter_values(body().map(|(&row, _)| row.into())));
    let arrays = columns.iter().enumerate().map(column).chain([(PLACE.to_owned(), places)]);
    Ok(vec![RecordBatch::try_from_iter(arrays)?])
}

fn filled_cells(bytes: &[u8], name: Option<&str>) -> Result<WorksheetRows> {
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let first = workbook.sheet_names().into_iter().next().unwrap_or_default();
    let mut cells = workbook.worksheet_cells_reader(name.unwrap_or(&first))?;
    let mut rows = WorksheetRows::new();
    let mut formatted = Vec::new();
    let format_of = |style: &Style| {
        style.number_format.as_ref().and_then(|format| TellingFormat::of(&format.format_code))
    };
    let formats = Vec::from_iter(cells.styles().iter().map(format_of));
    while let Some((cell, style)) = cells.next_cell_with_style_id()? {
        let (row, column) = cell.get_position();
        let value = Data::from(cell.get_value().clone());
        if let Some(format) = formats.get(style).and_then(Option::as_ref) {
            formatted.extend(format.show(&value).map(|shown| (row, column, format, shown)));
        }
        if !matches!(value, Data::Empty | Data::Error(_)) && value != "" {
            rows.entry(row).or_default().insert(column, value);
        }
    }
    // Leading zeros are put back only beside texts that have them. Bare numbers elsewhere would no longer match.
    let texts = rows.values().flat_map(BTreeMap::values).filter_map(Data::get_string);
    let padded_widths: BTreeSet<usize> =
        texts.filter(|text| text.starts_with('0') && ids::all_digits(text)).map(str::len).collect();
    for (row, column, format, shown) in formatted {
        if !matches!(format, TellingFormat::Digits(width) if !padded_widths.contains(width)) {
            rows.entry(row).or_default().insert(column, shown);
        }
    }
    Ok(rows)
}

/// A column has a type where all its cells share one.
fn array_of(cells: &[Option<&Data>]) -> ArrayRef {
    fn all<T>(cells: &[Option<&Data>], value: impl Fn(&Data) -> Option<T>) -> Option<Vec<Option<T>>> {
        cells.iter().map(|cell| cell.map_or(Some(None), |cell| value(cell).map(Some))).collect()
    }

    let moment = |cell: &Data| Some(cell.get_datetime()?.as_datetime()?.and_utc().timestamp_millis());
    if let Some(numbers) = all(cells, number_in) {
        Arc::new(Float64Array::from(numbers))
    } else if let Some(times) = all(cells, millis_of_day) {
        Arc::new(Time32MillisecondArray::from(times))
    } else if let Some(moments) = all(cells, moment) {
        Arc::new(TimestampMillisecondArray::from(moments))
    } else {
        Arc::new(StringArray::from_iter(cells.iter().map(|cell| cell.map(spell))))
    }
}

/// A time without a date is a share of one day.
fn millis_of_day(cell: &Data) -> Option<i32> {
    let days = cell.get_datetime()?.as_f64();
    (0.0..1.0).contains(&days).then(|| (days * 86_400_000.0).round() as i32)
}

fn spell(cell: &Data) -> String {
    match cell.get_datetime().and_then(|moment| moment.as_datetime()) {
        Some(moment) if millis_of_day(cell).is_some() => moment.time().to_string(),
        Some(moment) => moment.to_string(),
        None => cell.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_gives_leading_zeros_or_a_currency() {
        let shown = |code: &str| Some(TellingFormat::of(code)?.show(&Data::Float(31.0))?.to_string());
        assert_eq!(shown("000000").unwrap(), "000031");
        assert_eq!(shown(r##""$"#,##0.00"##).unwrap(), "31 USD");
        assert_eq!(shown(r"#,##0.00\ [$€-407]").unwrap(), "31 EUR");
        assert_eq!(shown("[$CHF] #,##0").unwrap(), "31 CHF");
        assert_eq!(
            [r#""R$" 0"#, "[$$-1009]0", "[$¥-804]0"].map(currency_of),
            ["BRL", "CAD", "CNY"].map(Some)
        );
        assert_eq!(
            ["General", "0", "0.00", "[$-409]#,##0", "[$NT$-404]0", "[$$-340A]0"].map(shown),
            [const { None }; 6]
        );
    }
}
