//! The accounts and other entities of the data that are on a list.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use serde::Serialize;

use super::listed_entities::{ListedEntities, ListedEntity, Sought};
use super::listed_names::{ListedNames, NameList, screened_columns};
use crate::data::{AccountId, Dataset, Entity, Ledger, Part, Scored, TransferId};
use crate::graph::Node;
use crate::investigate::entities::EntityKinds;
use crate::investigate::holders::with_id;
use crate::investigate::name_columns::{Whose, looks_like_names};
use crate::read::watchlist::ListedSince;
use crate::workspace::Opened;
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
    /// Its name as a list gives it, which other accounts may share.
    pub listed_name: String,
    /// The kind of its lists of services. A mixer or a bridge stays one if it is also listed as a plain service.
    pub service: Option<ListKind>,
    /// When it last came onto a list of risks.
    pub since: ListedSince,
}

impl ListHit {
    pub fn is_risk(&self) -> bool {
        !self.risk_lists.is_empty()
    }

    pub fn is_service(&self) -> bool {
        self.service.is_some()
    }

    pub fn name(&self) -> Option<&str> {
        Some(self.name.as_str()).filter(|name| !name.is_empty())
    }
}

#[derive(Clone, Serialize)]
pub struct ListSummary {
    pub name: String,
    pub kind: ListKind,
    /// The kind of entity that it lists, if it says so.
    #[serde(serialize_with = "by_name")]
    pub of: Option<Entity>,
    pub entries: usize,
    /// How many names it has, aliases included.
    pub names: usize,
    /// How many of its ids the data has, and how many names that are like its own.
    pub hits: usize,
    pub source: String,
    pub date: String,
    pub added: String,
}

fn by_name<S: serde::Serializer>(entity: &Option<Entity>, out: S) -> Result<S::Ok, S::Error> {
    entity.as_ref().map(Entity::to_string).serialize(out)
}

/// An id on one list, which goes by its place.
struct Listing {
    list: usize,
    name: String,
    since: ListedSince,
}

#[derive(Clone, Default)]
pub struct ListHits {
    pub lists: Vec<ListSummary>,
    /// By [`listed_form`].
    entries: Arc<HashMap<String, Vec<Listing>>>,
    /// By the place of an account; or of a node, where the data has no accounts.
    hits: BTreeMap<usize, ListHit>,
    /// Those that the hits have been given.
    given_names: HashSet<String>,
    searched: usize,
    pub entities: ListedEntities,
    pub names: ListedNames,
}

/// An IBAN is the same in print, with its spaces, and in either letter case. So is a mail address or a domain.
fn comparable(id: &str) -> Cow<'_, str> {
    if id.contains('.') && id.contains(char::is_uppercase) {
        return id.to_lowercase().into();
    }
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

/// What all ways to write an id have in common. A mail address is listed with all its `+tags`.
pub fn listed_form(id: &str) -> Cow<'_, str> {
    let id = comparable(id);
    let mailbox = id.contains('+').then(|| Part::Mailbox(String::new()).of_text(&id).map(Cow::into_owned));
    mailbox.flatten().map_or(id, Cow::Owned)
}

impl ListHits {
    pub fn new(lists: BTreeMap<String, Watchlist>, opened: &Opened, kinds: &EntityKinds) -> Self {
        let mut entries: HashMap<String, Vec<Listing>> = HashMap::new();
        let (mut summaries, mut of_names) = (Vec::new(), Vec::new());
        for (list, (name, Watchlist { kind, of, source, date, added, entries: ids, names })) in
            lists.into_iter().enumerate()
        {
            let summary = ListSummary {
                name,
                kind,
                of,
                entries: ids.len(),
                names: names.len(),
                hits: 0,
                source,
                date,
                added,
            };
            of_names.extend(
                (!names.is_empty()).then(|| NameList::new(&summary.name, summary.of.as_ref(), names)),
            );
            summaries.push(summary);
            for entry in ids {
                let listed = entries.entry(listed_form(&entry.id).into_owned()).or_default();
                if listed.last().is_none_or(|last| last.list != list) {
                    listed.push(Listing { list, name: entry.name, since: entry.since });
                }
            }
        }
        let names = ListedNames::new(of_names);
        Self { lists: summaries, entries: Arc::new(entries), names, ..Self::default() }.updated(opened, kinds)
    }

    /// For a later state of the data, in which the accounts have kept their numbers.
    pub fn updated(mut self, opened: &Opened, kinds: &EntityKinds) -> Self {
        let data = &opened.data;
        if !self.entries.is_empty() {
            self.search_new_accounts(data);
            data.ledger().into_iter().for_each(|ledger| self.search_transfers(opened, ledger, kinds));
        }
        let earlier = self.names.clone();
        let has_id = |list: &str, place| {
            self.hits.get(&place).is_some_and(|hit| hit.lists.iter().any(|own| own == list))
        };
        self.names.update(opened, has_id);
        for list in &mut self.lists {
            let [before, now] =
                [&earlier, &self.names].map(|names| names.all().filter(|hit| hit.list == list.name).count());
            list.hits = list.hits - before + now;
        }
        self
    }

    /// Those of an id, on the lists that are meant.
    fn listing(&self, id: &str, is_meant: impl Fn(Option<&Entity>) -> bool) -> Option<Vec<&Listing>> {
        let listed = self.entries.get(&*listed_form(id))?.iter();
        let meant = Vec::from_iter(listed.filter(|own| is_meant(self.lists[own.list].of.as_ref())));
        (!meant.is_empty()).then_some(meant)
    }

    fn hit(&self, listed: &[&Listing]) -> ListHit {
        let own = || listed.iter().map(|own| &self.lists[own.list]);
        let risks = || listed.iter().filter(|own| self.lists[own.list].kind == ListKind::Risk);
        let lists = Vec::from_iter(own().map(|list| list.name.clone()));
        let name = listed.iter().map(|own| &own.name).find(|name| !name.is_empty());
        let name = name.cloned().unwrap_or_default();
        ListHit {
            listed_name: name.clone(),
            name,
            lists_shown: lists.join("; "),
            lists,
            risk_lists: risks().map(|own| self.lists[own.list].name.clone()).collect(),
            service: own().map(|list| list.kind).filter(|&kind| kind != ListKind::Risk).max(),
            since: risks().map(|own| own.since).max().unwrap_or_default(),
        }
    }

    fn search_new_accounts(&mut self, data: &Dataset) {
        let ledger = data.any_ledger();
        let ids = ledger.map_or(&data.ids, |ledger| &ledger.accounts);
        for place in std::mem::replace(&mut self.searched, ids.len())..ids.len() {
            let id = ids.get(place);
            let of_accounts = |id: &str| self.listing(id, |stated| stated.is_none());
            let bare = || of_accounts(ledger?.written_id(AccountId::new(place)));
            let Some(listed) = of_accounts(id).or_else(bare) else { continue };
            let mut hit = self.hit(&listed);
            for list in Vec::from_iter(listed.into_iter().map(|own| own.list)) {
                self.lists[list].hits += 1;
            }
            if !hit.name.is_empty() && !self.given_names.insert(hit.name.clone()) {
                hit.name = with_id(&hit.name, id);
            }
            self.hits.insert(place, hit);
        }
    }

    /// Where accounts are scored, a hit on a transfer raises its sender. So what belongs to the receiver is not searched.
    fn columns_of_receivers(&self, opened: &Opened, ledger: &Ledger) -> HashSet<String> {
        if opened.data.transfer_ledger().is_some() {
            return HashSet::new();
        }
        let is_joined = |name: &String| name.starts_with("receiver_") && !ledger.attributes.has_column(name);
        let of_list =
            |list: &ListSummary| screened_columns(opened, list.of.as_ref().map(Entity::to_string).as_deref());
        let names =
            self.lists.iter().filter(|list| list.names > 0).flat_map(|list| of_list(list).on_transfers);
        let names = names.filter(|own| own.whose != Whose::Sender && looks_like_names(&own.column.values));
        ledger.text_names().into_iter().filter(is_joined).chain(names.map(|own| own.column.name)).collect()
    }

    fn search_transfers(&mut self, opened: &Opened, ledger: &Ledger, kinds: &EntityKinds) {
        let of_receivers = self.columns_of_receivers(opened, ledger);
        let mut columns = ledger.text_names();
        columns.retain(|name| !of_receivers.contains(name));
        let found_kinds = if columns.is_empty() { &[] } else { kinds.all() };
        let stated = self.lists.iter().filter_map(|list| list.of.as_ref());
        let sought =
            Sought::all(&columns, found_kinds, stated.filter(|own| !of_receivers.contains(&own.to_string())));
        let mut entities = self.entities.clone();
        entities.update(ledger, sought, |kind, value| {
            let listed = self.listing(&value, |stated| kind.is_meant(stated, &value))?;
            let mut hit = self.hit(&listed);
            if hit.name.is_empty() {
                hit.name = value.clone();
            }
            let lists = listed.iter().map(|own| own.list).collect();
            let id = listed_form(&value).into_owned();
            Some(ListedEntity { column: kind.entity.to_string(), value, hit, lists, id })
        });
        if Arc::ptr_eq(&entities.named, &self.entities.named) {
            self.entities = entities;
            return;
        }
        let earlier = std::mem::replace(&mut self.entities, entities);
        let found_in = |entities: &ListedEntities, list: usize| {
            let own = entities.all().filter(|(_, listed)| listed.lists.contains(&list));
            HashSet::<_>::from_iter(own.map(|(_, listed)| &listed.id)).len()
        };
        for (place, list) in self.lists.iter_mut().enumerate() {
            list.hits = list.hits - found_in(&earlier, place) + found_in(&self.entities, place);
        }
    }

    /// The listed entities that a transfer names, or that an account has named in its payments.
    pub fn entities_of(&self, data: &Dataset, node: Node) -> Vec<&ListedEntity> {
        match &data.scored {
            _ if self.entities.named.is_empty() => Vec::new(),
            Scored::Transfers(_) => self.entities.on(TransferId::of_node(node)).collect(),
            Scored::Accounts(ledger) => {
                let account = AccountId::of_node(node);
                let sent =
                    ledger.transfers_of(account).iter().filter(|&&own| ledger.parties(own).0 == account);
                sent.flat_map(|&transfer| self.entities.on(transfer)).collect()
            }
            Scored::Transactions(_) | Scored::Rows(_) | Scored::Nodes(_) => Vec::new(),
        }
    }

    /// The kinds and values of the entities on lists of services, such as an office's address.
    pub fn service_values(&self) -> HashSet<(&str, &str)> {
        let services = self.entities.all().filter(|(_, listed)| listed.hit.is_service());
        services.map(|(_, listed)| (listed.column.as_str(), listed.value.as_str())).collect()
    }

    #[inline]
    pub fn of(&self, place: usize) -> Option<&ListHit> {
        self.hits.get(&place)
    }

    pub fn all(&self) -> impl Iterator<Item = (usize, &ListHit)> {
        self.hits.iter().map(|(&place, hit)| (place, hit))
    }

    pub fn services(&self) -> Vec<usize> {
        self.all().filter(|(_, hit)| hit.is_service()).map(|(place, _)| place).collect()
    }
}
