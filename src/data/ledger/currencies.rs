//! Brings amounts in several currencies into one, since they cannot be added up as they are.

use anyhow::{Context, Result, ensure};
use hashbrown::HashMap;

use crate::data::cells::{is_missing, numbers};
use crate::data::reader::Reader;
use crate::data::table::{Column, Table};
use crate::data::{Setting, Strings};
use crate::statistics::median;
use crate::text::number;

/// What one unit of each currency is worth, by its name in capitals.
type Rates = HashMap<String, f64>;

/// The amounts in the common currency, with NaN where no rate is known. `None` if they have only one.
pub fn convert(
    table: &mut Table,
    written: &Column,
    amounts: &[f64],
    reader: &mut Reader,
) -> Result<Option<Vec<f64>>> {
    let Some(units) = units(table, written, reader)? else { return Ok(None) };
    let mut counts: HashMap<&str, usize> = HashMap::new();
    units.iter().filter(|unit| !unit.is_empty()).for_each(|unit| *counts.entry(unit).or_default() += 1);
    let mut present: Vec<&str> = counts.keys().copied().collect();
    present.sort_unstable_by_key(|&unit| (std::cmp::Reverse(counts[unit]), unit));
    let [commonest, _, ..] = present[..] else { return Ok(None) };

    let (mut rates, source) = match reader.options.answer(Setting::Rates) {
        Some(answer) => (named_rates(answer, &present)?, "--rates"),
        None => (own_rates(table, &units, amounts, commonest, reader)?, "the ledger's own exchanges"),
    };
    rates.entry_ref(commonest).or_insert(1.0);
    let (known, unknown): (Vec<&str>, Vec<&str>) =
        present.iter().partition(|&&unit| rates.contains_key(unit));
    if known.len() > 1 {
        let listed: Vec<String> =
            known.iter().map(|&unit| format!("{unit} {}", number(rates[unit]))).collect();
        reader.notice("currencies", format!("totals are converted by {source}: {}", shortened(&listed)));
    }
    let converted: Vec<f64> = units
        .iter()
        .zip(amounts)
        .map(|(unit, amount)| amount * rates.get(unit).unwrap_or(&f64::NAN))
        .collect();
    let left_out =
        converted.iter().zip(amounts).filter(|(now, before)| now.is_nan() && !before.is_nan()).count();
    let which = if unknown.is_empty() { "no named currency".to_owned() } else { shortened(&unknown) };
    let example =
        unknown.first().map(|unit| format!("; --rates '{unit}=RATE,…' converts them")).unwrap_or_default();
    reader.tally(
        "no rate",
        left_out,
        format!("transfers in {which} add to no total in {commonest}{example}"),
    );
    Ok(Some(converted))
}

fn shortened(items: &[impl std::borrow::Borrow<str>]) -> String {
    crate::text::cut(&items.join(", "), 200)
}

fn capitals(cells: &Strings) -> Strings {
    cells.iter().map(|cell| if is_missing(cell) { String::new() } else { cell.to_uppercase() }).collect()
}

/// Each row's currency. Several that stand in the amounts' own cells become a column, so that they are shown.
fn units(table: &mut Table, written: &Column, reader: &Reader) -> Result<Option<Strings>> {
    if let Some(index) = table.find(Setting::Currency, reader)? {
        return Ok(Some(capitals(&table.columns[index].cells)));
    }
    let mut found = written.cells.iter().filter_map(numbers::currency);
    let first = found.next();
    if reader.options.answer(Setting::Currency).is_some() || found.all(|unit| Some(unit) == first) {
        return Ok(None);
    }
    let cells: Strings =
        written.cells.iter().map(|cell| numbers::currency(cell).unwrap_or_default()).collect();
    table.columns.push(Column { name: "currency".to_owned(), cells: cells.clone() });
    Ok(Some(cells))
}

/// `EUR=1.08,JPY=0.0067`.
fn named_rates(answer: &str, present: &[&str]) -> Result<Rates> {
    let rate = |pair: &str| {
        let (unit, rate) = pair.rsplit_once('=')?;
        Some((
            unit.trim().to_uppercase(),
            rate.trim().parse().ok().filter(|rate: &f64| rate.is_normal() && *rate > 0.0)?,
        ))
    };
    let rates: Rates = answer.split(',').map(rate).collect::<Option<_>>().with_context(|| {
        format!("--rates {answer:?}: currencies and numbers above 0 are expected, as in EUR=1.08,JPY=0.0067")
    })?;
    let is_of_use = present.iter().any(|&unit| rates.contains_key(unit));
    ensure!(is_of_use, "--rates {answer:?} names none of the ledger's currencies: {}", shortened(present));
    Ok(rates)
}

/// AMLworld also says what arrived, so its exchanges to and from `base` give the rates.
fn own_rates(table: &Table, units: &Strings, amounts: &[f64], base: &str, reader: &Reader) -> Result<Rates> {
    let Some((arrived, currency)) =
        table.position("Amount Received").zip(table.position("Receiving Currency"))
    else {
        return Ok(Rates::new());
    };
    let (arrived, arrived_in) =
        (numbers::read(table, &table.columns[arrived], reader)?, capitals(&table.columns[currency].cells));
    let mut seen: HashMap<&str, Vec<f64>> = HashMap::new();
    for ((from, to), (paid, got)) in units.iter().zip(arrived_in.iter()).zip(amounts.iter().zip(arrived)) {
        let (unit, rate) = if to == base { (from, got / paid) } else { (to, paid / got) };
        if (from == base) != (to == base) && !unit.is_empty() && rate.is_normal() && rate > 0.0 {
            seen.entry(unit).or_default().push(rate);
        }
    }
    Ok(seen.into_iter().map(|(unit, rates)| (unit.to_owned(), median(rates))).collect())
}
