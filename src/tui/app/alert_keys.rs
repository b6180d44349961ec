//! The keys that work an alert, which the Queue, Graph and Account views share.

use super::owner::Request;
use super::state::App;
use crate::data::{AccountId, EntityValue, TransferId};
use crate::graph::Node;
use crate::investigate::ledger_item::LedgerItem;
use crate::investigate::why::Ablation;
use crate::session::VerdictChange;
use crate::tui::action::{Action, View};
use crate::tui::message::{Message, PromptPurpose};
use crate::tui::overlays::confirm::Confirm;
use crate::tui::overlays::members::{MemberList, Purpose};
use crate::tui::overlays::prompt::{Prompt, free_name};
use crate::tui::overlays::search::{SearchBox, SearchPurpose};
use crate::workspace::cases::Evidence;
use crate::workspace::verdicts::{Target, Verdict, VerdictEntry, author};

impl App {
    /// False if the action is none of theirs. `just_judged` is what the key before has judged.
    pub(super) fn act_on_alert(&mut self, action: Action, just_judged: Option<Vec<Target>>) -> bool {
        let cx = &self.shared.context();
        let nodes = self.views.get(self.view).nodes_in_hand(cx);
        let node = self.views.get(self.view).node_in_hand(cx);
        let members = self.views.get(self.view).members_in_hand(cx);
        let entity = self.views.get(self.view).entity_in_hand(cx).filter(|_| nodes.is_empty());
        match (action, node) {
            (Action::Undo, _) => self.background.owner.push(Request::Undo),
            (Action::Back | Action::Forward, _) if self.view != View::Account => {
                let is_back = action == Action::Back;
                if self.view != View::Graph || !self.views.graph.travel(is_back) {
                    self.travel(is_back)
                }
            }
            (Action::Cancel, _) if !cx.selection.hidden().is_empty() => self.shared.selection.show_all(),
            (Action::HideLink | Action::HideNode, _) => self.hide(action == Action::HideLink),
            (Action::Export, _) if self.view == View::Graph => self.open(Prompt::new(
                PromptPurpose::Export,
                free_name(&format!("around-{}", cx.data().id(cx.subject())), "graphml"),
            )),
            (Action::Export, _) => self.open(Prompt::new(PromptPurpose::Export, free_name("queue", "csv"))),
            (Action::Note, _) if just_judged.is_some() || !nodes.is_empty() || entity.is_some() => {
                let in_hand =
                    entity.map_or_else(|| Target::rows(nodes), |entity| vec![Target::Entity(entity)]);
                let mut targets: Vec<Vec<Target>> = just_judged.into_iter().chain([in_hand]).collect();
                targets.retain(|targets| !targets.is_empty());
                targets.dedup();
                self.open(Prompt::note(targets, cx));
            }
            (Action::Judge(verdict), _) if let Some(entity) = &entity => {
                self.judge_entity(entity.clone(), verdict)
            }
            (Action::Copy, _) if let Some(entity) = &entity => {
                self.carry_out(Message::Copy(entity.value.clone()))
            }
            (Action::Judge(verdict), _) if !nodes.is_empty() => self.judge(nodes, verdict),
            (Action::Snooze, _) if !nodes.is_empty() => {
                self.open(Prompt::new(PromptPurpose::Snooze(nodes), ""))
            }
            (Action::OpenSender | Action::OpenReceiver, Some(node)) => {
                self.open_party(node, action == Action::OpenSender)
            }
            (Action::Report, Some(node)) => self.open(Prompt::new(
                PromptPurpose::Report(node),
                free_name(&format!("case-{}", cx.data().id(node)), "html"),
            )),
            (Action::Copy, Some(node)) => {
                self.carry_out(Message::Copy(cx.data().id(node).to_owned()));
            }
            (Action::FollowFunds, _) if !members.is_empty() => {
                // Of a folded row, that is the transfer whose details are on screen.
                let shown = node
                    .map(|node| LedgerItem::of_node(cx.data(), node))
                    .filter(|shown| members.contains(shown));
                self.carry_out(Message::follow_funds(shown.unwrap_or(members[0])))
            }
            (Action::ShowMembers, _) if !nodes.is_empty() => self.open(MemberList::new(nodes, None, cx)),
            (Action::AddToCase, _) if nodes.len() > 1 => {
                self.open(MemberList::new(nodes, Some(Purpose::AddToCase), cx))
            }
            (Action::AddToCase, _) if !members.is_empty() => self.carry_out(Message::AddToCase(
                members.into_iter().map(|member| Evidence::of(cx.data(), member)).collect(),
            )),
            (Action::Trace, Some(_)) => {
                self.show(View::Queue);
                self.views.queue.show_trace(None, &self.shared.context());
            }
            (Action::PathTo, Some(_)) => self.open(SearchBox::new(SearchPurpose::PathFromSubject)),
            (
                Action::Judge(_)
                | Action::ShowMembers
                | Action::AddToCase
                | Action::FollowFunds
                | Action::Note
                | Action::Snooze
                | Action::Report
                | Action::Copy
                | Action::Trace,
                _,
            ) => self.say("No row is selected"),
            _ => return false,
        }
        true
    }

    fn judge(&mut self, nodes: Vec<Node>, verdict: Verdict) {
        let change = VerdictChange { verdict: Some(verdict), ..VerdictChange::default() };
        let cx = self.shared.context();
        // A marked row may be out of sight.
        if self.views.get(self.view).node_in_hand(&cx).is_none_or(|node| nodes != [node]) {
            self.open(MemberList::new(nodes, Some(Purpose::Judge(verdict)), &cx));
        } else if self.view == View::Queue && self.views.queue.has_lost_subject(&cx) {
            let question = format!(
                "The selected row has left the list. Give the verdict {} to {}?",
                verdict.name(),
                cx.name_of(&nodes)
            );
            self.open(Confirm { question, on_yes: Message::Record(Target::rows(nodes), change) });
        } else {
            self.record(Target::rows(nodes), change);
        }
    }

    fn judge_entity(&mut self, entity: EntityValue, verdict: Verdict) {
        let cx = self.shared.context();
        let effect = match cx.data().transfer_ledger() {
            Some(_) => {
                format!(" It counts in its history from now on, and labels none of its {}s.", cx.noun())
            }
            None => String::new(),
        };
        let targets = vec![Target::Entity(entity)];
        let question =
            format!("Give the verdict {} to {}?{effect}", verdict.name(), cx.name_of_targets(&targets));
        let change = VerdictChange { verdict: Some(verdict), ..VerdictChange::default() };
        self.open(Confirm { question, on_yes: Message::Record(targets, change) });
    }

    /// A verdict or a snooze moves on to the next alert.
    pub(super) fn record(&mut self, targets: Vec<Target>, change: VerdictChange) {
        if let Some(question) = self.ask_about_colleagues_change(&targets) {
            return self.open(Confirm { question, on_yes: Message::Record(targets, change) });
        }
        if change.clears_without_reason() && self.shared.investigation.policy().stored.requires_reason {
            return self.open(Prompt::new(PromptPurpose::Reason(targets, change), ""));
        }
        let nodes = Vec::from_iter(targets.iter().filter_map(Target::node));
        if change.verdict.is_some() || change.note.is_none() {
            let is_subject = nodes.contains(&self.shared.selection.subject());
            if self.view == View::Account && is_subject && self.views.queue.lists(&self.shared.context()) {
                self.view = View::Queue;
            }
            if !nodes.is_empty() {
                self.views.queue.move_past(&nodes, &self.shared.context());
            }
            self.input.just_judged = Some(targets.clone());
        }
        let mut name = self.shared.context().name_of_targets(&targets);
        if let (Some(ledger), &[node]) = (self.shared.investigation.data().transfer_ledger(), &nodes[..]) {
            name += &format!(" ({})", ledger.describe(TransferId::of_node(node)));
        }
        self.background.owner.push(Request::Record {
            seen: Box::new(self.shared.investigation.clone()),
            targets,
            change,
            name,
        });
    }

    /// Present if someone else has changed one of these rows while the user was answering or typing.
    fn ask_about_colleagues_change(&mut self, targets: &[Target]) -> Option<String> {
        let asked_after = self.input.asked_after.take()?;
        let mut entries =
            targets.iter().filter_map(|target| self.shared.investigation.verdict_index.latest_on(target));
        let VerdictEntry { by, id, verdict, note, .. } =
            entries.find(|entry| entry.number > asked_after && entry.by.author != author())?;
        let note = if note.is_empty() { String::new() } else { format!(", with the note {note:?}") };
        Some(format!(
            "Meanwhile, {} has set {id} to {}{note}. Save your change all the same?",
            by.author,
            verdict.name()
        ))
    }

    fn open_party(&mut self, node: Node, is_sender: bool) {
        let data = self.shared.investigation.data();
        let transfer = TransferId::of_node(node);
        let message =
            match (data.transfer_ledger().map(|ledger| ledger.parties(transfer)), data.account_ledger()) {
                (Some((sender, receiver)), _) => {
                    Message::OpenAccount(if is_sender { sender } else { receiver }, Some(transfer))
                }
                (None, Some(_)) => Message::OpenAccount(AccountId::of_node(node), None),
                (None, None) => Message::Say(format!(
                    "This data has no accounts, so there is none to open for this {}",
                    data.row_kind().noun()
                )),
            };
        self.carry_out(message);
    }

    fn travel(&mut self, backwards: bool) {
        match self.shared.selection.travel(backwards) {
            Some(node) => self.views.queue.point_at(node),
            None => self.say(if backwards {
                "There is no earlier place to go back to"
            } else {
                "There is no later place to go forward to"
            }),
        }
    }

    fn hide(&mut self, link_only: bool) {
        let cx = self.shared.context();
        let Some((node, parent)) =
            self.views.get(self.view).link_in_hand(&cx).filter(|&(node, _)| node != cx.subject())
        else {
            return self.say("Put the cursor on a neighbour first: in the graph, or with Tab in the details");
        };
        let hidden = match link_only && cx.data().graph.are_linked(node, parent) {
            true => Ablation::Link(node.min(parent), node.max(parent)),
            false => Ablation::Node(node),
        };
        self.shared.selection.toggle_hidden(hidden);
    }
}
