//! The money, the counterparties, the statement and the timeline of an account or another entity.
//!
//! Where a function takes an `Option<AccountId>`, `None` stands for an entity that is no account. That is on neither
//! side of its transfers, so they count as paid, and their senders are its counterparties.

use hashbrown::HashMap;

use super::investigation::Investigation;
use crate::data::{AccountId, Label, Ledger, Total, TransferId};
use crate::graph::Node;
use crate::statistics::median;

pub struct MoneySide {
    pub total: Total,
    pub transfers: usize,
    /// NaN where there is none.
    pub median: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Counterparty {
    pub id: AccountId,
    /// In the ledger's common currency. NaN where no transfer that way has a worth in it.
    pub paid_in: f64,
    pub paid_out: f64,
    pub transfers: usize,
    /// Of those, the ones that are known to be fraud, where transfers are scored.
    pub frauds: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum StatementOrder {
    #[default]
    Time,
    Amount,
    Counterparty,
    Score,
}

impl StatementOrder {
    pub fn next(self) -> Self {
        match self {
            Self::Time => Self::Amount,
            Self::Amount => Self::Counterparty,
            Self::Counterparty => Self::Score,
            Self::Score => Self::Time,
        }
    }
}

/// Transfers over a stretch of time, in bins of equal length.
pub struct Activity {
    pub start: f64,
    pub end: f64,
    pub bins: Vec<ActivityBin>,
}

#[derive(Clone, Copy, Default)]
pub struct ActivityBin {
    /// The largest transfer each way; or how many there were, where the ledger has no amounts.
    pub paid_in: f64,
    pub paid_out: f64,
    pub has_flag: bool,
    pub has_fraud: bool,
}

/// The other party of a transfer, and whether the money went out.
pub fn other_party(ledger: &Ledger, account: Option<AccountId>, transfer: TransferId) -> (AccountId, bool) {
    account.map_or((ledger.parties(transfer).0, true), |account| ledger.counterparty(account, transfer))
}

/// The node whose score and label speak for a transfer: itself, or else its other party.
pub fn node_of(
    investigation: &Investigation,
    account: Option<AccountId>,
    transfer: TransferId,
) -> Option<Node> {
    let data = investigation.data();
    let other_party = |ledger: &Ledger| other_party(ledger, account, transfer).0.node();
    data.transfer_ledger().map(|_| transfer.node()).or(data.account_ledger().map(other_party))
}

/// Only where transfers are scored can one be known as fraud.
pub fn is_known_fraud(investigation: &Investigation, transfer: TransferId) -> bool {
    investigation.data().transfer_ledger().is_some() && investigation.known(transfer.node()).is_fraud()
}

impl MoneySide {
    /// What an account received, and what it sent.
    pub fn both(ledger: &Ledger, id: AccountId) -> [Self; 2] {
        let transfers = ledger.all_transfers_of(id);
        let side = |is_sent: bool| {
            // An account that a row does not name has paid a part of it.
            let is_on_side = |(payer, payee): (AccountId, AccountId)| match is_sent {
                true => payer == id || payee != id,
                false => payee == id,
            };
            let own =
                || ledger.movements_of(id).filter(|movement| is_on_side((movement.payer, movement.payee)));
            Self {
                total: own().collect(),
                transfers: transfers
                    .iter()
                    .filter(|&&transfer| is_on_side(ledger.payer_and_payee(transfer)))
                    .count(),
                median: median(own().filter_map(|movement| movement.worth())),
            }
        };
        [false, true].map(side)
    }

    pub fn of_transfers(ledger: &Ledger, transfers: &[TransferId]) -> Self {
        let movements = || transfers.iter().filter_map(|&transfer| ledger.movement(transfer));
        Self {
            total: movements().collect(),
            transfers: transfers.len(),
            median: median(movements().filter_map(|movement| movement.worth())),
        }
    }
}

/// Those that most money went to or came from are first.
pub fn counterparties(
    investigation: &Investigation,
    ledger: &Ledger,
    account: Option<AccountId>,
    transfers: &[TransferId],
) -> Vec<Counterparty> {
    let blank = |id| Counterparty { id, paid_in: f64::NAN, paid_out: f64::NAN, ..Counterparty::default() };
    let mut by_id: HashMap<AccountId, Counterparty> = HashMap::new();
    for &transfer in transfers {
        let (other, _) = other_party(ledger, account, transfer);
        let entry = by_id.entry(other).or_insert(blank(other));
        entry.transfers += 1;
        entry.frauds += usize::from(is_known_fraud(investigation, transfer));
    }
    for leg in transfers.iter().flat_map(|&transfer| ledger.legs_of(transfer)) {
        let Some(worth) = leg.worth() else { continue };
        let (other, is_sent) = match account {
            None => other_party(ledger, None, leg.transfer),
            Some(account) if leg.payer == account => (leg.payee, true),
            Some(account) if leg.payee == account => (leg.payer, false),
            Some(_) => continue,
        };
        // Another payer of the same transfer is named by no row.
        let entry = by_id.entry(other).or_insert(Counterparty { transfers: 1, ..blank(other) });
        let sum = if is_sent { &mut entry.paid_out } else { &mut entry.paid_in };
        *sum = sum.max(0.0) + worth;
    }
    let mut counterparties: Vec<Counterparty> = by_id.into_values().collect();
    let money = |party: &Counterparty| party.paid_in.max(0.0) + party.paid_out.max(0.0);
    counterparties.sort_by(|a, b| {
        money(b).total_cmp(&money(a)).then(b.transfers.cmp(&a.transfers)).then(a.id.cmp(&b.id))
    });
    counterparties
}

/// The latest, the largest and the highest score come first, and counterparties go by their ids.
pub fn statement(
    investigation: &Investigation,
    ledger: &Ledger,
    account: Option<AccountId>,
    mut transfers: Vec<TransferId>,
    (order, reversed): (StatementOrder, bool),
) -> Vec<TransferId> {
    transfers.reverse();
    let mut sort_falling = |key: &dyn Fn(TransferId) -> Option<f64>| {
        let key = |transfer: &TransferId| key(*transfer).unwrap_or(f64::MIN).max(f64::MIN);
        transfers.sort_by(|a, b| key(b).total_cmp(&key(a)));
    };
    match order {
        StatementOrder::Time => {}
        StatementOrder::Amount => sort_falling(&|transfer| ledger.worth(transfer).map(f64::abs)),
        StatementOrder::Score => sort_falling(&|transfer| {
            Some(investigation.scoring().score(node_of(investigation, account, transfer)?).into())
        }),
        StatementOrder::Counterparty => transfers
            .sort_by_key(|&transfer| ledger.accounts.get(other_party(ledger, account, transfer).0.index())),
    }
    if reversed {
        transfers.reverse();
    }
    transfers
}

impl Activity {
    /// From the account's first transfer to its last, or over at most the `span` before its last.
    pub fn new(
        investigation: &Investigation,
        ledger: &Ledger,
        account: AccountId,
        bins: usize,
        span: Option<f64>,
    ) -> Option<Self> {
        Self::of_transfers(
            investigation,
            ledger,
            Some(account),
            &ledger.all_transfers_of(account),
            bins,
            span,
        )
    }

    /// `all` are in order of time.
    pub fn of_transfers(
        investigation: &Investigation,
        ledger: &Ledger,
        account: Option<AccountId>,
        all: &[TransferId],
        bins: usize,
        span: Option<f64>,
    ) -> Option<Self> {
        let dated = &all[all.partition_point(|&transfer| ledger.moment(transfer).is_nan())..];
        let end = ledger.moment(*dated.last()?);
        let earliest = span.map_or(f64::MIN, |span| end - span);
        let dated = &dated[dated.partition_point(|&transfer| ledger.moment(transfer) < earliest)..];
        let start = ledger.moment(*dated.first()?);
        let mut activity = Self { start, end, bins: vec![ActivityBin::default(); bins.max(1)] };
        for &transfer in dated {
            let Some(place) = activity.bin_of(ledger.moment(transfer)) else { continue };
            let bin = &mut activity.bins[place];
            let size =
                if other_party(ledger, account, transfer).1 { &mut bin.paid_out } else { &mut bin.paid_in };
            *size = match ledger.amounts {
                Some(_) => size.max(ledger.size(transfer)).max(f64::MIN_POSITIVE),
                None => *size + 1.0,
            };
            if let Some(node) = node_of(investigation, account, transfer) {
                bin.has_flag |=
                    investigation.scoring().is_flagged(node) && investigation.known(node) != Label::HONEST;
                bin.has_fraud |= investigation.known(node).is_fraud();
            }
        }
        Some(activity)
    }

    pub fn bin_of(&self, time: f64) -> Option<usize> {
        let share = if self.end > self.start { (time - self.start) / (self.end - self.start) } else { 1.0 };
        (self.start..=self.end)
            .contains(&time)
            .then(|| ((share * self.bins.len() as f64) as usize).min(self.bins.len() - 1))
    }
}
