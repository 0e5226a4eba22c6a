//! A damaged pack never verifies, and never gives a wrong answer.

use ctrlpack::Result;
use ctrlpack::genome::Strand;
use ctrlpack::pack::{Pack, Query, Strands, TILE_BINS};

use crate::model::{Model, grid};

const SHORT_TILE: usize = 21;

/// Three tiles: a thin one, an empty one, and a short one with chunks of many shapes. Two zstd groups a tile.
fn small_model() -> Model {
    let shapes = Model::new(grid(1, &[(SHORT_TILE as u32, 0)]).unwrap(), "ccsctuccs", 1);
    assert!(shapes.cells.iter().any(|[cells, _]| cells[0] > 0));
    let lengthen = |short: Vec<u32>| {
        let mut cells = vec![0; 2 * TILE_BINS];
        cells[TILE_BINS - 1] = short[0];
        [cells, short].concat()
    };
    Model {
        grid: grid(10, &[(100_003, 3), ((2 * TILE_BINS + SHORT_TILE - 10_000) as u32 * 10, 0)]).unwrap(),
        cells: shapes.cells.into_iter().map(|strands| strands.map(lengthen)).collect(),
        ..shapes
    }
}

/// Panics on a wrong answer, and returns how many right ones the damaged bytes still gave.
fn right_answers(model: &Model, sound: &Pack, bytes: Vec<u8>, damage: &str) -> Result<usize> {
    let Ok(pack) = Pack::from_bytes(bytes) else { return Ok(0) };
    assert!(pack.verify(&()).is_err(), "{damage}");
    assert!(pack.grid() == sound.grid() && pack.provenance() == sound.provenance(), "{damage}");
    if let Ok(gram) = pack.gram() {
        assert_eq!(gram, sound.gram()?, "{damage}");
    }
    let mut right = 0;
    for (index, (column, original)) in pack.columns().into_iter().zip(sound.columns()).enumerate() {
        assert_eq!(column.info(), original.info(), "{damage}");
        for (strand, cells) in Strand::BOTH.into_iter().zip(&model.cells[index]) {
            let expected = cells.iter().copied().enumerate().filter(|&(_, cell)| cell > 0);
            let (found, errors): (Vec<_>, Vec<_>) = column.non_zero(strand).partition(Result::is_ok);
            let wanted = if errors.is_empty() { usize::MAX } else { found.len() };
            assert!(errors.len() <= 1 && found.into_iter().flatten().eq(expected.take(wanted)), "{damage}");
        }
        let columns = [column];
        // One query for all, because a failure must not spoil what it reads next.
        let mut query = Query::new(&columns, Strands::Both)?;
        let last = 2 * TILE_BINS..2 * TILE_BINS + SHORT_TILE;
        for bins in [last.clone(), TILE_BINS - 2..TILE_BINS + 2, last.start + 3..last.end - 3] {
            if let Ok(found) = query.bins(bins.clone()) {
                assert_eq!(found.column(0), model.values(index, &Strand::BOTH, bins), "{damage}");
                right += 1;
            }
        }
    }
    Ok(right)
}

/// Applies `damage` at each byte of both forms, and returns the right answers that remained.
fn at_every_byte(damage: impl Fn(&mut Vec<u8>, usize)) -> Result<usize> {
    let (model, mut right) = (small_model(), 0);
    for compact in [false, true] {
        let bytes = model.bytes(compact);
        let sound = Pack::from_bytes(bytes.clone())?;
        sound.verify(&())?;
        for at in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damage(&mut damaged, at);
            if damaged != bytes {
                right += right_answers(&model, &sound, damaged, &format!("compact: {compact}, byte {at}"))?;
            }
        }
    }
    Ok(right)
}

#[test]
fn flipping_any_byte_is_found_and_spares_other_chunks() -> Result<()> {
    assert!(at_every_byte(|bytes, at| bytes[at] ^= 0xff)? > 0);
    Ok(())
}

#[test]
fn flipping_one_bit_of_any_byte_is_found() -> Result<()> {
    assert!(at_every_byte(|bytes, at| bytes[at] ^= 1 << (at % 7))? > 0);
    Ok(())
}

#[test]
fn a_stretch_of_zeros_from_any_byte_is_found() -> Result<()> {
    assert!(at_every_byte(|bytes, at| bytes[at..].iter_mut().take(200).for_each(|byte| *byte = 0))? > 0);
    Ok(())
}

#[test]
fn a_pack_that_is_cut_or_lacks_a_byte_anywhere_gives_no_answer() -> Result<()> {
    assert_eq!(at_every_byte(Vec::truncate)?, 0);
    assert_eq!(at_every_byte(|bytes, at| _ = bytes.remove(at))?, 0);
    Ok(())
}
