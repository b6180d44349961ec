//! How much memory there is to work with.

use sysinfo::System;

/// Assumed where the system will not tell.
const MODEST: usize = 4_000_000_000;

/// Bytes that can be taken without swapping or passing a container's limit.
pub fn available() -> usize {
    let Ok(mut system) = System::new() else { return MODEST };
    system.refresh_memory();
    let unused_in_container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(unused_in_container.unwrap_or(u64::MAX)) as usize
}

pub fn show(bytes: usize) -> String {
    indicatif::DecimalBytes(bytes as u64).to_string()
}
