//! The settings of the next run.

use clap::ValueEnum;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::text::pad;
use crate::tui::action::{Action, Scope};
use crate::tui::cursor::Cursor;
use crate::tui::launch::Launch;
use crate::tui::theme::{FAINT, HEADING, STRONG, WARNING};
use crate::tui::widgets::{Canvas, paragraph};
use crate::workspace::record::{Flagging, Job, SplitChoice};

const FIELDS: [&str; 9] =
    ["model", "subscores", "split", "epochs", "rate", "seed", "flag", "verdicts", "device"];
const EPOCHS: [Option<usize>; 8] =
    [None, Some(10), Some(25), Some(50), Some(100), Some(300), Some(1000), Some(3000)];
const RATES: [Option<f64>; 6] = [None, Some(0.001), Some(0.005), Some(0.01), Some(0.03), Some(0.1)];
const FLAGGINGS: [Flagging; 6] = [
    Flagging::BestF1,
    Flagging::Precision(0.8),
    Flagging::Precision(0.95),
    Flagging::Top(50),
    Flagging::Top(200),
    Flagging::Top(1000),
];

pub struct Form {
    pub job: Job,
    cursor: Cursor,
}

fn turn<T: Clone + PartialEq>(value: &mut T, all: &[T], forwards: bool) {
    let place = all.iter().position(|own| own == value).unwrap_or(0);
    *value = all[(place + if forwards { 1 } else { all.len() - 1 }) % all.len()].clone();
}

impl Form {
    pub fn new(launch: &Launch) -> Self {
        Self {
            job: Job { device: launch.device, memory: launch.memory, ..Job::default() },
            cursor: Cursor::default(),
        }
    }

    pub fn act(&mut self, action: Action) {
        match action {
            Action::Move(motion) => self.cursor.go(motion, FIELDS.len()),
            Action::Point(_, Some(field)) if field != self.cursor.at => self.cursor.at = field,
            Action::Left | Action::Right | Action::Point(_, Some(_)) => self.change(action != Action::Left),
            _ => {}
        }
    }

    fn change(&mut self, forwards: bool) {
        let Job { recipe, split, flagging, device, ignore_verdicts, .. } = &mut self.job;
        match FIELDS[self.cursor.at] {
            "model" => turn(&mut recipe.model, ValueEnum::value_variants(), forwards),
            "subscores" => turn(&mut recipe.subscores, ValueEnum::value_variants(), forwards),
            "split" => {
                turn(split, &[SplitChoice::Default, SplitChoice::Temporal, SplitChoice::Random], forwards)
            }
            "epochs" => turn(&mut recipe.epochs, &EPOCHS, forwards),
            "rate" => turn(&mut recipe.learning_rate, &RATES, forwards),
            "seed" => recipe.seed = recipe.seed.saturating_add_signed(if forwards { 1 } else { -1 }),
            "flag" => turn(flagging, &FLAGGINGS, forwards),
            "verdicts" => *ignore_verdicts = !*ignore_verdicts,
            _ => turn(device, ValueEnum::value_variants(), forwards),
        }
    }

    fn value(&self, field: &str) -> String {
        let (Job { recipe, split, flagging, device, ignore_verdicts, .. }, default) =
            (&self.job, || "default".to_owned());
        match (field, flagging) {
            ("model", _) => recipe.model.to_string(),
            ("subscores", _) => recipe.subscores.to_string(),
            ("split", _) => format!("{split:?}").to_lowercase(),
            ("epochs", _) => recipe.epochs.map_or_else(default, |epochs| epochs.to_string()),
            ("rate", _) => recipe.learning_rate.map_or_else(default, |rate| rate.to_string()),
            ("seed", _) => recipe.seed.to_string(),
            ("flag", Flagging::BestF1) => "best F1".to_owned(),
            ("flag", Flagging::Top(budget)) => format!("top {budget}"),
            ("flag", Flagging::Precision(wanted)) => format!("{:.0}% right", 100.0 * wanted),
            ("verdicts", _) => if *ignore_verdicts { "ignore" } else { "learn" }.to_owned(),
            _ => device.to_string(),
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect, about_model: &str, notices: &[String]) {
        let inner = canvas.panel(area, Line::styled("Next run", STRONG), Some(Scope::Training), true);
        let fields = Rect { height: inner.height.min(FIELDS.len() as u16), ..inner };
        canvas.list(fields, Scope::Training, &self.cursor, FIELDS.len(), true, |index| {
            let value = if index == self.cursor.at {
                format!("‹ {} ›", self.value(FIELDS[index]))
            } else {
                format!("  {}", self.value(FIELDS[index]))
            };
            Line::from(vec![Span::styled(pad(FIELDS[index], 10), FAINT), Span::raw(value)])
        });
        let spaced = |text: &str, style| {
            [Line::default()].into_iter().chain(paragraph(text, inner.width.into(), style))
        };
        let below = canvas.lines(inner, FIELDS.map(|_| Line::default()));
        let texts = spaced("Enter starts training", HEADING).chain(spaced(about_model, FAINT));
        canvas.lines(below, texts.chain(notices.iter().flat_map(|notice| spaced(notice, WARNING))));
    }
}
