//! Cuts a filter into words, quoted texts, operators and brackets.

use std::cmp::Ordering;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Equal,
    Unequal,
    Below,
    AtMost,
    Above,
    AtLeast,
    Contains,
}

impl Operator {
    /// `order` is that of the value to what it is compared with; `None` if one is missing.
    pub fn holds_for(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Equal | Self::Contains => order == Some(Ordering::Equal),
            Self::Unequal => order != Some(Ordering::Equal),
            Self::Below => order.is_some_and(Ordering::is_lt),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::Above => order.is_some_and(Ordering::is_gt),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
        }
    }
}

/// The place and cause of a mistake.
pub type SyntaxError = (Range<usize>, String);

/// Longer ones first, so that `<=` is not read as `<`.
const SYMBOLS: [(&str, TokenKind); 14] = [
    ("<=", TokenKind::Operator(Operator::AtMost)),
    (">=", TokenKind::Operator(Operator::AtLeast)),
    ("!=", TokenKind::Operator(Operator::Unequal)),
    ("<>", TokenKind::Operator(Operator::Unequal)),
    ("==", TokenKind::Operator(Operator::Equal)),
    ("&&", TokenKind::And),
    ("||", TokenKind::Or),
    ("=", TokenKind::Operator(Operator::Equal)),
    ("<", TokenKind::Operator(Operator::Below)),
    (">", TokenKind::Operator(Operator::Above)),
    ("~", TokenKind::Operator(Operator::Contains)),
    ("!", TokenKind::Not),
    ("(", TokenKind::Open),
    (")", TokenKind::Close),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Word,
    Quoted,
    Operator(Operator),
    And,
    Or,
    Not,
    Open,
    Close,
    Comma,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    /// Without quotes.
    pub text: String,
    pub span: Range<usize>,
}

pub fn ends_word(c: char) -> bool {
    c.is_whitespace() || "<>=!~()&|\"'`".contains(c)
}

/// Whether a comma that follows these tokens parts two items. Elsewhere it belongs to its word, as in `9,000`.
fn parts_by_commas(earlier: &[Token]) -> bool {
    let bracket = earlier.iter().rposition(|token| matches!(token.kind, TokenKind::Open | TokenKind::Close));
    match &earlier[bracket.unwrap_or(0).saturating_sub(1)..] {
        [name, Token { kind: TokenKind::Open, .. }, inside @ ..] if name.kind == TokenKind::Word => {
            name.text.eq_ignore_ascii_case("in") || (name.text == "distinct" && inside.len() < 2)
        }
        _ => false,
    }
}

pub fn split(filter: &str) -> Result<Vec<Token>, SyntaxError> {
    let mut tokens = Vec::new();
    let mut rest = filter.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = filter.len() - rest.len();
        let parts_by_commas = parts_by_commas(&tokens);
        let (kind, text, length) =
            if let Some(&(symbol, kind)) = SYMBOLS.iter().find(|(symbol, _)| rest.starts_with(symbol)) {
                (kind, symbol, symbol.len())
            } else if parts_by_commas && first == ',' {
                (TokenKind::Comma, ",", 1)
            } else if "\"'`".contains(first) {
                let (text, _) = rest[1..]
                    .split_once(first)
                    .ok_or((start..start + 1, "this quote is never closed".to_owned()))?;
                (TokenKind::Quoted, text, text.len() + 2)
            } else {
                let word = &rest
                    [..rest.find(|c| ends_word(c) || (parts_by_commas && c == ',')).unwrap_or(rest.len())];
                let kind = match word.to_lowercase().as_str() {
                    "" => return Err((start..start + 1, "write `and` or `or`".to_owned())),
                    "and" => TokenKind::And,
                    "or" => TokenKind::Or,
                    "not" => TokenKind::Not,
                    _ => TokenKind::Word,
                };
                (kind, word, word.len())
            };
        tokens.push(Token { kind, text: text.to_owned(), span: start..start + length });
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// A name as the language needs it written.
pub fn quoted(name: &str) -> String {
    let is_word = !name.is_empty()
        && !name.contains(ends_word)
        && !["and", "or", "not"].contains(&name.to_lowercase().as_str());
    match ['"', '`', '\''].into_iter().find(|&quote| !name.contains(quote)) {
        Some(quote) if !is_word => format!("{quote}{name}{quote}"),
        _ => name.to_owned(),
    }
}
