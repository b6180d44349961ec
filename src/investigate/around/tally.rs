//! What is known of a thing: how many use it, and its alerts and frauds.

use hashbrown::HashMap;

use super::{GraphReader, Thing};
use crate::data::{AccountId, EntityValue, Ledger, TransferId};
use crate::graph::Node;
use crate::investigate::crowd::{Shared, Users};
use crate::workspace::verdicts::Verdict;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// In a graph that is no ledger, its links.
    pub transfers: usize,
    /// The senders that have used it or paid it.
    pub users: usize,
    /// Those of them who did so with a fraud or an alert.
    pub suspect_users: usize,
    /// Among its transfers; or where accounts are scored, among its users or for itself.
    pub open_alerts: usize,
    pub frauds: usize,
    pub verdict: Verdict,
    /// From 0 to 1: how much of it is under suspicion.
    pub risk: f32,
    /// Whether everyone shares it, as they do a shop, an exchange or a carrier's address. It then leads nowhere.
    pub is_crowd: bool,
}

impl GraphReader<'_> {
    /// Whether it is known fraud, or raised and not cleared.
    pub(super) fn is_suspect(&self, node: Node) -> bool {
        let investigation = self.investigation;
        let is_cleared =
            || !matches!(investigation.verdict_index.verdict(node), Verdict::None | Verdict::Unsure);
        investigation.is_risk(node) || (investigation.is_raised(node) && !is_cleared())
    }

    pub(super) fn count(&self, thing: Thing) -> Tally {
        let among = |transfers| {
            self.ledger.map(|ledger| self.count_transfers(thing, transfers, ledger)).unwrap_or_default()
        };
        let mut tally = among(self.transfers_of(thing));
        if self.filter.period.is_some() {
            // A shop is no rare thing on a quiet day.
            tally.is_crowd = among(self.all_transfers_of(thing)).is_crowd;
        }
        if let Thing::Row(node) = thing {
            let graph = self.data().graph_of(self.filter.relation);
            tally.transfers = graph.either().of(node).len();
            tally.is_crowd = self.investigation.is_service_node(node);
        }
        let as_account = |ledger| {
            if let Thing::Account(own) = thing { Some(EntityValue::of_account(ledger, own)) } else { None }
        };
        let entity = self.ledger.and_then(as_account).or_else(|| self.value_of(thing));
        tally.verdict = entity.map(|entity| self.investigation.entity_verdict(&entity)).unwrap_or_default();
        match tally.verdict {
            Verdict::Fraud => tally = Tally { risk: 1.0, is_crowd: false, ..tally },
            Verdict::Service => tally.is_crowd = true,
            _ => {}
        }
        if let Some(node) = thing.node(self.data()) {
            let verdict = self.investigation.verdict_index.verdict(node);
            tally = Tally { open_alerts: 0, frauds: 0, verdict, ..tally };
            let level = self.investigation.scoring().level(self.investigation.scoring().score(node));
            tally.risk = if self.add_row(node, &mut tally) { 1.0 } else { level.max(0.0) / 2.0 };
        }
        tally
    }

    /// Says whether the row is a suspect.
    fn add_row(&self, node: Node, tally: &mut Tally) -> bool {
        let is_suspect = self.is_suspect(node);
        if is_suspect {
            tally.frauds += usize::from(self.investigation.is_risk(node));
            tally.open_alerts += usize::from(self.investigation.is_open(node));
        }
        is_suspect
    }

    fn count_transfers(&self, thing: Thing, transfers: Vec<TransferId>, ledger: &Ledger) -> Tally {
        let scores_transfers = self.data().transfer_ledger().is_some();
        let mut tally = Tally { transfers: transfers.len(), ..Tally::default() };
        let mut is_suspect: HashMap<AccountId, bool> = HashMap::new();
        for transfer in transfers {
            let sender = ledger.parties(transfer).0;
            let is_new = !is_suspect.contains_key(&sender);
            let row = if scores_transfers { Some(transfer.node()) } else { is_new.then(|| sender.node()) };
            *is_suspect.entry(sender).or_default() |= row.is_some_and(|row| self.add_row(row, &mut tally));
        }
        let account = if let Thing::Account(account) = thing { Some(account) } else { None };
        let as_sender = account.and_then(|account| is_suspect.remove(&account));
        tally.users = is_suspect.len();
        tally.suspect_users = is_suspect.values().filter(|&&is_suspect| is_suspect).count();
        let is_listed =
            account.and_then(|own| self.investigation.hit_of(own)).is_some_and(|hit| hit.is_risk());
        tally.risk = match is_listed || as_sender == Some(true) {
            true => 1.0,
            false => tally.suspect_users as f32 / tally.users.max(1) as f32,
        };
        let shared = match (account, as_sender) {
            (None, _) => Shared::Entity,
            (Some(_), None) => Shared::Party,
            (Some(_), Some(_)) => Shared::Passage,
        };
        let users = Users { suspects: tally.suspect_users, ordinary: tally.users - tally.suspect_users };
        let is_service = |account| self.investigation.is_service(account) || ledger.is_null_account(account);
        tally.is_crowd = users.are_crowd(shared) || account.is_some_and(is_service);
        tally
    }
}
