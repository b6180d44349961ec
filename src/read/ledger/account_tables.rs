//! Joins the tables of accounts to a ledger: what they say now, and what they said when earlier transfers were made.

use anyhow::Result;

use super::account_versions::{Version, Versions};
use super::dated_rows;
use crate::data::{AccountHistory, AccountId, Attributes};
use crate::graph::Node;
use crate::read::nodes::{ConvertedNodes, NodeTable};
use crate::read::notes::Notes;
use crate::read::propose::Proposer;

/// The tables' labels have been taken. Without `versions` there is no record, and so no history.
pub fn join(
    mut tables: Vec<NodeTable>,
    accounts: usize,
    versions: Option<Versions>,
    proposer: &mut Proposer,
    notes: &mut Notes,
) -> Result<(Attributes, AccountHistory)> {
    name_twins(&tables, notes);
    let recorded = match versions {
        Some(versions) => versions.take_in(&mut tables, proposer, notes),
        None => vec![Vec::new(); tables.len()],
    };
    let mut earlier = Vec::new();
    for (table, recorded) in tables.iter_mut().zip(recorded) {
        let with_row = |Version { account, until, row }| Version { account, until, row: Some(row) };
        let dated = dated_rows::take_earlier(table, proposer, notes)?;
        earlier.push(dated.unwrap_or_else(|| recorded.into_iter().map(with_row).collect()));
    }
    // An account has a new state whenever its row in any of the tables changes.
    let mut states = Vec::from_iter(earlier.iter().flatten().map(|version| (version.account, version.until)));
    states.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    states.dedup();

    let mut present = Attributes::default();
    let mut history = AccountHistory {
        accounts: states.iter().map(|&(account, _)| AccountId::of_node(account)).collect(),
        until: states.iter().map(|&(_, until)| until).collect(),
        attributes: Attributes::default(),
    };
    for (table, earlier) in tables.into_iter().zip(earlier) {
        let mapping = proposer.converter(&table.mapped).mapping;
        let (is_dated, only_describes) = (mapping.valid_from.get().is_some(), mapping.only_describes());
        let Some(ConvertedNodes { name, attributes, rows }) =
            table.convert(accounts, "account", None, proposer, notes)?
        else {
            continue;
        };
        let attributes = match is_dated {
            true => attributes.undated_where(|values| dated_rows::marks_latest(values, &rows, &earlier)),
            false => attributes.undated(),
        };
        // Stored models know the columns of the other tables by the names that `extend` gives them.
        let attributes =
            attributes.prefixed_where(&name, |column| only_describes && present.has_column(column));
        let row_in = |&state: &(Node, f64)| row_until(&earlier, state).unwrap_or(rows[state.0.index()]);
        present.extend(attributes.gather(&rows), &name);
        history.attributes.extend(attributes.gather(&Vec::from_iter(states.iter().map(row_in))), &name);
    }
    Ok((present, history))
}

/// The earlier row that an account had up to a moment, if any. `None` if it had its latest by then.
fn row_until(earlier: &[Version<Option<usize>>], (account, until): (Node, f64)) -> Option<Option<usize>> {
    let next = earlier.partition_point(|version| (version.account, version.until) < (account, until));
    earlier.get(next).filter(|version| version.account == account).map(|version| version.row)
}

/// Two exports of one table are read as two tables, so a model that knows the first never sees the second.
fn name_twins(tables: &[NodeTable], notes: &mut Notes) {
    for (place, later) in tables.iter().enumerate() {
        let Some(first) = tables[..place].iter().find(|table| table.mapped.place == later.mapped.place)
        else {
            continue;
        };
        let [first, later] = [first, later].map(|table| table.mapped.table.sheet.file_name());
        let remedy = "if one is the newer export of the other, remove the older or leave it out with --skip";
        notes.notice(
            "accounts",
            format!("{later} has the columns of {first}, and is read as another table; {remedy}"),
        );
    }
}
