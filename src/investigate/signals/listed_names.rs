//! The names in the data that are like those on a list of risks.
//!
//! Such a hit is only a suspicion. It raises alerts until it is cleared, but makes no account a known risk.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::causes::AccountRows;
use super::listed_entities::unchanged_transfers;
use crate::data::{AccountId, Dataset, Entity, Ledger, Scored, TransferId};
use crate::graph::Node;
use crate::investigate::VerdictIndex;
use crate::investigate::name_columns::{AccountNames, NameColumns, TransferNames, Whose};
use crate::name_matching::{NameIndex, NameMatch, has_word};
use crate::read::watchlist::{ListEntry, ListedSince};
use crate::workspace::Opened;
use crate::workspace::verdicts::{Verdict, VerdictEntry};

/// What a hit's column is called where the parties themselves are names.
pub const OWN_ID: &str = "id";

/// One name of one account, and the closest on one list.
#[derive(Clone)]
pub struct NameHit {
    /// The account's place; or the node's, where the data has no accounts.
    pub place: usize,
    pub column: String,
    pub name: String,
    pub list: String,
    /// The spelling that it is like, and whose that is.
    pub listed: ListEntry,
    pub closeness: f32,
    /// How many other listed parties it is like.
    pub others: usize,
    /// The rows on which it stands, ascending. Empty for a name of the account itself.
    pub transfers: Vec<TransferId>,
    pub is_cleared: bool,
}

impl NameHit {
    pub fn percent(&self) -> u32 {
        (100.0 * self.closeness) as u32
    }

    /// Sorts those that are not cleared first, and then the closest.
    pub fn urgency(&self) -> impl Ord + use<> {
        (self.is_cleared, std::cmp::Reverse(self.percent()))
    }

    /// What `raised_by` gives in brackets.
    pub fn heading(&self) -> &str {
        if self.column == OWN_ID { "name" } else { &self.column }
    }

    /// The rows that it is about.
    pub(super) fn nodes(&self, rows: &AccountRows) -> Vec<Node> {
        match rows.data.transfer_ledger() {
            Some(_) if !self.transfers.is_empty() => self.transfers.iter().map(|own| own.node()).collect(),
            _ => rows.of(self.place),
        }
    }

    /// Whether one of its rows, or its account, has been cleared since both the name and the listing were known.
    fn has_clearing(&self, opened: &Opened, verdicts: &VerdictIndex) -> bool {
        let data = &opened.data;
        let answers = |entry: &&VerdictEntry| {
            entry.verdict == Verdict::Clear && entry.number > self.listed.since.verdict
        };
        let on_rows = || {
            self.nodes(&AccountRows::new(data))
                .into_iter()
                .any(|node| verdicts.latest(node).filter(answers).is_some())
        };
        let Some(ledger) = data.ledger() else { return on_rows() };
        let has_seen_name = |entry: &VerdictEntry| {
            let is_seen = |&first: &TransferId| {
                opened.ledger_time_of(entry).is_some_and(|time| time >= ledger.moment(first))
            };
            self.transfers.first().is_none_or(is_seen)
        };
        let on_account = verdicts.latest_on_entity(&Entity::sender(), ledger.accounts.get(self.place));
        on_account.filter(answers).is_some_and(has_seen_name)
            || (data.transfer_ledger().is_some() && on_rows())
    }
}

pub struct NameList {
    name: String,
    /// The one column that it is meant for, if it says so.
    column: Option<String>,
    entries: Vec<ListEntry>,
    /// Made at first use, since many ledgers have no names.
    index: OnceLock<NameIndex>,
}

impl NameList {
    pub fn new(name: &str, of: Option<&Entity>, entries: Vec<ListEntry>) -> Self {
        Self { name: name.to_owned(), column: of.map(Entity::to_string), entries, index: OnceLock::new() }
    }

    /// It has no place yet.
    fn screen(&self, column: &str, name: &str) -> Option<NameHit> {
        let index =
            self.index.get_or_init(|| NameIndex::new(self.entries.iter().map(|entry| entry.id.as_str())));
        let matches = index.find(name);
        // Names that differ only in their legal forms are equally close.
        let is_exact = |found: &&NameMatch| self.entries[found.place].id.eq_ignore_ascii_case(name);
        let best = matches.iter().find(is_exact).or(matches.first())?;
        // A new alias of a party that was hit already is no new listing, but another party is.
        let mut parties: HashMap<&str, ListedSince> = HashMap::new();
        for ListEntry { name, since, .. } in matches.iter().map(|found| &self.entries[found.place]) {
            parties.entry(name).and_modify(|earliest| *earliest = *since.min(earliest)).or_insert(*since);
        }
        Some(NameHit {
            place: 0,
            column: column.to_owned(),
            name: name.to_owned(),
            list: self.name.clone(),
            listed: ListEntry { since: *parties.values().max()?, ..self.entries[best.place].clone() },
            closeness: best.closeness,
            others: parties.len() - 1,
            transfers: Vec::new(),
            is_cleared: false,
        })
    }

    /// The hits among some rows, each with its row. A name is screened once, however often it stands.
    fn screen_rows<'a>(
        &self,
        column: &str,
        rows: std::ops::Range<usize>,
        name: impl Fn(usize) -> Option<Cow<'a, str>> + Sync,
    ) -> Vec<(usize, NameHit)> {
        let distinct: HashSet<Cow<str>> = rows.clone().filter_map(&name).collect();
        let screened = Vec::from_iter(distinct)
            .into_par_iter()
            .filter_map(|own| Some((self.screen(column, &own)?, own)));
        let hits =
            HashMap::<_, _>::from_iter(Vec::from_par_iter(screened).into_iter().map(|(hit, own)| (own, hit)));
        if hits.is_empty() {
            return Vec::new();
        }
        rows.into_par_iter().filter_map(|row| Some((row, hits.get(&name(row)?)?.clone()))).collect()
    }
}

/// The columns whose names a list is held against. `of` is the kind of entity that it lists.
pub fn screened_columns(opened: &Opened, of: Option<&str>) -> NameColumns {
    let data = &opened.data;
    let mut columns = NameColumns::find(data, &opened.options.mapping);
    if let Some(of) = of {
        let known = columns.on_transfers.into_iter().find(|own| own.column.name == of);
        let stated = known.or_else(|| {
            let ledger = data.ledger()?;
            let text = ledger.attributes.texts.iter().find(|text| text.name == of)?;
            Some(TransferNames { column: text.clone(), whose: Whose::likeliest(ledger, &text.values) })
        });
        return NameColumns { of_accounts: Vec::new(), on_transfers: Vec::from_iter(stated) };
    }
    let ids = data.any_ledger().map_or(&data.ids, |ledger| &ledger.accounts);
    columns.of_accounts.insert(0, AccountNames { heading: OWN_ID.to_owned(), parts: vec![ids.clone()] });
    columns
}

#[derive(Clone, Default)]
pub struct ListedNames {
    lists: Arc<Vec<NameList>>,
    /// By their places.
    hits: Arc<BTreeMap<usize, Vec<NameHit>>>,
    /// The ledger that has been screened, and each list's columns in it.
    screened: Option<(Option<Ledger>, Vec<NameColumns>)>,
}

impl ListedNames {
    pub fn new(lists: Vec<NameList>) -> Self {
        Self { lists: Arc::new(lists), ..Self::default() }
    }

    /// Screens the names that are new or have changed. `has_id` says whether a list has an account by its id.
    pub(super) fn update(&mut self, opened: &Opened, has_id: impl Fn(&str, usize) -> bool) {
        if self.lists.is_empty() {
            return;
        }
        let (lists, ledger) = (self.lists.clone(), opened.data.ledger());
        let columns =
            Vec::from_iter(lists.iter().map(|list| screened_columns(opened, list.column.as_deref())));
        let (first_account, first_transfer) = self.unchanged(ledger, &columns);
        self.forget_from(first_account, first_transfer);
        for (list, columns) in lists.iter().zip(&columns) {
            for names in &columns.of_accounts {
                let name = |place| {
                    if names.heading != OWN_ID {
                        return names.name(place);
                    }
                    let id =
                        ledger.map_or(names.parts[0].get(place), |own| own.written_id(AccountId::new(place)));
                    has_word(id).then_some(id.into())
                };
                let found = list.screen_rows(&names.heading, first_account..names.count(), name);
                for (place, hit) in found.into_iter().filter(|(place, _)| !has_id(&list.name, *place)) {
                    self.add(NameHit { place, ..hit }, None);
                }
            }
            for (names, ledger) in columns.on_transfers.iter().zip(ledger.into_iter().cycle()) {
                let name = |row| names.name(TransferId::new(row)).map(Cow::from);
                for (row, hit) in
                    list.screen_rows(&names.column.name, first_transfer..ledger.transfer_count(), name)
                {
                    let transfer = TransferId::new(row);
                    let party = names.party(ledger, transfer).map(AccountId::index);
                    if let Some(place) = party.filter(|&place| !has_id(&list.name, place)) {
                        self.add(NameHit { place, ..hit }, Some(transfer));
                    }
                }
            }
        }
        self.screened = Some((ledger.cloned(), columns));
    }

    /// How many of the first accounts, and of the first transfers, have the names that were screened.
    fn unchanged(&self, ledger: Option<&Ledger>, columns: &[NameColumns]) -> (usize, usize) {
        let has_same_columns = |(_, earlier): &&(_, Vec<NameColumns>)| {
            earlier.iter().flat_map(NameColumns::headings).eq(columns.iter().flat_map(NameColumns::headings))
        };
        let Some((earlier_ledger, earlier)) = self.screened.as_ref().filter(has_same_columns) else {
            return (0, 0);
        };
        let [now, before] = [columns, earlier]
            .map(|all| all.iter().flat_map(|own| &own.of_accounts).flat_map(|own| &own.parts));
        let accounts =
            now.zip(before).map(|(now, before)| if now.begins_with(before) { before.len() } else { 0 });
        let transfers =
            earlier_ledger.as_ref().zip(ledger).map_or(0, |(earlier, now)| unchanged_transfers(earlier, now));
        (accounts.min().unwrap_or(0), transfers)
    }

    fn forget_from(&mut self, account: usize, transfer: usize) {
        let is_stale = |hit: &NameHit| {
            hit.transfers.last().map_or(hit.place >= account, |last| last.index() >= transfer)
        };
        if !self.all().any(is_stale) {
            return;
        }
        for hits in Arc::make_mut(&mut self.hits).values_mut() {
            hits.retain(|hit| {
                hit.transfers.first().map_or(hit.place < account, |first| first.index() < transfer)
            });
            hits.iter_mut().for_each(|hit| hit.transfers.retain(|own| own.index() < transfer));
        }
    }

    fn add(&mut self, hit: NameHit, transfer: Option<TransferId>) {
        let own = Arc::make_mut(&mut self.hits).entry(hit.place).or_default();
        let is_same = |other: &&mut NameHit| {
            (&other.name, &other.list) == (&hit.name, &hit.list)
                && (other.transfers.is_empty() || other.column == hit.column)
        };
        match own.iter_mut().find(is_same) {
            // A name of the account itself counts on all its rows already.
            Some(same) if same.transfers.is_empty() => {}
            Some(same) => same.transfers.extend(transfer),
            None => own.push(NameHit { transfers: Vec::from_iter(transfer), ..hit }),
        }
    }

    /// With each hit cleared or not, as the verdicts say. `None` if that changes none.
    pub fn answered(&self, opened: &Opened, verdicts: &VerdictIndex) -> Option<Self> {
        let cleared = Vec::from_iter(self.all().map(|hit| hit.has_clearing(opened, verdicts)));
        if self.all().map(|hit| &hit.is_cleared).eq(&cleared) {
            return None;
        }
        let mut answered = self.clone();
        let hits = Arc::make_mut(&mut answered.hits).values_mut().flatten();
        hits.zip(cleared).for_each(|(hit, is_cleared)| hit.is_cleared = is_cleared);
        Some(answered)
    }

    pub fn all(&self) -> impl Iterator<Item = &NameHit> {
        self.hits.values().flatten()
    }

    /// Those of an account, on any of its rows.
    pub fn at(&self, place: usize) -> &[NameHit] {
        self.hits.get(&place).map_or(&[], Vec::as_slice)
    }

    pub fn on_transfer(&self, ledger: &Ledger, transfer: TransferId) -> Vec<&NameHit> {
        let (sender, receiver) = ledger.parties(transfer);
        let parties = [sender].into_iter().chain((receiver != sender).then_some(receiver));
        let stands_there =
            |hit: &&NameHit| hit.transfers.is_empty() || hit.transfers.binary_search(&transfer).is_ok();
        parties.flat_map(|party| self.at(party.index())).filter(stands_there).collect()
    }

    /// The most urgent first.
    pub fn of(&self, data: &Dataset, node: Node) -> Vec<&NameHit> {
        let mut hits = match &data.scored {
            _ if self.hits.is_empty() => Vec::new(),
            Scored::Transfers(ledger) => self.on_transfer(ledger, TransferId::of_node(node)),
            Scored::Transactions(_) => Vec::new(),
            Scored::Accounts(_) | Scored::Rows(_) | Scored::Nodes(_) => {
                self.at(node.index()).iter().collect()
            }
        };
        hits.sort_by_key(|hit| hit.urgency());
        hits
    }
}
