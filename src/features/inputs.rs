//! A data set as one model sees it: its columns in the model's order, and the labels that it may look at.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::links::{self, Links};
use super::rows::{RowMaker, locate};
use super::structure::Structure;
use super::{Feature, FeatureSpec, LabelTiming, LinkRule, Neighbourhood, SubscoreSet, structure, views};
use crate::array::Array;
use crate::data::{Dataset, Label, Matrix, RowKind, TransferId, large_from};
use crate::graph::subscores::{Subscore, Subscores};
use crate::graph::{Graph, Node};
use crate::memory;
use crate::progress::Progress;
use crate::text::counted;

/// Up to so many streamed rows may be made from their parties' histories, without going through the whole ledger.
const FEW_ROWS: usize = 8192;
/// Streamed rows that are held at a time.
const PART_ROWS: usize = 16_384;

#[derive(Clone)]
pub struct Inputs {
    /// With the graph that the spec asks for.
    pub data: Dataset,
    pub spec: Arc<FeatureSpec>,
    /// The spec's features, then its subscores. Where they are streamed, it has only the `held` rows. Where a ledger
    /// is followed, it lacks the `recent` ones. [`Self::row`] finds them all.
    pub own: Matrix,
    recent: Array<f32>,
    /// Ascending; `None` stands for all.
    held: Option<Vec<Node>>,
    /// The labels that may be seen on neighbours.
    pub known: Vec<Label>,
    pub relations: Vec<Graph>,
    pub edge_attributes: Matrix,
    structure: OnceLock<Structure>,
}

impl Inputs {
    /// The model sees the labels that `data` has. Refuses data that lacks what the spec names.
    #[tracing::instrument(name = "features", skip_all)]
    pub fn new(data: &Dataset, spec: &FeatureSpec, progress: &Progress) -> Result<Self> {
        if Self::are_streamed(data, spec) {
            return Self::streamed(data, spec, progress);
        }
        let data = &*views::for_spec(data, spec, progress);
        let names = spec.names();
        let own_features = || {
            if spec.links.is_none() && names == data.features.names {
                return data.features.values.clone();
            }
            let maker = RowMaker::new(data, spec);
            let mut fold = data.timed_rows().map(|ledger| maker.history(ledger));
            progress.stage("Computing features", data.node_count() as u64);
            maker.range(0..data.node_count(), fold.as_mut(), progress).into()
        };
        Self::with_own(data, spec, names.clone(), own_features, progress)
    }

    /// For a local spec. They hold no row yet.
    pub fn streamed(data: &Dataset, spec: &FeatureSpec, progress: &Progress) -> Result<Self> {
        let inputs = Self::with_own(data, spec, spec.names(), Array::default, progress)?;
        Ok(inputs.with_rows(Vec::new(), Array::default()))
    }

    /// For a local spec whose features were computed elsewhere.
    pub fn of_rows(data: Dataset, spec: FeatureSpec, values: Vec<f32>) -> Self {
        let own = Matrix { names: spec.names(), values: values.into() };
        Self::bare(data, Arc::new(spec), own, None)
    }

    fn bare(data: Dataset, spec: Arc<FeatureSpec>, own: Matrix, held: Option<Vec<Node>>) -> Self {
        Self {
            data,
            spec,
            own,
            recent: Array::default(),
            held,
            known: Vec::new(),
            relations: Vec::new(),
            edge_attributes: Matrix::default(),
            structure: OnceLock::new(),
        }
    }

    /// Whether rows are computed as they are needed. A small table is held instead, which spares going through the ledger again.
    pub fn are_streamed(data: &Dataset, spec: &FeatureSpec) -> bool {
        let bytes = data.node_count() * spec.features.len() * size_of::<f32>();
        spec.is_local && (data.node_count() > large_from() / 15 || bytes > memory::budget() / 4)
    }

    pub fn holds_all(&self) -> bool {
        self.held.is_none()
    }

    fn holds(&self, nodes: &[Node]) -> bool {
        self.held.as_ref().is_none_or(|held| {
            nodes.len() <= held.len() && nodes.iter().all(|node| held.binary_search(node).is_ok())
        })
    }

    pub(super) fn with_rows(&self, nodes: Vec<Node>, values: Array<f32>) -> Self {
        Self::bare(
            self.data.clone(),
            self.spec.clone(),
            Matrix { names: self.own.names.clone(), values },
            Some(nodes),
        )
    }

    pub(super) fn with_all_rows(self, settled: Array<f32>, recent: Array<f32>) -> Self {
        Self { own: Matrix { values: settled, ..self.own }, recent, ..self }
    }

    /// Under a local spec, inputs with only this node's row, which was computed elsewhere.
    pub fn with_row(&self, node: Node, values: &[f32]) -> Result<Self> {
        ensure!(values.len() == self.own.width(), "the stored features are not those of this model");
        Ok(self.with_rows(vec![node], values.to_vec().into()))
    }

    /// Inputs that have the rows of these nodes, which ascend. A few are made from their parties' histories alone.
    pub fn holding(&self, nodes: &[Node], progress: &Progress) -> Cow<'_, Self> {
        let Some(ledger) = self.data.timed_rows().filter(|_| !self.holds(nodes)) else {
            return Cow::Borrowed(self);
        };
        let maker = RowMaker::new(&self.data, &self.spec);
        let end = nodes.last().map_or(0, |last| last.index() + 1);
        let few = (nodes.len() <= FEW_ROWS).then(|| maker.histories_of(ledger, nodes, end / 8)).flatten();
        let values = few.map(|transfers| maker.among(ledger, &transfers, nodes)).unwrap_or_else(|| {
            progress.stage("Computing features", end as u64);
            let mut values = Vec::with_capacity(nodes.len() * self.own.width());
            maker.advance(ledger, &mut maker.history(ledger), end, nodes, &mut values, progress);
            values
        });
        Cow::Owned(self.with_rows(nodes.to_vec(), values.into()))
    }

    /// Under a local spec, inputs with this transfer's row as it would be without some others.
    pub fn without(&self, node: Node, gone: &[Node]) -> Option<Self> {
        let ledger = self.data.timed_rows().filter(|_| self.spec.is_local)?;
        let maker = RowMaker::new(&self.data, &self.spec);
        let mut transfers = maker.histories_of(ledger, &[node], usize::MAX)?;
        transfers.retain(|transfer: &TransferId| !gone.contains(&transfer.node()));
        Some(self.with_rows(vec![node], maker.among(ledger, &transfers, &[node]).into()))
    }

    /// Gives `visit` the nodes, which ascend, a part at a time, with inputs that hold that part.
    pub fn in_parts(
        &self,
        mut nodes: impl ExactSizeIterator<Item = Node>,
        progress: &Progress,
        mut visit: impl FnMut(&Self, &[Node], &Progress) -> Result<()>,
    ) -> Result<()> {
        let is_many = nodes.len() > self.held.as_ref().map_or(usize::MAX, |held| held.len().max(FEW_ROWS));
        let Some(ledger) = self.data.timed_rows().filter(|_| is_many) else {
            let nodes = Vec::from_iter(nodes);
            return visit(&self.holding(&nodes, progress), &nodes, progress);
        };
        let maker = RowMaker::new(&self.data, &self.spec);
        let mut fold = maker.history(ledger);
        progress.stage("Scoring", ledger.transfer_count() as u64);
        loop {
            let part = Vec::from_iter(nodes.by_ref().take(PART_ROWS));
            let Some(last) = part.last() else { return Ok(()) };
            let mut values = Vec::with_capacity(part.len() * self.own.width());
            maker.advance(ledger, &mut fold, last.index() + 1, &part, &mut values, progress);
            visit(&self.with_rows(part.clone(), values.into()), &part, &Progress::hidden())?;
        }
    }

    /// `own_features` gives the values of the spec's features for all rows.
    pub(super) fn with_own(
        data: &Dataset,
        spec: &FeatureSpec,
        names: Arc<[String]>,
        own_features: impl FnOnce() -> Array<f32>,
        progress: &Progress,
    ) -> Result<Self> {
        let (attributes, mut relations) = find_in_data(data, spec)?;
        let mut graph = match (spec.links, data.timed_rows()) {
            (Some(rule @ LinkRule::ReceiptsElseParties), Some(ledger)) => {
                Links::new(ledger, rule).graph(data.node_count(), spec.undirected)
            }
            _ => data.graph.clone(),
        };
        let own = Matrix { names, values: own_features() };
        let own = with_subscores(own, &graph, spec.subscores, progress);
        if let Some(ledger) = data.timed_rows().filter(|_| !spec.linked_entities.is_empty()) {
            let of_entities =
                spec.linked_entities.par_iter().map(|entity| links::through_entity(ledger, entity));
            let mut all = Vec::from_par_iter(of_entities);
            all.push(graph.outgoing().pairs().collect());
            let graph_of = |links: &[(Node, Node)]| Graph::new(data.node_count(), links, false);
            relations = all.par_iter().map(|links| graph_of(links).senders_only()).collect();
            graph = graph_of(&all.concat());
        }
        if spec.neighbourhood == Neighbourhood::Earlier && !spec.is_local {
            graph = graph.senders_only();
        }
        Ok(Self {
            own,
            recent: Array::default(),
            data: Dataset { graph, ..data.clone() },
            spec: Arc::new(spec.clone()),
            held: None,
            known: if spec.is_local { Vec::new() } else { data.labels.to_vec() },
            relations,
            edge_attributes: data.edge_attributes.select_columns(&attributes),
            structure: OnceLock::new(),
        })
    }

    /// The same, with other labels in sight on neighbours.
    pub fn knowing(&self, known: Vec<Label>) -> Self {
        Self {
            data: self.data.clone(),
            spec: self.spec.clone(),
            own: self.own.clone(),
            recent: self.recent.clone(),
            held: self.held.clone(),
            known,
            relations: self.relations.clone(),
            edge_attributes: self.edge_attributes.clone(),
            structure: OnceLock::new(),
        }
    }

    /// Degrees, triangles and the labels nearby, for every node. The first call must not come from a pool thread.
    pub fn structure(&self) -> &Structure {
        self.structure.get_or_init(|| structure::compute(self, None))
    }

    /// The same inputs, with the structure of only these nodes, which ascend.
    pub fn with_structure_of(&self, nodes: &[Node]) -> Self {
        Self { structure: structure::compute(self, Some(nodes)).into(), ..self.clone() }
    }

    /// It must be held.
    pub fn row(&self, node: Node) -> &[f32] {
        let Some(held) = &self.held else {
            let width = self.own.width();
            return match (node.index() * width).checked_sub(self.own.values.len()) {
                Some(start) => &self.recent[start..][..width],
                None => self.own.row(node.index()),
            };
        };
        let in_a_run = node.index().wrapping_sub(held[0].index());
        self.own.row(if held.get(in_a_run) == Some(&node) {
            in_a_run
        } else {
            held.partition_point(|own| *own < node)
        })
    }
}

/// Refuses data that a model with this spec cannot score.
pub fn check_fit(data: &Dataset, spec: &FeatureSpec) -> Result<()> {
    find_in_data(data, spec).map(drop)
}

/// The places of the spec's edge attributes, and its relations. It is an error if anything is lacking.
fn find_in_data(data: &Dataset, spec: &FeatureSpec) -> Result<(Vec<usize>, Vec<Graph>)> {
    check_kind(data, spec)?;
    let mut lacking = Vec::new();
    let absent_source = |feature: &Feature| {
        let is_absent = |name: &String| data.text(name).is_none() && data.features.position(name).is_none();
        let sources = feature.source_names();
        sources.iter().find(|name| is_absent(name)).or(sources.first()).cloned().unwrap_or_default()
    };
    find_all(&spec.features, absent_source, "column", &mut lacking, |feature| locate(data, feature));
    let attributes = find_all(&spec.edge_attributes, String::clone, "edge column", &mut lacking, |name| {
        data.edge_attributes.position(name)
    });
    let relations = find_all(&spec.relations, String::clone, "relation", &mut lacking, |name| {
        data.relations.iter().find(|relation| relation.name == *name).map(|relation| relation.graph.clone())
    });
    ensure!(lacking.is_empty(), "the model does not fit {}, which lacks {}", data.name, lacking.join("; "));

    Ok((attributes, relations))
}

/// Refuses data whose rows, edges, clock or currency are of another kind than the model's.
fn check_kind(data: &Dataset, spec: &FeatureSpec) -> Result<()> {
    let name = &data.name;
    ensure!(
        spec.links.is_none() || data.row_kind() == RowKind::Transfer,
        "the model does not fit {name}: it scores transfers, but this data's rows are {}s; train a model on this data",
        data.row_kind().noun()
    );
    ensure!(
        spec.is_local || data.has_links(),
        "the model needs links between transfers, and {name} has too many for that; train again with --model trees"
    );
    if spec.undirected != data.graph.is_undirected() {
        let (kind, flag) =
            if spec.undirected { ("undirected", "--undirected") } else { ("directed", "--directed") };
        bail!("the model was trained on {kind} edges; open {name} with {flag}");
    }
    if let (LabelTiming::Delayed { delay, .. }, Some(ledger)) = (spec.label_timing, data.timed_rows()) {
        let then = delay.clock.noun();
        let now = ledger.clock().noun();
        ensure!(
            delay.clock == ledger.clock() || ledger.times.is_some(),
            "the model was trained on a ledger with times, and {name} has none; name their column with --time"
        );
        ensure!(
            delay.clock == ledger.clock(),
            "the model was trained on times that are {then}, and those of {name} are {now}; name another column with --time, or train a model on this data"
        );
    }
    if let (Some(then), Some(now)) = (&spec.currency, data.currency()) {
        ensure!(
            then == now,
            "the model was trained on amounts in {then}, and those of {name} are in {now}; --rates '{then}=1,{now}=RATE' converts them"
        );
    }
    Ok(())
}

fn find_all<'a, Wanted, Found>(
    wanted: &'a [Wanted],
    name: impl Fn(&Wanted) -> String,
    noun: &str,
    lacking: &mut Vec<String>,
    find: impl Fn(&'a Wanted) -> Option<Found>,
) -> Vec<Found> {
    let absent =
        Vec::from_iter(BTreeSet::from_iter(wanted.iter().filter(|item| find(item).is_none()).map(name)));
    if !absent.is_empty() {
        let more = if absent.len() > 12 { ", …" } else { "" };
        lacking.push(format!(
            "{}: {}{more}",
            counted(absent.len(), noun),
            absent[..absent.len().min(12)].join(", ")
        ));
    }
    wanted.iter().filter_map(find).collect()
}

/// Computed on the model's own columns, so that `distance` and `contrast` see none that was left out.
fn with_subscores(own: Matrix, graph: &Graph, set: SubscoreSet, progress: &Progress) -> Matrix {
    let names = match set {
        SubscoreSet::None => return own,
        SubscoreSet::Clique => ["clique", "contrast"],
        SubscoreSet::Branch => ["bfs_size × (clique + 1)", "distance"],
    };
    let subscores = Subscores::compute(graph, &own.values, progress);
    let [clique, contrast, bfs_size, distance] = Subscore::ALL.map(|subscore| subscores.values(subscore));
    let mut values = Vec::with_capacity(graph.node_count() * (own.width() + 2));
    for row in 0..graph.node_count() {
        values.extend_from_slice(own.row(row));
        values.extend(match set {
            SubscoreSet::Clique => [clique[row], contrast[row]],
            _ => [bfs_size[row] * (clique[row] + 1.0), distance[row]],
        });
    }
    Matrix {
        names: own.names.iter().cloned().chain(names.map(str::to_owned)).collect(),
        values: values.into(),
    }
}
