//! Adam, as PyTorch's: the weight decay is added to the gradient.
//!
//! tch's optimiser hides its state, which a resumed run needs.

use anyhow::Result;
use tch::Tensor;

use super::params::{Init, OPTIMISER, ParamsBuilder};

const BETAS: [f64; 2] = [0.9, 0.999];

pub struct Adam {
    rate: f64,
    decay: f64,
    /// The running mean of the gradient, that of its square, and the weight.
    slots: Vec<[Tensor; 3]>,
    updates: Tensor,
}

impl Adam {
    /// For all the weights that `builder` has handed out so far.
    pub fn new(builder: &mut ParamsBuilder, rate: f64, decay: f64) -> Result<Self> {
        let learned = builder.params.tensors.iter().filter(|(_, tensor)| tensor.requires_grad());
        let learned: Vec<(String, Tensor)> =
            learned.map(|(name, tensor)| (name.clone(), tensor.shallow_clone())).collect();
        let mut state = |name: &str, shape: &[usize]| {
            builder.buffer(format!("{OPTIMISER}{name}"), shape, Init::Constant(0.0))
        };
        let mut slots = Vec::new();
        for (name, weight) in learned {
            let shape: Vec<usize> = weight.size().iter().map(|&length| length as usize).collect();
            slots.push([
                state(&format!("mean.{name}"), &shape)?,
                state(&format!("square.{name}"), &shape)?,
                weight,
            ]);
        }
        Ok(Self { rate, decay, slots, updates: state("updates", &[1])? })
    }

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
