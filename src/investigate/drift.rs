//! Whether a model still meets the data that it was trained on, and is still right as often.

use anyhow::Result;

use super::investigation::Investigation;
use super::missed::Missed;
use crate::data::{Clock, DAY};
use crate::features::{self, Distribution, Profile};
use crate::progress::Progress;
use crate::statistics::wilson_interval;
use crate::text::share;
use crate::train::metrics::Ranking;

/// From this population stability index up, a distribution has drifted.
pub const LARGE_SHIFT: f64 = 0.25;
/// Fewer rows differ from any distribution by chance.
const LEAST_ROWS: usize = 500;
/// The recent rows are those of the last day, or else the last so many.
const RECENT_ROWS: usize = 5000;
const LEAST_VERDICTS: usize = 15;
const RECENT_VERDICTS: usize = 100;

#[derive(Default)]
pub struct Drift {
    /// How many rows were set against those of training; 0 if there are too few.
    pub rows: usize,
    /// The score's, and then the features' with the largest first.
    pub shifts: Vec<FeatureDrift>,
    pub flag_rate: Option<Rate>,
    /// Among the flags that have a verdict.
    pub precision: Option<Rate>,
    pub missed: Option<Missed>,
}

pub struct FeatureDrift {
    pub name: String,
    pub distance: f64,
    pub then: Distribution,
    pub now: Distribution,
}

/// A share as it was in training, and as it is among so many recent cases.
#[derive(Clone, Copy)]
pub struct Rate {
    pub then: f64,
    pub now: f64,
    pub cases: usize,
}

impl Rate {
    /// Whether it is, beyond chance, less than this part of what it was.
    fn is_below(self, part: f64) -> bool {
        wilson_interval(self.now, self.cases)[1] < part * self.then
    }

    fn is_above(self, multiple: f64) -> bool {
        wilson_interval(self.now, self.cases)[0] > multiple * self.then.max(1e-4)
    }
}

impl Drift {
    pub fn measure(investigation: &Investigation) -> Result<Self> {
        let mut drift = Self {
            precision: precision_on_verdicts(investigation),
            missed: Missed::estimate(investigation),
            ..Self::default()
        };
        let Some(scorer) = investigation.scoring().scorer() else { return Ok(drift) };
        let model = scorer.model()?;
        let Some(profile) = &model.profile else { return Ok(drift) };
        let rows = first_recent_row(investigation, profile)..investigation.data().node_count();
        if rows.len() < LEAST_ROWS {
            return Ok(drift);
        }
        let scores = &investigation.scoring().values[rows.clone()];
        let flagged = scores.iter().filter(|&&score| score >= model.threshold).count();
        drift.rows = rows.len();
        drift.flag_rate = Some(Rate {
            then: profile.flagged_share,
            now: flagged as f64 / rows.len() as f64,
            cases: rows.len(),
        });

        let shift = |name: String, then: &Distribution, values: &[f32]| {
            let now = then.of_other(values);
            FeatureDrift { name, distance: then.distance(&now), then: then.clone(), now }
        };
        let inputs = investigation.inputs()?;
        let first = if inputs.holds_all() {
            rows.start
        } else {
            rows.start.max(rows.end.saturating_sub(features::RECENT_ROWS))
        };
        let sample = Profile::sample(first..rows.end);
        let inputs = inputs.holding(&sample, &Progress::hidden());
        for (column, then) in &profile.features {
            let values = Vec::from_iter(sample.iter().map(|&node| inputs.row(node)[*column]));
            drift.shifts.push(shift(inputs.own.names[*column].clone(), then, &values));
        }
        drift.shifts.sort_by(|a, b| b.distance.total_cmp(&a.distance));
        drift.shifts.insert(0, shift("score".to_owned(), &profile.scores, scores));
        Ok(drift)
    }

    pub fn has_lost_precision(&self) -> bool {
        self.precision.is_some_and(|precision| precision.is_below(0.9))
    }

    pub fn has_other_flag_rate(&self) -> bool {
        self.flag_rate.is_some_and(|rate| rate.is_below(0.5) || rate.is_above(2.0))
    }

    /// A few words on the gravest sign, if there is any.
    pub fn warning(&self) -> Option<String> {
        let has_drifted = |shift: &&FeatureDrift| shift.distance >= LARGE_SHIFT;
        let features = self.shifts.iter().skip(1).filter(has_drifted).count();
        match self.precision {
            Some(precision) if self.has_lost_precision() => {
                Some(format!("precision fell to {}", share(precision.now)))
            }
            _ if self.shifts.first().filter(has_drifted).is_some() => Some("scores drift".to_owned()),
            _ if self.has_other_flag_rate() => Some("the share of flags drifts".to_owned()),
            _ if features == 1 => Some("1 feature drifts".to_owned()),
            _ => (features > 0).then(|| format!("{features} features drift")),
        }
    }
}

/// Accounts and the nodes of a graph are all scored as they are now.
fn first_recent_row(investigation: &Investigation, profile: &Profile) -> usize {
    let Some((ledger, until)) = investigation.data().transfer_ledger().zip(profile.until) else { return 0 };
    let first_after = |time: f64| match &ledger.times {
        Some((_, times)) => times.partition_point(|own| own.is_nan() || *own <= time),
        None => ledger.transfer_count().min(time as usize + 1),
    };
    let last_day =
        if ledger.clock() == Clock::Calendar { first_after(investigation.now() - DAY) } else { usize::MAX };
    last_day.min(ledger.transfer_count().saturating_sub(RECENT_ROWS)).max(first_after(until))
}

/// Of the latest verdicts on this run's flags, beside its precision on held-out rows.
fn precision_on_verdicts(investigation: &Investigation) -> Option<Rate> {
    let run = investigation.scoring().run()?;
    let threshold = run.outcome().ok()?.threshold;
    let standing = investigation.verdict_index.history.iter().rev().filter(|entry| {
        let is_latest = entry
            .node
            .and_then(|node| investigation.verdict_index.entry(node))
            .is_some_and(|own| own.number == entry.number);
        let was_flagged = entry.run == Some(run.id) && entry.score.is_some_and(|score| score >= threshold);
        is_latest && was_flagged && entry.verdict.label().is_known()
    });
    let are_fraud: Vec<bool> =
        standing.take(RECENT_VERDICTS).map(|entry| entry.verdict.label().is_fraud()).collect();
    if are_fraud.len() < LEAST_VERDICTS {
        return None;
    }
    let held_out = run.held_out().ok()?;
    let judged = held_out.judged();
    Some(Rate {
        then: Ranking::of(judged).confusion(held_out.threshold).of_fraud().precision,
        now: are_fraud.iter().filter(|&&is_fraud| is_fraud).count() as f64 / are_fraud.len() as f64,
        cases: are_fraud.len(),
    })
}
