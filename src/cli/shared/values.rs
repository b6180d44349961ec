//! Parsers for flags' values.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::PossibleValue;
use strum::{EnumMessage, VariantArray};

use crate::features::SubscoreSet;
use crate::features::patterns::PatternKind;
use crate::model::ModelKind;
use crate::model::device::DeviceChoice;
use crate::tui::Palette;
use crate::workspace::cases::{CaseStatus, FundsMethod};
use crate::workspace::changes::ChangeSubject;
use crate::workspace::run_files::SplitChoice;
use crate::workspace::screening::{Decision, ListKind};
use crate::workspace::verdicts::Verdict;

/// Lets these enums be the values of flags, with their variants' comments as the help.
macro_rules! flag_values {
    ($($type:ty),*) => {$(
        impl ValueEnum for $type {
            fn value_variants<'a>() -> &'a [Self] {
                Self::VARIANTS
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                let value = PossibleValue::new(<&str>::from(self));
                Some(match self.get_documentation() {
                    Some(help) => value.help(help),
                    None => value,
                })
            }
        }
    )*};
}
flag_values!(
    CaseStatus,
    ChangeSubject,
    Decision,
    DeviceChoice,
    FundsMethod,
    ListKind,
    ModelKind,
    Palette,
    PatternKind,
    SubscoreSet,
    Verdict
);

pub fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&value: &f64| value > 0.0 && value.is_finite())
        .ok_or("give a number above 0, without a unit")
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    positive(text).ok().filter(|&value| value <= 1.0).ok_or("give a number above 0 and at most 1")
}

pub fn at_least_one(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&value| value > 0).ok_or("give a whole number of at least 1")
}

pub fn class_weight(text: &str) -> Result<f64, &'static str> {
    share(text).ok().filter(|&weight| weight < 1.0).ok_or("give a number between 0 and 1")
}

pub fn split_choice(text: &str) -> std::io::Result<SplitChoice> {
    Ok(match text {
        "temporal" => SplitChoice::Temporal,
        "random" => SplitChoice::Random,
        file => SplitChoice::File(std::path::absolute(PathBuf::from(file))?),
    })
}
