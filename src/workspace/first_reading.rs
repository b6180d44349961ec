//! What is settled at a ledger's first reading, so that it does not move as the ledger grows: the default label
//! delay, and the time from which verdicts without one of their own are known.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::data::{Clock, DAY, DELAY_SHARE_OF_SPAN, Dataset, Label, Labels, Ledger, Note, TimeSpan, Topic};
use crate::graph::Node;
use crate::read::{Contents, ReadOptions, Setting};

const LONGEST_DEFAULT: f64 = 7.0 * DAY;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct FirstReading {
    default_delay: TimeSpan,
    pub latest_time: f64,
    /// Of the answers that it was read under. Another `--time` or `--id` settles it anew.
    answers: u64,
}

impl FirstReading {
    fn digest(options: &ReadOptions) -> u64 {
        XxHash3_64::oneshot(
            format!("{:?}", [Setting::Time, Setting::Id].map(|role| options.answer(role))).as_bytes(),
        )
    }

    pub fn holds_under(&self, options: &ReadOptions) -> bool {
        self.answers == Self::digest(options)
    }

    /// What was stored, unless the ledger now has another kind of clock. `None` for data that is no ledger.
    pub fn settle(contents: &Contents, options: &ReadOptions, stored: Option<Self>) -> Option<Self> {
        let ledger = contents.data.ledger.as_ref()?;
        let clock = ledger.clock();
        let (first, latest_time) = ledger.time_range()?;
        let longest = if clock == Clock::Calendar { LONGEST_DEFAULT } else { f64::INFINITY };
        let length = ((latest_time - first) * DELAY_SHARE_OF_SPAN).min(longest);
        let fresh =
            Self { default_delay: TimeSpan { clock, length }, latest_time, answers: Self::digest(options) };
        stored.filter(|stored| stored.default_delay.clock == clock).or(Some(fresh))
    }
}

/// [`apply_label_delay`] for rows that have no workspace.
pub fn settle_label_delay(contents: &mut Contents, options: &ReadOptions) -> Result<()> {
    let first = FirstReading::settle(contents, options, None);
    apply_label_delay(&mut contents.data, options, first)
}

/// Gives a ledger of labelled transfers the delay that the user named, or else its default.
pub(super) fn apply_label_delay(
    data: &mut Dataset,
    options: &ReadOptions,
    first: Option<FirstReading>,
) -> Result<()> {
    let named = options.label_delay;
    let Some(ledger) = data.transfer_ledger() else {
        let text = "--label-delay has no effect here, since it applies to labels on a ledger's transfers";
        data.notes.extend(named.map(|_| Note::notice("label delay", text)));
        if options.takes_unlabelled_as_honest() {
            data.notes.push(Note::notice(
                Topic::Label,
                "--unlabelled has no effect here, since it applies to a ledger's transfers",
            ));
        }
        return Ok(());
    };
    let clock = ledger.clock();
    if let Some(named) = named.filter(|named| named.clock != clock && named.length > 0.0) {
        let advice = match (clock, &ledger.times) {
            (Clock::Calendar, _) => "the ledger's times are dates, so give a unit, as in 7d or 12h",
            (_, Some(_)) => "the ledger's times are ticks, so give a bare number of them",
            (_, None) => {
                "the ledger has no times, so give a bare number of rows, or name their column with --time"
            }
        };
        bail!("--label-delay {named}: {advice}");
    }
    let length = named.or(first.map(|first| first.default_delay)).map_or(0.0, |delay| delay.length);
    let delay = TimeSpan { clock, length };
    let which = if data.labels.has_dates() { "a label without a time" } else { "a label" };
    let unit = if ledger.times.is_none() { " (rows)" } else { "" };
    let source = if named.is_some() { "" } else { "; --label-delay changes that" };
    data.notes.push(Note::fact(
        "label delay",
        format!("{which} counts as known {delay}{unit} after its transfer{source}"),
    ));
    data.label_delay = Some(delay);
    if options.takes_unlabelled_as_honest() {
        label_the_rest_as_honest(data);
    }
    Ok(())
}

/// Labels the transfers whose label delay has passed without a label. Newer ones stay unknown, and can raise alerts.
fn label_the_rest_as_honest(data: &mut Dataset) {
    let Some((_, latest)) = data.ledger.as_ref().and_then(Ledger::time_range) else { return };
    let is_due = |node: Node| !data.label(node).is_known() && data.undated_label_time(node) <= latest;
    let labels = data.nodes().map(|node| if is_due(node) { Label::HONEST } else { data.label(node) });
    let dates = || data.nodes().map(|node| data.labels.date(node).unwrap_or(f64::NAN)).collect();
    let labels = Labels::new(labels.collect(), data.labels.has_dates().then(dates));
    let due = data.nodes().filter(|&node| is_due(node)).count();
    let handling = "[transfer has no label after the label delay, and counts|transfers have no label after the label delay, and count] as honest";
    data.notes.extend(Note::tally(Topic::Label, due, handling).map(Note::into_fact));
    data.labels = labels;
}
