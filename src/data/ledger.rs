//! The record of who paid whom. Accounts and transfers, as they are scored, are two views of it.

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::{Attributes, Clock, Strings, TextColumn};
use crate::array::Array;
use crate::graph::{Adjacency, Node};
use crate::index::index_type;

index_type! {
    /// An account's place in its ledger.
    AccountId
}

index_type! {
    /// A transfer's place in its ledger, which is in order of time.
    TransferId
}

impl AccountId {
    /// The account's node, where accounts are scored.
    pub fn node(self) -> Node {
        Node(self.0)
    }

    pub fn of_node(node: Node) -> Self {
        Self(node.0)
    }
}

impl TransferId {
    /// The transfer's node, where transfers are scored.
    pub fn node(self) -> Node {
        Node(self.0)
    }

    pub fn of_node(node: Node) -> Self {
        Self(node.0)
    }
}

/// Every transfer, self-transfers included, in order of time. Ties keep the order of the file, and rows
/// without a time come first. Cheap to clone: its arrays are shared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ledger {
    pub accounts: Strings,
    /// What tables of accounts say about each.
    pub account_attributes: Attributes,
    /// The transfers' ids, where transfers are scored.
    pub ids: Option<Strings>,
    pub senders: Array<AccountId>,
    pub receivers: Array<AccountId>,
    /// As the ledger has them; NaN where one is missing.
    pub amounts: Option<Array<f64>>,
    /// Where those are in several currencies, all in one; NaN where no rate is known.
    pub converted: Option<Array<f64>>,
    /// That of totals and features, if the ledger names any.
    pub currency: Option<String>,
    /// The transfers that moved no money, ascending.
    pub failed: Array<TransferId>,
    /// NaN where one is missing.
    pub times: Option<(Clock, Array<f64>)>,
    /// Each transfer's place in its file, from 0.
    pub file_rows: Array<u32>,
    /// The ledger's other columns, to learn from.
    pub attributes: Attributes,
    /// Columns to show beside a transfer, as they were written, such as a hash or a currency.
    pub details: Vec<TextColumn>,
    /// For each account, the transfers that it sent or received. [`Self::indexed`] makes it.
    /// Its entries are not nodes of one graph, so read it through [`Self::transfers_of`].
    pub by_account: Adjacency,
}

impl Ledger {
    /// The same, with `by_account` made from the senders and receivers.
    pub fn indexed(self) -> Self {
        let parties = self.transfers().flat_map(|transfer| {
            let (sender, receiver) = self.parties(transfer);
            [(sender.node(), transfer.node()), (receiver.node(), transfer.node())]
        });
        Self { by_account: Adjacency::new(self.accounts.len(), parties), ..self }
    }

    pub fn transfer_count(&self) -> usize {
        self.senders.len()
    }

    pub fn transfers(
        &self,
    ) -> impl DoubleEndedIterator<Item = TransferId> + ExactSizeIterator + Clone + use<> {
        TransferId::range(self.transfer_count())
    }

    /// Those that the account sent or received, earliest first.
    pub fn transfers_of(&self, account: AccountId) -> &[TransferId] {
        bytemuck::cast_slice(self.by_account.of(account.node()))
    }

    /// The sender and the receiver.
    #[inline]
    pub fn parties(&self, transfer: TransferId) -> (AccountId, AccountId) {
        (self.senders[transfer.index()], self.receivers[transfer.index()])
    }

    /// The same as nodes, where accounts are scored.
    pub fn ends(&self, transfer: TransferId) -> (Node, Node) {
        let (sender, receiver) = self.parties(transfer);
        (sender.node(), receiver.node())
    }

    /// In its own currency, whether or not it moved.
    pub fn written_amount(&self, transfer: TransferId) -> Option<f64> {
        present(self.amounts.as_ref()?[transfer.index()])
    }

    /// In the common currency, whether or not it moved.
    pub fn worth(&self, transfer: TransferId) -> Option<f64> {
        present(self.converted.as_ref().or(self.amounts.as_ref())?[transfer.index()])
    }

    /// What it adds to totals.
    pub fn moved(&self, transfer: TransferId) -> Option<f64> {
        self.worth(transfer).filter(|_| !self.has_failed(transfer))
    }

    pub fn has_failed(&self, transfer: TransferId) -> bool {
        self.failed.binary_search(&transfer).is_ok()
    }

    pub fn time(&self, transfer: TransferId) -> Option<f64> {
        present(self.times.as_ref()?.1[transfer.index()])
    }

    pub fn show_time(&self, transfer: TransferId) -> Option<String> {
        self.times.as_ref().map(|(clock, times)| clock.show(times[transfer.index()]))
    }

    /// A ledger without times counts its rows as ticks.
    pub fn clock(&self) -> Clock {
        self.times.as_ref().map_or(Clock::Ticks, |(clock, _)| *clock)
    }

    /// A transfer's time by [`Self::clock`]; NaN where its cell is blank.
    #[inline]
    pub fn moment(&self, transfer: TransferId) -> f64 {
        self.times.as_ref().map_or(transfer.0.into(), |(_, times)| times[transfer.index()])
    }

    /// The earliest and the latest moment.
    pub fn time_range(&self) -> Option<(f64, f64)> {
        let mut moments =
            self.transfers().map(|transfer| self.moment(transfer)).filter(|time| !time.is_nan());
        let first = moments.next()?;
        Some((first, moments.next_back().unwrap_or(first)))
    }

    /// Only these transfers, which ascend. All accounts stay.
    pub fn select(&self, transfers: &[TransferId]) -> Self {
        fn pick<T: Pod>(values: &Array<T>, transfers: &[TransferId]) -> Array<T> {
            transfers.iter().map(|transfer| values[transfer.index()]).collect()
        }
        let rows: Vec<Option<usize>> = transfers.iter().map(|transfer| Some(transfer.index())).collect();
        let new_place = |transfer| transfers.binary_search(transfer).ok().map(TransferId::new);
        let selected = Self {
            ids: self
                .ids
                .as_ref()
                .map(|ids| transfers.iter().map(|transfer| ids.get(transfer.index())).collect()),
            senders: pick(&self.senders, transfers),
            receivers: pick(&self.receivers, transfers),
            amounts: self.amounts.as_ref().map(|amounts| pick(amounts, transfers)),
            converted: self.converted.as_ref().map(|amounts| pick(amounts, transfers)),
            failed: self.failed.iter().filter_map(new_place).collect(),
            times: self.times.as_ref().map(|(clock, times)| (*clock, pick(times, transfers))),
            file_rows: pick(&self.file_rows, transfers),
            attributes: self.attributes.gather(&rows),
            details: self.details.iter().map(|detail| detail.gather(&rows)).collect(),
            ..self.clone()
        };
        selected.indexed()
    }

    /// Only these accounts, which ascend and include the parties of every transfer.
    pub fn select_accounts(&self, accounts: &[AccountId]) -> Self {
        let rows: Vec<Option<usize>> = accounts.iter().map(|account| Some(account.index())).collect();
        let new_place =
            |account: &AccountId| AccountId::new(accounts.partition_point(|other| other < account));
        let selected = Self {
            accounts: accounts.iter().map(|account| self.accounts.get(account.index())).collect(),
            account_attributes: self.account_attributes.gather(&rows),
            senders: self.senders.iter().map(new_place).collect(),
            receivers: self.receivers.iter().map(new_place).collect(),
            ..self.clone()
        };
        selected.indexed()
    }

    /// The transfers that had been made by `time`. One without a time is not among them.
    pub fn made_by(&self, time: f64) -> Vec<TransferId> {
        self.transfers().filter(|&transfer| self.moment(transfer) <= time).collect()
    }
}

fn present(value: f64) -> Option<f64> {
    (!value.is_nan()).then_some(value)
}
