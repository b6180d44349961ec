//! Data to open without naming it: what was opened before, and a synthetic ledger that keeps growing.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::progress::Progress;
use crate::read::ReadOptions;
use crate::read::demo::{self, LedgerFormat, Payments};
use crate::workspace::{DataSource, Workspace, home};

const DEMO_PAYMENTS: usize = 60_000;
/// The demo's payments come at this pace, far faster than its own clock says.
const PAYMENTS_A_CALL: usize = 6;

/// The latest first. Each has the time of its last use. Files that are gone and the demos are left out.
pub fn recent_data() -> Result<Vec<(DataSource, SystemTime)>> {
    let demo = home::demo_ledger()?.canonicalize().ok();
    let mut recent = Vec::new();
    for (workspace, settings) in crate::workspace::all_workspaces()? {
        let Some(name) = settings.data.as_ref().filter(|_| settings.data != demo) else { continue };
        let origin = settings.database().map(DataSource::Database).or_else(|| DataSource::resolve(name).ok());
        recent.extend(origin.zip(workspace.last_used()));
    }
    recent.sort_by_key(|(_, used)| std::cmp::Reverse(*used));
    recent.dedup_by(|a, b| a.0 == b.0);
    Ok(recent)
}

/// The data's own workspace, and the options that it remembers.
pub fn settings_for(origin: &DataSource) -> Result<(Workspace, ReadOptions)> {
    let workspace = Workspace::find(origin, None)?;
    let options = workspace.options(origin)?;
    Ok((workspace, options))
}

/// Appends unlabelled payments to the demo ledger. It goes on where it was left the last time.
pub struct GrowingDemo {
    pub folder: PathBuf,
    /// `None` while another explorer is the one that appends.
    file: Option<File>,
    payments: Payments,
}

impl GrowingDemo {
    pub fn open(progress: &Progress) -> Result<Self> {
        let folder = home::demo_ledger()?;
        let path = folder.join(LedgerFormat::Csv.file_name());
        let plain = Payments::new(DEMO_PAYMENTS, 0);
        if !path.exists() {
            demo::write_ledger(
                plain.clone().with_details(),
                DEMO_PAYMENTS,
                LedgerFormat::Csv,
                &folder,
                progress,
            )?;
        }
        let file = OpenOptions::new()
            .append(true)
            .open(&path)
            .with_context(|| format!("cannot open {}", path.display()))?;
        let file = file.try_lock().is_ok().then_some(file);
        let text = fs::read_to_string(&path)?;
        // A demo that txlens 0.3 began goes on with the columns that it has.
        let has_details = text.lines().next().is_some_and(|header| header.contains("device"));
        let mut payments = if has_details { plain.with_details() } else { plain };
        let written = text.lines().count().saturating_sub(1);
        payments.by_ref().take(written).for_each(drop);
        Ok(Self { folder, file, payments })
    }

    pub fn grow(&mut self) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let lines: String =
            self.payments.by_ref().take(PAYMENTS_A_CALL).map(|payment| payment.csv_line(false)).collect();
        Ok(file.write_all(lines.as_bytes())?)
    }
}
