//! A ledger's BFS tree, whose nodes are its entities. It opens on what is telling, and shows the rest on request.

use hashbrown::{HashMap, HashSet};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::focus::Focus;
use super::picture_pane::identity;
use super::tree_lines::TreeRow;
use crate::data::Clock;
use crate::investigate::around::{
    Branch, GraphFilter, GraphReader, Growth, LinkSummary, Neighbourhood, Thing, Way,
};
use crate::text::{count, cut, pad, printable};
use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::selection::{Revision, with};
use crate::tui::theme::{ACCENT, BORDER, FAINT, STRONG, WARNING};
use crate::tui::views::parts::guides::guide_text;
use crate::tui::views::parts::reasons::what_if_line;
use crate::tui::views::parts::things;
use crate::tui::widgets::Canvas;

/// What a new tree shows by itself.
const LEVELS: usize = 4;
const LEVEL_ROWS: usize = 30;
const OPENING_ROWS: usize = 60;
/// What one key adds.
const PAGE: usize = 20;
/// `e` opens no more branches at once than this.
const MOST_EXPANDED: usize = 200;
const LINK_WIDTH: usize = 13;
const DATES_WIDTH: usize = 13;
const NOUN_WIDTH: usize = 10;
/// A row says its kind in words if that leaves so many cells for its name.
const NAME_BEFORE_NOUN: usize = 12;

#[derive(Default)]
pub struct EntityTree {
    grown: Derived<(Thing, GraphFilter, Growth, Revision), Neighbourhood>,
    /// What the rest belongs to.
    centre: Option<Thing>,
    opened: HashMap<Thing, usize>,
    closed: HashSet<Thing>,
    rows: Vec<TreeRow>,
    cursor: Cursor,
}

impl EntityTree {
    fn branches(&self) -> &[Branch] {
        self.grown.latest_if(|(centre, ..)| Some(*centre) == self.centre).map_or(&[], |grown| &grown.branches)
    }

    /// Whether what the user has asked for is still on its way.
    pub fn is_waiting(&self) -> bool {
        self.centre.is_some()
            && self
                .grown
                .result_if(|(centre, _, growth, _)| {
                    Some(*centre) == self.centre && growth.opened == self.opened
                })
                .is_none()
    }

    /// All branches, and the one under the cursor.
    pub fn in_hand(&self) -> Option<(&[Branch], usize)> {
        Some((self.branches(), self.rows.get(self.cursor.at)?.place))
    }

    /// True if the cursor was there already.
    pub fn point_at(&mut self, row: usize) -> bool {
        std::mem::replace(&mut self.cursor.at, row) == row
    }

    fn list_rows(&mut self) {
        let branches = self.branches();
        let mut children = vec![Vec::new(); branches.len()];
        branches.iter().enumerate().skip(1).for_each(|(place, branch)| children[branch.parent].push(place));
        let mut rows = Vec::new();
        let mut pending =
            Vec::from_iter(branches.first().map(|_| TreeRow { place: 0, depth: 0, continues: 0 }));
        while let Some(row) = pending.pop() {
            rows.push(row);
            if branches[row.place].thing().is_some_and(|thing| !self.closed.contains(&thing)) {
                pending.extend(row.children(&children[row.place]));
            }
        }
        self.rows = rows;
    }

    pub fn update(&mut self, cx: &Context, jobs: &Jobs, focus: &Focus) {
        let centre = focus.centre(cx);
        if self.centre != Some(centre) {
            *self = Self { grown: std::mem::take(&mut self.grown), centre: Some(centre), ..Self::default() };
            self.list_rows();
        }
        let growth = Growth {
            levels: LEVELS,
            hops: LEVELS,
            rows: LEVEL_ROWS,
            total: OPENING_ROWS,
            opened: self.opened.clone(),
            ..Growth::default()
        };
        let filter = focus.filter.clone();
        let pointed_at =
            self.in_hand().filter(|(all, at)| all[*at].thing().is_some()).map(|(all, at)| identity(all, at));
        let has_arrived =
            self.grown.want((centre, filter.clone(), growth.clone(), cx.revision), jobs, || {
                with(cx.investigation, move |investigation| {
                    let reader = GraphReader::new(investigation, &filter);
                    let mut around = reader.neighbourhood(centre, &growth);
                    reader.add_repeats(&mut around);
                    Ok(around)
                })
            });
        if has_arrived {
            self.list_rows();
            // A fold's row goes to the first of what it held.
            let same =
                self.rows.iter().position(|row| Some(identity(self.branches(), row.place)) == pointed_at);
            self.cursor.at = same.unwrap_or(self.cursor.at).min(self.rows.len().saturating_sub(1));
        }
    }

    fn is_open(&self, row: usize) -> bool {
        self.rows.get(row + 1).is_some_and(|next| next.depth > self.rows[row].depth)
    }

    pub fn act(&mut self, action: Action) {
        let Some((all, place)) = self.in_hand() else { return };
        let (thing, parent, unshown) =
            (all[place].thing(), all[all[place].parent].thing(), all[place].unshown);
        let at = self.cursor.at;
        let is_first = |row: &TreeRow| all[row.place].thing() == thing && !all[row.place].is_repeat;
        let first_row = self.rows.iter().position(is_first).filter(|_| all[place].is_repeat);
        match (action, thing) {
            (Action::Move(motion), _) => self.cursor.go(motion, self.rows.len()),
            (Action::Right, _) if let Some(row) = first_row => self.cursor.at = row,
            (Action::Right | Action::Open, None) => parent.into_iter().for_each(|parent| self.open(parent)),
            (Action::Right, Some(thing)) if self.closed.remove(&thing) => {}
            (Action::Right, Some(thing)) if unshown > 0 => self.open(thing),
            (Action::Right, _) if self.is_open(at) => self.cursor.at += 1,
            (Action::Left, Some(thing)) if self.is_open(at) => _ = self.closed.insert(thing),
            (Action::Left, _) => {
                let depth = self.rows[at].depth;
                self.cursor.at = self.rows[..at].iter().rposition(|above| above.depth < depth).unwrap_or(0);
            }
            (Action::ExpandAll, _) => self.expand_all(),
            _ => {}
        }
        self.list_rows();
    }

    /// Each further request shows as many again.
    fn open(&mut self, thing: Thing) {
        let shown = self.opened.entry(thing).or_default();
        *shown += PAGE.max(*shown);
    }

    /// Opens all that is no crowd by one more level; or, if that has been done, returns to the first shape.
    fn expand_all(&mut self) {
        let has_more = self.branches().iter().filter(|branch| branch.unshown > 0).filter_map(Branch::summary);
        let things =
            Vec::from_iter(has_more.filter(|summary| !summary.tally.is_crowd).map(|summary| summary.thing));
        if self.closed.is_empty() && (things.is_empty() || things.len() > MOST_EXPANDED) {
            self.opened.clear();
        } else {
            things.into_iter().take(MOST_EXPANDED).for_each(|thing| self.open(thing));
        }
        self.closed.clear();
    }

    pub fn draw(
        &self,
        cx: &Context,
        canvas: &mut Canvas,
        area: Rect,
        focus: &Focus,
        focused: bool,
        is_alone: bool,
    ) {
        let filter = if is_alone { focus.describe(cx) } else { String::new() };
        let title = Line::from(vec![Span::styled("BFS tree", STRONG), Span::styled(filter, FAINT)]);
        let inner = canvas.panel(area, title, Some(Scope::Tree), focused);
        let inner = canvas.lines(inner, what_if_line(cx).filter(|_| is_alone));
        let Some(depth) = self.rows.get(self.cursor.at).map(|row| row.depth) else {
            return canvas.placeholder(inner, "Finding the entities…");
        };
        let place = format!("level {depth} · {}/{}", count(self.cursor.at + 1), count(self.rows.len()));
        canvas.footnote(area, Line::styled(place, FAINT));
        let clock = cx.data().ledger().and_then(|ledger| ledger.times.as_ref()).map(|(clock, _)| *clock);
        canvas.list(inner, Scope::Tree, &self.cursor, self.rows.len(), focused, |index| {
            let branch = &self.branches()[self.rows[index].place];
            // All that a transfer names has met in that one transfer.
            let is_of_transfer = matches!(self.branches()[branch.parent].thing(), Some(Thing::Transfer(_)));
            let link = branch
                .link
                .as_ref()
                .filter(|_| !is_of_transfer)
                .map(|link| link_line(cx, link, clock))
                .unwrap_or_default();
            let room = usize::from(inner.width).saturating_sub(link.width());
            let mut line = self.line(cx, index, room, inner.width.into(), &focus.marks);
            line.push_span(" ".repeat(room.saturating_sub(line.width())));
            line.extend(link);
            line
        });
    }

    /// `width` is what its link leaves of the pane's.
    fn line(
        &self,
        cx: &Context,
        index: usize,
        width: usize,
        pane_width: usize,
        marks: &[Thing],
    ) -> Line<'static> {
        let row = self.rows[index];
        let branch = &self.branches()[row.place];
        let is_closed = branch.thing().is_some_and(|thing| self.closed.contains(&thing));
        let handle = match () {
            _ if branch.is_repeat => Span::styled("↩ ", WARNING),
            _ if self.is_open(index) => Span::styled("▾ ", ACCENT),
            _ if is_closed || branch.unshown > 0 || branch.thing().is_none() => Span::styled("▸ ", ACCENT),
            _ => Span::styled(if row.depth == 0 { "  " } else { "─ " }, BORDER),
        };
        let mut spans = vec![
            Span::styled(guide_text(row.continues, row.depth, (pane_width / 10).max(2)), BORDER),
            handle,
        ];
        let Some(summary) = branch.summary() else {
            return Line::from([spans, things::label(cx, branch, 0, marks)].concat());
        };
        spans.push(things::glyph(cx, summary));
        let mut after = things::badges(cx, summary);
        let is_shared = matches!(summary.thing, Thing::Value { .. })
            && summary.tally.users > 1
            && !summary.tally.is_crowd;
        after
            .splice(..0, is_shared.then(|| Span::styled(format!(" {}●", count(summary.tally.users)), FAINT)));
        let node = |branch: &Branch| branch.thing()?.node(cx.data());
        let ends = node(branch).zip(node(&self.branches()[branch.parent])).filter(|_| row.depth > 0);
        after.extend(
            ends.filter(|&(own, parent)| cx.selection.hides(own, parent))
                .map(|_| Span::styled(" hidden", WARNING)),
        );
        let noun = Span::styled(cut(&summary.noun, NOUN_WIDTH) + " ", FAINT);
        let mut taken = spans.iter().chain(&after).map(Span::width).sum::<usize>();
        // Among accounts alone, the word would say nothing.
        if summary.noun != "account"
            && taken + noun.width() + summary.name.len().min(NAME_BEFORE_NOUN) <= width
        {
            taken += noun.width();
            spans.push(noun);
        }
        spans.push(Span::styled(
            cx.ids.short(&summary.name, width.saturating_sub(taken).clamp(8, 30)),
            things::name_style(summary, marks),
        ));
        Line::from([spans, after].concat())
    }
}

/// `→ 812 EUR   3 Mar–9 Mar` for money, and `×3` with the dates for use.
fn link_line(cx: &Context, link: &LinkSummary, clock: Option<Clock>) -> Line<'static> {
    let (arrow, sum) = match (link.way, &link.sums) {
        (Way::Out, [paid, _]) => ("→ ", paid.as_str()),
        (Way::In, [_, received]) => ("← ", received.as_str()),
        (Way::Both, _) => ("⇄ ", ""),
        (Way::Neither, _) => ("", ""),
    };
    let times = format!("×{}", count(link.transfers));
    let fitting =
        [sum, &link.label, &times].into_iter().find(|text| !text.is_empty() && text.len() + 3 <= LINK_WIDTH);
    let what = printable(&format!("{arrow}{}", fitting.unwrap_or_default())).into_owned();
    let dates = clock.zip(link.times).map(|(clock, times)| clock.show_span(times, cx.investigation.now()));
    Line::from(vec![
        Span::styled(format!(" {what} "), if link.way == Way::Neither { FAINT } else { STRONG }),
        Span::styled(dates.map(|dates| pad(&dates, DATES_WIDTH)).unwrap_or_default(), FAINT),
    ])
}
