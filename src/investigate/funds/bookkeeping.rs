//! Follows marked money through a ledger, forwards or backwards.
//!
//! Backwards is the same bookkeeping in a mirror. A receipt takes its lots out of the account, and a payment puts them back,
//! except for the part that the account paid beyond its holdings: of that it is the source.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::holdings::{Holdings, marked};
use super::outcome::{Funds, FundsTally};
use super::request::{FundsRequest, FundsStart};
use crate::data::{AccountId, Ledger, TransferId};
use crate::workspace::cases::FundsMethod;

/// A transfer that moved money, with what its two parties held just before.
struct Movement {
    transfer: TransferId,
    sender: AccountId,
    receiver: AccountId,
    amount: f64,
    sender_held: f64,
    receiver_held: f64,
}

/// Its sender, receiver and amount, and the currency in which it is followed. A negative amount went the other way.
fn money(ledger: &Ledger, transfer: TransferId) -> Option<(AccountId, AccountId, f64, &str)> {
    let (sender, receiver) = ledger.parties(transfer);
    let converted =
        ledger.worth(transfer).map(|worth| (worth, ledger.currency.as_deref().unwrap_or_default()));
    let (amount, currency) =
        converted.or_else(|| Some((ledger.written_amount(transfer)?, ledger.unit(transfer))))?;
    let moves = sender != receiver && amount != 0.0 && !ledger.has_failed(transfer);
    moves.then_some(if amount > 0.0 {
        (sender, receiver, amount, currency)
    } else {
        (receiver, sender, -amount, currency)
    })
}

fn movements(ledger: &Ledger, currency: &str) -> Vec<Movement> {
    let mut held = vec![0.0f64; ledger.accounts.len()];
    let movement = |transfer: TransferId| {
        let (sender, receiver, amount, _) = money(ledger, transfer).filter(|(.., own)| *own == currency)?;
        let sender_held = held[sender.index()];
        let receiver_held = held[receiver.index()];
        held[sender.index()] = (sender_held - amount).max(0.0);
        held[receiver.index()] += amount;
        Some(Movement { transfer, sender, receiver, amount, sender_held, receiver_held })
    };
    ledger.transfers().filter_map(movement).collect()
}

/// One result for each currency in which anything is marked.
#[tracing::instrument(name = "follow_funds", skip_all)]
pub fn follow(ledger: &Ledger, request: &FundsRequest, is_service: impl Fn(AccountId) -> bool) -> Vec<Funds> {
    let (origins, singles): (&[AccountId], &[TransferId]) = match &request.start {
        FundsStart::Account(account) => (std::slice::from_ref(account), &[]),
        FundsStart::Group(accounts) => (accounts, &[]),
        FundsStart::Transfers(transfers) => (&[], transfers),
    };
    let books = FundsTracer {
        request,
        origins: origins.iter().copied().collect(),
        singles: singles.iter().copied().collect(),
        is_service,
    };
    let candidates = origins.iter().flat_map(|&origin| ledger.transfers_of(origin)).chain(singles);
    let starts = candidates.filter_map(|&transfer| {
        let (sender, receiver, _, currency) = money(ledger, transfer)?;
        books
            .is_marked(transfer, sender, receiver)
            .then_some((currency, if request.is_backward { receiver } else { sender }))
    });
    let starts: BTreeSet<(&str, AccountId)> = starts.collect();
    let currencies: BTreeSet<&str> = starts.iter().map(|(currency, _)| *currency).collect();
    let of_currency = |currency: &str| {
        let movements = movements(ledger, currency);
        let tally =
            if request.is_backward { books.backwards(&movements) } else { books.forwards(&movements) };
        let own_starts = starts.iter().filter(|(own, _)| *own == currency).map(|(_, start)| *start);
        Funds::new(currency, &Vec::from_iter(own_starts), tally)
    };
    let mut all: Vec<Funds> = currencies.into_iter().map(of_currency).collect();
    all.sort_by_key(|funds| Some(&funds.currency) != ledger.currency.as_ref());
    all
}

struct FundsTracer<'a, F> {
    request: &'a FundsRequest,
    origins: HashSet<AccountId>,
    singles: HashSet<TransferId>,
    is_service: F,
}

impl<F: Fn(AccountId) -> bool> FundsTracer<'_, F> {
    fn is_marked(&self, transfer: TransferId, sender: AccountId, receiver: AccountId) -> bool {
        self.singles.contains(&transfer)
            || self.origins.contains(if self.request.is_backward { &receiver } else { &sender })
    }

    fn forwards(&self, movements: &[Movement]) -> FundsTally {
        // Only an account that marked money has reached has holdings. Until then its balance says all.
        let mut holdings: HashMap<AccountId, Holdings> = HashMap::new();
        let mut at_origins: HashMap<AccountId, Holdings> = HashMap::new();
        let mut tally = FundsTally::default();
        for &Movement { transfer, sender, receiver, amount, receiver_held, .. } in movements {
            let is_marked = self.is_marked(transfer, sender, receiver);
            if !is_marked && !holdings.contains_key(&sender) && !holdings.contains_key(&receiver) {
                continue;
            }
            let mut moved = holdings
                .get_mut(&sender)
                .map_or_else(|| Holdings::unmarked(amount), |held| held.withdraw(amount));
            if is_marked {
                let was_marked = marked(moved.lots());
                // A member of a group first passes on what it has from the others, which has been counted.
                let passes_on = matches!(self.request.start, FundsStart::Group(_));
                moved = at_origins
                    .get_mut(&sender)
                    .filter(|_| passes_on)
                    .map_or_else(|| Holdings::unmarked(amount), |held| held.withdraw(amount));
                tally.total += amount - was_marked - marked(moved.lots());
                moved.mark_the_rest(tally.route_from(sender));
            }
            moved.arrive_at(receiver, &mut tally.routes);
            let part = marked(moved.lots());
            tally.add_link(sender, receiver, transfer, part);
            if self.origins.contains(&receiver) {
                at_origins.entry(receiver).or_default().deposit(moved.only_marked(), FundsMethod::Fifo);
            } else if (self.is_service)(receiver) {
                tally.add_rest(receiver, &moved);
            } else if part > 0.0 || holdings.contains_key(&receiver) {
                holdings
                    .entry(receiver)
                    .or_insert_with(|| Holdings::unmarked(receiver_held))
                    .deposit(moved, self.request.method);
            }
        }
        holdings.iter().chain(&at_origins).for_each(|(&account, held)| tally.add_rest(account, held));
        tally
    }

    fn backwards(&self, movements: &[Movement]) -> FundsTally {
        let mut holdings: HashMap<AccountId, Holdings> = HashMap::new();
        let mut tally = FundsTally::default();
        for &Movement { transfer, sender, receiver, amount, sender_held, .. } in movements.iter().rev() {
            let is_marked = self.is_marked(transfer, sender, receiver);
            if !is_marked && !holdings.contains_key(&sender) && !holdings.contains_key(&receiver) {
                continue;
            }
            let mut moved = holdings
                .get_mut(&receiver)
                .map_or_else(|| Holdings::unmarked(amount), |held| held.withdraw(amount));
            if is_marked {
                moved.mark(tally.route_from(receiver));
                tally.total += amount;
            }
            moved.arrive_at(sender, &mut tally.routes);
            let part = marked(moved.lots());
            tally.add_link(receiver, sender, transfer, part);
            let own = if (self.is_service)(sender) { amount } else { (amount - sender_held).max(0.0) };
            tally.add_rest(sender, &moved.withdraw(own));
            if marked(moved.lots()) > 0.0 || holdings.contains_key(&sender) {
                let left = (sender_held - amount).max(0.0);
                holdings
                    .entry(sender)
                    .or_insert_with(|| Holdings::unmarked(left))
                    .deposit(moved, self.request.method);
            }
        }
        // Only what rounding has left is still held.
        holdings.iter().for_each(|(&account, held)| tally.add_rest(account, held));
        tally
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_pays_out_its_oldest_money_by_fifo_and_a_share_of_all_by_proportion() {
        // The mule holds 100 of its own, receives 100 that are marked, and then pays 100.
        let [source, mule, shop] = [0, 1, 2].map(AccountId::new);
        let movement = |number, [sender, receiver]: [AccountId; 2], sender_held, receiver_held| Movement {
            transfer: TransferId::new(number),
            sender,
            receiver,
            amount: 100.0,
            sender_held,
            receiver_held,
        };
        let movements = [movement(0, [source, mule], 0.0, 100.0), movement(1, [mule, shop], 200.0, 0.0)];
        for (method, expected) in
            [(FundsMethod::Fifo, [100.0, 0.0]), (FundsMethod::Proportional, [50.0, 50.0])]
        {
            let request = FundsRequest { start: FundsStart::Account(source), method, is_backward: false };
            let tracer = FundsTracer {
                request: &request,
                origins: [source].into(),
                singles: HashSet::new(),
                is_service: |_| false,
            };
            let funds = Funds::new("", &[source], tracer.forwards(&movements));
            assert_eq!([funds.rest_at(mule), funds.rest_at(shop)], expected);
        }
    }
}
