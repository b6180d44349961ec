//! Settles, before a run begins, which labels and verdicts it learns from and is measured on.

use anyhow::{Result, ensure};
use twox_hash::XxHash3_64;

use super::split::{Split, is_learnable};
use super::{plan, spec, unlike};
use crate::data::{Dataset, Label, LabelEvent};
use crate::memory;
use crate::model::Compute;
use crate::text::count;
use crate::workspace::Opened;
use crate::workspace::run_files::{Job, SizePlan, SplitChoice};
use crate::workspace::verdicts::VerdictEntry;

/// Where the data's own labels are too few to split, this share of all labels validates, and none tests.
const VERDICT_SHARES: [f64; 2] = [0.25, 0.0];

/// What training trees takes at the least, with the mapped files.
const BYTES_FOR_ANY_LEDGER: usize = 300_000_000;
const BYTES_FOR_A_TRANSFER: usize = 120;
/// The sample that is learned from grows with a small ledger, and then no more.
const BYTES_FOR_A_SAMPLED_ROW: usize = 1000;
const BYTES_FOR_THE_SAMPLE: usize = 400_000_000;

/// A job that has passed every check that needs no training.
pub struct PreparedJob {
    /// To be saved with the run.
    pub plan: SizePlan,
    pub(super) compute: Compute,
    /// With the verdicts among its labels.
    pub(super) data: Dataset,
    /// With all verdicts in training.
    pub(super) split: Split,
    /// Without the verdicts that concern the test or came after it began. The figures come from a fit to this.
    pub(super) measured: Split,
    /// Of all that the figures depend on, verdicts aside.
    pub(super) digest: u64,
    pub(super) verdicts: usize,
    /// Whether the held-out rows are verdicts, since the data has too few labels of its own.
    pub(super) is_of_verdicts: bool,
    pub(super) history: Vec<VerdictEntry>,
}

/// `stored_plan` is that of a run which is resumed.
#[tracing::instrument(name = "split", skip_all)]
pub fn prepare(opened: &Opened, job: &Job, stored_plan: Option<SizePlan>) -> Result<PreparedJob> {
    let mut compute = Compute::new(job.device, job.memory)?;
    if spec::is_auto_on_histories(&opened.data, &job.recipe) {
        // It has no network there, and starting CUDA would take as long as the fit.
        compute = compute.on_cpu();
    }
    if let Some((ledger, most)) = opened.data.transfer_ledger().zip(job.memory) {
        let needed = BYTES_FOR_ANY_LEDGER
            + (ledger.transfer_count() * BYTES_FOR_A_SAMPLED_ROW).min(BYTES_FOR_THE_SAMPLE)
            + ledger.transfer_count() * BYTES_FOR_A_TRANSFER;
        ensure!(
            needed <= most,
            "training on {} transfers needs about {}, which is more than --memory allows; give it at least that much",
            count(ledger.transfer_count()),
            memory::show(needed)
        );
    }
    let history = if job.ignore_verdicts { Vec::new() } else { opened.verdict_history()? };
    let data = Dataset { labels: opened.labels_with(&history), ..opened.data.clone() };
    let mut verdicts = data.labels.standing_verdicts();
    verdicts.retain(|verdict| is_learnable(&data, verdict.node));

    let plain = Split::new(&data, &job.split, job.recipe.seed, &opened.options)?;
    let mut split = plain.with_verdicts(&verdicts);
    let is_of_verdicts = !verdicts.is_empty() && job.split == SplitChoice::Default && plain.check().is_err();
    let measured = if is_of_verdicts {
        if unlike::corrects_label_bias(job.recipe.model)
            && !spec::of_signs(&data, &opened.options).signs.is_empty()
        {
            add_stand_ins_for_honest(&mut split.labels);
        }
        split = Split {
            dates: split.dates,
            timeline: split.timeline,
            ..Split::random(split.labels, VERDICT_SHARES, job.recipe.seed)
        };
        split.notices.push("the data's own labels are too few to split, so there is no test part".to_owned());
        split.clone()
    } else if plain.test.is_empty() {
        split.clone()
    } else {
        let past = plain.up_to_latest(plain.train.iter().chain(&plain.val));
        let test_start = plain.test_start(&data);
        let is_harmless = |verdict: &&LabelEvent| {
            let is_in_time = test_start.is_none_or(|start| verdict.time <= start);
            is_in_time
                && past.binary_search(&verdict.node).is_ok()
                && plain.test.binary_search(&verdict.node).is_err()
        };
        plain.with_verdicts(&Vec::from_iter(verdicts.iter().filter(is_harmless).copied()))
    };
    measured.check()?;
    split.check()?;

    let parts = if is_of_verdicts { &split } else { &plain };
    let mapping = &opened.options.mapping;
    let uses = Vec::from_iter(mapping.tables.iter().map(|table| &table.columns));
    let choices = format!("{:?}", (uses, &mapping.features, &mapping.entities, &data.changing_columns));
    let ingredients = [
        bytemuck::cast_slice(&parts.labels),
        bytemuck::cast_slice(&parts.train),
        bytemuck::cast_slice(&parts.val),
        bytemuck::cast_slice(&parts.test),
        choices.as_bytes(),
    ];
    let digest =
        ingredients.into_iter().fold(opened.digest ^ data.labels.digest(), XxHash3_64::oneshot_with_seed);
    let plan = stored_plan.unwrap_or_else(|| plan::make(&data, job, compute));
    Ok(PreparedJob {
        plan,
        compute: compute.with_capacity(plan.capacity),
        data,
        split,
        measured,
        digest,
        verdicts: verdicts.len(),
        is_of_verdicts,
        history,
    })
}

/// The top of a good ranking is all fraud. The model then takes the unlabelled rows for honest anyway, so two of them
/// can stand for that class in the split.
fn add_stand_ins_for_honest(labels: &mut [Label]) {
    let lacking = 2usize.saturating_sub(labels.iter().filter(|&&label| label == Label::HONEST).count());
    let middle = labels.len() / 2;
    let unlabelled = labels[middle..].iter_mut().filter(|label| !label.is_known());
    unlabelled.take(lacking).for_each(|label| *label = Label::HONEST);
}
