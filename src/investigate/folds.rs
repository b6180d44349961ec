//! The queue as the explorer lists it, with the alerts of one ring or of one party folded into one row.

use hashbrown::{HashMap, HashSet};

use super::column::Column;
use super::filter::FilterError;
use super::investigation::Investigation;
use super::queue::Query;
use super::rings::{Rings, Tie};
use super::stake::total_at_stake;
use crate::data::{AccountId, Total, TransferId};
use crate::graph::Node;
use crate::workspace::views::{Folding, RowSet};

/// The money of an account with more transfers is added up with the list, since that takes too long for a frame.
const MOST_SUMMED_WHEN_DRAWN: usize = 500;

#[derive(Default)]
pub struct Queue {
    /// A fold stands here as its first member.
    pub rows: Vec<Node>,
    /// Also those that are listed row by row.
    folds: Vec<Fold>,
    /// The place among those of each member's.
    places: HashMap<Node, usize>,
    stakes_of_hubs: HashMap<Node, f64>,
    pub row_set: RowSet,
    /// Before folding.
    pub total: usize,
    pub new: usize,
    /// The flags that are too old for an alert.
    pub old: usize,
    /// `None` where the data has no amounts, or the list holds all rows.
    pub at_stake: Option<Total>,
    /// Whether any row is a ring.
    pub has_rings: bool,
    /// The most members that a row has; zero if nothing is folded.
    pub largest_fold: usize,
}

/// Several alerts, with all that their row shows.
#[derive(Clone, Default)]
pub struct Fold {
    /// In the order of the query.
    pub members: Vec<Node>,
    pub is_unfolded: bool,
    pub is_new: bool,
    /// The first of a ring's ties, and how many more it has. `None` for the transfers of one party.
    pub tie: Option<(Tie, usize)>,
    /// How many different ones its transfers have.
    pub senders: usize,
    pub receivers: usize,
    pub total: Option<Total>,
    /// The time of its latest transfer, or NaN.
    pub latest: f64,
}

#[derive(PartialEq, Eq, Hash)]
enum FoldKey {
    Ring(u32),
    Party(AccountId),
}

impl Fold {
    fn new(investigation: &Investigation, members: Vec<Node>, query: &Query, rings: &Rings) -> Self {
        let ledger = investigation.data().transfer_ledger();
        let distinct = |parties: &[AccountId]| {
            HashSet::<_>::from_iter(members.iter().map(|node| parties[node.index()])).len()
        };
        let senders = ledger.map_or(0, |ledger| distinct(&ledger.senders));
        let ring = rings.of(members[0]).filter(|_| query.folding == Folding::Ring && senders != 1);
        let ties = ring.map(|ring| ring.ties_of(&members)).unwrap_or_default();
        let time = if ledger.is_some() { Column::Time } else { Column::LastActive };
        let times = members.iter().filter_map(|&node| time.value(investigation, node).number());
        let total = ledger.map(|ledger| ledger.total(members.iter().copied().map(TransferId::of_node)));
        Self {
            is_unfolded: members.iter().any(|node| query.unfolded.contains(node)),
            is_new: members.iter().any(|&node| investigation.is_new(node)),
            tie: ties.first().map(|&first| (first.clone(), ties.len() - 1)),
            senders,
            receivers: ledger.map_or(0, |ledger| distinct(&ledger.receivers)),
            total: total.or_else(|| total_at_stake(investigation, &members)),
            latest: times.fold(f64::NAN, f64::max),
            members,
        }
    }
}

impl Queue {
    /// `rings` may be those of an earlier state of the data, in which the rows had the same numbers.
    pub fn new(investigation: &Investigation, query: &Query, rings: &Rings) -> Result<Self, FilterError> {
        let nodes = query.nodes(investigation)?;
        let mut queue = Self { row_set: query.row_set(), total: nodes.len(), ..Self::default() };
        if let Some(ledger) = investigation.data().account_ledger() {
            let is_hub =
                |node: &&Node| ledger.transfers_of(AccountId::of_node(**node)).len() > MOST_SUMMED_WHEN_DRAWN;
            let stake = |&node: &Node| (node, queue.stake_of(investigation, node));
            queue.stakes_of_hubs = nodes.iter().filter(is_hub).map(stake).collect();
        }
        if queue.row_set == RowSet::All {
            return Ok(Self { rows: nodes, ..queue });
        }
        queue.new = nodes.iter().filter(|&&node| investigation.is_new(node)).count();
        queue.old = nodes.iter().filter(|&&node| investigation.is_too_old_to_raise(node)).count();
        queue.at_stake = total_at_stake(investigation, &nodes);
        for members in groups(investigation, query, rings, nodes) {
            if let [only] = members[..] {
                queue.rows.push(only);
                continue;
            }
            let fold = Fold::new(investigation, members, query, rings);
            queue.rows.extend(if fold.is_unfolded { &fold.members[..] } else { &fold.members[..1] });
            queue.add(fold);
        }
        Ok(queue)
    }

    fn add(&mut self, fold: Fold) {
        if !fold.is_unfolded {
            self.has_rings |= fold.tie.is_some();
            self.largest_fold = self.largest_fold.max(fold.members.len());
        }
        self.places.extend(fold.members.iter().map(|&node| (node, self.folds.len())));
        self.folds.push(fold);
    }

    /// The one that a node belongs to, folded or not.
    pub fn fold_with(&self, node: Node) -> Option<&Fold> {
        Some(&self.folds[*self.places.get(&node)?])
    }

    /// `None` for a row that stands for one node.
    pub fn fold_at(&self, place: usize) -> Option<&Fold> {
        self.fold_with(*self.rows.get(place)?).filter(|fold| !fold.is_unfolded)
    }

    /// All that a row stands for.
    pub fn members(&self, place: usize) -> &[Node] {
        let single = || self.rows.get(place..=place).unwrap_or_default();
        self.fold_at(place).map_or_else(single, |fold| &fold.members)
    }

    /// The value of its column `at_stake`.
    pub fn stake_of(&self, investigation: &Investigation, node: Node) -> f64 {
        let added_up = || Column::AtStake.value(investigation, node).number();
        self.stakes_of_hubs.get(&node).copied().or_else(added_up).unwrap_or(f64::NAN)
    }

    /// The same rows under their numbers in other data, without those that are gone.
    pub fn renumbered(&self, new_number: impl Fn(Node) -> Option<Node>) -> Self {
        let all = |nodes: &[Node]| Vec::from_iter(nodes.iter().copied().filter_map(&new_number));
        let stakes =
            self.stakes_of_hubs.iter().filter_map(|(&node, &stake)| Some((new_number(node)?, stake)));
        let mut queue = Self {
            rows: all(&self.rows),
            folds: Vec::new(),
            places: HashMap::new(),
            stakes_of_hubs: stakes.collect(),
            at_stake: self.at_stake.clone(),
            ..*self
        };
        // Without its first member, a fold has no row.
        for fold in self.folds.iter().filter(|fold| new_number(fold.members[0]).is_some()) {
            queue.add(Fold { members: all(&fold.members), ..fold.clone() });
        }
        queue
    }

    /// The row that a node is, or is folded into.
    pub fn place_of(&self, node: Node) -> Option<usize> {
        let first =
            self.fold_with(node).filter(|fold| !fold.is_unfolded).map_or(node, |fold| fold.members[0]);
        self.rows.iter().position(|&row| row == first)
    }
}

/// The nodes of each row. Rows are in the order of their first nodes, or of their sums where the order is by money.
fn groups(investigation: &Investigation, query: &Query, rings: &Rings, nodes: Vec<Node>) -> Vec<Vec<Node>> {
    let mut groups: Vec<Vec<Node>> = Vec::new();
    let mut places: HashMap<FoldKey, usize> = HashMap::new();
    for node in nodes {
        let key = fold_key(investigation, query.folding, rings, node);
        let place = key.map_or(groups.len(), |key| *places.entry(key).or_insert(groups.len()));
        match groups.get_mut(place) {
            Some(group) => group.push(node),
            None => groups.push(vec![node]),
        }
    }
    if !matches!(query.sort, Column::Amount | Column::AtStake | Column::ExpectedLoss)
        || groups.iter().all(|own| own.len() == 1)
    {
        return groups;
    }
    let sign = if query.descending { -1.0 } else { 1.0 };
    let with_sum = |group: Vec<Node>| {
        let amounts = group.iter().filter_map(|&node| query.sort.value(investigation, node).number());
        (sign * amounts.filter(|amount| !amount.is_nan()).sum::<f64>(), group)
    };
    let mut by_sum = Vec::from_iter(groups.into_iter().map(with_sum));
    by_sum.sort_by(|a, b| a.0.total_cmp(&b.0));
    by_sum.into_iter().map(|(_, group)| group).collect()
}

/// Nothing folds under a party to most transfers, such as a statement's owner.
fn fold_key(investigation: &Investigation, folding: Folding, rings: &Rings, node: Node) -> Option<FoldKey> {
    if let Some(number) = rings.number(node).filter(|_| folding == Folding::Ring) {
        return Some(FoldKey::Ring(number));
    }
    let ledger = investigation.data().transfer_ledger()?;
    let (sender, receiver) = ledger.parties(TransferId::of_node(node));
    let party = match folding {
        Folding::Ring | Folding::Sender => sender,
        Folding::Receiver => receiver,
        Folding::None => return None,
    };
    (2 * ledger.transfers_of(party).len() <= ledger.transfer_count()).then_some(FoldKey::Party(party))
}
