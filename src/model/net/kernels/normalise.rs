//! Batch normalisation and the leaky ReLU after it, in two sweeps over memory each way.

use anyhow::Result;
use rayon::prelude::*;
use tch::Tensor;

use super::{LEAST_PARALLEL_WORK, blank, floats, floats_mut, vectorised};
use crate::model::net::pass::Pass;
use crate::model::scaling::EPSILON;

/// `y = leaky(scale · x + shift)`, by column.
struct Affine {
    scale: Vec<f32>,
    shift: Vec<f32>,
    slope: f32,
}

pub(super) fn task_floats(width: usize) -> usize {
    LEAST_PARALLEL_WORK.div_ceil(width) * width
}

/// Adds up the tasks' column sums, in order and in double precision.
pub(super) fn add_up<const N: usize>(width: usize, tasks: Vec<[Vec<f32>; N]>) -> [Vec<f64>; N] {
    std::array::from_fn(|which| {
        (0..width).map(|column| tasks.iter().map(|sums| f64::from(sums[which][column])).sum()).collect()
    })
}

/// By column, what a batch normalisation subtracts and multiplies by.
pub(super) struct Standardisation {
    pub mean: Vec<f32>,
    /// The learned weight over the standard deviation.
    pub scale: Vec<f32>,
    inverse_deviations: Vec<f32>,
    /// What one row adds to the statistics. It is zero unless they are those of the batch.
    pub row_share: f32,
}

impl Standardisation {
    pub fn new(weight: &Tensor, [mean, variance]: [&Tensor; 2], rows: usize, pass: &Pass) -> Result<Self> {
        let inverse_deviations =
            Vec::from_iter(floats(variance)?.iter().map(|variance| 1.0 / (variance + EPSILON as f32).sqrt()));
        Ok(Self {
            mean: floats(mean)?.to_vec(),
            scale: floats(weight)?
                .iter()
                .zip(&inverse_deviations)
                .map(|(weight, inverse)| weight * inverse)
                .collect(),
            inverse_deviations,
            row_share: if pass.is_training() { 1.0 / rows as f32 } else { 0.0 },
        })
    }

    /// From the sums of gradient · (x − mean): the weight's gradient, and the tilt that the variance gives to that of `x`.
    pub fn weight_gradient_and_tilt(&self, products: &[f64]) -> (Vec<f32>, Vec<f32>) {
        let inverses = &self.inverse_deviations;
        let of_weight =
            Vec::from_iter(products.iter().zip(inverses).map(|(&product, inverse)| product as f32 * inverse));
        let tilt =
            of_weight.iter().zip(inverses).map(|(sum, inverse)| sum * inverse * self.row_share).collect();
        (of_weight, tilt)
    }
}

/// Each column's mean and variance, where values below `floor` count as that.
pub fn statistics(x: &Tensor, floor: f32) -> Result<[Tensor; 2]> {
    let (rows, width) = x.size2().map(|(rows, width)| (rows as f64, width as usize))?;
    let x = floats(x)?;
    // Measured from the first row, the squares stay small enough to subtract.
    let origin: Vec<f32> = x[..width].iter().map(|value| value.max(floor)).collect();
    let [sums, squares] = add_up(
        width,
        x.par_chunks(task_floats(width)).map(|rows| sum_powers(rows, &origin, floor)).collect(),
    );
    let mean: Vec<f32> = sums.iter().zip(origin).map(|(sum, origin)| (sum / rows) as f32 + origin).collect();
    let variance: Vec<f32> = sums
        .iter()
        .zip(squares)
        .map(|(sum, square)| (square / rows - (sum / rows).powi(2)).max(0.0) as f32)
        .collect();
    Ok([Tensor::f_from_slice(&mean)?, Tensor::f_from_slice(&variance)?])
}

/// While training, `mean` and `variance` are taken to be those of `x`, so gradients flow through them too.
pub fn normalise(
    x: &Tensor,
    [weight, bias]: [&Tensor; 2],
    [mean, variance]: [&Tensor; 2],
    slope: f64,
    pass: &mut Pass,
) -> Result<Tensor> {
    let (rows, width) = x.size2().map(|(rows, width)| (rows as usize, width as usize))?;
    let standard = Standardisation::new(weight, [mean, variance], rows, pass)?;
    let shift = floats(bias)?
        .iter()
        .zip(&standard.scale)
        .zip(&standard.mean)
        .map(|((bias, scale), mean)| bias - scale * mean)
        .collect();
    let affine = Affine { scale: standard.scale.clone(), shift, slope: slope as f32 };
    let task = task_floats(width);

    let inputs = [x, weight, bias];
    let x = x.f_detach()?;
    let mut out = blank(rows, width)?;
    floats_mut(&mut out)?
        .par_chunks_mut(task)
        .zip(floats(&x)?.par_chunks(task))
        .for_each(|(out, x)| activate(&affine, x, out));

    pass.record(&inputs, out, move |mut gradient| {
        let x = floats(&x)?;
        let tasks = floats(&gradient)?.par_chunks(task).zip(x.par_chunks(task));
        let [sums, products] = add_up(
            width,
            tasks.map(|(upstream, x)| sum_gradients(&affine, &standard.mean, x, upstream)).collect(),
        );
        let of_bias: Vec<f32> = sums.iter().map(|&sum| sum as f32).collect();
        let (of_weight, tilt) = standard.weight_gradient_and_tilt(&products);
        let offset: Vec<f32> = of_bias.iter().map(|sum| sum * standard.row_share).collect();
        let tasks = floats_mut(&mut gradient)?.par_chunks_mut(task).zip(x.par_chunks(task));
        tasks.for_each(|(gradient, x)| pull_back(&affine, [&standard.mean, &offset, &tilt], x, gradient));
        Ok(vec![
            Some(gradient),
            Some(Tensor::f_from_slice(&of_weight)?),
            Some(Tensor::f_from_slice(&of_bias)?),
        ])
    })
}

vectorised! {
    fn sum_powers(rows: &[f32], origin: &[f32], floor: f32) -> [Vec<f32>; 2] {
        let mut sums = vec![0.0; origin.len()];
        let mut squares = vec![0.0; origin.len()];
        for row in rows.chunks_exact(origin.len()) {
            for (((value, origin), sum), square) in row.iter().zip(origin).zip(&mut sums).zip(&mut squares) {
                let distance = if *value < floor { floor } else { *value } - origin;
                *sum += distance;
                *square += distance * distance;
            }
        }
        [sums, squares]
    }
}

vectorised! {
    fn activate(affine: &Affine, x: &[f32], out: &mut [f32]) {
        let width = affine.scale.len();
        let slope = affine.slope;
        for (x, out) in x.chunks_exact(width).zip(out.chunks_exact_mut(width)) {
            for (((x, out), scale), shift) in x.iter().zip(out).zip(&affine.scale).zip(&affine.shift) {
                let y = scale * x + shift;
                *out = if y > 0.0 { y } else { slope * y };
            }
        }
    }
}

vectorised! {
    fn sum_gradients(affine: &Affine, mean: &[f32], x: &[f32], upstream: &[f32]) -> [Vec<f32>; 2] {
        let width = mean.len();
        let slope = affine.slope;
        let scale = &affine.scale[..width];
        let shift = &affine.shift[..width];
        let mut sums = vec![0.0; width];
        let mut products = vec![0.0; width];
        for (x, upstream) in x.chunks_exact(width).zip(upstream.chunks_exact(width)) {
            for column in 0..width {
                let gradient = upstream[column] * if scale[column] * x[column] + shift[column] > 0.0 { 1.0 } else { slope };
                sums[column] += gradient;
                products[column] += gradient * (x[column] - mean[column]);
            }
        }
        [sums, products]
    }
}

vectorised! {
    fn pull_back(affine: &Affine, by_column: [&[f32]; 3], x: &[f32], gradient: &mut [f32]) {
        let width = affine.scale.len();
        let slope = affine.slope;
        let scale = &affine.scale[..width];
        let shift = &affine.shift[..width];
        let mean = &by_column[0][..width];
        let offset = &by_column[1][..width];
        let tilt = &by_column[2][..width];
        for (x, gradient) in x.chunks_exact(width).zip(gradient.chunks_exact_mut(width)) {
            for column in 0..width {
                let bent = gradient[column] * if scale[column] * x[column] + shift[column] > 0.0 { 1.0 } else { slope };
                gradient[column] = scale[column] * (bent - offset[column] - tilt[column] * (x[column] - mean[column]));
            }
        }
    }
}
