//! Loci from an annotation.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;

use super::{Definition, Loci, Piece, Site};
use crate::enrichment::gene::{Gene, Names};
use crate::error::{Error, Result};
use crate::genome::{Contig, Contigs, Position, Region, Strand};
use crate::io::annotation;
use crate::io::gmt::GeneSets;

/// How far past its last gene a contig of unknown length is taken to run.
const GUESSED_MARGIN: Position = 10_000;

impl Loci {
    /// Draws loci around the genes of the annotation at `path`, keeping the `biotypes` that are asked for.
    pub(super) fn from_annotation(
        path: &Path,
        definition: Definition,
        biotypes: &[String],
        databases: &[GeneSets],
        genome: Option<Contigs>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let all = annotation::read(path)?;
        if all.iter().all(|gene| gene.strand.is_none()) {
            return Err(Error::input(path, "no gene has a strand; a BED file of genes needs six columns"));
        }
        if genome.is_none() {
            notes.push(
                "Each contig is taken to end 10 kb after its last gene; --genome gives true lengths".into(),
            );
        }
        let contigs = genome.map_or_else(|| guess_contigs(&all), Ok).map_err(|e| Error::input(path, e))?;
        let kept = choose(&all, biotypes, databases).map_err(|problem| Error::input(path, problem))?;
        if kept.len() < all.len() {
            notes.push(format!("Left out {} genes for their type; see --biotypes", all.len() - kept.len()));
        }

        let mut genes = IndexMap::new();
        let (mut pieces, mut starts, mut ends, mut outside) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for source in &kept {
            let fits = |&contig: &usize| source.start_sites().all(|site| site < contigs[contig].length);
            let Some(contig) = contigs.find(&source.contig).filter(fits) else {
                outside += 1;
                continue;
            };
            let entry = genes.entry(&source.id);
            let (gene, length) = (entry.index(), contigs[contig].length);
            entry.or_insert_with(|| named(source));
            let strand = source.strand.unwrap_or(Strand::Forward);
            let site = |position: Position| Site { contig, position: position.min(length - 1), strand, gene };
            starts.extend(source.start_sites().map(site));
            for transcript in &source.transcripts {
                ends.extend([transcript.span.start, transcript.span.end - 1].map(site));
                let parts = definition.inside(transcript).into_iter().flatten();
                let regions =
                    parts.map(|part| Region { contig, start: part.start, end: part.end.min(length) });
                pieces
                    .extend(regions.filter(|region| region.width() > 1).map(|region| Piece { region, gene }));
            }
        }
        if genes.is_empty() {
            let (theirs, ours) = (&kept[0].contig, contigs.examples());
            return Err(Error::input(
                path,
                format!("no gene is on the genome: it has {ours}, the genes {theirs}"),
            ));
        } else if outside > 0 {
            notes.push(format!("Left out {outside} genes on other contigs, or past the end of theirs"));
        }
        starts.sort_unstable();
        match definition {
            Definition::Exon | Definition::Intron => {}
            Definition::NearestGene => {
                ends.sort_unstable();
                pieces = definition.around_sites(&ends, &contigs);
            }
            _ => pieces = definition.around_sites(&starts, &contigs),
        }
        if pieces.is_empty() {
            return Err(Error::input(
                path,
                format!("no gene has any {definition} locus; choose another --locus"),
            ));
        }
        Ok(Self::new(contigs, genes.into_values().collect(), pieces, starts))
    }
}

fn named(source: &annotation::Gene) -> Gene {
    Gene {
        id: source.id.clone(),
        symbol: source.symbol.clone(),
        entrez: source.entrez.clone(),
        ..Gene::default()
    }
}

fn guess_contigs(genes: &[annotation::Gene]) -> Result<Contigs> {
    let mut lengths = IndexMap::new();
    for gene in genes {
        let length = lengths.entry(&gene.contig).or_insert(0);
        *length = gene.span().end.saturating_add(GUESSED_MARGIN).max(*length);
    }
    Contigs::new(lengths.into_iter().map(|(name, length)| Contig::new(name, length)).collect())
}

/// The genes that get a locus: at least one. Small RNAs and pseudogenes would take their neighbours' peaks.
fn choose<'a>(
    all: &'a [annotation::Gene],
    biotypes: &[String],
    databases: &[GeneSets],
) -> Result<Vec<&'a annotation::Gene>, String> {
    let is = |gene: &annotation::Gene, biotype: &str| {
        biotype == "all" || gene.biotype.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(biotype))
    };
    if let Some(unknown) = biotypes.iter().find(|biotype| !all.iter().any(|gene| is(gene, biotype))) {
        let known: indexmap::IndexSet<_> = all.iter().filter_map(|gene| gene.biotype.as_deref()).collect();
        return Err(format!("no gene has the biotype \"{unknown}\" of --biotypes; the file has {known:?}"));
    } else if !biotypes.is_empty() {
        return Ok(all.iter().filter(|gene| biotypes.iter().any(|biotype| is(gene, biotype))).collect());
    }
    let (coding, other): (Vec<_>, Vec<_>) = all.iter().partition(|gene| is(gene, "protein_coding"));
    if coding.is_empty() {
        return Ok(other);
    }
    // Coding genes come first, to win a shared symbol or start site.
    let ranked = [&coding[..], &other].concat();
    let genes: Vec<_> = ranked.iter().map(|gene| named(gene)).collect();
    let names = Names::new(genes.iter().enumerate());
    let members = databases.iter().flat_map(|database| &database.genes).filter_map(|name| names.find(name));
    let ids: HashSet<_> = members.chain(0..coding.len()).map(|index| &genes[index].id).collect();
    Ok(ranked.into_iter().filter(|gene| ids.contains(&gene.id)).collect())
}
