//! Which funds are followed, which branches are open, and the two cursors.

use std::sync::Arc;

use hashbrown::HashSet;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::lines::FundsLines;
use super::picture::{FundsPicture, Shown};
use crate::data::AccountId;
use crate::investigate::funds::{Branch, Destination, Funds, FundsRequest};
use crate::investigate::ledger_item::LedgerItem;
use crate::investigate::signals::looks_like_service;
use crate::session::Renumbering;
use crate::text::{count, counted, money, printable};
use crate::tui::action::{Action, Scope, View};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::{Message, PromptPurpose};
use crate::tui::selection::{Revision, with};
use crate::tui::theme::{FAINT, STRONG};
use crate::tui::views::component::Component;
use crate::tui::widgets::Canvas;
use crate::workspace::cases::{CaseChange, Evidence, FundsMethod};

/// At first, the routes to so many of the largest places are open, and to the largest service.
const OPEN_PLACES: usize = 3;
/// Whether an account behaves like a service is asked of those that got at least this share.
const NOTABLE: f64 = 0.001;
const BOTH_FIT: u16 = 130;
/// From this height, the open branches are also drawn.
const PICTURE_FITS: u16 = 36;
/// The names by which a click tells the two panes apart.
const FLOW: Scope = Scope::Funds;
const PLACES: Scope = Scope::Details;

struct FollowedFunds {
    by_currency: Vec<(Arc<Funds>, Vec<Destination>)>,
    like_services: HashSet<AccountId>,
}

#[derive(Default)]
pub struct FundsView {
    /// The last is on screen, and Esc returns to the one before.
    starts: Vec<FundsRequest>,
    came_from: Option<View>,
    followed: Derived<(FundsRequest, Revision), FollowedFunds>,
    /// What `open`, `branches` and the cursors belong to.
    laid_out: Option<Shown>,
    currency: usize,
    open: HashSet<AccountId>,
    branches: Vec<Branch>,
    /// The services whose wallets are listed, by their largest.
    unfolded: HashSet<AccountId>,
    /// Each is the place of a destination, and perhaps that of one of its wallets.
    place_rows: Vec<(usize, Option<usize>)>,
    is_on_places: bool,
    flow_cursor: Cursor,
    place_cursor: Cursor,
    picture: FundsPicture,
}

impl FundsView {
    pub fn open(&mut self, request: FundsRequest, came_from: View) {
        if came_from != View::Funds {
            self.starts.clear();
            self.came_from = Some(came_from);
        }
        self.starts.push(request);
        self.currency = 0;
    }

    pub fn has_start(&self) -> bool {
        !self.starts.is_empty()
    }

    pub fn renumber(&mut self, renumbering: &Renumbering) {
        if renumbering.keeps_numbers() {
            return;
        }
        let source = |&source: &LedgerItem| match source {
            LedgerItem::Account(account) => renumbering.account(account).map(LedgerItem::Account),
            LedgerItem::Transfer(transfer) => renumbering.transfer(transfer).map(LedgerItem::Transfer),
            LedgerItem::Row(_) => None,
        };
        let start = |request: FundsRequest| {
            let sources = Vec::from_iter(request.sources.iter().filter_map(source));
            (!sources.is_empty()).then_some(FundsRequest { sources, ..request })
        };
        *self = Self { starts: self.starts.drain(..).filter_map(start).collect(), ..Self::default() };
    }

    fn request(&self) -> Option<&FundsRequest> {
        self.starts.last()
    }

    fn followed(&self) -> Option<&FollowedFunds> {
        self.followed.latest_if(|(request, _)| Some(request) == self.request())
    }

    fn funds(&self) -> Option<&Arc<Funds>> {
        Some(&self.followed()?.by_currency.get(self.currency)?.0)
    }

    fn destinations(&self) -> &[Destination] {
        self.followed().and_then(|followed| followed.by_currency.get(self.currency)).map_or(&[], |own| &own.1)
    }

    fn list_places(&mut self) {
        let rows = |(place, own): (usize, &Destination)| {
            let wallets = if self.unfolded.contains(&own.account()) { own.places.len() } else { 0 };
            [(place, None)].into_iter().chain((0..wallets).map(move |wallet| (place, Some(wallet))))
        };
        self.place_rows = self.destinations().iter().enumerate().flat_map(rows).collect();
        self.place_cursor.at = self.place_cursor.at.min(self.place_rows.len().saturating_sub(1));
    }

    /// Lists or hides a service's wallets, or finds an account in the flow.
    fn open_place(&mut self) -> Option<()> {
        let &(place, wallet) = self.place_rows.get(self.place_cursor.at)?;
        let account = self.account_in_hand()?;
        if wallet.is_some() || self.destinations().get(place)?.places.len() == 1 {
            return self.reveal(account);
        }
        if !self.unfolded.remove(&account) {
            self.unfolded.insert(account);
        }
        self.list_places();
        Some(())
    }

    fn account_in_hand(&self) -> Option<AccountId> {
        if self.is_on_places {
            let &(place, wallet) = self.place_rows.get(self.place_cursor.at)?;
            Some(self.destinations().get(place)?.places.get(wallet.unwrap_or(0))?.account)
        } else {
            self.branches.get(self.flow_cursor.at).map(|branch| branch.account)
        }
    }

    /// The cursor goes to this link, if it is listed.
    fn list_branches(&mut self, pointed_at: Option<(Option<AccountId>, AccountId)>) {
        self.branches = self
            .funds()
            .map(|funds| funds.branches(|link| self.open.contains(&link.from)))
            .unwrap_or_default();
        let row = self.branches.iter().position(|branch| Some(link_of(branch)) == pointed_at);
        self.flow_cursor.at = row.unwrap_or(self.flow_cursor.at).min(self.branches.len().saturating_sub(1));
    }

    fn toggle(&mut self, branch: Branch) {
        if !self.open.remove(&branch.account) {
            self.open.insert(branch.account);
        }
        self.list_branches(Some(link_of(&branch)));
    }

    /// Opens the main route to an account, and puts the cursor on it.
    fn reveal(&mut self, account: AccountId) -> Option<()> {
        let funds = self.funds()?;
        let parent = funds.path_in_tree(account).into_iter().rev().nth(1);
        let on_route = funds.on_routes_to([account]);
        self.open.extend(on_route.into_iter().filter(|&other| other != account));
        self.list_branches(Some((parent, account)));
        self.is_on_places = false;
        Some(())
    }

    fn act_on_flow(&mut self, action: Action) -> Option<()> {
        let branch = *self.branches.get(self.flow_cursor.at)?;
        let is_open = branch.has_branches && self.open.contains(&branch.account);
        match action {
            Action::Move(motion) => self.flow_cursor.go(motion, self.branches.len()),
            Action::Open | Action::Right if !branch.is_main => self.reveal(branch.account)?,
            Action::Right if is_open => self.flow_cursor.at += 1,
            Action::Open | Action::Right if branch.has_branches => self.toggle(branch),
            Action::Left if is_open => self.toggle(branch),
            Action::Left => {
                self.flow_cursor.at = self.branches[..self.flow_cursor.at]
                    .iter()
                    .rposition(|above| above.depth < branch.depth)?
            }
            _ => {}
        }
        Some(())
    }

    /// The traces and their period, and forwards the accounts on the route to the cursor that are no services.
    fn case_changes(&self, cx: &Context) -> Option<Vec<CaseChange>> {
        let request = self.request()?;
        let route = self.account_in_hand().zip(self.funds()).map(|(account, funds)| funds.route_to(account));
        let chain = route.into_iter().flatten().skip(1);
        let chain =
            chain.filter(|&account| !request.is_backward && cx.investigation.service_of(account).is_none());
        let members = request.sources.iter().copied().chain(chain.map(LedgerItem::Account));
        let items =
            members.map(|member| Evidence::of(cx.data(), member)).chain(Evidence::traces(cx.data(), request));
        let period = request.period.map(|period| CaseChange::Period(Some(period)));
        Some([CaseChange::Add(items.collect())].into_iter().chain(period).collect())
    }
}

fn link_of(branch: &Branch) -> (Option<AccountId>, AccountId) {
    (branch.link.map(|link| link.from), branch.account)
}

impl Component for FundsView {
    fn scopes(&self) -> Vec<Scope> {
        vec![Scope::Funds]
    }

    fn is_in_flux(&self) -> bool {
        self.has_start() && self.followed.result_if(|(request, _)| Some(request) == self.request()).is_none()
    }

    fn act(&mut self, action: Action, cx: &Context) -> Option<Message> {
        let request = self.starts.last_mut()?;
        match action {
            Action::TurnAround => {
                request.is_backward = !request.is_backward;
                self.currency = 0;
            }
            Action::NextMethod if request.method == FundsMethod::Fifo => {
                request.method = FundsMethod::Proportional
            }
            Action::NextMethod => request.method = FundsMethod::Fifo,
            Action::FollowFunds => {
                let FundsRequest { method, is_backward, period, .. } = *request;
                let of_account = FundsRequest::new([LedgerItem::Account(self.account_in_hand()?)]);
                return Some(Message::FollowFunds(FundsRequest {
                    method,
                    is_backward,
                    period,
                    ..of_account
                }));
            }
            Action::AddSources => {
                return Some(Message::Ask(PromptPurpose::FundsSources(request.clone()), String::new()));
            }
            Action::ChoosePeriod => {
                let text = request.period.map(|period| period.to_string()).unwrap_or_default();
                return Some(Message::Ask(PromptPurpose::FundsPeriod(request.clone()), text));
            }
            Action::Cancel if self.starts.len() > 1 => {
                self.starts.pop();
                self.currency = 0;
            }
            Action::Cancel => return Some(Message::Show(self.came_from.unwrap_or(View::Queue))),
            Action::NextRelation => {
                self.currency = (self.currency + 1) % self.followed()?.by_currency.len().max(1)
            }
            Action::NextPane => self.is_on_places = !self.is_on_places,
            Action::OpenSender => return Some(Message::OpenAccount(self.account_in_hand()?, None)),
            Action::Copy => {
                return Some(Message::Copy(
                    LedgerItem::Account(self.account_in_hand()?).id(cx.data()).to_owned(),
                ));
            }
            Action::AddToCase => return self.case_changes(cx).map(Message::ChangeSomeCase),
            Action::Point(pane, row) => {
                self.is_on_places = pane == PLACES;
                let cursor = if self.is_on_places { &mut self.place_cursor } else { &mut self.flow_cursor };
                return (std::mem::replace(&mut cursor.at, row?) == row?)
                    .then_some(Message::Act(Action::Open));
            }
            Action::Move(motion) if self.is_on_places => self.place_cursor.go(motion, self.place_rows.len()),
            Action::Open if self.is_on_places => self.open_place()?,
            _ if self.is_on_places => {}
            _ => self.act_on_flow(action)?,
        }
        None
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) {
        let Some(request) = self.request().cloned() else { return };
        let has_arrived = self.followed.want((request.clone(), cx.revision), jobs, || {
            let request = request.clone();
            with(cx.investigation, move |investigation| {
                let ledger = request.ledger(investigation.data())?;
                let by_currency = request.follow(investigation, ledger);
                let notable = by_currency
                    .iter()
                    .flat_map(|funds| funds.links.iter().filter(|link| link.amount >= NOTABLE * funds.total));
                let mut like_services: HashSet<AccountId> = notable.map(|link| link.to).collect();
                like_services.retain(|&account| {
                    investigation.service_of(account).is_none()
                        && looks_like_service(investigation, ledger, account)
                });
                let with_destinations = |funds: Funds| {
                    let destinations = funds.destinations(investigation);
                    (Arc::new(funds), destinations)
                };
                Ok(FollowedFunds {
                    by_currency: by_currency.into_iter().map(with_destinations).collect(),
                    like_services,
                })
            })
        });
        let shown = Some((request, self.currency));
        if let Some(funds) = self.funds().filter(|_| self.laid_out != shown) {
            let service =
                self.destinations().iter().find(|own| own.service.is_some()).map(|own| &own.places[0]);
            let places = funds.places.iter().take(OPEN_PLACES).chain(service);
            let routes = places.flat_map(|place| funds.path_in_tree(place.account).into_iter().rev().skip(1));
            self.open = routes
                .chain(funds.roots.iter().copied().filter(|_| funds.roots.len() <= OPEN_PLACES))
                .collect();
            self.laid_out = shown;
            self.flow_cursor.at = 0;
            self.place_cursor.at = 0;
            self.list_branches(None);
            self.list_places();
        } else if has_arrived || self.funds().is_none() {
            self.list_branches(self.branches.get(self.flow_cursor.at).map(link_of));
            self.list_places();
            self.laid_out.take_if(|laid_out| Some(&*laid_out) != shown.as_ref());
        }
        if let Some((shown, funds)) = self.laid_out.clone().zip(self.funds().cloned()) {
            self.picture.update(cx, jobs, shown, funds, &self.branches);
        }
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let (Some(request), Some(ledger)) = (self.starts.last(), cx.data().any_ledger()) else {
            return;
        };
        let start = match request.sources[..] {
            [LedgerItem::Account(account)] => cx.account(ledger, account, 20),
            [other] => cx.ids.short(other.id(cx.data()), 20),
            _ => counted(
                request.sources.len(),
                if request.accounts().next().is_some() { "source" } else { "transfer" },
            ),
        };
        let period = request.period.map(|period| format!(" · {period}")).unwrap_or_default();
        let total = self
            .funds()
            .map(|funds| format!("{} ", printable(&money(funds.total, &funds.currency))))
            .unwrap_or_default();
        let title = format!("{total}{} {start}", if request.is_backward { "to" } else { "from" });
        let currencies =
            self.followed().map(|followed| followed.by_currency.len()).filter(|&currencies| currencies > 1);
        let more = currencies
            .map(|currencies| format!(" · r: currency {} of {currencies}", self.currency + 1))
            .unwrap_or_default();
        let title = Line::from(vec![
            Span::styled(title, STRONG),
            Span::styled(format!(" · {}{period}{more}", request.method.name()), FAINT),
        ]);
        let picture_height = if area.height >= PICTURE_FITS { area.height * 2 / 5 } else { 0 };
        let [picture, area] =
            Layout::vertical([Constraint::Length(picture_height), Constraint::Fill(1)]).areas(area);
        self.picture.draw(cx, canvas, picture, ledger, self.laid_out.as_ref(), self.account_in_hand());
        let [left, right] = match area.width {
            BOTH_FIT.. => Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]).areas(area),
            _ => Layout::vertical([
                Constraint::Fill(if self.is_on_places { 1 } else { 2 }),
                Constraint::Fill(1),
            ])
            .areas(area),
        };
        let flow = canvas.panel(left, title, Some(FLOW), !self.is_on_places);
        let heading = if request.is_backward { "Where it came from" } else { "Where it came to rest" };
        let places = canvas.panel(right, Line::styled(heading, STRONG), Some(PLACES), self.is_on_places);
        let Some((followed, funds)) = self.followed().zip(self.funds()) else {
            let nothing = if request.is_backward {
                "It has received nothing. d follows what it sent."
            } else {
                "It has sent nothing. d follows what it received."
            };
            return canvas
                .placeholder(flow, if self.followed().is_some() { nothing } else { "Following the money…" });
        };
        let lines = FundsLines {
            cx,
            ledger,
            funds,
            like_services: &followed.like_services,
            is_backward: request.is_backward,
        };
        let flow = canvas.lines(flow, [lines.outcome(self.destinations())]);
        canvas.list(flow, FLOW, &self.flow_cursor, self.branches.len(), !self.is_on_places, |row| {
            lines.branch(
                &self.branches[row],
                self.open.contains(&self.branches[row].account),
                flow.width.into(),
            )
        });
        canvas.list(places, PLACES, &self.place_cursor, self.place_rows.len(), self.is_on_places, |row| {
            let (place, wallet) = self.place_rows[row];
            let line = |own| lines.place(own, wallet, places.width.into());
            self.destinations().get(place).map(line).unwrap_or_default()
        });
        canvas
            .footnote(left, self.account_in_hand().map(|account| lines.caption(account)).unwrap_or_default());
        canvas.footnote(
            right,
            Line::styled(
                format!("{}/{}", count(self.place_cursor.at + 1), count(self.place_rows.len())),
                FAINT,
            ),
        );
    }
}
