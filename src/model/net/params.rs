//! A network's tensors by name, and Adam.
//!
//! tch's own store draws from one global generator and hides the optimiser's state. With this one, a seed
//! fixes a run whatever else the process does, and a run can be resumed.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use tch::{Device, Tensor};

use super::to_vec;
use crate::model::Weights;

const OPTIMISER: &str = "adam.";
const BETAS: [f64; 2] = [0.9, 0.999];

#[derive(Clone, Copy)]
pub enum Init {
    /// Uniform, scaled by the last two dimensions.
    Glorot,
    Constant(f32),
}

pub enum Origin<'a> {
    Fresh(Pcg64Mcg),
    Stored(&'a Weights),
}

pub struct Params {
    device: Device,
    tensors: BTreeMap<String, Tensor>,
}

/// Hands out the tensors that a network is built from.
pub struct Builder<'a> {
    origin: Origin<'a>,
    trainable: bool,
    pub params: Params,
}

impl<'a> Builder<'a> {
    pub fn new(origin: Origin<'a>, device: Device, trainable: bool) -> Self {
        Self { origin, trainable, params: Params { device, tensors: BTreeMap::new() } }
    }

    /// A tensor that is saved, but not learned by gradient.
    pub fn buffer(&mut self, name: String, shape: &[usize], init: Init) -> Result<Tensor> {
        let size = shape.iter().product();
        let values = match (&mut self.origin, init) {
            (Origin::Stored(weights), _) => {
                let (_, values) =
                    weights.get(&name).with_context(|| format!("the model has no weight {name}"))?;
                ensure!(
                    values.len() == size,
                    "the model's weight {name} has {} values instead of {size}",
                    values.len()
                );
                values.clone()
            }
            (Origin::Fresh(_), Init::Constant(value)) => vec![value; size],
            (Origin::Fresh(random), Init::Glorot) => {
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

    /// An optimiser for all the weights handed out so far.
    pub fn adam(&mut self, rate: f64, decay: f64) -> Result<Adam> {
        let learned = self.params.tensors.iter().filter(|(_, tensor)| tensor.requires_grad());
        let learned: Vec<(String, Tensor)> =
            learned.map(|(name, tensor)| (name.clone(), tensor.shallow_clone())).collect();
        let mut slots = Vec::new();
        for (name, weight) in learned {
            let shape: Vec<usize> = weight.size().iter().map(|&length| length as usize).collect();
            let mut moment =
                |which: &str| self.buffer(format!("{OPTIMISER}{which}.{name}"), &shape, Init::Constant(0.0));
            slots.push([moment("mean")?, moment("square")?, weight]);
        }
        Ok(Adam {
            rate,
            decay,
            slots,
            updates: self.buffer(format!("{OPTIMISER}updates"), &[1], Init::Constant(0.0))?,
        })
    }
}

impl Params {
    pub fn export(&self, with_optimiser: bool) -> Result<Weights> {
        let kept = self.tensors.iter().filter(|(name, _)| with_optimiser || !name.starts_with(OPTIMISER));
        let shape = |tensor: &Tensor| tensor.size().iter().map(|&length| length as usize).collect();
        kept.map(|(name, tensor)| Ok((name.clone(), (shape(tensor), to_vec(tensor)?)))).collect()
    }

    #[cfg(test)]
    pub fn tensors(&self) -> &BTreeMap<String, Tensor> {
        &self.tensors
    }
}

/// As PyTorch's: the weight decay is added to the gradient.
pub struct Adam {
    rate: f64,
    decay: f64,
    /// The running mean of the gradient, that of its square, and the weight.
    slots: Vec<[Tensor; 3]>,
    updates: Tensor,
}

impl Adam {
    /// Applies the gradients, and clears them.
    pub fn update(&mut self) -> Result<()> {
        let _outside_autograd = tch::no_grad_guard();
        let updates = self.updates.f_add_scalar_(1.0)?.f_double_value(&[0])?;
        let [mean_share, square_share] = BETAS.map(|beta| 1.0 - beta.powf(updates));
        for [mean, square, weight] in &mut self.slots {
            let Some(gradient) = Some(weight.f_grad()?).filter(Tensor::defined) else { continue };
            let gradient = gradient.f_add(&weight.f_mul_scalar(self.decay)?)?;
            let _ = mean.f_lerp_(&gradient, 1.0 - BETAS[0])?;
            let _ = square.f_lerp_(&gradient.f_square()?, 1.0 - BETAS[1])?;
            let spread = square.f_div_scalar(square_share)?.f_sqrt_()?.f_add_scalar_(1e-8)?;
            let _ = weight.f_sub_(&mean.f_div(&spread)?.f_mul_scalar_(self.rate / mean_share)?)?;
            weight.zero_grad();
        }
        Ok(())
    }
}
