//! What a word that is being typed could become.

use super::parse_window::FUNCTIONS;
use super::tokens::{self, Token, TokenKind, quoted};
use crate::investigate::column::{Column, ColumnType};
use crate::investigate::investigation::Investigation;

/// Where the word at the end of `text` begins, and what it could become.
pub fn completions(text: &str, investigation: &Investigation) -> (usize, Vec<String>) {
    let start = text.trim_end_matches(|c| !tokens::ends_word(c) && c != ',').len();
    let earlier = tokens::split(&text[..start]).unwrap_or_default();
    let words = |words: &[&str]| Vec::from_iter(words.iter().map(|&word| word.to_owned()));
    let entities = || {
        let all = investigation.entities_with_parties();
        Vec::from_iter(all.iter().map(|entity| quoted(&entity.to_string())))
    };
    let is = |token: &Token, word: &str| token.kind == TokenKind::Word && token.text == word;
    let is_operator = |token: &Token| matches!(token.kind, TokenKind::Operator(_));
    let is_open = |token: &Token| token.kind == TokenKind::Open;
    let groups = ["sent", "received", "same"];
    let candidates = match &earlier[..] {
        [.., name, last] if is_operator(last) => match Column::named(investigation, &name.text) {
            Some(column) if matches!(column.kind(investigation), ColumnType::Time(_)) => {
                words(&["today", "yesterday", "now"])
            }
            column => words(column.map_or(&[], Column::words)),
        },
        [.., before, _] if is_operator(before) => words(&["and", "or"]),
        [.., name, last] if is(name, "distinct") && is_open(last) => entities(),
        [.., name, last] if FUNCTIONS.contains(&name.text.as_str()) && is_open(last) => words(&groups),
        [.., name, _, _, last] if is(name, "distinct") && last.kind == TokenKind::Comma => words(&groups),
        [.., last] if is(last, "same") => entities(),
        [.., last] if is(last, "sent") || is(last, "received") => words(&["in", "where"]),
        [.., before, _] if is(before, "same") => words(&["in", "where"]),
        [.., last] if last.kind == TokenKind::Comma || is(last, "in") => Vec::new(),
        [.., before, last] if is(before, "in") && is_open(last) => Vec::new(),
        _ => {
            let columns = Column::all(investigation).into_iter().chain(Column::derived(investigation));
            let functions = FUNCTIONS.iter().filter(|_| investigation.data().ledger().is_some());
            let names = columns.map(|column| quoted(&column.name(investigation)));
            names.chain(functions.map(|name| format!("{name}("))).collect()
        }
    };
    let begun = text[start..].to_lowercase();
    let begins_so =
        |name: &String| name.trim_start_matches(['"', '`', '\'']).to_lowercase().starts_with(&begun);
    (start, candidates.into_iter().filter(begins_so).collect())
}
