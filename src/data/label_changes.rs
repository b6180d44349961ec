//! What becomes of a row's label when its source says something else.

use std::cell::LazyCell;

use bytemuck::{Pod, Zeroable};
use hashbrown::HashMap;

use super::{Label, Labels, RowKey, Spliced};
use crate::array::Array;
use crate::graph::Node;

/// It comes from a table of labels, and not from the row itself.
const LISTED: u8 = 1;
/// It is an honest one that may be only its column's default: it came with its row, or lacks the date that others have.
const PROVISIONAL: u8 = 2;
/// It was posted to the server, so the source need never have it.
const POSTED: u8 = 4;

/// So many of the latest rows show how rows arrive.
const LATEST_ROWS: usize = 64;

/// What the data says about one row.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct LabelFact {
    /// NaN where there is none.
    date: f64,
    pub label: Label,
    flags: u8,
}

/// A row's new label, as the record keeps it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct LabelUpdate {
    pub key: RowKey,
    pub fact: LabelFact,
    /// If it has no date and came later than the delay says, the time from which it counts. Otherwise NaN.
    arrival: f64,
}

/// What the data said about a row until a later label arrived.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Revision {
    pub(super) until: f64,
    pub(super) node: Node,
    label: Label,
    padding: [u8; 3],
}

impl Revision {
    /// `None` if none of a row's revisions reaches to this time.
    pub(super) fn label_at(revisions: &[Self], time: f64) -> Option<Label> {
        revisions.iter().find(|revision| revision.until > time).map(|revision| revision.label)
    }

    pub(super) fn moved_to(&self, node: Node) -> Self {
        Self { node, ..*self }
    }

    pub(super) fn assuming_honest(&self) -> Self {
        Self { label: if self.label.is_known() { self.label } else { Label::HONEST }, ..*self }
    }
}

impl LabelFact {
    pub const NONE: Self = Self { date: f64::NAN, label: Label::UNKNOWN, flags: 0 };

    pub fn listed(label: Label, date: f64) -> Self {
        Self { date, label, flags: LISTED }
    }

    pub fn posted(label: Label, date: f64) -> Self {
        Self { date, label, flags: LISTED | POSTED }
    }

    /// Marks it as provisional if it is an honest one from the row itself, without a date.
    fn doubted(mut self) -> Self {
        if self.label == Label::HONEST && { self.date }.is_nan() && !self.is_listed() {
            self.flags |= PROVISIONAL;
        }
        self
    }

    pub fn is_posted(self) -> bool {
        self.flags & POSTED != 0
    }

    /// Whether it came from the source, and stays although that now says this.
    pub fn is_withdrawn_by(self, read: Self) -> bool {
        self.outlasts(read) && !self.is_posted()
    }

    /// Of two reports of one label, the earlier counts.
    pub fn dated_by_earlier(self, other: Self) -> Self {
        Self { date: f64::min(self.date, other.date), ..self }
    }

    pub fn is_listed(self) -> bool {
        self.flags & LISTED != 0
    }

    pub fn is_same(self, other: Self) -> bool {
        let (date, other_date) = (self.date, other.date);
        let has_same_date = date == other_date || (date.is_nan() && other_date.is_nan());
        self.label == other.label
            && self.is_listed() == other.is_listed()
            && (has_same_date || !self.label.is_known())
    }

    /// Whether it stays although the source now says this. A blank replaces no label, and a row's own label does not
    /// replace one that a table has given it and no longer lists.
    pub fn outlasts(self, read: Self) -> bool {
        self.label.is_known() && (!read.label.is_known() || (self.is_listed() && !read.is_listed()))
    }
}

impl LabelUpdate {
    /// For a row that has just arrived. It is overdue if its label delay had passed by the reading before.
    pub fn of_new_row(key: RowKey, fact: LabelFact, is_overdue: bool) -> Self {
        Self { key, fact: if is_overdue { fact } else { fact.doubted() }, arrival: f64::NAN }
    }

    /// `None` if the row keeps the label that it has. `overdue` is the ledger's present, if the row's label delay has passed.
    pub fn of_known_row(key: RowKey, then: LabelFact, read: LabelFact, overdue: Option<f64>) -> Option<Self> {
        let is_late = { read.date }.is_nan() && read.label != then.label;
        // Just after, so that it changes no score that was there when it came.
        let arrival = overdue.filter(|_| is_late).map_or(f64::NAN, f64::next_up);
        // The source brings a served payment with whatever its column has by default.
        let comes_with_row = key.is_served() && !then.label.is_known() && overdue.is_none();
        let fact = if comes_with_row { read.doubted() } else { read };
        (!then.outlasts(read) && !then.is_same(read)).then_some(Self { key, fact, arrival })
    }
}

impl Labels {
    /// The data's own, whatever the verdicts say.
    pub fn fact(&self, node: Node) -> LabelFact {
        let flags = self.flags.as_ref().map_or(0, |flags| flags[node.index()]);
        LabelFact { date: self.date(node).unwrap_or(f64::NAN), label: self.own(node), flags }
    }

    pub fn is_provisional(&self, node: Node) -> bool {
        self.flags.as_ref().is_some_and(|flags| flags[node.index()] & PROVISIONAL != 0)
    }

    /// Once rows arrive marked honest, the same mark on those of the first reading may be a default too.
    pub fn may_be_default(&self, node: Node) -> bool {
        let Some(flags) = &self.flags else { return false };
        let rows_arrive_so = || flags.iter().rev().take(LATEST_ROWS).any(|own| own & PROVISIONAL != 0);
        self.is_provisional(node) || (self.fact(node).doubted().flags & PROVISIONAL != 0 && rows_arrive_so())
    }

    /// Where a column dates the labels, an honest one without a date only says that nothing has been reported yet.
    pub fn doubting_undated(mut self) -> Self {
        if self.has_dates() {
            self.flags =
                Some(Node::range(self.own.len()).map(|node| self.fact(node).doubted().flags).collect());
        }
        self
    }

    /// Marks these labels as coming from a table of their own.
    pub fn into_listed(mut self) -> Self {
        self.flags = Some(self.own.iter().map(|label| if label.is_known() { LISTED } else { 0 }).collect());
        self
    }

    /// Without revisions or verdicts. They have dates if `has_dates` or if any fact has one.
    pub fn of_facts(facts: impl Iterator<Item = LabelFact> + Clone, has_dates: bool) -> Self {
        let has_dates = has_dates || facts.clone().any(|fact| !{ fact.date }.is_nan());
        let dates = has_dates.then(|| facts.clone().map(|fact| fact.date).collect());
        let mut labels = Self::new(facts.clone().map(|fact| fact.label).collect(), dates);
        labels.flags =
            facts.clone().any(|fact| fact.flags != 0).then(|| facts.map(|fact| fact.flags).collect());
        labels
    }

    /// With a column of dates if the other labels have one, even if it is all blank.
    pub fn dated_like(mut self, other: &Self) -> Self {
        let blanks = || other.has_dates().then(|| vec![f64::NAN; self.own.len()].into());
        self.dates = self.dates.clone().or_else(blanks);
        self
    }

    pub(super) fn revisions_of(&self, node: Node) -> &[Revision] {
        let later = &self.revisions[self.revisions.partition_point(|revision| revision.node < node)..];
        &later[..later.iter().take_while(|revision| revision.node == node).count()]
    }

    /// The data's own labels of the first `keep` rows, and then for each further row that of its origin, or none.
    pub fn rearranged(&self, keep: usize, origins: &[Option<Node>]) -> Self {
        fn column<T: Pod>(values: &Array<T>, keep: usize, origins: &[Option<Node>], blank: T) -> Array<T> {
            let value = |origin: &Option<Node>| origin.map_or(blank, |node| values[node.index()]);
            values.spliced(keep, &Vec::from_iter(origins.iter().map(value)))
        }
        Self {
            own: column(&self.own, keep, origins, Label::UNKNOWN),
            dates: self.dates.as_ref().map(|dates| column(dates, keep, origins, f64::NAN)),
            flags: self.flags.as_ref().map(|flags| column(flags, keep, origins, 0)),
            revisions: self.moved_revisions(keep, origins),
            ..Self::default()
        }
    }

    fn moved_revisions(&self, keep: usize, origins: &[Option<Node>]) -> Array<Revision> {
        let moved =
            (keep..).zip(origins).take_while(|_| !self.revisions.is_empty()).flat_map(|(place, origin)| {
                let revisions = origin.map_or(&[][..], |origin| self.revisions_of(origin));
                revisions.iter().map(move |revision| revision.moved_to(Node::new(place)))
            });
        let kept = self.revisions.partition_point(|revision| revision.node.index() < keep);
        self.revisions.spliced(kept, &Vec::from_iter(moved))
    }

    /// As [`Self::rearranged`], with new `facts` for some of the further rows, and with the verdicts. Where labels are
    /// assumed, a row without one is honest however young it is. Its cost does not grow with `keep`.
    pub fn continued(&self, keep: usize, origins: &[Option<Node>], facts: &[(Node, LabelFact)]) -> Self {
        let mut tail = Vec::from_iter(
            origins.iter().map(|origin| origin.map_or(LabelFact::NONE, |node| self.fact(node))),
        );
        let was_assumed = |origin: &Option<Node>| origin.is_none_or(|node| !self.is_stated(node));
        let mut assumed = Vec::from_iter(origins.iter().map(|origin| u8::from(was_assumed(origin))));
        for &(node, fact) in facts.iter().filter(|(_, fact)| fact.label.is_known()) {
            (tail[node.index() - keep], assumed[node.index() - keep]) = (fact, 0);
        }
        let own = |fact: &LabelFact| {
            if fact.label.is_known() || !self.are_assumed() { fact.label } else { Label::HONEST }
        };
        let own = Vec::from_iter(tail.iter().map(own));

        let mut verdicts = self.verdicts.clone();
        let mut current = own.clone();
        let places =
            LazyCell::new(|| HashMap::<Option<Node>, usize>::from_iter(origins.iter().copied().zip(0..)));
        for verdict in verdicts.iter_mut().filter(|verdict| verdict.node.index() >= keep) {
            let Some(&place) = places.get(&Some(verdict.node)) else { continue };
            verdict.node = Node::new(keep + place);
            current[place] = if verdict.label.is_known() { verdict.label } else { own[place] };
        }

        let dates = Vec::from_iter(tail.iter().map(|fact| fact.date));
        let flags = Vec::from_iter(tail.iter().map(|fact| fact.flags));
        let blank_dates = || dates.iter().any(|date| !date.is_nan()).then(|| vec![f64::NAN; keep].into());
        let blank_flags = || flags.iter().any(|&flags| flags != 0).then(|| vec![0; keep].into());
        Self {
            own: self.own.spliced(keep, &own),
            dates: self.dates.clone().or_else(blank_dates).map(|all| all.spliced(keep, &dates)),
            flags: self.flags.clone().or_else(blank_flags).map(|all| all.spliced(keep, &flags)),
            assumed: self.assumed.as_ref().map(|all| all.spliced(keep, &assumed)),
            current: self.current.as_ref().map(|all| all.spliced(keep, &current)),
            revisions: self.moved_revisions(keep, origins),
            verdicts,
            of_entities: self.of_entities.clone(),
        }
    }

    pub fn spliced(&self, spliced: &Spliced) -> Self {
        let origins = spliced.origins.iter().map(|origin| origin.map(|transfer| transfer.node()));
        self.rearranged(spliced.kept, &Vec::from_iter(origins))
    }

    /// The data's own labels after these updates, which are in the order of their coming.
    pub fn updated(&self, updates: &[(Node, LabelUpdate)]) -> Self {
        fn column<T: Pod>(
            values: &Array<T>,
            updates: &[(Node, LabelUpdate)],
            value: fn(LabelFact) -> T,
        ) -> Array<T> {
            let first = updates.iter().map(|(node, _)| node.index()).min().unwrap_or(values.len());
            let mut tail = values[first..].to_vec();
            updates.iter().for_each(|(node, update)| tail[node.index() - first] = value(update.fact));
            values.spliced(first, &tail)
        }
        let rows = self.own.len();
        let facts = || updates.iter().map(|(_, update)| update.fact);
        let blank_dates = || facts().any(|fact| !{ fact.date }.is_nan()).then(|| vec![f64::NAN; rows].into());
        let blank_flags = || facts().any(|fact| fact.flags != 0).then(|| vec![0; rows].into());
        Self {
            own: column(&self.own, updates, |fact| fact.label),
            dates: self
                .dates
                .clone()
                .or_else(blank_dates)
                .map(|dates| column(&dates, updates, |fact| fact.date)),
            flags: self
                .flags
                .clone()
                .or_else(blank_flags)
                .map(|flags| column(&flags, updates, |fact| fact.flags)),
            revisions: self.revisions_after(updates),
            ..Self::default()
        }
    }

    fn revisions_after(&self, updates: &[(Node, LabelUpdate)]) -> Array<Revision> {
        if updates.iter().all(|(_, update)| { update.arrival }.is_nan()) {
            return self.revisions.clone();
        }
        let mut revisions = self.revisions.to_vec();
        let mut latest = HashMap::new();
        for &(node, LabelUpdate { fact, arrival, .. }) in updates {
            let label = latest.insert(node, fact.label).unwrap_or(self.own(node));
            revisions.extend((!arrival.is_nan()).then_some(Revision {
                until: arrival,
                node,
                label,
                padding: [0; 3],
            }));
        }
        revisions.sort_by_key(|revision| revision.node);
        revisions.into()
    }

    /// What the data's own labels were at this time, before any that arrived later.
    pub fn before_arrivals(&self, time: f64) -> Self {
        let mut own = self.own.to_vec();
        for revisions in self.revisions.chunk_by(|a, b| a.node == b.node) {
            let row = revisions[0].node.index();
            own[row] = Revision::label_at(revisions, time).unwrap_or(own[row]);
        }
        let mut labels = self.clone();
        labels.own = own.into();
        labels.revisions = self.revisions.iter().copied().filter(|revision| revision.until <= time).collect();
        labels
    }
}
