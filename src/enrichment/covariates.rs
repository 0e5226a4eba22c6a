//! Each locus's mappability and control signal.

use std::path::Path;

use super::Options;
use super::gene::{Gene, Names};
use super::loci::{GENE_ID, Loci};
use super::signal::{self, TRACK, Tiles};
use crate::error::{Error, Result};
use crate::io::table::Table;
use crate::progress::Progress;

/// Gives every gene the covariates that the options offer.
pub(super) fn add(
    loci: &mut Loci,
    options: &Options,
    progress: &dyn Progress,
    notes: &mut Vec<String>,
) -> Result<()> {
    let mut mappability = options.mappability.as_deref().map(|path| from_table(path, loci)).transpose()?;
    if let Some(pack) = &options.pack {
        let tiles = Tiles::new(loci, pack, options)?;
        if mappability.is_none() {
            mappability = signal::mappability(pack, &tiles)?;
        }
        let controls = pack.controls();
        if !controls.is_empty() {
            let signal = signal::controls(&controls, &tiles, progress)?;
            fill(loci, &signal, "control signal", |gene| &mut gene.control, notes);
        }
        let track = if mappability.is_some() {
            "and for mappability"
        } else {
            "but not for mappability: the pack has no track of that name"
        };
        notes.push(format!("Adjusting for the signal of {} controls, {track}", controls.len()));
    }
    if let Some(values) = mappability {
        fill(loci, &values, TRACK, |gene| &mut gene.mappability, notes);
    }
    Ok(())
}

/// A gene without a value gets the mean, and so stays in its sets.
fn fill(
    loci: &mut Loci,
    values: &[Option<f64>],
    what: &str,
    field: fn(&mut Gene) -> &mut Option<f64>,
    notes: &mut Vec<String>,
) {
    let mean = values.iter().flatten().sum::<f64>() / values.iter().flatten().count() as f64;
    let missing = loci.located().filter(|&(gene, _)| values[gene].is_none()).count();
    if missing > 0 {
        notes.push(format!("{missing} genes have no {what}, and are given the mean"));
    }
    loci.genes.iter_mut().zip(values).for_each(|(gene, value)| *field(gene) = value.or(Some(mean)));
}

fn from_table(path: &Path, loci: &Loci) -> Result<Vec<Option<f64>>> {
    let table = Table::read(path, GENE_ID)?;
    let (id, column) = (table.require(GENE_ID)?, table.require(&["mappa", TRACK])?);
    let (names, mut values) = (Names::new(loci.located()), vec![None; loci.genes.len()]);
    for row in table.rows.iter().filter(|row| !matches!(&*row.cells[column], "" | "NA")) {
        // A share has no thousands, so a comma in it is a decimal point.
        let cell = &row.cells[column];
        let value = cell.replace(',', ".").parse().ok().filter(|share| (0.0..=1.0).contains(share));
        let value =
            value.ok_or_else(|| table.error(row, format!("\"{cell:.60}\" is not a share from 0 to 1")))?;
        if let Some(gene) = names.find(&row.cells[id]) {
            values[gene] = Some(value);
        }
    }
    if values.iter().all(Option::is_none) {
        let problem =
            format!("none of its genes has a locus; those have ids like \"{:.60}\"", loci.genes[0].id);
        return Err(Error::input(path, problem));
    }
    Ok(values)
}
