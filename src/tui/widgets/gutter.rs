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
    /// Whether its link has an arrow at its left end, against the usual way of reading.
    pub runs_back: bool,
}

pub struct Gutter {
    pub steps: Vec<Step>,
    /// For each step, the lane of its upright, from the left.
    pub lane_of: Vec<usize>,
    /// For each step, the end that all links on its upright share.
    pub owner_of: Vec<End>,
    pub lanes: usize,
    /// The places of the steps that have each end.
    by_end: BTreeMap<End, Vec<usize>>,
}

/// Steps that share an end, and so an upright.
struct Bundle {
    owner: End,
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
        let mut owner_of = Vec::from_iter(steps.iter().map(|step| step.ends[0]));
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
            for &step in &bundle.steps {
                lane_of[step] = lane;
                owner_of[step] = bundle.owner;
            }
            laid.push((bundle, lane));
        }
        let lanes = lane_of.iter().max().map_or(0, |last| last + 1);
        Self { steps, lane_of, owner_of, lanes, by_end }
    }

    /// Whether one end lies on two uprights, so that the lines alone could be read as links that do not exist.
    pub fn is_tangled(&self) -> bool {
        self.by_end
            .values()
            .any(|steps| steps.iter().any(|&step| self.owner_of[step] != self.owner_of[steps[0]]))
    }

    /// The ends that get an arrow, each with a link and whether it points right. An end has one if any link arrives
    /// there. A link that runs back has another where it runs alone.
    pub fn arrows(&self) -> Vec<(usize, End, bool)> {
        let mut arrows = Vec::new();
        for step in &self.steps {
            for (end, arrives) in step.ends.into_iter().zip(step.arrows) {
                if arrives {
                    arrows.push((step.link, end, end.is_right));
                } else if step.runs_back && end.is_right && self.is_alone_at(end) {
                    arrows.push((step.link, end, false));
                }
            }
        }
        arrows
    }

    fn is_alone_at(&self, end: End) -> bool {
        self.by_end[&end].len() == 1
    }

    /// For each link that wants a label, an end that it has to itself, if any.
    pub fn labelled_ends(&self, wants_label: impl Fn(usize) -> bool) -> Vec<(usize, End)> {
        let own_end =
            |step: &Step| Some((step.link, step.ends.into_iter().rfind(|&end| self.is_alone_at(end))?));
        self.steps.iter().filter(|step| wants_label(step.link)).filter_map(own_end).collect()
    }
}

/// The end that most steps share takes them all, and so on, which leaves few uprights.
fn bundles(steps: &[Step], mut by_end: BTreeMap<End, Vec<usize>>) -> Vec<Bundle> {
    let mut bundles = Vec::new();
    while let Some((&owner, own)) =
        by_end.iter().max_by_key(|(_, own)| own.len()).filter(|(_, own)| !own.is_empty())
    {
        let own = own.clone();
        by_end.values_mut().for_each(|others| others.retain(|step| !own.contains(step)));
        bundles.push(Bundle {
            owner,
            ends: own.iter().flat_map(|&step| steps[step].ends).collect(),
            steps: own,
        });
    }
    bundles
}
