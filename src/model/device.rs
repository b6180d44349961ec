//! Where models run.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tch::Device;

use super::cuda;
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

/// The device and the memory that were asked for. Starting CUDA takes seconds, so it waits until a model runs.
#[derive(Clone, Copy, Debug)]
pub struct Compute {
    request: Request,
    most_memory: Option<usize>,
    /// What was free at the start, so that a plan does not shrink as the allocator keeps what we have freed.
    cpu_memory: usize,
}

impl Compute {
    /// `most_memory` lowers the plan below what is free.
    pub fn new(request: Request, most_memory: Option<usize>) -> Result<Self> {
        if request == Request::Cuda {
            cuda::free_memory().context("--device cuda cannot be used")?;
        }
        most_memory.into_iter().for_each(memory::limit_to);
        Ok(Self { request, most_memory, cpu_memory: memory::available() })
    }

    fn gpu_memory(self) -> Option<usize> {
        (self.request != Request::Cpu).then(|| cuda::free_memory().ok()).flatten()
    }

    pub(super) fn device(self) -> Device {
        if self.gpu_memory().is_some() { Device::Cuda(0) } else { Device::Cpu }
    }

    /// How much of the device's memory a model may plan on. The rest is left for the allocator's slack and other programs.
    pub(super) fn memory(self) -> usize {
        let spare = self.gpu_memory().unwrap_or(self.cpu_memory) / 10 * 6;
        self.most_memory.map_or(spare, |asked| asked.min(spare))
    }

    pub fn name(self) -> &'static str {
        if self.device().is_cuda() { "cuda" } else { "cpu" }
    }
}
