//! A network's tensors by name.
//!
//! tch's own store draws from one global generator. With this one, a seed fixes a run whatever else the process does.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use tch::{Device, Tensor};

use super::to_vec;
use crate::model::Weights;

/// The names of the optimiser's own tensors begin with this.
pub const OPTIMISER: &str = "adam.";

#[derive(Clone, Copy)]
pub enum Init {
    /// Uniform, scaled by the last two dimensions.
    Glorot,
    Constant(f32),
}

pub enum ParameterSource<'a> {
    Fresh(Pcg64Mcg),
    Stored(&'a Weights),
}

pub struct Params {
    pub device: Device,
    pub tensors: BTreeMap<String, Tensor>,
}

/// Hands out the tensors that a network is built from.
pub struct ParamsBuilder<'a> {
    origin: ParameterSource<'a>,
    trainable: bool,
    pub params: Params,
}

impl<'a> ParamsBuilder<'a> {
    pub fn new(origin: ParameterSource<'a>, device: Device, trainable: bool) -> Self {
        Self { origin, trainable, params: Params { device, tensors: BTreeMap::new() } }
    }

    /// A tensor that is saved, but not learned by gradient.
    pub fn buffer(&mut self, name: String, shape: &[usize], init: Init) -> Result<Tensor> {
        let size = shape.iter().product();
        let values = match (&mut self.origin, init) {
            (ParameterSource::Stored(weights), _) => {
                let (_, values) =
                    weights.get(&name).with_context(|| format!("the model has no weight {name}"))?;
                ensure!(
                    values.len() == size,
                    "the model's weight {name} has {} values instead of {size}",
                    values.len()
                );
                values.clone()
            }
            (ParameterSource::Fresh(_), Init::Constant(value)) => vec![value; size],
            (ParameterSource::Fresh(random), Init::Glorot) => {
                let bound = (6.0 / shape.iter().rev().take(2).sum::<usize>() as f32).sqrt();
                (0..size).map(|_| random.random_range(-bound..bound)).collect()
            }
        };
        let shape: Vec<i64> = shape.iter().map(|&length| length as i64).collect();
        let tensor =
            Tensor::f_from_slice(&values)?.f_reshape(shape)?.f_to_device(self.params.device)?.f_detach()?;
        self.params.tensors.insert(name, tensor.shallow_clone());
        Ok(tensor)
    }

    pub fn weight(&mut self, name: String, shape: &[usize], init: Init) -> Result<Tensor> {
        Ok(self.buffer(name, shape, init)?.f_set_requires_grad(self.trainable)?)
    }
}

impl Params {
    pub fn export(&self, with_optimiser: bool) -> Result<Weights> {
        let kept = self.tensors.iter().filter(|(name, _)| with_optimiser || !name.starts_with(OPTIMISER));
        let shape = |tensor: &Tensor| tensor.size().iter().map(|&length| length as usize).collect();
        kept.map(|(name, tensor)| Ok((name.clone(), (shape(tensor), to_vec(tensor)?)))).collect()
    }
}
