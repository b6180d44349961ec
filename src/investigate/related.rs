//! The rows that belong with some alerts without being among them: they share their ring, an entity or a sender.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::investigation::Investigation;
use crate::data::{AccountId, Entity, Ledger, TransferId};
use crate::graph::Node;
use crate::text::counted;

/// An entity with more senders is a crowd's, unless a fifth of them are among the rows at hand.
const MOST_SENDERS: usize = 25;
/// Of what one entity or one sender has, only so many of the latest transfers are offered.
const MOST_TRANSFERS: usize = 500;

/// The rows that one thing ties to those at hand.
#[derive(Clone)]
pub struct RelatedRows {
    /// `device_id 7f3a · 14 customers`.
    pub title: String,
    /// Ascending.
    pub nodes: Vec<Node>,
    /// False for the rows of an entity's only or regular users, such as a stolen card's owner. Such rows are as likely to be honest as not.
    pub is_shared: bool,
}

/// The closest ties are first. No row is given twice, and none that is `listed`.
pub fn related_rows(investigation: &Investigation, nodes: &[Node], listed: &[Node]) -> Vec<RelatedRows> {
    let mut listed = HashSet::<_>::from_iter(listed.iter().copied());
    let rings = investigation.rings();
    let mut leaders = nodes.to_vec();
    rings.keep_leaders(&mut leaders);
    let mut flags = Vec::from_iter(leaders.iter().flat_map(|&node| rings.members(node)).copied());
    flags.sort();
    let mut groups =
        vec![RelatedRows { title: "Other flags of the ring".to_owned(), nodes: flags, is_shared: true }];
    groups.extend(match investigation.data().transfer_ledger() {
        Some(ledger) => through_entities(investigation, ledger, nodes),
        None => through_shared_values(investigation, nodes),
    });
    groups.iter_mut().for_each(|group| group.nodes.retain(|&node| listed.insert(node)));
    groups.retain(|group| !group.nodes.is_empty());
    groups
}

fn through_entities(investigation: &Investigation, ledger: &Ledger, nodes: &[Node]) -> Vec<RelatedRows> {
    let services = investigation.service_values();
    let words = investigation.vocabulary();
    let senders_of =
        |nodes: &[Node]| HashSet::<_>::from_iter(nodes.iter().map(|node| ledger.senders[node.index()]));
    let own_senders = senders_of(nodes);
    let personal = investigation.entity_kinds().into_iter().filter(|kind| kind.is_personal);
    let week = 7.0 * ledger.day_length(investigation.data().label_delay);
    let mut ranked = Vec::new();
    for kind in [Entity::sender()].into_iter().chain(personal.map(|kind| kind.entity)) {
        for (value, mut all) in rows_by_value(&kind, ledger, nodes) {
            let senders = senders_of(&all);
            let at_hand = senders.intersection(&own_senders).count();
            let is_service = services.contains(&(kind.to_string(), value.as_str()))
                || (kind.is_party() && senders.iter().any(|&sender| investigation.is_service(sender)));
            if is_service || senders.len() > MOST_SENDERS.max(5 * at_hand) {
                continue;
            }
            let mut title = match (kind.is_party(), senders.len()) {
                (true, _) => format!("Sent by {value}"),
                (false, many) => format!("{} {value} · {}", words.noun(&kind), counted(many, &words.sender)),
            };
            if all.len() > MOST_TRANSFERS {
                title +=
                    &format!(" · only the latest {MOST_TRANSFERS} of {}", counted(all.len(), words.transfer));
            }
            // Of one sender's things, the device that came with the fraud has fewer rows than the card that was stolen.
            let rank = (Reverse(at_hand), senders.len() == 1, all.len(), all[0]);
            all.drain(..all.len().saturating_sub(MOST_TRANSFERS));
            let regulars = if senders.len() > 1 { regular_users(ledger, &all, week) } else { HashSet::new() };
            let (of_regulars, others) =
                all.iter().partition(|node| regulars.contains(&ledger.senders[node.index()]));
            let regular_title = format!("{title} · its regular users");
            ranked.push((rank, RelatedRows { title, nodes: others, is_shared: senders.len() > 1 }));
            ranked.push((rank, RelatedRows { title: regular_title, nodes: of_regulars, is_shared: false }));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, group)| group).collect()
}

/// The senders whose rows among these span more than this time. A stolen card's owner is one, and a gang's account is not.
fn regular_users(ledger: &Ledger, nodes: &[Node], least_span: f64) -> HashSet<AccountId> {
    let mut first_uses = HashMap::new();
    let mut regulars = HashSet::new();
    for &node in nodes {
        let sender = ledger.senders[node.index()];
        let time = ledger.moment(TransferId::of_node(node));
        if time - *first_uses.entry(sender).or_insert(time) > least_span {
            regulars.insert(sender);
        }
    }
    regulars
}

/// For each entity of this kind that one of the nodes names, its value and all transfers that name it.
fn rows_by_value(kind: &Entity, ledger: &Ledger, nodes: &[Node]) -> Vec<(String, Vec<Node>)> {
    let Some(cells) = kind.cells(ledger) else { return Vec::new() };
    let identity = |node: Node| cells.identity(TransferId::of_node(node));
    let wanted = HashSet::<_>::from_iter(nodes.iter().copied().filter_map(identity));
    let naming = Node::par_range(ledger.transfer_count())
        .filter_map(|node| Some((identity(node).filter(|own| wanted.contains(own))?, node)));
    let mut by_identity: HashMap<u64, Vec<Node>> = HashMap::new();
    for (identity, node) in Vec::from_par_iter(naming) {
        by_identity.entry(identity).or_default().push(node);
    }
    by_identity
        .into_values()
        .filter_map(|own| Some((cells.value(TransferId::of_node(own[0]))?, own)))
        .collect()
}

/// Where the rows are accounts, or the nodes of a graph.
fn through_shared_values(investigation: &Investigation, nodes: &[Node]) -> Vec<RelatedRows> {
    let services = investigation.service_values();
    let words = investigation.vocabulary();
    let mut values = Vec::from_iter(nodes.iter().flat_map(|&node| investigation.values_shared_by(node)));
    values.retain(|shared| !services.contains(&(shared.column.clone(), shared.value.as_str())));
    let groups = values.into_iter().map(|shared| RelatedRows {
        title: format!("{} {}", words.column_noun(&shared.column), shared.value),
        nodes: shared.accounts.iter().copied().map(AccountId::node).collect(),
        is_shared: true,
    });
    groups.collect()
}
