//! Which case and which of its items is chosen, and the keys that change them.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use strum::VariantArray;

use super::lines;
use crate::graph::Node;
use crate::investigate::cases::{Case, CaseItem};
use crate::investigate::funds::{FundsRequest, Service};
use crate::investigate::ledger_item::LedgerItem;
use crate::investigate::report::{CaseFacts, narrative_of};
use crate::text::{counted, cut};
use crate::tui::CaseText;
use crate::tui::action::{Action, Scope, View};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::{Edit, Message, PromptPurpose};
use crate::tui::overlays::prompt::free_name;
use crate::tui::selection::{Revision, with};
use crate::tui::theme::{FAINT, PLAIN, STRONG, WARNING};
use crate::tui::views::component::Component;
use crate::tui::widgets::{Canvas, paragraph};
use crate::workspace::cases::{CaseChange, CaseStatus, Evidence};

/// The names by which a click tells the two panes apart.
const CASES: Scope = Scope::Cases;
const ITEMS: Scope = Scope::Details;

#[derive(Default)]
pub struct CasesView {
    case_cursor: Cursor,
    /// Over the items, and then the alerts that have joined.
    item_cursor: Cursor,
    is_on_items: bool,
    alerts: Derived<(u32, Revision), Vec<Node>>,
    money: Derived<(u32, Revision), CaseMoney>,
}

/// What the report will say.
#[derive(Default)]
struct CaseMoney {
    narrative: String,
    services: Vec<Service>,
}

fn ask_for_file(case: &Case, service: Option<&Service>) -> Message {
    let name = service.map(|service| service.name.clone());
    let stem =
        format!("case-{}{}", case.number, name.as_ref().map(|name| format!("-{name}")).unwrap_or_default());
    Message::Ask(PromptPurpose::CaseReport(case.number, name), free_name(&stem, "html"))
}

fn change(case: &Case, change: CaseChange) -> Message {
    Message::Edit(Edit::Case(Some(case.number), vec![change]))
}

fn asks_for_change(action: Action) -> bool {
    use Action::*;
    matches!(
        action,
        Note | NoteInEditor | EditNarrative | Rename | Assign | AddSources | ChoosePeriod | GatherVictims
    )
}

impl CasesView {
    pub fn show(&mut self, case: u32) {
        if std::mem::replace(&mut self.case_cursor.at, case as usize - 1) != case as usize - 1 {
            self.item_cursor.at = 0;
        }
    }

    pub fn forget_nodes(&mut self) {
        self.alerts = Derived::default();
    }

    fn case<'a>(&self, cx: &Context<'a>) -> Option<&'a Case> {
        cx.investigation.cases.all.get(self.case_cursor.at)
    }

    fn alerts(&self, case: &Case) -> &[Node] {
        self.alerts.latest_if(|(number, _)| *number == case.number).map_or(&[], Vec::as_slice)
    }

    fn money(&self, case: &Case) -> Option<&CaseMoney> {
        self.money.latest_if(|(number, _)| *number == case.number)
    }

    /// Keys that are about the report's facts, which must be those of the case as it is now.
    fn act_on_money(&self, action: Action, cx: &Context, case: &Case) -> Message {
        let Some(money) =
            self.money.result_if(|key| *key == (case.number, cx.revision)).and_then(|own| own.as_ref().ok())
        else {
            return Message::Say("The case's money is still being followed".to_owned());
        };
        let choice = |service: &Service| {
            (format!("{} ({})", service.name, service.kind.name()), ask_for_file(case, Some(service)))
        };
        match action {
            Action::EditNarrative => {
                Message::RunEditor(case.number, CaseText::Narrative(money.narrative.clone()))
            }
            _ if money.services.is_empty() => {
                Message::Say("The case's money has reached no known service".to_owned())
            }
            _ => Message::Choose("Write the pages for", money.services.iter().map(choice).collect()),
        }
    }

    fn item<'a>(&self, case: &'a Case) -> Option<&'a CaseItem> {
        case.items.get(self.item_cursor.at).filter(|_| self.is_on_items)
    }

    fn open_item(&self, cx: &Context, case: &Case) -> Option<Message> {
        let Some(own) = self.item(case) else {
            return self
                .alerts(case)
                .get(self.item_cursor.at - case.items.len())
                .map(|&node| Message::VisitIn(View::Queue, node));
        };
        let member = *own.members.first()?;
        Some(match (&own.item, member) {
            (&Evidence::Trace { method, is_backward, .. }, from) => Message::FollowFunds(FundsRequest {
                method,
                is_backward,
                period: case.period,
                ..FundsRequest::new([from])
            }),
            (_, LedgerItem::Account(account)) => Message::VisitAccount(account),
            (Evidence::Transfer(_), _) if cx.data().transfer_ledger().is_some() => {
                Message::VisitIn(View::Queue, member.node(cx.data())?)
            }
            (_, LedgerItem::Transfer(transfer)) => {
                Message::OpenAccount(cx.data().any_ledger()?.parties(transfer).1, Some(transfer))
            }
            (_, LedgerItem::Row(node)) => Message::VisitIn(View::Queue, node),
        })
    }

    fn gather_victims(&self, cx: &Context, case: &Case) -> Option<Message> {
        let under_cursor = self.item(case).and_then(|own| {
            if let [LedgerItem::Account(account)] = own.members[..] { Some(account) } else { None }
        });
        let Some(paid) = under_cursor.or(case.suspects().first().copied()) else {
            return Some(Message::Say("The case has no account yet".to_owned()));
        };
        let victims = case.payers_as_victims(cx.investigation, &[paid], case.period);
        let name = cx.account(cx.data().any_ledger()?, paid, 24);
        Some(match victims.len() {
            0 => Message::Say(format!(
                "All who paid {name} are in the case already, or are services or known fraud"
            )),
            number => {
                let question = format!(
                    "Add the {} that paid {name} as victims? Services and known fraud are left out.",
                    counted(number, "account")
                );
                Message::Confirm(question, Box::new(change(case, CaseChange::Add(victims))))
            }
        })
    }

    fn act_on_case(&mut self, action: Action, cx: &Context, case: &Case) -> Option<Message> {
        let length = case.items.len() + self.alerts(case).len();
        // The refusal must come before anything is typed.
        if let Err(refusal) = case.status.admit(case.number, &[])
            && asks_for_change(action)
        {
            return Some(Message::Warn(refusal.to_string()));
        }
        match action {
            Action::Move(motion) if self.is_on_items => self.item_cursor.go(motion, length),
            Action::Move(motion) => {
                self.case_cursor.go(motion, cx.investigation.cases.all.len());
                self.item_cursor.at = 0;
            }
            Action::Point(pane, row) => {
                self.is_on_items = pane == ITEMS;
                *if self.is_on_items { &mut self.item_cursor.at } else { &mut self.case_cursor.at } = row?;
            }
            Action::Open if self.is_on_items => return self.open_item(cx, case),
            Action::Open | Action::NextPane => self.is_on_items = !self.is_on_items,
            Action::Report => return Some(ask_for_file(case, None)),
            Action::ReportForService | Action::EditNarrative => {
                return Some(self.act_on_money(action, cx, case));
            }
            Action::AddSources => {
                return Some(Message::Ask(PromptPurpose::CaseTraces(case.number), String::new()));
            }
            Action::ChoosePeriod => {
                let text = case.period.map(|period| period.to_string()).unwrap_or_default();
                return Some(Message::Ask(PromptPurpose::CasePeriod(case.number), text));
            }
            Action::Note => return Some(Message::Ask(PromptPurpose::CaseNote(case.number), String::new())),
            Action::NoteInEditor => return Some(Message::RunEditor(case.number, CaseText::Note)),
            Action::Rename => {
                return Some(Message::Ask(PromptPurpose::CaseTitle(case.number), case.title.clone()));
            }
            Action::Assign => {
                return Some(Message::Ask(PromptPurpose::CaseAssignee(case.number), case.assignee.clone()));
            }
            Action::SetStatus => {
                let choice = |&status: &CaseStatus| {
                    (status.name().to_owned(), change(case, CaseChange::Status(status)))
                };
                return Some(Message::Choose("Status", CaseStatus::VARIANTS.iter().map(choice).collect()));
            }
            Action::GatherVictims => return self.gather_victims(cx, case),
            Action::FollowFunds => {
                let of_item = |own: &CaseItem| FundsRequest {
                    period: case.period,
                    ..FundsRequest::new(own.members.clone())
                };
                let request =
                    self.item(case).map_or_else(|| case.funds_requests(cx.investigation).0, of_item);
                return (!request.sources.is_empty()).then_some(Message::FollowFunds(request));
            }
            Action::Delete | Action::ToggleVictim if !self.is_on_items => {
                return Some(Message::Say("Tab moves to the items".to_owned()));
            }
            Action::Delete => {
                return Some(change(case, CaseChange::Remove(vec![self.item(case)?.item.clone()])));
            }
            Action::ToggleVictim => {
                let other = match self.item(case)?.item.clone() {
                    Evidence::Account { id } => Evidence::Victim { id },
                    Evidence::Victim { id } => Evidence::Account { id },
                    _ => return None,
                };
                return Some(change(case, CaseChange::Add(vec![other])));
            }
            _ => {}
        }
        None
    }
}

impl Component for CasesView {
    fn scopes(&self) -> Vec<Scope> {
        vec![Scope::Cases]
    }

    fn act(&mut self, action: Action, cx: &Context) -> Option<Message> {
        match action {
            Action::NewCase => Some(Message::Ask(PromptPurpose::NewCase(Vec::new()), String::new())),
            Action::Cancel => (!std::mem::take(&mut self.is_on_items)).then_some(Message::Show(View::Queue)),
            _ => self.act_on_case(action, cx, self.case(cx)?),
        }
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) {
        let Some(case) = self.case(cx) else { return };
        let number = case.number;
        self.alerts.want((number, cx.revision), jobs, || {
            with(cx.investigation, move |investigation| {
                Ok(investigation.cases.get(number)?.joined_alerts(investigation))
            })
        });
        self.money.want((number, cx.revision), jobs, || {
            with(cx.investigation, move |investigation| {
                let case = investigation.cases.get(number)?;
                let facts = CaseFacts::new(investigation, case);
                let services = facts.as_ref().map(CaseFacts::services).unwrap_or_default();
                Ok(CaseMoney { narrative: narrative_of(case, facts.as_ref()), services })
            })
        });
        self.item_cursor.at =
            self.item_cursor.at.min((case.items.len() + self.alerts(case).len()).saturating_sub(1));
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect) {
        let cases = &cx.investigation.cases.all;
        let [list, rest] = match area.width {
            110.. => Layout::horizontal([Constraint::Length(44), Constraint::Fill(1)]).areas(area),
            _ => Layout::vertical([
                Constraint::Length(cases.len().clamp(1, 4) as u16 + 2),
                Constraint::Fill(1),
            ])
            .areas(area),
        };
        let inner = canvas.panel(
            list,
            Line::styled(counted(cases.len(), "case"), STRONG),
            Some(CASES),
            !self.is_on_items,
        );
        canvas.list(inner, CASES, &self.case_cursor, cases.len(), !self.is_on_items, |row| {
            lines::case_line(&cases[row], inner.width.into())
        });
        let Some(case) = self.case(cx) else {
            let inner = canvas.panel(rest, Line::default(), None, false);
            return canvas.placeholder(inner, "There is no case yet. @ adds an alert, an account, a finding or a trace to one, and N opens an empty one.");
        };
        let text = self.money(case).map_or("", |money| &money.narrative);
        let text = Vec::from_iter(paragraph(text, rest.width.saturating_sub(4).into(), PLAIN));
        let height =
            if text.is_empty() { 0 } else { (text.len() + 2).min(usize::from(rest.height) / 3) as u16 };
        let [items, narrative, history] =
            Layout::vertical([Constraint::Fill(2), Constraint::Length(height), Constraint::Fill(1)])
                .areas(rest);
        let origin = match case.narrative() {
            None => Span::styled(" · drafted from the facts", FAINT),
            Some(own) if own.is_outdated => {
                Span::styled(" · the case has changed since it was edited", WARNING)
            }
            Some(_) => Span::styled(" · edited", FAINT),
        };
        let inner =
            canvas.panel(narrative, Line::from(vec![Span::styled("Narrative", STRONG), origin]), None, false);
        canvas.lines(inner, text);
        let period = case.period.map(|period| format!(" · {period}")).unwrap_or_default();
        let assignee =
            if case.assignee.is_empty() { String::new() } else { format!(" · {}", cut(&case.assignee, 24)) };
        let title = Line::from(vec![
            Span::styled(cut(&case.title, 50), STRONG),
            Span::styled(format!(" · {}{assignee}{period}", case.status.name()), FAINT),
        ]);
        let inner = canvas.panel(items, title, Some(ITEMS), self.is_on_items);
        let alerts = self.alerts(case);
        canvas.list(
            inner,
            ITEMS,
            &self.item_cursor,
            case.items.len() + alerts.len(),
            self.is_on_items,
            |row| match case.items.get(row) {
                Some(own) => lines::item_line(cx, own, inner.width.into()),
                None => lines::alert_line(cx, alerts[row - case.items.len()], inner.width.into()),
            },
        );
        canvas.footnote(
            items,
            Line::styled(
                format!("{} · {}", counted(case.items.len(), "item"), counted(alerts.len(), "new alert")),
                FAINT,
            ),
        );
        let inner = canvas.panel(history, Line::styled("Notes and history", STRONG), None, false);
        canvas.lines(inner, lines::history_lines(case, inner.width.into()));
    }
}
