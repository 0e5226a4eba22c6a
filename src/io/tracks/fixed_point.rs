//! Choosing the unit in which a track's values are stored.

use rayon::prelude::*;

/// What summing a bin's values can lose, relative to the track's largest.
const SUM_ERROR: f64 = 1e-13;

/// The coarsest power of ten that loses nothing, since it packs best, or else the finest that fits a cell.
///
/// Values that were `single` precision need be no more exact than that.
pub fn scale(values: &[f64], single: bool) -> f64 {
    let largest = largest(values);
    if largest < 1e-290 {
        return 1.0;
    }
    let precision = if single { f64::from(f32::EPSILON) / 2.0 } else { 0.0 };
    let is_exact = |scale: f64| {
        values.par_iter().all(|&value| {
            let error = (value - (value / scale).round() * scale).abs();
            error <= precision * value.abs() + SUM_ERROR * largest
        })
    };
    let finest = (largest / f64::from(i32::MAX)).log10().ceil() as i32;
    let mut coarser = (finest + 1..finest + 10).rev().map(power_of_ten);
    coarser.find(|&scale| is_exact(scale)).unwrap_or(power_of_ten(finest))
}

/// How many values are not zero, but round to it.
pub fn vanishing(values: &[f64], scale: f64) -> usize {
    let lost = (SUM_ERROR * largest(values)).max(f64::MIN_POSITIVE)..scale / 2.0;
    values.par_iter().filter(|value| lost.contains(&value.abs())).count()
}

fn largest(values: &[f64]) -> f64 {
    values.par_iter().map(|value| value.abs()).reduce(|| 0.0, f64::max)
}

/// Parsing rounds correctly on every platform, which `powi` does not.
fn power_of_ten(exponent: i32) -> f64 {
    format!("1e{exponent}").parse().unwrap_or(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_is_as_coarse_as_the_values_allow() {
        assert_eq!(scale(&[0.0, 0.25, -7.1], false), 0.01);
        assert_eq!(scale(&[3e12, 5e11], false), 1e11);
        assert_eq!(scale(&[0.1f32.into(), 0.37f32.into()], true), 0.01);
        assert_eq!(scale(&[1.0 / 3.0], false), 1e-9);
        assert_eq!(scale(&[0.0], false), 1.0);
    }
}
