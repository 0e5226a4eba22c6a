//! `call` and `demo`, on simulated studies with known sites.

use std::fmt::Write;

use crate::support::{Dir, rows, shared};

const CALL: &str = "call --pack controls.cpk";

fn study(flags: &str) -> Dir {
    let dir = Dir::new();
    dir.run(&format!("simulate --outdir . --bed --megabases 8 --controls 20 --enrichment 20 {flags}"));
    dir
}

/// The contig, start, end and summit of each row of `NAME_peaks.narrowPeak`.
fn peaks(dir: &Dir, name: &str) -> Vec<(String, i64, i64, i64)> {
    let number = |field: &str| field.parse::<i64>().unwrap();
    let text = dir.read(&format!("{name}_peaks.narrowPeak"));
    rows(&text)
        .iter()
        .map(|row| (row[0].to_owned(), number(row[1]), number(row[2]), number(row[1]) + number(row[9])))
        .collect()
}

/// The share of true sites within 100 bases of a summit, and the share of peaks that are near no site.
fn found_and_false(dir: &Dir, name: &str) -> (f64, f64) {
    let (peaks, text) = (peaks(dir, name), dir.read("true_sites.bed"));
    let sites = rows(&text);
    let near = |site: &[&str], peak: &(String, i64, i64, i64)| {
        site[0] == peak.0 && (site[1].parse::<i64>().unwrap() - peak.3).abs() <= 100
    };
    let found = sites.iter().filter(|site| peaks.iter().any(|peak| near(site, peak))).count();
    let wrong = peaks.iter().filter(|peak| !sites.iter().any(|site| near(site, peak))).count();
    (found as f64 / sites.len() as f64, wrong as f64 / peaks.len() as f64)
}

/// Seeded numbers below a bound.
fn draws(seed: u64, count: u64, bound: i64) -> impl Iterator<Item = i64> {
    (0..count).map(move |draw| {
        (xxhash_rust::xxh3::xxh3_64_with_seed(&draw.to_le_bytes(), seed) % bound as u64) as i64
    })
}

/// 50-base reads, on alternate strands, of 200-base fragments with these centres.
fn reads(contig: &str, centres: impl Iterator<Item = i64>) -> String {
    centres.enumerate().fold(String::new(), |mut text, (index, centre)| {
        let (start, strand) =
            if index % 2 == 0 { ((centre - 100).max(0), '+') } else { ((centre + 50).max(0), '-') };
        writeln!(text, "{contig}\t{start}\t{}\t.\t60\t{strand}", start + 50).unwrap();
        text
    })
}

fn site(contig: &str, position: i64, count: u64) -> String {
    reads(contig, draws(position as u64, count, 180).map(|offset| position - 90 + offset))
}

/// A pack of three flat controls over 2 Mb, which have no reads from 1.5 to 1.6 Mb, and an IP's flat reads.
fn flat_study() -> (Dir, String) {
    let dir = Dir::new();
    for seed in 1..=3 {
        dir.write(
            &format!("c{seed}.bed"),
            reads(
                "c",
                draws(seed, 30_000, 2_000_000).filter(|centre| !(1_500_000..1_600_000).contains(centre)),
            ),
        );
    }
    dir.write("g", "c\t2000000\n").run("build c1.bed c2.bed c3.bed --genome g -o controls.cpk");
    (dir, reads("c", draws(9, 20_000, 2_000_000)))
}

#[test]
fn the_demo_finds_most_sites_and_writes_every_file() {
    let dir = Dir::new();
    let said = dir.run("demo --outdir .");
    let (found, wrong) = found_and_false(&dir, "demo");
    assert!(said.contains("true sites") && found > 0.6 && wrong < 0.1, "{said}");
    let suffixes = ["peaks.narrowPeak", "peaks.xls", "qc.json", "report.html", "summits.bed", "weights.tsv"];
    assert!(suffixes.iter().all(|suffix| !dir.bytes(&format!("demo_{suffix}")).is_empty()));
}

#[test]
fn sites_are_found_with_a_pack_a_control_both_or_pairs() {
    let dir = study("");
    for controls in [
        "--pack controls.cpk",
        "--pack controls.cpk --columns control001,control002,control003",
        "-c matched_control.bed",
        "--pack controls.cpk -c matched_control.bed",
    ] {
        dir.run(&format!("call -t ip.bed {controls}"));
        let (found, wrong) = found_and_false(&dir, "NA");
        assert!(found > 0.85 && wrong < 0.1, "{controls}: {found} {wrong}");
    }
    assert!(dir.read("NA_weights.tsv").contains("\nmatched_control\t"));
    assert!((180..220).contains(&dir.json("NA_qc.json")["fragment_length"].as_u64().unwrap()));
    dir.run("call -t ip.bed");
    assert!(found_and_false(&dir, "NA").0 > 0.8);

    let dir = study("--paired --fragment-length 300");
    dir.run(&format!("{CALL} -t ip.bed"));
    let (found, wrong) = found_and_false(&dir, "NA");
    assert!(
        found > 0.9 && wrong < 0.1 && dir.json("NA_qc.json")["fragment_length_source"] == "pairs",
        "{found} {wrong}"
    );
}

#[test]
fn a_control_gives_no_peaks_and_valid_empty_outputs() {
    let (dir, background) = flat_study();
    let log = dir.write("ip.bed", background).log(&format!("{CALL} -t ip.bed"));
    dir.run(&format!("{CALL} -t ip.bed --broad"));
    assert!(
        log.contains("fall-back")
            && dir.read("NA_peaks.narrowPeak").is_empty()
            && dir.read("NA_peaks.broadPeak").is_empty()
    );
    assert!(dir.json("NA_qc.json")["peaks"] == 0 && dir.read("NA_report.html").contains("No peak"));
}

#[test]
fn a_gain_and_a_tower_are_no_peaks_but_a_site_inside_the_gain_is() {
    let (dir, background) = flat_study();
    let gain = reads("c", draws(10, 6000, 200_000).map(|offset| 400_000 + offset));
    let tower: String = (0..40)
        .map(|read| {
            format!("c\t{}\t{}\t.\t60\t{}\n", 900_000 + read / 2, 900_050 + read / 2, ["+", "-"][read % 2])
        })
        .collect();
    dir.write("ip.bed", background + &gain + &tower + &site("c", 500_000, 60))
        .run(&format!("{CALL} -t ip.bed --extsize 200"));
    let peaks = peaks(&dir, "NA");
    assert!(peaks.len() == 1 && (peaks[0].3 - 500_000).abs() < 30, "{peaks:?}");
}

#[test]
fn the_wide_peaks_of_a_histone_mark_are_not_taken_for_open_chromatin() {
    let (dir, background) = flat_study();
    let mark = |index: i64| {
        reads(
            "c",
            draws(20 + index as u64, 90 + 4 * index as u64, 1500)
                .map(move |offset| 30_000 * (index + 1) + offset),
        )
    };
    dir.write("ip.bed", background + &(0..40).map(mark).collect::<String>())
        .run(&format!("{CALL} -t ip.bed"));
    let marks: std::collections::HashSet<i64> =
        peaks(&dir, "NA").iter().map(|peak| (peak.3 + 1000) / 30_000).collect();
    assert!((38..=42).contains(&marks.len()), "{}", marks.len());
}

#[test]
fn huge_peaks_stay_ranked_and_peaks_stay_on_their_contig() {
    let (dir, background) = flat_study();
    let sites = site("c", 0, 300)
        + &site("c", 300_000, 3000)
        + &site("c", 700_000, 6000)
        + &site("c", 1_999_990, 300);
    dir.write("ip.bed", background + &sites)
        .run(&format!("{CALL} -t ip.bed --keep-dup all --extsize 200 --bigwig -B"));
    let text = dir.read("NA_peaks.narrowPeak");
    let (found, scores) =
        (peaks(&dir, "NA"), rows(&text).iter().map(|row| row[7].parse::<f64>().unwrap()).collect::<Vec<_>>());
    assert!(
        found.len() == 4
            && found
                .iter()
                .all(|peak| 0 <= peak.1 && peak.1 <= peak.3 && peak.3 < peak.2 && peak.2 <= 2_000_000),
        "{found:?}"
    );
    assert!(
        rows(&text)[2][4] == "1000" && scores[2].is_finite() && scores[2] > scores[1] && scores[1] > 1000.0,
        "{scores:?}"
    );
    assert_eq!(rows(&dir.read("NA_treat_pileup.bdg")).last().unwrap()[2], "2000000");
}

#[test]
fn the_pile_up_is_the_coverage_by_extended_reads_in_every_track() {
    let (dir, background) = flat_study();
    let ip = background + &site("c", 1_000_000, 80);
    dir.write("ip.bed", &ip).run(&format!("{CALL} -t ip.bed --keep-dup all --extsize 150 --bigwig -B"));
    let mut expected = vec![0.0f32; 2_000_400];
    for row in rows(&ip) {
        let [start, end] = [row[1], row[2]].map(|field| field.parse::<usize>().unwrap());
        let end = end.min(2_000_000);
        let fragment = if row[5] == "+" { start..start + 150 } else { end.saturating_sub(150)..end };
        expected[fragment].iter_mut().filter(|_| start < 2_000_000).for_each(|depth| *depth += 1.0);
    }
    let track = |name: &str| {
        bigtools::BigWigRead::open_file(dir.path(format!("NA_{name}.bw")))
            .unwrap()
            .values("c", 0, 2_000_000)
            .unwrap()
    };
    assert!(track("pileup") == expected[..2_000_000]);
    assert!(
        rows(&dir.read("NA_treat_pileup.bdg"))
            .iter()
            .all(|row| row[3].parse::<f32>().unwrap() == expected[row[1].parse::<usize>().unwrap()])
    );
    let [background, fold, score] =
        ["background", "fold_change", "pvalue"].map(|name| track(name)[1_000_000]);
    assert!(
        (1.1..2.0).contains(&background)
            && (fold - (expected[1_000_000] + 1.0) / (background + 1.0)).abs() < 1e-4
            && score > 30.0
    );
}

#[test]
fn nearby_sites_are_split_on_request_and_a_blacklist_removes_peaks() {
    let (dir, background) = flat_study();
    dir.write(
        "ip.bed",
        background + &site("c", 300_000, 150) + &site("c", 300_260, 120) + &site("c", 800_000, 60),
    );
    dir.run(&format!("{CALL} -t ip.bed --extsize 200 --call-summits"));
    let summits: Vec<i64> = peaks(&dir, "NA").iter().map(|peak| peak.3).collect();
    assert!(
        summits.len() == 3 && (summits[0] - 300_000).abs() < 50 && (summits[1] - 300_260).abs() < 50,
        "{summits:?}"
    );
    assert!(dir.read("NA_summits.bed").contains("NA_peak_1b"));
    for (blacklist, left) in [("c 799990 800010\nc 10 20\nc 790000 800000\n", 1), ("", 2)] {
        dir.write("b.bed", blacklist).shell("gzip -f b.bed");
        dir.run(&format!("{CALL} -t ip.bed --extsize 200 --blacklist b.bed.gz"));
        assert_eq!(peaks(&dir, "NA").len(), left);
    }
}

#[test]
fn threads_kernels_order_aliases_pooling_and_batches_do_not_change_the_result() {
    let dir = study("");
    let outputs = |name: &str| {
        ["peaks.narrowPeak", "weights.tsv", "qc.json"].map(|suffix| dir.read(&format!("{name}_{suffix}")))
    };
    dir.run(&format!("{CALL} -t ip.bed --threads 1"));
    let expected = outputs("NA");
    dir.write(
        "s.csv",
        "Name,Treatment,Control\nother,matched_control.bed,ip.bed\nNA,a.bed,\nNA,b.bed,\n"
            .replace("NA,", "x,"),
    );
    dir.shell("awk '{ print > (NR % 2 ? \"a.bed\" : \"b.bed\") }' ip.bed; sed 's/^chr//' ip.bed | sort -r > bare.bed");
    for script in [
        "ctrlpack call -t ip.bed --threads 7",
        "CTRLPACK_SIMD=plain ctrlpack call -t ip.bed",
        "CTRLPACK_SIMD=avx2 ctrlpack call -t ip.bed",
        "ctrlpack call -t b.bed a.bed",
        "gzip < ip.bed | ctrlpack call -t -",
    ] {
        dir.shell(&format!("export CTRLPACK_PACK=controls.cpk; {script}"));
        assert!(outputs("NA") == expected, "{script}");
    }
    dir.run(&format!("{CALL} -t bare.bed"));
    assert!(dir.read("NA_peaks.narrowPeak") == expected[0].replace("chr", ""));
    dir.run(&format!("{CALL} --samples s.csv"));
    assert!(
        dir.read("x_peaks.narrowPeak") == expected[0].replace("NA_", "x_")
            && dir.read("x_weights.tsv") == expected[1]
    );
    assert!(dir.read("other_weights.tsv").contains("\nip\t"));
}

#[test]
fn a_relaxed_cut_off_adds_peaks_and_fuses_none() {
    let dir = study("");
    dir.run(&format!("{CALL} -t ip.bed -n strict"));
    dir.run(&format!("{CALL} -t ip.bed -n relaxed -p 0.05"));
    let (strict, relaxed) = (peaks(&dir, "strict"), peaks(&dir, "relaxed"));
    assert!(
        relaxed.len() > 3 * strict.len()
            && strict.iter().all(|peak| relaxed.iter().any(|other| other.3 == peak.3))
    );
    assert!(
        relaxed.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].2 <= pair[1].1)
            && relaxed.iter().all(|peak| peak.2 - peak.1 < 2500)
    );
    let text = dir.read("relaxed_peaks.narrowPeak");
    let scores: std::collections::HashSet<&str> = rows(&text).iter().map(|row| row[7]).collect();
    assert!(scores.len() as f64 > 0.95 * relaxed.len() as f64);
}

#[test]
fn an_ip_stripped_of_contigs_and_regions_keeps_its_other_peaks() {
    let dir = study("");
    dir.shell("awk '$1 == \"chr1\" && $2 % 500000 > 40000' ip.bed > stripped.bed");
    dir.run(&format!("{CALL} -t ip.bed -n whole -p 1e-6"));
    dir.run(&format!("{CALL} -t stripped.bed -n stripped -p 1e-6"));
    let whole: Vec<_> = peaks(&dir, "whole")
        .into_iter()
        .filter(|peak| peak.0 == "chr1" && peak.3 % 500_000 > 40_000)
        .collect();
    let stripped = peaks(&dir, "stripped");
    let shared =
        whole.iter().filter(|peak| stripped.iter().any(|other| (other.3 - peak.3).abs() < 50)).count();
    assert!(
        shared as f64 >= 0.92 * whole.len().max(stripped.len()) as f64,
        "{shared} of {} and {}",
        whole.len(),
        stripped.len()
    );
}

#[test]
fn the_ip_in_its_own_pack_is_left_out_and_repeated_or_empty_controls_do_no_harm() {
    let dir = study("");
    dir.write("empty.bed", "").run(
        "build matched_control.bed matched_control.bed empty.bed ip.bed --genome genome.sizes -o own.cpk",
    );
    assert!(dir.log("call -t ip.bed --pack own.cpk").contains("left out control ip"));
    let (found, wrong) = found_and_false(&dir, "NA");
    assert!(
        found > 0.85 && wrong < 0.1 && dir.json("NA_qc.json")["controls_left_out"][0] == "ip",
        "{found} {wrong}"
    );
}

#[test]
fn broad_mode_covers_the_domains() {
    let dir = Dir::new();
    dir.run("simulate --outdir . --bed --megabases 10 --controls 20 --broad --enrichment 4 --sites-per-mb 8");
    dir.run(&format!("{CALL} -t ip.bed --broad"));
    let kilobases = |name: &str| {
        let text = dir.read(name);
        let of_row = |row: &Vec<&str>| {
            (row[1].parse::<u32>().unwrap() / 1000..row[2].parse::<u32>().unwrap() / 1000)
                .map(|kb| (row[0].to_owned(), kb))
                .collect::<Vec<_>>()
        };
        rows(&text).iter().flat_map(of_row).collect::<std::collections::HashSet<_>>()
    };
    let (called, truth) = (kilobases("NA_peaks.broadPeak"), kilobases("true_sites.bed"));
    assert!(called.intersection(&truth).count() as f64 > 0.8 * called.union(&truth).count() as f64);
    assert!(rows(&dir.read("NA_peaks.broadPeak")).iter().all(|row| row.len() == 9));
}

#[test]
fn the_papers_test_scores_the_weaker_strand_against_a_floor_of_one() {
    let (dir, background) = flat_study();
    let stack = |strand, start: i64, count: i64| {
        (0..count)
            .map(|read| format!("c\t{}\t{}\t.\t60\t{strand}\n", start + read, start + read + 50))
            .collect::<String>()
    };
    let elsewhere: String = background
        .lines()
        .filter(|line| !line.starts_with("c\t155"))
        .map(|line| format!("{line}\n"))
        .collect();
    // The reverse 5′ ends lie two bins after the forward ones, so both strands move one bin to meet.
    let spread = (0..200)
        .map(|index| stack('+', 5000 * index + 1000, 6) + &stack('-', 5000 * index + 1160, 6))
        .collect::<String>();
    dir.write("ip.bed", elsewhere + &spread + &stack('+', 1_555_000, 20) + &stack('-', 1_555_160, 12))
        .run(&format!("{CALL} -t ip.bed --model aicontrol"));
    let text = dir.read("NA_peaks.narrowPeak");
    let row = rows(&text).into_iter().find(|row| row[1] == "1555100").unwrap();
    // -log10(ppois(11, 1, lower.tail = FALSE))
    assert_eq!([row[2], row[6], row[7]], ["1555200", "12.00000", "9.08008"]);
}

#[test]
fn pipeline_command_lines_run_as_they_are() {
    let dir = study("");
    let nf_core = "callpeak --keep-dup all --bdg --SPMR --gsize 2.7e9 --format BAM --name P --treatment ip.bed --control matched_control.bed";
    assert!(dir.log(&format!("{nf_core} --pack controls.cpk")).contains("--gsize is not needed"));
    dir.run(&format!("{nf_core} --broad --broad-cutoff 0.1"));
    dir.run("callpeak -t ip.bed -f BED -n E -g hs -p 0.01 --nomodel --shift 0 --extsize 190 --keep-dup all -B --SPMR --pack controls.cpk");
    let table = dir.read("E_peaks.xls");
    assert!(
        ["# name = E\n", "# d = 190\n", "# total tags in treatment: "]
            .iter()
            .all(|line| table.contains(line))
    );
    assert_eq!(rows(&table)[1][1].parse::<i64>().unwrap(), peaks(&dir, "E")[0].1 + 1);
    let area: f64 = rows(&dir.read("E_treat_pileup.bdg"))
        .iter()
        .map(|row| {
            (row[2].parse::<f64>().unwrap() - row[1].parse::<f64>().unwrap()) * row[3].parse::<f64>().unwrap()
        })
        .sum();
    assert!((area / 190e6 - 1.0).abs() < 1e-3 && !dir.read("E_control_lambda.bdg").is_empty(), "{area}");
}

#[test]
fn bad_requests_name_the_flag_or_the_file() {
    let (dir, background) = flat_study();
    dir.write("ip.bed", background).write("empty.bed", "").write("s.tsv", "name\ttreatment\n../x\tip.bed\n");
    for (flags, word) in [
        ("-q 2", "--qvalue"),
        ("-g -5", "--gsize"),
        ("--nolambda", "--nolambda"),
        ("-n a/b", "--name"),
        ("--keep-dup 0", "--keep-dup"),
        ("-c none.bam", "none.bam"),
    ] {
        dir.refuses(&format!("{CALL} -t ip.bed {flags}"), &[word]);
    }
    dir.refuses(&format!("{CALL} -t empty.bed"), &["empty.bed", "no read"]);
    dir.refuses(&format!("{CALL} --samples s.tsv"), &["s.tsv, line 2", "slash"]);
    dir.refuses("call -t ip.bed --exclude id=c1", &["--pack"]);
}

#[test]
#[ignore = "needs the shared data and bedtools"]
fn real_ips_give_peaks_and_real_controls_few() {
    let (dir, chr22) = (Dir::new(), shared("chr22"));
    dir.shell(&format!(
        "ctrlpack build {chr22}/controls/* --genome {chr22}/chr22.chrom.sizes -o controls.cpk"
    ));
    dir.run(&format!("{CALL} -t {chr22}/ip/CTCF_GM12878.bed.gz --exclude id=GM12878_macs_input"));
    let strongest =
        format!("gzip -dc {chr22}/macs3/CTCF_GM12878.matched.narrowPeak.gz | sort -k8,8gr | sed -n 1,500p");
    let shared_with_macs: usize = dir
        .shell(&format!("{strongest} | bedtools intersect -u -a - -b NA_peaks.narrowPeak | wc -l"))
        .trim()
        .parse()
        .unwrap();
    assert!(shared_with_macs >= 490, "{shared_with_macs}");

    let from_controls = dir.shell(&format!(
        "for reads in {chr22}/controls/*; do ctrlpack {CALL} -t $reads; cat NA_peaks.narrowPeak; done"
    ));
    assert!(from_controls.lines().count() <= 31);

    let fly = shared("fly");
    dir.shell(&format!(
        "ctrlpack build {fly}/input_?.bam -o fly.cpk; ctrlpack call -t {fly}/ip_2.bam --pack fly.cpk"
    ));
    assert!(peaks(&dir, "NA").len() >= 20);
}

/// A hundred reads at each of twenty places, 70 kb apart from `first` on.
fn sites_from(first: i64) -> String {
    (0..20).map(|index| site("c", first + 70_030 * index, 100)).collect()
}

/// Whether the peaks are those twenty places, with at most two more.
fn finds_sites_from(dir: &Dir, first: i64) -> bool {
    let peaks = peaks(dir, "NA");
    let found = |index: i64| peaks.iter().any(|peak| (peak.3 - first - 70_030 * index).abs() < 100);
    (0..20).all(found) && peaks.len() <= 22
}

#[test]
fn lanes_of_the_ip_among_the_controls_are_left_out_and_named() {
    let (dir, flat) = flat_study();
    dir.write("ip.bed", flat + &sites_from(20_000));
    dir.shell("awk '{ print > \"lane\" NR % 3 \".bed\" }' ip.bed");
    for lanes in [&["lane0", "lane1", "lane2"][..], &["lane1"]] {
        let log = dir.log(&format!("{CALL} -t ip.bed -c {}.bed", lanes.join(".bed ")));
        assert!(lanes.iter().all(|lane| log.contains(&format!("left out control {lane},"))), "{log}");
        assert!(log.contains("against 3 controls") && finds_sites_from(&dir, 20_000), "{log}");
    }
}

#[test]
fn an_ip_with_no_background_has_its_peaks() {
    let (dir, _) = flat_study();
    dir.write("ip.bed", sites_from(20_000)).run(&format!("{CALL} -t ip.bed"));
    assert!(finds_sites_from(&dir, 20_000));
}

#[test]
fn artefacts_that_one_control_shares_are_no_peaks_at_any_bin_size() {
    let (dir, flat) = flat_study();
    dir.write("ip.bed", flat + &sites_from(20_000) + &sites_from(50_000));
    let artefact =
        |index: i64| draws(index as u64, 150, 180).map(move |offset| 49_910 + 70_030 * index + offset);
    dir.write("c1.bed", dir.read("c1.bed") + &reads("c", (0..20).flat_map(artefact)));
    for bin_size in [100, 500, 1000] {
        dir.run(&format!("build c1.bed --genome g --bin-size {bin_size} -o controls.cpk"));
        dir.run(&format!("{CALL} -t ip.bed"));
        assert!(finds_sites_from(&dir, 20_000), "{bin_size}: {:?}", peaks(&dir, "NA"));
    }
    dir.run("build c1.bed --genome g --bin-size 5000 -o controls.cpk");
    dir.refuses(&format!("{CALL} -t ip.bed"), &["5000", "at most 2000"]);
}

#[test]
fn a_wide_domain_above_any_gain_is_called() {
    let (dir, flat) = flat_study();
    dir.write("ip.bed", flat + &reads("c", draws(5, 15_000, 500_000).map(|offset| 400_000 + offset)));
    dir.run(&format!("{CALL} -t ip.bed --broad"));
    let text = dir.read("NA_peaks.broadPeak");
    let width = |row: &Vec<&str>| row[2].parse::<i64>().unwrap() - row[1].parse::<i64>().unwrap();
    assert!((490_000..510_000).contains(&rows(&text).iter().map(width).sum::<i64>()), "{text}");
}
