//! The log that `TXLENS_LOG` asks for: each step with its duration, and no value from the data.

use std::fs::OpenOptions;
use std::sync::Arc;

use anyhow::{Context, Result};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

/// The file is appended to, so that the explorer and its trainer can share one.
pub fn start() -> Result<()> {
    let Some(path) = std::env::var_os("TXLENS_LOG").filter(|path| !path.is_empty()) else { return Ok(()) };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    let file =
        file.with_context(|| format!("cannot write the log {} that TXLENS_LOG names", path.display()))?;
    let lines = tracing_subscriber::fmt::layer().with_writer(Arc::new(file)).with_span_events(FmtSpan::CLOSE);
    // Other crates' spans may hold a query or a password.
    let only_ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    tracing_subscriber::registry().with(lines.with_ansi(false)).with(only_ours).try_init()?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), process = std::process::id(), "started");
    Ok(())
}
