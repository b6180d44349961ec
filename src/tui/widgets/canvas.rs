//! A frame in the making, and the layout of text in it.

use std::borrow::Cow;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Widget};

use crate::data::Note;
use crate::text::{pad, start_of};
use crate::tui::action::{Action, Scope};
use crate::tui::cursor::Cursor;
use crate::tui::keys::Binding;
use crate::tui::theme::{ACCENT, BORDER, FAINT, HEADING, RESTING, SELECTED, Theme, WARNING};

/// A frame in the making. Everything is clipped, so any area is safe to draw into, however small.
pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: Theme,
    /// What a click does where. Later ones lie on top.
    pub targets: Vec<(Rect, Action)>,
    /// Where text is being typed.
    pub caret: Option<Position>,
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: Theme) -> Self {
        Self { buffer, theme, targets: Vec::new(), caret: None }
    }

    pub fn widget(&mut self, area: Rect, widget: impl Widget) {
        let area = area.intersection(self.buffer.area);
        if !area.is_empty() {
            widget.render(area, self.buffer);
        }
    }

    /// In the area's first row. Only what the text covers is styled.
    pub fn line(&mut self, area: Rect, mut line: Line) {
        let style = std::mem::take(&mut line.style);
        for span in &mut line.spans {
            span.style = style.patch(span.style);
            if let Cow::Owned(masked) = crate::text::mask_cards(&span.content) {
                span.content = masked.into();
            }
        }
        self.widget(row(area, 0), fitted(line, area.width.into()));
    }

    /// Returns the area below them.
    pub fn lines<'t>(&mut self, mut area: Rect, lines: impl IntoIterator<Item = Line<'t>>) -> Rect {
        for line in lines.into_iter().take(area.height.into()) {
            self.line(area, line);
            area = Rect { y: area.y + 1, height: area.height - 1, ..area };
        }
        area
    }

    /// Spans side by side, each of which can be clicked.
    pub fn buttons<'t>(&mut self, mut area: Rect, buttons: impl IntoIterator<Item = (Span<'t>, Action)>) {
        for (span, action) in buttons {
            let width = (span.width() as u16).min(area.width);
            self.targets.push((row(Rect { width, ..area }, 0), action));
            self.line(area, span.into());
            area = Rect { x: area.x + width, width: area.width - width, ..area };
        }
    }

    /// A box with a title. A click on it gives `pane` the focus. Returns its inside.
    pub fn panel(&mut self, area: Rect, title: Line, pane: Option<Scope>, focused: bool) -> Rect {
        let block = Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(if focused { ACCENT } else { BORDER })
            .padding(Padding::horizontal(1));
        let inner = block.inner(area);
        self.widget(area, block);
        self.label_border(area, 0, title);
        self.targets.extend(pane.map(|pane| (area, Action::Point(pane, None))));
        inner
    }

    /// A panel that hides what is under it. A click beside it cancels.
    pub fn overlay(&mut self, area: Rect, title: Line, pane: Scope) -> Rect {
        self.widget(area, Clear);
        // The last line has the hints, which can be clicked.
        let above_hints = Rect { height: self.buffer.area.height.saturating_sub(1), ..self.buffer.area };
        self.targets.push((above_hints, Action::Cancel));
        self.panel(area, title, Some(pane), true)
    }

    /// At the right of a panel's lower border.
    pub fn footnote(&mut self, panel: Rect, text: Line) {
        self.label_border(panel, panel.height.saturating_sub(1), text.right_aligned());
    }

    fn label_border(&mut self, panel: Rect, offset: u16, mut text: Line) {
        if text.width() > 0 {
            text.spans.insert(0, " ".into());
            text.spans.push(" ".into());
            text.style = Style::reset().patch(text.style);
            self.line(
                row(Rect { x: panel.x + 1, width: panel.width.saturating_sub(2), ..panel }, offset),
                text,
            );
        }
    }

    /// A scrolling list, of which only the visible rows are ever made.
    pub fn list<'t>(
        &mut self,
        area: Rect,
        pane: Scope,
        cursor: &Cursor,
        length: usize,
        focused: bool,
        line: impl Fn(usize) -> Line<'t>,
    ) {
        let window = cursor.window(length, area.height.into());
        let offset = window.contains(&cursor.at).then(|| (cursor.at - window.start) as u16);
        self.rows(area, pane, window, line);
        offset.into_iter().for_each(|offset| self.highlight(row(area, offset), focused));
    }

    /// These rows of a list, without a cursor.
    pub fn rows<'t>(
        &mut self,
        area: Rect,
        pane: Scope,
        window: std::ops::Range<usize>,
        line: impl Fn(usize) -> Line<'t>,
    ) {
        for (offset, index) in (0..).zip(window) {
            self.line(row(area, offset), line(index));
            self.targets.push((row(area, offset), Action::Point(pane, Some(index))));
        }
    }

    /// Keys with a word for each, which can be clicked.
    pub fn hints<'b>(&mut self, area: Rect, bindings: impl Iterator<Item = &'b Binding>) {
        let ascii = self.theme.ascii;
        let button = |binding: &Binding| {
            let key = Span::styled(format!(" {}", binding.short_key(ascii)), HEADING);
            [key, Span::styled(format!(" {} ", binding.hint), FAINT)].map(|span| (span, binding.action))
        };
        self.buttons(area, bindings.filter(|binding| !binding.hint.is_empty()).flat_map(button));
    }

    pub fn highlight(&mut self, area: Rect, focused: bool) {
        self.buffer.set_style(area, if focused { SELECTED } else { RESTING });
    }

    /// Marks an area, and keeps the colours of what is in it.
    pub fn shade(&mut self, area: Rect) {
        self.buffer.set_style(area, Style { fg: None, ..RESTING });
    }

    /// For a pane with nothing to show.
    pub fn placeholder(&mut self, area: Rect, text: &str) {
        let lines = wrap(text, usize::from(area.width).min(60));
        self.lines(
            centred(area, area.width, lines.len() as u16),
            lines.into_iter().map(|line| Line::styled(line, FAINT).centered()),
        );
    }
}

/// A line that is too long ends in a mark, and never in the first digits of a number.
fn fitted(mut line: Line, width: usize) -> Line {
    if line.width() <= width {
        return line;
    }
    let whole = line.to_string();
    if Span::raw(whole.trim_end()).width() <= width {
        return line;
    }
    let mut room = start_of(&whole, width.saturating_sub(1)).len();
    for span in &mut line.spans {
        let kept = room.min(span.content.len());
        span.content.to_mut().truncate(kept);
        room -= kept;
    }
    line.spans.push(Span::styled("…", FAINT));
    line
}

/// One row of an area; empty if it lies outside.
pub fn row(area: Rect, offset: u16) -> Rect {
    Rect { y: area.y.saturating_add(offset), height: u16::from(offset < area.height), ..area }
}

pub fn centred(area: Rect, width: u16, height: u16) -> Rect {
    area.centered(Constraint::Length(width), Constraint::Length(height))
}

pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let lines = text.lines().flat_map(|line| {
        textwrap::wrap(&crate::text::printable(line), width.max(1))
            .into_iter()
            .map(Into::into)
            .collect::<Vec<String>>()
    });
    lines.collect()
}

pub fn paragraph(text: &str, width: usize, style: Style) -> impl Iterator<Item = Line<'static>> + use<> {
    wrap(text, width).into_iter().map(move |line| Line::styled(line, style))
}

/// Each note's subject, with its text beside it.
pub fn note_lines(notes: impl IntoIterator<Item = Note>, width: usize) -> Vec<Line<'static>> {
    const SUBJECT_WIDTH: usize = 18;
    let mut lines = Vec::new();
    for note in notes {
        for (index, text) in wrap(&note.text, width.saturating_sub(SUBJECT_WIDTH)).into_iter().enumerate() {
            let subject = pad(if index == 0 { note.topic.name() } else { "" }, SUBJECT_WIDTH);
            lines.push(Line::from(vec![
                Span::styled(subject, if note.notice { WARNING } else { ACCENT }),
                Span::raw(text),
            ]));
        }
    }
    lines
}
