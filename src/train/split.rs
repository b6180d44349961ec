//! Divides the labelled nodes into training, validation and test.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use crate::data::{Dataset, Label, Part, ReadOptions, Timeline, side_files};
use crate::graph::Node;
use crate::text::count;
use crate::workspace::record::SplitChoice;

/// Lee et al.'s shares of validation and test.
const RANDOM_SHARES: [f64; 2] = [0.15, 0.10];
/// The periods up to which training, and then validation, reach. On Elliptic: 28 and 34 of 49.
const TEMPORAL_SHARES: [f64; 2] = [0.58, 0.70];
const LEAST_PERIODS: usize = 3;

#[derive(Clone)]
pub struct Split {
    /// Each ascends.
    pub train: Vec<Node>,
    pub val: Vec<Node>,
    pub test: Vec<Node>,
    /// The labels that these are to be trained and judged on.
    pub labels: Vec<Label>,
    pub name: String,
    pub notices: Vec<String>,
}

impl Split {
    pub fn new(data: &Dataset, choice: &SplitChoice, seed: u64, options: &ReadOptions) -> Result<Self> {
        let labels = data.labels.to_vec();
        let timeline = data
            .timeline
            .as_ref()
            .filter(|timeline| labelled_periods(timeline, &labels).len() >= LEAST_PERIODS);
        match (choice, timeline) {
            (SplitChoice::File(path), _) => Self::from_file(path, data, options),
            (SplitChoice::Random, _) | (SplitChoice::Default, None) => {
                Ok(Self::random(labels, RANDOM_SHARES, seed))
            }
            (_, timeline) => {
                let timeline = timeline.with_context(|| {
                    format!(
                        "a split by time needs labels in {LEAST_PERIODS} periods or more; use --split random"
                    )
                })?;
                Ok(Self::temporal(timeline, labels))
            }
        }
    }

    fn assign(labels: Vec<Label>, name: String, part_of: impl Fn(usize) -> Option<Part>) -> Self {
        let nodes = |part| {
            (0..labels.len())
                .filter(|&row| labels[row].is_known() && part_of(row) == Some(part))
                .map(|row| row as Node)
                .collect()
        };
        Self {
            train: nodes(Part::Train),
            val: nodes(Part::Val),
            test: nodes(Part::Test),
            labels,
            name,
            notices: Vec::new(),
        }
    }

    /// Stratified. A class of two already gives one to validation.
    pub fn random(labels: Vec<Label>, [val_share, test_share]: [f64; 2], seed: u64) -> Self {
        let (mut parts, mut random) = (vec![None; labels.len()], Pcg64Mcg::seed_from_u64(seed));
        for class in [Label::HONEST, Label::FRAUD] {
            let mut rows: Vec<usize> = (0..labels.len()).filter(|&row| labels[row] == class).collect();
            rows.shuffle(&mut random);
            let val = ((rows.len() as f64 * val_share).round() as usize).max(usize::from(rows.len() > 1));
            let test = (rows.len() as f64 * test_share).round() as usize;
            for (place, row) in rows.into_iter().enumerate() {
                parts[row] = Some(if place < val {
                    Part::Val
                } else if place < val + test {
                    Part::Test
                } else {
                    Part::Train
                });
            }
        }
        let percent = |share: f64| (100.0 * share).round();
        let name = format!(
            "random {}/{}/{}, seed {seed}",
            percent(1.0 - val_share - test_share),
            percent(val_share),
            percent(test_share)
        );
        Self::assign(labels, name, |row| parts[row])
    }

    fn temporal(timeline: &Timeline, labels: Vec<Label>) -> Self {
        let periods = labelled_periods(timeline, &labels);
        let rows_before = |end: usize| periods[..end].iter().map(|period| period.rows).sum::<usize>() as f64;
        let share_before = |end: usize| rows_before(end) / rows_before(periods.len());
        let mut ends = TEMPORAL_SHARES.map(|share| (periods.len() as f64 * share) as usize);
        // Where periods differ widely in size, the shares apply to rows instead.
        if !(0.5..0.85).contains(&share_before(ends[1])) {
            ends = TEMPORAL_SHARES.map(|share| {
                (1..periods.len()).find(|&end| share_before(end) >= share).unwrap_or(periods.len())
            });
        }
        let val_end = ends[1].clamp(2, periods.len() - 1);
        let has_fraud = |start: usize| periods[start..val_end].iter().any(|period| period.has_fraud);
        let train_end =
            (1..=ends[0].clamp(1, val_end - 1)).rev().find(|&start| has_fraud(start)).unwrap_or(val_end - 1);

        let named = |place: usize| &timeline.names[periods[place].step as usize];
        let name = format!("by time: val from {}, test from {}", named(train_end), named(val_end));
        let part = |step: u32| {
            [Part::Train, Part::Val, Part::Test]
                [[train_end, val_end].iter().filter(|&&end| step >= periods[end].step).count()]
        };
        Self::assign(labels, name, |row| Some(part(timeline.steps[row])))
    }

    fn from_file(path: &Path, data: &Dataset, options: &ReadOptions) -> Result<Self> {
        let (parts, notes) = side_files::read_split(path, data, options)?;
        let name = format!("file {}", path.file_name().unwrap_or_default().to_string_lossy());
        let mut split = Self::assign(data.labels.to_vec(), name, |row| parts[row]);
        split.notices = notes.iter().map(ToString::to_string).collect();
        let unlabelled =
            parts.iter().flatten().count() - split.train.len() - split.val.len() - split.test.len();
        if unlabelled > 0 {
            split.notices.push(format!(
                "{} rows of {} have no label and are left out",
                count(unlabelled),
                path.display()
            ));
        }
        Ok(split)
    }

    /// The same, with these labels. Their nodes train, except that validation keeps its own: people confirm the
    /// plainest frauds first, and the threshold would be set on what is left.
    pub fn teaching(&self, lessons: &[(Node, Label)]) -> Self {
        let mut split = self.clone();
        lessons.iter().for_each(|&(node, label)| split.labels[node as usize] = label);
        split.train.extend(
            lessons.iter().map(|&(node, _)| node).filter(|node| self.val.binary_search(node).is_err()),
        );
        split.train.sort_unstable();
        split.train.dedup();
        split.test.retain(|node| split.train.binary_search(node).is_err());
        split
    }

    pub fn check(&self) -> Result<()> {
        let hint = "label more (a verdict counts), or name a file with --labels";
        ensure!(
            !(self.train.is_empty() && self.val.is_empty() && self.test.is_empty()),
            "there are no labels to learn from; {hint}"
        );
        for (part, nodes) in [("training", &self.train), ("validation", &self.val)] {
            for class in [Label::FRAUD, Label::HONEST] {
                let present = nodes.iter().any(|&node| self.labels[node as usize] == class);
                ensure!(
                    present,
                    "the split ({}) has no {} label in {part}; try another --split, {hint}",
                    self.name,
                    class.name()
                );
            }
        }
        Ok(())
    }

    pub fn is_fraud(&self, node: Node) -> bool {
        self.labels[node as usize].is_fraud()
    }

    /// The labels of these parts, and no others.
    pub fn known(&self, parts: &[&[Node]]) -> Vec<Label> {
        let mut known = vec![Label::UNKNOWN; self.labels.len()];
        parts.iter().copied().flatten().for_each(|&node| known[node as usize] = self.labels[node as usize]);
        known
    }
}

/// The nodes that are no later than the latest of `nodes`: all, where the data has no time.
pub fn up_to_latest<'a>(data: &Dataset, nodes: impl IntoIterator<Item = &'a Node>) -> Vec<Node> {
    let step = |node: Node| data.timeline.as_ref().map_or(0, |timeline| timeline.steps[node as usize]);
    let latest = nodes.into_iter().map(|&node| step(node)).max().unwrap_or(0);
    data.nodes().filter(|&node| step(node) <= latest).collect()
}

struct Period {
    step: u32,
    rows: usize,
    has_fraud: bool,
}

fn labelled_periods(timeline: &Timeline, labels: &[Label]) -> Vec<Period> {
    let mut periods: Vec<Period> =
        (0..timeline.names.len() as u32).map(|step| Period { step, rows: 0, has_fraud: false }).collect();
    for (&step, label) in timeline.steps.iter().zip(labels) {
        periods[step as usize].rows += usize::from(label.is_known());
        periods[step as usize].has_fraud |= label.is_fraud();
    }
    periods.into_iter().filter(|period| period.rows > 0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Clock;

    #[test]
    fn forty_nine_steps_are_split_as_is_usual_for_elliptic() {
        let times: Vec<f64> = (0..490).map(|row| f64::from(row / 10 + 1)).collect();
        let labels = (0..490).map(|row| if row % 10 == 0 { Label::FRAUD } else { Label::HONEST }).collect();
        let split = Split::temporal(&Timeline::new(Clock::Ticks, &times).unwrap(), labels);
        assert_eq!((split.name.as_str(), split.test.len()), ("by time: val from 29, test from 35", 150));
    }

    #[test]
    fn a_split_without_fraud_in_validation_is_an_error() {
        let split = Split::random([vec![Label::FRAUD], vec![Label::HONEST; 20]].concat(), RANDOM_SHARES, 0);
        assert!(split.check().unwrap_err().to_string().contains("no fraud label in validation"));
    }
}
