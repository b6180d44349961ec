//! What each column of [`super::structure`] says about a node, with its name and its sentence.

use crate::text::{counted, number, share};

/// Where the known labels are counted.
#[derive(Clone)]
pub enum Vicinity {
    /// One set of neighbours, by what one of them is called, such as `sender`.
    Among(String),
    /// All neighbours, each weighted by one over its own links.
    Close,
    TwoHops,
}

impl Vicinity {
    fn name(&self) -> String {
        match self {
            Self::Among(side) => format!("among {side}s"),
            Self::Close => "among close neighbours".to_owned(),
            Self::TwoHops => "two hops away".to_owned(),
        }
    }

    fn phrase(&self) -> String {
        match self {
            Self::Among(side) => format!("among its {side}s"),
            Self::Close => "among its close neighbours".to_owned(),
            Self::TwoHops => self.name(),
        }
    }
}

/// A text is what one of a set of neighbours is called.
#[derive(Clone)]
pub enum StructureFeature {
    Count(String),
    UsualLinks(String),
    FewestLinks,
    MostLinks,
    NeighboursTriangles,
    Triangles,
    KnownFrauds(Vicinity),
    FraudShare(Vicinity),
}

impl StructureFeature {
    pub fn reads_labels(&self) -> bool {
        matches!(self, Self::KnownFrauds(_) | Self::FraudShare(_))
    }

    pub fn name(&self) -> String {
        match self {
            Self::Count(side) => format!("number of {side}s"),
            Self::UsualLinks(side) => format!("{side}s' usual number of links"),
            Self::FewestLinks => "neighbours' fewest links".to_owned(),
            Self::MostLinks => "neighbours' most links".to_owned(),
            Self::NeighboursTriangles => "neighbours' closed triangles".to_owned(),
            Self::Triangles => "closed triangles".to_owned(),
            Self::KnownFrauds(vicinity) => format!("known fraud {}", vicinity.name()),
            Self::FraudShare(vicinity) => format!("known fraud share {}", vicinity.name()),
        }
    }

    pub fn sentence(&self, value: f64) -> String {
        let whole = |noun: &str| counted(value.round() as usize, noun);
        match self {
            Self::KnownFrauds(vicinity) | Self::FraudShare(vicinity) if value.is_nan() => {
                format!("no label is known {}", vicinity.phrase())
            }
            Self::KnownFrauds(vicinity) | Self::FraudShare(vicinity) if value == 0.0 => {
                format!("no fraud is known {}", vicinity.phrase())
            }
            Self::KnownFrauds(vicinity @ Vicinity::Among(_)) => {
                format!("{} {}", whole("known fraud"), vicinity.phrase())
            }
            Self::KnownFrauds(vicinity) => {
                format!("the weighted count of known frauds {} is {}", vicinity.phrase(), number(value))
            }
            Self::FraudShare(vicinity) => {
                format!("{} of the labels {} are fraud", share(value), vicinity.phrase())
            }
            Self::UsualLinks(side) if value.is_nan() => format!("it has no {side}s"),
            _ if value.is_nan() => "it has too few neighbours to compare".to_owned(),
            Self::Count(side) => format!("it has {}", whole(side)),
            Self::UsualLinks(side) => format!("its {side}s usually have {}", whole("link")),
            Self::FewestLinks => format!("its least connected neighbour has {}", whole("link")),
            Self::MostLinks => format!("its most connected neighbour has {}", whole("link")),
            Self::NeighboursTriangles => {
                format!("around each of its neighbours, {} of all pairs are linked", share(value))
            }
            Self::Triangles => format!("{} of the pairs among its neighbours are linked", share(value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::StructureFeature::*;
    use super::*;

    #[test]
    fn counts_shares_and_missing_values_read_as_sentences() {
        let senders = || Vicinity::Among("sender".to_owned());
        assert_eq!(Count("sender".to_owned()).sentence(1.0), "it has 1 sender");
        assert_eq!(KnownFrauds(senders()).sentence(3.0), "3 known frauds among its senders");
        assert_eq!(FraudShare(Vicinity::TwoHops).sentence(0.25), "25% of the labels two hops away are fraud");
        assert_eq!(FraudShare(senders()).sentence(f64::NAN), "no label is known among its senders");
    }
}
