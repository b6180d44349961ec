//! Moments and spans, on a calendar or in a ledger's own ticks.

use std::fmt;

use chrono::Timelike;
use serde::{Deserialize, Serialize};

use crate::text::number;

/// In seconds.
pub const DAY: f64 = 86_400.0;
/// The default label delay is at most this share of a ledger's span.
pub const DELAY_SHARE_OF_SPAN: f64 = 1.0 / 20.0;
/// The units that a span can be written in, with their seconds, longest first.
const UNITS: [(char, f64); 5] = [('w', 7.0 * DAY), ('d', DAY), ('h', 3600.0), ('m', 60.0), ('s', 1.0)];

/// What a ledger's times count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Clock {
    /// Seconds since 1970, in UTC.
    Calendar,
    /// Steps, blocks or the like, of no stated length.
    Ticks,
}

impl Clock {
    /// A difference of two times in the unit that features use: hours, or ticks.
    #[inline]
    pub fn duration(self, difference: f64) -> f64 {
        if self == Self::Calendar { difference / 3600.0 } else { difference }
    }

    pub fn show(self, time: f64) -> String {
        match (self, chrono::DateTime::from_timestamp(time as i64, 0)) {
            (Self::Calendar, Some(moment)) if !time.is_nan() => {
                format!("{} {:02}:{:02}", moment.date_naive(), moment.hour(), moment.minute())
            }
            _ => number(time),
        }
    }

    /// ISO 8601 in UTC, or the number of ticks.
    pub fn show_exactly(self, time: f64) -> String {
        match (self, chrono::DateTime::from_timestamp_micros((time * 1e6).round() as i64)) {
            (Self::Calendar, Some(moment)) => moment.to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true),
            _ => time.to_string(),
        }
    }

    /// `14 Aug 22:41`, for lists of recent rows.
    pub fn show_short(self, time: f64) -> String {
        self.show_as(time, "%e %b %H:%M")
    }

    /// `2018-08-14`.
    pub fn show_day(self, time: f64) -> String {
        self.show_as(time, "%Y-%m-%d")
    }

    /// `3 Mar–9 Mar`, or with months and years where it began more than a year before `now`.
    pub fn show_span(self, (first, last): (f64, f64), now: f64) -> String {
        let format = if now - first < 365.0 * DAY { "%-d %b" } else { "%b %y" };
        match [first, last].map(|time| self.show_as(time, format)) {
            [first, last] if first == last => first,
            [first, last] => format!("{first}–{last}"),
        }
    }

    /// In one of chrono's formats.
    pub fn show_as(self, time: f64, format: &str) -> String {
        match (self, chrono::DateTime::from_timestamp(time as i64, 0)) {
            (Self::Calendar, Some(moment)) if !time.is_nan() => moment.format(format).to_string(),
            _ => self.show(time),
        }
    }

    /// `3 hours`, for a [`Self::duration`].
    pub fn show_duration(self, duration: f64) -> String {
        let (size, unit) = match duration.abs() {
            _ if self == Self::Ticks => (duration, "tick"),
            hours if hours < 1.0 / 60.0 => (duration * 3600.0, "second"),
            hours if hours < 1.0 => (duration * 60.0, "minute"),
            hours if hours < 48.0 => (duration, "hour"),
            _ => (duration / 24.0, "day"),
        };
        let rounded = if size.abs() < 10.0 { (size * 10.0).round() / 10.0 } else { size.round() };
        format!("{} {unit}{}", rounded + 0.0, if rounded == 1.0 { "" } else { "s" })
    }

    /// `dates` or `ticks`.
    pub fn noun(self) -> &'static str {
        if self == Self::Calendar { "dates" } else { "ticks" }
    }
}

/// A length of time: so many seconds, or so many ticks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeSpan {
    pub clock: Clock,
    pub length: f64,
}

impl std::str::FromStr for TimeSpan {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let with_unit = UNITS.iter().find_map(|&(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)));
        let (digits, seconds) = with_unit.unwrap_or((text, 1.0));
        let clock = if with_unit.is_some() { Clock::Calendar } else { Clock::Ticks };
        let length = digits.trim().parse::<f64>().map(|units| units * seconds);
        match length {
            Ok(length) if length >= 0.0 && length.is_finite() => Ok(Self { clock, length }),
            _ => Err("a span such as 7d, 12h or 30m is expected, or a bare number of ticks"),
        }
    }
}

impl fmt::Display for TimeSpan {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.clock == Clock::Ticks {
            return write!(out, "{} ticks", number(self.length));
        }
        let fitting = UNITS[1..].iter().find(|(_, seconds)| self.length >= *seconds);
        let (unit, seconds) = fitting.unwrap_or(&('s', 1.0));
        write!(out, "{}{unit}", number(self.length / seconds))
    }
}

impl TimeSpan {
    /// Refuses days for a ledger that counts ticks, and the other way round. `flag` is what gave the span.
    pub fn check_clock(self, clock: Clock, flag: &str) -> anyhow::Result<()> {
        let advice = match clock {
            Clock::Calendar => "the ledger's times are dates, so give a unit, as in 7d or 12h",
            Clock::Ticks => "the ledger's times are ticks, so give a bare number of them",
        };
        anyhow::ensure!(self.clock == clock || self.length == 0.0, "{flag} {self}: {advice}");
        Ok(())
    }

    /// For a ledger that covers this long a time: a share of it, and with dates at most a week.
    pub fn default_label_delay(clock: Clock, span: f64) -> Self {
        let longest = if clock == Clock::Calendar { 7.0 * DAY } else { f64::INFINITY };
        Self { clock, length: (span * DELAY_SHARE_OF_SPAN).min(longest) }
    }
}

/// The order of a ledger's transfers, in which those without a time come first.
#[inline]
pub fn time_order(a: f64, b: f64) -> std::cmp::Ordering {
    a.max(f64::MIN).total_cmp(&b.max(f64::MIN))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_are_read_with_a_unit_or_as_ticks() {
        let shown =
            ["7d", "36h", "90m", "2w", "1400"].map(|text| text.parse::<TimeSpan>().unwrap().to_string());
        assert_eq!(shown, ["7d", "1.50d", "1.50h", "14d", "1,400 ticks"]);
        assert!(["-1d", "d", "7 days", "nan"].iter().all(|text| text.parse::<TimeSpan>().is_err()));
    }
}
