//! Accounts that behave like a service, but are on no list.

use crate::data::{AccountId, Ledger};
use crate::features::patterns::day_of;
use crate::investigate::investigation::Investigation;
use hashbrown::HashSet;
use rayon::prelude::*;

/// A service deals with many, and for long.
const LEAST_COUNTERPARTIES: usize = 50;

const LEAST_DAYS: usize = 30;

#[derive(Clone, Copy)]
pub struct Suggestion {
    pub account: AccountId,
    pub senders: usize,
    pub receivers: usize,
    pub active_days: usize,
}

/// `day` is its length on the ledger's clock.
fn as_service(
    investigation: &Investigation,
    ledger: &Ledger,
    account: AccountId,
    day: f64,
) -> Option<Suggestion> {
    let transfers = Some(ledger.transfers_of(account)).filter(|own| own.len() >= LEAST_COUNTERPARTIES)?;
    let is_suspect =
        investigation.data().account_ledger().is_some() && investigation.known(account.node()).is_fraud();
    if is_suspect || investigation.is_service(account) || investigation.hit_of(account).is_some() {
        return None;
    }
    let others: HashSet<(AccountId, bool)> =
        transfers.iter().map(|&transfer| ledger.counterparty(account, transfer)).collect();
    let receivers = others.iter().filter(|(_, is_sent)| *is_sent).count();
    let days: HashSet<i64> =
        transfers.iter().map(|&transfer| (ledger.moment(transfer) / day) as i64).collect();
    let found = Suggestion { account, senders: others.len() - receivers, receivers, active_days: days.len() };
    // One that only pays is a customer or an employer, and no trace passes through it.
    (others.len() >= LEAST_COUNTERPARTIES && found.senders > 0 && found.active_days >= LEAST_DAYS)
        .then_some(found)
}

pub fn looks_like_service(investigation: &Investigation, ledger: &Ledger, account: AccountId) -> bool {
    as_service(investigation, ledger, account, day_of(investigation.data(), ledger)).is_some()
}

/// Those with most counterparties first.
pub fn suggest_services(investigation: &Investigation) -> Vec<Suggestion> {
    let Some(ledger) = investigation.data().any_ledger() else { return Vec::new() };
    let day = day_of(investigation.data(), ledger);
    let accounts = (0..ledger.accounts.len()).into_par_iter().map(AccountId::new);
    let mut found: Vec<Suggestion> =
        accounts.filter_map(|account| as_service(investigation, ledger, account, day)).collect();
    found.sort_by_key(|one| std::cmp::Reverse(one.senders + one.receivers));
    found
}
