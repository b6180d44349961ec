//! All that an entity's sheet says of it, whether it is an account or not.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::{filter_for, filter_for_account};
use crate::data::{AccountId, Entity, EntityValue, Ledger, TransferId};
use crate::investigate::Investigation;
use crate::investigate::account::{Counterparty, MoneySide, counterparties, is_known_fraud};
use crate::investigate::shared_values::MOST_SHOWN_SHARERS;

pub struct Profile {
    /// `None` for an entity that is no account.
    pub account: Option<AccountId>,
    pub received: MoneySide,
    pub sent: MoneySide,
    /// Of its transfers. The first two are zero unless transfers are scored.
    pub frauds: usize,
    pub open_alerts: usize,
    pub failed: usize,
    pub counterparties: Vec<Counterparty>,
    /// Those that a few senders share are first, and categories last.
    pub associates: Vec<Associate>,
    /// The kinds of those.
    pub kinds: Vec<Entity>,
    /// It lists the entity's rows in the queue.
    pub filter: Option<String>,
}

/// Another entity that an entity's transfers name, or that an account has paid with.
#[derive(Clone, Copy)]
pub struct Associate {
    /// Its place among the profile's kinds.
    pub kind: usize,
    /// The earliest of those transfers.
    pub first: TransferId,
    pub transfers: usize,
    pub frauds: usize,
    /// In the whole ledger, if its kind is personal.
    pub senders: Option<usize>,
}

impl Profile {
    /// Also gives the entity's transfers, earliest first.
    pub fn new(
        investigation: &Investigation,
        ledger: &Ledger,
        entity: &EntityValue,
    ) -> (Self, Vec<TransferId>) {
        let account = entity.find_account(ledger);
        let transfers = account.map_or_else(
            || entity.find_transfers(ledger),
            |account| ledger.all_transfers_of(account).into_owned(),
        );
        let [received, sent] = match account {
            Some(account) => MoneySide::both(ledger, account),
            None => [&[], &transfers[..]].map(|own| MoneySide::of_transfers(ledger, own)),
        };
        let filter = match account {
            Some(account) => filter_for_account(investigation, account),
            None => transfers.first().and_then(|&first| filter_for(investigation, &entity.kind, first)),
        };
        let count = |holds: &dyn Fn(TransferId) -> bool| transfers.iter().filter(|&&own| holds(own)).count();
        let is_scored = investigation.data().transfer_ledger().is_some();
        let mut profile = Self {
            account,
            received,
            sent,
            frauds: count(&|own| is_known_fraud(investigation, own)),
            open_alerts: count(&|own| is_scored && investigation.is_open(own.node())),
            failed: count(&|own| ledger.has_failed(own)),
            counterparties: counterparties(investigation, ledger, account, &transfers),
            associates: Vec::new(),
            kinds: Vec::new(),
            filter,
        };
        profile.find_associates(investigation, ledger, entity, &transfers);
        (profile, transfers)
    }

    fn find_associates(
        &mut self,
        investigation: &Investigation,
        ledger: &Ledger,
        entity: &EntityValue,
        transfers: &[TransferId],
    ) {
        // The device on a receipt is its sender's.
        let is_own =
            |transfer: &TransferId| self.account.is_none_or(|own| ledger.parties(*transfer).0 == own);
        let transfers = Vec::from_iter(transfers.iter().copied().filter(is_own));
        let mut kinds = investigation.entity_kinds();
        kinds.retain(|kind| kind.entity != entity.kind);
        kinds.sort_by_key(|kind| (!kind.is_personal, kind.is_category));
        let personal = kinds.iter().filter(|kind| kind.is_personal).count();
        self.kinds = kinds.into_iter().map(|kind| kind.entity).collect();
        if self.account.is_none() {
            self.kinds.insert(personal, Entity::receiver());
        }
        for (place, kind) in self.kinds.iter().enumerate() {
            let Some(cells) = kind.cells(ledger) else { continue };
            let mut by_identity: HashMap<u64, Associate> = HashMap::new();
            for &transfer in &transfers {
                let Some(identity) = cells.identity(transfer) else { continue };
                let associate = by_identity.entry(identity).or_insert_with(|| Associate {
                    kind: place,
                    first: transfer,
                    transfers: 0,
                    frauds: 0,
                    senders: investigation.shared_values().senders_of(kind, identity),
                });
                associate.transfers += 1;
                associate.frauds += usize::from(is_known_fraud(investigation, transfer));
            }
            self.associates.extend(by_identity.into_values());
        }
        self.associates.sort_unstable_by_key(|own| {
            let is_telling = own.senders.is_some_and(|senders| (2..=MOST_SHOWN_SHARERS).contains(&senders));
            (if is_telling { None } else { Some(own.kind) }, Reverse(own.transfers), own.kind, own.first)
        });
    }

    pub fn entity_of(&self, ledger: &Ledger, associate: &Associate) -> Option<EntityValue> {
        let kind = &self.kinds[associate.kind];
        Some(EntityValue::new(kind, kind.cells(ledger)?.value(associate.first)?))
    }
}
