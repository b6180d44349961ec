//! The graph of transactions, and what each says about itself.

use super::transactions::{Coin, Transaction};
use crate::data::{
    Attributes, Clock, ColumnSource, Dataset, IdIndex, NumberColumn, RowKind, TextColumn, Timeline, Topic,
};
use crate::graph::Node;
use crate::read::links::{self, EdgeList};
use crate::read::notes::Notes;
use crate::read::propose::Proposer;
use crate::statistics::narrow;
use anyhow::Result;
use std::collections::BTreeSet;

pub fn graph(
    index: &IdIndex,
    transactions: &[Transaction],
    proposer: &Proposer,
    notes: &mut Notes,
) -> Result<Dataset> {
    let mut data = Dataset::new(RowKind::Transaction, index.ids());
    data.timeline = Timeline::new(
        Clock::Calendar,
        &Vec::from_iter(transactions.iter().map(|transaction| transaction.time)),
    );
    data.set_attributes(attributes(transactions));
    // Several outputs of one transaction may be spent by one other.
    let mut moved: std::collections::BTreeMap<(Node, Node), f64> = Default::default();
    for (place, transaction) in transactions.iter().enumerate() {
        for coin in &transaction.inputs {
            if let Some(origin) = index.get(&coin.origin.0) {
                *moved.entry((origin, Node::new(place))).or_default() += coin.value;
            }
        }
    }
    let amounts = NumberColumn::new("amount", ColumnSource::Given, moved.values().copied().map(narrow));
    let spends =
        EdgeList { name: "spends".to_owned(), pairs: moved.into_keys().collect(), attributes: vec![amounts] };
    links::connect(&mut data, &[spends], proposer.mapping.undirected, proposer.access.progress, notes)?;
    notes.0.retain(|note| note.topic != Topic::Direction);
    Ok(data)
}

fn attributes(transactions: &[Transaction]) -> Attributes {
    fn addresses(coins: &[Coin]) -> BTreeSet<&str> {
        coins.iter().map(|coin| coin.address.as_str()).filter(|address| !address.is_empty()).collect()
    }
    let total = |coins: &[Coin]| coins.iter().map(|coin| coin.value).sum::<f64>() + 0.0;
    let column = |name: &str, value: &dyn Fn(&Transaction) -> f64| {
        NumberColumn::new(
            name,
            ColumnSource::Computed,
            transactions.iter().map(|transaction| narrow(value(transaction))),
        )
    };
    let mut all = Attributes::default();
    type CoinsOfSide = fn(&Transaction) -> &[Coin];
    let sides: [(&str, CoinsOfSide); 2] = [("input", |own| &own.inputs), ("output", |own| &own.outputs)];
    for (side, coins) in sides {
        let values =
            |own: &Transaction| coins(own).iter().map(|coin| coin.value).collect::<Vec<_>>().into_iter();
        all.numbers.extend([
            column(&format!("{side}_count"), &|own| coins(own).len() as f64),
            column(&format!("{side}_total"), &|own| total(coins(own))),
            column(&format!("{side}_min"), &|own| values(own).fold(f64::NAN, f64::min)),
            column(&format!("{side}_max"), &|own| values(own).fold(f64::NAN, f64::max)),
            column(&format!("{side}_address_count"), &|own| addresses(coins(own)).len() as f64),
            column(&format!("{side}_distinct_values"), &|own| {
                values(own).map(f64::to_bits).collect::<BTreeSet<_>>().len() as f64
            }),
        ]);
        let listed = |own: &Transaction| Vec::from_iter(addresses(coins(own))).join(" ");
        all.texts
            .push(TextColumn::new(&format!("{side}_addresses"), transactions.iter().map(listed).collect()));
    }
    let fee = |own: &Transaction| {
        if own.inputs.is_empty() || own.outputs.is_empty() {
            f64::NAN
        } else {
            total(&own.inputs) - total(&own.outputs)
        }
    };
    all.numbers.push(column("fee", &fee));
    all.numbers.push(column("reused_addresses", &|own| {
        addresses(&own.inputs).intersection(&addresses(&own.outputs)).count() as f64
    }));
    all
}
