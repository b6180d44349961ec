//! Payments and labels that come through the server instead of the source.
//!
//! A [`Payment`] is one row as a request gives it. The server writes each to the [`Inbox`] before it answers, which
//! waits for no lock on the record. Whoever next reads the record moves the inbox's entries into its log.

mod inbox;
mod payment;

pub use self::inbox::{Inbox, InboxEntry, StoredAnswer};
pub use self::payment::{Payment, PaymentFormat};
use super::record::{Change, RowEntry, RowEvent};
use crate::data::{Ledger, RecordId, RowKey};

/// Stands where a file's name would.
const SOURCE: &str = "the request";

/// Whether a part of a table, or of the record, has served payments.
pub(super) fn is_source(name: &str) -> bool {
    name.strip_prefix(SOURCE).is_some_and(|rest| rest.is_empty() || rest.starts_with(" (recorded part"))
}

pub(super) fn change_of(entries: &[InboxEntry], record: RecordId) -> Change {
    let payments = entries.iter().filter_map(|entry| Some((entry.number, entry.payment.as_ref()?)));
    let row = |(number, _)| RowEntry {
        key: RowKey::of_served(record, number),
        file_row: Ledger::SERVED_ROW,
        event: RowEvent::NEW,
    };
    Change {
        source: SOURCE.to_owned(),
        cells: payment::columns(&Vec::from_iter(payments.clone().map(|(_, payment)| payment))),
        rows: payments.map(row).collect(),
        labels: entries.iter().filter_map(|entry| entry.label).collect(),
    }
}
