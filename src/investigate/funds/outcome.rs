//! What following one currency has found.

use std::collections::BinaryHeap;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::holdings::{Holdings, marked};
use super::routes::{RouteId, Routes};
use crate::data::{AccountId, TransferId};

/// Less than this, or than this share of a total below 1, is left out.
const DUST: f64 = 1e-6;
/// So is this share of any total, which rounding can leave behind where amounts are in satoshi or wei.
const ROUNDING: f64 = 1e-13;

/// The marked money between two accounts. `from` is the one nearer to the start, so backwards it is the receiver.
#[derive(Clone, Copy)]
pub struct Link {
    pub from: AccountId,
    pub to: AccountId,
    pub amount: f64,
    pub transfers: usize,
    pub first: TransferId,
    pub last: TransferId,
}

/// The marked part of one transfer, between the accounts of a [`Link`].
#[derive(Clone, Copy)]
pub struct Hop {
    pub from: AccountId,
    pub to: AccountId,
    pub transfer: TransferId,
    pub amount: f64,
    route: RouteId,
}

#[derive(Clone, Copy)]
pub struct RestingPlace {
    pub account: AccountId,
    /// What rests here; or backwards, what it is the source of.
    pub amount: f64,
    /// The earliest and the latest transfer by which marked money got here.
    pub first: TransferId,
    pub last: TransferId,
}

#[derive(Default)]
pub(super) struct FundsTally {
    pub total: f64,
    pub routes: Routes,
    hops: Vec<Hop>,
    rests: HashMap<AccountId, f64>,
    /// How much has come to rest at the end of each route.
    by_route: HashMap<RouteId, f64>,
    /// For each resting place, the route by which most has come.
    main_routes: HashMap<AccountId, RouteId>,
}

impl FundsTally {
    pub fn add_hop(&mut self, from: AccountId, to: AccountId, transfer: TransferId, money: &Holdings) {
        let amount = marked(money.lots());
        if amount > 0.0 {
            self.hops.push(Hop { from, to, transfer, amount, route: money.main_route() });
        }
    }

    pub fn add_rest(&mut self, account: AccountId, money: &Holdings) {
        for lot in money.lots().filter(|lot| lot.marked() > 0.0) {
            *self.rests.entry(account).or_default() += lot.marked();
            for (route, share) in lot.routes.parts() {
                *self.by_route.entry(route).or_default() += lot.marked() * f64::from(share);
                let main = self.main_routes.entry(account).or_insert(route);
                if self.by_route[&route] > self.by_route[main] {
                    *main = route;
                }
            }
        }
    }

    /// The route of money that an account sends as its own.
    pub fn route_from(&mut self, account: AccountId) -> RouteId {
        self.routes.extended(RouteId::default(), account)
    }
}

pub struct Funds {
    /// Empty where the ledger names none.
    pub currency: String,
    pub total: f64,
    /// Ascending. A start that mostly passes on the money of another is none, so that a chain stays one tree.
    pub roots: Vec<AccountId>,
    /// The largest first. They add up to the total.
    pub places: Vec<RestingPlace>,
    /// By the account that they leave, and then the largest first.
    pub links: Vec<Link>,
    /// By their two accounts, and then in order of time.
    pub hops: Vec<Hop>,
    /// For each account but the roots, the link under which it stands in the tree: the last of its widest path.
    main_links: HashMap<AccountId, Link>,
    rests: HashMap<AccountId, f64>,
    routes: Routes,
    main_routes: HashMap<AccountId, RouteId>,
}

impl Funds {
    pub(super) fn new(currency: &str, starts: &[AccountId], tally: FundsTally) -> Self {
        let FundsTally { total, routes, mut hops, mut rests, main_routes, .. } = tally;
        let dust = (DUST * total.min(1.0)).max(ROUNDING * total);
        rests.retain(|_, amount| *amount > dust);
        hops.par_sort_unstable_by_key(|hop| (hop.from, hop.to, hop.transfer));
        let link = |own: &[Hop]| Link {
            from: own[0].from,
            to: own[0].to,
            amount: own.iter().map(|hop| hop.amount).sum(),
            transfers: own.len(),
            first: own[0].transfer,
            last: own[own.len() - 1].transfer,
        };
        let mut links = Vec::from_iter(hops.chunk_by(|a, b| (a.from, a.to) == (b.from, b.to)).map(link));
        hops.retain(|hop| hop.amount > dust);
        links.sort_by(|a, b| a.from.cmp(&b.from).then(b.amount.total_cmp(&a.amount)).then(a.to.cmp(&b.to)));
        let mut places: HashMap<AccountId, RestingPlace> = HashMap::new();
        for &Link { to, first, last, .. } in &links {
            if let Some(&amount) = rests.get(&to) {
                let place = places.entry(to).or_insert(RestingPlace { account: to, amount, first, last });
                place.first = place.first.min(first);
                place.last = place.last.max(last);
            }
        }
        let mut places: Vec<RestingPlace> = places.into_values().collect();
        places.sort_by(|a, b| b.amount.total_cmp(&a.amount).then(a.account.cmp(&b.account)));
        let mut funds = Self {
            currency: currency.to_owned(),
            total,
            roots: Vec::new(),
            places,
            links,
            hops,
            main_links: HashMap::new(),
            rests,
            routes,
            main_routes,
        };
        funds.make_tree(starts);
        funds.links.retain(|link| link.amount > dust);
        funds
    }

    fn make_tree(&mut self, starts: &[AccountId]) {
        let mut received: HashMap<AccountId, f64> = HashMap::new();
        self.links.iter().for_each(|link| *received.entry(link.to).or_default() += link.amount);
        let is_source = |start: &AccountId| {
            let sent: f64 = self.links_from(*start).iter().map(|link| link.amount).sum();
            2.0 * received.get(start).unwrap_or(&0.0) < sent
        };
        self.roots = starts.iter().copied().filter(is_source).collect();
        self.main_links = self.widest_paths();
        // Where the money goes round in a circle, no start is its source.
        let unreached = starts.iter().filter(|start| !self.main_links.contains_key(*start));
        self.roots = unreached.copied().collect();
        self.main_links = self.widest_paths();
    }

    fn widest_paths(&self) -> HashMap<AccountId, Link> {
        let onward = |account: AccountId| {
            self.range_from(account).map(|place| (self.links[place].amount.to_bits(), place))
        };
        let mut widest: BinaryHeap<(u64, usize)> = self.roots.iter().flat_map(|&root| onward(root)).collect();
        let mut main_links = HashMap::new();
        while let Some((_, place)) = widest.pop() {
            let link = self.links[place];
            if self.roots.binary_search(&link.to).is_err() && main_links.try_insert(link.to, link).is_ok() {
                widest.extend(onward(link.to));
            }
        }
        main_links
    }

    fn range_from(&self, account: AccountId) -> std::ops::Range<usize> {
        self.links.partition_point(|link| link.from < account)
            ..self.links.partition_point(|link| link.from <= account)
    }

    /// The largest first.
    pub fn links_from(&self, account: AccountId) -> &[Link] {
        &self.links[self.range_from(account)]
    }

    /// In order of time.
    pub fn hops_of(&self, link: &Link) -> &[Hop] {
        let ends = (link.from, link.to);
        let later = &self.hops[self.hops.partition_point(|hop| (hop.from, hop.to) < ends)..];
        &later[..later.partition_point(|hop| (hop.from, hop.to) == ends)]
    }

    /// The accounts through which most of a hop's money has come, from its start and with both of the hop's own.
    pub fn route_of(&self, hop: &Hop) -> Vec<AccountId> {
        self.routes.accounts(hop.route)
    }

    pub fn rest_at(&self, account: AccountId) -> f64 {
        self.rests.get(&account).copied().unwrap_or(0.0)
    }

    /// Whether the account's own branches are drawn under this link.
    pub fn is_main(&self, link: &Link) -> bool {
        self.main_links.get(&link.to).is_some_and(|main| main.from == link.from)
    }

    /// The accounts through which most of what rests at this one has come, from its start and with both. Where nothing
    /// rests, it is the path in the tree.
    pub fn route_to(&self, account: AccountId) -> Vec<AccountId> {
        let main = self.main_routes.get(&account).filter(|_| self.rests.contains_key(&account));
        main.map_or_else(|| self.path_in_tree(account), |&route| self.routes.accounts(route))
    }

    /// From a root to this account, with both. The tree shows each account once, whenever its money came, so this need
    /// not be a route that any money took.
    pub fn path_in_tree(&self, account: AccountId) -> Vec<AccountId> {
        let mut route: Vec<AccountId> =
            std::iter::successors(Some(account), |own| Some(self.main_links.get(own)?.from)).collect();
        route.reverse();
        route
    }
}
