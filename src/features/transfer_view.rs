//! A ledger's transfers as the nodes of a graph, made at once or extended as the ledger grows.

use super::LinkRule;
use super::history::Overview;
use super::links::{Linker, Links, PAYMENTS_LINKED, RECEIPTS_LINKED};
use crate::data::{
    Attributes, Dataset, Labels, Ledger, Matrix, Note, NumberColumn, TextColumn, Timeline, TransferId,
};
use crate::progress::Progress;
use crate::text::count;

/// Transfers whose features are held at a time, while a view catches up with its ledger.
const CATCH_UP_ROWS: usize = 1 << 16;

pub(super) fn add(data: &mut Dataset, ledger: &Ledger, undirected: bool, progress: &Progress) {
    let transfers = ledger.transfer_count();
    data.timeline = ledger.times.as_ref().and_then(|(clock, times)| Timeline::new(*clock, times));
    progress.stage("Computing history features", transfers as u64);
    let (overview, links) = rayon::join(
        || Overview::new(ledger).columns(ledger, 0..transfers, progress),
        || Links::new(ledger, LinkRule::ReceiptsAndParties),
    );
    data.set_attributes(attributes(ledger, overview));

    data.graph = links.graph(transfers, undirected);
    data.relations = links.relations(transfers, undirected);
    let rule = format!(
        "each transfer follows the last {RECEIPTS_LINKED} that its sender received, its sender's previous payment and its receiver's previous receipt"
    );
    data.notes.push(Note::fact("edges", rule));
    if links.skipped > 0 {
        let skipped = count(links.skipped);
        let text = format!(
            "a receipt is linked to at most {PAYMENTS_LINKED} later payments; {skipped} further links were skipped"
        );
        data.notes.push(Note::fact("bound at hubs", text));
    }
}

/// The overview of each transfer's history, its own columns, and those of its parties.
fn attributes(ledger: &Ledger, overview: Vec<NumberColumn>) -> Attributes {
    let rows = ledger.file_rows.iter().map(|row| (row + 1).to_string());
    let mut texts = vec![TextColumn::new("row", rows.collect())];
    if ledger.converted.is_some() {
        let written =
            |transfer| ledger.written_amount(transfer).map(|amount| amount.to_string()).unwrap_or_default();
        texts.push(TextColumn::new("amount_as_written", ledger.transfers().map(written).collect()));
        texts.extend(ledger.details.iter().cloned());
    }
    let mut all = Attributes { numbers: overview, texts };
    all.extend(ledger.attributes.clone(), "ledger");
    for (side, accounts) in [("sender", &ledger.senders), ("receiver", &ledger.receivers)] {
        let rows: Vec<Option<usize>> = accounts.iter().map(|account| Some(account.index())).collect();
        all.extend(ledger.account_attributes.gather(&rows).prefixed(side), side);
    }
    all
}

/// The running state behind a directed view of transfers.
pub struct GrowingView {
    overview: Overview,
    linker: Linker,
}

impl GrowingView {
    /// Goes through all transfers that the ledger has so far.
    pub fn new(ledger: &Ledger, progress: &Progress) -> Self {
        let mut view =
            Self { overview: Overview::new(ledger), linker: Linker::new(LinkRule::ReceiptsAndParties) };
        let transfers = ledger.transfer_count();
        for start in (0..transfers).step_by(CATCH_UP_ROWS) {
            let rows = start..transfers.min(start + CATCH_UP_ROWS);
            view.linker.link(ledger, rows.clone());
            view.overview.columns(ledger, rows, progress);
        }
        view
    }

    /// The view of a ledger that has grown from that of `data`. `None` if its features cannot be continued.
    pub fn extend(&mut self, data: &Dataset, ledger: Ledger, labels: Labels) -> Option<Dataset> {
        let rows = data.node_count()..ledger.transfer_count();
        let overview = self.overview.columns(&ledger, rows.clone(), &Progress::hidden());
        let more = attributes(&ledger.select(&Vec::from_iter(rows.clone().map(TransferId::new))), overview);
        let column = |name: &String| {
            let found = more.numbers.iter().find(|column| column.name == *name)?;
            Some((name.clone(), &*found.values))
        };
        let features = Matrix::from_columns(data.features.names.iter().map(column).collect::<Option<_>>()?);
        let extend_text = |(text, more): (&TextColumn, &TextColumn)| text.extended(more.values.iter());
        let timeline = data.timeline.as_ref().zip(ledger.times.as_ref());
        let mut grown = Dataset {
            ids: ledger.ids.clone(),
            labels,
            features: Matrix { values: data.features.values.extended(&features.values), ..features },
            texts: data.texts.iter().zip(&more.texts).map(extend_text).collect(),
            timeline: timeline.map(|(timeline, (_, times))| timeline.extended(&times[rows.clone()])),
            ..data.clone()
        };
        self.linker.link(&ledger, rows).add_to(&mut grown);
        grown.ledger = Some(ledger);
        Some(grown)
    }
}
