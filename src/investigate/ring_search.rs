//! Finds the flags that belong together, so that a ring can be worked as one case.
//!
//! In a dense graph nearly all flags are linked somehow, and that is no piece of work. So two are joined only by a
//! finding, by a shared device or the like, or by the link that matters most to one of them. A service joins nothing.

use super::investigation::Investigation;
use super::rings::Rings;
use super::trees::money_on;
use crate::graph::{Direction, Node};
use hashbrown::HashMap;
use petgraph::unionfind::UnionFind;

/// A link that carries less of a flag's money joins it to nothing.
const LEAST_SHARE: f64 = 0.05;

/// One that carries so much joins it, even if another carries more.
const LARGE_SHARE: f64 = 0.25;

impl Investigation {
    /// Found at first use, which may take a moment.
    pub fn rings(&self) -> &Rings {
        self.rings.get_or_init(|| Rings::find(self))
    }
}

impl Rings {
    fn find(investigation: &Investigation) -> Self {
        let data = investigation.data();
        let mut flags = investigation.flagged_or_raised();
        flags.retain(|&node| !investigation.is_service_node(node));
        let score = |node: &Node| investigation.scoring().score(*node).max(f32::MIN);
        flags.sort_by(|a, b| score(b).total_cmp(&score(a)));
        let places: HashMap<Node, usize> =
            flags.iter().enumerate().map(|(place, &node)| (node, place)).collect();

        let mut linked = UnionFind::<usize>::new(flags.len());
        let mut first_of_finding: HashMap<u32, usize> = HashMap::new();
        let mut first_of_value: HashMap<(&str, &str), usize> = HashMap::new();
        for (place, &node) in flags.iter().enumerate() {
            // Only its best, since an account in many findings would chain them all together.
            for &finding in investigation.signals.patterns.places_of(data, node).iter().take(1) {
                linked.union(place, *first_of_finding.entry(finding).or_insert(place));
            }
            for shared in investigation.values_shared_by(node) {
                linked.union(place, *first_of_value.entry((&shared.column, &shared.value)).or_insert(place));
            }
            for other in strong_links(investigation, node, |other| places.contains_key(&other)) {
                linked.union(place, places[&other]);
            }
        }

        let mut by_root: HashMap<usize, Vec<Node>> = HashMap::new();
        flags
            .iter()
            .enumerate()
            .for_each(|(place, &node)| by_root.entry(linked.find_mut(place)).or_default().push(node));
        let mut members: Vec<Vec<Node>> = by_root.into_values().filter(|ring| ring.len() > 1).collect();
        members.sort_by_key(|ring| places[&ring[0]]);
        let numbers =
            (1..).zip(&members).flat_map(|(number, ring)| ring.iter().map(move |&node| (node, number)));
        Self { numbers: numbers.collect(), members }
    }
}

/// The flags that a node is joined to by its links. Without amounts, a link matters the more the fewer others the
/// neighbour has.
fn strong_links(investigation: &Investigation, node: Node, is_flag: impl Fn(Node) -> bool) -> Vec<Node> {
    let data = investigation.data();
    let links = [Direction::Upstream, Direction::Downstream].into_iter().flat_map(|direction| {
        data.graph
            .towards(direction)
            .of(node)
            .iter()
            .map(move |&other| (other, money_on(data, node, other, direction).map(f64::abs)))
    });
    let mut links: Vec<(Node, Option<f64>)> = links.collect();
    let whole = links.iter().map(|(_, money)| *money).sum::<Option<f64>>().filter(|&whole| whole > 0.0);
    let degree = |other: Node| data.graph.incoming().of(other).len() + data.graph.outgoing().of(other).len();
    let even_share = 1.0 / links.len() as f64;
    let share = |money: Option<f64>| money.zip(whole).map_or(even_share, |(money, whole)| money / whole);
    links.retain(|&(other, money)| is_flag(other) && (whole.is_none() || share(money) >= LEAST_SHARE));
    links.sort_by(|a, b| share(b.1).total_cmp(&share(a.1)).then(degree(a.0).cmp(&degree(b.0))));
    let strong =
        links.iter().enumerate().filter(|(rank, (_, money))| *rank == 0 || share(*money) >= LARGE_SHARE);
    strong.map(|(_, (other, _))| *other).collect()
}
