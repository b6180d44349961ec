//! Raises an alert for each open row that has none yet, and stores each alert's changes of state.

use std::sync::Arc;

use anyhow::{Result, ensure};
use hashbrown::HashMap;
use rand::seq::IndexedRandom;

use super::serving::Answer;
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::alerts::fingerprint;
use crate::investigate::missed::unreviewed;
use crate::text::{count, counted};
use crate::workspace::alerts::{Alert, AlertEvent, AlertNews, AlertState};
use crate::workspace::causes::{Cause, CauseKind, Causes};
use crate::workspace::verdicts::Verdict;

/// Served payments lie among so many of the latest.
const MOST_SEARCHED: usize = 500_000;

/// Takes in what anyone has stored since the last call.
pub(super) fn load(investigation: &mut Investigation) -> Result<()> {
    let news = investigation.opened.workspace.alerts_after(investigation.alerts.cursor)?;
    take_in(investigation, news, None);
    if !investigation.alerts.found_keys.is_empty() {
        investigation.opened.workspace.store()?.set_alert_keys(&investigation.alerts.found_keys)?;
        Arc::make_mut(&mut investigation.alerts).found_keys.clear();
    }
    Ok(())
}

fn take_in(investigation: &mut Investigation, news: AlertNews, nodes: Option<&[Node]>) {
    if !news.alerts.is_empty() || !news.events.is_empty() {
        Arc::make_mut(&mut investigation.alerts).take_in(&investigation.opened.data, news, nodes);
    }
}

/// A threshold on trial, or a model that is no longer in use, raises alerts only for one who `acts_on_own_scores`.
/// An explorer's would otherwise take the place of those that last.
pub(super) fn raise(investigation: &mut Investigation, acts_on_own_scores: bool) -> Result<()> {
    load(investigation)?;
    let lacks_alert = |investigation: &Investigation, node: Node| {
        investigation.can_raise(node) && investigation.alert(node).is_none() && investigation.is_open(node)
    };
    let mut due = investigation.flagged_or_raised();
    due.retain(|&node| lacks_alert(investigation, node));
    let in_use = investigation.opened.workspace.run_in_use()?.map(|run| run.id);
    let has_model_in_use = investigation.scoring().run_id() == in_use;
    let is_usual = investigation.has_usual_policy() && has_model_in_use;
    due.retain(|&node| {
        is_usual || acts_on_own_scores || (has_model_in_use && investigation.signals.raises(node))
    });
    let time = chrono::Utc::now().timestamp();
    // A trial threshold or model must not change what others see of an alert.
    let events = |investigation: &Investigation| {
        if is_usual { changes_of_state(investigation, time) } else { Vec::new() }
    };
    if due.is_empty() && events(investigation).is_empty() {
        return Ok(());
    }
    let stored =
        investigation.opened.workspace.store()?.update_alerts(investigation.alerts.cursor, |by_others| {
            take_in(investigation, by_others, None);
            due.retain(|&node| lacks_alert(investigation, node));
            let scoring = investigation.scoring();
            let alert = |&node: &Node| Alert {
                is_kept: (is_usual && scoring.is_final() && scoring.is_flagged(node))
                    || investigation.signals.is_raised_by_pattern(node),
                ..new_alert(investigation, node, time)
            };
            (due.iter().map(alert).collect(), events(investigation))
        })?;
    take_in(investigation, stored, Some(&due));
    Ok(())
}

/// Gives an alert to each payment that the server has held, and that the scores or rules which have come since do not raise.
pub(super) fn raise_answered(investigation: &mut Investigation, answers: Vec<Answer>) -> Result<()> {
    let data = investigation.data();
    let mut waiting =
        HashMap::<String, Answer>::from_iter(answers.into_iter().map(|own| (own.id.clone(), own)));
    let mut due = Vec::new();
    for node in data.nodes().rev().take(MOST_SEARCHED) {
        if waiting.is_empty() {
            break;
        }
        due.extend(waiting.remove(data.id(node)).map(|answer| (node, answer)));
    }
    due.retain(|(node, _)| investigation.alerts.of(*node).is_empty());
    if !due.is_empty() {
        let time = chrono::Utc::now().timestamp();
        let store = investigation.opened.workspace.store()?;
        let stored = store.update_alerts(investigation.alerts.cursor, |by_others| {
            take_in(investigation, by_others, None);
            due.retain(|(node, _)| investigation.alerts.of(*node).is_empty());
            let alert = |(node, answer): &(Node, Answer)| {
                let own = new_alert(investigation, *node, time);
                let run = answer.run.as_ref().and_then(|run| run.parse().ok());
                let model = run.filter(|_| run != own.run).map_or(own.model, |run| format!("run {run}"));
                let raised_by = Causes::from_text(&answer.raised_by);
                let is_kept = raised_by.iter().any(|cause| cause.kind == CauseKind::Model);
                Alert { score: answer.score, model, run, raised_by, is_kept, ..own }
            };
            (due.iter().map(alert).collect(), Vec::new())
        })?;
        take_in(investigation, stored, Some(&Vec::from_iter(due.iter().map(|(node, _)| *node))));
    }
    Ok(())
}

fn new_alert(investigation: &Investigation, node: Node, time: i64) -> Alert {
    let scoring = investigation.scoring();
    Alert {
        number: 0,
        id: investigation.data().id(node).to_owned(),
        key: investigation.data().key(node),
        fingerprint: fingerprint(investigation.data(), node),
        cleared_at: investigation.cleared_at(node),
        time,
        score: scoring.score(node),
        model: scoring.name(),
        run: scoring.run_id(),
        raised_by: investigation.raised_by(node).clone(),
        rules: investigation.rules_raising(node),
        is_kept: true,
    }
}

/// Raises alerts on so many random rows that nothing else raises, or on all if there are fewer. Says what was done.
pub fn draw_sample(investigation: &mut Investigation, size: usize) -> Result<String> {
    ensure!(
        investigation.keeps_alerts,
        "a sample goes into today's queue, so it needs the model in use and no --as-of"
    );
    let rows = unreviewed(investigation);
    let noun = investigation.data().row_kind().noun();
    ensure!(
        !rows.is_empty(),
        "there is nothing to sample, since each {noun} is flagged, labelled or judged, or has no score"
    );
    let drawn = Vec::from_iter(rows.sample(&mut rand::rng(), size).copied());
    let time = chrono::Utc::now().timestamp();
    let raised_by = Causes::new(vec![Cause::new(CauseKind::Sample, "")]);
    let stored =
        investigation.opened.workspace.store()?.update_alerts(investigation.alerts.cursor, |by_others| {
            take_in(investigation, by_others, None);
            let alert =
                |&node: &Node| Alert { raised_by: raised_by.clone(), ..new_alert(investigation, node, time) };
            (drawn.iter().map(alert).collect(), Vec::new())
        })?;
    take_in(investigation, stored, Some(&drawn));
    Ok(format!(
        "Put {} of the {} without an alert into the queue; the filter `raised_by = sample` lists them",
        count(drawn.len()),
        counted(rows.len(), noun)
    ))
}

fn changes_of_state(investigation: &Investigation, time: i64) -> Vec<AlertEvent> {
    let alerts = &investigation.alerts;
    let on_rows = alerts.nodes().flat_map(|node| {
        alerts.of(node).iter().map(move |alert| (alert, state_of(investigation, node, alert)))
    });
    let without_rows = alerts.unmatched().iter().map(|alert| (alert, AlertState::Gone));
    let changed = on_rows.chain(without_rows).filter(|(alert, state)| alerts.state(alert) != *state);
    let mut events =
        Vec::from_iter(changed.map(|(alert, state)| AlertEvent { alert: alert.number, time, state }));
    events.sort_by_key(|event| event.alert);
    events
}

fn state_of(investigation: &Investigation, node: Node, alert: &Alert) -> AlertState {
    let is_current = investigation.alert(node).is_some_and(|current| current.number == alert.number);
    if is_current && investigation.is_open(node) {
        AlertState::Open
    } else if is_current && investigation.snoozed_until(node).is_some() {
        AlertState::Snoozed
    } else if (!is_current && !investigation.is_from_before_listing(node, alert))
        || investigation.verdict_index.verdict(node) != Verdict::None
    {
        AlertState::Judged
    } else if investigation.is_settled_by_label(node) {
        AlertState::Labelled
    } else {
        AlertState::Lapsed
    }
}
