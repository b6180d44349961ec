//! Where models run.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tch::Device;

use super::{MemberKind, ModelKind, cuda, threads};
use crate::memory;

/// `auto` leaves a GPU alone that has less than this free, since another program is then using it.
pub const LEAST_GPU_MEMORY: usize = 2_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// CUDA where it works and has 2 GB free, and otherwise the CPU
    #[default]
    Auto,
    Cpu,
    Cuda,
}

/// The device and the memory that were asked for. Starting CUDA takes seconds, so it waits until a model runs.
#[derive(Clone, Copy, Debug)]
pub struct Compute {
    request: DeviceChoice,
    most_memory: Option<usize>,
    /// What was free at the start, so that a plan does not shrink as the allocator keeps what we have freed.
    cpu_memory: usize,
}

impl Compute {
    /// `most_memory` lowers the plan below what is free.
    pub fn new(request: DeviceChoice, most_memory: Option<usize>) -> Result<Self> {
        if request == DeviceChoice::Cuda {
            cuda::free_memory().context("--device cuda cannot be used")?;
        }
        most_memory.into_iter().for_each(memory::limit_to);
        Ok(Self { request, most_memory, cpu_memory: memory::available() })
    }

    /// For work that the GPU would not speed up, such as trees or the reasons for one row.
    pub fn on_cpu(self) -> Self {
        Self { request: DeviceChoice::Cpu, ..self }
    }

    /// Only networks use the GPU, so a model that cannot have one never starts CUDA.
    pub fn for_kind(self, kind: ModelKind) -> Self {
        if kind.may_have_network() { self } else { self.on_cpu() }
    }

    /// The same for a trained model, which may have done without its network.
    pub fn for_members(self, member_kinds: impl IntoIterator<Item = MemberKind>) -> Self {
        let has_network = member_kinds.into_iter().any(|kind| matches!(kind, MemberKind::Net(_)));
        if has_network { self } else { self.on_cpu() }
    }

    fn gpu_memory(self) -> Option<usize> {
        match self.request {
            DeviceChoice::Cpu => None,
            DeviceChoice::Cuda => cuda::free_memory().ok(),
            DeviceChoice::Auto => cuda::free_memory().ok().filter(|&free| free >= LEAST_GPU_MEMORY),
        }
    }

    pub(super) fn device(self) -> Device {
        threads::keep_to_our_cores();
        if self.gpu_memory().is_some() { Device::Cuda(0) } else { Device::Cpu }
    }

    /// How much of the device's memory a model may plan on. The rest is left for the allocator's slack and other programs.
    pub(super) fn memory(self) -> usize {
        let usable = self.gpu_memory().unwrap_or(self.cpu_memory) / 10 * 6;
        self.most_memory.map_or(usable, |asked| asked.min(usable))
    }

    pub fn name(self) -> &'static str {
        if self.gpu_memory().is_some() { "cuda" } else { "cpu" }
    }
}
