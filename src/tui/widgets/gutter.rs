//! Routes the links between two columns of a drawing, so that each can be told from the others.

use std::collections::{BTreeMap, BTreeSet};

/// Where a link enters or leaves the gutter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct End {
    pub is_right: bool,
    pub row: usize,
    /// Otherwise the link only passes through that column.
    pub is_item: bool,
}

pub struct Step {
    pub link: usize,
    pub ends: [End; 2],
    /// Whether an arrow points at each end.
    pub arrows: [bool; 2],
}

pub struct Gutter {
    pub steps: Vec<Step>,
    /// For each step, the lane of its upright, from the left.
    pub lane_of: Vec<usize>,
    pub lanes: usize,
    /// The places of the steps that have each end.
    by_end: BTreeMap<End, Vec<usize>>,
}

/// Steps that share an end, and so an upright.
struct Bundle {
    steps: Vec<usize>,
    ends: BTreeSet<End>,
}

impl Bundle {
    fn overlaps(&self, other: &Self) -> bool {
        let rows = |bundle: &Self| {
            let rows = || bundle.ends.iter().map(|end| end.row);
            (rows().min(), rows().max())
        };
        rows(self).0 <= rows(other).1 && rows(other).0 <= rows(self).1
    }

    /// Whether it leaves the left column in a row in which the other enters the right one. Unless it turns first, the
    /// two lines would run into each other.
    fn must_precede(&self, other: &Self) -> bool {
        let rows_at_right = Vec::from_iter(
            other.ends.iter().filter(|end| end.is_right && !self.ends.contains(*end)).map(|end| end.row),
        );
        self.ends
            .iter()
            .any(|end| !end.is_right && !other.ends.contains(end) && rows_at_right.contains(&end.row))
    }
}

impl Gutter {
    pub fn new(steps: Vec<Step>) -> Self {
        let mut by_end: BTreeMap<End, Vec<usize>> = BTreeMap::new();
        for (place, step) in steps.iter().enumerate() {
            step.ends.iter().for_each(|&end| by_end.entry(end).or_default().push(place));
        }
        let mut waiting = bundles(&steps, by_end.clone());
        let mut laid: Vec<(Bundle, usize)> = Vec::new();
        let mut lane_of = vec![0; steps.len()];
        let before = |waiting: &[Bundle], place: usize| {
            waiting.iter().filter(|other| other.must_precede(&waiting[place])).count()
        };
        while let Some(next) = (0..waiting.len()).min_by_key(|&place| before(&waiting, place)) {
            let bundle = waiting.remove(next);
            let first =
                laid.iter().filter(|(other, _)| other.must_precede(&bundle)).map(|(_, lane)| lane + 1).max();
            let is_free =
                |lane: &usize| laid.iter().all(|(other, own)| own != lane || !other.overlaps(&bundle));
            let lane = (first.unwrap_or(0)..).find(is_free).unwrap_or(0);
            bundle.steps.iter().for_each(|&step| lane_of[step] = lane);
            laid.push((bundle, lane));
        }
        let lanes = lane_of.iter().max().map_or(0, |last| last + 1);
        Self { steps, lane_of, lanes, by_end }
    }

    /// The ends at which all links arrive, each with one of those links.
    pub fn arrow_ends(&self) -> impl Iterator<Item = (usize, End)> {
        let arrives = |step: &Step, end: End| {
            step.ends.iter().zip(step.arrows).any(|(own, arrow)| arrow && *own == end)
        };
        let ends = self
            .by_end
            .iter()
            .filter(move |(end, steps)| steps.iter().all(|&step| arrives(&self.steps[step], **end)));
        ends.map(|(end, steps)| (self.steps[steps[0]].link, *end))
    }

    /// For each link that wants a label, an item's end that it has to itself, if any.
    pub fn labelled_ends(&self, wants_label: impl Fn(usize) -> bool) -> Vec<(usize, End)> {
        let own_end = |step: &Step| {
            let ends = step.ends.into_iter().rev();
            let mut usable = ends.filter(|end| end.is_item && self.by_end[end].len() == 1);
            Some((step.link, usable.next().filter(|_| wants_label(step.link))?))
        };
        self.steps.iter().filter_map(own_end).collect()
    }
}

/// The end that most steps share takes them all, and so on, which leaves few uprights.
fn bundles(steps: &[Step], mut by_end: BTreeMap<End, Vec<usize>>) -> Vec<Bundle> {
    let mut bundles = Vec::new();
    while let Some(own) = by_end.values().max_by_key(|own| own.len()).filter(|own| !own.is_empty()).cloned() {
        by_end.values_mut().for_each(|others| others.retain(|step| !own.contains(step)));
        bundles.push(Bundle { ends: own.iter().flat_map(|&step| steps[step].ends).collect(), steps: own });
    }
    bundles
}
