//! The resting places of some funds, with the wallets of one service taken together.

use hashbrown::HashMap;

use super::outcome::{Funds, RestingPlace};
use super::service::Service;
use crate::data::{AccountId, TransferId};
use crate::investigate::Investigation;
use crate::workspace::screening::ListKind;

/// A service, or one account that belongs to none.
pub struct Destination {
    pub service: Option<Service>,
    pub amount: f64,
    /// At least one, and the largest first.
    pub places: Vec<RestingPlace>,
    pub first: TransferId,
    pub last: TransferId,
    /// What lists of risks say of any of its places, as in `on the list sanctions`.
    pub risks: Vec<String>,
    /// Whether all of its places have such a hit.
    pub is_listed: bool,
}

impl Destination {
    /// Its largest.
    pub fn account(&self) -> AccountId {
        self.places[0].account
    }

    pub fn kind(&self) -> Option<ListKind> {
        self.service.as_ref().map(|service| service.kind)
    }

    /// Nobody can freeze money in a mixer or a bridge, and a service that is itself on a list of risks will not.
    pub fn may_freeze(&self) -> bool {
        self.kind() == Some(ListKind::Service) && !self.is_listed
    }
}

impl Funds {
    /// The largest first. They add up to the total.
    pub fn destinations(&self, investigation: &Investigation) -> Vec<Destination> {
        let mut all: Vec<Destination> = Vec::new();
        let mut by_service: HashMap<(String, &str), usize> = HashMap::new();
        for &place in &self.places {
            let service = investigation.service_of(place.account);
            let index = service.as_ref().map_or(all.len(), |Service { name, kind }| {
                *by_service.entry((name.to_lowercase(), kind.name())).or_insert(all.len())
            });
            if index == all.len() {
                let RestingPlace { first, last, .. } = place;
                let (places, risks) = Default::default();
                all.push(Destination { service, amount: 0.0, places, first, last, risks, is_listed: true });
            }
            let own = &mut all[index];
            own.amount += place.amount;
            own.places.push(place);
            own.first = own.first.min(place.first);
            own.last = own.last.max(place.last);
            let risk = investigation.risk_of(place.account);
            own.is_listed &= risk.is_some();
            own.risks.extend(risk.filter(|risk| !own.risks.contains(risk)));
        }
        all.sort_by(|a, b| b.amount.total_cmp(&a.amount));
        all
    }
}
