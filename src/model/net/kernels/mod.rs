//! CPU kernels, forward and backward, that never hold anything of size edges × width.
//!
//! They run on rayon's threads, with the vector instructions chosen at run time. Sums are always taken in
//! the same order, so results do not depend on how the work was shared out. Each has a plain twin in
//! `layers`, which is its definition.

pub mod aggregate;
pub mod attention;
pub mod normalise;
pub mod readout;

use std::ops::Range;

use anyhow::{Result, ensure};
use tch::{Device, Kind, Tensor};

use super::block::BlockEdges;

/// Below this many floats of work, waking another thread costs more than it saves.
const LEAST_PARALLEL_WORK: usize = 1 << 18;

/// Compiles a function once for each width of vector instructions.
macro_rules! vectorised {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512vl+avx512dq+avx2+fma",
            "x86_64+avx2+fma"
        ))]
        $function
    };
}
use vectorised;

fn check(tensor: &Tensor) -> Result<()> {
    ensure!(
        tensor.device() == Device::Cpu && tensor.f_kind()? == Kind::Float && tensor.is_contiguous(),
        "a kernel was given a tensor that it cannot read"
    );
    Ok(())
}

#[allow(unsafe_code)]
fn floats(tensor: &Tensor) -> Result<&[f32]> {
    check(tensor)?;
    // SAFETY: the tensor is that many contiguous floats in host memory, and the borrow keeps it alive.
    // Nothing writes to a kernel's inputs while it runs.
    Ok(if tensor.numel() == 0 {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(tensor.data_ptr().cast(), tensor.numel()) }
    })
}

#[allow(unsafe_code)]
fn floats_mut(tensor: &mut Tensor) -> Result<&mut [f32]> {
    check(tensor)?;
    // SAFETY: as in `floats`. Kernels write only to tensors that they have just made or been given to keep.
    Ok(if tensor.numel() == 0 {
        &mut []
    } else {
        unsafe { std::slice::from_raw_parts_mut(tensor.data_ptr().cast(), tensor.numel()) }
    })
}

/// Not cleared: the kernel that asks for it writes every value.
fn blank(rows: usize, columns: usize) -> Result<Tensor> {
    Ok(Tensor::f_empty([rows as i64, columns as i64], (Kind::Float, Device::Cpu))?)
}

/// Runs of targets with about equal numbers of edges, each a task for one thread.
fn runs(edges: &BlockEdges, width: usize) -> Vec<Range<usize>> {
    let per_run = (LEAST_PARALLEL_WORK / width.max(8)).max(edges.from.len() / 256);
    let mut runs = Vec::new();
    let mut start = 0;
    for end in 1..=edges.targets() {
        if edges.span(&(start..end)).len() >= per_run || end == edges.targets() {
            runs.push(std::mem::replace(&mut start, end)..end);
        }
    }
    runs
}

/// Cuts a buffer into consecutive pieces of the given lengths.
fn pieces(mut buffer: &mut [f32], lengths: impl Iterator<Item = usize>) -> Vec<&mut [f32]> {
    lengths.map(|length| buffer.split_off_mut(..length).unwrap_or_default()).collect()
}

/// Summed as a tree, which the compiler can do in vector registers.
#[inline(always)]
fn total<const LANES: usize>(mut lanes: [f32; LANES]) -> f32 {
    let mut half = LANES / 2;
    while half > 0 {
        for lane in 0..half {
            lanes[lane] += lanes[lane + half];
        }
        half /= 2;
    }
    lanes[0]
}

/// Has the allocator keep freed memory. Otherwise each epoch's large tensors come as fresh pages from the
/// kernel, and faulting them in takes longer than the arithmetic.
#[allow(unsafe_code)]
pub fn reuse_large_buffers() {
    // SAFETY: `mallopt` only sets two of glibc's tunables, under the allocator's own lock.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, -1);
    }
}
