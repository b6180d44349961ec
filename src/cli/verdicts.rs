use anyhow::Result;

use super::shared::{DataArgs, output};
use crate::text::inert_cell;
use crate::workspace::verdicts::{Entry, current};

/// Print the current verdicts as CSV: id,verdict,note,author,time
#[derive(clap::Args)]
pub struct Args {
    /// Every entry ever made, oldest first, with the run and score that were seen
    #[arg(long)]
    history: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let history = self.data.workspace()?.verdict_history()?;
        let entries = if self.history { history.iter().collect() } else { current(&history) };
        if self.json {
            return output::json(&entries);
        }
        let (mut csv, columns) =
            (csv::Writer::from_writer(output::stdout()), if self.history { 7 } else { 5 });
        csv.write_record(&["id", "verdict", "note", "author", "time", "run", "score"][..columns])?;
        for Entry { id, verdict, note, author, time, run, score, .. } in entries {
            let (run, score) = (
                run.map(|run| run.to_string()).unwrap_or_default(),
                score.map(|score| score.to_string()).unwrap_or_default(),
            );
            csv.write_record(
                [id, verdict.name(), note, author, time, &run, &score][..columns]
                    .iter()
                    .map(|cell| inert_cell(cell).into_owned()),
            )?;
        }
        Ok(csv.flush()?)
    }
}
