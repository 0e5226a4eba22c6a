//! What every chart shares: colours, the frame of its axes, and its legend.

use std::io;

use maud::{Markup, PreEscaped, html};
use plotters::coord::cartesian::Cartesian2d;
use plotters::prelude::*;

use super::axis::Axis;
use super::page::Chart;

/// Plotters rounds to whole pixels, so charts are drawn at about twice the size at which they are shown.
pub const WIDTH: u32 = 1000;
pub const HEIGHT: u32 = 620;
pub const GREY: RGBColor = RGBColor(110, 118, 129);

const FONT_SIZE: u32 = 28;
const CHARACTER_WIDTH: u32 = 12;
const LONGEST_LABEL: usize = 40;

/// Okabe and Ito's colours, which colour-blind readers can tell apart, and then a grey and a purple.
const PALETTE: [u32; 8] = [0x0072b2, 0xd55e00, 0x009e73, 0xe69f00, 0xcc79a7, 0x56b4e9, 0x8c8c8c, 0x5d3a9b];

pub type Canvas<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;
pub type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;

/// The colour of the series with this index.
pub fn colour(index: usize) -> RGBColor {
    let [_, red, green, blue] = PALETTE[index % PALETTE.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

/// A label cut to the room that an axis has for it.
pub fn shorten(label: &str) -> String {
    let kept = label.chars().take(LONGEST_LABEL).map(|c| if c.is_control() { ' ' } else { c });
    kept.chain(label.chars().nth(LONGEST_LABEL).map(|_| '…')).collect()
}

/// The size, axes and legend of a chart.
pub struct Frame<'a> {
    pub size: (u32, u32),
    pub x: (&'a str, Axis),
    pub y: (&'a str, Axis),
    /// Whether lines run across the chart from the ticks of the y axis.
    pub ruled: bool,
    /// Entries without a name are left out.
    pub legend: Vec<(String, RGBColor)>,
}

impl Frame<'_> {
    /// Draws the axes, and then whatever `marks` adds.
    pub fn draw(self, marks: impl FnOnce(&mut Canvas) -> Drawn) -> Chart {
        let mut svg = String::new();
        let drawn = self.paint(&mut svg, marks);
        // Inline SVG needs no namespace, and without it the page holds no address at all.
        let svg = svg.replacen(r#"xmlns="http://www.w3.org/2000/svg""#, r#"role="img""#, 1);
        Chart(html! {
            @match drawn {
                Ok(()) => (PreEscaped(svg)),
                Err(cause) => p.warning { "This chart could not be drawn: " (cause) },
            }
            (self.legend())
        })
    }

    fn paint(&self, svg: &mut String, marks: impl FnOnce(&mut Canvas) -> Drawn) -> Drawn {
        let root = SVGBackend::with_string(svg, self.size).into_drawing_area();
        let ((x_title, x), (y_title, y)) = (&self.x, &self.y);
        let title_room = |title: &str| if title.is_empty() { 0 } else { FONT_SIZE + 12 };
        let label_room = y.ticks.iter().map(|tick| tick.1.chars().count() as u32).max().unwrap_or(0);
        let mut canvas = ChartBuilder::on(&root)
            .margin(16)
            .margin_right(60)
            .x_label_area_size(FONT_SIZE + 8 + title_room(x_title))
            .y_label_area_size(label_room * CHARACTER_WIDTH + 20 + title_room(y_title))
            .build_cartesian_2d(x.clone(), y.clone())?;
        let font = ("sans-serif", FONT_SIZE).into_font().color(&RGBColor(60, 66, 74));
        let mut mesh = canvas.configure_mesh();
        if !self.ruled {
            mesh.disable_y_mesh();
        }
        mesh.disable_x_mesh()
            .bold_line_style(RGBColor(232, 235, 239).stroke_width(2))
            .axis_style(GREY.stroke_width(2))
            .label_style(font.clone())
            .axis_desc_style(font)
            .x_desc(*x_title)
            .y_desc(*y_title)
            .draw()?;
        marks(&mut canvas)?;
        root.present()
    }

    fn legend(&self) -> Markup {
        html! {
            ul.legend {
                @for (name, RGBColor(red, green, blue)) in &self.legend {
                    @if !name.is_empty() {
                        li { i style={ "background:rgb(" (red) "," (green) "," (blue) ")" } {} (name) }
                    }
                }
            }
        }
    }
}
