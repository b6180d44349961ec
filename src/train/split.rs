//! Divides the labelled nodes into training, validation and test.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::periods::{blank_immature, labelled_periods};
use super::{label_dates, young_rows};
use crate::data::{Dataset, Label, LabelEvent, Labels, SplitPart, Timeline, TransferId};
use crate::graph::Node;
use crate::read::{ReadOptions, side_files};
use crate::text::count;
use crate::workspace::run_files::SplitChoice;

/// Lee et al.'s shares of validation and test.
const RANDOM_SHARES: [f64; 2] = [0.15, 0.10];
/// The periods up to which training, and then validation, reach. On Elliptic: 28 and 34 of 49.
const TEMPORAL_SHARES: [f64; 2] = [0.58, 0.70];
const LEAST_PERIODS: usize = 3;
/// The share of the labels before the test that must have been known when it began.
const LEAST_IN_TIME: f64 = 0.25;

#[derive(Clone)]
pub struct Split {
    /// Each ascends.
    pub train: Vec<Node>,
    pub val: Vec<Node>,
    pub test: Vec<Node>,
    /// The rows that are too young for a label, and that a fit to all labels learns as honest.
    pub young: Vec<Node>,
    /// The labels that these are to be trained and judged on.
    pub labels: Vec<Label>,
    /// Where account labels have dates, the date as of which each account is seen.
    pub dates: Option<Vec<f64>>,
    /// The period of each row, or of those dates.
    pub timeline: Option<Timeline>,
    pub name: String,
    pub notices: Vec<String>,
}

/// The labels that a model may learn from if it goes into use when the test begins: the earlier rows' that were
/// `known` by then. If that leaves few, or both classes in under two periods, it is all the earlier rows', which flatters the test.
/// Also says whether that was so.
fn usable_before_test(
    timeline: &Timeline,
    labels: &[Label],
    test_step: u32,
    known: &[bool],
) -> (Vec<Label>, bool) {
    let only = |is_kept: &dyn Fn(usize) -> bool| {
        Vec::from_iter((0..labels.len()).map(|row| if is_kept(row) { labels[row] } else { Label::UNKNOWN }))
    };
    let is_early = |row: usize| timeline.steps[row] < test_step;
    let all_early = only(&is_early);
    let mut in_time = only(&|row| is_early(row) && known[row]);
    if in_time == all_early {
        return (all_early, false);
    }
    blank_immature(timeline, &mut in_time);
    let periods = labelled_periods(timeline, &in_time);
    let with_both = periods.iter().filter(|period| (1..period.labelled).contains(&period.frauds)).count();
    let labelled = |labels: &[Label]| labels.iter().filter(|label| label.is_known()).count() as f64;
    if with_both >= 2 && labelled(&in_time) >= LEAST_IN_TIME * labelled(&all_early) {
        (in_time, false)
    } else {
        (all_early, true)
    }
}

impl Split {
    /// Of the data's own labels.
    pub fn new(data: &Dataset, choice: &SplitChoice, seed: u64, options: &ReadOptions) -> Result<Self> {
        let mut labels: Vec<Label> = data
            .nodes()
            .map(|node| {
                if has_usable_label(data, &data.labels, node) {
                    data.labels.own(node)
                } else {
                    Label::UNKNOWN
                }
            })
            .collect();
        let dates = label_dates::of_accounts(data);
        let timeline = match dates.as_ref().zip(data.ledger()) {
            Some((dates, ledger)) => Timeline::new(ledger.clock(), dates),
            None => data.timeline.clone(),
        };
        let may_be_immature = data.timed_rows().is_some() && !matches!(choice, SplitChoice::File(_));
        let mut immature = None;
        if let Some(timeline) = timeline.as_ref().filter(|_| may_be_immature) {
            let first_blanked =
                blank_young(data, timeline, &mut labels).or_else(|| blank_immature(timeline, &mut labels));
            immature = first_blanked.map(|period| &timeline.names[period as usize]);
        }
        let usable =
            timeline.as_ref().filter(|timeline| labelled_periods(timeline, &labels).len() >= LEAST_PERIODS);
        let mut split = match (choice, usable) {
            (SplitChoice::File(path), _) => Self::from_file(path, data, labels, options)?,
            (SplitChoice::Random, _) | (SplitChoice::Default, None) => {
                Self::random(labels, RANDOM_SHARES, seed)
            }
            (_, Some(timeline)) => {
                Self::temporal(timeline, labels, |test_step| known_before(data, timeline, test_step))
            }
            (_, None) if data.account_ledger().is_some() && dates.is_none() => bail!(
                "accounts can be split by time only if their labels have dates, and these have none; name a column of dates with --label-time COLUMN, or use --split random"
            ),
            (_, None) => {
                bail!("a split by time needs labels in {LEAST_PERIODS} periods or more; use --split random")
            }
        };
        if let Some(timeline) =
            timeline.as_ref().filter(|_| immature.is_some() && *choice == SplitChoice::Default)
        {
            split.young = young_rows::draw(data, timeline, &mut split.labels, seed);
        }
        split.notices.extend(immature.map(|first| immature_notice(first, split.young.len())));
        Ok(Self { dates, timeline, ..split })
    }

    fn assign(labels: Vec<Label>, name: String, part_of: impl Fn(usize) -> Option<SplitPart>) -> Self {
        let nodes = |part| {
            (0..labels.len())
                .filter(|&row| labels[row].is_known() && part_of(row) == Some(part))
                .map(Node::new)
                .collect()
        };
        Self {
            train: nodes(SplitPart::Train),
            val: nodes(SplitPart::Val),
            test: nodes(SplitPart::Test),
            young: Vec::new(),
            labels,
            dates: None,
            timeline: None,
            name,
            notices: Vec::new(),
        }
    }

    /// Stratified. A class of two already gives one to validation.
    pub fn random(labels: Vec<Label>, [val_share, test_share]: [f64; 2], seed: u64) -> Self {
        let mut parts = vec![None; labels.len()];
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        for class in [Label::HONEST, Label::FRAUD] {
            let mut rows: Vec<usize> = (0..labels.len()).filter(|&row| labels[row] == class).collect();
            rows.shuffle(&mut random);
            let val = ((rows.len() as f64 * val_share).round() as usize).max(usize::from(rows.len() > 1));
            let test = (rows.len() as f64 * test_share).round() as usize;
            for (place, row) in rows.into_iter().enumerate() {
                parts[row] = Some(if place < val {
                    SplitPart::Val
                } else if place < val + test {
                    SplitPart::Test
                } else {
                    SplitPart::Train
                });
            }
        }
        let percent = |share: f64| (100.0 * share).round();
        let name = format!(
            "random {}/{}/{}",
            percent(1.0 - val_share - test_share),
            percent(val_share),
            percent(test_share)
        );
        Self::assign(labels, name, |row| parts[row])
    }

    /// `known_before` gives, for the first period of the test, which rows' labels were known when it began.
    fn temporal(timeline: &Timeline, labels: Vec<Label>, known_before: impl Fn(u32) -> Vec<bool>) -> Self {
        let periods = labelled_periods(timeline, &labels);
        let rows_before =
            |end: usize| periods[..end].iter().map(|period| period.labelled).sum::<usize>() as f64;
        let share_before = |end: usize| rows_before(end) / rows_before(periods.len());
        let mut ends = TEMPORAL_SHARES.map(|share| (periods.len() as f64 * share) as usize);
        // Where periods differ widely in size, the shares apply to rows instead.
        if !(0.5..0.85).contains(&share_before(ends[1])) {
            ends = TEMPORAL_SHARES.map(|share| {
                (1..periods.len()).find(|&end| share_before(end) >= share).unwrap_or(periods.len())
            });
        }
        let val_end = ends[1].clamp(2, periods.len() - 1);
        let test_step = periods[val_end].step;

        let (in_time, is_flattering) =
            usable_before_test(timeline, &labels, test_step, &known_before(test_step));
        let early = labelled_periods(timeline, &in_time);
        let has_both = |start: usize| {
            early[start..].iter().any(|period| period.frauds > 0)
                && early[start..].iter().any(|period| period.frauds < period.labelled)
        };
        let wanted = (ends[0] * early.len() / val_end).clamp(1, early.len() - 1);
        let val_step =
            early[(1..=wanted).rev().find(|&start| has_both(start)).unwrap_or(early.len() - 1)].step;

        let named = |step: u32| &timeline.names[step as usize];
        let name = format!("by time: val from {}, test from {}", named(val_step), named(test_step));
        let mut split = Self::assign(labels, name, |row| match timeline.period_of(Node::new(row))? {
            step if step >= test_step => Some(SplitPart::Test),
            _ if !in_time[row].is_known() => None,
            step if step >= val_step => Some(SplitPart::Val),
            _ => Some(SplitPart::Train),
        });
        let notice = "the ledger is short compared with the label delay, so the test figures are optimistic: the model learned from labels that were not known yet when the test began";
        split.notices.extend(is_flattering.then(|| notice.to_owned()));
        split
    }

    fn from_file(path: &Path, data: &Dataset, labels: Vec<Label>, options: &ReadOptions) -> Result<Self> {
        let (parts, notes) = side_files::read_split(path, data, options)?;
        let name = format!("file {}", path.file_name().unwrap_or_default().to_string_lossy());
        let mut split = Self::assign(labels, name, |row| parts[row]);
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
    pub fn with_verdicts(&self, verdicts: &[LabelEvent]) -> Self {
        let mut split = self.clone();
        verdicts.iter().for_each(|&LabelEvent { node, label, .. }| split.labels[node.index()] = label);
        split.train.extend(
            verdicts.iter().map(|verdict| verdict.node).filter(|node| self.val.binary_search(node).is_err()),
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
        ensure!(
            self.labels.contains(&Label::HONEST),
            "all labels are fraud, and a model needs honest rows too; label some (a verdict counts), or for transfers give `--unlabelled honest`, which takes those without a label as honest once the label delay has passed"
        );
        let reasons: String = self.notices.iter().map(|notice| format!(" ({notice})")).collect();
        ensure!(self.labels.contains(&Label::FRAUD), "there is no fraud to learn from{reasons}; {hint}");
        for (part, nodes) in [("training", &self.train), ("validation", &self.val)] {
            for class in [Label::FRAUD, Label::HONEST] {
                let present = nodes.iter().any(|&node| self.labels[node.index()] == class);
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
        self.labels[node.index()].is_fraud()
    }

    pub fn frauds_among(&self, nodes: &[Node]) -> usize {
        nodes.iter().filter(|&&node| self.is_fraud(node)).count()
    }

    /// The rows that are no later than the latest of `nodes`: all, where the data has no time.
    pub fn up_to_latest<'a>(&self, nodes: impl IntoIterator<Item = &'a Node>) -> Vec<Node> {
        let step = |node: Node| self.timeline.as_ref().map_or(0, |timeline| timeline.steps[node.index()]);
        let latest = nodes.into_iter().map(|&node| step(node)).max().unwrap_or(0);
        Node::range(self.labels.len()).filter(|&node| step(node) <= latest).collect()
    }

    /// Whether the rows that are judged are all at least as late as those that are learned from.
    pub fn is_by_time(&self) -> bool {
        let Some(timeline) = &self.timeline else { return false };
        let steps = |parts: &[&Vec<Node>]| {
            let all = || parts.iter().copied().flatten().map(|&node| timeline.steps[node.index()]);
            [all().min(), all().max()]
        };
        let ([first_learned, last_learned], [first_judged, last_judged]) = if self.test.is_empty() {
            (steps(&[&self.train]), steps(&[&self.val]))
        } else {
            (steps(&[&self.train, &self.val]), steps(&[&self.test]))
        };
        last_learned <= first_judged && first_learned < last_judged
    }

    /// When the test began, if the rows are a ledger's and are split by time.
    pub fn test_start(&self, data: &Dataset) -> Option<f64> {
        let time = |&node: &Node| match &self.dates {
            Some(dates) => Some(dates[node.index()]),
            None => data.timed_rows()?.time(TransferId::of_node(node)),
        };
        self.test.iter().filter_map(time).reduce(f64::min).filter(|_| self.is_by_time())
    }

    pub fn has_same_training(&self, other: &Self) -> bool {
        self.train == other.train && self.labels == other.labels
    }

    /// The labels of these parts, and no others.
    pub fn known(&self, parts: &[&[Node]]) -> Vec<Label> {
        let mut known = vec![Label::UNKNOWN; self.labels.len()];
        parts.iter().copied().flatten().for_each(|&node| known[node.index()] = self.labels[node.index()]);
        known
    }
}

/// A transfer whose time is blank has no history, so nothing can be learned from it.
pub fn is_learnable(data: &Dataset, node: Node) -> bool {
    data.timed_rows().is_none_or(|ledger| !ledger.moment(TransferId::of_node(node)).is_nan())
}

/// For each row, whether its label was known when this period began. Only a transfer's can be late.
fn known_before(data: &Dataset, timeline: &Timeline, step: u32) -> Vec<bool> {
    let first = data.nodes().find(|&node| timeline.period_of(node) == Some(step));
    let start = data.timed_rows().zip(first).map(|(ledger, node)| ledger.moment(TransferId::of_node(node)));
    // Where only frauds are reported, an early report must wait for the honest rows of its day.
    let own_date = |node: Node| data.labels.date(node).filter(|_| !data.labels.are_assumed());
    let known_from = |node: Node| own_date(node).unwrap_or_else(|| data.undated_label_time(node));
    data.nodes().map(|node| start.is_none_or(|start| known_from(node) <= start)).collect()
}

/// Nobody disputes a payment that was declined, so the lack of a report does not make it honest.
fn has_usable_label(data: &Dataset, labels: &Labels, node: Node) -> bool {
    let has_failed = || data.timed_rows().is_some_and(|ledger| ledger.has_failed(TransferId::of_node(node)));
    is_learnable(data, node) && (labels.is_stated(node) || !has_failed())
}

/// Whether its label delay has yet to pass.
pub fn is_young(data: &Dataset, node: Node) -> bool {
    data.present.is_some_and(|present| data.undated_label_time(node) > present)
}

/// Whether the data itself names any fraud. Verdicts come from alerts, so they alone cannot tell what was missed.
pub fn reports_fraud(data: &Dataset) -> bool {
    data.nodes().any(|node| data.labels.own(node).is_fraud())
}

/// Those of `labels` that figures may rest on. Among young rows, the frauds are known sooner than the honest.
pub fn settled_labels(data: &Dataset, labels: &Labels) -> Vec<Label> {
    let is_settled = |node: Node| has_usable_label(data, labels, node) && !is_young(data, node);
    let label = |node: Node| if is_settled(node) { labels[node.index()] } else { Label::UNKNOWN };
    let mut settled = Vec::from_iter(data.nodes().map(label));
    if let Some(timeline) = data.timeline.as_ref().filter(|_| data.timed_rows().is_some()) {
        blank_immature(timeline, &mut settled);
    }
    settled
}

/// Where a row counts as honest only once the delay has passed, blanks the labels of those that are younger. That is so
/// where rows without a report are taken as honest, and where frauds have dates and a column calls all other rows honest.
/// Returns the period of the first fraud among them.
fn blank_young(data: &Dataset, timeline: &Timeline, labels: &mut [Label]) -> Option<u32> {
    let present = data.present?;
    let old = data.nodes().rposition(|node| data.undated_label_time(node) <= present)? + 1;
    let is_dated =
        |node: Node, label: Label| labels[node.index()] == label && data.labels.date(node).is_some();
    let dates_only_frauds = data.labels.has_dates()
        && data.nodes().any(|node| is_dated(node, Label::FRAUD))
        && !data.nodes().skip(old).any(|node| is_dated(node, Label::HONEST));
    if !data.labels.are_assumed() && !dates_only_frauds {
        return None;
    }
    let first_fraud = labels[old..].iter().position(|label| label.is_fraud());
    labels[old..].fill(Label::UNKNOWN);
    timeline.period_of(Node::new(old + first_fraud?))
}

fn immature_notice(first: &str, drawn: usize) -> String {
    let use_made = match drawn {
        0 => "are left out of training and testing".to_owned(),
        _ => format!(
            "are in no figure; the model in use learns from their frauds and from {} of the others",
            count(drawn)
        ),
    };
    format!(
        "from {first} on, frauds have labels but honest transfers do not yet, so those rows {use_made}; --label-delay should be the time that honest labels take to arrive"
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Clock;

    #[test]
    fn forty_nine_steps_are_split_as_is_usual_for_elliptic() {
        let times: Vec<f64> = (0..490).map(|row| f64::from(row / 10 + 1)).collect();
        let labels = (0..490).map(|row| if row % 10 == 0 { Label::FRAUD } else { Label::HONEST }).collect();
        let split =
            Split::temporal(&Timeline::new(Clock::Ticks, &times).unwrap(), labels, |_| vec![true; 490]);
        assert_eq!((split.name.as_str(), split.test.len()), ("by time: val from 29, test from 35", 150));
    }

    #[test]
    fn a_split_without_fraud_in_validation_is_an_error() {
        let split = Split::random([vec![Label::FRAUD], vec![Label::HONEST; 20]].concat(), RANDOM_SHARES, 0);
        assert!(split.check().unwrap_err().to_string().contains("no fraud label in validation"));
    }
}
