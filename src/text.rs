//! Numbers and users' text, made fit for people to read.

use std::borrow::Cow;

use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

/// `1234567` as `1,234,567`.
pub fn count(n: usize) -> String {
    indicatif::HumanCount(n as u64).to_string()
}

/// `1 edge`, `2,561 edges`.
pub fn counted(n: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(n), if n == 1 { "" } else { "s" })
}

/// A value in at most nine characters, with about three significant digits.
pub fn number(value: f64) -> String {
    let size = value.abs();
    let sign = if value < 0.0 { "-" } else { "" };
    if value.is_nan() {
        "–".to_owned()
    } else if size >= 1e7 || (size < 1e-4 && size > 0.0) {
        format!("{value:.2e}")
    } else if size >= 1000.0 || size.fract() == 0.0 {
        format!("{sign}{}", count(size.round() as usize))
    } else {
        let decimals = (2 - size.log10().floor() as i32).clamp(1, 5) as usize;
        format!("{value:.decimals$}")
    }
}

/// `.97`. A score short of 1 is never rounded up to certainty.
pub fn score_text(score: f32, digits: usize) -> String {
    let whole = 10f32.powi(digits as i32);
    let fraction = || format!(".{:0digits$}", (score * whole).round().min(whole - 1.0));
    if (0.0..1.0).contains(&score) { fraction() } else { format!("{:>1$}", number(score.into()), digits + 1) }
}

/// A measure of quality, or a dash where there is none.
pub fn figure(value: Option<f64>) -> String {
    value.map_or("–".to_owned(), |value| format!("{value:.3}"))
}

/// `├──██┃█─┤`: the range, quartiles and median of some values, on an axis of `width` cells.
pub fn box_plot(values: &[f64], [low, high]: [f64; 2], width: usize) -> String {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let cell = |share: f64| {
        let rank = share * sorted.len().saturating_sub(1) as f64;
        let (below, above) = (sorted.get(rank.floor() as usize)?, sorted.get(rank.ceil() as usize)?);
        let value = below + (above - below) * rank.fract();
        Some(((value - low) / (high - low) * width.saturating_sub(1) as f64).round() as usize)
    };
    let [least, lower, median, upper, most] =
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| cell(share).unwrap_or(usize::MAX));
    let symbol = |cell: usize| match cell {
        _ if cell == median => '┃',
        _ if (lower..=upper).contains(&cell) => '█',
        _ if cell == least => '├',
        _ if cell == most => '┤',
        _ if (least..most).contains(&cell) => '─',
        _ => ' ',
    };
    (0..width).map(symbol).collect()
}

/// `75` as `1:15`.
pub fn clock(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole / 3600 {
        0 => format!("{}:{:02}", whole / 60, whole % 60),
        hours => format!("{hours}:{:02}:{:02}", whole / 60 % 60, whole % 60),
    }
}

/// Replaces what a terminal would obey rather than show: escapes and changes of writing direction.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if text.contains(obeyed) { text.replace(obeyed, "\u{fffd}").into() } else { text.into() }
}

/// Keeps a spreadsheet from running a cell as a formula, and a terminal from obeying it.
pub fn inert_cell(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    let lines: Vec<Cow<str>> = if text.contains(|c: char| !c.is_ascii_graphic()) {
        text.split('\n').map(printable).collect()
    } else {
        Vec::new()
    };
    let text: Cow<str> = if lines.is_empty() { text.into() } else { lines.join("\n").into() };
    if is_formula { format!("'{text}").into() } else { text }
}

/// Indented JSON. serde leaves the control characters above ASCII as they are, and a terminal would obey them.
pub fn write_json(value: &impl serde::Serialize, mut out: impl std::io::Write) -> anyhow::Result<()> {
    let obeyed = |c: char| c != '\n' && c.is_control();
    for part in (serde_json::to_string_pretty(value)? + "\n").split_inclusive(obeyed) {
        out.write_all(part.trim_end_matches(obeyed).as_bytes())?;
        part.chars()
            .next_back()
            .filter(|&c| obeyed(c))
            .map_or(Ok(()), |c| write!(out, "\\u{:04x}", c as u32))?;
    }
    Ok(out.flush()?)
}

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
    fn numbers_keep_about_three_digits() {
        let shown = [0.0, 0.04567, -1.2345, 12.34, 1234.5, 2.5e9, f64::NAN].map(number);
        assert_eq!(shown, ["0", "0.0457", "-1.23", "12.3", "1,235", "2.50e9", "–"]);
    }

    #[test]
    fn cutting_counts_cells_and_keeps_characters_whole() {
        assert_eq!(cut_middle("0x0123456789abcdef", 11), "0x0123…cdef");
        assert_eq!(cut("口座口座口座", 6), "口座…");
        assert_eq!(pad("口座", 6), "口座  ");
    }

    #[test]
    fn formulas_become_text_and_numbers_stay() {
        let cells = ["=1+1", "@SUM(A1)", "-12.5", "+x", "two\nlines"].map(inert_cell);
        assert_eq!(cells, ["'=1+1", "'@SUM(A1)", "-12.5", "'+x", "two\nlines"]);
    }

    #[test]
    fn a_box_plot_marks_range_quartiles_and_median() {
        assert_eq!(box_plot(&[0.1, 0.4, 0.5, 0.7, 0.9], [0.0, 1.0], 11), " ├──█┃██─┤ ");
    }

    #[test]
    fn escape_sequences_do_not_survive() {
        assert_eq!(printable("a\x1b[2Jb\u{9b}"), "a\u{fffd}[2Jb\u{fffd}");
    }
}
