//! Piecewise-linear encoding (Gorishniy, Rubachev and Babenko, 2022).
//!
//! A column with edges e₀ < … < eₙ becomes n values, `clamp((x − eᵢ) / (eᵢ₊₁ − eᵢ), 0, 1)`. A linear layer over
//! those can respond to one range of a column, such as the largest amounts, as a tree does.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tch::{Device, Tensor};

const BINS_PER_COLUMN: usize = 8;

/// Each column's edges, ascending.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct BinEdges(Vec<Vec<f32>>);

impl BinEdges {
    /// At the quantiles of `rows`, each `width` long.
    pub fn at_quantiles(rows: &[f32], width: usize) -> Self {
        let edges = |column: usize| {
            let mut values: Vec<f32> = rows.iter().copied().skip(column).step_by(width).collect();
            values.sort_unstable_by(f32::total_cmp);
            let mut edges: Vec<f32> =
                (0..=BINS_PER_COLUMN).map(|bin| values[(values.len() - 1) * bin / BINS_PER_COLUMN]).collect();
            // The lowest value is often "missing" or "none", which gets a bin to itself.
            edges.extend(values.iter().find(|&&value| value > values[0]));
            edges.sort_unstable_by(f32::total_cmp);
            edges.dedup_by(|later, earlier| *later - *earlier < 1e-4);
            edges
        };
        Self((0..width).into_par_iter().map(edges).collect())
    }

    /// Each bin's column, lower edge and upper edge.
    fn bins(&self) -> impl Iterator<Item = (usize, f32, f32)> {
        self.0
            .iter()
            .enumerate()
            .flat_map(|(column, edges)| edges.windows(2).map(move |pair| (column, pair[0], pair[1])))
    }
}

pub struct PiecewiseLinear {
    columns: Tensor,
    slopes: Tensor,
    offsets: Tensor,
    pub width: usize,
}

impl PiecewiseLinear {
    pub fn new(edges: &BinEdges, device: Device) -> Result<Self> {
        let columns: Vec<i64> = edges.bins().map(|(column, ..)| column as i64).collect();
        ensure!(
            !columns.is_empty(),
            "all training rows have the same features, so there is nothing to learn"
        );
        let slopes: Vec<f32> = edges.bins().map(|(_, low, high)| 1.0 / (high - low)).collect();
        let offsets: Vec<f32> = edges.bins().map(|(_, low, high)| -low / (high - low) - 0.5).collect();
        Ok(Self {
            columns: Tensor::f_from_slice(&columns)?.f_to_device(device)?,
            slopes: Tensor::f_from_slice(&slopes)?.f_to_device(device)?,
            offsets: Tensor::f_from_slice(&offsets)?.f_to_device(device)?,
            width: columns.len(),
        })
    }

    /// Shifted to lie around zero.
    pub fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let columns = self.columns.f_expand([x.size2()?.0, -1], false)?;
        let mut spread = x.f_gather(1, &columns, false)?;
        Ok(spread.f_mul_(&self.slopes)?.f_add_(&self.offsets)?.f_clamp_(-0.5, 0.5)?)
    }
}
