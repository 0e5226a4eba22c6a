//! Tables that sort when a heading is clicked.

use maud::{Markup, html};

use super::number::{count, number};

/// One cell of a [`Table`], made from text or a number with `into`.
#[derive(Clone, Debug)]
pub struct Cell {
    text: String,
    value: Option<f64>,
}

impl Cell {
    /// A cell that shows `text` and sorts by `value`.
    pub fn sorted_by(value: f64, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            value: Some(if value.is_nan() { f64::MIN } else { value.clamp(f64::MIN, f64::MAX) }),
        }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, value: None }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        Self::sorted_by(value, number(value))
    }
}

impl From<u64> for Cell {
    fn from(value: u64) -> Self {
        Self::sorted_by(value as f64, count(value))
    }
}

impl From<usize> for Cell {
    fn from(value: usize) -> Self {
        (value as u64).into()
    }
}

/// A sortable table. A long one scrolls under its headings.
#[derive(Clone, Debug)]
pub struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A table with these headings and no rows.
    pub fn new(headings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { headings: headings.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds rows.
    pub fn rows(mut self, rows: impl IntoIterator<Item = impl IntoIterator<Item = Cell>>) -> Self {
        self.rows.extend(rows.into_iter().map(|cells| cells.into_iter().collect()));
        self
    }

    pub(super) fn markup(&self) -> Markup {
        let numeric =
            |column: usize| self.rows.iter().any(|row| row.get(column).is_some_and(|c| c.value.is_some()));
        html! {
            @if self.rows.is_empty() {
                p.caption { "None." }
            } @else {
                div.scroll { table {
                    thead { tr {
                        @for (column, heading) in self.headings.iter().enumerate() {
                            th.number[numeric(column)] { button { (heading) } }
                        }
                    } }
                    tbody {
                        @for row in &self.rows {
                            tr { @for cell in row { td data-value=[cell.value.map(|v| format!("{v:e}"))] { (cell.text) } } }
                        }
                    }
                } }
            }
        }
    }
}
