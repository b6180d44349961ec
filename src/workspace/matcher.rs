//! Finds the row that a verdict was about. Its key does that within one record. Its subject does it in a graph, in other
//! data, and for an entry of formats 1 and 2.

use super::subject::{self, Subject, TransferFacts};
use super::verdicts::VerdictEntry;
use crate::data::{AccountId, Dataset, Ledger, RowKind, Scored, TransferId, Whereabouts};
use crate::graph::Node;
use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use std::collections::BTreeSet;

/// An id this long, such as an IBAN or an address, means the same in any data.
const UNIQUE_ID_LENGTH: usize = 14;
/// Among fewer numbered accounts, one shared counterparty says nothing.
const FEW_ACCOUNTS: usize = 50;
/// Old counterparties must recur this many times as often as by chance, or else nearly always.
const TIMES_CHANCE: f64 = 4.0;
const NEARLY_ALWAYS: f64 = 0.9;

/// Gives each entry that concerns a row of the data that row, and its present id.
pub fn matched(data: &Dataset, mut history: Vec<VerdictEntry>) -> Vec<VerdictEntry> {
    if history.is_empty() {
        return history;
    }
    let mut located =
        data.locate(&Vec::from_iter(history.iter().map(|entry| (entry.id.as_str(), entry.key))));
    for (_, located) in history.iter().zip(&mut located).filter(|(entry, _)| entry.entity.is_some()) {
        *located = Whereabouts::Gone;
    }
    let keyless = history.iter().zip(&located).filter(|(_, located)| **located == Whereabouts::Unknown);
    let keyless = Vec::from_iter(keyless.map(|(entry, _)| entry.clone()));
    let matcher = (!keyless.is_empty()).then(|| Matcher::new(data, &keyless));
    let find = |(entry, located): (&VerdictEntry, &Whereabouts<Node>)| match *located {
        Whereabouts::At(node) => Some(node),
        Whereabouts::Gone => None,
        Whereabouts::Unknown => matcher.as_ref()?.find(entry),
    };
    let nodes: Vec<Option<Node>> = history.par_iter().zip(&located).map(find).collect();
    for (entry, node) in history.iter_mut().zip(nodes) {
        entry.node = node;
        node.into_iter().for_each(|node| entry.id = data.id(node).to_owned());
    }
    history
}

struct Matcher<'a> {
    data: &'a Dataset,
    /// The rows that have the history's ids.
    by_id: HashMap<String, Node>,
    /// The accounts that have the history's parties' ids, apart from their kinds.
    accounts: HashMap<&'a str, Vec<AccountId>>,
}

impl<'a> Matcher<'a> {
    fn new(data: &'a Dataset, history: &[VerdictEntry]) -> Self {
        let beside = history.iter().flat_map(|entry| &entry.subject).flat_map(|subject| &subject.beside);
        let ids: HashSet<&str> = history
            .iter()
            .map(|entry| &entry.id)
            .chain(beside.map(|(id, _)| id))
            .map(String::as_str)
            .collect();
        let with_id = data.par_nodes().filter(|&node| ids.contains(data.id(node)));
        let mut by_id: HashMap<String, Node> =
            with_id.map(|node| (data.id(node).to_owned(), node)).collect::<Vec<_>>().into_iter().collect();
        let is_lost = |entry: &VerdictEntry| entry.subject.is_none() && !by_id.contains_key(&entry.id);
        if let Some(ledger) = data.transfer_ledger().filter(|_| history.iter().any(is_lost)) {
            // Format 1 made all ids from content as soon as one of the ledger's own was repeated.
            for (id, transfer) in
                ledger.content_ids().iter().zip(ledger.transfers()).filter(|(id, _)| ids.contains(id))
            {
                by_id.entry_ref(id).or_insert(transfer.node());
            }
        }

        let transfers =
            history.iter().flat_map(|entry| &entry.subject).flat_map(|subject| &subject.transfers);
        let parties: HashSet<&str> = transfers.flat_map(|facts| &facts.parties).map(String::as_str).collect();
        let mut accounts: HashMap<&str, Vec<AccountId>> = HashMap::new();
        if let Some(ledger) = data.ledger() {
            for account in AccountId::range(ledger.accounts.len())
                .filter(|&account| parties.contains(ledger.written_id(account)))
            {
                accounts.entry(ledger.written_id(account)).or_default().push(account);
            }
        }
        Self { data, by_id, accounts }
    }

    fn find(&self, entry: &VerdictEntry) -> Option<Node> {
        let with_id = self.by_id.get(&entry.id).copied();
        let Some(subject) = &entry.subject else { return with_id };
        let is_unique = entry.id.len() >= UNIQUE_ID_LENGTH
            && entry.id.contains(|c: char| c.is_ascii_digit())
            && !entry.id.contains(':');
        match &self.data.scored {
            _ if (self.data.row_kind() == RowKind::Transfer) != (subject.entity == RowKind::Transfer) => None,
            Scored::Transfers(ledger) => self.find_transfer(ledger, &entry.id, subject, with_id),
            _ if is_unique && with_id.is_some() => with_id,
            Scored::Accounts(ledger) => self.find_account(ledger, &entry.id, subject, with_id),
            Scored::Transactions(_) | Scored::Rows(_) | Scored::Nodes(_) => {
                with_id.filter(|&node| self.is_same_node(subject, node))
            }
        }
    }

    fn accounts_called(&self, id: &str) -> impl Iterator<Item = AccountId> + use<'_, 'a> {
        self.accounts.get(id).into_iter().flatten().copied()
    }

    /// The transfers that have these parties, this time and this amount.
    fn twins(&self, ledger: &Ledger, facts: &TransferFacts) -> Vec<TransferId> {
        let at_that_time = |account: AccountId| {
            let own = ledger.transfers_of(account);
            let Some(time) = facts.time.filter(|_| ledger.times.is_some()) else { return own };
            let start = own.partition_point(|&transfer| ledger.time(transfer).is_none_or(|own| own < time));
            &own[start..start + own[start..].partition_point(|&transfer| ledger.moment(transfer) == time)]
        };
        let mut twins: Vec<TransferId> =
            self.accounts_called(&facts.parties[0]).flat_map(at_that_time).copied().collect();
        twins.retain(|&transfer| facts.is(ledger, transfer));
        twins.sort_unstable();
        twins.dedup();
        twins
    }

    fn find_transfer(
        &self,
        ledger: &Ledger,
        id: &str,
        subject: &Subject,
        with_id: Option<Node>,
    ) -> Option<Node> {
        let facts = subject.transfers.first()?;
        let twins: Vec<Node> = self.twins(ledger, facts).into_iter().map(TransferId::node).collect();
        let in_common = |node: Node| subject.cells_in_common(self.data, node);
        // An id that is made, or is a row number, moves to another transfer when rows come, go or change their order.
        let is_number = is_number(id);
        let may_move = is_number || Ledger::is_content_id(id);
        if let Some(holder) = with_id.filter(|holder| !may_move && twins.contains(holder)) {
            return Some(holder);
        }
        let nearest = twins
            .iter()
            .copied()
            .max_by_key(|&twin| (in_common(twin), Some(twin) == with_id, std::cmp::Reverse(twin)));
        // Where it had a twin and only one is left, that one may be the other.
        let is_certain = |&twin: &Node| {
            !subject.had_twin || (may_move && (twins.len() > 1 || in_common(twin) == subject.cells.len()))
        };

        let stands_as_before = |(id, facts): &(String, TransferFacts)| {
            self.by_id.get(id).is_some_and(|&node| facts.is(ledger, TransferId::of_node(node)))
        };
        let was_corrected = |&holder: &Node| {
            let holder = TransferId::of_node(holder);
            let has_time_or_amount =
                ledger.time(holder) == facts.time || ledger.written_amount(holder) == facts.amount;
            has_time_or_amount
                && !facts.is(ledger, holder)
                && facts.has_parties_of(ledger, holder)
                && (!is_number || subject.beside.iter().all(stands_as_before))
        };
        nearest.filter(is_certain).or(with_id.filter(was_corrected))
    }

    /// An account is the same if it still has a transfer that it had. If the data no longer reaches back to those,
    /// it must deal with the same parties, or at least go on among them under a name that is no bare number.
    fn find_account(
        &self,
        ledger: &Ledger,
        id: &str,
        subject: &Subject,
        with_id: Option<Node>,
    ) -> Option<Node> {
        if subject.transfers.is_empty() {
            return with_id;
        }
        let written = [id, id.split_once(':').map_or(id, |(_, number)| number)]
            .into_iter()
            .find(|id| subject.transfers[0].parties.iter().any(|party| party == id))?;
        let candidates: Vec<AccountId> = with_id
            .map_or_else(|| self.accounts_called(written).collect(), |node| vec![AccountId::of_node(node)]);
        let remaining: Vec<TransferId> =
            subject.transfers.iter().flat_map(|facts| self.twins(ledger, facts)).collect();
        let took_part = |&account: &AccountId| {
            remaining
                .iter()
                .any(|&transfer| <[AccountId; 2]>::from(ledger.parties(transfer)).contains(&account))
        };
        if let Some(account) = candidates.iter().copied().find(took_part) {
            return Some(account.node());
        }

        let [account] = candidates[..] else { return None };
        let range = ledger.time_range().filter(|_| ledger.times.is_some());
        let is_covered = |facts: &TransferFacts| {
            facts.time.zip(range).is_none_or(|(time, (first, last))| first < time && time < last)
        };
        let is_later = subject.transfers[0].time.zip(range).is_some_and(|(time, (first, _))| time <= first);
        let is_same = if subject.transfers.iter().any(is_covered) {
            was_reread(ledger, account, subject)
        } else {
            is_later
                && (deals_with_same_parties(ledger, account, written, subject)
                    || self.goes_on_among_them(written, subject))
        };
        is_same.then_some(account.node())
    }

    /// Whether most of its old counterparties are still in the data, and its id is more than a number.
    fn goes_on_among_them(&self, id: &str, subject: &Subject) -> bool {
        let counterparties = counterparties(id, subject);
        let remaining = counterparties.iter().filter(|party| self.accounts.contains_key(*party)).count();
        !is_number(id) && 2 * remaining > counterparties.len()
    }

    fn is_same_node(&self, subject: &Subject, node: Node) -> bool {
        let has_same_cells = subject.has_same_cells(self.data, node);
        let has_a_neighbour =
            || subject::neighbours(self.data, node).any(|id| subject.neighbours.iter().any(|own| own == id));
        has_a_neighbour() || (has_same_cells && (subject.neighbours.is_empty() || !subject.cells.is_empty()))
    }
}

fn is_number(id: &str) -> bool {
    id.bytes().all(|byte| byte.is_ascii_digit())
}

fn counterparties<'a>(id: &str, subject: &'a Subject) -> BTreeSet<&'a str> {
    subject
        .transfers
        .iter()
        .flat_map(|facts| &facts.parties)
        .map(String::as_str)
        .filter(|&party| party != id)
        .collect()
}

/// Whether most of its old transfers are there with the same time or the same amount. Another answer about either
/// column changes that one in every transfer.
fn was_reread(ledger: &Ledger, account: AccountId, subject: &Subject) -> bool {
    let is_like = |facts: &TransferFacts, transfer: TransferId| {
        let has_time = facts.time.is_some() && ledger.time(transfer) == facts.time;
        let has_amount = facts.amount.is_some() && ledger.written_amount(transfer) == facts.amount;
        (has_time || has_amount) && facts.has_parties_of(ledger, transfer)
    };
    let is_there = |facts: &&TransferFacts| {
        ledger.transfers_of(account).iter().any(|&transfer| is_like(facts, transfer))
    };
    2 * subject.transfers.iter().filter(is_there).count() > subject.transfers.len()
}

/// More often than by chance: in a small ledger, any account deals with some of any other's counterparties.
fn deals_with_same_parties(ledger: &Ledger, account: AccountId, id: &str, subject: &Subject) -> bool {
    let own = ledger.transfers_of(account);
    let pairs: HashSet<_> = own.iter().map(|&transfer| ledger.parties(transfer)).collect();
    let by_chance = pairs.len() as f64 / (2 * ledger.accounts.len()) as f64;
    let recurs = |facts: &&TransferFacts| own.iter().any(|&transfer| facts.has_parties_of(ledger, transfer));
    let recurring = subject.transfers.iter().filter(recurs).count() as f64 / subject.transfers.len() as f64;
    let is_telling =
        !is_number(id) || counterparties(id, subject).len() > 1 || ledger.accounts.len() >= FEW_ACCOUNTS;
    is_telling && recurring > 0.0 && recurring >= (TIMES_CHANCE * by_chance).min(NEARLY_ALWAYS)
}
