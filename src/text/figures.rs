//! Numbers as people read them.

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

/// `0.874` as `87.4%`, or a dash where there is no share.
pub fn percent(share: Option<f64>) -> String {
    share.map_or("–".to_owned(), |share| format!("{:.1}%", 100.0 * share))
}

/// `0.49 to 0.94`.
pub fn interval([low, high]: [f64; 2]) -> String {
    format!("{low:.2} to {high:.2}")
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
    fn numbers_keep_about_three_digits() {
        let shown = [0.0, 0.04567, -1.2345, 12.34, 1234.5, 2.5e9, f64::NAN].map(number);
        assert_eq!(shown, ["0", "0.0457", "-1.23", "12.3", "1,235", "2.50e9", "–"]);
    }
}
