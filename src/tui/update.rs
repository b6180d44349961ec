//! Turns input into actions, and sends each action where it belongs.

use crossterm::event::{Event, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::action::{Action, Motion, Scope, View};
use super::app::{App, Request};
use super::popup::Popup;
use super::prompt::{self, Purpose};
use super::{casework, graph, keys, models, queue, scores, training};
use crate::graph::Node;
use crate::investigate::why::Hidden;

impl App {
    pub fn handle(&mut self, event: Event) {
        if let Event::Mouse(mouse) = event {
            return self.handle_mouse(mouse);
        }
        let key = event.as_key_press_event();
        if key.is_some() {
            (self.message, self.touched) = (None, true);
        }
        match key.and_then(|key| keys::action_for(key, &self.scopes())) {
            Some(action) => self.act(action),
            None => prompt::edit(self, &event),
        }
    }

    fn handle_mouse(&mut self, mouse: MouseEvent) {
        let under = self
            .targets
            .iter()
            .rev()
            .find(|(area, _)| area.contains(Position::new(mouse.column, mouse.row)))
            .map(|&(_, action)| action);
        let motion = match mouse.kind {
            MouseEventKind::ScrollDown => Motion::Down,
            MouseEventKind::ScrollUp => Motion::Up,
            MouseEventKind::Down(MouseButton::Left) => {
                (self.message, self.touched) = (None, true);
                return under.into_iter().for_each(|action| self.act(action));
            }
            _ => return,
        };
        if let Some(Action::Point(pane, _)) = under {
            self.act(Action::Point(pane, None));
        }
        self.act(Action::Move(motion));
    }

    pub fn act(&mut self, action: Action) {
        if self.prompt.is_some() {
            return prompt::act(self, action);
        } else if self.popup.is_some() {
            return Popup::act(self, action);
        }
        match action {
            Action::Show(view) => self.view = view,
            Action::Help => self.popup = Some(Popup::help()),
            Action::About => self.popup = Some(Popup::about()),
            Action::Quit => self.quit = true,
            Action::Suspend => self.requests.push(Request::Suspend),
            Action::ToggleMouse => {
                self.launch.mouse = !self.launch.mouse;
                self.requests.push(Request::Mouse(self.launch.mouse));
                self.say(if self.launch.mouse {
                    "The mouse works in txlens"
                } else {
                    "The mouse is the terminal's, for selecting text; M takes it back"
                });
            }
            Action::Retrain => training::retrain(self),
            Action::GoTo => prompt::open(self, Purpose::GoTo),
            Action::Back | Action::Forward => self.travel(action == Action::Back),
            Action::Judge(_) | Action::Note if self.queue.is_in_flux() => {
                self.warn("Not saved: the selection was about to change. Press it again")
            }
            Action::Judge(verdict) => casework::judge(self, verdict),
            Action::Note => prompt::open(self, Purpose::Note),
            Action::Undo => casework::undo(self),
            Action::Trace => queue::show_trace(self),
            Action::PathTo => prompt::open(self, Purpose::PathTo),
            Action::HideLink | Action::HideNode => self.hide(action == Action::HideLink),
            Action::Cancel if !self.hidden.is_empty() && matches!(self.view, View::Queue | View::Graph) => {
                self.hidden.clear()
            }
            Action::Report => prompt::open(self, Purpose::Report),
            Action::Export => prompt::open(self, Purpose::Export),
            Action::Copy => {
                let id = self.desk.data().id(self.node_in_hand()).to_owned();
                self.say(format!("Copied {id}"));
                self.requests.push(Request::Copy(id));
            }
            _ => match self.view {
                View::Queue => queue::act(self, action),
                View::Graph => graph::act(self, action),
                View::Scores => scores::act(self, action),
                View::Training => training::act(self, action),
                View::Models => models::act(self, action),
            },
        }
    }

    /// The neighbour under the cursor, and the node that it hangs on.
    pub fn link_in_hand(&self) -> Option<(Node, Node)> {
        let link = match self.pane() {
            Scope::Details => queue::link_under_cursor(self),
            Scope::Tree | Scope::Flow => self.graph.link_under_cursor(self.subject),
            _ => None,
        };
        link.filter(|&(node, _)| node != self.subject)
    }

    /// What a verdict or a copy applies to: in the graph the node under the cursor, and otherwise the subject.
    pub fn node_in_hand(&self) -> Node {
        self.link_in_hand().filter(|_| self.view == View::Graph).map_or(self.subject, |(node, _)| node)
    }

    fn travel(&mut self, backwards: bool) {
        let (from, to) =
            if backwards { (&mut self.back, &mut self.forward) } else { (&mut self.forward, &mut self.back) };
        let Some(node) = from.pop() else {
            return self.say(if backwards { "This is where you began" } else { "There is nothing ahead" });
        };
        to.push(self.subject);
        self.select(node);
        self.queue.point_at(node);
    }

    /// Hiding a second time shows it again.
    fn hide(&mut self, link_only: bool) {
        let Some((node, parent)) = self.link_in_hand() else {
            return self.say("Put the cursor on a neighbour first: in the graph, or with Tab in the details");
        };
        let is_link = self.desk.data().graph.either().position(node, parent).is_some();
        let hidden = if link_only && is_link {
            Hidden::Link(node.min(parent), node.max(parent))
        } else {
            Hidden::Node(node)
        };
        match self.hidden.iter().position(|&own| own == hidden) {
            Some(index) => _ = self.hidden.remove(index),
            None => self.hidden.push(hidden),
        }
    }
}
