//! What a finding brings into a case, and whom it leaves out.

use hashbrown::HashSet;

use super::Investigation;
use super::cases::named;
use super::ledger_item::LedgerItem;
use crate::data::{AccountId, Ledger};
use crate::features::patterns::Finding;
use crate::text::{counted, enumerate};
use crate::workspace::cases::Evidence;
use crate::workspace::verdicts::Verdict;

/// An account that deals with more others than this, outside a finding, is busy.
const MOST_OUTSIDE: usize = 20;
/// The report names all.
const MOST_NAMED: usize = 30;

pub struct FindingEvidence {
    /// The finding, and then its suspects.
    pub items: Vec<Evidence>,
    /// A sentence that names its other accounts, if it has any.
    pub left_out: Option<String>,
}

impl FindingEvidence {
    /// Its centre and its known fraud always join. Of the others, those who only pay in may be its victims, and a busy
    /// account is a bank or a shop.
    pub fn new(investigation: &Investigation, ledger: &Ledger, finding: &Finding) -> Self {
        let data = investigation.data();
        let members: HashSet<AccountId> = finding.accounts.iter().copied().collect();
        let receivers: HashSet<AccountId> =
            finding.transfers.iter().map(|&transfer| ledger.payer_and_payee(transfer).1).collect();
        let is_busy = |account: AccountId| {
            let others =
                ledger.transfers_of(account).iter().map(|&transfer| ledger.counterparty(account, transfer).0);
            let mut outside = HashSet::new();
            others
                .filter(|other| !members.contains(other) && outside.insert(*other))
                .nth(MOST_OUTSIDE)
                .is_some()
        };
        let is_fraud = |account: AccountId| match data.account_ledger() {
            Some(_) => investigation.is_risk(account.node()),
            None => investigation.account_verdict(account) == Verdict::Fraud,
        };
        let transfers = finding.transfers.iter().map(|&transfer| named(ledger, transfer)).collect();
        let mut items = vec![Evidence::Finding { summary: finding.summary(), transfers }];
        let (mut payers, mut busy) = (Vec::new(), Vec::new());
        for &account in &finding.accounts {
            let must_join = account == finding.centre || is_fraud(account);
            let name = investigation.account_name(ledger, account).to_owned();
            if !must_join && !receivers.contains(&account) {
                payers.push(name);
            } else if !must_join && is_busy(account) {
                busy.push(name);
            } else {
                items.push(Evidence::of(data, LedgerItem::Account(account)));
            }
        }
        let sentence = |(names, why): (Vec<String>, &str)| {
            let accounts = counted(names.len(), "account");
            (!names.is_empty()).then(|| {
                format!("The finding leaves out {accounts} that {why}: {}.", enumerate(&names, MOST_NAMED))
            })
        };
        let reasons = [(payers, "only paid in"), (busy, "dealt with many others")];
        let sentences = Vec::from_iter(reasons.into_iter().filter_map(sentence));
        Self { items, left_out: (!sentences.is_empty()).then(|| sentences.join(" ")) }
    }
}
