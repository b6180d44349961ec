//! Li et al.'s ER-GNN, by the mechanism of CARE-GNN (Dou et al., 2020).
//!
//! A linear classifier scores each node. In each relation a node keeps the share p of its neighbours whose
//! scores lie closest to its own. Its embedding is `ReLU(W (x + Σ p · mean of the kept))`. After each epoch,
//! p rises if fraudulent nodes' distance to their kept neighbours did not grow, and otherwise falls.

use anyhow::Result;
use rayon::prelude::*;
use tch::Tensor;

use crate::model::net::layers::{Linear, aggregate};
use crate::model::net::loss::weighted_loss;
use crate::model::net::params::{Init, ParamsBuilder};
use crate::model::net::{Block, Footprint, Net, Pass, to_tensor, to_vec};

const WIDTH: usize = 64;
const SCORER_LOSS_WEIGHT: f64 = 2.0;
const ACTION_STEP: f32 = 0.02;

pub struct ErGnn {
    scorer: Linear,
    embedding: Linear,
    output: Linear,
    /// For each relation, p.
    kept_share: Tensor,
    /// For each relation, fraudulent nodes' summed distance in this epoch and in the last.
    distance: [Tensor; 2],
    features: usize,
    /// Zero where the graph is one relation.
    relations: usize,
}

impl ErGnn {
    pub fn new(builder: &mut ParamsBuilder, features: usize, relations: usize) -> Result<Self> {
        let mut by_relation = |name: &str, start: f32| {
            builder.buffer(name.to_owned(), &[relations.max(1)], Init::Constant(start))
        };
        Ok(Self {
            kept_share: by_relation("kept_share", 0.5)?,
            distance: [by_relation("distance", 0.0)?, by_relation("last_distance", f32::MAX)?],
            scorer: Linear::new(builder, "scorer", features, 1)?,
            embedding: Linear::new(builder, "embedding", features, WIDTH)?,
            output: Linear::new(builder, "output", WIDTH, 1)?,
            features,
            relations,
        })
    }

    /// Each edge's weight, and for each relation the sum of fraudulent targets' mean distances to the kept.
    fn filter(&self, scores: &[f32], block: &Block, fraud: &[bool]) -> Result<(Vec<f32>, Vec<f32>)> {
        let edges = &*block.edges;
        let shares = to_vec(&self.kept_share)?;
        let relations = self.relations;
        let member = if relations == 0 { Vec::new() } else { to_vec(block.values()?)? };
        let filter_target = |target: usize| {
            let span = edges.of(target);
            let mut weights = vec![0.0; span.len()];
            let mut distances = vec![0.0; shares.len()];
            weights[0] = 1.0;
            for (relation, &share) in shares.iter().enumerate() {
                let related = span
                    .clone()
                    .skip(1)
                    .filter(|edge| relations == 0 || member[edge * relations + relation] > 0.0);
                let mut near: Vec<(f32, usize)> = related
                    .map(|edge| ((scores[edges.from[edge] as usize] - scores[target]).abs(), edge))
                    .collect();
                let kept = ((near.len() as f32 * share).ceil() as usize).min(near.len());
                if kept < near.len() {
                    near.select_nth_unstable_by(kept, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
                }
                for &(distance, edge) in &near[..kept] {
                    weights[edge - span.start] += share / kept as f32;
                    distances[relation] += distance / kept as f32;
                }
            }
            (weights, distances)
        };
        let (weights, distances): (Vec<_>, Vec<_>) =
            (0..edges.targets()).into_par_iter().map(filter_target).unzip();
        let of_fraud = |relation: usize| {
            distances.iter().zip(fraud).filter(|(_, fraud)| **fraud).map(|(own, _)| own[relation]).sum()
        };
        Ok((weights.concat(), (0..shares.len()).map(of_fraud).collect()))
    }
}

impl Net for ErGnn {
    fn footprints(&self) -> Vec<Footprint> {
        vec![Footprint {
            source: 2 * self.features,
            target: 2 * self.features + 4 * WIDTH,
            edge: 5 + 3 * self.relations,
            message: 2 * self.features,
        }]
    }

    fn layer(&self, _: usize, x: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
        let logits = self.scorer.forward(x)?;
        let (weights, distances) = self.filter(&to_vec(&logits.f_sigmoid()?)?, block, &pass.fraud)?;
        if pass.is_training() {
            let _ = self.distance[0]
                .shallow_clone()
                .f_add_(&Tensor::f_from_slice(&distances)?.f_to_device(x.device())?)?;
            let loss = weighted_loss(&block.own_rows(&logits)?.f_reshape([-1])?, &pass.fraud, [1.0, 1.0])?;
            pass.extra_loss = Some(loss.f_mul_scalar(SCORER_LOSS_WEIGHT)?);
        }
        let joined = aggregate(x, &to_tensor(&weights, weights.len(), 1, x.device())?, block, pass)?;
        self.output.forward(&self.embedding.forward(&joined)?.f_relu()?)
    }

    fn end_epoch(&self) -> Result<()> {
        let [mut now, mut before] = self.distance.each_ref().map(Tensor::shallow_clone);
        let moved =
            to_vec(&self.kept_share)?.into_iter().zip(to_vec(&now)?.into_iter().zip(to_vec(&before)?));
        let step = |(share, (now, before)): (f32, (f32, f32))| {
            (share + if now <= before { ACTION_STEP } else { -ACTION_STEP }).clamp(ACTION_STEP, 1.0)
        };
        self.kept_share
            .shallow_clone()
            .f_copy_(&Tensor::f_from_slice(&moved.map(step).collect::<Vec<_>>())?)?;
        before.f_copy_(&now)?;
        let _ = now.f_zero_()?;
        Ok(())
    }
}
