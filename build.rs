//! Records where libtorch lies, so that the binary runs from any folder with an empty environment.

use std::{env, fs};

fn main() {
    println!("cargo:rerun-if-env-changed=DEP_TCH_LIBTORCH_LIB");
    if let Some(folder) = env::var_os("DEP_TCH_LIBTORCH_LIB") {
        // Resolved, because the checkout's `.libtorch` is only a link and may be deleted.
        let folder = fs::canonicalize(&folder).unwrap_or(folder.into());
        println!("cargo:rustc-link-arg=-Wl,-rpath,{}", folder.display());
    }
}
