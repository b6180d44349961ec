//! Batch normalisation (Ioffe and Szegedy, 2015): `y = weight · (x − mean) / √(variance + ε) + bias`, by column.

use anyhow::Result;
use tch::Tensor;

use super::{Linear, leaky_relu};
use crate::model::net::kernels::{normalise, readout};
use crate::model::net::params::{Init, ParamsBuilder};
use crate::model::net::pass::Pass;
use crate::model::scaling::EPSILON;

const MOMENTUM: f64 = 0.1;

/// The learned half of a batch normalisation whose input never changes. The data is standardised once,
/// and the weight and bias fold into the next projection, so no pass over the data is spent on them.
pub struct InputNorm {
    weight: Tensor,
    bias: Tensor,
}

impl InputNorm {
    pub fn new(builder: &mut ParamsBuilder, name: &str, width: usize) -> Result<Self> {
        Ok(Self {
            weight: builder.weight(format!("{name}.weight"), &[width], Init::Constant(1.0))?,
            bias: builder.weight(format!("{name}.bias"), &[width], Init::Constant(0.0))?,
        })
    }

    /// This and then `x Wᵀ`, as one projection.
    pub fn then_weight(&self, weight: &Tensor) -> Result<Linear> {
        Ok(Linear { weight: weight.f_mul(&self.weight)?, bias: weight.f_mv(&self.bias)? })
    }

    pub fn then(&self, next: &Linear) -> Result<Linear> {
        let folded = self.then_weight(&next.weight)?;
        Ok(Linear { bias: folded.bias.f_add(&next.bias)?, ..folded })
    }
}

pub struct BatchNorm {
    learned: InputNorm,
    running: [Tensor; 2],
    /// Of a leaky ReLU that follows; 1 for none.
    slope: f64,
}

impl BatchNorm {
    pub fn new(builder: &mut ParamsBuilder, name: &str, width: usize, slope: f64) -> Result<Self> {
        let mean = builder.buffer(format!("{name}.running_mean"), &[width], Init::Constant(0.0))?;
        let variance = builder.buffer(format!("{name}.running_var"), &[width], Init::Constant(1.0))?;
        Ok(Self { learned: InputNorm::new(builder, name, width)?, running: [mean, variance], slope })
    }

    pub fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        let InputNorm { weight, bias } = &self.learned;
        let measure = || match pass.fused {
            true => normalise::statistics(x, f32::NEG_INFINITY),
            false => Ok([x.f_mean_dim(0, false, None)?, x.f_var_dim(0, false, false)?]),
        };
        let of_batch = pass.is_training().then(|| self.track(x, measure()?)).transpose()?;
        let [mean, variance] = of_batch.as_ref().unwrap_or(&self.running);
        if pass.fused {
            return normalise::normalise(x, [weight, bias], [mean, variance], self.slope, pass);
        }
        let scale = weight.f_div(&variance.f_add_scalar(EPSILON)?.f_sqrt()?)?;
        leaky_relu(&x.f_sub(mean)?.f_mul(&scale)?.f_add(bias)?, self.slope)
    }

    /// A ReLU, then this, then `x Wᵀ` for a `weight` of one row.
    pub fn readout(&self, x: &Tensor, weight: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        if !pass.fused || self.slope != 1.0 {
            return Ok(self.forward(&x.f_relu()?, pass)?.f_mm(&weight.f_tr()?)?);
        }
        let of_batch =
            pass.is_training().then(|| self.track(x, normalise::statistics(x, 0.0)?)).transpose()?;
        let [mean, variance] = of_batch.as_ref().unwrap_or(&self.running);
        let folded = self.learned.then_weight(weight)?;
        Ok(readout::readout(x, &folded.weight, [mean, variance], pass)?.f_add(&folded.bias)?)
    }

    /// Moves the running mean and variance towards those of the batch `x`, and gives the latter back.
    fn track(&self, x: &Tensor, [mean, variance]: [Tensor; 2]) -> Result<[Tensor; 2]> {
        let rows = x.size2()?.0 as f64;
        let unbiased = variance.f_detach()?.f_mul_scalar(rows / (rows - 1.0).max(1.0))?;
        for (running, now) in self.running.iter().zip([mean.f_detach()?, unbiased]) {
            let _ = running.shallow_clone().f_lerp_(&now, MOMENTUM)?;
        }
        Ok([mean, variance])
    }
}
