//! The date as of which each account is learned from, where account labels have dates.

use crate::data::{AccountId, Dataset};
use crate::graph::Node;
use crate::statistics::lottery;

/// One for each account: the date of its label or of its first verdict. Any other account borrows the date of some label
/// since its first transfer, so that how long an account has been seen does not tell whether it has a date.
pub fn of_accounts(data: &Dataset) -> Option<Vec<f64>> {
    let ledger = data.account_ledger()?;
    let (_, latest) = ledger.time_range()?;
    let own_date = |node: Node| data.labels.date(node).filter(|_| data.labels.own(node).is_known());
    let mut dates: Vec<f64> = data.nodes().filter_map(own_date).collect();
    dates.sort_by(f64::total_cmp);
    dates.first()?;
    let borrowed = |node: Node| {
        let first =
            ledger.transfers_of(AccountId::of_node(node)).iter().find_map(|&transfer| ledger.time(transfer));
        let since = &dates[dates.partition_point(|&date| first.is_some_and(|first| date < first))..];
        since.get((lottery(data.id(node), 0) * since.len() as f64) as usize).copied().unwrap_or(latest)
    };
    let mut all: Vec<f64> =
        data.nodes().map(|node| own_date(node).unwrap_or_else(|| borrowed(node))).collect();
    // Backwards, so that each account ends with its first verdict.
    for verdict in data.labels.verdicts().iter().rev() {
        let labelled =
            if data.labels.own(verdict.node).is_known() { all[verdict.node.index()] } else { f64::NAN };
        all[verdict.node.index()] = verdict.time.min(labelled);
    }
    Some(all)
}
