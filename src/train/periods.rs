//! What the labels of each period are like.

use crate::data::{Label, Timeline};
use crate::statistics::median;

/// A period whose share of honest labels is below this part of the usual one is still waiting for them.
const LEAST_COVERAGE: f64 = 0.5;

#[derive(Clone)]
pub struct Period {
    pub step: u32,
    pub rows: usize,
    pub labelled: usize,
    pub frauds: usize,
}

fn all_periods(timeline: &Timeline, labels: &[Label]) -> Vec<Period> {
    let empty = |step: u32| Period { step, rows: 0, labelled: 0, frauds: 0 };
    let mut periods: Vec<Period> = (0..timeline.names.len() as u32).map(empty).collect();
    for (&step, label) in timeline.steps.iter().zip(labels) {
        if let Some(period) = periods.get_mut(step as usize) {
            period.rows += 1;
            period.labelled += usize::from(label.is_known());
            period.frauds += usize::from(label.is_fraud());
        }
    }
    periods
}

pub fn labelled_periods(timeline: &Timeline, labels: &[Label]) -> Vec<Period> {
    all_periods(timeline, labels).into_iter().filter(|period| period.labelled > 0).collect()
}

/// Fraud is often reported within days, while a transfer counts as honest only after weeks. So the last periods
/// may hold frauds and hardly any honest label, and a model would learn that all that is recent is fraud.
/// Blanks the labels of those periods, and returns the first of them if they held any fraud.
pub fn blank_immature(timeline: &Timeline, labels: &mut [Label]) -> Option<u32> {
    let periods = all_periods(timeline, labels);
    let coverage = |period: &Period| (period.labelled - period.frauds) as f64 / period.rows as f64;
    let usual = median(periods.iter().map(coverage).filter(|&share| share > 0.0));
    let mature = periods.iter().rposition(|period| coverage(period) >= LEAST_COVERAGE * usual)?;
    let fraud_share = |periods: &[Period]| {
        let sum = |count: fn(&Period) -> usize| periods.iter().map(count).sum::<usize>() as f64;
        sum(|period| period.frauds) / sum(|period| period.labelled)
    };
    // Periods that merely have few labels of both kinds, or that are labelled throughout, are sound.
    let (earlier, latest) = periods.split_at(mature + 1);
    let is_waiting = latest.iter().map(|period| period.labelled).sum::<usize>() * 2
        < latest.iter().map(|period| period.rows).sum();
    let is_skewed = fraud_share(latest) > (2.0 * fraud_share(earlier)).min(0.9);
    let first = latest.first().filter(|_| is_waiting && is_skewed)?.step;
    for (label, _) in labels.iter_mut().zip(&*timeline.steps).filter(|(_, step)| **step >= first) {
        *label = Label::UNKNOWN;
    }
    Some(first)
}
