//! The ids that transfers get from their content, where the data gives them none.

use hashbrown::HashMap;
use twox_hash::XxHash3_64;

use super::{Ledger, Strings, TransferId};

impl Ledger {
    /// An id for each transfer from its parties, time and amount, which survives a new export as a row number would
    /// not. Equal transfers are numbered. Verdicts are stored under these, so how they are made must never change.
    pub fn content_ids(&self) -> Strings {
        let mut twins: HashMap<u64, usize> = HashMap::with_capacity(self.transfer_count());
        let mut content = Vec::new();
        let id = |transfer: TransferId| {
            let (sender, receiver) = self.parties(transfer);
            let numbers = [self.time(transfer), self.written_amount(transfer)]
                .map(|number| number.unwrap_or(0.0).to_le_bytes());
            content.clear();
            for bytes in [
                self.written_id(sender).as_bytes(),
                &[0],
                self.written_id(receiver).as_bytes(),
                numbers.as_flattened(),
            ] {
                content.extend_from_slice(bytes);
            }
            let hash = XxHash3_64::oneshot(&content) >> 20;
            Self::twin_id(
                &format!("t{hash:011x}"),
                *twins.entry(hash).and_modify(|count| *count += 1).or_insert(1),
            )
        };
        self.transfers().map(id).collect()
    }

    /// The id of the nth of several identical transfers: `first`, then `first-2`, and so on.
    pub fn twin_id(first: &str, number: usize) -> String {
        if number == 1 { first.to_owned() } else { format!("{first}-{number}") }
    }

    pub fn is_content_id(id: &str) -> bool {
        let digits = id.strip_prefix('t').and_then(|rest| rest.split('-').next());
        digits.is_some_and(|digits| digits.len() == 11 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }
}
