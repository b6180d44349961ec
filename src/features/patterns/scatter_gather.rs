//! Scatter-gather: money leaves one account by several go-betweens, and meets again in another.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::chance::{Chance, ln_choose};
use super::edges::{Edge, TransferIndex};
use super::finding::{Finding, PatternKind};
use crate::data::AccountId;

const LEAST_GO_BETWEENS: usize = 3;
/// An account with more receipts in one window is no go-between, but a hub.
const MOST_RECEIPTS: usize = 16;
/// A feature looks at so many of the receiver's latest receipts.
const MOST_LOOKED_AT: usize = 32;

/// Two hops through one go-between, who had so many receipts to choose from.
struct Route {
    first: Edge,
    second: Edge,
    choices: usize,
}

/// The routes that end in these receipts, by their source and then by their go-between. Each pair of those has one.
fn routes(edges: &TransferIndex, receipts: &[Edge], since: impl Fn(&Edge) -> f64) -> Vec<Route> {
    let mut routes = Vec::new();
    for second in receipts.iter().filter(|edge| !edge.is_routine) {
        let earlier = edges.receipts_between(second.sender, since(second), second.transfer);
        let firsts = earlier.iter().rev().filter(|first| !first.is_routine && earlier.len() <= MOST_RECEIPTS);
        routes.extend(firsts.map(|&first| Route { first, second: *second, choices: earlier.len() }));
    }
    routes.sort_by_key(|route| (route.first.sender, route.first.receiver));
    routes.dedup_by_key(|route| (route.first.sender, route.first.receiver));
    routes
}

/// Through how many go-betweens, this edge's sender among them, one source's money has reached its receiver.
pub fn go_betweens(edges: &TransferIndex, last: &Edge) -> usize {
    let since = last.time - edges.window;
    if edges.receipts_between(last.sender, since, last.transfer).is_empty() {
        return 0;
    }
    let earlier = edges.receipts_between(last.receiver, since, last.transfer);
    let receipts = [&[*last], &earlier[earlier.len().saturating_sub(MOST_LOOKED_AT)..]].concat();
    let routes = routes(edges, &receipts, |_| since);
    let by_source = routes.chunk_by(|a, b| a.first.sender == b.first.sender);
    by_source
        .filter(|own| own.iter().any(|route| route.second.sender == last.sender))
        .map(<[Route]>::len)
        .max()
        .unwrap_or(0)
}

pub fn find(
    edges: &TransferIndex,
    chance: &Chance,
    is_service: &(impl Fn(AccountId) -> bool + Sync),
) -> Vec<Finding> {
    let into = |sink: AccountId| {
        let mut routes = routes(edges, edges.receipts(sink), |second| second.time - edges.window);
        // An account that is paid back by those it paid is a lender or a game, and has moved nothing anywhere.
        routes.retain(|Route { first, .. }| {
            first.sender != sink && !is_service(first.receiver) && !is_service(first.sender)
        });
        let mut found = Vec::new();
        for of_source in routes
            .chunk_by_mut(|a, b| a.first.sender == b.first.sender)
            .filter(|own| own.len() >= LEAST_GO_BETWEENS)
        {
            of_source.sort_by_key(|route| route.first.transfer);
            let mut rest = &*of_source;
            while let Some(earliest) = rest.first() {
                let until = earliest.first.time + edges.window;
                let begun = rest.partition_point(|route| route.first.time <= until);
                let within: Vec<&Route> =
                    rest[..begun].iter().filter(|route| route.second.time <= until).collect();
                let is_enough = within.len() >= LEAST_GO_BETWEENS;
                found.extend(is_enough.then(|| finding(edges, chance, &within)));
                rest = &rest[if is_enough { begun } else { begun.div_ceil(4) }..];
            }
        }
        found
    };
    let may_be_sink =
        |&sink: &AccountId| edges.receipts(sink).len() >= LEAST_GO_BETWEENS && !is_service(sink);
    edges.accounts().filter(may_be_sink).flat_map_iter(into).collect()
}

/// Any sender to the sink may have been paid by the source, the more likely the more the source pays.
fn finding(edges: &TransferIndex, chance: &Chance, routes: &[&Route]) -> Finding {
    let first = routes[0].first;
    let last = routes.iter().map(|route| route.second).max_by_key(|edge| edge.transfer).unwrap_or(first);
    let source_share = edges.payments(first.sender).len() as f64 / chance.edges;
    let coincidences: f64 =
        routes[1..].iter().map(|route| -(route.choices as f64 * source_share).min(1.0).ln()).sum();
    let senders = edges.receipts_between(last.receiver, first.time, last.transfer).len() + 1;
    let surprise = 1.0 + coincidences - ln_choose(senders, routes.len());
    let mut all: Vec<Edge> = routes.iter().flat_map(|route| [route.first, route.second]).collect();
    if surprise > 0.0 {
        all.extend(advances(edges, &first, &last));
    }
    let mut finding = Finding::new(PatternKind::ScatterGather, first.sender, all, 0, surprise);
    finding.size = finding
        .accounts
        .iter()
        .filter(|&&account| account != first.sender && account != last.receiver)
        .count();
    finding
}

/// Once the routes in order of time have shown the scheme, it also has those go-betweens who paid before they were paid.
fn advances(edges: &TransferIndex, first: &Edge, last: &Edge) -> Vec<Edge> {
    let margin = (edges.window - (last.time - first.time)) / 2.0;
    let within = |own: &[Edge]| {
        let start = own.partition_point(|edge| edge.time < first.time - margin);
        Vec::from_iter(
            own[start..]
                .iter()
                .take_while(|edge| edge.time <= last.time + margin)
                .filter(|edge| !edge.is_routine)
                .copied(),
        )
    };
    let paid: HashMap<AccountId, Edge> =
        within(edges.payments(first.sender)).into_iter().map(|edge| (edge.receiver, edge)).collect();
    let route = |second: Edge| Some([*paid.get(&second.sender)?, second]);
    within(edges.receipts(last.receiver)).into_iter().filter_map(route).flatten().collect()
}
