//! A BFS tree drawn from its root down, with as much of it as a terminal's dots can show.

use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::canvas;

use super::legend::{class_glyph, class_span, class_style};
use crate::data::Label;
use crate::graph::Node;
use crate::graph::walk::BfsTree;
use crate::investigate::Investigation;
use crate::investigate::by_class::Class;
use crate::investigate::by_class::trees::{MOST_NODES, Measure};
use crate::text::{count, counted};
use crate::tui::context::Context;
use crate::tui::theme::FAINT;
use crate::tui::widgets::Canvas;

/// Branches closer together than this share of the width would be drawn on the same dots.
const FINEST: f64 = 1.0 / 240.0;
/// Below a level with more nodes, the picture would be one blot.
const MOST_ON_A_LEVEL: usize = 60;
const MOST_LEVELS: usize = 60;
/// All nodes are marked while each has so many cells to itself. Past that only fraud is, and the lines take the colours.
const ROOMY: usize = 6;
/// Where marks fall on one cell, the later of these shows.
const MARKS: [Class; 4] = [
    Class::Labelled(Label::UNKNOWN),
    Class::Labelled(Label::HONEST),
    Class::Flagged,
    Class::Labelled(Label::FRAUD),
];

pub struct Sketch {
    pub root: Node,
    pub size: usize,
    branching: f32,
    /// How many of the nodes below the root have each of the `MARKS`.
    marked: [usize; 4],
    /// The number of nodes on each level.
    levels: Vec<usize>,
    pub drawn_depth: usize,
    points: Vec<Point>,
}

/// A node that is drawn. Places across are between 0 and 1.
struct Point {
    mark: Class,
    level: usize,
    across: f64,
    parent_across: f64,
}

/// What is known of a node, or else whether it is flagged.
fn mark_of(investigation: &Investigation, node: Node) -> Class {
    match investigation.known(node) {
        Label::UNKNOWN if investigation.scoring().is_flagged(node) => Class::Flagged,
        label => Class::Labelled(label),
    }
}

impl Sketch {
    pub fn new(investigation: &Investigation, tree: &BfsTree) -> Self {
        let levels: Vec<usize> = tree.levels.iter().map(|level| level.len()).collect();
        let first_crowded = levels.iter().position(|&size| size > MOST_ON_A_LEVEL);
        let drawn_depth = first_crowded.unwrap_or(levels.len() - 1).min(MOST_LEVELS);
        let marks = Vec::from_iter(tree.nodes.iter().map(|&node| mark_of(investigation, node)));
        // Each leaf that is drawn gets the same share of the width.
        let mut leaves = vec![0.0f64; tree.levels[drawn_depth].end];
        for place in (0..leaves.len()).rev() {
            leaves[place] = leaves[place].max(1.0);
            tree.parent(place).into_iter().for_each(|parent| leaves[parent] += leaves[place]);
        }
        let mut points = vec![Point { mark: marks[0], level: 0, across: 0.5, parent_across: 0.5 }];
        // A place in the tree, its level, and where its stretch of the width begins and how long it is.
        let mut pending = vec![(0, 0, 0.0, 1.0)];
        while let Some((place, level, start, width)) = pending.pop() {
            let mut left: f64 = start;
            let mut last_drawn = f64::MIN;
            for child in tree.children(place).filter(|_| level < drawn_depth) {
                let own = width * leaves[child] / leaves[place];
                let across = left + own / 2.0;
                if across - last_drawn >= FINEST {
                    let parent_across = start + width / 2.0;
                    points.push(Point { mark: marks[child], level: level + 1, across, parent_across });
                    pending.push((child, level + 1, left, own));
                    last_drawn = across;
                }
                left += own;
            }
        }
        Self {
            root: tree.nodes[0],
            size: tree.nodes.len(),
            branching: Measure::Branching.of(tree),
            marked: MARKS.map(|mark| marks[1..].iter().filter(|&&own| own == mark).count()),
            levels,
            drawn_depth,
            points,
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
        let bound = if self.size == MOST_NODES { "≥" } else { "" };
        Line::styled(
            format!("{bound}{}, {bound}{} deep", counted(self.size, "node"), count(self.depth())),
            FAINT,
        )
    }

    pub fn figures(&self, cx: &Context) -> [Line<'static>; 3] {
        let mut first = self.caption();
        first.extend((self.size > 1).then(|| Span::raw(format!(", branching {:.1}", self.branching))));
        let marked = MARKS.into_iter().zip(self.marked).rev().filter(|(_, nodes)| *nodes > 0);
        let marked =
            marked.flat_map(|(mark, nodes)| [class_span(cx, mark), format!(" {}  ", count(nodes)).into()]);
        let levels = Vec::from_iter(self.levels.iter().take(MOST_LEVELS).map(|&size| count(size)));
        let cut = if self.drawn_depth < self.depth() {
            format!("drawn to level {}; ", self.drawn_depth)
        } else {
            String::new()
        };
        [
            first,
            Line::from_iter(marked),
            Line::styled(format!("{cut}nodes in each level: {}", levels.join(" ")), FAINT),
        ]
    }

    pub fn legend(cx: &Context) -> Line<'static> {
        Line::from_iter(MARKS.into_iter().rev().flat_map(|mark| [class_span(cx, mark), "  ".into()]))
    }

    /// The area's height stands for `depth` levels, so that two trees can share one scale.
    pub fn draw(&self, cx: &Context, sheet: &mut Canvas, area: Rect, depth: usize) {
        if area.is_empty() {
            return;
        }
        let [width, height] = [area.width, area.height].map(f64::from);
        // In cells from the top left. Lines run between the middles of cells, where the marks are.
        let cell = |across: f64, level: usize| {
            ((across * (width - 1.0)).round(), (level as f64 / depth.max(1) as f64 * (height - 1.0)).round())
        };
        let is_roomy = self.points.len() * ROOMY <= area.area() as usize && depth < area.height.into();
        let paint = |painter: &mut canvas::Context| {
            for point in &self.points[1..] {
                let from = cell(point.parent_across, point.level - 1);
                let to = cell(point.across, point.level);
                let style = if is_roomy { FAINT } else { class_style(cx.theme, point.mark) };
                painter.draw(&canvas::Line::new(
                    from.0,
                    -from.1,
                    to.0,
                    -to.1,
                    style.fg.unwrap_or(Color::Reset),
                ));
            }
        };
        let picture = canvas::Canvas::default()
            .marker(Marker::Braille)
            .x_bounds([-0.25, width - 0.75])
            .y_bounds([0.625 - height, 0.375]);
        sheet.widget(area, picture.paint(paint));

        // On a level with more nodes than cells, marks of fraud would cover it whole, however rare it is.
        let is_marked = |point: &&Point| {
            let has_cell = self.levels[point.level] <= area.width.into();
            has_cell && (is_roomy || point.mark == Class::Labelled(Label::FRAUD))
        };
        let of_mark = |mark: Class| self.points[1..].iter().filter(move |point| point.mark == mark);
        let marked = MARKS.into_iter().flat_map(of_mark).filter(is_marked);
        for point in marked.chain(&self.points[..1]) {
            let (x, y) = cell(point.across, point.level);
            let place = Rect::new(area.x + x as u16, area.y + y as u16, 1, 1).intersection(area);
            sheet.line(place, Line::styled(class_glyph(point.mark), class_style(cx.theme, point.mark)));
        }
    }
}
