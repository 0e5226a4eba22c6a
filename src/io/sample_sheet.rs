//! The list of IPs for a batch of calls.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::manifest;
use super::table::Table;
use crate::error::{Error, Result};

const TREATMENT: [&str; 6] = ["treatment", "path", "ip", "reads", "bam", "file"];
const NAME: [&str; 3] = ["name", "sample", "id"];
const CONTROL: [&str; 2] = ["control", "input"];

/// One IP, its own controls, and the name of its outputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Experiment {
    /// The start of its output files' names.
    pub name: String,
    /// Read files to pool.
    pub treatments: Vec<PathBuf>,
    /// Read files to add to the controls.
    pub controls: Vec<PathBuf>,
}

/// Reads a table with a `treatment` column, and perhaps `name` and `control`. Rows of one name are pooled.
pub fn read(path: &Path) -> Result<Vec<Experiment>> {
    let table = Table::read(path, &TREATMENT)?;
    let (treatment, name, control) =
        (table.require(&TREATMENT)?, table.column(&NAME), table.column(&CONTROL));
    let mut experiments: IndexMap<String, Experiment> = IndexMap::new();
    for row in &table.rows {
        let cell = |column: Option<usize>| {
            column.map(|column| row.cells[column].as_str()).filter(|cell| !["", "NA", "-"].contains(cell))
        };
        let file = |cell: &str| {
            Some(table.resolve(cell))
                .filter(|path| path.exists())
                .ok_or_else(|| table.error(row, format!("there is no file \"{cell}\"")))
        };
        if row.cells[treatment].is_empty() {
            return Err(table.error(row, "this row names no file; fill in its treatment, or delete it"));
        }
        let treatment = file(&row.cells[treatment])?;
        let own_name = cell(name).map_or_else(|| manifest::default_id(&treatment), str::to_owned);
        check_name(&own_name).map_err(|problem| table.error(row, problem))?;
        // Some file systems do not tell letter cases apart.
        let experiment = experiments
            .entry(own_name.to_lowercase())
            .or_insert_with(|| Experiment { name: own_name.clone(), ..Experiment::default() });
        if experiment.name != own_name || (cell(name).is_none() && !experiment.treatments.is_empty()) {
            return Err(table.error(
                row,
                format!(
                    "the outputs of \"{own_name}\" would replace those of an earlier row; give each a name"
                ),
            ));
        }
        for (list, path) in [
            (&mut experiment.treatments, Some(treatment)),
            (&mut experiment.controls, cell(control).map(file).transpose()?),
        ] {
            let new = path.filter(|path| !list.contains(path));
            list.extend(new);
        }
    }
    if experiments.is_empty() {
        return Err(Error::input(path, "the sheet lists no samples"));
    }
    Ok(experiments.into_values().collect())
}

/// Checks that a name stays inside the output directory, and inside one cell of a table.
pub fn check_name(name: &str) -> Result<(), &'static str> {
    if name.is_empty() || name.len() > 200 || name.contains(|c: char| c == '/' || c.is_control()) {
        return Err(
            "a name has 1 to 200 bytes, and no slash, tab or line break; use --outdir for a directory",
        );
    }
    Ok(())
}
