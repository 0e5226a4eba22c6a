//! Self-contained HTML reports: a kit of pages, plots and tables, and one file for each command's page.
//!
//! The kit takes plain numbers and text. It escapes all text, and leaves out numbers that are not finite.

mod axis;
mod bars;
pub mod bias;
mod canvas;
pub mod differential;
pub mod enrichment;
mod heat_map;
mod number;
mod page;
pub mod peaks;
mod plot;
mod table;

use bars::Bars;
use heat_map::HeatMap;
use number::{count, number, percent};
pub use page::Page;
use page::Section;
use plot::Plot;
use table::{Cell, Table};

#[cfg(test)]
mod tests {
    use super::*;

    fn page(text: &str, values: &[f64]) -> String {
        let points = || values.iter().map(|&value| (value, value));
        let plot = || {
            let plot = Plot::new(text, text).area(text, points()).line(text, points()).points(text, points());
            plot.histogram(text, values, 10).horizontal(0.0).vertical(f64::NAN).diagonal()
        };
        let bars = Bars::new(text, [text, text]).series(text, values.to_vec()).series(text, [1.0]);
        let section = Section::new(text, text)
            .figure(text, text, plot())
            .panel(text, plot().log_x().log_y())
            .figure(text, text, bars)
            .figure(text, text, HeatMap::new(text, [text, text]).group(text, vec![values.to_vec(), vec![]]))
            .table(Table::new([text, text]).rows([[text.into(), values.iter().sum::<f64>().into()]]));
        Page::new(text).summary(text).warning(text).headline(text, text).section(section).html()
    }

    #[test]
    fn text_stays_text_and_the_page_needs_no_network() {
        let html = page("</svg><img src=x>", &[1.0, 2.0, 40.0]);
        assert!(!html.contains("<img") && !html.contains("http"));
        assert_eq!(html.matches("</svg>").count(), 4);
    }

    #[test]
    fn empty_constant_and_extreme_data_give_a_page_of_finite_numbers() {
        let close = [1.0, 1.0 + f64::EPSILON];
        for values in [&[][..], &[0.0], &close, &[f64::NAN, f64::INFINITY], &[f64::MIN, 5e-324, f64::MAX]] {
            let html = page("name", values);
            assert!(html.contains("<svg") && !html.contains("NaN"), "{values:?}");
        }
    }
}
