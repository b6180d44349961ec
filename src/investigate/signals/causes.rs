//! Why each row is raised.

use std::cell::LazyCell;
use std::sync::Arc;

use hashbrown::HashMap;

use super::lists::ListHits;
use super::patterns::Patterns;
use super::rule_hits::RuleHits;
use crate::data::{AccountId, Dataset, IdIndex, Ledger, Scored, TransferId};
use crate::graph::Node;
use crate::workspace::causes::{Cause, CauseKind, Causes};
use crate::workspace::screening::Decision;

#[derive(Clone, Default)]
pub struct Signals {
    pub lists: Arc<ListHits>,
    pub patterns: Arc<Patterns>,
    pub rules: Vec<RuleHits>,
    /// That of the stored lists and rules, just before they were read.
    pub revision: i64,
    /// Rows with the same causes share them.
    causes: HashMap<Node, Arc<RowCauses>>,
}

/// A column's text is borrowed, so both forms are made in advance.
struct RowCauses {
    without_model: Causes,
    with_model: Causes,
}

/// A kind, a name, and for a listed entity its column.
type BorrowedCause<'a> = (CauseKind, &'a str, Option<&'a str>);

impl RowCauses {
    fn new(causes: &[BorrowedCause]) -> Self {
        let own = || causes.iter().map(|&(kind, name, column)| Cause::new(kind, name).in_column(column));
        let model = Cause::new(CauseKind::Model, "");
        Self {
            without_model: Causes::new(own().collect()),
            with_model: Causes::new([model].into_iter().chain(own()).collect()),
        }
    }
}

/// The Bitcoin transactions that an address paid into or was paid by. An output's id is `HASH:INDEX`.
fn transactions_of(payments: &Ledger, address: AccountId, transactions: &IdIndex) -> Vec<Node> {
    let transaction =
        |output: &TransferId| transactions.get(payments.ids.get(output.index()).rsplit_once(':')?.0);
    let mut nodes = Vec::from_iter(payments.all_transfers_of(address).iter().filter_map(transaction));
    nodes.dedup();
    nodes
}

fn meets(rules: &[RuleHits], node: Node, action: Decision) -> bool {
    rules.iter().any(|rule| rule.action == action && rule.has(node))
}

/// Each row that a rule raises, with that rule's name.
fn raised_by_rules(rules: &[RuleHits]) -> impl Iterator<Item = (Node, &str)> {
    rules.iter().filter(|rule| rule.action != Decision::Allow).flat_map(move |rule| {
        let stands =
            move |node: &&Node| rule.action == Decision::Block || !meets(rules, **node, Decision::Allow);
        rule.nodes.iter().filter(stands).map(|&node| (node, rule.name.as_str()))
    })
}

fn shared(by_node: HashMap<Node, Vec<BorrowedCause>>) -> HashMap<Node, Arc<RowCauses>> {
    let mut distinct = HashMap::new();
    let share = |(node, own): (Node, Vec<_>)| {
        let shared = distinct.entry(own).or_insert_with_key(|own| Arc::new(RowCauses::new(own)));
        (node, Arc::clone(shared))
    };
    by_node.into_iter().map(share).collect()
}

impl Signals {
    /// Whether it passes any rule with this action.
    pub fn meets_rule(&self, node: Node, action: Decision) -> bool {
        meets(&self.rules, node, action)
    }

    pub fn has_lists_or_rules(&self) -> bool {
        !self.rules.is_empty() || !self.lists.lists.is_empty()
    }

    pub fn new(
        data: &Dataset,
        lists: Arc<ListHits>,
        patterns: Arc<Patterns>,
        rules: Vec<RuleHits>,
        revision: i64,
    ) -> Self {
        let mut by_node: HashMap<Node, Vec<BorrowedCause>> = HashMap::new();
        for (transfer, listed) in lists.entities.all() {
            let node = data.account_ledger().map_or(transfer.node(), |ledger| ledger.ends(transfer).0);
            for list in &listed.hit.risk_lists {
                let cause = (CauseKind::List, list.as_str(), Some(listed.column.as_str()));
                let own = by_node.entry(node).or_default();
                own.extend((!own.contains(&cause)).then_some(cause));
            }
        }
        let mut add =
            |node: Node, kind: CauseKind, name| by_node.entry(node).or_default().push((kind, name, None));
        let transactions = LazyCell::new(|| IdIndex::of(&data.ids));
        for (place, hit) in lists.all() {
            let nodes = match &data.scored {
                _ if !hit.is_risk() => Vec::new(),
                Scored::Transfers(ledger) => ledger
                    .transfers_of(AccountId::new(place))
                    .iter()
                    .map(|transfer| transfer.node())
                    .collect(),
                Scored::Transactions(payments) => {
                    transactions_of(payments, AccountId::new(place), &transactions)
                }
                Scored::Accounts(_) | Scored::Rows(_) | Scored::Nodes(_) => vec![Node::new(place)],
            };
            for node in nodes {
                hit.risk_lists.iter().for_each(|list| add(node, CauseKind::List, list.as_str()));
            }
        }
        let is_allowed = |node: Node| meets(&rules, node, Decision::Allow);
        raised_by_rules(&rules).for_each(|(node, name)| add(node, CauseKind::Rule, name));
        for (&node, &place) in patterns.raised.iter().filter(|(node, _)| !is_allowed(**node)) {
            if data.account_ledger().is_none() || lists.of(node.index()).is_none_or(|hit| !hit.is_service()) {
                add(node, CauseKind::Pattern, patterns.findings.all[place as usize].kind.name());
            }
        }
        let causes = shared(by_node);
        Self { lists, patterns, rules, revision, causes }
    }

    /// Those of some transfers alone, among which the rules have been tested. It has no patterns.
    pub fn among(ledger: &Ledger, nodes: &[Node], lists: Arc<ListHits>, rules: Vec<RuleHits>) -> Self {
        let mut by_node: HashMap<Node, Vec<BorrowedCause>> = HashMap::new();
        for &node in nodes {
            let transfer = TransferId::of_node(node);
            let of_entities =
                lists.entities.on(transfer).map(|listed| (&listed.hit, Some(listed.column.as_str())));
            let parties: [AccountId; 2] = ledger.parties(transfer).into();
            let of_parties = parties.into_iter().filter_map(|party| Some((lists.of(party.index())?, None)));
            for (hit, column) in of_entities.chain(of_parties) {
                for cause in hit.risk_lists.iter().map(|list| (CauseKind::List, list.as_str(), column)) {
                    let own = by_node.entry(node).or_default();
                    own.extend((!own.contains(&cause)).then_some(cause));
                }
            }
        }
        for (node, name) in raised_by_rules(&rules) {
            by_node.entry(node).or_default().push((CauseKind::Rule, name, None));
        }
        let causes = shared(by_node);
        Self { lists, rules, causes, ..Self::default() }
    }

    #[inline]
    pub fn raises(&self, node: Node) -> bool {
        !self.causes.is_empty() && self.causes.contains_key(&node)
    }

    /// Whether it, a party of it or an entity that it names is on a list of risks.
    pub fn is_listed(&self, node: Node) -> bool {
        self.raised_by(node, false)
            .is_some_and(|causes| causes.iter().any(|cause| cause.kind == CauseKind::List))
    }

    pub fn is_raised_by_pattern(&self, node: Node) -> bool {
        self.patterns.raised.contains_key(&node)
    }

    pub fn raised(&self) -> impl ExactSizeIterator<Item = Node> {
        self.causes.keys().copied()
    }

    /// `None` if no list, rule or pattern raises it.
    pub fn raised_by(&self, node: Node, by_model: bool) -> Option<&Causes> {
        let causes = self.causes.get(&node)?;
        Some(if by_model { &causes.with_model } else { &causes.without_model })
    }
}
