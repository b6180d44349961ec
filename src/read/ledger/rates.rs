//! Brings amounts in several currencies into one, since they cannot be added up as they are.

use super::currencies::{capitals, in_header, shortened};
use crate::data::Strings;
use crate::read::cells::numbers;
use crate::read::column::RawColumn;
use crate::read::reader::Reader;
use crate::read::roles::NONE;
use crate::read::table::Table;
use crate::read::{Setting, names};
use crate::statistics::median;
use crate::text::{amount, number};
use anyhow::{Context, Result, bail};
use hashbrown::HashMap;
use std::collections::BTreeMap;

const MOST_SUGGESTED_RATES: usize = 4;

/// What one unit of each currency is worth, by its name in capitals.
type Rates = BTreeMap<String, f64>;

/// Each currency's number of transfers, and their sum.
type Totals<'a> = HashMap<&'a str, (usize, f64)>;

#[derive(Default)]
pub struct ConvertedAmounts {
    /// The currency that totals are in, if the ledger names any.
    pub currency: Option<String>,
    /// Where not all amounts are in that one, all in it; NaN where no rate is known.
    pub converted: Option<Vec<f64>>,
}

/// Brings the amounts into one currency as far as rates are known. `rows` are those that count.
pub fn convert(
    table: &Table,
    units: Option<&Strings>,
    amounts: &[f64],
    failed: &[bool],
    rows: &[usize],
    reader: &mut Reader,
) -> Result<ConvertedAmounts> {
    let answer = reader.answer(Setting::Rates);
    let Some(units) = units else {
        if answer.is_some() && reader.answer(Setting::Currency) != Some(NONE) {
            bail!(
                "{}: --rates cannot be applied, since no currency is named; give --currency COLUMN, or `--currency none`",
                table.sheet.path()
            );
        }
        // Amounts that name no currency stay those of the features when one that does arrives.
        reader.schema.currency.get_or_insert_default();
        return Ok(ConvertedAmounts::default());
    };
    let mut totals = Totals::new();
    for &row in rows.iter().filter(|&&row| !amounts[row].is_nan()) {
        let (transfers, total) = totals.entry(units.get(row)).or_default();
        *transfers += 1;
        *total += if failed[row] { 0.0 } else { amounts[row] };
    }
    let mut present: Vec<&str> = totals.keys().copied().collect();
    present.sort_unstable_by_key(|&unit| (unit.is_empty(), std::cmp::Reverse(totals[unit].0), unit));

    // The saved currency holds even in a day's file that has none of it, as long as a rate leads there.
    let saved = reader.schema.currency.clone();
    let saved = saved
        .filter(|saved| present.iter().any(|&unit| unit == saved || reader.schema.rates.contains_key(unit)));
    let (base, mut rates) = match (answer, saved, present.first().filter(|unit| !unit.is_empty())) {
        (Some(answer), ..) => named_rates(answer, &present)?,
        (None, Some(saved), _) => (saved, reader.schema.rates.clone()),
        (None, None, Some(&commonest)) => (commonest.to_owned(), Rates::new()),
        (None, None, None) => return Ok(ConvertedAmounts::default()),
    };
    if answer.is_some() {
        name_unused_rates(&rates, &base, &present, reader);
    }
    rates.insert(base.clone(), 1.0);
    if answer.is_none() && present.iter().any(|&unit| !rates.contains_key(unit)) {
        own_rates(table, units, amounts, &base, reader)?
            .into_iter()
            .for_each(|(unit, rate)| _ = rates.entry(unit).or_insert(rate));
    }
    reader.schema.currency = Some(base.clone());
    reader.schema.rates = rates.clone();
    let currency = Some(base.clone()).filter(|base| !base.is_empty());
    reader.note("currency", format!("features are in {}", name_of(&base)));
    if present.iter().all(|&unit| unit == base) {
        return Ok(ConvertedAmounts { currency, converted: None });
    }

    let rate_of = |unit: &str| rates.get(unit).or_else(|| rates.get(&unit.to_uppercase())).copied();
    let listed: Vec<String> = present
        .iter()
        .filter(|&&unit| unit != base)
        .filter_map(|unit| Some(format!("{unit} {}", number(rate_of(unit)?))))
        .collect();
    if !listed.is_empty() {
        reader.notice("rates", format!("in {base}: {}", shortened(&listed)));
    }
    let unknown: Vec<&str> = present.iter().copied().filter(|unit| rate_of(unit).is_none()).collect();
    tally_unconverted(table, &unknown, &totals, &base, reader);
    let rates: HashMap<&str, f64> = present.iter().filter_map(|&unit| Some((unit, rate_of(unit)?))).collect();
    let converted =
        units.iter().zip(amounts).map(|(unit, amount)| amount * rates.get(unit).unwrap_or(&f64::NAN));
    Ok(ConvertedAmounts { converted: Some(converted.collect()), currency })
}

fn name_of(base: &str) -> &str {
    if base.is_empty() { "the currency that has no name" } else { base }
}

/// A rate that applies to nothing is probably mistyped.
fn name_unused_rates(rates: &Rates, base: &str, present: &[&str], reader: &mut Reader) {
    let is_unused = |unit: &&String| {
        !unit.eq_ignore_ascii_case(base) && !present.iter().any(|own| own.eq_ignore_ascii_case(unit))
    };
    let unused = Vec::from_iter(rates.keys().filter(is_unused).map(String::as_str));
    if !unused.is_empty() {
        reader.notice(
            "unused rates",
            format!(
                "no transfer is in {}; the data's currencies are {}",
                unused.join(" or "),
                shortened(present)
            ),
        );
    }
}

/// Counts the transfers in the `unknown` currencies, and says how to convert them.
fn tally_unconverted(table: &Table, unknown: &[&str], totals: &Totals, base: &str, reader: &mut Reader) {
    let Some(first) = unknown.first() else { return };
    let base_name = name_of(base);
    let sums: Vec<String> = unknown
        .iter()
        .map(|&unit| {
            format!("{} {}", amount(totals[unit].1), if unit.is_empty() { "in no currency" } else { unit })
        })
        .collect();
    let is_converted = |column: &&RawColumn| {
        let is_other_unit =
            in_header(&column.name).is_some_and(|unit| !totals.contains_key(unit.as_str()) || unit == "USD");
        // A value at today's price is given only for the chain's own coin.
        is_other_unit
            && !column.name.contains('@')
            && names::has_word(&column.name, "value amount amt")
            && !names::has_word(&column.name, "fee")
    };
    let offer = table
        .columns
        .iter()
        .find(is_converted)
        .map(|column| format!(", or --amount {:?} takes that column's values", column.name));
    let remedy = if base.is_empty() {
        "; `--currency none` says that all are in one".to_owned()
    } else if first.is_empty() {
        String::new()
    } else {
        let named = unknown.iter().filter(|unit| !unit.is_empty()).take(MOST_SUGGESTED_RATES);
        let lacking: String = named.map(|unit| format!(",{unit}=RATE")).collect();
        let given = reader.answer(Setting::Rates).map_or(format!("{base}=1"), str::to_owned);
        format!("; --rates '{given}{lacking}' converts them")
    };
    let handling = format!(
        "[transfer is|transfers are] left out of features and totals in {base_name}, and summed apart: {}{remedy}{}",
        shortened(&sums),
        offer.unwrap_or_default()
    );
    reader.tally("no rate", unknown.iter().map(|&unit| totals[unit].0).sum(), handling);
}

/// `EUR=1.08,JPY=0.0067`, and the currency that those are in: the one worth 1, or else the commonest that is not named.
fn named_rates(answer: &str, present: &[&str]) -> Result<(String, Rates)> {
    let rate = |pair: &str| {
        let (unit, rate) = pair.rsplit_once('=')?;
        Some((
            unit.trim().to_uppercase(),
            rate.trim().parse().ok().filter(|rate: &f64| rate.is_normal() && *rate > 0.0)?,
        ))
    };
    let rates: Vec<(String, f64)> =
        answer.split(',').map(rate).collect::<Option<_>>().with_context(|| {
            format!("--rates {answer:?}: currencies and numbers above 0 are expected, as in USD=1,JPY=0.0067")
        })?;
    let unnamed = present
        .iter()
        .copied()
        .find(|unit| !unit.is_empty() && rates.iter().all(|(named, _)| !named.eq_ignore_ascii_case(unit)));
    let base = rates.iter().find(|(_, rate)| *rate == 1.0).map(|(unit, _)| unit.as_str()).or(unnamed);
    let base =
        base.with_context(|| format!("--rates {answer:?}: add the currency that these are in, as in USD=1"))?;
    // A token's name holds its contract, in lower case.
    let base = present.iter().copied().find(|unit| unit.eq_ignore_ascii_case(base)).unwrap_or(base);
    Ok((base.to_owned(), rates.iter().cloned().collect()))
}

/// AMLworld also says what arrived, so its exchanges to and from `base` give the rates.
fn own_rates(
    table: &Table,
    units: &Strings,
    amounts: &[f64],
    base: &str,
    reader: &mut Reader,
) -> Result<Rates> {
    let Some((arrived, currency)) =
        table.position("Amount Received").zip(table.position("Receiving Currency"))
    else {
        return Ok(Rates::new());
    };
    let arrived = numbers::read(table, &table.columns[arrived], reader)?;
    let arrived_in = capitals(table.columns[currency].texts());
    let mut seen: HashMap<&str, Vec<f64>> = HashMap::new();
    for ((from, to), (paid, got)) in units.iter().zip(arrived_in.iter()).zip(amounts.iter().zip(arrived)) {
        let (unit, rate) = if to == base { (from, got / paid) } else { (to, paid / got) };
        if (from == base) != (to == base) && !unit.is_empty() && rate.is_normal() && rate > 0.0 {
            seen.entry(unit).or_default().push(rate);
        }
    }
    Ok(seen.into_iter().map(|(unit, rates)| (unit.to_owned(), median(rates))).collect())
}
