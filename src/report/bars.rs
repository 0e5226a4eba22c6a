//! Labelled horizontal bars.

use plotters::prelude::*;

use super::axis::{Axis, drawable, extent};
use super::canvas::{Frame, WIDTH, colour, shorten};
use super::page::Chart;

const BAR_PIXELS: u32 = 42;
const MARGIN_PIXELS: u32 = 110;

/// Horizontal bars, one for each label from the top down. Several series are stacked.
#[derive(Clone, Debug)]
pub struct Bars {
    title: String,
    labels: Vec<String>,
    series: Vec<(String, Vec<f64>)>,
}

impl Bars {
    /// Bars with these labels, along an axis with this title.
    pub fn new(title: impl Into<String>, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let labels = labels.into_iter().map(|label| shorten(label.as_ref())).collect();
        Self { title: title.into(), labels, series: Vec::new() }
    }

    /// Adds one value to each bar. Negative values stack to the left of zero.
    pub fn series(mut self, name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        self.series.push((name.into(), values.into_iter().collect()));
        self
    }
}

impl From<Bars> for Chart {
    fn from(Bars { title, labels, series }: Bars) -> Self {
        let rows = labels.len().max(1);
        let middle = |row: usize| (rows - row) as f64 - 0.5;
        let mut ends = vec![[0.0; 2]; labels.len()];
        let mut blocks = Vec::new();
        for (index, (_, values)) in series.iter().enumerate() {
            for (row, (&value, ends)) in values.iter().zip(&mut ends).enumerate() {
                if drawable(value) {
                    let end = &mut ends[usize::from(value > 0.0)];
                    let corners = [(*end, middle(row) - 0.36), (*end + value, middle(row) + 0.36)];
                    blocks.push(Rectangle::new(corners, colour(index).filled()));
                    *end += value;
                }
            }
        }
        let ticks = labels.into_iter().enumerate().map(|(row, label)| (middle(row), label)).collect();
        let frame = Frame {
            size: (WIDTH, rows as u32 * BAR_PIXELS + MARGIN_PIXELS),
            x: (&title, Axis::linear(extent(ends.into_iter().flatten().chain([0.0])), 6)),
            y: ("", Axis { range: 0.0..rows as f64, ticks }),
            ruled: false,
            legend: series.into_iter().enumerate().map(|(index, (name, _))| (name, colour(index))).collect(),
        };
        frame.draw(|canvas| canvas.draw_series(blocks).map(drop))
    }
}
