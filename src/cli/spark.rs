use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use super::shared::{ReadingArgs, environment, output};
use crate::cluster::{self, ClusterRequest, ClusterTable, ClusterTask, DriverReport, SparkCluster};
use crate::model::{Model, ModelContainer};
use crate::read::ReadOptions;
use crate::text::{count, shell_word};
use crate::workspace::{ClusterResults, DataSource};

/// Train or score on a Spark cluster, for a ledger in Parquet or Delta that is too large for one machine
#[derive(clap::Args)]
pub struct SparkCommand {
    #[command(subcommand)]
    command: SparkAction,
}

#[derive(clap::Subcommand)]
enum SparkAction {
    /// Train `trees` on the fraud and a sample of the rest, and write the model
    Train {
        /// The file to write, for `spark score`, `score --from` and the explorer
        #[arg(long, value_name = "FILE", default_value = "model.txlens")]
        out: PathBuf,
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[command(flatten)]
        job: JobArgs,
    },
    /// Write id,score as Parquet to DIR/scores, and the alerts with their parties' histories to DIR/alerts
    Score {
        /// A model of `trees`, from `spark train` or `export`
        #[arg(long, value_name = "FILE")]
        from: PathBuf,
        /// A folder or a URL that all workers can write to
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        #[command(flatten)]
        job: JobArgs,
    },
}

#[derive(clap::Args)]
struct JobArgs {
    /// A Parquet file, a folder of them or a Delta table that all workers can reach, or a URL that Spark can read
    #[arg(value_name = "DATA")]
    path: PathBuf,
    /// Spark's master, such as spark://host:7077, yarn or `local[*]`
    #[arg(long, value_name = "URL")]
    master: String,
    /// The table at the URL is in Delta, which Spark must have the package for
    #[arg(long)]
    delta: bool,
    /// The number of partitions in each shuffle [default: one for each million transfers]
    #[arg(long, value_name = "N", value_parser = super::shared::values::at_least_one)]
    partitions: Option<usize>,
    /// Where txlens lies on the workers [default: where it lies here]
    #[arg(long, value_name = "PATH")]
    worker_program: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Arguments for spark-submit, such as `-- --executor-memory 8g`
    #[arg(last = true, value_name = "SPARK")]
    arguments: Vec<String>,
    #[command(flatten)]
    reading: ReadingArgs,
}

fn as_url(path: &Path) -> Option<String> {
    path.to_str().filter(|text| text.contains("://")).map(str::to_owned)
}

/// `None` for a URL that only Spark can reach.
fn on_this_machine(name: &Path) -> Option<PathBuf> {
    DataSource::local_path(name).or_else(|| as_url(name).is_none().then(|| name.to_owned()))
}

/// The driver checks the same at any URL, but only once Spark has started.
fn ensure_replaceable(out: &Path) -> Result<()> {
    let is_taken = ["scores", "alerts"].iter().any(|name| out.join(name).exists());
    ensure!(
        !is_taken || ClusterResults::in_folder(&out.join("alerts")).is_some(),
        "{} has `scores` or `alerts` that no finished job has written; remove them, or name another folder",
        out.display()
    );
    Ok(())
}

impl SparkCommand {
    pub fn run(self) -> Result<()> {
        match self.command {
            SparkAction::Train { out, seed, job } => {
                ensure!(
                    !out.exists() || Model::load(&out).is_ok(),
                    "{} already exists and is not a model; name another file with --out",
                    out.display()
                );
                let figures = job.submit(ClusterTask::Train { out: std::path::absolute(&out)?, seed })?;
                let auprc = figures["test_auprc"]
                    .as_f64()
                    .map(|auprc| format!(" Its test AUPRC, estimated from the sample, is {auprc:.3}."));
                let [learned, all] = ["learned_from", "transfers"].map(|name| number(&figures, name));
                job.print(
                    &figures,
                    format!(
                        "Wrote {}, trained on {learned} of {all} transfers.{}\n",
                        out.display(),
                        auprc.unwrap_or_default()
                    ),
                )
            }
            SparkAction::Score { from, out, job } => {
                Model::load(&from)?;
                let (url, advice) = match on_this_machine(&out) {
                    Some(folder) => {
                        ensure_replaceable(&folder)?;
                        let alerts = shell_word(&folder.join("alerts").to_string_lossy());
                        (ClusterTable::url_of(&folder)?, format!("which `txlens {alerts}` opens"))
                    }
                    None => {
                        let url = out.display().to_string();
                        let advice = format!(
                            "which `txlens alerts` opens once you have copied {url}/alerts here, with its hidden folder .scored"
                        );
                        (url, advice)
                    }
                };
                let figures =
                    job.submit(ClusterTask::Score { model: std::path::absolute(from)?, out: url })?;
                let [all, alerts] = ["transfers", "alerts"].map(|name| number(&figures, name));
                let folder = out.display();
                job.print(&figures, format!("Wrote the scores of {all} transfers to {folder}/scores. The model has raised {alerts} alerts, {advice}.\n"))
            }
        }
    }
}

fn number(figures: &Map<String, Value>, name: &str) -> String {
    count(figures.get(name).and_then(Value::as_u64).unwrap_or(0) as usize)
}

impl JobArgs {
    fn source(&self) -> Result<(ClusterTable, ReadOptions)> {
        // Spark itself reads a file:// URL with --delta, and one that is a pattern such as `day=*`.
        let is_listed_here = |path: &PathBuf| as_url(&self.path).is_none() || (!self.delta && path.exists());
        if let Some(path) = on_this_machine(&self.path).filter(is_listed_here) {
            let table = ClusterTable::local(&path)?;
            let (_, options) = self.reading.resolve(&self.reading.origin(&path)?)?;
            return Ok((table, options));
        }
        let root = self.path.display().to_string();
        let table = ClusterTable { root, files: Vec::new(), is_delta: self.delta, delta: None };
        Ok((table, self.reading.on_top_of(ReadOptions::default())?))
    }

    fn submit(&self, task: ClusterTask) -> Result<Map<String, Value>> {
        let (source, mut options) = self.source()?;
        options.transient.exports = crate::workspace::home::exports().ok();
        ensure!(
            options.mapping.labels.file.is_none()
                && options.transient.as_of.is_none()
                && !options.mapping.undirected
                && !options.mapping.takes_unlabelled_as_honest(),
            "--labels, --unlabelled, --as-of and --undirected cannot be used on Spark"
        );
        let program = std::env::current_exe()?;
        let worker_program = self.worker_program.clone().unwrap_or(program.clone());
        let request =
            ClusterRequest { task, source, options, program, worker_program, partitions: self.partitions };
        let progress = output::progress();
        progress.stage("Starting Spark", 1);
        let hear = |report: DriverReport| match report {
            DriverReport::Stage(name) => progress.stage(name, 1),
            DriverReport::Notice(text) => {
                progress.clear();
                output::notice(&text);
            }
            DriverReport::Failed(_) | DriverReport::Done(_) => {}
        };
        let spark_submit = environment::spark_submit()?;
        let cluster = SparkCluster {
            python: environment::spark_python(&spark_submit),
            spark_submit,
            master: self.master.clone(),
            arguments: self.arguments.clone(),
        };
        let figures = cluster::submit(&request, &cluster, hear);
        progress.clear();
        figures
    }

    fn print(&self, figures: &Map<String, Value>, in_words: String) -> Result<()> {
        if self.json { output::json(figures) } else { output::print(&in_words) }
    }
}
