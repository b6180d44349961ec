//! Which column is looked at, and on which rows; and the list of columns, ranked.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::legend::folded_auroc;
use crate::graph::subscores::Subscore;
use crate::investigate::by_class::{Rows, Separation};
use crate::investigate::{Column, ColumnType, Investigation};
use crate::text::{cut_middle, pad};
use crate::tui::action::{Action, Axis, Scope};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::Message;
use crate::tui::selection::with;
use crate::tui::theme::{ACCENT, FAINT, PLAIN, STRONG};
use crate::tui::widgets::Canvas;

/// All that the classes depend on. The data's size counts in steps of about a hundredth, so that a steady feed does
/// not keep the pages busy.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    model: u32,
    size: u32,
    verdicts: usize,
    threshold: u32,
}

impl Stamp {
    pub fn of(cx: &Context) -> Self {
        Self {
            model: cx.revision.model,
            size: (100.0 * (cx.data().node_count() as f64).ln()) as u32,
            verdicts: cx.investigation.verdict_index.history.len(),
            threshold: cx.investigation.scoring().threshold.to_bits(),
        }
    }
}

/// The columns that are made from the links.
fn structure() -> impl Iterator<Item = Column> {
    Subscore::ALL.map(Column::Subscore).into_iter().chain([Column::Senders, Column::Receivers])
}

pub struct ColumnChoice {
    /// The score, and then the others in the data's order.
    columns: Vec<Column>,
    /// The same as they are listed.
    pub listed: Vec<Column>,
    pub column: Column,
    cursor: Cursor,
    is_ranked: bool,
    wants_all_rows: bool,
    /// The model's revision, and whether that model has held out any rows.
    has_held_out: Option<(u32, bool)>,
    separation: Derived<(Rows, Stamp), Option<Separation>>,
}

impl ColumnChoice {
    pub fn new(investigation: &Investigation) -> Self {
        let all = Column::all(investigation);
        let money = [Column::Amount, Column::AtStake].into_iter().find(|column| all.contains(column));
        let features = all.iter().copied().filter(|column| {
            // The date of a label tells the classes apart without saying anything.
            let dates_labels = investigation
                .data()
                .label_time_columns
                .iter()
                .any(|own| column.name(investigation).starts_with(own));
            matches!(column, Column::Feature(_))
                && column.kind(investigation) == ColumnType::Number
                && !dates_labels
        });
        let structure = structure().filter(|_| investigation.data().has_links());
        let mut columns = vec![Column::Score];
        match investigation.data().ledger() {
            Some(_) => columns.extend(money.into_iter().chain(features).chain(structure)),
            None => columns.extend(structure.chain(features)),
        }
        Self {
            listed: columns.clone(),
            columns,
            column: Column::Score,
            cursor: Cursor::default(),
            is_ranked: true,
            wants_all_rows: false,
            has_held_out: None,
            separation: Derived::default(),
        }
    }

    /// The same choice in data that has other columns.
    pub fn carried_over(&self, old: &Investigation, new: &Investigation) -> Self {
        let mut choice =
            Self { is_ranked: self.is_ranked, wants_all_rows: self.wants_all_rows, ..Self::new(new) };
        let column = Column::named(new, &self.column.name(old));
        choice.column = column.filter(|column| choice.columns.contains(column)).unwrap_or(Column::Score);
        choice.arrange();
        choice
    }

    pub fn rows(&self) -> Rows {
        let has_held_out = matches!(self.has_held_out, Some((_, true)));
        if has_held_out && !self.wants_all_rows { Rows::HeldOut } else { Rows::All }
    }

    fn separation(&self) -> Option<&Separation> {
        self.separation.latest_if(|(rows, _)| *rows == self.rows())?.as_ref()
    }

    /// Whether the order of the list is still to come.
    pub fn is_ranking(&self) -> bool {
        self.separation.result_if(|(rows, _)| *rows == self.rows()).is_none()
    }

    /// The score stays at the top, and the cursor on its column.
    fn arrange(&mut self) {
        let ranked = self.separation().filter(|_| self.is_ranked).map_or(&[][..], |own| &own.ranked);
        let rank = |column: Column| ranked.iter().position(|(own, _)| *own == column).unwrap_or(usize::MAX);
        let mut listed = self.columns.clone();
        listed[1..].sort_by_cached_key(|&column| rank(column));
        self.listed = listed;
        self.cursor.at = self.listed.iter().position(|&own| own == self.column).unwrap_or(0);
    }

    pub fn act(&mut self, action: Action, cx: &Context) -> Option<Message> {
        match action {
            Action::Move(motion) => {
                self.cursor.go(motion, self.listed.len());
                self.column = self.listed[self.cursor.at];
                return None;
            }
            Action::Point(_, Some(row)) => self.column = *self.listed.get(row)?,
            Action::Plot(_, column) => self.column = column,
            Action::ChooseColumn(axis) => return Some(self.menu(axis, cx)),
            Action::Sort => self.is_ranked = !self.is_ranked,
            Action::ToggleAll if !cx.investigation.scoring().has_held_out_rows() => {
                return Some(Message::Say("These scores are of no run that has held rows out".to_owned()));
            }
            Action::ToggleAll => {
                self.wants_all_rows = !self.wants_all_rows;
                return None;
            }
            _ => return None,
        }
        self.arrange();
        None
    }

    fn menu(&self, axis: Axis, cx: &Context) -> Message {
        let entry =
            |&column: &Column| (column.name(cx.investigation), Message::Act(Action::Plot(axis, column)));
        let title = if axis == Axis::X { "Show the column" } else { "Set it against the column" };
        Message::Choose(title, self.listed.iter().map(entry).collect())
    }

    pub fn update(&mut self, cx: &Context, jobs: &Jobs) {
        if self.has_held_out.is_none_or(|(model, _)| model != cx.revision.model) {
            self.has_held_out = Some((cx.revision.model, cx.investigation.scoring().has_held_out_rows()));
        }
        let rows = self.rows();
        let rank = || {
            // Between transfers, links mostly chain one party's, later ones too. Counting those would rank the future.
            let is_of_transfers = cx.data().transfer_ledger().is_some();
            let mut columns = self.columns.clone();
            columns.retain(|column| !(is_of_transfers && structure().any(|own| own == *column)));
            with(cx.investigation, move |investigation| Ok(Separation::new(investigation, &columns, rows)))
        };
        if self.separation.want((rows, Stamp::of(cx)), jobs, rank) {
            self.arrange();
        }
    }

    pub fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let separation = self.separation();
        let heading = match separation {
            Some(separation) if separation.is_sampled => " · ~AUROC",
            Some(_) => " · AUROC",
            None if self.is_ranking() => " · ranking",
            None => "",
        };
        let title = Line::from(vec![Span::styled("Columns", STRONG), Span::styled(heading, FAINT)]);
        let inner = canvas.panel(area, title, Some(Scope::Histogram), false);
        if let Some(Separation { classes: [positive, _], .. }) = separation {
            canvas.footnote(area, Line::styled(format!("↑ {} higher", positive.name(cx.data())), FAINT));
        }
        let width = usize::from(inner.width).saturating_sub(if separation.is_some() { 5 } else { 0 });
        canvas.list(inner, Scope::Histogram, &self.cursor, self.listed.len(), true, |index| {
            let column = self.listed[index];
            let style = if let Column::Feature(_) = column { PLAIN } else { ACCENT };
            let name = pad(&cut_middle(&column.name(cx.investigation), width), width);
            let auroc = separation.and_then(|separation| separation.auroc_of(column));
            let auroc = auroc.map(|auroc| Span::styled(format!(" {}", folded_auroc(auroc)), FAINT));
            Line::from_iter([Span::styled(name, style)].into_iter().chain(auroc))
        });
    }
}
