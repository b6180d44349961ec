//! What a user means by an id, by `@FILE`, or by a holder's name in which `*` stands for any text.

use std::path::Path;

use anyhow::{Result, ensure};
use deunicode::deunicode;
use regex::RegexBuilder;

use super::Investigation;
use super::ledger_item::LedgerItem;
use crate::data::AccountId;
use crate::read::watchlist;
use crate::text::{count, counted};

pub struct NamedItems {
    /// At least one.
    pub items: Vec<LedgerItem>,
    /// What a file or a name was taken for, which the user should check.
    pub remark: Option<String>,
}

impl NamedItems {
    /// An id comes first. See [`LedgerItem::find`] for `prefers_account`.
    pub fn find(investigation: &Investigation, text: &str, prefers_account: bool) -> Result<Self> {
        let find = |id: &str| LedgerItem::find(investigation.data(), id, prefers_account);
        let no_such_id = match find(text) {
            Ok(item) => return Ok(Self { items: vec![item], remark: None }),
            Err(error) => error,
        };
        if let Some(file) = text.strip_prefix('@') {
            let entries = watchlist::read(Path::new(file), None)?.entries;
            let items = Vec::from_iter(entries.iter().filter_map(|entry| find(&entry.id).ok()));
            ensure!(!items.is_empty(), "the data has none of the ids in {file}");
            let remark = format!(
                "The data has {} of the {} in {file}.",
                count(items.len()),
                counted(entries.len(), "id")
            );
            return Ok(Self { items, remark: Some(remark) });
        }
        let parts = Vec::from_iter(text.trim().split('*').map(|part| regex::escape(&deunicode(part))));
        let pattern = RegexBuilder::new(&format!("^{}$", parts.join(".*"))).case_insensitive(true).build()?;
        let accounts = investigation.data().any_ledger().map_or(0, |ledger| ledger.accounts.len());
        let is_meant = |&account: &AccountId| {
            investigation.holder_name(account).is_some_and(|name| pattern.is_match(&deunicode(name)))
        };
        let items =
            Vec::from_iter((0..accounts).map(AccountId::new).filter(is_meant).map(LedgerItem::Account));
        ensure!(!items.is_empty(), "{no_such_id}, and no account has that name");
        let remark = format!("{text:?} is the name of {}.", counted(items.len(), "account"));
        Ok(Self { items, remark: Some(remark) })
    }
}
