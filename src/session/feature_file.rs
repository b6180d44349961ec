//! Writes what a model sees of each row, as Parquet or CSV.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::{ArrayRef, Float32Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema};
use hashbrown::HashSet;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rayon::prelude::*;

use super::open::model_source;
use super::{NO_RUN, ScoreRequest};
use crate::atomic_file::{self, Durability};
use crate::features::Inputs;
use crate::features::neighbours::{self, GraphFeatures};
use crate::graph::Node;
use crate::model::MemberKind;
use crate::progress::Progress;
use crate::text::inert_cell;
use crate::train::{ModelSource, Scorer, follow_roles};
use crate::workspace::Opened;

const BATCH_ROWS: usize = 8192;
/// Parquet holds a group of rows in memory until it is whole.
const ROW_GROUP_BYTES: usize = 64 << 20;

#[derive(Clone, Copy)]
pub enum FeatureFormat {
    Parquet,
    Csv,
}

impl FeatureFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("parquet" | "pq") => Ok(Self::Parquet),
            Some("csv") => Ok(Self::Csv),
            _ => bail!("{} must end in .parquet or .csv, which says how it is written", path.display()),
        }
    }
}

/// Gives the number of features.
pub fn write_features(
    opened: &Opened,
    request: &ScoreRequest,
    (path, format): (&Path, FeatureFormat),
    progress: &Progress,
) -> Result<usize> {
    let source = model_source(opened, request)?
        .with_context(|| format!("{NO_RUN}, and --from FILE names an exported model"))?;
    ensure!(
        !matches!(source, ModelSource::Cluster { .. }),
        "this folder has only a part of the ledger, so its features are not those that the model saw"
    );
    let roles = match &source {
        ModelSource::Run(run) => follow_roles(&run.scores()?, &opened.data),
        _ => Vec::new(),
    };
    let scorer = Scorer::new(source)?;
    let has_trees =
        scorer.model()?.member_kinds().any(|kind| matches!(kind, MemberKind::Boosting | MemberKind::Forest));
    let inputs = scorer.inputs(opened, &opened.verdict_history()?, &roles, progress)?;
    let table = FeatureTable { inputs: &inputs, has_trees, progress };
    let header = table.header();
    atomic_file::write(path, Durability::Durably, |out| match format {
        FeatureFormat::Parquet => write_parquet(&table, &header, out),
        FeatureFormat::Csv => write_csv(&table, &header, out),
    })?;
    Ok(header.len() - 1)
}

struct FeatureTable<'a> {
    inputs: &'a Inputs,
    /// Trees also see a node's place in the graph and its neighbours' features, which a network gathers for itself.
    has_trees: bool,
    progress: &'a Progress,
}

impl FeatureTable<'_> {
    /// `id`, and then the features. Readers refuse a name that stands twice, so the second gains a number.
    fn header(&self) -> Vec<String> {
        let names = match self.has_trees {
            true => neighbours::columns(self.inputs).into_iter().map(|(name, _)| name).collect(),
            false => self.inputs.own.names.to_vec(),
        };
        let mut taken = HashSet::new();
        let unique = |name: String| {
            let numbered = (2..).map(|number| format!("{name}_{number}"));
            std::iter::once(name.clone()).chain(numbered).find(|name| taken.insert(name.clone()))
        };
        std::iter::once("id".to_owned()).chain(names).filter_map(unique).collect()
    }

    /// Gives `write` some thousand nodes at a time, with their rows one after another.
    fn in_batches(&self, mut write: impl FnMut(&[Node], &[f32]) -> Result<()>) -> Result<()> {
        self.inputs.in_parts(self.inputs.data.nodes(), self.progress, |inputs, nodes, progress| {
            progress.stage("", nodes.len() as u64);
            self.progress.say("Writing the features");
            let of_trees = self.has_trees.then(|| GraphFeatures::new(inputs, nodes));
            for batch in nodes.chunks(BATCH_ROWS) {
                let own = || batch.iter().flat_map(|&node| inputs.row(node)).copied().collect();
                write(batch, &of_trees.as_ref().map_or_else(own, |features| features.rows(batch)))?;
                progress.advance(batch.len() as u64);
            }
            Ok(())
        })
    }
}

fn write_csv(table: &FeatureTable, header: &[String], out: &mut dyn Write) -> Result<()> {
    let width = header.len() - 1;
    let spell = |(&node, row): (&Node, &[f32])| {
        let mut line = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
        let values = Vec::from_iter(row.iter().map(|&value| (!value.is_nan()).then_some(value)));
        line.serialize((inert_cell(table.inputs.data.id(node)), values))?;
        anyhow::Ok(line.into_inner()?)
    };
    let mut first_line = csv::Writer::from_writer(Vec::new());
    first_line.write_record(header.iter().map(|name| inert_cell(name).into_owned()))?;
    out.write_all(&first_line.into_inner()?)?;
    table.in_batches(|nodes, rows| {
        let lines = nodes.par_iter().zip(rows.par_chunks(width)).map(spell).collect::<Result<Vec<_>>>()?;
        Ok(lines.iter().try_for_each(|line| out.write_all(line))?)
    })
}

fn write_parquet(table: &FeatureTable, header: &[String], out: &mut dyn Write) -> Result<()> {
    let width = header.len() - 1;
    let features = header[1..].iter().map(|name| Field::new(name, DataType::Float32, true));
    let id = Field::new(&header[0], DataType::Utf8, false);
    let schema = Arc::new(Schema::new(Vec::from_iter(std::iter::once(id).chain(features))));
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), schema.clone(), Some(properties))?;
    table.in_batches(|nodes, rows| {
        let column = |feature: usize| -> ArrayRef {
            let values = rows.iter().skip(feature).step_by(width);
            Arc::new(Float32Array::from_iter(values.map(|&value| (!value.is_nan()).then_some(value))))
        };
        let ids = StringArray::from_iter_values(nodes.iter().map(|&node| table.inputs.data.id(node)));
        let mut columns: Vec<ArrayRef> = vec![Arc::new(ids)];
        columns.par_extend((0..width).into_par_iter().map(column));
        writer.write(&RecordBatch::try_new(schema.clone(), columns)?)?;
        if writer.memory_size() >= ROW_GROUP_BYTES {
            writer.flush()?;
        }
        Ok(out.write_all(&std::mem::take(writer.inner_mut()))?)
    })?;
    Ok(out.write_all(&writer.into_inner()?)?)
}
