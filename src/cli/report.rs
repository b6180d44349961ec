use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::shared::{DataArgs, ScoreArgs, output};
use crate::atomic_file::{self, Durability};
use crate::data::TimeSpan;
use crate::investigate::report;

/// Write a report on one row, a case, a model or the latest period, as a self-contained HTML file
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub struct ReportCommand {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Report on this case
    #[arg(long, value_name = "N", group = "subject")]
    case: Option<u32>,
    /// Write only the pages that this exchange or bank needs: its deposits of the case's money, and the route to each
    #[arg(long = "for", value_name = "SERVICE", requires = "case", conflicts_with_all = ["model", "period", "id"])]
    service: Option<String>,
    /// Report on this run for a reviewer: its data, mapping, features, figures, back-test and threshold
    #[arg(long, value_name = "RUN", group = "subject", conflicts_with_all = ["source", "review_cost", "alert_within"])]
    model: Option<u32>,
    /// Report for a manager on this span up to the ledger's present, such as 7d: alerts, verdicts, money, backlog, drift and rules
    #[arg(long, value_name = "SPAN", group = "subject")]
    period: Option<TimeSpan>,
    /// Print what was written as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    data: DataArgs,
    /// The id of a transaction, account or other node
    #[arg(help_heading = None, group = "subject")]
    id: Option<String>,
}

impl ReportCommand {
    pub fn run(self) -> Result<()> {
        self.data.refuse_overwrite(&self.out)?;
        let mut written = match self.model {
            Some(run) => self.write_model(run)?,
            None => self.write_investigation()?,
        };
        let file = self.out.to_string_lossy();
        written["file"] = json!(file);
        output::tell(&format!("Wrote the report to {file}."));
        if self.json { output::json(&written) } else { Ok(()) }
    }

    /// It needs no scores, so a run that no longer fits the data can still be reported on.
    fn write_model(&self, run: u32) -> Result<Value> {
        let opened = self.data.open(&output::progress())?;
        let run = opened.workspace.run(run)?;
        atomic_file::write(&self.out, Durability::Durably, |out| report::write_model(&opened, &run, out))?;
        Ok(json!({"model": run.id.to_string()}))
    }

    fn write_investigation(&self) -> Result<Value> {
        let investigation = self.scores.investigation(&self.data)?;
        atomic_file::write(&self.out, Durability::Durably, |out| {
            if let Some((number, service)) = self.case.zip(self.service.as_ref()) {
                let service = report::write_for_service(&investigation, number, service, out)?;
                Ok(json!({"case": number, "service": service}))
            } else if let Some(number) = self.case {
                report::write_case(&investigation, number, out)?;
                Ok(json!({"case": number}))
            } else if let Some(span) = self.period {
                report::write_period(&investigation, span, out)?;
                Ok(json!({"period": span}))
            } else {
                let node = investigation.opened.find(self.id.as_deref().unwrap_or_default())?;
                report::write(&investigation, node, out)?;
                Ok(json!({"id": investigation.data().id(node)}))
            }
        })
    }
}
