mod loci;
mod reference;
mod study;

use ctrlpack::pack::{Column, ColumnInfo, Layout, Pack, Writer};

use self::study::{GENES, METHODS, keyed, number, results, share_below, study};

#[test]
fn every_method_finds_the_bound_set_and_the_one_with_no_peak() {
    let dir = study(1, 40);
    for method in METHODS.into_iter().chain(["polyenrich --weight signal", "hybrid --weight 7"]) {
        let sets = results(&dir, &format!("peaks.bed {GENES} --gene-sets sets.gmt --method {method}"));
        for (set, status) in [("bound", "enriched"), ("bare", "depleted")] {
            let row = &sets[set];
            assert!(row["Status"] == status && number(row, "P.value") < 1e-3, "{method}: {row:?}");
            assert!(number(row, "Effect").abs() < 15.0 && number(row, "FDR") >= number(row, "P.value"));
        }
    }
}

#[test]
fn a_pack_explains_an_open_set_and_leaves_a_bound_one() {
    let dir = study(2, 60);
    dir.run("build control.bed --genome sizes -o controls.cpk");
    for method in &METHODS[..4] {
        let run = |source| {
            results(
                &dir,
                &format!("peaks.bed --genes genes.gtf {source} --gene-sets sets.gmt --method {method}"),
            )
        };
        let [plain, adjusted] = ["--genome sizes", "--pack controls.cpk"].map(run);
        let p = [&plain["open"], &adjusted["open"], &adjusted["bound"]].map(|row| number(row, "P.value"));
        assert!(p[0] < 1e-4 && p[1] > 0.01 && p[2] < 1e-4, "{method}: {p:?}");
    }
}

#[test]
fn covariates_are_means_over_the_bases_of_a_locus() {
    let dir = study(3, 10);
    let size = dir.read("sizes").trim().replace("chr1\t", "");
    dir.run("build control.bed --genome sizes -o reads.cpk");
    let control = Pack::open(dir.path("reads.cpk")).unwrap().controls().remove(0);
    let info = ColumnInfo::track("mappability", 0.25);
    let track = Column::from_fn(control.grid(), info.clone(), |_, bins, cells| {
        bins.zip(cells).for_each(|(bin, cell)| *cell = info.cell_of(if bin < 9000 { 1.0 } else { 0.25 }));
    });
    Writer::join(dir.path("controls.cpk"), &[control, track.unwrap()], Layout::default(), &()).unwrap();
    dir.run("enrich peaks.bed --genes genes.gtf --pack controls.cpk --gene-sets sets.gmt --save-loci");
    let genes = keyed(&dir.read("NA_peaks-per-gene.tab"), "gene_id");
    let bins = keyed(&dir.run("query controls.cpk chr1 --columns control").replace('#', ""), "start");
    for (id, locus) in
        keyed(&dir.read("NA_loci.tab"), "gene_id").iter().filter(|(id, _)| id.as_str() < "ENSG00250")
    {
        let bases = number(locus, "start") as u32 - 1..number(locus, "end") as u32;
        let mean = |of: &dyn Fn(u32) -> f64| bases.clone().map(of).sum::<f64>() / bases.len() as f64;
        let mappable = mean(&|base| if base < 900_000 { 1.0 } else { 0.25 });
        let reads = mean(&|base| number(&bins[&(base / 100 * 100).to_string()], "control") / 100.0);
        let control = (1000.0 * (reads + 0.5 / bases.len() as f64)).log10();
        assert!((number(&genes[id], "mappa") - mappable).abs() < 1e-3, "{id}");
        assert!((number(&genes[id], "log10_control") - control).abs() < 1e-4, "{id}");
    }
    dir.write("longer", "chr1\t99000000\n");
    dir.refuses(
        "enrich peaks.bed --genes genes.gtf --genome longer --pack controls.cpk --gene-sets sets.gmt",
        &["controls.cpk", "chr1", &size, "99000000"],
    );
}

#[test]
fn about_one_random_set_in_twenty_passes_0_05() {
    let dir = study(4, 1500);
    for method in METHODS[..4].iter().chain(&["polyenrich --weight signal"]) {
        let sets = results(&dir, &format!("peaks.bed {GENES} --gene-sets sets.gmt --method {method}"));
        let share = share_below(sets.values(), 0.05);
        assert!((0.025..0.075).contains(&share), "{method}: {share}");
    }
}

#[test]
fn a_shuffle_loses_the_enrichment_and_follows_its_seed() {
    let dir = study(5, 40);
    for shuffle in ["complete", "length", "location"] {
        let run = |seed| {
            results(
                &dir,
                &format!("peaks.bed {GENES} --gene-sets sets.gmt --randomize {shuffle} --seed {seed}"),
            )
        };
        let [first, again, other] = [1, 1, 2].map(run);
        assert!(first == again && first != other && number(&first["bound"], "P.value") > 1e-3, "{shuffle}");
    }
}

#[test]
fn the_default_method_follows_the_peaks_and_is_named() {
    let dir = study(6, 5);
    dir.shell("awk '{ print $1, $2, $3 + 3000 }' peaks.bed > wide.bed; for _ in {1..80}; do cat peaks.bed; done > many.bed");
    for (peaks, method) in [("peaks.bed", "hybrid"), ("wide.bed", "broadenrich"), ("many.bed", "polyenrich")]
    {
        assert!(
            dir.log(&format!("enrich {peaks} {GENES} --gene-sets sets.gmt"))
                .contains(&format!("Using {method}"))
        );
        assert_eq!(keyed(&dir.read("NA_opts.tab"), "parameters")["method"]["values"], method);
    }
}

#[test]
fn when_every_gene_has_a_peak_only_chipenrich_is_refused() {
    let dir = study(7, 20);
    dir.shell("awk '{ print $1, $4, $4 + 1 }' genes.gtf | cat peaks.bed - > all.bed");
    let arguments = |method| format!("all.bed {GENES} --gene-sets sets.gmt --method {method}");
    dir.refuses(&format!("enrich {}", arguments("chipenrich")), &["every gene has a peak", "polyenrich"]);
    for method in ["polyenrich", "hybrid", "broadenrich"] {
        assert!(number(&results(&dir, &arguments(method))["bound"], "P.value") < 1e-3, "{method}");
    }
    assert_eq!(results(&dir, &arguments("fet"))["bound"]["P.value"], "1");
}

#[test]
fn peaks_in_one_set_alone_are_significant_even_if_it_is_the_only_set() {
    let dir = study(8, 0);
    dir.shell(
        "awk 'NR % 20 == 11 { print $1, $4, $4 + 99 }' genes.gtf > only.bed; grep bound sets.gmt > one.gmt",
    );
    for method in METHODS {
        let row = &results(&dir, &format!("only.bed {GENES} --gene-sets one.gmt --method {method}"))["bound"];
        assert!(
            number(row, "P.value") < 1e-50 && (1.0..20.0).contains(&number(row, "Effect")),
            "{method}: {row:?}"
        );
    }
}

#[test]
fn with_a_handful_of_peaks_a_set_without_one_is_never_enriched() {
    let dir = study(13, 60);
    dir.shell("awk 'NR % 400 == 0' peaks.bed > few.bed");
    for method in METHODS {
        let sets = results(&dir, &format!("few.bed {GENES} --gene-sets sets.gmt --method {method}"));
        let bare: Vec<_> = sets.values().filter(|row| row["N.Geneset.Peak.Genes"] == "0").collect();
        let is_plain = |row: &&study::Row| row["Status"] == "depleted" && number(row, "P.value") > 0.05;
        assert!(bare.len() > 20 && bare.iter().all(is_plain), "{method}");
    }
}

#[test]
fn with_few_peaks_no_random_set_is_a_discovery() {
    let dir = study(4, 1500);
    dir.shell("awk 'NR % 150 == 0' peaks.bed > few.bed");
    for method in ["chipenrich", "broadenrich"] {
        let sets = results(&dir, &format!("few.bed {GENES} --gene-sets sets.gmt --method {method}"));
        assert!(share_below(sets.values(), 0.001) < 0.003, "{method}");
        assert!(sets.values().all(|row| number(row, "FDR") > 0.05), "{method}");
    }
}

#[test]
fn a_gene_with_a_heap_of_peaks_does_not_carry_its_sets() {
    let dir = study(6, 400);
    dir.shell("awk '{ for (i = NR % 400 ? 1 : 300; i; i--) print }' peaks.bed > heaped.bed");
    let log = dir.log(&format!("enrich heaped.bed {GENES} --gene-sets sets.gmt --method polyenrich"));
    let sets = keyed(&dir.read("NA_results.tab"), "Geneset.ID");
    assert!(log.contains("far too many peaks") && number(&sets["bound"], "FDR") < 1e-4, "{log}");
    assert!(sets.iter().all(|(id, row)| !id.starts_with("random") || number(row, "FDR") > 0.05));
}

#[test]
fn genes_that_the_peaks_or_the_pack_do_not_reach_are_left_out() {
    let dir = study(5, 30);
    dir.run("build control.bed --genome sizes -o controls.cpk");
    dir.run(&format!("enrich peaks.bed {GENES} --gene-sets sets.gmt --save-loci"));
    dir.shell(
        "head -n 901 NA_loci.tab > near.tab; (cat near.tab; tail -n +902 NA_loci.tab | sed s/chr1/chr2/) > all.tab; \
         (cat peaks.bed; sed s/chr1/chr2/ peaks.bed) > both.bed",
    );
    for (arguments, cause) in
        [("peaks.bed", "have no peak"), ("both.bed --pack controls.cpk", "the pack lacks")]
    {
        let expected = results(&dir, &format!("{arguments} --loci near.tab --gene-sets sets.gmt"));
        let log = dir.log(&format!("enrich {arguments} --loci all.tab --gene-sets sets.gmt"));
        assert!(log.contains(&format!("Left out 1100 genes on contigs that {cause}")), "{log}");
        assert!(keyed(&dir.read("NA_results.tab"), "Geneset.ID") == expected);
    }
}

#[test]
fn sets_match_by_symbol_or_by_id_and_a_mismatch_shows_both_kinds() {
    let dir = study(9, 10);
    let sets = dir.read("sets.gmt");
    let by_id =
        |name: &str| name.strip_prefix("SYM").map_or(name.to_owned(), |gene| format!("ENSG{gene:0>5}"));
    let lines = sets.lines().map(|line| line.split('\t').map(by_id).collect::<Vec<_>>().join("\t") + "\n");
    let arguments = format!("peaks.bed {GENES} --gene-sets sets.gmt");
    let by_symbol = results(&dir, &arguments);
    dir.write("sets.gmt", lines.collect::<String>());
    assert_eq!(results(&dir, &arguments), by_symbol);
    dir.write("sets.gmt", sets.replace("SYM", "77"));
    dir.refuses(&format!("enrich {arguments}"), &["sets.gmt", "\"770\"", "\"ENSG00000.3\"", "\"SYM0\""]);
}

#[test]
fn stray_peaks_untidy_files_and_threads_change_no_result() {
    let dir = study(10, 30);
    let arguments = format!("enrich peaks.bed {GENES} --gene-sets sets.gmt");
    dir.run(&format!("{arguments} --threads 1 -n clean"));
    let peaks = format!("track name=mine\n{}chr1 99000000 99000100\nchrUn_1 5 90\n", dir.read("peaks.bed"));
    dir.write("peaks.bed", peaks.replace('\t', " ").replace('\n', "\r\n"));
    for file in ["genes.gtf", "sets.gmt"] {
        dir.write(file, format!("\u{feff}{}", dir.read(file).replace('\n', "\r\n")));
    }
    assert!(dir.log(&format!("{arguments} --threads 7")).contains("2 are unassigned"));
    for table in ["results", "peaks", "peaks-per-gene"] {
        assert!(dir.read(&format!("NA_{table}.tab")) == dir.read(&format!("clean_{table}.tab")), "{table}");
    }
}

#[test]
fn each_file_of_sets_has_its_own_fdr_and_names_stay_text() {
    let dir = study(11, 30);
    let alone = results(&dir, &format!("peaks.bed {GENES} --gene-sets sets.gmt"));
    dir.shell("head -9 sets.gmt | sed 's/^/=<b>/' > more.gmt");
    let both = results(&dir, &format!("peaks.bed {GENES} --gene-sets sets.gmt more.gmt"));
    assert_eq!((&both["bound"], &*both["'=<b>bound"]["Geneset.Type"]), (&alone["bound"], "more"));
    let page = dir.read("NA_report.html");
    assert!(page.contains("=&lt;b&gt;bound") && !page.contains("<b>") && page.contains("nearest TSS"));
}

#[test]
fn a_request_that_cannot_be_met_names_the_cause() {
    let dir = study(12, 5);
    dir.write("empty.bed", "")
        .write("far.bed", "chrZ\t1\t9\n")
        .write("map.tsv", "gene_id\tmappa\nSYM1\t85\n");
    for (arguments, cause) in [
        ("empty.bed", "empty.bed: no peaks"),
        ("far.bed", "chrZ"),
        ("far.bed --weight signal", "far.bed, line 1: there is no column 7"),
        ("peaks.bed --weight 5", "weight above 0"),
        ("peaks.bed --weight signal --method fet", "--weight"),
        ("peaks.bed --locus 5k", "--locus"),
        ("peaks.bed --locus exon", "exon"),
        ("peaks.bed --biotypes lncRNA", "protein_coding"),
        ("peaks.bed --min-size 500", "--min-size"),
        ("peaks.bed --mappability map.tsv", "map.tsv, line 2"),
    ] {
        dir.refuses(&format!("enrich {arguments} {GENES} --gene-sets sets.gmt"), &[cause]);
    }
}
