//! Tables with a header row, as spreadsheets save them: manifests, sample sheets, metadata.

use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::input::Input;
use super::text;
use crate::error::{Error, Result};

/// The largest table that is read, after decompression.
pub const MAX_TABLE_BYTES: u64 = 256 << 20;

/// How far down a title and notes may push the header.
const MAX_HEADER_ROW: usize = 20;

/// A table's header and rows. Cells are trimmed, and blank rows and `#` comments are left out.
#[derive(Clone, Debug)]
pub struct Table {
    path: PathBuf,
    /// The column names, as written.
    pub header: Vec<String>,
    /// The rows below the header.
    pub rows: Vec<Row>,
}

/// One row of a [`Table`].
#[derive(Clone, Debug)]
pub struct Row {
    /// The line on which it starts, from 1.
    pub line: u64,
    /// One cell for each column of the header.
    pub cells: Vec<String>,
}

impl Table {
    /// Reads a table separated by tabs, commas or semicolons, whose header names one of the `keys`.
    pub fn read(path: &Path, keys: &[&str]) -> Result<Self> {
        let input = Input::open(path)?;
        let mut bytes = Vec::new();
        text::decoded(&input)?
            .take(MAX_TABLE_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|e| input.read_error(e))?;
        if bytes.len() as u64 > MAX_TABLE_BYTES {
            return Err(Error::input(
                input.name(),
                format!("the table is over the limit of {MAX_TABLE_BYTES} bytes"),
            ));
        }
        let text = std::str::from_utf8(&bytes)
            .map_err(|_| Error::input(input.name(), "this is not UTF-8 text; save it as \"CSV UTF-8\""))?;
        let is_header = |row: &Row| row.cells.iter().any(|cell| keys.iter().any(|key| same_name(cell, key)));
        // The separator is the one that cuts the header into the most columns.
        let (separator, header) = [b';', b',', b'\t']
            .into_iter()
            .filter_map(|separator| {
                Some((separator, rows(text, separator).take(MAX_HEADER_ROW).find(is_header)?))
            })
            .max_by_key(|(_, header)| header.cells.len())
            .ok_or_else(|| {
                let problem =
                    format!("no header row names a \"{}\" column, among tabs, commas or semicolons", keys[0]);
                Error::input(input.name(), problem)
            })?;
        let body =
            rows(text, separator).filter(|row| row.line > header.line && !row.cells[0].starts_with('#'));
        let mut table =
            Self { path: input.name().to_owned(), rows: body.collect(), header: header.cells.clone() };
        table.header[0] = table.header[0].trim_start_matches(['#', ' ']).to_owned();
        table.check_shape(&header)?;
        let width = table.header.len();
        table.rows.iter_mut().for_each(|row| row.cells.resize(width, String::new()));
        Ok(table)
    }

    fn check_shape(&self, header: &Row) -> Result<()> {
        let mut seen = std::collections::HashSet::new();
        if let Some(name) = self.header.iter().find(|name| !name.is_empty() && !seen.insert(simplified(name)))
        {
            return Err(self.error(header, format!("two columns are named \"{name}\"")));
        }
        match self.rows.iter().find(|row| row.cells.len() > self.header.len()) {
            Some(row) => {
                let (cells, columns) = (row.cells.len(), self.header.len());
                Err(self.error(
                    row,
                    format!("{cells} cells under {columns} columns; quote any cell that holds the separator"),
                ))
            }
            None => Ok(()),
        }
    }

    /// The index of the first of `names` that is a column, whatever its case, spaces and punctuation.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.header.iter().position(|cell| same_name(cell, name)))
    }

    /// As [`column`](Self::column), with an error if there is none.
    pub fn require(&self, names: &[&str]) -> Result<usize> {
        self.column(names).ok_or_else(|| {
            Error::input(&self.path, format!("no \"{}\" column among {}", names[0], self.header.join(", ")))
        })
    }

    /// A row's filled cells with their columns' names, but for the `known` columns.
    pub fn other_cells(&self, row: &Row, known: &[Option<usize>]) -> impl Iterator<Item = (String, String)> {
        let cells = self.header.iter().cloned().zip(row.cells.iter().cloned()).enumerate();
        cells
            .filter(|(column, (key, value))| {
                !known.contains(&Some(*column)) && !key.is_empty() && !value.is_empty()
            })
            .map(|(_, cell)| cell)
    }

    /// An error that names a row's line.
    pub fn error(&self, row: &Row, problem: impl Display) -> Error {
        Error::Input {
            file: format!("{}, line {}", self.path.display(), row.line),
            problem: problem.to_string(),
        }
    }

    /// The file that a cell names: beside the table if it is there, and otherwise from the working directory.
    pub fn resolve(&self, cell: &str) -> PathBuf {
        let beside = self.path.parent().unwrap_or(Path::new("")).join(cell);
        if beside.exists() || !Path::new(cell).exists() { beside } else { cell.into() }
    }
}

/// The rows that are not blank, each without its trailing empty cells.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    let (mut line, mut counted) = (1, 0);
    // Flexible records from UTF-8 in memory cannot fail.
    reader.into_records().flatten().filter_map(move |record| {
        // The reader's own line numbers leave out blank lines above a record, and lines that end in CR alone.
        let bytes = text.as_bytes();
        let offset = record.position().map_or(0, |position| position.byte() as usize);
        let start = offset + bytes[offset..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let ends_line =
            |&at: &usize| bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
        line += (std::mem::replace(&mut counted, start)..start).filter(ends_line).count() as u64;
        let mut cells: Vec<String> = record.iter().map(|cell| cell.trim().to_owned()).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        Some(Row { line, cells })
    })
}

fn simplified(name: &str) -> String {
    name.chars().filter(|c| !" _-.#".contains(*c)).flat_map(char::to_lowercase).collect()
}

fn same_name(cell: &str, name: &str) -> bool {
    simplified(cell) == simplified(name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::text::tests::file_of;

    #[test]
    fn a_table_reads_the_same_however_it_was_saved() {
        for text in [
            "\n\npath\tlab\na.bam\tX, Y\n",
            "\u{feff}My controls;\r\n;\r\n Path ;LAB;;\r\n\"a.bam\";X, Y;;\r\n;;\r\n",
            "# notes\r\r#path,lab\ra.bam,\"X, Y\"",
        ] {
            let table = Table::read(file_of(text).path(), &["path"]).unwrap();
            assert_eq!((table.column(&["path"]), table.column(&["lab"])), (Some(0), Some(1)));
            assert_eq!((table.rows.len(), table.rows[0].line), (1, 4));
            assert_eq!(table.rows[0].cells, ["a.bam", "X, Y"]);
        }
    }

    #[test]
    fn an_ambiguous_table_is_refused_with_the_cause() {
        for (text, cause) in
            [("path,lab\na,X, Y\n", "line 2: 3 cells"), ("path,Path\n", "two columns"), ("a\n", "no header")]
        {
            let message = Table::read(file_of(text).path(), &["path"]).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
