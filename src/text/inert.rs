//! Keeps users' text from being obeyed by a terminal or a spreadsheet.

use std::borrow::Cow;

use super::mask_cards;

/// For people to read: [`inert`], and with its card numbers masked.
pub fn printable(text: &str) -> Cow<'_, str> {
    match inert(text) {
        Cow::Borrowed(text) => mask_cards(text),
        Cow::Owned(text) => mask_cards(&text).into_owned().into(),
    }
}

/// Replaces what a terminal would obey rather than show: escapes and changes of writing direction.
pub fn inert(text: &str) -> Cow<'_, str> {
    let obeyed = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if text.contains(obeyed) { text.replace(obeyed, "\u{fffd}").into() } else { text.into() }
}

/// Keeps a spreadsheet from running a cell as a formula, and a terminal from obeying it. Line breaks stay.
pub fn inert_cell(text: &str) -> Cow<'_, str> {
    let is_number = || text.parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number();
    let shown = match text.contains('\n') {
        true => text.lines().map(inert).collect::<Vec<_>>().join("\n").into(),
        false => inert(text),
    };
    if is_formula { format!("'{shown}").into() } else { shown }
}

/// Escapes all that the HTML templates are given (see `askama.toml`), for a browser and for a terminal that shows the file.
#[derive(Clone, Copy)]
pub struct InertHtml;

impl askama::filters::Escaper for InertHtml {
    fn write_escaped_str<W: std::fmt::Write>(&self, mut out: W, text: &str) -> std::fmt::Result {
        for part in text.replace("\r\n", "\n").split_inclusive(['\n', '\t']) {
            let (words, spacing) = part.split_at(part.trim_end_matches(['\n', '\t']).len());
            askama::filters::Html.write_escaped_str(&mut out, &printable(words))?;
            out.write_str(spacing)?;
        }
        Ok(())
    }
}

/// For serde's `serialize_with`, since null is JSON's one way to say that something is missing.
pub fn null_if_empty<S: serde::Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    if text.is_empty() { serializer.serialize_none() } else { serializer.serialize_str(text) }
}

/// Indented JSON.
pub fn write_json(value: &impl serde::Serialize, out: impl std::io::Write) -> anyhow::Result<()> {
    write_inert_json(serde_json::to_string_pretty(value)? + "\n", out)
}

pub fn write_json_line(value: &impl serde::Serialize, out: impl std::io::Write) -> anyhow::Result<()> {
    write_inert_json(serde_json::to_string(value)? + "\n", out)
}

/// serde leaves the control characters above ASCII as they are, and a terminal would obey them.
fn write_inert_json(mut json: String, mut out: impl std::io::Write) -> anyhow::Result<()> {
    while let Some(control) = json.chars().find(|&c| c != '\n' && c.is_control()) {
        json = json.replace(control, &format!("\\u{:04x}", u32::from(control)));
    }
    out.write_all(json.as_bytes())?;
    Ok(out.flush()?)
}

/// In quotes if a shell would otherwise not take it as it is.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_text_and_numbers_stay() {
        let cells = ["=1+1", "@SUM(A1)", "-12.5", "+x", "two\r\nlines"].map(inert_cell);
        assert_eq!(cells, ["'=1+1", "'@SUM(A1)", "-12.5", "'+x", "two\nlines"]);
    }

    #[test]
    fn escape_sequences_do_not_survive() {
        assert_eq!(printable("a\x1b[2Jb\u{9b}"), "a\u{fffd}[2Jb\u{fffd}");
    }
}
