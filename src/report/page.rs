//! The page and its sections.

use std::io::Write;
use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Plot, Table};
use crate::error::Result;
use crate::staging::Staging;

/// A drawn [`Plot`], [`Bars`](super::Bars) or [`HeatMap`](super::HeatMap).
#[derive(Clone, Debug)]
pub struct Chart(pub(super) Markup);

/// A heading and a caption, over a grid of figures, a grid of small panels, and tables, in that order.
#[derive(Clone, Debug, Default)]
pub struct Section {
    title: String,
    caption: String,
    figures: Vec<Markup>,
    panels: Vec<Markup>,
    tables: Vec<Table>,
}

impl Section {
    /// An empty section.
    pub fn new(title: impl Into<String>, caption: impl Into<String>) -> Self {
        Self { title: title.into(), caption: caption.into(), ..Self::default() }
    }

    /// Adds a figure, two to a row. The caption, which may be empty, says how to read it.
    pub fn figure(mut self, title: &str, caption: &str, chart: impl Into<Chart>) -> Self {
        self.figures.push(figure(title, caption, chart.into()));
        self
    }

    /// Adds a small plot, four to a row.
    pub fn panel(mut self, title: &str, plot: Plot) -> Self {
        self.panels.push(figure(title, "", plot.small().into()));
        self
    }

    /// Adds a table.
    pub fn table(mut self, table: Table) -> Self {
        self.tables.push(table);
        self
    }

    fn markup(&self) -> Markup {
        html! {
            section {
                h2 { (self.title) }
                p.caption { (self.caption) }
                div.figures { @for figure in &self.figures { (figure) } }
                div.panels { @for panel in &self.panels { (panel) } }
                @for table in &self.tables { (table.markup()) }
            }
        }
    }
}

fn figure(title: &str, caption: &str, Chart(chart): Chart) -> Markup {
    html! { figure { h3 { (title) } (chart) figcaption { (caption) } } }
}

/// One HTML page that needs no other file and no network.
#[derive(Clone, Debug, Default)]
pub struct Page {
    title: String,
    summary: String,
    warnings: Vec<String>,
    headlines: Vec<(String, String)>,
    sections: Vec<Section>,
}

impl Page {
    /// An empty page.
    pub(super) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Sets the sentence or two under the title.
    pub(super) fn summary(self, text: impl Into<String>) -> Self {
        Self { summary: text.into(), ..self }
    }

    /// Adds a box that the reader should see before the results.
    pub(super) fn warning(mut self, text: impl Into<String>) -> Self {
        self.warnings.push(text.into());
        self
    }

    /// Adds one of the few figures that are shown large at the top.
    pub(super) fn headline(mut self, label: impl Into<String>, value: impl Into<String>) -> Self {
        self.headlines.push((label.into(), value.into()));
        self
    }

    /// Adds a section.
    pub(super) fn section(mut self, section: Section) -> Self {
        self.sections.push(section);
        self
    }

    /// The whole document.
    pub fn html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { (self.title) }
                    p.caption { (self.summary) }
                    @for warning in &self.warnings { p.warning { (warning) } }
                    dl { @for (label, value) in &self.headlines { div { dt { (label) } dd { (value) } } } }
                    @for section in &self.sections { (section.markup()) }
                    footer { "ctrlpack " (env!("CARGO_PKG_VERSION")) }
                    script { (PreEscaped(include_str!("sort.js"))) }
                }
            }
        };
        page.into_string()
    }

    /// Stages the document as `path`.
    pub fn write(&self, staging: &mut Staging, path: &Path) -> Result<()> {
        staging.write(path, |out| out.write_all(self.html().as_bytes()))
    }
}
