//! The payments between addresses that the transactions make.

use super::transactions::{Coin, Transaction};
use crate::data::{AccountId, Clock, IdIndex, Ledger, Strings, time_order};

const CURRENCY: &str = "satoshi";
/// Stand for the senders of new coins and of inputs that the files lack, and for a script without an address.
const COINBASE: &str = "coinbase";
const NO_ADDRESS: &str = "no address";

/// Each output is paid by its transaction's largest input, as one owner usually holds all the inputs.
pub fn payments(hashes: &Strings, transactions: &[Transaction]) -> Ledger {
    let mut order: Vec<usize> = (0..transactions.len()).collect();
    order.sort_by(|&a, &b| time_order(transactions[a].time, transactions[b].time));
    let outputs: Vec<(usize, &Coin)> = order
        .iter()
        .flat_map(|&place| transactions[place].outputs.iter().map(move |coin| (place, coin)))
        .collect();
    let mut accounts = IdIndex::default();
    let mut account = |address: &str| {
        AccountId::of_node(accounts.insert(if address.is_empty() { NO_ADDRESS } else { address }))
    };
    let payer = |transaction: &Transaction| {
        let largest = transaction.inputs.iter().max_by(|a, b| a.value.max(0.0).total_cmp(&b.value.max(0.0)));
        largest.map_or(COINBASE.to_owned(), |coin| coin.address.clone())
    };
    let payers: Vec<String> = transactions.iter().map(payer).collect();
    let (senders, receivers): (Vec<_>, Vec<_>) =
        outputs.iter().map(|&(place, coin)| (account(&payers[place]), account(&coin.address))).unzip();
    let has_times = transactions.iter().any(|transaction| !transaction.time.is_nan());
    let ledger = Ledger {
        accounts: accounts.ids(),
        ids: outputs
            .iter()
            .map(|&(place, coin)| format!("{}:{}", hashes.get(place), coin.origin.1))
            .collect(),
        amounts: Some(outputs.iter().map(|(_, coin)| coin.value).collect()),
        currency: Some(CURRENCY.to_owned()),
        times: has_times
            .then(|| (Clock::Calendar, outputs.iter().map(|&(place, _)| transactions[place].time).collect())),
        file_rows: (0..outputs.len() as u32).collect(),
        ..Ledger::of_parties(senders.into(), receivers.into())
    };
    ledger.indexed()
}
