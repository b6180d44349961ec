//! Where the rows, transfers and accounts of some data are in a later state of it.

use crate::data::{AccountId, Dataset, IdIndex, Ledger, Strings, TransferId};
use crate::graph::Node;

pub struct Renumbering {
    nodes: Places,
    accounts: Places,
    transfers: Places,
}

/// The first `kept` items have their numbers, and each of the others the one that `moved` gives it.
#[derive(Clone, Default)]
struct Places {
    kept: usize,
    moved: Vec<Option<Node>>,
}

impl Places {
    fn by_ids(earlier: &Strings, now: &Strings) -> Self {
        if now.begins_with(earlier) {
            return Self { kept: earlier.len(), moved: Vec::new() };
        }
        let index = IdIndex::of(now);
        Self { kept: 0, moved: earlier.iter().map(|id| index.get(id)).collect() }
    }

    fn of_transfers(earlier: &Ledger, now: &Ledger) -> Self {
        if earlier.record.is_none() && now.record.is_none() {
            return Self::by_ids(&earlier.ids, &now.ids);
        }
        let kept = match now.keys.begins_with(&earlier.keys) {
            true => earlier.keys.len(),
            false => earlier.keys.iter().zip(&*now.keys).take_while(|(then, now)| then == now).count(),
        };
        let places = now.find_keys(earlier.keys[kept..].iter().copied(), kept);
        let place = |transfer: TransferId| Some(places.get(&earlier.key(transfer)?)?.node());
        Self { kept, moved: earlier.transfers_from(kept).map(place).collect() }
    }

    fn lost(items: usize) -> Self {
        Self { kept: 0, moved: vec![None; items] }
    }

    fn of(&self, earlier: Node) -> Option<Node> {
        earlier.index().checked_sub(self.kept).map_or(Some(earlier), |place| *self.moved.get(place)?)
    }
}

impl Renumbering {
    pub(super) fn between(earlier: &Dataset, now: &Dataset) -> Self {
        let (accounts, transfers) = match earlier.any_ledger().zip(now.any_ledger()) {
            Some((earlier, now)) => {
                (Places::by_ids(&earlier.accounts, &now.accounts), Places::of_transfers(earlier, now))
            }
            None => Default::default(),
        };
        let nodes = match earlier.transfer_ledger() {
            _ if earlier.row_kind() != now.row_kind() => Places::lost(earlier.node_count()),
            Some(_) => transfers.clone(),
            None => Places::by_ids(&earlier.ids, &now.ids),
        };
        Self { nodes, accounts, transfers }
    }

    /// So many of the first rows have the numbers that they had.
    pub(super) fn kept_rows(&self) -> usize {
        self.nodes.kept
    }

    pub fn node(&self, earlier: Node) -> Option<Node> {
        self.nodes.of(earlier)
    }

    /// Whether all rows, accounts and transfers are still there under their old numbers.
    pub fn keeps_numbers(&self) -> bool {
        self.nodes.moved.is_empty() && self.transfers.moved.is_empty() && self.keeps_accounts()
    }

    pub(super) fn keeps_accounts(&self) -> bool {
        self.accounts.moved.is_empty()
    }

    pub fn transfer(&self, earlier: TransferId) -> Option<TransferId> {
        self.transfers.of(earlier.node()).map(TransferId::of_node)
    }

    pub fn account(&self, earlier: AccountId) -> Option<AccountId> {
        self.accounts.of(earlier.node()).map(AccountId::of_node)
    }
}
