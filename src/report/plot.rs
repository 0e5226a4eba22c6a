//! Lines, points, areas and histograms on one pair of axes.

use std::collections::HashSet;

use plotters::prelude::*;

use super::axis::{Axis, drawable, extent};
use super::canvas::{Canvas, Drawn, Frame, GREY, HEIGHT, WIDTH, colour};
use super::page::Chart;

/// Of points that share a square of this many pixels, one is drawn, which bounds the size of the page.
const POINT_SPACING: i32 = 6;

type Point = (f64, f64);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Line,
    Points,
    Area,
}

#[derive(Clone, Copy, Debug)]
enum Guide {
    Horizontal(f64),
    Vertical(f64),
    Diagonal,
}

/// Series on one pair of axes, drawn in the order in which they are added, each in its own colour.
///
/// The axes fit the data. A series with an empty name stays out of the legend.
#[derive(Clone, Debug, Default)]
pub struct Plot {
    titles: [String; 2],
    logarithmic: [bool; 2],
    small: bool,
    series: Vec<(String, Mark, Vec<Point>)>,
    guides: Vec<Guide>,
}

impl Plot {
    /// An empty plot with these titles on its axes.
    pub fn new(x_title: impl Into<String>, y_title: impl Into<String>) -> Self {
        Self { titles: [x_title.into(), y_title.into()], ..Self::default() }
    }

    /// Adds a line through `(x, y)` points.
    pub fn line(self, name: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        self.add(name.into(), Mark::Line, points)
    }

    /// Adds a dot at each point. Any number may be given: dots that would hide each other are drawn once.
    pub fn points(self, name: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        self.add(name.into(), Mark::Points, points)
    }

    /// Adds the area between a line and zero.
    pub fn area(self, name: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        self.add(name.into(), Mark::Area, points)
    }

    /// Adds a histogram of `values` in `bins` equal bins. Its heights are densities, so its area is 1.
    pub fn histogram(self, name: impl Into<String>, values: &[f64], bins: usize) -> Self {
        let values: Vec<f64> = values.iter().copied().filter(|&value| drawable(value)).collect();
        let (range, bins) = (extent(values.iter().copied()), bins.max(1));
        let width = (range.end - range.start) / bins as f64;
        let mut heights = vec![0.0; bins];
        for value in &values {
            heights[(((value - range.start) / width) as usize).min(bins - 1)] +=
                1.0 / width / values.len() as f64;
        }
        let edge = |bin: usize| range.start + bin as f64 * width;
        self.area(name, heights.iter().enumerate().flat_map(|(bin, &y)| [(edge(bin), y), (edge(bin + 1), y)]))
    }

    /// Adds a dashed reference line at height `y`.
    pub fn horizontal(mut self, y: f64) -> Self {
        self.guides.push(Guide::Horizontal(y));
        self
    }

    /// Adds a dashed reference line at `x`.
    pub fn vertical(mut self, x: f64) -> Self {
        self.guides.push(Guide::Vertical(x));
        self
    }

    /// Adds the dashed reference line y = x.
    pub fn diagonal(mut self) -> Self {
        self.guides.push(Guide::Diagonal);
        self
    }

    /// Makes the x axis logarithmic. Points at or below zero are then left out.
    pub fn log_x(mut self) -> Self {
        self.logarithmic[0] = true;
        self
    }

    /// Makes the y axis logarithmic. Points at or below zero are then left out, or lie on an area's floor.
    pub fn log_y(mut self) -> Self {
        self.logarithmic[1] = true;
        self
    }

    /// Lays the plot out for a panel of half the usual width.
    pub(super) fn small(self) -> Self {
        Self { small: true, ..self }
    }

    fn add(mut self, name: String, mark: Mark, points: impl IntoIterator<Item = Point>) -> Self {
        self.series.push((name, mark, points.into_iter().collect()));
        self
    }

    /// Where a value lies along the x (0) or y (1) axis.
    fn place(&self, axis: usize, value: f64) -> f64 {
        if self.logarithmic[axis] { value.log10() } else { value }
    }

    fn axis(&self, axis: usize) -> Axis {
        let data = self.series.iter().flat_map(|series| &series.2).map(|&(x, y)| [x, y][axis]);
        let guides = self.guides.iter().filter_map(|guide| match (guide, axis) {
            (Guide::Vertical(at), 0) | (Guide::Horizontal(at), 1) => Some(*at),
            _ => None,
        });
        let floor = (axis == 1 && self.series.iter().any(|series| series.1 == Mark::Area)).then_some(0.0);
        let range = extent(data.chain(guides).chain(floor).map(|value| self.place(axis, value)));
        let margin = (range.end - range.start) * 0.02;
        let range = range.start - if range.start == 0.0 { 0.0 } else { margin }..range.end + margin;
        // Long labels, such as positions on a chromosome, need more room each.
        let long = axis == 0 && range.end.abs() >= 1e6;
        let ticks = if self.small { 5 } else { 9 } - if long { 2 } else { 0 };
        if self.logarithmic[axis] { Axis::logarithmic(range, ticks) } else { Axis::linear(range, ticks) }
    }

    fn draw_series(&self, canvas: &mut Canvas) -> Drawn {
        let floor = if self.logarithmic[1] { canvas.y_range().start } else { 0.0 };
        for (index, (_, mark, points)) in self.series.iter().enumerate() {
            let lowest = |y: f64| if *mark == Mark::Area && y == f64::NEG_INFINITY { floor } else { y };
            let points = points.iter().map(|&(x, y)| (self.place(0, x), lowest(self.place(1, y))));
            let mut points: Vec<Point> = points.filter(|&(x, y)| drawable(x) && drawable(y)).collect();
            let colour = colour(index);
            if *mark == Mark::Points {
                let mut taken = HashSet::new();
                let pixels = |point: &Point| canvas.backend_coord(point);
                points
                    .retain(|at| taken.insert((pixels(at).0 / POINT_SPACING, pixels(at).1 / POINT_SPACING)));
                let (radius, opacity) = if points.len() > 200 { (4, 0.45) } else { (6, 0.85) };
                let style = colour.mix(opacity).filled();
                canvas.draw_series(points.into_iter().map(|at| Circle::new(at, radius, style)))?;
                continue;
            }
            points.dedup_by_key(|point| canvas.backend_coord(point));
            match mark {
                Mark::Area => canvas.draw_series(AreaSeries::new(points, floor, colour.mix(0.45)))?,
                _ => canvas.draw_series(LineSeries::new(points, colour.stroke_width(4)))?,
            };
        }
        Ok(())
    }

    fn draw_guides(&self, canvas: &mut Canvas) -> Drawn {
        let (x, y) = (canvas.x_range(), canvas.y_range());
        let shared = [x.start.max(y.start), x.end.min(y.end)];
        for guide in &self.guides {
            let ends = match *guide {
                Guide::Horizontal(at) => [x.start, x.end].map(|x| (x, self.place(1, at))),
                Guide::Vertical(at) => [y.start, y.end].map(|y| (self.place(0, at), y)),
                Guide::Diagonal if shared[0] < shared[1] => shared.map(|at| (at, at)),
                Guide::Diagonal => continue,
            };
            if drawable(ends[0].0) && drawable(ends[0].1) {
                canvas.draw_series(DashedLineSeries::new(ends, 12, 8, GREY.stroke_width(2)))?;
            }
        }
        Ok(())
    }
}

impl From<Plot> for Chart {
    fn from(plot: Plot) -> Self {
        let frame = Frame {
            size: if plot.small { (WIDTH * 3 / 5, HEIGHT * 3 / 5) } else { (WIDTH, HEIGHT) },
            x: (&plot.titles[0], plot.axis(0)),
            y: (&plot.titles[1], plot.axis(1)),
            ruled: true,
            legend: plot
                .series
                .iter()
                .enumerate()
                .map(|(at, series)| (series.0.clone(), colour(at)))
                .collect(),
        };
        frame.draw(|canvas| plot.draw_series(canvas).and_then(|()| plot.draw_guides(canvas)))
    }
}
