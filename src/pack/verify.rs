//! Checking all of a pack.

use std::convert::Infallible;

use rayon::prelude::*;

use super::gram::GramSums;
use super::pool::Pool;
use super::summary::{ColumnSummary, Summariser};
use super::tile::TileReader;
use super::{Pack, tile_bins, tile_count};
use crate::error::Result;
use crate::progress::Progress;

/// Tiles whose summaries are held at once.
const BATCH_TILES: usize = 64;

impl Pack {
    /// Checks every checksum, decodes every chunk, and recomputes the totals, the digests and YᵀY.
    pub fn verify(&self, progress: &dyn Progress) -> Result<()> {
        let store = &*self.0;
        for section in &store.sections {
            store.bytes.section(&store.sections, section.tag, |_| Ok::<_, Infallible>(()))?;
        }
        let stored = self.gram()?;
        let (slots, groups) = (2 * store.columns.len(), vec![None; stored.size() - 1]);
        let workers = Pool::new(|| {
            (TileReader::new(store, (0..slots).collect(), 0), Summariser::new(&store.columns, Some(&groups)))
        });
        let summarise = |tile: usize| {
            progress.advance(1);
            workers.with(|(reader, summariser)| {
                reader.load(tile)?;
                let chunks = (0..slots)
                    .map(|slot| reader.chunk(slot).map(<[u8]>::to_vec))
                    .collect::<Result<Vec<_>>>()?;
                summariser
                    .add(tile_bins(&store.grid, tile).len(), &chunks)
                    .map_err(|(slot, fault)| reader.damaged(Some(slot), fault))
            })
        };

        let tiles = tile_count(&store.grid);
        progress.begin("Verifying", tiles as u64);
        let mut columns = vec![ColumnSummary::default(); store.columns.len()];
        for first in (0..tiles).step_by(BATCH_TILES) {
            let batch: Vec<_> =
                (first..tiles.min(first + BATCH_TILES)).into_par_iter().map(summarise).collect();
            for (tile, summaries) in (first..).zip(batch) {
                columns
                    .iter_mut()
                    .zip(summaries?.chunks(2))
                    .for_each(|(column, chunks)| column.add(tile, chunks));
            }
        }
        for (found, info) in columns.into_iter().zip(&store.columns) {
            if found.finish() != (info.totals, info.digest) {
                return Err(store.bytes.damaged(
                    format_args!("column {}", info.id),
                    "its totals or its digest are not those of its counts",
                ));
            }
        }
        let parts = workers.into_states().into_iter().filter_map(|(_, summariser)| summariser.gram);
        if GramSums::join(groups.len(), parts) != stored {
            return Err(store.bytes.damaged("section GRAM", "it is not the product of the counts"));
        }
        Ok(())
    }
}
