//! Bitcoin's inputs and outputs, as Blockchair and bitcoin-etl write them. Transactions are the nodes, and each
//! spent output is an edge, as in Elliptic. Beside that graph stands a ledger of the payments between addresses.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use hashbrown::{HashMap, HashSet};

use super::cells::{ids, numbers, times};
use super::folders::NODE_TABLES;
use super::links::{self, EdgeList};
use super::names;
use super::reader::Reader;
use super::sheet::Sheet;
use super::source::{self, Source};
use super::table::Table;
use super::tables::{self, NewIds, NodeTable};
use crate::data::{
    AccountId, Attributes, Clock, ColumnSource, Dataset, Entity, IdIndex, Labels, Ledger, NumberColumn,
    Strings, TextColumn, Timeline, narrow,
};
use crate::graph::{Adjacency, Node};
use crate::text::{count, counted};

const CURRENCY: &str = "satoshi";
/// Stand for the senders of new coins and of inputs that the files lack, and for a script without an address.
const COINBASE: &str = "coinbase";
const NO_ADDRESS: &str = "no address";

/// An output. An input is the output that it spends.
#[derive(Clone)]
struct Coin {
    /// The transaction that made it, and its place there.
    origin: (String, String),
    address: String,
    value: f64,
}

#[derive(Default)]
struct Transaction {
    time: f64,
    inputs: Vec<Coin>,
    outputs: Vec<Coin>,
}

fn named<'a>(sources: &'a [Source], words: &'a str) -> Vec<Source> {
    sources
        .iter()
        .filter(|source| source.table.split('_').any(|word| names::listed(words, word)))
        .cloned()
        .collect()
}

/// The two tables, or bitcoin-etl's transactions, which hold both.
pub fn recognises(sources: &[Source], reader: &Reader) -> bool {
    let has_columns = |sources: &[Source], wanted: &[&str]| {
        let sheet =
            Sheet::open(&sources[..sources.len().min(1)], &mut Reader::new(reader.options, reader.progress));
        sheet.is_ok_and(|sheet| wanted.iter().all(|name| sheet.header().iter().any(|own| own == name)))
    };
    let has_tables = ["inputs", "outputs"]
        .iter()
        .all(|side| has_columns(&named(sources, side), &["transaction_hash", "index"]));
    has_tables || has_columns(&nested(sources), &["hash", "inputs", "outputs"])
}

/// Only these formats can hold lists.
fn nested(sources: &[Source]) -> Vec<Source> {
    let can_nest = |source: &&Source| {
        [".json", ".ndjson", ".parquet"].iter().any(|ending| source.file_name().contains(ending))
    };
    let is_listing = |source: &&Source| {
        source.table.split('_').any(|word| names::listed(NODE_TABLES, word) || word == "blocks")
    };
    sources.iter().filter(can_nest).filter(|source| !is_listing(source)).cloned().collect()
}

fn read_side(sources: &[Source], side: &str, reader: &mut Reader) -> Result<Table> {
    let own = named(sources, side);
    if !own.is_empty() {
        return Table::read(Sheet::open(&own, reader)?, reader);
    }
    let sheet = Sheet::open(&nested(sources), reader)?;
    let batches = sheet
        .batches(reader)?
        .iter()
        .filter_map(|batch| batch.unnested(side, &["hash", "block_timestamp"]))
        .collect();
    Table::of_batches(sheet, batches, reader)
}

/// The columns of one side, under either publisher's names.
struct Side<'a> {
    table: &'a Table,
}

impl Side<'_> {
    fn column(&self, names: &[&str]) -> Option<&super::column::Column> {
        names.iter().find_map(|name| self.table.column(name))
    }

    fn texts(&self, names: &[&str], reader: &mut Reader) -> Result<Strings> {
        let blank = || Ok(std::iter::repeat_n("", self.table.rows()).collect());
        self.column(names).map_or_else(blank, |column| ids::read(self.table, column, reader))
    }

    fn times(&self, names: &[&str], reader: &mut Reader) -> Result<Vec<f64>> {
        let Some(column) = self.column(names) else { return Ok(vec![f64::NAN; self.table.rows()]) };
        Ok(times::read(self.table, column, reader)?.1)
    }

    fn coins(&self, [hash, index]: [&[&str]; 2], reader: &mut Reader) -> Result<Vec<Coin>> {
        let hashes = self.texts(hash, reader)?;
        let indices = self.texts(index, reader)?;
        let addresses = self.texts(&["recipient", "addresses", "address"], reader)?;
        let values =
            self.column(&["value"]).map(|column| numbers::read(self.table, column, reader)).transpose()?;
        let coin = |row: usize| Coin {
            origin: (hashes.get(row).to_owned(), indices.get(row).to_owned()),
            address: addresses.get(row).trim_matches(['[', ']', '"', '\'']).to_owned(),
            value: values.as_ref().map_or(f64::NAN, |values| values[row]),
        };
        Ok((0..self.table.rows()).map(coin).collect())
    }
}

pub fn read(sources: &[Source], reader: &mut Reader) -> Result<Dataset> {
    let (index, transactions) = read_transactions(sources, reader)?;
    let ids = index.ids();
    let payments = payments(&ids, &transactions);
    let addresses = counted(payments.accounts.len(), "address").replace("addresss", "addresses");
    reader.note(
        "transfers",
        format!(
            "{} among {addresses}, each from its transaction's largest input",
            count(payments.transfer_count())
        ),
    );
    reader.note("total", payments.total(payments.transfers()).to_string());
    if let Some((first, last)) = payments.time_range() {
        reader.note("time", format!("{} to {}", Clock::Calendar.show(first), Clock::Calendar.show(last)));
    }

    let mut listings = named(sources, NODE_TABLES);
    listings.retain(|source| source.table.contains("label") || source.table.contains("class"));
    let labelled =
        reader.options.labels.as_deref().map(source::find).transpose()?.unwrap_or(listings.clone());
    let mut data = if labels_addresses(&labelled, &payments, &index, reader)? {
        reader.note("layout", "Bitcoin inputs and outputs; addresses are scored, since they have the labels");
        let labels = Labels::unknown(payments.accounts.len());
        Dataset::of_ledger(payments, Entity::Account, labels)
    } else {
        reader.note("layout", "Bitcoin inputs and outputs; transactions are scored");
        Dataset { payments: Some(payments), ..graph(&index, &transactions, reader)? }
    };
    if !listings.is_empty() && reader.options.labels.is_none() {
        let table = NodeTable::read(
            Sheet::open(&listings, reader)?,
            &mut IdIndex::of(&data.ids),
            NewIds::LeaveOut,
            reader,
        )?;
        data.labels = tables::read_labels(&mut [table], data.node_count(), data.ledger.as_ref(), reader)?;
    }
    Ok(data)
}

/// Whether more of the labels' ids are addresses than transactions.
fn labels_addresses(
    sources: &[Source],
    payments: &Ledger,
    transactions: &IdIndex,
    reader: &Reader,
) -> Result<bool> {
    if sources.is_empty() {
        return Ok(false);
    }
    let quiet = &mut Reader::new(reader.options, reader.progress);
    let column = Table::read(Sheet::open(sources, quiet)?, quiet)?.require_id(quiet)?;
    let known = |index: &IdIndex| column.texts().iter().filter(|id| index.get(id).is_some()).count();
    Ok(known(&IdIndex::of(&payments.accounts)) > known(transactions))
}

fn read_transactions(sources: &[Source], reader: &mut Reader) -> Result<(IdIndex, Vec<Transaction>)> {
    const OWN_HASH: &[&str] = &["transaction_hash", "hash"];
    let mut index = IdIndex::default();
    let mut transactions: Vec<Transaction> = Vec::new();
    let mut transaction = |hash: &str, time: f64, transactions: &mut Vec<Transaction>| {
        let place = index.insert(hash).index();
        transactions.resize_with(index.count(), || Transaction { time, ..Transaction::default() });
        place
    };

    let table = read_side(sources, "outputs", reader)?;
    let outputs = Side { table: &table };
    outputs
        .column(&["value"])
        .with_context(|| format!("{}: the outputs have no column \"value\"", table.sheet.path()))?;
    let mut made: HashMap<(String, String), Coin> = HashMap::new();
    let mut repeats = 0;
    for (row, (coin, time)) in outputs
        .coins([OWN_HASH, &["index"]], reader)?
        .into_iter()
        .zip(outputs.times(&["time", "block_timestamp"], reader)?)
        .enumerate()
    {
        ensure!(!coin.origin.0.is_empty(), "{}: the transaction's hash is missing", table.locate(row));
        if made.insert(coin.origin.clone(), coin.clone()).is_some() {
            repeats += 1;
            continue;
        }
        let place = transaction(&coin.origin.0, time, &mut transactions);
        transactions[place].outputs.push(coin);
    }

    let table = read_side(sources, "inputs", reader)?;
    let inputs = Side { table: &table };
    // Blockchair's row is the output that was spent, and bitcoin-etl's is the input that spent it.
    let (spender, time, origin): (&[&str], &[&str], [&[&str]; 2]) =
        match inputs.column(&["spending_transaction_hash"]) {
            Some(_) => (&["spending_transaction_hash"], &["spending_time"], [OWN_HASH, &["index"]]),
            None => (OWN_HASH, &["block_timestamp"], [&["spent_transaction_hash"], &["spent_output_index"]]),
        };
    let spenders = inputs.texts(spender, reader)?;
    let mut spent = HashSet::new();
    for (row, (coin, time)) in
        inputs.coins(origin, reader)?.into_iter().zip(inputs.times(time, reader)?).enumerate()
    {
        ensure!(!spenders.is_blank(row), "{}: the spending transaction's hash is missing", table.locate(row));
        if !coin.origin.0.is_empty() && !spent.insert(coin.origin.clone()) {
            repeats += 1;
            continue;
        }
        let place = transaction(spenders.get(row), time, &mut transactions);
        transactions[place].inputs.push(made.get(&coin.origin).cloned().unwrap_or(coin));
    }
    reader.tally("repeats", repeats, "inputs and outputs stand more than once, and count once");
    let unknown = transactions
        .iter()
        .flat_map(|transaction| &transaction.inputs)
        .filter(|coin| coin.value.is_nan())
        .count();
    reader.tally(
        "missing amounts",
        unknown,
        "inputs spend outputs that are not in the files, and have no value or address",
    );
    Ok((index, transactions))
}

/// Each output is paid by its transaction's largest input, as one owner usually holds all the inputs.
fn payments(hashes: &Strings, transactions: &[Transaction]) -> Ledger {
    let mut order: Vec<usize> = (0..transactions.len()).collect();
    order.sort_by(|&a, &b| transactions[a].time.max(f64::MIN).total_cmp(&transactions[b].time.max(f64::MIN)));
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
        accounts_have_kinds: false,
        account_attributes: Attributes::default(),
        ids: outputs
            .iter()
            .map(|&(place, coin)| format!("{}:{}", hashes.get(place), coin.origin.1))
            .collect(),
        senders: senders.into(),
        receivers: receivers.into(),
        amounts: Some(outputs.iter().map(|(_, coin)| coin.value).collect()),
        units: None,
        converted: None,
        currency: Some(CURRENCY.to_owned()),
        failed: Default::default(),
        times: has_times
            .then(|| (Clock::Calendar, outputs.iter().map(|&(place, _)| transactions[place].time).collect())),
        file_rows: (0..outputs.len() as u32).collect(),
        attributes: Attributes::default(),
        details: Vec::new(),
        by_account: Adjacency::new(0, std::iter::empty()),
    };
    ledger.indexed()
}

fn graph(index: &IdIndex, transactions: &[Transaction], reader: &mut Reader) -> Result<Dataset> {
    let mut data = Dataset::new(Entity::Transaction, index.ids());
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
    links::connect(&mut data, &[spends], reader.options.undirected, reader)?;
    reader.notes.retain(|note| note.subject != "direction");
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
    let sides: [(&str, fn(&Transaction) -> &[Coin]); 2] =
        [("input", |own| &own.inputs), ("output", |own| &own.outputs)];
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
