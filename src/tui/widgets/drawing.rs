//! Draws a diagram with box-drawing characters.
//!
//! Between two columns lies a gutter. The links that share an end run along one upright there, and each upright has a
//! lane. Lines that only cross are not joined. Where that is not enough, each upright has the tint of its own node's line.

use std::collections::BTreeMap;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::Canvas;
use super::gutter::{End, Gutter, Step};
use crate::investigate::diagram::{Diagram, Place};
use crate::tui::theme::{BORDER, FAINT, TINTS};

const UP: u8 = 1;
const DOWN: u8 = 2;
const LEFT: u8 = 4;
const RIGHT: u8 = 8;
/// Marks a cell in which a link turns.
const TURN: u8 = 16;
/// By the sum of the directions in which a cell's line leaves it.
const JOINTS: [&str; 16] = [" ", "│", "│", "│", "─", "╯", "╮", "┤", "─", "╰", "╭", "├", "─", "┴", "┬", "┼"];

/// Where everything lies, in a picture that may be larger than its pane.
pub struct Drawing {
    pub width: u16,
    pub height: u16,
    /// For each item.
    pub labels: Vec<Rect>,
    cells: BTreeMap<(u16, u16), u8>,
    tints: BTreeMap<(u16, u16), usize>,
    /// For each link, its cells, and the texts that lie on them.
    paths: Vec<Vec<Position>>,
    texts: Vec<(usize, Position, String)>,
}

impl Drawing {
    /// `widths` are those of the items' labels.
    pub fn new<Item>(diagram: &Diagram<Item>, widths: &[usize]) -> Self {
        let layout = &diagram.layout;
        let mut drawing = Self {
            width: 0,
            height: layout.rows as u16,
            labels: vec![Rect::default(); layout.places.len()],
            cells: BTreeMap::new(),
            tints: BTreeMap::new(),
            paths: vec![Vec::new(); layout.routes.len()],
            texts: Vec::new(),
        };
        let before_all = Gutter::new(steps(diagram, 0));
        if !before_all.steps.is_empty() {
            drawing.add_gutter(diagram, &before_all, 0, |_| 0);
        }
        for column in 0..layout.columns {
            let items = || layout.places.iter().enumerate().filter(|(_, place)| place.column == column);
            let x = drawing.width;
            items().for_each(|(item, place)| {
                drawing.labels[item] = Rect::new(x, place.row as u16, widths[item] as u16, 1)
            });
            let label_ends =
                BTreeMap::from_iter(items().map(|(item, place)| (place.row, x + widths[item] as u16 + 1)));
            let start = label_ends.values().copied().max().unwrap_or(x + 1);
            drawing.width = start - 1;
            let gutter = Gutter::new(steps(diagram, column + 1));
            if !gutter.steps.is_empty() {
                drawing.add_gutter(diagram, &gutter, start, |row| label_ends.get(&row).copied().unwrap_or(x));
            }
        }
        // A link that returns has room for its label on its own row, so no gutter needs to be wider for it.
        for (link, route) in layout.routes.iter().enumerate().filter(|(_, route)| route.returns) {
            let below_payee = drawing.labels[diagram.links[link].ends[1]].x + 2;
            let place = Position::new(below_payee, route.places[1].row as u16);
            drawing.texts.push((link, place, diagram.links[link].label.clone()));
        }
        drawing
    }

    /// `line_start` gives the cell at which a row's line begins, which lies left of the gutter's own `start`.
    fn add_gutter<Item>(
        &mut self,
        diagram: &Diagram<Item>,
        gutter: &Gutter,
        start: u16,
        line_start: impl Fn(usize) -> u16,
    ) {
        let has_label = |link: usize| {
            diagram.layout.routes[link].returns
                || self.texts.iter().any(|(own, _, text)| *own == link && *text == diagram.links[link].label)
        };
        let labels = gutter.labelled_ends(|link| !diagram.links[link].label.is_empty() && !has_label(link));
        let label_width = |is_right: bool| {
            let own = labels.iter().filter(|(_, end)| end.is_right == is_right);
            own.map(|&(link, _)| diagram.links[link].label.width() as u16).max().unwrap_or(0)
        };
        let first_lane = start + 1 + label_width(false);
        let lane_width = if gutter.lanes <= 3 { 2 } else { 1 };
        let after_lanes = first_lane + (gutter.lanes as u16 - 1) * lane_width + 1;
        let last = after_lanes + label_width(true).max(1);
        let is_tangled = gutter.is_tangled();
        let mut owners = gutter.owner_of.clone();
        owners.sort_by_key(|end| end.row);
        owners.dedup();
        for ((step, &lane), &owner) in gutter.steps.iter().zip(&gutter.lane_of).zip(&gutter.owner_of) {
            let upright = first_lane + lane as u16 * lane_width;
            let [from, to] = step.ends.map(|end| end.row);
            let mut owned = Vec::from_iter((from.min(to)..=from.max(to)).map(|row| (upright, row as u16)));
            for end in step.ends {
                let (cells, way) = match end.is_right {
                    true => (upright + 1..last + 1 + u16::from(!end.is_item), RIGHT),
                    false => (line_start(end.row)..upright, LEFT),
                };
                owned.extend(cells.clone().filter(|_| end == owner).map(|x| (x, end.row as u16)));
                cells.for_each(|x| self.join(step.link, x, end.row, LEFT | RIGHT));
                self.join(step.link, upright, end.row, way | TURN);
            }
            for row in from.min(to)..from.max(to) {
                self.join(step.link, upright, row, DOWN);
                self.join(step.link, upright, row + 1, UP);
            }
            if let Some(tint) = owners.iter().position(|&own| own == owner).filter(|_| is_tangled) {
                // An upright keeps its tint where another's line passes it.
                owned.into_iter().for_each(|cell| match cell.0 == upright {
                    true => _ = self.tints.insert(cell, tint),
                    false => _ = self.tints.entry(cell).or_insert(tint),
                });
            }
        }
        let at = |x: u16, end: End| Position::new(x, end.row as u16);
        for (link, end, points_right) in gutter.arrows() {
            let x = if end.is_right { last } else { line_start(end.row) };
            self.texts.push((link, at(x, end), if points_right { "▶" } else { "◀" }.to_owned()));
        }
        for (link, end) in labels {
            let label = &diagram.links[link].label;
            let x = if end.is_right { last } else { first_lane } - label.width() as u16;
            self.texts.push((link, at(x, end), label.clone()));
        }
        let leads_on = gutter.steps.iter().flat_map(|step| step.ends).any(|end| end.is_right);
        self.width = if leads_on { last + 2 } else { after_lanes };
    }

    fn join(&mut self, link: usize, x: u16, row: usize, ways: u8) {
        *self.cells.entry((x, row as u16)).or_default() |= ways;
        self.paths[link].push(Position::new(x, row as u16));
    }

    /// Centred if it fits, and otherwise scrolled to the item `focus`. `style_of` marks some links.
    /// Gives the place on the screen of each label that can be seen.
    pub fn draw(
        &self,
        canvas: &mut Canvas,
        area: Rect,
        focus: usize,
        label: impl Fn(usize) -> Line<'static>,
        style_of: impl Fn(usize) -> Option<Style>,
    ) -> Vec<(usize, Rect)> {
        let whole = Rect::new(0, 0, self.width, self.height);
        let mut picture = Buffer::empty(whole);
        for (&place, &ways) in &self.cells {
            let style = self.tints.get(&place).map_or(BORDER, |tint| TINTS[tint % TINTS.len()]);
            let only_crosses = ways == UP | DOWN | LEFT | RIGHT;
            let symbol = if only_crosses { "│" } else { JOINTS[usize::from(ways & !TURN)] };
            picture.cell_mut(place).into_iter().for_each(|cell| _ = cell.set_symbol(symbol).set_style(style));
        }
        for (link, path) in self.paths.iter().enumerate() {
            let Some(style) = style_of(link) else { continue };
            path.iter().for_each(|&place| picture.set_style(Rect::new(place.x, place.y, 1, 1), style));
        }
        let focus = self.labels.get(focus).copied().unwrap_or_default();
        let scroll = |middle: u16, room: u16, size: u16| {
            middle.saturating_sub(room / 2).min(size.saturating_sub(room))
        };
        let corner = Position::new(
            scroll(focus.x + focus.width / 2, area.width, whole.width),
            scroll(focus.y, area.height, whole.height),
        );
        let visible = Rect::new(corner.x, corner.y, area.width, area.height).intersection(whole);
        let sheet = &mut Canvas::new(&mut picture, canvas.theme);
        for (link, place, text) in &self.texts {
            let cells = Rect::new(place.x, place.y, text.width() as u16, 1);
            // A part of a sum would read as another sum.
            if visible.intersection(cells) == cells {
                sheet.line(cells, Line::styled(text.clone(), style_of(*link).unwrap_or(FAINT)));
            }
        }
        self.labels.iter().enumerate().for_each(|(item, &place)| sheet.line(place, label(item)));

        let margin = ((area.width - visible.width) / 2, (area.height - visible.height) / 2);
        let on_screen = |x: u16, y: u16| (area.x + margin.0 + x - corner.x, area.y + margin.1 + y - corner.y);
        for place in visible.positions() {
            canvas
                .buffer
                .cell_mut(on_screen(place.x, place.y))
                .into_iter()
                .for_each(|cell| *cell = picture[place].clone());
        }
        let seen = self.labels.iter().map(|label| label.intersection(visible)).enumerate();
        let moved = |(item, label): (usize, Rect)| {
            let (x, y) = on_screen(label.x, label.y);
            (item, Rect { x, y, ..label })
        };
        seen.filter(|(_, label)| !label.is_empty()).map(moved).collect()
    }
}

/// The parts of the links that run in the gutter left of a column.
fn steps<Item>(diagram: &Diagram<Item>, column: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    for (link, route) in diagram.layout.routes.iter().enumerate() {
        let places = &route.places;
        let end = |index: usize| {
            let Place { column: own, row } = places[index];
            End { is_right: own == column, row, is_item: index == 0 || index + 1 == places.len() }
        };
        let [first, last] = diagram.links[link].arrows;
        let [start, finish] = [places[0], places[places.len() - 1]].map(|place| place.column);
        let runs_back = (first && start < finish) || (last && finish < start) || route.returns;
        for index in (1..places.len()).filter(|&index| route.gutter_before(index) == column) {
            let arrows = [first && index == 1, last && index + 1 == places.len()];
            steps.push(Step { link, ends: [end(index - 1), end(index)], arrows, runs_back });
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::investigate::diagram::DiagramLink;
    use crate::tui::theme::Theme;

    fn drawn(items: &[(&'static str, usize)], links: &[([usize; 2], &str)]) -> Vec<String> {
        let link = |&(ends, label): &([usize; 2], &str)| DiagramLink {
            ends,
            arrows: [false, true],
            label: label.to_owned(),
            ..DiagramLink::default()
        };
        let diagram = Diagram::new(items.to_vec(), links.iter().map(link).collect(), 3);
        let drawing = Drawing::new(&diagram, &vec![1; items.len()]);
        let mut buffer = Buffer::empty(Rect::new(0, 0, drawing.width, drawing.height));
        let area = buffer.area;
        let canvas = &mut Canvas::new(&mut buffer, Theme::default());
        drawing.draw(canvas, area, 0, |item| diagram.items[item].into(), |_| None);
        let rows = buffer.content.chunks(area.width.into());
        rows.map(|row| row.iter().map(|cell| cell.symbol()).collect()).collect()
    }

    #[test]
    fn branches_that_meet_again_are_drawn_as_meeting_with_their_amounts_and_arrows() {
        let links = [([0, 1], "70"), ([0, 2], "30"), ([1, 3], "69"), ([2, 3], "29")];
        let rows = drawn(&[("a", 0), ("b", 1), ("c", 1), ("d", 2)], &links);
        assert_eq!(rows, ["   ╭70▶ b ─69╮    ", "a ─┤         ├─▶ d", "   ╰30▶ c ─29╯    "]);
    }

    #[test]
    fn a_link_that_closes_a_cycle_returns_on_a_row_of_its_own_with_its_sum() {
        let rows = drawn(&[("a", 0), ("b", 1), ("c", 2)], &[([0, 1], "70"), ([1, 2], "69"), ([2, 0], "68")]);
        assert_eq!(rows, [" ╭─▶ a ──70▶ b ──69▶ c ─╮", " ╰─◀───68──◀───────◀────╯"]);
    }
}
