//! What a threshold means for a team: how many alerts, how many of them right, and how much of the money.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Ranking, threshold_for_top};
use crate::statistics::mean;
use crate::workspace::run_files::HeldOutPart;

/// Sizes of a day's queue.
const DAILY_TOPS: [usize; 4] = [10, 20, 50, 100];

/// The figures at one threshold. Those by day need transfers that were split by time.
#[derive(Clone, Debug, Serialize)]
pub struct OperatingPoint {
    pub threshold: f32,
    /// Unlabelled rows included.
    pub alerts: usize,
    pub alerts_per_day: Option<f64>,
    /// Of the alerts that have a label.
    pub precision: Option<f64>,
    pub recall: Option<f64>,
    /// The share of the frauds' money that is in alerts.
    pub money_caught: Option<f64>,
}

pub struct Workload {
    pub sample: HeldOutPart,
    pub days: Option<usize>,
    /// For each K, the mean over days of the precision among that day's K highest scores.
    pub precision_in_daily_top: BTreeMap<usize, f64>,
}

impl Workload {
    pub fn of(sample: &HeldOutPart) -> Self {
        let mut by_day: BTreeMap<i64, Vec<(f32, bool)>> = BTreeMap::new();
        for (row, &day) in sample.days.iter().enumerate() {
            by_day.entry(day).or_default().push((sample.scores[row], sample.fraud[row] == 1));
        }
        let days = by_day
            .keys()
            .next()
            .zip(by_day.keys().last())
            .map(|(first, last)| last.abs_diff(*first) as usize + 1);
        let rankings: Vec<Ranking> =
            by_day.into_values().map(|rows| Ranking::new(rows.into_iter())).collect();
        let in_top = |top: usize| {
            let each = rankings.iter().filter_map(|ranking| ranking.precision_in_top(top.min(ranking.rows)));
            (top, mean(&Vec::from_iter(each)))
        };
        Self {
            sample: sample.clone(),
            days,
            precision_in_daily_top: DAILY_TOPS.into_iter().filter(|_| days.is_some()).map(in_top).collect(),
        }
    }

    pub fn at(&self, threshold: f32) -> OperatingPoint {
        let HeldOutPart { scores, fraud, amounts, unlabelled, .. } = &self.sample;
        let scores = &**scores;
        let fraud = &**fraud;
        let amounts = &**amounts;
        let flagged = |scores: &[f32]| scores.iter().filter(|&&score| score >= threshold).count();
        let frauds = || (0..scores.len()).filter(|&row| fraud[row] == 1);
        let caught = || frauds().filter(|&row| scores[row] >= threshold);
        let money = |rows: &mut dyn Iterator<Item = usize>| {
            rows.filter_map(|row| amounts.get(row)).sum::<f64>() + 0.0
        };
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let alerts = flagged(scores) + flagged(unlabelled);
        OperatingPoint {
            threshold,
            alerts,
            alerts_per_day: self.days.map(|days| alerts as f64 / days as f64),
            precision: share(caught().count() as f64, flagged(scores) as f64),
            recall: share(caught().count() as f64, frauds().count() as f64),
            money_caught: share(money(&mut caught()), money(&mut frauds())),
        }
    }

    /// At this threshold, and at those with half, twice and four times as many alerts. The highest comes first.
    pub fn around(&self, threshold: f32) -> Vec<OperatingPoint> {
        let scores = [&*self.sample.scores, &self.sample.unlabelled].concat();
        let alerts = self.at(threshold).alerts.max(2);
        let [half, twice, fourfold] =
            [alerts / 2, 2 * alerts, 4 * alerts].map(|budget| threshold_for_top(&scores, budget));
        let mut points = vec![self.at(threshold)];
        for point in [half, twice, fourfold].map(|threshold| self.at(threshold)) {
            if point.alerts > 0 && points.iter().all(|other| other.alerts != point.alerts) {
                points.push(point);
            }
        }
        points.sort_by_key(|point| point.alerts);
        points
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alerts_money_and_daily_tops_have_the_values_worked_out_by_hand() {
        let workload = Workload::of(&HeldOutPart {
            scores: vec![0.9, 0.8, 0.1, 0.7, 0.2].into(),
            fraud: vec![1, 0, 1, 1, 0].into(),
            amounts: vec![100.0, 5.0, 600.0, 300.0, 5.0].into(),
            days: vec![3, 3, 3, 6, 6].into(),
            unlabelled: vec![0.95, 0.3].into(),
            ..HeldOutPart::default()
        });
        let point = workload.at(0.5);
        assert_eq!(
            (point.alerts_per_day, point.precision, point.money_caught),
            (Some(1.0), Some(2.0 / 3.0), Some(0.4))
        );
        assert_eq!(workload.precision_in_daily_top[&10], (2.0 / 3.0 + 0.5) / 2.0);
    }
}
