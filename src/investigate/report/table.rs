//! A report's tables, whose cells are all text.

use crate::data::{AccountId, Ledger};
use crate::investigate::Investigation;
use crate::text::count;

#[derive(Clone, Default)]
pub struct TableCell {
    pub text: String,
    /// Shown small, under the text.
    pub detail: String,
    /// `id`, `number`, `time`, `route` or `text`; or `link` for a heading that is alone in its row, and `hop` under it.
    pub class: &'static str,
}

#[derive(Default)]
pub struct ReportTable {
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<TableCell>>,
    /// What was left out, if anything.
    pub remark: String,
}

impl ReportTable {
    /// With at most so many of the rows, of which the first are the largest.
    pub fn of_largest(
        header: &[&'static str],
        rows: impl ExactSizeIterator<Item = Vec<TableCell>>,
        most: usize,
    ) -> Self {
        let remark = (rows.len() > most)
            .then(|| format!("These are the largest {} of {}.", count(most), count(rows.len())));
        Self { header: header.to_vec(), rows: rows.take(most).collect(), remark: remark.unwrap_or_default() }
    }

    /// Each row is a name and then figures.
    pub fn of_figures(header: &[&'static str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let class = |column: usize| if column == 0 { "text" } else { "number" };
        let cells = |row: Vec<String>| {
            row.into_iter().enumerate().map(|(column, text)| cell(class(column), text)).collect()
        };
        Self { header: header.to_vec(), rows: rows.into_iter().map(cells).collect(), remark: String::new() }
    }

    pub fn class_of(&self, column: &usize) -> &'static str {
        self.rows
            .last()
            .and_then(|row| row.get(*column))
            .map_or("", |cell| if cell.class == "number" { "number" } else { "" })
    }
}

pub fn cell(class: &'static str, text: impl Into<String>) -> TableCell {
    TableCell { text: text.into(), detail: String::new(), class }
}

/// Its name with its whole id under it, or only the id.
pub fn account_cell(investigation: &Investigation, ledger: &Ledger, account: AccountId) -> TableCell {
    let id = ledger.accounts.get(account.index());
    match investigation.holder_name(account) {
        Some(name) => TableCell { detail: id.to_owned(), ..cell("text account", name) },
        None => cell("id account", id),
    }
}
