//! Which currency each amount is in.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::data::Strings;
use crate::read::cells::{is_missing, numbers, value_counts};
use crate::read::column::RawColumn;
use crate::read::reader::Reader;
use crate::read::roles::{Candidates, NONE};
use crate::read::schema::Roles;
use crate::read::table::Table;
use crate::read::{Setting, names};

/// A chain's own coin, which an export of tokens leaves without a symbol.
pub const NATIVE: &str = "NATIVE";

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
    roles.currency = None;
    roles.contract = None;
    roles.decimals = None;
    // Beside `amount_usd`, a currency says only what was paid in. But `Amount (FCY)` names none.
    let Some(amount) = roles.amount.first().filter(|name| {
        is_asked_for || in_header(name).is_none_or(|unit| names::listed("FCY CCY NET GROSS", &unit))
    }) else {
        return Ok(());
    };
    // A `token` may also stand for a card.
    let holds_names = |column: &&RawColumn| {
        let is_named_so = names::has_word(&column.name, "currency") && !reader.schema.by_names_alone;
        is_asked_for || is_named_so || column.sample().is_empty() || column.mostly(|cell| cell.len() < 16)
    };
    let currency = free.find(Setting::Currency, reader)?.filter(holds_names);
    roles.currency = currency.map(|column| column.name.clone());
    if had_column || currency.is_some() {
        roles.blank_currency = None;
    }
    if reader.schema.by_names_alone {
        return Ok(());
    }
    let holds_addresses = |column: &RawColumn| {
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
    let mut counts = value_counts(units.iter());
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

pub fn shortened(items: &[impl std::borrow::Borrow<str>]) -> String {
    crate::text::cut(&items.join(", "), 200)
}

pub fn capitals(cells: &Strings) -> Strings {
    cells.iter().map(|cell| if is_missing(cell) { String::new() } else { cell.to_uppercase() }).collect()
}
