//! What both panes of the graph view are about: its centre, its filter and its marks.

use crate::graph::{Direction, Node};
use crate::investigate::around::{GraphFilter, Thing};
use crate::text::{cut, printable};
use crate::tui::context::Context;
use crate::tui::views::parts::things::drawn_kinds;

#[derive(Default)]
pub struct Focus {
    pub filter: GraphFilter,
    /// The period as it was typed.
    pub period: String,
    pub marks: Vec<Thing>,
    /// The entities without a score that the user has gone to from the subject. The last is the centre.
    trail: Vec<Thing>,
    /// Those that the user has come back from.
    ahead: Vec<Thing>,
    subject: Option<Node>,
}

impl Focus {
    pub fn centre(&self, cx: &Context) -> Thing {
        let own = self.trail.last().filter(|_| self.subject == Some(cx.subject()));
        own.copied().unwrap_or_else(|| Thing::of_node(cx.data(), cx.subject()))
    }

    pub fn follow_subject(&mut self, cx: &Context) {
        if self.subject.replace(cx.subject()) != Some(cx.subject()) {
            self.trail.clear();
            self.ahead.clear();
        }
    }

    pub fn return_to_subject(&mut self) {
        self.subject = None;
        self.leave_connection();
    }

    /// One mark stays, since its second may be found anywhere.
    pub fn leave_connection(&mut self) {
        if self.connected().is_some() {
            self.marks.clear();
        }
    }

    pub fn go_to(&mut self, thing: Thing, cx: &Context) {
        self.follow_subject(cx);
        if thing != self.centre(cx) {
            self.trail.push(thing);
            self.ahead.clear();
        }
    }

    /// False at the end of the way.
    pub fn travel(&mut self, backwards: bool) -> bool {
        let (from, to) =
            if backwards { (&mut self.trail, &mut self.ahead) } else { (&mut self.ahead, &mut self.trail) };
        from.pop().map(|thing| to.push(thing)).is_some()
    }

    /// A third mark takes the place of the second.
    pub fn toggle_mark(&mut self, thing: Thing) {
        match self.marks.iter().position(|&own| own == thing) {
            Some(place) => _ = self.marks.remove(place),
            None => _ = self.marks.splice(self.marks.len().min(1).., [thing]),
        }
    }

    pub fn connected(&self) -> Option<[Thing; 2]> {
        self.marks[..].try_into().ok()
    }

    /// The names of the relations that can be shown alone.
    pub fn relations(cx: &Context) -> Vec<String> {
        match cx.data().ledger() {
            Some(_) => ["money".to_owned()]
                .into_iter()
                .chain(drawn_kinds(cx).iter().map(|kind| kind.noun.clone()))
                .collect(),
            None => cx.data().relations.iter().map(|relation| relation.name.clone()).collect(),
        }
    }

    /// What is left out, as the end of a title.
    pub fn describe(&self, cx: &Context) -> String {
        let relation = self.filter.relation.and_then(|place| Self::relations(cx).into_iter().nth(place));
        let period = if self.period.is_empty() { "all history" } else { &self.period };
        let toggled = self.filter.toggled_kinds.iter().filter_map(|&place| drawn_kinds(cx).get(place));
        let hidden = Vec::from_iter(toggled.filter(|kind| kind.is_usual).map(|kind| kind.noun.as_str()));
        let parts = [
            (!hidden.is_empty()).then(|| format!("without {}", hidden.join(", "))),
            cx.data().ledger().and_then(|ledger| ledger.times.as_ref()).map(|_| period.to_owned()),
            relation.map(|name| format!("only {}", cut(&name, 20))),
            self.filter
                .direction
                .map(|way| if way == Direction::Downstream { "downstream" } else { "upstream" }.to_owned()),
        ];
        parts.into_iter().flatten().map(|part| format!(" · {}", printable(&part))).collect()
    }
}
