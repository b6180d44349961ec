//! The lines of a BFS tree, and the table of its levels.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::investigate::trees::{RankedTree, money_on};
use crate::text::{count, fitted_amount};
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, BORDER, FAINT, PLAIN, STRONG, WARNING};
use crate::tui::widgets::{Canvas, bar};

const AMOUNT_WIDTH: usize = 8;

#[derive(Clone, Copy)]
pub struct TreeRow {
    pub place: usize,
    pub depth: usize,
    /// Bit k says that the ancestor k levels up is not its parent's last child.
    pub continues: u64,
}

impl TreeRow {
    /// The rows of its children, the last first.
    pub fn children(self, places: &[usize]) -> impl Iterator<Item = Self> {
        places.iter().rev().enumerate().map(move |(index, &place)| Self {
            place,
            depth: self.depth + 1,
            continues: self.continues << 1 | u64::from(index > 0),
        })
    }
}

pub fn row_line(
    cx: &Context,
    grown: &RankedTree,
    row: TreeRow,
    is_open: bool,
    guides: String,
    (id_width, width): (usize, usize),
) -> Line<'static> {
    let node = grown.tree.nodes[row.place];
    let below = grown.sizes[row.place] as usize - 1;
    let handle = match below {
        0 => Span::styled(if row.depth == 0 { "  " } else { "─ " }, BORDER),
        _ => Span::styled(if is_open { "▾ " } else { "▸ " }, ACCENT),
    };
    let mut spans = vec![Span::styled(guides, BORDER), handle];
    spans.extend(cx.node_spans(node, id_width));
    let flags = grown.flags[row.place].saturating_sub(cx.investigation.scoring().is_flagged(node).into());
    spans.extend((below > 0).then(|| Span::styled(format!(" +{}", count(below)), FAINT)));
    let flagged = Span::styled(format!(" {} flagged", count(flags as usize)), cx.theme.fraud());
    let fits = spans.iter().map(Span::width).sum::<usize>() + flagged.width() <= width;
    let flagged = if fits { flagged } else { flagged.content(format!(" {}!", count(flags as usize))) };
    spans.extend((flags > 0 && !is_open).then_some(flagged));
    let is_hidden =
        grown.tree.parent(row.place).is_some_and(|parent| cx.selection.hides(node, grown.tree.nodes[parent]));
    spans.extend(is_hidden.then(|| Span::styled(" hidden", WARNING)));
    Line::from(spans)
}

/// The cells that `money_line` takes.
pub fn money_width(cx: &Context) -> usize {
    (AMOUNT_WIDTH + 1) * usize::from(cx.data().amount_attribute.is_some())
}

/// The money that went between a node and its parent.
pub fn money_line(cx: &Context, grown: &RankedTree, place: usize) -> Line<'static> {
    let parent = grown.tree.parent(place).map(|parent| grown.tree.nodes[parent]);
    let amount =
        parent.and_then(|parent| money_on(cx.data(), parent, grown.tree.nodes[place], grown.direction));
    let amount = amount.map(|amount| fitted_amount(amount, AMOUNT_WIDTH)).unwrap_or_default();
    Line::styled(format!(" {amount:>AMOUNT_WIDTH$}"), STRONG)
}

pub fn draw_levels(canvas: &mut Canvas, area: Rect, grown: &RankedTree, current: usize) {
    let levels = &grown.tree.levels;
    let theme = canvas.theme;
    let widest = levels.iter().map(Range::len).max().unwrap_or(1) as f32;
    let line = |depth: usize| {
        let size = levels[depth].len();
        let flags = grown.flags_by_level[depth];
        let branching = levels
            .get(depth + 1)
            .map(|next| format!("×{:.1}", next.len() as f64 / size as f64))
            .unwrap_or_default();
        Line::from(vec![
            Span::styled(
                format!("{depth:>3} {:>7} {branching:>7} ", count(size)),
                if depth == current { STRONG } else { PLAIN },
            ),
            Span::styled(format!("{:>7} ", count(flags)), if flags > 0 { theme.fraud() } else { FAINT }),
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
