//! Shows how far a test figure rests on a guessed label delay, by scoring the test rows again under a longer one.

use std::sync::Arc;

use anyhow::Result;

use super::examples::Examples;
use super::log::Reporter;
use super::metrics::Ranking;
use super::split::Split;
use crate::data::{Dataset, TimeSpan};
use crate::features::Inputs;
use crate::model::{Compute, Model};
use crate::workspace::run_files::LongerDelay;

const TIMES_AS_LONG: f64 = 4.0;

/// `model` has not learned from the test rows. `None` without any, and where a second pass over the ledger takes minutes.
#[tracing::instrument(name = "longer_delay", skip_all)]
pub fn measure(
    model: &Model,
    guess: TimeSpan,
    (data, split): (&Dataset, &Split),
    compute: Compute,
    log: &dyn Reporter,
) -> Result<Option<LongerDelay>> {
    if split.test.is_empty() || !data.has_links() || log.stop_requested() {
        return Ok(None);
    }
    log.working("Scoring the test rows under a longer label delay")?;
    let label_delay = TimeSpan { length: TIMES_AS_LONG * guess.length, ..guess };
    let mut spec = model.spec.clone();
    spec.delay_labels_by(Some(label_delay));
    // Streaming makes only the rows that are asked for.
    let make = if spec.is_local { Inputs::streamed } else { Inputs::new };
    let whole = || make(data, &spec, log.progress()).map(Arc::new);
    let examples = Examples::new(data, &spec, split, &split.test, whole, log.progress())?;
    let scores = model.score(&examples.inputs, &examples.nodes(&split.test), compute, log.progress())?;
    let ranking = Ranking::new(scores.into_iter().zip(split.test.iter().map(|&node| split.is_fraud(node))));
    Ok(ranking.auprc().map(|test_auprc| LongerDelay { label_delay, test_auprc }))
}
