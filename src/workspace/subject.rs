//! What a verdict was about. An id alone cannot say that: another export may give it to a stranger.

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::data::{AccountId, ColumnSource, Dataset, Ledger, RowKind, TransferContent, TransferId};
use crate::graph::Node;

/// Of an account's transfers or a node's neighbours, so many are remembered.
const MOST_LINKS: usize = 16;
const MOST_CELLS: usize = 24;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub entity: RowKind,
    /// For people.
    pub description: String,
    /// The transfer itself, or an account's latest.
    pub transfers: Vec<TransferFacts>,
    /// Whether another transfer had the same parties, time and amount.
    pub had_twin: bool,
    /// The transfers before and after it, which show whether a row number still means it.
    pub beside: Vec<(String, TransferFacts)>,
    /// Of a node in a graph.
    pub neighbours: Vec<String>,
    /// A digest of each of the row's other cells.
    pub cells: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TransferFacts {
    /// Without their kinds.
    pub parties: [String; 2],
    pub time: Option<f64>,
    pub amount: Option<f64>,
}

impl TransferFacts {
    fn of(ledger: &Ledger, transfer: TransferId) -> Self {
        let TransferContent { parties, time, amount } = ledger.content(transfer);
        Self { parties: parties.map(str::to_owned), time, amount }
    }

    pub fn has_parties_of(&self, ledger: &Ledger, transfer: TransferId) -> bool {
        self.parties == ledger.content(transfer).parties
    }

    /// What one side lacks, as when a column has been given its role since, does not count against it.
    pub fn is(&self, ledger: &Ledger, transfer: TransferId) -> bool {
        let agree = |then: Option<f64>, now: Option<f64>| then.zip(now).is_none_or(|(then, now)| then == now);
        agree(self.time, ledger.stated_time(transfer))
            && agree(self.amount, ledger.written_amount(transfer))
            && self.has_parties_of(ledger, transfer)
    }
}

impl Subject {
    pub fn of(data: &Dataset, node: Node) -> Self {
        let mut subject = Self {
            entity: data.row_kind(),
            description: format!("{} {} of {}", data.row_kind().noun(), data.id(node), data.name),
            transfers: Vec::new(),
            had_twin: false,
            beside: Vec::new(),
            neighbours: Vec::new(),
            cells: cells(data, node),
        };
        if let Some(ledger) = data.transfer_ledger() {
            let transfer = TransferId::of_node(node);
            let facts = TransferFacts::of(ledger, transfer);
            // Twins have one time, so they stand side by side among their sender's transfers.
            let own = ledger.transfers_of(ledger.parties(transfer).0);
            let (before, after) = own.split_at(own.partition_point(|&other| other < transfer));
            let is_simultaneous = |other: &&TransferId| ledger.time(**other) == facts.time;
            let mut near = before
                .iter()
                .rev()
                .take_while(is_simultaneous)
                .chain(after.iter().take_while(is_simultaneous));
            subject.had_twin = near.any(|&other| other != transfer && facts.is(ledger, other));
            let places = [
                transfer.index().checked_sub(1),
                Some(transfer.index() + 1).filter(|&next| next < ledger.transfer_count()),
            ];
            subject.beside = places
                .into_iter()
                .flatten()
                .map(|place| {
                    (ledger.ids.get(place).to_owned(), TransferFacts::of(ledger, TransferId::new(place)))
                })
                .collect();
            subject.description = ledger.describe(transfer);
            subject.transfers.push(facts);
        } else if let Some(ledger) = data.account_ledger() {
            let latest = ledger.transfers_of(AccountId::of_node(node)).iter().rev().take(MOST_LINKS);
            subject.transfers = latest.map(|&transfer| TransferFacts::of(ledger, transfer)).collect();
        } else {
            subject.neighbours = neighbours(data, node).take(MOST_LINKS).map(str::to_owned).collect();
        }
        subject
    }

    /// How many of its cells a row has.
    pub fn cells_in_common(&self, data: &Dataset, node: Node) -> usize {
        self.count_among(&cells(data, node))
    }

    fn count_among(&self, cells: &[u32]) -> usize {
        cells.iter().filter(|cell| self.cells.contains(cell)).count()
    }

    /// Nearly all must agree, since rows of flags agree in most by chance. Columns that have been dropped do not count.
    pub fn has_same_cells(&self, data: &Dataset, node: Node) -> bool {
        let cells = cells(data, node);
        let comparable = self.cells.len().min(cells.len().max(1));
        10 * self.count_among(&cells) >= 9 * comparable
    }
}

pub fn neighbours(data: &Dataset, node: Node) -> impl Iterator<Item = &str> {
    data.graph.outgoing().of(node).iter().chain(data.graph.incoming().of(node)).map(|&other| data.id(other))
}

fn cells(data: &Dataset, node: Node) -> Vec<u32> {
    let row = node.index();
    let digest = |name: &str, value: &[u8]| {
        XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(name.as_bytes()), value) as u32
    };
    let (texts, numbers): (_, Vec<(&String, f32)>) = match data.transfer_ledger() {
        Some(ledger) => {
            let given =
                ledger.attributes.numbers.iter().filter(|column| column.source == ColumnSource::Given);
            (&ledger.attributes.texts, given.map(|column| (&column.name, column.values[row])).collect())
        }
        None if data.ledger().is_some() => return Vec::new(),
        None => {
            (&data.texts, data.features.names.iter().zip(data.features.row(row).iter().copied()).collect())
        }
    };
    let texts = texts.iter().map(|column| digest(&column.name, column.values.get(row).as_bytes()));
    texts
        .chain(numbers.into_iter().map(|(name, value)| digest(name, &value.to_le_bytes())))
        .take(MOST_CELLS)
        .collect()
}
