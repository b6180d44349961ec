//! Gives the columns of a ledger their roles, each after those that it depends on.

use anyhow::{Result, ensure};

use super::balance::Proof;
use super::draft::Draft;
use super::{
    MappedTable, Proposer, amounts, balance, banks, columns, currencies, direction, foreign_status, formats,
    labels, legs, parties, sides, statuses, times,
};
use crate::data::Clock;
use crate::read::mapping::{Balance, Role, ScoredRows, TableKind};
use crate::read::names::same_name;
use crate::read::setting::Setting;
use crate::read::table::Table;

impl Proposer<'_> {
    /// `has_other_labels` says that labels come in a table of their own.
    pub fn map_ledger(&mut self, table: Table, has_other_labels: bool) -> Result<MappedTable> {
        let old_id = self
            .stated_place(&table.header(), "", TableKind::Transfers)
            .map(|place| self.mapping.tables[place].id.clone());
        let is_first =
            self.used.iter().all(|&place| self.mapping.tables[place].holds != TableKind::Transfers);
        // Models may have learned from that column in a table that has been read before.
        let may_have_update_times = self.is_database && old_id.is_none();
        let mapped = self.map(table, TableKind::Transfers, |draft| {
            propose_roles(draft, has_other_labels)?;
            if may_have_update_times {
                columns::find_updated(draft);
            }
            Ok(())
        })?;
        let mapping = &self.mapping.tables[mapped.place];
        if is_first && old_id.is_none_or(|old| old != mapping.id) && self.options.document.is_none() {
            self.mapping.own_ids = None;
        }
        if let Some(name) =
            self.edits().get(Setting::Label).filter(|_| self.edits().get(Setting::Rows).is_none())
        {
            let is_own = mapping.label.get().is_some_and(|label| same_name(&label.column, name));
            self.mapping.rows = is_own.then_some(ScoredRows::Transfers);
        }
        self.find_named_owners(&mapped);
        Ok(mapped)
    }
}

fn propose_roles(draft: &mut Draft, has_other_labels: bool) -> Result<()> {
    let had_amount = draft.mapping.amount.get().is_some();
    statuses::find(draft);
    statuses::settle_values(draft);
    amounts::find_by_name(draft);
    times::propose(draft);
    let proof = find_parties(draft);
    if draft.mapping.has_parties() {
        if draft.has_new_amount || draft.edits().get(Setting::Receiver).is_some() {
            banks::propose(draft);
        }
        amounts::ask(draft, false);
        draft.has_new_amount |= !had_amount;
        draft.mapping.edit_amount_parts(draft.edits())?;
        find_balance(draft, proof);
        amounts::complete(draft);
        direction::settle_words(draft);
        currencies::propose(draft);
        super::refunded::settle(draft);
        statuses::ask_about_refunds(draft);
        statuses::drop_needless_refunds(draft);
        times::ask_about_words(draft);
    } else {
        // Without parties nothing moves, and amounts and statuses are columns like any other.
        draft.doubts.retain(|question| matches!(question.setting, Setting::Sender | Setting::Time));
        (draft.mapping.amount, draft.mapping.status) = (Role::Open, None);
    }
    labels::find(draft, !has_other_labels);
    labels::settle_values(draft)?;
    let has_labels = draft.mapping.label.get().is_some();
    if has_labels && draft.mapping.has_parties() {
        let clock = clock_of(draft);
        labels::find_times(draft, clock, false);
    }
    columns::find_id(draft);
    foreign_status::ask(draft);
    times::propose_sequence(draft);
    columns::spare_learned_columns(draft);
    let can_be_scored = draft.mapping.has_parties() || has_labels || draft.all.labels.file.is_some();
    ensure!(
        can_be_scored || !draft.doubts.is_empty(),
        "{}: a sender and a receiver are needed, or else a column of labels, and neither was found; name them with \
         --sender and --receiver, or with --label",
        draft.table.sheet.path()
    );
    Ok(())
}

/// Unless the table is a plain ledger, its amounts come first, since they tell a statement or double entry.
fn find_parties(draft: &mut Draft) -> Option<Proof> {
    let is_plain = parties::is_plain_ledger(draft);
    let proof = if is_plain { None } else { balance::prove(draft) };
    if let Some(proof) = &proof {
        draft.mapping.amount = Role::Is(proof.amount.clone());
    }
    if draft.mapping.amount.is_open() {
        let only_money = whole_numbers_may_be_ids(draft);
        amounts::ask(draft, only_money);
    }
    let may_have_legs = draft.mapping.legs.get().is_some() || (!is_plain && proof.is_none());
    if !(may_have_legs && legs::propose(draft)) {
        parties::propose(draft, proof.as_ref());
    }
    proof
}

/// They are not in what looks like a statement: dates, a column of text, and no sign of two parties or of labels.
fn whole_numbers_may_be_ids(draft: &Draft) -> bool {
    let has_named_side = sides::candidates(draft).iter().any(|side| !side.is_empty());
    let has_text = sides::possible_parties(draft).iter().any(|column| !column.looks().is_numeric);
    let may_be_statement = has_text && !has_named_side && !draft.mapping.time.is_open();
    !may_be_statement || labels::may_have_labels(draft) || !sides::overlapping_pairs(draft).is_empty()
}

/// A column that is called a balance is held to the amounts even if it has proved nothing, since that is then a doubt.
fn find_balance(draft: &mut Draft, proof: Option<Proof>) {
    if !draft.mapping.is_statement() || draft.mapping.legs.get().is_some() {
        // Between a sender and a receiver, a fee is taken only where the user has named it.
        let may_have_guessed_fee = proof.is_some() && draft.edits().get(Setting::Fee).is_none();
        if let Some(amount) = draft.mapping.amount.get_mut().filter(|_| may_have_guessed_fee) {
            amount.fee = Role::Open;
        }
    } else if draft.mapping.balance.is_open() {
        if proof.is_none() {
            amounts::ask_about_fee(draft);
        }
        let mut named = draft.unsettled();
        named.retain(|column| balance::is_named_so(column));
        let only = named.first().filter(|_| named.len() == 1).map(|column| Balance::of(&column.name));
        draft.mapping.balance = proof.map(|proof| proof.balance).or(only).into();
    }
}

fn clock_of(draft: &Draft) -> Option<Clock> {
    let time = draft.mapping.time.get()?;
    let Some(name) = &time.column else { return Some(Clock::Calendar) };
    let column = draft.table.column(name)?;
    let stated = draft.mapping.format_of(name).map(|format| format.clock());
    Some(stated.unwrap_or_else(|| formats::of_times(draft.table, column, draft.all).0.clock()))
}
