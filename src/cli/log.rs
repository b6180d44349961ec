use anyhow::Result;

use super::shared::{DataArgs, output};
use crate::read::word;
use crate::session;
use crate::workspace::changes::{ChangeSubject, LoggedChange};

/// Print every change to models, thresholds, mappings, rules, lists and cases as CSV: when, who, from what to what
#[derive(clap::Args)]
pub struct LogCommand {
    /// Only the changes to these
    #[arg(long, value_name = "SUBJECTS", value_delimiter = ',')]
    only: Vec<ChangeSubject>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

impl LogCommand {
    pub fn run(self) -> Result<()> {
        let mut changes = session::history(&self.data.workspace()?)?;
        changes.retain(|change| self.only.is_empty() || self.only.contains(&change.subject));
        if self.json {
            return output::json(&changes);
        }
        let cells = |LoggedChange { time, by, subject, name, from, to }| {
            vec![time, by.author, by.login, word(subject), name, from, to]
        };
        output::csv(
            &["time", "author", "login", "subject", "name", "from", "to"],
            changes.into_iter().map(cells),
        )
    }
}
