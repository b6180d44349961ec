//! Scores a row by how rare its signs are. It needs no labels.
//!
//! A sign's surprise is minus the logarithm of the share of rows that have it as high. The score adds up those of the facts.

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Learner, Member, MemberDesign, MemberKind, StopRule, TrainingPlan, TrainingSet, Weights};
use crate::features::Inputs;
use crate::features::signs::Sign;
use crate::graph::Node;

/// Above 1, so that one very rare fact outweighs several that are mildly so.
const POWER: f32 = 1.5;
/// A tail is stored at shares that fall by this factor from one to the next.
const TAIL_STEP: f32 = 0.9;
/// These put a usual row's score far below zero, and the rarest rows' above it, as log-odds would be.
const SCALE: f32 = 0.1;
const OFFSET: f32 = -4.0;

/// For each of the spec's signs, ascending values with their surprises.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rarity(Vec<Vec<(f32, f32)>>);

impl Rarity {
    /// The inputs must hold these rows, which stand for all.
    pub fn fit(inputs: &Inputs, rows: &[Node]) -> Self {
        let tail = |sign: &Sign| {
            let mut values = Vec::from_iter(rows.iter().map(|&node| sign.value(inputs.row(node))));
            values.retain(|value| value.is_finite());
            values.sort_unstable_by(f32::total_cmp);
            let mut tail = Vec::new();
            let mut place = 0;
            while let Some(&value) = values.get(place) {
                let as_high = values.len() - values.partition_point(|&other| other < value);
                tail.push((value, (rows.len() as f32 / as_high as f32).ln()));
                let next = values.len() - (as_high as f32 * TAIL_STEP) as usize;
                place = next.max(values.partition_point(|&other| other <= value));
            }
            // The lowest value is no surprise, also where most rows have none.
            tail.first_mut().into_iter().for_each(|(_, surprise)| *surprise = 0.0);
            tail
        };
        Self(inputs.spec.signs.par_iter().map(tail).collect())
    }

    /// Calls `add` with each sign's part of the score.
    fn divide(&self, signs: &[Sign], row: &[f32], mut add: impl FnMut(&Sign, f32)) {
        let surprise = |(sign, tail): (&Sign, &Vec<(f32, f32)>)| {
            let value = sign.value(row);
            let passed = tail.partition_point(|(cut, _)| *cut <= value);
            passed.checked_sub(1).map_or(0.0, |last| tail[last].1)
        };
        let surprises = Vec::from_iter(signs.iter().zip(&self.0).map(surprise));
        let mut rest = &surprises[..];
        for signs in signs.chunk_by(|a, b| a.fact == b.fact) {
            let own = rest.split_off(..signs.len()).unwrap_or_default();
            let sum: f32 = own.iter().sum();
            let highest = own.iter().copied().fold(0.0, f32::max);
            let of_fact = if signs[0].fact.needs_only_one() { highest } else { sum / own.len() as f32 };
            let effect = SCALE * of_fact.powf(POWER);
            // One sentence for each fact: that of the sign which shows it best.
            signs
                .iter()
                .zip(own)
                .find(|(_, surprise)| **surprise == highest)
                .into_iter()
                .for_each(|(sign, _)| add(sign, effect));
        }
    }

    pub fn logits(&self, inputs: &Inputs, nodes: &[Node]) -> Vec<f32> {
        let logit = |&node: &Node| {
            let mut sum = OFFSET;
            self.divide(&inputs.spec.signs, inputs.row(node), |_, effect| sum += effect);
            sum
        };
        nodes.par_iter().with_min_len(256).map(logit).collect()
    }

    /// For each of the spec's features.
    pub fn effects(&self, inputs: &Inputs, node: Node) -> Vec<f32> {
        let mut effects = vec![0.0; inputs.own.width()];
        self.divide(&inputs.spec.signs, inputs.row(node), |sign, effect| effects[sign.column] += effect);
        effects
    }

    pub fn into_member(self) -> Member {
        Member::new(MemberKind::Rarity, MemberDesign::Rarity(self), Weights::new())
    }
}

/// As a member beside others. It is ready before its one step.
pub struct RarityLearner<'a> {
    set: TrainingSet<'a>,
    rarity: Rarity,
}

impl<'a> RarityLearner<'a> {
    pub fn new(set: TrainingSet<'a>) -> Self {
        Self { set, rarity: Rarity::fit(set.inputs, set.train) }
    }
}

impl Learner for RarityLearner<'_> {
    fn plan(&self) -> TrainingPlan {
        TrainingPlan { steps: 1, rule: StopRule::Last, notice: None }
    }

    fn step(&mut self, _: usize) -> Result<f64> {
        let fraud = Vec::from_iter(self.set.train.iter().map(|&node| self.set.is_fraud(node)));
        Ok(super::log_loss(&self.rarity.logits(self.set.inputs, self.set.train), &fraud))
    }

    fn validate(&mut self) -> Result<Vec<f32>> {
        Ok(self.rarity.logits(self.set.inputs, self.set.val))
    }

    fn snapshot(&self) -> Result<Member> {
        Ok(self.rarity.clone().into_member())
    }
}
