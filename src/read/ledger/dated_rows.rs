//! A side table with several dated rows for one key: each row counts from its own date, and before the first there is none.

use anyhow::Result;

use super::account_versions::Version;
use crate::read::nodes::NodeTable;
use crate::read::notes::Notes;
use crate::read::propose::Proposer;

/// Leaves each key only its latest row, and gives the states before that, in order of key and time. `None` for a
/// table without dates.
pub fn take_earlier(
    table: &mut NodeTable,
    proposer: &Proposer,
    notes: &mut Notes,
) -> Result<Option<Vec<Version<Option<usize>>>>> {
    let converter = proposer.converter(&table.mapped);
    let Some(column) = converter.mapping.valid_from.get().and_then(|name| converter.table.column(name))
    else {
        return Ok(None);
    };
    let starts = converter.times_beside_ledger(column, notes)?;
    let file = converter.table.sheet.file_name();
    let blanks = starts.iter().filter(|start| start.is_nan()).count();
    let handling = format!(
        "[row of {file} has no date, and counts|rows of {file} have no date, and count] from the start"
    );
    notes.tally("undated rows", blanks, handling);

    // `max` takes a missing date for the earliest of all.
    let dated = |(row, node): (usize, &Option<_>)| Some(((*node)?, starts[row].max(f64::MIN), row));
    let mut rows = Vec::from_iter(table.nodes.iter().enumerate().filter_map(dated));
    rows.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut earlier = Vec::new();
    let mut ties = 0;
    for own in rows.chunk_by(|a, b| a.0 == b.0) {
        let mut before: Option<(usize, f64)> = None;
        for &(account, start, row) in own {
            let is_tie = before.is_some_and(|(_, began)| began == start);
            ties += usize::from(is_tie);
            if !is_tie && start > f64::MIN {
                earlier.push(Version { account, until: start.next_down(), row: before.map(|(row, _)| row) });
            }
            if let Some((replaced, _)) = before.replace((row, start)) {
                table.nodes[replaced] = None;
            }
        }
    }
    let handling = format!(
        "[row of {file} has|rows of {file} have] the key and the date of an earlier one; the later in the table counts"
    );
    notes.tally("repeated rows", ties, handling);
    Ok(Some(earlier))
}

/// Whether a column only says which rows are the `latest`, as `is_current` does. That was not known at their time.
pub fn marks_latest(values: &[f32], latest: &[Option<usize>], earlier: &[Version<Option<usize>>]) -> bool {
    let mut of_latest = latest.iter().flatten().map(|&row| values[row].to_bits());
    let mut of_earlier = earlier.iter().filter_map(|version| Some(values[version.row?].to_bits())).peekable();
    let Some(mark) = of_latest.next().filter(|_| of_earlier.peek().is_some()) else { return false };
    of_latest.all(|value| value == mark) && of_earlier.all(|value| value != mark)
}
