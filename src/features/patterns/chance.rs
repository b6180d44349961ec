//! What is usual in one ledger, against which a pattern's surprise is measured. All surprises are in nats.

use super::edges::TransferIndex;

const SAMPLE: usize = 4096;
/// No stretch of amounts counts as rarer than this.
const LEAST_SHARE: f64 = 0.002;
/// Transfers within this part of the window count as equally close, so that one batch is not infinitely surprising.
const FINEST_SPAN: f64 = 0.1;

pub struct Chance {
    /// From the ledger's first time to its last.
    pub span: f64,
    pub window: f64,
    pub edges: f64,
    /// Ascending.
    amounts: Vec<f32>,
}

impl Chance {
    pub fn new(edges: &TransferIndex) -> Self {
        let sample = edges.all.iter().step_by(edges.all.len().div_ceil(SAMPLE).max(1));
        let mut amounts: Vec<f32> =
            sample.map(|edge| edge.amount).filter(|amount| !amount.is_nan()).collect();
        amounts.sort_unstable_by(f32::total_cmp);
        let ends = edges.all.first().zip(edges.all.last());
        Self {
            span: ends.map_or(0.0, |(first, last)| last.time - first.time),
            window: edges.window,
            edges: edges.all.len() as f64,
            amounts,
        }
    }

    /// The share of the ledger's amounts from `low` to `high`.
    pub fn share_between(&self, low: f32, high: f32) -> f64 {
        let first = self.amounts.partition_point(|&amount| amount < low);
        let end = self.amounts.partition_point(|&amount| amount <= high);
        ((end.saturating_sub(first) + 1) as f64 / (self.amounts.len() + 1) as f64).max(LEAST_SHARE)
    }

    /// The share of the ledger's time that a stretch of this length takes.
    pub fn share_of_time(&self, length: f64) -> f64 {
        (length.max(self.shortest_span()) / self.span).min(1.0)
    }

    pub fn shortest_span(&self) -> f64 {
        FINEST_SPAN * self.window
    }

    /// That of so many of an account's events falling into a stretch of time and of amounts, of which each event has
    /// this chance. The first only says where the stretch lies.
    pub fn surprise(inside: usize, events: usize, chance: f64) -> f64 {
        let surprise = -((inside - 1) as f64) * chance.ln() - ln_choose(events, inside)
            + (events - inside) as f64 * chance;
        // Fewer than expected are unlikely too, but they are no crowd.
        if (inside - 1) as f64 > (events - 1) as f64 * chance { surprise } else { surprise.min(0.0) }
    }
}

/// The logarithm of the number of ways to choose `k` of `n`.
pub fn ln_choose(n: usize, k: usize) -> f64 {
    if k == 0 || k >= n { 0.0 } else { ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k) }
}

/// By Stirling's series, which is within 0.003 of the truth from 1 up.
fn ln_factorial(n: usize) -> f64 {
    let n = n as f64;
    (n + 0.5) * n.ln() - n + 0.5 * std::f64::consts::TAU.ln() + 1.0 / (12.0 * n)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_are_counted_closely() {
        for (n, k, ways) in [(5, 2, 10.0), (12, 1, 12.0), (52, 5, 2_598_960.0), (7, 7, 1.0)] {
            assert!((ln_choose(n, k) - f64::ln(ways)).abs() < 0.01, "{n} over {k}");
        }
    }

    #[test]
    fn a_crowd_surprises_and_a_gap_does_not() {
        assert!((Chance::surprise(5, 5, 0.1) - 4.0 * 10f64.ln()).abs() < 1e-9);
        assert!(Chance::surprise(2, 10, 0.5) <= 0.0);
    }
}
