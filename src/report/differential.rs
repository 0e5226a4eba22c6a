//! The page of `ctrlpack diff`.

use super::{Bars, Cell, HeatMap, Page, Plot, Section, Table, count, number, percent};
use crate::differential::{Call, Change, Comparison, Difference, Genes, Normalization, Pattern, Profile};

const TABLE_ROWS: usize = 200;
const CHANGE_HEADINGS: [&str; 5] = ["Call", "log2 fold", "FDR", "Treatment reads", "Control reads"];

/// The report of a comparison.
pub fn page(name: &str, found: &Comparison) -> Page {
    let [gained, lost] = found.region_calls().map(|calls| count(calls as u64));
    let mut page = Page::new(format!("Differential binding: {name}"))
        .summary(found.scaling.explanation())
        .headline("Global shift (log2)", number(found.scaling.global_shift))
        .headline("Regions gained", gained)
        .headline("Regions lost", lost)
        .section(samples(found))
        .section(normalisation(found))
        .section(regions(found));
    if let Some(warning) = found.scaling.warning() {
        page = page.warning(warning);
    }
    if found.genes.changes.is_empty() {
        return page;
    }
    let [up, down] = found.gene_calls().map(|calls| count(calls as u64));
    let page = page.headline("Genes up", up).headline("Genes down", down).section(genes(&found.genes));
    if found.genes.called().next().is_some() { page.section(patterns(&found.genes)) } else { page }
}

fn samples(found: &Comparison) -> Section {
    let rows = found.scaling.samples.iter().map(|sample| {
        let enriched = sample.enriched_reads as f64 / sample.reads as f64;
        let (id, enriched) = (sample.id.as_str().into(), Cell::sorted_by(enriched, percent(enriched)));
        [
            id,
            sample.condition.into(),
            sample.reads.into(),
            enriched,
            sample.scale_factor.into(),
            sample.signal.into(),
        ]
    });
    let headings = ["Sample", "Condition", "Reads", "In enriched regions", "Scale factor", "Signal"];
    let caption = "The signal is a sample's scaled reads in enriched regions, beyond its background. The global \
                   shift compares the signals of the two conditions.";
    Section::new("Samples", caption).table(Table::new(headings).rows(rows))
}

fn normalisation(found: &Comparison) -> Section {
    let mut bins: Vec<Difference> = found.differences().collect();
    bins.sort_by(|a, b| a.mean.total_cmp(&b.mean));
    let along = |y: fn(&Difference) -> f64| bins.iter().map(move |bin| (bin.mean, y(bin)));
    let plot =
        |title, y| Plot::new("Mean reads in a bin", title).points("", along(y)).horizontal(0.0).log_x();
    let caption = if found.scaling.normalization == Normalization::Loess {
        "One LOESS removes the trend of the difference against the mean, and a second evens out its spread."
    } else {
        "The trend is a fixed ratio between the conditions, and the spread is that of counting. A global change \
         stays in the data."
    };
    let spread = along(|bin| -bin.spread).rev().chain(along(|bin| bin.spread));
    let before = plot("Treatment − control", |bin| bin.raw).line("Trend", along(|bin| bin.raw - bin.centred));
    let centred = plot("Centred difference", |bin| bin.centred).line("Spread", spread);
    let width = count(found.grid().bin_size().into());
    Section::new("Normalisation", format!("Each dot is a bin of {width} bp. {caption}"))
        .figure("Before", "", before)
        .figure("After the trend is removed", "", centred)
        .figure("After dividing by the spread", "", plot("Normalised difference", |bin| bin.normalised))
}

fn fold_plot<'a>(changes: impl Iterator<Item = &'a Change> + Clone) -> Plot {
    let plot = Plot::new("Reads", "Normalised log2 fold").horizontal(0.0).log_x();
    [("Not called", Call::None), ("Down", Call::Down), ("Up", Call::Up)].into_iter().fold(
        plot,
        |plot, (name, call)| {
            let called = changes.clone().filter(|change| change.call == call);
            plot.points(
                name,
                called
                    .map(|change| ((change.reads[0] + change.reads[1]) as f64, change.normalized_log2_fold)),
            )
        },
    )
}

/// A table of the strongest calls, each under its label.
fn strongest<'a>(heading: &str, calls: impl Iterator<Item = (String, &'a Change)>) -> Table {
    let mut calls: Vec<_> = calls.collect();
    calls.sort_by(|a, b| b.1.statistic.abs().total_cmp(&a.1.statistic.abs()));
    let rows = calls.into_iter().take(TABLE_ROWS).map(|(label, change)| {
        let [treated, control] = change.reads.map(Cell::from);
        [
            label.into(),
            change.call.name().into(),
            change.log2_fold.into(),
            change.fdr.into(),
            treated,
            control,
        ]
    });
    Table::new([heading].into_iter().chain(CHANGE_HEADINGS)).rows(rows)
}

fn regions(found: &Comparison) -> Section {
    let labelled = found.called_regions().map(|called| {
        let (name, region) = (&found.names[called.region.contig].name, called.region);
        (format!("{name}:{}-{}", region.start + 1, region.end), &called.change)
    });
    let caption = format!(
        "{} regions are enriched in the pooled samples. The table has up to {TABLE_ROWS} of the strongest calls.",
        count(found.regions.len() as u64)
    );
    Section::new("Regions", caption)
        .figure("Fold against reads", "", fold_plot(found.regions.iter().map(|region| &region.change)))
        .table(strongest("Region", labelled))
}

fn genes(genes: &Genes) -> Section {
    let changes = genes.changes.iter().map(|gene| &gene.change);
    let tested: Vec<f64> =
        changes.clone().filter(|c| c.reads != [0, 0]).map(|change| change.statistic).collect();
    let histogram = Plot::new("Statistic", "Density").histogram("Genes", &tested, 100).log_y();
    let (title, method, histogram) = match &genes.mixture {
        Some(mixture) => {
            let [low, high] = [f64::min, f64::max].map(|extreme| tested.iter().copied().fold(0.0, extreme));
            // Below a tenth of one gene in a bar, a curve would only stretch the axis.
            let least = 10.0 / (tested.len() as f64 * (high - low));
            let curve = |part: usize| {
                let along = (0..=500).map(move |step| low + (high - low) * f64::from(step) / 500.0);
                along.map(move |x| (x, mixture.densities(x)[part])).filter(move |point| point.1 > least)
            };
            let method =
                format!("The mixture has K = {}, and the FDR is its local fdr.", mixture.normals.len());
            ("The fitted mixture", method, histogram.line("Unchanged", curve(0)).line("Changed", curve(1)))
        }
        None => {
            ("Test statistics", "Their counts were tested, and the FDR is a q-value.".to_owned(), histogram)
        }
    };
    let [tested, all] = [tested.len(), genes.changes.len()].map(|genes| count(genes as u64));
    Section::new("Genes", format!("{tested} of {all} genes have reads. {method}"))
        .figure(title, "", histogram)
        .figure("Fold against reads", "", fold_plot(changes))
        .table(strongest("Gene", genes.called().map(|gene| (gene.gene.symbol.clone(), &gene.change))))
}

fn patterns(genes: &Genes) -> Section {
    let profiles: Vec<&[Profile; 2]> =
        genes.changes.iter().filter_map(|gene| gene.profiles.as_deref()).collect();
    let label = |pattern: Pattern| ["5′ end", "Both ends", "3′ end", "Body", "No reads"][pattern as usize];
    let heat_map = |condition: usize| {
        let mut rows: Vec<&Profile> = profiles.iter().map(|pair| &pair[condition]).collect();
        rows.sort_by_key(|profile| profile.cluster);
        let relative = |profile: &&Profile| {
            let highest = profile.shares.into_iter().fold(f64::MIN_POSITIVE, f64::max);
            profile.shares.map(|share| share / highest).to_vec()
        };
        Pattern::ALL.into_iter().fold(HeatMap::new("Exons", ["5′", "3′"]), |map, pattern| {
            map.group(
                label(pattern),
                rows.iter().filter(|row| row.pattern == pattern).map(relative).collect(),
            )
        })
    };
    let moves = Pattern::ALL.into_iter().fold(Bars::new("Genes", Pattern::ALL.map(label)), |bars, to| {
        let moved =
            |from| profiles.iter().filter(|pair| [pair[1].pattern, pair[0].pattern] == [from, to]).count();
        bars.series(label(to), Pattern::ALL.map(|from| moved(from) as f64))
    });
    let caption = format!(
        "Each row is a called gene's exons, shaded relative to its highest point. {} of {} genes change pattern.",
        count(genes.changing_pattern() as u64),
        count(profiles.len() as u64)
    );
    Section::new("Binding patterns", caption)
        .figure("Control", "", heat_map(1))
        .figure("Treatment", "", heat_map(0))
        .figure("Changes of pattern", "Bars are patterns in the control; colours, in the treatment.", moves)
}
