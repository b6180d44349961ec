//! Finds how each column's cells are written: the one way that fits them all, or else a question.

use super::draft::Draft;
use crate::data::Clock;
use crate::read::cells::numbers::{self, DecimalMark};
use crate::read::cells::times::{self, DateOrder, UNIX_UNITS};
use crate::read::cells::{ids, is_missing, value_counts};
use crate::read::column::{RawColumn, ValueType};
use crate::read::mapping::{Amount, CellFormat, ColumnUse, Decimals, Mapping, TableKind};
use crate::read::names;
use crate::read::setting::{Choice, Question, Setting, word};
use crate::read::sheet::Sheet;
use crate::read::table::Table;
use crate::text::number;

const MOST_CODES: usize = 24;
/// The patterns of dates that are nothing but digits, beside `20240131`.
const DIGIT_PATTERNS: [&str; 6] = ["%Y%m%d%H%M%S", "%y%m%d", "%d%m%y", "%m%d%y", "%d%m%Y", "%m%d%Y"];

/// The likeliest format, and the question if it is only that.
pub type Proposal = (CellFormat, Option<Question>);

#[derive(Clone, Copy, PartialEq)]
enum Expected {
    Numbers,
    Times,
    Anything,
}

/// Gives a format to each column that is read. Returns those of the new files that prove another: file, column, format.
pub fn settle(draft: &mut Draft) -> Vec<(String, String, CellFormat)> {
    let mut of_files = Vec::new();
    for (column, expected) in expectations(draft) {
        let stated = draft.mapping.format_of(&column.name).cloned();
        let given = draft
            .edits()
            .get(Setting::TimeFormat)
            .and_then(|name| CellFormat::try_from(name.to_owned()).ok());
        let is_time = draft.mapping.time.get().is_some_and(|time| time.column.as_ref() == Some(&column.name));
        let (format, doubt) =
            match (given.filter(|_| is_time), stated.filter(|stated| holds(stated, column, expected, draft)))
            {
                (Some(given), _) => (given, None),
                (_, Some(CellFormat::Number(None))) => of_numbers(draft.table, column, draft.all),
                (_, Some(CellFormat::Date(None))) => of_dates(draft.table, column, draft.all),
                (_, Some(stated)) => {
                    of_files.extend(of_new_files(draft, column, &stated));
                    continue;
                }
                _ if column.is_blank() => continue,
                _ => match expected {
                    Expected::Numbers => of_numbers(draft.table, column, draft.all),
                    Expected::Times => of_times(draft.table, column, draft.all),
                    Expected::Anything => of_anything(draft.table, column, draft.all),
                },
            };
        // Text fits every cell, so one faulty export would keep a model from its column for good.
        let is_lost = format == CellFormat::Text && draft.options.document.is_none();
        if is_lost && draft.mapping.format_of(&column.name).is_some() {
            continue;
        }
        let format = match doubt {
            // A column without a role is not worth a question. It is read once another column's answer settles it too.
            Some(_) if expected == Expected::Anything => continue,
            doubt => {
                draft.doubts.extend(doubt);
                format
            }
        };
        draft.mapping.formats.retain(|name, _| !names::same_name(name, &column.name));
        draft.mapping.formats.insert(column.name.clone(), format);
    }
    of_files
}

/// The columns that are parsed, and what each must hold.
fn expectations<'a>(draft: &Draft<'a>) -> Vec<(&'a RawColumn, Expected)> {
    let mapping = &draft.mapping;
    let time = mapping.time.get();
    let times = Vec::from_iter(
        time.into_iter()
            .flat_map(|time| time.column.iter().chain(&time.otherwise))
            .chain(mapping.label_time.get())
            .chain(mapping.valid_from.get()),
    );
    let amounts = std::iter::successors(mapping.amount.get(), |amount| amount.otherwise.as_deref())
        .chain(mapping.arrived.get());
    let mut numbers = Vec::from_iter(amounts.filter(|_| mapping.has_parties()).flat_map(columns_of_amount));
    numbers.extend(time.into_iter().flat_map(|time| time.parts.iter().flatten()).chain(&mapping.decimals));
    numbers.extend(mapping.balance.get().map(|balance| &balance.column));
    let used_up = mapping.used_up();
    let expectation = |column: &'a RawColumn| {
        let is_among = |names: &[&String]| names.iter().any(|name| names::same_name(name, &column.name));
        let is_learned = mapping.use_of(&column.name).is_some_and(ColumnUse::is_converted);
        match () {
            _ if is_among(&times) => Some((column, Expected::Times)),
            _ if is_among(&numbers) => Some((column, Expected::Numbers)),
            _ if is_learned && used_up.iter().all(|(_, name)| **name != column.name) => {
                Some((column, Expected::Anything))
            }
            _ => None,
        }
    };
    draft.table.columns.iter().filter_map(expectation).collect()
}

fn columns_of_amount(amount: &Amount) -> impl Iterator<Item = &String> {
    let decimals = if let Some(Decimals::Column { column }) = &amount.decimals { Some(column) } else { None };
    amount.columns().chain(amount.fee.get()).chain(decimals)
}

/// A format no longer holds where the first cell and most others do not fit it, since the file was then written anew.
fn holds(format: &CellFormat, column: &RawColumn, expected: Expected, draft: &Draft) -> bool {
    let is_of_kind = match expected {
        Expected::Numbers => matches!(format, CellFormat::Number(_)),
        Expected::Times => format.is_time(),
        Expected::Anything => true,
    };
    let fits_type = match column.value_type() {
        ValueType::Number => !matches!(format, CellFormat::Date(_)),
        ValueType::Moment | ValueType::Instant => {
            !matches!(format, CellFormat::Ticks | CellFormat::Number(_))
        }
        _ => true,
    };
    let fits = |cell: &&str| match format {
        CellFormat::Number(None) => numbers::peek(cell).is_some(),
        CellFormat::Date(None) => {
            DateOrder::ALL.iter().any(|&order| times::parse(cell, Some(order)).is_some())
        }
        _ => format.fits(cell),
    };
    let fits_cells = || {
        let cells = column.spread();
        // Only a ledger is appended to, so that its later cells may outnumber those that were settled on.
        let is_ledger = draft.mapping.holds == TableKind::Transfers;
        column.written_cells().next().is_none_or(|first| is_ledger && fits(&first))
            || 2 * cells.iter().filter(|cell| fits(cell)).count() >= cells.len()
    };
    is_of_kind && (draft.options.document.is_some() || fits_type && fits_cells())
}

/// A new file in which some cells do not fit, and all fit another format, is in that one.
fn of_new_files(draft: &Draft, column: &RawColumn, format: &CellFormat) -> Vec<(String, String, CellFormat)> {
    let others = match format {
        CellFormat::Number(Some(mark)) => vec![CellFormat::Number(Some(mark.other()))],
        CellFormat::Date(Some(_)) => DateOrder::ALL.map(|order| CellFormat::Date(Some(order))).into(),
        _ => return Vec::new(),
    };
    let of_file = |(part, rows): (usize, std::ops::Range<usize>)| {
        let name = &draft.table.sheet.source(part).name;
        let is_new = draft.options.mapping.file(name).is_none() && draft.all.file(name).is_some();
        let own = is_new.then(|| column.gather(&Vec::from_iter(rows)))?;
        let fits = |format: &CellFormat| own.written_cells().all(|cell| format.fits(cell));
        let other = others.iter().filter(|_| !fits(format)).find(|other| fits(other))?;
        Some((name.clone(), column.name.clone(), other.clone()))
    };
    let is_stated = draft.options.document.is_some();
    draft.table.rows_by_part().into_iter().filter(|_| !is_stated).filter_map(of_file).collect()
}

/// The mark that the mapping states, or else the one that a sheet's first rows prove.
pub fn decimal_mark_of(sheet: &Sheet, all: &Mapping) -> Option<DecimalMark> {
    // An IP address also reads as digits in groups, and proves no decimal comma.
    let can_prove = |cell: &&str| cell.contains(',') || cell.matches('.').count() != 3;
    let cells = sheet.sample().iter().flatten().map(str::trim).filter(|cell| cell.contains(['.', ',']));
    let mut marks = cells.filter(can_prove).filter_map(DecimalMark::proved_by);
    all.decimal.or_else(|| marks.next().filter(|first| marks.all(|other| other == *first)))
}

pub fn of_numbers(table: &Table, column: &RawColumn, all: &Mapping) -> Proposal {
    let with = |mark: DecimalMark| (CellFormat::Number(Some(mark)), None);
    if !column.has_byte(|byte| byte == b'.' || byte == b',') {
        return (CellFormat::Number(None), None);
    }
    let marked = || column.written_cells().filter(|cell| cell.contains(['.', ',']));
    if let Some(mark) = marked().find_map(DecimalMark::proved_by) {
        return with(mark);
    }
    let Some(doubtful) = marked().find(|cell| numbers::peek(cell).is_some()) else {
        return (CellFormat::Number(None), None);
    };
    let is_plain = !column.has_byte(|byte| byte == b',') && table.sheet.point_is_decimal();
    if let Some(mark) = decimal_mark_of(&table.sheet, all).or(is_plain.then_some(DecimalMark::Point)) {
        return with(mark);
    }
    // Amounts seldom have three decimals, so the mark is more likely between thousands.
    let likelier = if doubtful.contains(',') { DecimalMark::Point } else { DecimalMark::Comma };
    let choice = |mark: DecimalMark| {
        let value = number(mark.parse(doubtful).unwrap_or(f64::NAN)).replace(',', " ");
        Choice::new(Setting::Decimal, word(mark), format!("it is about {value}"))
    };
    let cause = about_cell(table, column, doubtful, "can be read with either decimal mark");
    let question = Question {
        cause,
        setting: Setting::Decimal,
        choices: [likelier, likelier.other()].map(choice).into(),
    };
    (CellFormat::Number(Some(likelier)), Some(question))
}

fn about_cell(table: &Table, column: &RawColumn, cell: &str, cause: &str) -> String {
    let row = column.texts().iter().position(|own| own == cell).unwrap_or_default();
    table.bad_cell(column, row, cause).to_string()
}

pub fn of_times(table: &Table, column: &RawColumn, all: &Mapping) -> Proposal {
    if column.looks().is_numeric { of_numeric_times(table, column) } else { of_dates(table, column, all) }
}

fn of_dates(table: &Table, column: &RawColumn, all: &Mapping) -> Proposal {
    let fits = |order: &DateOrder, cell: &str| times::parse(cell, Some(*order)).is_some();
    let depends_on_order = |cell: &&str| {
        cell.trim_start_matches('\'').find(['/', '-']).is_some_and(|at| at <= 2)
            && DateOrder::ALL.iter().any(|order| fits(order, cell))
    };
    if !column.spread().iter().any(depends_on_order) {
        return (CellFormat::Date(None), None);
    }
    let mut orders = Vec::from(DateOrder::ALL);
    let mut doubtful = None;
    let mut last = "";
    for cell in column
        .written_cells()
        .filter(|&cell| std::mem::replace(&mut last, cell) != cell)
        .filter(depends_on_order)
    {
        if orders.iter().any(|order| fits(order, cell)) {
            orders.retain(|order| fits(order, cell));
        }
        doubtful = doubtful.or_else(|| times::parse(cell, None).is_none().then_some(cell));
        if orders.len() == 1 {
            return (CellFormat::Date(Some(orders[0])), None);
        }
    }
    let Some(doubtful) = doubtful else { return (CellFormat::Date(None), None) };
    if let Some(order) = all.dates.filter(|order| orders.contains(order)) {
        return (CellFormat::Date(Some(order)), None);
    }
    let seconds = |cell: &str, order: DateOrder| {
        times::parse(cell, Some(order)).map_or(f64::NAN, |moment| moment.seconds)
    };
    // Under the right order, an export's dates lie closest together.
    let span = |order: &DateOrder| {
        let times = Vec::from_iter(column.spread().into_iter().map(|cell| seconds(cell, *order)));
        times.iter().copied().fold(f64::MIN, f64::max) - times.iter().copied().fold(f64::MAX, f64::min)
    };
    orders.sort_by(|a, b| span(a).total_cmp(&span(b)));
    let choice = |order: &DateOrder| {
        Choice::new(
            Setting::Dates,
            word(order),
            format!("it is {}", Clock::Calendar.show(seconds(doubtful, *order))),
        )
    };
    let cause = about_cell(table, column, doubtful, "can be read in more than one order");
    let question = Question { cause, setting: Setting::Dates, choices: orders.iter().map(choice).collect() };
    (CellFormat::Date(Some(orders[0])), Some(question))
}

/// Numbers are a calendar's where their size says so. A few may stray, as a 0 that stands for a missing time does.
fn of_numeric_times(table: &Table, column: &RawColumn) -> Proposal {
    let rows = Vec::from_iter((0..table.rows()).step_by(table.rows().div_ceil(2000).max(1)));
    let spread = column.gather(&rows);
    let mut present = spread.parse(|_, value| value, |cell| numbers::peek(cell).unwrap_or(f64::NAN));
    present.retain(|number| !number.is_nan());
    let given = Vec::from_iter(present.iter().copied().filter(|&number| number > 0.0));
    let fits = |format: &CellFormat| {
        let fitting = given.iter().filter(|&&number| format.moment_of(number).is_some()).count();
        100 * fitting >= 99 * given.len() && 2 * fitting > present.len()
    };
    // Under a name such as `time`, whole numbers of that size are more likely ticks.
    let is_named_as_date =
        names::mentions(&column.name, "date datum dato data fecha timestamp day 日付 日期")
            || column.name.to_lowercase().contains("date");
    let has_hours = given.iter().any(|number| number.fract() != 0.0);
    let is_recent = given.iter().all(|number| (36_526.0..55_000.0).contains(number));
    let mut formats = Vec::from(UNIX_UNITS.map(|per_second| CellFormat::Unix { per_second }));
    formats.extend((is_named_as_date || has_hours && is_recent).then_some(CellFormat::SpreadsheetDays));
    formats.extend(
        (is_named_as_date || has_hours || names::has_word(&column.name, "at jd julian"))
            .then_some(CellFormat::JulianDays),
    );
    formats.extend([CellFormat::CompactDate, CellFormat::Pattern(DIGIT_PATTERNS[0].to_owned())]);
    let patterns = DIGIT_PATTERNS[1..].iter().map(|pattern| CellFormat::Pattern((*pattern).to_owned()));
    let has_fixed_width =
        spread.sample().iter().all(|cell| ids::all_digits(cell) && (5..=8).contains(&cell.len()));
    let patterns = Vec::from_iter(patterns.filter(|_| is_named_as_date && has_fixed_width).filter(fits));
    if let Some(format) = formats
        .into_iter()
        .find(fits)
        .filter(|format| patterns.is_empty() || *format != CellFormat::SpreadsheetDays || is_recent)
    {
        return (format, None);
    }
    let Some(likeliest) = patterns.first().cloned() else { return (CellFormat::Ticks, None) };
    let choice = |format: &CellFormat| {
        let shown = format.moment_of(given[0]).map_or(f64::NAN, |moment| moment.seconds);
        Choice::new(
            Setting::TimeFormat,
            String::from(format.clone()),
            format!("it is {}", format.clock().show(shown)),
        )
    };
    let choices = patterns.iter().chain([&CellFormat::Ticks]).map(choice).collect();
    let cause = about_cell(table, column, &spread.sample()[0], "may be a date in digits");
    (likeliest, Some(Question { cause, setting: Setting::TimeFormat, choices }))
}

fn of_anything(table: &Table, column: &RawColumn, all: &Mapping) -> Proposal {
    let cells = column.spread();
    let misfits = || cells.iter().filter(|cell| numbers::peek(cell).is_none()).count();
    if column.looks().is_numeric && !holds_codes(column) && 10 * misfits() <= cells.len() {
        return of_numbers(table, column, all);
    }
    if column.looks().is_date { of_dates(table, column, all) } else { (CellFormat::Text, None) }
}

/// Whether it is a few short codes, most of which happen to be digits, such as age groups 1 to 6 and `U`.
fn holds_codes(column: &RawColumn) -> bool {
    let is_code = |cell: &str| {
        is_missing(cell)
            || (cell.len() <= 12 && cell.chars().all(char::is_alphabetic))
            || (cell.len() <= 3 && ids::all_digits(cell))
    };
    if !column.sample().iter().all(|cell| is_code(cell))
        || !column.has_byte(|byte| byte.is_ascii_alphabetic())
    {
        return false;
    }
    let values = value_counts(column.texts().iter().filter(|cell| !is_missing(cell)));
    values.len() <= MOST_CODES
        && values.keys().all(|cell| is_code(cell))
        && values.keys().any(|cell| numbers::peek(cell).is_none())
}
