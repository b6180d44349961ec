//! Which account is open, how the user came to it, and the cursors of its two tables.

use std::cell::Cell;

use ratatui::layout::{Constraint, Layout, Rect};

use ratatui::text::Line;

use super::overview;
use super::tables::{self, Pane};
use crate::data::{AccountId, TransferId};
use crate::graph::Node;
use crate::investigate::account::{self, AccountSummary, Activity, StatementOrder};
use crate::investigate::ledger_item::LedgerItem;
use crate::session::Renumbering;
use crate::text::printable;
use crate::tui::action::{Action, Scope, View};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::Message;
use crate::tui::selection::{Revision, with};
use crate::tui::theme::WARNING;
use crate::tui::views::component::Component;
use crate::tui::widgets::Canvas;

/// From this width the statement and the counterparties stand side by side.
const BOTH_FIT: u16 = 130;

#[derive(Clone, Copy)]
struct AccountPosition {
    account: AccountId,
    /// The transfer that the user came by.
    marked: Option<TransferId>,
    /// Those under the two cursors, which stay there while rows arrive.
    transfer: Option<TransferId>,
    counterparty: Option<AccountId>,
}

struct AccountSheet {
    account: AccountSummary,
    statement: Vec<TransferId>,
    activity: Option<Activity>,
    /// What it shares with others, and its findings, in words.
    remarks: Vec<String>,
}

#[derive(Default)]
pub struct AccountView {
    /// The last is on screen.
    back: Vec<AccountPosition>,
    forward: Vec<AccountPosition>,
    came_from: Option<View>,
    order: StatementOrder,
    is_reversed: bool,
    is_on_counterparties: bool,
    statement_cursor: Cursor,
    counterparty_cursor: Cursor,
    sheet: Derived<(AccountId, Revision, StatementOrder, bool, usize), AccountSheet>,
    /// As many as fitted when last drawn.
    bins: Cell<usize>,
}

impl AccountView {
    /// `from` is the view on screen, to which Back returns.
    pub fn open(&mut self, account: AccountId, marked: Option<TransferId>, from: View) {
        if from != View::Account {
            self.came_from = Some(from)
                .filter(|from| matches!(from, View::Funds | View::Patterns | View::Screening | View::Cases));
            self.back.clear();
        }
        self.back.pop_if(|place| place.account == account);
        self.back.push(AccountPosition { account, marked, transfer: marked, counterparty: None });
        self.forward.clear();
        // One from an earlier visit may lack the marked transfer.
        self.sheet = Derived::default();
        self.is_on_counterparties = false;
    }

    pub fn has_account(&self) -> bool {
        !self.back.is_empty()
    }

    pub fn renumber(&mut self, renumbering: &Renumbering) {
        let transfer = |transfer: Option<TransferId>| renumbering.transfer(transfer?);
        let place = |place: AccountPosition| {
            let counterparty = place.counterparty.and_then(|party| renumbering.account(party));
            let account = renumbering.account(place.account)?;
            Some(AccountPosition {
                account,
                marked: transfer(place.marked),
                transfer: transfer(place.transfer),
                counterparty,
            })
        };
        self.back = self.back.drain(..).filter_map(place).collect();
        self.forward.clear();
        if !renumbering.keeps_numbers() {
            self.sheet = Derived::default();
        }
    }

    fn sheet(&self) -> Option<&AccountSheet> {
        let place = self.back.last()?;
        self.sheet.latest_if(|&(account, _, order, is_reversed, _)| {
            (account, order, is_reversed) == (place.account, self.order, self.is_reversed)
        })
    }

    /// Notes what the cursors are on, or else moves them to what was noted.
    fn settle_cursors(&mut self, have_moved: bool) -> Option<()> {
        let sheet = self.sheet()?;
        let place = *self.back.last()?;
        let parties = &sheet.account.counterparties;
        let (transfer_row, party_row) = match have_moved {
            true => (self.statement_cursor.at, self.counterparty_cursor.at),
            false => (
                sheet.statement.iter().position(|&own| Some(own) == place.transfer).unwrap_or(0),
                parties.iter().position(|party| Some(party.id) == place.counterparty).unwrap_or(0),
            ),
        };
        let transfer = sheet.statement.get(transfer_row).copied();
        let counterparty = parties.get(party_row).map(|party| party.id);
        *self.back.last_mut()? = AccountPosition { transfer, counterparty, ..place };
        self.statement_cursor.at = transfer_row;
        self.counterparty_cursor.at = party_row;
        Some(())
    }

    fn cursor(&mut self) -> &mut Cursor {
        if self.is_on_counterparties { &mut self.counterparty_cursor } else { &mut self.statement_cursor }
    }

    fn reorder(&mut self, order: StatementOrder, is_reversed: bool) {
        self.order = order;
        self.is_reversed = is_reversed;
        self.is_on_counterparties = false;
        self.back.last_mut().into_iter().for_each(|place| place.transfer = None);
    }

    fn open_counterparty(&self, cx: &Context) -> Option<Message> {
        let place = self.back.last()?;
        if self.is_on_counterparties {
            return Some(Message::OpenAccount(place.counterparty?, None));
        }
        let (other, _) = cx.data().any_ledger()?.counterparty(place.account, place.transfer?);
        Some(Message::OpenAccount(other, place.transfer))
    }
}

impl Component for AccountView {
    fn scopes(&self) -> Vec<Scope> {
        vec![Scope::Account, Scope::Alert]
    }

    fn act(&mut self, action: Action, cx: &Context) -> Option<Message> {
        match action {
            Action::Cancel => return Some(Message::Show(self.came_from.unwrap_or(View::Queue))),
            Action::Back if self.back.len() == 1 => return self.act(Action::Cancel, cx),
            Action::Back => self.forward.extend(self.back.pop()),
            Action::Forward => self.back.extend(self.forward.pop()),
            Action::Open => return self.open_counterparty(cx),
            Action::ShowInQueue => {
                let no_row =
                    || Message::Say("Select a transfer in the statement first; Tab goes there".to_owned());
                return Some(
                    self.node_in_hand(cx).map_or_else(no_row, |node| Message::VisitIn(View::Queue, node)),
                );
            }
            Action::NextPane => self.is_on_counterparties = !self.is_on_counterparties,
            Action::Sort => self.reorder(self.order.next(), false),
            Action::Reverse => self.reorder(self.order, !self.is_reversed),
            Action::Move(motion) => {
                let sheet = self.sheet()?;
                let length = if self.is_on_counterparties {
                    sheet.account.counterparties.len()
                } else {
                    sheet.statement.len()
                };
                self.cursor().go(motion, length);
                self.settle_cursors(true);
            }
            Action::Point(pane, row) => {
                let had_focus =
                    std::mem::replace(&mut self.is_on_counterparties, pane == tables::COUNTERPARTIES)
                        == self.is_on_counterparties;
                if std::mem::replace(&mut self.cursor().at, row?) == row? && had_focus {
                    return self.open_counterparty(cx);
                }
                self.settle_cursors(true);
            }
            _ => {}
        }
        None
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) {
        let Some(&AccountPosition { account: id, transfer, .. }) = self.back.last() else { return };
        let order = self.order;
        let is_reversed = self.is_reversed;
        let bins = self.bins.get();
        let has_arrived = self.sheet.want((id, cx.revision, order, is_reversed, bins), jobs, || {
            with(cx.investigation, move |investigation| {
                let ledger =
                    anyhow::Context::context(investigation.data().any_ledger(), "the data has no accounts")?;
                Ok(AccountSheet {
                    account: AccountSummary::new(investigation, ledger, id),
                    statement: account::statement(investigation, ledger, id, order, is_reversed),
                    activity: Activity::new(investigation, ledger, id, bins, None),
                    remarks: overview::remarks(investigation, ledger, id),
                })
            })
        });
        let under_cursor =
            self.sheet().and_then(|sheet| sheet.statement.get(self.statement_cursor.at).copied());
        if has_arrived || under_cursor != transfer {
            self.settle_cursors(false);
        }
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let Some((place, ledger)) = self.back.last().zip(cx.data().any_ledger()) else { return };
        let sheet = self.sheet.latest_if(|(account, ..)| *account == place.account);
        let remarks = sheet.map_or(&[][..], |sheet| &sheet.remarks);
        let top_height = overview::height(cx, ledger, area.height) + remarks.len() as u16;
        let [top, below] =
            Layout::vertical([Constraint::Length(top_height), Constraint::Fill(1)]).areas(area);
        let inner =
            canvas.panel(top, overview::title(cx, ledger, place.account, area.width.into()), None, false);
        self.bins.set(overview::bins(inner));
        let inner = canvas
            .lines(inner, remarks.iter().map(|text| Line::styled(printable(text).into_owned(), WARNING)));
        let Some(sheet) = sheet else { return };
        let pointed_at = place.transfer.filter(|_| !self.is_on_counterparties).or(place.marked);
        overview::draw(cx, canvas, inner, &sheet.account, sheet.activity.as_ref(), pointed_at);

        let statement_width = match (area.width >= BOTH_FIT, self.is_on_counterparties) {
            (true, _) => area.width / 7 * 4,
            (false, false) => area.width,
            (false, true) => 0,
        };
        let [left, right] =
            Layout::horizontal([Constraint::Length(statement_width), Constraint::Fill(1)]).areas(below);
        let statement = Pane {
            ledger,
            account: &sheet.account,
            cursor: &self.statement_cursor,
            focused: !self.is_on_counterparties,
        };
        statement.draw_statement(
            cx,
            canvas,
            left,
            &sheet.statement,
            (self.order, self.is_reversed),
            place.marked,
        );
        let counterparties =
            Pane { cursor: &self.counterparty_cursor, focused: self.is_on_counterparties, ..statement };
        counterparties.draw_counterparties(cx, canvas, right);
    }

    fn members_in_hand(&self, _: &Context) -> Vec<LedgerItem> {
        Vec::from_iter(self.back.last().map(|place| LedgerItem::Account(place.account)))
    }

    /// The account where accounts are scored, and otherwise the transfer under the cursor.
    fn node_in_hand(&self, cx: &Context) -> Option<Node> {
        let place = self.back.last()?;
        let transfer =
            place.transfer.filter(|_| cx.data().transfer_ledger().is_some() && !self.is_on_counterparties);
        cx.data().account_ledger().map(|_| place.account.node()).or(transfer.map(TransferId::node))
    }
}
