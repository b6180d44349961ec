//! Runs all searches over a ledger, and keeps the best explanation of each transfer.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::chance::Chance;
use super::edges::TransferIndex;
use super::finding::{Finding, PatternKind};
use super::settings::PatternSettings;
use super::{cycles, fans, pass_through, peel_chains, scatter_gather, structuring};
use crate::data::{AccountId, Dataset, Ledger, large_from};
use crate::progress::Progress;

pub const WINDOW_IN_DAYS: f64 = 10.0;
/// A finding is listed from this part of the surprise at which it is unusual.
const LISTED_FROM: f64 = 0.4;

#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    /// The most surprising first.
    pub all: Vec<Finding>,
    /// From this surprise up, chance would give about one finding in a ledger of this size.
    pub unusual_from: f32,
    pub window: f64,
    /// How many transfers the ledger had.
    pub transfers: usize,
    /// Those that they were sought under.
    pub settings: PatternSettings,
}

/// A day for the searches, whose windows must be at least one tick long.
pub fn day_of(data: &Dataset, ledger: &Ledger) -> f64 {
    ledger.day_length(data.label_delay).max(1.0)
}

/// All transfers, or the latest of a large ledger. A search holds about a hundred bytes for each.
pub fn searched(ledger: &Ledger) -> Range<usize> {
    let count = ledger.transfer_count();
    if ledger.is_large() { count - large_from() / 3..count } else { 0..count }
}

/// No pattern turns on a service or passes through one. The same goes for the zero address.
#[tracing::instrument(name = "find_patterns", skip_all)]
pub fn find(
    ledger: &Ledger,
    window: f64,
    settings: &PatternSettings,
    is_service: &(impl Fn(AccountId) -> bool + Sync),
    progress: &Progress,
) -> Findings {
    progress.stage("Finding patterns", 7);
    let null_accounts = ledger.null_accounts();
    let is_service = &|account: AccountId| null_accounts.contains(&account) || is_service(account);
    let edges = TransferIndex::with_hindsight(ledger, searched(ledger), window);
    let chance = Chance::new(&edges);
    let unusual_from = chance.edges.max(1.0).ln();
    let least = LISTED_FROM * unusual_from;
    let searches: [&dyn Fn() -> Vec<Finding>; 6] = [
        &|| scatter_gather::find(&edges, &chance, is_service),
        &|| cycles::find(&edges, &chance, is_service),
        &|| peel_chains::find(&edges, &chance, is_service),
        &|| structuring::find(ledger, &edges, &chance, &settings.reporting_limits, is_service),
        &|| fans::find(&edges, &chance, is_service, least),
        &|| pass_through::find(&edges, &chance, is_service),
    ];
    let mut candidates = Vec::new();
    for search in searches {
        progress.advance(1);
        candidates.extend(search().into_iter().filter(|finding| f64::from(finding.surprise) >= least));
    }
    candidates.retain(|finding| !settings.turned_off.contains(&finding.kind));

    // A fan that is half of a scatter-gather is no finding of its own, and neither is a pass-through on a cycle.
    let is_likely_limit = |limit: f64| limit.log10().fract() == 0.0 || !settings.reporting_limits.is_empty();
    let precedence = |finding: &Finding| match finding.kind {
        PatternKind::ScatterGather | PatternKind::Cycle | PatternKind::PeelChain => 0,
        PatternKind::Structuring if finding.limit.is_some_and(is_likely_limit) => 1,
        PatternKind::PassThrough => 3,
        _ => 2,
    };
    let by_surprise =
        |a: &Finding, b: &Finding| b.surprise.total_cmp(&a.surprise).then(a.transfers.cmp(&b.transfers));
    candidates.sort_by(|a, b| precedence(a).cmp(&precedence(b)).then(by_surprise(a, b)));
    let mut explained = FixedBitSet::with_capacity(ledger.transfer_count());
    candidates.retain(|finding| {
        let taken = finding.transfers.iter().filter(|transfer| explained.contains(transfer.index())).count();
        let is_new = 2 * taken < finding.transfers.len();
        explained.extend(finding.transfers.iter().map(|transfer| transfer.index()).filter(|_| is_new));
        is_new
    });
    candidates.sort_by(by_surprise);
    Findings {
        all: candidates,
        unusual_from: unusual_from as f32,
        window,
        transfers: ledger.transfer_count(),
        settings: settings.clone(),
    }
}
