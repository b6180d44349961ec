//! Records where libtorch lies, so that the binary runs from any folder with an empty environment.

use std::{env, fs};

fn main() {
    println!("cargo:rerun-if-env-changed=TXLENS_WHEEL");
    for folder in library_folders() {
        println!("cargo:rustc-link-arg=-Wl,-rpath,{folder}");
    }
}

fn library_folders() -> Vec<String> {
    if env::var_os("TXLENS_WHEEL").is_some() {
        // A wheel's binary lands in an environment's `bin`, and torch beside it, under any version of Python.
        let in_environment = |minor: u32| {
            ["lib", "lib64"].map(|lib| format!("$ORIGIN/../{lib}/python3.{minor}/site-packages/torch/lib"))
        };
        return (10..=14).flat_map(in_environment).collect();
    }
    // Resolved, because the checkout's `.libtorch` is only a link and may be deleted.
    let resolve =
        |folder: String| fs::canonicalize(&folder).map_or(folder, |resolved| resolved.display().to_string());
    env::var("DEP_TCH_LIBTORCH_LIB").map(resolve).into_iter().collect()
}
