//! Which entity is open, how the user came to it, and the cursors of its tables.

use std::cell::Cell;

use anyhow::Context as _;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::overview;
use super::tables::{Pane, Table};
use crate::data::{AccountId, EntityValue, TransferId};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::account::{self, Activity, StatementOrder};
use crate::investigate::entities::Profile;
use crate::investigate::ledger_item::LedgerItem;
use crate::session::Renumbering;
use crate::text::printable;
use crate::tui::action::{Action, Motion, Scope, View};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::Message;
use crate::tui::selection::{Revision, with};
use crate::tui::theme::WARNING;
use crate::tui::views::component::Component;
use crate::tui::widgets::Canvas;

/// From this width the statement and the other tables stand side by side.
const ALL_FIT: u16 = 130;

struct Place {
    entity: EntityValue,
    /// The transfer that the user came by.
    marked: Option<TransferId>,
    focus: Pane,
    /// Those under the cursors, which stay there while rows arrive. An associate goes by its kind and first transfer.
    transfer: Option<TransferId>,
    counterparty: Option<AccountId>,
    associate: Option<(usize, TransferId)>,
}

#[derive(Clone, PartialEq)]
struct SheetKey {
    entity: EntityValue,
    order: (StatementOrder, bool),
    revision: Revision,
    bins: usize,
}

struct Sheet {
    profile: Profile,
    statement: Vec<TransferId>,
    activity: Option<Activity>,
    /// What an account shares with others, and its findings, in words.
    remarks: Vec<String>,
}

impl Sheet {
    fn new(investigation: &Investigation, key: &SheetKey) -> anyhow::Result<Self> {
        let ledger = investigation.data().any_ledger().context("the data has no accounts")?;
        let (profile, transfers) = Profile::new(investigation, ledger, &key.entity);
        let account = profile.account;
        anyhow::ensure!(account.is_some() || !transfers.is_empty(), "No transfer in the data names this.");
        Ok(Self {
            profile,
            activity: Activity::of_transfers(investigation, ledger, account, &transfers, key.bins, None),
            statement: account::statement(investigation, ledger, account, transfers, key.order),
            remarks: account.map(|own| overview::remarks(investigation, ledger, own)).unwrap_or_default(),
        })
    }

    fn length(&self, pane: Pane) -> usize {
        [self.statement.len(), self.profile.counterparties.len(), self.profile.associates.len(), 1]
            [pane as usize]
    }
}

#[derive(Default)]
pub struct AccountView {
    /// The last is on screen.
    back: Vec<Place>,
    forward: Vec<Place>,
    came_from: Option<View>,
    /// And whether it is reversed.
    order: (StatementOrder, bool),
    /// By pane.
    cursors: [Cursor; 4],
    sheet: Derived<SheetKey, Sheet>,
    /// As many as fitted when last drawn.
    bins: Cell<usize>,
}

impl AccountView {
    /// `from` is the view on screen, to which Back returns. Without a transfer to mark, the entity itself is in hand.
    pub fn open(&mut self, entity: EntityValue, marked: Option<TransferId>, from: View) {
        if from != View::Account {
            self.came_from = Some(from).filter(|from| {
                matches!(from, View::Graph | View::Funds | View::Patterns | View::Screening | View::Cases)
            });
            self.back.clear();
        }
        self.back.pop_if(|place| place.entity == entity);
        let focus = if marked.is_some() { Pane::Statement } else { Pane::Overview };
        self.back.push(Place {
            entity,
            marked,
            focus,
            transfer: marked,
            counterparty: None,
            associate: None,
        });
        self.forward.clear();
        // One from an earlier visit may lack the marked transfer.
        self.sheet = Derived::default();
    }

    /// The one that is open.
    pub fn entity(&self) -> Option<EntityValue> {
        Some(self.back.last()?.entity.clone())
    }

    pub fn renumber(&mut self, renumbering: &Renumbering) {
        let transfer = |transfer: Option<TransferId>| renumbering.transfer(transfer?);
        for place in self.back.iter_mut().chain(&mut self.forward) {
            place.marked = transfer(place.marked);
            place.transfer = transfer(place.transfer);
            place.counterparty = place.counterparty.and_then(|party| renumbering.account(party));
            place.associate = place.associate.and_then(|(kind, first)| Some((kind, transfer(Some(first))?)));
        }
        if !renumbering.keeps_numbers() {
            self.sheet = Derived::default();
        }
    }

    /// The sheet of the open entity, in the chosen order.
    fn result(&self) -> Option<&anyhow::Result<Sheet>> {
        let place = self.back.last()?;
        self.sheet.result_if(|key| key.entity == place.entity && key.order == self.order)
    }

    fn sheet(&self) -> Option<&Sheet> {
        self.result()?.as_ref().ok()
    }

    fn focus(&self) -> Pane {
        self.back.last().map(|place| place.focus).unwrap_or_default()
    }

    fn set_focus(&mut self, focus: Pane) {
        self.back.last_mut().into_iter().for_each(|place| place.focus = focus);
    }

    /// Notes what the cursors are on.
    fn note_cursors(&mut self) -> Option<()> {
        let Sheet { statement, profile, .. } = self.sheet()?;
        let at = |pane: Pane| self.cursors[pane as usize].at;
        let transfer = statement.get(at(Pane::Statement)).copied();
        let counterparty = profile.counterparties.get(at(Pane::Counterparties)).map(|party| party.id);
        let associate = profile.associates.get(at(Pane::Associates)).map(|own| (own.kind, own.first));
        let place = self.back.last_mut()?;
        (place.transfer, place.counterparty, place.associate) = (transfer, counterparty, associate);
        Some(())
    }

    /// Moves the cursors to what was noted.
    fn restore_cursors(&mut self) -> Option<()> {
        let (Sheet { statement, profile, .. }, place) = self.sheet().zip(self.back.last())?;
        let rows = [
            place.transfer.and_then(|noted| statement.iter().position(|&own| own == noted)),
            place
                .counterparty
                .and_then(|noted| profile.counterparties.iter().position(|own| own.id == noted)),
            place
                .associate
                .and_then(|noted| profile.associates.iter().position(|own| (own.kind, own.first) == noted)),
        ];
        self.cursors.iter_mut().zip(rows).for_each(|(cursor, row)| cursor.at = row.unwrap_or(0));
        self.note_cursors()
    }

    fn reorder(&mut self, order: StatementOrder, is_reversed: bool) {
        self.order = (order, is_reversed);
        self.set_focus(Pane::Statement);
        self.back.last_mut().into_iter().for_each(|place| place.transfer = None);
    }

    fn next_pane(&mut self) -> Option<()> {
        let sheet = self.sheet()?;
        let later = Pane::ALL.into_iter().cycle().skip(self.focus() as usize + 1);
        let next = later.take(Pane::ALL.len()).find(|&pane| sheet.length(pane) > 0)?;
        self.set_focus(next);
        Some(())
    }

    fn open_row(&self, cx: &Context) -> Option<Message> {
        let place = self.back.last()?;
        if matches!(place.focus, Pane::Counterparties | Pane::Associates) {
            return self.entity_in_hand(cx).map(Message::OpenEntity);
        }
        let account = self.sheet()?.profile.account;
        let (other, _) = account::other_party(cx.data().any_ledger()?, account, place.transfer?);
        Some(Message::OpenAccount(other, place.transfer))
    }

    fn draw_tables(&self, cx: &Context, canvas: &mut Canvas, area: Rect, table: Table, sheet: &Sheet) {
        let (width, height) = (area.width, area.height);
        let parties =
            sheet.length(Pane::Counterparties).min(usize::from(height / 2).saturating_sub(3)) as u16;
        let (statement_width, parties_height) = match table.focus {
            _ if width >= ALL_FIT && sheet.profile.associates.is_empty() => (width / 7 * 4, height),
            _ if width >= ALL_FIT => (width * 6 / 11, parties + 3),
            Pane::Statement | Pane::Overview => (width, 0),
            Pane::Counterparties => (0, height),
            Pane::Associates => (0, 0),
        };
        let [left, right] =
            Layout::horizontal([Constraint::Length(statement_width), Constraint::Fill(1)]).areas(area);
        let [upper, lower] =
            Layout::vertical([Constraint::Length(parties_height), Constraint::Fill(1)]).areas(right);
        let marked = self.back.last().and_then(|place| place.marked);
        table.draw_statement(cx, canvas, left, &sheet.statement, self.order, marked);
        table.draw_counterparties(cx, canvas, upper);
        table.draw_associates(cx, canvas, lower);
    }
}

impl Component for AccountView {
    fn scopes(&self) -> Vec<Scope> {
        vec![Scope::Account, Scope::Alert]
    }

    fn act(&mut self, action: Action, cx: &Context) -> Option<Message> {
        let focus = self.focus();
        match action {
            Action::Cancel => return Some(Message::Show(self.came_from.unwrap_or(View::Queue))),
            Action::Back if self.back.len() == 1 => return self.act(Action::Cancel, cx),
            Action::Back => self.forward.extend(self.back.pop()),
            Action::Forward => self.back.extend(self.forward.pop()),
            Action::Open => return self.open_row(cx),
            Action::ShowInQueue => {
                let no_row =
                    || Message::Say("Select a transfer in the statement first; Tab goes there".to_owned());
                return Some(
                    self.node_in_hand(cx).map_or_else(no_row, |node| Message::VisitIn(View::Queue, node)),
                );
            }
            Action::ListInQueue => {
                let no_rows = || Message::Say("The queue has no rows for this".to_owned());
                return Some(self.sheet()?.profile.filter.clone().map_or_else(no_rows, Message::ListRows));
            }
            Action::NextPane => _ = self.next_pane(),
            Action::Sort => self.reorder(self.order.0.next(), false),
            Action::Reverse => self.reorder(self.order.0, !self.order.1),
            Action::Move(Motion::Down) if focus == Pane::Overview => self.set_focus(Pane::Statement),
            Action::Move(Motion::Up) if focus == Pane::Overview => {}
            Action::Move(motion) => {
                let pane = if focus == Pane::Overview { Pane::Statement } else { focus };
                let length = self.sheet()?.length(pane);
                self.set_focus(pane);
                self.cursors[pane as usize].go(motion, length);
                self.note_cursors();
            }
            Action::Point(scope, row) => {
                let pane = Pane::ALL.into_iter().find(|pane| pane.scope() == scope)?;
                self.set_focus(pane);
                if std::mem::replace(&mut self.cursors[pane as usize].at, row?) == row? && pane == focus {
                    return self.open_row(cx);
                }
                self.note_cursors();
            }
            _ => {}
        }
        None
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) {
        let Some(place) = self.back.last() else { return };
        let transfer = place.transfer;
        let key = SheetKey {
            entity: place.entity.clone(),
            order: self.order,
            revision: cx.revision,
            bins: self.bins.get(),
        };
        let has_arrived = self.sheet.want(key.clone(), jobs, || {
            with(cx.investigation, move |investigation| Sheet::new(investigation, &key))
        });
        let at = self.cursors[Pane::Statement as usize].at;
        if has_arrived || self.sheet().and_then(|sheet| sheet.statement.get(at).copied()) != transfer {
            self.restore_cursors();
        }
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let Some((place, ledger)) = self.back.last().zip(cx.data().any_ledger()) else { return };
        let sheet = self.sheet.latest_if(|key| key.entity == place.entity);
        let mut remarks = Vec::from_iter(overview::note(cx, &place.entity));
        remarks.extend(sheet.into_iter().flat_map(|sheet| sheet.remarks.iter().cloned()));
        let top_height = overview::height(cx, ledger, &place.entity, area.height) + remarks.len() as u16;
        let [top, below] =
            Layout::vertical([Constraint::Length(top_height), Constraint::Fill(1)]).areas(area);
        let account = sheet.and_then(|sheet| sheet.profile.account);
        let title = overview::title(cx, &place.entity, account, area.width.into());
        let inner = canvas.panel(top, title, Some(Pane::Overview.scope()), place.focus == Pane::Overview);
        self.bins.set(overview::bins(inner));
        let inner = canvas
            .lines(inner, remarks.iter().map(|text| Line::styled(printable(text).into_owned(), WARNING)));
        if let Some(Err(error)) = self.result() {
            canvas.placeholder(inner, &error.to_string());
        }
        let Some(sheet) = sheet else { return };
        let pointed_at = place.transfer.filter(|_| place.focus == Pane::Statement).or(place.marked);
        overview::draw(cx, canvas, inner, &sheet.profile, sheet.activity.as_ref(), pointed_at);
        let table = Table { ledger, profile: &sheet.profile, cursors: &self.cursors, focus: place.focus };
        self.draw_tables(cx, canvas, below, table, sheet);
    }

    fn is_in_flux(&self) -> bool {
        !self.back.is_empty() && self.result().is_none()
    }

    /// The account; or of another entity, the transfer or the sender under the cursor.
    fn members_in_hand(&self, _: &Context) -> Vec<LedgerItem> {
        let in_hand = |(sheet, place): (&Sheet, &Place)| match (sheet.profile.account, place.focus) {
            (Some(account), _) => Some(LedgerItem::Account(account)),
            (None, Pane::Statement) => place.transfer.map(LedgerItem::Transfer),
            (None, Pane::Counterparties) => place.counterparty.map(LedgerItem::Account),
            (None, _) => None,
        };
        Vec::from_iter(self.sheet().zip(self.back.last()).and_then(in_hand))
    }

    /// The open account where accounts are scored, and otherwise the row that the statement's cursor is on.
    fn node_in_hand(&self, cx: &Context) -> Option<Node> {
        let (sheet, place) = self.sheet().zip(self.back.last())?;
        let as_row = sheet.profile.account.filter(|_| cx.data().account_ledger().is_some());
        match place.focus {
            Pane::Statement | Pane::Overview if as_row.is_some() => as_row.map(AccountId::node),
            Pane::Statement => account::node_of(cx.investigation, sheet.profile.account, place.transfer?),
            _ => None,
        }
    }

    /// The one under the cursor in a table of entities, and otherwise the open one.
    fn entity_in_hand(&self, cx: &Context) -> Option<EntityValue> {
        let (sheet, ledger) = self.sheet().zip(cx.data().any_ledger())?;
        let at = self.cursors[self.focus() as usize].at;
        match self.focus() {
            Pane::Statement | Pane::Overview => self.entity(),
            Pane::Counterparties => {
                Some(EntityValue::of_account(ledger, sheet.profile.counterparties.get(at)?.id))
            }
            Pane::Associates => sheet.profile.entity_of(ledger, sheet.profile.associates.get(at)?),
        }
    }
}
