//! Brings amounts in several currencies into one, since they cannot be added up as they are.

use anyhow::{Context, Result, bail};
use hashbrown::HashMap;

use crate::data::Strings;
use crate::read::cells::{is_missing, mostly, numbers, tally};
use crate::read::reader::Reader;
use crate::read::table::{Column, Table};
use crate::read::{Setting, roles};
use crate::statistics::median;
use crate::text::number;

/// What one unit of each currency is worth, by its name in capitals.
type Rates = HashMap<String, f64>;

#[derive(Default)]
pub struct Money {
    /// The currency that totals are in, if the ledger names any.
    pub currency: Option<String>,
    /// Where not all amounts are in that one, all in it; NaN where no rate is known.
    pub converted: Option<Vec<f64>>,
    /// Each row's own currency, where amounts were converted and no column shows it.
    pub units: Option<Strings>,
}

pub fn convert(table: &Table, written: &Column, amounts: &[f64], reader: &mut Reader) -> Result<Money> {
    let column = currency_column(table, written, reader)?;
    let units: Strings = match column {
        Some(column) => capitals(&column.cells),
        None if reader.options.answer(Setting::Currency) == Some("none") => return Ok(Money::default()),
        None => written.cells.iter().map(|cell| numbers::currency(cell).unwrap_or_default()).collect(),
    };
    let counts = tally(units.iter().filter(|unit| !unit.is_empty()));
    let mut present: Vec<&str> = counts.keys().copied().collect();
    present.sort_unstable_by_key(|&unit| (std::cmp::Reverse(counts[unit]), unit));

    let (base, mut rates) = match (reader.options.answer(Setting::Rates), present.first()) {
        (None, None) => return Ok(Money::default()),
        (Some(_), None) => bail!(
            "{}: --rates is of no use, since no currency is named; say --currency COLUMN, or `--currency none`",
            table.sheet.path()
        ),
        (Some(answer), _) => named_rates(answer, &present)?,
        (None, Some(&commonest)) if present.len() == 1 => (commonest.to_owned(), Rates::new()),
        (None, Some(&commonest)) => {
            (commonest.to_owned(), own_rates(table, &units, amounts, commonest, reader)?)
        }
    };
    rates.insert(base.clone(), 1.0);
    reader.note("currency", format!("totals are in {base}"));
    if present == [base.as_str()] {
        return Ok(Money { currency: Some(base), ..Money::default() });
    }

    let (known, unknown): (Vec<&str>, Vec<&str>) =
        present.iter().partition(|&&unit| rates.contains_key(unit));
    let foreign = known.iter().filter(|&&unit| unit != base);
    let listed: Vec<String> = foreign.map(|&unit| format!("{unit} {}", number(rates[unit]))).collect();
    if !listed.is_empty() {
        reader.notice("rates", format!("in {base}: {}", shortened(&listed)));
    }
    let rate_of = |unit| rates.get(if present.len() == 1 { present[0] } else { unit }).unwrap_or(&f64::NAN);
    let converted: Vec<f64> =
        units.iter().zip(amounts).map(|(unit, amount)| amount * rate_of(unit)).collect();
    if let Some(first) = unknown.first() {
        let handling = format!(
            "transfers in {} add to no total; --rates '{base}=1,{first}=RATE' converts",
            shortened(&unknown)
        );
        reader.tally("no rate", unknown.iter().map(|&unit| counts[unit]).sum(), handling);
    }
    let unnamed = units
        .iter()
        .zip(amounts)
        .filter(|(unit, amount)| !amount.is_nan() && unit.is_empty() && present.len() > 1);
    reader.tally("no currency", unnamed.count(), "transfers add to no total");
    Ok(Money {
        currency: Some(base),
        converted: Some(converted),
        units: column.is_none().then(|| units.clone()),
    })
}

fn shortened(items: &[impl std::borrow::Borrow<str>]) -> String {
    crate::text::cut(&items.join(", "), 200)
}

fn capitals(cells: &Strings) -> Strings {
    cells.iter().map(|cell| if is_missing(cell) { String::new() } else { cell.to_uppercase() }).collect()
}

fn currency_column<'a>(table: &'a Table, amounts: &Column, reader: &Reader) -> Result<Option<&'a Column>> {
    let is_asked_for = reader.options.answer(Setting::Currency).is_some();
    // Beside `amount_usd`, a currency says only what was paid in.
    if !is_asked_for && roles::words(&amounts.name).iter().any(|word| numbers::is_currency(word)) {
        return Ok(None);
    }
    // A `token` may also stand for a card.
    let holds_names = |column: &&Column| is_asked_for || mostly(&column.cells, |cell| cell.len() < 16);
    Ok(table.find(Setting::Currency, reader)?.map(|index| &table.columns[index]).filter(holds_names))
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
    let unnamed = present.iter().copied().find(|unit| rates.iter().all(|(named, _)| named != unit));
    let base = rates.iter().find(|(_, rate)| *rate == 1.0).map(|(unit, _)| unit.as_str()).or(unnamed);
    let base =
        base.with_context(|| format!("--rates {answer:?}: add the currency that these are in, as in USD=1"))?;
    Ok((base.to_owned(), rates.iter().cloned().collect()))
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
