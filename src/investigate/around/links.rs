//! A thing's links, and how telling each is: rare shared entities, large sums and suspects come first.

use std::collections::BTreeMap;

use super::{GraphReader, Thing};
use crate::data::{AccountId, Ledger, TransferId};
use crate::graph::{Direction, Node};

/// A link with a lower weight is dull: it is listed at the centre, or on request.
pub(super) const TELLING: f32 = 0.25;
/// Of a hub's links, so many are weighed by what lies at their other end. The rest follow by their own money.
const MOST_WEIGHED: usize = 400;

/// Which way money went along a link, seen from its near end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Out,
    In,
    Both,
    /// It is one of use, or of a graph without directions.
    Neither,
}

impl Way {
    fn with(self, other: Self) -> Self {
        if self == other { self } else { Self::Both }
    }

    pub fn goes(self, direction: Direction) -> bool {
        let own = if direction == Direction::Downstream { Self::Out } else { Self::In };
        self == own || self == Self::Both
    }
}

#[derive(Clone)]
pub(super) struct Link {
    pub other: Thing,
    pub way: Way,
    /// Earliest first.
    pub transfers: Vec<TransferId>,
    /// Its money in the common currency, both ways.
    pub size: Option<f64>,
    /// From 0 to 1.
    pub weight: f32,
}

/// Gathers what one thing has to do with each other.
#[derive(Default)]
struct Links(BTreeMap<Thing, Link>);

impl Links {
    fn add(&mut self, other: Thing, way: Way, transfer: Option<TransferId>, size: Option<f64>) {
        let link = self.0.entry(other).or_insert(Link {
            other,
            way,
            transfers: Vec::new(),
            size: None,
            weight: 0.0,
        });
        link.way = link.way.with(way);
        link.size = size.map(|size| size.abs() + link.size.unwrap_or(0.0)).or(link.size);
        if link.transfers.last().copied() != transfer {
            link.transfers.extend(transfer);
        }
    }
}

impl GraphReader<'_> {
    pub(super) fn find_links(&self, thing: Thing) -> Vec<Link> {
        let mut links = Links::default();
        match (thing, self.ledger) {
            (Thing::Row(node), _) => self.add_edges(node, &mut links),
            (_, None) => {}
            (Thing::Transfer(transfer), Some(ledger)) => {
                let (payer, payee) = ledger.payer_and_payee(transfer);
                links.add(Thing::Account(payer), Way::In, Some(transfer), None);
                links.add(Thing::Account(payee), Way::Out, Some(transfer), None);
                self.add_values(transfer, &mut links);
            }
            (Thing::Account(account), Some(ledger)) => {
                for transfer in self.transfers_of(thing) {
                    if self.filter.shows_money() {
                        add_money(ledger, account, transfer, &mut links);
                    }
                    if ledger.parties(transfer).0 == account {
                        self.add_values(transfer, &mut links);
                    }
                }
            }
            (Thing::Value { .. }, Some(ledger)) => {
                for transfer in self.transfers_of(thing) {
                    links.add(Thing::Account(ledger.parties(transfer).0), Way::Neither, Some(transfer), None);
                }
            }
        }
        let is_followed = |link: &Link| {
            link.way == Way::Neither || self.filter.direction.is_none_or(|direction| link.way.goes(direction))
        };
        self.ranked(
            thing,
            links.0.into_values().filter(|link| link.other != thing && is_followed(link)).collect(),
        )
    }

    fn add_edges(&self, node: Node, links: &mut Links) {
        let graph = self.data().graph_of(self.filter.relation);
        let amounts = self.data().amounts();
        let sides = match graph.is_undirected() {
            true => &[(Direction::Downstream, Way::Neither)][..],
            false => &[(Direction::Downstream, Way::Out), (Direction::Upstream, Way::In)],
        };
        for &(direction, way) in sides {
            for &other in graph.towards(direction).of(node) {
                let (from, to) = direction.orient(node, other);
                links.add(Thing::Row(other), way, None, amounts(from, to));
            }
        }
    }

    fn add_values(&self, transfer: TransferId, links: &mut Links) {
        for (kind, reader) in self.kind_readers.iter().enumerate().filter(|(_, reader)| reader.is_shown) {
            if let Some(identity) = reader.cells.as_ref().and_then(|cells| cells.identity(transfer)) {
                links.add(Thing::Value { kind, identity }, Way::Neither, Some(transfer), None);
            }
        }
    }

    fn ranked(&self, thing: Thing, mut links: Vec<Link>) -> Vec<Link> {
        let size = |link: &Link| link.size.unwrap_or(0.0);
        let largest = links.iter().map(size).fold(0.0, f64::max);
        // A large purchase says less about its shop than a large transfer does about its receiver.
        let (by_money, by_suspicion) = if self.money_moves_on { (0.7, 0.15) } else { (0.4, 0.45) };
        for link in &mut links {
            let share = if largest > 0.0 { (size(link) / largest).sqrt() as f32 } else { 0.5 };
            link.weight = 0.15 + by_money * share + by_suspicion * f32::from(self.is_suspect_link(link));
        }
        // Among equals, the link that was used last.
        let by_weight = |a: &Link, b: &Link| {
            b.weight.total_cmp(&a.weight).then(b.transfers.last().cmp(&a.transfers.last()))
        };
        links.sort_by(by_weight);
        for (rank, link) in links.iter_mut().enumerate() {
            link.weight = if rank < MOST_WEIGHED { self.weight(thing, link) } else { link.weight / 100.0 };
        }
        links.sort_by(by_weight);
        links
    }

    /// Whether one of its own transfers is a suspect; or, where those have no scores, its other end.
    pub(super) fn is_suspect_link(&self, link: &Link) -> bool {
        match self.data().transfer_ledger() {
            Some(_) => link.transfers.iter().any(|transfer| self.is_suspect(transfer.node())),
            None => link.other.node(self.data()).is_some_and(|node| self.is_suspect(node)),
        }
    }

    /// The link has the weight of its own money and transfers, and this adds what is known of its other end.
    fn weight(&self, thing: Thing, link: &Link) -> f32 {
        let other = self.tally(link.other);
        let is_shop = link.way == Way::Out && !self.money_moves_on;
        match (thing, link.other) {
            (Thing::Transfer(_), Thing::Account(_)) if !is_shop => 1.0,
            (_, Thing::Value { .. }) if other.is_crowd => 0.05 + 0.3 * other.risk,
            (_, Thing::Value { .. }) if other.users <= 1 => 0.1 + 0.1 * other.risk,
            (_, Thing::Value { .. }) => 0.5 + 0.5 * other.risk,
            _ if is_shop && (other.is_crowd || other.users <= 1) => 0.1 * link.weight + 0.4 * other.risk,
            (Thing::Value { .. }, _) => link.weight + 0.2 * other.risk,
            _ => 0.9 * link.weight + 0.1 * other.risk,
        }
    }
}

/// A transfer that moved nothing still links its parties, since the attempt is telling.
fn add_money(ledger: &Ledger, account: AccountId, transfer: TransferId, links: &mut Links) {
    let mut add = |payer: AccountId, payee: AccountId, size: Option<f64>| match account {
        own if own == payer => links.add(Thing::Account(payee), Way::Out, Some(transfer), size),
        own if own == payee => links.add(Thing::Account(payer), Way::In, Some(transfer), size),
        _ => {}
    };
    if ledger.movement(transfer).is_none() {
        let (payer, payee) = ledger.payer_and_payee(transfer);
        add(payer, payee, None);
    }
    ledger.legs_of(transfer).for_each(|leg| add(leg.payer, leg.payee, leg.worth()));
}
