//! Reads as BED, tagAlign or BEDPE, with a genome and without one.

#![no_main]

use ctrlpack::io::reads::{ReadOptions, Reads};
use ctrlpack::pack::ColumnInfo;
use ctrlpack_fuzz::{file, grid, is_for_htslib};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (file, options) = (file(bytes), ReadOptions::default());
    if is_for_htslib(&file) {
        return;
    }
    let _ = Reads::load_without_grid(&[&[file.path()]], 100, &options, &());
    if let Ok(reads) = Reads::load(&[file.path()], &grid(), &options, &()) {
        assert_eq!(reads.bin(ColumnInfo::sample("a")).unwrap().info().total(), reads.totals().kept);
    }
});
