//! Fits text to terminal cells.

use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use super::printable;

/// Cuts text to `width` terminal cells, at its end.
pub fn cut(text: &str, width: usize) -> String {
    let text = printable(text);
    match width {
        _ if text.width() <= width => text.into_owned(),
        0 => String::new(),
        _ => format!("{}…", start_of(&text, width - 1)),
    }
}

/// As much as fits, without the first digits of a number that does not: they would read as a smaller one.
pub fn start_of(text: &str, width: usize) -> &str {
    let (start, rest) = text.split_at(text.unicode_truncate(width).0.len());
    let is_in_number = |c: char| c.is_ascii_digit() || matches!(c, ',' | '.');
    let before_number = start.trim_end_matches(is_in_number);
    let goes_on = rest.starts_with(|c: char| is_in_number(c) || "ekMBT%".contains(c));
    let is_in_word = before_number.ends_with(|c: char| c.is_alphabetic() && c != 'e');
    if goes_on && !is_in_word { before_number } else { start }
}

/// Cuts an id to `width` cells in its middle, since people tell addresses apart by both ends.
pub fn cut_middle(id: &str, width: usize) -> String {
    let id = printable(id);
    if id.width() <= width || width < 5 {
        return if id.width() <= width { id.into_owned() } else { cut_end(&id, width) };
    }
    let tail = (width - 1) * 2 / 5;
    format!("{}…{}", id.unicode_truncate(width - 1 - tail).0, id.unicode_truncate_start(tail).0)
}

fn cut_end(id: &str, width: usize) -> String {
    width.checked_sub(1).map(|kept| format!("{}…", id.unicode_truncate(kept).0)).unwrap_or_default()
}

/// Fills text with spaces to `width` cells.
pub fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_counts_cells_and_keeps_characters_whole() {
        assert_eq!(cut_middle("0x0123456789abcdef", 11), "0x0123…cdef");
        assert_eq!(cut("口座口座口座", 6), "口座…");
        assert_eq!(cut("paid 1,234,567 EUR", 11), "paid …");
        assert_eq!(pad("口座", 6), "口座  ");
    }
}
