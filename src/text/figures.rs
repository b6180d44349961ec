//! Numbers as people read them.

/// `1234567` as `1,234,567`.
pub fn count(n: usize) -> String {
    indicatif::HumanCount(n as u64).to_string()
}

/// `1 edge`, `2,561 edges`.
pub fn counted(n: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(n), if n == 1 { "" } else { "s" })
}

/// `a, b and 4 more`, with at most so many of the parts.
pub fn enumerate(parts: &[String], most: usize) -> String {
    let mut named = Vec::from_iter(parts.iter().take(most).cloned());
    named.extend((parts.len() > most).then(|| format!("{} more", count(parts.len() - most))));
    match named.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => named.concat(),
    }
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

/// A sum of money with all the digits that matter: `1,500.50`, `0.00042` or `1.48e20`.
pub fn amount(value: f64) -> String {
    let size = value.abs();
    if !(1e-6..1e15).contains(&size) {
        return number(value);
    }
    let digits = format!(
        "{size:.*}",
        if size < 1.0 {
            8
        } else if size < 1e6 {
            4
        } else {
            2
        }
    );
    let (whole, fraction) = digits.split_once('.').unwrap_or_default();
    let whole = count(whole.parse().unwrap_or_default());
    let sign = if value < 0.0 { "-" } else { "" };
    match fraction.trim_end_matches('0') {
        "" => format!("{sign}{whole}"),
        fraction => format!("{sign}{whole}.{fraction:0<2}"),
    }
}

/// To two decimals, or below 1 to three significant digits.
pub fn rounded_sum(value: f64) -> f64 {
    if value.abs() >= 1.0 {
        (value * 100.0).round() / 100.0
    } else {
        format!("{value:.2e}").parse().unwrap_or(value)
    }
}

/// `7,206.09 ETH`: a computed sum, with the digits that a reader has use for.
pub fn money(value: f64, currency: &str) -> String {
    let figure = if value.abs() >= 1.0 { amount(rounded_sum(value)) } else { number(value) };
    format!("{figure} {currency}").trim_end().to_owned()
}

/// A sum without the noise that adding has left in its last digits.
pub fn tidy(sum: f64) -> f64 {
    format!("{sum:.11e}").parse::<f64>().unwrap_or(sum) + 0.0
}

/// `.97`. A score short of 1 is never rounded up to certainty.
pub fn score_text(score: f32, digits: usize) -> String {
    let whole = 10f32.powi(digits as i32);
    let fraction = || format!(".{:0digits$}", (score * whole).round().min(whole - 1.0));
    if (0.0..1.0).contains(&score) { fraction() } else { format!("{:>1$}", number(score.into()), digits + 1) }
}

/// `.870` or `.99973`: a score near 1 gets the digits that tell it from its neighbours.
pub fn fine_score(score: f32) -> String {
    let nines = if score < 1.0 { -(1.0 - score).log10() } else { 0.0 };
    score_text(score, (nines as usize + 2).clamp(3, 6))
}

/// A share as `37%`, `4.5%` or `0.0007%`. One that is neither nothing nor all is never rounded to that.
pub fn share(share: f64) -> String {
    // An empty sum is -0, and adding 0 drops its sign.
    let percent = 100.0 * share + 0.0;
    let to_an_end = percent.abs().min((100.0 - percent).abs());
    match to_an_end {
        _ if share.is_nan() => "–".to_owned(),
        0.0 | 9.95.. => format!("{percent:.0}%"),
        ..1e-6 if percent < 50.0 => "<0.000001%".to_owned(),
        ..1e-6 => "100%".to_owned(),
        _ => {
            let decimals = (-to_an_end.log10().floor()).max(1.0) as usize;
            let digits = format!("{percent:.decimals$}");
            format!("{}%", digits.trim_end_matches('0').trim_end_matches('.'))
        }
    }
}

/// The fullest form of a sum that fits: `1,234,567.89`, `1,234,568`, `1.23M` or `1e6`. It never loses a leading digit.
pub fn fitted_amount(value: f64, width: usize) -> String {
    let scaled =
        [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")].into_iter().find(|(unit, _)| value.abs() >= *unit);
    let short = scaled
        .filter(|_| value.abs() < 1e15)
        .into_iter()
        .flat_map(|(unit, letter)| [2, 1, 0].map(|decimals| format!("{:.decimals$}{letter}", value / unit)));
    let rounded = if value.abs() >= 1000.0 { amount(value.round()) } else { number(value) };
    let mut forms = [amount(value), rounded].into_iter().chain(short).chain([format!("{value:.1e}")]);
    forms.find(|form| form.chars().count() <= width).unwrap_or_else(|| format!("{value:.0e}"))
}

/// With all its digits where three would round it to 0 or 1.
pub fn threshold_text(threshold: f32) -> String {
    if (0.005..0.995).contains(&threshold) { format!("{threshold:.3}") } else { threshold.to_string() }
}

/// A measure of quality, or a dash where there is none.
pub fn figure(value: Option<f64>) -> String {
    value.filter(|value| !value.is_nan()).map_or("–".to_owned(), |value| format!("{value:.3}"))
}

/// `0.874` as `87.4%`, or a dash where there is no share.
pub fn percent(share: Option<f64>) -> String {
    share.map_or("–".to_owned(), |share| format!("{:.1}%", 100.0 * share))
}

/// `0.49 to 0.94`.
pub fn interval([low, high]: [f64; 2]) -> String {
    if low.is_nan() { "–".to_owned() } else { format!("{low:.2} to {high:.2}") }
}

/// `75` as `1:15`.
pub fn clock(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole / 3600 {
        0 => format!("{}:{:02}", whole / 60, whole % 60),
        hours => format!("{hours}:{:02}:{:02}", whole / 60 % 60, whole % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_rounded_to_what_it_is_not() {
        let shares = [0.0, 0.000007, 0.045, 0.37, 0.9996, 1.0].map(share);
        assert_eq!(shares, ["0%", "0.0007%", "4.5%", "37%", "99.96%", "100%"]);
        assert_eq!([0.87, 0.9973, 0.999973].map(fine_score), [".870", ".9973", ".999973"]);
        let fitted = [12, 9, 6, 3].map(|width| fitted_amount(1_234_567.89, width));
        assert_eq!(fitted, ["1,234,567.89", "1,234,568", "1.23M", "1M"]);
    }

    #[test]
    fn numbers_keep_about_three_digits() {
        let shown = [0.0, 0.04567, -1.2345, 12.34, 1234.5, 2.5e9, f64::NAN].map(number);
        assert_eq!(shown, ["0", "0.0457", "-1.23", "12.3", "1,235", "2.50e9", "–"]);
    }
}
