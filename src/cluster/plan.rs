//! What is settled once, on a sample, so that all workers read and compute alike.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::RecordBatch;
use serde::{Deserialize, Serialize};

use super::request::{ClusterRequest, ClusterTask};
use crate::data::{Clock, Dataset, Entity, Note, Part};
use crate::features::history::Orientation;
use crate::features::{self, Feature, FeatureSpec, Inputs};
use crate::model::{Model, ModelContainer};
use crate::progress::Progress;
use crate::read::mapping::{Mapping, RowOrder};
use crate::read::{self, GivenRows, ReadOptions, Setting};
use crate::{train, workspace};

/// The parts of a transfer's features that its parties' histories give. Each other kind of entity has one after these.
pub const SENDER_PART: usize = 0;
pub const RECEIVER_PART: usize = 1;

#[derive(Serialize, Deserialize)]
pub struct ClusterPlan {
    /// With the settled mapping.
    pub options: ReadOptions,
    pub spec: FeatureSpec,
    pub clock: Clock,
    pub has_amounts: bool,
    pub has_label_times: bool,
    pub has_own_ids: bool,
    /// Whether transfers of one time go by their ids, and not by their place in the files.
    pub is_unordered: bool,
    /// The ledger's columns that the features read.
    pub texts: Vec<String>,
    pub numbers: Vec<String>,
    /// The kinds of entity by which transfers are grouped, beside their parties.
    pub entities: Vec<Entity>,
}

/// A worker sees only its own rows, and numbers them as they stand in the files.
fn refuse_what_spans_rows(mapping: &Mapping) -> Result<()> {
    for table in mapping.ledgers() {
        let has_fee = table.amount.get().is_some_and(|amount| amount.fee.get().is_some());
        let obstacles = [
            (table.legs.get().is_some(), "is double entry", "--legs none"),
            (table.mirrors.get().is_some(), "has mirrored rows", "--mirrors none"),
            (has_fee, "has fees", "--fee none"),
            (table.order == Some(RowOrder::NewestFirst), "runs newest first", "--order oldest-first"),
            (!table.sequence().is_empty(), "is ordered by blocks", "--sequence none"),
        ];
        if let Some((_, what, flag)) = obstacles.into_iter().find(|(is_so, ..)| *is_so) {
            bail!(
                "the table {what}, which Spark cannot read as one machine does; `{flag}` reads it without that"
            );
        }
    }
    Ok(())
}

impl ClusterPlan {
    /// Also gives the notices about the sample.
    pub fn settle(request: &ClusterRequest, sample: Vec<RecordBatch>) -> Result<(Self, Vec<Note>)> {
        let mut options = request.options.clone().scoring_transfers();
        let model = if let ClusterTask::Score { model, .. } = &request.task {
            Some(Model::load(model)?)
        } else {
            None
        };
        if let Some(model) = model.as_ref().filter(|_| !options.mapping.is_settled()) {
            model.lend_mapping(&mut options);
        }
        let name = format!("a sample of {}", request.source.root);
        let rows = GivenRows { name, batches: sample, is_ordered: !request.source.is_delta };
        let mut contents = read::read_rows(rows, &options, &Progress::hidden())?;
        let options = options.settled(contents.mapping.clone());
        refuse_what_spans_rows(&options.mapping)?;
        workspace::settle_label_delay(&mut contents, &options)?;
        let data = features::complete(contents, &options, &Progress::hidden())?;
        let ledger = data
            .transfer_ledger()
            .context("on Spark, the table must be a ledger with a sender and a receiver")?;
        ensure!(ledger.times.is_some(), "on Spark, a ledger needs a column of times; --time COLUMN names it");

        let mut notes = Vec::from_iter(data.notices().cloned());
        let mut spec = match model {
            Some(model) => model.spec,
            None => train::spec_for_sample(&data, &options, &mut notes)?,
        };
        ensure!(
            spec.is_local,
            "this model uses more than the histories of a transfer's own parties and entities, which cannot be computed on Spark; train one with --model trees"
        );
        spec.delay_labels_by(options.mapping.labels.delay);
        Inputs::new(&data, &spec, &Progress::hidden())?;
        Ok((Self::of(&data, spec, options, request.source.is_delta), notes))
    }

    fn of(data: &Dataset, spec: FeatureSpec, options: ReadOptions, is_unordered: bool) -> Self {
        let columns_of = |feature: &Feature| match feature {
            // A ledger in ticks may bring its own `hour_of_day`.
            Feature::Transfer(own) if data.ledger().is_some_and(|ledger| own.fits(ledger)) => {
                own.columns().map(str::to_owned).collect()
            }
            other => other.source_names(),
        };
        let columns = BTreeSet::from_iter(spec.features.iter().flat_map(columns_of));
        let (texts, numbers) = columns.into_iter().partition(|name| data.text(name).is_some());
        let mut entities = spec.widest_entities();
        entities.retain(|entity| party_of(entity).is_none());
        let ledger = data.ledger();
        Self {
            clock: ledger.map_or(Clock::Ticks, |ledger| ledger.clock()),
            has_amounts: ledger.is_some_and(|ledger| ledger.amounts.is_some()),
            has_label_times: data.labels.has_dates(),
            has_own_ids: options.mapping.own_ids == Some(true),
            is_unordered,
            numbers,
            entities,
            texts,
            spec,
            options,
        }
    }

    /// The raw column that names each transfer's sender, if one does.
    pub fn sender_column(&self) -> Option<&String> {
        let mut roles = self.options.mapping.ledgers().flat_map(|table| table.roles());
        roles.find(|(role, _)| *role == Setting::Sender).map(|(_, column)| column)
    }

    pub fn part_count(&self) -> usize {
        RECEIVER_PART + 1 + self.entities.len()
    }

    /// The places of the spec's features that are in this part. Those of a transfer's own row go with its sender's.
    pub fn columns_of(&self, part: usize) -> Vec<usize> {
        let part_of = |feature: &Feature| {
            let Some(history) = feature.history() else { return SENDER_PART };
            match party_of(&history.key) {
                Some(party) if history.orientation == Orientation::Swapped && history.key.0.len() == 1 => {
                    1 - party
                }
                Some(party) => party,
                None => {
                    RECEIVER_PART
                        + 1
                        + self.entities.iter().position(|own| history.key.is_within(own)).unwrap_or(0)
                }
            }
        };
        (0..self.spec.features.len()).filter(|&column| part_of(&self.spec.features[column]) == part).collect()
    }
}

/// The part of the party whose rows hold all of an entity's, if there is one.
fn party_of(entity: &Entity) -> Option<usize> {
    [Part::Sender, Part::Receiver].iter().position(|party| entity.0.contains(party))
}
