//! The events that a block of transfers brings: transfers or labels, as they happen or as they leave a window.

use std::ops::Range;

use super::feature::Window;
use super::label_stream::{LabelChange, LabelStream};
use super::schedule::due_with_lag;
use crate::data::{Ledger, TransferId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream {
    Transfers,
    Labels,
}

pub struct EventFeed {
    pub stream: Stream,
    /// Each event comes this much later. `Window::All` stands for no lag.
    pub lag: Window,
    /// The first event that has not been given.
    pub next: usize,
    /// How many of the block's events come before each of its transfers.
    pub due: Vec<u32>,
    /// The transfer that each event is about, and what is known of it.
    pub transfers: Vec<TransferId>,
    pub times: Vec<f64>,
    /// In the common currency, and NaN where it is unknown. In the stream of transfers, it is NaN too if the transfer failed.
    pub money: Vec<f64>,
    /// Empty in the stream of transfers.
    pub changes: Vec<LabelChange>,
}

impl EventFeed {
    pub fn new(stream: Stream, lag: Window) -> Self {
        Self {
            stream,
            lag,
            next: 0,
            due: Vec::new(),
            transfers: Vec::new(),
            times: Vec::new(),
            money: Vec::new(),
            changes: Vec::new(),
        }
    }

    /// `times` are those of the block.
    pub fn advance(
        &mut self,
        ledger: &Ledger,
        labels: &LabelStream,
        block: Range<usize>,
        times: &[f64],
        day: f64,
    ) {
        let next = self.next;
        let moment = |transfer: usize| ledger.moment(TransferId::new(transfer));
        self.due = match (self.stream, self.lag.length(day)) {
            (Stream::Transfers, None) => (0..block.len() as u32).collect(),
            (Stream::Transfers, Some(lag)) => {
                due_with_lag(times, lag, block.end - next, |event| moment(next + event))
            }
            (Stream::Labels, Some(lag)) => {
                due_with_lag(times, lag, labels.from(next).len(), |event| labels.at(next + event).time)
            }
            (Stream::Labels, None) => {
                let mut coming = labels.from(next).peekable();
                let mut due = 0;
                let count = |(transfer, &time): (usize, &f64)| {
                    while coming.next_if(|change| change.is_due(time, TransferId::new(transfer))).is_some() {
                        due += 1;
                    }
                    due
                };
                block.clone().zip(times).map(count).collect()
            }
        };
        let count = match (self.stream, self.lag) {
            (Stream::Transfers, Window::All) => block.len(),
            _ => self.due.last().map_or(0, |&due| due as usize),
        };
        self.next += count;
        if self.stream == Stream::Transfers {
            self.transfers = (next..self.next).map(TransferId::new).collect();
            self.money = ledger.amounts_of(&self.transfers);
            let failed = &ledger.failed[ledger.failed.partition_point(|failed| failed.index() < next)..];
            failed
                .iter()
                .take_while(|failed| failed.index() < self.next)
                .for_each(|failed| self.money[failed.index() - next] = f64::NAN);
        } else {
            self.changes = labels.from(next).take(count).copied().collect();
            self.transfers = self.changes.iter().map(|change| change.transfer).collect();
            self.money = ledger.amounts_of(&self.transfers);
        }
        if self.lag == Window::All {
            self.times = self.transfers.iter().map(|&transfer| ledger.moment(transfer)).collect();
        }
    }
}
