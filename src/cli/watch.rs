use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::shared::signals::stop_flag;
use super::shared::{DataArgs, ScoreArgs, output};
use crate::data::{Ledger, Note, TransferId};
use crate::graph::Node;
use crate::investigate::drift::Drift;
use crate::investigate::export::JsonRow;
use crate::investigate::{Column, Investigation};
use crate::progress::Progress;
use crate::session::{BRIEFLY, LiveSession, NO_RUN, ScoreRequest};
use crate::text::{counted, write_json_line};
use crate::workspace::alerts::{Alert, PrintedAlerts};

const PAUSE: Duration = Duration::from_millis(100);
/// The reasons of further alerts are left to the next start.
const NOTING_BEFORE_END: Duration = Duration::from_secs(10);
const DRIFT_PAUSE: Duration = Duration::from_secs(30);

/// Follow the data, and print a JSON line for each new alert. After a restart it goes on where it stopped
#[derive(clap::Args)]
pub struct WatchCommand {
    /// Print the alerts that are due now, and end
    #[arg(long)]
    once: bool,
    /// Raise alerts from this score up, instead of from the model's own threshold
    #[arg(long, value_name = "SCORE")]
    threshold: Option<f32>,
    /// Add the sentences that say why each alert was raised
    #[arg(long)]
    reasons: bool,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    data: DataArgs,
}

#[derive(Serialize)]
struct AlertLine<'a> {
    #[serde(flatten)]
    row: JsonRow<'a>,
    /// That of a transfer's `amount`, if the ledger names it.
    #[serde(skip_serializing_if = "str::is_empty")]
    currency: &'a str,
    /// The same in every line about this alert, and in no other.
    alert: i64,
}

impl WatchCommand {
    pub fn run(self) -> Result<()> {
        let investigation = self.scores.investigation(&self.data.followed())?;
        let screens = investigation.signals.has_lists_or_rules();
        let has_no_labels =
            investigation.data().ledger().is_some() && !crate::session::can_train(&investigation);
        ensure!(investigation.scoring().has_model() || screens || has_no_labels, NO_RUN);
        ensure!(
            investigation.opened.options.transient.as_of.is_none(),
            "--as-of fixes the ledger at one time, so there is nothing to watch; leave it out"
        );
        crate::session::log_overrides(&investigation, "watch", self.threshold)?;
        let mut watcher = Watcher {
            printed: investigation.opened.workspace.printed_alerts()?,
            told: investigation.data().notices().cloned().collect(),
            follows_model: self.scores.request() == ScoreRequest::InUse,
            threshold: self.threshold,
            gives_reasons: self.reasons,
            drift: None,
            drift_due: Instant::now(),
            live: LiveSession::new(investigation),
        };
        // From here on, a signal ends it between two lines.
        let stop = stop_flag()?;
        watcher.raise_and_print()?;
        // A ledger that has not changed since it was last read whole may never be followed.
        if !self.once || watcher.live.investigation().opened.has_caught_up {
            watcher.warm_up();
        }
        if self.once {
            watcher.live.finish_patterns(&Progress::hidden())?;
            watcher.raise_and_print()?;
            watcher.keep_grounds(NOTING_BEFORE_END, &output::progress());
            return Ok(());
        }
        let data = watcher.live.investigation().data();
        output::tell(&format!(
            "Following {}, which has {}.",
            data.name,
            counted(data.node_count(), data.row_kind().noun())
        ));
        while !stop.load(Ordering::Relaxed) {
            let has_changed = watcher.step(&stop)?;
            let has_all_grounds = watcher.keep_grounds(BRIEFLY, &Progress::hidden());
            if !has_changed && has_all_grounds {
                std::thread::sleep(PAUSE);
            }
        }
        watcher.live.save_checkpoint()
    }
}

struct Watcher {
    live: LiveSession,
    printed: PrintedAlerts,
    /// The notices of the data as it was at the last look.
    told: Vec<Note>,
    follows_model: bool,
    threshold: Option<f32>,
    gives_reasons: bool,
    drift: Option<String>,
    drift_due: Instant,
}

impl Watcher {
    /// Whether anything had changed. Data that cannot be read is named, and waited for.
    fn step(&mut self, stop: &AtomicBool) -> Result<bool> {
        let quiet = Progress::notices_only(output::notice);
        let new_run = if self.follows_model { self.live.follow_model_in_use(&quiet) } else { Ok(None) };
        let has_changed = new_run.and_then(|run| match run {
            Some(run) => {
                output::notice(&format!("run {run} is now the model in use"));
                Ok(true)
            }
            None => Ok(self.live.poll(&quiet)?.is_some()),
        });
        match has_changed {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            // The signal has cancelled a query, which is no fault of the data.
            Err(_) if stop.load(Ordering::Relaxed) => return Ok(false),
            Err(error) => {
                output::notice(&format!("{error:#}"));
                return Ok(false);
            }
        }
        self.raise_and_print()?;
        self.tell_news();
        self.warm_up();
        Ok(true)
    }

    /// False while some are left.
    fn keep_grounds(&mut self, limit: Duration, progress: &Progress) -> bool {
        let result = self.live.keep_grounds(limit, progress);
        progress.clear();
        result.inspect_err(|error| output::notice(&format!("{error:#}"))).unwrap_or(true)
    }

    fn warm_up(&mut self) {
        let progress = output::progress();
        let result = self.live.warm_up(&progress);
        progress.clear();
        if let Err(error) = result {
            output::notice(&format!("{error:#}"));
        }
    }

    fn raise_and_print(&mut self) -> Result<()> {
        self.live.act_on_scores(self.threshold);
        let investigation = self.live.raise_alerts()?.investigation;
        let alerts = investigation.alerts.nodes().filter_map(|node| Some((investigation.alert(node)?, node)));
        let mut due: Vec<(&Alert, Node)> = alerts
            .filter(|&(alert, node)| !self.printed.contains(alert) && investigation.is_open(node))
            .collect();
        due.sort_by_key(|(alert, _)| alert.number);
        let columns = printed_columns(&investigation);
        let unconverted_columns = with_written_amount(&columns);
        let ledger = investigation.data().transfer_ledger();
        for (alert, node) in due {
            let transfer = TransferId::of_node(node);
            let (columns, currency) = match ledger {
                Some(ledger) if ledger.worth(transfer).is_none() => {
                    (&unconverted_columns, ledger.unit(transfer))
                }
                _ => (&columns, ledger.map_or("", Ledger::common_currency)),
            };
            // An alert must come out even if it cannot be explained.
            let reasons = self.gives_reasons.then(|| {
                investigation
                    .reasons_for(node)
                    .inspect_err(|error| output::notice(&format!("{error:#}")))
                    .unwrap_or_default()
            });
            let row = JsonRow { investigation: &investigation, columns, node, reasons: reasons.as_deref() };
            let line = AlertLine { row, currency, alert: alert.number };
            write_json_line(&line, output::stdout())?;
            self.printed.insert(alert)?;
        }
        self.printed.save()
    }

    fn tell_news(&mut self) {
        let investigation = self.live.investigation();
        let is_news = |note: &&Note| !self.told.iter().any(|told| note.repeats(told));
        output::notices(&Vec::from_iter(investigation.data().notices().filter(is_news).cloned()));
        self.told = investigation.data().notices().cloned().collect();
        if Instant::now() >= self.drift_due {
            self.drift_due = Instant::now() + DRIFT_PAUSE;
            let drift = Drift::measure(investigation).ok().and_then(|drift| drift.warning());
            if let Some(warning) = drift.as_ref().filter(|_| drift != self.drift) {
                output::notice(&format!("{warning}; the explorer's Models view shows where"));
            }
            self.drift = drift;
        }
    }
}

/// The columns for a transfer that no rate converts, whose `amount` is in its own currency.
fn with_written_amount(columns: &[(String, Column)]) -> Vec<(String, Column)> {
    let written = |column: Column| if column == Column::Amount { Column::WrittenAmount } else { column };
    columns.iter().map(|(name, column)| (name.clone(), written(*column))).collect()
}

fn printed_columns(investigation: &Investigation) -> Vec<(String, Column)> {
    use Column::*;
    let mut columns = Column::built_in(investigation);
    let screens_names = columns.contains(&ScreenedName);
    columns.retain(|column| {
        (screens_names && matches!(column, ListedAs | ScreenedName | NameCloseness))
            || matches!(
                column,
                Id | Score
                    | Time
                    | Amount
                    | Sender
                    | Receiver
                    | LastActive
                    | AtStake
                    | AlertTime
                    | AlertModel
                    | RaisedBy
                    | Case
            )
    });
    columns.into_iter().map(|column| (column.name(investigation), column)).collect()
}
