//! The answers that are one of a few words. They are remembered as those words, which the flags take too.

use clap::ValueEnum;

/// Whether a sender and a receiver with the same id are one party.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum PartyKinds {
    Same,
    Separate,
}

/// What a transfer without a label counts as.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum UnlabelledClass {
    Honest,
    Unknown,
}

/// Which way money went, where no column says so.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum DirectionRule {
    PositiveIn,
    PositiveOut,
    AsWritten,
    Unsigned,
}

pub fn word(answer: impl ValueEnum) -> String {
    answer.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

pub fn parse<T: ValueEnum>(word: &str) -> Option<T> {
    T::from_str(word, false).ok()
}
