//! Where models run.
//!
//! The binary links only libtorch's CPU library. The CUDA one is loaded here when a GPU is wanted, so that
//! one binary starts on machines with and without it.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
use serde::{Deserialize, Serialize};
use tch::{Device, Kind, Tensor};

use crate::memory;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Request {
    /// CUDA where it works, and otherwise the CPU
    #[default]
    Auto,
    Cpu,
    Cuda,
}

/// A device, and how much of its memory a model may plan on.
#[derive(Clone, Copy, Debug)]
pub struct Compute {
    pub(super) device: Device,
    pub memory: usize,
}

impl Compute {
    /// `memory` lowers the plan below what is free.
    pub fn new(request: Request, memory: Option<usize>) -> Result<Self> {
        let gpu_memory = match request {
            Request::Cpu => None,
            Request::Auto => cuda().ok(),
            Request::Cuda => Some(cuda().context("--device cuda cannot be used")?),
        };
        let device = if gpu_memory.is_some() { Device::Cuda(0) } else { Device::Cpu };
        // The rest is left for the data, the allocator's slack and other programs.
        let free = gpu_memory.unwrap_or_else(memory::available) / 10 * 6;
        Ok(Self { device, memory: memory.map_or(free, |asked| asked.min(free)) })
    }

    pub fn name(self) -> &'static str {
        if self.device.is_cuda() { "cuda" } else { "cpu" }
    }
}

/// Starts this program again with OpenMP told not to spin for long. Its default makes training several times slower
/// as soon as anything else wants a core, and it reads its settings only while it is loaded.
pub fn restart_with_yielding_threads() {
    const SPIN: &str = "GOMP_SPINCOUNT";
    let (is_settled, mut arguments) =
        ([SPIN, "OMP_WAIT_POLICY"].iter().any(|name| std::env::var_os(name).is_some()), std::env::args_os());
    if let (false, Ok(program), Some(name)) = (is_settled, std::env::current_exe(), arguments.next()) {
        // If it fails, we go on as we are.
        let _ = std::process::Command::new(program).arg0(name).args(arguments).env(SPIN, "3000").exec();
    }
}

/// The CPU library that this process has loaded.
pub fn libtorch_path() -> Option<PathBuf> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let line = maps.lines().find(|line| line.ends_with("/libtorch_cpu.so"))?;
    Some(line[line.find('/')?..].into())
}

/// The free bytes of the first GPU, or why it cannot be used.
pub fn cuda() -> Result<usize> {
    static FOUND: OnceLock<Result<usize, String>> = OnceLock::new();
    FOUND
        .get_or_init(|| start_cuda().map_err(|error| format!("{error:#}")))
        .clone()
        .map_err(|why| anyhow!(why))
}

fn start_cuda() -> Result<usize> {
    let driver =
        load("libcuda.so.1".into()).map_err(|_| anyhow!("no NVIDIA driver was found (libcuda.so.1)"))?;
    let library = libtorch_path().context("libtorch's folder is unknown")?.with_file_name("libtorch_cuda.so");
    load(library).context("libtorch's CUDA libraries are not installed; `make libtorch CUDA=1` adds them")?;
    ensure!(tch::Cuda::is_available(), "the driver shows no GPU, or is too old for this libtorch");
    let trial = || {
        let ones = Tensor::f_ones([2, 2], (Kind::Float, Device::Cuda(0)))?;
        ones.f_mm(&ones)?.f_double_value(&[0, 0])
    };
    trial().map_err(|error| {
        anyhow!("the GPU fails a trial: {}", error.to_string().lines().next().unwrap_or_default())
    })?;
    free_gpu_memory(driver)
}

/// Never unloaded: libtorch keeps pointers into it.
#[allow(unsafe_code)]
fn load(path: PathBuf) -> Result<&'static Library> {
    // SAFETY: loading runs a library's initialisers. These are NVIDIA's driver and libtorch's own half.
    let library = unsafe { Library::open(Some(&path), RTLD_LAZY | RTLD_GLOBAL) }?;
    Ok(Box::leak(Box::new(library)))
}

#[allow(unsafe_code)]
fn free_gpu_memory(driver: &Library) -> Result<usize> {
    let (mut free, mut total) = (0, 0);
    // SAFETY: this is the function's signature in cuda.h, and the trial has given this thread a context.
    let status = unsafe {
        driver.get::<unsafe extern "C" fn(*mut usize, *mut usize) -> i32>(b"cuMemGetInfo_v2\0")?(
            &mut free, &mut total,
        )
    };
    ensure!(status == 0, "the driver cannot tell the GPU's free memory (error {status})");
    Ok(free)
}
