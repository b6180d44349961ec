//! Runs on disk. A trainer appends to its run's log, so anyone can follow the run.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::changes::ChangeSubject;
use super::run_files::{Event, HeldOut, RunOutcome, RunStart, Scores};
use super::{Workspace, read_json, write_json};
use crate::array;
use crate::model::{Model, ModelContainer};

pub(super) const RUNS: &str = "runs";
const IN_USE: &str = "in-use.json";
pub(super) const START: &str = "run.json";
pub(super) const EVENTS: &str = "events.jsonl";
pub(super) const OUTCOME: &str = "outcome.json";
pub(super) const SCORES: &str = "scores.bin";
pub(super) const EARLY_SCORES: &str = "early-scores.bin";
pub(super) const HELD_OUT: &str = "held-out.bin";
pub(super) const STOP: &str = "stop";

#[derive(Clone, Debug)]
pub struct Run {
    /// Runs are numbered from 1, and a number is never used again.
    pub id: u32,
    pub start: RunStart,
    pub(super) folder: PathBuf,
}

#[derive(Clone, Debug)]
pub enum RunState {
    Running,
    Finished(Box<RunOutcome>),
    Failed(String),
    Interrupted,
}

impl RunState {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Finished(outcome) if outcome.stopped => "stopped",
            Self::Finished(_) => "finished",
            Self::Failed(_) => "failed",
            Self::Interrupted => "interrupted",
        }
    }
}

#[derive(Serialize, Deserialize)]
struct InUse {
    run: u32,
}

impl Workspace {
    pub(super) fn run_folder(&self, id: u32) -> PathBuf {
        self.root.join(RUNS).join(id.to_string())
    }

    /// Those of deleted runs too.
    pub(super) fn numbers_taken(&self) -> impl Iterator<Item = u32> {
        let entries = fs::read_dir(self.root.join(RUNS)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
    }

    /// Oldest first.
    pub fn run_ids(&self) -> Vec<u32> {
        let mut ids: Vec<u32> =
            self.numbers_taken().filter(|&id| self.run_folder(id).join(START).exists()).collect();
        ids.sort_unstable();
        ids
    }

    fn existing_run_folder(&self, id: u32) -> Result<PathBuf> {
        ensure!(self.run_folder(id).join(START).exists(), "there is no run {id}; `txlens runs` lists them");
        Ok(self.run_folder(id))
    }

    pub fn run(&self, id: u32) -> Result<Run> {
        let folder = self.existing_run_folder(id)?;
        Ok(Run { id, start: read_json(&folder.join(START))?, folder })
    }

    /// The run that was chosen last. Where there is no choice, or its run was deleted, it is the latest that
    /// took over by itself. A damaged one is an error, since an older one must not stand in for it unasked.
    pub fn run_in_use(&self) -> Result<Option<Run>> {
        let path = self.root.join(IN_USE);
        let chosen = path.exists().then(|| read_json::<InUse>(&path)).transpose();
        let chosen = chosen
            .context("cannot tell which model is in use (choose one with `txlens runs DATA --use RUN`)")?;
        if let Some(chosen) = chosen.filter(|chosen| self.has_finished(chosen.run)) {
            return self.run(chosen.run).map(Some);
        }
        self.finished_runs().find(|run| run.as_ref().map_or(true, |run| run.takes_over(None))).transpose()
    }

    /// The latest run that was trained as of this time, or else the one in use now.
    pub fn run_in_use_at(&self, as_of: Option<f64>) -> Result<Option<Run>> {
        let own = as_of.and_then(|_| self.finished_runs().flatten().find(|run| run.takes_over(as_of)));
        own.map_or_else(|| self.run_in_use(), |run| Ok(Some(run)))
    }

    fn has_finished(&self, id: u32) -> bool {
        self.run_folder(id).join(OUTCOME).exists()
    }

    /// The latest comes first.
    fn finished_runs(&self) -> impl Iterator<Item = Result<Run>> {
        self.run_ids().into_iter().rev().filter(|&id| self.has_finished(id)).map(|id| self.run(id))
    }

    /// `earlier` was in use until now.
    pub fn set_run_in_use(&self, run: &Run, earlier: Option<&Run>) -> Result<()> {
        run.outcome()?;
        write_json(&self.root.join(IN_USE), &InUse { run: run.id })?;
        self.log_run_in_use(earlier.map(Run::describe))
    }

    fn log_run_in_use(&self, earlier: Option<String>) -> Result<()> {
        let now = self.run_in_use().ok().flatten().map(|run| run.describe());
        self.log_change(
            ChangeSubject::Model,
            "in use",
            &earlier.unwrap_or_default(),
            &now.unwrap_or_default(),
        )
    }

    pub fn size_of_runs(&self) -> u64 {
        super::size_on_disk(&self.root.join(RUNS))
    }

    /// All or none, damaged ones too. The empty folders stay, to keep their numbers taken: verdicts name the run
    /// that they were given under.
    pub fn delete_runs(&self, ids: &[u32]) -> Result<()> {
        let folders = ids.iter().map(|&id| {
            let folder = self.existing_run_folder(id)?;
            ensure!(!is_being_trained(&folder), "run {id} is still training; stop it first");
            Ok((id, folder))
        });
        let in_use = self.run_in_use().ok().flatten().map(|run| run.describe());
        for (id, folder) in folders.collect::<Result<BTreeSet<_>>>()? {
            let deleted = self.run(id).map_or_else(|_| format!("run {id}, damaged"), |run| run.describe());
            self.log_change(ChangeSubject::Model, &format!("run {id}"), &deleted, "")?;
            let delete = || {
                fs::remove_file(folder.join(START))?;
                fs::read_dir(&folder)?.try_for_each(|entry| fs::remove_file(entry?.path()))
            };
            delete().with_context(|| format!("cannot delete {}", folder.display()))?;
        }
        self.log_run_in_use(in_use)
    }
}

fn is_being_trained(folder: &Path) -> bool {
    File::open(folder.join(EVENTS))
        .is_ok_and(|log| matches!(log.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
}

impl Run {
    /// `run 2, trees, threshold 0.43`.
    pub fn describe(&self) -> String {
        let state = match self.state() {
            RunState::Finished(outcome) => format!("threshold {}", outcome.threshold),
            state => state.name().to_owned(),
        };
        format!("run {}, {}, {state}", self.id, self.start.job.recipe.name())
    }

    pub fn state(&self) -> RunState {
        // Asked first: a trainer writes its outcome before it lets go.
        let locked = is_being_trained(&self.folder);
        match self.folder.join(OUTCOME) {
            path if path.exists() => super::migration::read_outcome(&path, &self.model_path()).map_or_else(
                |error| RunState::Failed(format!("{error:#}")),
                |outcome| RunState::Finished(outcome.into()),
            ),
            _ if locked => RunState::Running,
            _ => match self.events().read_new().pop() {
                Some(Event::Failed { error }) => RunState::Failed(error),
                _ => RunState::Interrupted,
            },
        }
    }

    pub fn outcome(&self) -> Result<RunOutcome> {
        match self.state() {
            RunState::Finished(outcome) => Ok(*outcome),
            RunState::Failed(error) => anyhow::bail!("run {} failed: {error}", self.id),
            RunState::Running => anyhow::bail!("run {} is still training", self.id),
            RunState::Interrupted => {
                anyhow::bail!("run {0} was interrupted; `txlens train DATA --resume {0}` resumes it", self.id)
            }
        }
    }

    /// Whether it becomes the model in use without being chosen, for the data as it stood at this time or now.
    pub fn takes_over(&self, as_of: Option<f64>) -> bool {
        self.start.job.may_take_over(as_of) && !self.outcome().is_ok_and(|outcome| outcome.held_back)
    }

    pub fn events(&self) -> EventReader {
        EventReader { path: self.folder.join(EVENTS), offset: 0 }
    }

    pub fn model_path(&self) -> PathBuf {
        self.folder.join("model.safetensors")
    }

    /// The first of two fits, which never saw the held-out rows.
    pub fn first_fit_path(&self) -> PathBuf {
        self.folder.join("first-fit.safetensors")
    }

    /// The first member alone, which is there only while the run trains.
    pub fn early_model_path(&self) -> PathBuf {
        self.folder.join("early.safetensors")
    }

    pub fn early_scores(&self) -> Result<Scores> {
        self.unpack(EARLY_SCORES)
    }

    pub fn checkpoint_path(&self) -> PathBuf {
        self.folder.join("checkpoint.safetensors")
    }

    pub fn model(&self) -> Result<Model> {
        self.outcome()?;
        Model::load(&self.model_path())
    }

    pub fn scores(&self) -> Result<Scores> {
        self.unpack(SCORES)
    }

    pub fn held_out(&self) -> Result<HeldOut> {
        self.unpack(HELD_OUT)
    }

    fn unpack<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.folder.join(name);
        File::open(&path)
            .map_err(Into::into)
            .and_then(|file| array::unpack(&file))
            .with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn size(&self) -> u64 {
        super::size_on_disk(&self.folder)
    }

    /// Asks the trainer to finish with the best that it has.
    pub fn request_stop(&self) -> Result<()> {
        Ok(crate::permissions::open_log(&self.folder.join(STOP)).map(drop)?)
    }
}

/// Follows a run's log.
pub struct EventReader {
    path: PathBuf,
    offset: u64,
}

impl EventReader {
    /// The whole lines that were added since the last call.
    pub fn read_new(&mut self) -> Vec<Event> {
        let mut text = Vec::new();
        let _ = File::open(&self.path).and_then(|mut log| {
            log.seek(SeekFrom::Start(self.offset)).and_then(|_| log.read_to_end(&mut text))
        });
        let whole = memchr::memrchr(b'\n', &text).map_or(0, |end| end + 1);
        self.offset += whole as u64;
        text[..whole]
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    }
}
