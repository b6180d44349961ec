//! Runs on disk. A trainer appends to its run's log and holds a lock on it, so anyone can follow the run,
//! and can tell a live one from one that was killed.

use std::fs::{self, File, OpenOptions};
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::record::{Event, HeldOut, Job, Outcome, Scores, Start};
use super::{Workspace, read_json, write_json};
use crate::array;
use crate::atomic_file::{self, Keep};
use crate::model::{Model, Saved};

const RUNS: &str = "runs";
const START: &str = "run.json";
const EVENTS: &str = "events.jsonl";
const OUTCOME: &str = "outcome.json";
const SCORES: &str = "scores.bin";
const HELD_OUT: &str = "held-out.bin";
const STOP: &str = "stop";

#[derive(Clone, Debug)]
pub struct Run {
    /// Runs are numbered from 1, and a number is never used again.
    pub id: u32,
    pub start: Start,
    folder: PathBuf,
}

#[derive(Clone, Debug)]
pub enum RunState {
    Running,
    Finished(Outcome),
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

impl Workspace {
    pub fn run_ids(&self) -> Vec<u32> {
        let entries = fs::read_dir(self.root.join(RUNS)).into_iter().flatten().flatten();
        let mut ids: Vec<u32> =
            entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        ids.sort_unstable();
        ids
    }

    /// Oldest first.
    pub fn runs(&self) -> Vec<Run> {
        self.run_ids().into_iter().filter_map(|id| self.run(id).ok()).collect()
    }

    pub fn run(&self, id: u32) -> Result<Run> {
        let folder = self.root.join(RUNS).join(id.to_string());
        ensure!(folder.join(START).exists(), "there is no run {id}; `txlens runs` lists them");
        Ok(Run { id, start: read_json(&folder.join(START))?, folder })
    }

    pub fn latest_finished_run(&self) -> Option<Run> {
        self.run_ids()
            .into_iter()
            .rev()
            .filter_map(|id| self.run(id).ok())
            .find(|run| run.folder.join(OUTCOME).exists())
    }

    pub fn begin_run(&self, job: Job) -> Result<RunWriter> {
        let runs = self.folder(RUNS)?;
        let mut id = self.run_ids().last().map_or(1, |last| last + 1);
        // Creating the folder is what claims the number.
        while let Err(error) = fs::create_dir(runs.join(id.to_string())) {
            ensure!(
                error.kind() == ErrorKind::AlreadyExists,
                "cannot create a run in {}: {error}",
                runs.display()
            );
            id += 1;
        }
        let writer = RunWriter::lock(Run {
            id,
            start: Start { job, time: chrono::Utc::now() },
            folder: runs.join(id.to_string()),
        })?;
        write_json(&writer.run.folder.join(START), &writer.run.start)?;
        Ok(writer)
    }

    /// Where the explorer's trainers write their messages.
    pub fn trainer_log(&self) -> Result<PathBuf> {
        Ok(self.folder("")?.join("trainer.log"))
    }
}

impl Run {
    pub fn state(&self) -> RunState {
        // Asked first: a trainer writes its outcome before it lets go.
        let locked = File::open(self.folder.join(EVENTS))
            .is_ok_and(|log| matches!(log.try_lock_shared(), Err(fs::TryLockError::WouldBlock)));
        match self.folder.join(OUTCOME) {
            path if path.exists() => read_json(&path)
                .map_or_else(|error| RunState::Failed(format!("{error:#}")), RunState::Finished),
            _ if locked => RunState::Running,
            _ => match self.events().read_new().pop() {
                Some(Event::Failed { error }) => RunState::Failed(error),
                _ => RunState::Interrupted,
            },
        }
    }

    pub fn outcome(&self) -> Result<Outcome> {
        match self.state() {
            RunState::Finished(outcome) => Ok(outcome),
            RunState::Failed(error) => anyhow::bail!("run {} failed: {error}", self.id),
            RunState::Running => anyhow::bail!("run {} is still training", self.id),
            RunState::Interrupted => anyhow::bail!(
                "run {0} was interrupted; `txlens train DATA --resume {0}` goes on with it",
                self.id
            ),
        }
    }

    pub fn events(&self) -> EventReader {
        EventReader { path: self.folder.join(EVENTS), offset: 0 }
    }

    pub fn model_path(&self) -> PathBuf {
        self.folder.join("model.safetensors")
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
        Ok(fs::write(self.folder.join(STOP), "")?)
    }

    pub fn resume(self) -> Result<RunWriter> {
        let state = self.state();
        ensure!(
            !matches!(state, RunState::Finished(_) | RunState::Running),
            "run {} is {}, so there is nothing to resume",
            self.id,
            state.name()
        );
        let mut writer = RunWriter::lock(self)?;
        let _ = fs::remove_file(writer.run.folder.join(STOP));
        // A kill may have cut the last line short.
        writer.log.write_all(b"\n")?;
        Ok(writer)
    }

    /// The empty folder stays, to keep its number taken: verdicts name the run that they were given under.
    pub fn delete(self) -> Result<()> {
        ensure!(
            !matches!(self.state(), RunState::Running),
            "run {} is still training; stop it first",
            self.id
        );
        fs::remove_file(self.folder.join(START))?;
        Ok(fs::read_dir(&self.folder)?.try_for_each(|entry| fs::remove_file(entry?.path()))?)
    }
}

/// The trainer's hold on a run.
pub struct RunWriter {
    pub run: Run,
    log: File,
}

impl RunWriter {
    fn lock(run: Run) -> Result<Self> {
        let path = run.folder.join(EVENTS);
        let log = OpenOptions::new()
            .create(true)
            .append(true)
            .open(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        // Someone who only looks at the state holds the lock for an instant.
        let locked = (0..50)
            .any(|_| log.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(10))).is_ok());
        ensure!(locked, "run {} is being trained by another process", run.id);
        Ok(Self { run, log })
    }

    pub fn log(&self, event: &Event) -> Result<()> {
        let line = serde_json::to_string(event)? + "\n";
        (&self.log)
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write {}", self.run.folder.join(EVENTS).display()))
    }

    pub fn stop_requested(&self) -> bool {
        self.run.folder.join(STOP).exists()
    }

    pub fn save_held_out(&self, held_out: &HeldOut) -> Result<()> {
        self.pack(HELD_OUT, held_out)
    }

    /// Once what it led to is saved.
    pub fn drop_checkpoint(&self) {
        let _ = fs::remove_file(self.run.checkpoint_path());
    }

    pub fn finish(&self, model: &Model, scores: &Scores, outcome: &Outcome) -> Result<()> {
        model.save(&self.run.model_path())?;
        self.pack(SCORES, scores)?;
        write_json(&self.run.folder.join(OUTCOME), outcome).inspect(|()| self.drop_checkpoint())
    }

    fn pack(&self, name: &str, value: &impl Serialize) -> Result<()> {
        atomic_file::write(&self.run.folder.join(name), Keep::Durably, |out| {
            array::pack(value, out).map(drop)
        })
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
