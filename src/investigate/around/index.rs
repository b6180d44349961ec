//! The kinds of entity that the graph can draw, and the transfers that name each entity.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hashbrown::HashMap;
use rayon::prelude::*;

use crate::data::{Entity, EntityCells, Ledger, Part, TransferId};
use crate::deferred::Deferred;
use crate::investigate::Investigation;

/// So many transfers that came after a kind was sorted are searched one by one.
const MOST_UNSORTED: usize = 20_000;

#[derive(Clone, Debug)]
pub struct DrawnKind {
    pub entity: Entity,
    /// `device`.
    pub noun: String,
    /// Whether it is drawn unless the user hides it. Strangers meet in the others by chance.
    pub is_usual: bool,
}

/// What a ledger's graph is made of.
pub struct Outline {
    /// The usual ones first.
    pub kinds: Vec<DrawnKind>,
    /// Between cards and shops it does not, and the direction of a link then says little.
    pub money_moves_on: bool,
}

/// It lasts from one state of the data to the next.
#[derive(Default)]
pub struct EntityIndex {
    outline: OnceLock<Outline>,
    sorted: Mutex<HashMap<Entity, SortedTransfers>>,
}

/// The first `rows` transfers, as far as they name an entity of one kind, by its identity and then by time.
#[derive(Clone)]
pub(super) struct SortedTransfers {
    order: Deferred<Vec<TransferId>>,
    rows: usize,
    /// Of all the data, and of those transfers if the ledger has a chain of digests.
    digests: (u64, Option<u64>),
}

impl EntityIndex {
    /// `None` until a [`super::GraphReader`] has found it.
    pub fn outline_if_ready(&self) -> Option<&Outline> {
        self.outline.get()
    }

    pub(super) fn outline(&self, investigation: &Investigation) -> &Outline {
        let ledger = investigation.data().ledger();
        self.outline.get_or_init(|| Outline {
            kinds: ledger.map(|ledger| drawn_kinds(investigation, ledger)).unwrap_or_default(),
            money_moves_on: ledger.is_none_or(Ledger::money_moves_on),
        })
    }

    pub(super) fn sorted(&self, entity: &Entity, ledger: &Ledger, data_digest: u64) -> SortedTransfers {
        let chain_at =
            |rows: usize| ledger.record.and_then(|_| ledger.digests.get(rows.checked_sub(1)?).copied());
        let rows = ledger.transfer_count();
        let holds = |sorted: &&SortedTransfers| {
            let is_prefix = sorted.digests.1.is_some() && sorted.digests.1 == chain_at(sorted.rows);
            sorted.digests.0 == data_digest || (is_prefix && rows - sorted.rows <= MOST_UNSORTED)
        };
        let mut all = self.sorted.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sorted) = all.get(entity).filter(holds) {
            return sorted.clone();
        }
        let own = Arc::new((entity.clone(), ledger.clone()));
        let order = Deferred::new(move || sort(&own.0, &own.1));
        let sorted = SortedTransfers { order, rows, digests: (data_digest, chain_at(rows)) };
        all.insert(entity.clone(), sorted.clone());
        sorted
    }
}

fn sort(entity: &Entity, ledger: &Ledger) -> Vec<TransferId> {
    let Some(cells) = entity.cells(ledger) else { return Vec::new() };
    let all = (0..ledger.transfer_count()).into_par_iter().map(TransferId::new);
    let mut named =
        Vec::from_par_iter(all.filter_map(|transfer| Some((cells.identity(transfer)?, transfer))));
    named.par_sort_unstable();
    named.into_iter().map(|(_, transfer)| transfer).collect()
}

impl SortedTransfers {
    /// Earliest first.
    pub fn naming(&self, identity: u64, cells: &EntityCells, ledger: &Ledger) -> Vec<TransferId> {
        let start = self.order.partition_point(|&transfer| cells.identity(transfer) < Some(identity));
        let names_it = |transfer: &TransferId| cells.identity(*transfer) == Some(identity);
        let sorted = &self.order[start..][..self.order[start..].partition_point(names_it)];
        sorted.iter().copied().chain(ledger.transfers_from(self.rows).filter(names_it)).collect()
    }
}

fn drawn_kinds(investigation: &Investigation, ledger: &Ledger) -> Vec<DrawnKind> {
    let found = investigation.entity_kinds();
    let has_mailbox = |entity: &Entity| {
        let [Part::Column(name)] = &entity.0[..] else { return false };
        found.iter().any(|kind| kind.entity == Part::Mailbox(name.clone()).into())
    };
    let named = found.iter().filter(|kind| !kind.is_category && !has_mailbox(&kind.entity));
    let mut kinds = Vec::from_iter(named.map(|kind| (kind.entity.clone(), kind.is_personal)));
    // What a table says of an account is drawn too, unless the transfers have a column of that name.
    for shared in investigation.shared_values().all.iter().filter(|shared| !shared.is_on_transfers) {
        let entity = Entity::from(Part::Column(format!("sender_{}", shared.column)));
        let is_new = kinds.iter().all(|(other, _)| *other != entity) && !has_mailbox(&entity);
        if is_new && !ledger.attributes.has_column(&shared.column) {
            kinds.push((entity, true));
        }
    }
    kinds.sort_by_key(|(_, is_usual)| !is_usual);
    let words = investigation.vocabulary();
    let drawn =
        |(entity, is_usual): (Entity, bool)| DrawnKind { noun: words.noun(&entity), entity, is_usual };
    kinds.into_iter().map(drawn).collect()
}
