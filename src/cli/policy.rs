use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Context, Result};
use serde_json::json;

use super::shared::output::{self, row};
use super::shared::scores::tell_where_money_cannot_decide;
use super::shared::values::{positive, share};
use super::shared::{DataArgs, investigation_in_use};
use crate::data::TimeSpan;
use crate::investigate::policy::{PolicyInForce, PolicyOverrides};
use crate::session::{self, NO_RUN, PolicyChange};
use crate::text::{money, number};
use crate::workspace::policy::KeptThreshold;

/// Show or set which scores raise alerts and what clears them, for all commands and colleagues. `none` removes a setting
#[derive(clap::Args)]
pub struct PolicyCommand {
    /// Flag from this score up, for as long as the model in use stays the same
    #[arg(long, value_name = "SCORE", value_parser = |text: &str| or_none(text, share))]
    threshold: Option<OrNone<f64>>,
    /// Flag a transfer if its probability of fraud times its amount is more than this
    #[arg(long, value_name = "AMOUNT", value_parser = |text: &str| or_none(text, positive))]
    review_cost: Option<OrNone<f64>>,
    /// A new model or rule raises alerts only this far back [default: the label delay, and at least 7d]
    #[arg(long, value_name = "SPAN", value_parser = |text: &str| or_none(text, TimeSpan::from_str))]
    alert_within: Option<OrNone<TimeSpan>>,
    /// Whether the verdicts clear, victim and service need a note that gives the reason
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    require_reason: Option<bool>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataArgs,
}

/// Under this name, clap does not take the inner option for a flag whose value may be left out.
type OrNone<T> = Option<T>;

fn or_none<T, Error: Display>(text: &str, parse: fn(&str) -> Result<T, Error>) -> Result<OrNone<T>, String> {
    (text != "none").then(|| parse(text)).transpose().map_err(|error| format!("{error}, or `none`"))
}

impl PolicyCommand {
    pub fn run(self) -> Result<()> {
        let mut investigation = investigation_in_use(&self.data)?;
        let run = investigation.scoring().run_id();
        let kept = |score: f64| anyhow::Ok(KeptThreshold { run: run.context(NO_RUN)?, score: score as f32 });
        let threshold = self.threshold.map(|score| score.map(kept).transpose()).transpose()?;
        let change = PolicyChange {
            threshold,
            review_cost: self.review_cost,
            alert_within: self.alert_within,
            requires_reason: self.require_reason,
        };
        let policy = session::change_policy(&investigation.opened, change)?;
        investigation.set_policy(PolicyInForce::read(&investigation.opened, PolicyOverrides::default())?);
        let scoring = investigation.scoring();
        tell_where_money_cannot_decide(scoring, investigation.policy(), investigation.data());

        let is_kept = policy.threshold.is_some_and(|kept| Some(kept.run) == run);
        let within = investigation.alert_within().map(|span| span.to_string());
        if self.json {
            return output::json(&json!({
                "run": run.map(|run| run.to_string()),
                "threshold": scoring.threshold,
                "threshold_is_kept": is_kept,
                "review_cost": policy.review_cost,
                "alert_within": investigation.alert_within(),
                "requires_reason": policy.requires_reason,
            }));
        }
        let source = if is_kept { "kept for" } else { "that of" };
        let currency = investigation.data().currency().cloned().unwrap_or_default();
        output::print(&output::table(&[
            row!["threshold", format!("{}, {source} {}", number(scoring.threshold.into()), scoring.name())],
            row!["review cost", policy.review_cost.map_or("none".to_owned(), |cost| money(cost, &currency))],
            row!["alerts within", within.unwrap_or("any time".to_owned())],
            row!["reason for clearing", if policy.requires_reason { "required" } else { "optional" }],
        ]))
    }
}
