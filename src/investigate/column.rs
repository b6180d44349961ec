//! The columns that a queue can show, be sorted by and be filtered on.

use super::Desk;
use crate::graph::Node;
use crate::graph::subscores::Subscore;
use crate::text::number;
use crate::workspace::verdicts::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Id,
    Score,
    Flagged,
    Label,
    Split,
    Verdict,
    Note,
    Step,
    Subscore(Subscore),
    Senders,
    Receivers,
    Ring,
    RingSize,
    /// How much a verdict on this row would teach the model.
    Useful,
    Feature(usize),
    Text(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// NaN is a missing value.
    Number(f32),
    Text(&'a str),
}

impl Column {
    /// Those that txlens itself supplies.
    pub fn built_in(desk: &Desk) -> Vec<Self> {
        let mut columns =
            vec![Self::Id, Self::Score, Self::Flagged, Self::Label, Self::Split, Self::Verdict, Self::Note];
        columns.extend(desk.data().timeline.as_ref().map(|_| Self::Step));
        columns.extend(Subscore::ALL.map(Self::Subscore));
        columns.extend([Self::Senders, Self::Receivers, Self::Ring, Self::RingSize, Self::Useful]);
        columns
    }

    pub fn all(desk: &Desk) -> Vec<Self> {
        let (features, texts) = (0..desk.data().features.width(), 0..desk.data().texts.len());
        Self::built_in(desk)
            .into_iter()
            .chain(features.map(Self::Feature))
            .chain(texts.map(Self::Text))
            .collect()
    }

    /// A column of the data's that shares a name with one of ours is `data.NAME`.
    pub fn name(self, desk: &Desk) -> String {
        let own = match self {
            Self::Feature(index) => &desk.data().features.names[index],
            Self::Text(index) => &desk.data().texts[index].name,
            Self::Subscore(subscore) => return subscore.name().to_owned(),
            Self::RingSize => return "ring_size".to_owned(),
            simple => return format!("{simple:?}").to_lowercase(),
        };
        let taken = Self::built_in(desk).iter().any(|column| column.name(desk).eq_ignore_ascii_case(own));
        if taken { format!("data.{own}") } else { own.clone() }
    }

    pub fn named(desk: &Desk, name: &str) -> Option<Self> {
        let all = Self::all(desk);
        let exact = all.iter().find(|column| column.name(desk) == name);
        exact.or_else(|| all.iter().find(|column| column.name(desk).eq_ignore_ascii_case(name))).copied()
    }

    /// All the words that a column can hold, where they are few and fixed.
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Label => &["fraud", "honest", "unknown"],
            Self::Split => &["train", "val", "test", "none"],
            Self::Verdict => &["fraud", "clear", "unsure", "none"],
            _ => &[],
        }
    }

    #[inline]
    pub fn value(self, desk: &Desk, node: Node) -> Value<'_> {
        let (data, scoring, row) = (desk.data(), desk.scoring(), node.index());
        Value::Number(match self {
            Self::Id => return Value::Text(data.id(node)),
            Self::Label => return Value::Text(data.label(node).name()),
            Self::Split => return Value::Text(scoring.role(node).name()),
            Self::Verdict => return Value::Text(desk.casebook.verdict(node).name()),
            Self::Note => return Value::Text(desk.casebook.entry(node).map_or("", |entry| &entry.note)),
            Self::Step => {
                return Value::Text(data.timeline.as_ref().map_or("", |timeline| timeline.name_of(node)));
            }
            Self::Text(index) => return Value::Text(data.texts[index].values.get(row)),
            Self::Score => scoring.score(node),
            Self::Flagged => scoring.is_flagged(node).into(),
            Self::Subscore(subscore) => desk.subscores.values(subscore)[row],
            Self::Senders => data.graph.incoming().of(node).len() as f32,
            Self::Receivers => data.graph.outgoing().of(node).len() as f32,
            Self::Ring => desk.rings().number(node).map_or(f32::NAN, |number| number as f32),
            Self::RingSize => desk.rings().members(node).len().max(scoring.is_flagged(node).into()) as f32,
            Self::Useful => usefulness(desk, node),
            Self::Feature(index) => data.features.row(row)[index],
        })
    }

    pub fn is_numeric(self) -> bool {
        !matches!(
            self,
            Self::Id | Self::Label | Self::Split | Self::Verdict | Self::Note | Self::Step | Self::Text(_)
        )
    }

    /// NaN for a column of text.
    #[inline]
    pub fn number(self, desk: &Desk, node: Node) -> f32 {
        if let Value::Number(number) = self.value(desk, node) { number } else { f32::NAN }
    }

    /// For people: rounded, and marked where it is only a bound.
    pub fn show(self, desk: &Desk, node: Node) -> String {
        match (self, self.value(desk, node)) {
            (Self::Subscore(subscore), Value::Number(value)) if desk.subscores.is_bound(subscore, node) => {
                format!("≥{}", number(value.into()))
            }
            (Self::Label, _) => desk.data().label_name(desk.data().label(node)).to_owned(),
            (_, Value::Number(value)) => number(value.into()),
            (_, Value::Text(text)) => text.to_owned(),
        }
    }
}

/// Missing for what is already labelled or judged. With a model, it is highest where the model is least sure.
/// Without one, it shuffles the rows with a lean to the odd ones, since a first model needs some of every kind.
fn usefulness(desk: &Desk, node: Node) -> f32 {
    let scoring = desk.scoring();
    let level = scoring.level(scoring.score(node));
    if desk.data().label(node).is_known() || desk.casebook.verdict(node) != Verdict::None {
        f32::NAN
    } else if !scoring.has_model() {
        let lot =
            twox_hash::XxHash3_64::oneshot(desk.data().id(node).as_bytes()) as u32 as f32 / u32::MAX as f32;
        lot.powf(1.0 / (0.5 + level))
    } else {
        4.0 * level * (1.0 - level)
    }
}
