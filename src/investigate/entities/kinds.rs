//! The kinds of entity that an investigation knows, and the names by which users ask for them.

use std::sync::Arc;

use rayon::prelude::*;

use super::sharing::{is_ever_shared, is_personal_on_transfers};
use crate::data::{Entity, Ledger, Part};
use crate::deferred::Deferred;
use crate::features::entities::{self, NamedEntity};
use crate::investigate::around::EntityIndex;
use crate::read::{Mapping, Setting};
use crate::workspace::Opened;

#[derive(Clone, Debug, PartialEq)]
pub struct Kind {
    pub entity: Entity,
    pub is_category: bool,
    /// Whether each belongs to one or two customers as a rule, so that it means something when more share one.
    pub is_personal: bool,
}

impl Kind {
    pub fn judge(named: NamedEntity, ledger: &Ledger) -> Self {
        // Strangers meet in a domain or a subnet by chance.
        let is_wide = matches!(named.entity.0[..], [Part::Domain(_) | Part::Subnet(_)]);
        let is_personal = !is_wide && is_personal_on_transfers(&named.entity, ledger);
        Self {
            is_category: named.is_category() && !is_personal,
            is_personal: is_personal || (named.is_wanted && !named.is_category()),
            entity: named.entity,
        }
    }
}

/// Those beside the two parties. They are found at first use.
#[derive(Clone)]
pub struct EntityKinds {
    kinds: Deferred<Vec<Kind>>,
    pub index: Arc<EntityIndex>,
    /// The numbers of transfers and of columns by which they are judged.
    transfers: usize,
    columns: usize,
}

impl EntityKinds {
    pub fn of(opened: &Opened) -> Self {
        let (ledger, mapping) = (opened.data.ledger().cloned(), opened.options.mapping.clone());
        let transfers = ledger.as_ref().map_or(0, Ledger::transfer_count);
        let columns =
            ledger.as_ref().map_or(0, |own| own.attributes.texts.len() + own.attributes.numbers.len());
        let run = opened.run_in_use().ok().flatten();
        let find = move || {
            let of_model = run.and_then(|run| run.model().ok()).map(|model| model.spec.entities);
            ledger
                .map(|ledger| find_kinds(&ledger, &mapping, of_model.unwrap_or_default()))
                .unwrap_or_default()
        };
        Self { kinds: Deferred::new(find), index: Arc::default(), transfers, columns }
    }

    /// Keeps those of an earlier state of the data until that has grown by a tenth, since finding them reads many rows.
    pub fn carry_over(&mut self, earlier: &Self) {
        if self.columns == earlier.columns
            && 10 * self.transfers.abs_diff(earlier.transfers) <= earlier.transfers
        {
            *self = earlier.clone();
        }
    }

    pub fn all(&self) -> &[Kind] {
        &self.kinds
    }

    /// None until they have been found.
    pub fn if_ready(&self) -> &[Kind] {
        self.kinds.if_made().map_or(&[], Vec::as_slice)
    }
}

/// `of_model` may have combinations that a search has found.
fn find_kinds(ledger: &Ledger, mapping: &Mapping, mut of_model: Vec<Entity>) -> Vec<Kind> {
    let mut named = entities::named(ledger, mapping, ledger.transfer_count());
    of_model.retain(|entity| named.iter().all(|kind| kind.entity != *entity));
    named.extend(
        of_model.into_iter().filter_map(|entity| NamedEntity::count(ledger, entity, ledger.transfer_count())),
    );
    let mut kinds = Vec::from_par_iter(named.into_par_iter().map(|named| Kind::judge(named, ledger)));
    // Where customers hardly come back, a device repeats too seldom to learn from. It still shows a gang.
    for text in ledger
        .attributes
        .texts
        .iter()
        .filter(|text| mapping.ledgers().all(|table| table.role_of(&text.name).is_none()))
    {
        if kinds.iter().any(|kind| kind.entity == Part::Column(text.name.clone()).into()) {
            continue;
        }
        let mailbox_or_column =
            [Part::Mailbox, Part::Column].map(|part| Entity::from(part(text.name.clone())));
        let shared = mailbox_or_column.into_iter().find(|entity| is_ever_shared(entity, ledger));
        let is_new = |entity: &Entity| kinds.iter().all(|kind| kind.entity != *entity);
        let personal = shared.filter(|entity| is_new(entity) && is_personal_on_transfers(entity, ledger));
        kinds.extend(personal.map(|entity| Kind { entity, is_category: false, is_personal: true }));
    }
    kinds
}

/// Reads `device_id`, `email_mailbox` or `card+zip`. A party goes by its role, or by the name of its column.
pub fn entity_named(text: &str, ledger: &Ledger, mapping: &Mapping) -> Option<Entity> {
    let by_role = |name: &str| match mapping.ledgers().find_map(|table| table.role_of(name)) {
        Some(Setting::Sender) => Some(Part::Sender),
        Some(Setting::Receiver) => Some(Part::Receiver),
        role => (role == Some(Setting::Amount) || name == "amount").then_some(Part::Amount),
    };
    let part = |name: &str| entities::parse(name, ledger).ok().or_else(|| by_role(name).map(Entity::from));
    let combined = || text.split('+').try_fold(Entity(Vec::new()), |all, name| Some(all.with(&part(name)?)));
    part(text).or_else(combined).filter(|entity| entity.cells(ledger).is_some())
}

/// A way to make an entity from a column. With the column's place, it stands for a [`Part`] where a copy is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    Mailbox,
    Domain,
    Subnet,
    DayLess,
}

impl Derivation {
    /// `None` for a part that is not derived.
    pub fn of(part: &Part, ledger: &Ledger) -> Option<(Self, usize)> {
        let text = |name: &String| ledger.text_names().iter().position(|own| own == name);
        Some(match part {
            Part::Mailbox(name) => (Self::Mailbox, text(name)?),
            Part::Domain(name) => (Self::Domain, text(name)?),
            Part::Subnet(name) => (Self::Subnet, text(name)?),
            Part::DayLess(name) => {
                (Self::DayLess, ledger.attributes.numbers.iter().position(|own| own.name == *name)?)
            }
            _ => return None,
        })
    }

    pub fn entity(self, column: usize, ledger: &Ledger) -> Option<Entity> {
        let text = || ledger.text_names().into_iter().nth(column);
        let part = match self {
            Self::Mailbox => Part::Mailbox(text()?),
            Self::Domain => Part::Domain(text()?),
            Self::Subnet => Part::Subnet(text()?),
            Self::DayLess => Part::DayLess(ledger.attributes.numbers.get(column)?.name.clone()),
        };
        Some(part.into())
    }
}
