//! Appends later transfers to a ledger without copying it.

use super::{AccountId, IdIndex, Ledger, Strings, TextColumn, TransferId};
use crate::array::Array;

/// Where the new rows lie among the ledger's files.
#[derive(Clone, Copy)]
pub struct RowPlacement {
    /// How many rows all files had before.
    pub rows_before: u32,
    /// Where the file that has grown begins. An equal transfer from there on is a twin, and no repeat.
    pub twins_from: u32,
}

/// The indices of one growing ledger. It is of no further use once it has refused.
pub struct Appender {
    accounts: IdIndex,
    transfers: IdIndex,
}

impl Appender {
    pub fn new(ledger: &Ledger) -> Self {
        let (accounts, transfers) =
            rayon::join(|| IdIndex::of(&ledger.accounts), || IdIndex::of(&ledger.ids));
        Self { accounts, transfers }
    }

    /// The ledger that reading all rows at once would give. `None` where the new rows are not simply the next ones:
    /// they are earlier, repeat an id, or bring what the ledger had no column for.
    pub fn append(&mut self, ledger: &Ledger, more: &Ledger, placement: RowPlacement) -> Option<Ledger> {
        if !follows(ledger, more) {
            return None;
        }
        let accounts: Vec<AccountId> =
            more.accounts.iter().map(|id| AccountId::of_node(self.accounts.insert(id))).collect();
        let new_accounts = more
            .accounts
            .iter()
            .zip(&accounts)
            .filter(|(_, account)| account.index() >= ledger.accounts.len());
        // A table of accounts may list a new one under another spelling.
        if new_accounts.clone().next().is_some() && !ledger.account_attributes.is_empty() {
            return None;
        }
        let ids = self.free_ids(ledger, more, placement)?;

        let first = ledger.transfer_count();
        let shift = |transfer: TransferId| TransferId::new(first + transfer.index());
        let renumber =
            |parties: &[AccountId]| Vec::from_iter(parties.iter().map(|party| accounts[party.index()]));
        let senders = renumber(&more.senders);
        let receivers = renumber(&more.receivers);
        let parties = senders.iter().zip(more.transfers()).chain(receivers.iter().zip(more.transfers()));
        let by_account = parties.map(|(account, transfer)| (account.node(), shift(transfer).node()));
        let numbers = |old: &Array<f64>, value: fn(&Ledger, TransferId) -> Option<f64>| {
            old.extended(&Vec::from_iter(
                more.transfers().map(|transfer| value(more, transfer).unwrap_or(f64::NAN)),
            ))
        };
        let extend_units =
            |units: &Strings| units.extended(more.transfers().map(|transfer| more.unit(transfer)));
        let units = ledger.units.as_ref().map(extend_units);
        // Where transfers are scored, the one detail is the currency.
        let extend_detail = |detail: &TextColumn| TextColumn::new(&detail.name, extend_units(&detail.values));
        Some(Ledger {
            by_account: ledger.by_account.extended(self.accounts.count(), by_account),
            accounts: ledger.accounts.extended(new_accounts.map(|(id, _)| id)),
            ids: ledger.ids.extended(ids),
            senders: ledger.senders.extended(&senders),
            receivers: ledger.receivers.extended(&receivers),
            amounts: ledger.amounts.as_ref().map(|amounts| numbers(amounts, Ledger::written_amount)),
            converted: ledger.converted.as_ref().map(|amounts| numbers(amounts, Ledger::worth)),
            times: ledger.times.as_ref().map(|(clock, times)| (*clock, numbers(times, Ledger::time))),
            failed: ledger.failed.extended(&Vec::from_iter(more.failed.iter().copied().map(shift))),
            file_rows: ledger
                .file_rows
                .extended(&Vec::from_iter(more.file_rows.iter().map(|row| row + placement.rows_before))),
            attributes: ledger.attributes.extended(&more.attributes, more.transfer_count())?,
            details: ledger.details.iter().map(extend_detail).collect(),
            units,
            ..ledger.clone()
        })
    }

    /// Ids that are made from content number their twins, and go on from those that the ledger has.
    fn free_ids(&mut self, ledger: &Ledger, more: &Ledger, placement: RowPlacement) -> Option<Vec<String>> {
        let mut ids = Vec::new();
        for given in more.ids.iter() {
            let mut id = given.to_owned();
            let mut twins = 1;
            while let Some(holder) = self.transfers.get(&id) {
                let row = ledger.file_rows.get(holder.index());
                if !Ledger::is_content_id(given) || row.is_some_and(|&row| row < placement.twins_from) {
                    return None;
                }
                twins += 1;
                id = Ledger::twin_id(given.split('-').next()?, twins);
            }
            self.transfers.insert(&id);
            ids.push(id);
        }
        Some(ids)
    }
}

fn follows(ledger: &Ledger, more: &Ledger) -> bool {
    let is_later = match (&ledger.times, &more.times) {
        (Some((_, times)), Some((_, more))) => {
            times.last().zip(more.first()).is_none_or(|(last, next)| next >= last)
        }
        (times, more) => times.is_none() && more.is_none(),
    };
    let has_same_money = ledger.currency == more.currency
        && ledger.amounts.is_some() == more.amounts.is_some()
        && (ledger.converted.is_some() || more.converted.is_none());
    is_later
        && has_same_money
        && ledger.clock() == more.clock()
        && ledger.accounts_have_kinds == more.accounts_have_kinds
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Clock;

    /// Equal payments from a to b at these times, without ids of their own.
    fn payments(times: &[f64]) -> Ledger {
        let party = |account: u32| vec![AccountId(account); times.len()].into();
        let ledger = Ledger {
            accounts: ["a", "b"].into_iter().collect(),
            times: Some((Clock::Ticks, times.to_vec().into())),
            file_rows: (0..times.len() as u32).collect(),
            ..Ledger::of_parties(party(0), party(1))
        };
        Ledger { ids: ledger.content_ids(), ..ledger }.indexed()
    }

    fn appended_ids(times: &[f64], twins_from: u32) -> Option<Vec<String>> {
        let ledger = payments(&[1.0, 2.0]);
        let placement = RowPlacement { rows_before: 2, twins_from };
        let longer = Appender::new(&ledger).append(&ledger, &payments(times), placement)?;
        Some(longer.ids.iter().map(str::to_owned).collect())
    }

    #[test]
    fn twins_in_the_same_file_get_the_ids_of_a_whole_reading() {
        let whole = payments(&[1.0, 2.0, 2.0, 2.0, 3.0]);
        assert_eq!(appended_ids(&[2.0, 2.0, 3.0], 0).unwrap(), Vec::from_iter(whole.ids.iter()));
    }

    #[test]
    fn an_earlier_row_or_a_repeat_from_another_file_is_refused() {
        assert_eq!(appended_ids(&[1.5], 0), None);
        assert_eq!(appended_ids(&[2.0], 2), None);
    }
}
