use anyhow::{Context, Result, ensure};

use super::shared::{DataArgs, ScoreArgs, ThresholdArgs, output};
use crate::data::Label;
use crate::investigate::filter::{self, FilterError, no_such_column};
use crate::investigate::queue::Query;
use crate::investigate::{Column, Investigation, export};
use crate::session::NO_RUN;
use crate::workspace::views::{RowSet, SavedView};

/// Print the open alerts as CSV or JSON: the flagged rows that have no label and no verdict
#[derive(clap::Args)]
pub struct FlaggedCommand {
    /// Only rows that pass this filter, such as 'score > 0.9 and time >= today - 2d'
    #[arg(long = "where", value_name = "EXPR")]
    filter: Option<String>,
    /// At most this many rows
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Also the flagged rows that have a label or a verdict, or are snoozed
    #[arg(long)]
    known: bool,
    /// Start from the filter, order and columns that were saved under this name
    #[arg(long, value_name = "NAME")]
    view: Option<String>,
    /// Save this filter, order and columns under a name, for --view and for the explorer
    #[arg(long, value_name = "NAME")]
    save_view: Option<String>,
    /// Every row, and not just the flagged
    #[arg(long)]
    all: bool,
    /// Order by this column; `useful` puts first what is most useful to review, and `at_stake` the most money [default: score]
    #[arg(long, value_name = "COLUMN")]
    sort: Option<String>,
    /// Reverse the order
    #[arg(long)]
    reverse: bool,
    /// One row for each ring of linked flags
    #[arg(long)]
    rings: bool,
    /// Print these columns, separated by commas
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    columns: Vec<String>,
    /// Add the sentences that say why each row was raised
    #[arg(long)]
    reasons: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threshold: ThresholdArgs,
    #[command(flatten)]
    scores: ScoreArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl FlaggedCommand {
    pub fn run(self) -> Result<()> {
        let mut investigation = self.scores.investigation(&self.data)?;
        investigation.set_threshold(self.threshold.for_scoring(
            investigation.scoring(),
            &investigation.opened,
            &investigation.verdict_index,
        ));
        let (query, by_ring) = self.query(&investigation)?;
        let mut columns =
            if query.columns.is_empty() { Column::built_in(&investigation) } else { query.columns.clone() };
        // A total leaves out currencies that have no rate, so the amounts are also printed by currency.
        for side in ["sent", "received"] {
            let is_asked_for =
                |ending: &str| self.columns.iter().any(|name| name.trim() == format!("{side}_{ending}"));
            let whole = Column::named(&investigation, &format!("{side}_by_currency"));
            columns.extend(whole.filter(|_| is_asked_for("total") && !is_asked_for("by_currency")));
        }
        if let Some(caveat) =
            investigation.scoring().caveat().filter(|_| !investigation.scoring().has_model())
        {
            // A script must not take this ranking for a model's queue.
            ensure!(
                matches!(investigation.opened.run_in_use(), Ok(None)),
                "the model in use cannot score this data; name another with --run, or train a new one"
            );
            let screens = investigation.signals.has_lists_or_rules();
            ensure!(self.all || screens || investigation.data().count(Label::FRAUD) == 0, NO_RUN);
            output::notice(&format!(
                "there is no model yet, so rows are {caveat}; with labels or verdicts, `txlens train DATA` makes one"
            ));
        }
        if columns.iter().any(|column| matches!(column, Column::Subscore(_))) {
            investigation.subscores_with(&output::progress());
        }
        let mut rows = query.nodes(&investigation).map_err(wrong_filter)?;
        if by_ring {
            investigation.rings().keep_leaders(&mut rows);
        }
        if query.row_set() == RowSet::Open && investigation.is_fully_labelled() {
            output::notice(
                "every row has a label, so these are the flags among the rows that were not trained on; --known adds the rest",
            );
        }
        if let Some(name) = &self.save_view {
            investigation
                .opened
                .workspace
                .save_view(name, Some(&SavedView { by_ring, ..query.to_saved(&investigation) }))?;
        }
        rows.truncate(self.limit.unwrap_or(usize::MAX));
        let reasons_of_all =
            || rows.iter().map(|&node| investigation.reasons_for(node)).collect::<Result<Vec<_>>>();
        let reasons = self.reasons.then(reasons_of_all).transpose()?;
        if self.json {
            export::write_json(&investigation, &columns, &rows, reasons.as_deref(), output::stdout())
        } else {
            export::write_csv(&investigation, &columns, &rows, reasons.as_deref(), output::stdout())
        }
    }

    /// Flags on the command line override a saved view. Also says whether each ring gets one row.
    fn query(&self, investigation: &Investigation) -> Result<(Query, bool)> {
        let mut by_ring = self.rings;
        let mut query = Query::default();
        if let Some(name) = &self.view {
            let views = investigation.opened.workspace.saved_views()?;
            let names = Vec::from_iter(views.keys().map(|name| format!("{name:?}"))).join(", ");
            let remedy = if names.is_empty() {
                "--save-view NAME saves one".to_owned()
            } else {
                format!("the saved views are {names}")
            };
            let view = views.get(name).with_context(|| format!("no view is saved as {name:?}; {remedy}"))?;
            query = Query::from_saved(view, investigation)
                .with_context(|| format!("the view {name:?} no longer fits the data"))?;
            by_ring |= view.by_ring;
            // On screen the id stands in the details, but a script needs it in each row.
            if !query.columns.is_empty() && !query.columns.contains(&Column::Id) {
                query.columns.insert(0, Column::Id);
            }
        }
        let column = |name: &String| {
            Column::named(investigation, name.trim()).with_context(|| no_such_column(investigation, name))
        };
        if let Some(text) = &self.filter {
            query.filter = filter::parse(text, investigation).map_err(wrong_filter)?;
        }
        if let Some(name) = &self.sort {
            query.sort_by(column(name)?, investigation);
        }
        if !self.columns.is_empty() {
            query.columns = self.columns.iter().map(column).collect::<Result<_>>()?;
        }
        query.rows = match (self.all, self.known) {
            (true, _) => RowSet::All,
            (_, true) => query.rows.max(RowSet::Flagged),
            _ => query.rows,
        };
        query.descending ^= self.reverse;
        Ok((query, by_ring))
    }
}

fn wrong_filter(error: FilterError) -> super::shared::WrongUsage {
    super::shared::WrongUsage(format!("--where: {error}"))
}
