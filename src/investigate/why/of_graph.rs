//! Statements about a node's links and its neighbours.

use super::of_columns::Measure;
use super::peers::Usual;
use super::statement::{FRAUD, Narrator, Statement, Voice};
use crate::features::sentences::{Unit, how_many};
use crate::features::{StructureFeature, Vicinity, structure};
use crate::graph::Node;
use crate::text::count;

/// What all of a node's links and all their other ends are about.
const LINKS: &str = "";
const ALL_NEIGHBOURS: &str = "neighbour";

fn range(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    [values.clone().fold(f64::NAN, f64::min), values.fold(f64::NAN, f64::max)]
}

impl Narrator<'_> {
    /// By what one of them is called. `None` for those of a relation.
    fn neighbours(&self, side: &str) -> Option<&[Node]> {
        let sides = structure::sides(&self.inputs.data.graph);
        sides.into_iter().find(|(own, _)| *own == side).map(|(_, links)| links.of(self.node))
    }

    fn structure_column(&self, feature: StructureFeature) -> Option<usize> {
        self.column_named(&feature.name())
    }

    fn of_count(&self, side: &str) -> Option<Statement> {
        let column = self.structure_column(StructureFeature::Count(side.to_owned()))?;
        // An account's `fan_in` and `fan_out` are these two facts as well.
        let fact = ["sender", "receiver"].into_iter().find(|own| *own == side).unwrap_or(ALL_NEIGHBOURS);
        let statement =
            Statement::new(LINKS, fact, "it", format!("has {}", how_many(self.value(column), side)));
        Some(statement.against(self.usual(column, Unit::Count)))
    }

    pub(super) fn of_structure(&self, column: usize) -> Statement {
        use StructureFeature::*;
        let feature = &self.inputs.structure().features[column - self.inputs.own.width()];
        let side = match feature {
            Count(side)
            | UsualLinks(side)
            | KnownFrauds(Vicinity::Among(side))
            | FraudShare(Vicinity::Among(side)) => side,
            _ => ALL_NEIGHBOURS,
        };
        let number = self.structure_column(Count(side.to_owned())).map_or(f64::NAN, |own| self.value(own));
        let says_only_how_many = match feature {
            Count(_) => true,
            Triangles => number < 2.0,
            _ => number == 0.0,
        };
        if let Some(statement) = self.of_count(side).filter(|_| says_only_how_many) {
            return statement;
        }
        let them =
            if number == 1.0 { format!("its one {side}") } else { format!("its {}", how_many(number, side)) };
        let have = if number == 1.0 { "has" } else { "have" };
        let value = self.value(column);
        match feature {
            KnownFrauds(Vicinity::TwoHops) | FraudShare(Vicinity::TwoHops) => {
                // The figures are weighted, and count nothing.
                let statement = match value > 0.0 {
                    true => Statement::new(LINKS, FRAUD, "it", "has known fraud within two links"),
                    false => Statement::new(LINKS, FRAUD, "the model", "knew of no fraud two links from it"),
                };
                statement.against(self.peers.how_common(|row| (row[column] > 0.0) == (value > 0.0))).obscure()
            }
            KnownFrauds(_) | FraudShare(_) => self.of_known_frauds(side, &them, column),
            Triangles => {
                let predicate =
                    format!("are linked to each other in {} of their pairs", self.shown(column, Unit::Share));
                Statement::new(LINKS, "triangles", them, predicate).against(self.usual(column, Unit::Share))
            }
            NeighboursTriangles => {
                let predicate = format!(
                    "{have} neighbours that are linked in {} of their pairs, on average",
                    self.shown(column, Unit::Share)
                );
                Statement::new(LINKS, "triangles", them, predicate)
                    .against(self.usual(column, Unit::Share))
                    .obscure()
            }
            _ => {
                let links = |other: &Node| self.inputs.data.graph.either().of(*other).len() as f64;
                let [fewest, most] = range(self.neighbours(side).unwrap_or_default().iter().map(links));
                let (subject, predicate) = match feature {
                    _ if fewest == most => (
                        them,
                        format!(
                            "{have} {}{}",
                            how_many(most, "link"),
                            if number > 1.0 { " each" } else { "" }
                        ),
                    ),
                    FewestLinks => {
                        (format!("the least connected of {them}"), format!("has {}", how_many(value, "link")))
                    }
                    MostLinks => {
                        (format!("the most connected of {them}"), format!("has {}", how_many(value, "link")))
                    }
                    _ if most.is_nan() => (them, format!("{have} about {}", how_many(value.round(), "link"))),
                    _ => {
                        (them, format!("have {} to {} each", count(fewest as usize), how_many(most, "link")))
                    }
                };
                let usual =
                    self.peers.typical(column, self.row[column], |median| count(median.round() as usize));
                Statement::new(LINKS, "neighbours' links", subject, predicate).against(usual)
            }
        }
    }

    /// Shares and weighted counts are all said by the plain count.
    fn of_known_frauds(&self, side: &str, them: &str, column: usize) -> Statement {
        let counts = StructureFeature::KnownFrauds(Vicinity::Among(side.to_owned()));
        let column = self.structure_column(counts).unwrap_or(column);
        let seen = self.value(column).max(0.0) as usize;
        let is_fraud = |other: &&Node| self.investigation.known(**other).is_fraud();
        // A model is kept from some labels: those that are held out, and those in the node's own fold.
        let is_all = self.neighbours(side).is_some_and(|all| all.iter().filter(is_fraud).count() == seen);
        let is_one = them.starts_with("its one ");
        let (subject, predicate) = match seen {
            0 if !is_all => ("the model".to_owned(), format!("knew of no fraud among {them}")),
            0 if is_one => (them.to_owned(), "is not known as fraud".to_owned()),
            0 => (format!("none of {them}"), "is known as fraud".to_owned()),
            _ if is_one => (them.to_owned(), "is known as fraud".to_owned()),
            _ => {
                let subject = format!("{}{} of {them}", if is_all { "" } else { "at least " }, count(seen));
                (subject, format!("{} known as fraud", if seen == 1 { "is" } else { "are" }))
            }
        };
        let usual = match self.peers.share(|row| row[column] > 0.0) {
            ..0.5 => Some(Usual { text: "most have no such neighbour".to_owned(), is_met: seen == 0 }),
            _ => self.usual(column, Unit::Count),
        };
        Statement::new(LINKS, FRAUD, subject, predicate).against(usual)
    }

    /// A spread is given as a range, which is true of any number of values.
    pub(super) fn of_neighbours(
        &self,
        column: usize,
        side: usize,
        feature: usize,
        is_spread: bool,
    ) -> Statement {
        let (side, links) = structure::sides(&self.inputs.data.graph)[side];
        let all = links.of(self.node);
        let values = all
            .iter()
            .map(|&other| f64::from(self.inputs.row(other)[feature]))
            .filter(|value| !value.is_nan());
        if let Some(statement) = self.of_count(side).filter(|_| all.len() < 1 + usize::from(is_spread)) {
            return statement;
        }
        let Measure { about, fact, noun, unit } = self.measure(feature);
        let unit = if unit == Unit::Count { Unit::Number } else { unit };
        let [least, most] = range(values.clone()).map(|value| self.words.show(value, unit));
        let number = values.count();
        let them = match number {
            1 if all.len() == 1 => format!("its one {side}"),
            _ if number == all.len() => format!("its {}", how_many(number as f64, side)),
            _ => format!("{} of its {}", count(number), how_many(all.len() as f64, side)),
        };
        let (subject, predicate) = match number {
            0 => (format!("none of its {side}s"), format!("has any {noun}")),
            1 => (format!("for {them}, the {noun}"), format!("is {most}")),
            _ if least == most => (format!("for {them}, the {noun}"), format!("is {most} in each case")),
            _ if is_spread => (format!("for {them}, the {noun}"), format!("ranges from {least} to {most}")),
            _ => (format!("for {them}, the {noun}"), format!("is {} on average", self.shown(column, unit))),
        };
        let usual = self.typical(if is_spread { feature } else { column }, unit).filter(|_| number > 0);
        // A range is set against single rows' values, so it is never just what they have.
        let usual = usual.map(|usual| Usual { is_met: usual.is_met && !is_spread, ..usual });
        // A neighbour's own spread may rest on a single transfer.
        let is_obscure = is_spread || number == 0 || self.columns[feature].0.ends_with("spread");
        Statement { is_obscure, ..Statement::new(about, fact, subject, predicate) }
            .against(usual)
            .voiced(Voice::Neighbours)
    }

    pub(super) fn of_second_hop(&self, column: usize, feature: usize) -> Statement {
        let Measure { about, fact, noun, unit } = self.measure(feature);
        let unit = if unit == Unit::Count { Unit::Number } else { unit };
        let subject = format!("within two links of it, the {noun}");
        let statement = match self.value(column).is_nan() {
            true => Statement::new(about, fact, subject, "is always blank"),
            false => {
                let predicate = format!("has a weighted average of {}", self.shown(column, unit));
                Statement::new(about, fact, subject, predicate).against(self.usual(column, unit))
            }
        };
        statement.obscure().voiced(Voice::Neighbours)
    }
}
