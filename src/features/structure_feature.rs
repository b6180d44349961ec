//! What each column of [`super::structure`] says about a node, and its name.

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
}
