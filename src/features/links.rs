//! Which earlier transfers a transfer is linked to.

use std::collections::VecDeque;
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::data::{Dataset, Ledger, Relation, TransferId};
use crate::deferred::Deferred;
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
}

/// What must be remembered of a ledger's transfers so far, to link the next.
pub struct Linker {
    rule: LinkRule,
    /// Each account's last receipts, with the number of payments that have followed each.
    receipts: Vec<VecDeque<(TransferId, u32)>>,
    /// Each account's last payment and last receipt; under the other rule, just its last transfer.
    last: Vec<[Option<TransferId>; 2]>,
}

impl Linker {
    pub fn new(rule: LinkRule) -> Self {
        Self { rule, receipts: Vec::new(), last: Vec::new() }
    }

    /// The links that lead to the next transfers.
    pub fn link(&mut self, ledger: &Ledger, transfers: Range<usize>) -> Links {
        let Self { rule, receipts, last } = self;
        receipts.resize(ledger.accounts.len(), VecDeque::new());
        last.resize(ledger.accounts.len(), [None; 2]);
        let mut links = Links { money: Vec::new(), parties: Vec::new() };
        let receipt = usize::from(*rule == LinkRule::ReceiptsAndParties);
        let has_place = |&transfer: &TransferId| {
            *rule == LinkRule::ReceiptsElseParties || !ledger.moment(transfer).is_nan()
        };
        for transfer in transfers.map(TransferId::new).filter(has_place) {
            let (sender, receiver) = ledger.parties(transfer);
            for (earlier, payments) in &mut receipts[sender.index()] {
                *payments += 1;
                if *payments <= PAYMENTS_LINKED {
                    links.money.push((earlier.node(), transfer.node()));
                }
            }
            if !ledger.has_failed(transfer) {
                receipts[receiver.index()].push_front((transfer, 0));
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
        links
    }
}

impl Links {
    pub fn new(ledger: &Ledger, rule: LinkRule) -> Self {
        let mut links = Linker::new(rule).link(ledger, 0..ledger.transfer_count());
        if rule == LinkRule::ReceiptsElseParties && !links.money.is_empty() {
            links.parties.clear();
        }
        links
    }

    /// Adds these links of new transfers to the graph and the relations of a directed view.
    pub fn add_to(&self, data: &mut Dataset) {
        let transfers = data.node_count();
        let extend_relations = || {
            data.relations.par_iter_mut().zip([&self.money, &self.parties]).for_each(|(relation, links)| {
                relation.graph = relation.graph.extended(transfers, links);
            });
        };
        let all = [&self.money[..], &self.parties].concat();
        data.graph = rayon::join(|| data.graph.extended(transfers, &all), extend_relations).0;
    }

    pub fn graph(&self, transfers: usize, undirected: bool) -> Graph {
        Graph::new(transfers, &[&self.money[..], &self.parties].concat(), undirected)
    }

    /// Gives a view of transfers its graph and its relations, each of which is built when it is first read.
    pub fn attach(links: Deferred<Self>, data: &mut Dataset, undirected: bool) {
        let transfers = data.node_count();
        let relation = |name: &str, of: fn(&Self) -> &[(Node, Node)]| {
            let links = links.clone();
            Relation {
                name: name.to_owned(),
                graph: Graph::deferred(transfers, undirected, move || {
                    Graph::new(transfers, of(&links), undirected)
                }),
            }
        };
        data.relations =
            vec![relation(MONEY_LINKS, |links| &links.money), relation(PARTY_LINKS, |links| &links.parties)];
        data.graph = Graph::deferred(transfers, undirected, move || links.graph(transfers, undirected));
    }
}
