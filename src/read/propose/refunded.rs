//! Settles a status such as `refunded`, which is either a payment's later fate or the mark of the refund's own row.

use hashbrown::HashMap;

use super::draft::Draft;
use crate::read::cells::words::Outcome;
use crate::read::column::RawColumn;
use crate::read::mapping::Status;
use crate::read::names;
use crate::read::setting::{Choice, Setting};

const LATER_FATES: &str = "refunded partiallyrefunded fullyrefunded disputed chargedback";

/// Withdraws the question about such a status where its rows are the payments themselves. Their money moved at their
/// time, and to count them as failed would bring the future into it.
pub fn settle(draft: &mut Draft) {
    for status in draft.mapping.statuses().to_vec() {
        let is_fate = |value: &&String| names::listed(LATER_FATES, &names::squeezed(value));
        for value in status.moved.iter().filter(is_fate) {
            let answer = Choice::new(Setting::Moved, value, "").edits;
            let asked = draft
                .doubts
                .iter()
                .position(|question| question.choices.first().is_some_and(|choice| choice.edits == answer));
            if let Some(question) = asked.filter(|_| are_payments(draft, &status, value) == Some(true)) {
                draft.doubts.remove(question);
            }
        }
    }
}

/// A refund's own row has another sign than the payments, or repeats the parties of an earlier one, and mostly its
/// amount. A column without failures may name the kind of each row, and not its outcome.
fn are_payments(draft: &Draft, status: &Status, value: &str) -> Option<bool> {
    let mapping = &draft.mapping;
    let cells = |name: Option<&String>| draft.table.column(name?).map(RawColumn::texts);
    let senders = cells(mapping.sender.get()?.column.as_ref())?;
    let receivers = cells(mapping.receiver.get()?.column.as_ref())?;
    let amounts = cells(mapping.amount.get()?.column.as_ref())?;
    let statuses = cells(Some(&status.column))?;
    let parties = |row: usize| {
        let (sender, receiver) = (senders.get(row), receivers.get(row));
        (sender.min(receiver), sender.max(receiver))
    };
    let rows = || 0..statuses.len();
    let own = Vec::from_iter(rows().filter(|&row| statuses.get(row) == value));
    let mut paid: HashMap<_, Vec<&str>> = own.iter().map(|&row| (parties(row), Vec::new())).collect();
    for row in rows().filter(|&row| statuses.get(row) != value) {
        if let Some(between) = paid.get_mut(&parties(row))
            && status.outcome(statuses.get(row)) != Some(Outcome::Failed)
        {
            between.push(amounts.get(row));
        }
    }
    let same_parties = own.iter().filter(|&&row| !paid[&parties(row)].is_empty()).count();
    let same_amount = own.iter().filter(|&&row| paid[&parties(row)].contains(&amounts.get(row))).count();
    let has_signs =
        draft.negative_share() > 0.0 || own.iter().any(|&row| amounts.get(row).contains(['-', '(']));
    let are_refunds = 4 * same_amount > own.len() || 10 * same_parties >= 9 * own.len();
    Some(!status.failed.is_empty() && !has_signs && !are_refunds)
}
