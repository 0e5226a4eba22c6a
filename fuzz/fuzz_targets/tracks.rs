//! GC content, signal tracks and ready-made counts.

#![no_main]

use ctrlpack::io::tracks::{Kind, Source};
use ctrlpack_fuzz::{file, grid};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (file, grid) = (file(bytes), grid());
    for kind in [Kind::Gc, Kind::Track, Kind::Counts] {
        let _ = Source { id: "a".to_owned(), path: file.path().to_owned(), kind }.load(&grid);
    }
});
