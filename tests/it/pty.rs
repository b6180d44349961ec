//! A pseudo-terminal. The library's own test of panics includes this file too.

use std::fs::File;
use std::process::Command;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

/// Gives `command` a new terminal for all three streams, and returns our end, which never blocks.
pub fn attach(command: &mut Command) -> File {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    rustix::io::ioctl_fionbio(&master, true).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap();
    let slave = || File::options().read(true).write(true).open(name.to_str().unwrap()).unwrap();
    command.stdin(slave()).stdout(slave()).stderr(slave());
    master.into()
}
