//! The user's data directory.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::config::config;

pub fn root() -> Result<PathBuf> {
    config().home.clone().context("there is no home directory; set TXLENS_HOME")
}

pub fn fetched() -> Result<PathBuf> {
    Ok(root()?.join("fetched"))
}

/// Where the user keeps the mappings of further known exports.
pub fn exports() -> Result<PathBuf> {
    Ok(root()?.join("exports"))
}

/// Where the explorer keeps its growing demo ledger.
pub fn demo_ledger() -> Result<PathBuf> {
    Ok(root()?.join("demo-ledger"))
}
