//! Brings amounts in several currencies into one, since they cannot be added up as they are.

use anyhow::Result;
use hashbrown::HashMap;

use crate::data::Topic;
use crate::read::cells::currencies;
use crate::read::column::RawColumn;
use crate::read::convert::{Converter, LedgerRows};
use crate::read::mapping::Mapping;
use crate::read::names;
use crate::read::notes::Notes;
use crate::read::propose::Exchange;
use crate::read::table::Table;
use crate::text::{amount, cut, number};

const MOST_SUGGESTED_RATES: usize = 4;

/// The currencies of the transfers that count, the commonest first, each with its number of transfers and their sum.
pub struct Totals<'a>(Vec<(&'a str, usize, f64)>);

impl<'a> Totals<'a> {
    pub fn of(rows: &'a LedgerRows, counted: &[usize]) -> Self {
        let mut totals: HashMap<&str, (usize, f64)> = HashMap::new();
        for (units, &row) in rows.units.iter().flat_map(|units| counted.iter().map(move |row| (units, row))) {
            if !rows.amount(row).is_nan() {
                let (transfers, sum) = totals.entry(units.get(row)).or_default();
                *transfers += 1;
                *sum += if rows.has_failed(row) { 0.0 } else { rows.amount(row) };
            }
        }
        let mut totals =
            Vec::from_iter(totals.into_iter().map(|(unit, (transfers, sum))| (unit, transfers, sum)));
        totals.sort_unstable_by_key(|&(unit, transfers, _)| {
            (unit.is_empty(), std::cmp::Reverse(transfers), unit)
        });
        Self(totals)
    }

    pub fn units(&self) -> Vec<&'a str> {
        self.0.iter().map(|(unit, ..)| *unit).collect()
    }
}

/// The transfers that say what arrived in another currency.
pub fn exchanges(converter: Converter, rows: &LedgerRows) -> Result<Vec<Exchange>> {
    let lacks_rate = |unit: &str| {
        converter.all.currency.as_deref() != Some(unit) && !converter.all.rates.contains_key(unit)
    };
    let stated = converter
        .mapping
        .arrived
        .get()
        .zip(rows.units.as_ref())
        .filter(|(_, units)| units.iter().any(lacks_rate));
    let Some((arrived, units)) = stated else { return Ok(Vec::new()) };
    let Some(arrived) = converter.money(arrived, &mut Notes::default())? else { return Ok(Vec::new()) };
    let exchange = |row: usize| {
        let (from, to) = (units.get(row), arrived.units.as_ref()?.get(rows.origin(row)));
        (from != to).then(|| Exchange {
            from: from.to_owned(),
            to: to.to_owned(),
            rate: arrived.amounts[rows.origin(row)] / rows.amount(row),
        })
    };
    Ok((0..rows.count()).filter_map(exchange).collect())
}

#[derive(Default)]
pub struct ConvertedAmounts {
    /// The currency that totals are in, if the ledger names any.
    pub currency: Option<String>,
    /// Where not all amounts are in that one, all in it; NaN where no rate is known.
    pub converted: Option<Vec<f64>>,
}

/// Brings the amounts into the mapping's currency, as far as it has rates.
pub fn convert(
    table: &Table,
    rows: &LedgerRows,
    totals: &Totals,
    mapping: &Mapping,
    notes: &mut Notes,
) -> ConvertedAmounts {
    let Some((units, amounts)) =
        rows.units.as_ref().zip(rows.amounts.as_ref()).filter(|_| !totals.0.is_empty())
    else {
        return ConvertedAmounts::default();
    };
    let base = mapping.currency.as_deref().unwrap_or_default();
    let currency = Some(base.to_owned()).filter(|base| !base.is_empty());
    notes.fact("currency", format!("features are in {}", name_of(base)));
    if totals.units() == [base] {
        return ConvertedAmounts { currency, converted: None };
    }
    let rate_of = |unit: &str| {
        (unit == base)
            .then_some(1.0)
            .or_else(|| mapping.rates.get(unit).or(mapping.rates.get(&unit.to_uppercase())).copied())
    };
    let listed = Vec::from_iter(
        totals
            .units()
            .into_iter()
            .filter(|&unit| unit != base)
            .filter_map(|unit| Some(format!("{unit} {}", number(rate_of(unit)?)))),
    );
    if !listed.is_empty() {
        notes.notice(Topic::Rates, format!("in {base}: {}", cut(&listed.join(", "), 200)));
    }
    let unknown = Totals(totals.0.iter().copied().filter(|(unit, ..)| rate_of(unit).is_none()).collect());
    tally_unconverted(table, &unknown, totals, mapping, notes);
    let rates: HashMap<&str, f64> =
        totals.units().into_iter().filter_map(|unit| Some((unit, rate_of(unit)?))).collect();
    let converted =
        units.iter().zip(amounts.iter()).map(|(unit, amount)| amount * rates.get(unit).unwrap_or(&f64::NAN));
    ConvertedAmounts { converted: Some(converted.collect()), currency }
}

fn name_of(base: &str) -> &str {
    if base.is_empty() { "the currency that has no name" } else { base }
}

/// Counts the transfers in the `unknown` currencies, and says how to convert them.
fn tally_unconverted(table: &Table, unknown: &Totals, all: &Totals, mapping: &Mapping, notes: &mut Notes) {
    let Some((first, ..)) = unknown.0.first() else { return };
    let base = mapping.currency.as_deref().unwrap_or_default();
    let sum = |(unit, _, sum): &(&str, usize, f64)| {
        format!("{} {}", amount(*sum), if unit.is_empty() { "in no currency" } else { unit })
    };
    let is_converted = |column: &&RawColumn| {
        let is_other_unit = currencies::in_header(&column.name)
            .is_some_and(|unit| !all.units().contains(&unit.as_str()) || unit == "USD");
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
        let named = unknown.units().into_iter().filter(|unit| !unit.is_empty()).take(MOST_SUGGESTED_RATES);
        let lacking: String = named.map(|unit| format!(",{unit}=RATE")).collect();
        let given: String = mapping.rates.iter().map(|(unit, rate)| format!(",{unit}={rate}")).collect();
        format!("; --rates '{base}=1{given}{lacking}' converts them")
    };
    let handling = format!(
        "[transfer has no amount for models, and is|transfers have no amount for models, and are] left out of totals in {}, and summed apart: {}{remedy}{}",
        name_of(base),
        cut(&Vec::from_iter(unknown.0.iter().map(sum)).join(", "), 200),
        offer.unwrap_or_default()
    );
    notes.tally(Topic::NoRate, unknown.0.iter().map(|(_, transfers, _)| transfers).sum(), handling);
}
