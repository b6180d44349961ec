//! The queue's keys, and how its two panes share the screen.

use ratatui::layout::{Constraint, Layout, Rect};

use super::columns::{self, SlowColumns};
use super::details::DetailsPane;
use super::rows::QueueRows;
use super::table;
use crate::graph::Node;
use crate::investigate::filter::{self, FilterError};
use crate::investigate::queue::Query;
use crate::investigate::{Column, Investigation};
use crate::session::Renumbering;
use crate::tui::action::{Action, Motion, Scope, View};
use crate::tui::context::Context;
use crate::tui::jobs::Jobs;
use crate::tui::message::{Edit, Message};
use crate::tui::views::component::Component;
use crate::tui::widgets::Canvas;
use crate::workspace::views::{Folding, RowSet, SavedView};

const SAMPLE_SIZES: [usize; 4] = [25, 100, 400, 1000];

/// Below this width a ledger's details go under its list, which needs the whole width for who, how much and when.
const SIDE_BY_SIDE: u16 = 120;

pub struct QueueView {
    rows: QueueRows,
    details: DetailsPane,
    slow_columns: SlowColumns,
    focus: Scope,
}

/// Where neither a model nor anything else raises alerts, all rows are listed.
fn usual_rows(investigation: &Investigation) -> RowSet {
    let scoring = investigation.scoring();
    if scoring.has_model() || scoring.is_by_behaviour() || investigation.signals.raised().len() > 0 {
        RowSet::Open
    } else {
        RowSet::All
    }
}

impl QueueView {
    pub fn new(investigation: &Investigation) -> Self {
        Self {
            rows: QueueRows::new(Query { rows: usual_rows(investigation), ..Query::default() }),
            details: DetailsPane::new(),
            slow_columns: SlowColumns::default(),
            focus: Scope::Rows,
        }
    }

    pub fn query(&self) -> &Query {
        self.rows.query()
    }

    pub fn columns(&self, cx: &Context) -> Vec<Column> {
        columns::chosen(cx.investigation, self.query())
    }

    pub fn toggle_column(&mut self, column: Column, cx: &Context) {
        let mut columns = self.columns(cx);
        if columns.extract_if(.., |own| *own == column).count() == 0 {
            columns.push(column);
        }
        self.rows.set_columns(columns);
    }

    pub fn set_filter(&mut self, text: &str, investigation: &Investigation) -> Result<(), FilterError> {
        let filter = filter::parse(text, investigation)?;
        if filter.text != self.query().filter.text {
            self.rows.change(|query| query.filter = filter);
            self.rows.cursor.at = 0;
        }
        Ok(())
    }

    /// Lists all rows that pass a filter, flagged or not.
    pub fn list_all(&mut self, filter: &str, investigation: &Investigation) -> Result<(), FilterError> {
        self.set_filter(filter, investigation)?;
        self.rows.change(|query| query.rows = RowSet::All);
        self.focus = Scope::Rows;
        Ok(())
    }

    pub fn open_view(&mut self, view: &SavedView, investigation: &Investigation) -> anyhow::Result<()> {
        let saved = Query::from_saved(view, investigation)?;
        self.rows
            .reorder(|query| *query = Query { rows: saved.rows.max(usual_rows(investigation)), ..saved });
        self.focus = Scope::Rows;
        Ok(())
    }

    /// All rows were listed only for want of a model, and the next visit may have one.
    pub fn view_to_return_to(&self, investigation: &Investigation) -> SavedView {
        let view = self.query().to_saved(investigation);
        if investigation.scoring().has_model() { view } else { SavedView { rows: RowSet::Open, ..view } }
    }

    pub fn return_to(&mut self, node: Node) {
        self.rows.return_to(node);
    }

    pub fn point_at(&mut self, node: Node) {
        self.rows.point_at(node);
    }

    pub fn attach(&mut self) {
        self.rows.attach();
    }

    pub fn has_listed(&self) -> bool {
        self.rows.has_listed()
    }

    /// Whether the subject has left the list by no act of the user's.
    pub fn has_lost_subject(&self, cx: &Context) -> bool {
        self.rows.has_lost(cx.subject())
    }

    /// Whether the subject is the row under the cursor.
    pub fn lists(&self, cx: &Context) -> bool {
        self.rows.under_cursor().contains(&cx.subject())
    }

    pub fn move_past(&mut self, judged: &[Node], cx: &Context) {
        if judged.contains(&cx.subject()) {
            self.leave_details();
        }
        self.rows.move_past(judged, cx.subject());
    }

    pub fn show_trace(&mut self, goal: Option<Node>, cx: &Context) {
        self.details.show_trace(goal, cx);
        self.focus = Scope::Details;
    }

    /// A model's alerts are listed from the top. Only a row that the user chose under an earlier model keeps the cursor.
    pub fn take_in_model(&mut self, investigation: &Investigation, had_model: bool) {
        self.rows.forget_rings();
        if had_model && self.rows.has_chosen() {
            return;
        }
        self.rows.reorder(|query| {
            if !had_model && query.sort != Column::Useful {
                query.rows = usual_rows(investigation);
            }
        });
    }

    /// This runs whichever view is on screen.
    pub fn update_rows(&mut self, cx: &Context, jobs: &Jobs) {
        self.rows.update(cx, jobs);
    }

    /// The node that the cursor has come to since the last call.
    pub fn take_choice(&mut self) -> Option<Node> {
        self.rows.take_choice()
    }

    pub fn renumber(
        &mut self,
        renumbering: &Renumbering,
        old: &Investigation,
        new: &Investigation,
        has_subject: bool,
    ) {
        self.rows.renumber(renumbering, old, new, has_subject);
        if !renumbering.keeps_numbers() {
            self.details.forget_nodes();
            self.focus = Scope::Rows;
        }
    }

    /// Back to the list and to the overview, from which the next case begins.
    fn leave_details(&mut self) {
        if std::mem::replace(&mut self.focus, Scope::Rows) == Scope::Details {
            self.details.show_case();
        }
    }

    fn open_row(&self, cx: &Context) -> Option<Message> {
        let party =
            if self.query().folding == Folding::Receiver { Action::OpenReceiver } else { Action::OpenSender };
        let message =
            if cx.data().ledger().is_some() { Message::Act(party) } else { Message::Show(View::Graph) };
        self.rows.has_subject().then_some(message)
    }

    fn toggle_rows(&mut self, wanted: RowSet) {
        self.rows.change(|query| query.rows = if query.rows == wanted { RowSet::Open } else { wanted });
    }

    fn mark(&mut self) {
        let members = self.rows.under_cursor().to_vec();
        if members.iter().all(|node| self.rows.marked.contains(node)) {
            self.rows.marked.retain(|node| !members.contains(node));
        } else {
            self.rows.marked.extend(members);
        }
        self.go(Motion::Down);
    }

    fn go(&mut self, motion: Motion) {
        let length = self.rows.queue().rows.len();
        self.rows.cursor.go(motion, length);
        self.rows.choose();
    }

    fn unfold(&mut self, cx: &Context) -> Option<Message> {
        let Some(fold) = self.rows.queue().fold_with(cx.subject()).cloned() else {
            return Some(Message::Say("Nothing is folded here".to_owned()));
        };
        self.rows.change(|query| match fold.is_unfolded {
            true => fold.members.iter().for_each(|node| _ = query.unfolded.remove(node)),
            false => query.unfolded.extend(fold.members),
        });
        None
    }

    fn next_folding(&mut self, cx: &Context) -> Message {
        let words = cx.investigation.vocabulary();
        let has_parties = cx.data().transfer_ledger().is_some();
        let (folding, text) = match self.query().folding {
            Folding::Ring if has_parties => (Folding::Sender, format!("Alerts fold by {}", words.sender)),
            Folding::Sender if has_parties => {
                (Folding::Receiver, format!("Alerts fold by {}", words.receiver))
            }
            Folding::None => (Folding::Ring, "Alerts fold by ring".to_owned()),
            _ => (Folding::None, "Each alert has its own row".to_owned()),
        };
        self.rows.change(|query| {
            query.folding = folding;
            query.unfolded.clear();
        });
        Message::Say(text)
    }

    fn rank_by_money(&mut self, cx: &Context) -> Option<Message> {
        let by_loss = Column::built_in(cx.investigation).into_iter().find(|&own| own == Column::ExpectedLoss);
        let Some(money) = by_loss.or(columns::money_column(cx.investigation)) else {
            return Some(Message::Say("This data has no amounts to rank by".to_owned()));
        };
        self.rows.reorder(|query| {
            query.sort_by(if query.sort == money { Column::Score } else { money }, cx.investigation)
        });
        None
    }
}

impl Component for QueueView {
    fn scopes(&self) -> Vec<Scope> {
        vec![self.focus, Scope::Queue, Scope::Alert]
    }

    fn act(&mut self, action: Action, cx: &Context) -> Option<Message> {
        let is_on_list = self.focus == Scope::Rows;
        match action {
            Action::Point(Scope::Rows, Some(row))
                if is_on_list && row == self.rows.cursor.at && self.lists(cx) =>
            {
                return self.open_row(cx);
            }
            Action::Point(Scope::Rows, row) => {
                self.focus = Scope::Rows;
                if let Some(row) = row {
                    self.rows.cursor.at = row;
                    self.rows.choose();
                }
            }
            Action::NextPane if is_on_list && self.rows.has_subject() => {
                self.details.focus(cx);
                self.focus = Scope::Details;
            }
            Action::NextPane => self.focus = Scope::Rows,
            Action::Cancel if !is_on_list => self.leave_details(),
            Action::Cancel if !self.rows.marked.is_empty() => self.rows.marked.clear(),
            Action::Cancel => return Some(Message::SetFilter(String::new())),
            Action::SortBy(column) if column != self.query().sort => {
                self.rows.reorder(|query| query.sort_by(column, cx.investigation))
            }
            Action::SortBy(_) | Action::Reverse => {
                self.rows.reorder(|query| query.descending = !query.descending)
            }
            Action::RankByMoney => return self.rank_by_money(cx),
            Action::Sample => {
                let sizes =
                    SAMPLE_SIZES.map(|size| (format!("{size} rows"), Message::Edit(Edit::Sample(size))));
                return Some(Message::Choose("Draw at random from below the threshold", sizes.into()));
            }
            Action::ToggleKnown => self.toggle_rows(RowSet::Flagged),
            Action::ToggleAll => self.toggle_rows(RowSet::All),
            Action::NextFolding => return Some(self.next_folding(cx)),
            Action::Unfold => return self.unfold(cx),
            Action::ReviewNext => self.rows.reorder(|query| {
                let was_reviewing = query.sort == Column::Useful;
                query.rows = if was_reviewing { usual_rows(cx.investigation) } else { RowSet::All };
                query.sort_by(if was_reviewing { Column::Score } else { Column::Useful }, cx.investigation);
            }),
            Action::Mark => self.mark(),
            Action::Move(Motion::Up | Motion::Down) if is_on_list && !self.lists(cx) => self.rows.choose(),
            Action::Move(motion) if is_on_list => self.go(motion),
            Action::Open if is_on_list => return self.open_row(cx),
            _ => return self.details.act(action, &mut self.focus, cx),
        }
        None
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) {
        self.slow_columns.update(cx, jobs, [self.columns(cx), self.details.columns(cx)].concat());
        if self.rows.has_subject() {
            self.details.update(cx, jobs);
        }
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let is_on_list = self.focus == Scope::Rows;
        let is_ledger = cx.data().ledger().is_some();
        let beside = |width: u16| Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]);
        let above = |height: u16| Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]);
        let layout = match area.width {
            ..100 if !is_on_list => beside(0),
            ..SIDE_BY_SIDE if is_ledger => above((area.height * 2 / 5).max(9)),
            ..100 => beside(40),
            wide => beside((u32::from(wide) * if is_ledger { 52 } else { 46 } / 100).min(110) as u16),
        };
        let [list, details] = layout.areas(area);
        table::draw(cx, canvas, list, &self.rows, is_on_list);
        if self.rows.has_subject() {
            let fold = self.rows.fold_of(cx.subject()).filter(|_| cx.data().transfer_ledger().is_some());
            self.details.draw(cx, canvas, details, fold.map_or(&[], |fold| &fold.members), !is_on_list);
        } else {
            canvas.panel(details, Default::default(), None, false);
        }
    }

    fn is_in_flux(&self) -> bool {
        self.rows.is_in_flux()
    }

    fn link_in_hand(&self, cx: &Context) -> Option<(Node, Node)> {
        self.details.entry_under_cursor(cx).filter(|_| self.focus == Scope::Details)?.link
    }

    fn node_in_hand(&self, cx: &Context) -> Option<Node> {
        self.link_in_hand(cx).map(|(node, _)| node).or(self.rows.has_subject().then(|| cx.subject()))
    }

    fn nodes_in_hand(&self, cx: &Context) -> Vec<Node> {
        match self.rows.fold_of(cx.subject()) {
            _ if !self.rows.marked.is_empty() => self.rows.marked.iter().copied().collect(),
            Some(fold) if self.link_in_hand(cx).is_none() => fold.members.clone(),
            _ => Vec::from_iter(self.node_in_hand(cx)),
        }
    }
}
