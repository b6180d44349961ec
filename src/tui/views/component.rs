//! What every view does.

use ratatui::layout::Rect;

use crate::graph::Node;
use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::jobs::Jobs;
use crate::tui::message::Message;
use crate::tui::widgets::Canvas;

pub trait Component {
    /// Whose keys apply, nearest first.
    fn scopes(&self) -> Vec<Scope>;

    fn act(&mut self, action: Action, cx: &Context) -> Option<Message>;

    /// Takes in finished work, and asks for what the view shows. Only the view on screen is called.
    fn update(&mut self, _cx: &Context, _jobs: &Jobs) {}

    fn draw(&self, cx: &Context, canvas: &mut Canvas, area: Rect);

    /// The neighbour under the cursor, and the node that it hangs on.
    fn link_in_hand(&self, _cx: &Context) -> Option<(Node, Node)> {
        None
    }

    /// The node that a report or a copy is about.
    fn node_in_hand(&self, _cx: &Context) -> Option<Node> {
        None
    }

    /// Those that a verdict or a note covers.
    fn nodes_in_hand(&self, cx: &Context) -> Vec<Node> {
        Vec::from_iter(self.node_in_hand(cx))
    }
}
