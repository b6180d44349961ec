//! How much the transfers moved.

use anyhow::{Result, bail};

use crate::array::Array;
use crate::data::Topic;
use crate::read::cells::{numbers, times};
use crate::read::column::RawColumn;
use crate::read::reader::Reader;
use crate::read::roles::Candidates;
use crate::read::schema::{Roles, SignConvention};
use crate::read::table::Table;
use crate::read::{Setting, names};

const MONEY_IN: &str = "in credit credits deposit deposits inflow incoming received receipts haben bij";
const MONEY_OUT: &str =
    "out debit debits withdrawal withdrawals outflow outgoing spent sent payments soll af";
const BESIDE_DIRECTION: &str = "amount amt value money paid funds";
/// Money, but not what a transfer moved.
const OTHER_MONEY: &str = "fee fees balance bal gas tax limit rate avg average mean median max min std";

/// The decimal places of a chain's own coin.
const NATIVE_PLACES: i32 = 18;
/// More than there are of any chain's coin.
const SURELY_WEI: f64 = 1e12;

/// The amount's column, or those of money in and money out.
pub fn find(free: &Candidates, reader: &Reader) -> Result<Vec<String>> {
    let pair = in_and_out(free).filter(|_| !reader.schema.by_names_alone);
    let names_of = |columns: &[&RawColumn]| columns.iter().map(|column| column.name.clone()).collect();
    let is_named =
        free.ranked(Setting::Amount, reader).first().is_some_and(|(rank, _)| names::is_first_rank(*rank));
    match (free.answered(Setting::Amount, reader), pair) {
        // One half of such a pair would lose the other's money.
        (Some(Some(half)), Some(pair)) if pair.iter().any(|column| column.name == half.name) => {
            return Ok(names_of(&pair));
        }
        (Some(answered), _) => return Ok(names_of(answered.as_slice())),
        (None, Some(pair)) if !is_named => return Ok(names_of(&pair)),
        _ => {}
    }
    let found = free.find(Setting::Amount, reader)?;
    if found.is_some() || reader.schema.by_names_alone {
        return Ok(names_of(found.as_slice()));
    }
    let may_be_amount = |column: &RawColumn| {
        let is_nameless = column.name.starts_with("column_");
        let has_currency = column.mostly(|cell| numbers::currency(cell).is_some());
        let sounds_so = names::has_word(&column.name, "amount amt value sum cost")
            || super::currencies::in_header(&column.name).is_some();
        let looks_so = (is_nameless || has_currency)
            && numbers::looks_like_money(column)
            && !times::looks_like_unix_time(column);
        (sounds_so || looks_so)
            && numbers::looks_numeric(column)
            && !names::has_word(column.name.split('(').next().unwrap_or_default(), OTHER_MONEY)
    };
    match &free.all(may_be_amount)[..] {
        [] => Ok(Vec::new()),
        [only] if names::has_word(&only.name, "amount amt") => Ok(names_of(&[only])),
        doubtful => bail!(
            free.question(Setting::Amount, "cannot tell which column is", doubtful)
                .or_none("there are no amounts")
        ),
    }
}

/// Two columns, such as `Value_IN` and `Value_OUT` or `Credit` and `Debit`, of which a row fills one.
fn in_and_out<'a>(free: &Candidates<'a>) -> Option<[&'a RawColumn; 2]> {
    let side = |way: &str| {
        free.first(|column| {
            let words = names::words(column.name.split(['(', '[']).next().unwrap_or_default());
            let belongs = |word: &String| {
                names::listed(way, word)
                    || names::listed(BESIDE_DIRECTION, word)
                    || numbers::is_currency(word)
            };

            names::has_word(&column.name, way) && words.iter().all(belongs)
        })
    };
    let pair = [side(MONEY_IN)?, side(MONEY_OUT)?];
    // One is enough, so that a bad cell in the other is named.
    if !pair.iter().any(|column| numbers::looks_numeric(column)) {
        return None;
    }
    let rows = free.table.rows().min(200);
    let fills = |column: &RawColumn, row: usize| {
        numbers::peek(&column.cell(row)).is_some_and(|number| number.abs() > 0.0)
    };
    let filling_both = (0..rows).filter(|&row| pair.iter().all(|column| fills(column, row))).count();
    (2 * filling_both < rows).then_some(pair)
}

/// In whole units of each row's currency. In a statement with two columns, money out is negative.
pub fn read(table: &Table, roles: &Roles, reader: &mut Reader) -> Result<Option<Vec<f64>>> {
    let columns: Vec<&RawColumn> = roles.amount.iter().filter_map(|name| table.column(name)).collect();
    let mut amounts = match columns[..] {
        [column] => {
            reader.note(Topic::Amount, table.describe(column));
            numbers::read(table, column, reader)?
        }
        [money_in, money_out] => {
            reader.note(Topic::Amount, format!("{} with {:?}", table.describe(money_in), money_out.name));
            let join = |(money_in, money_out): (f64, f64)| {
                let [came, went] =
                    [money_in, money_out].map(|amount| if amount.is_nan() { 0.0 } else { amount });
                match roles.direction {
                    _ if money_in.is_nan() && money_out.is_nan() => f64::NAN,
                    SignConvention::AmountColumns => came - went,
                    // A transfer to oneself stands in both.
                    _ => came.abs().max(went.abs()),
                }
            };
            let mut side = |column: &RawColumn| {
                let amounts = numbers::read(table, column, reader)?;
                let sign = usual_sign(amounts.iter().copied());
                anyhow::Ok(amounts.into_iter().map(move |amount| sign * amount))
            };
            side(money_in)?.zip(side(money_out)?).map(join).collect()
        }
        _ => return Ok(None),
    };
    if names::has_word(&columns[0].name, "cents pence") && !reader.schema.by_names_alone {
        reader.notice(Topic::Amount, format!("{:?} is taken to be in hundredths", columns[0].name));
        amounts.iter_mut().for_each(|amount| *amount /= 100.0);
    }
    apply_decimals(table, roles, columns[0], &mut amounts, reader)?;
    Ok(Some(amounts))
}

/// Banks write debits with a minus or without. One with the other sign is a reversal.
pub fn usual_sign(amounts: impl Iterator<Item = f64>) -> f64 {
    let lean: f64 = amounts.filter(|amount| amount.abs() > 0.0).map(f64::signum).sum();
    if lean < 0.0 { -1.0 } else { 1.0 }
}

/// A token's amount is a whole number of its smallest units. Ether's, which has no contract, has 18 places.
fn apply_decimals(
    table: &Table,
    roles: &Roles,
    written: &RawColumn,
    amounts: &mut [f64],
    reader: &mut Reader,
) -> Result<()> {
    let column = |name: &Option<String>| table.any_column(name.as_ref()?);
    let contracts = column(&roles.contract).map(RawColumn::texts);
    let decimals: Vec<f64> = match (column(&roles.decimals), contracts) {
        (Some(column), _) => {
            reader.note("decimals", table.describe(column));
            numbers::read(table, column, reader)?
        }
        (None, Some(contracts)) if numbers::are_whole(written) => {
            let listed =
                |contract: &str| reader.tokens.get(contract).map_or(f64::NAN, |token| token.decimals);
            let decimals = Vec::from_iter(contracts.iter().map(listed));
            let is_unlisted = |row: usize| decimals[row].is_nan() && !contracts.is_blank(row);
            if (0..decimals.len()).any(is_unlisted) {
                reader.notice("decimals", "amounts may be in a token's smallest unit, since its decimals are not known; a tokens.csv with the columns address, symbol and decimals gives them");
            }
            if reader.tokens.is_empty() {
                return Ok(());
            }
            decimals
        }
        _ => return Ok(()),
    };
    for (row, (amount, decimals)) in amounts.iter_mut().zip(decimals).enumerate() {
        let is_native = || contracts.is_some_and(|contracts| contracts.is_blank(row));
        let places = if decimals.is_nan() && is_native() { NATIVE_PLACES.into() } else { decimals };
        if (0.0..=255.0).contains(&places) {
            *amount = shift_point(*amount, places as i32);
        }
    }
    Ok(())
}

/// Whether the amounts are a node's own whole numbers, which for a chain's coin count wei.
pub fn are_raw(table: &Table, roles: &Roles) -> bool {
    let is_from_node = ["gas", "gas_price", "nonce"].iter().any(|name| table.any_column(name).is_some());
    // By the first rows alone, so that no later row changes the others.
    let is_huge = |column: &RawColumn| {
        column.sample().iter().filter_map(|cell| numbers::peek(cell)).any(|amount| amount >= SURELY_WEI)
    };
    roles
        .amount
        .iter()
        .filter_map(|name| table.column(name))
        .all(|column| numbers::are_whole(column) && (is_from_node || is_huge(column)))
}

pub fn wei_in_coins(amounts: &[f64]) -> Array<f64> {
    amounts.iter().map(|&amount| shift_point(amount, NATIVE_PLACES)).collect()
}

/// Dividing would round a second time, and turn 2124.99 into 2124.9900000000002.
fn shift_point(amount: f64, places: i32) -> f64 {
    format!("{amount}e-{places}").parse().unwrap_or(amount)
}
