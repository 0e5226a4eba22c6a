//! One GMT file: its sets, their universe of genes, and their results.

use std::path::Path;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::gene::Names;
use super::loci::Loci;
use super::models::{Models, Test, Trend};
use super::{Method, Options, Shuffle};
use crate::error::{Error, Result};
use crate::io::gmt::{GeneSet, GeneSets};
use crate::progress::Progress;
use crate::stats::fdr::benjamini_hochberg;
use crate::stats::tail::LogProb;

/// If under this share of the shorter list of genes is in the other, they use different kinds of name.
const LEAST_MATCH: f64 = 0.05;
const SHUFFLE_BIN: usize = 100;

/// The results for one GMT file.
#[derive(Clone, Debug)]
pub struct Database {
    /// The file's name, without `.gmt` or `.gz`.
    pub name: String,
    /// How many genes the sets were compared with.
    pub universe: usize,
    /// How the response changes with each thing that was adjusted for.
    pub trends: Vec<Trend>,
    /// The sets that were tested, by rising p-value.
    pub sets: Vec<SetResult>,
}

/// The result for one gene set.
#[derive(Clone, Debug)]
pub struct SetResult {
    /// Its name.
    pub id: String,
    /// Its description.
    pub description: String,
    /// Its genes that have a locus, as indexes into [`Loci::genes`].
    pub genes: Vec<usize>,
    /// The chosen method's test.
    pub test: Test,
    /// For the hybrid, the tests of ChIP-Enrich and Poly-Enrich, where they are defined.
    pub parts: [Option<Test>; 2],
    /// The Benjamini–Hochberg FDR among the sets of its database.
    pub fdr: LogProb,
}

impl Database {
    /// Tests each set of the file at `path` against the other genes of its universe.
    pub(super) fn test(
        (path, file): (&Path, GeneSets),
        loci: &Loci,
        method: Method,
        options: &Options,
        progress: &dyn Progress,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.trim_end_matches(".gz").trim_end_matches(".gmt").to_owned();
        let mut note = |text: String| notes.push(format!("{name}: {text}"));
        let mut sets =
            matched(file, loci, options, &mut note).map_err(|problem| Error::input(path, problem))?;
        let universe =
            universe(&sets, loci, options, &mut note).map_err(|problem| Error::input(path, problem))?;
        let places = places(&universe, loci, options);
        sets.iter_mut().flat_map(|set| &mut set.members).for_each(|member| *member = places[*member]);

        let genes: Vec<_> = universe.iter().map(|&gene| &loci.genes[gene]).collect();
        let models = Models::fit(&genes, method, options.weight.is_some(), &mut note)
            .map_err(|problem| Error::input(path, problem))?;
        progress.begin("Testing gene sets", sets.len() as u64);
        let test = |GeneSet { id, description, members }| {
            let (test, parts) = models.test(&members)?;
            progress.advance(1);
            let genes = members.iter().map(|&member| universe[member]).collect();
            Ok(SetResult { id, description, genes, test, parts, fdr: LogProb::CERTAIN })
        };
        let mut sets = sets.into_par_iter().map(test).collect::<Result<Vec<_>>>()?;
        sets.sort_by(|a, b| a.test.p.0.total_cmp(&b.test.p.0));
        let p_values: Vec<_> = sets.iter().map(|set| set.test.p).collect();
        sets.iter_mut().zip(benjamini_hochberg(&p_values, 0.0)).for_each(|(set, fdr)| set.fdr = fdr);
        Ok(Self { name, universe: universe.len(), trends: models.trends(&genes), sets })
    }
}

/// The sets of an allowed size, with their members as indexes into the genes.
fn matched(
    GeneSets { genes, mut sets }: GeneSets,
    loci: &Loci,
    options: &Options,
    note: &mut dyn FnMut(String),
) -> Result<Vec<GeneSet>, String> {
    let names = Names::new(loci.located());
    let found: Vec<_> = genes.iter().map(|name| names.find(name)).collect();
    let (matches, listed) = (found.iter().flatten().count(), sets.len());
    let tally = format!("{matches} of its {} genes have a locus", genes.len());
    if (matches as f64) < LEAST_MATCH * genes.len().min(loci.located().count()) as f64 {
        let theirs = &genes[found.iter().position(Option::is_none).unwrap_or_default()];
        let (ours, file) = (&loci.genes[0], options.loci.path().display());
        return Err(format!(
            "only {tally}. It has names like \"{theirs:.60}\", and {file} has ids like \"{:.60}\" and symbols like \
             \"{:.60}\"; use gene sets of the same species, with one of those kinds of name",
            ours.id, ours.symbol
        ));
    }
    sets.retain_mut(|set| {
        set.members = set.members.iter().filter_map(|&member| found[member]).collect();
        set.members.sort_unstable();
        set.members.dedup();
        !set.members.is_empty() && options.set_sizes.contains(&set.members.len())
    });
    let sizes = format!("{} to {}", options.set_sizes.start(), options.set_sizes.end());
    if sets.is_empty() {
        return Err(format!("{tally}, and no set has {sizes} of them; change --min-size or --max-size"));
    }
    note(format!("{tally}, and {} of its {listed} sets have {sizes} of them", sets.len()));
    Ok(sets)
}

/// The genes that the sets are compared with.
fn universe(
    sets: &[GeneSet],
    loci: &Loci,
    options: &Options,
    note: &mut dyn FnMut(String),
) -> Result<Vec<usize>, String> {
    let mut in_a_set = vec![options.all_genes; loci.genes.len()];
    sets.iter().flat_map(|set| &set.members).for_each(|&gene| in_a_set[gene] = true);
    let all: Vec<_> = loci.located().map(|(gene, _)| gene).collect();
    let union: Vec<_> = all.iter().copied().filter(|&gene| in_a_set[gene]).collect();
    match sets.iter().find(|set| set.members.len() == union.len()) {
        None => Ok(union),
        Some(set) if union.len() == all.len() => Err(format!(
            "\"{:.60}\" holds every gene, so nothing is left to compare it with; remove it",
            set.id
        )),
        Some(_) => {
            note("one set holds all the others' genes, so the universe is every gene with a locus".into());
            Ok(all)
        }
    }
}

/// For each gene of the universe, the place in it whose peaks it gets: its own, unless they are shuffled.
fn places(universe: &[usize], loci: &Loci, options: &Options) -> Vec<usize> {
    let mut keys = vec![0; loci.genes.len()];
    match options.randomize {
        Some(Shuffle::Length) => {
            loci.located().for_each(|(at, gene)| keys[at] = gene.effective_length() as usize)
        }
        Some(Shuffle::Location) => {
            loci.pieces.iter().enumerate().for_each(|(at, piece)| keys[piece.gene] = at)
        }
        _ => {}
    }
    let mut order: Vec<_> = (0..universe.len()).collect();
    order.sort_by_key(|&place| keys[universe[place]]);
    let mut shuffled = order.clone();
    if let Some(shuffle) = options.randomize {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(options.seed);
        let bin = if shuffle == Shuffle::Complete { universe.len() } else { SHUFFLE_BIN };
        shuffled.chunks_mut(bin).for_each(|bin| bin.shuffle(&mut random));
    }
    let mut places = vec![0; loci.genes.len()];
    order.into_iter().zip(shuffled).for_each(|(own, given)| places[universe[own]] = given);
    places
}
