//! A ReLU, a batch normalisation and a projection to one column, with nothing stored between them:
//! `y_i = Σ_c weight_c · (relu(x_ic) − mean_c) / √(variance_c + ε)`.

use anyhow::Result;
use rayon::prelude::*;
use tch::Tensor;

use super::normalise::{Standardisation, add_up, task_floats};
use super::{blank, floats, floats_mut, total, vectorised};
use crate::model::net::pass::Pass;

const LANES: usize = 16;

/// While training, `mean` and `variance` are taken to be those of `relu(x)`, so gradients flow through them too.
pub fn readout(
    x: &Tensor,
    weight: &Tensor,
    [mean, variance]: [&Tensor; 2],
    pass: &mut Pass,
) -> Result<Tensor> {
    let (rows, width) = x.size2().map(|(rows, width)| (rows as usize, width as usize))?;
    let standard = Standardisation::new(weight, [mean, variance], rows, pass)?;
    let task = task_floats(width);

    let inputs = [x, weight];
    let x = x.f_detach()?;
    let mut out = blank(rows, 1)?;
    let tasks = floats_mut(&mut out)?.par_chunks_mut(task / width).zip(floats(&x)?.par_chunks(task));
    tasks.for_each(|(out, x)| project(&standard.scale, &standard.mean, x, out));

    pass.record(&inputs, out, move |upstream| {
        let upstream = floats(&upstream)?;
        let x = floats(&x)?;
        let tasks = || x.par_chunks(task).zip(upstream.par_chunks(task / width));
        let [products] =
            add_up(width, tasks().map(|(x, upstream)| [sum_products(&standard.mean, x, upstream)]).collect());
        let (of_weight, tilt) = standard.weight_gradient_and_tilt(&products);
        let offset = upstream.iter().copied().map(f64::from).sum::<f64>() as f32 * standard.row_share;
        let mut gradient = blank(rows, width)?;
        tasks().zip(floats_mut(&mut gradient)?.par_chunks_mut(task)).for_each(|((x, upstream), gradient)| {
            pull_back([&standard.scale, &standard.mean, &tilt], offset, x, upstream, gradient)
        });
        Ok(vec![Some(gradient), Some(Tensor::f_from_slice(&of_weight)?)])
    })
}

/// Unlike `max`, it passes NaN on.
#[inline(always)]
fn relu(x: f32) -> f32 {
    if x < 0.0 { 0.0 } else { x }
}

vectorised! {
    fn project(scale: &[f32], mean: &[f32], x: &[f32], out: &mut [f32]) {
        let width = scale.len();
        let mean = &mean[..width];
        let mut terms = vec![0.0; width.next_multiple_of(LANES)];
        for (x, out) in x.chunks_exact(width).zip(out) {
            for (column, term) in terms[..width].iter_mut().enumerate() {
                *term = scale[column] * (relu(x[column]) - mean[column]);
            }
            let mut lanes = [0.0; LANES];
            for terms in terms.as_chunks::<LANES>().0 {
                lanes.iter_mut().zip(terms).for_each(|(lane, term)| *lane += term);
            }
            *out = total(lanes);
        }
    }
}

vectorised! {
    fn sum_products(mean: &[f32], x: &[f32], upstream: &[f32]) -> Vec<f32> {
        let mut products = vec![0.0; mean.len()];
        for (x, upstream) in x.chunks_exact(mean.len()).zip(upstream) {
            for ((product, &x), mean) in products.iter_mut().zip(x).zip(mean) {
                *product += upstream * (relu(x) - mean);
            }
        }
        products
    }
}

vectorised! {
    fn pull_back(by_column: [&[f32]; 3], offset: f32, x: &[f32], upstream: &[f32], gradient: &mut [f32]) {
        let scale = by_column[0];
        let width = scale.len();
        let mean = &by_column[1][..width];
        let tilt = &by_column[2][..width];
        for ((x, upstream), gradient) in x.chunks_exact(width).zip(upstream).zip(gradient.chunks_exact_mut(width)) {
            for column in 0..width {
                let passed = scale[column] * (upstream - offset - tilt[column] * (x[column] - mean[column]));
                gradient[column] = if x[column] > 0.0 { passed } else { 0.0 };
            }
        }
    }
}
