//! Which currency each amount is in. Amounts in several cannot be added up as they are.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use hashbrown::HashMap;

use crate::data::Strings;
use crate::read::cells::{is_missing, numbers, tally};
use crate::read::column::Column;
use crate::read::reader::Reader;
use crate::read::roles::{Candidates, NONE};
use crate::read::schema::Roles;
use crate::read::table::Table;
use crate::read::{Setting, names};
use crate::statistics::median;
use crate::text::{amount, number};

/// What one unit of each currency is worth, by its name in capitals.
type Rates = BTreeMap<String, f64>;

/// A chain's own coin, which an export of tokens leaves without a symbol.
pub const NATIVE: &str = "NATIVE";

#[derive(Default)]
pub struct Money {
    /// The currency that totals are in, if the ledger names any.
    pub currency: Option<String>,
    /// Where not all amounts are in that one, all in it; NaN where no rate is known.
    pub converted: Option<Vec<f64>>,
}

/// The currency in a name such as `amount_usd` or `Deposits (SGD)`.
pub fn in_header(name: &str) -> Option<String> {
    // Etherscan's `CurrentValue @ $2000/Eth` is in dollars.
    if let Some((_, price)) = name.split_once('@') {
        return numbers::currency(price.split('/').next()?).map(str::to_owned);
    }
    let bracketed =
        name.split(['(', '[']).nth(1).and_then(|rest| rest.split([')', ']']).next()).unwrap_or_default();
    let is_code =
        (3..=5).contains(&bracketed.len()) && bracketed.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_unit =
        |word: &String| numbers::is_currency(word) || names::listed("wei gwei satoshi sats usdt usdc", word);
    let word = names::words(name).into_iter().find(is_unit).map(|word| word.to_uppercase());
    is_code.then(|| bracketed.to_owned()).or(word).or_else(|| numbers::currency(bracketed).map(str::to_owned))
}

/// Finds the columns of the currency, and of a token's contract and decimals.
pub fn find(free: &Candidates, roles: &mut Roles, reader: &Reader) -> Result<()> {
    let is_asked_for = reader.answer(Setting::Currency).is_some();
    let had_column = roles.currency.is_some();
    (roles.currency, roles.contract, roles.decimals) = (None, None, None);
    // Beside `amount_usd`, a currency says only what was paid in.
    let Some(amount) = roles.amount.first().filter(|name| is_asked_for || in_header(name).is_none()) else {
        return Ok(());
    };
    // A `token` may also stand for a card.
    let holds_names = |column: &&Column| {
        is_asked_for || column.sample().is_empty() || column.mostly(|cell| cell.len() < 16)
    };
    let currency = free.find(Setting::Currency, reader)?.filter(holds_names);
    roles.currency = currency.map(|column| column.name.clone());
    if had_column || currency.is_some() {
        roles.blank_currency = None;
    }
    if reader.schema.by_names_alone {
        return Ok(());
    }
    let holds_addresses = |column: &Column| {
        column.sample().iter().all(|cell| cell.len() >= 26) && !numbers::looks_numeric(column)
    };
    let contract = free.first(|column| {
        let names_token = names::is_called(&column.name, "tokenaddress tokencontract mint", "address");
        // Alone, it may be the contract that a transaction has created.
        let is_filled = currency.is_some() || 2 * column.sample().len() > free.table.rows().min(500);
        (names_token || names::is_called(&column.name, "contract", "address") && is_filled)
            && holds_addresses(column)
    });
    roles.contract =
        contract.filter(|_| reader.answer(Setting::Currency) != Some(NONE)).map(|column| column.name.clone());
    let decimals = free.first(|column| names::is_called(&column.name, "decimals decimal", "token"));
    roles.decimals = decimals
        .filter(|_| free.table.column(amount).is_some_and(numbers::are_whole))
        .map(|column| column.name.clone());
    Ok(())
}

/// Each row's currency, if the table names any.
pub fn read_units(table: &Table, roles: &mut Roles, reader: &mut Reader) -> Option<Strings> {
    let amounts = table.column(roles.amount.first()?)?;
    if roles.answers.get(&Setting::Currency).is_some_and(|answer| answer == NONE) {
        return None;
    }
    let column = |name: &Option<String>| table.any_column(name.as_ref()?);
    let symbols = column(&roles.currency).map(|column| capitals(column.texts()));
    if let Some(contracts) = column(&roles.contract) {
        let listed = || {
            contracts
                .texts()
                .iter()
                .map(|contract| reader.tokens.get(contract).map_or("", |token| &token.symbol))
                .collect()
        };
        let symbols = symbols.unwrap_or_else(listed);
        return Some(token_names(contracts.texts(), &symbols, reader));
    }
    let in_cells = || {
        let has_signs = amounts.has_byte(|byte| byte >= b'A' || byte == b'$');
        has_signs
            .then(|| amounts.texts().iter().map(|cell| numbers::currency(cell).unwrap_or_default()).collect())
    };
    let named = || {
        Some(
            std::iter::repeat_n(
                in_header(&amounts.name).filter(|_| !reader.schema.by_names_alone)?,
                table.rows(),
            )
            .collect(),
        )
    };
    let Some(units) = symbols.or_else(named).or_else(in_cells) else {
        roles.blank_currency.get_or_insert_default();
        return None;
    };
    let mut counts = tally(units.iter());
    let blanks = counts.remove("").unwrap_or(0);
    let is_token = roles.currency.as_ref().is_some_and(|name| names::has_word(name, "token symbol"))
        && !reader.schema.by_names_alone;
    let stand_in = match counts.keys().collect::<Vec<_>>()[..] {
        [] => "",
        _ if is_token => NATIVE,
        [only] => only,
        _ => "",
    };
    let stand_in = roles.blank_currency.get_or_insert_with(|| stand_in.to_owned()).as_str();
    if blanks == 0 || stand_in.is_empty() {
        return (blanks < units.len()).then(|| units.clone());
    }
    reader.tally("no currency", blanks, format!("[transfer is|transfers are] taken to be in {stand_in}"));
    Some(units.iter().map(|unit| if unit.is_empty() { stand_in } else { unit }).collect())
}

/// Anyone can call a token USDT, so a token is its contract. Where several share a symbol, each name carries the
/// start of its contract, except one that was alone when it was first read.
fn token_names(contracts: &Strings, symbols: &Strings, reader: &mut Reader) -> Strings {
    let symbol = |row: usize| symbols.get(row);
    let contracts: Strings = contracts
        .iter()
        .map(|cell| if is_missing(cell) { "".into() } else { crate::data::canonical_id(cell) })
        .collect();
    let mut by_symbol: BTreeMap<&str, std::collections::BTreeSet<&str>> = BTreeMap::new();
    for (row, contract) in contracts.iter().enumerate() {
        by_symbol.entry(symbol(row)).or_default().insert(contract);
    }
    let mut names = std::mem::take(&mut reader.schema.tokens);
    let taken: hashbrown::HashSet<String> = names.values().cloned().collect();
    for (&symbol, sharing) in &by_symbol {
        // A token can call itself after the chain's coin, whose transfers may be in another file.
        let is_alone =
            sharing.len() == 1 && !taken.contains(symbol) && !names::listed("ETH BNB NATIVE", symbol);
        for &contract in sharing.iter().filter(|contract| !contract.is_empty()) {
            let short: String = contract.chars().take(14).collect();
            let name = || match symbol {
                "" => contract.to_owned(),
                _ if is_alone => symbol.to_owned(),
                _ => format!("{symbol}@{short}"),
            };
            names.entry(contract.to_owned()).or_insert_with(name);
        }
        if sharing.len() > 1 && !symbol.is_empty() {
            let all: Vec<&str> =
                sharing.iter().map(|&contract| names.get(contract).map_or(symbol, String::as_str)).collect();
            reader.notice(
                "tokens",
                format!(
                    "{} contracts call themselves {symbol}, and each is a currency of its own: {}",
                    all.len(),
                    shortened(&all)
                ),
            );
        }
    }
    let name = |(row, contract): (usize, &str)| match names.get(contract) {
        Some(name) => name.as_str(),
        None if symbol(row).is_empty() => NATIVE,
        None => symbol(row),
    };
    let units = contracts.iter().enumerate().map(name).collect();
    reader.schema.tokens = names;
    units
}

/// Brings the amounts into one currency as far as rates are known. `rows` are those that count.
pub fn convert(
    table: &Table,
    units: Option<&Strings>,
    amounts: &[f64],
    rows: &[usize],
    reader: &mut Reader,
) -> Result<Money> {
    let answer = reader.answer(Setting::Rates);
    let Some(units) = units else {
        if answer.is_some() && reader.answer(Setting::Currency) != Some(NONE) {
            bail!(
                "{}: --rates is of no use, since no currency is named; say --currency COLUMN, or `--currency none`",
                table.sheet.path()
            );
        }
        // Amounts that name no currency stay those of the features when one that does arrives.
        reader.schema.currency.get_or_insert_default();
        return Ok(Money::default());
    };
    let mut totals: HashMap<&str, (usize, f64)> = HashMap::new();
    for &row in rows.iter().filter(|&&row| !amounts[row].is_nan()) {
        let (transfers, total) = totals.entry(units.get(row)).or_default();
        *transfers += 1;
        *total += amounts[row];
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
        (None, None, None) => return Ok(Money::default()),
    };
    rates.insert(base.clone(), 1.0);
    if answer.is_none() && present.iter().any(|&unit| !rates.contains_key(unit)) {
        own_rates(table, units, amounts, &base, reader)?
            .into_iter()
            .for_each(|(unit, rate)| _ = rates.entry(unit).or_insert(rate));
    }
    reader.schema.currency = Some(base.clone());
    reader.schema.rates = rates.clone();
    let currency = Some(base.clone()).filter(|base| !base.is_empty());
    let base_name = currency.as_deref().unwrap_or("the currency that has no name");
    reader.note("currency", format!("features are in {base_name}"));
    if present.iter().all(|&unit| unit == base) {
        return Ok(Money { currency, converted: None });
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
    if let Some(first) = unknown.first() {
        let sums: Vec<String> = unknown
            .iter()
            .map(|&unit| {
                format!(
                    "{} {}",
                    amount(totals[unit].1),
                    if unit.is_empty() { "in no currency" } else { unit }
                )
            })
            .collect();
        let is_converted = |column: &&Column| {
            let is_other_unit = in_header(&column.name)
                .is_some_and(|unit| !totals.contains_key(unit.as_str()) || unit == "USD");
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
            format!("; --rates '{base}=1,{first}=RATE' converts")
        };
        let handling = format!(
            "[transfer is|transfers are] left out of features and totals in {base_name}, and summed apart: {}{remedy}{}",
            shortened(&sums),
            offer.unwrap_or_default()
        );
        reader.tally("no rate", unknown.iter().map(|&unit| totals[unit].0).sum(), handling);
    }
    let rates: HashMap<&str, f64> = present.iter().filter_map(|&unit| Some((unit, rate_of(unit)?))).collect();
    let converted =
        units.iter().zip(amounts).map(|(unit, amount)| amount * rates.get(unit).unwrap_or(&f64::NAN));
    Ok(Money { converted: Some(converted.collect()), currency })
}

fn shortened(items: &[impl std::borrow::Borrow<str>]) -> String {
    crate::text::cut(&items.join(", "), 200)
}

fn capitals(cells: &Strings) -> Strings {
    cells.iter().map(|cell| if is_missing(cell) { String::new() } else { cell.to_uppercase() }).collect()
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
    let unnamed =
        present.iter().copied().find(|unit| !unit.is_empty() && rates.iter().all(|(named, _)| named != unit));
    let base = rates.iter().find(|(_, rate)| *rate == 1.0).map(|(unit, _)| unit.as_str()).or(unnamed);
    let base =
        base.with_context(|| format!("--rates {answer:?}: add the currency that these are in, as in USD=1"))?;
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
    let (arrived, arrived_in) =
        (numbers::read(table, &table.columns[arrived], reader)?, capitals(table.columns[currency].texts()));
    let mut seen: HashMap<&str, Vec<f64>> = HashMap::new();
    for ((from, to), (paid, got)) in units.iter().zip(arrived_in.iter()).zip(amounts.iter().zip(arrived)) {
        let (unit, rate) = if to == base { (from, got / paid) } else { (to, paid / got) };
        if (from == base) != (to == base) && !unit.is_empty() && rate.is_normal() && rate > 0.0 {
            seen.entry(unit).or_default().push(rate);
        }
    }
    Ok(seen.into_iter().map(|(unit, rates)| (unit.to_owned(), median(rates))).collect())
}
