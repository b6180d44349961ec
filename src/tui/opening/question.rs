//! Asks what the files leave open.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::read::Question;
use crate::text::{pad, printable};
use crate::tui::action::Scope;
use crate::tui::cursor::Cursor;
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG};
use crate::tui::widgets::{Canvas, centred, paragraph};

pub fn draw(canvas: &mut Canvas, screen: Rect, question: &Question, cursor: &Cursor) {
    let width = usize::from(screen.width.min(76)).saturating_sub(4);
    let mut lines: Vec<Line> = paragraph(&question.cause, width, PLAIN).collect();
    lines.extend([
        Line::styled("Choose with the arrows and Enter; the answer is remembered.", FAINT),
        Line::default(),
    ]);
    let area = centred(screen, 76, (lines.len() + question.choices.len().min(20) + 2) as u16);
    let title = Line::styled(format!("txlens needs to know: {}", question.setting.name()), STRONG);
    let inner = canvas.panel(area, title, None, true);
    let rest = canvas.lines(inner, lines);
    canvas.list(rest, Scope::Popup, cursor, question.choices.len(), true, |index| {
        let choice = &question.choices[index];
        Line::from(vec![
            Span::styled(pad(&printable(&choice.value), 22), ACCENT),
            Span::styled(format!(" {}", printable(&choice.hint)), FAINT),
        ])
    });
}
