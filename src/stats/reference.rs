//! The answers of R and DIME that the ignored tests compare with.

use std::fs::File;
use std::io;

use flate2::read::GzDecoder;

pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn read(name: &str) -> Self {
        let path = format!("{}/../shared/data/differential/{name}.tsv.gz", env!("CARGO_MANIFEST_DIR"));
        let text = io::read_to_string(GzDecoder::new(File::open(path).unwrap())).unwrap();
        Self(text.lines().map(|line| line.split('\t').map(str::to_owned).collect()).collect())
    }

    fn column(&self, name: &str) -> usize {
        self.0[0].iter().position(|heading| heading == name).unwrap()
    }

    pub fn numbers(&self, column: &str) -> Vec<f64> {
        self.0[1..].iter().map(|row| row[self.column(column)].parse().unwrap()).collect()
    }

    /// The comma-separated numbers in one cell of the row whose first cell is `key`.
    pub fn list(&self, key: &str, column: &str) -> Vec<f64> {
        let row = self.0.iter().find(|row| row[0] == key).unwrap();
        row[self.column(column)].split(',').map(|number| number.parse().unwrap()).collect()
    }
}
