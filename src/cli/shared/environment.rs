//! The environment variables that the library's work depends on.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::config::Config;
use crate::model::threads::short_spin;
use crate::read::database::{TIMEOUT_VARIABLE, URL_VARIABLE};

pub fn config() -> Result<Config> {
    let default = Config::default();
    let database_timeout =
        match number::<u32>(TIMEOUT_VARIABLE, "a whole number of seconds, or 0 for no limit")? {
            None => default.database_timeout,
            Some(0) => None,
            Some(seconds) => Some(Duration::from_secs(seconds.into())),
        };
    Ok(Config {
        home: home()?,
        author: text("TXLENS_AUTHOR"),
        database_url: text(URL_VARIABLE),
        database_timeout,
        large_ledger: number("TXLENS_LARGE_LEDGER", "a whole number of transfers")?
            .unwrap_or(default.large_ledger),
        seconds_between_checkpoints: number("TXLENS_CHECKPOINT_SECONDS", "a number of seconds")?
            .unwrap_or(default.seconds_between_checkpoints),
        has_openmp_settings: ["GOMP_SPINCOUNT", "OMP_WAIT_POLICY"]
            .iter()
            .any(|name| env::var_os(name).is_some()),
    })
}

fn text(variable: &str) -> Option<String> {
    env::var(variable).ok().filter(|text| !text.is_empty())
}

fn number<T: FromStr>(variable: &str, expected: &str) -> Result<Option<T>> {
    let Some(given) = text(variable) else { return Ok(None) };
    let number =
        given.parse().ok().with_context(|| format!("{variable} is {given:?}, but must be {expected}"))?;
    Ok(Some(number))
}

/// `TXLENS_HOME`, or `txlens` in the user's data directory.
fn home() -> Result<Option<PathBuf>> {
    Ok(match env::var_os("TXLENS_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Some(std::path::absolute(home)?),
        None => etcetera::choose_base_strategy().ok().map(|folders| folders.data_dir().join("txlens")),
    })
}

/// Starts this program again with [`short_spin`], since OpenMP reads its settings only while it is loaded.
/// That costs about a quarter of a second, so it is done only before a network is trained.
pub fn restart_with_short_spin() {
    let mut arguments = env::args_os();
    if let (Some(spin), Ok(program), Some(name)) = (short_spin(), env::current_exe(), arguments.next()) {
        // If it fails, training is slower but right.
        let _ = std::process::Command::new(program).arg0(name).args(arguments).envs([spin]).exec();
    }
}

pub fn spark_submit() -> Result<PathBuf> {
    let in_home = env::var_os("SPARK_HOME").map(|home| PathBuf::from(home).join("bin"));
    let on_path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&on_path).chain(in_home).map(|folder| folder.join("spark-submit"));
    candidates.find(|path| path.is_file()).context(
        "cannot find spark-submit on the PATH or under SPARK_HOME; `pip install pyspark pyarrow pandas` brings it, and it needs Java 17",
    )
}

/// Spark from a virtual environment must run with that environment's Python, unless the user has named another.
pub fn spark_python(spark_submit: &std::path::Path) -> Option<PathBuf> {
    let python = spark_submit.with_file_name("python");
    (python.exists() && env::var_os("PYSPARK_PYTHON").is_none()).then_some(python)
}
