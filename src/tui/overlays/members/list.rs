//! Which rows are offered, and which of them are ticked.

use std::collections::BTreeSet;

use hashbrown::HashSet;
use ratatui::layout::Rect;

use crate::data::{AccountId, Label, Total};
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::ledger_item::LedgerItem;
use crate::investigate::related::{RelatedRows, related_rows};
use crate::investigate::stake::total_at_stake;
use crate::session::VerdictChange;
use crate::tui::action::{Action, Scope};
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::message::Message;
use crate::tui::overlays::{Overlay, OverlayResult};
use crate::tui::selection::with;
use crate::tui::widgets::Canvas;
use crate::workspace::cases::Evidence;
use crate::workspace::verdicts::{Target, Verdict};

/// What Enter does with the ticked rows.
#[derive(Clone, Copy)]
pub enum Purpose {
    Judge(Verdict),
    AddToCase,
}

#[derive(Clone, Copy)]
pub(super) enum ListLine {
    /// With the place of its group.
    Heading(usize),
    Row(Node),
}

/// Of the ticked rows.
pub(super) struct Tally {
    pub at_stake: Option<Total>,
    /// Empty unless transfers are scored.
    pub senders: HashSet<AccountId>,
    pub receivers: HashSet<AccountId>,
    /// How many have each label, by its index.
    pub labels: [usize; 3],
}

pub struct MemberList {
    pub(super) purpose: Option<Purpose>,
    /// The first has the rows that were in hand. Later ones are only ever appended, so no line moves under the cursor.
    pub(super) groups: Vec<RelatedRows>,
    pub(super) lines: Vec<ListLine>,
    pub(super) ticked: BTreeSet<Node>,
    /// Those that the user has left out, which `a` does not take in again.
    left_out: HashSet<Node>,
    pub(super) cursor: Cursor,
    /// Counts changes of the ticks, and the times that rows were taken in.
    changes: u32,
    intakes: u32,
    tally: Derived<u32, Tally>,
    related: Derived<u32, Vec<RelatedRows>>,
    /// Whether `a` waits for the search, so that what it takes in does not depend on how fast it was pressed.
    wants_all: bool,
}

impl Tally {
    fn new(investigation: &Investigation, nodes: &[Node]) -> Self {
        let ledger = investigation.data().transfer_ledger();
        let of_side = |parties: &[AccountId]| nodes.iter().map(|node| parties[node.index()]).collect();
        let mut labels = [0; 3];
        nodes.iter().for_each(|&node| labels[investigation.known(node).index()] += 1);
        Self {
            at_stake: total_at_stake(investigation, nodes),
            senders: ledger.map(|ledger| of_side(&ledger.senders)).unwrap_or_default(),
            receivers: ledger.map(|ledger| of_side(&ledger.receivers)).unwrap_or_default(),
            labels,
        }
    }
}

impl MemberList {
    pub fn new(mut nodes: Vec<Node>, purpose: Option<Purpose>, cx: &Context) -> Self {
        // Transfers read best in order of time, and other rows in that of the queue.
        if cx.data().transfer_ledger().is_some() {
            nodes.sort_unstable();
        }
        let mut list = Self {
            purpose,
            groups: Vec::new(),
            lines: Vec::new(),
            ticked: nodes.iter().copied().collect(),
            left_out: HashSet::new(),
            cursor: Cursor::default(),
            changes: 0,
            intakes: 0,
            tally: Derived::default(),
            related: Derived::default(),
            wants_all: false,
        };
        list.add(RelatedRows { title: "Selected".to_owned(), nodes, is_shared: false });
        list.cursor.at = 1;
        list
    }

    fn add(&mut self, group: RelatedRows) {
        self.lines.push(ListLine::Heading(self.groups.len()));
        self.lines.extend(group.nodes.iter().copied().map(ListLine::Row));
        self.groups.push(group);
    }

    /// It may be from before the last key.
    pub(super) fn tally(&self) -> Option<&Tally> {
        self.tally.latest()
    }

    pub(super) fn is_searching(&self) -> bool {
        self.related.latest_key() != Some(&self.intakes)
    }

    fn listed(&self) -> impl Iterator<Item = Node> {
        self.groups.iter().flat_map(|group| &group.nodes).copied()
    }

    /// Leaves them all out if any is ticked, and else takes them in.
    fn toggle(&mut self, nodes: Vec<Node>, cx: &Context) {
        if nodes.iter().any(|node| self.ticked.contains(node)) {
            nodes.iter().for_each(|node| _ = self.ticked.remove(node));
            self.left_out.extend(nodes);
        } else if let [only] = nodes[..] {
            self.ticked.insert(only);
            self.intakes += 1;
        } else {
            self.take_in(nodes, cx);
        }
        self.changes += 1;
    }

    /// A row that is known as honest is taken in only on its own, since a verdict would overrule that.
    fn take_in(&mut self, nodes: Vec<Node>, cx: &Context) {
        self.ticked.extend(nodes.into_iter().filter(|&node| cx.investigation.known(node) != Label::HONEST));
        self.changes += 1;
        self.intakes += 1;
    }

    fn take_in_shared(&mut self, cx: &Context) {
        let shared = self.groups.iter().filter(|group| group.is_shared).flat_map(|group| &group.nodes);
        self.take_in(shared.copied().filter(|node| !self.left_out.contains(node)).collect(), cx);
    }

    /// Rows that are taken in may name further entities, whose rows are then offered too.
    fn search(&mut self, cx: &Context, jobs: &Jobs) {
        let (ticked, groups) = (&self.ticked, &self.groups);
        let has_arrived = self.related.want(self.intakes, jobs, || {
            let nodes = Vec::from_iter(ticked.iter().copied());
            let listed = Vec::from_iter(groups.iter().flat_map(|group| &group.nodes).copied());
            with(cx.investigation, move |investigation| Ok(related_rows(investigation, &nodes, &listed)))
        });
        let found = self.related.latest().filter(|_| has_arrived).cloned().unwrap_or_default();
        if found.is_empty() {
            return;
        }
        // A search that began before the last one's rows were listed finds those again.
        let listed = HashSet::<_>::from_iter(self.listed());
        for mut group in found {
            group.nodes.retain(|node| !listed.contains(node));
            if !group.nodes.is_empty() {
                self.add(group);
            }
        }
    }

    fn toggle_line(&mut self, cx: &Context) {
        let (nodes, next) = match self.lines[self.cursor.at] {
            ListLine::Heading(group) => {
                (self.groups[group].nodes.clone(), self.groups[group].nodes.len() + 1)
            }
            ListLine::Row(node) => (vec![node], 1),
        };
        self.toggle(nodes, cx);
        self.cursor.at = (self.cursor.at + next).min(self.lines.len() - 1);
    }

    fn toggle_sender(&mut self, cx: &Context) {
        let ListLine::Row(node) = self.lines[self.cursor.at] else { return };
        let sender = |node: Node| cx.investigation.owner_of(node);
        self.toggle(self.listed().filter(|&other| sender(other) == sender(node)).collect(), cx);
    }

    fn accept(&self, cx: &Context) -> OverlayResult {
        let nodes = self.ticked.iter().copied();
        let say = |text: &str| OverlayResult::Stay(Some(Message::Say(text.to_owned())));
        let message = match self.purpose {
            _ if self.ticked.is_empty() => {
                return say("No row is ticked. Space takes one in, and Esc closes the list");
            }
            None => return say("Choose a verdict first, such as f or c, or @ for a case"),
            Some(Purpose::Judge(verdict)) => Message::Record(
                Target::rows(nodes),
                VerdictChange { verdict: Some(verdict), ..VerdictChange::default() },
            ),
            Some(Purpose::AddToCase) => Message::AddToCase(
                nodes.map(|node| Evidence::of(cx.data(), LedgerItem::of_node(cx.data(), node))).collect(),
            ),
        };
        OverlayResult::Close(Some(message))
    }
}

impl Overlay for MemberList {
    fn scopes(&self) -> &'static [Scope] {
        &[Scope::Members, Scope::Moving]
    }

    fn act(&mut self, action: Action, cx: &Context) -> OverlayResult {
        match action {
            Action::Open => return self.accept(cx),
            Action::Cancel => {
                return OverlayResult::Close(
                    self.purpose.map(|_| Message::Say("Nothing was saved".to_owned())),
                );
            }
            Action::Judge(verdict) => self.purpose = Some(Purpose::Judge(verdict)),
            Action::AddToCase => self.purpose = Some(Purpose::AddToCase),
            Action::Move(motion) => self.cursor.go(motion, self.lines.len()),
            Action::Mark => self.toggle_line(cx),
            Action::MarkSender => self.toggle_sender(cx),
            Action::ToggleAll => self.wants_all = true,
            Action::Point(_, Some(line)) => {
                self.cursor.at = line;
                self.toggle_line(cx);
            }
            _ => {}
        }
        OverlayResult::STAY
    }

    fn update(&mut self, cx: &Context, jobs: &Jobs) -> OverlayResult {
        self.search(cx, jobs);
        if self.wants_all && !self.is_searching() {
            self.wants_all = false;
            self.take_in_shared(cx);
            self.search(cx, jobs);
        }
        self.tally.want(self.changes, jobs, || {
            let nodes = Vec::from_iter(self.ticked.iter().copied());
            with(cx.investigation, move |investigation| Ok(Tally::new(investigation, &nodes)))
        });
        OverlayResult::STAY
    }

    fn holds_keys(&self) -> bool {
        self.wants_all
    }

    fn draw(&self, cx: &Context, canvas: &mut Canvas, body: Rect) {
        super::lines::draw(cx, canvas, body, self);
    }
}
