//! A line to type: a filter, an id, a note, a file name, or part of a column's name.

mod view;

use std::path::PathBuf;

use crossterm::event::Event;
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::action::{Action, Scope, View};
use super::app::{App, with};
use super::casework::{self, nodes_in_hand};
use super::cursor::Cursor;
use super::files::{self, free_name};
use super::{queue, scores};
use crate::graph::Node;
use crate::investigate::filter::{self};
use crate::investigate::{Column, Desk};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Filter,
    GoTo,
    PathTo,
    Note,
    Report,
    Export,
    Column,
}

pub struct Prompt {
    purpose: Purpose,
    input: Input,
    /// What the line held at first.
    original: String,
    /// What a note is for. The cursor may move by itself while it is typed.
    nodes: Vec<Node>,
    choice: Cursor,
    /// Why Enter did not close the prompt.
    objection: Option<String>,
}

pub fn open(app: &mut App, purpose: Purpose) {
    let (id, nodes) = (app.desk.data().id(app.subject), nodes_in_hand(app));
    let original = match purpose {
        Purpose::Filter => app.queue.filter_text.clone(),
        Purpose::Note => Column::Note.show(&app.desk, nodes[0]),
        Purpose::Report => free_name(&format!("case-{id}"), "html"),
        Purpose::Export if app.view == View::Graph => free_name(&format!("around-{id}"), "graphml"),
        Purpose::Export => free_name("queue", "csv"),
        Purpose::GoTo | Purpose::PathTo | Purpose::Column => String::new(),
    };
    app.prompt = Some(Prompt {
        purpose,
        input: Input::new(original.clone()),
        original,
        nodes,
        choice: Cursor::default(),
        objection: None,
    });
}

pub fn edit(app: &mut App, event: &Event) {
    let Some(prompt) = &mut app.prompt else { return };
    match event {
        Event::Paste(text) => text.trim().chars().for_each(|c| {
            _ = prompt.input.handle(InputRequest::InsertChar(if c.is_control() { ' ' } else { c }))
        }),
        Event::Key(_) => _ = prompt.input.handle_event(event),
        _ => return,
    }
    (prompt.choice.at, prompt.objection) = (0, None);
    preview(app);
}

/// The queue follows a filter while it is typed, but half a column's name is not taken for part of an id.
fn preview(app: &mut App) {
    let Some(prompt) = app.prompt.as_ref().filter(|prompt| prompt.purpose == Purpose::Filter) else { return };
    let text = prompt.input.value();
    let (start, names) = filter::completions(text, &app.desk);
    if start == text.len() || names.iter().all(|name| name.eq_ignore_ascii_case(&text[start..])) {
        let _ = app.queue.set_filter(text, &app.desk);
    }
}

pub fn act(app: &mut App, action: Action) {
    let Some(mut prompt) = app.prompt.take() else { return };
    match action {
        Action::Cancel if prompt.purpose == Purpose::Filter => {
            let _ = app.queue.set_filter(&prompt.original, &app.desk);
            return;
        }
        Action::Cancel => return,
        Action::Move(motion) => prompt.choice.go(motion, prompt.columns(app).len()),
        Action::Complete if prompt.purpose == Purpose::Filter => {
            let (start, names) = filter::completions(prompt.input.value(), &app.desk);
            let shared = |a: String, b: &String| {
                a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect()
            };
            let word = if let [only] = &names[..] {
                format!("{only} ")
            } else {
                names.iter().fold(names.first().cloned().unwrap_or_default(), shared)
            };
            if start + word.len() >= prompt.input.value().len() {
                prompt.input = Input::new(format!("{}{word}", &prompt.input.value()[..start]));
            }
        }
        Action::Open | Action::Point(Scope::Prompt, Some(_)) => {
            if let Action::Point(_, Some(row)) = action {
                prompt.choice.at = row;
            }
            match prompt.accept(app) {
                Ok(()) => return,
                Err(objection) => prompt.objection = Some(objection),
            }
        }
        _ => {}
    }
    app.prompt = Some(prompt);
    preview(app);
}

/// The node with this id, or the only one that has it as a part.
fn find(desk: &Desk, text: &str) -> anyhow::Result<Node> {
    desk.data().find(text).or_else(|error| {
        match desk
            .data()
            .nodes()
            .filter(|&node| desk.data().id(node).contains(text))
            .take(2)
            .collect::<Vec<_>>()[..]
        {
            [node] => Ok(node),
            [] => Err(error),
            _ => anyhow::bail!("several ids contain {text:?}; the filter (/) lists them"),
        }
    })
}

impl Prompt {
    pub fn is_about_subject(&self) -> bool {
        matches!(self.purpose, Purpose::Note | Purpose::Report | Purpose::Export | Purpose::PathTo)
    }

    fn columns(&self, app: &App) -> Vec<(Column, String)> {
        let (typed, all) = (
            self.input.value().trim().to_lowercase(),
            if self.purpose == Purpose::Column { Column::all(&app.desk) } else { Vec::new() },
        );
        let offered =
            all.into_iter().filter(|column| app.view != View::Scores || app.scores.columns.contains(column));
        let mut found: Vec<_> = offered
            .map(|column| (column, column.name(&app.desk)))
            .filter(|(_, name)| name.to_lowercase().contains(&typed))
            .collect();
        found.sort_by_key(|(_, name)| !name.eq_ignore_ascii_case(&typed));
        found
    }

    fn accept(&self, app: &mut App) -> Result<(), String> {
        let text = self.input.value().trim().to_owned();
        match self.purpose {
            Purpose::Filter => app.queue.set_filter(&text, &app.desk).map_err(|mistake| mistake.cause)?,
            Purpose::Note if text != self.original || self.nodes.len() > 1 => {
                casework::note(app, self.nodes.clone(), text)
            }
            Purpose::Column => {
                let (column, _) =
                    *self.columns(app).get(self.choice.at).ok_or("no column has that in its name")?;
                if app.view == View::Scores {
                    scores::show(app, column)
                } else {
                    queue::act(app, Action::SortBy(column))
                }
            }
            _ if text.is_empty() => {}
            Purpose::GoTo => {
                app.queue.jumps += 1;
                app.jobs.then(with(&app.desk, move |desk| Ok(find(desk, &text))), |app, found| {
                    app.queue.jumps -= 1;
                    match found {
                        Ok(node) => queue::jump_to(app, node),
                        Err(error) => app.warn(error.to_string()),
                    }
                });
            }
            Purpose::PathTo => {
                app.jobs.then(with(&app.desk, move |desk| find(desk, &text)), queue::show_path_to)
            }
            Purpose::Report | Purpose::Export => {
                let path = text
                    .strip_prefix("~/")
                    .zip(std::env::home_dir())
                    .map_or(PathBuf::from(&text), |(rest, home)| home.join(rest));
                if path.exists() && self.objection.is_none() {
                    return Err("that file exists; Enter again replaces it".to_owned());
                }
                if self.purpose == Purpose::Report {
                    files::write_report(app, path)
                } else {
                    files::export(app, path)
                }
            }
            Purpose::Note => {}
        }
        Ok(())
    }
}
