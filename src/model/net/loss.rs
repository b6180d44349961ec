//! What networks minimise.

use anyhow::Result;
use tch::{Reduction, Tensor};

/// Binary cross-entropy, as the mean weighted by class.
pub fn weighted_loss(logits: &Tensor, fraud: &[bool], class_weights: [f32; 2]) -> Result<Tensor> {
    let column = |values: Vec<f32>| Tensor::f_from_slice(&values)?.f_to_device(logits.device());
    let weights: Vec<f32> = fraud.iter().map(|&fraud| class_weights[usize::from(fraud)]).collect();
    let total = weights.iter().map(|&weight| f64::from(weight)).sum::<f64>();
    let targets = column(fraud.iter().map(|&fraud| f32::from(fraud)).collect())?;
    Ok(logits
        .f_binary_cross_entropy_with_logits(&targets, Some(column(weights)?), None, Reduction::Sum)?
        .f_div_scalar(total)?)
}
