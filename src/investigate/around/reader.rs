//! Reads the graph under one filter, and remembers what it has read.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hashbrown::HashMap;

use super::index::{Outline, SortedTransfers};
use super::links::Link;
use super::{DrawnKind, GraphFilter, Tally};
use crate::data::{AccountId, Dataset, EntityCells, EntityValue, Ledger, TransferId};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::ledger_item::LedgerItem;

/// A node of the graph that is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Thing {
    /// A node of a graph that is no ledger.
    Row(Node),
    /// It is only ever a start or a goal, with the entities that it names around it.
    Transfer(TransferId),
    Account(AccountId),
    /// A card, a device or the like. `kind` is a place among the drawn kinds.
    Value {
        kind: usize,
        identity: u64,
    },
}

impl Thing {
    pub fn of_node(data: &Dataset, node: Node) -> Self {
        match LedgerItem::of_node(data, node) {
            LedgerItem::Account(account) => Self::Account(account),
            LedgerItem::Transfer(transfer) => Self::Transfer(transfer),
            LedgerItem::Row(node) => Self::Row(node),
        }
    }

    pub fn item(self) -> Option<LedgerItem> {
        match self {
            Self::Row(node) => Some(LedgerItem::Row(node)),
            Self::Transfer(transfer) => Some(LedgerItem::Transfer(transfer)),
            Self::Account(account) => Some(LedgerItem::Account(account)),
            Self::Value { .. } => None,
        }
    }

    /// The row that has its score, if it has one.
    pub fn node(self, data: &Dataset) -> Option<Node> {
        self.item()?.node(data)
    }
}

pub(super) struct KindReader<'a> {
    pub cells: Option<EntityCells<'a>>,
    pub is_shown: bool,
    sorted: OnceCell<SortedTransfers>,
}

pub struct GraphReader<'a> {
    pub(super) investigation: &'a Investigation,
    pub(super) filter: &'a GraphFilter,
    pub(super) ledger: Option<&'a Ledger>,
    pub(super) kinds: &'a [DrawnKind],
    pub(super) kind_readers: Vec<KindReader<'a>>,
    pub(super) money_moves_on: bool,
    period: Range<usize>,
    links: RefCell<HashMap<Thing, Rc<Vec<Link>>>>,
    tallies: RefCell<HashMap<Thing, Tally>>,
}

impl<'a> GraphReader<'a> {
    /// The first one on a ledger may take a moment, and must not be made on a thread of rayon's.
    pub fn new(investigation: &'a Investigation, filter: &'a GraphFilter) -> Self {
        let ledger = investigation.data().ledger();
        let Outline { kinds, money_moves_on } = investigation.kinds.index.outline(investigation);
        let reader = |(place, kind): (usize, &'a DrawnKind)| KindReader {
            cells: ledger.and_then(|ledger| kind.entity.cells(ledger)),
            is_shown: filter.shows_kind(place, kind),
            sorted: OnceCell::new(),
        };
        let period = ledger.zip(filter.period.as_ref());
        Self {
            investigation,
            filter,
            ledger,
            kinds,
            kind_readers: kinds.iter().enumerate().map(reader).collect(),
            money_moves_on: *money_moves_on,
            period: period
                .map_or(0..usize::MAX, |(own, times)| own.first_from(times.start)..own.first_from(times.end)),
            links: RefCell::default(),
            tallies: RefCell::default(),
        }
    }

    pub(super) fn data(&self) -> &'a Dataset {
        self.investigation.data()
    }

    /// `None` if no transfer names it, or its kind is a category.
    pub fn thing_for(&self, entity: &EntityValue) -> Option<Thing> {
        let ledger = self.ledger?;
        let Some(kind) = self.kinds.iter().position(|kind| kind.entity == entity.kind) else {
            return entity.find_account(ledger).map(Thing::Account);
        };
        let cells = self.kind_readers[kind].cells.as_ref()?;
        let transfer = ledger.transfers().rfind(|&own| cells.value(own).as_ref() == Some(&entity.value))?;
        Some(Thing::Value { kind, identity: cells.identity(transfer)? })
    }

    /// `None` unless it is a card, a device or the like that a transfer names.
    pub(super) fn value_of(&self, thing: Thing) -> Option<EntityValue> {
        let Thing::Value { kind, .. } = thing else { return None };
        let example = self.all_transfers_of(thing).pop()?;
        let value = self.kind_readers[kind].cells.as_ref()?.value(example)?;
        Some(EntityValue { kind: self.kinds[kind].entity.clone(), value })
    }

    /// Over the whole history, earliest first.
    pub(super) fn all_transfers_of(&self, thing: Thing) -> Vec<TransferId> {
        let Some(ledger) = self.ledger else { return Vec::new() };
        match thing {
            Thing::Row(_) => Vec::new(),
            Thing::Transfer(transfer) => vec![transfer],
            Thing::Account(account) => ledger.all_transfers_of(account).into_owned(),
            Thing::Value { kind, identity } => {
                let Some(KindReader { cells: Some(cells), sorted, .. }) = self.kind_readers.get(kind) else {
                    return Vec::new();
                };
                let Investigation { kinds, opened, .. } = self.investigation;
                let sort = || kinds.index.sorted(&self.kinds[kind].entity, ledger, opened.digest);
                sorted.get_or_init(sort).naming(identity, cells, ledger)
            }
        }
    }

    /// Those of the period. A transfer itself is seen whenever it was made.
    pub(super) fn transfers_of(&self, thing: Thing) -> Vec<TransferId> {
        let mut transfers = self.all_transfers_of(thing);
        transfers.retain(|&own| self.period.contains(&own.index()) || thing == Thing::Transfer(own));
        transfers
    }

    /// The most telling first.
    pub(super) fn links(&self, thing: Thing) -> Rc<Vec<Link>> {
        remembered(&self.links, thing, || Rc::new(self.find_links(thing)))
    }

    pub(super) fn tally(&self, thing: Thing) -> Tally {
        remembered(&self.tallies, thing, || self.count(thing))
    }
}

fn remembered<T: Clone>(known: &RefCell<HashMap<Thing, T>>, thing: Thing, find: impl FnOnce() -> T) -> T {
    if let Some(value) = known.borrow().get(&thing) {
        return value.clone();
    }
    let value = find();
    known.borrow_mut().insert(thing, value.clone());
    value
}
