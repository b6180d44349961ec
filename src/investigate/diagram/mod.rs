//! A small graph, laid out in columns. The graph view, funds, patterns and the reports all draw one of these.

mod layout;
mod money;

use hashbrown::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::data::TransferId;

pub use layout::{Layout, Place, Route};
pub use money::AccountItem;

/// One row in so many may go to a link that closes a cycle.
const ROWS_FOR_A_RETURN: usize = 4;

pub struct Diagram<Item> {
    pub items: Vec<Item>,
    pub links: Vec<DiagramLink>,
    pub layout: Layout,
}

#[derive(Clone, Debug, Default)]
pub struct DiagramLink {
    /// Places among the items.
    pub ends: [usize; 2],
    /// Whether an arrow points at each end.
    pub arrows: [bool; 2],
    /// A few cells, such as an amount.
    pub label: String,
    /// From 0 to 1: its money, or its attention, against the largest.
    pub strength: f32,
    /// The first and the last transfer, where it stands for payments.
    pub span: Option<[TransferId; 2]>,
}

impl DiagramLink {
    /// The ends in the order of its arrow, if it has just one.
    fn one_way(&self) -> Option<[usize; 2]> {
        let [first, second] = self.ends;
        match self.arrows {
            [false, true] => Some([first, second]),
            [true, false] => Some([second, first]),
            _ => None,
        }
    }
}

impl<Item> Diagram<Item> {
    /// Each item stands in the column that is given with it. The diagram takes `rows`, unless a column needs more.
    pub fn new(items: Vec<(Item, usize)>, mut links: Vec<DiagramLink>, rows: usize) -> Self {
        let (items, columns): (Vec<Item>, Vec<usize>) = items.into_iter().unzip();
        let mut returns = closing_cycles(&links, &columns);
        returns.truncate(rows.div_ceil(ROWS_FOR_A_RETURN));
        for &place in &returns {
            let link = &mut links[place];
            link.ends = link.one_way().unwrap_or(link.ends);
            link.arrows = [false, true];
        }
        let ends = Vec::from_iter(links.iter().map(|link| link.ends));
        Self { layout: Layout::new(&columns, &ends, &returns, rows), items, links }
    }
}

/// The places of the links that lie on a cycle and do not run to the right, the strongest first.
fn closing_cycles(links: &[DiagramLink], columns: &[usize]) -> Vec<usize> {
    let graph = DiGraphMap::<usize, ()>::from_edges(
        links.iter().filter_map(DiagramLink::one_way).map(<(_, _)>::from),
    );
    let mut component_of = HashMap::new();
    for (number, component) in kosaraju_scc(&graph).into_iter().enumerate() {
        component_of.extend(component.into_iter().map(|item| (item, number)));
    }
    let closes =
        |[from, to]: [usize; 2]| columns[to] <= columns[from] && component_of[&from] == component_of[&to];
    let mut places =
        Vec::from_iter((0..links.len()).filter(|&place| links[place].one_way().is_some_and(closes)));
    places.sort_by(|&a, &b| links[b].strength.total_cmp(&links[a].strength));
    places
}
