//! A simulated study, and reading the tables that `enrich` writes.

use std::collections::HashMap;
use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, LogNormal, Poisson};

use crate::support::{Dir, rows};

pub const METHODS: [&str; 5] = ["polyenrich", "chipenrich", "hybrid", "broadenrich", "fet"];

/// The inputs of [`study`] but its peaks and gene sets.
pub const GENES: &str = "--genes genes.gtf --genome sizes";

const GENE_COUNT: usize = 2000;

/// Writes a genome whose genes differ in length and openness, a control, peaks, and gene sets by symbol.
///
/// Reads and peaks both follow openness. The set `open` is three times as open as the rest, `bound` has three
/// times the peaks and ordinary reads, and `bare` has no peak. `random_sets` more are drawn by chance.
pub fn study(seed: u64, random_sets: usize) -> Dir {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let [mut gtf, mut reads, mut peaks, mut gmt] = [const { String::new() }; 4];
    let spread = LogNormal::new(0.0, 0.5).unwrap();
    let mut start = 0;
    for gene in 0..GENE_COUNT {
        let length = (4000.0 * spread.sample(&mut random)) as u32;
        let (first, last) = (start + length / 2, start + length / 2 + 200);
        let names =
            format!("gene_id \"ENSG{gene:05}.3\"; gene_name \"SYM{gene}\"; gene_type \"protein_coding\";");
        writeln!(gtf, "chr1\tsim\tgene\t{first}\t{last}\t.\t+\t.\t{names}").unwrap();
        let open =
            spread.sample(&mut random) * f64::from(length) / 4000.0 * if gene % 20 == 0 { 3.0 } else { 1.0 };
        let affinity = if gene % 20 == 10 { 3.0 } else { 1.0 };
        for _ in 0..Poisson::new(40.0 * open).unwrap().sample(&mut random) as u32 {
            let at = start + random.random_range(0..length - 50);
            writeln!(reads, "chr1\t{at}\t{}\t.\t0\t{}", at + 50, ["+", "-"][at as usize % 2]).unwrap();
        }
        let count = if gene % 100 == 5 {
            0.0
        } else {
            Poisson::new(0.6 * open * affinity).unwrap().sample(&mut random)
        };
        for _ in 0..count as u32 {
            let (at, signal) = (first + random.random_range(0..200) - 200, spread.sample(&mut random));
            writeln!(peaks, "chr1\t{at}\t{}\t.\t0\t.\t{signal:.3}\t-1\t-1\t100", at + 200).unwrap();
        }
        start += length;
    }
    let mut set = |name: &str, genes: Vec<usize>| {
        let genes: String = genes.iter().map(|gene| format!("\tSYM{gene}")).collect();
        writeln!(gmt, "{name}\tthe {name} set{genes}").unwrap();
    };
    for (name, first, step) in [("open", 0, 20), ("bound", 10, 20), ("bare", 5, 100)] {
        set(name, (first..GENE_COUNT).step_by(step).collect());
    }
    for number in 0..random_sets {
        set(&format!("random{number}"), index::sample(&mut random, GENE_COUNT, 30 + number % 170).into_vec());
    }
    let dir = Dir::new();
    dir.write("genes.gtf", gtf).write("sizes", format!("chr1\t{start}\n")).write("control.bed", reads);
    dir.write("peaks.bed", peaks).write("sets.gmt", gmt);
    dir
}

/// A row, by the names of its columns.
pub type Row = HashMap<String, String>;

/// The rows of a table, by the value in their `key` column.
pub fn keyed(text: &str, key: &str) -> HashMap<String, Row> {
    let rows = rows(text);
    let named = |row: &Vec<&str>| -> Row {
        assert_eq!(row.len(), rows[0].len());
        rows[0].iter().zip(row).map(|(name, cell)| (name.to_string(), cell.to_string())).collect()
    };
    rows[1..].iter().map(named).map(|row| (row[key].clone(), row)).collect()
}

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// Runs `enrich`, and gives its results by set.
pub fn results(dir: &Dir, arguments: &str) -> HashMap<String, Row> {
    dir.run(&format!("enrich {arguments}"));
    keyed(&dir.read("NA_results.tab"), "Geneset.ID")
}

/// The share of sets with a p-value below `level`.
pub fn share_below<'a>(sets: impl ExactSizeIterator<Item = &'a Row>, level: f64) -> f64 {
    let count = sets.len() as f64;
    sets.filter(|row| number(row, "P.value") < level).count() as f64 / count
}
