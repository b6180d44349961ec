//! Hides the middle of card numbers. They are known by their form, so they are hidden in any column, note or message.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const LEAST_DIGITS: usize = 12;

/// An IBAN in print and a number's decimals are matched as well, so that no part of them is taken for a card.
static CANDIDATES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"(?x-u) \b [A-Z]{2} \d{2} (?: \x20 [A-Z\d]{4} )+ | \b \d{1,11} \. \d+
        | \b (?<grouped> [2-6]\d{3} (?: (?: [\x20-] \d{4} ){3} | [\x20-] \d{6} [\x20-] \d{4,5} ) ) \b
        | \b (?<plain> \d{12,19} ) \b",
    )
    .ok()
});

/// Whether a card scheme issues numbers that begin so and are so long, and the check digit is right.
pub fn is_card_number(digits: &str) -> bool {
    let start = digits.get(..4).filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()));
    let is_issued = matches!(
        (start.and_then(|start| start.parse::<u16>().ok()), digits.len()),
        (Some(4000..=4999), 13 | 16 | 19)
            | (Some(2200..=2720 | 5100..=5599), 16)
            | (Some(1800 | 2131 | 3400..=3499 | 3700..=3799), 15)
            | (Some(3000..=3099 | 3600..=3699 | 3800..=3999), 14 | 16)
            | (Some(3500..=3599), 16..=19)
            | (Some(5000..=5099 | 5600..=6999), 12..=19)
    );
    let weighed = |(place, byte): (usize, u8)| {
        let product = u32::from(byte - b'0') << (place % 2);
        product / 10 + product % 10
    };
    is_issued && digits.bytes().rev().enumerate().map(weighed).sum::<u32>() % 10 == 0
}

/// `4111 11** **** 1111`. The text keeps its length.
pub fn mask_cards(text: &str) -> Cow<'_, str> {
    let may_have_one = text.bytes().filter(u8::is_ascii_digit).count() >= LEAST_DIGITS;
    let Some(candidates) = CANDIDATES.as_ref().filter(|_| may_have_one) else { return text.into() };
    candidates.replace_all(text, |found: &Captures| {
        // Hardly anything else is written in such groups, so a mistyped one is hidden too.
        let is_card = found.name("grouped").is_some()
            || found.name("plain").is_some_and(|own| is_card_number(own.as_str()));
        if is_card { masked(&found[0]) } else { found[0].to_owned() }
    })
}

fn masked(number: &str) -> String {
    let digits = number.bytes().filter(u8::is_ascii_digit).count();
    let hidden = if digits >= 15 { 6 } else { 4 }..digits - 4;
    let mut places = 0..;
    let is_hidden =
        |c: char| c.is_ascii_digit() && places.next().is_some_and(|place| hidden.contains(&place));
    number.replace(is_hidden, "*")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_number_is_hidden_however_it_is_written() {
        for (text, shown) in [
            ("card:4111111111111111.", "card:411111******1111."),
            ("5555555555554444.0", "555555******4444.0"),
            ("4111 1111 1111 0003 2025-01-01", "4111 11** **** 0003 2025-01-01"),
            ("3782-822463-10005, 4222222222222", "3782-82****-*0005, 4222*****2222"),
        ] {
            assert_eq!(mask_cards(text), shown);
        }
    }

    #[test]
    fn other_long_numbers_stay() {
        let others = [
            "DE89 3704 0044 0532 0130 00",
            "0.4111111111111111",
            "4111111111111112",
            "1735689600000",
            "0x4111111111111111",
            "2025-01-01 2025-01-02",
        ];
        others.iter().for_each(|text| assert_eq!(mask_cards(text), *text));
    }
}
