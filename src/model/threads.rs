//! The threads on which libtorch works.

use crate::config::config;

/// libtorch counts the host's cores, while rayon also keeps to a container's CPU quota. Returns libtorch's threads.
pub fn keep_to_our_cores() -> usize {
    let ours = rayon::current_num_threads() as i32;
    if tch::get_num_threads() > ours {
        tch::set_num_threads(ours);
    }
    tch::get_num_threads() as usize
}

/// OpenMP's default spinning makes training several times slower as soon as anything else wants a core.
/// This is the variable that shortens it, unless the user has set one.
pub fn short_spin() -> Option<(&'static str, &'static str)> {
    (!config().has_openmp_settings).then_some(("GOMP_SPINCOUNT", "3000"))
}
