//! The report on a model, for a reviewer. It names columns and features, and never a person's values.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use askama::Template;

use super::page::{Page, Section, section};
use super::provenance::written;
use super::table::{ReportTable, cell};
use crate::data::Label;
use crate::features::{Feature, FeatureSpec, side_columns};
use crate::model::Model;
use crate::text::{count, counted, figure, interval, money, number, percent, threshold_text};
use crate::train::leaks;
use crate::train::metrics::{Quality, Savings, quality};
use crate::workspace::policy::Policy;
use crate::workspace::run_files::{Event, Flagging, HeldOut, Refit, RunOutcome, SplitChoice, SplitRole};
use crate::workspace::{Opened, Run};

pub fn write_model(opened: &Opened, run: &Run, mut out: impl Write) -> Result<()> {
    let outcome = run.outcome()?;
    let model = run.model()?;
    let held_out = run.held_out()?;
    let policy = opened.workspace.policy()?;
    let parts = [("Validation", &held_out.val), ("Test", &held_out.test)];
    let measured =
        |(name, part)| Some((name, quality(&outcome, part, &held_out.periods, held_out.threshold)?));
    let parts = Vec::from_iter(parts.into_iter().filter_map(measured));

    let mut sections = vec![data(opened, run, &outcome)?, figures(&parts)];
    if let Some((part, quality)) = parts.last() {
        sections.push(by_period(quality));
        sections.push(threshold(run, &outcome, &policy, part, quality));
    }
    sections.extend(policy.review_cost.map(|cost| savings(&outcome, &held_out, &model, cost)));
    sections.push(backtest(opened, run)?);
    sections.push(left_out(opened, run, &outcome, &model.spec));
    sections.push(notices(run, &outcome));
    sections.push(features(&model.spec));
    sections
        .push(Section { listing: model.mapping.to_toml()?, ..section("Mapping", ReportTable::default()) });
    sections.retain(|section| !(section.text.is_empty() && section.listing.is_empty()));

    let is_in_use = opened.run_in_use()?.is_some_and(|in_use| in_use.id == run.id);
    let recipe = &run.start.job.recipe;
    let page = Page {
        kind: "Model report".to_owned(),
        title: format!("Run {}: {}", run.id, recipe.name_with_settings()),
        is_synthetic: opened.data.synthetic,
        head: vec![
            ("Data", opened.data.name.clone()),
            ("Status", if is_in_use { "in use" } else { "not in use" }.to_owned()),
            ("Trained", format!("{}, seed {}", run.start.time.format("%Y-%m-%d %H:%M UTC"), recipe.seed)),
            ("Split", outcome.describe_split()),
        ],
        summary: summary(opened, &model, &outcome, parts.last()),
        sections,
        methods: methods(&outcome),
        provenance: vec![("Data digest today", format!("{:016x}", opened.digest)), written()],
    };
    Ok(page.write_into(&mut out)?)
}

fn summary(
    opened: &Opened,
    model: &Model,
    outcome: &RunOutcome,
    judged: Option<&(&str, Quality)>,
) -> Vec<String> {
    let mut members = Vec::from_iter(model.members.iter().map(|member| member.kind.name()));
    members.dedup();
    let mut sentences = vec![format!(
        "It scores each {} from {}. Its members: {}.",
        opened.data.row_kind().noun(),
        counted(model.spec.features.len(), "feature"),
        members.join(", ")
    )];
    sentences.extend(judged.filter(|_| !outcome.measured_on_verdicts).map(|(part, quality)| {
        format!(
            "On its {} part, of {} with {}, AUPRC is {}. At the threshold, precision is {} and recall {}.",
            part.to_lowercase(),
            counted(quality.rows, "row"),
            counted(quality.frauds, "fraud"),
            figure(quality.auprc),
            percent(Some(quality.fraud.precision)),
            percent(Some(quality.fraud.recall))
        )
    }));
    sentences.extend(outcome.comparison.map(|comparison| format!("When it was trained: {comparison}")));
    sentences.extend(outcome.why_held_back());
    sentences.extend(outcome.caveats());
    if !outcome.by_time {
        sentences.push(
            "The split does not follow time, which flatters a model that will meet later data.".to_owned(),
        );
    }
    sentences
}

fn data(opened: &Opened, run: &Run, outcome: &RunOutcome) -> Result<Section> {
    let data = &opened.data;
    let roles = run.scores()?.roles;
    let parts = [
        (SplitRole::TRAIN, "Learned from"),
        (SplitRole::VAL, "Validation"),
        (SplitRole::TEST, "Test"),
        (SplitRole::YOUNG, "Young, and learned as honest"),
        (SplitRole::NONE, "Only scored"),
    ];
    let rows = parts.map(|(role, name)| (name, roles.iter().filter(|&&own| own == role).count()));
    let rows =
        rows.into_iter().filter(|&(_, rows)| rows > 0).map(|(name, rows)| vec![name.to_owned(), count(rows)]);
    let span = data.any_ledger().filter(|ledger| ledger.times.is_some()).and_then(|ledger| {
        let (first, last) = ledger.period()?;
        Some(format!(", from {} to {}", ledger.clock().show_day(first), ledger.clock().show_day(last)))
    });
    let labels = [Label::FRAUD, Label::HONEST, Label::UNKNOWN]
        .map(|label| format!("{} {}", count(data.count(label)), data.label_name(label)));
    let noun = data.row_kind().noun();
    let mut table = ReportTable::of_figures(&["Part", "Rows"], rows);
    table.remark = format!(
        "Today the data has {}{}: {}.",
        counted(data.node_count(), noun),
        span.unwrap_or_default(),
        labels.join(", ")
    );
    if data.labels.are_assumed() {
        table.remark += " A row without a report counts as honest once the label delay has passed.";
    }
    let text = format!(
        "When it was trained, the data had {}, and {} stood among the labels.",
        counted(roles.len(), noun),
        counted(outcome.verdicts, "verdict")
    );
    Ok(section("Data", table).with_text(text))
}

const FIGURES: [&str; 8] = ["", "Rows", "Frauds", "AUPRC", "AUROC", "Precision", "Recall", "F1"];

fn figures_of(name: &str, quality: &Quality) -> Vec<String> {
    let Quality { rows, frauds, auprc, auroc, fraud, .. } = *quality;
    let flags = quality.confusion.true_positives + quality.confusion.false_positives;
    let precision = (flags > 0).then_some(fraud.precision);
    let [recall, f1] = [fraud.recall, fraud.f1].map(|share| (frauds > 0).then_some(share));
    let figures = [auprc, auroc, precision, recall, f1].map(figure);
    [name.to_owned(), count(rows), count(frauds)].into_iter().chain(figures).collect()
}

fn figures(parts: &[(&str, Quality)]) -> Section {
    let mut table =
        ReportTable::of_figures(&FIGURES, parts.iter().map(|(name, quality)| figures_of(name, quality)));
    for (row, (_, quality)) in table.rows.iter_mut().zip(parts) {
        let Some(intervals) = quality.intervals else { continue };
        for (column, range) in [(3, intervals.auprc), (5, intervals.precision), (6, intervals.recall)] {
            row[column].detail = interval(range);
        }
    }
    section("Figures", table)
        .with_text("On rows that the measured fit did not learn from, with 95% intervals.")
}

fn by_period(quality: &Quality) -> Section {
    const LATEST: usize = 31;
    let periods = &quality.by_period[quality.by_period.len().saturating_sub(LATEST)..];
    let table =
        ReportTable::of_figures(&FIGURES, periods.iter().map(|own| figures_of(&own.period, &own.quality)));
    let text = match quality.by_period.len() {
        0 => String::new(),
        1..=LATEST => "A collapse in the last periods shows here first.".to_owned(),
        all => format!("These are the latest {LATEST} of {}.", counted(all, "period")),
    };
    section("Figures by period", table).with_text(text)
}

fn threshold(run: &Run, outcome: &RunOutcome, policy: &Policy, part: &str, quality: &Quality) -> Section {
    let rule = match run.start.job.flagging {
        Flagging::BestF1 => "was chosen on validation, by F1".to_owned(),
        Flagging::Top(budget) => format!("was set for a budget of {}", counted(budget, "alert")),
        Flagging::Precision(wanted) => format!("was set for a precision of {wanted} on validation"),
        Flagging::Threshold(_) => "was given by the user".to_owned(),
    };
    let kept = policy.threshold.filter(|kept| kept.run == run.id);
    let kept = kept.map(|kept| format!(" The team has since replaced it by {}.", threshold_text(kept.score)));
    let text = format!(
        "The run's threshold of {} {rule}.{} On the {} part, other thresholds would give:",
        threshold_text(outcome.threshold),
        kept.unwrap_or_default(),
        part.to_lowercase()
    );
    let points = quality.workload.iter().flat_map(|workload| &workload.operating_points);
    let rows = points.map(|point| {
        let mut cells = vec![threshold_text(point.threshold), count(point.alerts)];
        cells.push(number(point.alerts_per_day.unwrap_or(f64::NAN)));
        cells.extend([point.precision, point.recall, point.money_caught].map(percent));
        cells
    });
    let header = ["Threshold", "Alerts", "A day", "Precision", "Frauds caught", "Money caught"];
    section("Threshold", ReportTable::of_figures(&header, rows)).with_text(text)
}

fn savings(outcome: &RunOutcome, held_out: &HeldOut, model: &Model, cost: f64) -> Section {
    let currency = model.spec.currency.as_deref().unwrap_or_default();
    let title = format!("At {} a review", money(cost, currency));
    match Savings::of(outcome, held_out.judged(), cost, held_out.threshold) {
        Ok(savings) => {
            let header = ["Flagged by", "Alerts", "Precision", "Money caught", "Net saving"];
            section(&title, ReportTable::of_figures(&header, savings.rows(currency))).with_text(
                "In use, a transfer is flagged where its probability times its amount is more than this cost. On the labelled rows of the same part:",
            )
        }
        Err(why) => section(&title, ReportTable::default()).with_text(why),
    }
}

fn backtest(opened: &Opened, run: &Run) -> Result<Section> {
    let Some(backtest) = opened.workspace.last_backtest()? else {
        let text = "None has been made. `txlens backtest DATA` makes one.";
        return Ok(section("Back-test", ReportTable::default()).with_text(text));
    };
    let (header, rows) = backtest.table();
    let table =
        ReportTable { remark: backtest.remarks().join(" "), ..ReportTable::of_figures(&header, rows) };
    let is_of_other = backtest.model != run.start.job.recipe.name_with_settings();
    let warning = if is_of_other { " That is another model than this run's." } else { "" };
    let text = format!("Made on {}. {}{warning}", backtest.time.format("%Y-%m-%d"), backtest.describe());
    Ok(section("Back-test", table).with_text(text))
}

fn left_out(opened: &Opened, run: &Run, outcome: &RunOutcome, spec: &FeatureSpec) -> Section {
    let events = run.events().read_new();
    let mut causes: BTreeMap<&String, String> = BTreeMap::new();
    let features = spec.columns();
    // What has been dropped since training is still among its features.
    let dropped = opened.options.mapping.dropped().into_iter().filter(|name| !features.contains(name));
    causes.extend(dropped.map(|name| (name, "The mapping leaves it out.".to_owned())));
    let withheld = side_columns::withheld(&opened.data, &opened.options.mapping);
    let cause =
        "It is a date, whose age takes its place, or comes from a side table that shows only today's state.";
    causes
        .extend(withheld.iter().filter(|name| !features.contains(name)).map(|name| (name, cause.to_owned())));
    let dates = opened.data.label_time_columns.iter();
    causes.extend(dates.map(|name| (name, "It says when the label became known.".to_owned())));
    causes.extend(outcome.left_out.iter().map(|name| {
        let cause = leaks::cause_in_log(&events, name)
            .unwrap_or("came too late, gave the label away or is protected");
        (name, format!("It {cause}."))
    }));
    let text = if causes.is_empty() { "No column was left out." } else { "The model reads none of these." };
    let rows = causes.into_iter().map(|(name, cause)| vec![cell("id", name), cell("text", cause)]).collect();
    section("Left out", ReportTable { header: vec!["Column", "Why"], rows, remark: String::new() })
        .with_text(text)
}

/// Without those on columns that were left out, or on a file of the split, which may quote values.
fn notices(run: &Run, outcome: &RunOutcome) -> Section {
    let may_quote = |event: &Event| {
        let is_about = |column: &String| leaks::cause_in_log(std::slice::from_ref(event), column).is_some();
        outcome.left_out.iter().any(is_about) || matches!(run.start.job.split, SplitChoice::File(_))
    };
    let mut events = run.events().read_new();
    events.retain(|event| !may_quote(event));
    let text_of = |event| if let Event::Notice { text } = event { Some(vec![text]) } else { None };
    let table = ReportTable::of_figures(&[], events.into_iter().filter_map(text_of));
    let text = if table.rows.is_empty() { "" } else { "As the run's log has them." };
    section("Notices from training", table).with_text(text)
}

fn features(spec: &FeatureSpec) -> Section {
    let mut groups: Vec<(String, usize, Vec<String>)> = Vec::new();
    for feature in &spec.features {
        // A category's values may be a person's.
        let (source, name) = match (feature, feature.history()) {
            (Feature::Category { column, .. } | Feature::Share { column, .. }, _) => {
                ("The common values of a column".to_owned(), column.clone())
            }
            (Feature::Pattern(_), _) => ("Patterns".to_owned(), feature.name()),
            (_, Some(history)) => (format!("The history of {}", history.key), feature.name()),
            (_, None) => ("The row itself".to_owned(), feature.name()),
        };
        match groups.iter_mut().find(|(own, ..)| *own == source) {
            Some((_, features, names)) => {
                *features += 1;
                names.extend((!names.contains(&name)).then_some(name));
            }
            None => groups.push((source, 1, vec![name])),
        }
    }
    let row = |(source, features, names): (String, usize, Vec<String>)| {
        vec![cell("text", source), cell("number", count(features)), cell("route", names.join(", "))]
    };
    let remark =
        if spec.neighbour_labels { "It also reads the known labels of a row's neighbours." } else { "" };
    let table = ReportTable {
        header: vec!["Made from", "Features", "Names"],
        rows: groups.into_iter().map(row).collect(),
        remark: remark.to_owned(),
    };
    section("Features", table)
        .with_text("The name of a history's feature is its key, its statistic and its window.")
}

fn methods(outcome: &RunOutcome) -> Vec<String> {
    let fits = match outcome.refit {
        Refit::All => {
            "The figures come from a first fit, which learned from the training rows alone. The model for use is a second fit, which took the same steps on all labels."
        }
        Refit::Validation => {
            "The model for use has also learned from the validation rows, and never from the test rows."
        }
        Refit::None => {
            "The figures come from a fit that learned from neither the validation rows nor the test rows."
        }
    };
    let measures = "AUPRC is the mean precision at the scores of the frauds; a random ranking has the share of fraud. Validation chose the length of training, the probabilities and the threshold, so its figures are the more optimistic.";
    let privacy = "This page holds no person's values. So it lacks the notices on how rows were read, which `txlens info DATA` gives.";
    [fits, measures, privacy].map(str::to_owned).into()
}
