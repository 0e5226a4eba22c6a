//! Means of a pack's columns over the loci, in one pass through its tiles.

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::loci::{Loci, Piece};
use super::{LocusSource, Options};
use crate::background::Predictor;
use crate::error::{Error, Result};
use crate::genome::{Bin, Grid, Region, is_mitochondrion};
use crate::pack::{Column, Pack, Query, Strands, TILE_BINS, tile_bins, tile_count, windows};
use crate::progress::Progress;

/// The id of the track of mappability.
pub const TRACK: &str = "mappability";

/// Each locus's mean of the mappability track, if the pack has one.
pub fn mappability(pack: &Pack, tiles: &Tiles<'_>) -> Result<Option<Vec<Option<f64>>>> {
    let Ok(track) = pack.column(TRACK).map(|column| [column]) else { return Ok(None) };
    let read = |tile| Ok(Query::new(&track, Strands::Both)?.bins(tile_bins(tiles.grid, tile))?.into_values());
    let means = tiles.means(read, &())?;
    match means.iter().flatten().find(|mean| !(0.0..1.001).contains(*mean)) {
        Some(mean) => {
            let problem =
                format!("its {TRACK} track averages {mean:.3} over a locus; it must run from 0 to 1");
            Err(Error::input(Path::new(pack.location()), problem))
        }
        None => Ok(Some(means)),
    }
}

/// log10 of the reads for each kilobase, over all controls and both strands.
pub fn controls(controls: &[Column], tiles: &Tiles<'_>, progress: &dyn Progress) -> Result<Vec<Option<f64>>> {
    progress.begin("Summing the controls", tiles.pieces.len() as u64);
    let pool = Predictor::pooling(tiles.grid, controls);
    let read = |tile| {
        let [forward, reverse] = &pool.predict(tile_bins(tiles.grid, tile))?[0];
        Ok(forward.iter().zip(reverse).map(|(a, b)| f64::from(a + b)).collect())
    };
    let bin_size = f64::from(tiles.grid.bin_size());
    // Half a read is added, so that an empty locus has a logarithm.
    let density = |mean: f64, bases: f64| (1000.0 * (mean / bin_size + 0.5 / bases)).log10();
    let means = tiles.means(read, progress)?;
    Ok(means.into_iter().zip(&tiles.bases).map(|(mean, &bases)| Some(density(mean?, bases))).collect())
}

/// The pieces of the loci, dealt among a pack's tiles.
pub struct Tiles<'a> {
    grid: &'a Grid,
    /// For each tile, the pieces that touch it, on the pack's contigs, and their bins in it.
    pieces: Vec<Vec<(Piece, Range<Bin>)>>,
    /// For each gene, the bases of its locus that the pack has.
    bases: Vec<f64>,
}

impl<'a> Tiles<'a> {
    pub fn new(loci: &Loci, pack: &'a Pack, options: &Options) -> Result<Self> {
        let (grid, refuse) = (&**pack.grid(), |problem| Error::input(Path::new(pack.location()), problem));
        let lengths_known = matches!(options.loci, LocusSource::Annotation { .. });
        let mut tiles =
            Self { grid, pieces: vec![Vec::new(); tile_count(grid)], bases: vec![0.0; loci.genes.len()] };
        for piece in &loci.pieces {
            let ours = &loci.contigs[piece.region.contig];
            let Some(contig) = grid.contigs().find(&ours.name) else { continue };
            let length = grid.contigs()[contig].length;
            if length < ours.length || (lengths_known && length > ours.length) {
                if is_mitochondrion(&ours.name) {
                    continue;
                }
                let (name, theirs) = (&ours.name, ours.length);
                return Err(refuse(format!(
                    "{name} has {length} bases, but {theirs} for the loci; use one assembly"
                )));
            }
            let piece = Piece { region: Region { contig, ..piece.region }, ..*piece };
            for (tile, cells) in windows(grid.region_bins(piece.region)) {
                let bins = tile * TILE_BINS + cells.start..tile * TILE_BINS + cells.end;
                tiles.bases[piece.gene] += shared(piece.region, grid.span(bins.clone()));
                tiles.pieces[tile].push((piece, bins));
            }
        }
        if tiles.pieces.iter().all(Vec::is_empty) {
            let (theirs, ours) = (grid.contigs().examples(), loci.contigs.examples());
            return Err(refuse(format!("it has none of the loci: it has {theirs}, and they are on {ours}")));
        }
        Ok(tiles)
    }

    /// Each gene's mean, over its bases, of the values that `read` gives for a tile's bins.
    fn means(
        &self,
        read: impl Fn(usize) -> Result<Vec<f64>> + Sync,
        progress: &dyn Progress,
    ) -> Result<Vec<Option<f64>>> {
        let of_tile = |(tile, pieces): (usize, &Vec<(Piece, Range<Bin>)>)| {
            let values = if pieces.is_empty() { Vec::new() } else { read(tile)? };
            progress.advance(1);
            let sum = |(piece, bins): &(Piece, Range<Bin>)| {
                let (first, last, value) = (bins.start, bins.end - 1, |bin: Bin| values[bin % TILE_BINS]);
                let edge = |bin: Bin| value(bin) * shared(piece.region, self.grid.span(bin..bin + 1));
                let inner = (first + 1..last).map(value).sum::<f64>() * f64::from(self.grid.bin_size());
                (piece.gene, edge(first) + inner + if last > first { edge(last) } else { 0.0 })
            };
            Ok(pieces.iter().map(sum).collect())
        };
        let parts: Vec<Vec<_>> = self.pieces.par_iter().enumerate().map(of_tile).collect::<Result<_>>()?;
        let mut sums = vec![0.0; self.bases.len()];
        parts.into_iter().flatten().for_each(|(gene, sum)| sums[gene] += sum);
        Ok(sums
            .into_iter()
            .zip(&self.bases)
            .map(|(sum, &bases)| (bases > 0.0).then(|| sum / bases))
            .collect())
    }
}

fn shared(a: Region, b: Region) -> f64 {
    f64::from(a.end.min(b.end).saturating_sub(a.start.max(b.start)))
}
