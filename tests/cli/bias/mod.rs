//! `ctrlpack bias`

mod study;

use bigtools::BigWigRead;
use ctrlpack::background::{self, Predictor};
use ctrlpack::pack::{Pack, Query, Strands};

use self::study::{PREDICTORS, SITE_SPACING, Study, dense_fit};
use crate::support::{Dir, rows, shared};

const BIAS: &str = "bias -t p.cpk:ip --pack p.cpk -n x";

/// The numbers in one column of a table, in the rows that begin with `key`, or in all if that is empty.
fn numbers(dir: &Dir, file: &str, key: &str, column: usize) -> Vec<f64> {
    let text = dir.read(file);
    let wanted = rows(&text).into_iter().skip(1).filter(|row| key.is_empty() || row[0] == key);
    wanted.map(|row| row[column].parse().unwrap()).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn every_scale_agrees_with_a_dense_fit_with_and_without_a_blacklist() {
    let study = Study::new(&[2_000_050, 70, 333_333, 900, 1_250, 900_000]);
    study.dir.write("blacklist.bed", "chr1\t819150\t819250\n");
    for (flag, blacklist) in [("", 0..0), ("--blacklist blacklist.bed", 8191..8193)] {
        study.dir.run(&format!("{BIAS} {flag}"));
        for size in (0..=10).map(|level| 1 << level) {
            let clear =
                |contig, first| contig > 0 || first + size <= blacklist.start || first >= blacklist.end;
            let ((povs, model), window) = (dense_fit(&study.windows(size, clear)), (100 * size).to_string());
            assert_close(&numbers(&study.dir, "x_variance.tsv", &window, 2), &povs, 1e-6);
            assert_close(&numbers(&study.dir, "x_coefficients.tsv", &window, 2), &model, 1e-6);
        }
        assert!(numbers(&study.dir, "x_variance.tsv", "409600", 2).is_empty(), "6 windows are too few");
    }
}

#[test]
fn known_shares_are_recovered_and_purified_signal_ranks_sites_better() {
    let Study { dir, .. } = Study::new(&[10_000_000]);
    dir.write("bins.bed", dir.read("i")).run(&format!("{BIAS} --regions bins.bed"));
    assert_eq!(
        rows(&dir.read("x_variance.tsv"))[1..4].iter().map(|row| row[1]).collect::<Vec<_>>(),
        PREDICTORS
    );
    assert_close(&numbers(&dir, "x_variance.tsv", "100", 2), &Study::SHARES, 0.7);
    let [raw, purified] = [3, 5].map(|column| {
        let mut ranked: Vec<_> =
            numbers(&dir, "x_purified.tsv", "", column).into_iter().enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked[..1000].iter().filter(|(bin, _)| bin.is_multiple_of(SITE_SPACING)).count()
    });
    assert!(purified > 2 * raw, "{raw} and {purified} of the top 1000 are sites");
}

#[test]
fn constant_and_repeated_predictors_explain_exactly_nothing_and_an_offset_changes_nothing() {
    let study = Study::new(&[400_000]);
    study.write("flat", |_| 0.1);
    study.write("mix", |bin| 1.0 + bin[0] - 3.0 * bin[1]);
    study.write("far", |bin| 1e9 + bin[2]);
    study.dir.write("none", "");
    study.build("--track flat=flat --track mix=mix --track far=far --track none=none");
    let log = study.dir.log(&format!("{BIAS} --predictors flat,mappability,gc,gc,mix,none,far,dnase"));
    assert!(log.contains("mix is constant or repeats"), "{log}");
    for size in [1, 32] {
        let (povs, _) = dense_fit(&study.windows(size, |_, _| true));
        let expected = [0.0, povs[0], povs[1], 0.0, 0.0, 0.0, povs[2], 0.0];
        assert_close(&numbers(&study.dir, "x_variance.tsv", &(100 * size).to_string(), 2), &expected, 1e-5);
    }
}

#[test]
fn every_term_scales_with_a_regions_width_and_the_bigwig_agrees() {
    let study = Study::new(&[1_000_040]);
    let regions = [(130, 160), (50, 900_025), (1_000_000, 1_000_040), (700, 800), (5, 5)];
    let lines = regions.map(|(start, end)| format!("1\t{start}\t{end}\n")).concat();
    study.dir.write("r.bed", lines + "chrUn\t0\t5\n").run(&format!("{BIAS} --regions r.bed --bigwig"));
    let (_, model) = dense_fit(&study.windows(1, |_, _| true));
    let by_base = regions.map(|(start, end)| {
        let of_base = |base: usize| {
            let [map, gc, open, reads] = study.bins[0][base / 100];
            let background = model[0] + model[1] * map + model[2] * gc + model[3] * open;
            reads / if base < 1_000_000 { 100.0 } else { 40.0 } - background / 100.0
        };
        (start..end).map(of_base).sum::<f64>()
    });
    assert_close(&numbers(&study.dir, "x_purified.tsv", "1", 5), &by_base, 1e-5);
    let mut track = BigWigRead::open_file(study.dir.path("x_purified.bw")).unwrap();
    let values = [1_000_000, 700].map(|base| track.values("chr1", base, base + 1).unwrap()[0].into());
    assert_close(&values, &by_base[2..4], 1e-5);
}

#[test]
fn peaks_are_measured_at_their_summits_and_reranked() {
    let Study { dir, .. } = Study::new(&[100_000]);
    let peak =
        |at: usize| format!("chr1\t{}\t{}\t=<i>p{at}\t7\t.\t1.5\t-1\t-1\t10\n", at * 900, at * 900 + 500);
    dir.write("peaks", (0..100).map(peak).collect::<String>()).run(&format!("{BIAS} --regions peaks"));
    let (table, ranked) = (dir.read("x_purified.tsv"), dir.read("x_purified.narrowPeak"));
    assert_eq!([&rows(&table)[1][1..3], &rows(&table)[2][1..3]], [["0", "75"], ["846", "975"]]);
    let mut expected: Vec<_> = numbers(&dir, "x_purified.tsv", "", 5).into_iter().enumerate().collect();
    expected.sort_by(|a, b| b.1.total_cmp(&a.1));
    let line = |(at, value): (usize, f64)| peak(at).replace("1.5", &format!("{value:.6}")).replace('=', "'=");
    assert_eq!(ranked, expected.into_iter().map(line).collect::<String>());
}

#[test]
fn the_ip_gains_only_where_expression_follows_it_beyond_its_biases() {
    let study = Study::new(&[300_000]);
    let gain = |value: &dyn Fn(&[f64; 4]) -> f64| {
        study.write("e.bed", value);
        study.dir.run(&format!("{BIAS} --expression e.bed"));
        numbers(&study.dir, "x_expression.tsv", "", 1)
    };
    // The IP's correlations follow from its shares of variance.
    assert_close(&gain(&|bin| bin[2]), &[0.62, 1.0, 1.0, 0.0], 0.04);
    assert_close(&gain(&|bin| bin[3]), &[1.0, 0.754, 1.0, 0.246], 0.04);
}

#[test]
fn controls_enter_last_without_the_ip_itself_and_threads_change_no_byte() {
    let dir = Dir::new();
    dir.run("simulate --outdir . --megabases 2 --controls 12 --bed");
    let outputs = [1, 3].map(|threads| {
        dir.run(&format!("bias -t ip.bed --pack controls.cpk --regions true_sites.bed --threads {threads}"));
        ["variance.tsv", "coefficients.tsv", "purified.tsv", "report.html"]
            .map(|file| dir.read(&format!("NA_{file}")))
    });
    assert!(outputs[0] == outputs[1]);

    // The sum of the controls is unstranded, and they explain nearly all of it.
    dir.run("query controls.cpk -o pooled.bedgraph");
    dir.run("build --genome controls.cpk --counts sum=pooled.bedgraph -o sum.cpk");
    dir.run("bias -t sum.cpk:sum --pack controls.cpk");
    assert!(numbers(&dir, "NA_variance.tsv", "100", 2)[0] > 90.0);

    dir.run("build ip.bed matched_control.bed --genome controls.cpk --track sites=true_sites.bed -o own.cpk");
    assert!(dir.log("bias -t ip.bed --pack own.cpk").contains("Control ip holds the IP's own reads"));
    assert_eq!(rows(&dir.read("NA_variance.tsv"))[2][..2], ["100", "controls"]);
    assert!(numbers(&dir, "NA_variance.tsv", "100", 2).iter().sum::<f64>() < 90.0);
}

#[test]
fn the_controls_stage_is_the_ridge_background_summed_over_strands() {
    let dir = Dir::new();
    dir.run("simulate --outdir . --megabases 1 --contigs 1 --controls 6 --bed");
    dir.run("build ip.bed --genome controls.cpk -o ip.cpk");
    dir.run("bias -t ip.cpk:ip --pack controls.cpk");
    let [controls, ip] = ["controls.cpk", "ip.cpk"].map(|name| Pack::open(dir.path(name)).unwrap().columns());
    let (grid, fits) = (ip[0].grid(), background::fit(&controls, &[ip[0].clone().into()], &()).unwrap());
    let whole = 0..grid.contigs()[0].length as usize / 100;
    let [forward, reverse] = &Predictor::new(grid, &fits).predict(whole.clone()).unwrap()[0];
    let counts = Query::new(&ip, Strands::Both).unwrap().bins(whole.clone()).unwrap().into_values();
    let rows: Vec<_> = whole.map(|bin| [f64::from(forward[bin] + reverse[bin]), counts[bin]]).collect();
    assert_close(&numbers(&dir, "NA_variance.tsv", "100", 2), &dense_fit(&rows).0, 1e-6);
}

#[test]
fn requests_that_cannot_be_met_are_refused() {
    let study = Study::new(&[10_000]);
    study.write("flat", |_| 0.0);
    study.build("--counts empty=flat");
    study.dir.write("few.bed", "chr1\t0\t9\t1\n").write("far", "chr1\t0\t9\tp\t0\t.\t1\t1\t1\t50\n");
    for (flags, words) in [
        ("--predictors gc,input", "no column \"input\""),
        ("--predictors controls", "needs controls"),
        (&format!("--predictors gc{}", ",gc".repeat(64)), "the limit is 64"),
        ("--expression few.bed", "needs 30 windows"),
        ("--expression flat", "every expression value is 0"),
        ("--regions far", "far, line 1"),
    ] {
        study.dir.refuses(&format!("{BIAS} {flags}"), &[words]);
    }
    study.dir.refuses("bias -t p.cpk:gc --pack p.cpk", &["gc is a track"]);
    study.dir.refuses("bias -t p.cpk:empty --pack p.cpk", &["0 reads in every bin"]);
}

#[test]
#[ignore = "needs the shared data"]
fn stat1_gives_the_reference_answer() {
    let (dir, table) = (Dir::new(), shared("stat1/stat1_chr21_50bp.tsv.gz"));
    for (file, column) in [("ip", 3), ("input", 4), ("m", 5), ("g", 6)] {
        dir.shell(&format!(
            "gzip -dc {table} | awk 'NR > 1 {{ print $1, NR * 50 - 100, NR * 50 - 50, ${column} }}' > {file}"
        ));
    }
    dir.write("sizes", format!("chr21\t{}\n", 683_452 * 50));
    let columns = "--track mappability=m --track gc=g --counts input=input --counts ip=ip";
    dir.run(&format!("build --genome sizes --bin-size 50 {columns} -o p.cpk"));
    dir.run(&format!("{BIAS} --predictors mappability,gc,input"));
    assert_close(&numbers(&dir, "x_variance.tsv", "50", 2), &[0.6533, 3.3431, 11.4623], 5e-5);
    assert_close(
        &numbers(&dir, "x_coefficients.tsv", "50", 2),
        &[-1.796888, 0.495114, 3.084798, 1.168018],
        5e-7,
    );
}
