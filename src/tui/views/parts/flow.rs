//! Draws a flow with box-drawing characters.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::money::has_amounts;
use crate::investigate::flow::{Flow, FlowContent, FlowItem};
use crate::text::{count, fitted_amount};
use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::theme::{ACCENT, BORDER, FAINT, STRONG, WARNING};
use crate::tui::widgets::Canvas;

/// A label's cells beside its id: the glyph, the score, and the mark of a cycle.
const LABEL_EXTRA: usize = 7;
/// Between two labels: a stub, the upright, a stub, an arrowhead and a space.
const CONNECTOR: usize = 5;
const AMOUNT: usize = 7;
const LEAST_ID: usize = 5;
const MOST_ID: usize = 13;

const UP: u8 = 1;
const DOWN: u8 = 2;
const LEFT: u8 = 4;
const RIGHT: u8 = 8;
/// By the sum of the directions in which a cell's line leaves it.
const JOINTS: [&str; 16] = [" ", "│", "│", "│", "─", "╯", "╮", "┤", "─", "╰", "╭", "├", "─", "┴", "┬", "┼"];

/// Where everything lies in a picture that may be wider than its pane.
struct FlowGrid {
    first: isize,
    id_width: usize,
    amount_width: usize,
    /// The centre shrinks to one mark where the pane is narrow.
    centre_width: usize,
    row_height: usize,
}

impl FlowGrid {
    fn new(cx: &Context, flow: &Flow, area: Rect) -> Self {
        let (first, last) = flow.extent();
        let columns = (last - first).max(1) as usize;
        let width = usize::from(area.width);
        let has_amounts = flow.items.iter().any(|item| item.amount.is_some());
        let longest = cx.ids.node_width.min(MOST_ID);
        let least = longest.min(LEAST_ID);
        let needed = |id: usize, amount: usize, named: bool| {
            columns * (id + LABEL_EXTRA + CONNECTOR + amount) + if named { id + LABEL_EXTRA } else { 1 }
        };
        let amount_width =
            if has_amounts && (needed(least, AMOUNT, false) <= width || width >= 60) { AMOUNT } else { 0 };
        let named = needed(longest.min(9), amount_width, true) <= width;
        let id_width =
            (least..=longest).rev().find(|&id| needed(id, amount_width, named) <= width).unwrap_or(least);
        let row_height = if 2 * flow.rows <= area.height.into() { 2 } else { 1 };
        Self {
            first,
            id_width,
            amount_width,
            centre_width: if named { id_width + LABEL_EXTRA } else { 1 },
            row_height,
        }
    }

    fn label_width(&self, column: isize) -> usize {
        if column == 0 { self.centre_width } else { self.id_width + LABEL_EXTRA }
    }

    fn x(&self, column: isize) -> usize {
        (self.first..column).map(|earlier| self.label_width(earlier) + CONNECTOR + self.amount_width).sum()
    }

    fn label(&self, item: &FlowItem) -> Rect {
        Rect::new(
            self.x(item.column) as u16,
            (item.row * self.row_height) as u16,
            self.label_width(item.column) as u16,
            1,
        )
    }
}

/// With ids that can still be read.
pub fn width_for_two_hops(cx: &Context) -> usize {
    let amount = if has_amounts(cx) { AMOUNT } else { 0 };
    4 * (cx.ids.node_width.min(9) + LABEL_EXTRA + CONNECTOR + amount) + 1
}

/// `cursor` is an item, and whether the pane has the focus.
pub fn draw(cx: &Context, canvas: &mut Canvas, area: Rect, flow: &Flow, cursor: Option<(usize, bool)>) {
    if flow.items.len() == 1 {
        return canvas.placeholder(area, "No links");
    }
    let grid = FlowGrid::new(cx, flow, area);
    let last = flow.extent().1;
    let whole = Rect::new(
        0,
        0,
        (grid.x(last) + grid.label_width(last)) as u16,
        ((flow.rows - 1) * grid.row_height + 1) as u16,
    );
    let mut picture = Buffer::empty(whole);
    let sheet = &mut Canvas::new(&mut picture, canvas.theme);
    draw_links(cx, sheet, flow, &grid);
    for (index, item) in flow.items.iter().enumerate() {
        sheet.line(grid.label(item), label(cx, flow, &grid, index));
    }
    let pointed_at = cursor.and_then(|(item, focused)| Some((grid.label(flow.items.get(item)?), focused)));
    pointed_at.into_iter().for_each(|(label, focused)| sheet.highlight(label, focused));

    // Centred if it fits, and otherwise scrolled to the cursor.
    let focus = pointed_at.map_or(grid.label(&flow.items[0]), |(label, _)| label);
    let scroll = (focus.x + focus.width / 2)
        .saturating_sub(area.width / 2)
        .min(whole.width.saturating_sub(area.width));
    let slack = (area.width.saturating_sub(whole.width), area.height.saturating_sub(whole.height));
    let margin = if cursor.is_some() { (slack.0 / 2, slack.1 / 2) } else { (0, 0) };
    let visible = Rect::new(scroll, 0, area.width, area.height).intersection(whole);
    let on_screen = |x: u16, y: u16| (area.x + margin.0 + x - scroll, area.y + margin.1 + y);
    for place in visible.positions() {
        canvas
            .buffer
            .cell_mut(on_screen(place.x, place.y))
            .into_iter()
            .for_each(|cell| *cell = picture[place].clone());
    }
    for (index, label) in flow
        .items
        .iter()
        .map(|item| grid.label(item).intersection(visible))
        .enumerate()
        .filter(|(_, label)| !label.is_empty())
    {
        let (x, y) = on_screen(label.x, label.y);
        canvas.targets.push((Rect { x, y, ..label }, Action::Point(Scope::Flow, Some(index))));
    }
}

fn is_hidden(cx: &Context, flow: &Flow, index: usize) -> bool {
    let link = flow.node(index).zip(flow.node(flow.items[index].parent)).filter(|_| index > 0);
    link.is_some_and(|(node, parent)| cx.selection.hides(node, parent))
}

fn label(cx: &Context, flow: &Flow, grid: &FlowGrid, index: usize) -> Line<'static> {
    let item = &flow.items[index];
    match item.content {
        FlowContent::Fold { partners, frauds } => {
            let more = Span::styled(format!("+{} more", count(partners)), ACCENT);
            let frauds = (frauds > 0).then(|| Span::styled(format!(" {}▲", count(frauds)), cx.theme.fraud()));
            Line::from_iter([more].into_iter().chain(frauds))
        }
        FlowContent::Node(_) if index == 0 && grid.centre_width == 1 => Line::styled("◆", ACCENT),
        FlowContent::Node(node) => {
            let mut spans = cx.node_spans(node, grid.id_width);
            spans.push(Span::styled(if item.closes_cycle { "↺" } else { "" }, WARNING));
            spans[1].style = if index == 0 {
                ACCENT.patch(STRONG)
            } else if is_hidden(cx, flow, index) {
                FAINT.crossed_out()
            } else {
                spans[1].style
            };
            Line::from(spans)
        }
    }
}

fn draw_links(cx: &Context, sheet: &mut Canvas, flow: &Flow, grid: &FlowGrid) {
    let whole = sheet.buffer.area;
    let directed = !cx.data().graph.is_undirected();
    let mut joints = vec![0u8; whole.area() as usize];
    let mut overlays: Vec<(u16, u16, String, Style)> = Vec::new();
    let attention = cx.explanation().map(|found| &found.attention).filter(|shares| shares.len() > 1);
    for (index, item) in flow.items.iter().enumerate().skip(1) {
        let own = grid.label(item);
        let parent = grid.label(&flow.items[item.parent]);
        let (from, mut to) = if item.column < 0 { (own, parent) } else { (parent, own) };
        to.x -= 1;
        // The upright stands near the parent, which leaves each child a stretch of its own for the amount.
        let upright = if item.column < 0 { to.x - 3 } else { from.right() + 1 };
        let mut join = |x: u16, y: u16, ways: u8| {
            joints[usize::from(y) * usize::from(whole.width) + usize::from(x)] |= ways
        };
        (from.right()..upright).for_each(|x| join(x, from.y, LEFT | RIGHT));
        (upright + 1..to.x).for_each(|x| join(x, to.y, LEFT | RIGHT));
        join(upright, from.y, LEFT);
        join(upright, to.y, RIGHT);
        for y in from.y.min(to.y)..from.y.max(to.y) {
            join(upright, y, DOWN);
            join(upright, y + 1, UP);
        }

        let (start, length) = if item.column < 0 {
            (from.right(), upright - from.right())
        } else {
            (upright + 1, to.x - upright - 2)
        };
        let is_heavy = |(shares, node): (&std::collections::BTreeMap<_, f32>, _)| {
            shares.get(&node).is_some_and(|share| share * shares.len() as f32 > 1.1)
        };
        if is_hidden(cx, flow, index) {
            overlays.push((start, own.y, "×".repeat(length.into()), WARNING));
        } else {
            let heavy = item.column == -1 && attention.zip(flow.node(index)).is_some_and(is_heavy);
            overlays
                .extend(item.only_shares_party.then(|| (start, own.y, "╌".repeat(length.into()), BORDER)));
            overlays.extend(heavy.then(|| (start, own.y, "━".repeat(length.into()), WARNING)));
            let amount =
                item.amount.filter(|_| grid.amount_width > 0).map(|amount| fitted_amount(amount, AMOUNT));
            overlays.extend(amount.map(|text| {
                (
                    start + length.saturating_sub(text.len() as u16).div_ceil(2),
                    own.y,
                    text,
                    if heavy { WARNING } else { FAINT },
                )
            }));
        }
        overlays.extend(directed.then(|| (to.x - 1, to.y, "▶".to_owned(), BORDER)));
    }
    for (cell, ways) in sheet.buffer.content.iter_mut().zip(joints).filter(|(_, ways)| *ways != 0) {
        cell.set_symbol(JOINTS[usize::from(ways)]).set_style(BORDER);
    }
    overlays.into_iter().for_each(|(x, y, text, style)| sheet.buffer.set_string(x, y, text, style));
}
