//! The record of who paid whom. Accounts and transfers, as they are scored, are two views of it.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;

use bytemuck::Pod;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    AccountHistory, Attributes, Clock, DAY, DELAY_SHARE_OF_SPAN, KeyedTables, Leg, Legs, RecordId, RowKey,
    Strings, TextColumn, TimeSpan, without_strays,
};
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
    /// Whether each id begins with its kind, as in `customer:596`.
    pub accounts_have_kinds: bool,
    /// What tables of accounts say about each.
    pub account_attributes: Attributes,
    /// What they said before they changed.
    pub account_history: AccountHistory,
    /// What side tables say about the things that its other columns name.
    pub keyed_tables: Vec<KeyedTables>,
    /// The transfers' own, or else those of [`Self::content_ids`].
    pub ids: Strings,
    pub senders: Array<AccountId>,
    pub receivers: Array<AccountId>,
    /// As the ledger has them; NaN where one is missing.
    pub amounts: Option<Array<f64>>,
    /// Each transfer's currency, where not all are in that of totals. It may be empty.
    pub units: Option<Strings>,
    /// Where those are in several currencies, all in one; NaN where no rate is known.
    pub converted: Option<Array<f64>>,
    /// That of totals and features, if the ledger names any.
    pub currency: Option<String>,
    /// The transfers that moved no money, ascending.
    pub failed: Array<TransferId>,
    /// What each payer gave to the transfers that have several.
    pub legs: Legs,
    /// NaN where one is missing.
    pub times: Option<(Clock, Array<f64>)>,
    /// The times as the file has them, where [`Self::in_order`] has overruled their order.
    pub stated_times: Option<Array<f64>>,
    /// Each transfer's place in its file, from 0; or [`Self::NO_FILE_ROW`], or [`Self::SERVED_ROW`].
    pub file_rows: Array<u32>,
    /// The record that its rows have entered, if it has one, and then each transfer's key.
    pub record: Option<RecordId>,
    pub keys: Array<RowKey>,
    /// Each is of a transfer and all before it. See [`Self::chained`]. Empty unless the transfers are scored.
    pub digests: Array<u64>,
    /// The ledger's other columns, to learn from.
    pub attributes: Attributes,
    /// Columns to show beside a transfer, as they were written, such as a hash or a currency.
    pub details: Vec<TextColumn>,
    /// For each account, the transfers that it sent or received. [`Self::indexed`] makes it.
    /// Its entries are not nodes of one graph, so read it through [`Self::transfers_of`].
    pub by_account: Adjacency,
}

impl Ledger {
    /// The place of a transfer that only the record still has.
    pub const NO_FILE_ROW: u32 = u32::MAX;

    /// The place of a payment that the server has recorded, and that the source has not supplied yet.
    pub const SERVED_ROW: u32 = u32::MAX - 1;

    /// Whether the source lacks it.
    pub fn is_history(&self, transfer: TransferId) -> bool {
        self.file_rows[transfer.index()] >= Self::SERVED_ROW
    }

    pub fn is_served(&self, transfer: TransferId) -> bool {
        self.file_rows[transfer.index()] == Self::SERVED_ROW
    }

    /// The same, with `by_account` made from the senders and receivers.
    pub fn indexed(self) -> Self {
        Self { by_account: by_account(self.accounts.len(), &self.senders, &self.receivers), ..self }
    }

    /// As [`Self::indexed`], for a ledger whose accounts' transfers may never be asked for.
    pub(super) fn indexed_at_first_use(self) -> Self {
        let (accounts, senders, receivers) =
            (self.accounts.len(), self.senders.clone(), self.receivers.clone());
        Self { by_account: Adjacency::deferred(move || by_account(accounts, &senders, &receivers)), ..self }
    }

    /// Whether it has too many transfers to keep links between them, or a column of history for each.
    pub fn is_large(&self) -> bool {
        self.transfer_count() > large_from()
    }

    pub fn transfer_count(&self) -> usize {
        self.senders.len()
    }

    pub fn transfers(
        &self,
    ) -> impl DoubleEndedIterator<Item = TransferId> + ExactSizeIterator + Clone + use<> {
        TransferId::range(self.transfer_count())
    }

    /// Unlike skipping, it does not pass over the earlier ones.
    pub fn transfers_from(&self, first: usize) -> impl Iterator<Item = TransferId> + use<> {
        (first..self.transfer_count()).map(TransferId::new)
    }

    /// Those that the account sent or received, earliest first.
    pub fn transfers_of(&self, account: AccountId) -> &[TransferId] {
        bytemuck::cast_slice(self.by_account.of(account.node()))
    }

    /// The sender and the receiver, as the row names them.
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

    /// Empty if none is named.
    pub fn common_currency(&self) -> &str {
        self.currency.as_deref().unwrap_or_default()
    }

    /// The currency that its amount is written in; empty if none is named.
    pub fn unit(&self, transfer: TransferId) -> &str {
        self.units.as_ref().map_or(self.common_currency(), |units| units.get(transfer.index()))
    }

    /// Whether any account is a sender after it has been a receiver. Between cards and shops none is, even where
    /// negative amounts refund some payments.
    pub fn money_moves_on(&self) -> bool {
        let mut has_received = vec![false; self.accounts.len()];
        self.senders.iter().zip(&*self.receivers).any(|(sender, receiver)| {
            has_received[receiver.index()] |= sender != receiver;
            has_received[sender.index()]
        })
    }

    /// Whether some money is in a currency that no rate converts.
    pub fn lacks_rates(&self) -> bool {
        self.converted.is_some()
            && self
                .transfers()
                .any(|transfer| self.worth(transfer).is_none() && self.written_amount(transfer).is_some())
    }

    /// An account's id as the ledger's files have it, without its kind.
    pub fn written_id(&self, account: AccountId) -> &str {
        let id = self.accounts.get(account.index());
        id.split_once(':').filter(|_| self.accounts_have_kinds).map_or(id, |(_, number)| number)
    }

    /// On its clock. Where that counts ticks, the label delay is taken for a week.
    pub fn day_length(&self, label_delay: Option<TimeSpan>) -> f64 {
        if self.clock() == Clock::Calendar {
            return DAY;
        }
        // Without a delay, the ledger is taken to be as long as it would be under the default one.
        let span = self.time_range().map_or(0.0, |(first, last)| last - first);
        let weeks = [label_delay.map_or(0.0, |delay| delay.length), span * DELAY_SHARE_OF_SPAN];
        weeks.into_iter().find(|&week| week > 0.0).map_or(1.0, |week| week / 7.0)
    }

    /// In the common currency, whether or not it moved.
    pub fn worth(&self, transfer: TransferId) -> Option<f64> {
        present(self.converted.as_ref().or(self.amounts.as_ref())?[transfer.index()])
    }

    /// [`Self::worth`] for many, with NaN where it is unknown.
    pub fn amounts_of(&self, transfers: &[TransferId]) -> Vec<f64> {
        match self.converted.as_deref().or(self.amounts.as_deref()) {
            Some(amounts) => transfers.iter().map(|transfer| amounts[transfer.index()]).collect(),
            None => vec![f64::NAN; transfers.len()],
        }
    }

    /// What features count: the worth with its sign, unless it failed. Stored models depend on this definition.
    pub fn feature_amount(&self, transfer: TransferId) -> Option<f64> {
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

    /// `alice → bob, 12.50 EUR, 2024-03-25 14:05`.
    pub fn describe(&self, transfer: TransferId) -> String {
        let (sender, receiver) = self.parties(transfer);
        let route =
            format!("{} → {}", self.accounts.get(sender.index()), self.accounts.get(receiver.index()));
        let parts = [Some(route), self.show_amount(transfer), self.show_time(transfer)];
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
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

    /// The transfers whose times are neither missing nor strays, such as a mistyped year.
    pub fn dated_transfers(&self) -> Range<usize> {
        match &self.times {
            Some((clock, times)) => without_strays(*clock, times),
            None => 0..self.transfer_count(),
        }
    }

    /// The earliest and the latest moment, stray times aside. The latest is the ledger's present.
    pub fn period(&self) -> Option<(f64, f64)> {
        let mut moments = self.dated_transfers().map(|place| self.moment(TransferId::new(place)));
        let first = moments.next()?;
        Some((first, moments.next_back().unwrap_or(first)))
    }

    /// The first transfer that was made at this moment or later.
    pub fn first_from(&self, moment: f64) -> usize {
        match &self.times {
            Some((_, times)) => times.partition_point(|&time| time.is_nan() || time < moment),
            None => (moment.ceil() as usize).min(self.transfer_count()),
        }
    }

    /// All that history features read of these transfers, which ascend, if they read only these columns. The parties get
    /// new numbers, and no ids.
    pub fn excerpt(&self, transfers: &[TransferId], columns: &[&str]) -> Self {
        let mut attributes = self.attributes.clone();
        attributes.numbers.retain(|column| columns.contains(&column.name.as_str()));
        attributes.texts.clear();
        let mut attributes =
            attributes.gather(&Vec::from_iter(transfers.iter().map(|transfer| Some(transfer.index()))));
        for name in BTreeSet::from_iter(columns) {
            let Some(cells) = self.text_cells(name) else { continue };
            let picked = transfers.iter().map(|&transfer| cells.get(transfer)).collect();
            attributes.texts.push(TextColumn::new(name, picked));
        }
        let mut numbers: HashMap<AccountId, AccountId> = HashMap::new();
        let mut renumber = |parties: &[AccountId]| -> Array<AccountId> {
            let number = |transfer: &TransferId| {
                let next = AccountId::new(numbers.len());
                *numbers.entry(parties[transfer.index()]).or_insert(next)
            };
            transfers.iter().map(number).collect()
        };
        let pick = |values: &Array<f64>| transfers.iter().map(|transfer| values[transfer.index()]).collect();
        let places = TransferId::range(transfers.len()).zip(transfers);
        Self {
            amounts: self.amounts.as_ref().map(pick),
            converted: self.converted.as_ref().map(pick),
            failed: places
                .filter(|(_, transfer)| self.has_failed(**transfer))
                .map(|(place, _)| place)
                .collect(),
            times: Some((self.clock(), transfers.iter().map(|&transfer| self.moment(transfer)).collect())),
            attributes,
            ..Self::of_parties(renumber(&self.senders), renumber(&self.receivers))
        }
    }

    /// One that says who paid whom, and nothing else yet.
    pub fn of_parties(senders: Array<AccountId>, receivers: Array<AccountId>) -> Self {
        Self {
            accounts: Strings::default(),
            accounts_have_kinds: false,
            account_attributes: Attributes::default(),
            account_history: AccountHistory::default(),
            keyed_tables: Vec::new(),
            ids: Strings::default(),
            senders,
            receivers,
            amounts: None,
            units: None,
            converted: None,
            currency: None,
            failed: Array::default(),
            legs: Legs::default(),
            times: None,
            stated_times: None,
            file_rows: Array::default(),
            record: None,
            keys: Array::default(),
            digests: Array::default(),
            attributes: Attributes::default(),
            details: Vec::new(),
            by_account: Adjacency::empty(0),
        }
    }

    /// Only these transfers, in this order. All accounts stay.
    pub fn select(&self, transfers: &[TransferId]) -> Self {
        fn pick<T: Pod>(values: &Array<T>, transfers: &[TransferId]) -> Array<T> {
            transfers.iter().map(|transfer| values[transfer.index()]).collect()
        }
        let rows: Vec<Option<usize>> = transfers.iter().map(|transfer| Some(transfer.index())).collect();
        let pick_texts =
            |texts: &Strings| transfers.iter().map(|transfer| texts.get(transfer.index())).collect();
        let new_places = LazyCell::new(|| {
            let mut places = vec![None; self.transfer_count()];
            for (place, transfer) in TransferId::range(transfers.len()).zip(transfers) {
                places[transfer.index()] = Some(place);
            }
            places
        });
        let new_place = |transfer: TransferId| new_places[transfer.index()];
        let places = TransferId::range(transfers.len());
        let failed = Vec::from_iter(places.filter(|place| self.has_failed(transfers[place.index()])));
        let move_leg = |leg: Leg| Some(Leg { transfer: new_place(leg.transfer)?, ..leg });
        let selected = Self {
            ids: pick_texts(&self.ids),
            units: self.units.as_ref().map(pick_texts),
            senders: pick(&self.senders, transfers),
            receivers: pick(&self.receivers, transfers),
            amounts: self.amounts.as_ref().map(|amounts| pick(amounts, transfers)),
            converted: self.converted.as_ref().map(|amounts| pick(amounts, transfers)),
            failed: failed.into(),
            legs: self.legs.renumbered(self.accounts.len(), move_leg),
            stated_times: self.stated_times.as_ref().map(|times| pick(times, transfers)),
            times: self.times.as_ref().map(|(clock, times)| (*clock, pick(times, transfers))),
            file_rows: pick(&self.file_rows, transfers),
            keys: if self.record.is_some() { pick(&self.keys, transfers) } else { Array::default() },
            digests: Array::default(),
            attributes: self.attributes.gather(&rows),
            details: self.details.iter().map(|detail| detail.gather(&rows)).collect(),
            ..self.clone()
        };
        selected.indexed_at_first_use()
    }

    /// Only these accounts, which ascend and include the parties of every transfer and leg.
    pub fn select_accounts(&self, accounts: &[AccountId]) -> Self {
        let rows: Vec<Option<usize>> = accounts.iter().map(|account| Some(account.index())).collect();
        let new_place =
            |account: &AccountId| AccountId::new(accounts.partition_point(|other| other < account));
        let move_leg =
            |leg: Leg| Some(Leg { payer: new_place(&leg.payer), payee: new_place(&leg.payee), ..leg });
        let selected = Self {
            legs: self.legs.renumbered(accounts.len(), move_leg),
            accounts: accounts.iter().map(|account| self.accounts.get(account.index())).collect(),
            account_attributes: self.account_attributes.gather(&rows),
            account_history: self
                .account_history
                .renumbered(|own| accounts.binary_search(&own).ok().map(AccountId::new)),
            senders: self.senders.iter().map(new_place).collect(),
            receivers: self.receivers.iter().map(new_place).collect(),
            ..self.clone()
        };
        selected.indexed()
    }

    /// `12.50 EUR`, as the transfer has it.
    pub fn show_amount(&self, transfer: TransferId) -> Option<String> {
        let written = crate::text::amount(self.written_amount(transfer)?);
        Some(format!("{written} {}", self.unit(transfer)).trim_end().to_owned())
    }

    /// The transfers that had been made by `time`. One without a time is not among them.
    pub fn made_by(&self, time: f64) -> Vec<TransferId> {
        self.transfers().filter(|&transfer| self.moment(transfer) <= time).collect()
    }
}

fn by_account(accounts: usize, senders: &[AccountId], receivers: &[AccountId]) -> Adjacency {
    let rows = Node::range(senders.len()).zip(senders.iter().zip(receivers));
    Adjacency::new(
        accounts,
        rows.flat_map(|(row, (sender, receiver))| [(sender.node(), row), (receiver.node(), row)]),
    )
}

/// From this many transfers on, a ledger is large.
pub fn large_from() -> usize {
    crate::config::config().large_ledger
}

fn present(value: f64) -> Option<f64> {
    (!value.is_nan()).then_some(value)
}
