use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use txlens::internals::data::Dataset;
use txlens::internals::graph::Node;
use txlens::internals::investigate::Investigation;
use txlens::internals::model::{Compute, DeviceChoice};
use txlens::internals::progress::Progress;
use txlens::internals::read::{ReadOptions, demo};
use txlens::internals::session::{ScoreFallback, ScoreRequest};
use txlens::internals::workspace::{DataSource, Workspace};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_txlens");

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A folder to work in, with a data directory of its own.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a small demo graph in `data`, in the plain layout and with its features' names.
    pub fn with_data(nodes: usize) -> Self {
        let sandbox = Self::new();
        sandbox.write_plain("data", &demo::generate(nodes, 0));
        sandbox
    }

    pub fn write_plain(&self, folder: &str, data: &Dataset) {
        let row = |node: Node| {
            let features: String =
                data.features.row(node.index()).iter().map(|value| format!(",{value}")).collect();
            let step = data.timeline.as_ref().unwrap().name_of(node);
            format!("{},{},{step}{features}\n", data.id(node), ["", "0", "1"][data.label(node).index()])
        };
        let header = format!("id,label,step,{}\n", data.features.names.join(","));
        self.write(&format!("{folder}/nodes.csv"), header + &data.nodes().map(row).collect::<String>());
        let edges =
            data.graph.outgoing().pairs().map(|(from, to)| format!("{},{}\n", data.id(from), data.id(to)));
        self.write(&format!("{folder}/edges.csv"), "src,dst\n".to_owned() + &edges.collect::<String>());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn append(&self, name: &str, text: &str) {
        let mut file = fs::OpenOptions::new().append(true).open(self.path(name)).unwrap();
        std::io::Write::write_all(&mut file, text.as_bytes()).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The arguments are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(shell_words::split(arguments).unwrap()).current_dir(self.path("")).env_clear();
        command
            .env("TXLENS_HOME", self.path("home"))
            .env("TXLENS_AUTHOR", "tester")
            .env("GOMP_SPINCOUNT", "0");
        command
    }

    pub fn output(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Standard output, of a command that must succeed.
    pub fn run(&self, arguments: &str) -> String {
        let output = self.output(arguments);
        assert!(output.status.success(), "txlens {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    /// Standard error, of a command that must fail with status 1.
    pub fn fail(&self, arguments: &str) -> String {
        let output = self.output(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "txlens {arguments}: {message}");
        message
    }

    pub fn workspace(&self, data: &str) -> Workspace {
        Workspace { root: self.json(&format!("info {data}"))["workspace"].as_str().unwrap().into() }
    }

    pub fn investigation(&self, data: &str) -> Investigation {
        self.investigation_with(data, ReadOptions::default())
    }

    pub fn investigation_with(&self, data: &str, options: ReadOptions) -> Investigation {
        let origin = DataSource::resolve(&self.path(data)).unwrap();
        let quiet = Progress::hidden();
        let opened = self.workspace(data).open(origin, options, &quiet).unwrap();
        txlens::internals::session::investigate(
            opened,
            &ScoreRequest::InUse,
            ScoreFallback::Rank,
            Compute::new(DeviceChoice::Cpu, None).unwrap(),
            &quiet,
        )
        .unwrap()
        .0
    }
}

pub fn rows(csv: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// The limit is only there so that a failing test ends.
pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !holds() {
        if began.elapsed() > Duration::from_secs(180) {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

pub fn cases(usual: u32) -> u32 {
    std::env::var("PROPTEST_CASES").map_or(usual, |cases| cases.parse().unwrap())
}

pub fn copy_folder(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-r").args([from, to]).status().unwrap().success());
}

/// Says so past the test harness, which would hide the output of a test that passes.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let line = format!("test {} ... SKIPPED, {reason}\n", thread.name().unwrap_or_default());
    std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
}
