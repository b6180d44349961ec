//! Gives opened data the scores that were asked for.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::{alerts, signals};
use crate::data::{Label, Note};
use crate::features::{FeatureSpec, LabelTiming, check_fit};
use crate::investigate::cases::Cases;
use crate::investigate::{Investigation, Scoring, VerdictIndex};
use crate::model::{Compute, Model, ModelContainer};
use crate::progress::Progress;
use crate::read::{Mapping, ReadOptions};
use crate::train::{ModelSource, Scorer};
use crate::workspace::verdicts::author;
use crate::workspace::{ClusterResults, DataSource, Opened};

/// In days: the longest window of a feature, and the history below which a ledger is much too short for it.
const LONGEST_WINDOW: u32 = 30;
const LEAST_HISTORY: f64 = 15.0;

/// Which scores the user has asked for.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ScoreRequest {
    /// Those of the model in use, or a ranking by patterns or subscores where there is none.
    #[default]
    InUse,
    Run(u32),
    Exported(PathBuf),
    Outside(PathBuf),
    /// For work that needs no scores, and should not wait for them.
    Nothing,
}

/// What to do for scores while there is no model.
#[derive(Clone, Copy, PartialEq)]
pub enum ScoreFallback {
    /// By patterns or by subscores.
    Rank,
    /// Leave them out if there are labels to train on, since a model will come sooner than the subscores are needed.
    AwaitModel,
}

/// An exported model brings the mapping of its own data to data that has none yet, so a day's file needs no
/// answers and no column of labels.
/// Gives that model's spec, if it has lent its mapping.
pub fn lend_mapping(
    request: &ScoreRequest,
    origin: &DataSource,
    options: &mut ReadOptions,
) -> Result<Option<FeatureSpec>> {
    let exported = if let ScoreRequest::Exported(path) = request { Some(path.clone()) } else { None };
    let Some(path) = exported.or_else(|| Some(origin.cluster_results()?.model)) else { return Ok(None) };
    let model = Model::load(&path)?;
    options.transient.scores_transfers = model.spec.links.is_some();
    if !options.mapping.tables.is_empty() || model.mapping == Mapping::default() {
        return Ok(None);
    }
    model.lend_mapping(options);
    Ok(Some(model.spec))
}

/// To be called before the reading is remembered, so that data of another kind does not keep a model's mapping.
pub fn check_lent_mapping(opened: &mut Opened, lender: Option<FeatureSpec>) -> Result<()> {
    let Some(spec) = lender.filter(|_| opened.origin.cluster_results().is_none()) else { return Ok(()) };
    check_fit(&opened.data, &spec)?;
    let text = "roles, dates and numbers are read as in the data that the model was trained on; --forget reads them anew";
    opened.data.notes.push(Note::notice("mapping", text));
    Ok(())
}

/// The same data, with the columns that `--drop` has left out if the run that is asked for has learned from them.
pub fn with_columns_of_model(opened: Opened, request: &ScoreRequest, progress: &Progress) -> Result<Opened> {
    let mapping = opened.options.mapping.without_drops();
    let run = match request {
        _ if mapping == opened.options.mapping => None,
        ScoreRequest::InUse => opened.run_in_use().ok().flatten(),
        ScoreRequest::Run(id) => opened.workspace.run(*id).ok(),
        _ => None,
    };
    let model = run.and_then(|run| run.model().ok());
    let Some(model) = model.filter(|model| check_fit(&opened.data, &model.spec).is_err()) else {
        return Ok(opened);
    };
    let mut options = ReadOptions { mapping, ..opened.options.clone() };
    options.transient.withheld = opened.options.mapping.dropped().into_iter().cloned().collect();
    let wider = opened.workspace.clone().read(opened.origin.clone(), options, progress).ok();
    Ok(wider.filter(|wider| check_fit(&wider.data, &model.spec).is_ok()).unwrap_or(opened))
}

/// A notice if an exported model is to score a ledger that is much shorter than the history that it has learned from.
fn lack_of_history(opened: &Opened, scoring: &Scoring) -> Option<Note> {
    let scorer = scoring.scorer().filter(|scorer| matches!(scorer.source, ModelSource::File(_)))?;
    let LabelTiming::Delayed { day, .. } = scorer.model().ok()?.spec.label_timing else { return None };
    let (first, latest) = opened.data.transfer_ledger()?.period()?;
    let days = (latest - first) / day;
    let text = format!(
        "these transfers span {days:.1} days, and the model looks back over {LONGEST_WINDOW} and more, so it may miss fraud; \
         put the file in the ledger's folder, and score that"
    );
    (days < LEAST_HISTORY).then(|| Note::notice("history", text))
}

/// `None` if no model was asked for, or the one in use and there is none.
pub(super) fn model_source(opened: &Opened, request: &ScoreRequest) -> Result<Option<ModelSource>> {
    Ok(match request {
        ScoreRequest::Exported(path) => Some(ModelSource::File(path.clone())),
        ScoreRequest::Run(id) => Some(ModelSource::Run(opened.workspace.run(*id)?)),
        ScoreRequest::InUse => {
            let from_cluster = || {
                let ClusterResults { model, scores } = opened.origin.cluster_results()?;
                Some(ModelSource::Cluster { model, scores })
            };
            opened.run_in_use()?.map(ModelSource::Run).or_else(from_cluster)
        }
        ScoreRequest::Outside(_) | ScoreRequest::Nothing => None,
    })
}

/// `None` if the model in use was asked for and there is none. Also gives the notices about the scores.
pub fn scoring_for(
    opened: &Opened,
    verdict_index: &VerdictIndex,
    request: &ScoreRequest,
    compute: Compute,
    progress: &Progress,
) -> Result<Option<(Scoring, Vec<Note>)>> {
    if let ScoreRequest::Outside(path) = request {
        return Scoring::of_outside(opened, path).map(Some);
    }
    let Some(source) = model_source(opened, request)? else { return Ok(None) };
    let scoring = Scoring::of_model(opened, Scorer::new(source)?, &verdict_index.history, compute, progress)?;
    let looks_ahead = scoring
        .looks_ahead
        .iter()
        .map(|why| Note::notice("model", format!("{} looks ahead: {why}", scoring.name())));
    let ranks = scoring.caveat().map(|caveat| Note::notice("model", format!("rows are {caveat}")));
    let notes = looks_ahead.chain(ranks).chain(lack_of_history(opened, &scoring)).collect();
    Ok(Some((scoring, notes)))
}

/// The data with its scores, verdicts and alerts, and the notices about the scores.
#[tracing::instrument(name = "investigate", skip_all)]
pub fn investigate(
    opened: Opened,
    request: &ScoreRequest,
    fallback: ScoreFallback,
    compute: Compute,
    progress: &Progress,
) -> Result<(Investigation, Vec<Note>)> {
    let opened = with_columns_of_model(opened, request, progress)?;
    let verdict_index = VerdictIndex::new(&opened)?;
    let (found, mut notes) = match scoring_for(&opened, &verdict_index, request, compute, progress) {
        Ok(Some((scoring, notes))) => (Some(scoring), notes),
        Ok(None) => (None, Vec::new()),
        // A run that is damaged, or no longer fits the data, must not lock the user out of their verdicts.
        Err(error) if *request == ScoreRequest::InUse => {
            (None, vec![Note::notice("model", format!("{error:#}"))])
        }
        Err(error) => return Err(error),
    };
    let scoring = found.unwrap_or_else(|| Scoring::awaited(opened.data.node_count()));
    let mut investigation = Investigation::new(Arc::new(opened), scoring, Arc::new(verdict_index), compute);
    signals::load(&mut investigation, progress)?;
    investigation.cases = Arc::new(Cases::read(&investigation.opened)?);
    let wants_ranking = match fallback {
        ScoreFallback::Rank => true,
        ScoreFallback::AwaitModel => !can_train(&investigation),
    };
    if !investigation.scoring().has_model() && wants_ranking && *request != ScoreRequest::Nothing {
        signals::rank_without_model(&mut investigation, progress)?;
    }
    signals::apply_rules(&mut investigation)?;
    let broken =
        investigation.signals.rules.iter().filter_map(|rule| Some((&rule.name, rule.filter.as_ref().err()?)));
    notes.extend(
        broken.map(|(name, cause)| Note::notice("rule", format!("{name:?} raises no alerts, since {cause}"))),
    );
    investigation.keeps_alerts =
        *request == ScoreRequest::InUse && investigation.opened.options.transient.as_of.is_none();
    if investigation.keeps_alerts {
        investigation.last_seen_alert =
            investigation.opened.workspace.last_visit(&author())?.and_then(|visit| visit.last_alert);
        alerts::load(&mut investigation)?;
    }
    Ok((investigation, notes))
}

/// Whether labels and verdicts give at least two rows of each class.
pub fn can_train(investigation: &Investigation) -> bool {
    let has_two = |class: Label| {
        investigation
            .data()
            .nodes()
            .filter(|&node| investigation.label_for_models(node) == class)
            .nth(1)
            .is_some()
    };
    has_two(Label::FRAUD) && has_two(Label::HONEST)
}
