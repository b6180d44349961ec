//! Runs the driver through `spark-submit`, and hears what it says.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::request::ClusterRequest;

const DRIVER: &str = include_str!("../../assets/spark_driver.py");
const LOG_LINES_SHOWN: usize = 12;

pub struct SparkCluster {
    pub spark_submit: PathBuf,
    /// The Python that Spark is to use, instead of its own choice.
    pub python: Option<PathBuf>,
    pub master: String,
    /// Further words for `spark-submit`.
    pub arguments: Vec<String>,
}

/// A line from the driver.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DriverReport {
    Stage(String),
    Notice(String),
    Failed(String),
    Done(Map<String, Value>),
}

/// Gives the job's figures. `hear` gets its stages and notices.
pub fn submit(
    request: &ClusterRequest,
    cluster: &SparkCluster,
    hear: impl Fn(DriverReport),
) -> Result<Map<String, Value>> {
    let folder = tempfile::Builder::new().prefix("txlens-spark-").tempdir()?;
    let [script, job, log] =
        ["spark_driver.py", "request.json", "spark.log"].map(|name| folder.path().join(name));
    fs::write(&script, DRIVER)?;
    fs::write(&job, serde_json::to_vec(request)?)?;

    let program = &cluster.spark_submit;
    let mut command = Command::new(program);
    command.envs(cluster.python.iter().map(|python| ("PYSPARK_PYTHON", python)));
    command
        .args(["--master", &cluster.master, "--name", "txlens"])
        .args(&cluster.arguments)
        .args([&script, &job]);
    let running = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(File::create(&log)?).spawn();
    let mut running = running.with_context(|| format!("cannot run {}", program.display()))?;

    let mut outcome = None;
    let mut other_lines = Vec::new();
    for line in
        running.stdout.take().into_iter().flat_map(|out| BufReader::new(out).lines()).map_while(Result::ok)
    {
        match serde_json::from_str(&line) {
            Ok(last @ (DriverReport::Done(_) | DriverReport::Failed(_))) => outcome = Some(last),
            Ok(report) => hear(report),
            Err(_) => other_lines.push(line),
        }
    }
    running.wait()?;
    match outcome {
        Some(DriverReport::Done(figures)) => Ok(figures),
        Some(DriverReport::Failed(cause)) => bail!(cause),
        _ => {
            let logged = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
            let lines = logged
                .lines()
                .chain(other_lines.iter().map(String::as_str))
                .filter(|line| !line.starts_with("\tat "));
            let lines = Vec::from_iter(lines);
            let last = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n");
            bail!(
                "Spark ended without a result. Its whole log is {}, which ends:\n{last}",
                folder.keep().join("spark.log").display()
            )
        }
    }
}
