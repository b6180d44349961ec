//! Proposes what is scored in a ledger that has no labels.

use super::Proposer;
use crate::data::{Ledger, categories};
use crate::read::column::RawColumn;
use crate::read::mapping::{ColumnUse, ScoredRows, TableMapping};
use crate::read::table::Table;

const JUDGED_ROWS: usize = 50_000;
/// A column with no more values than this is a category.
const MOST_CATEGORY_VALUES: usize = 50;

impl Proposer<'_> {
    /// Payments that name cards or devices are ranked one by one. That is settled at the first reading, since verdicts
    /// are given on what is scored.
    pub fn propose_scored_rows(&mut self, ledger: &Ledger, table: &Table, mapping: &TableMapping) {
        let is_first_reading =
            !self.options.mapping.is_settled() && !self.options.transient.has_released_work;
        let names_things = |column: &RawColumn| {
            let is_free =
                matches!(mapping.use_of(&column.name), Some(ColumnUse::Feature | ColumnUse::Entity));
            is_free && mapping.role_of(&column.name).is_none() && has_repeated_names(column)
        };
        if is_first_reading
            && self.mapping.rows.is_none()
            && !mapping.is_statement()
            && ledger.times.is_some()
            && !ledger.money_moves_on()
            && table.columns.iter().any(names_things)
        {
            self.mapping.rows = Some(ScoredRows::Transfers);
        }
    }
}

fn has_repeated_names(column: &RawColumn) -> bool {
    let looks = column.looks();
    if looks.is_date
        || looks.is_money
        || looks.is_unix_time
        || looks.is_time_of_day
        || looks.variety <= MOST_CATEGORY_VALUES
    {
        return false;
    }
    let cells =
        column.texts().iter().take(JUDGED_ROWS).filter(|cell| !cell.is_empty() && !cell.contains(' '));
    let counts = categories::value_counts(cells);
    counts.values().filter(|&&rows| rows > 1).count() > MOST_CATEGORY_VALUES
}
