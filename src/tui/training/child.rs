//! Training runs as `txlens train`, in a process of its own: it outlives the terminal, and cannot harm the screen.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use rustix::process::{Pid, setpriority_process};

use crate::read::database::URL_VARIABLE;
use crate::tui::app::App;
use crate::workspace::Origin;
use crate::workspace::record::{Flagging, Job, SplitChoice};

/// Lets the screen's own work go first.
const NICENESS: i32 = 5;

pub fn arguments(job: &Job) -> Vec<OsString> {
    fn flag(name: &str, value: Option<impl ToString>) -> Option<OsString> {
        value.map(|value| format!("--{name}={}", value.to_string()).into())
    }
    let recipe = &job.recipe;
    let flags = [
        flag("model", Some(recipe.model)),
        flag("subscores", Some(recipe.subscores)),
        flag("seed", Some(recipe.seed)),
        flag("epochs", recipe.epochs),
        flag("learning-rate", recipe.learning_rate),
        flag("batch-size", recipe.batch_size),
        flag("honest-weight", recipe.honest_weight),
        flag("depth", recipe.depth),
        flag("device", Some(job.device)),
        flag("memory", job.memory.map(|bytes| bytes as f64 / 1e9)),
        job.ignore_verdicts.then(|| "--ignore-verdicts".into()),
        match job.flagging {
            Flagging::BestF1 => None,
            Flagging::Threshold(threshold) => flag("threshold", Some(threshold)),
            Flagging::Top(budget) => flag("top", Some(budget)),
            Flagging::Precision(wanted) => flag("precision", Some(wanted)),
        },
        match &job.split {
            SplitChoice::Default => None,
            SplitChoice::Temporal => flag("split", Some("temporal")),
            SplitChoice::Random => flag("split", Some("random")),
            SplitChoice::File(path) => Some(["--split=".as_ref(), path.as_os_str()].into_iter().collect()),
        },
    ];
    flags.into_iter().flatten().collect()
}

/// `ended` gets the trainer's error, if it fails.
pub fn spawn(app: &App, arguments: Vec<OsString>, ended: fn(&mut App, Option<String>)) -> Result<()> {
    let (opened, program) = (&app.desk.opened, &app.launch.program);

    let mut command = Command::new(program);
    command.arg("train");
    match &opened.origin {
        // Other users can see a command's arguments, but not its environment.
        Origin::Database(database) => {
            command.arg(database.shown_url()).env(URL_VARIABLE, database.private_url())
        }
        origin => command.arg(origin.path().unwrap_or("demo".as_ref())),
    };
    command
        .arg("--workspace")
        .arg(&opened.workspace.root)
        .args(opened.options.as_of.iter().map(|time| format!("--as-of={time}")))
        .args(arguments);
    // In the workspace, no folder of the user's can be mistaken for the demo.
    command
        .current_dir(&opened.workspace.root)
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let child = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
    let _ = setpriority_process(Some(Pid::from_child(&child)), NICENESS);

    let jobs = app.jobs.clone();
    std::thread::spawn(move || {
        let failure = child.wait_with_output().ok().filter(|ended| !ended.status.success()).map(|ended| {
            let told = String::from_utf8_lossy(&ended.stderr);
            let cause = told.split_once("txlens: ").map(|(_, error)| error.trim().to_owned());
            cause.unwrap_or_else(|| {
                format!(
                    "the trainer ended with {}. {}",
                    ended.status,
                    told.lines().rfind(|line| !line.starts_with("note:")).unwrap_or_default()
                )
            })
        });
        jobs.send(move |app| ended(app, failure))
    });
    Ok(())
}
