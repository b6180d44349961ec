//! The mapping of one kind of table.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::format::CellFormat;
use super::role::{Role, is_default};
use super::roles::{Amount, Balance, Decimals, Mirrors, Party, Time};
use super::values::{Direction, LabelColumn, Status};
use crate::read::names::{self, same_name};
use crate::read::setting::Setting;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TableMapping {
    pub holds: TableKind,
    /// The known export that it is.
    #[serde(skip_serializing_if = "is_default")]
    pub export: Option<String>,
    /// Said at every reading.
    #[serde(skip_serializing_if = "is_default")]
    pub caveat: Option<String>,
    /// Its file's name without endings, for a table that is not the ledger.
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// Files with these columns, or with some more or fewer, are read by this.
    #[serde(skip_serializing_if = "is_default")]
    pub header: Vec<String>,
    /// In a known export, the columns that a file may have beside all of `header`.
    #[serde(skip_serializing_if = "is_default")]
    pub optional: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub id: Role<String>,
    /// In a side table, the ledger's column whose values its ids are. Without it they are the accounts.
    #[serde(skip_serializing_if = "is_default")]
    pub describes: Option<String>,
    /// In a side table, the date from which each row counts. Without it the table shows today's state.
    #[serde(skip_serializing_if = "is_default")]
    pub valid_from: Role<String>,
    /// In a table of labels that has no column of them: each transfer that it names is fraud.
    #[serde(skip_serializing_if = "is_default")]
    pub lists_frauds: bool,
    /// Where a listed account is a bank and a number.
    #[serde(skip_serializing_if = "is_default")]
    pub bank: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub sender: Role<Party>,
    #[serde(skip_serializing_if = "is_default")]
    pub receiver: Role<Party>,
    /// A statement has this and `counterparty` in the place of a sender and a receiver.
    #[serde(skip_serializing_if = "is_default")]
    pub account: Role<Party>,
    #[serde(skip_serializing_if = "is_default")]
    pub counterparty: Role<Party>,
    #[serde(skip_serializing_if = "is_default")]
    pub direction: Role<Direction>,
    #[serde(skip_serializing_if = "is_default")]
    pub amount: Role<Amount>,
    /// What the receiver got in another currency, which gives the rates.
    #[serde(skip_serializing_if = "is_default")]
    pub arrived: Role<Amount>,
    #[serde(skip_serializing_if = "is_default")]
    pub balance: Role<Balance>,
    /// In double entry, the column whose value the rows of one transfer share.
    #[serde(skip_serializing_if = "is_default")]
    pub legs: Role<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub mirrors: Role<Mirrors>,
    #[serde(skip_serializing_if = "is_default")]
    pub time: Role<Time>,
    /// In a database, when each row was last written.
    #[serde(skip_serializing_if = "is_default")]
    pub updated: Role<String>,
    /// Of rows with one time.
    #[serde(skip_serializing_if = "is_default")]
    pub order: Option<RowOrder>,
    /// Columns of numbers that order rows with one time, and go before `order`.
    #[serde(skip_serializing_if = "is_default")]
    pub sequence: Option<Vec<String>>,
    #[serde(skip_serializing_if = "is_default")]
    pub status: Option<Vec<Status>>,
    #[serde(skip_serializing_if = "is_default")]
    pub label: Role<LabelColumn>,
    #[serde(skip_serializing_if = "is_default")]
    pub label_time: Role<String>,
    /// On a chain, the columns by which a transfer finds its block and its transaction in other tables.
    #[serde(skip_serializing_if = "is_default")]
    pub block: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub transaction: Option<String>,
    /// In a table of tokens, their symbols, their decimals, and whether they number single items.
    #[serde(skip_serializing_if = "is_default")]
    pub symbol: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub decimals: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub is_item: Option<String>,
    /// The checks that the table is read in spite of.
    #[serde(skip_serializing_if = "is_default")]
    pub accepted: BTreeSet<Check>,
    #[serde(skip_serializing_if = "is_default")]
    pub columns: BTreeMap<String, ColumnUse>,
    #[serde(skip_serializing_if = "is_default")]
    pub formats: BTreeMap<String, CellFormat>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TableKind {
    #[default]
    Transfers,
    /// A row for each account or node, or for each that has a label.
    Nodes,
    /// Labels on the ledger's transfers.
    Labels,
    Edges,
    Tokens,
    Blocks,
    Receipts,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnUse {
    /// Models learn from it, unless it gives the label away or its values hardly repeat.
    Feature,
    /// Models learn from it, even if it gives the label away.
    Kept,
    /// It names things, such as devices. Models learn from their histories, and not from the names.
    Entity,
    /// It is filled in after its transfer, so no new model learns from it.
    Later,
    Shown,
    /// It is left out, but the record keeps it.
    Dropped,
    /// It is never stored.
    Ignored,
}

impl ColumnUse {
    /// Whether its cells become numbers or a category. Those of a later column do, since a stored model may read them.
    pub fn is_converted(self) -> bool {
        matches!(self, Self::Feature | Self::Kept | Self::Later)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RowOrder {
    OldestFirst,
    NewestFirst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Balance,
    Legs,
    Order,
    Sums,
    Zones,
}

impl TableMapping {
    pub fn of(holds: TableKind) -> Self {
        Self { holds, ..Self::default() }
    }

    /// Whether it is a side table that adds columns to transfers, and neither accounts nor labels.
    pub fn only_describes(&self) -> bool {
        self.describes.is_some() || self.valid_from.get().is_some()
    }

    /// Whether it is a list of frauds of which no row has been seen.
    pub fn awaits_first_fraud(&self) -> bool {
        self.lists_frauds && self.label_time.is_open() && self.formats.is_empty() && self.header.len() > 1
    }

    pub fn is_statement(&self) -> bool {
        self.account.get().or(self.counterparty.get()).is_some()
    }

    /// In such a table, a word that is not recognised may be any word, even that for a balance or a failure.
    pub fn is_foreign(&self) -> bool {
        let is_english = |name: &String| {
            names::has_word(name, names::ENGLISH_AMOUNT_WORDS)
                || names::usual_rank(Setting::Amount, name).is_some()
        };
        self.amount.get().is_some_and(|amount| !amount.columns().any(is_english))
    }

    /// A table without parties is scored by its columns alone.
    pub fn has_parties(&self) -> bool {
        self.is_statement() || self.receiver.get().is_some()
    }

    /// The account or sender, and the counterparty or receiver.
    pub fn parties(&self) -> [Option<&Party>; 2] {
        [self.account.get().or(self.sender.get()), self.counterparty.get().or(self.receiver.get())]
    }

    /// What to call senders and receivers, such as `customer` and `terminal`, if their columns' names say so.
    pub fn party_kinds(&self) -> Option<[String; 2]> {
        names::party_kinds(self.sender.get()?.column.as_ref()?, self.receiver.get()?.column.as_ref()?)
    }

    pub fn statuses(&self) -> &[Status] {
        self.status.as_deref().unwrap_or_default()
    }

    pub fn sequence(&self) -> &[String] {
        self.sequence.as_deref().unwrap_or_default()
    }

    pub fn use_of(&self, column: &str) -> Option<ColumnUse> {
        by_name(&self.columns, column).copied()
    }

    pub fn ignores(&self, column: &str) -> bool {
        matches!(self.use_of(column), Some(ColumnUse::Dropped | ColumnUse::Ignored))
    }

    pub fn format_of(&self, column: &str) -> Option<&CellFormat> {
        by_name(&self.formats, column)
    }

    /// The columns that a role uses up, so that nothing is learned from them as they stand.
    pub fn used_up(&self) -> Vec<(Setting, &String)> {
        let mut used = Vec::new();
        for (role, party) in [Setting::Sender, Setting::Receiver].into_iter().zip(self.parties()) {
            let columns = party.into_iter().flat_map(|party| party.bank.iter().chain(&party.column));
            used.extend(columns.map(|name| (role, name)));
        }
        if let Some(amount) = self.amount.get().filter(|_| self.has_parties()) {
            used.extend(amount.columns().map(|name| (Setting::Amount, name)));
            if let Some(Decimals::Column { column }) = &amount.decimals {
                used.push((Setting::Decimals, column));
            }
        }
        if let Role::Is(Direction::Flag(flag)) = &self.direction {
            used.push((Setting::Direction, &flag.column));
        }
        used.extend(self.time.get().into_iter().flat_map(Time::columns).map(|name| (Setting::Time, name)));
        used.extend(self.updated.get().map(|name| (Setting::Updated, name)));
        used
    }

    /// Each column that has a role, whether or not that uses it up.
    pub fn roles(&self) -> Vec<(Setting, &String)> {
        let amount = self.amount.get();
        let currency = amount.and_then(|amount| amount.currency.get());
        let others = [
            (Setting::Label, self.label.get().map(|label| &label.column)),
            (Setting::Id, self.id.get()),
            (Setting::Id, self.bank.as_ref()),
            (Setting::Currency, currency.and_then(|currency| currency.column.as_ref())),
            (Setting::Currency, currency.and_then(|currency| currency.contract.as_ref())),
            (Setting::Fee, amount.and_then(|amount| amount.fee.get())),
            (Setting::Balance, self.balance.get().map(|balance| &balance.column)),
            (Setting::Legs, self.legs.get()),
            (Setting::LabelTime, self.label_time.get()),
        ];
        let mut roles = self.used_up();
        // While the parties are being sought, the amount has its role already.
        let amounts = amount.into_iter().filter(|_| !self.has_parties()).flat_map(Amount::columns);
        roles.extend(amounts.map(|name| (Setting::Amount, name)));
        roles.extend(others.into_iter().filter_map(|(role, name)| Some((role, name?))));
        // A column that marks only some rows may have another role.
        let statuses = self
            .statuses()
            .iter()
            .filter(|status| !status.has_only_exceptions() || !status.failed.is_empty());
        roles.extend(statuses.map(|status| (Setting::Status, &status.column)));
        roles
    }

    pub fn role_of(&self, column: &str) -> Option<Setting> {
        self.roles().into_iter().find(|(_, name)| same_name(name, column)).map(|(role, _)| role)
    }

    /// The columns that say when labels came. They give the label away, also where they date nothing.
    pub fn label_time_columns(&self) -> impl Iterator<Item = &String> {
        let named_so = self.header.iter().filter(|name| names::dates_labels(name));
        self.label_time.get().into_iter().chain(named_so).filter(|_| !self.label_time.is_absent())
    }

    /// Calls `visit` with every name of a column that a role holds. Where it returns false, the role loses it.
    pub fn retain_columns(&mut self, visit: &mut dyn FnMut(&mut String) -> bool) {
        for party in [&mut self.sender, &mut self.receiver, &mut self.account, &mut self.counterparty] {
            retain(party, |party| retain_party(party, visit));
        }
        for amount in [&mut self.amount, &mut self.arrived] {
            retain(amount, |amount| retain_amount(amount, visit));
        }
        for column in
            [&mut self.id, &mut self.legs, &mut self.label_time, &mut self.updated, &mut self.valid_from]
        {
            retain(column, &mut *visit);
        }
        let Self { bank, block, transaction, symbol, decimals, is_item, .. } = self;
        for column in [bank, block, transaction, symbol, decimals, is_item] {
            column.take_if(|name| !visit(name));
        }
        retain(&mut self.direction, |direction| match direction {
            Direction::Flag(flag) => visit(&mut flag.column),
            Direction::Sign(_) => true,
        });
        retain(&mut self.time, |time| {
            for column in [&mut time.otherwise, &mut time.time_of_day, &mut time.zone_column] {
                column.take_if(|name| !visit(name));
            }
            let is_whole = time.column.iter_mut().chain(time.parts.iter_mut().flatten()).all(&mut *visit);
            is_whole || time.otherwise.take().map(|other| time.column = Some(other)).is_some()
        });
        retain(&mut self.mirrors, |mirrors| {
            mirrors.sign.iter_mut().chain(mirrors.names.iter_mut().flatten()).all(&mut *visit)
        });
        retain(&mut self.balance, |balance| {
            balance.per.take_if(|name| !visit(name));
            visit(&mut balance.column)
        });
        retain(&mut self.label, |label| visit(&mut label.column));
        self.sequence.iter_mut().for_each(|columns| columns.retain_mut(&mut *visit));
        self.status.iter_mut().for_each(|all| all.retain_mut(|status| visit(&mut status.column)));
    }

    /// Every name of a column that a role holds.
    pub fn named_columns(&self) -> Vec<String> {
        let mut named = Vec::new();
        self.clone().retain_columns(&mut |name| {
            named.push(name.clone());
            true
        });
        named
    }
}

fn by_name<'a, T>(entries: &'a BTreeMap<String, T>, column: &str) -> Option<&'a T> {
    entries
        .get(column)
        .or_else(|| entries.iter().find(|(name, _)| same_name(name, column)).map(|(_, entry)| entry))
}

fn retain<T>(role: &mut Role<T>, stays: impl FnOnce(&mut T) -> bool) {
    if role.get_mut().is_some_and(|value| !stays(value)) {
        *role = Role::Open;
    }
}

fn retain_party(party: &mut Party, visit: &mut dyn FnMut(&mut String) -> bool) -> bool {
    let was_own = party.is_own();
    let mut columns = Vec::from_iter(party.columns().cloned());
    columns.retain_mut(&mut *visit);
    party.bank.take_if(|name| !visit(name));
    *party = Party { bank: party.bank.take(), names_owner: party.names_owner, ..Party::of(columns) };
    was_own || !party.is_own()
}

fn retain_amount(amount: &mut Amount, visit: &mut dyn FnMut(&mut String) -> bool) -> bool {
    retain(&mut amount.fee, &mut *visit);
    retain(&mut amount.currency, |currency| {
        currency.contract.take_if(|name| !visit(name));
        currency.column.iter_mut().all(&mut *visit)
    });
    amount.decimals.take_if(|decimals| match decimals {
        Decimals::Column { column } => !visit(column),
        _ => false,
    });
    amount.otherwise.take_if(|other| !retain_amount(other, visit));
    let is_whole =
        amount.column.iter_mut().chain(&mut amount.money_in).chain(&mut amount.money_out).all(visit);
    is_whole || amount.otherwise.take().map(|other| *amount = *other).is_some()
}
