//! Where the lines and boxes of a report's neighbourhood lie, in SVG's units.

use crate::graph::{Direction, Node};
use crate::investigate::Investigation;
use crate::investigate::flow::{Flow, FlowContent, FlowOptions};
use crate::investigate::why::Explanation;
use crate::text::{count, cut_middle, number, score_text};

/// The drawing's grid, and half the width of a node's box.
const COLUMN_WIDTH: f64 = 236.0;
const ROW_HEIGHT: f64 = 34.0;
pub const HALF_BOX: f64 = 74.0;

pub struct Drawing {
    pub width: f64,
    pub height: f64,
    pub arrows: bool,
    pub links: Vec<DrawnLink>,
    pub boxes: Vec<DrawnBox>,
}

impl Drawing {
    pub fn has_dashes(&self) -> bool {
        self.links.iter().any(|link| link.is_dashed)
    }
}

pub struct DrawnLink {
    pub curve: String,
    pub thickness: f32,
    pub is_dashed: bool,
    pub amount: String,
    pub x: f64,
    pub y: f64,
    pub anchor: &'static str,
}

pub struct DrawnBox {
    pub x: f64,
    pub y: f64,
    pub text: String,
    pub title: String,
    pub class: &'static str,
    /// From 0 to 1.
    pub heat: f32,
}

pub fn draw(investigation: &Investigation, centre: Node, explanation: Option<&Explanation>) -> Drawing {
    let data = investigation.data();
    let scoring = investigation.scoring();
    let flow = Flow::new(investigation, centre, &FlowOptions { hops: 2, rows: 16, ..FlowOptions::default() });
    let (first, last) = flow.extent();
    let place = |item: usize| {
        (
            (flow.items[item].column - first) as f64 * COLUMN_WIDTH + HALF_BOX + 2.0,
            (flow.items[item].row as f64 + 0.6) * ROW_HEIGHT,
        )
    };
    let link = |index: usize| {
        let item = &flow.items[index];
        let upstream = flow.items[index].direction() == Direction::Upstream;
        let (from, to) =
            if upstream { (place(index), place(item.parent)) } else { (place(item.parent), place(index)) };
        let start = from.0 + HALF_BOX;
        let end = to.0 - HALF_BOX - 1.0;
        // The bend lies near the parent, which leaves a straight stretch for the amount.
        let bend = if upstream { end - 24.0 } else { start + 16.0 };
        let curve = format!(
            "M{start} {0}H{1}C{bend} {0} {bend} {2} {3} {2}H{end}",
            from.1,
            bend - 14.0,
            to.1,
            bend + 14.0
        );
        let attention = explanation
            .zip(flow.node(index))
            .filter(|_| item.column == -1)
            .and_then(|(found, node)| found.attention.get(&node));
        let (x, y, anchor) =
            if upstream { (start + 4.0, from.1, "start") } else { (end - 10.0, to.1, "end") };
        DrawnLink {
            curve,
            is_dashed: item.only_shares_party,
            thickness: 1.2 + 6.0 * attention.unwrap_or(&0.0),
            amount: item.amount.map(number).unwrap_or_default(),
            x,
            y: y - 5.0,
            anchor,
        }
    };
    let drawn_box = |index: usize| {
        let (x, y) = place(index);
        let (text, title, class, heat) = match flow.items[index].content {
            FlowContent::Fold { partners: hidden, .. } => {
                (format!("+{} more", count(hidden)), String::new(), "fold", 0.0)
            }
            FlowContent::Node(node) => {
                let score = scoring.score(node);
                let cycle = if flow.items[index].closes_cycle { " ↺" } else { "" };
                let text = format!(
                    "{} {} {}{cycle}",
                    investigation.known(node).glyph(),
                    cut_middle(investigation.name_of(node), 11),
                    score_text(score, 2)
                );
                (
                    text,
                    format!("{}: {}", data.id(node), investigation.standing(node)),
                    if index == 0 { "centre" } else { "node" },
                    scoring.level(score).max(0.0),
                )
            }
        };
        DrawnBox { x, y, text, title, class, heat }
    };
    Drawing {
        width: (last - first) as f64 * COLUMN_WIDTH + 2.0 * HALF_BOX + 4.0,
        height: (flow.rows as f64 + 0.2) * ROW_HEIGHT,
        arrows: !data.graph.is_undirected(),
        links: (1..flow.items.len()).map(link).collect(),
        boxes: (0..flow.items.len()).map(drawn_box).collect(),
    }
}
