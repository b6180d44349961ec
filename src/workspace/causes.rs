//! What has raised an alert: the model, lists, rules and patterns.

use std::fmt;

use rusqlite::types::{FromSql, FromSqlResult, ToSql, ToSqlOutput, ValueRef};

const SEPARATOR: &str = "; ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CauseKind {
    Model,
    /// They flag rows while there is no model.
    Subscores,
    List,
    Rule,
    Pattern,
    /// The ranking that needs no labels.
    Behaviour,
    /// It was drawn at random from the rows that nothing raises.
    Sample,
}

impl CauseKind {
    const ALL: [Self; 7] =
        [Self::Model, Self::Subscores, Self::List, Self::Rule, Self::Pattern, Self::Behaviour, Self::Sample];

    pub fn name(self) -> &'static str {
        ["model", "subscores", "list", "rule", "pattern", "behaviour", "sample"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub kind: CauseKind,
    /// That of the list, the rule or the pattern, and otherwise empty.
    pub name: String,
}

impl Cause {
    pub fn new(kind: CauseKind, name: &str) -> Self {
        Self { kind, name: name.to_owned() }
    }

    /// `list stolen (device_id)`, for a list that has what stands in this column.
    pub fn in_column(self, column: Option<&str>) -> Self {
        let Some(column) = column else { return self };
        Self { name: format!("{} ({column})", self.name), ..self }
    }

    /// A filter can ask for `rule`, `large` or `rule large`.
    pub fn is_called(&self, wanted: &str) -> bool {
        let is_wanted = |name: &str| {
            let without_column = name.rsplit_once(" (").filter(|_| self.kind == CauseKind::List);
            name.eq_ignore_ascii_case(wanted)
                || without_column.is_some_and(|(list, _)| list.eq_ignore_ascii_case(wanted))
        };
        [self.kind.name(), &self.name, &self.to_string()].into_iter().any(is_wanted)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let space = if self.name.is_empty() { "" } else { " " };
        write!(out, "{}{space}{}", self.kind.name(), self.name)
    }
}

/// All causes of one alert. They are shown and stored as `model; rule large`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Causes {
    all: Vec<Cause>,
    text: String,
}

impl Causes {
    pub const NONE: &Self = &Self { all: Vec::new(), text: String::new() };

    pub fn new(all: Vec<Cause>) -> Self {
        let text = Vec::from_iter(all.iter().map(Cause::to_string)).join(SEPARATOR);
        Self { all, text }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Cause> {
        self.all.iter()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn from_text(text: &str) -> Self {
        let mut all: Vec<Cause> = Vec::new();
        for part in text.split(SEPARATOR) {
            let (word, name) = part.split_once(' ').unwrap_or((part, ""));
            match (CauseKind::ALL.into_iter().find(|kind| kind.name() == word), all.last_mut()) {
                (Some(kind), _) => all.push(Cause::new(kind, name)),
                // The separator stood in a name.
                (None, Some(last)) => last.name.extend([SEPARATOR, part]),
                (None, None) => {}
            }
        }
        Self { all, text: text.to_owned() }
    }
}

impl ToSql for Causes {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        self.text.to_sql()
    }
}

impl FromSql for Causes {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_str().map(Self::from_text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn causes_come_back_as_they_were_stored_and_answer_to_their_names() {
        let rule = Cause::new(CauseKind::Rule, "large; at night");
        let causes = Causes::new(vec![Cause::new(CauseKind::Model, ""), rule.clone()]);
        assert_eq!(causes.text(), "model; rule large; at night");
        assert_eq!(Causes::from_text(causes.text()), causes);
        let answers = ["Rule", "large; at night", "rule large; at night", "large", "model"]
            .map(|name| rule.is_called(name));
        assert_eq!(answers, [true, true, true, false, false]);
    }
}
