//! A matrix as colours.

use plotters::prelude::*;

use super::axis::{Axis, drawable, extent};
use super::canvas::{Frame, GREY, HEIGHT, WIDTH, shorten};
use super::number::number;
use super::page::Chart;

/// With more rows than about this, neighbours are averaged, which bounds the size of the page.
const MOST_ROWS: usize = 120;

/// Rows of numbers in labelled groups, from the top down, shaded from white (least) to blue (greatest).
#[derive(Clone, Debug)]
pub struct HeatMap {
    title: String,
    columns: Vec<String>,
    groups: Vec<(String, Vec<Vec<f64>>)>,
}

impl HeatMap {
    /// A map whose x axis has this title, and these labels spread evenly from its left end to its right.
    pub fn new(title: impl Into<String>, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let columns = labels.into_iter().map(|label| shorten(label.as_ref())).collect();
        Self { title: title.into(), columns, groups: Vec::new() }
    }

    /// Adds a group of rows below the others.
    pub fn group(mut self, label: &str, rows: Vec<Vec<f64>>) -> Self {
        if !rows.is_empty() {
            self.groups.push((shorten(label), rows));
        }
        self
    }
}

fn shade(share: f64) -> RGBColor {
    let mix = |dark: f64| (255.0 + (dark - 255.0) * share) as u8;
    RGBColor(mix(8.0), mix(69.0), mix(148.0))
}

impl From<HeatMap> for Chart {
    fn from(HeatMap { title, columns, groups }: HeatMap) -> Self {
        let rows = || groups.iter().flat_map(|group| &group.1);
        let (height, width) = (rows().count().max(1), rows().map(Vec::len).max().unwrap_or(0).max(1));
        let range = extent(rows().flatten().copied());
        let (mut cells, mut borders, mut ticks) = (Vec::new(), Vec::new(), Vec::new());
        let mut top = height as f64;
        for (label, rows) in &groups {
            ticks.push((top - rows.len() as f64 / 2.0, label.clone()));
            for band in rows.chunks(height.div_ceil(MOST_ROWS)) {
                let bottom = top - band.len() as f64;
                for column in 0..width {
                    let mean = band.iter().filter_map(|row| row.get(column)).sum::<f64>() / band.len() as f64;
                    if drawable(mean) && mean > range.start {
                        let colour = shade((mean - range.start) / (range.end - range.start));
                        let corners = [(column as f64, top), (column as f64 + 1.0, bottom)];
                        cells.push(Rectangle::new(corners, colour.filled()));
                    }
                }
                top = bottom;
            }
            borders.push(PathElement::new([(0.0, top), (width as f64, top)], GREY.stroke_width(2)));
        }
        let step = width as f64 / (columns.len().max(2) - 1) as f64;
        let columns = columns.into_iter().enumerate().map(|(at, label)| (at as f64 * step, label)).collect();
        let frame = Frame {
            size: (WIDTH, HEIGHT * 5 / 4),
            x: (&title, Axis { range: 0.0..width as f64, ticks: columns }),
            y: ("", Axis { range: 0.0..height as f64, ticks }),
            ruled: false,
            legend: [0.0, 0.5, 1.0]
                .map(|share| (number(range.start + share * (range.end - range.start)), shade(share)))
                .into(),
        };
        frame.draw(|canvas| canvas.draw_series(cells).map(drop).and(canvas.draw_series(borders).map(drop)))
    }
}
