//! Coverage-guided fuzzing of the parsers that we wrote: `make fuzz`.
//!
//! An input's start says what it is. After `=` comes a filter. Otherwise the first line is a file's name, and a form
//! feed begins another file.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use tempfile::TempDir;
use txlens::internals::graph::Node;
use txlens::internals::investigate::Investigation;
use txlens::internals::investigate::filter::{completions, parse};
use txlens::internals::model::Compute;
use txlens::internals::model::DeviceChoice;
use txlens::internals::progress::Progress;
use txlens::internals::read::Document;
use txlens::internals::read::{Questions, ReadOptions};
use txlens::internals::session::ScoreRequest;
use txlens::internals::workspace::{DataSource, Workspace};

/// Only these are written, so that an input cannot name a place outside its folder.
const NAMES: [&str; 20] = [
    "transfers.csv",
    "labels.csv",
    "nodes.csv",
    "edges.csv",
    "edges_more.csv",
    "txs_features.csv",
    "txs_classes.csv",
    "txs_edgelist.csv",
    "graph.mat",
    "transfers_2.csv",
    "transfers.json",
    "transfers.parquet",
    "transfers.xlsx",
    "inputs.csv",
    "outputs.csv",
    "blocks.csv",
    "receipts.csv",
    "nodes_shop.csv",
    "transfers.xml",
    "mapping.toml",
];

const MOST_ROUNDS: usize = 30;

static DEMO: LazyLock<Investigation> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    let quiet = Progress::hidden();
    let opened =
        Workspace { root: folder.path().into() }.open(DataSource::Demo, ReadOptions::default(), &quiet);
    txlens::internals::session::investigate(
        opened.unwrap(),
        &ScoreRequest::InUse,
        txlens::internals::session::ScoreFallback::Rank,
        Compute::new(DeviceChoice::Cpu, None).unwrap(),
        &quiet,
    )
    .unwrap()
    .0
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| match input.strip_prefix(b"=") {
    Some(text) => filter(&String::from_utf8_lossy(text)),
    None => files(input),
});

fn filter(text: &str) {
    assert!(text.is_char_boundary(completions(text, &DEMO).0));
    match parse(text, &DEMO) {
        Ok(filter) => _ = filter.accepts(&DEMO, Node(0)),
        Err(error) => assert!(error.pointer().contains('^')),
    }
}

fn files(input: &[u8]) {
    let folder = TempDir::new().unwrap();
    // A binary file has form feeds of its own.
    let is_binary = ["graph.mat", "transfers.parquet", "transfers.xlsx"]
        .iter()
        .any(|name| input.starts_with(name.as_bytes()));
    let most = if is_binary { 1 } else { NAMES.len() };
    for file in input.splitn(most, |&byte| byte == b'\x0c') {
        for name in NAMES {
            if let Some(content) = file.strip_prefix(format!("{name}\n").as_bytes()) {
                fs::write(folder.path().join(name), content).unwrap();
            }
        }
    }
    let (mut options, quiet) = (ReadOptions::default(), Progress::hidden());
    if let Ok(document) = Document::open(&folder.path().join("mapping.toml")) {
        let Ok(mapping) = document.mapping() else { return };
        options = ReadOptions { document: Some(document), ..ReadOptions::of(mapping) };
        // It could name a place outside the folder.
        options.mapping.labels.file = None;
    }
    let mut contents = txlens::internals::read::read(folder.path(), &options, None, &quiet);
    for round in 0.. {
        let Some(questions) = contents.as_ref().err().and_then(|error| error.downcast_ref::<Questions>())
        else {
            break;
        };
        assert!(round < MOST_ROUNDS, "the questions do not end: {questions}");
        questions.all.iter().for_each(|question| options.edits.extend(&question.choices[0].edits));
        contents = txlens::internals::read::read(folder.path(), &options, None, &quiet);
    }
    if let Ok(first) = contents {
        // The mapping that a reading settles must give the same rows again, also as it is printed.
        let printed = Document::new("printed.toml", first.mapping.to_toml().unwrap());
        options = options.settled(printed.mapping().unwrap());
        let again = txlens::internals::read::read(folder.path(), &options, None, &quiet).unwrap();
        assert!(first.data.ids.iter().eq(again.data.ids.iter()));
        contents = Ok(again);
    }
    match contents.and_then(|contents| txlens::internals::features::complete(contents, &options, &quiet)) {
        Ok(data) => {
            assert_eq!([data.labels.len(), data.graph.node_count()], [data.node_count(); 2]);
            assert_eq!(data.features.values.len(), data.node_count() * data.features.width());
            assert!(!data.features.values.iter().any(|value| value.is_infinite()));
        }
        Err(error) => {
            let message = format!("{error:#}");
            assert!(
                message.contains(&*folder.path().to_string_lossy())
                    || message.starts_with("--")
                    || message.contains(".csv")
                    || message.contains("transfers."),
                "no file in {message}"
            );
        }
    }
}
