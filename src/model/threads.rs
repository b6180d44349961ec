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
