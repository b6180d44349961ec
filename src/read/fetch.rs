//! Downloads the public data sets.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use sha2::{Digest, Sha256};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::source;
use crate::atomic_file::{self, Durability};
use crate::progress::Progress;

/// The pause before another try, by how many tries in a row have gained no byte. After one more, the download fails.
const RETRY_PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(4)];
const MOST_BYTES: u64 = 2_000_000_000;
/// A connection is taken up anew after this long, so that a silent one cannot hang for ever.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct PublicSet<'a> {
    pub name: &'a str,
    pub credit: &'a str,
    pub licence: &'a str,
    pub address: &'a str,
    pub files: &'a [Download<'a>],
}

pub struct Download<'a> {
    pub archive: &'a str,
    /// The file that is wanted from the archive, and its SHA-256.
    pub file: &'a str,
    pub sha256: &'a str,
}

/// Trying again would not help.
#[derive(Debug)]
struct NotFound;

impl std::fmt::Display for NotFound {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("the server answered 404 Not Found")
    }
}

pub const SETS: [PublicSet; 3] = [
    PublicSet {
        name: "elliptic",
        credit: "Elliptic's Bitcoin transactions (Weber et al., 2019)",
        licence: "CC BY-NC-ND 4.0: no commercial use",
        address: "https://data.pyg.org/datasets/elliptic",
        files: &[
            Download {
                archive: "elliptic_txs_features.csv.zip",
                file: "elliptic_txs_features.csv",
                sha256: "fd7f83573443c9e302e371d3f110e3b6224160f5d1ed8a287757936127800ff0",
            },
            Download {
                archive: "elliptic_txs_classes.csv.zip",
                file: "elliptic_txs_classes.csv",
                sha256: "93e2e7b2405c735ba752bf6ba06b947561deddd1f5a8fc91e46f6a4c0e439493",
            },
            Download {
                archive: "elliptic_txs_edgelist.csv.zip",
                file: "elliptic_txs_edgelist.csv",
                sha256: "a35053ba68a98e4382cae2ba65b9d9e36b23b6439e02dff084971b1b72a5156e",
            },
        ],
    },
    PublicSet {
        name: "yelpchi",
        credit: "Yelp reviews of Chicago hotels and restaurants (Rayana and Akoglu; graph by Dou et al., 2020)",
        licence: "none stated",
        address: "https://data.dgl.ai/dataset",
        files: &[Download {
            archive: "FraudYelp.zip",
            file: "YelpChi.mat",
            sha256: "fedb35a8fa539b27866244d3515a47a76b20080cdacb33112da3458fd2487b42",
        }],
    },
    PublicSet {
        name: "amazon",
        credit: "Amazon reviewers (McAuley and Leskovec; graph by Dou et al., 2020)",
        licence: "none stated",
        address: "https://data.dgl.ai/dataset",
        files: &[Download {
            archive: "FraudAmazon.zip",
            file: "Amazon.mat",
            sha256: "4b7e3f9cccc62b736792707393ccd74332a1a0592dba128ac6b2989bf1ee9d63",
        }],
    },
];

/// Fetches a set into `home/NAME`, which appears only once all its files are verified.
/// Until then the work lies in `home/.NAME.part`, where another call takes it up.
pub fn fetch(set: &PublicSet, home: &Path, progress: &Progress) -> Result<()> {
    let finished = home.join(set.name);
    let staging = home.join(format!(".{}.part", set.name));
    let intact = |folder: &Path, wanted: &Download| {
        fs::read(folder.join(wanted.file)).is_ok_and(|bytes| sha256(&bytes) == wanted.sha256)
    };
    if set.files.iter().all(|wanted| intact(&finished, wanted)) {
        return Ok(());
    }
    fs::create_dir_all(&staging).with_context(|| format!("cannot create {}", staging.display()))?;
    let lock = File::open(&staging)?;
    ensure!(lock.try_lock().is_ok(), "another `txlens fetch {}` is running", set.name);
    for wanted in set.files.iter().filter(|wanted| !intact(&staging, wanted)) {
        let url = format!("{}/{}", set.address.trim_end_matches('/'), wanted.archive);
        let archive = staging.join(wanted.archive);
        download(&url, &archive, progress).map_err(|error| {
            let remedy = if error.is::<NotFound>() {
                "--mirror must name a folder that holds this file"
            } else {
                "run the command again to resume"
            };
            anyhow!("cannot download {url} ({error:#}); {remedy}")
        })?;
        progress.stage(format!("Verifying {}", wanted.file), 1);
        let extracted = extract(&archive, wanted, &staging);
        fs::remove_file(&archive)?;
        extracted.with_context(|| format!("the download from {url} failed verification and was discarded (try again, or name another source with --mirror)"))?;
    }
    if finished.exists() {
        for wanted in set.files {
            fs::rename(staging.join(wanted.file), finished.join(wanted.file))?;
        }
        return Ok(fs::remove_dir_all(&staging)?);
    }
    Ok(fs::rename(&staging, &finished)?)
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn extract(archive: &Path, wanted: &Download, folder: &Path) -> Result<()> {
    let inside = source::find(archive)?.into_iter().find(|source| source.file_name() == wanted.file);
    let bytes = inside.with_context(|| format!("it holds no {}", wanted.file))?.bytes()?;
    let found = sha256(&bytes);
    ensure!(
        found == wanted.sha256,
        "the checksum of {} is {found} instead of {}",
        wanted.file,
        wanted.sha256
    );
    atomic_file::write(&folder.join(wanted.file), Durability::Durably, |out| Ok(out.write_all(&bytes)?))
}

fn download(url: &str, path: &Path, progress: &Progress) -> Result<()> {
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    let mut farthest = file.metadata()?.len();
    let mut failures = 0;
    loop {
        let Err(error) = continue_download(url, &mut file, progress) else { return Ok(()) };
        let reached = file.metadata()?.len();
        failures = if reached > farthest { 0 } else { failures + 1 };
        farthest = farthest.max(reached);
        if failures == RETRY_PAUSES.len() || error.is::<NotFound>() {
            return Err(error);
        }
        progress.say(format!("{error:#}; trying again"));
        std::thread::sleep(RETRY_PAUSES[failures]);
    }
}

fn continue_download(url: &str, file: &mut File, progress: &Progress) -> Result<()> {
    let mut have = file.metadata()?.len();
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, which public files with a checksum do not need"
    )]
    let provider = rustls::crypto::ring::default_provider();
    // The system's certificates, or those in SSL_CERT_FILE, since many offices have an authority of their own.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .build();
    let agent =
        Agent::config_builder().tls_config(tls).http_status_as_error(false).timeout_global(Some(PATIENCE));
    let request = agent.build().new_agent().get(url);
    let response =
        request.header("Range", format!("bytes={have}-")).header("Accept-Encoding", "identity").call()?;
    match response.status().as_u16() {
        // The server ignored the range and sends everything.
        200 => {
            file.set_len(0)?;
            have = 0;
        }
        206 => {}
        // Nothing lies past what we have.
        416 if have > 0 => return Ok(()),
        404 => bail!(NotFound),
        _ => bail!("the server answered {}", response.status()),
    }
    let total = have + response.body().content_length().unwrap_or(0);
    progress.stage(format!("Downloading {url}"), total);
    progress.advance(have);
    let mut body = response.into_body().into_reader().take(MOST_BYTES.saturating_sub(have));
    while io::copy(&mut (&mut body).take(1 << 16), file).inspect(|&bytes| progress.advance(bytes))? > 0 {}
    Ok(file.flush()?)
}
