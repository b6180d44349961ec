//! What is settled at a ledger's first reading, so that it does not move as the ledger grows: the default label
//! delay, and the time from which verdicts without one of their own are known.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::data::{Clock, Dataset, Label, Labels, Note, TimeSpan, Topic};

use crate::read::{Contents, ReadOptions};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct FirstReading {
    default_delay: TimeSpan,
    pub latest_time: f64,
}

impl FirstReading {
    /// What was stored, unless the ledger now has another kind of clock. `None` for data that is no ledger.
    pub fn settle(contents: &Contents, stored: Option<Self>) -> Option<Self> {
        let ledger = contents.data.ledger().or(contents.data.timed_rows())?;
        let clock = ledger.clock();
        let (first, latest_time) = ledger.period()?;
        let default_delay = TimeSpan::default_label_delay(clock, latest_time - first);
        let fresh = Self { default_delay, latest_time };
        stored.filter(|stored| stored.default_delay.clock == clock).or(Some(fresh))
    }
}

/// [`apply_label_delay`] for rows that have no workspace.
pub fn settle_label_delay(contents: &mut Contents, options: &ReadOptions) -> Result<()> {
    let first = FirstReading::settle(contents, None);
    apply_label_delay(&mut contents.data, options.mapping.labels.delay, first)
}

/// Gives a ledger of labelled transfers the delay that the user named, or else its default.
pub(super) fn apply_label_delay(
    data: &mut Dataset,
    named: Option<TimeSpan>,
    first: Option<FirstReading>,
) -> Result<()> {
    let Some(ledger) = data.timed_rows() else {
        let text = "--label-delay has no effect here, since it applies to labels on a ledger's transfers";
        data.notes.extend(named.map(|_| Note::notice("label delay", text)));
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
    Ok(())
}

/// Under `--unlabelled honest`, gives that label to the transfers whose label delay has passed without one.
pub(super) fn assume_honest(data: &mut Dataset, options: &ReadOptions) {
    if !options.mapping.takes_unlabelled_as_honest() {
        return;
    }
    if data.transfer_ledger().is_none() {
        let text = "--unlabelled has no effect here, since it applies to a ledger's transfers";
        return data.notes.push(Note::notice(Topic::Label, text));
    }
    let stated = data.count(Label::HONEST);
    data.labels = with_assumed_labels(data);
    let handling =
        "[transfer has|transfers have] no label after the label delay; models take those as honest";
    let assumed = Note::tally(Topic::Label, data.count(Label::HONEST) - stated, handling);
    data.notes.extend(assumed.map(Note::into_fact));
}

pub(super) fn with_assumed_labels(data: &Dataset) -> Labels {
    data.labels
        .assuming_honest(|node| data.present.is_some_and(|present| data.undated_label_time(node) <= present))
}
