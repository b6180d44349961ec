//! Finds out whether there is a GPU to use.
//!
//! The binary links only libtorch's CPU library. The CUDA one is loaded here when a GPU is wanted, so that
//! one binary starts on machines with and without it.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use dlopen2::raw::Library;
use tch::{Device, Kind, Tensor};

/// The CPU library that this process has loaded.
pub fn libtorch_path() -> Option<PathBuf> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let line = maps.lines().find(|line| line.ends_with("/libtorch_cpu.so"))?;
    Some(line[line.find('/')?..].into())
}

/// The bytes that the first GPU had free when it was first asked for, or why it cannot be used.
pub fn free_memory() -> Result<usize> {
    static FOUND: OnceLock<Result<usize, String>> = OnceLock::new();
    FOUND.get_or_init(|| start().map_err(|error| format!("{error:#}"))).clone().map_err(|why| anyhow!(why))
}

fn start() -> Result<usize> {
    load("libcuda.so.1").ok().context("no NVIDIA driver was found (libcuda.so.1)")?;
    let library = libtorch_path().context("libtorch's folder is unknown")?.with_file_name("libtorch_cuda.so");
    load(library).context("libtorch's CUDA libraries are not installed; `make libtorch CUDA=1` adds them")?;
    ensure!(tch::Cuda::is_available(), "the driver shows no GPU, or is too old for this libtorch");
    // It also gives this thread the context that the driver is then asked about.
    let trial = || {
        let ones = Tensor::f_ones([2, 2], (Kind::Float, Device::Cuda(0)))?;
        ones.f_mm(&ones)?.f_double_value(&[0, 0])
    };
    trial().map_err(|error| {
        anyhow!("the GPU fails a trial: {}", error.to_string().lines().next().unwrap_or_default())
    })?;
    let (free, _) =
        cudarc::driver::result::mem_get_info().context("the driver cannot tell the GPU's free memory")?;
    Ok(free)
}

/// Never unloaded: libtorch keeps pointers into it.
fn load(library: impl AsRef<OsStr>) -> Result<()> {
    std::mem::forget(Library::open_with_flags(library, Some(libc::RTLD_LAZY | libc::RTLD_GLOBAL))?);
    Ok(())
}
