//! The header with the tabs, and the bar of hints and messages.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::text::{counted, cut};
use crate::tui::action::{Action, Scope, View};
use crate::tui::context::Context;
use crate::tui::keys::{self, Binding};
use crate::tui::theme::{ACCENT, FAINT, HEADING, PLAIN, SELECTED, STRONG, WARNING};
use crate::tui::views::training_status;
use crate::tui::widgets::{Canvas, wrap};
use crate::workspace::DataSource;

/// Shown until the next key.
pub struct StatusMessage {
    pub text: String,
    pub is_warning: bool,
}

pub struct HeaderAndFooter<'a> {
    pub view: View,
    /// Its tab, where it has no number.
    pub title: &'static str,
    pub scopes: Vec<Scope>,
    pub status: Option<&'a StatusMessage>,
    /// What following the data is busy with, and how far it is.
    pub activity: Option<(String, f64)>,
    pub is_unreadable: bool,
    pub unread_files: usize,
    pub unsaved: usize,
}

/// Where the header is too narrow, its parts go from the last of these back.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Importance {
    Always,
    Warning,
    State,
    LatestTime,
    TabNames,
    Model,
    Size,
    Device,
}

impl HeaderAndFooter<'_> {
    /// Returns the area that is left for the view.
    pub fn draw(&self, cx: &Context, canvas: &mut Canvas, screen: Rect) -> Rect {
        let width = usize::from(screen.width).saturating_sub(2);
        let message = self.status.map(|status| wrap(&status.text, width)).unwrap_or_default();
        let bar_height = Constraint::Length(message.len().clamp(1, 8) as u16);
        let [header, body, bar] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1), bar_height]).areas(screen);
        self.draw_header(cx, canvas, header);
        match self.status {
            Some(status) => {
                let style = if status.is_warning { WARNING } else { canvas.theme.honest() };
                canvas.lines(bar, message.into_iter().map(|line| Line::styled(format!(" {line}"), style)));
            }
            None => self.draw_hints(cx, canvas, bar),
        }
        body
    }

    fn header_parts(&self, cx: &Context, width: usize) -> Vec<(Importance, Span<'static>)> {
        use Importance::*;
        let investigation = cx.investigation;
        let data = cx.data();
        let part = |importance, text: Option<String>, style| Some((importance, Span::styled(text?, style)));
        let latest = data
            .any_ledger()
            .filter(|ledger| ledger.times.is_some())
            .and_then(|ledger| Some(format!(" · to {}", ledger.clock().show(ledger.time_range()?.1))));
        let unmatched = Some(investigation.verdict_index.unmatched.len()).filter(|&unmatched| unmatched > 0);
        let (state, state_style) = self.state(cx);
        let parts = [
            part(Always, Some(" txlens ".to_owned()), HEADING),
            part(Always, Some(cut(&data.name, if width < 110 { 12 } else { 28 })), STRONG),
            part(Always, data.synthetic.then(|| " synthetic".to_owned()), WARNING),
            part(
                Always,
                investigation
                    .opened
                    .options
                    .transient
                    .as_of
                    .as_ref()
                    .map(|time| format!(" as of {}", cut(time, 19))),
                WARNING,
            ),
            part(Size, Some(format!(" · {}", counted(data.node_count(), cx.noun()))), FAINT),
            part(LatestTime, latest, FAINT),
            part(State, state.map(|state| format!(" {state}")), state_style),
            part(Model, Some(format!(" · {}", cut(&investigation.scoring().name(), 32))), PLAIN),
            part(Device, Some(format!(" · {}", investigation.device_name())), FAINT),
            part(
                Warning,
                cx.drift.and_then(|drift| drift.warning()).map(|text| format!(" · {text}")),
                WARNING.patch(STRONG),
            ),
            part(
                Warning,
                (self.unread_files > 0)
                    .then(|| format!(" · {} not read", counted(self.unread_files, "file"))),
                WARNING,
            ),
            part(
                Warning,
                unmatched.map(|count| format!(" · {} unmatched", counted(count, "verdict"))),
                WARNING,
            ),
        ];
        parts.into_iter().flatten().collect()
    }

    fn state(&self, cx: &Context) -> (Option<String>, ratatui::style::Style) {
        let opened = &cx.investigation.opened;
        match &self.activity {
            Some((stage, share)) if *share > 0.0 => {
                (Some(format!("○ {} {:.0}%", cut(stage, 26).to_lowercase(), (100.0 * share).floor())), ACCENT)
            }
            Some((stage, _)) => (Some(format!("○ {}", cut(stage, 26).to_lowercase())), ACCENT),
            None if self.is_unreadable => (Some("× not following".to_owned()), WARNING.patch(STRONG)),
            None if opened.has_waiting_line() => (Some("● last line incomplete".to_owned()), WARNING),
            None if opened.data.any_ledger().is_none()
                || opened.options.transient.as_of.is_some()
                || opened.origin == DataSource::Demo =>
            {
                (None, PLAIN)
            }
            None => (Some("● following".to_owned()), cx.theme.honest()),
        }
    }

    fn draw_header(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        use Importance::*;
        let width = usize::from(area.width);
        let parts = self.header_parts(cx, width);
        let tabs = |least: Importance| {
            let tab = |(index, view): (usize, View)| match least >= TabNames || view == self.view {
                true => (format!(" {} {} ", index + 1, view.title()), view),
                false => (format!(" {} ", index + 1), view),
            };
            let other = Some(self.view)
                .filter(|view| !View::NUMBERED.contains(view))
                .map(|view| (format!(" {} ", self.title), view));
            Vec::from_iter(View::NUMBERED.into_iter().enumerate().map(tab).chain(other))
        };
        let tabs_width = |least| tabs(least).iter().map(|(text, _)| text.len()).sum::<usize>();
        let shown = |least: Importance| {
            parts.iter().filter(move |(own, _)| *own <= least).map(|(_, span)| span.clone())
        };
        let fits = |&least: &Importance| {
            shown(least).map(|span| span.width()).sum::<usize>() + 1 + tabs_width(least) <= width
        };
        let least = [Device, Size, Model, TabNames, LatestTime, State, Warning]
            .into_iter()
            .find(fits)
            .unwrap_or(Warning);
        let start = area.width.saturating_sub(tabs_width(least) as u16);
        canvas.line(Rect { width: start, ..area }, Line::from_iter(shown(least)));
        let button = |(text, view): (String, View)| {
            (Span::styled(text, if view == self.view { SELECTED } else { FAINT }), Action::Show(view))
        };
        canvas.buttons(
            Rect { x: area.x + start, width: area.width - start, ..area },
            tabs(least).into_iter().map(button),
        );
    }

    fn draw_hints(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let status = match self.unsaved {
            0 => training_status(cx.runs, area.width >= 120)
                .filter(|_| self.view != View::Training)
                .unwrap_or_default(),
            unsaved => {
                Line::styled(format!("{} NOT SAVED ", counted(unsaved, "change")), WARNING.patch(STRONG))
            }
        };
        let hinted = keys::of(&self.scopes).filter(|binding| !binding.hint.is_empty());
        let (help, mut others): (Vec<_>, Vec<_>) = hinted.partition(|binding| binding.action == Action::Help);
        others.sort_by_key(|binding| binding.scope.hint_rank());
        let width =
            |binding: &Binding| Span::raw(binding.short_key(cx.theme.ascii)).width() + binding.hint.len() + 3;
        let taken = status.width() + help.iter().map(|binding| width(binding)).sum::<usize>();
        let mut room = usize::from(area.width).saturating_sub(taken);
        let mut fitting = Vec::new();
        for binding in others {
            let Some(left) = room.checked_sub(width(binding)) else { break };
            room = left;
            fitting.push(binding);
        }
        canvas.hints(area, fitting.into_iter().chain(help));
        canvas.line(area, status.right_aligned());
    }
}
