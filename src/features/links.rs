//! Which earlier transfers a transfer is linked to.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::data::{Ledger, Relation, TransferId};
use crate::graph::{Graph, Node};

/// The bound at hubs: a payment follows its sender's last few receipts, and a receipt leads to a few payments.
pub const RECEIPTS_LINKED: usize = 4;
pub const PAYMENTS_LINKED: u32 = 8;
/// The relation that holds the links along which money moves on.
pub const MONEY_LINKS: &str = "money";
const PARTY_LINKS: &str = "same party";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkRule {
    /// To its sender's last receipts, its sender's previous payment and its receiver's previous receipt.
    ReceiptsAndParties,
    /// To its sender's last receipts; or, if no money moves on anywhere in the ledger, to its parties' previous
    /// transfers. One late row can change every link, so only models of format 1 have this.
    ReceiptsElseParties,
}

/// Each link runs from the earlier transfer to the later.
pub struct Links {
    money: Vec<(Node, Node)>,
    parties: Vec<(Node, Node)>,
    /// The links that the bound at hubs left out.
    pub skipped: usize,
}

impl Links {
    pub fn new(ledger: &Ledger, rule: LinkRule) -> Self {
        let accounts = ledger.accounts.len();
        let mut links = Self { money: Vec::new(), parties: Vec::new(), skipped: 0 };
        let mut receipts = vec![VecDeque::<TransferId>::new(); accounts];
        let mut onward = vec![0; ledger.transfer_count()];
        // Each account's last payment and last receipt; under the other rule, just its last transfer.
        let mut last = vec![[None::<TransferId>; 2]; accounts];
        let receipt = usize::from(rule == LinkRule::ReceiptsAndParties);
        let has_place = |&transfer: &TransferId| {
            rule == LinkRule::ReceiptsElseParties || !ledger.moment(transfer).is_nan()
        };
        for transfer in ledger.transfers().filter(has_place) {
            let (sender, receiver) = ledger.parties(transfer);
            for &earlier in &receipts[sender.index()] {
                onward[earlier.index()] += 1;
                if onward[earlier.index()] <= PAYMENTS_LINKED {
                    links.money.push((earlier.node(), transfer.node()));
                } else {
                    links.skipped += 1;
                }
            }
            if !ledger.has_failed(transfer) {
                receipts[receiver.index()].push_front(transfer);
                receipts[receiver.index()].truncate(RECEIPTS_LINKED);
            }
            let previous = [
                last[sender.index()][0].replace(transfer),
                last[receiver.index()][receipt].replace(transfer),
            ];
            links
                .parties
                .extend(previous.into_iter().flatten().map(|earlier| (earlier.node(), transfer.node())));
        }
        if rule == LinkRule::ReceiptsElseParties && !links.money.is_empty() {
            links.parties.clear();
        }
        links
    }

    pub fn graph(&self, transfers: usize, undirected: bool) -> Graph {
        Graph::new(transfers, &[&self.money[..], &self.parties].concat(), undirected)
    }

    pub fn relations(&self, transfers: usize, undirected: bool) -> Vec<Relation> {
        let relation = |name: &str, links: &[(Node, Node)]| Relation {
            name: name.to_owned(),
            graph: Graph::new(transfers, links, undirected),
        };
        vec![relation(MONEY_LINKS, &self.money), relation(PARTY_LINKS, &self.parties)]
    }
}
