//! The reasons that need no model: a list, a rule, a pattern, or subscores that rank high.

use super::Ground;
use crate::data::{AccountId, Entity, Ledger, TransferId};
use crate::features::patterns::{Finding, PatternKind};
use crate::features::sentences::{Vocabulary, how_many, listed};
use crate::graph::Node;
use crate::graph::subscores::Subscore;
use crate::investigate::entities::entity_named;
use crate::investigate::signals::{ListHit, NameHit, RuleHits};
use crate::investigate::{Column, Investigation, ScoreSource};
use crate::text::{amount, count, counted};
use crate::workspace::causes::CauseKind;
use crate::workspace::screening::Decision;

/// An account may have named any number of listed entities.
const MOST_LISTED: usize = 5;

pub fn grounds(investigation: &Investigation, node: Node) -> Vec<Ground> {
    let signals = &investigation.signals;
    let words = investigation.vocabulary();
    let mut listings = of_lists(investigation, node, &words);
    let is_judged = investigation.verdict_index.entry(node).is_some();
    let names = signals.lists.names.of(investigation.data(), node).into_iter();
    listings.extend(names.filter(|hit| is_judged || !hit.is_cleared).take(MOST_LISTED).map(of_name));
    if let Some(first) = listings.first_mut().filter(|_| investigation.is_listed_since_verdict(node)) {
        first.push_str(" Its verdict was given before it was listed, and does not answer this.");
    }
    let mut sentences = Vec::from_iter(listings.into_iter().map(|text| (CauseKind::List, text)));
    let met = signals.rules.iter().filter(|rule| rule.action != Decision::Allow && rule.has(node));
    sentences.extend(met.map(|rule| (CauseKind::Rule, of_rule(investigation, node, rule))));
    sentences.extend(of_pattern(investigation, node).map(|text| (CauseKind::Pattern, text)));

    // A Bitcoin transaction is raised by its addresses, and a kept alert by what held at the time.
    for cause in investigation.raised_by(node).iter() {
        let is_told = sentences.iter().any(|(kind, _)| *kind == cause.kind);
        let text = match cause.kind {
            _ if is_told => continue,
            CauseKind::List if signals.is_listed(node) => {
                format!("One of its addresses is on the list \"{}\".", cause.name)
            }
            CauseKind::List | CauseKind::Rule | CauseKind::Pattern => {
                format!("Its alert was raised by the {cause}, which no longer applies to it.")
            }
            CauseKind::Sample => {
                "It was drawn at random from the rows without an alert, to learn how much fraud is missed."
                    .to_owned()
            }
            _ => continue,
        };
        sentences.push((cause.kind, text));
    }
    if matches!(investigation.scoring().source, ScoreSource::Subscores) {
        sentences
            .extend(of_subscores(investigation, node).into_iter().map(|text| (CauseKind::Subscores, text)));
    }
    let ground = |(source, sentence)| Ground { sentence, source, effect: None, features: Vec::new() };
    sentences.into_iter().map(ground).collect()
}

fn of_lists(investigation: &Investigation, node: Node, words: &Vocabulary) -> Vec<String> {
    let data = investigation.data();
    let sentence = |subject: String, id: &str, hit: &ListHit| {
        let lists = Vec::from_iter(hit.risk_lists.iter().map(|list| format!("\"{list}\"")));
        let noun = if lists.len() == 1 { "list" } else { "lists" };
        let name =
            hit.name().filter(|name| *name != id).map(|name| format!(", as {name}")).unwrap_or_default();
        hit.is_risk().then(|| format!("{subject} is on the {noun} {}{name}.", listed(&lists)))
    };
    let own = investigation.hit_of_node(node);
    let mut all = Vec::from_iter(own.and_then(|hit| sentence("It".to_owned(), data.id(node), hit)));
    let Some(ledger) = data.ledger() else { return all };
    if data.transfer_ledger().is_some() {
        let parties: [AccountId; 2] = ledger.parties(TransferId::of_node(node)).into();
        for (party, kind) in parties.into_iter().zip([Entity::sender(), Entity::receiver()]) {
            let id = ledger.written_id(party);
            let subject = format!("Its {}, {id},", words.noun(&kind));
            all.extend(investigation.hit_of(party).and_then(|hit| sentence(subject, id, hit)));
        }
    }
    for entity in investigation.signals.lists.entities_of(data, node) {
        let kind = entity_named(&entity.column, ledger, &investigation.opened.options.mapping);
        let noun = kind.map_or(entity.column.clone(), |kind| words.noun(&kind));
        let text = sentence(format!("Its {noun}, {},", entity.value), &entity.value, &entity.hit);
        all.extend(text.filter(|text| all.len() < MOST_LISTED && !all.contains(text)));
    }
    all
}

fn of_name(hit: &NameHit) -> String {
    let NameHit { name, listed, list, .. } = hit;
    let alias =
        if listed.id == listed.name { String::new() } else { format!(", an alias of \"{}\",", listed.name) };
    let others = match hit.others {
        0 => String::new(),
        others => format!(", and is like {} there too", counted(others, "other name")),
    };
    let cleared = if hit.is_cleared { " This has been cleared." } else { "" };
    format!(
        "The {} \"{name}\" is a {}% match for \"{}\"{alias} on the list \"{list}\"{others}.{cleared}",
        hit.heading(),
        hit.percent(),
        listed.id
    )
}

fn of_rule(investigation: &Investigation, node: Node, rule: &RuleHits) -> String {
    let values = rule.filter.iter().flat_map(|filter| filter.deciding_values(investigation, node));
    let values = Vec::from_iter(values.map(|(name, value)| format!("{name} is {value}")));
    let since = if values.is_empty() { String::new() } else { format!(", since {}", listed(&values)) };
    format!("It meets the rule \"{}\" ({}){since}.", rule.name, rule.text.trim())
}

fn of_pattern(investigation: &Investigation, node: Node) -> Option<String> {
    let data = investigation.data();
    let patterns = &investigation.signals.patterns;
    let ledger = data.ledger()?;
    let is_cause = investigation.raised_by(node).iter().any(|cause| cause.kind == CauseKind::Pattern);
    let ranks = matches!(investigation.scoring().source, ScoreSource::Patterns);
    let best = patterns.places_of(data, node).first().copied().filter(|_| ranks);
    let place = patterns.raising(node).filter(|_| is_cause).or(best)? as usize;
    let finding = &patterns.findings.all[place];
    let is_centre = data.account_ledger().is_some() && finding.centre.node() == node;
    let centre = if is_centre { "it" } else { investigation.account_name(ledger, finding.centre) };
    let what = what_happened(finding, centre);
    Some(format!("It is part of finding {}, {what}, {}.", place + 1, extent(finding, ledger)))
}

fn what_happened(finding: &Finding, centre: &str) -> String {
    let many = |noun: &str| how_many(finding.size as f64, noun);
    let accounts = many("account");
    match finding.kind {
        PatternKind::FanIn => format!("a fan-in: {accounts} paid {centre}"),
        PatternKind::FanOut => format!("a fan-out: {centre} paid {accounts}"),
        PatternKind::GatherScatter => {
            format!(
                "a gather-scatter: {centre} collected money and spread it again, among {}",
                how_many(finding.accounts.len() as f64 - 1.0, "account")
            )
        }
        PatternKind::ScatterGather => {
            format!("a scatter-gather: money was split over {accounts} and brought together again")
        }
        PatternKind::Cycle => format!("a cycle: money left {centre} and came back after {}", many("hop")),
        PatternKind::PeelChain => {
            format!("a peel chain: a sum moved on from {centre}, and parts were split off {}", many("time"))
        }
        PatternKind::PassThrough => format!("a pass-through: {centre} quickly passed on {}", many("receipt")),
        PatternKind::Structuring => match finding.limit {
            Some(limit) => {
                format!("structuring: {centre} moved amounts just under {}", amount(limit))
            }
            None => format!("structuring: {centre} moved nearly equal amounts"),
        },
    }
}

/// `in 14 transfers of 5,300 EUR in all, within 3 days`.
fn extent(finding: &Finding, ledger: &Ledger) -> String {
    let clock = ledger.clock();
    let total =
        ledger.amounts.as_ref().map(|_| format!(" of {} in all", finding.total(ledger))).unwrap_or_default();
    let span = match finding.times(ledger) {
        Some((first, last)) if last > first => {
            format!(", within {}", clock.show_duration(clock.duration(last - first)))
        }
        Some(_) => ", at one time".to_owned(),
        None => String::new(),
    };
    format!("in {} transfers{total}{span}", count(finding.transfers.len()))
}

/// Those that are above most rows', the highest first.
fn of_subscores(investigation: &Investigation, node: Node) -> Vec<String> {
    let rows = investigation.data().row_kind().noun();
    let ranked = Subscore::ALL.map(|subscore| {
        let values = investigation.subscores().values(subscore);
        (100 * values.iter().filter(|&&other| other < values[node.index()]).count() / values.len(), subscore)
    });
    let mut high = Vec::from_iter(ranked.into_iter().filter(|(percent, _)| *percent >= 50));
    high.sort_by_key(|(percent, _)| std::cmp::Reverse(*percent));
    let sentence = |(percent, subscore): (usize, Subscore)| {
        let value = Column::Subscore(subscore).show(investigation, node);
        format!("Its subscore {} is {value}, higher than in {percent}% of all {rows}s.", subscore.name())
    };
    high.into_iter().map(sentence).collect()
}
