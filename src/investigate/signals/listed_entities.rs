//! The transfers that name a listed device, card, mailbox, address or domain.
//!
//! A list need not say what it is a list of. Its values are then sought only where they cannot stand by chance.

use std::sync::Arc;

use rayon::prelude::*;

use super::lists::ListHit;
use crate::data::{Entity, Ledger, Part, TransferId, common_prefix};
use crate::investigate::entities::Kind;

/// Whole numbers with fewer digits are some row's in any column of codes.
const LEAST_DIGITS: usize = 10;
/// A shorter mix of letters and digits may be a category's, such as `3DS`.
const LEAST_CODE_LENGTH: usize = 5;

pub struct ListedEntity {
    /// Its kind.
    pub column: String,
    pub value: String,
    pub hit: ListHit,
    /// Its lists by their places, and its id in them.
    pub(super) lists: Vec<usize>,
    pub(super) id: String,
}

/// What a value's own form says about it.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// `4711`, or `12.50`.
    ShortNumber,
    /// `web`, or `gift_cards`.
    Word,
    /// `dev_7dc45`, a mailbox, an address, a domain or a long number.
    Distinctive,
}

impl Form {
    pub fn of(value: &str) -> Self {
        let digits = value.bytes().filter(u8::is_ascii_digit).count();
        if value.bytes().all(|byte| b"0123456789-.".contains(&byte)) && value.parse::<f64>().is_ok() {
            return if digits < LEAST_DIGITS { Self::ShortNumber } else { Self::Distinctive };
        }
        let has_mark = digits > 0 || value.contains(['@', '.']);
        if has_mark && value.len() >= LEAST_CODE_LENGTH { Self::Distinctive } else { Self::Word }
    }
}

/// A kind of entity in which listed values are sought.
#[derive(Clone, PartialEq)]
pub(super) struct Sought {
    pub entity: Entity,
    /// Whether even a word names one thing here, as it does not in a category.
    names_things: bool,
}

impl Sought {
    /// These columns of text with what is derived from it, and the kinds that lists say they are of.
    pub fn all<'a>(
        columns: &[String],
        kinds: &[Kind],
        stated: impl Iterator<Item = &'a Entity>,
    ) -> Vec<Self> {
        let parts = columns.iter().flat_map(|name| {
            [Part::Column, Part::Mailbox, Part::Domain, Part::Subnet].map(|part| part(name.clone()))
        });
        let mut entities = Vec::from_iter(parts.map(Entity::from).chain(stated.cloned()));
        entities.sort();
        entities.dedup();
        let names_things =
            |entity: &Entity| kinds.iter().any(|kind| kind.entity == *entity && !kind.is_category);
        entities.into_iter().map(|entity| Self { names_things: names_things(&entity), entity }).collect()
    }

    /// Whether a list, which may say what it is of, means this value of this kind.
    pub fn is_meant(&self, stated: Option<&Entity>, value: &str) -> bool {
        match (stated.map(|entity| &entity.0[..]), &self.entity.0[..]) {
            (Some([Part::Column(column)]), [part]) => part.column() == Some(column),
            (Some(parts), own) => parts == own,
            (None, _) => match Form::of(value) {
                Form::ShortNumber => false,
                Form::Word => self.names_things,
                Form::Distinctive => true,
            },
        }
    }
}

#[derive(Clone, Default)]
pub struct ListedEntities {
    /// Ascending by transfer.
    pub(super) named: Arc<Vec<(TransferId, Arc<ListedEntity>)>>,
    /// What has been searched, and for which kinds.
    searched: Option<(Ledger, Vec<Sought>)>,
}

impl ListedEntities {
    /// Searches the transfers that are new or have changed. `look_up` finds a value in the lists.
    pub(super) fn update(
        &mut self,
        ledger: &Ledger,
        sought: Vec<Sought>,
        look_up: impl Fn(&Sought, String) -> Option<ListedEntity> + Sync,
    ) {
        let earlier = self.searched.as_ref().filter(|(_, kinds)| *kinds == sought);
        let first = earlier.map_or(0, |(earlier, _)| unchanged_transfers(earlier, ledger));
        let cells = Vec::from_iter(sought.iter().filter_map(|kind| Some((kind, kind.entity.cells(ledger)?))));
        let of_transfer = |transfer: TransferId| {
            let mut found: Vec<ListedEntity> = Vec::new();
            for listed in cells.iter().filter_map(|(kind, cells)| look_up(kind, cells.value(transfer)?)) {
                // A listed mail address is also its own mailbox.
                if found.iter().all(|other| other.id != listed.id) {
                    found.push(listed);
                }
            }
            found.into_iter().map(move |listed| (transfer, Arc::new(listed)))
        };
        let rows = (first..ledger.transfer_count()).into_par_iter().map(TransferId::new);
        let more = Vec::from_par_iter(rows.flat_map_iter(of_transfer));
        let kept = self.named.partition_point(|(transfer, _)| transfer.index() < first);
        if kept < self.named.len() || !more.is_empty() {
            self.named = Arc::new([&self.named[..kept], &more].concat());
        }
        drop(cells);
        self.searched = Some((ledger.clone(), sought));
    }

    pub fn all(&self) -> impl Iterator<Item = (TransferId, &ListedEntity)> {
        self.named.iter().map(|(transfer, listed)| (*transfer, &**listed))
    }

    pub fn on(&self, transfer: TransferId) -> impl Iterator<Item = &ListedEntity> {
        let first = self.named.partition_point(|(own, _)| *own < transfer);
        self.named[first..].iter().take_while(move |(own, _)| *own == transfer).map(|(_, listed)| &**listed)
    }
}

/// How many of the first transfers still name what they did. Only scored transfers have digests.
pub(super) fn unchanged_transfers(earlier: &Ledger, now: &Ledger) -> usize {
    let (own, others) = (&now.attributes, &earlier.attributes);
    let has_only_grown = now.senders.begins_with(&earlier.senders)
        && now.receivers.begins_with(&earlier.receivers)
        && own.texts.iter().zip(&others.texts).all(|(own, other)| own.values.begins_with(&other.values))
        && own.numbers.iter().zip(&others.numbers).all(|(own, other)| own.values.begins_with(&other.values));
    if has_only_grown { earlier.transfer_count() } else { common_prefix(&earlier.digests, &now.digests) }
}
