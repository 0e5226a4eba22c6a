//! Which bases belong to which gene.

mod annotated;
mod definition;
mod table;

pub use definition::Definition;
pub(super) use table::GENE_ID;

use super::{Gene, LocusSource, Options};
use crate::error::Result;
use crate::genome::{Contigs, Position, Region, Strand};
use crate::io::{genome, gmt::GeneSets};

/// One stretch of a gene's locus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Piece {
    /// Its bases.
    pub region: Region,
    /// An index into [`Loci::genes`].
    pub gene: usize,
}

/// A base that a locus is drawn around, such as a transcription start site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    /// An index into [`Loci::contigs`].
    pub contig: usize,
    /// The base, from 0.
    pub position: Position,
    /// The gene's strand.
    pub strand: Strand,
    /// An index into [`Loci::genes`].
    pub gene: usize,
}

/// Genes and their loci, which may overlap.
#[derive(Clone, Debug)]
pub struct Loci {
    /// The genome.
    pub contigs: Contigs,
    /// The genes. A few may have no locus.
    pub genes: Vec<Gene>,
    /// Along the genome.
    pub pieces: Vec<Piece>,
    /// The transcription start sites along the genome; none if the loci came from a table.
    pub start_sites: Vec<Site>,
}

impl Loci {
    pub(super) fn load(options: &Options, sets: &[GeneSets], notes: &mut Vec<String>) -> Result<Self> {
        match &options.loci {
            LocusSource::Table(path) => Self::from_table(path),
            LocusSource::Annotation { path, definition, biotypes } => {
                let given = options.genome.as_deref().map(genome::read_contigs).transpose()?;
                let contigs = given.or_else(|| Some(options.pack.as_ref()?.grid().contigs().clone()));
                Self::from_annotation(path, *definition, biotypes, sets, contigs, notes)
            }
        }
    }

    /// Merges each gene's touching pieces, and measures it.
    fn new(contigs: Contigs, mut genes: Vec<Gene>, mut pieces: Vec<Piece>, start_sites: Vec<Site>) -> Self {
        pieces.sort_unstable_by_key(|piece| (piece.gene, piece.region));
        pieces.dedup_by(|next, kept| {
            let touches = (next.gene, next.region.contig) == (kept.gene, kept.region.contig)
                && next.region.start <= kept.region.end;
            if touches {
                kept.region.end = kept.region.end.max(next.region.end);
            }
            touches
        });
        pieces.sort_unstable();
        for piece in &pieces {
            genes[piece.gene].length += u64::from(piece.region.width() - 1).max(1);
        }
        Self { contigs, genes, pieces, start_sites }
    }

    /// The genes that have a locus and are not left out, with their indexes.
    pub fn located(&self) -> impl Iterator<Item = (usize, &Gene)> {
        self.genes.iter().enumerate().filter(|(_, gene)| gene.length > 0 && !gene.left_out)
    }

    /// The start site nearest to a base, and the number of bases between them, negative upstream of it.
    pub fn nearest_start(&self, contig: usize, position: Position) -> Option<(Site, i64)> {
        let sites = &self.start_sites;
        let next = sites.partition_point(|site| (site.contig, site.position) < (contig, position));
        let around = sites[next.saturating_sub(1)..].iter().take(2).filter(|site| site.contig == contig);
        let site = *around.min_by_key(|site| site.position.abs_diff(position))?;
        let offset = i64::from(position) - i64::from(site.position);
        let between = offset - offset.signum();
        Some((site, if site.strand == Strand::Forward { between } else { -between }))
    }
}
