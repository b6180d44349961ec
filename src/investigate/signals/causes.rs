//! Why each row is raised.

use std::cell::OnceCell;
use std::sync::Arc;

use hashbrown::HashMap;

use super::listed_names::NameHit;
use super::lists::{ListHit, ListHits};
use super::patterns::Patterns;
use super::rule_hits::RuleHits;
use crate::data::{AccountId, Dataset, IdIndex, Ledger, Scored, TransferId};
use crate::graph::Node;
use crate::read::watchlist::ListedSince;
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
    /// For the rows whose listing is younger than some verdict or alert.
    listed_since: HashMap<Node, ListedSince>,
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

/// Finds the rows that a listed account raises.
pub(super) struct AccountRows<'a> {
    pub data: &'a Dataset,
    transactions: OnceCell<IdIndex>,
}

impl<'a> AccountRows<'a> {
    pub fn new(data: &'a Dataset) -> Self {
        Self { data, transactions: OnceCell::new() }
    }

    pub fn of(&self, place: usize) -> Vec<Node> {
        let account = AccountId::new(place);
        match &self.data.scored {
            Scored::Transfers(ledger) => ledger.transfers_of(account).iter().map(|own| own.node()).collect(),
            Scored::Transactions(payments) => {
                let transactions = self.transactions.get_or_init(|| IdIndex::of(&self.data.ids));
                // An output's id is `HASH:INDEX`.
                let transaction = |output: &TransferId| {
                    transactions.get(payments.ids.get(output.index()).rsplit_once(':')?.0)
                };
                payments.all_transfers_of(account).iter().filter_map(transaction).collect()
            }
            Scored::Accounts(_) | Scored::Rows(_) | Scored::Nodes(_) => vec![Node::new(place)],
        }
    }
}

/// The causes of each row, as they are found.
#[derive(Default)]
struct FoundCauses<'a> {
    by_node: HashMap<Node, Vec<BorrowedCause<'a>>>,
    listed_since: HashMap<Node, ListedSince>,
}

impl<'a> FoundCauses<'a> {
    fn add(&mut self, node: Node, cause: BorrowedCause<'a>) {
        let own = self.by_node.entry(node).or_default();
        own.extend((!own.contains(&cause)).then_some(cause));
    }

    fn add_list(&mut self, node: Node, list: &'a str, column: Option<&'a str>, since: ListedSince) {
        self.add(node, (CauseKind::List, list, column));
        if !since.is_from_start() {
            let latest = self.listed_since.entry(node).or_default();
            *latest = since.max(*latest);
        }
    }

    fn add_hit(&mut self, node: Node, hit: &'a ListHit, column: Option<&'a str>) {
        hit.risk_lists.iter().for_each(|list| self.add_list(node, list, column, hit.since));
    }

    fn add_name(&mut self, node: Node, hit: &'a NameHit) {
        if !hit.is_cleared {
            self.add_list(node, &hit.list, Some(hit.heading()), hit.listed.since);
        }
    }

    fn add_rules(&mut self, rules: &'a [RuleHits]) {
        raised_by_rules(rules).for_each(|(node, name)| self.add(node, (CauseKind::Rule, name, None)));
    }

    fn finish(self) -> (HashMap<Node, Arc<RowCauses>>, HashMap<Node, ListedSince>) {
        let mut distinct = HashMap::new();
        let share = |(node, own): (Node, Vec<_>)| {
            let shared = distinct.entry(own).or_insert_with_key(|own| Arc::new(RowCauses::new(own)));
            (node, Arc::clone(shared))
        };
        (self.by_node.into_iter().map(share).collect(), self.listed_since)
    }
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
        let mut found = FoundCauses::default();
        for (transfer, listed) in lists.entities.all() {
            let node = data.account_ledger().map_or(transfer.node(), |ledger| ledger.ends(transfer).0);
            found.add_hit(node, &listed.hit, Some(&listed.column));
        }
        let rows = AccountRows::new(data);
        for (place, hit) in lists.all().filter(|(_, hit)| hit.is_risk()) {
            rows.of(place).into_iter().for_each(|node| found.add_hit(node, hit, None));
        }
        for hit in lists.names.all() {
            hit.nodes(&rows).into_iter().for_each(|node| found.add_name(node, hit));
        }
        found.add_rules(&rules);
        let is_allowed = |node: Node| meets(&rules, node, Decision::Allow);
        for (&node, &place) in patterns.raised.iter().filter(|(node, _)| !is_allowed(**node)) {
            if data.account_ledger().is_none() || lists.of(node.index()).is_none_or(|hit| !hit.is_service()) {
                found
                    .add(node, (CauseKind::Pattern, patterns.findings.all[place as usize].kind.name(), None));
            }
        }
        let (causes, listed_since) = found.finish();
        Self { lists, patterns, rules, revision, causes, listed_since }
    }

    /// Those of some transfers alone, among which the rules have been tested. It has no patterns.
    pub fn among(ledger: &Ledger, nodes: &[Node], lists: Arc<ListHits>, rules: Vec<RuleHits>) -> Self {
        let mut found = FoundCauses::default();
        for &node in nodes {
            let transfer = TransferId::of_node(node);
            lists
                .entities
                .on(transfer)
                .for_each(|listed| found.add_hit(node, &listed.hit, Some(&listed.column)));
            let parties: [AccountId; 2] = ledger.parties(transfer).into();
            parties
                .iter()
                .filter_map(|party| lists.of(party.index()))
                .for_each(|hit| found.add_hit(node, hit, None));
            lists.names.on_transfer(ledger, transfer).into_iter().for_each(|hit| found.add_name(node, hit));
        }
        found.add_rules(&rules);
        let (causes, listed_since) = found.finish();
        Self { lists, rules, causes, listed_since, ..Self::default() }
    }

    /// When the latest of the entries that raise a row came onto its list.
    pub fn listed_since(&self, node: Node) -> ListedSince {
        self.listed_since.get(&node).copied().unwrap_or_default()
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
