//! Gathers the questions of a reading, and ends it with them.

use anyhow::{Result, bail};

use super::Proposer;
use crate::read::cells::currencies;
use crate::read::check::Finding;
use crate::read::mapping::{Check, SignRule, TableKind};
use crate::read::names::same_name;
use crate::read::notes::Notes;
use crate::read::setting::{Choice, NONE, OWN, Question, Questions, Setting, parse_word, word};
use crate::read::sheet::Sheet;

impl Proposer<'_> {
    pub fn ask(&mut self, question: Question) {
        let is_repeat = |earlier: &Question| {
            earlier
                .choices
                .iter()
                .map(|choice| &choice.edits)
                .eq(question.choices.iter().map(|choice| &choice.edits))
        };
        if !self.doubts.iter().any(is_repeat) {
            self.doubts.push(question);
        }
    }

    /// The first question about a file that lies among others also offers to leave it out.
    pub(super) fn ask_about(&mut self, sheet: &Sheet, mut question: Question) {
        let source = sheet.source(0);
        let skip = Choice::new(Setting::Skip, &source.name, "the file is no part of the data");
        let is_offered =
            self.doubts.iter().flat_map(|earlier| &earlier.choices).any(|choice| choice.edits == skip.edits);
        if source.is_among_others && sheet.part_count() == 1 && !is_offered {
            question.choices.push(skip);
        }
        self.ask(question);
    }

    /// Makes a question of an error in a file that the data could do without.
    pub fn offer_to_skip(&mut self, sheet: &Sheet, error: anyhow::Error) -> Result<()> {
        if !sheet.source(0).is_among_others || sheet.part_count() > 1 {
            return Err(error);
        }
        self.ask_about(
            sheet,
            Question { cause: format!("{error:#}"), setting: Setting::Skip, choices: Vec::new() },
        );
        self.doubts.retain(|question| !question.choices.is_empty());
        Ok(())
    }

    /// Takes in the outcome of a check on the table at this place, or on all of them.
    pub fn weigh(&mut self, finding: Option<Finding>, place: Option<usize>, notes: &mut Notes) {
        let is_accepted = |check: &Check| match place {
            Some(place) => self.mapping.tables[place].accepted.contains(check),
            None => self.mapping.ledgers().any(|table| table.accepted.contains(check)),
        };
        match finding {
            Some(Finding::Holds(check, text)) => notes.fact(word(check).as_str(), text),
            Some(Finding::Fails(check, question)) if is_accepted(&check) => {
                notes.notice(word(check).as_str(), format!("{}. The mapping accepts that", question.cause));
            }
            // Under answers that are only guessed, that is to be expected.
            Some(Finding::Fails(Check::Balance | Check::Legs, _)) if !self.doubts.is_empty() => {}
            Some(Finding::Fails(_, question)) => self.ask(question),
            None => {}
        }
    }

    pub fn has_doubts(&self) -> bool {
        !self.doubts.is_empty()
    }

    /// Whether the reading will end with a question.
    pub fn must_ask(&self) -> bool {
        self.doubts.iter().any(|question| !(self.options.transient.is_unattended && can_wait(question)))
    }

    /// Ends a reading that has given this outcome. The doubts go before any error, which a wrong guess may have caused.
    pub fn conclude<T>(&mut self, outcome: Result<T>, notes: &mut Notes) -> Result<T> {
        let mut doubts = std::mem::take(&mut self.doubts);
        for question in
            doubts.extract_if(.., |question| self.options.transient.is_unattended && can_wait(question))
        {
            self.has_put_off = true;
            notes.notice(
                "question",
                format!(
                    "{}. For now it is read as by `{}`; any other command asks",
                    question.cause, question.choices[0].edits
                ),
            );
        }
        if outcome.is_ok() {
            self.check_edits()?;
        }
        if doubts.is_empty() {
            outcome
        } else {
            Err(Questions { all: doubts, draft: self.mapping.to_toml()? }.into())
        }
    }

    /// A mistyped name must not pass for an answer.
    fn check_edits(&self) -> Result<()> {
        use Setting::*;
        let exists = |name: &str| self.seen_columns.iter().any(|own| same_name(own, name));
        for (setting, value) in self.edits().iter().filter(|(_, value)| *value != NONE) {
            let (is_valid, other) = match setting {
                Id | Amount | AmountIn | AmountOut | Time | Status | LabelTime | Label | Fee | Balance
                | Legs | Updated | Later => (exists(value), ""),
                Sender | Receiver => (exists(value) || value == OWN, ""),
                Sequence => (value.split(',').all(|name| exists(name.trim())), ""),
                Decimals => (exists(value) || value.parse::<u8>().is_ok(), ", and it is no number of places"),
                Currency => (exists(value) || currencies::is_code(value), ", and it is no currency's code"),
                Direction => {
                    let is_rule = parse_word::<SignRule>(value).is_some();
                    (
                        exists(value) || is_rule,
                        ", and it is not positive-in, positive-out, as-written or unsigned",
                    )
                }
                _ => continue,
            };
            if !is_valid {
                bail!("--{} {value:?}: the data has no such column{other}", setting.name());
            }
        }
        let Some(document) = &self.options.document else { return Ok(()) };
        let stated = self.options.mapping.tables.iter().enumerate();
        let has_used_ledger = stated
            .clone()
            .any(|(place, table)| table.holds == TableKind::Transfers && self.used.contains(&place));
        for (_, table) in stated.filter(|(place, _)| !self.used.contains(place)) {
            if table.header.is_empty() || (table.holds == TableKind::Transfers && !has_used_ledger) {
                let named =
                    table.named_columns().into_iter().chain(table.header.clone()).find(|name| !exists(name));
                return Err(match named {
                    Some(name) => {
                        document.mistake(&name, format!("no file that is read has a column {name:?}"))
                    }
                    None => document.mistake("table", "no file that is read has the columns of this table"),
                });
            }
        }
        Ok(())
    }
}

/// New values of a status, failed checks and missing rows leave the other rows as they were, so alerts need not stop for them.
fn can_wait(question: &Question) -> bool {
    use Setting::*;
    matches!(
        question.setting,
        Moved | Failed | Balance | Order | Mirrors | Zone | Back | Skipped | Accounts | Aliases | Missing
    )
}
