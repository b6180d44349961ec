//! Where models run.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tch::Device;

use super::cuda::{self, GpuMemory};
use super::{MemberKind, ModelKind, threads};
use crate::memory;

/// `auto` leaves a GPU alone that has less than this free, since another program is then using it.
pub const LEAST_GPU_MEMORY: usize = 2_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// CUDA where it works and has 2 GB free, and otherwise the CPU
    #[default]
    Auto,
    Cpu,
    Cuda,
}

/// The bytes of memory that a machine has, free or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capacity {
    pub cpu: usize,
    /// `None` where no GPU was asked about. One that is used after all is planned on as it is.
    pub gpu: Option<usize>,
}

/// The device and the memory that were asked for. Starting CUDA takes seconds, so it waits until a model runs.
#[derive(Clone, Copy, Debug)]
pub struct Compute {
    request: DeviceChoice,
    most_memory: Option<usize>,
    capacity: Capacity,
}

impl Compute {
    /// `most_memory` lowers the plan below the machine's capacity.
    pub fn new(request: DeviceChoice, most_memory: Option<usize>) -> Result<Self> {
        if request == DeviceChoice::Cuda {
            cuda::memory().context("--device cuda cannot be used")?;
        }
        most_memory.into_iter().for_each(memory::limit_to);
        Ok(Self { request, most_memory, capacity: Capacity { cpu: memory::capacity(), gpu: None } })
    }

    /// What training plans on. This starts CUDA, unless the work is on the CPU.
    pub fn capacity(self) -> Capacity {
        let gpu = self.capacity.gpu.or_else(|| Some(self.gpu_memory()?.total));
        Capacity { gpu, ..self.capacity }
    }

    /// Plans as on the machine where a run began.
    pub fn with_capacity(self, capacity: Capacity) -> Self {
        Self { capacity, ..self }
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

    fn gpu_memory(self) -> Option<GpuMemory> {
        match self.request {
            DeviceChoice::Cpu => None,
            DeviceChoice::Cuda => cuda::memory().ok(),
            DeviceChoice::Auto => cuda::memory().ok().filter(|gpu| gpu.free >= LEAST_GPU_MEMORY),
        }
    }

    pub(super) fn device(self) -> Device {
        threads::keep_to_our_cores();
        if self.gpu_memory().is_some() { Device::Cuda(0) } else { Device::Cpu }
    }

    /// For a network's batches. They decide the model, so this does not depend on what is free.
    pub(super) fn memory_for_training(self) -> usize {
        let on_gpu = self.gpu_memory().and(self.capacity().gpu);
        self.usable(on_gpu.unwrap_or(self.capacity.cpu))
    }

    /// For the pieces in which a network scores. Their size can change how sums are rounded, so on the CPU it is fixed.
    /// A GPU rounds differently each time anyway.
    pub(super) fn memory_for_scoring(self) -> usize {
        self.usable(self.gpu_memory().map_or(self.capacity.cpu, |gpu| gpu.free))
    }

    /// For the table that trees learn from. The features that it is copied from need the other half.
    pub(super) fn memory_for_trees(self) -> usize {
        self.within_limit(self.capacity.cpu / 2)
    }

    /// The rest is left for the allocator's slack and other programs.
    fn usable(self, bytes: usize) -> usize {
        self.within_limit(bytes / 10 * 6)
    }

    fn within_limit(self, bytes: usize) -> usize {
        self.most_memory.map_or(bytes, |asked| asked.min(bytes))
    }

    pub fn name(self) -> &'static str {
        if self.gpu_memory().is_some() { "cuda" } else { "cpu" }
    }
}
