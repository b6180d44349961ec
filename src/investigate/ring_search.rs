//! Finds the flags that belong together, so that a ring can be worked as one case.
//!
//! In a dense graph nearly all flags are linked somehow, and that is no piece of work. So two are joined only by a
//! finding, by a party or a device that few others have, or by the link that matters most to one of them.
//! A service, a shop and whatever a crowd of ordinary customers uses join nothing.

use std::cmp::Reverse;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;

use super::crowd::{Shared, Users};
use super::investigation::Investigation;
use super::rings::{Ring, Rings, Tie};
use super::trees::money_on;
use crate::data::{AccountId, EntityValue, Ledger, Part, Scored, TransferId};
use crate::features::MONEY_LINKS;
use crate::features::patterns::PatternKind;
use crate::features::sentences::Vocabulary;
use crate::graph::{Direction, Graph, Node};
use crate::workspace::verdicts::Verdict;

/// A link that carries less of a flag's money joins it to nothing.
const LEAST_SHARE: f64 = 0.05;
/// One that carries so much joins it, even if another carries more.
const LARGE_SHARE: f64 = 0.25;
/// Money joins no two groups that together have more flags. Laundering networks merge until they are no piece of work.
const MOST_JOINED_BY_MONEY: usize = 100;
/// An account with a tenth of all transfers, and at least so many that are not flagged, is the ledger's own.
const LEAST_TRANSFERS_OF_OWNER: usize = 20;

impl Investigation {
    /// Found at first use, which may take a moment.
    pub fn rings(&self) -> &Arc<Rings> {
        self.rings.get_or_init(|| Arc::new(RingSearch::new(self).rings()))
    }

    /// The column and the value of each entity that a list or a verdict calls a service.
    pub(super) fn service_values(&self) -> HashSet<(String, &str)> {
        let listed = self.signals.lists.service_values().into_iter();
        let mut values = HashSet::from_iter(listed.map(|(column, value)| (column.to_owned(), value)));
        let judged = self.verdict_index.on_entities().filter(|entry| entry.verdict == Verdict::Service);
        for EntityValue { kind, value } in judged.filter_map(|entry| entry.entity.as_ref()) {
            values.insert((kind.to_string(), value.as_str()));
            // What accounts share by their table goes by the column's name in that table.
            if let ([Part::Column(name)], Some(ledger)) = (&kind.0[..], self.data().any_ledger()) {
                let in_table = ledger.text_cells(name).and_then(|cells| cells.written_name());
                values.extend(in_table.map(|column| (column.to_owned(), value.as_str())));
            }
        }
        values
    }
}

/// Something that joins all flags which have it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bond {
    Finding(u32),
    /// By its place among the shared values.
    Value(usize),
    /// The sender, where money does not move on; or else either party.
    Party(AccountId),
    /// The links between the flags of one ring. It joins no others.
    Links,
}

struct RingSearch<'a> {
    investigation: &'a Investigation,
    words: Vocabulary,
    /// Highest score first.
    flags: Vec<Node>,
    places: HashMap<Node, usize>,
    /// Between cards and shops it does not, and there a receiver is a shop.
    money_moves_on: bool,
    counterparties: HashMap<AccountId, Option<Users>>,
}

impl<'a> RingSearch<'a> {
    fn new(investigation: &'a Investigation) -> Self {
        let mut flags = investigation.flagged_or_raised();
        flags.retain(|&node| !investigation.is_service_node(node));
        let score = |node: &Node| investigation.scoring().score(*node).max(f32::MIN);
        flags.sort_by(|a, b| score(b).total_cmp(&score(a)));
        Self {
            investigation,
            words: investigation.vocabulary(),
            places: flags.iter().enumerate().map(|(place, &node)| (node, place)).collect(),
            flags,
            money_moves_on: investigation.data().ledger().is_none_or(Ledger::money_moves_on),
            counterparties: HashMap::new(),
        }
    }

    fn rings(mut self) -> Rings {
        let joining_values = self.joining_values();
        let mut linked = UnionFind::<usize>::new(self.flags.len());
        let mut first_with: HashMap<Bond, usize> = HashMap::new();
        let mut bonds_by_flag = Vec::new();
        for place in 0..self.flags.len() {
            let node = self.flags[place];
            let values = self.values_of(node).into_iter().filter(|&value| joining_values[value]);
            let mut bonds = Vec::from_iter(values.map(Bond::Value).chain(self.finding_of(node)));
            bonds.extend(self.parties_of(node));
            for &bond in &bonds {
                linked.union(place, *first_with.entry(bond).or_insert(place));
            }
            bonds_by_flag.push(bonds);
        }
        for place in self.join_by_money(&mut linked) {
            bonds_by_flag[place].push(Bond::Links);
        }

        let mut by_root: HashMap<usize, Vec<usize>> = HashMap::new();
        for place in 0..self.flags.len() {
            by_root.entry(linked.find_mut(place)).or_default().push(place);
        }
        let mut rings = Vec::from_iter(by_root.into_values().filter(|ring| ring.len() > 1));
        rings.sort_by_key(|ring| ring[0]);
        let ring = |places: &Vec<usize>| Ring {
            members: places.iter().map(|&place| self.flags[place]).collect(),
            ties: self.ties(places, &bonds_by_flag),
        };
        Rings::new(rings.iter().map(ring).collect())
    }

    /// The strongest links go first, so a large network parts at its weak ones. A lone flag always joins its group.
    /// Gives the places of the flags that have a link within their ring.
    fn join_by_money(&mut self, linked: &mut UnionFind<usize>) -> HashSet<usize> {
        let mut sizes = vec![0; self.flags.len()];
        let mut links = Vec::new();
        for place in 0..self.flags.len() {
            sizes[linked.find_mut(place)] += 1;
            let others = self.linked_by_money(self.flags[place]);
            links.extend(others.into_iter().map(|(other, share)| (place, self.places[&other], share)));
        }
        links.sort_by(|a, b| b.2.total_cmp(&a.2));
        let mut joined = HashSet::new();
        for (place, other, _) in links {
            let [own_size, other_size] = [place, other].map(|own| sizes[linked.find_mut(own)]);
            let fits = own_size + other_size <= MOST_JOINED_BY_MONEY || own_size.min(other_size) == 1;
            if fits && linked.union(place, other) {
                sizes[linked.find_mut(place)] = own_size + other_size;
            }
            joined.extend(linked.equiv(place, other).then_some(place));
        }
        joined
    }

    /// Of the flags in these places. What one account has to itself is named only if the ring has nothing else.
    fn ties(&self, places: &[usize], bonds_by_flag: &[Vec<Bond>]) -> Vec<(Tie, Vec<Node>)> {
        let mut tied: HashMap<Bond, Vec<Node>> = HashMap::new();
        for &place in places {
            bonds_by_flag[place]
                .iter()
                .for_each(|&bond| tied.entry(bond).or_default().push(self.flags[place]));
        }
        tied.retain(|bond, flags| flags.len() > 1 || *bond == Bond::Links);
        let owners = |flags: &[Node]| {
            HashSet::<_>::from_iter(flags.iter().map(|&flag| self.investigation.owner_of(flag))).len()
        };
        let is_among_several = |bond: &Bond, flags: &[Node]| match bond {
            Bond::Links | Bond::Finding(_) => true,
            Bond::Value(_) | Bond::Party(_) => owners(flags) > 1,
        };
        if tied.iter().any(|(bond, flags)| is_among_several(bond, flags)) {
            tied.retain(|bond, flags| is_among_several(bond, flags));
        }
        let ranked = tied
            .into_iter()
            .map(|(bond, flags)| (bond == Bond::Links, Reverse(owners(&flags)), self.in_words(bond), flags));
        let mut ranked = Vec::from_iter(ranked);
        ranked.sort();
        ranked.into_iter().map(|(.., tie, flags)| (tie, flags)).collect()
    }

    fn in_words(&self, bond: Bond) -> Tie {
        let investigation = self.investigation;
        let ledger = investigation.data().any_ledger();
        let name = |account| ledger.map_or("", |ledger| investigation.account_name(ledger, account));
        let (kind, value) = match bond {
            Bond::Value(place) => {
                let shared = &investigation.shared_values().all[place];
                (self.words.column_noun(&shared.column), shared.value.as_str())
            }
            Bond::Finding(place) => {
                let finding = &investigation.signals.patterns.findings.all[place as usize];
                (format!("{} at", finding.kind.name()), name(finding.centre))
            }
            Bond::Party(account) => (EntityValue::ACCOUNT.to_owned(), name(account)),
            Bond::Links => (if ledger.is_some() { "money" } else { "links" }.to_owned(), ""),
        };
        Tie { kind, value: value.to_owned() }
    }

    fn is_flag(&self, node: Node) -> bool {
        self.places.contains_key(&node)
    }

    /// Their places among the shared values. A Bitcoin transaction has no account, and so no values.
    fn values_of(&self, node: Node) -> Vec<usize> {
        let shared = self.investigation.shared_values();
        match &self.investigation.data().scored {
            Scored::Transfers(ledger) => shared.places_on(ledger, TransferId::of_node(node)),
            Scored::Accounts(_) | Scored::Rows(_) | Scored::Nodes(_) => {
                shared.places_of(AccountId::of_node(node)).collect()
            }
            Scored::Transactions(_) => Vec::new(),
        }
    }

    /// For each shared value, whether it joins the flags that have it.
    fn joining_values(&self) -> Vec<bool> {
        let shared = &self.investigation.shared_values().all;
        let mut flagged = vec![HashSet::new(); shared.len()];
        for &node in &self.flags {
            for value in self.values_of(node) {
                flagged[value].insert(self.investigation.owner_of(node));
            }
        }
        let services = self.investigation.service_values();
        let joins = shared.iter().zip(flagged).map(|(value, flagged)| {
            let users = Users { suspects: flagged.len(), ordinary: value.accounts.len() - flagged.len() };
            users.suspects > 0
                && !users.are_crowd(Shared::Entity)
                && !services.contains(&(value.column.clone(), value.value.as_str()))
        });
        joins.collect()
    }

    /// Only its best, since an account in many findings would chain them all together.
    fn finding_of(&self, node: Node) -> Option<Bond> {
        let (data, patterns) = (self.investigation.data(), &self.investigation.signals.patterns);
        let &place = patterns.places_of(data, node).first().filter(|_| self.money_moves_on)?;
        let finding = &patterns.findings.all[place as usize];
        // A fan has only its centre in common, which may be a shop.
        let is_fan =
            matches!(finding.kind, PatternKind::FanIn | PatternKind::FanOut | PatternKind::GatherScatter);
        let is_centre_flagged = data.account_ledger().is_some() && self.is_flag(finding.centre.node());
        (!is_fan || is_centre_flagged).then_some(Bond::Finding(place))
    }

    /// Those of a flagged transfer that join it to their other flags.
    fn parties_of(&mut self, node: Node) -> Vec<Bond> {
        let Some(ledger) = self.investigation.data().transfer_ledger() else { return Vec::new() };
        let (sender, receiver) = ledger.parties(TransferId::of_node(node));
        if !self.money_moves_on {
            return Vec::from_iter(self.counterparties_of(ledger, sender).map(|_| Bond::Party(sender)));
        }
        let joins = |&party: &AccountId| self.is_private(ledger, party, Shared::Party);
        [sender, receiver].into_iter().filter(joins).map(Bond::Party).collect()
    }

    fn is_private(&mut self, ledger: &Ledger, account: AccountId, shared: Shared) -> bool {
        self.counterparties_of(ledger, account).is_some_and(|users| !users.are_crowd(shared))
    }

    /// Where transfers are scored. `None` for a service, for nobody's account, and for the ledger's own.
    fn counterparties_of(&mut self, ledger: &Ledger, account: AccountId) -> Option<Users> {
        let Self { investigation, places, counterparties, .. } = self;
        *counterparties.entry(account).or_insert_with(|| {
            let (flagged, ordinary): (Vec<TransferId>, Vec<TransferId>) =
                ledger.transfers_of(account).iter().partition(|own| places.contains_key(&own.node()));
            let is_owner = ordinary.len() > LEAST_TRANSFERS_OF_OWNER.max(ledger.transfer_count() / 10);
            if is_owner || investigation.is_service(account) || ledger.is_null_account(account) {
                return None;
            }
            let others = |transfers: Vec<TransferId>| {
                HashSet::<_>::from_iter(transfers.into_iter().map(|own| ledger.counterparty(account, own).0))
            };
            let flagged = others(flagged);
            Some(Users { suspects: flagged.len(), ordinary: others(ordinary).difference(&flagged).count() })
        })
    }

    /// The flags that much of a flag's money came from or went to, each with that share.
    fn linked_by_money(&mut self, node: Node) -> Vec<(Node, f64)> {
        let data = self.investigation.data();
        if !self.money_moves_on {
            return Vec::new();
        }
        let Some(ledger) = data.transfer_ledger() else { return self.strong_links(&data.graph, node) };
        let Some(money) = data.relations.iter().find(|relation| relation.name == MONEY_LINKS) else {
            return Vec::new();
        };
        let mut others = self.strong_links(&money.graph, node);
        // The money went through the sender of the later transfer.
        let between = |other: Node| ledger.parties(TransferId::of_node(node.max(other))).0;
        others.retain(|&(other, _)| self.is_private(ledger, between(other), Shared::Passage));
        others
    }

    /// The flags that a node is joined to by its links. Without amounts, a link matters the more the fewer others the
    /// neighbour has.
    fn strong_links(&self, graph: &Graph, node: Node) -> Vec<(Node, f64)> {
        let data = self.investigation.data();
        let links = [Direction::Upstream, Direction::Downstream].into_iter().flat_map(|direction| {
            let others = graph.towards(direction).of(node).iter();
            others.map(move |&other| (other, money_on(data, node, other, direction).map(f64::abs)))
        });
        let mut links: Vec<(Node, Option<f64>)> = links.collect();
        let whole = links.iter().map(|(_, money)| *money).sum::<Option<f64>>().filter(|&whole| whole > 0.0);
        let degree = |other: Node| graph.incoming().of(other).len() + graph.outgoing().of(other).len();
        let even_share = 1.0 / links.len() as f64;
        let share = |money: Option<f64>| money.zip(whole).map_or(even_share, |(money, whole)| money / whole);
        links.retain(|&(other, money)| {
            self.is_flag(other) && (whole.is_none() || share(money) >= LEAST_SHARE)
        });
        links.sort_by(|a, b| share(b.1).total_cmp(&share(a.1)).then(degree(a.0).cmp(&degree(b.0))));
        let strong =
            links.iter().enumerate().filter(|(rank, (_, money))| *rank == 0 || share(*money) >= LARGE_SHARE);
        strong.map(|(_, (other, money))| (*other, share(*money))).collect()
    }
}
