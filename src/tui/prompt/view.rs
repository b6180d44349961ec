//! Draws the prompt, with advice under it.

use ratatui::layout::{Position, Rect};
use ratatui::text::Line;

use super::{Prompt, Purpose};
use crate::investigate::filter::{self, Filter};
use crate::text::printable;
use crate::tui::action::{Scope, View};
use crate::tui::app::App;
use crate::tui::casework::name_of;
use crate::tui::theme::{FAINT, STRONG, WARNING};
use crate::tui::widgets::Canvas;

const MOST_CHOICES: usize = 12;

impl Prompt {
    /// The lines under the input.
    fn advice(&self, app: &App) -> Vec<Line<'static>> {
        let text = self.input.value();
        match (self.purpose, &self.objection) {
            (Purpose::Filter, _) if text.trim().is_empty() => vec![
                Line::styled("score > 0.9 and bfs_size > 2 and verdict = none, or a part of an id", FAINT),
                Line::default(),
            ],
            (Purpose::Filter, _) => {
                let names = filter::completions(text, &app.desk).1;
                let offer =
                    Line::styled(printable(&names[..names.len().min(30)].join("  ")).into_owned(), FAINT);
                // A word that can still be completed is no mistake yet.
                match Filter::parse(text, &app.desk).err().filter(|mistake| {
                    self.objection.is_some() || names.is_empty() || mistake.span.end < text.len()
                }) {
                    Some(mistake) => vec![
                        Line::styled(mistake.pointer(), WARNING),
                        Line::styled(printable(&mistake.cause).into_owned(), WARNING),
                    ],
                    None => vec![offer, Line::default()],
                }
            }
            (_, Some(objection)) => vec![Line::styled(objection.clone(), WARNING)],
            (Purpose::Export, _) => {
                vec![Line::styled(".csv or .json for the queue, .graphml for the neighbourhood", FAINT)]
            }
            _ => Vec::new(),
        }
    }

    pub fn draw(&self, app: &App, canvas: &mut Canvas, body: Rect) {
        let title = match self.purpose {
            Purpose::Filter => "Filter".to_owned(),
            Purpose::GoTo => "Jump to the id".to_owned(),
            Purpose::PathTo => "Shortest path to the id".to_owned(),
            Purpose::Note => format!("Note on {}", name_of(&app.desk, &self.nodes)),
            Purpose::Report => format!("Write the report on {} to", name_of(&app.desk, &[app.subject])),
            Purpose::Export => "Export to".to_owned(),
            Purpose::Column => {
                if app.view == View::Scores { "Show the column" } else { "Sort by" }.to_owned()
            }
        };
        let (advice, columns) = (self.advice(app), self.columns(app));
        let height = ((3 + advice.len() + columns.len().min(MOST_CHOICES)) as u16).min(body.height);
        let area = Rect {
            y: body.bottom() - height,
            height,
            width: if self.purpose == Purpose::Column { body.width.min(44) } else { body.width },
            ..body
        };
        let inner = canvas.overlay(area, Line::styled(title, STRONG), Scope::Prompt);
        let scroll = self.input.visual_scroll(usize::from(inner.width).saturating_sub(1));
        let shifted = |text: &str| {
            unicode_truncate::UnicodeTruncateStr::unicode_truncate_start(
                text,
                unicode_width::UnicodeWidthStr::width(text).saturating_sub(scroll),
            )
            .0
            .to_owned()
        };
        let pointer_shifted = advice.into_iter().map(|line| match line.to_string() {
            pointer if pointer.ends_with('^') => Line::styled(shifted(&pointer), WARNING),
            _ => line,
        });
        let rest = canvas.lines(
            inner,
            std::iter::once(Line::raw(shifted(&printable(self.input.value())))).chain(pointer_shifted),
        );
        canvas.list(rest, Scope::Prompt, &self.choice, columns.len(), true, |index| {
            Line::raw(printable(&columns[index].1).into_owned())
        });
        canvas.caret = (!inner.is_empty()).then(|| {
            Position::new(inner.x + self.input.visual_cursor().saturating_sub(scroll) as u16, inner.y)
        });
    }
}
