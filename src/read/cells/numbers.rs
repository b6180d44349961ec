//! Numbers with either decimal mark, grouped digits and currency signs.

use anyhow::{Result, bail};

use super::{CellParser, first_difference, read_leniently};
use crate::read::column::{RawColumn, ValueType};
use crate::read::reader::Reader;
use crate::read::schema::{CellFormat, DecimalMark};
use crate::read::sheet::Sheet;
use crate::read::table::Table;
use crate::read::{Choice, Question, Setting, answers};
use crate::text::number;

const SIGNS: [(char, &str); 6] =
    [('$', "USD"), ('€', "EUR"), ('£', "GBP"), ('¥', "JPY"), ('₹', "INR"), ('₿', "BTC")];
/// Without those that are also words, such as ALL and TRY.
const CODES: [&str; 30] = [
    "USD", "EUR", "GBP", "JPY", "INR", "BTC", "CHF", "ETH", "AED", "AUD", "BNB", "BRL", "CAD", "CNY", "CZK",
    "DKK", "HKD", "HUF", "IDR", "KES", "KRW", "MXN", "NGN", "NOK", "NZD", "PLN", "SEK", "SGD", "THB", "ZAR",
];

impl DecimalMark {
    /// The mark that the user named, or else the one that a sheet's first rows prove.
    pub fn of(sheet: &Sheet, reader: &Reader) -> Option<Self> {
        let proves = |own: Self, other: Self| {
            // An IP address also reads as digits in groups, and proves no decimal comma.
            let can_prove =
                |cell: &&str| own == Self::Point || cell.contains(',') || cell.matches('.').count() != 3;
            let mut cells = sheet.sample().iter().flatten().map(str::trim).filter(can_prove);
            cells.any(|cell| own.parse(cell).is_some() && other.parse(cell).is_none())
        };
        match (
            reader.options.choice(Setting::Decimal),
            proves(Self::Point, Self::Comma),
            proves(Self::Comma, Self::Point),
        ) {
            (Some(answer), ..) => Some(answer),
            (None, false, true) => Some(Self::Comma),
            (None, true, false) => Some(Self::Point),
            _ => None,
        }
    }

    /// An infinity reads as NaN, which is a missing value.
    #[inline]
    pub fn parse(self, cell: &str) -> Option<f64> {
        let plain =
            fast_float2::parse::<f64, _>(cell).ok().filter(|_| self == Self::Point || !cell.contains('.'));
        let value = plain.or_else(|| self.parse_dressed(cell))?;
        Some(if value.is_finite() { value } else { f64::NAN })
    }

    #[cold]
    fn parse_dressed(self, cell: &str) -> Option<f64> {
        if let Some(truth) = [["false", "no"], ["true", "yes"]]
            .iter()
            .position(|words| words.iter().any(|w| cell.eq_ignore_ascii_case(w)))
        {
            return Some(truth as f64);
        } else if let Some(share) = cell.strip_suffix('%') {
            return Some(
                self.parse(share.trim_end_matches(|c: char| c == '%' || c.is_whitespace()))? / 100.0,
            );
        }
        let mut bare = cell.replace(SIGNS.map(|(sign, _)| sign), "").replace('−', "-");
        for code in CODES.iter().filter(|_| cell.bytes().any(|byte| byte.is_ascii_uppercase())) {
            bare = bare
                .strip_suffix(code)
                .or_else(|| bare.strip_prefix(&format!("{code} ")))
                .unwrap_or(&bare)
                .to_owned();
        }
        let bare = bare.trim();
        let bracketed = bare.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
        let negative = bracketed.or(bare.strip_prefix('-')).or(bare.strip_suffix('-'));
        let digits = negative.unwrap_or(bare).trim();

        let (decimal, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, "0"));
        let groups: Vec<&str> =
            whole.split(|c: char| c == grouping || c == '\'' || c == '’' || c.is_whitespace()).collect();
        let well_grouped = match groups[..] {
            // Two digits between marks are the Indian grouping.
            [first, ref middle @ .., last] => {
                let middle_fits =
                    middle.iter().all(|group| group.len() == 3 || (group.len() == 2 && grouping == ','));
                (1..=3).contains(&first.len()) && !first.starts_with('0') && last.len() == 3 && middle_fits
            }
            _ => !digits.is_empty(),
        };
        let plain = format!("{}.{fraction}", groups.concat());
        let size = fast_float2::parse::<f64, _>(plain)
            .ok()
            .filter(|size| well_grouped && size.is_sign_positive())?;
        Some(if negative.is_some() { -size } else { size })
    }
}

/// The code of the currency that stands in a number's cell.
pub fn currency(cell: &str) -> Option<&'static str> {
    if cell.bytes().all(|byte| byte < b'A' && byte != b'$') {
        return None;
    }
    let by_sign = || SIGNS.into_iter().find(|(sign, _)| cell.contains(*sign)).map(|(_, code)| code);
    CODES.into_iter().find(|code| cell.contains(code)).or_else(by_sign)
}

pub fn is_currency(word: &str) -> bool {
    CODES.iter().any(|code| word.eq_ignore_ascii_case(code))
}

/// Under whichever mark fits, for a guess about a column.
pub fn peek(cell: &str) -> Option<f64> {
    DecimalMark::Point.parse(cell).or_else(|| DecimalMark::Comma.parse(cell))
}

pub fn looks_numeric(column: &RawColumn) -> bool {
    column.mostly(|cell| peek(cell).is_some())
}

pub fn are_whole(column: &RawColumn) -> bool {
    column.sample().iter().all(|cell| peek(cell).is_none_or(|number| number.fract() == 0.0))
}

/// Whether numbers have cents or a currency, as no id does.
pub fn looks_like_money(column: &RawColumn) -> bool {
    let has_cents = |cell: &str| {
        let places = cell.rsplit_once(['.', ',']).map(|(_, fraction)| fraction.len());
        peek(cell)
            .is_some_and(|number| number.fract() != 0.0 || places == Some(2) || currency(cell).is_some())
    };
    let with_cents = column.sample().iter().filter(|cell| has_cents(cell)).count();
    looks_numeric(column) && 5 * with_cents >= column.sample().len()
}

impl CellParser for DecimalMark {
    const EXPECTED: &str = "a number";

    fn of_typed(self, value_type: ValueType, value: f64) -> Option<f64> {
        (value_type == ValueType::Number).then_some(value)
    }

    fn of_text(self, cell: &str) -> Option<f64> {
        self.parse(cell)
    }

    fn alternatives(self) -> Vec<(Self, CellFormat, String)> {
        let (other, name) = if self == Self::Point {
            (Self::Comma, "with a decimal comma")
        } else {
            (Self::Point, "with a decimal point")
        };
        vec![(other, CellFormat::Number(Some(other)), name.to_owned())]
    }
}

/// A whole column, under the one decimal mark that fits it.
pub fn read(table: &Table, column: &RawColumn, reader: &mut Reader) -> Result<Vec<f64>> {
    let saved = match table.saved_format(column, reader) {
        Some(CellFormat::Number(mark)) => Some(mark),
        _ => None,
    };
    let leniently = |mark: DecimalMark, reader: &mut Reader| read_leniently(table, column, mark, reader);
    let is_overruled = |mark: &DecimalMark| {
        reader.answer(Setting::Decimal).is_some() && DecimalMark::of(&table.sheet, reader) != Some(*mark)
    };
    if let Some(values) =
        saved.flatten().filter(|mark| !is_overruled(mark)).and_then(|mark| leniently(mark, reader))
    {
        return Ok(values);
    }
    match settle(table, column, reader) {
        Ok((mark, values)) => {
            let has_marks = column.has_byte(|byte| byte == b'.' || byte == b',');
            table.save_format(column, CellFormat::Number(has_marks.then_some(mark)), reader);
            Ok(values)
        }
        Err(error) if saved.is_some() && !error.is::<Question>() => {
            leniently(saved.flatten().unwrap_or(DecimalMark::Point), reader).ok_or(error)
        }
        Err(error) => Err(error),
    }
}

fn settle(table: &Table, column: &RawColumn, reader: &Reader) -> Result<(DecimalMark, Vec<f64>)> {
    use DecimalMark::{Comma, Point};

    let under = |mark: DecimalMark| {
        column.parse(|value_type, value| mark.of_typed(value_type, value), |cell| mark.parse(cell))
    };
    let (point, comma) = match under(Point) {
        Ok(values) if !column.has_byte(|byte| byte == b'.' || byte == b',') => return Ok((Point, values)),
        point => (point, under(Comma)),
    };
    let (point, comma) = match (point, comma) {
        (Ok(point), Ok(comma)) => (point, comma),
        (Ok(values), Err(_)) => return Ok((Point, values)),
        (Err(_), Ok(values)) => return Ok((Comma, values)),
        (Err(a), Err(b)) => {
            let fits_alone = peek(&column.cell(a.max(b))).is_some();
            let cause = if fits_alone {
                "has another decimal mark than the rows above; write the whole column with one"
            } else {
                "is not a number; correct the cell or empty it"
            };
            bail!(table.bad_cell(column, a.max(b), cause))
        }
    };
    let Some(row) = first_difference(&point, &comma) else { return Ok((Point, point)) };
    let only_points = !column.has_byte(|byte| byte == b',');
    let plain = only_points && table.sheet.point_is_decimal() && reader.answer(Setting::Decimal).is_none();
    match DecimalMark::of(&table.sheet, reader).or(plain.then_some(Point)) {
        Some(Point) => Ok((Point, point)),
        Some(Comma) => Ok((Comma, comma)),
        None => bail!(Question {
            cause: table.bad_cell(column, row, "can be read with either decimal mark").to_string(),
            setting: Setting::Decimal,
            choices: [(Point, point[row]), (Comma, comma[row])]
                .map(|(mark, value)| Choice::new(
                    answers::word(mark),
                    format!("it is about {}", number(value).replace(',', " "))
                ))
                .into(),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};

    #[test]
    fn spellings_give_their_value_under_the_right_mark_only() {
        let cases = [
            ("1,234.5", Some(1234.5), None),
            ("1.234,5", None, Some(1234.5)),
            ("1 234,50 €", None, Some(1234.5)),
            ("($12.50)", Some(-12.5), None),
            ("−0,125", None, Some(-0.125)),
            ("1,5e-3", None, Some(0.0015)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("12,34,567", Some(1234567.0), None),
            ("12%", Some(0.12), Some(0.12)),
            ("1.2.3", None, None),
            ("12x", None, None),
            ("$", None, None),
        ];
        for (cell, point, comma) in cases {
            assert_eq!((Point.parse(cell), Comma.parse(cell)), (point, comma), "{cell}");
        }
    }
}
