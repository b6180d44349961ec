//! Weighted sums over incoming edges: `out[i, h] = Σ weight[e, h] · value[j, h]` for each edge e from j to i.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use tch::Tensor;

use super::{LEAST_PARALLEL_WORK, blank, floats, floats_mut, pieces, runs, total, vectorised};
use crate::model::net::block::{Block, BlockEdges, BySource};
use crate::model::net::pass::Pass;

#[derive(Clone, Copy)]
struct HeadShape {
    heads: usize,
    /// Of a whole row, all heads together.
    width: usize,
}

/// `values` is sources × (heads · channels), and `weights` edges × heads.
pub fn aggregate(values: &Tensor, weights: &Tensor, block: &Block, pass: &mut Pass) -> Result<Tensor> {
    let shape = HeadShape { heads: weights.size2()?.1 as usize, width: values.size2()?.1 as usize };
    let wanted = [values.requires_grad(), weights.requires_grad()];
    let edges = block.edges.clone();
    let inputs = [values, weights];
    let values = values.f_detach()?.f_contiguous()?;
    let weights = weights.f_detach()?.f_contiguous()?;

    let mut out = blank(edges.targets(), shape.width)?;
    let tasks = runs(&edges, shape.width);
    let rows = pieces(floats_mut(&mut out)?, tasks.iter().map(|run| run.len() * shape.width));
    let value_floats = floats(&values)?;
    let weight_floats = floats(&weights)?;
    tasks
        .par_iter()
        .zip(rows)
        .for_each(|(run, rows)| sum_by_target(shape, &edges, run.clone(), value_floats, weight_floats, rows));

    pass.record(&inputs, out, move |upstream| {
        let upstream = floats(&upstream)?;
        let values = floats(&values)?;
        let weights = floats(&weights)?;
        let of_values = || {
            let mut gradient = blank(edges.sources, shape.width)?;
            let by_source = edges.by_source();
            let per_task =
                (LEAST_PARALLEL_WORK / shape.width.max(8) * edges.sources / edges.from.len().max(1)).max(1);
            let tasks = floats_mut(&mut gradient)?.par_chunks_mut(per_task * shape.width).enumerate();
            tasks.for_each(|(task, rows)| {
                sum_by_source(shape, by_source, task * per_task, upstream, weights, rows)
            });
            anyhow::Ok(gradient)
        };
        let of_weights = || {
            let mut gradient = blank(edges.from.len(), shape.heads)?;
            let rows = pieces(
                floats_mut(&mut gradient)?,
                tasks.iter().map(|run| edges.span(run).len() * shape.heads),
            );
            tasks
                .par_iter()
                .zip(rows)
                .for_each(|(run, rows)| dot_by_edge(shape, &edges, run.clone(), values, upstream, rows));
            anyhow::Ok(gradient)
        };
        Ok(vec![wanted[0].then(of_values).transpose()?, wanted[1].then(of_weights).transpose()?])
    })
}

#[inline(always)]
fn add_weighted(shape: HeadShape, channels: usize, sums: &mut [f32], row: &[f32], weights: &[f32]) {
    for (head, &weight) in weights[..shape.heads].iter().enumerate() {
        let span = head * channels..(head + 1) * channels;
        sums[span.clone()].iter_mut().zip(&row[span]).for_each(|(sum, value)| *sum += weight * value);
    }
}

vectorised! {
    fn sum_by_target(shape: HeadShape, edges: &BlockEdges, targets: Range<usize>, values: &[f32], weights: &[f32], out: &mut [f32]) {
        let channels = shape.width / shape.heads;
        for (target, sums) in targets.zip(out.chunks_exact_mut(shape.width)) {
            sums.fill(0.0);
            for edge in edges.of(target) {
                let row = &values[edges.from[edge] as usize * shape.width..];
                add_weighted(shape, channels, sums, row, &weights[edge * shape.heads..]);
            }
        }
    }
}

vectorised! {
    fn sum_by_source(shape: HeadShape, edges: &BySource, first: usize, upstream: &[f32], weights: &[f32], out: &mut [f32]) {
        let channels = shape.width / shape.heads;
        for (source, sums) in (first..).zip(out.chunks_exact_mut(shape.width)) {
            sums.fill(0.0);
            for &(edge, target) in edges.of(source) {
                let row = &upstream[target as usize * shape.width..];
                add_weighted(shape, channels, sums, row, &weights[edge as usize * shape.heads..]);
            }
        }
    }
}

vectorised! {
    fn dot_by_edge(shape: HeadShape, edges: &BlockEdges, targets: Range<usize>, values: &[f32], upstream: &[f32], out: &mut [f32]) {
        let channels = shape.width / shape.heads;
        let first_edge = edges.span(&targets).start;
        for target in targets {
            for edge in edges.of(target) {
                for head in 0..shape.heads {
                    let part = |row: usize| row * shape.width + head * channels..row * shape.width + (head + 1) * channels;
                    let (a, a_rest) = values[part(edges.from[edge] as usize)].as_chunks::<8>();
                    let (b, b_rest) = upstream[part(target)].as_chunks::<8>();
                    let mut lanes = [0.0; 8];
                    for (a, b) in a.iter().zip(b) {
                        (0..8).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
                    }
                    let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
                    out[(edge - first_edge) * shape.heads + head] = total(lanes) + rest;
                }
            }
        }
    }
}
