//! Rules: named filters that raise alerts, and what one would have done over the whole history.

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use serde::Serialize;

use super::RuleHits;
use crate::array::Array;
use crate::data::{Clock, DAY, TransferId};
use crate::graph::Node;
use crate::investigate::column::Column;
use crate::investigate::filter::{self, Filter, FilterError};
use crate::investigate::investigation::Investigation;
use crate::text::{count, counted, number, share};
use crate::workspace::screening::Decision;

const EXAMPLES: usize = 3;

/// A filter that may be a rule.
pub fn parse_rule(text: &str, investigation: &Investigation) -> Result<Filter> {
    ensure!(!text.trim().is_empty(), "a rule needs a condition, such as `amount > 10000`");
    let filter = filter::parse(text, investigation)?;
    match filter.columns().into_iter().find(|column| column.follows_from_alerts()) {
        Some(column) => Err(anyhow!(
            "a rule cannot use `{}`, which itself depends on the alerts",
            column.name(investigation)
        )),
        None => Ok(filter),
    }
}

/// Why [`parse_rule`] has refused, without the lines that point at the place.
pub fn rule_problem(error: anyhow::Error) -> String {
    error.downcast::<FilterError>().map_or_else(|other| other.to_string(), |error| error.cause)
}

fn passing(filter: &Filter, investigation: &Investigation, first_row: usize) -> Vec<Node> {
    let filter = filter.prepared(investigation);
    investigation
        .data()
        .par_nodes()
        .skip(first_row)
        .filter(|&node| filter.accepts(investigation, node))
        .collect()
}

impl RuleHits {
    pub fn new(name: String, text: String, action: Decision, investigation: &Investigation) -> Self {
        Self::untested(name, text, action, investigation).continued(investigation, 0)
    }

    pub fn untested(name: String, text: String, action: Decision, investigation: &Investigation) -> Self {
        let filter = parse_rule(&text, investigation).map_err(rule_problem);
        Self { name, text, action, filter, nodes: Array::default(), searched: 0 }
    }

    /// With the hits among these nodes alone, which ascend.
    pub fn among(&self, investigation: &Investigation, nodes: &[Node]) -> Self {
        let filter = self.filter.clone().map(|filter| filter.prepared(investigation));
        let passes = |node: &Node| filter.as_ref().is_ok_and(|filter| filter.accepts(investigation, *node));
        Self { nodes: nodes.iter().copied().filter(passes).collect(), filter, ..self.clone() }
    }

    /// For a ledger of which so many of the first rows and their scores are as they were.
    pub fn continued(mut self, investigation: &Investigation, unchanged: usize) -> Self {
        if let Ok(filter) = &self.filter {
            let may_change = |column: &Column| {
                matches!(column, Column::Label | Column::Verdict | Column::Pattern | Column::Finding)
            };
            let first =
                if filter.columns().iter().any(may_change) { 0 } else { self.searched.min(unchanged) };
            let kept = self.nodes.partition_point(|node| node.index() < first);
            self.nodes = self.nodes.spliced(kept, &passing(filter, investigation, first));
            self.searched = investigation.data().node_count();
        }
        self
    }
}

/// What a rule would have raised. The figures that need labels are of the labelled rows that are older than
/// the label delay, since among younger ones the frauds are known sooner than the honest.
#[derive(Serialize)]
pub struct Replay {
    pub alerts: usize,
    /// The ids of the last few.
    pub examples: Vec<String>,
    pub alerts_per_day: Option<f64>,
    /// The alerts that are too young to count.
    pub young: usize,
    pub labelled: usize,
    pub frauds: usize,
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    /// The share of the fraud's money at stake.
    pub money_caught: Option<f64>,
    /// Among the rows that the model has not learned from, those that it does not flag.
    pub beyond_model: Option<BeyondModel>,
}

#[derive(Serialize)]
pub struct BeyondModel {
    pub alerts: usize,
    pub labelled: usize,
    pub frauds: usize,
    /// All frauds that the model misses there.
    pub missed: usize,
}

impl Replay {
    pub fn of(filter: &Filter, investigation: &Investigation) -> Self {
        let data = investigation.data();
        let scoring = investigation.scoring();
        let hits = passing(filter, investigation, 0);
        let is_young =
            |node: Node| data.present.is_some_and(|present| data.undated_label_time(node) > present);
        let is_fraud = |node: Node| investigation.known(node).is_fraud() && !is_young(node);
        // Nobody disputes a payment that was declined, so it is not honest for want of a report.
        let has_failed =
            |node: Node| data.transfer_ledger().is_some_and(|own| own.has_failed(TransferId::of_node(node)));
        let label = |node: Node| match has_failed(node) {
            true => investigation.known(node),
            false => investigation.label_for_models(node),
        };
        let is_labelled = |node: Node| label(node).is_known() && !is_young(node);
        let all_frauds: Vec<Node> = data.par_nodes().filter(|&node| is_fraud(node)).collect();
        let frauds: Vec<Node> = hits.iter().copied().filter(|&node| is_fraud(node)).collect();
        let labelled = hits.iter().filter(|&&node| is_labelled(node)).count();
        let money = |nodes: &[Node]| nodes.iter().filter_map(|&node| data.money_at_stake(node)).sum::<f64>();
        let ratio = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let times = data
            .any_ledger()
            .filter(|ledger| ledger.clock() == Clock::Calendar)
            .and_then(|ledger| ledger.period());
        let has_reports = crate::train::split::reports_fraud(data);
        let is_missed = |node: &&Node| {
            !scoring.is_flagged(**node)
                && scoring.role(**node) != crate::workspace::run_files::SplitRole::TRAIN
        };
        let beyond_model = || BeyondModel {
            alerts: hits.iter().filter(is_missed).count(),
            labelled: hits.iter().filter(is_missed).filter(|&&node| is_labelled(node)).count(),
            frauds: frauds.iter().filter(is_missed).count(),
            missed: all_frauds.iter().filter(is_missed).count(),
        };
        Self {
            alerts: hits.len(),
            examples: hits.iter().rev().take(EXAMPLES).map(|&node| data.id(node).to_owned()).collect(),
            alerts_per_day: times.map(|(first, last)| hits.len() as f64 / ((last - first) / DAY).max(1.0)),
            young: hits.iter().filter(|&&node| is_young(node)).count(),
            labelled,
            frauds: frauds.len(),
            precision: ratio(frauds.len() as f64, labelled as f64),
            recall: ratio(frauds.len() as f64, all_frauds.len() as f64).filter(|_| has_reports),
            money_caught: ratio(money(&frauds), money(&all_frauds)).filter(|_| has_reports),
            beyond_model: scoring.has_model().then(beyond_model),
        }
    }

    /// A rule that allows raises nothing, so what matters is the fraud that it lets through.
    pub fn sentences_for(&self, action: Decision) -> Vec<String> {
        match action {
            Decision::Allow => vec![format!(
                "Over the whole history it allows {}. Of the {} with a label, {} are fraud.",
                counted(self.alerts, "row"),
                count(self.labelled),
                count(self.frauds)
            )],
            _ => self.sentences(),
        }
    }

    pub fn sentences(&self) -> Vec<String> {
        let pace =
            self.alerts_per_day.map(|alerts| format!(", or {} a day", number(alerts))).unwrap_or_default();
        let mut sentences =
            vec![format!("Over the whole history it raises {}{pace}.", counted(self.alerts, "alert"))];
        sentences.extend(
            (!self.examples.is_empty()).then(|| format!("Among them: {}.", self.examples.join(", "))),
        );
        sentences.push(match self.precision {
            Some(precision) => format!(
                "Of the {} with a label, {} are fraud: a precision of {}.",
                count(self.labelled),
                count(self.frauds),
                share(precision)
            ),
            None if self.young > 0 => {
                "None that is old enough has a label, so its precision is not known.".to_owned()
            }
            None => "None of them has a label, so its precision is not known.".to_owned(),
        });
        sentences.extend((self.young > 0 && self.precision.is_some()).then(|| {
            format!(
                "That leaves out {} from within the label delay, frauds and honest alike.",
                counted(self.young, "alert")
            )
        }));
        let money = self
            .money_caught
            .map(|money| format!(", and {} of their money", share(money)))
            .unwrap_or_default();
        sentences.extend(
            self.recall.map(|recall| format!("It catches {} of the known frauds{money}.", share(recall))),
        );
        sentences.extend(self.beyond_model.as_ref().map(|BeyondModel { alerts, frauds, missed, .. }| {
            format!(
                "Outside the training rows it raises {} that the model does not, and finds {} of the {} that the model misses.",
                counted(*alerts, "alert"),
                count(*frauds),
                counted(*missed, "fraud")
            )
        }));
        sentences
    }
}
