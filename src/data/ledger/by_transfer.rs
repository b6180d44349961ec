//! A ledger as a graph of transfers, linked where money moves on.
//!
//! A transfer's features look only backwards, so that later periods cannot reach into earlier ones.

use std::collections::VecDeque;

use anyhow::Result;
use hashbrown::{HashMap, HashSet};
use twox_hash::XxHash3_64;

use super::Ledger;
use super::account_features::{is_round, stored};
use crate::data::attributes::Attributes;
use crate::data::cells::{ids, labels};
use crate::data::reader::Reader;
use crate::data::table::{Column, Table};
use crate::data::tables::{self, NodeTable};
use crate::data::{Clock, Dataset, Entity, Matrix, Setting, Strings, TextColumn, Timeline, Transfers};
use crate::graph::{Graph, Node};

/// The bound at hubs: a payment follows its sender's last few receipts, and a receipt leads to a few payments.
const RECEIPTS_LINKED: usize = 4;
const PAYMENTS_LINKED: u32 = 8;

pub(super) fn build(
    ledger: Ledger,
    label: &Column,
    account_tables: Vec<NodeTable>,
    reader: &mut Reader,
) -> Result<Dataset> {
    let Ledger { mut table, accounts, transfers, currency, rows } = ledger;
    reader.note("layout", "a ledger; transfers are scored");
    let ids =
        own_ids(&mut table, &rows, reader)?.unwrap_or_else(|| content_ids(&transfers, &accounts, reader));
    let mut data = Dataset { currency, ..Dataset::new(Entity::Transfer, ids) };
    let labels = labels::read(&table, label, None, reader)?;
    data.labels = rows.iter().flatten().map(|&row| labels[row]).collect();
    data.timeline = transfers.times.as_ref().and_then(|(clock, times)| Timeline::new(*clock, times));

    let party =
        |name: &str, nodes: &[Node]| TextColumn { name: name.to_owned(), values: accounts.select(nodes) };
    let mut texts = vec![party("sender", &transfers.senders), party("receiver", &transfers.receivers)];
    if let Some((clock, times)) = &transfers.times {
        texts.push(TextColumn {
            name: "time".to_owned(),
            values: times.iter().map(|&time| clock.show(time)).collect(),
        });
    }
    texts.push(TextColumn {
        name: "row".to_owned(),
        values: rows.iter().flatten().map(|row| (row + 1).to_string()).collect(),
    });
    if transfers.converted.is_some() {
        let written =
            |row| transfers.written_amount(row).map(|amount| amount.to_string()).unwrap_or_default();
        texts.push(TextColumn {
            name: "amount_as_written".to_owned(),
            values: data.nodes().map(written).collect(),
        });
        texts.extend(transfers.details.iter().cloned());
    }
    let mut all = Attributes { features: history_features(&transfers, reader), texts };
    data.computed_features = all.features.len();
    all.extend(Attributes::read(&table, reader)?.gather(&rows), "ledger");
    let listed = tables::join(&mut Dataset::new(Entity::Account, accounts.clone()), account_tables, reader)?;
    for (side, nodes) in [("sender", &transfers.senders), ("receiver", &transfers.receivers)] {
        let mut own = listed.gather(&nodes.iter().map(|&node| Some(node as usize)).collect::<Vec<_>>());
        let names = own
            .features
            .iter_mut()
            .map(|(name, _)| name)
            .chain(own.texts.iter_mut().map(|text| &mut text.name));
        names.for_each(|name| *name = format!("{side}_{name}"));
        all.extend(own, side);
    }
    (data.features, data.texts) = (Matrix::from_columns(all.features), all.texts);
    data.graph = Graph::new(data.node_count(), &link(&transfers, reader), reader.options.undirected);
    Ok(data)
}

/// The ledger's own ids, if each row has another.
fn own_ids(table: &mut Table, rows: &[Option<usize>], reader: &mut Reader) -> Result<Option<Strings>> {
    let Some(column) = table.take(Setting::Id, reader)? else { return Ok(None) };
    let ids = ids::read(table, &column)?;
    if ids.iter().filter(|id| !id.is_empty()).collect::<HashSet<_>>().len() == ids.len() {
        reader.note("id", table.describe(&column));
        return Ok(Some(rows.iter().flatten().map(|&row| ids.get(row)).collect()));
    }
    reader.notice("id", format!("{} has gaps or repeats, so it cannot be the id", table.describe(&column)));
    table.columns.push(column);
    Ok(None)
}

/// Verdicts hang on ids, and row numbers would move them to other transfers when the ledger is exported again.
fn content_ids(transfers: &Transfers, accounts: &Strings, reader: &mut Reader) -> Strings {
    reader.note("id", "made from each transfer's parties, time and amount; `row` is its place in the file");
    let mut twins: HashMap<u64, usize> = HashMap::new();
    let id = |row: u32| {
        let [from, to] = <[Node; 2]>::from(transfers.ends(row)).map(|account| accounts.get(account as usize));
        let numbers = [transfers.time(row), transfers.written_amount(row)]
            .map(|number| number.unwrap_or(0.0).to_le_bytes());
        let hash =
            XxHash3_64::oneshot(&[from.as_bytes(), &[0], to.as_bytes(), numbers.as_flattened()].concat())
                >> 20;
        match *twins.entry(hash).and_modify(|count| *count += 1).or_insert(1) {
            1 => format!("t{hash:011x}"),
            count => format!("t{hash:011x}-{count}"),
        }
    };
    (0..transfers.senders.len() as u32).map(id).collect()
}

fn link(transfers: &Transfers, reader: &mut Reader) -> Vec<(Node, Node)> {
    let count = transfers.senders.len() as u32;
    let mut receipts = vec![VecDeque::new(); transfers.by_account.node_count()];
    let (mut onward, mut edges, mut past_bound) = (vec![0; count as usize], Vec::new(), 0);
    for row in 0..count {
        let (from, to) = transfers.ends(row);
        for &earlier in &receipts[from as usize] {
            onward[earlier as usize] += 1;
            match onward[earlier as usize] <= PAYMENTS_LINKED {
                true => edges.push((earlier, row)),
                false => past_bound += 1,
            }
        }
        if !transfers.has_failed(row) {
            let recent: &mut VecDeque<u32> = &mut receipts[to as usize];
            recent.push_front(row);
            recent.truncate(RECEIPTS_LINKED);
        }
    }
    if edges.is_empty() {
        // Shops never pay cards, so in a card export only a shared party can join two rows.
        reader.note(
            "edges",
            "no money moves on, so each transfer follows its sender's and its receiver's last",
        );
        let accounts = 0..transfers.by_account.node_count() as Node;
        return accounts
            .flat_map(|account| transfers.by_account.of(account).windows(2).map(|pair| (pair[0], pair[1])))
            .collect();
    }
    reader
        .note("edges", format!("each transfer follows the last {RECEIPTS_LINKED} that its sender received"));
    reader.tally(
        "bound at hubs",
        past_bound,
        format!("links left out, past the {PAYMENTS_LINKED} that one transfer leads to"),
    );
    edges
}

/// One side of an account's past: what it has sent, or what it has received.
#[derive(Clone, Copy, Default)]
struct Past {
    count: f64,
    total: f64,
    partners: f64,
    last: Option<u32>,
}

fn history_features(transfers: &Transfers, reader: &Reader) -> Vec<(String, Vec<f32>)> {
    let count = transfers.senders.len() as u32;
    reader.progress.stage("Computing transfer features", count.into());
    let mut sent = vec![Past::default(); transfers.by_account.node_count()];
    let mut received = sent.clone();
    let mut pairs: HashMap<(Node, Node), f64> = HashMap::new();
    let mut columns: Vec<(String, Vec<f32>)> = Vec::new();
    for row in 0..count {
        let (from, to) = transfers.ends(row);
        let (paying, funded, paid, paid_on) =
            (sent[from as usize], received[from as usize], received[to as usize], sent[to as usize]);
        let [amount, written] =
            [transfers.worth(row), transfers.written_amount(row)].map(|amount| amount.unwrap_or(f64::NAN));
        let repeats = pairs.get(&(from, to)).copied().unwrap_or(0.0);
        let mut column = 0;
        let mut push = |name: &str, value: f64| {
            if row == 0 {
                columns.push((name.to_owned(), Vec::with_capacity(count as usize)));
            }
            columns[column].1.push(stored(value));
            column += 1;
        };
        if transfers.amounts.is_some() {
            push("amount", amount);
            push("amount_is_round", f64::from(is_round(written)));
            push("amount_to_sender_mean", amount * paying.count / paying.total);
            push("amount_to_receiver_mean", amount * paid.count / paid.total);
            push(
                "amount_to_last_receipt",
                amount / funded.last.and_then(|last| transfers.moved(last)).unwrap_or(f64::NAN),
            );
            push("sender_net_flow", funded.total - paying.total);
        }

        if let Some((clock, times)) = &transfers.times {
            let since = |past: Past| {
                past.last.map_or(f64::NAN, |last| clock.duration(times[row as usize] - times[last as usize]))
            };
            push("since_sender_paid", since(paying));
            push("since_sender_received", since(funded));
            push("since_receiver_received", since(paid));
            if *clock == Clock::Calendar {
                push("hour_of_day", (times[row as usize] / 3600.0).rem_euclid(24.0).floor());
            }
        }
        push("self_transfer", f64::from(from == to));
        push("earlier_on_this_route", repeats);
        push("earlier_the_other_way", pairs.get(&(to, from)).copied().unwrap_or(0.0));
        push("sender_sent_count", paying.count);
        push("sender_received_count", funded.count);
        push("sender_fan_out", paying.partners);
        push("sender_fan_in", funded.partners);
        push("receiver_received_count", paid.count);
        push("receiver_sent_count", paid_on.count);
        push("receiver_fan_in", paid.partners);
        push("receiver_fan_out", paid_on.partners);

        pairs.insert((from, to), repeats + 1.0);
        for past in [&mut sent[from as usize], &mut received[to as usize]] {
            let (total, partners) =
                (past.total + transfers.moved(row).unwrap_or(0.0), past.partners + f64::from(repeats == 0.0));
            *past = Past { count: past.count + 1.0, total, partners, last: Some(row) };
        }
        if row % 4096 == 0 {
            reader.progress.advance(4096);
        }
    }
    columns
}
