//! The first screen where no data was named: recent data, a file picker and two demos.

use std::time::SystemTime;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::picker::Picker;
use crate::data::Clock;
use crate::text::{cut_middle, pad};
use crate::tui::action::{Action, Scope};
use crate::tui::cursor::Cursor;
use crate::tui::keys;
use crate::tui::theme::{FAINT, PLAIN, STRONG, WARNING};
use crate::tui::widgets::{Canvas, centred, paragraph};
use crate::workspace::DataSource;

const MOST_RECENT: usize = 9;

#[derive(Clone)]
pub enum StartChoice {
    Data(DataSource),
    GrowingDemo,
    Quit,
}

pub struct StartScreen {
    /// Each with its two columns. No choice stands for the picker.
    entries: Vec<(Option<StartChoice>, [String; 2])>,
    cursor: Cursor,
    picker: Option<Picker>,
    /// Why the last choice did not open.
    pub problem: Option<String>,
}

impl StartScreen {
    pub fn new(recent: Vec<(DataSource, SystemTime)>) -> Self {
        let of_recent = |(origin, used): (DataSource, SystemTime)| {
            let name = origin.identity().unwrap_or_default();
            let in_home = std::env::home_dir()
                .and_then(|home| Some(format!("~/{}", name.strip_prefix(home).ok()?.display())));
            let hours = used.elapsed().unwrap_or_default().as_secs() as f64 / 3600.0;
            let texts = [
                in_home.unwrap_or_else(|| name.display().to_string()),
                format!("{} ago", Clock::Calendar.show_duration(hours)),
            ];
            (Some(StartChoice::Data(origin)), texts)
        };
        let fixed = [
            (Some(StartChoice::GrowingDemo), ["Demo: card payments that keep coming", "synthetic"]),
            (Some(StartChoice::Data(DataSource::Demo)), ["Demo: a Bitcoin-like graph", "synthetic"]),
            (None, ["Open a file or a folder…", ""]),
        ];
        let mut entries: Vec<_> = recent.into_iter().take(MOST_RECENT).map(of_recent).collect();
        entries.extend(fixed.map(|(choice, texts)| (choice, texts.map(str::to_owned))));
        Self { entries, cursor: Cursor::default(), picker: None, problem: None }
    }

    pub fn act(&mut self, action: Action) -> Option<StartChoice> {
        self.problem = None;
        match (&mut self.picker, action) {
            (Some(_), Action::Cancel) => self.picker = None,
            (Some(picker), _) => match DataSource::resolve(&picker.act(action)?) {
                Ok(origin) => return Some(StartChoice::Data(origin)),
                Err(error) => self.problem = Some(format!("{error:#}")),
            },
            (None, Action::Move(motion)) => self.cursor.go(motion, self.entries.len()),
            (None, Action::Cancel) => return Some(StartChoice::Quit),
            (None, Action::Open) => match &self.entries[self.cursor.at].0 {
                None => {
                    self.picker = Some(Picker::new(std::env::current_dir().unwrap_or_else(|_| "/".into())))
                }
                choice => return choice.clone(),
            },
            _ => {}
        }
        None
    }

    pub fn draw(&self, canvas: &mut Canvas, screen: Rect) {
        let width = screen.width.min(84);
        let problem: Vec<Line> =
            paragraph(self.problem.as_deref().unwrap_or_default(), width.into(), WARNING).take(6).collect();
        let height = if self.picker.is_some() { 26 } else { self.entries.len() as u16 + 2 };
        let area = centred(screen, width, height + 1 + problem.len() as u16);
        let heights = [Constraint::Fill(1), Constraint::Length(1), Constraint::Length(problem.len() as u16)];
        let [list, hints, below] = Layout::vertical(heights).areas(area);
        canvas.hints(hints, keys::of(&[Scope::Start]));
        canvas.lines(below, problem);
        if let Some(picker) = &self.picker {
            return picker.draw(canvas, list);
        }
        let inner =
            canvas.panel(list, Line::styled("txlens: what would you like to open?", STRONG), None, true);
        let name_width = usize::from(inner.width).saturating_sub(17);
        canvas.list(inner, Scope::Start, &self.cursor, self.entries.len(), true, |index| {
            let [name, detail] = &self.entries[index].1;
            let name = Span::styled(pad(&cut_middle(name, name_width), name_width), PLAIN);
            Line::from(vec![name, Span::styled(format!("{detail:>17}"), FAINT)])
        });
    }
}
