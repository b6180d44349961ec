use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::shared::{DataArgs, output};
use crate::data::Clock;
use crate::session::{self, ScoreRequest};
use crate::text::{count, counted, inert_cell};
use crate::workspace::verdicts::{VerdictEntry, current};
use crate::workspace::{Opened, Workspace};

/// Print the current verdicts on rows and entities as CSV: id,verdict,note,author,time
#[derive(clap::Args)]
pub struct VerdictsCommand {
    /// Every entry ever made, oldest first, with the run and score that were seen
    #[arg(long, group = "which")]
    history: bool,
    /// Only the verdicts that match no row of the data, each with a description of its original row
    #[arg(long, group = "which")]
    unmatched: bool,
    /// Before listing, attach each unmatched verdict to the row that now has its id
    #[arg(long)]
    attach: bool,
    /// First copy the verdicts that another workspace has on rows of this data
    #[arg(long, value_name = "WORKSPACE")]
    take_from: Option<PathBuf>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

#[derive(Serialize)]
struct ListedVerdict<'a> {
    #[serde(flatten)]
    entry: &'a VerdictEntry,
    about: &'a str,
}

impl VerdictsCommand {
    pub fn run(self) -> Result<()> {
        let needs_data = self.unmatched || self.attach || self.take_from.is_some();
        let opened = match self.data.open_quietly(&ScoreRequest::InUse, &output::progress()) {
            Ok(opened) => opened,
            Err(error) if needs_data => return Err(error),
            // Data that cannot be read must not lock the user out of their verdicts.
            Err(error) => {
                let history = self.data.workspace()?.verdict_history()?;
                output::notice(&format!(
                    "the verdicts are listed as they are stored, since the data does not open: {error:#}"
                ));
                return self.print(if self.history { history.iter().collect() } else { current(&history) });
            }
        };
        self.bring_in(&opened)?;
        let history = opened.verdict_history()?;
        let unmatched = opened.unmatched(&history);
        if self.unmatched {
            return self.print(unmatched);
        }
        output::notices(&opened.verdict_notices()?);
        let is_listed = |entry: &&VerdictEntry| {
            opened.concerns(entry) || opened.options.transient.as_of.is_some() || unmatched.contains(entry)
        };
        self.print(if self.history {
            history.iter().collect()
        } else {
            current(&history).into_iter().filter(is_listed).collect()
        })
    }

    fn bring_in(&self, opened: &Opened) -> Result<()> {
        if let Some(root) = self.take_from.clone() {
            let taken = session::take_verdicts(opened, &Workspace { root })?;
            output::notice(&format!("took {}", counted(current(&taken).len(), "verdict")));
        }
        if self.attach {
            let attached = counted(session::attach_verdicts(opened)?.len(), "verdict");
            let rest = match opened.unmatched(&opened.verdict_history()?).len() {
                0 => String::new(),
                left => format!(
                    "; {} could not be attached, since the id is not in the data or its row already has a verdict",
                    count(left)
                ),
            };
            output::notice(&format!("attached {attached}{rest}"));
        }
        Ok(())
    }

    fn print(&self, entries: Vec<&VerdictEntry>) -> Result<()> {
        let has_snoozes = entries.iter().any(|entry| entry.snoozed_until.is_some());
        let listed = entries.into_iter().map(|entry| ListedVerdict {
            entry,
            about: match &entry.subject {
                Some(subject) => &subject.description,
                None if entry.entity.is_some() => "an entity",
                None => "",
            },
        });
        if self.json {
            return output::json(&Vec::from_iter(listed));
        }
        let is_shown =
            [true, true, true, true, true, self.history, self.history, has_snoozes, self.unmatched];
        let mut csv = csv::Writer::from_writer(output::stdout());
        let mut write = |cells: [&str; 9]| {
            let shown = cells.into_iter().zip(is_shown).filter(|(_, is_shown)| *is_shown);
            csv.write_record(shown.map(|(cell, _)| inert_cell(cell).into_owned()))
        };
        write(["id", "verdict", "note", "author", "time", "run", "score", "snoozed_until", "about"])?;
        for ListedVerdict { entry, about } in listed {
            let run = entry.run.map(|run| run.to_string()).unwrap_or_default();
            let score = entry.score.map(|score| score.to_string()).unwrap_or_default();
            let snoozed_until =
                entry.snoozed_until.map(|time| Clock::Calendar.show(time)).unwrap_or_default();
            write([
                &entry.id,
                entry.verdict.name(),
                &entry.note,
                &entry.by.author,
                &entry.time,
                &run,
                &score,
                &snoozed_until,
                about,
            ])?;
        }
        Ok(csv.flush()?)
    }
}
