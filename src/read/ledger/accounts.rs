//! Gives the parties their ids and their places in the ledger.

use anyhow::Result;
use hashbrown::HashSet;

use crate::data::{AccountId, IdIndex, Strings, Topic};
use crate::graph::Node;
use crate::read::convert::LedgerRows;
use crate::read::mapping::{PartyKinds, TableMapping};
use crate::read::nodes::{NewIds, NodeTable};
use crate::read::notes::Notes;
use crate::read::party_ids::PartyIds;
use crate::read::propose::{MappedTable, Proposer};

pub struct LedgerAccounts {
    pub ids: Strings,
    pub have_kinds: bool,
    /// Each row's sender and receiver. Those of an incomplete row mean nothing.
    pub of_rows: Vec<[AccountId; 2]>,
    pub tables: Vec<NodeTable>,
    pub spelling: PartyIds,
}

impl LedgerAccounts {
    /// Those that the tables list come first, and then those of the rows from `history` on, which are the oldest.
    pub fn read(
        rows: &LedgerRows,
        history: usize,
        ledger: &TableMapping,
        listed: Vec<MappedTable>,
        has_other_tables: bool,
        proposer: &Proposer,
        notes: &mut Notes,
    ) -> Result<Self> {
        let kinds = separate_kinds(ledger, proposer.mapping.parties, notes);
        let prefixed = |ids: &Strings, side: usize| match &kinds {
            Some(kinds) => ids.prefixed(&format!("{}:", kinds[side])),
            None => ids.clone(),
        };
        let senders = prefixed(&rows.senders, 0);
        let receivers = prefixed(&rows.receivers, 1);
        let complete = || (history..rows.count()).chain(0..history).filter(|&row| rows.is_complete(row));
        let distinct = || {
            complete()
                .flat_map(|row| [senders.get(row), receivers.get(row)])
                .collect::<HashSet<_>>()
                .into_iter()
        };
        let has_listings = !listed.is_empty() || has_other_tables || proposer.mapping.labels.file.is_some();
        let spelling =
            if has_listings { spelling(ledger, kinds.is_some(), distinct) } else { PartyIds::Plain };

        let mut index = IdIndex::default();
        let tables = listed
            .into_iter()
            .map(|mapped| NodeTable::read(mapped, &mut index, NewIds::Add, &spelling, proposer, notes))
            .collect::<Result<_>>()?;
        // Each side is numbered on its own first, side by side, since looking up ids is the slow part.
        let number = |ids: &Strings| {
            let mut own = IdIndex::default();
            let numbers: Vec<Node> = ids.iter().map(|id| own.insert(id)).collect();
            (own.ids(), numbers)
        };
        let sides = <[_; 2]>::from(rayon::join(|| number(&senders), || number(&receivers)));
        let mut accounts = sides.each_ref().map(|(ids, _)| vec![None; ids.len()]);
        let mut of_rows = vec![[AccountId(0); 2]; rows.count()];
        for row in complete() {
            for (side, (ids, numbers)) in sides.iter().enumerate() {
                let number = numbers[row].index();
                of_rows[row][side] = *accounts[side][number]
                    .get_or_insert_with(|| AccountId::of_node(index.insert(ids.get(number))));
            }
        }
        Ok(Self { ids: index.ids(), have_kinds: kinds.is_some(), of_rows, tables, spelling })
    }
}

/// How another table's ids become those of the ledger's accounts.
pub fn spelling<'a, Ids: Iterator<Item = &'a str>>(
    ledger: &TableMapping,
    have_kinds: bool,
    ids: impl FnOnce() -> Ids,
) -> PartyIds {
    match ledger.sender.get().and_then(|party| party.bank.as_ref()) {
        _ if have_kinds => PartyIds::with_kinds(ids()),
        Some(_) => PartyIds::with_banks(ids()),
        None => PartyIds::Plain,
    }
}

/// What to call senders and receivers, if they are two kinds of party.
fn separate_kinds(
    ledger: &TableMapping,
    parties: Option<PartyKinds>,
    notes: &mut Notes,
) -> Option<[String; 2]> {
    let kinds = ledger.party_kinds().unwrap_or_else(|| ["sender", "receiver"].map(str::to_owned));
    let [sender, receiver] =
        (parties == Some(PartyKinds::Separate) && !ledger.is_statement()).then_some(&kinds)?;
    let ids = format!("with ids such as {sender}:1 and {receiver}:1");
    notes.fact(
        Topic::Parties,
        format!(
            "senders and receivers are kept separate, {ids}; `--parties same` treats equal ids as one party"
        ),
    );
    Some(kinds)
}
