//! Compares a ledger with how it was at the reading before.

use std::cell::LazyCell;

use hashbrown::HashMap;

use crate::data::{Dataset, IdIndex, Note, TransferId};
use crate::graph::Node;
use crate::text::{count, counted};

/// What has come and gone, and what has changed under its id.
pub fn between(earlier: &Dataset, now: &Dataset) -> Vec<Note> {
    let mut notes = Vec::from_iter(lost_frauds(earlier, now));
    let Some((old, new)) = earlier.any_ledger().zip(now.any_ledger()) else { return notes };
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

    if added + gone > 0 {
        notes.push(Note::fact(
            "since last read",
            format!("{} new, {} gone", counted(added, "transfer"), count(gone)),
        ));
    }
    let mut changed = kept().filter(|&(then, now)| old.content(then) != new.content(now));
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

/// A file of labels that is replaced by only the newest ones would otherwise lose all the others in silence.
fn lost_frauds(earlier: &Dataset, now: &Dataset) -> Option<Note> {
    let index = LazyCell::new(|| IdIndex::of(&now.ids));
    let find = |node: Node| {
        let is_in_place = node.index() < now.node_count() && now.id(node) == earlier.id(node);
        if is_in_place { Some(node) } else { index.get(earlier.id(node)) }
    };
    let frauds = earlier.nodes().filter(|&node| earlier.label(node).is_fraud()).filter_map(find);
    let lost = Vec::from_iter(frauds.filter(|&node| !now.labels.is_stated(node)));
    let handling = format!(
        "[row was fraud at the last reading and has|rows were fraud at the last reading and have] no label now, such as {:?}; a file of labels must keep the earlier ones too",
        now.id(*lost.first()?)
    );
    Note::tally("lost labels", lost.len(), &handling)
}
