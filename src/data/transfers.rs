//! The rows of a ledger, kept so that the explorer can list and trace them.

use serde::{Deserialize, Serialize};

use super::TextColumn;
use crate::array::Array;
use crate::graph::{Adjacency, Node};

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
    pub fn duration(self, difference: f64) -> f64 {
        if self == Self::Calendar { difference / 3600.0 } else { difference }
    }

    pub fn show(self, time: f64) -> String {
        match (self, chrono::DateTime::from_timestamp(time as i64, 0)) {
            (Self::Calendar, Some(moment)) if !time.is_nan() => moment.format("%Y-%m-%d %H:%M").to_string(),
            _ => crate::text::number(time),
        }
    }
}

/// Every transfer between accounts, self-transfers included, in order of time. The accounts are the nodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transfers {
    pub senders: Array<Node>,
    pub receivers: Array<Node>,
    /// As the ledger has them; NaN where one is missing.
    pub amounts: Option<Array<f64>>,
    /// Where those are in several currencies, all in one; NaN where no rate is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub converted: Option<Array<f64>>,
    /// The rows that moved no money, ascending.
    #[serde(default, skip_serializing_if = "<[u32]>::is_empty")]
    pub failed: Array<u32>,
    /// NaN where one is missing.
    pub times: Option<(Clock, Array<f64>)>,
    /// The ledger's other columns, such as a hash or a currency.
    pub details: Vec<TextColumn>,
    /// For each account, the rows that it sent or received.
    pub by_account: Adjacency,
}

impl Transfers {
    /// In its own currency, whether or not it moved.
    pub fn written_amount(&self, row: u32) -> Option<f64> {
        present(self.amounts.as_ref()?[row as usize])
    }

    /// In the common currency, whether or not it moved.
    pub fn worth(&self, row: u32) -> Option<f64> {
        present(self.converted.as_ref().or(self.amounts.as_ref())?[row as usize])
    }

    /// What it adds to totals.
    pub fn moved(&self, row: u32) -> Option<f64> {
        self.worth(row).filter(|_| !self.has_failed(row))
    }

    pub fn has_failed(&self, row: u32) -> bool {
        self.failed.binary_search(&row).is_ok()
    }

    pub fn time(&self, row: u32) -> Option<f64> {
        present(self.times.as_ref()?.1[row as usize])
    }

    pub fn show_time(&self, row: u32) -> Option<String> {
        self.times.as_ref().map(|(clock, times)| clock.show(times[row as usize]))
    }

    pub fn ends(&self, row: u32) -> (Node, Node) {
        (self.senders[row as usize], self.receivers[row as usize])
    }
}

fn present(value: f64) -> Option<f64> {
    (!value.is_nan()).then_some(value)
}
