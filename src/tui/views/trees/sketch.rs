//! A BFS tree drawn from its root down, with as much of it as a terminal's dots can show.

use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::canvas;

use crate::graph::{Direction, Node};
use crate::investigate::Investigation;
use crate::investigate::trees::RankedTree;
use crate::text::{count, counted};
use crate::tui::context::Context;
use crate::tui::theme::FAINT;
use crate::tui::widgets::Canvas;

/// Branches closer together than this share of the width would be drawn on the same dots.
const FINEST: f64 = 1.0 / 240.0;
/// Below a level with more nodes, the picture would be one blot.
const MOST_ON_A_LEVEL: usize = 60;
const MOST_LEVELS: usize = 60;

pub struct Sketch {
    pub root: Node,
    size: usize,
    branching: f64,
    flags: usize,
    /// The number of nodes on each level.
    levels: Vec<usize>,
    pub drawn_depth: usize,
    /// From the parent's place to the child's, both between 0 and 1, and the parent's level.
    edges: Vec<(f64, f64, usize)>,
}

impl Sketch {
    pub fn new(investigation: &Investigation, root: Node, direction: Direction) -> Self {
        let grown = RankedTree::new(investigation, root, direction, None);
        let levels: Vec<usize> = grown.tree.levels.iter().map(|level| level.len()).collect();
        let first_crowded = levels.iter().position(|&size| size > MOST_ON_A_LEVEL);
        let drawn_depth = first_crowded.unwrap_or(levels.len() - 1).min(MOST_LEVELS);
        let mut edges = Vec::new();
        // A place in the tree, its level, and where its stretch of the width begins and how long it is.
        let mut pending = vec![(0, 0, 0.0, 1.0)];
        while let Some((place, level, start, width)) = pending.pop() {
            let weight = |child: usize| f64::from(grown.sizes[child]).sqrt();
            let total: f64 = grown.children(place).iter().map(|&child| weight(child)).sum();
            let mut left: f64 = start;
            let mut last_drawn = f64::MIN;
            for &child in grown.children(place).iter().filter(|_| level < drawn_depth) {
                let own = width * weight(child) / total;
                let middle = left + own / 2.0;
                if middle - last_drawn >= FINEST {
                    edges.push((start + width / 2.0, middle, level));
                    pending.push((child, level + 1, left, own));
                    last_drawn = middle;
                }
                left += own;
            }
        }
        Self {
            root,
            size: grown.tree.nodes.len(),
            branching: grown.branching(),
            flags: grown.flags[0] as usize,
            levels,
            drawn_depth,
            edges,
        }
    }

    fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    pub fn title(&self, cx: &Context, width: u16) -> Line<'static> {
        Line::from(cx.node_spans(self.root, cx.ids.node_width.min(usize::from(width).saturating_sub(10))))
    }

    /// `41 nodes, 7 deep`.
    pub fn caption(&self) -> Line<'static> {
        Line::styled(format!("{}, {} deep", counted(self.size, "node"), count(self.depth())), FAINT)
    }

    pub fn figures(&self, cx: &Context) -> [Line<'static>; 2] {
        let mut first = self.caption();
        first.spans.push(Span::raw(format!(", branching {:.1}", self.branching)));
        first.spans.extend(
            (self.flags > 0)
                .then(|| Span::styled(format!(", {} flagged", count(self.flags)), cx.theme.fraud())),
        );
        let levels = Vec::from_iter(self.levels.iter().take(MOST_LEVELS).map(|&size| count(size)));
        let cut = if self.drawn_depth < self.depth() {
            format!("drawn to level {}; ", self.drawn_depth)
        } else {
            String::new()
        };
        [first, Line::styled(format!("{cut}nodes in each level: {}", levels.join(" ")), FAINT)]
    }

    /// The area's height stands for `depth` levels, so that two trees can share one scale.
    pub fn draw(&self, cx: &Context, sheet: &mut Canvas, area: Rect, depth: usize) {
        let color = cx.theme.label(cx.investigation.known(self.root)).fg.unwrap_or(Color::Reset);
        let bottom = -(depth.clamp(1, MOST_LEVELS) as f64);
        let picture = canvas::Canvas::default()
            .marker(Marker::Braille)
            .x_bounds([0.0, 1.0])
            .y_bounds([bottom, 0.0])
            .paint(|painter| {
                for &(from, to, level) in &self.edges {
                    painter.draw(&canvas::Line::new(from, -(level as f64), to, -(level as f64) - 1.0, color));
                }
                painter.print(0.5, 0.0, Span::styled(cx.investigation.known(self.root).glyph(), color));
            });
        sheet.widget(area, picture);
    }
}
