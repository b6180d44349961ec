//! One instance of a pattern.

use serde::{Deserialize, Serialize};

use super::edges::Edge;
use crate::data::{AccountId, Ledger, Total, TransferId};
use crate::text::{amount, count, counted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum PatternKind {
    FanIn,
    FanOut,
    GatherScatter,
    ScatterGather,
    Cycle,
    PeelChain,
    PassThrough,
    Structuring,
}

impl PatternKind {
    pub const NAMES: [&str; 8] = [
        "fan-in",
        "fan-out",
        "gather-scatter",
        "scatter-gather",
        "cycle",
        "peel-chain",
        "pass-through",
        "structuring",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: PatternKind,
    /// The account that it turns on: a fan's hub, or where a chain or a cycle begins.
    pub centre: AccountId,
    /// The centre, and then the others in order of appearance.
    pub accounts: Vec<AccountId>,
    /// In order of time.
    pub transfers: Vec<TransferId>,
    /// The counterparties of a fan, the go-betweens of a scatter-gather, the hops of a cycle, and so on.
    pub size: usize,
    pub surprise: f32,
    /// That which structured amounts stay under.
    pub limit: Option<f64>,
}

impl Finding {
    pub(super) fn new(
        kind: PatternKind,
        centre: AccountId,
        mut edges: Vec<Edge>,
        size: usize,
        surprise: f64,
    ) -> Self {
        edges.sort_unstable_by_key(|edge| edge.transfer);
        edges.dedup_by_key(|edge| edge.transfer);
        let mut seen = hashbrown::HashSet::new();
        let parties = edges.iter().flat_map(|edge| [edge.sender, edge.receiver]);
        Self {
            kind,
            centre,
            accounts: [centre].into_iter().chain(parties).filter(|&account| seen.insert(account)).collect(),
            transfers: edges.iter().map(|edge| edge.transfer).collect(),
            size,
            surprise: surprise as f32,
            limit: None,
        }
    }

    /// `fan-in from 12 accounts`.
    pub fn summary(&self) -> String {
        let size = self.size;
        match self.kind {
            PatternKind::FanIn => format!("fan-in from {}", counted(size, "account")),
            PatternKind::FanOut => format!("fan-out to {}", counted(size, "account")),
            PatternKind::GatherScatter => format!("gather-scatter with {}", counted(size, "account")),
            PatternKind::ScatterGather => format!("scatter-gather through {}", counted(size, "account")),
            PatternKind::Cycle => format!("cycle of {}", counted(size, "hop")),
            PatternKind::PeelChain => format!("peel chain with {}", counted(size, "peel")),
            PatternKind::PassThrough => format!("pass-through of {}", counted(size, "receipt")),
            PatternKind::Structuring => match self.limit {
                Some(limit) => format!("structuring: {} amounts just under {}", count(size), amount(limit)),
                None => format!("structuring: {} nearly equal amounts", count(size)),
            },
        }
    }

    /// Of all its transfers, so money that moves twice counts twice.
    pub fn total(&self, ledger: &Ledger) -> Total {
        ledger.volume(self.transfers.iter().copied())
    }

    /// Those of its first and its last transfer.
    pub fn times(&self, ledger: &Ledger) -> Option<(f64, f64)> {
        ledger.time(*self.transfers.first()?).zip(ledger.time(*self.transfers.last()?))
    }
}
