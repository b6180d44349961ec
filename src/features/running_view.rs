//! The columns and links of a ledger's transfers as the ledger changes.
//!
//! Each part is brought up to date only when it is read, from the first transfer that differs from when it last was.

use std::cell::LazyCell;
use std::sync::{Arc, Mutex, PoisonError};

use super::history::StoredHistory;
use super::links::Links;
use super::transfer_view::{Overview, attributes};
use crate::array::Array;
use crate::data::{
    Dataset, Labels, Ledger, Matrix, Relation, Scored, Strings, TextColumn, TransferId, common_prefix,
};
use crate::deferred::Deferred;
use crate::graph::Graph;

/// For a directed view.
#[derive(Clone)]
pub struct RunningView {
    columns: Arc<Mutex<RunningColumns>>,
    /// The graph, and then those of the relations.
    graphs: Vec<Arc<Mutex<RunningGraph>>>,
}

/// With the digests of the ledger that it is of.
type RunningGraph = (Array<u64>, Graph);

struct RunningColumns {
    digests: Array<u64>,
    file_rows: Array<u32>,
    overview: LazyCell<Overview, Box<dyn FnOnce() -> Overview + Send>>,
    features: Matrix,
    /// Those that the ledger does not hold itself.
    texts: Vec<TextColumn>,
}

impl RunningView {
    /// When a column is first read, `through_cache` may answer with the fold of an earlier opening.
    pub fn new(
        data: &Dataset,
        ledger: &Ledger,
        through_cache: impl FnOnce(&dyn Fn() -> StoredHistory) -> StoredHistory + Send + 'static,
    ) -> Self {
        let own = ledger.clone();
        let overview = move || Overview::restored(&own, &through_cache(&|| Overview::stored(&own)));
        let graphs = [&data.graph].into_iter().chain(data.relations.iter().map(|relation| &relation.graph));
        let columns = RunningColumns {
            digests: ledger.digests.clone(),
            file_rows: ledger.file_rows.clone(),
            overview: LazyCell::new(Box::new(overview)),
            features: data.features.clone(),
            texts: data.texts.iter().filter(|text| own_text(ledger, text).is_none()).cloned().collect(),
        };
        Self {
            columns: Arc::new(Mutex::new(columns)),
            graphs: graphs
                .map(|graph| Arc::new(Mutex::new((ledger.digests.clone(), graph.clone()))))
                .collect(),
        }
    }

    /// The view of a ledger that has the columns of `data`'s, and its first `kept` transfers.
    pub fn of(&self, data: &Dataset, ledger: Ledger, kept: usize, labels: Labels) -> Dataset {
        let columns = {
            let (running, ledger) = (self.columns.clone(), ledger.clone());
            Deferred::new(move || running.lock().unwrap_or_else(PoisonError::into_inner).advance(&ledger))
        };
        let text = |text: &TextColumn| {
            let derived = || {
                let (columns, name) = (columns.clone(), text.name.clone());
                let find =
                    move || columns.1.iter().find(|own| own.name == name).map(|own| own.values.clone());
                TextColumn::new(&text.name, Strings::deferred(move || find().unwrap_or_default()))
            };
            own_text(&ledger, text).cloned().unwrap_or_else(derived)
        };
        let relation = |(place, relation): (usize, &Relation)| Relation {
            name: relation.name.clone(),
            graph: self.graph(&ledger, Some(place)),
        };
        let timeline = data.timeline.as_ref().zip(ledger.times.as_ref());
        Dataset {
            ids: ledger.ids.clone(),
            labels,
            present: ledger.period().map(|(_, latest)| latest),
            texts: data.texts.iter().map(text).collect(),
            features: Matrix {
                names: data.features.names.clone(),
                values: Array::deferred(move || columns.0.clone()),
            },
            timeline: timeline.map(|(timeline, (_, times))| timeline.spliced(kept, &times[kept..])),
            graph: self.graph(&ledger, None),
            relations: data.relations.iter().enumerate().map(relation).collect(),
            scored: Scored::Transfers(ledger),
            ..data.clone()
        }
    }

    fn graph(&self, ledger: &Ledger, relation: Option<usize>) -> Graph {
        let running = self.graphs[relation.map_or(0, |place| place + 1)].clone();
        let ledger = ledger.clone();
        let transfers = ledger.transfer_count();
        Graph::deferred(transfers, false, move || {
            if ledger.is_large() {
                return Graph::without_edges(transfers, false);
            }
            let (digests, graph) = &mut *running.lock().unwrap_or_else(PoisonError::into_inner);
            let kept = common_prefix(digests, &ledger.digests);
            *graph = graph.spliced(kept, transfers, &Links::from(&ledger, kept, relation));
            *digests = ledger.digests.clone();
            graph.clone()
        })
    }
}

fn own_text<'a>(ledger: &'a Ledger, text: &TextColumn) -> Option<&'a TextColumn> {
    ledger.attributes.texts.iter().find(|own| own.name == text.name)
}

impl RunningColumns {
    fn advance(&mut self, ledger: &Ledger) -> (Array<f32>, Vec<TextColumn>) {
        let same = common_prefix(&self.digests, &ledger.digests);
        let kept = match ledger.file_rows.begins_with(&self.file_rows)
            || self.file_rows[..same] == ledger.file_rows[..same]
        {
            true => same,
            false => {
                self.file_rows.iter().zip(&*ledger.file_rows).take_while(|(then, now)| then == now).count()
            }
        };
        let overview = &mut *self.overview;
        overview.rewind(ledger, kept);
        let rows = kept..ledger.transfer_count();
        let tail = ledger.select(&Vec::from_iter(rows.clone().map(TransferId::new)));
        let more = attributes(&tail, overview.columns(ledger, kept));

        let column = |name: &String| {
            let found = more.numbers.iter().find(|column| column.name == *name);
            (
                name.clone(),
                found.map_or_else(|| vec![f32::NAN; rows.len()].into(), |column| column.values.clone()),
            )
        };
        let features =
            Matrix::from_columns(self.features.names.iter().map(column).collect::<Vec<(_, Array<f32>)>>());
        self.features.values = self.features.values.spliced(kept * features.width(), &features.values);
        for text in &mut self.texts {
            let found = more.texts.iter().find(|more| more.name == text.name);
            let cells = (0..rows.len()).map(|row| found.map_or("", |found| found.values.get(row)));
            text.values = text.values.spliced(kept, cells);
        }
        self.digests = ledger.digests.clone();
        self.file_rows = ledger.file_rows.clone();
        (self.features.values.clone(), self.texts.clone())
    }
}
