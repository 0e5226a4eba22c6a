//! One axis of a chart: its range, and its labelled ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::number::{count, number};

/// Sums and differences of values up to this size stay finite.
const LARGEST: f64 = 1e100;

/// Whether a value can be drawn.
pub fn drawable(value: f64) -> bool {
    value.abs() <= LARGEST
}

/// The least and greatest of the drawable values, moved apart if they are too close to tell apart.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Range<f64> {
    let values = values.into_iter().filter(|&value| drawable(value));
    match values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
        None => 0.0..1.0,
        Some((low, high)) if high - low > 1e-9 * high.abs().max(1e-9) => low..high,
        Some((low, _)) => low..low + low.abs().max(1.0),
    }
}

#[derive(Clone)]
pub struct Axis {
    pub range: Range<f64>,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// An axis with at most `ticks` round values, written with just the decimals that their step needs.
    pub fn linear(range: Range<f64>, ticks: usize) -> Self {
        let values = RangedCoordf64::from(range.clone()).key_points(ticks);
        let step = values.get(1).map_or(range.end - range.start, |second| second - values[0]);
        let decimals = (-0.01 - step.log10()).ceil() as usize;
        let label = |value: f64| {
            let sign = if value < -step / 2.0 { "−" } else { "" };
            match decimals {
                0 if step < 1e11 => format!("{sign}{}", count(value.abs().round() as u64)),
                1..=4 => format!("{sign}{:.decimals$}", value.abs()),
                _ => number((value / step).round() * step),
            }
        };
        Self { ticks: values.iter().map(|&value| (value, label(value))).collect(), range }
    }

    /// An axis over logarithms to base 10, labelled with the numbers themselves.
    pub fn logarithmic(range: Range<f64>, ticks: usize) -> Self {
        let decades = range.end - range.start;
        let multiples: &[f64] = if decades * 3.0 > ticks as f64 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let powers = (range.start.floor() as i32..=range.end.ceil() as i32)
            .step_by((decades / ticks as f64).ceil().max(1.0) as usize);
        let ticks = powers
            .flat_map(|power| multiples.iter().map(move |multiple| f64::from(power) + multiple.log10()))
            .filter(|at| (range.start..=range.end).contains(at))
            .map(|at| (at, number(10f64.powf(at))))
            .collect();
        Self { range, ticks }
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        let share = ((value - self.range.start) / (self.range.end - self.range.start)).clamp(0.0, 1.0);
        pixels.0 + (share * f64::from(pixels.1 - pixels.0)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.iter().map(|t| t.0).collect() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks.iter().find(|tick| tick.0 == *value).map_or_else(String::new, |tick| tick.1.clone())
    }
}
