//! Which earlier transfers a transfer is linked to.

use std::collections::VecDeque;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::data::{AccountId, Dataset, Entity, Ledger, Relation, TransferId};
use crate::deferred::Deferred;
use crate::graph::{Graph, Node};

/// The bound at hubs: a payment follows its sender's last few receipts, and a receipt leads to a few payments.
pub const RECEIPTS_LINKED: usize = 4;
pub const PAYMENTS_LINKED: u32 = 8;
/// The relation that holds the links along which money moves on.
pub const MONEY_LINKS: &str = "money";
/// The name by which `--drop` has a network do without the links through entities.
pub const ENTITY_LINKS: &str = "entity_links";
/// A transfer follows so many of the last that name the same entity.
const NAMESAKES_LINKED: usize = 4;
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
struct Linker {
    rule: LinkRule,
    /// Each account's last receipts, with the number of payments that have followed each.
    receipts: Vec<VecDeque<(TransferId, u32)>>,
    /// Each account's last payment and last receipt; under the other rule, just its last transfer.
    last: Vec<[Option<TransferId>; 2]>,
}

impl Linker {
    fn new(rule: LinkRule, ledger: &Ledger) -> Self {
        let accounts = ledger.accounts.len();
        Self { rule, receipts: vec![VecDeque::new(); accounts], last: vec![[None; 2]; accounts] }
    }

    /// Knows all that is needed to link the transfers from `first` on, from the ends of their parties' histories.
    fn resumed(ledger: &Ledger, first: usize) -> Self {
        let mut linker = Self::new(LinkRule::ReceiptsAndParties, ledger);
        let earlier = |account: AccountId| {
            let own = ledger.transfers_of(account);
            let before =
                own[..own.partition_point(|transfer| transfer.index() < first)].iter().rev().copied();
            before.take_while(|&transfer| !ledger.moment(transfer).is_nan())
        };
        for &receiver in HashSet::<_>::from_iter(&ledger.receivers[first..]) {
            linker.last[receiver.index()][1] =
                earlier(receiver).find(|&own| ledger.parties(own).1 == receiver);
        }
        for &sender in HashSet::<_>::from_iter(&ledger.senders[first..]) {
            linker.last[sender.index()][0] = earlier(sender).find(|&own| ledger.parties(own).0 == sender);
            let receipts = &mut linker.receipts[sender.index()];
            let mut payments = 0;
            for transfer in earlier(sender) {
                if payments >= PAYMENTS_LINKED || receipts.len() == RECEIPTS_LINKED {
                    break;
                }
                let (from, to) = ledger.parties(transfer);
                receipts
                    .extend((to == sender && !ledger.has_failed(transfer)).then_some((transfer, payments)));
                payments += u32::from(from == sender);
            }
        }
        linker
    }

    /// The links that lead to the next transfers.
    fn link(&mut self, ledger: &Ledger, transfers: Range<usize>) -> Links {
        let Self { rule, receipts, last } = self;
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
        let mut links = Linker::new(rule, ledger).link(ledger, 0..ledger.transfer_count());
        if rule == LinkRule::ReceiptsElseParties && !links.money.is_empty() {
            links.parties.clear();
        }
        links
    }

    /// Those that lead to the transfers from `first` on: of the relation in this place, or else of both.
    pub fn from(ledger: &Ledger, first: usize, relation: Option<usize>) -> Vec<(Node, Node)> {
        let Self { money, parties } =
            Linker::resumed(ledger, first).link(ledger, first..ledger.transfer_count());
        match relation {
            Some(0) => money,
            Some(_) => parties,
            None => [money, parties].concat(),
        }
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

/// From each transfer to the next few that name the same entity of this kind.
pub fn through_entity(ledger: &Ledger, entity: &Entity) -> Vec<(Node, Node)> {
    let Some(cells) = entity.cells(ledger) else { return Vec::new() };
    let mut latest: HashMap<u64, Node> = HashMap::new();
    let mut previous = vec![None; ledger.transfer_count()];
    let mut links = Vec::new();
    for transfer in ledger.transfers_from(ledger.first_from(f64::MIN)) {
        let node = transfer.node();
        previous[node.index()] = cells.identity(transfer).and_then(|identity| latest.insert(identity, node));
        let earlier = std::iter::successors(previous[node.index()], |earlier| previous[earlier.index()]);
        links.extend(earlier.take(NAMESAKES_LINKED).map(|earlier| (earlier, node)));
    }
    links
}
