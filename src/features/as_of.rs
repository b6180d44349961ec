//! A ledger as it stood at an earlier time.

use anyhow::{Context, Result, ensure};

use super::views::bare_selection;
use crate::data::{AccountId, Clock, Dataset, Note, RowKind, Topic};
use crate::graph::Node;
use crate::read::parse_moment;
use crate::text::counted;

/// Leaves out later transfers, the accounts that only they name, and the labels that were not known yet.
/// `data` has no features yet.
pub fn as_of(data: &Dataset, typed: &str) -> Result<Dataset> {
    let ledger = data.ledger().filter(|ledger| ledger.times.is_some());
    let ledger =
        ledger.with_context(|| format!("--as-of needs a ledger with times, and {} is not one", data.name))?;
    let clock = ledger.clock();
    let time = parse_moment(typed, clock).with_context(|| {
        let example = if clock == Clock::Calendar {
            "a time such as 2024-03-25 or '2024-03-25 14:05'"
        } else {
            "a number"
        };
        format!("--as-of {typed:?}: this ledger's times are {}, so {example} is expected", clock.noun())
    })?;
    let transfers = ledger.made_by(time);
    let first = ledger.time_range().map_or(f64::NAN, |(first, _)| first);
    ensure!(
        !transfers.is_empty(),
        "--as-of {typed:?}: the first transfer is later, at {}",
        clock.show(first)
    );

    let mut then = bare_selection(data, ledger, &transfers);
    then.labels = then
        .labels
        .before_arrivals(time)
        .hiding(|node| then.labels.date(node).unwrap_or(then.undated_label_time(node)) > time);
    if let Some(shorter) = then.account_ledger() {
        let existed = |&account: &AccountId| {
            !shorter.all_transfers_of(account).is_empty() || ledger.all_transfers_of(account).is_empty()
        };
        let accounts: Vec<AccountId> = AccountId::range(ledger.accounts.len()).filter(existed).collect();
        let nodes: Vec<Node> = accounts.iter().map(|account| account.node()).collect();
        then = then.with_ledger(shorter.select_accounts(&accounts), then.labels.select(&nodes));
    }

    let later = counted(ledger.transfer_count() - transfers.len(), "later transfer");
    let labels = if then.row_kind() == RowKind::Account && !then.labels.has_dates() {
        ". The labels have no dates, so all are shown"
    } else {
        ", and the labels that were not known yet"
    };

    let of_whole = |note: &Note| match note.topic {
        Topic::Transfers | Topic::Total => {
            Note { text: format!("{}, before --as-of leaves some out", note.text), ..note.clone() }
        }
        _ => note.clone(),
    };
    then.notes = data.notes.iter().map(of_whole).collect();
    then.notes.push(Note::notice("as of", format!("{} leaves out {later}{labels}", clock.show(time))));
    Ok(then)
}
