//! Finds out whether there is a GPU to use.
//!
//! The binary links only libtorch's CPU library. The CUDA one is loaded here when a GPU is wanted, so that
//! one binary starts on machines with and without it.

use std::ffi::{OsStr, c_int};
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use dlopen2::raw::Library;
use tch::{Device, Kind, TchError, Tensor};

/// The CPU library that this process has loaded.
pub fn libtorch_path() -> Option<PathBuf> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let line = maps.lines().find(|line| line.ends_with("/libtorch_cpu.so"))?;
    Some(line[line.find('/')?..].into())
}

/// In bytes.
#[derive(Clone, Copy)]
pub struct GpuMemory {
    /// When it was first asked for.
    pub free: usize,
    pub total: usize,
}

/// That of the first GPU, or why it cannot be used.
pub fn memory() -> Result<GpuMemory> {
    static FOUND: OnceLock<Result<GpuMemory, String>> = OnceLock::new();
    FOUND.get_or_init(|| start().map_err(|error| format!("{error:#}"))).clone().map_err(|why| anyhow!(why))
}

const DRIVER: &str = "libcuda.so.1";
/// CUDA 13.0, which libtorch was built with, as the runtime numbers it.
const LEAST_DRIVER: c_int = 13_000;
const REQUIREMENTS: &str = "txlens needs NVIDIA driver 580 or newer, and a Turing card (T4, RTX 20) or newer";

fn start() -> Result<GpuMemory> {
    load(DRIVER).ok().context("no NVIDIA driver was found (libcuda.so.1)")?;
    // This comes before any call to libtorch, which would print a warning of its own across the screen.
    let driver = driver_version()?;
    ensure!(
        driver >= LEAST_DRIVER,
        "the driver supports only CUDA {}.{}; {REQUIREMENTS}",
        driver / 1000,
        driver % 1000 / 10
    );
    let library = libtorch_path().context("libtorch's folder is unknown")?.with_file_name("libtorch_cuda.so");
    load(library).context("libtorch's CUDA libraries are not installed; `make libtorch CUDA=1` adds them")?;
    ensure!(tch::Cuda::is_available(), "the driver shows no GPU");
    // The trial also gives this thread the context that the driver is then asked about.
    let trial = || -> Result<f64> {
        let ones = Tensor::f_ones([2, 2], (Kind::Float, Device::Cuda(0)))?;
        Ok(ones.f_mm(&ones)?.f_double_value(&[0, 0])?)
    };
    trial().map_err(|error| anyhow!("a trial on the GPU failed ({}); {REQUIREMENTS}", explained(error)))?;
    gpu_memory().context("the driver cannot tell the GPU's free memory")
}

#[allow(unsafe_code)]
fn gpu_memory() -> Result<GpuMemory> {
    let (mut free, mut total) = (0, 0);
    // SAFETY: this is the function's signature in CUDA's header, and it only writes to the two numbers.
    let status = unsafe {
        let ask: unsafe extern "C" fn(*mut usize, *mut usize) -> c_int =
            Library::open(DRIVER)?.symbol("cuMemGetInfo_v2")?;
        ask(&mut free, &mut total)
    };
    ensure!(status == 0, "CUDA error {status}");
    Ok(GpuMemory { free, total })
}

/// From the CUDA runtime that libtorch's CPU library has already loaded.
#[allow(unsafe_code)]
fn driver_version() -> Result<c_int> {
    let mut version = 0;
    // SAFETY: this is the function's signature in CUDA's header, and it only writes to `version`.
    unsafe {
        let ask: unsafe extern "C" fn(*mut c_int) -> c_int = Library::open_self()?
            .symbol("cudaDriverGetVersion")
            .context("this libtorch was built without CUDA")?;
        ask(&mut version);
    }
    Ok(version)
}

/// Replaces an error of libtorch's, which ends in a C++ backtrace, by a message for the user. Others pass unchanged.
pub(super) fn explained(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<TchError>() {
        Some(TchError::Torch(text)) if text.contains("CUDA out of memory") => {
            anyhow!("the GPU ran out of memory; set a lower limit with --memory GB, or use --device cpu")
        }
        Some(TchError::Torch(text)) => {
            anyhow!("libtorch failed: {}", text.lines().next().unwrap_or_default())
        }
        _ => error,
    }
}

/// Never unloaded: libtorch keeps pointers into it.
fn load(library: impl AsRef<OsStr>) -> Result<()> {
    std::mem::forget(Library::open_with_flags(library, Some(libc::RTLD_LAZY | libc::RTLD_GLOBAL))?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_of_libtorch_loses_its_backtrace() {
        let column = Tensor::ones([2, 1], (Kind::Float, Device::Cpu));
        let raw = column.f_mm(&column).unwrap_err();
        assert!(raw.to_string().lines().count() > 1);
        let message = explained(raw.into()).to_string();
        assert!(message.contains("cannot be multiplied") && !message.contains('\n'), "{message}");
    }
}
