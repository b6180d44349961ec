//! A node's verdicts and notes, latest first.

use ratatui::text::{Line, Span};

use super::remark;
use crate::text::{pad, score_text};
use crate::tui::app::App;
use crate::tui::queue::details::Entry;
use crate::tui::widgets::wrap;

pub fn history(app: &App, width: usize) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for entry in app.desk.history_of(app.subject).rev() {
        let seen = [
            entry.run.map(|run| format!("run {run}")),
            entry.score.map(|score| format!("score {}", score_text(score, 3))),
        ];
        let verdict = Span::styled(pad(entry.verdict.name(), 7), app.launch.look.verdict(entry.verdict));
        entries.push(
            Line::from(vec![verdict, Span::raw(entry.time.replace('T', " ").replace('Z', " UTC"))]).into(),
        );
        entries.extend(remark(
            &[Some(entry.author.clone())].into_iter().chain(seen).flatten().collect::<Vec<_>>().join(", "),
            width,
        ));
        entries.extend(
            wrap(&entry.note, width).into_iter().chain([String::new()]).map(|line| Line::raw(line).into()),
        );
    }
    if entries.is_empty() {
        remark("No verdict yet. f is fraud, c is clear, x is unsure, and n writes a note.", width)
    } else {
        entries
    }
}
