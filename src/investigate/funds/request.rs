//! What is to be followed.

use anyhow::{Context, Result, anyhow, ensure};

use super::{Funds, follow};
use crate::data::{AccountId, Dataset, Ledger, Period, TransferId};
use crate::investigate::Investigation;
use crate::investigate::filter::parse_time;
use crate::investigate::ledger_item::LedgerItem;
use crate::workspace::cases::FundsMethod;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FundsRequest {
    /// Transfers, and accounts that stand for all that they send, or backwards for all that they receive.
    pub sources: Vec<LedgerItem>,
    /// Only its transfers are marked and followed. What accounts held before it still counts as their holdings.
    pub period: Option<Period>,
    pub method: FundsMethod,
    pub is_backward: bool,
    /// Whether money that a source has from the sources, and passes on, is not counted again.
    pub counts_once: bool,
}

impl FundsRequest {
    /// Forwards, by the usual method, and through the whole history.
    pub fn new(sources: impl IntoIterator<Item = LedgerItem>) -> Self {
        Self::default().with_sources(sources)
    }

    /// With these sources too. The total of one account alone is all that it sent, even money that it had got back.
    pub fn with_sources(mut self, more: impl IntoIterator<Item = LedgerItem>) -> Self {
        let mut seen = hashbrown::HashSet::<LedgerItem>::from_iter(self.sources.iter().copied());
        self.sources.extend(more.into_iter().filter(|&source| seen.insert(source)));
        self.counts_once |= self.sources.len() > 1;
        self
    }

    pub fn accounts(&self) -> impl Iterator<Item = AccountId> {
        self.sources.iter().filter_map(|source| source.account())
    }

    pub fn transfers(&self) -> impl Iterator<Item = TransferId> {
        self.sources.iter().filter_map(|source| source.transfer())
    }

    /// The ledger on which it can be followed.
    pub fn ledger<'a>(&self, data: &'a Dataset) -> Result<&'a Ledger> {
        let ledger = ledger_of(data)?;
        ensure!(
            !self.sources.iter().any(|source| matches!(source, LedgerItem::Row(_))),
            "funds are followed from an account or a transfer of a ledger, and this is a node of a graph"
        );
        Ok(ledger)
    }

    /// One result for each currency in which anything is marked. The money stops at services.
    pub fn follow(&self, investigation: &Investigation, ledger: &Ledger) -> Vec<Funds> {
        follow(ledger, self, |account| {
            investigation.is_service(account) || investigation.service_of(account).is_some()
        })
    }

    /// `oldest receipts first (fifo)`.
    pub fn method_in_words(&self) -> &'static str {
        match self.method {
            FundsMethod::Fifo => "each account pays its oldest receipts first (fifo)",
            FundsMethod::Proportional => {
                "each account pays the same share of all that it holds (proportional)"
            }
        }
    }
}

/// The ledger on which funds can be followed.
pub fn ledger_of(data: &Dataset) -> Result<&Ledger> {
    let ledger = data.any_ledger().with_context(|| {
        format!("{} is a graph without transfers, so it has no funds to follow", data.name)
    })?;
    ensure!(
        ledger.amounts.is_some(),
        "the transfers of {} have no amounts; --amount COLUMN names them",
        data.name
    );
    Ok(ledger)
}

/// A period with the ends that `--since` and `--until` give. One that is not given stays, and `none` opens it.
pub fn parse_ends(
    investigation: &Investigation,
    earlier: Option<Period>,
    since: Option<&str>,
    until: Option<&str>,
) -> Result<Option<Period>> {
    if since.or(until).is_none() {
        return Ok(earlier);
    }
    let dated = investigation.data().any_ledger().filter(|ledger| ledger.times.is_some());
    let clock =
        dated.context("--since and --until need a ledger with times; --time COLUMN names them")?.clock();
    let stretch = |flag: &str, text: &str| match text {
        "none" => Ok(f64::MIN..f64::MAX),
        _ => parse_time(text, clock, investigation.now()).map_err(|why| anyhow!("{flag} {text:?}: {why}")),
    };
    let since = since.map(|text| stretch("--since", text)).transpose()?.map(|times| times.start);
    let before = until.map(|text| stretch("--until", text)).transpose()?.map(|times| times.end);
    let start = since.or(earlier.and_then(|period| period.since)).unwrap_or(f64::MIN);
    let end = before.or(earlier.and_then(|period| period.before)).unwrap_or(f64::MAX);
    ensure!(start < end, "the period ends before it begins");
    Ok(Period::of_range(clock, start..end))
}
