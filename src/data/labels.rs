//! Which rows are fraud, who says so, and since when.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::EntityValue;
use super::label_changes::Revision;
use crate::array::Array;
use crate::graph::Node;

/// Labels are compared in stretches of so many, of which few differ.
const COMPARED_ROWS: usize = 4096;

/// One byte, so that the cache can map a column of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Label(u8);

impl Label {
    pub const UNKNOWN: Self = Self(0);
    pub const HONEST: Self = Self(1);
    pub const FRAUD: Self = Self(2);

    pub fn is_known(self) -> bool {
        self != Self::UNKNOWN
    }

    pub fn is_fraud(self) -> bool {
        self == Self::FRAUD
    }

    /// 0 for unknown, 1 for honest, 2 for fraud.
    pub fn index(self) -> usize {
        usize::from(self.0.min(2))
    }

    /// A shape, so that a class can be told without colour.
    pub fn glyph(self) -> &'static str {
        ["○", "■", "▲"][self.index()]
    }

    pub fn name(self) -> &'static str {
        ["unknown", "honest", "fraud"][self.index()]
    }
}

/// The moment at which a row's label became known, or was changed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LabelEvent {
    pub node: Node,
    /// Unknown where a verdict was taken back.
    pub label: Label,
    pub time: f64,
}

/// What a verdict says of an entity from some moment on. It is the label of no row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntityLabel {
    pub entity: EntityValue,
    /// Unknown where a verdict was taken back.
    pub label: Label,
    pub time: f64,
}

/// A label for each row: the data's own, overruled by verdicts. It derefs to the labels as they are now.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Labels {
    pub(super) own: Array<Label>,
    /// When each of the data's own labels became known, if a column says so. NaN where that is blank.
    pub(super) dates: Option<Array<f64>>,
    /// 1 for each row that has no label in the data, and is only taken to be honest.
    pub(super) assumed: Option<Array<u8>>,
    /// The flags of each row's `LabelFact`, if any has one.
    pub(super) flags: Option<Array<u8>>,
    /// Where a label came or changed later than the delay says, what the data had said until then. They ascend.
    pub(super) revisions: Array<Revision>,
    /// In the order in which they were given.
    #[serde(skip)]
    pub(super) verdicts: Vec<LabelEvent>,
    /// `own` with the verdicts applied, if there are any.
    #[serde(skip)]
    pub(super) current: Option<Array<Label>>,
    /// In the order in which they were given. Only the histories of entities read them.
    #[serde(skip)]
    pub of_entities: Vec<EntityLabel>,
}

impl Deref for Labels {
    type Target = [Label];

    #[inline]
    fn deref(&self) -> &[Label] {
        self.current.as_ref().unwrap_or(&self.own)
    }
}

impl From<Vec<Label>> for Labels {
    fn from(values: Vec<Label>) -> Self {
        Self::new(values, None)
    }
}

impl FromIterator<Label> for Labels {
    fn from_iter<I: IntoIterator<Item = Label>>(values: I) -> Self {
        Self::new(Vec::from_iter(values), None)
    }
}

impl Labels {
    pub fn new(values: Vec<Label>, dates: Option<Vec<f64>>) -> Self {
        Self { own: values.into(), dates: dates.map(Array::from), ..Self::default() }
    }

    pub fn unknown(rows: usize) -> Self {
        vec![Label::UNKNOWN; rows].into()
    }

    /// With the unlabelled rows that `is_due` picks taken to be honest.
    pub fn assuming_honest(&self, is_due: impl Fn(Node) -> bool) -> Self {
        let nodes = || Node::range(self.own.len());
        let is_assumed = |node: Node| !self.own(node).is_known() && is_due(node);
        let own = nodes().map(|node| if is_assumed(node) { Label::HONEST } else { self.own(node) }).collect();
        // A date that stood beside no label, or beside one that is not known yet, does not date the assumption.
        let date = |node: Node| self.date(node).filter(|_| !is_assumed(node)).unwrap_or(f64::NAN);
        let dates = self.has_dates().then(|| nodes().map(date).collect());
        Self {
            assumed: Some(nodes().map(|node| u8::from(is_assumed(node))).collect()),
            flags: self.flags.clone(),
            revisions: self.revisions.iter().map(Revision::assuming_honest).collect(),
            ..Self::new(own, dates)
        }
    }

    /// With other rows taken to be honest than before, and with the same verdicts.
    pub fn assuming_anew(&self, is_due: impl Fn(Node) -> bool) -> Self {
        let own = self.without_assumptions().assuming_honest(is_due);
        Self { of_entities: self.of_entities.clone(), ..own.with_verdicts(self.verdicts.clone()) }
    }

    /// Whether rows without a label are taken to be honest once they are old enough.
    pub fn are_assumed(&self) -> bool {
        self.assumed.is_some()
    }

    /// Undoes [`Self::assuming_honest`], but for the labels that revisions have replaced.
    pub fn without_assumptions(&self) -> Self {
        let Some(assumed) = &self.assumed else { return self.clone() };
        let stated =
            |(&label, &is_assumed): (&Label, &u8)| if is_assumed == 1 { Label::UNKNOWN } else { label };
        Self { own: self.own.iter().zip(&**assumed).map(stated).collect(), assumed: None, ..self.clone() }
    }

    /// The label that is shown. An assumed one is not.
    #[inline]
    pub fn stated(&self, node: Node) -> Label {
        if self.is_stated(node) { self[node.index()] } else { Label::UNKNOWN }
    }

    /// Whether a row has a label that is more than an assumption. Only such a one closes an alert.
    #[inline]
    pub fn is_stated(&self, node: Node) -> bool {
        self[node.index()].is_known()
            && self.assumed.as_ref().is_none_or(|assumed| assumed[node.index()] == 0)
    }

    /// The data's own labels with these verdicts on top. A verdict of unknown restores the data's label.
    pub fn with_verdicts(&self, verdicts: Vec<LabelEvent>) -> Self {
        if verdicts.is_empty() {
            return Self { verdicts, current: None, ..self.clone() };
        }
        let mut current = self.own.to_vec();
        for verdict in &verdicts {
            let row = verdict.node.index();
            current[row] = if verdict.label.is_known() { verdict.label } else { self.own[row] };
        }
        let mut assumed = self.assumed.as_ref().map(|assumed| assumed.to_vec());
        if let Some(assumed) = &mut assumed {
            verdicts
                .iter()
                .filter(|verdict| verdict.label.is_known())
                .for_each(|verdict| assumed[verdict.node.index()] = 0);
        }
        Self { verdicts, current: Some(current.into()), assumed: assumed.map(Array::from), ..self.clone() }
    }

    pub fn verdicts(&self) -> &[LabelEvent] {
        &self.verdicts
    }

    /// The rows whose label now comes from a verdict, ascending, each with its latest verdict.
    pub fn standing_verdicts(&self) -> Vec<LabelEvent> {
        let latest: BTreeMap<Node, LabelEvent> =
            self.verdicts.iter().map(|event| (event.node, *event)).collect();
        latest.into_values().filter(|event| event.label.is_known()).collect()
    }

    /// The data's own label, whatever the verdicts say.
    pub fn own(&self, node: Node) -> Label {
        self.own[node.index()]
    }

    pub fn has_dates(&self) -> bool {
        self.dates.is_some()
    }

    /// When the data's own label of a row became known, if the data says so.
    pub fn date(&self, node: Node) -> Option<f64> {
        Some(self.dates.as_ref()?[node.index()]).filter(|date| !date.is_nan())
    }

    /// Every change of a label, in order of time. `undated` gives the time for a label that has no date.
    pub fn events(&self, undated: impl Fn(Node) -> f64) -> Vec<LabelEvent> {
        let own_event = |node: Node| LabelEvent {
            node,
            label: self.own[node.index()],
            time: self.date(node).unwrap_or_else(|| undated(node)),
        };
        let mut by_node: BTreeMap<Node, Vec<LabelEvent>> = BTreeMap::new();
        self.verdicts.iter().for_each(|verdict| by_node.entry(verdict.node).or_default().push(*verdict));
        self.revisions.iter().for_each(|revision| _ = by_node.entry(revision.node).or_default());
        let unjudged = Node::range(self.own.len()).filter(|node| !by_node.contains_key(node));
        let mut events: Vec<LabelEvent> =
            unjudged.map(own_event).filter(|event| event.label.is_known()).collect();
        for (&node, verdicts) in &by_node {
            let revisions = if self.date(node).is_none() { self.revisions_of(node) } else { &[] };
            events.extend(overrule(own_event(node), revisions, verdicts));
        }
        events.retain(|event| !event.time.is_nan());
        events.sort_by(|a, b| a.time.total_cmp(&b.time));
        events
    }

    /// The labels as they stood at `time`.
    pub fn known_at(&self, time: f64, undated: impl Fn(Node) -> f64) -> Vec<Label> {
        let mut known = vec![Label::UNKNOWN; self.own.len()];
        for event in self.events(undated).into_iter().take_while(|event| event.time <= time) {
            known[event.node.index()] = event.label;
        }
        known
    }

    /// The same, without the data's own labels and the verdicts on the rows that `is_hidden` picks.
    pub fn hiding(&self, is_hidden: impl Fn(Node) -> bool) -> Self {
        let own = self
            .own
            .iter()
            .zip(Node::range(self.own.len()))
            .map(|(&label, node)| if is_hidden(node) { Label::UNKNOWN } else { label });
        let verdicts = self.verdicts.iter().copied().filter(|verdict| !is_hidden(verdict.node));
        let revisions = self.revisions.iter().copied().filter(|revision| !is_hidden(revision.node)).collect();
        Self { own: own.collect(), revisions, ..self.clone() }.with_verdicts(verdicts.collect())
    }

    /// The labels of `nodes`, which ascend, numbered by their place in that list.
    pub fn select(&self, nodes: &[Node]) -> Self {
        let own = nodes.iter().map(|&node| self.own[node.index()]).collect();
        let dates = self.dates.as_ref().map(|dates| nodes.iter().map(|&node| dates[node.index()]).collect());
        let renumber = |verdict: &LabelEvent| {
            let place = nodes.binary_search(&verdict.node).ok()?;
            Some(LabelEvent { node: Node::new(place), ..*verdict })
        };
        let revisions =
            (0..).zip(nodes).take_while(|_| !self.revisions.is_empty()).flat_map(|(place, &node)| {
                self.revisions_of(node).iter().map(move |revision| revision.moved_to(Node(place)))
            });
        Self {
            revisions: revisions.collect(),
            of_entities: self.of_entities.clone(),
            ..Self::new(own, dates)
        }
        .with_verdicts(self.verdicts.iter().filter_map(renumber).collect())
    }

    /// Those of the first rows whose label, date, revisions or verdicts are not as in the earlier labels, ascending.
    pub fn changed_since(&self, earlier: &Self, rows: usize) -> Vec<Node> {
        let is_same = |stretch: &Range<usize>| {
            let dates = |labels: &'_ Self| labels.dates.as_ref().map(|dates| dates[stretch.clone()].as_ptr());
            let [now, then] = [self, earlier].map(|labels| {
                let own: &[u8] = bytemuck::cast_slice(&labels.own[stretch.clone()]);
                (
                    own,
                    labels.dates.as_ref().map(|dates| bytemuck::cast_slice::<_, u8>(&dates[stretch.clone()])),
                )
            });
            (std::ptr::eq(now.0, then.0) || now.0 == then.0)
                && (dates(self) == dates(earlier) || now.1 == then.1)
        };
        let differs =
            |&node: &Node| self.own(node) != earlier.own(node) || self.date(node) != earlier.date(node);
        let stretches = (0..rows).step_by(COMPARED_ROWS).map(|start| start..rows.min(start + COMPARED_ROWS));
        let mut changed = Vec::from_iter(
            stretches.filter(|stretch| !is_same(stretch)).flatten().map(Node::new).filter(differs),
        );
        if *self.revisions != *earlier.revisions {
            let revised = self.revisions.iter().chain(&*earlier.revisions).map(|revision| revision.node);
            changed.extend(revised.filter(|&node| self.revisions_of(node) != earlier.revisions_of(node)));
        }
        let shared =
            self.verdicts.iter().zip(&earlier.verdicts).take_while(|(now, then)| now == then).count();
        changed.extend(
            self.verdicts[shared..].iter().chain(&earlier.verdicts[shared..]).map(|event| event.node),
        );
        changed.retain(|node| node.index() < rows);
        changed.sort_unstable();
        changed.dedup();
        changed
    }

    /// [`Self::events`] for these rows alone, which ascend.
    pub fn events_of(&self, nodes: &[Node], undated: impl Fn(Node) -> f64) -> Vec<LabelEvent> {
        let mut events = self.select(nodes).events(|place| undated(nodes[place.index()]));
        events.iter_mut().for_each(|event| event.node = nodes[event.node.index()]);
        events
    }

    /// Changes whenever one of the data's own labels or their dates does.
    pub fn digest(&self) -> u64 {
        let values = XxHash3_64::oneshot(bytemuck::cast_slice(&self.own));
        let dated = XxHash3_64::oneshot_with_seed(
            values,
            bytemuck::cast_slice(self.dates.as_deref().unwrap_or_default()),
        );
        let revisions = bytemuck::cast_slice(&self.revisions);
        if revisions.is_empty() { dated } else { XxHash3_64::oneshot_with_seed(dated, revisions) }
    }
}

/// The changes to one row's label, where a verdict counts for more than the data's own label.
fn overrule(own: LabelEvent, revisions: &[Revision], verdicts: &[LabelEvent]) -> Vec<LabelEvent> {
    let mut times: Vec<f64> = verdicts.iter().map(|verdict| verdict.time).chain([own.time]).collect();
    times.extend(revisions.iter().map(|revision| revision.until));
    times.sort_by(f64::total_cmp);
    let mut events: Vec<LabelEvent> = Vec::new();
    for time in times.into_iter().filter(|time| !time.is_nan()) {
        let verdict = verdicts.iter().rfind(|verdict| verdict.time <= time).map(|verdict| verdict.label);
        let said = Revision::label_at(revisions, time).unwrap_or(own.label);
        let from_data = if own.time <= time { said } else { Label::UNKNOWN };
        let label = verdict.filter(|label| label.is_known()).unwrap_or(from_data);
        if label != events.last().map_or(Label::UNKNOWN, |event| event.label) {
            events.push(LabelEvent { node: own.node, label, time });
        }
    }
    events
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_earlier_rows_whose_label_or_verdict_differs_have_changed() {
        let verdict = |node| LabelEvent { node, label: Label::HONEST, time: 1.0 };
        let earlier = Labels::new(vec![Label::HONEST, Label::UNKNOWN, Label::FRAUD], None);
        let now = Labels::new(vec![Label::HONEST, Label::FRAUD, Label::FRAUD, Label::UNKNOWN], None)
            .with_verdicts(vec![verdict(Node(2)), verdict(Node(3))]);
        assert_eq!(now.changed_since(&earlier, 3), [Node(1), Node(2)]);
        assert_eq!(now.changed_since(&now, 4), []);
    }

    #[test]
    fn a_verdict_overrules_the_data_from_its_own_time_until_it_is_taken_back() {
        let verdict = |label, time| LabelEvent { node: Node(0), label, time };
        let labels = Labels::new(vec![Label::HONEST, Label::FRAUD], Some(vec![f64::NAN, 3.0]))
            .with_verdicts(vec![verdict(Label::FRAUD, 5.0), verdict(Label::UNKNOWN, 9.0)]);
        let at = |time| labels.known_at(time, |_| 7.0).into_iter().map(Label::name).collect::<Vec<_>>();
        assert_eq!(at(2.0), ["unknown", "unknown"]);
        assert_eq!(at(4.0), ["unknown", "fraud"]);
        assert_eq!(at(8.0), ["fraud", "fraud"]);
        assert_eq!(at(9.0), ["honest", "fraud"]);
        assert_eq!(*labels, [Label::HONEST, Label::FRAUD]);
    }
}
