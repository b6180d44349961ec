//! A list of tokens beside a ledger, such as ethereum-etl's `tokens.csv`.

use super::cells::numbers;
use super::reader::Reader;
use super::sheet::Sheet;
use super::table::Table;
use super::tokens::CryptoToken;
use super::{Setting, names};
use anyhow::Result;

const ADDRESS: &str = "address contractaddress tokenaddress";

pub fn recognises(sheet: &Sheet) -> bool {
    let has = |cores: &str| sheet.header().iter().any(|name| names::is_called(name, cores, ""));
    has(ADDRESS) && has("symbol") && has("decimals") && !names::offers(sheet.header(), Setting::Sender)
}

pub fn read(sheet: Sheet, reader: &mut Reader) -> Result<()> {
    let table = Table::read(sheet, reader)?;
    let column = |cores: &str| {
        table.columns.iter().chain(&table.dropped).find(|column| names::is_called(&column.name, cores, ""))
    };
    let (Some(addresses), Some(symbols), Some(decimals)) =
        (column(ADDRESS), column("symbol"), column("decimals"))
    else {
        return Ok(());
    };
    for (row, decimals) in numbers::read(&table, decimals, reader)?.into_iter().enumerate() {
        let token = CryptoToken { symbol: symbols.texts().get(row).to_uppercase(), decimals };
        reader.tokens.insert(addresses.texts().get(row), token);
    }
    reader.note("tokens", format!("symbols and decimals from {}", table.sheet.file_name()));
    Ok(())
}
