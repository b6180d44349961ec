//! A small graph, laid out in columns. The graph view, funds, patterns and the reports all draw one of these.

mod layout;
mod money;

pub use layout::{Layout, Place};
pub use money::AccountItem;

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
}

impl<Item> Diagram<Item> {
    /// Each item stands in the column that is given with it. The diagram takes `rows`, unless a column needs more.
    pub fn new(items: Vec<(Item, usize)>, links: Vec<DiagramLink>, rows: usize) -> Self {
        let (items, columns): (Vec<Item>, Vec<usize>) = items.into_iter().unzip();
        let layout = Layout::new(&columns, &Vec::from_iter(links.iter().map(|link| link.ends)), rows);
        Self { items, links, layout }
    }
}
