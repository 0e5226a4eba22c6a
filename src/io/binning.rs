//! Binning many read files, a few at a time.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::manifest::Entry;
use super::reads::{ReadOptions, Reads};
use crate::error::{Error, Result};
use crate::genome::Grid;
use crate::pack::Column;
use crate::pack::scan::Spill;
use crate::progress::Progress;

/// Files that are loaded at once. Each holds its reads in memory, and further threads decompress.
const MAX_FILES_AT_ONCE: usize = 4;

/// Bins each entry, for [`Writer::join`](crate::pack::Writer::join) to write to `output`.
///
/// The columns wait in a nameless file beside `output`, so memory does not grow with their number.
pub fn bin_for_pack(
    entries: &[Entry],
    grid: &Arc<Grid>,
    options: &ReadOptions,
    output: &Path,
    progress: &dyn Progress,
) -> Result<Vec<Column>> {
    let spill = Spill::beside(output)?;
    progress.begin("Binning", entries.len() as u64);
    for_each_file(entries, options, |Entry { path, info }, options| {
        let column = Reads::load(&[path], grid, options, &())?.bin(info.clone())?.spill(&spill);
        progress.advance(1);
        column
    })
}

/// Runs `work` on a few items at a time, and stops at the first error.
pub(crate) fn for_each_file<T: Sync, R: Send>(
    items: &[T],
    options: &ReadOptions,
    work: impl Fn(&T, &ReadOptions) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let workers = rayon::current_num_threads().min(MAX_FILES_AT_ONCE).min(items.len()).max(1);
    let options = ReadOptions { threads: rayon::current_num_threads().div_ceil(workers), ..options.clone() };
    let next = AtomicUsize::new(0);
    let worker = |_| {
        let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < items.len());
        let stop_all = |_: &Error| next.store(items.len(), Ordering::Relaxed);
        std::iter::from_fn(take)
            .map(|index| (index, work(&items[index], &options).inspect_err(stop_all)))
            .collect::<Vec<_>>()
    };
    let mut results: Vec<_> = (0..workers).into_par_iter().flat_map_iter(worker).collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
