//! The predictors and the IP, as numbers in each bin.

use std::ops::Range;
use std::slice;

use bitvec::prelude::*;
use rayon::prelude::*;

use super::predictor::Predictor;
use crate::background::{self, Response};
use crate::error::{Error, Result};
use crate::genome::{Bin, Grid, Region, Strand};
use crate::pack::{Column, ColumnInfo, Query, Role, Strands, TILE_BINS};
use crate::progress::Progress;

/// The bins whose background is predicted at once.
const RIDGE_BINS: usize = 256 * TILE_BINS;
/// The regions that a thread sums at a time.
const REGION_RUN: usize = 512;
/// Contigs without reads are worth a warning if they hold this share of the genome.
const UNREAD_SHARE: f64 = 0.1;

/// The predictors in order, and then the IP.
pub struct Variables {
    /// `None` stands for `background`.
    columns: Vec<Option<Column>>,
    ip: Column,
    /// The ridge background of the controls, if that is a predictor.
    background: Vec<f32>,
    /// The bins that no fit may use.
    pub blacklisted: BitVec,
}

/// The variables over one region.
#[derive(Clone)]
pub struct Sums {
    /// Its width in bins, as far as it has any.
    pub bins: f64,
    /// Each variable's sum, where a partly covered bin counts in proportion.
    pub values: Vec<f64>,
}

impl Variables {
    /// Fits the ridge if it is wanted. The strings are warnings.
    pub fn new(
        ip: &Column,
        predictors: &[Predictor],
        blacklist: &[Region],
        progress: &dyn Progress,
    ) -> Result<(Self, Vec<String>)> {
        if ip.info().role == Role::Track {
            return Err(Error::request(format!("{} is a track, but the IP must be read counts", ip.id())));
        }
        let (mut columns, mut controls, mut all) = (Vec::new(), &[][..], vec![ip.clone()]);
        for predictor in predictors {
            columns.push(match predictor {
                Predictor::Column(column) => Some(column.clone()),
                Predictor::Controls(chosen) => {
                    controls = chosen;
                    None
                }
            });
        }
        columns.push(Some(ip.clone()));
        all.extend(columns.iter().flatten().chain(controls).cloned());
        let grid = Column::common_grid(&all)?;
        let mut blacklisted = bitvec![0; grid.bins()];
        blacklist.iter().for_each(|&region| blacklisted[grid.region_bins(region)].fill(true));

        let mut variables = Self { columns, ip: ip.clone(), background: Vec::new(), blacklisted };
        let mut warnings = Vec::from_iter(variables.unread_contigs()?);
        if !controls.is_empty() {
            let same = variables.fit_background(controls, progress)?;
            warnings.extend(
                same.iter().map(|id| format!("Control {id} holds the IP's own reads, and was left out")),
            );
        }
        Ok((variables, warnings))
    }

    /// Returns the ids of the controls that turned out to be the IP.
    fn fit_background(&mut self, controls: &[Column], progress: &dyn Progress) -> Result<Vec<String>> {
        let (ip, grid) = (&self.ip, self.ip.grid());
        // Each strand of the controls then predicts all reads, and the regression halves the sum.
        let on_both_strands = || {
            let counts: Vec<u32> = ip.dense(Strand::Forward).collect::<Result<_>>()?;
            Column::from_fn(grid, ColumnInfo::sample(ip.id()), |_, bins, cells| {
                cells.copy_from_slice(&counts[bins])
            })
        };
        let response = Response {
            excluded: self.blacklisted.any().then(|| self.blacklisted.clone()),
            ..if ip.info().stranded { ip.clone() } else { on_both_strands()? }.into()
        };
        let fits = background::fit(controls, &[response], progress)?;
        let predictor = background::Predictor::new(grid, &fits);
        progress.begin("Predicting the background", grid.bins() as u64);
        self.background.reserve_exact(grid.bins());
        for bins in pieces(0..grid.bins(), RIDGE_BINS) {
            progress.advance(bins.len() as u64);
            let [forward, reverse] = &predictor.predict(bins)?[0];
            self.background.extend(forward.iter().zip(reverse).map(|(forward, reverse)| forward + reverse));
        }
        Ok(fits[0].same_as_ip().map(|control| control.id().to_owned()).collect())
    }

    /// An IP that was cut down to some contigs would have its absence elsewhere fitted as signal.
    fn unread_contigs(&self) -> Result<Option<String>> {
        let (grid, mut unread) = (self.grid(), self.blacklisted.count_zeros());
        let mut read = bitvec![0; grid.contigs().len()];
        for &strand in self.ip.info().strands() {
            let mut counts = self.ip.non_zero(strand);
            while let Some((bin, _)) = counts.next().transpose()? {
                read.set(grid.contig_of(bin), true);
                counts.seek(grid.contig_bins(grid.contig_of(bin)).end);
            }
        }
        read.iter_ones()
            .for_each(|contig| unread -= self.blacklisted[grid.contig_bins(contig)].count_zeros());
        let share = unread as f64 / grid.bins() as f64;
        Ok((share >= UNREAD_SHARE).then(|| {
            format!(
                "{:.0}% of the genome is in contigs where the IP has no reads. They are fitted as zeros; if they \
                 were filtered out, list them in --blacklist",
                100.0 * share
            )
        }))
    }

    pub fn grid(&self) -> &Grid {
        self.ip.grid()
    }

    /// The index of the IP, which is also the number of predictors.
    pub fn ip(&self) -> usize {
        self.columns.len() - 1
    }

    pub fn is_track(&self, variable: usize) -> bool {
        self.columns[variable].as_ref().is_some_and(|column| column.info().role == Role::Track)
    }

    pub fn reader(&self) -> Result<Reader<'_>> {
        let queries = self.columns.iter().map(|column| {
            column.as_ref().map(|column| Query::new(slice::from_ref(column), Strands::Both)).transpose()
        });
        let values = vec![Vec::new(); self.columns.len()];
        Ok(Reader { variables: self, queries: queries.collect::<Result<_>>()?, values })
    }

    /// The sums over each of some regions, which are read in genome order whatever their own.
    pub fn sums(&self, regions: &[Region]) -> Result<Vec<Sums>> {
        let mut all = vec![Sums { bins: 0.0, values: vec![0.0; self.columns.len()] }; regions.len()];
        let mut sorted: Vec<_> = regions.iter().zip(&mut all).collect();
        sorted.sort_by_key(|(region, _)| **region);
        sorted.par_chunks_mut(REGION_RUN).try_for_each(|run| {
            let mut reader = self.reader()?;
            run.iter_mut().try_for_each(|(region, sums)| reader.add(**region, sums))
        })?;
        Ok(all)
    }
}

/// One thread's way to the variables.
pub struct Reader<'a> {
    variables: &'a Variables,
    queries: Vec<Option<Query<'a>>>,
    values: Vec<Vec<f64>>,
}

impl Reader<'_> {
    /// Each variable's values in a run of bins. The caller may change them.
    pub fn read(&mut self, bins: Range<Bin>) -> Result<&mut [Vec<f64>]> {
        for (query, values) in self.queries.iter_mut().zip(&mut self.values) {
            values.resize(bins.len(), 0.0);
            match query {
                Some(query) => query.read_into(bins.clone(), values, |value| value)?,
                None => {
                    let background = &self.variables.background[bins.clone()];
                    values.iter_mut().zip(background).for_each(|(value, &fitted)| *value = fitted.into());
                }
            }
        }
        Ok(&mut self.values)
    }

    fn add(&mut self, region: Region, sums: &mut Sums) -> Result<()> {
        let (variables, grid) = (self.variables, self.variables.grid());
        let last = grid.contig_bins(region.contig).end.saturating_sub(1);
        let mut overlaps = grid.overlaps(region);
        for bins in pieces(grid.region_bins(region), TILE_BINS) {
            let values = self.read(bins.clone())?;
            for (row, (bin, bases)) in overlaps.by_ref().take(bins.len()).enumerate() {
                // A contig's short last bin holds the counts of its own bases, but a track's mean of any.
                let own = if bin == last { grid.span(bin..bin + 1).width() } else { grid.bin_size() };
                let [of_own, of_whole] =
                    [own, grid.bin_size()].map(|width| f64::from(bases) / f64::from(width));
                sums.bins += of_whole;
                for (variable, (sum, values)) in sums.values.iter_mut().zip(&*values).enumerate() {
                    *sum += values[row] * if variables.is_track(variable) { of_whole } else { of_own };
                }
            }
        }
        Ok(())
    }
}

/// Cuts a run of bins into pieces of `size`, the last perhaps shorter.
pub fn pieces(bins: Range<Bin>, size: usize) -> impl Iterator<Item = Range<Bin>> {
    bins.clone().step_by(size).map(move |first| first..bins.end.min(first + size))
}
