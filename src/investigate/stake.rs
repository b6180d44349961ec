//! The money at stake in several rows together.

use hashbrown::HashSet;

use super::investigation::Investigation;
use crate::data::{AccountId, Ledger, Total, TransferId};
use crate::graph::Node;

/// The money of these transfers, or what these accounts have at stake.
pub fn total_at_stake(investigation: &Investigation, nodes: &[Node]) -> Option<Total> {
    let data = investigation.data();
    let ledger = data.ledger_with_amounts()?;
    Some(match data.transfer_ledger() {
        Some(_) => ledger.volume(nodes.iter().copied().map(TransferId::of_node)),
        None => of_accounts(ledger, &Vec::from_iter(nodes.iter().copied().map(AccountId::of_node))),
    })
}

/// Money that one of the accounts passed to another counts once, at the account that brought it in.
fn of_accounts(ledger: &Ledger, accounts: &[AccountId]) -> Total {
    let members = HashSet::<AccountId>::from_iter(accounts.iter().copied());
    let mut total = Total::default();
    for &account in accounts {
        let (mut received, mut paid) = (Total::default(), Total::default());
        // Where a cycle begins, money goes out before it returns.
        let mut paid_in_advance = Total::default();
        for movement in ledger.movements_of(account).filter(|movement| !movement.is_to_self()) {
            if movement.payee == account && members.contains(&movement.payer) {
                received.add_movement(movement);
            } else if movement.payer == account && members.contains(&movement.payee) {
                paid.add_movement(movement);
                paid_in_advance.raise_to(&paid.less(&received));
            }
        }
        let mut brought_in = Total::from_iter(ledger.movements_at_stake(account)).less(&received);
        brought_in.raise_to(&paid_in_advance);
        total.add_total(&brought_in);
    }
    total
}
