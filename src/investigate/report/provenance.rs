//! What a report was made from, so that a reader can check it.

use sha2::{Digest, Sha256};

use crate::investigate::Investigation;
use crate::read::files_under;
use crate::text::{counted, money, number};
use crate::train::metrics::Ranking;
use crate::workspace::verdicts::{author, timestamp};

/// Beyond these, checksums of the files would take long and fill pages.
const MOST_FILES: usize = 40;
const MOST_BYTES: u64 = 4_000_000_000;

pub fn checksums(investigation: &Investigation) -> Vec<(&'static str, String)> {
    let files =
        investigation.opened.origin.path().and_then(|path| files_under(path).ok()).unwrap_or_default();
    let bytes: u64 = files.iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum();
    let checksum = |file: &std::path::PathBuf| {
        let content = crate::array::Array::<u8>::of_file(&std::fs::File::open(file).ok()?).ok()?;
        let digits: String = Sha256::digest(&*content).iter().map(|byte| format!("{byte:02x}")).collect();
        Some(("SHA-256", format!("{digits}  {}", file.file_name()?.display())))
    };
    files.iter().filter(|_| files.len() <= MOST_FILES && bytes <= MOST_BYTES).filter_map(checksum).collect()
}

fn flagging(investigation: &Investigation) -> String {
    let (scoring, data) = (investigation.scoring(), investigation.data());
    let has_losses =
        scoring.are_probabilities() && data.transfer_ledger().is_some_and(|ledger| ledger.amounts.is_some());
    match investigation.policy().review_cost().filter(|_| has_losses) {
        Some(cost) => format!(
            "flags an expected loss above {}",
            money(cost, data.currency().map_or("", String::as_str))
        ),
        None => format!("flags from {} up", number(scoring.threshold.into())),
    }
}

pub fn provenance(investigation: &Investigation) -> Vec<(&'static str, String)> {
    let data = investigation.data();
    let scoring = investigation.scoring();

    let mut lines = vec![
        (
            "Data",
            format!(
                "{}: {}, {}",
                data.title(),
                counted(data.node_count(), data.row_kind().noun()),
                counted(data.graph.edge_count(), "edge")
            ),
        ),
        ("Data digest", format!("{:016x}", investigation.opened.digest)),
        (
            "Model",
            if scoring.has_model() {
                format!("{}; {}", scoring.name(), flagging(investigation))
            } else {
                "none".to_owned()
            },
        ),
    ];
    if let Some(run) = scoring.run()
        && let (Ok(outcome), Ok(held_out)) = (run.outcome(), run.held_out())
    {
        let test = Ranking::of(&held_out.test)
            .auprc()
            .map(|auprc| format!("; test AUPRC {auprc:.3}"))
            .unwrap_or_default();
        lines.push((
            "Trained",
            format!(
                "{}, seed {}; split {}{test}",
                run.start.time.format("%Y-%m-%d %H:%M UTC"),
                run.start.job.recipe.seed,
                outcome.describe_split()
            ),
        ));
    }
    lines.splice(2..2, checksums(investigation));
    let list = |list: &crate::investigate::signals::ListSummary| {
        format!(
            "{}: {} of {} from {}, dated {}; {}",
            list.name,
            counted(list.entries, "id"),
            list.kind.name().to_owned() + "s",
            list.source,
            list.date,
            if list.names == 0 {
                "no names were screened".to_owned()
            } else {
                format!("{} screened", counted(list.names, "name"))
            }
        )
    };
    lines.extend(investigation.signals.lists.lists.iter().map(|own| ("List", list(own))));
    lines.extend(scoring.looks_ahead.as_ref().map(|why| ("Looks ahead", why.clone())));
    lines.extend(data.notices().map(|note| ("Left out or assumed", note.to_string())));
    lines.push(written());
    lines
}

pub fn written() -> (&'static str, String) {
    ("Written", format!("{} by {}, with txlens {}", timestamp(), author(), env!("CARGO_PKG_VERSION")))
}
