//! One entity, looked up by its value.

use std::cmp::Reverse;

use anyhow::{Context, Result, bail};
use hashbrown::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::entity_named;
use crate::data::{AccountId, Entity, EntityCells, EntityValue, Ledger, Part, TransferId, canonical_id};
use crate::investigate::filter::{contains, quoted};
use crate::investigate::{Column, Investigation};

pub struct Found {
    pub entity: Entity,
    pub value: String,
    /// Earliest first. There is at least one.
    pub transfers: Vec<TransferId>,
}

/// The entities of one other kind that a found one's transfers name.
#[derive(Serialize)]
pub struct Companions {
    pub kind: String,
    /// The most frequent first.
    pub values: Vec<Companion>,
}

#[derive(Serialize)]
pub struct Companion {
    pub value: String,
    pub transfers: usize,
}

/// The entities of one kind whose values are accepted, each with its transfers.
fn accepted(entity: &Entity, ledger: &Ledger, accepts: impl Fn(&str) -> bool + Sync) -> Vec<Found> {
    let Some(cells) = entity.cells(ledger) else { return Vec::new() };
    let all = (0..ledger.transfer_count()).into_par_iter().map(TransferId::new);
    let matching =
        Vec::from_par_iter(all.filter(|&own| cells.value(own).is_some_and(|value| accepts(&value))));
    let found = |(value, transfers)| Found { entity: entity.clone(), value, transfers };
    by_value(&cells, &matching).into_iter().map(found).collect()
}

/// The most frequent first.
fn by_value(cells: &EntityCells, transfers: &[TransferId]) -> Vec<(String, Vec<TransferId>)> {
    let mut groups: HashMap<u64, Vec<TransferId>> = HashMap::new();
    for &transfer in transfers {
        if let Some(identity) = cells.identity(transfer) {
            groups.entry(identity).or_default().push(transfer);
        }
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|own| (Reverse(own.len()), own[0]));
    groups.into_iter().filter_map(|own| Some((cells.value(own[0])?, own))).collect()
}

/// The entities of all kinds that have this text in their values. A code or a combination must be typed whole.
/// With a `kind`, only those kinds are searched that have it in their names, or else the column that it names.
pub fn values_like(investigation: &Investigation, kind: &str, text: &str) -> Vec<Found> {
    let Some(ledger) = investigation.data().ledger() else { return Vec::new() };
    let of_kind = |entity: &Entity| match &entity.0[..] {
        [Part::Column(name)] if let Some(codes) = ledger.given_numbers(name) => {
            let is_there = text.parse().is_ok_and(|code: f32| codes.contains(&code));
            if is_there { accepted(entity, ledger, |value| value == text) } else { Vec::new() }
        }
        [_] => accepted(entity, ledger, |value| contains(value, text)),
        _ if text.contains('+') => accepted(entity, ledger, |value| value.eq_ignore_ascii_case(text)),
        _ => Vec::new(),
    };
    let mut kinds = Vec::from_iter(investigation.entity_kinds().into_iter().map(|own| own.entity));
    kinds.retain(|own| kind.is_empty() || contains(&own.to_string(), kind));
    if kinds.is_empty() && !kind.is_empty() {
        kinds.extend(entity_named(kind, ledger, &investigation.opened.options.mapping));
    }
    without_narrower(kinds.iter().flat_map(of_kind).collect())
}

/// A mail address without a tag is its own mailbox, which has the tagged ones' transfers too.
fn without_narrower(mut found: Vec<Found>) -> Vec<Found> {
    let key = |one: &Found, column: &String| (column.clone(), one.value.to_lowercase());
    let mailboxes = found.iter().filter_map(|one| match &one.entity.0[..] {
        [Part::Mailbox(column)] => Some(key(one, column)),
        _ => None,
    });
    let mailboxes = hashbrown::HashSet::<_>::from_iter(mailboxes);
    found.retain(
        |one| !matches!(&one.entity.0[..], [Part::Column(own)] if mailboxes.contains(&key(one, own))),
    );
    found
}

/// The one entity that `VALUE` or `KIND=VALUE` stands for. It may be a party.
pub fn find(investigation: &Investigation, text: &str) -> Result<Found> {
    let data = investigation.data();
    let ledger =
        data.any_ledger().with_context(|| format!("{} is not a ledger, so it has no entities", data.name))?;
    let mapping = &investigation.opened.options.mapping;
    let with_kind =
        text.split_once('=').and_then(|(kind, value)| Some((entity_named(kind, ledger, mapping)?, value)));
    let as_account = text.strip_prefix(EntityValue::ACCOUNT).and_then(|rest| rest.strip_prefix('='));
    let (kinds, wanted) = match with_kind {
        Some((entity, value)) if !entity.is_party() || as_account.is_none() => (vec![entity], value.trim()),
        _ if let Some(id) = as_account => (vec![Entity::sender(), Entity::receiver()], id.trim()),
        _ => (investigation.entities_with_parties(), text.trim()),
    };
    let of_kind = |entity: &Entity| {
        let wanted = match &entity.0[..] {
            [part @ Part::Mailbox(_)] if kinds.len() == 1 => part.of_text(wanted).unwrap_or(wanted.into()),
            _ => canonical_id(wanted),
        };
        let has_kinds = ledger.accounts_have_kinds && matches!(entity.0[..], [Part::Sender | Part::Receiver]);
        let is_bare = |value: &str| has_kinds && value.split_once(':').is_some_and(|(_, id)| id == wanted);
        let mut found =
            accepted(entity, ledger, |value| value.eq_ignore_ascii_case(&wanted) || is_bare(value));
        if found.iter().any(|one| one.value == wanted) {
            found.retain(|one| one.value == wanted);
        }
        found
    };
    let mut found = without_narrower(kinds.iter().flat_map(of_kind).collect());
    if as_account.is_some() {
        found.dedup_by_key(|one| one.named());
    }
    if found.len() > 1 {
        let choices = Vec::from_iter(found.iter().map(|one| format!("{}={}", one.entity, one.value)));
        bail!("{wanted:?} names several entities in {}; write one of {}", data.name, choices.join(", "));
    }
    found.pop().with_context(|| {
        let names = Vec::from_iter(kinds.iter().map(Entity::to_string)).join(", ");
        format!(
            "no transfer of {} has {wanted:?} in {names}; COLUMN=VALUE looks in any other column",
            data.name
        )
    })
}

impl Found {
    pub fn named(&self) -> EntityValue {
        EntityValue::new(&self.entity, self.value.clone())
    }

    /// The parties first.
    pub fn companions(&self, investigation: &Investigation, ledger: &Ledger) -> Vec<Companions> {
        let of_kind = |entity: &Entity| {
            let values = by_value(&entity.cells(ledger)?, &self.transfers).into_iter();
            let values = Vec::from_iter(values.map(|(value, own)| Companion { value, transfers: own.len() }));
            (!values.is_empty()).then(|| Companions { kind: entity.to_string(), values })
        };
        let kinds = investigation.entities_with_parties();
        kinds.iter().filter(|&entity| *entity != self.entity).filter_map(of_kind).collect()
    }
}

/// The filter that lets an entity's transfers through; or, where accounts are scored, the accounts that sent them.
/// `example` is one of those transfers.
pub fn filter_for(investigation: &Investigation, kind: &Entity, example: TransferId) -> Option<String> {
    let ledger = investigation.data().ledger()?;
    let condition = |part: &Part| {
        let value = Entity::from(part.clone()).cells(ledger)?.value(example)?;
        let beside_ours = format!("data.{part}");
        let name =
            if Column::named(investigation, &beside_ours).is_some() { beside_ours } else { part.to_string() };
        Some(format!("{} = {}", quoted(&name), quoted(&value)))
    };
    let conditions = kind.0.iter().map(condition).collect::<Option<Vec<_>>>()?.join(" and ");
    let is_on_rows = investigation.data().transfer_ledger().is_some();
    Some(if is_on_rows { conditions } else { format!("count(sent where {conditions}) >= 1") })
}

/// The filter that lets an account's transfers through; or, where accounts are scored, their other parties.
pub fn filter_for_account(investigation: &Investigation, account: AccountId) -> Option<String> {
    let ledger = investigation.data().ledger()?;
    let id = quoted(ledger.accounts.get(account.index()));
    let is_on_rows = investigation.data().transfer_ledger().is_some();
    let sides = [("sender", "received", &ledger.senders), ("receiver", "sent", &ledger.receivers)];
    // A filter refuses a value that no row has.
    let taken = sides.into_iter().filter(|(.., parties)| {
        ledger.transfers_of(account).iter().any(|transfer| parties[transfer.index()] == account)
    });
    let conditions = taken.map(|(side, window, _)| match is_on_rows {
        true => format!("{side} = {id}"),
        false => format!("count({window} where {side} = {id}) >= 1"),
    });
    Some(Vec::from_iter(conditions).join(" or ")).filter(|filter| !filter.is_empty())
}
