//! The list of read files that a pack is built from.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::table::Table;
use crate::error::{Error, Result};
use crate::pack::{ColumnInfo, Role};

const EXTENSIONS: [&str; 13] =
    ["gz", "bgz", "bz2", "bam", "cram", "sam", "bed", "bedpe", "tagalign", "txt", "tsv", "csv", "cpk"];

/// One read file, and the column that it becomes.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The file.
    pub path: PathBuf,
    /// The column's role and metadata, and its id. An empty id is filled in by [`name_unnamed`].
    pub info: ColumnInfo,
}

impl Entry {
    /// A control with no id yet and no metadata.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), info: ColumnInfo::control("") }
    }
}

/// Reads a table with a `path` column, perhaps `id` and `role`, and any others as metadata.
pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let table = Table::read(path, &["path"])?;
    let (file, id, role) = (table.require(&["path"])?, table.column(&["id"]), table.column(&["role"]));
    let mut ids = HashSet::new();
    let mut entries = Vec::new();
    for row in &table.rows {
        let cell = |column: Option<usize>| column.map_or("", |column| &row.cells[column]);
        let mut entry = Entry::new(table.resolve(&row.cells[file]));
        if row.cells[file].is_empty() {
            return Err(table.error(row, "this row names no file; fill in its path, or delete it"));
        } else if !entry.path.exists() {
            return Err(table.error(row, format!("there is no file \"{}\"", row.cells[file])));
        } else if !cell(id).is_empty() && !ids.insert(cell(id)) {
            return Err(table.error(row, format!("the id \"{}\" is taken by an earlier row", cell(id))));
        }
        entry.info.id = cell(id).to_owned();
        entry.info.role = match cell(role).to_ascii_lowercase().as_str() {
            "" | "control" => Role::Control,
            "sample" => Role::Sample,
            _ => {
                return Err(
                    table.error(row, format!("the role is control or sample, not \"{}\"", cell(role)))
                );
            }
        };
        entry.info.metadata = table.other_cells(row, &[Some(file), id, role]).collect();
        entries.push(entry);
    }
    if entries.is_empty() {
        return Err(Error::input(path, "the manifest lists no files"));
    }
    Ok(entries)
}

/// Gives each entry without an id its file's, numbered from `_2` on where that is taken.
pub fn name_unnamed(entries: &mut [Entry]) {
    let mut taken: HashSet<String> = entries.iter().map(|entry| entry.info.id.clone()).collect();
    let mut numbers = HashMap::new();
    for entry in entries.iter_mut().filter(|entry| entry.info.id.is_empty()) {
        let stem = default_id(&entry.path);
        let unused = numbers.entry(stem.clone()).or_insert(2..);
        let mut candidates =
            [stem.clone()].into_iter().chain(unused.map(|number| format!("{stem}_{number}")));
        entry.info.id = candidates.find(|id| taken.insert(id.clone())).unwrap_or_default();
    }
}

/// A file's name without the extensions of its format and compression.
pub fn default_id(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, "_");
    let mut stem = if name == "-" { "stdin" } else { &name };
    while let Some((rest, extension)) = stem.rsplit_once('.')
        && !rest.is_empty()
        && EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
    {
        stem = rest;
    }
    stem.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_ids_drop_extensions_and_never_collide() {
        let mut entries = ["a/x.rep1.tagAlign.gz", "b/x.rep1.BAM", "-"].map(Entry::new);
        name_unnamed(&mut entries);
        assert_eq!(entries.map(|entry| entry.info.id), ["x.rep1", "x.rep1_2", "stdin"]);
    }
}
