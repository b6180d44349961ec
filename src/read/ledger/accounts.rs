//! Gives the parties their ids and their places in the ledger.

use anyhow::Result;
use hashbrown::HashSet;

use super::rows::LedgerRows;
use crate::data::{AccountId, IdIndex, Strings, Topic};
use crate::graph::Node;
use crate::read::Setting;
use crate::read::answers::{self, PartyKinds};
use crate::read::party_ids::{self, PartyIds};
use crate::read::reader::Reader;
use crate::read::schema::Roles;
use crate::read::sheet::Sheet;
use crate::read::tables::{NewIds, NodeTable};

pub struct LedgerAccounts {
    pub ids: Strings,
    pub have_kinds: bool,
    /// Each row's sender and receiver. Those of an incomplete row mean nothing.
    pub of_rows: Vec<[AccountId; 2]>,
    pub tables: Vec<NodeTable>,
}

impl LedgerAccounts {
    /// Those that the sheets list come first.
    pub fn read(rows: &LedgerRows, roles: &Roles, sheets: Vec<Sheet>, reader: &mut Reader) -> Result<Self> {
        let kinds = separate_kinds(rows, roles, reader);
        let prefixed = |ids: &Strings, side: usize| match &kinds {
            Some(kinds) => ids.prefixed(&format!("{}:", kinds[side])),
            None => ids.clone(),
        };
        let senders = prefixed(&rows.senders, 0);
        let receivers = prefixed(&rows.receivers, 1);
        let complete = || (0..rows.count()).filter(|&row| rows.is_complete(row));
        let distinct = || {
            complete()
                .flat_map(|row| [senders.get(row), receivers.get(row)])
                .collect::<HashSet<_>>()
                .into_iter()
        };
        reader.party_ids = match (&kinds, &roles.sender.bank) {
            _ if sheets.is_empty() && reader.options.labels.is_none() => PartyIds::Plain,
            (Some(_), _) => PartyIds::with_kinds(distinct()),
            (None, Some(_)) => PartyIds::with_banks(distinct()),
            (None, None) => PartyIds::Plain,
        };

        let mut index = IdIndex::default();
        let tables = sheets
            .into_iter()
            .map(|sheet| NodeTable::read(sheet, &mut index, NewIds::Add, reader))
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
        Ok(Self { ids: index.ids(), have_kinds: kinds.is_some(), of_rows, tables })
    }
}

/// What to call senders and receivers, if they are two kinds of party that share numbers.
fn separate_kinds(rows: &LedgerRows, roles: &Roles, reader: &mut Reader) -> Option<[String; 2]> {
    let columns = roles.sender.columns.first().zip(roles.receiver.columns.first());
    let (sender, receiver) = columns.filter(|_| !roles.direction.is_statement())?;
    let kinds = party_ids::kinds(sender, receiver);
    // Where their ranges meet, they will share one sooner or later, and no id should change then.
    let share_a_number = || {
        let range = |ids: &Strings| {
            let numbers = ids.iter().filter_map(|id| id.parse::<u64>().ok());
            numbers.fold([u64::MAX, 0], |[least, most], number| [least.min(number), most.max(number)])
        };
        let senders = range(&rows.senders);
        let receivers = range(&rows.receivers);
        senders[0].max(receivers[0]) <= senders[1].min(receivers[1])
    };
    let are_separate = match roles.answers.get(&Setting::Parties) {
        Some(answer) => answers::parse(answer) == Some(PartyKinds::Separate),
        None => {
            kinds.is_some()
                && !reader.schema.by_names_alone
                && (reader.schema.separates_parties || share_a_number())
        }
    };
    reader.schema.separates_parties = are_separate;
    let kinds = kinds.unwrap_or_else(|| ["sender", "receiver"].map(str::to_owned));
    if are_separate {
        let [sender, receiver] = &kinds;
        reader.note(
            Topic::Parties,
            format!(
                "senders and receivers are kept separate, with ids such as {sender}:1 and {receiver}:1; `--parties same` treats equal ids as one party"
            ),
        );
    }
    are_separate.then_some(kinds)
}
