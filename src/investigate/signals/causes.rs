//! Why each row is raised.

use std::sync::Arc;

use hashbrown::HashMap;

use super::lists::ListHits;
use super::patterns::Patterns;
use super::rule_hits::RuleHits;
use crate::data::{AccountId, Dataset};
use crate::graph::Node;
use crate::workspace::FileStamp;

const MODEL: &str = "model";
const SEPARATOR: &str = "; ";

#[derive(Clone, Default)]
pub struct Signals {
    pub lists: Arc<ListHits>,
    pub patterns: Arc<Patterns>,
    pub rules: Vec<RuleHits>,
    /// That of the stored lists and rules, just before they were read.
    pub stamp: FileStamp,
    causes: HashMap<Node, Causes>,
}

#[derive(Clone)]
struct Causes {
    /// `model; list ofac; rule large`. It always begins with the model, which is left out where it does not flag the row.
    text: String,
    is_listed: bool,
}

impl Signals {
    pub fn has_lists_or_rules(&self) -> bool {
        !self.rules.is_empty() || !self.lists.lists.is_empty()
    }

    pub fn new(
        data: &Dataset,
        lists: Arc<ListHits>,
        patterns: Arc<Patterns>,
        rules: Vec<RuleHits>,
        stamp: FileStamp,
    ) -> Self {
        let mut causes: HashMap<Node, Causes> = HashMap::new();
        let mut add = |node: Node, kind: &str, name: &str| {
            let own =
                causes.entry(node).or_insert_with(|| Causes { text: MODEL.to_owned(), is_listed: false });
            own.text.extend([SEPARATOR, kind, " ", name]);
            own.is_listed |= kind == "list";
        };
        for (place, hit) in lists.all() {
            let nodes = match (data.transfer_ledger(), &data.payments) {
                _ if hit.risk_lists.is_empty() => Vec::new(),
                (Some(ledger), _) => ledger
                    .transfers_of(AccountId::new(place))
                    .iter()
                    .map(|transfer| transfer.node())
                    .collect(),
                // Bitcoin's rows are transactions, and no list names those.
                (None, Some(_)) => Vec::new(),
                (None, None) => vec![Node::new(place)],
            };
            for node in nodes {
                hit.risk_lists.iter().for_each(|list| add(node, "list", list));
            }
        }
        for rule in &rules {
            rule.nodes.iter().for_each(|&node| add(node, "rule", &rule.name));
        }
        for (&node, &place) in &patterns.raised {
            if data.account_ledger().is_none() || lists.of(node.index()).is_none_or(|hit| !hit.is_service) {
                add(node, "pattern", patterns.findings.all[place as usize].kind.name());
            }
        }
        Self { lists, patterns, rules, stamp, causes }
    }

    #[inline]
    pub fn raises(&self, node: Node) -> bool {
        !self.causes.is_empty() && self.causes.contains_key(&node)
    }

    /// Whether it, or a party of it, is on a list of risks.
    pub fn is_listed(&self, node: Node) -> bool {
        self.causes.get(&node).is_some_and(|causes| causes.is_listed)
    }

    pub fn is_raised_by_pattern(&self, node: Node) -> bool {
        self.patterns.raised.contains_key(&node)
    }

    pub fn raised(&self) -> impl ExactSizeIterator<Item = Node> {
        self.causes.keys().copied()
    }

    /// `model; rule large`, or nothing.
    pub fn raised_by(&self, node: Node, by_model: bool) -> &str {
        match (self.causes.get(&node), by_model) {
            (Some(causes), true) => &causes.text,
            (Some(causes), false) => &causes.text[MODEL.len() + SEPARATOR.len()..],
            (None, true) => MODEL,
            (None, false) => "",
        }
    }
}
