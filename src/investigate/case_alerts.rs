//! What a case gains from the data around it: alerts that join it, and payers who may be its victims.

use super::cases::Case;
use super::investigation::Investigation;
use super::ledger_item::LedgerItem;
use super::signals::looks_like_service;
use crate::data::{AccountId, Period, TransferId};
use crate::graph::Node;
use crate::workspace::cases::Evidence;
use hashbrown::HashSet;

impl Case {
    /// Those that were added, alone or in a finding, and those that have joined. Ascending.
    pub fn transfers(&self, investigation: &Investigation) -> Vec<TransferId> {
        let joined = self
            .joined_alerts(investigation)
            .into_iter()
            .map(|node| LedgerItem::of_node(investigation.data(), node));
        let members = self.items.iter().flat_map(|own| own.members.iter().copied()).chain(joined);
        let mut transfers: Vec<TransferId> = members.filter_map(LedgerItem::transfer).collect();
        transfers.sort();
        transfers.dedup();
        transfers
    }

    /// The alerts on its accounts from transfers that have come since each was added: those transfers where they are
    /// scored, and otherwise the account itself.
    pub fn joined_alerts(&self, investigation: &Investigation) -> Vec<Node> {
        let Some(ledger) = investigation.data().ledger() else { return Vec::new() };
        let mut alerts = Vec::new();
        for own in &self.items {
            let (Evidence::Account { .. } | Evidence::Victim { .. }, &[LedgerItem::Account(account)]) =
                (&own.item, &own.members[..])
            else {
                continue;
            };
            let is_new =
                |&&transfer: &&TransferId| own.since.is_some_and(|since| ledger.moment(transfer) > since);
            let later = ledger.transfers_of(account).iter().rev().take_while(is_new);
            let while_open = later
                .filter(|&&transfer| self.closed_at.is_none_or(|closed| ledger.moment(transfer) <= closed));
            let nodes = while_open.map(|&transfer| {
                LedgerItem::Transfer(transfer).node(investigation.data()).unwrap_or(account.node())
            });
            alerts.extend(nodes.filter(|&node| investigation.is_raised(node)));
        }
        alerts.sort();
        alerts.dedup();
        alerts
    }

    /// All who paid one of these accounts within the period, and are not in the case, no known fraud, and nothing like a service.
    pub fn payers_as_victims(
        &self,
        investigation: &Investigation,
        paid: &[AccountId],
        period: Option<Period>,
    ) -> Vec<Evidence> {
        let Some(ledger) = investigation.data().any_ledger() else { return Vec::new() };
        let mut seen: HashSet<AccountId> =
            self.suspects().into_iter().chain(self.victims()).chain(paid.iter().copied()).collect();
        let is_suspect = |payer: AccountId| {
            investigation.data().account_ledger().is_some() && investigation.is_risk(payer.node())
        };
        let in_period = Period::transfers(period, ledger);
        let payers = paid
            .iter()
            .flat_map(|&account| ledger.receipts_from_others(account))
            .filter(|receipt| in_period.contains(&receipt.transfer.index()))
            .map(|receipt| receipt.payer);
        let victims = payers.filter(|&payer| {
            seen.insert(payer)
                && !investigation.is_service(payer)
                && investigation.service_of(payer).is_none()
                && !ledger.is_null_account(payer)
                && !ledger.is_pool(payer)
                && !is_suspect(payer)
                && !looks_like_service(investigation, ledger, payer)
        });
        victims.map(|payer| Evidence::Victim { id: ledger.accounts.get(payer.index()).to_owned() }).collect()
    }
}
