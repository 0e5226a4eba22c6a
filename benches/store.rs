//! The decoder, both ridge passes, YᵀY and queries, on one thread and a simulated study.
//!
//! A throughput is in cells, or for YᵀY in products of two cells. `CTRLPACK_SIMD=plain` times the plain kernels.

use std::hint::black_box;
use std::sync::LazyLock;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use ctrlpack::background::{self, Predictor, Response};
use ctrlpack::genome::{Region, Strand};
use ctrlpack::io::reads::{ReadOptions, Reads};
use ctrlpack::pack::{Column, ColumnInfo, Layout, Pack, Query, Strands, Writer};
use ctrlpack::simulate::{Design, ReadFormat, Study};
use ctrlpack::{Result, Staging};
use tempfile::TempDir;

/// As in the full study, since the passes' cost for each cell depends on how many controls share the cache.
const CONTROLS: usize = 440;
const BASES: u64 = 16_000_000;

struct Data {
    /// Plain, then compact.
    packs: [(&'static str, Pack); 2],
    ip: Column,
}

static DATA: LazyLock<Data> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    simulate().unwrap()
});

fn simulate() -> Result<Data> {
    let dir = TempDir::new().unwrap();
    let [plain, compact, reads] = ["plain.cpk", "compact.cpk", "ip.bed"].map(|name| dir.path().join(name));
    let study = Study::new(Design { bases: BASES, controls: CONTROLS, ..Design::default() })?;
    study.write_pack(&plain, false, &())?;
    let plain = Pack::open(plain)?;
    Writer::join(&compact, &plain.columns(), Layout { compact: true, ..Layout::default() }, &())?;

    let mut staging = Staging::default();
    study.write_ip(&mut staging, &reads, ReadFormat::Bed, &())?;
    staging.commit()?;
    let ip =
        Reads::load(&[reads], plain.grid(), &ReadOptions::default(), &())?.bin(ColumnInfo::sample("ip"))?;
    Ok(Data { packs: [("plain", plain), ("compact", Pack::open(compact)?)], ip })
}

fn cells(columns: &[Column]) -> Throughput {
    Throughput::Elements((2 * columns.len() * columns[0].grid().bins()) as u64)
}

fn decoder(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("decode");
    let mut by_depth = DATA.packs[0].1.columns();
    by_depth.sort_by_key(|column| column.info().total());
    for (depth, index) in [("thin", 0), ("median", CONTROLS / 2), ("deep", CONTROLS - 1)] {
        let column = &by_depth[index];
        group.throughput(cells(&by_depth[index..=index]));
        // Taking one cell of each tile decodes and expands all of them, without the iterator's own cost.
        group.bench_function(format!("{depth}/tiles"), |bencher| {
            let firsts = |strand| column.dense(strand).step_by(ctrlpack::pack::TILE_BINS);
            bencher.iter(|| Strand::BOTH.map(|strand| firsts(strand).map(Result::unwrap).sum::<u32>()));
        });
        group.bench_function(format!("{depth}/dense"), |bencher| {
            bencher.iter(|| Strand::BOTH.map(|strand| column.dense(strand).map(Result::unwrap).sum::<u32>()));
        });
        group.bench_function(format!("{depth}/non_zero"), |bencher| {
            bencher.iter(|| Strand::BOTH.map(|strand| column.non_zero(strand).map(Result::unwrap).max()));
        });
    }
}

fn ridge(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("ridge");
    for (form, pack) in &DATA.packs {
        let (controls, responses) = (pack.controls(), [Response::from(DATA.ip.clone())]);
        let fit = || background::fit(&controls, &responses, &()).unwrap();
        group.throughput(cells(&controls)).sample_size(20);
        // This includes reading YᵀY and solving, which do not grow with the genome.
        group.bench_function(format!("{form}/fit"), |bencher| bencher.iter(fit));
        let fits = fit();
        let predictor = Predictor::new(pack.grid(), &fits);
        group.bench_function(format!("{form}/predict"), |bencher| {
            bencher.iter(|| predictor.predict(0..pack.grid().bins()).unwrap());
        });
    }
}

fn gram(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("gram");
    let pack = &DATA.packs[0].1;
    let (stored, half): (_, Vec<_>) = (pack.gram().unwrap(), (0..CONTROLS).step_by(2).collect());
    group.bench_function("read", |bencher| bencher.iter(|| pack.gram().unwrap()));
    group.bench_function("subset", |bencher| bencher.iter(|| stored.subset(black_box(&half))));
    // Verifying decodes each chunk once and multiplies all pairs, which is most of its time.
    group.throughput(Throughput::Elements((CONTROLS * (CONTROLS + 1) * pack.grid().bins()) as u64));
    group.sample_size(10).bench_function("compute", |bencher| bencher.iter(|| pack.verify(&()).unwrap()));
}

fn queries(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("query");
    for (form, pack) in &DATA.packs {
        let (all, length) = (pack.columns(), pack.grid().contigs()[0].length);
        // A stride of over a tile, so that no query finds its chunks already checked.
        let regions = |width: u32| {
            let mut start = 0;
            move || {
                start = (start + 1_000_003) % (length - width);
                Region { contig: 0, start, end: start + width }
            }
        };
        for (name, width, columns) in
            [("1kb/one", 1000, &all[..1]), ("1kb/all", 1000, &all), ("1Mb/all", 1_000_000, &all)]
        {
            let mut query = Query::new(columns, Strands::Both).unwrap();
            group.bench_function(format!("{form}/{name}/bins"), |bencher| {
                bencher.iter_batched(
                    regions(width),
                    |region| query.region(region).unwrap(),
                    BatchSize::PerIteration,
                );
            });
            group.bench_function(format!("{form}/{name}/sums"), |bencher| {
                bencher.iter_batched(
                    regions(width),
                    |region| query.sums(region).unwrap(),
                    BatchSize::PerIteration,
                );
            });
        }
    }
}

criterion_group!(benches, decoder, ridge, gram, queries);
criterion_main!(benches);
