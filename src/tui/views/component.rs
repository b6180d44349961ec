//! What every view does.

use ratatui::layout::Rect;

use crate::data::EntityValue;
use crate::graph::Node;
use crate::investigate::ledger_item::LedgerItem;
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

    /// Whether what the keys act on is about to change.
    fn is_in_flux(&self) -> bool {
        false
    }

    /// The neighbour under the cursor, and the node that it hangs on.
    fn link_in_hand(&self, _cx: &Context) -> Option<(Node, Node)> {
        None
    }

    /// The node that a report or a copy is about.
    fn node_in_hand(&self, _cx: &Context) -> Option<Node> {
        None
    }

    /// The entity that a verdict, a note or a copy is about, where no node is in hand.
    fn entity_in_hand(&self, _cx: &Context) -> Option<EntityValue> {
        None
    }

    /// Those that funds are followed from, or that go into a case.
    fn members_in_hand(&self, cx: &Context) -> Vec<LedgerItem> {
        self.nodes_in_hand(cx).into_iter().map(|node| LedgerItem::of_node(cx.data(), node)).collect()
    }

    /// Those that a verdict or a note covers.
    fn nodes_in_hand(&self, cx: &Context) -> Vec<Node> {
        Vec::from_iter(self.node_in_hand(cx))
    }
}
