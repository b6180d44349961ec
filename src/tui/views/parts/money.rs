//! Amounts and times of a ledger, in cells of a fixed width.

use ratatui::text::{Line, Span};

use crate::data::{Clock, Ledger, TransferId};
use crate::investigate::account::MoneySide;
use crate::text::{counted, cut, fitted_amount, printable};
use crate::tui::context::Context;
use crate::tui::theme::{FAINT, STRONG};

const MOST_UNIT_WIDTH: usize = 5;

/// In the ledger's common currency; or as it is written and with its unit, where there are several.
pub fn amount_of(ledger: &Ledger, transfer: TransferId, width: usize) -> String {
    ledger
        .written_amount(transfer)
        .map(|written| figure(ledger, transfer, written, width))
        .unwrap_or_default()
}

/// The amount without its sign, for places that show which way the money went.
pub fn unsigned_amount_of(ledger: &Ledger, transfer: TransferId, width: usize) -> String {
    let size = ledger.written_amount(transfer).map(f64::abs);
    size.map(|size| figure(ledger, transfer, size, width)).unwrap_or_default()
}

fn figure(ledger: &Ledger, transfer: TransferId, written: f64, width: usize) -> String {
    match ledger.units {
        Some(_) => with_unit(written, ledger.unit(transfer), width),
        None => with_cents(ledger, written, width),
    }
}

/// Whole sums get `.00` where the ledger counts in cents, so that the points of a column line up.
pub fn with_cents(ledger: &Ledger, amount: f64, width: usize) -> String {
    let first = || ledger.amounts.iter().flat_map(|amounts| amounts.iter().take(50));
    let is_in_cents = |amount: &f64| (100.0 * amount - (100.0 * amount).round()).abs() < 1e-4;
    let text = fitted_amount(amount, width);
    let lacks_cents = amount.fract() == 0.0
        && amount.abs() < 1e15
        && text == crate::text::amount(amount)
        && text.len() + 3 <= width;
    if lacks_cents && first().all(is_in_cents) && first().any(|amount| amount.fract() != 0.0) {
        text + ".00"
    } else {
        text
    }
}

pub fn with_unit(amount: f64, unit: &str, width: usize) -> String {
    let unit = cut(unit, MOST_UNIT_WIDTH);
    let figure = fitted_amount(amount, width.saturating_sub(Span::raw(&unit).width() + 1));
    format!("{figure} {unit}").trim_end().to_owned()
}

pub fn amount_width(ledger: &Ledger) -> usize {
    if ledger.units.is_some() { 14 } else { 9 }
}

/// Times within the half year before the latest need no year, and older ones no hour.
pub fn short_time(cx: &Context, clock: Clock, time: f64) -> String {
    const HALF_A_YEAR: f64 = 183.0 * crate::data::DAY;
    if cx.investigation.now() - time < HALF_A_YEAR { clock.show_short(time) } else { clock.show_day(time) }
}

pub fn time_width(clock: Clock) -> usize {
    if clock == Clock::Calendar { 12 } else { 7 }
}

/// `Out 2,590 EUR in 35 payments, usually 74`.
pub fn side_line(cx: &Context, ledger: &Ledger, name: &str, side: &MoneySide) -> Line<'static> {
    let transfers = counted(side.transfers, cx.investigation.vocabulary().transfer);
    let name = Span::styled(format!("{name} "), FAINT);
    if side.transfers == 0 {
        return Line::from(vec![name, Span::styled("nothing", FAINT)]);
    } else if ledger.amounts.is_none() {
        return Line::from(vec![name, Span::raw(transfers)]);
    }
    let total = printable(&side.total.clone().rounded().to_string()).into_owned();
    let usual = (side.transfers > 1 && !side.median.is_nan())
        .then(|| format!(", usually {}", crate::text::number(side.median)));
    Line::from(vec![
        name,
        Span::styled(total, STRONG),
        Span::raw(format!(" in {transfers}{}", usual.unwrap_or_default())),
    ])
}
