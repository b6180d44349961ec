//! The settings of the next run.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use strum::VariantArray;

use self::FormField::*;
use crate::text::pad;
use crate::tui::action::{Action, Scope};
use crate::tui::cursor::Cursor;
use crate::tui::launch::LaunchOptions;
use crate::tui::theme::{FAINT, HEADING, STRONG, WARNING};
use crate::tui::widgets::{Canvas, paragraph};
use crate::workspace::run_files::{Flagging, Job, SplitChoice};

#[derive(Clone, Copy, Debug)]
enum FormField {
    Model,
    Subscores,
    Split,
    Epochs,
    Rate,
    Seed,
    Flag,
    Verdicts,
    Device,
}

const FIELDS: [FormField; 9] = [Model, Subscores, Split, Epochs, Rate, Seed, Flag, Verdicts, Device];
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
    pub fn new(launch: &LaunchOptions) -> Self {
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
            Model => turn(&mut recipe.model, VariantArray::VARIANTS, forwards),
            Subscores => turn(&mut recipe.subscores, VariantArray::VARIANTS, forwards),
            Split => {
                turn(split, &[SplitChoice::Default, SplitChoice::Temporal, SplitChoice::Random], forwards)
            }
            Epochs => turn(&mut recipe.epochs, &EPOCHS, forwards),
            Rate => turn(&mut recipe.learning_rate, &RATES, forwards),
            Seed => recipe.seed = recipe.seed.saturating_add_signed(if forwards { 1 } else { -1 }),
            Flag => turn(flagging, &FLAGGINGS, forwards),
            Verdicts => *ignore_verdicts = !*ignore_verdicts,
            Device => turn(device, VariantArray::VARIANTS, forwards),
        }
    }

    fn value(&self, field: FormField) -> String {
        let Job { recipe, split, flagging, device, ignore_verdicts, .. } = &self.job;
        let default = || "default".to_owned();
        match (field, flagging) {
            (Model, _) => recipe.model.to_string(),
            (Subscores, _) => recipe.subscores.to_string(),
            (Split, _) => format!("{split:?}").to_lowercase(),
            (Epochs, _) => recipe.epochs.map_or_else(default, |epochs| epochs.to_string()),
            (Rate, _) => recipe.learning_rate.map_or_else(default, |rate| rate.to_string()),
            (Seed, _) => recipe.seed.to_string(),
            (Flag, Flagging::BestF1) => "best F1".to_owned(),
            (Flag, Flagging::Top(budget)) => format!("top {budget}"),
            (Flag, Flagging::Precision(wanted)) => format!("{:.0}% right", 100.0 * wanted),
            (Flag, Flagging::Threshold(threshold)) => format!("from {threshold}"),
            (Verdicts, _) => if *ignore_verdicts { "ignore" } else { "learn" }.to_owned(),
            (Device, _) => device.to_string(),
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
            Line::from(vec![
                Span::styled(pad(&format!("{:?}", FIELDS[index]).to_lowercase(), 10), FAINT),
                Span::raw(value),
            ])
        });
        let spaced = |text: &str, style| {
            [Line::default()].into_iter().chain(paragraph(text, inner.width.into(), style))
        };
        let below = canvas.lines(inner, FIELDS.map(|_| Line::default()));
        let texts = spaced("Enter starts training", HEADING).chain(spaced(about_model, FAINT));
        canvas.lines(below, texts.chain(notices.iter().flat_map(|notice| spaced(notice, WARNING))));
    }
}
