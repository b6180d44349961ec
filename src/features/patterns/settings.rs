//! What a team has settled about the search. No feature reads it, so no model's scores depend on it.

use serde::{Deserialize, Serialize};

use super::finding::PatternKind;
use crate::text::amount;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PatternSettings {
    /// The amounts from which a payment must be reported, ascending. Without any, each round number may be one.
    pub reporting_limits: Vec<f64>,
    pub turned_off: Vec<PatternKind>,
}

impl PatternSettings {
    /// Takes `10000, 3000`, or `none`.
    pub fn set_limits(&mut self, text: &str) -> Result<(), String> {
        let limit = |word: &str| {
            // With a comma between its thousands, 10,000 would be the limits 10 and 0.
            let limit = word.parse().ok().filter(|limit: &f64| limit.is_finite() && *limit > 0.0);
            limit.filter(|_| !word.starts_with('0') || word.starts_with("0.")).ok_or(format!(
                "{word:?} is no limit; amounts above 0 are expected, as in 3000,10000, or `none`"
            ))
        };
        let words = text.split([',', ' ']).filter(|word| !["", "none"].contains(word));
        self.reporting_limits = words.map(limit).collect::<Result<_, _>>()?;
        self.reporting_limits.sort_by(f64::total_cmp);
        self.reporting_limits.dedup();
        Ok(())
    }

    pub fn turn(&mut self, kind: PatternKind, is_on: bool) {
        self.turned_off.retain(|&own| own != kind);
        self.turned_off.extend((!is_on).then_some(kind));
    }

    pub fn describe(&self) -> String {
        let limits = Vec::from_iter(self.reporting_limits.iter().map(|&limit| amount(limit))).join(" or ");
        let kinds = Vec::from_iter(self.turned_off.iter().map(|kind| kind.name())).join(", ");
        format!(
            "Structuring is sought under {}, and {}",
            if limits.is_empty() { "any round limit" } else { &limits },
            if kinds.is_empty() {
                "all kinds are on".to_owned()
            } else {
                format!("these kinds are off: {kinds}")
            }
        )
    }
}
