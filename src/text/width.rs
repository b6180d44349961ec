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
        _ => format!("{}…", text.unicode_truncate(width - 1).0),
    }
}

/// Cuts an id to `width` cells in its middle, since people tell addresses apart by both ends.
pub fn cut_middle(id: &str, width: usize) -> String {
    let id = printable(id);
    if id.width() <= width || width < 5 {
        return cut(&id, width);
    }
    let tail = (width - 1) * 2 / 5;
    format!("{}…{}", id.unicode_truncate(width - 1 - tail).0, id.unicode_truncate_start(tail).0)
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
        assert_eq!(pad("口座", 6), "口座  ");
    }
}
