//! A row's alerts as they were when they were raised, whatever has become of the model, the rules and the data since.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::scoring::NO_MODEL;
use crate::text::number;
use crate::workspace::Signature;
use crate::workspace::alerts::Alert;
use crate::workspace::causes::CauseKind;
use crate::workspace::changes::{ChangeSubject, LoggedChange};
use crate::workspace::grounds::AlertGrounds;
use crate::workspace::screening::Rule;
use crate::workspace::verdicts::{show_timestamp, timestamp_at};

const TIME_FORMAT: &str = "%F %T UTC";

#[derive(Serialize)]
pub struct AsRaised {
    pub alert: i64,
    /// RFC 3339, in UTC, as are the rules' times.
    pub time: String,
    pub model: String,
    pub score: Option<f32>,
    pub raised_by: String,
    pub rules: Vec<RuleInForce>,
    /// `None` until they have been noted.
    pub grounds: Option<AlertGrounds>,
}

/// What the log does not tell is `None`.
#[derive(Serialize)]
pub struct RuleInForce {
    pub name: String,
    pub text: Option<String>,
    pub from: Option<String>,
    /// Also `None` while it is still in force.
    pub until: Option<String>,
    #[serde(flatten)]
    pub by: Option<Signature>,
}

impl RuleInForce {
    fn new(name: &str, alert: &Alert, changes: &[LoggedChange]) -> Self {
        let own = |change: &&LoggedChange| change.subject == ChangeSubject::Rule && change.name == name;
        let versions = Vec::from_iter(changes.iter().filter(own));
        let (stored, raised) = (alert.rules.get(name), timestamp_at(alert.time));
        // A rule can change twice within the alert's second.
        let was_in_force = |change: &&LoggedChange| {
            change.time <= raised && stored.map_or(!change.to.is_empty(), |text| *text == change.to)
        };
        let place = versions.iter().rposition(was_in_force);
        let version = place.map(|place| versions[place]);
        Self {
            name: name.to_owned(),
            text: stored.or(version.map(|version| &version.to)).cloned(),
            from: version.map(|version| version.time.clone()),
            until: place.and_then(|place| versions.get(place + 1)).map(|next| next.time.clone()),
            by: version.map(|version| version.by.clone()),
        }
    }

    pub fn sentence(&self) -> String {
        let Some(text) = &self.text else {
            return format!("The text of the rule {} was not kept.", self.name);
        };
        let time = |word: &str, time: &String| format!(" {word} {}", show_timestamp(time, TIME_FORMAT));
        let origin = self.from.as_ref().zip(self.by.as_ref()).map(|(from, by)| {
            let period = match &self.until {
                Some(until) => time("from", from) + &time("to", until),
                None => time("since", from),
            };
            format!(", in force{period}, by {by}")
        });
        format!("The rule {} was: {text}{}.", self.name, origin.unwrap_or_default())
    }
}

impl AsRaised {
    /// `Alert 3, raised 2025-01-06 10:00:00 UTC by model, with the score 0.93 under trees (run 1)`.
    pub fn heading(&self) -> String {
        let score = self.score.filter(|_| self.model != NO_MODEL);
        let score =
            score.map(|score| format!(", with the score {} under {}", number(score.into()), self.model));
        let time = show_timestamp(&self.time, TIME_FORMAT);
        format!("Alert {}, raised {time} by {}{}", self.alert, self.raised_by, score.unwrap_or_default())
    }

    /// Its heading, its rules and the reasons that spoke for it, and then those of today that are new.
    pub fn beside(&self, today: &[String]) -> Vec<String> {
        let grounds = self.grounds.iter().flat_map(|grounds| &grounds.summary);
        let then = Vec::from_iter(grounds.filter(|own| own.is_for_fraud()).map(|own| own.sentence.clone()));
        let mut lines = vec![self.heading() + "."];
        lines.extend(self.rules.iter().map(RuleInForce::sentence).chain(then.iter().cloned()));
        lines.extend(today.iter().filter(|own| !then.contains(own)).map(|own| format!("Today: {own}")));
        lines
    }

    /// Its rules, and what its grounds are about.
    pub fn remarks(&self) -> Vec<String> {
        let of_grounds = match &self.grounds {
            Some(grounds) => {
                format!("As noted {}, for {}:", show_timestamp(&grounds.noted, TIME_FORMAT), grounds.about)
            }
            None => "Its reasons have not been noted.".to_owned(),
        };
        self.rules.iter().map(RuleInForce::sentence).chain([of_grounds]).collect()
    }
}

impl Investigation {
    /// The latest comes first.
    pub fn as_raised(&self, node: Node) -> Result<Vec<AsRaised>> {
        let (alerts, workspace) = (self.alerts.of(node), &self.opened.workspace);
        let changes = if alerts.is_empty() { Vec::new() } else { workspace.changes()? };
        let as_raised = |alert: &Alert| {
            let rules = alert.raised_by.iter().filter(|cause| cause.kind == CauseKind::Rule);
            Ok(AsRaised {
                alert: alert.number,
                time: timestamp_at(alert.time),
                model: alert.model.clone(),
                score: Some(alert.score).filter(|score| !score.is_nan()),
                raised_by: alert.raised_by.text().to_owned(),
                rules: rules.map(|cause| RuleInForce::new(&cause.name, alert, &changes)).collect(),
                grounds: workspace.grounds_of(alert.number)?,
            })
        };
        alerts.iter().rev().map(|alert| as_raised(alert)).collect()
    }

    /// The texts of the rules that raise it now, by their names.
    pub fn rules_raising(&self, node: Node) -> BTreeMap<String, String> {
        let raising = self.signals.rules.iter().filter(|rule| {
            self.raised_by(node).iter().any(|cause| cause.kind == CauseKind::Rule && cause.name == rule.name)
        });
        raising.map(|rule| (rule.name.clone(), Rule::text(&rule.text, rule.action))).collect()
    }
}
