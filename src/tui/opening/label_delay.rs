//! Asks how long a transfer's label takes to come, since every figure rests on that.

use crossterm::event::Event;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::data::{Clock, DAY, Label, TimeSpan};
use crate::text::pad;
use crate::tui::action::{Action, Scope};
use crate::tui::cursor::Cursor;
use crate::tui::keys;
use crate::tui::overlays::field::Field;
use crate::tui::theme::{ACCENT, FAINT, WARNING};
use crate::tui::widgets::{Canvas, paragraph};
use crate::workspace::Opened;

const USUAL_DAYS: [(f64, &str); 5] = [
    (1.0, "analysts review each day's payments"),
    (7.0, "customers report fraud to you"),
    (30.0, "most chargebacks"),
    (60.0, "slow chargebacks"),
    (120.0, "the card schemes' usual limit"),
];

pub enum DelayAnswer {
    Stated(TimeSpan),
    KeepGuess,
    Back,
}

pub struct DelayQuestion {
    /// The guess comes first.
    choices: Vec<(TimeSpan, &'static str)>,
    cursor: Cursor,
    field: Field,
    problem: Option<&'static str>,
}

impl DelayQuestion {
    /// `None` if the delay is stated, or no label depends on it.
    pub fn about(opened: &Opened) -> Option<Self> {
        let has_labels = opened.data.count(Label::UNKNOWN) < opened.data.node_count();
        let guess = opened.guessed_label_delay().filter(|_| has_labels)?;
        let mut choices = vec![(guess, "I do not know: guess, and say so beside each figure")];
        match guess.clock {
            Clock::Calendar => choices
                .extend(USUAL_DAYS.map(|(days, hint)| (TimeSpan { length: days * DAY, ..guess }, hint))),
            Clock::Ticks => choices.push((TimeSpan { length: 0.0, ..guess }, "labels come at once")),
        }
        Some(Self { choices, cursor: Cursor::default(), field: Field::default(), problem: None })
    }

    pub fn handle(&mut self, event: &Event) -> Option<DelayAnswer> {
        match event.as_key_press_event().and_then(|key| keys::action_for(key, &[Scope::Prompt])) {
            Some(Action::Open) => return self.answer(),
            Some(Action::Cancel) => return Some(DelayAnswer::Back),
            Some(Action::Move(motion)) => {
                self.field = Field::default();
                self.cursor.go(motion, self.choices.len());
            }
            _ if self.field.edit(event) => {}
            _ => return None,
        }
        self.problem = None;
        None
    }

    fn answer(&mut self) -> Option<DelayAnswer> {
        let (chosen, _) = self.choices[self.cursor.at];
        match self.field.text().trim() {
            "" if self.cursor.at == 0 => Some(DelayAnswer::KeepGuess),
            "" => Some(DelayAnswer::Stated(chosen)),
            text => {
                let typed = text
                    .parse::<TimeSpan>()
                    .ok()
                    .filter(|span| span.clock == chosen.clock || span.length == 0.0);
                self.problem = Some(match chosen.clock {
                    Clock::Calendar => "Give a number with a unit, as in 45d, 2w or 12h.",
                    Clock::Ticks => "This ledger counts in ticks or rows, so give a bare number of them.",
                });
                typed.map(DelayAnswer::Stated)
            }
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, body: Rect) {
        let advice = "Type a span, or choose one. Too short a delay flatters a model's figures.";
        let (text, style) = self.problem.map_or((advice, FAINT), |problem| (problem, WARNING));
        let lines = Vec::from_iter(paragraph(text, usize::from(body.width).saturating_sub(4), style));
        let title = "How long after a transfer is its label known?";
        let below = self.field.draw(canvas, body, title, None, lines.len() + self.choices.len());
        let list = canvas.lines(below, lines);
        canvas.list(
            list,
            Scope::Prompt,
            &self.cursor,
            self.choices.len(),
            self.field.text().is_empty(),
            |index| {
                let (delay, hint) = self.choices[index];
                Line::from(vec![
                    Span::styled(pad(&format!("{delay} "), 12), ACCENT),
                    Span::styled(hint, FAINT),
                ])
            },
        );
    }
}
