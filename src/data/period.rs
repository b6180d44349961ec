//! The stretch of a ledger's time to which some funds or a case are limited.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Clock, DAY, Ledger};
use crate::text::tidy;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Period {
    pub clock: Clock,
    pub since: Option<f64>,
    /// The first moment after it.
    pub before: Option<f64>,
}

impl Period {
    /// `f64::MIN` and `f64::MAX` stand for an open end. `None` if both are open.
    pub fn of_range(clock: Clock, times: Range<f64>) -> Option<Self> {
        let since = Some(times.start).filter(|&time| time > f64::MIN);
        let before = Some(times.end).filter(|&time| time < f64::MAX);
        since.or(before).map(|_| Self { clock, since, before })
    }

    /// The places of the transfers that were made in it, or of all where there is no period.
    pub fn transfers(period: Option<Self>, ledger: &Ledger) -> Range<usize> {
        let Some(Self { since, before, .. }) = period else { return 0..ledger.transfer_count() };
        let end = before.map_or(ledger.transfer_count(), |time| ledger.first_from(time));
        ledger.first_from(since.unwrap_or(f64::MIN))..end
    }
}

/// `from 2024-03-01 to 2024-03-10`, with both ends included, as a user would type it.
impl fmt::Display for Period {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let show = |boundary: f64, included: f64| match self.clock {
            Clock::Ticks => tidy(included).to_string(),
            Clock::Calendar if boundary % DAY == 0.0 => self.clock.show_day(included),
            Clock::Calendar => self.clock.show_as(included, "%F %T"),
        };
        let since = self.since.map(|time| format!("from {}", show(time, time)));
        let until = self.before.map(|time| format!("to {}", show(time, time.next_down())));
        out.write_str(&Vec::from_iter(since.into_iter().chain(until)).join(" "))
    }
}
