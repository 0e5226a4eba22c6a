//! The writer's bytes depend on the counts alone.

use ctrlpack::Result;
use ctrlpack::genome::Strand;
use ctrlpack::pack::{Column, ColumnInfo, Layout, MAX_COLUMNS, MAX_CONTROLS, TILE_BINS, Writer};
use proptest::prelude::*;

use crate::model::{Model, grid, models, seeded, written};

#[test]
fn one_two_and_seven_threads_write_the_same_bytes() -> Result<()> {
    // Enough columns that one thread needs several batches for these tiles.
    let mut model = Model::new(grid(1, &[(12 * TILE_BINS as u32 + 5, 0)])?, "cccccccstu", 3);
    model.columns.extend((0..1000).map(|index| ColumnInfo::sample(format!("empty{index}"))));
    for compact in [false, true] {
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| model.bytes(compact))
        });
        assert!(one == two && one == seven, "compact: {compact}");
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn columns_joined_from_packs_and_from_memory_give_the_bytes_of_a_pack_written_at_once(
        model in models(),
        origins in prop::array::uniform10(0..3usize),
        compact: bool,
    ) {
        let packs = [false, true].map(|compact| model.pack(compact).columns());
        let column = |index: usize| match packs.get(origins[index]) {
            Some(columns) => Ok(columns[index].clone()),
            None => Column::from_fn(&model.grid, model.columns[index].clone(), |strand, bins, cells| {
                cells.copy_from_slice(&model.cells[index][strand as usize][bins]);
            }),
        };
        let columns = (0..model.columns.len()).map(column).collect::<Result<Vec<_>>>()?;
        let layout = Layout { compact, ..Layout::default() };
        prop_assert!(written(|path| Writer::join(path, &columns, layout, &())) == model.bytes(compact));
    }
}

#[test]
fn the_digest_changes_with_any_cell_but_not_with_a_name() -> Result<()> {
    let mut model = Model::new(grid(1, &[(TILE_BINS as u32 + 9, 0)])?, "ct", 1);
    let mut digests = vec![model.pack(false).digest()];
    model.columns[0].id = "renamed".to_owned();
    assert_eq!(model.pack(false).digest(), digests[0]);
    for (column, strand) in [(0, 0), (0, 1), (1, 0)] {
        for (bin, bit) in [(0, 0), (0, 31), (TILE_BINS - 1, 4), (TILE_BINS + 8, 0)] {
            model.cells[column][strand][bin] ^= 1 << bit;
            let digest = model.pack(false).digest();
            assert!(!digests.contains(&digest));
            digests.push(digest);
        }
    }
    Ok(())
}

#[test]
fn a_refused_pack_leaves_no_file() -> Result<()> {
    let (dir, grid) = (tempfile::tempdir().unwrap(), grid(1, &[(3, 0)])?);
    let create = |columns| Writer::create(dir.path().join("a.cpk"), &grid, columns, Layout::default());
    let many =
        |count: usize, info: fn(String) -> ColumnInfo| (0..count).map(|i| info(i.to_string())).collect();
    assert!(create(Vec::new()).is_err());
    assert!(create(many(MAX_CONTROLS + 1, ColumnInfo::control)).is_err());
    assert!(create(many(MAX_COLUMNS + 1, ColumnInfo::sample)).is_err());
    for (column, strand, cells) in [(1, Strand::Forward, 3), (0, Strand::Forward, 2), (0, Strand::Reverse, 3)]
    {
        let mut writer = create(vec![ColumnInfo::track("gc", 1.0)])?;
        assert!(writer.write_tiles(1, |tile| tile.set(column, strand, &vec![1; cells])).is_err());
    }
    assert_eq!(std::fs::read_dir(dir.path()).unwrap().count(), 0);
    Ok(())
}
