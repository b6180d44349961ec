//! The rows that the queue lists, and the cursor's place among them while they change.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashSet;

use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::folds::{Fold, Queue};
use crate::investigate::queue::Query;
use crate::investigate::rings::Rings;
use crate::session::Renumbering;
use crate::tui::context::Context;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs};
use crate::tui::selection::{Revision, with};
use crate::workspace::views::{Folding, RowSet};

/// With more rows than this, even the first list does not wait for the rings.
const MOST_ROWS_TO_AWAIT_RINGS: usize = 500_000;

#[derive(Default)]
pub struct QueueRows {
    query: Query,
    /// Counts changes of the query.
    asked: u32,
    /// The count that the list on screen answers.
    listed: Option<u32>,
    /// By that count, the revision, and that of the rings.
    ranking: Derived<(u32, Revision, Option<Revision>), Arc<Queue>>,
    /// Finding them goes through the whole ledger, so new alerts are listed first, and join their rings a moment later.
    ring_search: Derived<Revision, Arc<Rings>>,
    /// The latest that are known under this model, with the revision that they are of.
    rings: Option<(Revision, Arc<Rings>)>,
    queue: Arc<Queue>,
    /// Why the query has no rows, if it cannot have any.
    problem: Option<String>,
    pub cursor: Cursor,
    /// The node that the user chose. The cursor stays with it, and returns to it whenever a change of query lets it.
    anchor: Option<Node>,
    /// Whether the subject was reached by a search or a link, and so stays even if it is not in the list.
    is_detached: bool,
    /// Whether the user has chosen a row since the list began at its top.
    has_chosen: bool,
    /// The node that is to become the subject.
    to_select: Option<Node>,
    /// Those that were judged just now, and are still in the list.
    leaving: HashSet<Node>,
    pub marked: BTreeSet<Node>,
}

impl QueueRows {
    pub fn new(query: Query) -> Self {
        Self { query, ..Self::default() }
    }

    pub fn query(&self) -> &Query {
        &self.query
    }

    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    pub fn has_listed(&self) -> bool {
        self.listed.is_some()
    }

    pub fn is_outdated(&self) -> bool {
        self.listed != Some(self.asked)
    }

    /// Whether the subject may be about to change, since a new list is on its way.
    pub fn is_in_flux(&self) -> bool {
        self.is_outdated() && !self.is_detached
    }

    /// Whether there is a row, or a subject that was reached some other way.
    pub fn has_subject(&self) -> bool {
        !self.queue.rows.is_empty() || self.is_detached
    }

    pub fn has_lost(&self, subject: Node) -> bool {
        !self.is_detached
            && self.to_select.is_none()
            && !self.under_cursor().contains(&subject)
            && !self.leaving.contains(&subject)
    }

    /// The nodes of the row under the cursor.
    pub fn under_cursor(&self) -> &[Node] {
        self.queue.members(self.cursor.at)
    }

    /// The row's fold if the subject is in it, unless the user went to the subject alone.
    pub fn fold_of(&self, subject: Node) -> Option<&Fold> {
        self.queue.fold_at(self.cursor.at).filter(|fold| fold.members.contains(&subject) && !self.is_detached)
    }

    pub fn has_chosen(&self) -> bool {
        self.has_chosen
    }

    pub fn change(&mut self, change: impl FnOnce(&mut Query)) {
        change(&mut self.query);
        self.asked += 1;
        self.is_detached = false;
        self.leaving.clear();
    }

    /// As `change`, and the list begins at its top.
    pub fn reorder(&mut self, change: impl FnOnce(&mut Query)) {
        self.change(change);
        self.anchor = None;
        self.has_chosen = false;
        self.cursor.at = 0;
    }

    /// For a change that leaves the rows as they are.
    pub fn set_columns(&mut self, columns: Vec<crate::investigate::Column>) {
        self.query.columns = columns;
    }

    /// Moves the cursor to a node that has become the subject, if it is listed.
    pub fn point_at(&mut self, node: Node) {
        self.cursor.at = self.queue.place_of(node).unwrap_or(self.cursor.at);
        self.anchor = Some(node);
        self.has_chosen = true;
        self.is_detached = true;
        self.to_select = None;
        self.leaving.remove(&node);
    }

    /// Has the keys act on the subject's whole row, even if the subject was reached alone.
    pub fn attach(&mut self) {
        self.is_detached = false;
    }

    /// Puts the cursor on this node when the list comes, if it is in it.
    pub fn return_to(&mut self, node: Node) {
        self.has_chosen = true;
        self.anchor = Some(node);
    }

    /// Makes the row under the cursor the subject.
    pub fn choose(&mut self) {
        if let Some(&node) = self.under_cursor().first() {
            self.choose_node(node);
        }
    }

    fn choose_node(&mut self, node: Node) {
        self.has_chosen = true;
        self.anchor = Some(node);
        self.is_detached = false;
        self.to_select = Some(node);
    }

    pub fn take_choice(&mut self) -> Option<Node> {
        self.to_select.take()
    }

    /// After a verdict on the subject, goes on to the next row that is left.
    pub fn move_past(&mut self, judged: &[Node], subject: Node) {
        self.marked.clear();
        self.leaving.extend(judged);
        if !judged.contains(&subject) || (self.is_detached && !self.under_cursor().contains(&subject)) {
            return;
        }
        let later = self.cursor.at..self.queue.rows.len();
        // Judged rows stay in the other lists, so there the last row is the end.
        let earlier = (0..self.cursor.at).rev().filter(|_| self.queue.row_set == RowSet::Open);
        let is_left = |place: usize| {
            let node = self.queue.members(place).iter().find(|node| !self.leaving.contains(*node))?;
            Some((place, *node))
        };
        if let Some((place, node)) = later.chain(earlier).find_map(is_left) {
            self.cursor.at = place;
            self.choose_node(node);
        } else {
            self.anchor = None;
            self.is_detached = false;
        }
    }

    /// For when other rows are flagged.
    pub fn forget_rings(&mut self) {
        self.rings = None;
    }

    /// False if the list is to wait for them. A large ledger is spared the search, which takes gigabytes there.
    fn update_rings(&mut self, cx: &Context, jobs: &Jobs) -> bool {
        let is_large = cx.data().ledger().is_some_and(|ledger| ledger.is_large());
        if self.query.folding != Folding::Ring || self.query.row_set() == RowSet::All || is_large {
            return true;
        }
        self.ring_search.want(cx.revision, jobs, || with(cx.investigation, |own| Ok(own.rings().clone())));
        let found = self.ring_search.result_if(|revision| revision.model == cx.revision.model);
        if let Some((&revision, found)) = self.ring_search.latest_key().zip(found) {
            self.rings = Some((revision, found.as_ref().cloned().unwrap_or_default()));
        }
        self.rings.is_some() || cx.data().node_count() > MOST_ROWS_TO_AWAIT_RINGS
    }

    pub fn update(&mut self, cx: &Context, jobs: &Jobs) {
        if !self.update_rings(cx, jobs) {
            return;
        }
        let (of_rings, rings) = self.rings.clone().unzip();
        let query = &self.query;
        let has_arrived = self.ranking.want((self.asked, cx.revision, of_rings), jobs, || {
            let (query, rings) = (query.clone(), rings.unwrap_or_default());
            with(cx.investigation, move |investigation| {
                let queue =
                    Queue::new(investigation, &query, investigation.rings_if_ready().unwrap_or(&rings));
                Ok(Arc::new(queue.map_err(|error| anyhow::anyhow!(error.cause))?))
            })
        });
        let Some(result) = self.ranking.result_if(|(asked, ..)| has_arrived && *asked == self.asked) else {
            return;
        };
        let had_rows = !self.queue.rows.is_empty();
        let was_listed = self.anchor.is_some_and(|anchor| self.queue.place_of(anchor).is_some());
        self.problem = result.as_ref().err().map(ToString::to_string);
        self.queue = result.as_ref().cloned().unwrap_or_default();
        let is_new_query = self.listed.replace(self.asked) != Some(self.asked);
        if self.queue.row_set == RowSet::Open {
            self.leaving
                .retain(|&node| cx.investigation.is_open(node) || self.queue.place_of(node).is_some());
        } else {
            self.leaving.clear();
        }

        let place = self.anchor.and_then(|anchor| self.queue.place_of(anchor));
        self.cursor.at = place.unwrap_or(self.cursor.at).min(self.queue.rows.len().saturating_sub(1));
        if was_listed && place.is_none() {
            // However the user came to it, it is now lost, and a verdict on it asks first.
            self.is_detached = false;
        }
        // A subject that leaves the list by no act of the user's stays on screen, so that no key lands on another.
        if self.is_detached || !(is_new_query || !had_rows || self.anchor.is_none()) {
            return;
        }
        self.to_select = self.anchor.filter(|_| place.is_some()).or(self.under_cursor().first().copied());
        self.anchor = self.anchor.filter(|_| is_new_query).or(self.to_select);
    }

    pub fn renumber(
        &mut self,
        renumbering: &Renumbering,
        old: &Investigation,
        new: &Investigation,
        has_subject: bool,
    ) {
        let node = |node: Node| renumbering.node(node);
        let queue = self.queue.renumbered(node);
        let unfolded = self.query.unfolded.iter().copied().filter_map(node).collect();
        let query =
            Query::from_saved(&self.query.to_saved(old), new).map(|query| Query { unfolded, ..query });
        self.query = query.unwrap_or(Query { rows: self.query.rows, ..Query::default() });
        self.ranking = Derived::default();
        self.rings = self.rings.take().map(|(revision, rings)| (revision, Arc::new(rings.renumbered(node))));
        self.anchor = self.anchor.and_then(node).filter(|_| has_subject);
        self.is_detached &= has_subject;
        self.to_select = self.to_select.and_then(node);
        self.leaving = self.leaving.drain().filter_map(node).collect();
        self.marked = self.marked.iter().copied().filter_map(node).collect();
        let place = self.anchor.and_then(|anchor| queue.place_of(anchor));
        self.cursor.at = place.unwrap_or(self.cursor.at).min(queue.rows.len().saturating_sub(1));
        self.queue = Arc::new(queue);
        if !has_subject {
            // The keys wait for a new subject.
            self.asked += 1;
        }
    }
}
