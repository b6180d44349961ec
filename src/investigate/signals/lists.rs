//! The accounts of the data that are on a list, and those that behave like a service but are on none.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use serde::Serialize;

use crate::data::{AccountId, Dataset, Ledger};
use crate::features::patterns::day_of;
use crate::investigate::account::counterparty;
use crate::investigate::desk::Desk;
use crate::workspace::screening::{ListKind, Watchlist};

/// A service deals with many, and for long.
const LEAST_COUNTERPARTIES: usize = 50;
const LEAST_DAYS: usize = 30;

#[derive(Clone, Default)]
pub struct ListHit {
    /// No two accounts have the same. Empty where no list names it.
    pub name: String,
    /// The names of its lists, separated by `; `.
    pub lists: String,
    pub risk_lists: Vec<String>,
    pub is_service: bool,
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
    searched: usize,
}

/// An IBAN is the same in print, with its spaces, and in either letter case.
fn comparable(id: &str) -> Cow<'_, str> {
    let begins_so = matches!(id.as_bytes(), [a, b, c, d, ..] if [a, b].iter().all(|byte| byte.is_ascii_alphabetic()) && [c, d].iter().all(|byte| byte.is_ascii_digit()));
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
            if !name.is_empty() && self.hits.values().any(|other| other.name == name) {
                name = format!("{name} ({})", crate::text::cut_middle(id, 11));
            }
            listed.iter().for_each(|&(list, _)| self.lists[list].hits += 1);
            let own = || listed.iter().map(|&(list, _)| &self.lists[list]);
            let hit = ListHit {
                name,
                lists: Vec::from_iter(own().map(|list| list.name.as_str())).join("; "),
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

#[derive(Clone, Copy)]
pub struct Suggestion {
    pub account: AccountId,
    pub senders: usize,
    pub receivers: usize,
    pub active_days: usize,
}

/// `day` is its length on the ledger's clock.
fn as_service(desk: &Desk, ledger: &Ledger, account: AccountId, day: f64) -> Option<Suggestion> {
    let transfers = Some(ledger.transfers_of(account)).filter(|own| own.len() >= LEAST_COUNTERPARTIES)?;
    let is_suspect = desk.data().account_ledger().is_some() && desk.known(account.node()).is_fraud();
    if is_suspect || desk.is_service(account) || desk.hit_of(account).is_some() {
        return None;
    }
    let others: HashSet<(AccountId, bool)> =
        transfers.iter().map(|&transfer| counterparty(ledger, account, transfer)).collect();
    let receivers = others.iter().filter(|(_, is_sent)| *is_sent).count();
    let days: HashSet<i64> =
        transfers.iter().map(|&transfer| (ledger.moment(transfer) / day) as i64).collect();
    let found = Suggestion { account, senders: others.len() - receivers, receivers, active_days: days.len() };
    // One that only pays is a customer or an employer, and no trace passes through it.
    (others.len() >= LEAST_COUNTERPARTIES && found.senders > 0 && found.active_days >= LEAST_DAYS)
        .then_some(found)
}

pub fn looks_like_service(desk: &Desk, ledger: &Ledger, account: AccountId) -> bool {
    as_service(desk, ledger, account, day_of(desk.data(), ledger)).is_some()
}

/// Those with most counterparties first.
pub fn suggest_services(desk: &Desk) -> Vec<Suggestion> {
    let Some(ledger) = desk.data().any_ledger() else { return Vec::new() };
    let day = day_of(desk.data(), ledger);
    let accounts = (0..ledger.accounts.len()).into_par_iter().map(AccountId::new);
    let mut found: Vec<Suggestion> =
        accounts.filter_map(|account| as_service(desk, ledger, account, day)).collect();
    found.sort_by_key(|one| std::cmp::Reverse(one.senders + one.receivers));
    found
}
