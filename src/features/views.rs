//! Gives data that was just read its features and, if it is a ledger, its graph.

use std::borrow::Cow;

use anyhow::{Context, Result, bail};

use super::patterns::PatternFeature;
use super::{
    ENTITY_LINKS, FeatureSpec, RowMeaning, account_view, entities, history, side_columns, transfer_view,
};
use crate::data::{
    Attributes, ColumnSource, Dataset, Ledger, Note, NumberColumn, RowKind, Scored, Topic, TransferId,
};
use crate::graph::Adjacency;
use crate::progress::Progress;
use crate::read::{Contents, ReadOptions};

/// Builds a ledger's view, applies `--drop` to the features, and gives data without any features its degrees.
#[tracing::instrument(name = "build_view", skip_all)]
pub fn complete(contents: Contents, options: &ReadOptions, progress: &Progress) -> Result<Dataset> {
    let (mut data, mapping) = (contents.data, &options.mapping);
    add_view(&mut data, mapping.undirected, progress);
    for text in &mapping.entities {
        let ledger = data
            .ledger()
            .or(data.timed_rows())
            .with_context(|| format!("--entity {text:?} needs a ledger, or a table with times"))?;
        entities::parse(text, ledger)?;
    }
    let mut dropped = Vec::new();
    let mut kept = Vec::new();
    for (column, name) in data.features.names.iter().enumerate() {
        let category = match data.feature_source(column) {
            ColumnSource::Share { column, .. } => Some(format!("share_{column}")),
            source => source.category().map(str::to_owned),
        };
        match mapping.dropped_as(name, category.as_deref()) {
            Some(named) => dropped.push(named),
            None => kept.push(column),
        }
    }
    // A history feature is not among the data's columns, but can be left out of a model all the same.
    let is_history = |name: &String| {
        let is_pattern = data.ledger().is_some() && PatternFeature::NAMES.contains(&name.as_str());
        is_pattern
            || name == ENTITY_LINKS
            || data.timed_rows().is_some() && history::names_a_feature(&data, name)
    };
    if let Some(stray) =
        mapping.features.drop.iter().find(|name| !dropped.contains(name) && !is_history(name))
    {
        bail!(
            "--drop {stray:?}: the data has no such column (if it is remembered from an earlier command, --keep {stray:?} takes it back)"
        );
    } else if !mapping.dropped().is_empty() {
        data.notes
            .push(Note::fact("dropped", Vec::from_iter(mapping.dropped().into_iter().cloned()).join(", ")));
    }
    if kept.is_empty() {
        use_degrees(&mut data);
    } else if kept.len() < data.features.width() {
        data.keep_features(&kept);
    }
    data.notes.extend(side_columns::notice(&data, mapping));
    data.notes.sort_by_key(|note| (note.notice, note.topic != Topic::Layout));
    Ok(data)
}

/// The same view of a ledger that holds only these transfers, which ascend. Where transfers are the nodes,
/// they are numbered by their place in the list.
pub fn view_of_transfers(data: &Dataset, ledger: &Ledger, transfers: &[TransferId]) -> Dataset {
    let mut view = bare_selection(data, ledger, transfers);
    add_view(&mut view, data.graph.is_undirected(), &Progress::hidden());
    view
}

/// The nodes and labels of a ledger that holds only these transfers, without features or edges.
pub(super) fn bare_selection(data: &Dataset, ledger: &Ledger, transfers: &[TransferId]) -> Dataset {
    let labels = match data.row_kind() {
        RowKind::Transfer => {
            data.labels.select(&Vec::from_iter(transfers.iter().map(|transfer| transfer.node())))
        }
        _ => data.labels.clone(),
    };
    data.with_ledger(ledger.select(transfers), labels)
}

/// The data as a model with this spec was trained to see it.
pub(super) fn for_spec<'a>(data: &'a Dataset, spec: &FeatureSpec, progress: &Progress) -> Cow<'a, Dataset> {
    let differs = |ledger: &&Ledger| {
        spec.rows == RowMeaning::AsWritten && (ledger.stated_times.is_some() || ledger.has_negative_amounts())
    };
    let Some(ledger) = data.account_ledger().filter(differs) else { return Cow::Borrowed(data) };
    let ledger = ledger.by_stated_times().into_owned();
    let mut view = Dataset { scored: Scored::Accounts(ledger.clone()), ..data.clone() };
    account_view::add(&mut view, &ledger, data.graph.is_undirected(), progress);
    Cow::Owned(view)
}

fn add_view(data: &mut Dataset, undirected: bool, progress: &Progress) {
    match data.scored.clone() {
        Scored::Transfers(ledger) => transfer_view::add(data, &ledger, undirected),
        Scored::Accounts(ledger) => account_view::add(data, &ledger.as_moved(), undirected, progress),
        Scored::Transactions(_) | Scored::Rows(_) | Scored::Nodes(_) => {}
    }
}

fn use_degrees(data: &mut Dataset) {
    let degrees = |name: &str, side: &Adjacency| {
        NumberColumn::new(name, ColumnSource::Computed, data.nodes().map(|node| side.of(node).len() as f32))
    };
    let numbers =
        vec![degrees("senders", data.graph.incoming()), degrees("receivers", data.graph.outgoing())];
    data.set_attributes(Attributes::new(numbers, data.texts.clone()));
    data.notes.push(Note::notice(
        "features",
        "the data has none, so the numbers of senders and receivers are used instead",
    ));
}
