//! The page of `ctrlpack enrich`.

use super::{Bars, Cell, Page, Plot, Section, Table, count, number};
use crate::enrichment::{Covariate, Database, Enrichment, SetResult, Trend};
use crate::stats::tail::LogProb;

const FDR: f64 = 0.05;
const ENRICHED_BARS: usize = 9;
const DEPLETED_BARS: usize = 3;
const ROWS: usize = 500;
/// The ends of chipenrich's bands of distance, in kilobases.
const BANDS: [f64; 6] = [0.1, 1.0, 5.0, 10.0, 50.0, 100.0];

/// The top sets of each database, the fits behind them, and where the peaks lie.
pub fn page(name: &str, found: &Enrichment) -> Page {
    let significant = |status: &str| {
        let sets = found.databases.iter().flat_map(|database| &database.sets);
        count(sets.filter(|set| set.fdr.probability() < FDR && set.test.status() == status).count() as u64)
    };
    let mut page = Page::new(format!("Gene-set enrichment of {name}"))
        .summary(found.notes.iter().map(|note| format!("{note}. ")).collect::<String>())
        .headline("Test", found.method.to_string())
        .headline("Peaks", count(found.peaks.peaks.len() as u64))
        .headline(
            "Genes with a peak",
            count(found.loci.genes.iter().filter(|gene| gene.peaks > 0).count() as u64),
        )
        .headline(format!("Enriched at FDR {FDR}"), significant("enriched"))
        .headline(format!("Depleted at FDR {FDR}"), significant("depleted"));
    if let Some(shuffle) = found.options.randomize {
        page =
            page.warning(format!("The genes were shuffled ({shuffle}), so these results show chance alone."));
    }
    for database in &found.databases {
        page = page.section(top_sets(database, found)).section(fits(database));
    }
    distances(found).into_iter().fold(page, Page::section)
}

fn top_sets(database: &Database, found: &Enrichment) -> Section {
    let best =
        |enriched, most| database.sets.iter().filter(move |set| set.test.enriched == enriched).take(most);
    let top: Vec<_> = best(true, ENRICHED_BARS).chain(best(false, DEPLETED_BARS)).collect();
    let side =
        |status| top.iter().map(move |set| f64::from(set.test.status() == status) * set.test.p.score());
    let bars = Bars::new("−log10 p", top.iter().copied().map(label))
        .series("Enriched", side("enriched"))
        .series("Depleted", side("depleted"));
    let points = |keep: &dyn Fn(&SetResult) -> bool| -> Vec<_> {
        database
            .sets
            .iter()
            .filter(|set| keep(set))
            .map(|set| (set.test.effect, set.test.p.score()))
            .collect()
    };
    let passes = |set: &SetResult| set.fdr.probability() < FDR;
    let volcano = Plot::new("Effect (natural log)", "−log10 p")
        .points("Enriched", points(&|set| passes(set) && set.test.enriched))
        .points("Depleted", points(&|set| passes(set) && !set.test.enriched))
        .points(format!("FDR above {FDR}"), points(&|set| !passes(set)))
        .vertical(0.0);
    let row = |set: &SetResult| -> [Cell; 8] {
        let (test, bound) = (set.test, found.genes_with_peaks(set).count());
        let [id, description, status] = [&*set.id, description(set), test.status()].map(Cell::from);
        let (p, fdr) = (probability(test.p), probability(set.fdr));
        [id, description, status, p, fdr, test.effect.into(), set.genes.len().into(), bound.into()]
    };
    let table = Table::new(["Set", "Description", "Status", "p", "FDR", "Effect", "Genes", "With a peak"]);
    let caption = format!(
        "{} sets were tested in a universe of {} genes. The table has the top {}; click a heading to sort it.",
        count(database.sets.len() as u64),
        count(database.universe as u64),
        database.sets.len().min(ROWS)
    );
    Section::new(format!("{}: top sets", database.name), caption)
        .figure("Smallest p-values in each direction", "", bars)
        .figure(
            "All sets",
            "The effect is a log odds ratio or, for polyenrich, a log ratio of peaks.",
            volcano,
        )
        .table(table.rows(database.sets.iter().take(ROWS).map(row)))
}

/// MSigDB puts an address where the description belongs.
fn description(set: &SetResult) -> &str {
    if set.description.contains("://") || set.description.eq_ignore_ascii_case("na") {
        ""
    } else {
        &set.description
    }
}

fn label(set: &SetResult) -> &str {
    if description(set).contains(' ') { &set.description } else { &set.id }
}

fn probability(p: LogProb) -> Cell {
    Cell::sorted_by(
        p.0,
        if p.score() > 300.0 { format!("1e-{:.0}", p.score()) } else { number(p.probability()) },
    )
}

fn fits(database: &Database) -> Section {
    let caption =
        "Each point is the mean of a bin of genes, and the line is the mean of their fitted spline.";
    let add = |section: Section, Trend { response, covariate, bins }: &Trend| {
        let (title, axis) = match covariate {
            Covariate::Length => ("by locus length", "Locus length (bp)"),
            Covariate::Control => ("by control signal", "Control reads for each kb"),
        };
        let plot = Plot::new(axis, *response)
            .points("Observed", bins.iter().map(|bin| (bin[0], bin[1])))
            .line("Fitted", bins.iter().map(|bin| (bin[0], bin[2])));
        section.figure(&format!("{response}, {title}"), "", plot.log_x())
    };
    database
        .trends
        .iter()
        .fold(Section::new(format!("{}: the fit without a set", database.name), caption), add)
}

/// `None` if the loci came from a table, which has no start sites.
fn distances(found: &Enrichment) -> Option<Section> {
    let peaks = found.assignments.chunk_by(|a, b| a.peak == b.peak);
    let mut counts = [[0.0; BANDS.len() + 1]; 2];
    for (_, distance) in peaks.filter_map(|assignments| found.nearest_start(&assignments[0])) {
        let band = BANDS.partition_point(|kb| kb * 1000.0 <= distance.abs() as f64);
        counts[usize::from(distance >= 0)][band] += 1.0;
    }
    let total = Some(counts.as_flattened().iter().sum::<f64>()).filter(|&total| total > 0.0)?;
    let starts = [0.0].into_iter().chain(BANDS);
    let labels = starts.zip(BANDS).map(|(from, to)| format!("{from} to {to} kb"));
    let bars =
        Bars::new("% of assigned peaks", labels.chain([format!("Over {} kb", BANDS[BANDS.len() - 1])]))
            .series("Upstream", counts[0].map(|peaks| 100.0 * peaks / total))
            .series("Downstream", counts[1].map(|peaks| 100.0 * peaks / total));
    let caption = "If most peaks lie within a few kilobases of a start site, --locus 5kb tests just those.";
    Some(Section::new("Where the peaks lie", caption).figure("Distance to the nearest TSS", "", bars))
}
