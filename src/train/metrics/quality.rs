//! All the figures of a ranking at one threshold.

use std::collections::BTreeMap;

use serde::Serialize;

use super::confusion::share;
use super::{ClassQuality, Confusion, OperatingPoint, Ranking, Workload};
use crate::data::Timeline;
use crate::statistics::wilson_interval;
use crate::workspace::run_files::{HeldOutPart, RunOutcome};

/// A figure that rests on fewer frauds is shown with its interval.
const FEW_FRAUDS: usize = 100;
const TOP_COUNTS: [usize; 4] = [10, 50, 100, 500];

/// 95% intervals. AUPRC and recall count as shares of the frauds, and precision as one of the flags.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Intervals {
    pub auprc: [f64; 2],
    pub precision: [f64; 2],
    pub recall: [f64; 2],
}

#[derive(Clone, Debug, Serialize)]
pub struct Quality {
    pub rows: usize,
    pub frauds: usize,
    pub auprc: Option<f64>,
    pub auroc: Option<f64>,
    pub accuracy: f64,
    #[serde(flatten)]
    pub fraud: ClassQuality,
    pub honest: ClassQuality,
    pub confusion: Confusion,
    pub precision_in_top: BTreeMap<usize, f64>,
    pub intervals: Option<Intervals>,
    /// What follows is only there for a whole part, not for one period of it.
    #[serde(flatten)]
    pub workload: Option<WorkloadFigures>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_period: Vec<PeriodQuality>,
}

impl Quality {
    /// With only the figures that say how these rows are ranked among themselves. The others are NaN, and `null` in JSON.
    fn of_ranking_alone(self) -> Self {
        let unknown = ClassQuality { precision: f64::NAN, recall: f64::NAN, f1: f64::NAN };
        Self {
            accuracy: f64::NAN,
            fraud: unknown,
            honest: unknown,
            precision_in_top: BTreeMap::new(),
            intervals: self.intervals.map(|own| Intervals {
                precision: [f64::NAN; 2],
                recall: [f64::NAN; 2],
                ..own
            }),
            workload: None,
            by_period: Vec::new(),
            ..self
        }
    }

    /// The intervals, where the figures rest on so few frauds that they must be shown with them.
    pub fn wide_intervals(&self) -> Option<Intervals> {
        self.intervals.filter(|_| self.frauds < FEW_FRAUDS)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct WorkloadFigures {
    pub days: Option<usize>,
    pub alerts_per_day: Option<f64>,
    pub money_caught: Option<f64>,
    pub precision_in_daily_top: BTreeMap<usize, f64>,
    pub operating_points: Vec<OperatingPoint>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PeriodQuality {
    pub period: String,
    #[serde(flatten)]
    pub quality: Quality,
}

impl Ranking {
    pub fn quality(&self, threshold: f32) -> Quality {
        let confusion = self.confusion(threshold);
        let intervals = self.auprc().map(|auprc| Intervals {
            auprc: wilson_interval(auprc, self.frauds),
            precision: wilson_interval(
                confusion.of_fraud().precision,
                confusion.true_positives + confusion.false_positives,
            ),
            recall: wilson_interval(confusion.of_fraud().recall, self.frauds),
        });
        Quality {
            intervals,
            workload: None,
            rows: self.rows,
            frauds: self.frauds,
            auprc: self.auprc(),
            auroc: self.auroc(),
            accuracy: share(confusion.true_positives + confusion.true_negatives, self.rows),
            fraud: confusion.of_fraud(),
            honest: confusion.of_honest(),
            confusion,
            precision_in_top: TOP_COUNTS
                .into_iter()
                .filter_map(|count| Some((count, self.precision_in_top(count)?)))
                .collect(),
            by_period: Vec::new(),
        }
    }
}

/// A ranking for each period that a sample has rows in.
pub fn by_period(sample: &HeldOutPart) -> BTreeMap<u32, Ranking> {
    let mut rows: BTreeMap<u32, Vec<(f32, bool)>> = BTreeMap::new();
    for (row, &period) in
        sample.periods.iter().enumerate().filter(|(_, period)| **period != Timeline::UNDATED)
    {
        rows.entry(period).or_default().push((sample.scores[row], sample.fraud[row] == 1));
    }
    rows.into_iter().map(|(period, rows)| (period, Ranking::new(rows.into_iter()))).collect()
}

/// All figures of a sample, or `None` if it is empty.
pub fn quality(
    outcome: &RunOutcome,
    sample: &HeldOutPart,
    periods: &[String],
    threshold: f32,
) -> Option<Quality> {
    let quality = quality_of_rows(sample, periods, threshold)?;
    Some(if outcome.measured_on_verdicts { quality.of_ranking_alone() } else { quality })
}

fn quality_of_rows(sample: &HeldOutPart, periods: &[String], threshold: f32) -> Option<Quality> {
    let of_period = |(period, ranking): (u32, Ranking)| PeriodQuality {
        period: periods[period as usize].clone(),
        quality: ranking.quality(threshold),
    };
    let by_period = by_period(sample).into_iter().filter(|_| periods.len() > 1).map(of_period).collect();
    let workload = Workload::of(sample);
    let OperatingPoint { alerts_per_day, money_caught, .. } = workload.at(threshold);
    let workload = Some(WorkloadFigures {
        operating_points: workload.around(threshold),
        days: workload.days,
        alerts_per_day,
        money_caught,
        precision_in_daily_top: workload.precision_in_daily_top,
    });
    (!sample.scores.is_empty()).then(|| Quality {
        by_period,
        workload,
        ..Ranking::of(sample).quality(threshold)
    })
}
