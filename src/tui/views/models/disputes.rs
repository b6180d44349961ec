//! The rows on which two runs disagree most.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::choice::RunChoice;
use crate::data::Label;
use crate::investigate::Column;
use crate::investigate::by_class::Rows;
use crate::investigate::disagreement::{Disagreement, DisputedRow};
use crate::text::{count, cut, fine_score, pad, score_text};
use crate::tui::action::{Action, Scope, View};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::Message;
use crate::tui::runs::RunInfo;
use crate::tui::selection::with;
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG, WARNING};
use crate::tui::widgets::{Canvas, bar};

const LABELS: [Label; 3] = [Label::FRAUD, Label::HONEST, Label::UNKNOWN];
/// From this width each score has a bar, and the counts stand beside the rows.
const WIDE: u16 = 130;
const BAR_WIDTH: usize = 10;

/// The runs, their thresholds, the rows that are wanted, and the data's generation.
type Comparison = ([u32; 2], [f32; 2], Rows, u32);

pub struct Disputes {
    runs: [u32; 2],
    wants_all_rows: bool,
    /// Also by the number of verdicts.
    found: Derived<(Comparison, usize), Disagreement>,
    cursor: Cursor,
}

impl Disputes {
    /// The run under the cursor against its partner. The error is for the user.
    pub fn new(choice: &RunChoice, cx: &Context, own: &RunInfo) -> Result<Self, String> {
        match choice.partner(cx) {
            _ if own.threshold().is_none() => {
                Err(format!("Run {} has not finished, so it has no scores", own.run.id))
            }
            None => Err("There is no other finished run to compare this one with".to_owned()),
            Some(other) => Ok(Self {
                runs: [own.run.id, other.run.id],
                wants_all_rows: false,
                found: Derived::default(),
                cursor: Cursor::default(),
            }),
        }
    }

    fn infos<'a>(&self, cx: &Context<'a>) -> Option<[&'a RunInfo; 2]> {
        Some([cx.runs.get(self.runs[0])?, cx.runs.get(self.runs[1])?])
    }

    fn comparison(&self, choice: &RunChoice, cx: &Context) -> Option<Comparison> {
        let [first, second] = self.infos(cx)?.map(|info| choice.threshold(cx, info));
        let rows = if self.wants_all_rows { Rows::All } else { Rows::HeldOut };
        Some((self.runs, [first?, second?], rows, cx.investigation.generation))
    }

    fn found(&self, choice: &RunChoice, cx: &Context) -> Option<&anyhow::Result<Disagreement>> {
        self.found.result_if(|(own, _)| Some(*own) == self.comparison(choice, cx))
    }

    pub fn act(&mut self, action: Action, choice: &RunChoice, cx: &Context) -> Option<Message> {
        let disputed = &self.found(choice, cx)?.as_ref().ok()?.disputed;
        let length = disputed.len();
        match action {
            Action::Move(motion) => self.cursor.go(motion, length),
            Action::Point(Scope::Disputes, Some(row)) if row != self.cursor.at => self.cursor.at = row,
            Action::Open | Action::Point(Scope::Disputes, Some(_)) => {
                return Some(Message::VisitIn(View::Queue, disputed.get(self.cursor.at)?.node));
            }
            Action::ToggleAll => {
                self.wants_all_rows = !self.wants_all_rows;
                self.cursor.at = 0;
            }
            _ => {}
        }
        None
    }

    pub fn update(&mut self, choice: &RunChoice, cx: &Context, jobs: &Jobs) {
        let Some((infos, comparison)) = self.infos(cx).zip(self.comparison(choice, cx)) else { return };
        let (_, thresholds, rows, _) = comparison;
        self.found.want((comparison, cx.investigation.verdict_index.history.len()), jobs, || {
            let runs = infos.map(|info| info.run.clone());
            with(cx.investigation, move |investigation| {
                Disagreement::new(investigation, runs, thresholds, rows)
            })
        });
    }

    pub fn draw(&self, choice: &RunChoice, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let Some((infos, (_, thresholds, ..))) = self.infos(cx).zip(self.comparison(choice, cx)) else {
            return canvas.placeholder(area, "One of the two runs is gone.");
        };
        let found = self.found(choice, cx);
        let [first, second] = infos.map(|info| format!("run {} ({})", info.run.id, cut(&info.name(), 14)));
        let mut title = Line::from(Span::styled(format!("Where {first} and {second} disagree"), STRONG));
        if let Some(Ok(found)) = found {
            title.push_span(Span::styled(format!(" · {}", found.rows.name()), ACCENT));
        }
        let inner = canvas.panel(area, title, Some(Scope::Disputes), true);
        let found = match found {
            Some(Ok(found)) => found,
            Some(Err(error)) => return canvas.placeholder(inner, &format!("{error:#}")),
            None => return canvas.placeholder(inner, "Scoring with both runs…"),
        };
        let [first, second] =
            [0, 1].map(|run| format!("run {} from {}", self.runs[run], fine_score(thresholds[run])));
        canvas.footnote(area, Line::styled(format!("● flagged: by {first}, by {second}"), FAINT));

        let is_wide = area.width >= WIDE;
        let [counts, list] = match is_wide {
            true => Layout::horizontal([Constraint::Length(48), Constraint::Fill(1)]).spacing(2).areas(inner),
            false => Layout::vertical([Constraint::Length(4), Constraint::Fill(1)]).areas(inner),
        };
        canvas.lines(counts, self.count_lines(found, cx));
        self.draw_list(found, thresholds, cx, canvas, list, if is_wide { BAR_WIDTH } else { 0 });
    }

    fn count_lines(&self, found: &Disagreement, cx: &Context) -> Vec<Line<'static>> {
        let line = |name: &str, cell: &dyn Fn(Label) -> String| {
            let cells =
                LABELS.map(|label| Span::styled(format!("{:>11}", cell(label)), cx.theme.label(label)));
            Line::from_iter([Span::styled(pad(name, 14), FAINT)].into_iter().chain(cells))
        };
        let counts = |name: &str, [first, second]: [usize; 2]| {
            line(name, &|label| count(found.counts[first][second][label.index()]))
        };
        vec![
            line("flagged by", &|label| format!("{} {}", label.glyph(), cx.data().label_name(label))),
            counts(&format!("run {} alone", self.runs[0]), [1, 0]),
            counts(&format!("run {} alone", self.runs[1]), [0, 1]),
            counts("both", [1, 1]),
            counts("neither", [0, 0]),
        ]
    }

    fn draw_list(
        &self,
        found: &Disagreement,
        thresholds: [f32; 2],
        cx: &Context,
        canvas: &mut Canvas,
        area: Rect,
        bar_width: usize,
    ) {
        if found.disputed.is_empty() {
            return canvas.placeholder(area, "Both runs give each of these rows the same score.");
        }
        let id_width = cx.ids.node_width.clamp(12, 18);
        let has_periods = cx.data().timeline.as_ref().is_some_and(|timeline| timeline.names.len() > 1);
        let when = match Column::built_in(cx.investigation).contains(&Column::Time) {
            true => Some(Column::Time),
            false => has_periods.then_some(Column::Step),
        };
        let [first, second] = self.runs.map(|run| pad(&format!("  run {run}"), 9 + bar_width));
        let when_name = when.map(|column| column.name(cx.investigation)).unwrap_or_default();
        let heading =
            format!("{} {:11}{first}{second}{:12}{when_name}", pad(cx.noun(), id_width), "label", "split");
        let rows = canvas.lines(area, [Line::styled(heading, STRONG)]);
        canvas.list(rows, Scope::Disputes, &self.cursor, found.disputed.len(), true, |index| {
            let DisputedRow { node, scores, roles } = found.disputed[index];
            let label = cx.investigation.label_for_models(node);
            let score = |run: usize| {
                let (flag, style) =
                    if scores[run] >= thresholds[run] { ("●", WARNING) } else { (" ", PLAIN) };
                let text = format!("{flag} {} {}  ", score_text(scores[run], 3), bar(scores[run], bar_width));
                Span::styled(text, style)
            };
            let split = if roles[0] == roles[1] {
                roles[0].to_string()
            } else {
                format!("{}/{}", roles[0], roles[1])
            };
            Line::from(vec![
                Span::styled(pad(&cx.id(node, id_width), id_width + 1), PLAIN),
                Span::styled(
                    format!("{} {:9}", label.glyph(), cx.data().label_name(label)),
                    cx.theme.label(label),
                ),
                score(0),
                score(1),
                Span::styled(pad(&split, 12), FAINT),
                Span::styled(
                    when.map(|column| column.show(cx.investigation, node)).unwrap_or_default(),
                    FAINT,
                ),
            ])
        });
    }
}
