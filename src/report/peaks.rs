//! The page of `call`.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::{Bars, Cell, Page, Plot, Section, Table, count, number, percent};
use crate::background::Fit;
use crate::genome::Region;
use crate::peaks::{Calls, LengthSource, Model, Peak, Qc, Track};

const TOP_CONTROLS: usize = 15;
const TOP_PANELS: usize = 8;
const TOP_ROWS: usize = 50;
/// Metadata keys that get a figure of their own, beside any that name a cell type or a lab.
const GROUPINGS: usize = 3;

/// The report on one IP's peaks.
pub fn page(name: &str, calls: &Calls, qc: &Qc) -> Page {
    let mut page = Page::new(format!("{name}: peaks"))
        .summary(format!("{} reads or pairs, called against {} controls.", count(qc.reads.kept), qc.controls))
        .headline(if calls.model() == Model::Broad { "Domains" } else { "Peaks" }, count(qc.peaks as u64))
        .headline("Reads in peaks", percent(qc.frip))
        .headline("Fragment length", format!("{} bp", qc.fragment_length))
        .headline("Bias explained by controls", percent(qc.variance_explained_beyond_noise));
    if qc.fragment_length_source == LengthSource::FallBack {
        page = page.warning(
            "The strands show no shift, as in a weak or failed IP, so a typical fragment length was assumed.",
        );
    }
    if !qc.controls_left_out.is_empty() {
        page = page.warning(format!(
            "Left out of the controls, as the IP itself: {}.",
            qc.controls_left_out.join(", ")
        ));
    }
    let (library, top_peaks) = rayon::join(|| library(calls, qc), || top_peaks(calls));
    let page = page.section(library);
    let page = if qc.controls > 0 { page.section(weights(calls.fit())) } else { page };
    page.section(top_peaks)
}

fn library(calls: &Calls, qc: &Qc) -> Section {
    let curve = calls.cross_correlation().curve().filter(|&(shift, _)| (-200.0..=800.0).contains(&shift));
    let correlation =
        Plot::new("Shift (bp)", "Correlation").line("", curve).vertical(qc.fragment_length.into());
    let mut p_values = calls.window_p_values().to_vec();
    p_values.sort_by(f32::total_cmp);
    let quantile = |(rank, &p): (usize, &f32)| {
        (-((rank as f64 + 0.5) / p_values.len() as f64).log10(), (-f64::from(p).log10()).min(10.0))
    };
    let calibration = Plot::new("Expected −log10 p", "Observed −log10 p, up to 10")
        .points("", p_values.iter().enumerate().map(quantile))
        .diagonal();

    let ratio = |value: Option<f64>| value.map_or_else(|| "undefined".to_owned(), number);
    let reads = qc.reads;
    let figures = [
        ("NSC", ratio(qc.nsc), "well above 1"),
        ("RSC", ratio(qc.rsc), "above 0.8"),
        ("NRF", ratio(qc.nrf), "above 0.8"),
        ("PBC1", ratio(qc.pbc1), "above 0.8"),
        ("PBC2", ratio(qc.pbc2), "above 3"),
        ("Records", count(reads.records), ""),
    ];
    let dropped = reads
        .dropped()
        .into_iter()
        .filter(|&(_, records)| records > 0)
        .map(|(cause, records)| (format!("Not counted: {cause}"), count(records), ""));
    let rows = figures.into_iter().map(|(name, value, aim)| (name.to_owned(), value, aim)).chain(dropped);
    Section::new("The library", "Whether the IP worked, and whether its p-values can be believed.")
        .figure("Strand cross-correlation", "Binding gives a peak at the fragment length (dashed). A peak at the read length alone is an artefact of mapping.", correlation)
        .figure("Calibration", "Windows spread over the genome. The bulk should follow the diagonal, and true sites rise above it at the right.", calibration)
        .table(Table::new(["Figure", "Value", "Usual aim"]).rows(rows.map(|(name, value, aim)| [name.into(), value.into(), Cell::from(aim)])))
}

fn weights(fit: &Fit) -> Section {
    let total: f64 = fit.used().iter().map(|&control| fit.contribution(control)).sum::<f64>()
        + fit.mean_weight(fit.controls().len());
    let share = |control: usize| 100.0 * fit.contribution(control) / total;
    let bars = |mut shares: Vec<(&str, f64)>| {
        shares.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        shares.truncate(TOP_CONTROLS);
        Bars::new("Share of the background (%)", shares.iter().map(|(label, _)| label))
            .series("", shares.iter().map(|&(_, share)| share))
    };
    let used = || fit.used().iter().map(|&control| (control, fit.controls()[control].info()));
    let mut section = Section::new(
        "The controls",
        "A control's share is its weight times its depth. Controls like the IP's own should lead.",
    )
    .figure(
        "By control",
        "",
        bars(used().map(|(control, info)| (info.id.as_str(), share(control))).collect()),
    );

    let mut groupings: IndexMap<&str, IndexMap<&str, f64>> = IndexMap::new();
    for (control, info) in used() {
        info.metadata.iter().for_each(|(key, value)| {
            *groupings.entry(key).or_default().entry(value).or_default() += share(control)
        });
    }
    let is_preferred = |key: &str| {
        ["cell", "lab", "biosample term name"].iter().any(|word| key.to_lowercase().starts_with(word))
    };
    groupings.retain(|key, groups| is_preferred(key) || (2..fit.used().len()).contains(&groups.len()));
    groupings.sort_by_cached_key(|key, _| !is_preferred(key));
    groupings.truncate(GROUPINGS);
    for (key, groups) in &groupings {
        section = section.figure(
            &format!("By {key}"),
            "",
            bars(groups.iter().map(|(&value, &share)| (value, share)).collect()),
        );
    }
    let row = |(control, info): (usize, &crate::pack::ColumnInfo)| {
        let groups = groupings.keys().map(|key| info.attribute(key).unwrap_or("").into());
        [info.id.as_str().into(), share(control).into(), fit.mean_weight(control).into(), info.total().into()]
            .into_iter()
            .chain(groups)
            .collect::<Vec<Cell>>()
    };
    let mut by_share: Vec<_> = used().collect();
    by_share.sort_by(|a, b| share(b.0).total_cmp(&share(a.0)));
    section.table(
        Table::new(["Control", "Share (%)", "Weight", "Reads"].into_iter().chain(groupings.keys().copied()))
            .rows(by_share.into_iter().map(row)),
    )
}

fn top_peaks(calls: &Calls) -> Section {
    let mut top: Vec<&Peak> = calls.peaks().iter().collect();
    top.sort_by(|a, b| b.summit.p_score.total_cmp(&a.summit.p_score));
    top.truncate(TOP_ROWS);
    let names = calls.reads().names();
    let place = |Region { contig, start, end }| {
        format!("{}:{}-{}", names[contig].name, count(u64::from(start) + 1), count(end.into()))
    };
    let caption = if top.is_empty() {
        "No peak passed the cut-off."
    } else {
        "Fragments over each base, and what the background would give."
    };
    let panel = |peak: &&Peak| {
        let (Region { contig, start, end }, margin) = (peak.region, (peak.region.width() / 2).max(800));
        let shown = Region {
            contig,
            start: start.saturating_sub(margin),
            end: end.saturating_add(margin).min(names[contig].length),
        };
        let points = |track| {
            let runs = calls.track_over(track, shown);
            let middle = |&(run, value): &(Region, f32)| {
                (
                    (f64::from(run.start.midpoint(run.end)) - f64::from(peak.summit.position)) / 1000.0,
                    f64::from(value),
                )
            };
            runs.iter().step_by(runs.len() / 400 + 1).map(middle).collect::<Vec<_>>()
        };
        let plot = Plot::new("kb from the summit", "Fragments")
            .area("IP", points(Track::PileUp))
            .line("Background", points(Track::Background));
        (place(peak.region), plot)
    };
    let panels: Vec<_> = top.par_iter().take(TOP_PANELS).map(panel).collect();
    let section =
        panels.into_iter().fold(Section::new("The strongest peaks", caption), |section, (place, plot)| {
            section.panel(&place, plot)
        });
    let row = |peak: &&Peak| {
        [
            place(peak.region).into(),
            peak.summit.observed.into(),
            peak.summit.expected.into(),
            peak.summit.fold.into(),
            Cell::from(peak.summit.q_score),
        ]
    };
    if top.is_empty() {
        section
    } else {
        section.table(Table::new(["Peak", "Reads", "Expected", "Fold", "−log10 q"]).rows(top.iter().map(row)))
    }
}
