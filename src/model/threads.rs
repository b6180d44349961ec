//! The threads on which libtorch works.

use std::os::unix::process::CommandExt;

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
    let is_set = ["GOMP_SPINCOUNT", "OMP_WAIT_POLICY"].iter().any(|name| std::env::var_os(name).is_some());
    (!is_set).then_some(("GOMP_SPINCOUNT", "3000"))
}

/// Starts this program again with [`short_spin`], since OpenMP reads its settings only while it is loaded.
/// That costs about a quarter of a second, so it is done only before a network is trained.
pub fn restart_with_short_spin() {
    let mut arguments = std::env::args_os();
    if let (Some(spin), Ok(program), Some(name)) = (short_spin(), std::env::current_exe(), arguments.next()) {
        // If it fails, training is slower but right.
        let _ = std::process::Command::new(program).arg0(name).args(arguments).envs([spin]).exec();
    }
}
