//! The report on the latest period, for a manager: alerts, verdicts, money, backlog, drift and rules.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use askama::Template;

use super::page::{Page, Section, section};
use super::period_facts::{AlertTally, PeriodFacts};
use super::provenance::provenance;
use super::table::{ReportTable, cell};
use crate::data::TimeSpan;
use crate::graph::Node;
use crate::investigate::Investigation;
use crate::investigate::drift::{Drift, LARGE_SHIFT};
use crate::investigate::missed::Missed;
use crate::statistics::wilson_interval;
use crate::text::{count, counted, money, number, percent, share};
use crate::train::split::is_young;
use crate::workspace::cases::CaseStatus;
use crate::workspace::causes::{Cause, CauseKind};
use crate::workspace::screening::Decision;
use crate::workspace::verdicts::Verdict;

/// A longer period is told by weeks.
const MOST_DAYS: f64 = 31.0;
const MOST_SHIFTS: usize = 6;

pub fn write_period(investigation: &Investigation, span: TimeSpan, mut out: impl Write) -> Result<()> {
    let facts = PeriodFacts::new(investigation, span)?;
    let drift = Drift::measure(investigation)?;
    let clock = facts.ledger.clock();
    let page = Page {
        kind: "Period report".to_owned(),
        title: format!("{} to {}", clock.show(facts.start), clock.show(facts.present)),
        is_synthetic: investigation.data().synthetic,
        head: head(investigation, span),
        summary: summary(&facts, &drift)
            .into_iter()
            .chain(drift.missed.iter().flat_map(Missed::sentences))
            .collect(),
        sections: vec![
            over_time(&facts),
            by_cause(&facts),
            verdicts(&facts),
            backlog(&facts),
            of_drift(&drift),
        ],
        methods: methods(&facts),
        provenance: provenance(investigation),
    };
    Ok(page.write_into(&mut out)?)
}

fn head(investigation: &Investigation, span: TimeSpan) -> Vec<(&'static str, String)> {
    let data = investigation.data();
    let mut head = vec![("Data", data.name.clone()), ("Period", format!("the last {span} of the ledger"))];
    let currency = data.currency().map_or("", String::as_str);
    head.extend(investigation.policy().review_cost().map(|cost| ("A review costs", money(cost, currency))));
    head
}

fn summary(facts: &PeriodFacts, drift: &Drift) -> Vec<String> {
    let all = facts.tally(&facts.alerts);
    let noun = facts.investigation.data().row_kind().noun();
    let of_money = |nodes: &[Node]| {
        facts
            .money(nodes)
            .filter(|_| !nodes.is_empty())
            .map(|money| format!(", with {money} at stake"))
            .unwrap_or_default()
    };
    let mut sentences = vec![format!(
        "Of {}, {} had an alert{}.",
        counted(facts.rows.len(), noun),
        count(facts.alerts.len()),
        of_money(&facts.alerts)
    )];
    if !facts.alerts.is_empty() {
        let (fraud, honest) = (count(all.fraud.len()), count(all.honest));
        sentences.push(format!(
            "Of those, {fraud} proved to be fraud{}, and {honest} honest.",
            of_money(&all.fraud)
        ));
    }
    sentences.extend(all.precision().map(|precision| {
        let [low, high] = wilson_interval(precision, all.decided).map(share);
        let decided = counted(all.decided, "decided alert");
        format!("Precision is {} on {decided}, with a 95% interval of {low} to {high}.", share(precision))
    }));
    match facts.reported_without_alert() {
        Some(missed) => {
            let frauds = counted(missed.len(), "fraud");
            sentences.push(format!(
                "The data reports {frauds} in the period that had no alert{}.",
                of_money(&missed)
            ));
            let flagged = missed.iter().filter(|&&node| facts.investigation.is_raised(node)).count();
            sentences.extend((flagged > 0).then(|| {
                format!(
                    "Today's model and rules flag {} of them, but a row that has its label gets no alert.",
                    count(flagged)
                )
            }));
        }
        None => sentences.push(
            "The data reports no fraud of its own, and verdicts cannot tell how much was missed.".to_owned(),
        ),
    }
    let young = facts.rows.iter().filter(|&&node| is_young(facts.investigation.data(), node)).count();
    sentences.extend(facts.investigation.data().label_delay.filter(|_| young > 0).map(|delay| {
        format!(
            "The label delay of {delay} has not passed for {}, so more fraud may yet come to light.",
            counted(young, noun)
        )
    }));
    sentences.extend(facts.investigation.opened.guessed_label_delay().map(|delay| {
        format!("The label delay of {delay} is a guess. If fraud is reported later than that, precision is higher than it says here.")
    }));
    sentences.push(format!(
        "The backlog is {}{}, of which {} from before the period.",
        counted(facts.backlog.len(), "open alert"),
        of_money(&facts.backlog),
        count(facts.backlog.iter().filter(|node| facts.rows.binary_search(node).is_err()).count())
    ));
    sentences.extend(drift.warning().map(|warning| format!("The model needs a look: {warning}.")));
    sentences
}

const TALLY: [&str; 7] = ["Alerts", "Fraud", "Honest", "Open", "Other", "Precision", "Fraud's money"];

fn tally_cells(facts: &PeriodFacts, alerts: &[Node]) -> Vec<String> {
    let tally @ AlertTally { fraud, honest, open, .. } = &facts.tally(alerts);
    let other = alerts.len().saturating_sub(fraud.len() + honest + open);
    let mut cells = Vec::from([alerts.len(), fraud.len(), *honest, *open, other].map(count));
    cells.push(percent(tally.precision()));
    cells.push(facts.money(fraud).filter(|_| !fraud.is_empty()).unwrap_or("–".to_owned()));
    cells
}

fn over_time(facts: &PeriodFacts) -> Section {
    // Where time is in ticks, a day is seldom a whole number of them.
    let day = facts.day.ceil();
    let length = if facts.present - facts.start > MOST_DAYS * day { 7.0 * day } else { day };
    let origin = (facts.start / day).floor() * day;
    let mut steps: BTreeMap<u64, (usize, Vec<Node>)> = BTreeMap::new();
    for &node in &facts.rows {
        let (rows, alerts) = steps.entry(((facts.time(node) - origin) / length) as u64).or_default();
        *rows += 1;
        alerts.extend(facts.alerts.binary_search(&node).ok().map(|_| node));
    }
    let row = |name: String, rows: usize, alerts: &[Node]| {
        [vec![name, count(rows)], tally_cells(facts, alerts)].concat()
    };
    let start_of = |step: u64| facts.ledger.clock().show_day(origin + step as f64 * length);
    let rows = steps.iter().map(|(&step, (rows, alerts))| row(start_of(step), *rows, alerts));
    let rows = rows.chain([row("All".to_owned(), facts.rows.len(), &facts.alerts)]);
    section("Alerts", ReportTable::of_figures(&[&["From", "Rows"], &TALLY[..]].concat(), rows))
}

/// Every rule is listed, since one that raises nothing is news too.
fn by_cause(facts: &PeriodFacts) -> Section {
    let investigation = facts.investigation;
    let rule_name = |name: &str| Cause::new(CauseKind::Rule, name).to_string();
    let (allowing, raising): (Vec<_>, Vec<_>) =
        investigation.signals.rules.iter().partition(|rule| rule.action == Decision::Allow);
    let mut by_cause: BTreeMap<String, Vec<Node>> =
        raising.iter().map(|rule| (rule_name(&rule.name), Vec::new())).collect();
    for &node in &facts.alerts {
        facts.causes(node).iter().for_each(|cause| by_cause.entry(cause.to_string()).or_default().push(node));
    }
    let row = |(cause, alerts): (&String, &Vec<Node>)| {
        let is_found_alone =
            |&&node: &&Node| facts.causes(node).iter().count() == 1 && investigation.known(node).is_fraud();
        let alone = count(alerts.iter().filter(is_found_alone).count());
        [vec![cause.clone()], tally_cells(facts, alerts), vec![alone]].concat()
    };
    let header = [&["Raised by"], &TALLY[..], &["Found by it alone"]].concat();
    let mut table = ReportTable::of_figures(&header, by_cause.iter().map(row));
    for name in table.rows.iter_mut().map(|row| &mut row[0]) {
        if let Some(rule) = raising.iter().find(|rule| rule_name(&rule.name) == name.text) {
            let problem = rule.filter.as_ref().err().map(|cause| format!(" (raises nothing, since {cause})"));
            name.detail =
                format!("{} where {}{}", rule.action.name(), rule.text, problem.unwrap_or_default());
        }
    }
    let remarks = allowing.iter().map(|rule| {
        let passed = Vec::from_iter(facts.rows.iter().filter(|&&node| rule.has(node)));
        let frauds = passed.iter().filter(|&&&node| investigation.known(node).is_fraud()).count();
        format!(
            "The rule {:?} allows {}, with {} among them.",
            rule.name,
            counted(passed.len(), "row"),
            counted(frauds, "known fraud")
        )
    });
    table.remark = Vec::from_iter(remarks).join(" ");
    let text = if by_cause.is_empty() {
        "Nothing raised an alert."
    } else {
        "An alert with several causes counts for each."
    };
    section("The model, rules and lists", table).with_text(text)
}

fn verdicts(facts: &PeriodFacts) -> Section {
    const SHOWN: [Verdict; 5] =
        [Verdict::Fraud, Verdict::Clear, Verdict::Unsure, Verdict::Victim, Verdict::Service];
    let given = facts.verdicts();
    let mut by_author: BTreeMap<&str, Vec<Verdict>> = BTreeMap::new();
    given.iter().for_each(|entry| by_author.entry(&entry.by.author).or_default().push(entry.verdict));
    let row = |(author, verdicts): (&str, Vec<Verdict>)| {
        let counts = SHOWN.map(|shown| count(verdicts.iter().filter(|&&own| own == shown).count()));
        [author.to_owned()].into_iter().chain(counts).collect()
    };
    let header = ["By", "Fraud", "Clear", "Unsure", "Victim", "Service"];
    let text = format!(
        "{} given in the period, on rows of any age and on entities.",
        counted(given.len(), "standing verdict")
    );
    section("Verdicts", ReportTable::of_figures(&header, by_author.into_iter().map(row))).with_text(text)
}

fn backlog(facts: &PeriodFacts) -> Section {
    const AGES: [(&str, f64); 4] =
        [("Under a day", 1.0), ("1 to 7 days", 7.0), ("7 to 30 days", 30.0), ("Older", f64::INFINITY)];
    let mut by_age: [Vec<Node>; 4] = Default::default();
    for &node in &facts.backlog {
        let days = (facts.present - facts.time(node)) / facts.day;
        by_age[AGES.iter().position(|&(_, limit)| days < limit).unwrap_or(AGES.len() - 1)].push(node);
    }
    let rows = AGES.iter().zip(&by_age).filter(|(_, alerts)| !alerts.is_empty()).map(|((age, _), alerts)| {
        vec![(*age).to_owned(), count(alerts.len()), facts.money(alerts).unwrap_or("–".to_owned())]
    });
    let mut table = ReportTable::of_figures(&["Age of the row", "Open alerts", "At stake"], rows);
    let cases = facts.investigation.cases.all.iter().filter(|case| case.status != CaseStatus::Closed).count();
    table.remark = format!(
        "Beside these there are {}, {} too old for an alert, and {} not yet closed.",
        counted(facts.snoozed, "snoozed alert"),
        counted(facts.old_flags, "flag"),
        counted(cases, "case")
    );
    section("Backlog", table).with_text(if facts.backlog.is_empty() {
        "No alert is open."
    } else {
        "As it is now."
    })
}

fn of_drift(drift: &Drift) -> Section {
    let rates = [
        ("Precision of its flags", drift.precision, "verdict"),
        ("Share of rows flagged", drift.flag_rate, "row"),
    ];
    let rates = rates.into_iter().filter_map(|(name, rate, noun)| {
        let rate = rate?;
        Some((
            format!("{name}, on {}", counted(rate.cases, noun)),
            [share(rate.then), share(rate.now), String::new()],
        ))
    });
    let shifts = drift.shifts.iter().take(MOST_SHIFTS).map(|shift| {
        let [then, now] =
            [&shift.then, &shift.now].map(|side| number(side.median.map_or(f64::NAN, f64::from)));
        (format!("Median of {}", shift.name), [then, now, format!("{:.2}", shift.distance)])
    });
    let row = |(name, figures): (String, [String; 3])| {
        [cell("text", name)].into_iter().chain(figures.map(|figure| cell("number", figure))).collect()
    };
    let rows = Vec::from_iter(rates.chain(shifts).map(row));
    let text = match rows.is_empty() {
        true => "Drift is measured once enough rows or verdicts have come since training.".to_owned(),
        false => format!(
            "The latest rows against those of training: the score, and the features that have moved most. A population stability index (PSI) from {LARGE_SHIFT} up is a large shift."
        ),
    };
    section(
        "Drift",
        ReportTable { header: vec!["", "In training", "Now", "PSI"], rows, remark: String::new() },
    )
    .with_text(text)
}

fn methods(facts: &PeriodFacts) -> Vec<String> {
    let time = match facts.investigation.data().account_ledger() {
        Some(_) => "An account counts in the period of its latest transfer.",
        None => "An alert counts in the period of its transfer, whenever it was raised.",
    };
    vec![
        format!("{time} Alerts are those that were stored, and the flags that are open or have a verdict. A verdict counts at the ledger's time when it was given."),
        "An alert is decided by its verdict, or by the data's label once the label delay has passed. An earlier report counts as fraud but not towards precision, since fraud is known sooner than the rest. Analysts take the highest scores first, so the open alerts are likely to hold less fraud. “Other” alerts are snoozed, were judged unsure, have a label that is too young to count, or are no longer raised.".to_owned(),
        "Verdicts on alerts say nothing of the rest, so a recall is given only from a random sample, and then for the whole history. Fraud without an alert includes any from before alerts were raised.".to_owned(),
    ]
}
