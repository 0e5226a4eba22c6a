//! What was written is what iterators, queries and YᵀY give back.

use ctrlpack::Result;
use ctrlpack::genome::{Region, Strand};
use ctrlpack::pack::{Batch, Column, Pack, Query, Role, Strands, TILE_BINS};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::model::{Model, grid, models, place, seeded};

/// The bins that overlap a region, found by walking every bin of the genome.
fn overlapping(model: &Model, region: Region) -> std::ops::Range<usize> {
    let (grid, mut spans) = (&model.grid, Vec::new());
    for (index, contig) in grid.contigs().iter().enumerate() {
        let starts = (grid.phase(index)..contig.length).step_by(grid.bin_size() as usize);
        spans.extend(starts.map(|start| (index, start, contig.length.min(start + grid.bin_size()))));
    }
    let overlaps = |&(contig, start, end): &(usize, u32, u32)| {
        contig == region.contig && start.max(region.start) < end.min(region.end)
    };
    spans.iter().position(overlaps).map_or(0..0, |first| first..spans.iter().rposition(overlaps).unwrap() + 1)
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn both_forms_verify_and_give_back_every_cell(model in models()) {
        let packs = [false, true].map(|compact| model.pack(compact));
        prop_assert_eq!(packs[0].digest(), packs[1].digest());
        for pack in packs {
            pack.verify(&())?;
            prop_assert_eq!(pack.grid(), &model.grid);
            for (index, column) in pack.columns().iter().enumerate() {
                prop_assert_eq!(column.id(), &model.columns[index].id);
                for (strand, cells) in Strand::BOTH.into_iter().zip(&model.cells[index]) {
                    prop_assert!(column.dense(strand).collect::<Result<Vec<_>>>()? == *cells);
                    let non_zero = cells.iter().copied().enumerate().filter(|&(_, cell)| cell > 0);
                    prop_assert!(column.non_zero(strand).map(Result::unwrap).eq(non_zero));
                    let total: u64 = cells.iter().map(|&cell| u64::from(cell)).sum();
                    prop_assert_eq!(column.info().totals[strand as usize], total);
                }
            }
        }
    }

    #[test]
    fn iterators_go_on_from_any_bin_that_they_seek(model in models(), compact: bool, seeks: [(Index, u8); 16]) {
        let (column, [cells, _]) = (&model.pack(compact).columns()[0], &model.cells[0]);
        let (mut dense, mut non_zero) = (column.dense(Strand::Forward), column.non_zero(Strand::Forward));
        for bin in seeks.map(|seek| place(seek, cells.len() + 1, TILE_BINS)).into_iter().chain([usize::MAX, 0]) {
            let expected = || cells.iter().copied().enumerate().skip(bin);
            dense.seek(bin);
            non_zero.seek(bin);
            prop_assert!(dense.by_ref().take(3).map(Result::unwrap).eq(expected().take(3).map(|(_, cell)| cell)));
            prop_assert_eq!(dense.nth(TILE_BINS).transpose()?, expected().nth(3 + TILE_BINS).map(|(_, cell)| cell));
            let expected = expected().filter(|&(_, cell)| cell > 0).take(3);
            prop_assert!(non_zero.by_ref().take(3).map(Result::unwrap).eq(expected));
        }
    }

    #[test]
    fn a_query_of_bins_gives_the_dense_values_of_any_columns_and_strands(
        model in models(),
        compact: bool,
        picks: [Index; 4],
        ends: [[(Index, u8); 2]; 6],
    ) {
        let (all, picks) = (model.pack(compact).columns(), picks.map(|pick| pick.index(model.columns.len())));
        let columns = picks.map(|pick| all[pick].clone());
        let strandless = columns.iter().any(|column| column.id().starts_with('u'));
        for strands in [&Strand::BOTH[..], &[Strand::Forward], &[Strand::Reverse]] {
            let query = Query::new(&columns, if let [one] = strands { Strands::Only(*one) } else { Strands::Both });
            prop_assert_eq!(query.is_err(), strandless && strands.len() == 1);
            let Ok(mut query) = query else { continue };
            for [a, b] in ends.map(|ends| ends.map(|end| place(end, model.grid.bins(), TILE_BINS))) {
                let bins = a.min(b)..a.max(b);
                let expected = picks.map(|pick| model.values(pick, strands, bins.clone())).concat();
                prop_assert!(query.bins(bins.clone())?.into_values() == expected, "{bins:?} {strands:?}");
            }
        }
    }

    #[test]
    fn regions_sums_and_coarser_bins_cover_the_bins_that_overlap(
        model in models(),
        compact: bool,
        regions: [(Index, [(Index, u8); 2]); 6],
        factor in prop::sample::select(vec![1, 2, 7, 1000, TILE_BINS, TILE_BINS + 1]),
    ) {
        let (columns, contigs) = (model.pack(compact).columns(), model.grid.contigs());
        let mut query = Query::new(&columns, Strands::Both)?;
        for (contig, ends) in regions.map(|(contig, ends)| (contig.index(contigs.len()), ends)) {
            let length = contigs[contig].length as usize;
            let [a, b] = ends.map(|end| place(end, length + 2, length) as u32);
            let region = Region { contig, start: a.min(b), end: a.max(b) };
            let (fine, coarse, sums) = (query.region(region)?, query.coarse(region, factor)?, query.sums(region)?);
            let bins = overlapping(&model, region);
            for (column, info) in model.columns.iter().enumerate() {
                let values = model.values(column, &Strand::BOTH, bins.clone());
                let reduce = |values: &[f64]| {
                    values.iter().sum::<f64>() / if info.role == Role::Track { values.len().max(1) } else { 1 } as f64
                };
                prop_assert!(fine.column(column) == values, "{region:?}");
                prop_assert!(values.chunks(factor).map(reduce).eq(coarse.column(column).iter().copied()));
                prop_assert_eq!(sums[column], reduce(&values));
            }
        }
    }

    #[test]
    fn a_batch_gives_the_rows_of_each_region_in_turn(
        model in models(),
        compact: bool,
        picks in prop::collection::vec(any::<Index>(), 1..20),
        regions in prop::collection::vec(any::<(Index, [(Index, u8); 2])>(), 0..5),
    ) {
        let (all, contigs) = (model.pack(compact).columns(), model.grid.contigs());
        let picks: Vec<usize> = picks.iter().map(|pick| pick.index(all.len())).collect();
        let columns: Vec<Column> = picks.iter().map(|&pick| all[pick].clone()).collect();
        let regions: Vec<Region> = regions.iter().map(|(contig, ends)| {
            let contig = contig.index(contigs.len());
            let [a, b] = ends.map(|end| place(end, contigs[contig].length as usize, TILE_BINS) as u32);
            Region { contig, start: a.min(b), end: a.max(b) }
        }).collect();
        let runs: Vec<_> = regions.iter().map(|&region| overlapping(&model, region)).collect();
        let batch = Batch::new(&columns, Strands::Both, &regions)?;
        let (found, sparse) = (batch.read::<f64>()?, batch.non_zero::<f64>()?);
        for (column, &pick) in picks.iter().enumerate() {
            let expected = runs.iter().flat_map(|bins| model.values(pick, &Strand::BOTH, bins.clone()));
            prop_assert!(found.iter().copied().skip(column).step_by(picks.len()).eq(expected.clone()));
            prop_assert!(sparse[column] == expected.enumerate().filter(|&(_, value)| value != 0.0).unzip());
        }
        if let Ok(counts) = batch.read::<u32>() {
            prop_assert!(counts.into_iter().map(f64::from).eq(found));
        }
    }

    #[test]
    fn the_stored_gram_and_its_subsets_equal_dense_products(model in models(), picks: [Index; 3]) {
        let (gram, controls) = (model.pack(false).gram()?, model.controls());
        model.assert_gram(&gram, &controls);
        let picks: Vec<usize> = picks.iter().take(controls.len()).map(|pick| pick.index(controls.len())).collect();
        model.assert_gram(&gram.subset(&picks), &picks.iter().map(|&pick| controls[pick]).collect::<Vec<_>>());
    }
}

#[test]
fn the_gram_of_more_controls_than_are_multiplied_at_once_equals_the_dense_one() -> Result<()> {
    let model = Model::new(grid(1, &[(301, 0)])?, &"c".repeat(101), 1);
    assert!(model.cells.iter().any(|[cells, _]| cells[0] > 0));
    model.assert_gram(&model.pack(false).gram()?, &model.controls());
    Ok(())
}

#[test]
fn a_request_off_the_grid_is_an_error() -> Result<()> {
    let columns = Model::new(grid(100, &[(1000, 0)])?, "cc", 1).pack(false).columns();
    let mut query = Query::new(&columns, Strands::Both)?;
    assert!(query.bins(0..11).is_err() && query.bins(0..usize::MAX).is_err());
    assert!(query.read_into(0..usize::MAX, &mut [], |value| value).is_err());
    assert!(query.read_into(0..10, &mut [0.0; 19], |value| value).is_err());
    assert!(query.region(Region { contig: 1, start: 0, end: 1 }).is_err());
    assert!(query.coarse(Region { contig: 0, start: 0, end: 1 }, 0).is_err());
    Ok(())
}

#[test]
fn threads_share_one_mapped_pack_even_after_it_is_replaced() -> Result<()> {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Pack, Column)>();

    let (file, grid) = (tempfile::NamedTempFile::new().unwrap(), grid(1, &[(50_000, 0)])?);
    let model = Model::new(grid.clone(), "ccccstu", 1);
    model.write(file.path(), true)?;
    let pack = Pack::open(file.path())?;
    Model::new(grid, "c", 2).write(file.path(), false)?;
    std::thread::scope(|scope| {
        for (index, [cells, _]) in model.cells.iter().enumerate() {
            let pack = &pack;
            scope.spawn(move || {
                assert!(
                    pack.columns()[index]
                        .dense(Strand::Forward)
                        .map(Result::unwrap)
                        .eq(cells.iter().copied())
                );
            });
        }
    });
    Ok(())
}
