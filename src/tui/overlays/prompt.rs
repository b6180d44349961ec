//! A line to type: a filter, a note, a date, a view's name or a file's.

use std::path::{Path, PathBuf};

use crossterm::event::Event;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::field::Field;
use super::overlay::{Overlay, OverlayResult};
use crate::data::{Clock, Period};
use crate::investigate::around::parse_period;
use crate::investigate::filter;
use crate::investigate::funds::FundsRequest;
use crate::investigate::named_items::NamedItems;
use crate::investigate::signals::{parse_rule, rule_problem};
use crate::session::NewList;
use crate::session::{self, VerdictChange};
use crate::text::printable;
use crate::tui::action::Action;
use crate::tui::context::Context;
use crate::tui::message::{Edit, Message, PromptPurpose};
use crate::tui::theme::{FAINT, WARNING};
use crate::tui::widgets::Canvas;
use crate::workspace::cases::{CaseChange, Evidence};
use crate::workspace::verdicts::{Target, Verdict};

pub struct Prompt {
    purpose: PromptPurpose,
    field: Field,
    /// What the line held at first.
    original: String,
    /// Why Enter did not close the prompt.
    objection: Option<String>,
}

/// A file name in the current folder that is not taken.
pub fn free_name(stem: &str, ending: &str) -> String {
    let stem: String = stem.chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).take(60).collect();
    let numbered = (2..).map(|number| format!("{stem}-{number}.{ending}"));
    std::iter::once(format!("{stem}.{ending}"))
        .chain(numbered)
        .find(|name| !Path::new(name).exists())
        .unwrap_or_default()
}

fn with_home(text: &str) -> PathBuf {
    let in_home = text.strip_prefix("~/").zip(std::env::home_dir());
    in_home.map_or(PathBuf::from(text), |(rest, home)| home.join(rest))
}

/// Where the last part of a path begins, and the names that it could become.
fn file_completions(text: &str) -> (usize, Vec<String>) {
    let start = text.rfind('/').map_or(0, |slash| slash + 1);
    let entries =
        with_home(if start == 0 { "." } else { &text[..start] }).read_dir().into_iter().flatten().flatten();
    let name = |entry: std::fs::DirEntry| {
        entry.file_name().to_string_lossy().into_owned() + if entry.path().is_dir() { "/" } else { "" }
    };
    let mut names: Vec<String> =
        entries.take(5000).map(name).filter(|name| name.starts_with(&text[start..])).collect();
    names.sort();
    (start, names)
}

fn note_on(target: &Target, cx: &Context) -> String {
    cx.investigation.verdict_index.latest_on(target).map(|entry| entry.note.clone()).unwrap_or_default()
}

fn standing_of(target: &Target, cx: &Context) -> String {
    match target {
        Target::Row(node) => cx.investigation.standing(*node),
        Target::Entity(entity) => match cx.investigation.entity_verdict(entity) {
            Verdict::None => "no verdict".to_owned(),
            verdict => format!("{} (verdict)", verdict.name()),
        },
    }
}

fn period_of(text: &str, cx: &Context) -> Result<Option<Period>, String> {
    let dated = cx.data().any_ledger().filter(|ledger| ledger.times.is_some());
    let clock = dated.ok_or("The data has no transfers with times.")?.clock();
    Ok(parse_period(text, clock, cx.investigation.now())?.and_then(|times| Period::of_range(clock, times)))
}

/// A request with the sources that a text names too.
fn with_sources(request: FundsRequest, text: &str, cx: &Context) -> Result<FundsRequest, String> {
    let explain = |error: anyhow::Error| format!("{error:#}");
    let request =
        request.with_sources(NamedItems::find(cx.investigation, text, true).map_err(explain)?.items);
    request.ledger(cx.data()).map_err(explain)?;
    Ok(request)
}

impl Prompt {
    pub fn new(purpose: PromptPurpose, text: impl Into<String>) -> Self {
        let original = text.into();
        Self { purpose, field: Field::new(&original), original, objection: None }
    }

    pub fn note(targets: Vec<Vec<Target>>, cx: &Context) -> Self {
        let text = note_on(&targets[0][0], cx);
        Self::new(PromptPurpose::Note(targets), text)
    }

    fn accept(&self, cx: &Context) -> Result<Option<Message>, String> {
        let text = self.field.text().trim().to_owned();
        Ok(Some(match &self.purpose {
            PromptPurpose::Filter => {
                Message::SetFilter(filter::parse(&text, cx.investigation).map_err(|error| error.cause)?.text)
            }
            PromptPurpose::Note(targets) if text == self.original && targets[0].len() == 1 => {
                return Ok(None);
            }
            PromptPurpose::Note(targets) => Message::Record(
                targets[0].clone(),
                VerdictChange { note: Some(text), ..VerdictChange::default() },
            ),
            PromptPurpose::CaseAssignee(case) => {
                Message::Edit(Edit::Case(Some(*case), vec![CaseChange::Assignee(text)]))
            }
            PromptPurpose::Period => {
                let clock = cx.data().ledger().map_or(Clock::Calendar, |ledger| ledger.clock());
                let period = parse_period(&text, clock, cx.investigation.now())?;
                Message::SetPeriod(text, period)
            }
            PromptPurpose::FundsPeriod(request) => {
                Message::FollowFunds(FundsRequest { period: period_of(&text, cx)?, ..request.clone() })
            }
            PromptPurpose::CasePeriod(case) => {
                Message::Edit(Edit::Case(Some(*case), vec![CaseChange::Period(period_of(&text, cx)?)]))
            }
            PromptPurpose::ReportingLimits => {
                let mut settings = cx.investigation.signals.patterns.findings.settings.clone();
                settings.set_limits(&text)?;
                Message::Edit(Edit::PatternSettings(settings))
            }
            _ if text.is_empty() => return Ok(None),
            PromptPurpose::FundsSources(request) => {
                Message::FollowFunds(with_sources(request.clone(), &text, cx)?)
            }
            PromptPurpose::CaseTraces(case) => {
                let traces = Evidence::traces(cx.data(), &with_sources(FundsRequest::default(), &text, cx)?);
                Message::Edit(Edit::Case(Some(*case), vec![CaseChange::Add(traces)]))
            }
            PromptPurpose::NewCase(changes) => {
                Message::Edit(Edit::Case(None, [&[CaseChange::Title(text)], &changes[..]].concat()))
            }
            PromptPurpose::CaseTitle(case) => {
                Message::Edit(Edit::Case(Some(*case), vec![CaseChange::Title(text)]))
            }
            PromptPurpose::CaseNote(case) => {
                Message::Edit(Edit::Case(Some(*case), vec![CaseChange::Note(text)]))
            }
            PromptPurpose::CaseReport(case, service) => {
                Message::WriteCaseReport(*case, service.clone(), self.path(&text)?)
            }
            PromptPurpose::List(kind) => {
                let file = Some(with_home(&text))
                    .filter(|file| file.is_file())
                    .ok_or("There is no such file. Tab completes its name.")?;
                Message::Edit(Edit::AddList(NewList {
                    file,
                    kind: *kind,
                    name: None,
                    id_column: None,
                    of: None,
                }))
            }
            PromptPurpose::Rule => {
                let (name, filter) = text
                    .split_once(':')
                    .filter(|(name, _)| !name.contains(['=', '(', '<', '>']))
                    .ok_or("Begin with the rule's name and a colon.")?;
                parse_rule(filter, cx.investigation).map_err(rule_problem)?;
                Message::Edit(Edit::TryRule {
                    name: name.trim().to_owned(),
                    filter: filter.trim().to_owned(),
                })
            }
            PromptPurpose::Snooze(nodes) => {
                let until =
                    session::snooze_until(cx.investigation, &text).map_err(|error| error.to_string())?;
                Message::Record(
                    Target::rows(nodes.iter().copied()),
                    VerdictChange { snoozed_until: Some(until), ..VerdictChange::default() },
                )
            }
            PromptPurpose::SaveView => Message::SaveView(text),
            PromptPurpose::Report(node) => Message::WriteReport(*node, self.path(&text)?),
            PromptPurpose::Export => Message::Export(self.path(&text)?),
        }))
    }

    fn path(&self, text: &str) -> Result<PathBuf, String> {
        let path = with_home(text);
        if path.exists() && self.objection.is_none() {
            return Err("That file exists. Enter again replaces it.".to_owned());
        }
        Ok(path)
    }

    fn complete(&mut self, cx: &Context) {
        let is_path = matches!(self.purpose, PromptPurpose::List(_));
        let (start, names) = if is_path {
            file_completions(self.field.text())
        } else {
            filter::completions(self.field.text(), cx.investigation)
        };
        self.objection = (is_path && names.len() > 1).then(|| names.join("  "));
        let shared = |a: String, b: &String| {
            a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect()
        };
        let word = match &names[..] {
            [only] if !is_path && !only.ends_with('(') => format!("{only} "),
            _ => names.iter().fold(names.first().cloned().unwrap_or_default(), shared),
        };
        if start + word.len() >= self.field.text().len() {
            self.field = Field::new(format!("{}{word}", &self.field.text()[..start]));
        }
    }

    /// The queue follows a filter while it is typed, but half a column's name is not taken for part of an id.
    fn preview(&self, cx: &Context) -> Option<Message> {
        let text = self.field.text();
        let (start, names) = filter::completions(text, cx.investigation);
        let is_whole =
            start == text.len() || names.iter().all(|name| name.eq_ignore_ascii_case(&text[start..]));
        (is_whole && filter::parse(text, cx.investigation).is_ok())
            .then(|| Message::SetFilter(text.to_owned()))
    }

    /// The pointer at a mistake, and the line below it.
    fn filter_advice(&self, cx: &Context) -> (String, Line<'static>) {
        let text = self.field.text();
        if text.trim().is_empty() {
            let example = match cx.data().transfer_ledger() {
                Some(_) => "amount > 500 and time >= today - 2d, or a part of an id",
                None => "score > 0.9 and senders > receivers, or a part of an id",
            };
            return (String::new(), Line::styled(example, FAINT));
        }
        let names = filter::completions(text, cx.investigation).1;
        // A word that can still be completed is no mistake yet.
        let is_final = |error: &filter::FilterError| {
            self.objection.is_some() || names.is_empty() || error.span.end < text.len()
        };
        match filter::parse(text, cx.investigation).err().filter(is_final) {
            Some(error) => (error.pointer(), Line::styled(printable(&error.cause).into_owned(), WARNING)),
            None => (
                String::new(),
                Line::styled(printable(&names[..names.len().min(30)].join("  ")).into_owned(), FAINT),
            ),
        }
    }

    fn title_and_advice(&self, cx: &Context) -> (String, String) {
        match &self.purpose {
            PromptPurpose::Filter => ("Filter".to_owned(), String::new()),
            PromptPurpose::NewCase(_) => ("The title of the new case".to_owned(), String::new()),
            PromptPurpose::CaseTitle(case) => (format!("The title of case {case}"), String::new()),
            PromptPurpose::CaseAssignee(case) => (format!("Assign case {case} to"), String::new()),
            PromptPurpose::CaseNote(case) => (format!("Note on case {case}"), String::new()),
            PromptPurpose::CaseReport(case, None) => {
                (format!("Write the report on case {case} to"), String::new())
            }
            PromptPurpose::CaseReport(_, Some(service)) => {
                (format!("Write the pages for {} to", printable(service)), String::new())
            }
            PromptPurpose::FundsSources(_) | PromptPurpose::CaseTraces(_) => (
                "Also follow the money of".to_owned(),
                "An id, a holder's name in which * stands for any text, or @FILE for a list of ids."
                    .to_owned(),
            ),
            PromptPurpose::ReportingLimits => (
                "The reporting limits, for everyone".to_owned(),
                "Amounts such as 3000, 10000. With none, each round number may be one.".to_owned(),
            ),
            PromptPurpose::List(kind) => (
                format!("Add a list of {}s from the file", kind.name()),
                "A TagPack, sdn.csv, JSON, a table or one id or name to a line. Tab completes.".to_owned(),
            ),
            PromptPurpose::Rule => (
                "A rule, to be tried on the history first".to_owned(),
                "smurfs: count(received in 7d where amount >= 9000 and amount < 10000) >= 3".to_owned(),
            ),
            PromptPurpose::Note(targets) => {
                let other = targets
                    .get(1)
                    .map(|other| format!("Tab moves the note to {}.", cx.name_of_targets(other)));
                (
                    format!(
                        "Note on {} · {}",
                        cx.name_of_targets(&targets[0]),
                        standing_of(&targets[0][0], cx)
                    ),
                    other.unwrap_or_default(),
                )
            }
            PromptPurpose::Snooze(nodes) => {
                let now = Clock::Calendar.show(cx.investigation.now());
                (
                    format!("Snooze {} until", cx.name_of(nodes)),
                    format!("A date, tomorrow, or a span such as 7d from {now}."),
                )
            }
            PromptPurpose::Period | PromptPurpose::FundsPeriod(_) | PromptPurpose::CasePeriod(_) => (
                "The period".to_owned(),
                "2024-03, 2024-03-01 to 2024-03-10, or from today - 7d. Empty is the whole history."
                    .to_owned(),
            ),
            PromptPurpose::SaveView => (
                "Save this filter, order and columns as".to_owned(),
                "Later, press ' in the queue to open it.".to_owned(),
            ),
            PromptPurpose::Report(node) => {
                (format!("Write the report on {} to", cx.name_of(&[*node])), String::new())
            }
            PromptPurpose::Export => (
                "Export to".to_owned(),
                ".csv or .json for the queue, .graphml for the neighbourhood".to_owned(),
            ),
        }
    }
}

impl Overlay for Prompt {
    fn act(&mut self, action: Action, cx: &Context) -> OverlayResult {
        match (action, &mut self.purpose) {
            (Action::Cancel, PromptPurpose::Filter) => {
                return OverlayResult::Close(Some(Message::SetFilter(self.original.clone())));
            }
            (Action::Cancel, _) => return OverlayResult::CLOSE,
            (Action::Complete, PromptPurpose::List(_) | PromptPurpose::Rule) => self.complete(cx),
            (Action::Complete, PromptPurpose::Filter) => {
                self.complete(cx);
                return OverlayResult::Stay(self.preview(cx));
            }
            (Action::Complete, PromptPurpose::Note(targets)) => {
                targets.rotate_left(1);
                let before = std::mem::replace(&mut self.original, note_on(&targets[0][0], cx));
                if self.field.text() == before {
                    self.field = Field::new(&self.original);
                }
            }
            (Action::Open, _) => match self.accept(cx) {
                Ok(message) => return OverlayResult::Close(message),
                Err(objection) => self.objection = Some(objection),
            },
            _ => {}
        }
        OverlayResult::STAY
    }

    fn edit(&mut self, event: &Event, cx: &Context) -> Option<Message> {
        if !self.field.edit(event) {
            return None;
        }
        self.objection = None;
        matches!(self.purpose, PromptPurpose::Filter).then(|| self.preview(cx)).flatten()
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, body: Rect) {
        let (title, advice) = self.title_and_advice(cx);
        let (pointer, advice) = match (&self.purpose, &self.objection) {
            (PromptPurpose::Filter, _) => {
                let (pointer, advice) = self.filter_advice(cx);
                (Some(pointer), advice)
            }
            (_, Some(objection)) => (None, Line::styled(printable(objection).into_owned(), WARNING)),
            _ => (None, Line::styled(advice, FAINT)),
        };
        let rows = usize::from(pointer.is_some() || advice.width() > 0);
        let below = self.field.draw(canvas, body, &title, pointer, rows);
        canvas.line(below, advice);
    }
}
