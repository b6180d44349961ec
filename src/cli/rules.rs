use anyhow::Result;
use serde_json::json;

use super::shared::WrongUsage;
use super::shared::output::{self, row};
use super::shared::{DataArgs, ScoreArgs};
use crate::investigate::signals::{Replay, RuleHits, parse_rule};
use crate::session;
use crate::workspace::screening::Decision;

/// Add rules that raise alerts beside the model, try one on the history, or show them
#[derive(clap::Args)]
pub struct RulesCommand {
    /// Save a rule, such as 'count(received in 7d where amount >= 9000 and amount < 10000) >= 3'
    #[arg(long, num_args = 2, value_names = ["NAME", "EXPR"], group = "action")]
    add: Vec<String>,
    /// What the rule that is added does with the rows that pass it
    #[arg(long = "action", value_name = "ACTION", default_value = "review", requires = "add")]
    decision: Decision,
    /// Show which alerts this rule would have raised in the past, without saving it
    #[arg(long, value_name = "EXPR", group = "action")]
    test: Option<String>,
    /// Remove this rule, and with it its open alerts
    #[arg(long, value_name = "NAME", group = "action")]
    remove: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl RulesCommand {
    pub fn run(self) -> Result<()> {
        let investigation = self.scores.investigation(&self.data)?;
        let mut rules = investigation.signals.rules.clone();
        if let Some(text) = self.test.as_ref().or(self.add.get(1)) {
            let filter = parse_rule(text, &investigation).map_err(|error| WrongUsage(error.to_string()))?;
            let replay = Replay::of(&filter, &investigation);
            let [name, _] = &self.add[..] else {
                return if self.json {
                    output::json(&replay)
                } else {
                    output::print(&replay.sentences_for(self.decision).join("\n"))
                };
            };
            output::tell(&format!(
                "{}. {}",
                session::add_rule(&investigation, name, text, self.decision)?,
                replay.sentences_for(self.decision).join(" ")
            ));
            rules.retain(|rule| rule.name != *name);
            rules.push(RuleHits::new(name.clone(), text.trim().to_owned(), self.decision, &investigation));
        } else if let Some(name) = &self.remove {
            output::tell(&(session::remove_rule(&investigation.opened, name)? + "."));
            rules.retain(|rule| rule.name != *name);
        }
        if self.json {
            let object = |rule: &RuleHits| json!({"name": rule.name, "rule": rule.text, "action": rule.action, "hits": rule.nodes.len(), "problem": rule.filter.as_ref().err()});
            return output::json(&Vec::from_iter(rules.iter().map(object)));
        }
        output::csv(
            &["name", "rule", "hits", "action"],
            rules.iter().map(|rule| row![rule.name, rule.text, rule.nodes.len(), rule.action.name()]),
        )
    }
}
