//! Which columns the queue shows, and how wide each is.

use crate::graph::subscores::Subscore;
use crate::investigate::ColumnType;
use crate::investigate::queue::Query;
use crate::investigate::{Column, Investigation};
use crate::tui::context::Context;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::selection::{Revision, with};
use crate::tui::views::parts::money::{amount_width, time_width};
use crate::workspace::views::RowSet;

/// Enough to tell addresses apart.
const LEAST_ID_WIDTH: usize = 11;
pub const SCORE_WIDTH: usize = 7;

/// Has subscores and rings computed in the background, once a column needs them.
#[derive(Default)]
pub struct SlowColumns(Derived<(Vec<Column>, Revision), ()>);

impl SlowColumns {
    pub fn update(&mut self, cx: &Context, jobs: &Jobs, mut columns: Vec<Column>) {
        columns.retain(|column| !column.is_ready(cx.investigation));
        if !columns.is_empty() {
            self.0.want((columns.clone(), cx.revision), jobs, || {
                with(cx.investigation, move |investigation| {
                    columns.iter().for_each(|column| column.prepare(investigation));
                    Ok(())
                })
            });
        }
    }
}

pub fn money_column(investigation: &Investigation) -> Option<Column> {
    let built_in = Column::built_in(investigation);
    [Column::Amount, Column::AtStake].into_iter().find(|column| built_in.contains(column))
}

/// In the order of showing. Where there is no room for all, those with the highest number go first.
fn usual(investigation: &Investigation, query: &Query) -> Vec<(Column, u8)> {
    use Column::*;
    let data = investigation.data();
    let shows_closed = query.row_set() != RowSet::Open;
    let mut columns = if data.transfer_ledger().is_some() {
        vec![(Score, 0), (Time, 2), (Amount, 1), (Sender, 1), (Receiver, 2)]
    } else if data.account_ledger().is_some() {
        vec![(Score, 0), (Id, 0), (AtStake, 1), (LastActive, 2), (Senders, 6), (Receivers, 6)]
    } else {
        vec![(Id, 0), (Score, 0), (Step, 2), (RingSize, 7), (Subscore(self::Subscore::BfsSize), 8)]
    };
    columns.extend((investigation.signals.raised().len() > 0).then_some((RaisedBy, 3)));
    if shows_closed || investigation.is_fully_labelled() {
        columns.push((Label, 2));
        columns.extend(investigation.scoring().run().map(|_| (Split, 5)));
    }
    columns.extend(shows_closed.then_some((Verdict, 4)));
    let built_in = Column::built_in(investigation);
    columns.retain(|(column, _)| built_in.contains(column));
    columns
}

fn ranked(investigation: &Investigation, query: &Query) -> Vec<(Column, u8)> {
    match &query.columns[..] {
        [] => usual(investigation, query),
        own => own.iter().map(|&column| (column, 1)).collect(),
    }
}

pub fn chosen(investigation: &Investigation, query: &Query) -> Vec<Column> {
    ranked(investigation, query).into_iter().map(|(column, _)| column).collect()
}

/// The least width that a column needs, and the most that it has use for.
fn widths(cx: &Context, column: Column) -> (usize, usize) {
    let data = cx.data();
    let of_ids = |longest: usize| (longest.min(LEAST_ID_WIDTH), longest);
    let (least, most) = match (column, column.kind(cx.investigation)) {
        (Column::Score, _) => (SCORE_WIDTH, SCORE_WIDTH + 8),
        (Column::Id, _) => of_ids(cx.ids.node_width),
        (Column::Sender | Column::Receiver, _) => (cx.ids.account_width.clamp(12, 14), cx.ids.account_width),
        (Column::Amount | Column::AtStake, _) => {
            let width = data.ledger().map_or(0, amount_width);
            (width, width + 3)
        }
        (Column::Step, _) => {
            let longest = data.timeline.iter().flat_map(|timeline| &timeline.names).map(String::len).max();
            (longest.unwrap_or(0), 0)
        }
        (Column::ExpectedLoss, _) => (14, 14),
        (Column::RingSize, _) => (5, 5),
        (Column::Label, _) => (9, 9),
        (Column::Verdict, _) => (7, 7),
        (Column::Split, _) => (5, 5),
        (Column::RaisedBy, _) => (14, 22),
        (_, ColumnType::Time(clock)) => (time_width(clock), 0),
        (_, ColumnType::Number) => (9, 9),
        (_, ColumnType::Text) => (10, 30),
    };
    let name = heading(cx, column).chars().count() + 1;
    (least.max(name.min(12)), most.max(least).max(name.min(24)))
}

pub fn heading(cx: &Context, column: Column) -> String {
    let currency =
        cx.data().currency().filter(|_| cx.data().ledger().is_some_and(|ledger| ledger.units.is_none()));
    match (column, currency) {
        (Column::RingSize, _) => "ring".to_owned(),
        (Column::Amount | Column::AtStake, Some(currency)) => {
            format!("{} {currency}", column.name(cx.investigation))
        }
        _ => column.name(cx.investigation),
    }
}

/// As many as fit, each with its width. The column that is sorted by is always among them.
/// Beside rings, the score and the amount stay narrow, since ties need the room.
pub fn fitted(cx: &Context, query: &Query, room: usize, has_rings: bool) -> Vec<(Column, usize)> {
    let mut columns = ranked(cx.investigation, query);
    match columns.iter_mut().find(|(column, _)| *column == query.sort) {
        Some((_, rank)) => *rank = 0,
        None => columns.insert(columns.len().min(2), (query.sort, 0)),
    }
    let mut columns: Vec<(Column, u8, (usize, usize))> =
        columns.into_iter().map(|(column, rank)| (column, rank, widths(cx, column))).collect();
    let needed = |columns: &[(Column, u8, (usize, usize))]| {
        columns.iter().map(|(.., (least, _))| least + 1).sum::<usize>()
    };
    while columns.len() > 1 && needed(&columns) > room + 1 {
        let least_important = (0..columns.len()).max_by_key(|&index| columns[index].1).unwrap_or(0);
        columns.remove(least_important);
    }
    let mut spare = (room + 1).saturating_sub(needed(&columns));
    // A cell at a time, so that no column takes all.
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (column, _, (width, most)) in &mut columns {
            if spare > 0 && width < most && !(has_rings && matches!(column, Column::Score | Column::Amount)) {
                *width += 1;
                spare -= 1;
                has_grown = true;
            }
        }
    }
    columns.into_iter().map(|(column, _, (width, _))| (column, width)).collect()
}
