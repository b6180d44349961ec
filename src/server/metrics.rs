//! Counts answers and their times, in Prometheus' text format.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use crate::workspace::screening::Decision;

/// In seconds.
const BOUNDS: [f64; 10] = [0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, f64::INFINITY];

#[derive(Default)]
pub struct Metrics {
    decisions: [u64; 3],
    labels: u64,
    /// By their status.
    refusals: BTreeMap<u16, u64>,
    /// The decisions that took at most each bound.
    within: [u64; BOUNDS.len()],
    seconds: f64,
    pub current_as_of: Option<f64>,
}

impl Metrics {
    pub fn count_decision(&mut self, decision: Decision, took: Duration) {
        let seconds = took.as_secs_f64();
        self.decisions[decision as usize] += 1;
        self.seconds += seconds;
        self.within.iter_mut().zip(BOUNDS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
    }

    pub fn count_label(&mut self) {
        self.labels += 1;
    }

    pub fn count_refusal(&mut self, status: u16) {
        *self.refusals.entry(status).or_default() += 1;
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let heading = |out: &mut fmt::Formatter, name: &str, kind: &str, help: &str| {
            writeln!(out, "# HELP txlens_{name} {help}\n# TYPE txlens_{name} {kind}")
        };
        heading(
            out,
            "decisions_total",
            "counter",
            "Answers to POST /v1/score, repeated and dry ones included.",
        )?;
        for decision in [Decision::Allow, Decision::Review, Decision::Block] {
            writeln!(
                out,
                "txlens_decisions_total{{decision=\"{}\"}} {}",
                decision.name(),
                self.decisions[decision as usize]
            )?;
        }
        heading(out, "labels_total", "counter", "Labels that were taken.")?;
        writeln!(out, "txlens_labels_total {}", self.labels)?;
        heading(out, "refusals_total", "counter", "Requests that were refused.")?;
        for (status, count) in &self.refusals {
            writeln!(out, "txlens_refusals_total{{status=\"{status}\"}} {count}")?;
        }
        if let Some(time) = self.current_as_of {
            let help = "Decisions know of all that was added to the source and the workspace by this time.";
            heading(out, "current_as_of_seconds", "gauge", help)?;
            writeln!(out, "txlens_current_as_of_seconds {time}")?;
        }
        heading(out, "decision_seconds", "histogram", "The time from a payment's last byte to its answer.")?;
        for (bound, count) in BOUNDS.iter().zip(self.within) {
            let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".to_owned() };
            writeln!(out, "txlens_decision_seconds_bucket{{le=\"{bound}\"}} {count}")?;
        }
        writeln!(out, "txlens_decision_seconds_sum {}", self.seconds)?;
        writeln!(out, "txlens_decision_seconds_count {}", self.decisions.iter().sum::<u64>())
    }
}
