//! The readers' tests, and the files and helpers that they share.

mod changing;
mod damaged;
mod databases;
mod exports;
mod known;
mod layouts;
mod ledgers;
mod mappings;
mod published;
mod saved;
mod side_tables;
mod statements;
mod verdicts;

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use txlens::internals::data::Dataset;
use txlens::internals::progress::Progress;
use txlens::internals::read::ReadOptions;
use zip::write::SimpleFileOptions;

use crate::support::{Sandbox, project};

pub const LEDGER: &str = "sender,receiver,amount,date\n\
    Müller,007,1250.5,2024-03-25 14:05\n007,7,1200,2024-03-25 16:05\n7,Müller,12.75,2024-04-02 18:00\n\
    007,7,1200,2024-04-13 08:15\n7,7,5,2024-04-20 11:45\n";

fn read(sandbox: &Sandbox, path: &str) -> anyhow::Result<Dataset> {
    let options = ReadOptions::default();
    let quiet = Progress::hidden();
    txlens::internals::features::complete(
        txlens::internals::read::read(&sandbox.path(path), &options, None, &quiet)?,
        &options,
        &quiet,
    )
}

fn read_files(files: &[(&str, &[u8])]) -> anyhow::Result<Dataset> {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, content)| sandbox.write(&format!("data/{name}"), content));
    read(&sandbox, "data")
}

fn error_of(files: &[(&str, &[u8])]) -> String {
    format!("{:#}", read_files(files).unwrap_err())
}

fn feature(data: &Dataset, id: &str, name: &str) -> f32 {
    data.features.row(data.find(id).unwrap().index())[data.features.position(name).unwrap()]
}

fn notes(data: &Dataset) -> String {
    data.notes.iter().map(|note| format!("{}: {}\n", note.topic.name(), note.text)).collect()
}

/// All that matters of a data set, in a form that can be compared.
fn essence(data: &Dataset) -> String {
    format!(
        "{:?}",
        (
            data.ids.iter().collect::<Vec<_>>(),
            &data.labels,
            &data.features.values,
            &data.graph.outgoing(),
            &data.timeline
        )
    )
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut packer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        packer.start_file(*name, SimpleFileOptions::default()).unwrap();
        packer.write_all(content).unwrap();
    }
    packer.finish().unwrap().into_inner()
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(project("tests/fixtures/readers").join(name)).unwrap()
}

const ELLIPTIC: [(&str, &[u8]); 3] = [
    ("elliptic_txs_features.csv", b"11,1,0.5,-1.25,3\n22,1,1.5,2.5,4\n33,2,2.5,3.5,5\n"),
    ("elliptic_txs_classes.csv", b"txId,class\n33,1\n11,2\n22,unknown\n"),
    ("elliptic_txs_edgelist.csv", b"txId1,txId2\n11,22\n"),
];
