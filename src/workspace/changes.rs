//! Compares a ledger with how it was at the reading before.

use hashbrown::HashMap;

use crate::data::{Dataset, Ledger, Note, TransferId};
use crate::text::{count, counted};

/// What has come and gone, and what has changed under its id.
pub fn between(earlier: &Dataset, now: &Dataset) -> Vec<Note> {
    let Some((old, new)) = earlier.any_ledger().zip(now.any_ledger()) else { return Vec::new() };
    // A ledger that only grew has the same ids in the same places.
    let in_place = old.ids.iter().zip(new.ids.iter()).take_while(|(old, new)| old == new).count();
    let moved: HashMap<&str, TransferId> = old.ids.iter().zip(old.transfers()).skip(in_place).collect();
    let find_old = |transfer: TransferId| match transfer.index() {
        place if place < in_place => Some((transfer, transfer)),
        place => Some((*moved.get(new.ids.get(place))?, transfer)),
    };
    let kept = || new.transfers().filter_map(find_old);
    let kept_count = kept().count();
    let added = new.transfer_count() - kept_count;
    let gone = old.transfer_count().saturating_sub(kept_count);
    let mut notes = Vec::new();
    if added + gone > 0 {
        notes.push(Note::fact(
            "since last read",
            format!("{} new, {} gone", counted(added, "transfer"), count(gone)),
        ));
    }
    let mut changed = kept().filter(|&(then, now)| facts(old, then) != facts(new, now));
    if let Some((then, now)) = changed.next() {
        let example = format!(
            "{:?} was {}, and is now {}",
            new.ids.get(now.index()),
            old.describe(then),
            new.describe(now)
        );
        let transfers = counted(1 + changed.count(), "transfer");
        notes.push(Note::notice(
            "changed",
            format!("{transfers} changed under the same id since the last reading; {example}"),
        ));
    }
    notes
}

fn facts(ledger: &Ledger, transfer: TransferId) -> (&str, &str, Option<f64>, Option<f64>) {
    let (sender, receiver) = ledger.parties(transfer);
    (
        ledger.written_id(sender),
        ledger.written_id(receiver),
        ledger.time(transfer),
        ledger.written_amount(transfer),
    )
}
