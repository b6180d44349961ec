use anyhow::{Result, ensure};
use serde_json::json;

use super::shared::RowArgs;
use super::shared::output::{self, row};
use crate::graph::Node;
use crate::investigate::why::{Ablation, AsRaised};
use crate::text::number;

/// Say why one row was raised or scored as it was, and what it would score without some of its links
#[derive(clap::Args)]
pub struct ExplainCommand {
    /// At most this many reasons, and as many neighbours
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// List each feature with its value and its effect, in place of the main reasons
    #[arg(long)]
    raw: bool,
    /// Score again without any link of this node
    #[arg(long, value_name = "ID")]
    hide: Vec<String>,
    /// Score again without the link between these two
    #[arg(long, value_names = ["ID", "ID"], num_args = 2)]
    hide_link: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    case: RowArgs,
}

impl ExplainCommand {
    pub fn run(self) -> Result<()> {
        let (investigation, node) = self.case.open()?;
        let data = investigation.data();
        let scoring = investigation.scoring();
        let mut hidden =
            self.hide.iter().map(|id| data.find(id).map(Ablation::Node)).collect::<Result<Vec<_>>>()?;
        for [a, b] in self.hide_link.as_chunks().0 {
            let from = data.find(a)?;
            let to = data.find(b)?;
            ensure!(data.graph.are_linked(from, to), "there is no link between {a:?} and {b:?}");
            hidden.push(Ablation::Link(from, to));
        }
        let as_raised = investigation.as_raised(node)?;
        let mut found = match as_raised.is_empty() {
            true => investigation.explain(node)?,
            false => investigation.explain_if_possible(node)?,
        };
        found.summary.truncate(self.limit);
        found.reasons.truncate(self.limit);
        found.neighbours.truncate(self.limit);
        found.unexplained.iter().for_each(|cause| output::notice(cause));
        let what_if = (!hidden.is_empty()).then(|| investigation.score_without(node, &hidden)).transpose()?;

        if self.json {
            let neighbour = |&(other, effect): &(Node, f32)| json!({"id": data.id(other), "effect": effect, "score": scoring.score(other), "known_as": investigation.known(other).name(), "attention": found.attention.get(&other)});
            return output::json_about(
                data,
                &json!({
                    "id": data.id(node),
                    "score": scoring.score(node),
                    "flagged": scoring.is_flagged(node),
                    "model": scoring.name(),
                    "raised_by": investigation.raised_by(node).text(),
                    "summary": found.summary,
                    "reasons": found.reasons,
                    "neighbours": found.neighbours.iter().map(neighbour).collect::<Vec<_>>(),
                    "what_if_score": what_if,
                    "alerts": as_raised,
                }),
            );
        }
        let strongest = found.strongest();
        let bar = |effect: f32| {
            if effect > 0.0 { "+" } else { "-" }
                .repeat((10.0 * effect.abs() / strongest).ceil().min(10.0) as usize)
        };
        let of_model = |effect: f32, text: String| row![format!("{effect:+.2}"), bar(effect), text];
        let mut reasons = Vec::new();
        for ground in &found.summary {
            match ground.effect {
                None => reasons.push(row![ground.source.name(), "", ground.sentence]),
                Some(effect) if !self.raw => reasons.push(of_model(effect, ground.sentence.clone())),
                Some(_) => {}
            }
        }
        for reason in found.reasons.iter().filter(|_| self.raw) {
            reasons.push([of_model(reason.effect, reason.statement()), row![reason.comparison()]].concat());
        }
        let neighbours = found.neighbours.iter().map(|&(other, effect)| {
            let attention = found.attention_on(other).map(|text| format!(", {text}")).unwrap_or_default();
            row![
                format!("{effect:+.2}"),
                bar(effect),
                data.id(other),
                format!(
                    "{}, score {}{attention}",
                    investigation.standing(other),
                    number(scoring.score(other).into())
                )
            ]
        });
        let flag = if scoring.is_flagged(node) { "flagged" } else { "not flagged" };
        let mut text = format!(
            "{}: {} {}, {flag}, by {}\n",
            data.id(node),
            scoring.noun(),
            number(scoring.score(node).into()),
            scoring.name()
        );
        text.extend(what_if.map(|score| format!("with those links hidden: {}\n", number(score.into()))));
        let heading = match found.reasons.is_empty() {
            true => "The reasons",
            false if scoring.is_by_behaviour() => "What is unusual, and how much",
            false => "What moved the score, in log-odds",
        };
        if !reasons.is_empty() {
            text += &format!("\n{heading}\n{}", output::table(&reasons));
        }
        if !found.neighbours.is_empty() {
            text += &format!(
                "\nNeighbours behind this score\n{}",
                output::table(&neighbours.collect::<Vec<_>>())
            );
        }
        as_raised.iter().for_each(|alert| text += &self.describe(alert));
        output::print(&text)
    }

    fn describe(&self, alert: &AsRaised) -> String {
        let mut text = format!("\n{}\n{}\n", alert.heading(), alert.remarks().join("\n"));
        let Some(grounds) = &alert.grounds else { return text };
        let reasons =
            grounds.summary.iter().take(self.limit).map(|ground| row![ground.weight(), ground.sentence]);
        let inputs = grounds.inputs.iter().filter(|_| self.raw).map(|input| row!["input", input]);
        text += &output::table(&Vec::from_iter(reasons.chain(inputs)));
        text
    }
}
