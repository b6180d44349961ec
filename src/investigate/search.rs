//! Finds accounts, rows and entities by a part of an id, a name or a value.

use deunicode::deunicode;
use rayon::prelude::*;

use super::entities::values_like;
use super::filter::contains;
use super::investigation::Investigation;
use super::name_columns::NameColumns;
use crate::data::{AccountId, EntityValue, RowKind, Strings, TransferId, canonical_id};
use crate::graph::Node;

#[derive(Clone, Debug, PartialEq)]
pub enum SearchHit {
    Account(AccountId),
    /// A row that is no account.
    Node(Node),
    Entity {
        entity: EntityValue,
        transfers: usize,
    },
}

/// The best matches: whole ids first, then those that begin so, and among equals accounts and the shorter.
pub fn search(investigation: &Investigation, text: &str, most: usize) -> Vec<SearchHit> {
    let data = investigation.data();
    // That is how verdicts name an account.
    let id = text.strip_prefix(EntityValue::ACCOUNT).and_then(|rest| rest.strip_prefix('='));
    let wanted = &*canonical_id(id.filter(|id| !id.is_empty()).unwrap_or(text).trim());
    let mut found: Vec<(MatchRank, bool, SearchHit)> = Vec::new();
    if let Some(ledger) = data.any_ledger() {
        let columns = ledger.account_attributes.texts.iter().map(|text| &text.values);
        for texts in [&ledger.accounts, investigation.holders.all()].into_iter().chain(columns) {
            let accounts = matches(texts, wanted, most).into_iter();
            found.extend(
                accounts
                    .map(|(closeness, place)| (closeness, false, SearchHit::Account(AccountId::new(place)))),
            );
        }
        for names in NameColumns::find(data, &investigation.opened.options.mapping).on_transfers {
            // One account has its name on many transfers, and may have had other names before.
            for (closeness, row) in matches(&names.column.values, wanted, 100 * most) {
                let party = names.party(ledger, TransferId::new(row));
                found.extend(party.map(|account| (closeness, false, SearchHit::Account(account))));
            }
        }
    }
    let (places, names): (Vec<usize>, Vec<&str>) =
        investigation.signals.lists.all().map(|(place, hit)| (place, hit.name.as_str())).unzip();
    for (closeness, hit) in matches(&names.into_iter().collect(), wanted, most) {
        let own = if data.any_ledger().is_some() {
            SearchHit::Account(AccountId::new(places[hit]))
        } else {
            SearchHit::Node(Node::new(places[hit]))
        };
        found.push((closeness, false, own));
    }
    let named = data.texts.iter().filter(|_| data.ledger().is_none()).map(|text| &text.values);
    for texts in [&data.ids].into_iter().chain(named).filter(|_| data.row_kind() != RowKind::Account) {
        let nodes = matches(texts, wanted, most).into_iter();
        found.extend(nodes.map(|(closeness, place)| (closeness, true, SearchHit::Node(Node::new(place)))));
    }
    // `device 7f3a` and `device_id=7f3a` name the kind too.
    for (kind, value) in [("", wanted)].into_iter().chain(wanted.split_once(['=', ' '])) {
        let value = value.trim();
        let entities = if value.is_empty() { Vec::new() } else { values_like(investigation, kind, value) };
        for (closeness, place) in
            matches(&entities.iter().map(|own| own.value.as_str()).collect(), value, most)
        {
            let own = &entities[place];
            found.push((
                closeness,
                false,
                SearchHit::Entity { entity: own.named(), transfers: own.transfers.len() },
            ));
        }
    }
    found.sort_by_key(|&((rank, length), is_node, _)| (rank, is_node, length));
    let mut best = Vec::new();
    for (.., found) in found {
        if best.len() < most && !best.contains(&found) {
            best.push(found);
        }
    }
    best
}

/// A rank and a length. Lower is closer.
type MatchRank = (u8, usize);

fn matches(texts: &Strings, wanted: &str, most: usize) -> Vec<(MatchRank, usize)> {
    // `munoz` finds `Muñoz`, and the other way round.
    let in_ascii = deunicode(wanted);
    // `customer 596` is how people say `customer:596`.
    let with_kind = wanted.replacen(' ', ":", 1);
    let closeness = |text: &str| {
        let is_inside = contains(text, wanted)
            || (with_kind != wanted && contains(text, &with_kind))
            || (!(wanted.is_ascii() && text.is_ascii()) && contains(&deunicode(text), &in_ascii));
        if !is_inside || text.is_empty() {
            return None;
        }
        let without_kind = text.split_once(':').map_or(text, |(_, number)| number);
        let begins_so =
            |text: &str| text.get(..wanted.len()).is_some_and(|start| start.eq_ignore_ascii_case(wanted));
        let rank = match () {
            () if text == wanted => 0,
            () if without_kind.eq_ignore_ascii_case(wanted) || text.eq_ignore_ascii_case(&with_kind) => 1,
            () if begins_so(text) || begins_so(without_kind) => 2,
            () => 3,
        };
        Some((rank, text.len()))
    };
    let mut found: Vec<(MatchRank, usize)> = (0..texts.len())
        .into_par_iter()
        .filter_map(|place| Some((closeness(texts.get(place))?, place)))
        .collect();
    if found.len() > most {
        found.select_nth_unstable(most);
        found.truncate(most);
    }
    found.sort_unstable();
    found
}
