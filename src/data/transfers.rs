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
    /// NaN where one is missing.
    pub amounts: Option<Array<f64>>,
    /// NaN where one is missing.
    pub times: Option<(Clock, Array<f64>)>,
    /// The ledger's other columns, such as a hash or a currency.
    pub details: Vec<TextColumn>,
    /// For each account, the rows that it sent or received.
    pub by_account: Adjacency,
}

impl Transfers {
    pub fn amount(&self, row: u32) -> Option<f64> {
        self.amounts.as_ref().map(|amounts| amounts[row as usize]).filter(|amount| !amount.is_nan())
    }

    pub fn time(&self, row: u32) -> Option<f64> {
        self.times.as_ref().map(|(_, times)| times[row as usize]).filter(|time| !time.is_nan())
    }

    pub fn show_time(&self, row: u32) -> Option<String> {
        self.times.as_ref().map(|(clock, times)| clock.show(times[row as usize]))
    }

    pub fn ends(&self, row: u32) -> (Node, Node) {
        (self.senders[row as usize], self.receivers[row as usize])
    }

    /// The rows from `sender` to `receiver`, in order of time.
    pub fn between(&self, sender: Node, receiver: Node) -> impl Iterator<Item = u32> + '_ {
        let (sent, received) = (self.by_account.of(sender), self.by_account.of(receiver));
        let shorter = if sent.len() <= received.len() { sent } else { received };
        shorter.iter().copied().filter(move |&row| self.ends(row) == (sender, receiver))
    }
}
