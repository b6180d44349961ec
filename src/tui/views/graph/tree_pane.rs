//! A graph's BFS tree from the subject, whose branches open and close.

use hashbrown::HashSet;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::tree_lines::{TreeRow, draw_levels, money_line, money_width, row_line};
use crate::graph::{Direction, Node};
use crate::investigate::trace::side_name;
use crate::investigate::trees::RankedTree;
use crate::text::{count, counted};
use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::selection::with;
use crate::tui::theme::{FAINT, STRONG};
use crate::tui::views::parts::guides::guide_text;
use crate::tui::views::parts::reasons::what_if_line;
use crate::tui::widgets::Canvas;

/// A new tree opens as many levels as fit in about this many rows.
const OPENING_ROWS: usize = 48;
const MOST_EXPANDED: usize = 200_000;
const LEVELS_WIDTH: u16 = 32;

/// The root, the direction and the relation.
type TreeKey = (Node, Direction, Option<usize>);

pub struct TreePane {
    direction: Direction,
    /// The subject at which the user chose that direction.
    turned_at: Option<Node>,
    /// Also by the model's revision and the bits of the threshold. New rows do not change a tree that is being read.
    grown: Derived<(TreeKey, u32, u32), RankedTree>,
    /// What `expanded` and the cursor belong to.
    shape: Option<TreeKey>,
    expanded: HashSet<Node>,
    rows: Vec<TreeRow>,
    cursor: Cursor,
}

impl Default for TreePane {
    fn default() -> Self {
        Self {
            direction: Direction::Downstream,
            turned_at: None,
            grown: Derived::default(),
            shape: None,
            expanded: HashSet::new(),
            rows: Vec::new(),
            cursor: Cursor::default(),
        }
    }
}

impl TreePane {
    pub fn forget_nodes(&mut self) {
        *self = Self { direction: self.direction, ..Self::default() };
    }

    pub fn turn_around(&mut self, cx: &Context) {
        self.direction = self.shown_direction(cx).reversed();
        self.turned_at = Some(cx.subject());
    }

    /// A subject that has links only the other way opens on those.
    fn shown_direction(&self, cx: &Context) -> Direction {
        let has_links = |direction| !cx.data().graph.towards(direction).of(cx.subject()).is_empty();
        let other = self.direction.reversed();
        let is_chosen = self.turned_at == Some(cx.subject());
        if !is_chosen && !has_links(self.direction) && has_links(other) { other } else { self.direction }
    }

    /// True if the cursor was there already.
    pub fn point_at(&mut self, row: usize) -> bool {
        std::mem::replace(&mut self.cursor.at, row) == row
    }

    /// Keys can come faster than frames, and they must not act on the last subject's tree.
    fn current(&self, cx: &Context) -> Option<&RankedTree> {
        self.grown.latest_if(|((root, direction, _), ..)| {
            *root == cx.subject() && *direction == self.shown_direction(cx)
        })
    }

    pub fn link_under_cursor(&self, cx: &Context) -> Option<(Node, Node)> {
        let tree = &self.current(cx)?.tree;
        let place = self.rows.get(self.cursor.at)?.place;
        Some((tree.nodes[place], tree.nodes[tree.parent(place)?]))
    }

    /// Expands whole levels while the rows stay within `most`; the root always.
    fn open_levels(&mut self, most: usize) {
        let Some(RankedTree { tree, .. }) = self.grown.latest() else { return };
        let opened = tree
            .levels
            .windows(2)
            .take_while(|pair| pair[1].end <= most)
            .last()
            .map_or(1, |pair| pair[0].end);
        self.expanded = tree.nodes[..opened].iter().copied().collect();
        self.cursor.at = 0;
        self.list_rows();
    }

    fn list_rows(&mut self) {
        self.rows.clear();
        let Some(grown) = self.grown.latest() else { return };
        let mut pending = vec![TreeRow { place: 0, depth: 0, continues: 0 }];
        while let Some(row) = pending.pop() {
            self.rows.push(row);
            if self.expanded.contains(&grown.tree.nodes[row.place]) {
                pending.extend(row.children(grown.children(row.place)));
            }
        }
    }

    fn node_at(&self, row: usize) -> Option<Node> {
        Some(self.grown.latest()?.tree.nodes[self.rows.get(row)?.place])
    }

    pub fn update(&mut self, cx: &Context, jobs: &Jobs, relation: Option<usize>) {
        let root = cx.subject();
        let direction = self.shown_direction(cx);
        let key =
            ((root, direction, relation), cx.revision.model, cx.investigation.scoring().threshold.to_bits());
        let pointed_at = self.node_at(self.cursor.at);
        if !self.grown.want(key, jobs, || {
            with(cx.investigation, move |investigation| {
                Ok(RankedTree::new(investigation, root, direction, relation))
            })
        }) {
            return;
        }
        let shape = self.grown.latest_key().map(|(shape, ..)| *shape);
        if std::mem::replace(&mut self.shape, shape) == shape {
            // New scores only reorder the tree, so the cursor stays with its node.
            self.list_rows();
            self.cursor.at = (0..self.rows.len()).find(|&row| self.node_at(row) == pointed_at).unwrap_or(0);
        } else {
            self.rows.clear();
            self.open_levels(OPENING_ROWS);
        }
    }

    pub fn act(&mut self, action: Action, cx: &Context) {
        let Some((grown, &row)) = self.current(cx).zip(self.rows.get(self.cursor.at)) else { return };
        let node = grown.tree.nodes[row.place];
        let has_children = !grown.children(row.place).is_empty();
        let is_open = has_children && self.expanded.contains(&node);
        match action {
            Action::Move(motion) => self.cursor.go(motion, self.rows.len()),
            Action::Right if is_open => self.cursor.at += 1,
            Action::Right if has_children => {
                self.expanded.insert(node);
                self.list_rows();
            }
            Action::Left if is_open => {
                self.expanded.remove(&node);
                self.list_rows();
            }
            Action::Left => {
                self.cursor.at =
                    self.rows[..self.cursor.at].iter().rposition(|above| above.depth < row.depth).unwrap_or(0)
            }
            Action::ExpandAll => {
                let before = self.rows.len();
                self.open_levels(MOST_EXPANDED);
                if self.rows.len() == before {
                    self.open_levels(0);
                }
            }
            _ => {}
        }
    }

    pub fn draw(
        &self,
        cx: &Context,
        canvas: &mut Canvas,
        area: Rect,
        relation: &str,
        focused: bool,
        is_alone: bool,
    ) {
        let grown = self.grown.latest();
        let levels = grown.map_or(1, |grown| grown.tree.levels.len());
        // Amounts need the width more than the table of levels does.
        let layout = if is_alone && money_width(cx) == 0 {
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(LEVELS_WIDTH)])
        } else {
            Layout::vertical([
                Constraint::Fill(1),
                Constraint::Length((levels.min(200) as u16 + 3).min(area.height * 3 / 10)),
            ])
        };
        let [tree_area, levels_area] = layout.areas(area);
        let size =
            grown.map(|grown| format!(" · {}", counted(grown.tree.nodes.len(), "node"))).unwrap_or_default();
        let name = Span::styled(format!("{} tree", side_name(cx.data(), self.shown_direction(cx))), STRONG);
        let title = Line::from(vec![name, Span::styled(size + relation, FAINT)]);
        let inner = canvas.panel(tree_area, title, Some(Scope::Tree), focused);
        let inner = canvas.lines(inner, what_if_line(cx).filter(|_| is_alone));
        let levels_inner = canvas.panel(levels_area, Line::styled("Levels", STRONG), None, false);
        let Some(grown) = grown else { return };

        let depth = self.rows.get(self.cursor.at).map_or(0, |row| row.depth);
        self.draw_rows(cx, canvas, inner, grown, depth, focused);
        if grown.tree.nodes.len() == 1 && !cx.data().graph.is_undirected() {
            canvas.placeholder(inner, "There are no links in this direction. Press d for the other one.");
        }
        let place = format!("level {depth} · {}/{}", count(self.cursor.at + 1), count(self.rows.len()));
        canvas.footnote(tree_area, Line::styled(place, FAINT));
        draw_levels(canvas, levels_inner, grown, depth);
    }

    fn draw_rows(
        &self,
        cx: &Context,
        canvas: &mut Canvas,
        area: Rect,
        grown: &RankedTree,
        cursor_depth: usize,
        focused: bool,
    ) {
        let [branches, money] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(money_width(cx) as u16)]).areas(area);
        let id_width = cx.ids.node_width.min(if branches.width < 40 { 11 } else { 13 });
        // A long chain would push its rows off the right edge, so the shallowest levels on screen scroll away.
        let window = self.cursor.window(self.rows.len(), area.height.into());
        let guides = (usize::from(branches.width).saturating_sub(id_width + 11) / 2).clamp(1, 60);
        let deepest = self.rows[window.clone()].iter().map(|row| row.depth).max().unwrap_or(0);
        let hidden_levels = deepest.saturating_sub(guides).min(cursor_depth.saturating_sub(1));
        canvas.lines(money, self.rows[window.clone()].iter().map(|row| money_line(cx, grown, row.place)));
        canvas.list(branches, Scope::Tree, &self.cursor, self.rows.len(), focused, |index| {
            let row = self.rows[index];
            let is_open = self.expanded.contains(&grown.tree.nodes[row.place]);
            row_line(
                cx,
                grown,
                row,
                is_open,
                guide_text(row.continues, row.depth.saturating_sub(hidden_levels), guides),
                (id_width, branches.width.into()),
            )
        });
        canvas.highlight(
            crate::tui::widgets::row(money, self.cursor.at.saturating_sub(window.start) as u16),
            focused,
        );
    }
}
