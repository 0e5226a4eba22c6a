//! Matching the contigs that read files name to those of a grid.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::genome::{Anchor, Contig, Contigs, Grid, Position, canonical_name, is_mitochondrion};

/// Where the reads of one contig of a file go.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub contig: usize,
    /// The first base that has a bin.
    pub phase: Position,
    /// `None` while only the reads themselves say how long it is.
    pub length: Option<Position>,
}

pub enum Placement<'a> {
    On(&'a Arc<Grid>),
    /// No grid yet: contigs are taken as they come.
    Open {
        contigs: Vec<Contig>,
        /// Whether a header gave each contig's length.
        declared: Vec<bool>,
        by_alias: HashMap<String, usize>,
    },
}

impl Placement<'_> {
    pub fn open() -> Self {
        Self::Open { contigs: Vec::new(), declared: Vec::new(), by_alias: HashMap::new() }
    }

    pub fn anchor(&self) -> Anchor {
        if let Self::On(grid) = self { grid.anchor() } else { Anchor::FivePrime }
    }

    /// The first few contigs, for a message.
    pub fn examples(&self) -> String {
        if let Self::On(grid) = self { grid.contigs().examples() } else { String::new() }
    }

    /// Finds the contig that a file calls `name`, and whose header may give its length.
    pub fn find(&mut self, name: &str, length: Option<Position>) -> Result<Option<Target>, String> {
        let target = match self {
            Self::On(grid) => {
                let Some(contig) = grid.contigs().find(name) else { return Ok(None) };
                Target { contig, phase: grid.phase(contig), length: Some(grid.contigs()[contig].length) }
            }
            Self::Open { contigs, declared, by_alias } => {
                let contig = *by_alias.entry(canonical_name(name).into_owned()).or_insert_with(|| {
                    contigs.push(Contig::new(name, 1));
                    declared.push(false);
                    contigs.len() - 1
                });
                if let (false, Some(length)) = (declared[contig], length) {
                    (contigs[contig].length, declared[contig]) = (length.max(contigs[contig].length), true);
                }
                Target { contig, phase: 0, length: declared[contig].then_some(contigs[contig].length) }
            }
        };
        match (length, target.length) {
            // hg19 and GRCh37 differ in nothing else.
            (Some(own), Some(known)) if own != known && is_mitochondrion(name) => Ok(None),
            (Some(own), Some(known)) if own != known => Err(format!(
                "contig {name} has {own} bases here but {known} in the pack or genome; use files of one assembly"
            )),
            _ => Ok(Some(target)),
        }
    }

    /// Notes that a contig of unknown length reaches at least to `end`.
    #[inline]
    pub fn extend(&mut self, contig: usize, end: Position) {
        if let Self::Open { contigs, .. } = self {
            contigs[contig].length = contigs[contig].length.max(end);
        }
    }

    pub fn into_grid(self, bin_size: Position) -> Result<Arc<Grid>> {
        match self {
            Self::On(grid) => Ok(Arc::clone(grid)),
            Self::Open { contigs, .. } if contigs.is_empty() => {
                Err(Error::request("the files hold no reads"))
            }
            Self::Open { contigs, .. } => Ok(Arc::new(Grid::new(Contigs::new(contigs)?, bin_size)?)),
        }
    }
}
