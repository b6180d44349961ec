//! Carries out what components ask for.

use super::owner::Request;
use super::state::{App, TerminalRequest};
use crate::data::EntityValue;
use crate::graph::Node;
use crate::investigate::around::Thing;
use crate::investigate::cases::Case;
use crate::investigate::trace::follows_money;
use crate::session::Export;
use crate::tui::action::View;
use crate::tui::feed::FeedCommand;
use crate::tui::message::{Edit, Message, PromptPurpose};
use crate::tui::overlays::confirm::Confirm;
use crate::tui::overlays::menu::Menu;
use crate::tui::overlays::prompt::Prompt;
use crate::workspace::cases::{CaseChange, CaseStatus};

impl App {
    pub(super) fn carry_out(&mut self, message: Message) {
        let investigation = &self.shared.investigation;
        match message {
            Message::Ask(purpose, text) => self.open(Prompt::new(purpose, text)),
            Message::Confirm(question, on_yes) => self.open(Confirm { question, on_yes: *on_yes }),
            Message::Choose(title, choices) => self.open(Menu::of_choices(title, choices)),
            Message::Edit(edit) => self.background.owner.push(Request::Edit(edit)),
            Message::AddToCase(items) => self.ask_for_case(vec![CaseChange::Add(items)]),
            Message::ChangeSomeCase(changes) => self.ask_for_case(changes),
            Message::RunEditor(case, text) => {
                self.input.requests.push(TerminalRequest::RunEditor(case, text))
            }
            Message::WriteCaseReport(case, service, path) => {
                self.write_file(Export::Case(case, service), path)
            }
            Message::FollowFunds(request) => match request.ledger(investigation.data()) {
                Ok(_) => {
                    self.views.funds.open(request, self.view);
                    self.view = View::Funds;
                }
                Err(error) => self.warn(format!("{error:#}")),
            },
            Message::Copy(id) => {
                self.say(crate::tui::clipboard::message(&id));
                self.input.requests.push(TerminalRequest::Copy(id));
            }
            Message::Say(text) => self.say(text),
            Message::Warn(text) => self.warn(text),
            Message::Act(action) => self.act(action),
            Message::Show(view) => self.view = view,

            Message::Visit(node) => self.visit(node),
            Message::VisitIn(view, node) => {
                self.visit(node);
                self.view = view;
            }
            Message::OpenAccount(account, marked) => {
                let Some(ledger) = investigation.data().any_ledger() else { return };
                self.views.account.open(EntityValue::of_account(ledger, account), marked, self.view);
                self.view = View::Account;
            }
            Message::OpenEntity(entity) => {
                self.views.account.open(entity, None, self.view);
                self.view = View::Account;
            }
            Message::VisitAccount(account) => {
                if investigation.data().account_ledger().is_some() {
                    self.visit(account.node());
                }
                self.carry_out(Message::OpenAccount(account, None));
            }
            Message::ShowPathTo(goal)
                if !follows_money(investigation.data(), self.shared.selection.subject()) =>
            {
                let ends = [self.shared.selection.subject(), goal]
                    .map(|node| Thing::of_node(investigation.data(), node));
                self.views.graph.connect(ends);
                self.view = View::Graph;
            }
            Message::SetPeriod(text, period) => self.views.graph.set_period(text, period),
            Message::ShowPathTo(goal) => {
                self.show(View::Queue);
                self.views.queue.show_trace(Some(goal), &self.shared.context());
            }
            Message::SetFilter(text) => {
                if let Err(error) = self.views.queue.set_filter(&text, investigation) {
                    self.warn(error.cause);
                }
            }
            Message::ListRows(filter) => match self.views.queue.list_all(&filter, investigation) {
                Ok(()) => self.view = View::Queue,
                Err(error) => self.warn(error.cause),
            },
            Message::ToggleColumn(column) => self.views.queue.toggle_column(column, &self.shared.context()),
            Message::OpenView(view) => match self.views.queue.open_view(&view, investigation) {
                Ok(()) => self.view = View::Queue,
                Err(error) => self.warn(format!("This view no longer fits the data: {error:#}")),
            },
            Message::SaveView(name) => {
                let view = self.views.queue.query().to_saved(investigation);
                self.saved_views.insert(name.clone(), view.clone());
                self.background.owner.push(Request::View(name, Some(view)));
            }
            Message::DeleteView(name) => {
                self.saved_views.remove(&name);
                self.background.owner.push(Request::View(name, None));
            }
            Message::Record(targets, change) => self.record(targets, change),
            Message::WriteReport(node, path) => self.write_file(Export::Report(node), path),
            Message::Export(path) => {
                let what = match path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("graphml"))
                {
                    true => Export::Neighbourhood(self.shared.selection.subject(), self.views.graph.hops()),
                    false => Export::Queue(Box::new(self.views.queue.query().clone())),
                };
                self.write_file(what, path);
            }
            Message::Train(job) => self.train(job, None),
            Message::Resume(run) => self.resume(&run),
            Message::StopTraining => self.stop_training(),
            Message::UseRun(run, threshold) => {
                self.background.coming_threshold = threshold;
                self.background.feed.send(FeedCommand::UseRun(run));
            }
            Message::SetThreshold(threshold) => {
                self.shared.investigation.set_threshold(threshold);
                self.shared.revision.any += 1;
            }
        }
    }

    /// The case that was worked on last comes first.
    fn ask_for_case(&mut self, changes: Vec<CaseChange>) {
        let mut cases = Vec::from_iter(
            self.shared.investigation.cases.all.iter().filter(|case| case.status != CaseStatus::Closed),
        );
        cases.sort_by_key(|case| {
            std::cmp::Reverse((case.history.last().map(|event| &event.time), case.number))
        });
        let add_to = |case: &&Case| {
            (
                format!("Case {}: {}", case.number, case.title),
                Message::Edit(Edit::Case(Some(case.number), changes.clone())),
            )
        };
        let mut choices: Vec<(String, Message)> = cases.iter().map(add_to).collect();
        let new_case = Message::Ask(PromptPurpose::NewCase(changes.clone()), String::new());
        if choices.is_empty() {
            return self.carry_out(new_case);
        }
        choices.push(("New case".to_owned(), new_case));
        self.open(
            Menu::of_choices("Add to", choices)
                .or_else(PromptPurpose::NewCase(changes), "Enter opens a new case with this title"),
        );
    }

    pub(super) fn visit(&mut self, node: Node) {
        self.shared.selection.visit(node);
        self.views.queue.point_at(node);
    }

    /// A view that is opened from a sheet is about what was in hand there, and the graph is about the sheet's entity.
    pub(super) fn show(&mut self, view: View) {
        if self.view == View::Account {
            let cx = self.shared.context();
            let (in_hand, entity) =
                (self.views.get(self.view).node_in_hand(&cx), self.views.account.entity());
            if let Some(node) = in_hand.filter(|&node| node != cx.subject()) {
                self.visit(node);
            }
            if let Some(entity) = entity.filter(|_| view == View::Graph) {
                self.views.graph.centre_on(entity);
            }
        } else if view == View::Graph {
            self.views.graph.centre_on_subject();
        }
        self.view = view;
    }

    fn write_file(&mut self, what: Export, path: std::path::PathBuf) {
        self.say(format!("Writing {}…", path.display()));
        self.background.owner.push(Request::File(what, path));
    }
}
