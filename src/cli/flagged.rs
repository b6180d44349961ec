use anyhow::{Context, Result, ensure};

use super::shared::{DataArgs, ScoreArgs, ThresholdArgs, output};
use crate::data::Label;
use crate::investigate::filter::{Filter, no_such_column};
use crate::investigate::queue::Query;
use crate::investigate::{Column, export};
use crate::session::NO_RUN;

/// Print the queue as CSV or JSON
#[derive(clap::Args)]
pub struct Args {
    /// Only rows that pass this filter, such as 'score > 0.9 and verdict = none'
    #[arg(long = "where", value_name = "EXPR")]
    filter: Option<String>,
    /// At most this many rows
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Every row, and not just the flagged
    #[arg(long)]
    all: bool,
    /// Order by this column; `useful` puts first what is most useful to review
    #[arg(long, value_name = "COLUMN", default_value = "score")]
    sort: String,
    /// Reverse the order
    #[arg(long)]
    reverse: bool,
    /// One row for each ring of linked flags
    #[arg(long)]
    rings: bool,
    /// Print these columns, separated by commas
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    columns: Vec<String>,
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

impl Args {
    pub fn run(self) -> Result<()> {
        let mut desk = self.scores.desk(&self.data)?;
        desk.set_threshold(self.threshold.for_scoring(desk.scoring(), &desk.opened)?);
        let column =
            |name: &String| Column::named(&desk, name.trim()).with_context(|| no_such_column(&desk, name));
        let filter = Filter::parse(&self.filter.unwrap_or_default(), &desk)
            .map_err(|mistake| super::WrongUsage(format!("--where: {mistake}")))?;
        let mut query = Query { all: self.all, filter, by_ring: self.rings, ..Query::default() };
        query.sort_by(column(&self.sort)?);
        query.descending ^= self.reverse;
        let mut columns = if self.columns.is_empty() {
            Column::built_in(&desk)
        } else {
            self.columns.iter().map(column).collect::<Result<_>>()?
        };
        // A total that lacks the money without a rate never stands alone.
        for side in ["sent", "received"] {
            let is_asked_for =
                |ending: &str| self.columns.iter().any(|name| name.trim() == format!("{side}_{ending}"));
            let whole = Column::named(&desk, &format!("{side}_by_currency"));
            columns.extend(whole.filter(|_| is_asked_for("total") && !is_asked_for("by_currency")));
        }
        if let Some(caveat) = desk.scoring().caveat().filter(|_| !desk.scoring().has_model()) {
            // A script must not take this ranking for a model's queue.
            ensure!(
                matches!(desk.opened.workspace.run_in_use(), Ok(None)),
                "the model in use cannot score this data; name another with --run, or train a new one"
            );
            ensure!(self.all || desk.data().count(Label::FRAUD) == 0, NO_RUN);
            output::notice(&format!(
                "there is no model yet, so rows are {caveat}; `txlens train DATA` makes one"
            ));
        }
        let mut rows = query.rows(&desk);
        rows.truncate(self.limit.unwrap_or(usize::MAX));
        if self.json {
            export::write_json(&desk, &columns, &rows, output::stdout())
        } else {
            export::write_csv(&desk, &columns, &rows, output::stdout())
        }
    }
}
