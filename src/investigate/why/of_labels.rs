//! Statements about the known fraud in an entity's history. All of them are one fact.

use super::history::History;
use super::statement::{FRAUD, Narrator, Statement};
use crate::features::history::{HistoryFeature, Mark, Series, Statistic, Window};
use crate::features::sentences::{Unit, how_many};

/// Which of a history's rows a series holds, if not all.
fn narrowing(series: &Series) -> &'static str {
    match series {
        Series::With(Mark::Unusual) => " that were unusually large",
        Series::Without(Mark::Unusual) => " of a usual size",
        Series::Without(Mark::Reply) => " that answered no earlier one",
        Series::With(Mark::NewSender) => " from newcomers",
        Series::Without(Mark::NewSender) => " from those who had paid before",
        Series::With(Mark::NewPair) => " from strangers",
        Series::Without(Mark::NewPair) => " from its regulars",
        Series::With(_) | Series::Without(_) => " of one sort",
        _ => "",
    }
}

impl Narrator<'_> {
    pub(super) fn of_labels(&self, history: &History) -> Statement {
        use Statistic::*;
        let History { feature, column, .. } = *history;
        let transfer = self.words.transfer;
        let value = self.value(column);
        let sort = format!("{}{}", history.narrowing, narrowing(&feature.series));
        let wait = || self.shown(column, Unit::Duration);
        let says = |predicate: String, usual| history.says(FRAUD, predicate).against(usual);
        // A window holds the labels that arrived in it, whenever their transfers were made.
        let judged = match feature.window {
            Window::All => "whose outcome was known".to_owned(),
            _ => format!("whose outcome became known{}", history.within),
        };
        let frauds = self.sibling(feature, KnownFrauds);
        let shares = self.sibling(feature, FraudShare);
        let statement = match (&feature.statistic, frauds) {
            (FraudShare | LastLabel, _) if value.is_nan() => {
                says(format!("had no {transfer}{sort} {judged}"), self.how_common(column))
            }
            (KnownFrauds | FraudShare, Some(frauds)) => {
                let number = self.value(frauds);
                let share = shares.filter(|&shares| self.value(shares) > 0.0);
                let labels = share.map(|share| (number / self.value(share)).round());
                let found = how_many(number, "fraud");
                let rows = |rows: String| format!("{rows}{sort} {judged}");
                let predicate = match labels {
                    None if number == 0.0 && feature.window == Window::All && sort.is_empty() => {
                        "had no known fraud".to_owned()
                    }
                    None => rows(format!("had {found} among its {transfer}s")),
                    Some(1.0) => rows(format!("had fraud in its one {transfer}")),
                    Some(labels) if labels == number => {
                        rows(format!("had fraud in all {}", how_many(labels, transfer)))
                    }
                    Some(labels) => rows(format!("had {found} among {}", how_many(labels, transfer))),
                };
                // For a busy entity the share tells more than the count.
                match share.filter(|&share| self.peers.share(|row| row[share] > 0.0) > 0.5) {
                    Some(share) => says(
                        format!("{predicate}, which is {}", self.shown(share, Unit::Share)),
                        self.usual(share, Unit::Share),
                    ),
                    None => says(predicate, self.usual(frauds, Unit::Count)),
                }
            }
            (FraudShare, _) => {
                let part = match value {
                    0.0 => "none".to_owned(),
                    1.0 => "each".to_owned(),
                    _ => self.shown(column, Unit::Share),
                };
                says(
                    format!("had fraud in {part} of its {transfer}s{sort} {judged}"),
                    self.usual(column, Unit::Share),
                )
            }
            (KnownLabels, _) => says(
                format!("had {}{sort} {judged}", how_many(value, transfer)),
                self.usual(column, Unit::Count),
            ),
            (LastLabel, _) => {
                let outcome = if value >= 0.5 { "fraud" } else { "an honest one" };
                says(format!("had {outcome} as its latest known outcome"), self.how_common(column)).obscure()
            }
            (FraudRun, _) if value > 0.0 => {
                let run = how_many(value, "fraud");
                says(
                    format!(
                        "had {run} and no honest one in the latest known outcomes of its {transfer}s{sort}"
                    ),
                    self.usual(column, Unit::Count),
                )
                .obscure()
            }
            (FraudRunAge, _) if !value.is_nan() => {
                let predicate = format!(
                    "had a run of known fraud in its {transfer}s{sort} that began {} earlier",
                    wait()
                );
                says(predicate, self.usual(column, Unit::Duration)).obscure()
            }
            (FraudRun | FraudRunAge, _) => {
                says(format!("had no current run of fraud in its {transfer}s{sort}"), self.how_common(column))
                    .obscure()
            }
            (SinceKnownHonest, _) if value.is_nan() => {
                says(format!("had no {transfer}{sort} that was known to be honest"), self.how_common(column))
            }
            (SinceKnownHonest, _) => {
                let predicate =
                    format!("had its last {transfer}{sort} that was known to be honest {} earlier", wait());
                says(predicate, self.usual(column, Unit::Duration)).obscure()
            }
            (SinceKnownFraud, _) if !value.is_nan() => says(
                format!("had its last known fraud{sort} {} earlier", wait()),
                self.usual(column, Unit::Duration),
            ),
            (AmountToFraudMean, _) if !value.is_nan() => {
                let ratio = self.shown(column, Unit::Ratio);
                says(format!("had known fraud, and this amount is {ratio} times its average"), None).obscure()
            }
            // The ratio is missing too where the frauds have no amounts.
            _ => {
                let ever = HistoryFeature { window: Window::All, statistic: KnownFrauds, ..feature.clone() };
                match self.sibling(&ever, KnownFrauds) {
                    Some(frauds) => self.of_history(&ever, frauds).obscure(),
                    None => says("had no known fraud to compare with".to_owned(), self.how_common(column))
                        .obscure(),
                }
            }
        };
        if feature.series == Series::Amounts { statement } else { statement.obscure() }
    }
}
