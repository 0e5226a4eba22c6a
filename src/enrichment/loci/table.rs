//! Loci from the user's own table.

use std::path::Path;

use indexmap::IndexMap;

use super::{Loci, Piece};
use crate::enrichment::Gene;
use crate::error::{Error, Result};
use crate::genome::{Contig, Contigs, Position, Region};
use crate::io::bed::exact_position;
use crate::io::table::Table;

/// What the column of gene ids may be called, here and in a table of mappability.
pub(in crate::enrichment) const GENE_ID: &[&str] = &["gene_id", "gene"];

impl Loci {
    /// Reads chipenrich's columns, which are 1-based and closed. Each contig ends with its last locus.
    pub(super) fn from_table(path: &Path) -> Result<Self> {
        let table = Table::read(path, GENE_ID)?;
        let chr = table.require(&["chr", "chrom", "chromosome", "seqnames"])?;
        let (start, end, id) =
            (table.require(&["start"])?, table.require(&["end"])?, table.require(GENE_ID)?);
        let symbol = table.column(&["symbol", "gene_symbol", "gene_name"]);
        let (mut lengths, mut genes, mut pieces) = (IndexMap::new(), IndexMap::new(), Vec::new());
        for row in &table.rows {
            let cells = &row.cells;
            let (first, last) = match [start, end].map(|column| exact_position(&cells[column])) {
                [Some(first), Some(last)] if first.max(1) <= last => (first, last),
                _ => {
                    let span = format!("\"{:.30}\" to \"{:.30}\"", cells[start], cells[end]);
                    return Err(table
                        .error(row, format!("{span} is not a span of 1-based positions in plain digits")));
                }
            };
            if cells[id].is_empty() {
                return Err(table.error(row, "the locus has no gene_id"));
            }
            let (contig, gene) = (lengths.entry(&cells[chr]), genes.entry(&cells[id]));
            let region = Region { contig: contig.index(), start: first.saturating_sub(1), end: last };
            pieces.push(Piece { region, gene: gene.index() });
            contig.and_modify(|length: &mut Position| *length = last.max(*length)).or_insert(last);
            let symbol = &cells[symbol.filter(|&column| !cells[column].is_empty()).unwrap_or(id)];
            gene.or_insert_with(|| Gene { id: cells[id].clone(), symbol: symbol.clone(), ..Gene::default() });
        }
        if pieces.is_empty() {
            return Err(Error::input(path, "no loci below the header"));
        }
        let contigs = Contigs::new(lengths.into_iter().map(|(name, end)| Contig::new(name, end)).collect());
        let contigs = contigs.map_err(|problem| Error::input(path, problem))?;
        Ok(Self::new(contigs, genes.into_values().collect(), pieces, Vec::new()))
    }
}
