//! One IP, made ready to be called.

use std::ops::Range;

use bitvec::prelude::*;

use super::cross_correlation::{CrossCorrelation, FragmentLength};
use super::ends::{Base, Ends, Window};
use super::{Ip, Model, Options, broad};
use crate::background::{Coverage, Fit, Response};
use crate::error::{Error, Result};
use crate::genome::{Grid, Position, Region};
use crate::io::reads::{Reads, within};
use crate::pack::{Column, ColumnInfo};

/// The genome is shared among threads in pieces of at most this many bases.
const PIECE: Position = 8_000_000;
/// The widest bins that the default test takes.
const MAX_BIN_SIZE: Position = 2000;
/// Pairs further apart than this are taken as single reads.
pub const MAX_FRAGMENT: u16 = 2000;

pub struct Library {
    pub reads: Reads,
    pub column: Column,
    pub coverage: Coverage,
    /// In broad mode, the bins of the domains found so far.
    pub domains: BitVec,
    /// Sorted and disjoint.
    pub blacklist: Vec<Region>,
    pub cross_correlation: CrossCorrelation,
    pub fragment: FragmentLength,
    pub shift: Base,
    /// The other IPs' own controls, as indices among all.
    withheld: Vec<usize>,
}

impl Library {
    /// Prepares each IP, and lists the controls of all: the shared ones, and then each IP's own.
    pub fn prepare_all(
        shared: &[Column],
        ips: Vec<Ip>,
        options: &Options,
    ) -> Result<(Vec<Column>, Vec<Self>)> {
        let mut all = shared.to_vec();
        let mut own_places = Vec::new();
        for ip in &ips {
            let mut place_of = |control: &Column| {
                let known = all[shared.len()..].iter().position(|other| other.info() == control.info());
                known.map(|index| shared.len() + index).unwrap_or_else(|| {
                    all.push(control.clone());
                    all.len() - 1
                })
            };
            own_places.push(ip.controls.iter().map(&mut place_of).collect::<Vec<_>>());
        }
        let prepare = |(ip, own): (Ip, Vec<usize>)| {
            let withheld = (shared.len()..all.len()).filter(|control| !own.contains(control)).collect();
            Self::prepare(ip.reads, &[shared, &ip.controls].concat(), withheld, options)
        };
        let libraries = ips.into_iter().zip(own_places).map(prepare).collect::<Result<_>>()?;
        Ok((all, libraries))
    }

    fn prepare(reads: Reads, controls: &[Column], withheld: Vec<usize>, options: &Options) -> Result<Self> {
        if options.blacklist.iter().any(|region| region.contig >= reads.grid().contigs().len()) {
            return Err(Error::request("the blacklist is on another genome"));
        }
        if options.model == Model::Narrow && reads.grid().bin_size() > MAX_BIN_SIZE {
            return Err(Error::request(format!(
                "bins of {} bases would hide the controls' artefacts; narrow peaks need a pack with bins of at most {MAX_BIN_SIZE}",
                reads.grid().bin_size()
            )));
        }
        let column = reads.bin(ColumnInfo::sample("IP"))?;
        let coverage = Coverage::survey(&column, controls, &options.blacklist)?;
        let cross_correlation = CrossCorrelation::measure(&reads, &coverage);
        let fragment = FragmentLength::choose(options.fragment_length, &reads, &cross_correlation);
        let (domains, blacklist, shift) =
            (BitVec::new(), joined(options.blacklist.clone()), options.shift.into());
        let mut library = Self {
            reads,
            column,
            coverage,
            domains,
            blacklist,
            cross_correlation,
            fragment,
            shift,
            withheld,
        };
        if options.model == Model::Broad {
            library.domains = broad::first_guess(&library, controls)?;
        }
        Ok(library)
    }

    /// Whether the fit found the IP's reads among the controls, where its peaks have passed for their pile-ups.
    pub fn was_misled(&self, fit: &Fit) -> bool {
        fit.same_as_ip().any(|control| control.info().digest != self.column.info().digest)
    }

    /// Starts over without those controls, if there were any.
    pub fn prepare_again(self, fit: &Fit, options: &Options) -> Result<Self> {
        if !self.was_misled(fit) {
            return Ok(self);
        }
        let used: Vec<Column> = fit.used().iter().map(|&control| fit.controls()[control].clone()).collect();
        Self::prepare(self.reads, &used, self.withheld, options)
    }

    /// What the ridge is to fit. The paper's test fits every bin that is not blacklisted.
    pub fn response(&self, options: &Options) -> Response {
        let excluded = match options.model {
            Model::Narrow => self.coverage.excluded.clone(),
            Model::Broad => broad::excluded_from_fit(self),
            Model::AiControl { .. } => {
                let mut listed = bitvec![0; self.grid().bins()];
                self.blacklist.iter().for_each(|&region| listed[self.grid().region_bins(region)].fill(true));
                listed
            }
        };
        Response { column: self.column.clone(), excluded: Some(excluded), withheld: self.withheld.clone() }
    }

    pub fn grid(&self) -> &Grid {
        self.reads.grid()
    }

    /// The fragment length.
    pub fn d(&self) -> Base {
        self.fragment.bases.into()
    }

    /// The window that counts every extended read that covers a base.
    pub fn flat_window(&self) -> Window {
        Window { near: self.shift, far: self.shift + self.d() }
    }

    /// The bases that could have had a read.
    pub fn covered_bases(&self) -> f64 {
        (self.coverage.uncovered.count_zeros() as f64 * f64::from(self.grid().bin_size())).max(1.0)
    }

    /// The contigs that have reads, cut into pieces on bin borders.
    pub fn pieces(&self) -> Vec<Region> {
        let grid = self.grid();
        let step = (PIECE / grid.bin_size()).max(1) as usize;
        let of_contig = |contig| {
            let bins = grid.contig_bins(contig);
            bins.clone().step_by(step).map(move |first| grid.span(first..bins.end.min(first + step)))
        };
        (0..grid.contigs().len())
            .filter(|&contig| self.reads.contig(contig).len() > 0)
            .flat_map(of_contig)
            .collect()
    }

    /// The same, without their uncovered ends, so that an empty genome costs next to nothing.
    pub fn covered_pieces(&self) -> Vec<Region> {
        let trimmed = |piece: Region| {
            let (grid, bins) = (self.grid(), self.grid().region_bins(piece));
            let uncovered = &self.coverage.uncovered[bins.clone()];
            let covered =
                grid.span(bins.start + uncovered.first_zero()?..bins.start + uncovered.last_zero()? + 1);
            // A peak's centre can lie a shifted fragment away from its reads.
            let near = positions(widened(covered, self.shift.abs() + 2 * self.d()));
            Some(grid.span(grid.region_bins(Region {
                start: near.start.max(piece.start),
                end: near.end.min(piece.end),
                ..piece
            })))
        };
        self.pieces().into_iter().filter_map(trimmed).collect()
    }

    /// Whether any base of a region is blacklisted.
    pub fn touches_blacklist(&self, region: Region) -> bool {
        let after = self
            .blacklist
            .partition_point(|listed| (listed.contig, listed.start) < (region.contig, region.end));
        self.blacklist[..after]
            .last()
            .is_some_and(|listed| listed.contig == region.contig && region.start < listed.end)
    }

    /// The 5′ ends whose reads could count for any base of a span.
    pub fn ends_around(&self, contig: usize, span: Range<Base>) -> Ends {
        let reach = self.shift.abs() + 2 * self.d();
        self.ends(contig, span.start - reach..span.end + reach)
    }

    /// The 5′ ends within a span.
    ///
    /// A pair stands in as the single read that a fragment of the usual length would have given around the
    /// same centre, so that one test serves both kinds, and pairs keep their better-known position.
    fn ends(&self, contig: usize, span: Range<Base>) -> Ends {
        let reads = self.reads.contig(contig);
        let mut ends = [0, 1].map(|strand| {
            let inset = if strand == 1 { self.reads.reverse_inset().into() } else { 0 };
            let counted = within(
                &reads.singles[strand],
                positions(span.start - inset..span.end - inset),
                |&position| position,
            );
            counted.iter().map(|&position| Base::from(position) + inset).collect::<Vec<_>>()
        });
        if reads.pairs.is_empty() {
            return Ends(ends);
        }
        let to_centre = self.shift + self.d() / 2;
        let reach = Base::from(u16::MAX) + to_centre.abs();
        for pair in
            within(&reads.pairs, positions(span.start - reach..span.end + to_centre.abs()), |pair| pair.start)
        {
            let (start, length) = (Base::from(pair.start), Base::from(pair.length));
            let both = match pair.length {
                ..=MAX_FRAGMENT => [start + length / 2 - to_centre, start + (length - 1) / 2 + to_centre],
                _ => [start, start + length - 1],
            };
            ends[pair.strand as usize]
                .extend(Some(both[pair.strand as usize]).filter(|end| span.contains(end)));
        }
        ends.iter_mut().for_each(|ends| ends.sort());
        Ends(ends)
    }
}

/// A span cut to what positions can hold.
pub fn positions(span: Range<Base>) -> Range<Position> {
    let clamp = |base: Base| base.clamp(0, Position::MAX.into()) as Position;
    clamp(span.start)..clamp(span.end)
}

/// A region's bases, with a margin on each side.
pub fn widened(region: Region, margin: Base) -> Range<Base> {
    Base::from(region.start) - margin..Base::from(region.end) + margin
}

fn joined(mut regions: Vec<Region>) -> Vec<Region> {
    regions.sort_unstable();
    regions.dedup_by(|next, kept| {
        let touches = next.contig == kept.contig && next.start <= kept.end;
        kept.end = if touches { kept.end.max(next.end) } else { kept.end };
        touches
    });
    regions
}
