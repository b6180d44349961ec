//! The accounts of the data that are on a list.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use serde::Serialize;

use crate::data::{AccountId, Dataset};
use crate::workspace::screening::{ListKind, Watchlist};

#[derive(Clone, Default)]
pub struct ListHit {
    /// No two accounts have the same. Empty where no list names it.
    pub name: String,
    /// The names of all its lists.
    pub lists: Vec<String>,
    /// The same, as a column shows them.
    pub lists_shown: String,
    pub risk_lists: Vec<String>,
    pub is_service: bool,
}

impl ListHit {
    pub fn is_risk(&self) -> bool {
        !self.risk_lists.is_empty()
    }

    pub fn name(&self) -> Option<&str> {
        Some(self.name.as_str()).filter(|name| !name.is_empty())
    }
}

#[derive(Clone, Serialize)]
pub struct ListSummary {
    pub name: String,
    pub kind: ListKind,
    pub entries: usize,
    /// How many of them the data has.
    pub hits: usize,
    pub source: String,
    pub date: String,
    pub added: String,
}

#[derive(Clone, Default)]
pub struct ListHits {
    pub lists: Vec<ListSummary>,
    /// For each id, its lists by their places, each with the name that it gives.
    entries: Arc<HashMap<String, Vec<(usize, String)>>>,
    /// By the place of an account; or of a node, where the data has no accounts.
    hits: BTreeMap<usize, ListHit>,
    /// Those that the hits have been given.
    names: HashSet<String>,
    searched: usize,
}

/// An IBAN is the same in print, with its spaces, and in either letter case.
fn comparable(id: &str) -> Cow<'_, str> {
    let begins_so = id.as_bytes().first_chunk::<4>().is_some_and(|start| {
        let (country, check) = start.split_at(2);
        country.iter().all(u8::is_ascii_alphabetic) && check.iter().all(u8::is_ascii_digit)
    });
    let compact = begins_so.then(|| id.replace(' ', "").to_ascii_uppercase());
    let is_iban = |compact: &String| {
        (15..=34).contains(&compact.len()) && compact.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    compact.filter(is_iban).map_or(id.into(), Cow::Owned)
}

impl ListHits {
    pub fn new(lists: BTreeMap<String, Watchlist>, data: &Dataset) -> Self {
        let mut entries: HashMap<String, Vec<(usize, String)>> = HashMap::new();
        let mut summaries = Vec::new();
        for (place, (name, Watchlist { kind, source, date, added, entries: own })) in
            lists.into_iter().enumerate()
        {
            summaries.push(ListSummary { name, kind, entries: own.len(), hits: 0, source, date, added });
            own.into_iter().for_each(|entry| {
                entries.entry(comparable(&entry.id).into_owned()).or_default().push((place, entry.name))
            });
        }
        Self { lists: summaries, entries: Arc::new(entries), ..Self::default() }.with_new_accounts(data)
    }

    pub fn with_new_accounts(mut self, data: &Dataset) -> Self {
        let ledger = data.any_ledger();
        let ids = ledger.map_or(&data.ids, |ledger| &ledger.accounts);
        let first = std::mem::replace(&mut self.searched, ids.len());
        for place in (first..ids.len()).take_while(|_| !self.entries.is_empty()) {
            let id = ids.get(place);
            let bare = || self.entries.get(&*comparable(ledger?.written_id(AccountId::new(place))));
            let Some(listed) = self.entries.get(&*comparable(id)).or_else(bare) else { continue };
            let mut name =
                listed.iter().map(|(_, name)| name.clone()).find(|name| !name.is_empty()).unwrap_or_default();
            if !name.is_empty() && !self.names.insert(name.clone()) {
                name = format!("{name} ({})", crate::text::cut_middle(id, 11));
            }
            listed.iter().for_each(|&(list, _)| self.lists[list].hits += 1);
            let own = || listed.iter().map(|&(list, _)| &self.lists[list]);
            let lists = Vec::from_iter(own().map(|list| list.name.clone()));
            let hit = ListHit {
                name,
                lists_shown: lists.join("; "),
                lists,
                risk_lists: own()
                    .filter(|list| list.kind == ListKind::Risk)
                    .map(|list| list.name.clone())
                    .collect(),
                is_service: own().any(|list| list.kind == ListKind::Service),
            };
            self.hits.insert(place, hit);
        }
        self
    }

    #[inline]
    pub fn of(&self, place: usize) -> Option<&ListHit> {
        self.hits.get(&place)
    }

    pub fn all(&self) -> impl Iterator<Item = (usize, &ListHit)> {
        self.hits.iter().map(|(&place, hit)| (place, hit))
    }

    pub fn services(&self) -> Vec<usize> {
        self.all().filter(|(_, hit)| hit.is_service).map(|(place, _)| place).collect()
    }
}
