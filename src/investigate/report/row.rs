//! The report on one row: its score, its reasons and its surroundings.

use std::io::Write;

use anyhow::Result;
use askama::Template;

use super::pictures::{self, Picture};
use super::provenance::provenance;
use crate::data::{AccountId, TransferId};
use crate::graph::Node;
use crate::graph::subscores::Subscore;
use crate::investigate::trace::{self, Trace};
use crate::investigate::why::{AsRaised, Explanation};
use crate::investigate::{Column, Investigation};
use crate::text::{count, counted, number};
use crate::workspace::run_files::SplitRole;
use crate::workspace::verdicts::VerdictEntry;

const MOST_BARS: usize = 10;
const MOST_TRANSFERS: usize = 500;

#[derive(Template)]
#[template(path = "report.html")]
struct RowReport<'a> {
    investigation: &'a Investigation,
    id: &'a str,
    score: String,
    flagged: bool,
    facts: Vec<(&'static str, String)>,
    /// Or why there are none.
    bars: Result<[(&'static str, Vec<ReasonBar>); 3], String>,
    as_raised: Vec<AsRaised>,
    picture: Picture,
    sides: Vec<TracedSide>,
    transfers: Option<TransferTable>,
    history: Vec<&'a VerdictEntry>,
    provenance: Vec<(&'static str, String)>,
}

struct ReasonBar {
    effect: String,
    /// In percent of the longest.
    length: f32,
    raises: bool,
    statement: String,
    comparison: String,
}

struct TracedSide {
    name: &'static str,
    exposure: String,
    /// Each hop's arrow, id and standing.
    paths: Vec<Vec<[String; 3]>>,
}

struct TransferTable {
    caption: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

pub fn write(investigation: &Investigation, node: Node, mut out: impl Write) -> Result<()> {
    let data = investigation.data();
    let trace = Trace::of_money(investigation, node);
    let explanation = investigation.explain(node);
    let side = |side: &trace::TraceSide| TracedSide {
        name: trace::side_name(data, side.direction),
        exposure: side.exposure.to_string(),
        paths: side
            .paths
            .iter()
            .map(|path| {
                path.iter()
                    .map(|hop| {
                        [
                            trace::describe_hop(data, side.direction, hop, true),
                            investigation.name_of(hop.node).to_owned(),
                            investigation.standing(hop.node),
                        ]
                    })
                    .collect()
            })
            .collect(),
    };
    let report = RowReport {
        investigation,
        id: data.id(node),
        score: number(investigation.scoring().score(node).into()),
        flagged: investigation.scoring().is_flagged(node),
        facts: facts(investigation, node, &trace),
        bars: explanation
            .as_ref()
            .map(|explanation| bars(investigation, explanation))
            .map_err(ToString::to_string),
        as_raised: investigation.as_raised(node)?,
        picture: pictures::neighbourhood(investigation, node, explanation.as_ref().ok()),
        sides: trace.sides.iter().map(side).collect(),
        transfers: transfers(investigation, node),
        history: investigation.history_of(node).collect(),
        provenance: provenance(investigation),
    };
    Ok(report.write_into(&mut out)?)
}

fn facts(investigation: &Investigation, node: Node, trace: &Trace) -> Vec<(&'static str, String)> {
    let data = investigation.data();
    let scoring = investigation.scoring();
    let ring = investigation.rings().members(node).len();
    investigation.subscores();
    let subscores = Subscore::ALL.map(|subscore| {
        format!("{} {}", subscore.name(), Column::Subscore(subscore).show(investigation, node))
    });
    let texts: Vec<String> =
        data.texts.iter().map(|text| format!("{}: {}", text.name, text.values.get(node.index()))).collect();
    let now = investigation.raised_by(node);
    let then = investigation.alert(node).map_or(now, |alert| &alert.raised_by);
    let transfer = data.transfer_ledger().map(|ledger| ledger.describe(TransferId::of_node(node)));
    let facts = [
        ("Listed as", Column::ListedAs.show(investigation, node)),
        ("Lists", Column::List.show(investigation, node)),
        ("Transfer", transfer.unwrap_or_default()),
        ("Raised by", then.text().to_owned()),
        ("Today it is raised by", if now == then { "" } else { now.text() }.to_owned()),
        ("Verdict", investigation.verdict_index.verdict(node).name().to_owned()),
        ("Note", Column::Note.show(investigation, node)),
        ("Rank", scoring.rank(node)),
        ("Label in the data", Column::Label.show(investigation, node)),
        (
            "In the model's split",
            if scoring.role(node) == SplitRole::NONE { "" } else { scoring.role(node).name() }.to_owned(),
        ),
        ("Period", Column::Step.show(investigation, node)),
        ("Shapes", trace.shapes.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")),
        ("Ring", if ring > 0 { format!("one of {} linked flags", count(ring)) } else { String::new() }),
        ("Subscores", subscores.join(", ")),
        ("Details", texts.join("; ")),
    ];
    facts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

/// Each group with its heading.
fn bars(investigation: &Investigation, explanation: &Explanation) -> [(&'static str, Vec<ReasonBar>); 3] {
    let effects = explanation
        .reasons
        .iter()
        .map(|reason| reason.effect)
        .chain(explanation.neighbours.iter().map(|neighbour| neighbour.1));
    let longest = effects.map(f32::abs).fold(explanation.strongest(), f32::max);
    let bar = |effect: f32, statement, comparison| ReasonBar {
        effect: format!("{effect:+.2}"),
        length: 100.0 * effect.abs() / longest,
        raises: effect > 0.0,
        statement,
        comparison,
    };
    let summary = explanation.summary.iter().map(|ground| {
        let own = bar(ground.effect.unwrap_or_default(), ground.sentence.clone(), String::new());
        ReasonBar { effect: ground.weight(), ..own }
    });
    let reasons = explanation.reasons.iter().map(|reason| {
        let usual = format!("the median of honest rows is {}", number(reason.honest_median.into()));
        bar(reason.effect, reason.statement(), if reason.value.is_nan() { String::new() } else { usual })
    });
    let neighbours = explanation.neighbours.iter().map(|&(other, effect)| {
        bar(
            effect,
            investigation.name_of(other).to_owned(),
            format!(
                "{}, score {}",
                investigation.standing(other),
                number(investigation.scoring().score(other).into())
            ),
        )
    });
    [
        ("", summary.collect()),
        ("The strongest single features", reasons.take(MOST_BARS).collect()),
        ("The part that each neighbour brings", neighbours.take(MOST_BARS / 2).collect()),
    ]
}

/// An account's latest transfers, oldest first.
fn transfers(investigation: &Investigation, account: Node) -> Option<TransferTable> {
    let transfers = investigation.data().account_ledger()?;
    let account = AccountId::of_node(account);
    let all = transfers.all_transfers_of(account);
    let shown = &all[all.len().saturating_sub(MOST_TRANSFERS)..];
    let cells = |&row: &TransferId| {
        let (other, is_sent) = transfers.counterparty(account, row);
        let other = other.node();
        let way = if is_sent { "to" } else { "from" };
        let amount = transfers
            .written_amount(row)
            .map(|amount| format!("{} {}", amount.abs(), transfers.unit(row)).trim_end().to_owned());
        let own = [
            transfers.show_time(row).unwrap_or_default(),
            amount.unwrap_or_default(),
            if transfers.has_failed(row) { format!("failed, {way}") } else { way.to_owned() },
            investigation.name_of(other).to_owned(),
            investigation.standing(other),
        ];
        own.into_iter()
            .chain(transfers.details.iter().map(|detail| detail.values.get(row.index()).to_owned()))
            .collect()
    };
    let header = ["time", "amount", "way", "counterparty", "known as"]
        .into_iter()
        .chain(transfers.details.iter().map(|detail| detail.name.as_str()));
    let part = if shown.len() < all.len() { format!("the last {MOST_TRANSFERS} of ") } else { String::new() };
    Some(TransferTable {
        caption: part + &counted(all.len(), "transfer"),
        header: header.map(str::to_owned).collect(),
        rows: shown.iter().map(cells).collect(),
    })
}
