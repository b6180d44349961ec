//! Accounts and transfers that a command is given by their ids, their names or a file.

use anyhow::Result;

use super::output;
use crate::investigate::Investigation;
use crate::investigate::ledger_item::LedgerItem;
use crate::investigate::named_items::NamedItems;

/// Says what each name and each file was taken for.
pub fn find_items<'a>(
    investigation: &Investigation,
    texts: impl IntoIterator<Item = &'a String>,
    prefers_account: bool,
) -> Result<Vec<LedgerItem>> {
    let mut all = Vec::new();
    for text in texts {
        let NamedItems { items, remark } = NamedItems::find(investigation, text, prefers_account)?;
        remark.iter().for_each(|remark| output::tell(remark));
        all.extend(items);
    }
    Ok(all)
}
