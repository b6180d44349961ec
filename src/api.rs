//! The library's interface. It makes the same calls into `session` as the commands do.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use anyhow::Result;

use crate::investigate::Investigation;
use crate::investigate::queue::Query;
use crate::model::device::DeviceChoice;
use crate::model::{Compute, ModelKind, Recipe};
use crate::progress::Progress;
use crate::read::demo::{self, LedgerFormat, Payments};
use crate::session::serving::Service;
use crate::session::{self, ScoreFallback, ScoreRequest, TrainRequest};
use crate::train::Observer;
use crate::workspace::run_files::Job;
use crate::workspace::{DataSource, Opened, Workspace};

/// A data set, with its workspace and the scores of the model in use.
pub struct Session {
    investigation: Investigation,
    notices: Vec<String>,
}

impl Session {
    /// Reads a file, a folder or an archive. Its mapping, runs and verdicts are kept in the folder `workspace`, which
    /// the commands open with `--workspace`. Without a model, rows are ranked by how unusual they are.
    ///
    /// # Errors
    ///
    /// If the data cannot be read, or leaves a question open. The message says which flag of `txlens info` answers it,
    /// and the workspace remembers that answer.
    pub fn open(data: impl AsRef<Path>, workspace: impl AsRef<Path>) -> Result<Self> {
        let origin = DataSource::resolve(data.as_ref())?;
        let workspace = Workspace::find(&origin, Some(workspace.as_ref()))?;
        let options = workspace.options(&origin)?;
        let opened = workspace.read(origin, options, &Progress::hidden())?;
        opened.remember()?;
        Self::with_scores(opened)
    }

    fn with_scores(opened: Opened) -> Result<Self> {
        let compute = Compute::new(DeviceChoice::Auto, None)?;
        let (investigation, notes) = session::investigate(
            opened,
            &ScoreRequest::InUse,
            ScoreFallback::Rank,
            compute,
            &Progress::hidden(),
        )?;
        let notices = investigation.data().notices().chain(&notes).map(ToString::to_string).collect();
        Ok(Self { investigation, notices })
    }

    /// What was left out or assumed, in sentences for the user.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Trains with the default settings, and returns the run's number. The run becomes the model in use, unless it is
    /// clearly worse than that one.
    pub fn train(&mut self, model: ModelKind) -> Result<u32> {
        let opened = Opened::clone(&self.investigation.opened);
        let job = Job { recipe: Recipe { model, ..Recipe::default() }, ..Job::default() };
        let observer =
            Observer { progress: &Progress::hidden(), stop: &AtomicBool::new(false), on_event: &|_| () };
        let run = session::train(&opened, TrainRequest { job, resume: None }, &observer, &|_| ())?;
        *self = Self::with_scores(opened)?;
        Ok(run.id)
    }

    /// The ids of the rows that wait for a verdict, in the order of the queue.
    pub fn alerts(&self) -> Result<Vec<String>> {
        let nodes = Query::default().nodes(&self.investigation)?;
        Ok(nodes.into_iter().map(|node| self.investigation.data().id(node).to_string()).collect())
    }

    /// The score of the row with this id. A higher one is more suspect.
    pub fn score(&self, id: &str) -> Result<f32> {
        Ok(self.investigation.scoring().score(self.investigation.opened.find(id)?))
    }

    /// The main reasons for a row's score and alerts, a sentence each.
    pub fn explain(&self, id: &str) -> Result<Vec<String>> {
        let explanation = self.investigation.explain(self.investigation.opened.find(id)?)?;
        Ok(explanation.summary.into_iter().map(|ground| ground.sentence).collect())
    }

    /// Starts to decide new payments, as `txlens serve` does. `tell` is given what an operator should know.
    pub fn serve(self, tell: fn(&str)) -> Result<Service> {
        let Opened { workspace, origin, options, .. } = &*self.investigation.opened;
        let mut options = options.clone();
        options.transient.is_followed = true;
        let opened = workspace.clone().read(origin.clone(), options, &Progress::hidden())?;
        let investigation = Self::with_scores(opened)?.investigation;
        session::check_servable(&investigation)?;
        Service::start(investigation, true, &Progress::hidden(), tell)
    }
}

/// Writes this many synthetic card payments from January and February 2025 into a new folder.
pub fn write_demo_ledger(folder: impl AsRef<Path>, payments: usize) -> Result<()> {
    let generated = Payments::new(payments, 0).with_details();
    demo::write_ledger(generated, payments, LedgerFormat::Parquet, folder.as_ref(), &Progress::hidden())?;
    Ok(())
}
