//! The first tab of the details: enough of everything to decide most alerts. On a ledger, money comes first.

use std::cell::Cell;

use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::text::{Line, Span};

use super::data::data;
use super::links::links;
use super::parties::{PartySummary, parties_of};
use super::summary::{fact_lines, standing_lines, transfer_line};
use crate::data::{Ledger, TransferId};
use crate::graph::Node;
use crate::investigate::around::Thing;
use crate::text::{count, pad};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::selection::{Revision, with};
use crate::tui::theme::{FAINT, HEADING, STRONG};
use crate::tui::views::parts::money::{amount_of, amount_width, short_time, side_line};
use crate::tui::views::parts::picture::{Picture, PictureRequest};
use crate::tui::views::parts::reasons::{Wording, reason_lines};
use crate::tui::views::parts::trace::{exposure_line, shapes_line};
use crate::tui::widgets::{Canvas, paragraph};

const MOST_PICTURE_ROWS: u16 = 12;
const MOST_FOLD_ROWS: usize = 6;
/// From this height, sections have a blank line between them.
const ROOMY: u16 = 30;

#[derive(Default)]
pub struct MainTab {
    picture: Derived<(PictureRequest, Revision), Option<Picture>>,
    parties: Derived<(Node, Revision, usize), Vec<PartySummary>>,
    /// The room that there was for them when last drawn.
    picture_size: Cell<Size>,
    bins: Cell<usize>,
}

/// Exactly so many lines, so that what follows stays put from one case to the next.
fn exactly(
    height: usize,
    lines: impl IntoIterator<Item = Line<'static>>,
) -> impl Iterator<Item = Line<'static>> {
    lines.into_iter().chain(std::iter::repeat_with(Line::default)).take(height)
}

/// Leaves out a reason that would be cut off. The lines that carry one on begin with blanks.
fn whole_sentences(mut lines: Vec<Line<'static>>, height: usize) -> Vec<Line<'static>> {
    let begins_reason = |line: &Line| line.spans.first().is_none_or(|lead| !lead.content.trim().is_empty());
    if lines.len() > height {
        let end = lines[..=height].iter().rposition(begins_reason).filter(|&end| end > 0);
        lines.truncate(end.unwrap_or(height));
        lines.last_mut().filter(|_| end.is_none()).into_iter().for_each(|cut| cut.push_span("…"));
    }
    lines
}

fn heading(text: impl Into<String>, is_roomy: bool) -> impl Iterator<Item = Line<'static>> {
    is_roomy.then(Line::default).into_iter().chain([Line::styled(text.into(), HEADING)])
}

impl MainTab {
    pub fn update(&mut self, cx: &Context, jobs: &Jobs) {
        let node = cx.subject();
        if self.picture_size.get().height > 0 {
            let request =
                PictureRequest::around(cx, Thing::of_node(cx.data(), node), self.picture_size.get());
            self.picture.want((request.clone(), cx.revision), jobs, || {
                with(cx.investigation, move |investigation| Ok(Picture::new(investigation, &request)))
            });
        }
        let bins = self.bins.get();
        if bins > 0 {
            self.parties.want((node, cx.revision, bins), jobs, || {
                with(cx.investigation, move |investigation| Ok(parties_of(investigation, node, bins)))
            });
        }
    }

    pub fn picture(&self, cx: &Context) -> Option<&Picture> {
        self.picture.latest_if(|(request, _)| request.centre.node(cx.data()) == Some(cx.subject()))?.as_ref()
    }

    fn parties(&self, cx: &Context) -> &[PartySummary] {
        self.parties.latest_if(|(node, ..)| *node == cx.subject()).map_or(&[], Vec::as_slice)
    }

    pub fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect, fold: &[Node], wording: Wording) {
        let width = usize::from(area.width);
        let is_roomy = area.height >= ROOMY;
        let mut lines =
            Vec::from_iter(cx.data().transfer_ledger().map(|ledger| transfer_line(cx, ledger, width)));
        lines.extend(standing_lines(cx, width));
        if let Some(ledger) = cx.data().account_ledger() {
            let sides =
                self.parties(cx).iter().flat_map(|party| [("In ", &party.received), ("Out", &party.sent)]);
            lines.extend(exactly(2, sides.map(|(name, side)| side_line(cx, ledger, name, side))));
        }
        if cx.data().ledger().is_none() || is_roomy {
            lines.extend(fact_lines(cx, width));
            lines.push(shapes_line(cx));
        }
        lines.extend(heading("Why", is_roomy && cx.data().ledger().is_none()));
        let reasons = match cx.selection.explanation() {
            None => vec![Line::styled("…", FAINT)],
            Some(Err(error)) => paragraph(&error.to_string(), width, FAINT).collect(),
            Some(Ok(found)) => reason_lines(cx, found, width, wording),
        };
        // A ledger needs room for its parties.
        let least = if cx.data().ledger().is_some() { 3 } else { 5 };
        let height = (usize::from(area.height) / 4).clamp(least, 12);
        lines.extend(exactly(height, whole_sentences(reasons, height)));
        let mut rest = canvas.lines(area, lines);

        if let Some(ledger) = cx.data().ledger() {
            rest = self.draw_parties(cx, canvas, rest, ledger, is_roomy);
            rest = canvas.lines(rest, fold_lines(cx, ledger, fold, is_roomy));
        }
        let sides = if cx.data().graph.is_undirected() { 1 } else { 2 };
        // While the trace is on its way, the ledger's kind says whether to keep room for it.
        let has_kinds = cx.data().transfer_ledger().is_some_and(|ledger| ledger.accounts_have_kinds);
        let has_exposure = cx.selection.trace().map_or(!has_kinds, |trace| !trace.sides.is_empty());
        if has_exposure && usize::from(rest.height) > sides + usize::from(is_roomy) {
            let exposures = cx.selection.trace().into_iter().flat_map(|trace| &trace.sides);
            let exposures = exactly(sides, exposures.map(|side| exposure_line(cx, side, width)));
            rest = canvas.lines(rest, heading("Exposure to known fraud", is_roomy).chain(exposures));
        }
        if rest.height > 2 {
            let rest = canvas.lines(rest, heading("Around it", is_roomy));
            self.draw_picture(cx, canvas, rest, is_roomy);
        } else {
            self.picture_size.set(Size::ZERO);
        }
    }

    /// Returns the area below them.
    fn draw_parties(
        &self,
        cx: &Context,
        canvas: &mut Canvas,
        area: Rect,
        ledger: &Ledger,
        is_roomy: bool,
    ) -> Rect {
        let number = if cx.data().account_ledger().is_some() { 1 } else { 2 };
        let height = match area.height / number {
            _ if is_roomy => 6,
            4.. => 4,
            room => room.max(2),
        };
        self.bins.set(area.width.into());
        let [own, below] =
            Layout::vertical([Constraint::Length(height * number), Constraint::Fill(1)]).areas(area);
        let places = Layout::vertical((0..number).map(|_| Constraint::Length(height))).split(own);
        for (party, &place) in
            self.parties(cx).iter().zip(places.iter()).filter(|(_, place)| place.height > 1)
        {
            let place = canvas.lines(place, is_roomy.then(Line::default));
            party.draw(cx, canvas, place, ledger);
        }
        below
    }

    fn draw_picture(&self, cx: &Context, canvas: &mut Canvas, area: Rect, is_roomy: bool) {
        let rows = if is_roomy { area.height.min(MOST_PICTURE_ROWS) } else { area.height };
        self.picture_size.set(Size::new(area.width, rows));
        let Some(picture) = self.picture(cx) else { return };
        let [top, below] =
            Layout::vertical([Constraint::Length(picture.height()), Constraint::Fill(1)]).areas(area);
        picture.draw(cx, canvas, top, None, &[]);
        if below.height < 4 {
            return;
        }
        // What room is left goes to an account's transfers, or else to the features.
        let below = canvas.lines(below, [Line::default()]);
        if cx.data().account_ledger().is_some() {
            canvas.lines(below, links(cx, area.width.into()).lines());
        } else {
            canvas.lines(below, heading("Features", false).chain(data(cx, area.width.into(), false).lines()));
        }
    }
}

fn fold_lines(cx: &Context, ledger: &Ledger, fold: &[Node], is_roomy: bool) -> Vec<Line<'static>> {
    if fold.is_empty() {
        return Vec::new();
    }
    let line = |&node: &Node| {
        let transfer = TransferId::of_node(node);
        let time = ledger.time(transfer).map(|time| short_time(cx, ledger.clock(), time)).unwrap_or_default();
        let cells = amount_width(ledger);
        Line::from(vec![
            cx.score_span(node),
            Span::styled(format!(" {} ", pad(&time, 12)), FAINT),
            Span::styled(format!("{:>cells$} ", amount_of(ledger, transfer, cells)), STRONG),
            Span::raw(cx.parties(ledger, transfer, 16).join(" → ")),
        ])
    };
    let title = heading(format!("{} alerts in this row; o lists them", count(fold.len())), is_roomy);
    title.chain(fold.iter().take(MOST_FOLD_ROWS).map(line)).collect()
}
