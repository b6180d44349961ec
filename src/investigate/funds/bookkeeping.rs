//! Follows marked money through a ledger, forwards or backwards.
//!
//! Backwards is the same bookkeeping in a mirror. A receipt takes its lots out of the account, and a payment puts them back,
//! except for the part that the account paid beyond its holdings: of that it is the source.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::holdings::{Holdings, marked};
use super::outcome::{Funds, FundsTally};
use super::request::FundsRequest;
use crate::data::{AccountId, Ledger, Movement, Period, TransferId};
use crate::workspace::cases::FundsMethod;

/// A movement of money, with what its two parties held just before.
struct Step {
    transfer: TransferId,
    sender: AccountId,
    receiver: AccountId,
    amount: f64,
    sender_held: f64,
    receiver_held: f64,
}

fn can_be_followed(movement: &Movement) -> bool {
    movement.amount.is_some() && !movement.is_to_self()
}

fn steps(ledger: &Ledger, currency: &str) -> Vec<Step> {
    let mut held = vec![0.0f64; ledger.accounts.len()];
    let step = |Movement { transfer, payer: sender, payee: receiver, amount, .. }| {
        let amount = amount?;
        let sender_held = held[sender.index()];
        let receiver_held = held[receiver.index()];
        held[sender.index()] = (sender_held - amount).max(0.0);
        held[receiver.index()] += amount;
        Some(Step { transfer, sender, receiver, amount, sender_held, receiver_held })
    };
    let legs = ledger.transfers().flat_map(|transfer| ledger.legs_of(transfer));
    legs.filter(|leg| can_be_followed(leg) && leg.currency == currency).filter_map(step).collect()
}

/// One result for each currency in which anything is marked.
#[tracing::instrument(name = "follow_funds", skip_all)]
pub fn follow(ledger: &Ledger, request: &FundsRequest, is_service: impl Fn(AccountId) -> bool) -> Vec<Funds> {
    let books = FundsTracer {
        ledger,
        request,
        origins: request.accounts().collect(),
        singles: request.transfers().collect(),
        is_service,
    };
    let within = Period::transfers(request.period, ledger);
    let of_origins = request.accounts().flat_map(|origin| ledger.movements_of(origin));
    let of_singles = request.transfers().flat_map(|transfer| ledger.legs_of(transfer));
    let starts = of_origins
        .chain(of_singles)
        .filter(|leg| within.contains(&leg.transfer.index()))
        .filter(|leg| can_be_followed(leg) && books.is_marked(leg.transfer, leg.payer, leg.payee))
        .map(|leg| (leg.currency, if request.is_backward { leg.payee } else { leg.payer }));
    let starts: BTreeSet<(&str, AccountId)> = starts.collect();
    let currencies: BTreeSet<&str> = starts.iter().map(|(currency, _)| *currency).collect();
    let of_currency = |currency: &str| {
        let mut steps = steps(ledger, currency);
        steps.retain(|step| within.contains(&step.transfer.index()));
        let tally = if request.is_backward { books.backwards(&steps) } else { books.forwards(&steps) };
        let own_starts = starts.iter().filter(|(own, _)| *own == currency).map(|(_, start)| *start);
        Funds::new(currency, &Vec::from_iter(own_starts), tally)
    };
    let mut all: Vec<Funds> = currencies.into_iter().map(of_currency).collect();
    all.sort_by_key(|funds| Some(&funds.currency) != ledger.currency.as_ref());
    all
}

struct FundsTracer<'a, F> {
    ledger: &'a Ledger,
    request: &'a FundsRequest,
    origins: HashSet<AccountId>,
    singles: HashSet<TransferId>,
    is_service: F,
}

impl<F: Fn(AccountId) -> bool> FundsTracer<'_, F> {
    fn is_marked(&self, transfer: TransferId, sender: AccountId, receiver: AccountId) -> bool {
        // The legs into a pool pay for the transaction's other outputs too.
        let is_single = self.singles.contains(&transfer) && !self.ledger.is_pool(receiver);
        is_single || self.origins.contains(if self.request.is_backward { &receiver } else { &sender })
    }

    /// Whether what an account pays out has nothing to do with what it was paid.
    fn ends_trace(&self, account: AccountId) -> bool {
        (self.is_service)(account) || self.ledger.is_null_account(account)
    }

    /// No input of a transaction is older than another, so a pool always pays in proportion.
    fn method_at(&self, account: AccountId) -> FundsMethod {
        if self.ledger.is_pool(account) { FundsMethod::Proportional } else { self.request.method }
    }

    /// A marked transfer first passes on the marked money that is there, which has been counted.
    fn withdraw(&self, held: Option<&mut Holdings>, amount: f64, is_marked: bool) -> Holdings {
        match held {
            Some(held) if !is_marked => held.withdraw(amount),
            Some(held) if self.request.counts_once => held.withdraw_marked_first(amount),
            _ => Holdings::unmarked(amount),
        }
    }

    fn forwards(&self, steps: &[Step]) -> FundsTally {
        // Only an account that marked money has reached has holdings. Until then its balance says all.
        let mut holdings: HashMap<AccountId, Holdings> = HashMap::new();
        let mut tally = FundsTally::default();
        for &Step { transfer, sender, receiver, amount, receiver_held, .. } in steps {
            let is_marked = self.is_marked(transfer, sender, receiver);
            if !is_marked && !holdings.contains_key(&sender) && !holdings.contains_key(&receiver) {
                continue;
            }
            let mut moved = self.withdraw(holdings.get_mut(&sender), amount, is_marked);
            if is_marked {
                tally.total += amount - marked(moved.lots());
                moved.mark_the_rest(tally.route_from(sender));
            }
            moved.arrive_at(receiver, &mut tally.routes);
            let part = marked(moved.lots());
            tally.add_hop(sender, receiver, transfer, &moved);
            if self.origins.contains(&receiver) {
                holdings.entry(receiver).or_default().deposit(moved.only_marked(), FundsMethod::Fifo);
            } else if self.ends_trace(receiver) {
                tally.add_rest(receiver, &moved);
            } else if part > 0.0 || holdings.contains_key(&receiver) {
                holdings
                    .entry(receiver)
                    .or_insert_with(|| Holdings::unmarked(receiver_held))
                    .deposit(moved, self.method_at(receiver));
            }
        }
        holdings.iter().for_each(|(&account, held)| tally.add_rest(account, held));
        tally
    }

    fn backwards(&self, steps: &[Step]) -> FundsTally {
        let mut holdings: HashMap<AccountId, Holdings> = HashMap::new();
        let mut tally = FundsTally::default();
        for &Step { transfer, sender, receiver, amount, sender_held, .. } in steps.iter().rev() {
            let is_marked = self.is_marked(transfer, sender, receiver);
            if !is_marked && !holdings.contains_key(&sender) && !holdings.contains_key(&receiver) {
                continue;
            }
            let mut moved = holdings
                .get_mut(&receiver)
                .map_or_else(|| Holdings::unmarked(amount), |held| held.withdraw(amount));
            if is_marked && self.request.counts_once {
                tally.total += amount - marked(moved.lots());
                moved.mark_the_rest(tally.route_from(receiver));
            } else if is_marked {
                moved.mark(tally.route_from(receiver));
                tally.total += amount;
            }
            moved.arrive_at(sender, &mut tally.routes);
            tally.add_hop(receiver, sender, transfer, &moved);
            let own = if self.ends_trace(sender) { amount } else { (amount - sender_held).max(0.0) };
            tally.add_rest(sender, &moved.withdraw(own));
            if marked(moved.lots()) > 0.0 || holdings.contains_key(&sender) {
                let left = (sender_held - amount).max(0.0);
                holdings
                    .entry(sender)
                    .or_insert_with(|| Holdings::unmarked(left))
                    .deposit(moved, self.method_at(sender));
            }
        }
        // What is still held was there when the period began, or has been left by rounding.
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
        let step = |number, [sender, receiver]: [AccountId; 2], sender_held, receiver_held| Step {
            transfer: TransferId::new(number),
            sender,
            receiver,
            amount: 100.0,
            sender_held,
            receiver_held,
        };
        let steps = [step(0, [source, mule], 0.0, 100.0), step(1, [mule, shop], 200.0, 0.0)];
        let ledger = Ledger {
            accounts: ["source", "mule", "shop"].into_iter().collect(),
            ..Ledger::of_parties(vec![source, mule].into(), vec![mule, shop].into())
        };
        for (method, expected) in
            [(FundsMethod::Fifo, [100.0, 0.0]), (FundsMethod::Proportional, [50.0, 50.0])]
        {
            let request = FundsRequest { method, ..FundsRequest::default() };
            let tracer = FundsTracer {
                ledger: &ledger,
                request: &request,
                origins: [source].into(),
                singles: HashSet::new(),
                is_service: |_| false,
            };
            let funds = Funds::new("", &[source], tracer.forwards(&steps));
            assert_eq!([funds.rest_at(mule), funds.rest_at(shop)], expected);
        }
    }
}
