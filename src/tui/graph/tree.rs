//! The BFS tree, with size and branching for each level.

use std::ops::Range;

use hashbrown::HashSet;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::graph::walk::BfsTree;
use crate::graph::{Direction, Node};
use crate::investigate::Desk;
use crate::investigate::trace::side_name;
use crate::text::{count, counted};
use crate::tui::action::{Action, Scope};
use crate::tui::app::{App, with};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::Derived;
use crate::tui::queue;
use crate::tui::theme::{ACCENT, BORDER, FAINT, PLAIN, STRONG, WARNING};
use crate::tui::widgets::{Canvas, bar, node_spans};

/// A new tree opens as many levels as fit in about this many rows.
const OPENING_ROWS: usize = 48;
const MOST_EXPANDED: usize = 200_000;

#[derive(Default)]
pub struct State {
    grown: Derived<(Node, Direction, Option<usize>, u32), Grown>,
    /// What `expanded` and the cursor belong to.
    shape: Option<(Node, Direction, Option<usize>)>,
    expanded: HashSet<usize>,
    rows: Vec<Row>,
    cursor: Cursor,
}

struct Grown {
    tree: BfsTree,
    /// The tree's places again, with each node's children by falling score.
    by_score: Vec<usize>,
    /// For each place, how many nodes are at or below it, and how many of them are flagged.
    sizes: Vec<u32>,
    flags: Vec<u32>,
    flags_by_level: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Row {
    place: usize,
    depth: usize,
    /// Bit k says that the ancestor k levels up is not its parent's last child.
    continues: u64,
}

impl Grown {
    fn new(desk: &Desk, root: Node, direction: Direction, relation: Option<usize>) -> Self {
        let (graph, scoring) = (desk.data().graph_of(relation), desk.scoring());
        let tree = BfsTree::new(graph.towards(direction), root);
        let mut by_score: Vec<usize> = (0..tree.nodes.len()).collect();
        let score = |place: usize| scoring.score(tree.nodes[place]).max(f32::MIN);
        by_score.sort_by(|&a, &b| tree.parent(a).cmp(&tree.parent(b)).then(score(b).total_cmp(&score(a))));
        let flagged = |level: &Range<usize>| {
            tree.nodes[level.clone()].iter().filter(|&&node| scoring.is_flagged(node)).count()
        };
        let (sizes, flags) =
            (tree.subtree_sums(|_| 1), tree.subtree_sums(|node| scoring.is_flagged(node).into()));
        Self { flags_by_level: tree.levels.iter().map(flagged).collect(), tree, by_score, sizes, flags }
    }
}

impl State {
    pub fn link_under_cursor(&self) -> Option<(Node, Node)> {
        let (tree, place) = (&self.grown.fresh()?.tree, self.rows.get(self.cursor.at)?.place);
        Some((tree.nodes[place], tree.nodes[tree.parent(place)?]))
    }

    /// Expands whole levels while the rows stay within `most`; the root always.
    fn open_levels(&mut self, most: usize) {
        let levels = self.grown.latest().map_or(&[][..], |grown| &grown.tree.levels);
        let opened =
            levels.windows(2).take_while(|pair| pair[1].end <= most).last().map_or(1, |pair| pair[0].end);
        (self.expanded, self.cursor.at) = ((0..opened).collect(), 0);
        self.list_rows();
    }

    fn list_rows(&mut self) {
        self.rows.clear();
        let Some(grown) = self.grown.latest() else { return };
        let mut pending = vec![Row { place: 0, depth: 0, continues: 0 }];
        while let Some(row) = pending.pop() {
            self.rows.push(row);
            if self.expanded.contains(&row.place) {
                let child = |(index, &place): (usize, &usize)| Row {
                    place,
                    depth: row.depth + 1,
                    continues: row.continues << 1 | u64::from(index > 0),
                };
                pending.extend(
                    grown.by_score[grown.tree.children(row.place)].iter().rev().enumerate().map(child),
                );
            }
        }
    }
}

pub fn refresh(app: &mut App) {
    let (node, direction, relation) = (app.subject, app.graph.direction, app.graph.relation);
    let grow = || with(&app.desk, move |desk| Ok(Grown::new(desk, node, direction, relation)));
    let ranking = app.revision.model ^ app.desk.scoring().threshold.to_bits();
    let state = &mut app.graph.tree;
    let pointed_at = state.rows.get(state.cursor.at).map(|row| row.place);
    if state.grown.want((node, direction, relation, ranking), &app.jobs, grow) {
        // New scores only reorder the same tree, so the cursor stays with its node.
        if state.shape.replace((node, direction, relation)) == state.shape {
            state.list_rows();
            state.cursor.at = state.rows.iter().position(|row| Some(row.place) == pointed_at).unwrap_or(0);
        } else {
            state.open_levels(OPENING_ROWS);
        }
    }
}

pub fn act(app: &mut App, action: Action) {
    let state = &mut app.graph.tree;
    let Some((grown, row)) = state.grown.fresh().zip(state.rows.get(state.cursor.at).copied()) else {
        return;
    };
    let (has_children, is_open) =
        (!grown.tree.children(row.place).is_empty(), state.expanded.contains(&row.place));
    match action {
        Action::Move(motion) => state.cursor.go(motion, state.rows.len()),
        Action::Point(_, Some(at)) if at == state.cursor.at && app.graph.focus == Scope::Tree => {
            super::act(app, Action::Open)
        }
        Action::Point(_, Some(at)) => (app.graph.focus, state.cursor.at) = (Scope::Tree, at),
        Action::Right if has_children && is_open => state.cursor.at += 1,
        Action::Right | Action::Left if has_children && is_open == (action == Action::Left) => {
            if is_open {
                state.expanded.remove(&row.place)
            } else {
                state.expanded.insert(row.place)
            };
            state.list_rows();
        }
        Action::Left => {
            state.cursor.at =
                state.rows[..state.cursor.at].iter().rposition(|above| above.depth < row.depth).unwrap_or(0)
        }
        Action::ExpandAll => {
            let before = state.rows.len();
            state.open_levels(MOST_EXPANDED);
            if state.rows.len() == before {
                state.open_levels(0);
            }
        }
        _ => {}
    }
}

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect, alone: bool) {
    let (state, focused) = (&app.graph.tree, app.graph.focus == Scope::Tree);
    let levels = state.grown.latest().map_or(1, |grown| grown.tree.levels.len());
    let [tree_area, levels_area] = match alone {
        true => Layout::horizontal([Constraint::Fill(1), Constraint::Length(32)]).areas(area),
        false => Layout::vertical([
            Constraint::Fill(1),
            Constraint::Length((levels.min(200) as u16 + 3).min(area.height / 3)),
        ])
        .areas(area),
    };
    let size = state
        .grown
        .latest()
        .map(|grown| format!(" · {}", counted(grown.tree.nodes.len(), "node")))
        .unwrap_or_default();
    let name = Span::styled(format!("{} tree", side_name(app.desk.data(), app.graph.direction)), STRONG);
    let inner = canvas.panel(
        tree_area,
        Line::from(vec![name, Span::styled(size + &super::relation_name(app), FAINT)]),
        Some(Scope::Tree),
        focused,
    );
    let inner = canvas.lines(inner, queue::what_if_line(app).filter(|_| alone));
    let levels_inner = canvas.panel(levels_area, Line::styled("Levels", STRONG), None, false);
    let Some(grown) = state.grown.latest() else { return };

    // A long chain would push its rows off the right edge, so the shallowest levels on screen scroll away.
    let (window, id_width) =
        (state.cursor.window(state.rows.len(), inner.height.into()), app.queue.id_width.min(13));
    let guides = (usize::from(inner.width).saturating_sub(id_width + 11) / 2).clamp(1, 60);
    let deepest = state.rows[window].iter().map(|row| row.depth).max().unwrap_or(0);
    let cursor_depth = state.rows.get(state.cursor.at).map_or(0, |row| row.depth);
    let hidden_levels = deepest.saturating_sub(guides).min(cursor_depth.saturating_sub(1));
    canvas.list(inner, Scope::Tree, &state.cursor, state.rows.len(), focused, |index| {
        let row = state.rows[index];
        row_line(app, grown, row, guide_text(row, row.depth.saturating_sub(hidden_levels), guides), id_width)
    });
    if grown.tree.nodes.len() == 1 && !app.desk.data().graph.is_undirected() {
        canvas.placeholder(inner, "Nothing lies this way. d turns the tree around.");
    }
    canvas.footnote(
        tree_area,
        Line::styled(
            format!("level {cursor_depth} · {}/{}", count(state.cursor.at + 1), count(state.rows.len())),
            FAINT,
        ),
    );
    draw_levels(canvas, levels_inner, grown, cursor_depth);
}

/// The lines to a row's ancestors. Where there is no room for all `levels`, the innermost fold into a dotted one.
fn guide_text(row: Row, levels: usize, room: usize) -> String {
    let continues = |up: usize| row.continues.checked_shr(up as u32).unwrap_or(0) as usize & 1;
    let outer = (1..levels).rev().take(room - 1).map(|up| ["  ", "│ "][continues(up)]);
    outer.chain((levels > 0).then(|| if levels > room { "··" } else { ["└─", "├─"][continues(0)] })).collect()
}

fn row_line(app: &App, grown: &Grown, row: Row, guides: String, id_width: usize) -> Line<'static> {
    let (node, below) = (grown.tree.nodes[row.place], grown.sizes[row.place] as usize - 1);
    let is_open = app.graph.tree.expanded.contains(&row.place);
    let handle = if below == 0 {
        Span::styled(if row.depth == 0 { "  " } else { "─ " }, BORDER)
    } else {
        Span::styled(if is_open { "▾ " } else { "▸ " }, ACCENT)
    };
    let mut spans = vec![Span::styled(guides, BORDER), handle];
    spans.extend(node_spans(&app.desk, app.launch.look, node, id_width));
    let flags =
        grown.flags[row.place] - u32::from(app.desk.scoring().is_flagged(node)).min(grown.flags[row.place]);
    spans.extend((below > 0).then(|| Span::styled(format!(" +{}", count(below)), FAINT)));
    spans.extend(
        (flags > 0 && !is_open)
            .then(|| Span::styled(format!(" {} flagged", count(flags as usize)), app.launch.look.fraud())),
    );
    let is_hidden =
        grown.tree.parent(row.place).is_some_and(|parent| app.hides(node, grown.tree.nodes[parent]));
    spans.extend(is_hidden.then(|| Span::styled(" hidden", WARNING)));
    Line::from(spans)
}

fn draw_levels(canvas: &mut Canvas, area: Rect, grown: &Grown, current: usize) {
    let (levels, look) = (&grown.tree.levels, canvas.look);
    let widest = levels.iter().map(Range::len).max().unwrap_or(1) as f32;
    let line = |depth: usize| {
        let (size, flags) = (levels[depth].len(), grown.flags_by_level[depth]);
        let branching = levels
            .get(depth + 1)
            .map(|next| format!("×{:.1}", next.len() as f64 / size as f64))
            .unwrap_or_default();
        Line::from(vec![
            Span::styled(
                format!("{depth:>3} {:>7} {branching:>7} ", count(size)),
                if depth == current { STRONG } else { PLAIN },
            ),
            Span::styled(format!("{:>7} ", count(flags)), if flags > 0 { look.fraud() } else { FAINT }),
            Span::styled(bar(size as f32 / widest, usize::from(area.width).saturating_sub(28)), ACCENT),
        ])
    };
    let first = (current + 2).saturating_sub(area.height.into()).min(current);
    canvas.lines(
        area,
        [Line::styled("hop   nodes  branch flagged", FAINT)]
            .into_iter()
            .chain((first..levels.len()).map(line)),
    );
}
