//! What is settled early, so that it does not move as the ledger grows: the time from which verdicts without one of
//! their own are known, and the guess at the label delay, once a model has used it.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Opened, SETTINGS, write_json};
use crate::data::{Clock, DAY, Dataset, Label, Labels, Ledger, Note, TimeSpan, Topic, TransferId};
use crate::read::{Contents, ReadOptions};

const LEAST_REPORTS: usize = 20;
const LABEL_DELAY: &str = "label delay";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct FirstReading {
    /// The guess that a model has used. Format 2 saved one at the first reading.
    default_delay: Option<TimeSpan>,
    pub latest_time: f64,
    /// Format 2 has only that of the delay.
    clock: Option<Clock>,
}

impl FirstReading {
    /// What was stored, unless the ledger now has another kind of clock. `None` for data that is no ledger.
    pub fn settle(data: &Dataset, stored: Option<Self>) -> Option<Self> {
        let ledger = data.ledger().or(data.timed_rows())?;
        let clock = ledger.clock();
        let fresh = Self { default_delay: None, latest_time: ledger.period()?.1, clock: Some(clock) };
        let fits =
            |stored: &Self| stored.default_delay.map(|delay| delay.clock).or(stored.clock) == Some(clock);
        stored.filter(fits).or(Some(fresh))
    }
}

/// The delay that a model has used, or else one for the ledger as long as it is now. `data` has the labels.
fn guess(ledger: &Ledger, data: &Dataset, first: Option<FirstReading>) -> TimeSpan {
    first.and_then(|first| first.default_delay).unwrap_or_else(|| {
        let span = ledger.period().map_or(0.0, |(first, latest)| latest - first);
        let usual = TimeSpan::default_label_delay(ledger.clock(), span);
        // Some rows must be old enough to learn from.
        let reported = days_to_report(data).unwrap_or(0.0).min((span / 2.0 / DAY).floor()) * DAY;
        TimeSpan { length: usual.length.max(reported), ..usual }
    })
}

/// Where only frauds have dates, the whole days within which nineteen in twenty were reported.
fn days_to_report(data: &Dataset) -> Option<f64> {
    let ledger =
        data.timed_rows().filter(|ledger| data.labels.has_dates() && ledger.clock() == Clock::Calendar)?;
    let mut lags = Vec::new();
    for (node, date) in data
        .nodes()
        .filter(|&node| data.labels.is_stated(node))
        .filter_map(|node| Some((node, data.labels.date(node)?)))
    {
        if !data.labels.own(node).is_fraud() {
            return None;
        }
        lags.extend(ledger.time(TransferId::of_node(node)).map(|time| date - time));
    }
    lags.sort_by(f64::total_cmp);
    (lags.len() >= LEAST_REPORTS).then(|| (lags[lags.len() * 19 / 20] / DAY).ceil())
}

impl Opened {
    /// The label delay, if the user has not stated it and the labels do not all have dates that make it moot.
    pub fn guessed_label_delay(&self) -> Option<TimeSpan> {
        let labels = &self.data.labels;
        let is_dated = |node| !labels.own(node).is_known() || labels.date(node).is_some();
        let is_moot = || labels.has_dates() && self.data.nodes().all(is_dated);
        self.data.label_delay.filter(|_| self.options.mapping.labels.delay.is_none() && !is_moot())
    }

    /// To be called when a model has used the delay. If that was a guess, it then stays as the ledger grows.
    pub fn save_label_delay(&self) -> Result<()> {
        let guess = self.data.label_delay.filter(|_| self.options.mapping.labels.delay.is_none());
        let stored = self.workspace.first_reading_under(&self.options.mapping);
        let Some(open) = stored.filter(|stored| guess.is_some() && stored.default_delay.is_none()) else {
            return Ok(());
        };
        let mut settings = self.workspace.settings()?;
        settings.first_reading = Some(FirstReading { default_delay: guess, ..open });
        write_json(&self.workspace.root.join(SETTINGS), &settings)
    }

    /// Its own, unless another process has since saved the delay.
    pub(super) fn current_first_reading(&self) -> Option<FirstReading> {
        let own = self.first_reading?;
        let stored = || self.workspace.first_reading_under(&self.options.mapping);
        let saved = || FirstReading::settle(&self.data, stored())?.default_delay;
        Some(FirstReading { default_delay: own.default_delay.or_else(saved), ..own })
    }

    /// The delay for a later state of its ledger, if that is a guess and differs from the present one.
    pub(super) fn new_guess(&self, ledger: &Ledger) -> Option<TimeSpan> {
        let old = self.data.label_delay.filter(|_| self.options.mapping.labels.delay.is_none())?;
        Some(guess(ledger, &self.data, self.current_first_reading())).filter(|&new| new != old)
    }
}

/// [`apply_label_delay`] for rows that have no workspace.
pub fn settle_label_delay(contents: &mut Contents, options: &ReadOptions) -> Result<()> {
    apply_label_delay(&mut contents.data, options.mapping.labels.delay, None)
}

/// Gives a ledger of labelled transfers the delay that the user named, or else a guess.
pub(super) fn apply_label_delay(
    data: &mut Dataset,
    named: Option<TimeSpan>,
    first: Option<FirstReading>,
) -> Result<()> {
    let Some(ledger) = data.timed_rows() else {
        let text = "--label-delay has no effect here, since it applies to labels on a ledger's transfers";
        data.notes.extend(named.map(|_| Note::notice(LABEL_DELAY, text)));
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
    let length = named.unwrap_or_else(|| guess(ledger, data, first)).length;
    let delay = TimeSpan { clock, length };
    let which = if data.labels.has_dates() { "a label without a time" } else { "a label" };
    let unit = if ledger.times.is_none() { " (rows)" } else { "" };
    let source = if named.is_some() { "" } else { "; that is a guess, and --label-delay states it" };
    data.notes.retain(|note| note.topic.name() != LABEL_DELAY);
    data.notes.push(Note::fact(
        LABEL_DELAY,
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
    if data.timed_rows().is_none() {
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
