//! Settles which columns of a ledger say what. An answer comes first, then what was saved, and then a guess.

use anyhow::{Result, bail};

use super::{amounts, currencies, moments, parties};
use crate::read::cells::ids::all_digits;
use crate::read::column::RawColumn;
use crate::read::reader::Reader;
use crate::read::roles::Candidates;
use crate::read::schema::Roles;
use crate::read::table::Table;
use crate::read::{Schema, Setting, names, party_ids};

/// The saved roles of the same kind of export: one with these columns, or with some more or fewer.
pub fn saved_position(table: &Table, reader: &Reader) -> Option<usize> {
    let is_same_export = |saved: &Roles| {
        let parties = saved.sender.columns.first().into_iter().chain(saved.receiver.columns.first());
        table.sheet.can_join(&saved.columns) && parties.into_iter().all(|name| table.column(name).is_some())
    };
    reader.schema.ledgers.iter().position(is_same_export)
}

pub fn settle(table: &Table, saved: Option<&Roles>, reader: &Reader) -> Result<Roles> {
    let mut roles = saved.cloned().unwrap_or_default();
    let is_known =
        |column: &&RawColumn| roles.columns.iter().any(|name| names::same_name(name, &column.name));
    let new_columns: Vec<String> =
        table.columns.iter().filter(|column| !is_known(column)).map(|column| column.name.clone()).collect();
    let has_new_answer = |setting: &Setting| {
        reader.answer(*setting).is_some_and(|answer| {
            saved.and_then(|saved| saved.answers.get(setting)).is_none_or(|old| old != answer)
        })
    };
    // A role that no column had may be that of a new one.
    let is_open = |settings: &[Setting], is_empty: bool| {
        settings.iter().any(has_new_answer) || (is_empty && !new_columns.is_empty())
    };
    let name = |column: Option<&RawColumn>| column.map(|column| column.name.clone());

    let mut free = Candidates::of(table);
    // A column that the user has given to one role is no candidate for another.
    let answered = |roles: &[Setting]| -> Vec<String> {
        roles.iter().filter_map(|&role| name(Candidates::of(table).answered(role, reader)?)).collect()
    };
    if is_open(&[Setting::Amount], roles.amount.is_empty()) {
        let mut others = Candidates::of(table);
        others.remove(&answered(&[Setting::Sender, Setting::Receiver, Setting::Time]));
        roles.amount = amounts::find(&others, reader)?;
    }
    free.remove(&roles.amount);
    if saved.is_none()
        || is_open(&[Setting::Amount, Setting::Sender, Setting::Receiver, Setting::Direction], false)
    {
        parties::find(&free, &mut roles, reader)?;
    }
    for party in [&roles.sender, &roles.receiver] {
        free.remove(party.bank.iter().chain(party.columns.first()));
    }
    if is_open(&[Setting::Time], roles.time.date.is_empty()) {
        roles.time = moments::find(&free, reader)?;
    }
    free.remove(roles.used_up().into_iter().map(|(_, name)| name));
    if is_open(&[Setting::Label], roles.label.is_none()) {
        roles.label = name(free.find(Setting::Label, reader)?);
    }
    free.remove(&roles.label);
    if is_open(&[Setting::Id], roles.id.is_none()) {
        roles.id = name(find_id(&free, reader));
    }
    if is_open(&[Setting::Currency, Setting::Amount], roles.currency.is_none()) {
        free.columns.extend(&table.dropped);
        currencies::find(&free, &mut roles, reader)?;
    }
    if roles.has_no_parties() && roles.label.is_none() && reader.options.labels.is_none() {
        bail!(
            "{}: a sender and a receiver are needed, or else a column of labels, and neither was found; name them with --sender and --receiver, or with --label",
            table.sheet.path()
        );
    }
    roles.columns.extend(new_columns);
    roles.answers.extend(reader.options.answers.clone());
    Ok(roles)
}

/// Whether roles that were given by names alone are others than values would give.
pub fn would_differ_by_values(table: &Table, roles: &Roles, reader: &Reader) -> bool {
    let fresh = Reader { schema: Schema::default(), ..Reader::new(reader.options, reader.progress) };
    let Ok(other) = settle(table, None, &fresh) else { return true };
    let parties = roles.sender.columns.first().zip(roles.receiver.columns.first());
    let has_kinds = parties.is_some_and(|(sender, receiver)| {
        party_ids::kinds(sender, receiver).is_some()
            && table.column(receiver).is_some_and(|ids| ids.mostly(all_digits))
    });
    has_kinds
        || other.used_up() != roles.used_up()
        || (&other.label, &other.contract) != (&roles.label, &roles.contract)
}

/// Of the columns that are named so, the first that has no repeats.
fn find_id<'a>(free: &Candidates<'a>, reader: &Reader) -> Option<&'a RawColumn> {
    if let Some(answered) = free.answered(Setting::Id, reader) {
        return answered;
    }
    let mut named = free.ranked(Setting::Id, reader).into_iter().map(|(_, column)| column);
    if reader.schema.by_names_alone {
        return named.next();
    }
    let named: Vec<&RawColumn> =
        named.filter(|column| !names::has_word(&column.name, names::PARTY_WORDS)).collect();
    let is_distinct = |column: &&RawColumn| {
        crate::read::cells::value_counts(column.sample().iter().map(String::as_str)).len()
            == column.sample().len()
    };
    named.iter().copied().find(is_distinct).or(named.first().copied())
}
