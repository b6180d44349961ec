//! A finished run and its figures, for people and as JSON.

use anyhow::Result;
use serde::Serialize;

use super::output::{self, row};
use crate::data::Clock;
use crate::features::SubscoreSet;
use crate::model::{ModelKind, Recipe};
use crate::text::{clock, count, counted, figure, interval, money, number, percent, threshold_text};
use crate::train::metrics::{Intervals, Quality, Savings, quality};
use crate::workspace::Run;
use crate::workspace::run_files::RunOutcome;

#[derive(Serialize)]
pub struct RunSummary {
    pub run: String,
    pub model: ModelKind,
    pub subscores: SubscoreSet,
    pub seed: u64,
    #[serde(flatten)]
    pub outcome: RunOutcome,
    pub val: Option<Quality>,
    pub test: Option<Quality>,
    /// On the test part, or on validation where there is none.
    pub savings: Option<Savings>,
    #[serde(skip)]
    why_no_savings: Option<&'static str>,
}

impl RunSummary {
    pub fn of(run: &Run) -> Result<Self> {
        Self::at_threshold(run, None)
    }

    /// With its figures at this threshold, or else at its own.
    pub fn at_threshold(run: &Run, threshold: Option<f32>) -> Result<Self> {
        let Recipe { model, subscores, seed, .. } = run.start.job.recipe;
        let outcome = run.outcome()?;
        let held_out = run.held_out()?;
        let [val, test] = [&held_out.val, &held_out.test].map(|sample| {
            quality(&outcome, sample, &held_out.periods, threshold.unwrap_or(held_out.threshold))
        });
        Ok(Self {
            run: run.id.to_string(),
            model,
            subscores,
            seed,
            outcome,
            val,
            test,
            savings: None,
            why_no_savings: None,
        })
    }

    /// With what the policy's cost of a review means for the run, if there is one.
    pub fn with_savings(mut self, run: &Run, threshold: Option<f32>, cost: Option<f64>) -> Result<Self> {
        let Some(cost) = cost else { return Ok(self) };
        let held_out = run.held_out()?;
        match Savings::of(&self.outcome, held_out.judged(), cost, threshold.unwrap_or(held_out.threshold)) {
            Ok(savings) => self.savings = Some(savings),
            Err(why) => self.why_no_savings = Some(why),
        }
        Ok(self)
    }

    pub fn describe(&self, name: &str) -> String {
        let RunOutcome { device, epochs, seconds, threshold, .. } = &self.outcome;
        let split = self.outcome.describe_split();
        let mut rows = vec![row![
            "",
            "rows",
            "fraud",
            "AUPRC",
            "AUROC",
            "precision",
            "recall",
            "F1",
            "honest F1",
            "accuracy"
        ]];
        for (part, quality) in [("val", &self.val), ("test", &self.test)] {
            rows.extend(quality.as_ref().map(
                |Quality { rows, frauds, auprc, auroc, fraud, honest, accuracy, .. }| {
                    let figures = [*auprc, *auroc]
                        .into_iter()
                        .chain([fraud.precision, fraud.recall, fraud.f1, honest.f1, *accuracy].map(Some));
                    row![part, count(*rows), count(*frauds)].into_iter().chain(figures.map(figure)).collect()
                },
            ));
        }
        let heading = format!("run {}: {name} on {device}, {epochs} epochs in {}", self.run, clock(*seconds));
        let mut text = format!(
            "{heading}\nsplit {split}; flagged from {} up\n\n{}",
            threshold_text(*threshold),
            output::table(&rows)
        );
        let parts =
            [("val", &self.val), ("test", &self.test)].map(|(part, quality)| Some((part, quality.as_ref()?)));
        let mut remarks: Vec<String> =
            parts.iter().flatten().filter_map(|(part, quality)| describe_intervals(part, quality)).collect();
        remarks.extend(self.outcome.caveats());
        let has_days =
            |quality: &Quality| quality.workload.as_ref().is_some_and(|workload| workload.days.is_some());
        let counts_ticks = self.outcome.label_delay.is_some_and(|delay| delay.clock == Clock::Ticks);
        if counts_ticks && self.test.iter().chain(&self.val).any(has_days) {
            remarks.push(
                "This ledger counts in ticks, so a day here is a seventh of the label delay.".to_owned(),
            );
        }
        if let Some((part, quality)) = parts.iter().flatten().last() {
            text.extend(describe_workload(part, quality));
            text.extend(self.savings.as_ref().map(|savings| describe_savings(part, savings)));
        }
        remarks.extend(self.why_no_savings.map(str::to_owned));
        remarks.extend(self.outcome.comparison.map(|comparison| comparison.to_string()));
        let way_out = |why: String| format!("{why} `txlens runs DATA --use {}` chooses it anyway.", self.run);
        remarks.extend(self.outcome.why_held_back().map(way_out));
        if !remarks.is_empty() {
            text += &format!("\n{}", remarks.join("\n"));
        }
        text
    }
}

fn describe_intervals(part: &str, quality: &Quality) -> Option<String> {
    let Intervals { auprc, precision, recall } = quality.wide_intervals()?;
    Some(format!(
        "The {part} figures rest on {}. Their 95% intervals: AUPRC {}, precision {}, recall {}.",
        counted(quality.frauds, "fraud"),
        interval(auprc),
        interval(precision),
        interval(recall)
    ))
}

/// Only for a ledger, which has days or money to speak of.
fn describe_workload(part: &str, quality: &Quality) -> Option<String> {
    let workload = quality
        .workload
        .as_ref()
        .filter(|workload| workload.days.is_some() || workload.money_caught.is_some())?;
    let mut rows = vec![row![
        "threshold",
        if workload.days.is_some() { "alerts a day" } else { "alerts" },
        "precision",
        "frauds caught",
        "money caught"
    ]];
    rows.extend(workload.operating_points.iter().map(|point| {
        let alerts = number(point.alerts_per_day.unwrap_or(point.alerts as f64));
        row![
            threshold_text(point.threshold),
            alerts,
            percent(point.precision),
            percent(point.recall),
            percent(point.money_caught)
        ]
    }));
    let days = workload.days.map(|days| format!(", over {}", counted(days, "day"))).unwrap_or_default();
    let mut text = format!("\nThe workload on the {part} part{days}\n{}", output::table(&rows));
    let tops = workload
        .precision_in_daily_top
        .iter()
        .map(|(top, &precision)| format!("top {top} {}", percent(Some(precision))));
    if workload.days.is_some() {
        text += &format!("Precision in each day's {}\n", Vec::from_iter(tops).join(", "));
    }
    Some(text)
}

fn describe_savings(part: &str, savings: &Savings) -> String {
    let mut rows = vec![row!["flagged by", "alerts", "precision", "money caught", "net saving"]];
    rows.extend(savings.rows(""));
    format!(
        "\nA review costs {}, so expected loss decides. On the labelled rows of the {part} part\n{}",
        money(savings.review_cost, ""),
        output::table(&rows)
    )
}
