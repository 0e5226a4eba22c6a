//! Numbers as a reader wants them.

/// A whole number with commas between its thousands: `1,204`.
pub fn count(value: u64) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

/// A number to three significant digits, or to the unit if that is finer: `0.0123`, `1,204`, `2.5e-9`.
pub fn number(value: f64) -> String {
    let size = value.abs();
    let digits = if !value.is_finite() {
        return "–".to_owned();
    } else if size == 0.0 || (100.0..1e12).contains(&size) {
        count(size.round() as u64)
    } else if (1e-3..100.0).contains(&size) {
        let decimals = (2.0 - size.log10().floor()) as usize;
        format!("{size:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
    } else {
        format!("{size:.1e}").replace(".0e", "e")
    };
    if value < 0.0 { format!("−{digits}") } else { digits }
}

/// A fraction as a percentage: `8.53%`.
pub fn percent(fraction: f64) -> String {
    number(100.0 * fraction) + if fraction.is_finite() { "%" } else { "" }
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_keep_three_digits() {
        assert_eq!(
            [0.0, -0.012345, 10.0, 99.99, 1_204_000.4, 2.5e-9, f64::NAN].map(super::number),
            ["0", "−0.0123", "10", "100", "1,204,000", "2.5e-9", "–"]
        );
    }
}
