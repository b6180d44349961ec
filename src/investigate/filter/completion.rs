//! What a word that is being typed could become.

use super::tokens::{self, quoted};
use crate::investigate::column::{Column, ColumnType};
use crate::investigate::investigation::Investigation;

/// Where the word at the end of `text` begins, and what it could become.
pub fn completions(text: &str, investigation: &Investigation) -> (usize, Vec<String>) {
    let start = text.trim_end_matches(|c| !tokens::ends_word(c)).len();
    let earlier = tokens::split(&text[..start]).unwrap_or_default();
    let candidates: Vec<String> = match &earlier[..] {
        [.., name, last] if matches!(last.kind, tokens::TokenKind::Operator(_)) => {
            Column::named(investigation, &name.text)
                .iter()
                .flat_map(|column| {
                    if let ColumnType::Time(_) = column.kind(investigation) {
                        &["today", "yesterday", "now"]
                    } else {
                        column.words()
                    }
                })
                .map(|&word| word.to_owned())
                .collect()
        }
        [.., before, _] if matches!(before.kind, tokens::TokenKind::Operator(_)) => {
            vec!["and".to_owned(), "or".to_owned()]
        }
        _ => Column::all(investigation).into_iter().map(|column| column.name(investigation)).collect(),
    };
    let begun = text[start..].to_lowercase();
    (
        start,
        candidates
            .iter()
            .filter(|name| name.to_lowercase().starts_with(&begun))
            .map(|name| if name == "and" || name == "or" { name.clone() } else { quoted(name) })
            .collect(),
    )
}
