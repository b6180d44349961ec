//! The money that a case is about.

use super::Investigation;
use super::cases::Case;
use super::funds::FundsRequest;
use super::ledger_item::LedgerItem;
use crate::data::Dataset;
use crate::workspace::cases::Evidence;

impl Evidence {
    /// One for each source.
    pub fn traces(data: &Dataset, request: &FundsRequest) -> Vec<Self> {
        let trace = |&source: &LedgerItem| Self::Trace {
            from: Box::new(Self::of(data, source)),
            method: request.method,
            is_backward: request.is_backward,
        };
        request.sources.iter().map(trace).collect()
    }
}

impl Case {
    /// Whether it says which money it is about. Otherwise that is all of its accounts' money.
    pub fn is_traced(&self) -> bool {
        self.items.iter().any(|own| matches!(own.item, Evidence::Trace { .. } | Evidence::Finding { .. }))
    }

    /// The request for its money, and a second if it has traces in both directions.
    ///
    /// All traces and findings of one direction are followed together, by the method of the latest trace, so that no
    /// money is counted twice. A case without any follows its accounts, or else its transfers.
    pub fn funds_requests(&self, investigation: &Investigation) -> (FundsRequest, Option<FundsRequest>) {
        let blank =
            |is_backward| FundsRequest { period: self.period, is_backward, ..FundsRequest::default() };
        let mut by_direction = [None, None];
        for own in &self.items {
            let (method, is_backward) = match own.item {
                Evidence::Trace { method, is_backward, .. } => (Some(method), is_backward),
                Evidence::Finding { .. } => (None, false),
                _ => continue,
            };
            let slot: &mut Option<FundsRequest> = &mut by_direction[usize::from(is_backward)];
            let request = slot.take().unwrap_or(blank(is_backward)).with_sources(own.members.iter().copied());
            *slot = Some(FundsRequest { method: method.unwrap_or(request.method), ..request });
        }
        match by_direction {
            [Some(forward), backward] => (forward, backward),
            [None, Some(backward)] => (backward, None),
            [None, None] => {
                let mut sources = Vec::from_iter(self.suspects().into_iter().map(LedgerItem::Account));
                if sources.is_empty() {
                    sources.extend(self.transfers(investigation).into_iter().map(LedgerItem::Transfer));
                }
                (FundsRequest { sources, counts_once: true, ..blank(false) }, None)
            }
        }
    }
}
