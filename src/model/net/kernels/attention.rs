//! GATv2's projections, attention and weighted sum as one operation.
//!
//! The forward pass shares targets among the threads. The backward pass adds into the sources' rows, so it
//! shares out the heads instead, which never touch each other's columns.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use tch::{Kind, Tensor};

use super::{LEAST_PARALLEL_WORK, blank, floats, floats_mut, pieces, runs, total, vectorised};
use crate::model::net::block::{Block, BlockEdges};
use crate::model::net::layers::{ATTENTION_SLOPE, Linear};
use crate::model::net::pass::{Dropout, Pass};
use crate::model::net::products;

const SLOPE: f32 = ATTENTION_SLOPE as f32;
/// Wide heads are padded with zeros to a multiple of this, so that they have no scalar remainder.
const WIDE: usize = 16;

/// What both passes read. Rows of `left` (by source) and `right` (by target) are heads × padded channels.
#[derive(Clone, Copy)]
struct Operands<'a> {
    edges: &'a BlockEdges,
    heads: usize,
    channels: usize,
    padded: usize,
    left: &'a [f32],
    right: &'a [f32],
    attention: &'a [f32],
    dropout: Dropout,
}

fn padded(channels: usize) -> usize {
    if channels > WIDE / 2 { channels.next_multiple_of(WIDE) } else { channels }
}

impl<'a> Operands<'a> {
    fn new(
        edges: &'a BlockEdges,
        [heads, channels]: [usize; 2],
        tables: &'a [Tensor; 3],
        dropout: Dropout,
    ) -> Result<Self> {
        let [left, right, attention] = [floats(&tables[0])?, floats(&tables[1])?, floats(&tables[2])?];
        Ok(Self { edges, heads, channels, padded: padded(channels), left, right, attention, dropout })
    }

    #[inline(always)]
    fn head<const LANES: usize>(&self, table: &'a [f32], row: usize, head: usize) -> &'a [[f32; LANES]] {
        table[(row * self.heads + head) * self.padded..][..self.padded].as_chunks().0
    }
}

/// `attention` is heads × channels. Gives targets × (heads · channels), plus `bias`.
pub fn attend(
    x: &Tensor,
    [left, right]: [&Linear; 2],
    attention: &Tensor,
    bias: &Tensor,
    dropout: Dropout,
    block: &Block,
    pass: &mut Pass,
) -> Result<Tensor> {
    let (heads, channels) = attention.size2().map(|(heads, channels)| (heads as usize, channels as usize))?;
    let padded = padded(channels);
    let pad = |rows: &Tensor| {
        let by_head = rows.f_reshape([heads as i64, channels as i64, -1])?;
        by_head
            .f_constant_pad_nd([0, 0, 0, (padded - channels) as i64])?
            .f_reshape([(heads * padded) as i64, -1])
    };
    let weights =
        [pad(&left.weight)?, pad(&left.bias)?, pad(&right.weight)?, pad(&right.bias)?, pad(attention)?];
    let inputs = [x, &weights[0], &weights[1], &weights[2], &weights[3], &weights[4], bias];
    let wanted = [x.requires_grad(), attention.requires_grad()];

    let outside_autograd = tch::no_grad_guard();
    let x = x.f_detach()?;
    let edges = block.edges.clone();
    let [left_weight, right_weight, attention] =
        [weights[0].f_detach()?, weights[2].f_detach()?, weights[4].f_detach()?.f_contiguous()?];
    let left = products::linear(&x, &left_weight, Some(&weights[1].f_reshape([-1])?))?;
    let right = products::linear(&block.own_rows(&x)?, &right_weight, Some(&weights[3].f_reshape([-1])?))?;
    let tables = [left, right, attention];
    let operands = Operands::new(&edges, [heads, channels], &tables, dropout)?;

    let mut out = blank(edges.targets(), heads * channels)?;
    let mut shares = blank(edges.from.len(), heads)?;
    let tasks = runs(&edges, heads * padded);
    let bias_floats = floats(bias)?;
    let out_rows = pieces(floats_mut(&mut out)?, tasks.iter().map(|run| run.len() * heads * channels));
    let share_rows = pieces(floats_mut(&mut shares)?, tasks.iter().map(|run| edges.span(run).len() * heads));
    let kernel = if padded.is_multiple_of(WIDE) { forward::<WIDE> } else { forward::<1> };
    tasks
        .into_par_iter()
        .zip(out_rows)
        .zip(share_rows)
        .for_each(|((run, out), shares)| kernel(operands, run, bias_floats, out, shares));
    pass.attention = Some(shares.shallow_clone());
    drop(outside_autograd);

    pass.record(&inputs, out, move |upstream| {
        let operands = Operands::new(&edges, [heads, channels], &tables, dropout)?;
        let mut parts = gradients_by_heads(operands, floats(&shares)?, floats(&upstream)?)?;
        let of_bias = upstream.f_sum_dim_intlist(0, false, None)?;
        drop((tables, shares, upstream));
        // Reading a wide `x` once for each part would cost more than joining narrow parts.
        if wanted[0] || (heads * padded) < x.size2()?.1 as usize {
            let join =
                |which: usize| Tensor::f_cat(&parts.iter().map(|part| &part[which]).collect::<Vec<_>>(), 1);
            parts = vec![[join(0)?, join(1)?, join(2)?]];
        }
        // Converting a wide `x` would cost more than its narrow products.
        let kind =
            if x.size2()?.1 as usize <= heads * padded { products::gradient_kind(&x) } else { Kind::Float };
        let x = x.f_to_kind(kind)?;
        let own_rows = x.f_narrow(0, 0, edges.targets() as i64)?;
        let of_weight =
            |gradient: &Tensor, x: &Tensor| gradient.f_to_kind(kind)?.f_tr()?.f_mm(x)?.f_to_kind(Kind::Float);
        let stack = |gradient: &dyn Fn(&[Tensor; 3]) -> Result<Tensor, tch::TchError>| {
            wanted[1]
                .then(|| Tensor::f_cat(&parts.iter().map(gradient).collect::<Result<Vec<_>, _>>()?, 0))
                .transpose()
        };
        let of_x = || {
            let gradient = parts[0][0].f_mm(&left_weight)?;
            gradient
                .f_narrow(0, 0, edges.targets() as i64)?
                .f_addmm_(&parts[0][1], &right_weight)
                .map(|_| gradient)
        };
        Ok(vec![
            wanted[0].then(of_x).transpose()?,
            stack(&|part| of_weight(&part[0], &x))?,
            stack(&|part| part[0].f_sum_dim_intlist(0, false, None))?,
            stack(&|part| of_weight(&part[1], &own_rows))?,
            stack(&|part| part[1].f_sum_dim_intlist(0, false, None))?,
            stack(&|part| part[2].f_reshape([-1]))?,
            Some(of_bias),
        ])
    })
}

/// For each group of heads, the gradients of its columns of `left`, `right` and `attention`.
fn gradients_by_heads(operands: Operands, shares: &[f32], upstream: &[f32]) -> Result<Vec<[Tensor; 3]>> {
    let Operands { edges, heads, padded, .. } = operands;
    let threads =
        rayon::current_num_threads().min(1 + edges.from.len() * heads * padded.max(8) / LEAST_PARALLEL_WORK);
    let groups: Vec<Range<usize>> = (0..heads)
        .step_by(heads.div_ceil(threads))
        .map(|first| first..heads.min(first + heads.div_ceil(threads)))
        .collect();
    let buffers = |group: &Range<usize>| {
        let width = group.len() * padded;
        Ok([blank(edges.sources, width)?, blank(edges.targets(), width)?, blank(1, width)?])
    };
    let mut parts = groups.iter().map(buffers).collect::<Result<Vec<_>>>()?;
    let slices = parts
        .iter_mut()
        .map(|[left, right, attention]| Ok([floats_mut(left)?, floats_mut(right)?, floats_mut(attention)?]));
    let kernel = if padded % WIDE == 0 { backward::<WIDE> } else { backward::<1> };
    let tasks = groups.into_par_iter().zip(slices.collect::<Result<Vec<_>>>()?);
    tasks.for_each(|(group, gradients)| kernel(operands, group, shares, upstream, gradients));
    Ok(parts)
}

vectorised! {
    fn forward<const LANES: usize>(operands: Operands, targets: Range<usize>, bias: &[f32], out: &mut [f32], shares: &mut [f32]) {
        let Operands { edges, heads, channels, padded, left, right, attention, dropout } = operands;
        let first_edge = edges.span(&targets).start;
        let mut sums = vec![0.0; heads * padded];
        for (target, out) in targets.zip(out.chunks_exact_mut(heads * channels)) {
            let span = edges.of(target);
            let sources = &edges.from[span.clone()];
            let shares = &mut shares[(span.start - first_edge) * heads..][..span.len() * heads];
            if sources.len() == 1 {
                shares.fill(1.0);
            } else {
                for (&source, logits) in sources.iter().zip(shares.chunks_exact_mut(heads)) {
                    for (head, logit) in logits.iter_mut().enumerate() {
                        let mut lanes = [0.0; LANES];
                        let pairs = operands.head::<LANES>(left, source as usize, head).iter().zip(operands.head::<LANES>(right, target, head));
                        for ((from, to), weight) in pairs.zip(operands.head::<LANES>(attention, 0, head)) {
                            for lane in 0..LANES {
                                let sum = from[lane] + to[lane];
                                lanes[lane] += weight[lane] * if sum > 0.0 { sum } else { SLOPE * sum };
                            }
                        }
                        *logit = total(lanes);
                    }
                }
                softmax_by_head(shares, heads);
            }

            sums.fill(0.0);
            for ((edge, &source), shares) in span.zip(sources).zip(shares.chunks_exact(heads)) {
                for (head, share) in shares.iter().enumerate() {
                    let share = share * dropout.factor(edge * heads + head);
                    // Flat on purpose: over arrays of lanes, the compiler vectorises across them, with gathers.
                    let from = operands.head::<LANES>(left, source as usize, head).as_flattened();
                    sums[head * padded..].iter_mut().zip(from).for_each(|(sum, from)| *sum += share * from);
                }
            }
            for head in 0..heads {
                let sums = &sums[head * padded..];
                let own = head * channels..(head + 1) * channels;
                out[own.clone()].iter_mut().zip(sums).zip(&bias[own]).for_each(|((out, sum), bias)| *out = sum + bias);
            }
        }
    }
}

#[inline(always)]
fn softmax_by_head(logits: &mut [f32], heads: usize) {
    for head in 0..heads {
        let highest = logits[head..]
            .iter()
            .step_by(heads)
            .fold(f32::MIN, |highest, &logit| if logit > highest { logit } else { highest });
        let mut sum = 0.0;
        for logit in logits[head..].iter_mut().step_by(heads) {
            // The floor keeps subnormal numbers, which are very slow, out of all that follows.
            *logit = (*logit - highest).max(-30.0).exp();
            sum += *logit;
        }
        logits[head..].iter_mut().step_by(heads).for_each(|share| *share /= sum);
    }
}

vectorised! {
    fn backward<const LANES: usize>(operands: Operands, group: Range<usize>, shares: &[f32], upstream: &[f32], gradients: [&mut [f32]; 3]) {
        let Operands { edges, heads, channels, padded, left, right, attention, dropout } = operands;
        let [left_gradient, right_gradient, attention_gradient] = gradients.map(|gradient| gradient.as_chunks_mut::<LANES>().0);
        let per_head = padded / LANES;
        let per_row = group.len() * padded / LANES;
        left_gradient.fill([0.0; LANES]);
        attention_gradient.fill([0.0; LANES]);
        let mut arriving = vec![[0.0; LANES]; per_row];
        let mut share_gradients = Vec::new();
        let mut expected = vec![0.0; group.len()];
        for (target, right_gradient) in right_gradient.chunks_exact_mut(per_row).enumerate() {
            for (place, head) in group.clone().enumerate() {
                let own = &upstream[(target * heads + head) * channels..][..channels];
                arriving.as_flattened_mut()[place * padded..][..channels].copy_from_slice(own);
            }
            right_gradient.fill([0.0; LANES]);
            share_gradients.clear();
            expected.fill(0.0);
            for edge in edges.of(target) {
                for (place, head) in group.clone().enumerate() {
                    let mut lanes = [0.0; LANES];
                    for (arriving, from) in arriving[place * per_head..].iter().zip(operands.head::<LANES>(left, edges.from[edge] as usize, head)) {
                        lanes = std::array::from_fn(|lane| lanes[lane] + arriving[lane] * from[lane]);
                    }
                    let share_gradient = total(lanes) * dropout.factor(edge * heads + head);
                    share_gradients.push(share_gradient);
                    expected[place] += shares[edge * heads + head] * share_gradient;
                }
            }

            for (edge, share_gradients) in edges.of(target).zip(share_gradients.chunks_exact(group.len())) {
                let source = edges.from[edge] as usize;
                for (place, head) in group.clone().enumerate() {
                    let share = shares[edge * heads + head];
                    let kept = share * dropout.factor(edge * heads + head);
                    let logit_gradient = share * (share_gradients[place] - expected[place]);
                    let own = place * per_head..(place + 1) * per_head;
                    let from = operands.head::<LANES>(left, source, head);
                    let to = operands.head::<LANES>(right, target, head);
                    let read = from.iter().zip(to).zip(operands.head::<LANES>(attention, 0, head)).zip(&arriving[own.clone()]);
                    let written = left_gradient[source * per_row..][own.clone()].iter_mut().zip(&mut right_gradient[own.clone()]).zip(&mut attention_gradient[own]);
                    for ((((&from, &to), &weight), &arriving), ((of_from, of_to), of_weight)) in read.zip(written) {
                        let sum: [f32; LANES] = std::array::from_fn(|lane| from[lane] + to[lane]);
                        let bent: [f32; LANES] = std::array::from_fn(|lane| if sum[lane] > 0.0 { logit_gradient } else { SLOPE * logit_gradient });
                        let old_from = *of_from;
                        let old_to = *of_to;
                        let old_weight = *of_weight;
                        *of_from = std::array::from_fn(|lane| old_from[lane] + kept * arriving[lane] + bent[lane] * weight[lane]);
                        *of_to = std::array::from_fn(|lane| old_to[lane] + bent[lane] * weight[lane]);
                        *of_weight = std::array::from_fn(|lane| old_weight[lane] + bent[lane] * sum[lane]);
                    }
                }
            }
        }
    }
}
