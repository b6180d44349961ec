//! What a row of a ledger moved. Funds, patterns, traces, rules, alerts and totals all ask [`Ledger::movement`].

use std::borrow::Cow;

use rayon::prelude::*;

use super::{AccountId, Ledger, Total, TransferId};

/// Stands for every Bitcoin script without an address, and for the owners of inputs that the files lack.
pub const NO_ADDRESS: &str = "no address";
/// Tokens are minted from and burnt to the zero address: Ethereum's, and Tron's in both of its spellings.
const NULL_ACCOUNTS: [&str; 4] = [
    "0x0000000000000000000000000000000000000000",
    "T9yD14Nj9j7xAB4dbGeiX9h8unkKHxuWwb",
    "410000000000000000000000000000000000000000",
    NO_ADDRESS,
];

/// Money that went from one account to another, or to itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Movement<'a> {
    pub transfer: TransferId,
    pub payer: AccountId,
    pub payee: AccountId,
    /// Above zero. `None` where the row does not give it.
    pub amount: Option<f64>,
    /// The ledger's common currency, or the row's own where no rate converts that. Empty if none is named.
    pub currency: &'a str,
    pub lacks_rate: bool,
}

impl Movement<'_> {
    /// The amount in the ledger's common currency. Only these amounts may be added up.
    pub fn worth(&self) -> Option<f64> {
        self.amount.filter(|_| !self.lacks_rate)
    }

    pub fn is_to_self(&self) -> bool {
        self.payer == self.payee
    }
}

impl Ledger {
    /// Who paid whom how much. A negative amount went back, from the receiver to the sender.
    /// `None` if the transfer failed, or its amount is zero.
    #[inline]
    pub fn movement(&self, transfer: TransferId) -> Option<Movement<'_>> {
        let worth = self.worth(transfer);
        let amount = worth.or_else(|| self.written_amount(transfer));
        if amount == Some(0.0) || self.has_failed(transfer) {
            return None;
        }
        let lacks_rate = worth.is_none() && amount.is_some();
        let currency = if lacks_rate { self.unit(transfer) } else { self.common_currency() };
        let (payer, payee) = self.payer_and_payee(transfer);
        Some(Movement { transfer, payer, payee, amount: amount.map(f64::abs), currency, lacks_rate })
    }

    /// The way that a transfer's money went, or would have gone.
    #[inline]
    pub fn payer_and_payee(&self, transfer: TransferId) -> (AccountId, AccountId) {
        let (sender, receiver) = self.parties(transfer);
        if self.went_back(transfer) { (receiver, sender) } else { (sender, receiver) }
    }

    #[inline]
    fn went_back(&self, transfer: TransferId) -> bool {
        self.written_amount(transfer).is_some_and(|amount| amount < 0.0)
    }

    /// The other party of one of an account's transfers, and whether the account paid.
    pub fn counterparty(&self, account: AccountId, transfer: TransferId) -> (AccountId, bool) {
        let (payer, payee) = self.payer_and_payee(transfer);
        let was_paid = payee == account && payer != account;
        if was_paid { (payer, false) } else { (payee, true) }
    }

    /// What an account paid and was paid, earliest first. Of a transfer with several payers, only its own part.
    pub fn movements_of(&self, account: AccountId) -> impl Iterator<Item = Movement<'_>> {
        let transfers = self.all_transfers_of(account);
        let legs = (0..transfers.len()).flat_map(move |place| self.legs_of(transfers[place]));
        legs.filter(move |leg| leg.payer == account || leg.payee == account)
    }

    pub fn receipts_from_others(&self, account: AccountId) -> impl Iterator<Item = Movement<'_>> {
        self.movements_of(account).filter(move |movement| movement.payer != account)
    }

    /// All that an account received from others, or all that it paid them where that is more.
    pub fn movements_at_stake(&self, account: AccountId) -> impl Iterator<Item = Movement<'_>> {
        let with_others = move || self.movements_of(account).filter(|movement| !movement.is_to_self());
        // `None` is less than any sum, so a side with money of unknown worth goes before an empty one.
        let mut sums: [Option<f64>; 2] = [None; 2];
        for movement in with_others() {
            *sums[usize::from(movement.payer == account)].get_or_insert(0.0) +=
                movement.worth().unwrap_or(0.0);
        }
        let [received, paid] = sums;
        with_others().filter(move |movement| (movement.payer == account) == (paid > received))
    }

    /// What these transfers moved from their senders to their receivers, less what went back. It is the sum of the
    /// file's own amounts, against which a user can check it.
    pub fn total(&self, transfers: impl Iterator<Item = TransferId>) -> Total {
        let signed = |transfer: TransferId| {
            let movement = self.movement(transfer)?;
            let sign = if self.went_back(transfer) { -1.0 } else { 1.0 };
            Some(Movement { amount: movement.amount.map(|amount| sign * amount), ..movement })
        };
        transfers.filter_map(signed).collect()
    }

    /// All the money that these transfers moved, whichever way it went.
    pub fn volume(&self, transfers: impl Iterator<Item = TransferId>) -> Total {
        transfers.filter_map(|transfer| self.movement(transfer)).collect()
    }

    /// The size of what a transfer moved in the common currency, or zero. It is for ranking transfers.
    pub fn size(&self, transfer: TransferId) -> f64 {
        self.movement(transfer).and_then(|movement| movement.worth()).unwrap_or(0.0)
    }

    pub fn sort_largest_first(&self, transfers: &mut [TransferId]) {
        transfers.sort_by(|&a, &b| self.size(b).total_cmp(&self.size(a)));
    }

    /// Whether an id stands for nobody. What is paid to it has no bearing on what it pays later.
    pub fn is_null_account(&self, account: AccountId) -> bool {
        NULL_ACCOUNTS.contains(&self.written_id(account))
    }

    pub fn null_accounts(&self) -> Vec<AccountId> {
        let accounts = (0..self.accounts.len()).into_par_iter().map(AccountId::new);
        accounts.filter(|&account| self.is_null_account(account)).collect()
    }

    pub fn has_negative_amounts(&self) -> bool {
        self.amounts.as_ref().is_some_and(|amounts| amounts.iter().any(|&amount| amount < 0.0))
    }

    /// This ledger with every row written from its payer to its payee, so that no amount is negative.
    pub fn as_moved(&self) -> Cow<'_, Self> {
        if !self.has_negative_amounts() {
            return Cow::Borrowed(self);
        }
        let (payers, payees): (Vec<_>, Vec<_>) =
            self.transfers().map(|transfer| self.payer_and_payee(transfer)).unzip();
        let sizes = |amounts: &[f64]| amounts.iter().map(|amount| amount.abs()).collect();
        Cow::Owned(Self {
            senders: payers.into(),
            receivers: payees.into(),
            amounts: self.amounts.as_deref().map(sizes),
            converted: self.converted.as_deref().map(sizes),
            ..self.clone()
        })
    }
}
