//! Peak files, with a column of values and without one.

#![no_main]

use ctrlpack::io::peak_file::{PeakFile, SIGNAL_COLUMN};
use ctrlpack_fuzz::{file, grid};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (file, grid) = (file(bytes), grid());
    for peaks in
        [None, Some(SIGNAL_COLUMN)].into_iter().flat_map(|column| PeakFile::read(file.path(), column))
    {
        assert!(peaks.regions(grid.contigs()).flatten().all(|region| region.start <= region.end));
    }
});
