//! The page of `ctrlpack bias`.

use super::{Bars, Cell, Page, Plot, Section, Table, count, number, percent};
use crate::bias::{Decomposition, Expression, Scale, Signal};
use crate::error::Result;
use crate::io::sites::Site;

const TABLE_ROWS: usize = 200;
const SAMPLED_WINDOWS: usize = 10_000;
/// The windows of a plot are averaged in this many groups, by their prediction.
const GROUPS: usize = 20;
/// Besides the first, the scale that is plotted is the widest under this, where counting noise is small.
const BROAD_WINDOW: u32 = 30_000;

/// The report of a decomposition, whose purified regions are those of `sites`. It reads some windows again.
pub fn page(name: &str, found: &Decomposition, sites: &[Site]) -> Result<Page> {
    let (first, mut shown) = (&found.scales[0], vec![&found.scales[0]]);
    shown.extend(found.scales[1..].iter().rfind(|scale| scale.window < BROAD_WINDOW));
    let mut page = Page::new(format!("Bias: {name}")).summary(format!(
        "The IP's reads in {} bins were regressed on {}, in that order. Each predictor is credited only with the \
         variance that those before it leave.",
        count(first.windows as u64),
        found.predictors.join(", ")
    ));
    page = found.warnings.iter().fold(page, |page, warning| page.warning(format!("{warning}.")));
    let caption = "Each dot is a window, from an even sample of the genome. Binding lies above the diagonal. If the \
                   line of averages leaves it, the bias is not linear in the predictors.";
    let mut fits = Section::new("Observed against predicted", caption);
    for scale in shown {
        page = page.headline(
            format!("Variance explained at {}", width(scale)),
            percent(scale.regression.pov() / 100.0),
        );
        fits = fits.figure(
            &format!("Windows of {}", width(scale)),
            "",
            fit(found.sample(scale, SAMPLED_WINDOWS)?),
        );
    }
    page = page.section(variance(found)).section(fits);
    if !sites.is_empty() {
        let total = |part: fn(&Signal) -> f64| found.purified.iter().map(part).sum::<f64>();
        let share = total(|signal| signal.background) / total(|signal| signal.observed);
        page = page.headline("Bias among the regions' reads", percent(share)).section(regions(found, sites));
    }
    if let Some(found) = &found.expression {
        page = page
            .headline("The IP's gain for expression", number(found.gain.value))
            .section(expression(found));
    }
    Ok(page)
}

fn width(scale: &Scale) -> String {
    match scale.window {
        ..1000 => format!("{} bp", scale.window),
        bases => format!("{} kb", number(f64::from(bases) / 1000.0)),
    }
}

fn variance(found: &Decomposition) -> Section {
    const AXIS: &str = "Variance explained (%)";
    let mut bars = Bars::new(AXIS, found.scales.iter().map(width));
    let mut lines = Plot::new("Window (bp)", AXIS).log_x();
    for (stage, name) in found.predictors.iter().enumerate() {
        let pov = |scale: &Scale| scale.regression.stages[stage].pov;
        bars = bars.series(name, found.scales.iter().map(pov));
        lines = lines.line(name, found.scales.iter().map(|scale| (scale.window.into(), pov(scale))));
    }
    let rows = found.scales.iter().map(|scale| {
        let stages = &scale.regression.stages;
        let chance =
            stages.iter().filter(|stage| !stage.redundant).count() as f64 / (scale.windows - 1) as f64;
        let shares = stages.iter().map(|stage| stage.pov).chain([scale.regression.pov(), 100.0 * chance]);
        let labels = [Cell::sorted_by(scale.window.into(), width(scale)), scale.windows.into()];
        labels.into_iter().chain(shares.map(|pov| Cell::sorted_by(pov, format!("{pov:.2}%"))))
    });
    let predictors = found.predictors.iter().map(String::as_str);
    let headings = ["Window", "Windows"].into_iter().chain(predictors).chain(["All", "By chance"]);
    let caption = "Wider windows average counting noise away, so bias explains more of them. By chance is what as \
                   many unrelated predictors would explain in so few windows.";
    Section::new("Variance by predictor", caption)
        .figure("Stacked, at each scale", "", bars)
        .figure("Each predictor over the scales", "", lines)
        .table(Table::new(headings).rows(rows))
}

fn scatter(signals: &[Signal]) -> Plot {
    let points = signals.iter().map(|signal| (signal.background, signal.observed));
    Plot::new("Predicted reads", "Observed reads").points("", points).diagonal()
}

fn fit(mut signals: Vec<Signal>) -> Plot {
    signals.sort_by(|a, b| a.background.total_cmp(&b.background));
    let average = |group: &[Signal]| {
        let mean = |part: fn(&Signal) -> f64| group.iter().map(part).sum::<f64>() / group.len() as f64;
        (mean(|signal| signal.background), mean(|signal| signal.observed))
    };
    scatter(&signals).line("Average", signals.chunks(signals.len().div_ceil(GROUPS).max(1)).map(average))
}

fn regions(found: &Decomposition, sites: &[Site]) -> Section {
    let mut ranked: Vec<_> = sites.iter().zip(&found.purified).collect();
    ranked.sort_by(|a, b| b.1.observed.total_cmp(&a.1.observed));
    let mut ranked: Vec<_> = (1usize..).zip(ranked).collect();
    ranked.sort_by(|(_, a), (_, b)| b.1.purified().total_cmp(&a.1.purified()));
    let moves = (1..).zip(&ranked).map(|(after, (before, _))| (*before as f64, f64::from(after)));
    let ranks = Plot::new("Rank by observed reads", "Rank by purified signal").points("", moves).diagonal();
    let rows = ranked.iter().take(TABLE_ROWS).map(|&(before, (Site { region, contig, .. }, signal))| {
        let place = format!("{contig}:{}-{}", u64::from(region.start) + 1, region.end);
        [
            place.into(),
            signal.observed.into(),
            signal.background.into(),
            signal.purified().into(),
            before.into(),
        ]
    });
    let caption = format!(
        "The purified signal is observed less predicted reads. The table has the strongest {} of {} regions.",
        sites.len().min(TABLE_ROWS),
        count(sites.len() as u64)
    );
    Section::new("Regions", caption)
        .figure("Observed against predicted", "", scatter(&found.purified))
        .figure("Changes of rank", "Regions above the diagonal owed their rank to bias.", ranks)
        .table(Table::new(["Region", "Observed", "Background", "Purified", "Rank by observed"]).rows(rows))
}

fn expression(found: &Expression) -> Section {
    let labels = ["The IP alone", "The predictors alone", "Both", "The IP's gain"];
    let estimates = found.named().map(|(_, estimate)| estimate);
    let rows = labels.into_iter().zip(estimates).map(|(label, estimate)| {
        [label.into(), estimate.value.into(), estimate.low.into(), estimate.high.into()]
    });
    let caption = "Correlations of expression with its prediction, in ten-fold cross-validation. The gain of both \
                   over the predictors alone is what the IP really adds.";
    let bars = Bars::new("Pearson correlation", labels).series("", estimates.map(|estimate| estimate.value));
    Section::new("Expression", caption)
        .figure("What predicts it", "", bars)
        .table(Table::new(["Model", "Correlation", "95% interval from", "to"]).rows(rows))
}
