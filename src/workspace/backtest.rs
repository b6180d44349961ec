//! What a back-test needs of a workspace: the data as it stood, a place for its own runs, and its last result.

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::opening::digest_of;
use super::{Opened, Workspace, first_reading, read_json, write_json};
use crate::data::{Dataset, TimeSpan};
use crate::features;
use crate::progress::Progress;
use crate::read::Contents;
use crate::text::{amount, count, counted, money, percent, rounded_sum, threshold_text};

const BACKTEST: &str = "backtest.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Backtest {
    /// The run whose settings it took, if there was a model in use.
    pub run: Option<String>,
    pub model: String,
    pub time: DateTime<Utc>,
    /// The length of a period.
    pub every: TimeSpan,
    pub label_delay: Option<TimeSpan>,
    pub review_cost: Option<f64>,
    pub currency: Option<String>,
    pub looks_ahead: Option<String>,
    pub periods: Vec<BacktestPeriod>,
    /// Over the periods that had a model.
    pub total: AlertFigures,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BacktestPeriod {
    /// Its model knew all up to this time, and scored the transfers from just after it up to `until`.
    pub after: String,
    pub until: String,
    pub rows: usize,
    pub young_rows: usize,
    /// Why no new model took over at its start, if none did.
    pub not_retrained: Option<String>,
    /// `None` while there is no model.
    pub threshold: Option<f32>,
    /// Whether expected loss decided, as it does with a review cost and probabilities.
    pub by_expected_loss: bool,
    #[serde(flatten)]
    pub figures: AlertFigures,
}

/// What some alerts came to. Young rows are in no figure but the first two.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AlertFigures {
    pub alerts: usize,
    pub young_alerts: usize,
    pub labelled_alerts: usize,
    pub frauds_caught: usize,
    pub frauds_missed: Option<usize>,
    pub precision: Option<f64>,
    pub amount_caught: Option<f64>,
    pub amount_missed: Option<f64>,
    /// The share of the frauds' money that is in alerts.
    pub money_caught: Option<f64>,
    /// The amount caught, less the cost of the reviews.
    pub net_saving: Option<f64>,
}

impl Backtest {
    /// The header, and then a row for each period and one for all.
    pub fn table(&self) -> (Vec<&'static str>, Vec<Vec<String>>) {
        let mut header =
            vec!["after", "rows", "threshold", "alerts", "young", "precision", "caught", "missed"];
        header.extend(self.review_cost.map(|_| "net saving"));
        let sum = |sum: Option<f64>| sum.map_or("–".to_owned(), |sum| amount(rounded_sum(sum)));
        let cells = |name: &str, rows: usize, threshold: String, figures: &AlertFigures| {
            let mut cells = vec![name.to_owned(), count(rows), threshold];
            cells.extend([count(figures.alerts), count(figures.young_alerts), percent(figures.precision)]);
            cells.extend([figures.amount_caught, figures.amount_missed].map(sum));
            cells.extend(self.review_cost.map(|_| sum(figures.net_saving)));
            cells
        };
        let of_period = |period: &BacktestPeriod| {
            let mark = if period.young_rows > 0 { " *" } else { "" };
            let threshold = match period.threshold {
                None => "no model".to_owned(),
                Some(_) if period.by_expected_loss => "by cost".to_owned(),
                Some(threshold) => threshold_text(threshold),
            };
            cells(&format!("{}{mark}", period.start()), period.rows, threshold, &period.figures)
        };
        let scored = self.periods.iter().filter(|period| period.threshold.is_some());
        let total = cells("all", scored.map(|period| period.rows).sum(), String::new(), &self.total);
        (header, self.periods.iter().map(of_period).chain([total]).collect())
    }

    /// What was done, in a sentence.
    pub fn describe(&self) -> String {
        let settings =
            self.run.as_ref().map(|run| format!(" with the settings of run {run}")).unwrap_or_default();
        let currency = self.currency.as_deref().unwrap_or_default();
        let cost = self.review_cost.map(|cost| format!(" A review costs {}.", money(cost, currency)));
        format!(
            "The model {} was retrained every {}{settings}, on what was known by then.{}",
            self.model,
            self.every,
            cost.unwrap_or_default()
        )
    }

    /// All that must be said beside the table.
    pub fn remarks(&self) -> Vec<String> {
        let unit = self.currency.as_ref().map(|currency| format!(", in {currency}")).unwrap_or_default();
        let mut remarks = vec![match (self.total.amount_caught, self.total.frauds_missed) {
            (_, None) => {
                "Only verdicts say which rows are fraud, so what was missed is not known.".to_owned()
            }
            (Some(_), _) => format!("Caught and missed are the frauds' money{unit}."),
            (None, _) => "There are no amounts, or all rows are young, so no money is given.".to_owned(),
        }];
        let young: usize = self.periods.iter().map(|period| period.young_rows).sum();
        remarks.extend(self.label_delay.filter(|_| young > 0).map(|delay| {
            format!(
                "* The label delay of {delay} has not passed for {}. Their alerts stand under \"young\" too, and are in no other figure.",
                counted(young, "row")
            )
        }));
        let is_by_threshold =
            |period: &BacktestPeriod| period.threshold.is_some() && !period.by_expected_loss;
        if self.review_cost.is_some() && self.periods.iter().any(is_by_threshold) {
            remarks.push(
                "Where a threshold stands, it decided, for lack of probabilities or amounts.".to_owned(),
            );
        }
        remarks.extend(
            self.looks_ahead.iter().map(|why| format!("This model looks ahead within each period: {why}.")),
        );
        for period in &self.periods {
            let not_retrained = period.not_retrained.iter();
            remarks.extend(
                not_retrained.map(|why| format!("No new model took over at {}: {why}.", period.start())),
            );
        }
        remarks
    }
}

impl BacktestPeriod {
    fn start(&self) -> &str {
        self.after.trim_end_matches("T00:00:00Z")
    }
}

impl Workspace {
    pub fn last_backtest(&self) -> Result<Option<Backtest>> {
        let path = self.root.join(BACKTEST);
        path.exists().then(|| read_json(&path)).transpose()
    }

    pub fn save_backtest(&self, backtest: &Backtest) -> Result<()> {
        write_json(&self.root.join(BACKTEST), backtest)
    }

    /// A folder for runs that nobody else is to see. It lies in the cache, with which what a kill leaves is cleared.
    pub fn scratch_folder(&self) -> Result<TempDir> {
        let cache = self.folder(super::cache::CACHE)?;
        TempDir::with_prefix_in("scratch-", &cache)
            .with_context(|| format!("cannot write in {}", cache.display()))
    }
}

impl Opened {
    /// The same data, with its runs and caches in another place.
    pub fn in_workspace(&self, workspace: &Workspace) -> Self {
        Self { workspace: workspace.clone(), ..self.clone() }
    }

    /// What `--as-of` would open, without reading the source again. Its label delay counts as stated.
    pub fn at(&self, time: &str, progress: &Progress) -> Result<Self> {
        let mut options = self.options.clone();
        options.transient.as_of = Some(time.to_owned());
        options.mapping.labels.delay = self.data.label_delay;
        let stated = Dataset { labels: self.data.labels.without_assumptions(), ..self.data.clone() };
        let mut data = features::as_of(&stated, time)?;
        first_reading::assume_honest(&mut data, &options);
        let contents = Contents {
            data,
            mapping: options.mapping.clone(),
            preview: Vec::new(),
            cursor: self.cursor.clone(),
            entry: None,
            has_waiting_line: false,
            has_open_doubts: false,
        };
        let data = features::complete(contents, &options, progress)?;
        Ok(Self { digest: digest_of(&data)?, data, options, view: None, known_ids: None, ..self.clone() })
    }
}
