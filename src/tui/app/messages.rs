//! Carries out what components ask for.

use super::saving::Write;
use super::state::App;
use crate::graph::Node;
use crate::session::Export;
use crate::tui::action::View;
use crate::tui::feed::Command;
use crate::tui::message::Message;

impl App {
    pub(super) fn carry_out(&mut self, message: Message) {
        let desk = &self.shared.desk;
        match message {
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
                self.views.account.open(account, marked, self.view == View::Account);
                self.view = View::Account;
            }
            Message::VisitAccount(account) => {
                if desk.data().account_ledger().is_some() {
                    self.visit(account.node());
                }
                self.carry_out(Message::OpenAccount(account, None));
            }
            Message::ShowPathTo(goal) => {
                self.show(View::Queue);
                self.views.queue.show_trace(Some(goal), &self.shared.context());
            }
            Message::SetFilter(text) => {
                if let Err(mistake) = self.views.queue.set_filter(&text, desk) {
                    self.warn(mistake.cause);
                }
            }
            Message::ListRows(filter) => match self.views.queue.list_all(&filter, desk) {
                Ok(()) => self.view = View::Queue,
                Err(mistake) => self.warn(mistake.cause),
            },
            Message::ToggleColumn(column) => self.views.queue.toggle_column(column, &self.shared.context()),
            Message::ShowDistribution(column) => self.views.scores.show(column),
            Message::OpenView(view) => match self.views.queue.open_view(&view, desk) {
                Ok(()) => self.view = View::Queue,
                Err(error) => self.warn(format!("This view no longer fits the data: {error:#}")),
            },
            Message::SaveView(name) => {
                let view = self.views.queue.query().to_saved(desk);
                self.saved_views.insert(name.clone(), view.clone());
                self.background.saver.push(Write::View(name, Some(view)));
            }
            Message::DeleteView(name) => {
                self.saved_views.remove(&name);
                self.background.saver.push(Write::View(name, None));
            }
            Message::Record(nodes, change) => self.record(nodes, change),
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
                self.background.feed.send(Command::UseRun(run));
            }
            Message::SetThreshold(threshold) => {
                self.shared.desk.set_threshold(threshold);
                self.shared.revision.any += 1;
            }
        }
    }

    pub(super) fn visit(&mut self, node: Node) {
        self.shared.selection.visit(node);
        self.views.queue.point_at(node);
    }

    /// A view that is opened from an account is about what was in hand there.
    pub(super) fn show(&mut self, view: View) {
        let in_hand = self.views.get(self.view).node_in_hand(&self.shared.context());
        if let Some(node) =
            in_hand.filter(|&node| self.view == View::Account && node != self.shared.selection.subject())
        {
            self.visit(node);
        }
        self.view = view;
    }

    fn write_file(&mut self, what: Export, path: std::path::PathBuf) {
        self.say(format!("Writing {}…", path.display()));
        self.background.saver.push(Write::File(what, path));
    }
}
