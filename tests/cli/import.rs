//! `import aicontrol`: exact counts, in the right bins.

use std::collections::BTreeMap;
use std::path::Path;

use ctrlpack::genome::Strand;
use ctrlpack::io::reads::{ReadOptions, Reads};
use ctrlpack::pack::{Column, ColumnInfo, Filters, KeepDup, Pack};

use crate::support::{Dir, rows, shared};

/// Counts by row and column.
type Cells = BTreeMap<(usize, usize), u32>;

const HG38_LAST_ROW: usize = 32_092_861;

fn matrix(columns: usize, wide: bool, cells: &Cells) -> Vec<u8> {
    let (cap, longest_run) = if wide { (60_000, 5535) } else { (100, 155) };
    let (mut tokens, mut next) = (Vec::new(), 0);
    for (&(row, column), &count) in cells {
        let cell = row * columns + column;
        tokens.extend((next..cell).step_by(longest_run).map(|at| cap + longest_run.min(cell - at)));
        tokens.push(count as usize);
        next = cell + 1;
    }
    let header = [columns, cap, wide.into()].into_iter().flat_map(|word| (word as u16).to_le_bytes());
    let body = tokens.iter().flat_map(|token| token.to_le_bytes().into_iter().take(1 + usize::from(wide)));
    header.chain(body).collect()
}

fn cells_of(columns: &[Column], strand: Strand) -> Cells {
    let mut cells = Cells::new();
    for (index, column) in columns.iter().enumerate() {
        cells.extend(column.non_zero(strand).map(Result::unwrap).map(|(bin, count)| ((bin, index), count)));
    }
    cells
}

fn open(dir: &Dir, name: &str) -> Pack {
    Pack::open(dir.path(name)).unwrap()
}

fn scattered(rows: usize, columns: usize, cap: u64, seed: u64) -> Cells {
    let count = |cell: usize| {
        let random = xxhash_rust::xxh3::xxh3_64_with_seed(&cell.to_le_bytes(), seed);
        (random.is_multiple_of(5) && cell / 9000 % 3 != 1)
            .then_some(((cell / columns, cell % columns), ((random >> 8) % cap) as u32 + 1))
    };
    (0..rows * columns).filter_map(count).collect()
}

#[test]
fn every_count_keeps_its_row_and_a_straddling_row_goes_to_its_first_contig() {
    let dir = Dir::new();
    dir.write("g.sizes", "a\t900037\ntiny\t20\nb\t150000\n");
    for (wide, cap) in [(false, 100), (true, 60_000)] {
        let strands = [1, 2].map(|seed| scattered(10_501, 35, cap, seed));
        dir.write("f", matrix(35, wide, &strands[0])).write("r", matrix(35, wide, &strands[1]));
        dir.run("import aicontrol f r --genome g.sizes -o a.cpk");
        assert!(Strand::BOTH.map(|strand| cells_of(&open(&dir, "a.cpk").columns(), strand)) == strands);
    }
    dir.write("cut", &dir.bytes("r")[..100_006]);
    dir.refuses("import aicontrol f cut --genome g.sizes -o a.cpk", &["cut: ", "cut short", "--allow-short"]);
    dir.run("verify a.cpk");
    let table = dir.run("query a.cpk a:900001 tiny b:1-100");
    let spans: Vec<_> = rows(&table).iter().map(|row| row[..3].join(" ")).collect();
    assert_eq!(spans, ["a 900000 900037", "b 43 143"]);
}

#[test]
fn compressed_and_archived_matrices_give_the_same_pack_and_cut_ones_none() {
    let dir = Dir::new();
    dir.write("g.sizes", "a\t500000\n").write("m.csv", "id,celltype\nx,K562\ny,\"A, B\"\n");
    dir.write("f", matrix(2, false, &scattered(5000, 2, 100, 1)))
        .write("r", matrix(2, false, &scattered(5000, 2, 100, 2)));
    dir.shell("gzip -k f; bzip2 -k r; mkdir d; cp f d; touch d/._f; tar cjf f.tar.bz2 --no-recursion d d/._f d/f; tar cf r.tar r");
    let import = |files: &str| format!("import aicontrol {files} --genome g.sizes --metadata m.csv -o a.cpk");
    let digests = ["f r", "f.gz r.bz2", "f.tar.bz2 r.tar"].map(|files| {
        dir.run(&import(files));
        open(&dir, "a.cpk").digest()
    });
    assert_eq!(digests, [digests[0]; 3]);
    let info = open(&dir, "a.cpk").column("y").unwrap().info().clone();
    assert_eq!((info.attribute("celltype"), &*info.sources[1].file), (Some("A, B"), "r.tar"));

    dir.shell("for name in f.gz f.tar.bz2; do head -c $(($(wc -c < $name) - 4)) $name > cut.$name; done; head -c 900 r.tar > cut.r.tar");
    for files in ["cut.f.gz r", "cut.f.tar.bz2 r", "f cut.r.tar"] {
        dir.refuses(&import(files), &["cut.", "cut short"]);
    }
}

#[test]
fn hg38_in_any_other_order_gives_the_main_chromosomes_at_their_published_rows() {
    let dir = Dir::new();
    // chr2 starts at joined base 1,291,937,141. Row 5,178,500 is on a scaffold, and so is the last.
    let cells =
        Cells::from([((0, 0), 1), ((5_178_500, 0), 2), ((12_919_372, 0), 3), ((HG38_LAST_ROW, 0), 4)]);
    let log = dir.write("m", matrix(1, true, &cells)).log("import aicontrol m m -o a.cpk");
    assert!(log.contains("25 main chromosomes"), "{log}");
    assert_eq!(rows(&dir.run("query a.cpk chr2:1-100 --strand +")), [["chr2", "59", "159", "3"]]);
    let pack = open(&dir, "a.cpk");
    assert_eq!((pack.columns()[0].info().totals, &*pack.provenance().assembly), ([4, 4], "hg38"));

    let reversed = pack
        .grid()
        .contigs()
        .iter()
        .rev()
        .map(|contig| format!("{}\t{}\n", &contig.name[3..], contig.length));
    dir.write("g.sizes", reversed.collect::<String>()).run("import aicontrol m m --genome g.sizes -o b.cpk");
    assert_eq!(open(&dir, "b.cpk").digest(), pack.digest());

    dir.write("cut", &dir.bytes("m")[..9000]);
    dir.refuses("import aicontrol m cut -o c.cpk", &["cut: ", "cut short", "--allow-short"]);
    dir.run("import aicontrol m cut --allow-short -o c.cpk");
}

#[test]
fn files_that_do_not_belong_together_are_refused() {
    let dir = Dir::new();
    let one = Cells::from([((9, 0), 1)]);
    dir.write("two", matrix(2, false, &one))
        .write("three", matrix(3, false, &one))
        .write("wide", matrix(2, true, &one));
    dir.write("long", matrix(2, false, &Cells::from([((10, 0), 1)]))).write("odd", &dir.bytes("wide")[..9]);
    dir.write("reverse.data", dir.bytes("two"))
        .write("g.sizes", "a\t1000\n")
        .write("m.csv", "id\nx\n")
        .write("none", "");
    for (files, cause) in [
        ("two three", "2 and 3 controls"),
        ("two wide", "100 and 60000"),
        ("two long", "more rows than the genome's 10"),
        ("wide odd", "cut short"),
        ("none two", "cut short"),
        ("g.sizes two", "not an AIControl matrix"),
        ("reverse.data two", "the forward matrix, and then"),
        ("two two --metadata m.csv", "1 rows for 2 controls"),
    ] {
        dir.refuses(&format!("import aicontrol {files} --genome g.sizes -o a.cpk"), &[cause]);
    }
}

fn import_case(dir: &Dir) -> Pack {
    let case = shared("aicontrol/case");
    dir.run(&format!("import aicontrol {case}/forward.data100.nodup.gz {case}/reverse.data100.nodup.gz --genome {case}/contigs.tsv -o case.cpk"));
    open(dir, "case.cpk")
}

#[test]
#[ignore = "needs ../shared"]
fn what_aicontrol_itself_wrote_imports_cell_for_cell() {
    let dir = Dir::new();
    for name in ["allzero", "tiny", "tiny16", "runs_UInt8", "runs_UInt16"] {
        let stem = shared(&format!("aicontrol/case/format/{name}"));
        let text = std::fs::read_to_string(format!("{stem}.input.tsv")).unwrap();
        let bins = text.split(['=', ' ']).nth(2).unwrap();
        dir.write("g.sizes", format!("a\t{bins}00\n"));
        dir.run(&format!("import aicontrol {stem}.data {stem}.data --genome g.sizes -o a.cpk"));
        let cap = if name.ends_with("16") { 60_000 } else { 100 };
        let cell = |row: &Vec<&str>| {
            ((row[0].parse().unwrap(), row[1].parse().unwrap()), row[2].parse::<u32>().unwrap().min(cap))
        };
        assert_eq!(
            cells_of(&open(&dir, "a.cpk").columns(), Strand::Reverse),
            rows(&text).iter().map(cell).collect(),
            "{name}"
        );
    }

    let pack = import_case(&dir);
    for (strand, total) in Strand::BOTH.into_iter().zip([766_530, 770_256]) {
        let cells = cells_of(&pack.columns(), strand);
        assert_eq!(cells.values().sum::<u32>(), total);
        dir.shell(&format!(
            "gzip -dc '{}' > raw",
            shared(&format!("aicontrol/case/{}.data100.nodup.gz", strand.name()))
        ));
        let (theirs, ours) = (dir.bytes("raw"), matrix(12, false, &cells));
        assert!(theirs.starts_with(&ours) && theirs[ours.len()..].iter().all(|&token| token > 100));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn reads_binned_on_an_imported_grid_equal_aicontrols_own_bins() {
    let dir = Dir::new();
    let filters = Filters { keep_dup: KeepDup::AtMost(1), ignore_flags: true, ..Filters::default() };
    let (bam, options) = (shared("aicontrol/case/ip.bam"), ReadOptions { filters, ..ReadOptions::default() });
    let reads = Reads::load(&[Path::new(&bam)], import_case(&dir).grid(), &options, &()).unwrap();
    let column = [reads.bin(ColumnInfo::sample("ip")).unwrap()];
    for (strand, letter) in Strand::BOTH.into_iter().zip(["f", "r"]) {
        dir.shell(&format!("gzip -dc '{}' > bins", shared(&format!("aicontrol/case/ip.{letter}bin100.gz"))));
        let words: Vec<u32> =
            dir.bytes("bins").as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let theirs: Cells = words.chunks(2).map(|pair| ((pair[0] as usize - 1, 0), pair[1])).collect();
        let ours = cells_of(&column, strand);
        let differing: Vec<_> =
            theirs.iter().filter(|(place, count)| ours.get(place) != Some(count)).collect();
        assert_eq!((differing, ours.len()), (Vec::new(), theirs.len()));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_published_contig_order_imports_all_455_with_the_same_main_chromosomes() {
    let dir = Dir::new();
    let cells: Cells =
        (0..=HG38_LAST_ROW).rev().step_by(50_021).map(|row| ((row, 0), row as u32 % 999 + 1)).collect();
    dir.write("m", matrix(1, true, &cells));
    dir.run(&format!("import aicontrol m m --genome {} -o all.cpk", shared("aicontrol/hg38.contigs.tsv")));
    assert_eq!(cells_of(&open(&dir, "all.cpk").columns(), Strand::Forward), cells);

    dir.run(&format!("import aicontrol m m --genome {} -o main.cpk", shared("annotation/hg38.chrom.sizes")));
    let main = open(&dir, "main.cpk");
    let names: Vec<&str> = main.grid().contigs().iter().map(|contig| &*contig.name).collect();
    dir.run(&format!("subset all.cpk --contigs {} -o cut.cpk", names.join(",")));
    assert_eq!((names.len(), open(&dir, "cut.cpk").digest()), (25, main.digest()));
}

#[test]
#[ignore = "needs ../shared"]
fn the_papers_test_on_an_imported_pack_agrees_with_aicontrols_peaks() {
    let dir = Dir::new();
    import_case(&dir);
    dir.run(&format!("call -t {} --pack case.cpk --model aicontrol -n x", shared("aicontrol/case/ip.bam")));
    let ours = dir.read("x_peaks.narrowPeak");
    let theirs = std::fs::read_to_string(shared("aicontrol/case/reference.narrowPeak")).unwrap();
    let (ours, theirs) = (rows(&ours), rows(&theirs));
    let number = |cell: &str| cell.parse::<i64>().unwrap();
    let near = |peak: &[&str], row: &[&str]| {
        let summit = number(peak[1]) + number(peak[9]);
        peak[0] == row[0] && (number(row[1]) - 100..=number(row[2]) + 100).contains(&summit)
    };
    let confirmed = ours.iter().filter(|peak| theirs.iter().any(|row| near(peak, row))).count();
    let found = theirs.iter().filter(|row| ours.iter().any(|peak| near(peak, row))).count();
    let shares = (confirmed as f64 / ours.len() as f64, found as f64 / theirs.len() as f64);
    assert!(shares.0 > 0.97 && shares.1 > 0.8, "{} peaks: {shares:?}", ours.len());
}

#[test]
fn summits_are_unbiased_on_a_grid_with_a_phase_that_counts_leftmost_bases() {
    let dir = Dir::new();
    dir.run("simulate --outdir . --megabases 10 --contigs 1 --controls 8 --bed");
    for strand in Strand::BOTH {
        let mut cells = cells_of(&open(&dir, "controls.cpk").columns(), strand);
        cells.values_mut().for_each(|count| *count = 100.min(*count));
        dir.write(strand.name(), matrix(8, false, &cells));
    }
    dir.write("g.sizes", "pad\t37\nchr1\t10000000\n");
    dir.run("import aicontrol forward reverse --genome g.sizes -o imported.cpk");
    dir.run("call -t ip.bed --pack imported.cpk -n x");
    let starts = |name| rows(&dir.read(name)).iter().map(|row| row[1].parse().unwrap()).collect::<Vec<i64>>();
    let sites = starts("true_sites.bed");
    let error = |summit: i64| sites.iter().map(|site| summit - site).find(|error| error.abs() < 150);
    let errors: Vec<i64> = starts("x_summits.bed").into_iter().filter_map(error).collect();
    // Leftmost bases taken for 5' ends would move summits by half a read, 25 bases.
    let bias = errors.iter().sum::<i64>() as f64 / errors.len() as f64;
    assert!(errors.len() > 60 && bias.abs() < 8.0, "{} summits, {bias} bases off", errors.len());
}
