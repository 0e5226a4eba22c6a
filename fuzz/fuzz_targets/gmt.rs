//! Gene sets.

#![no_main]

use ctrlpack::io::gmt;
use ctrlpack_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(found) = gmt::read(file(bytes).path()) {
        assert!(found.sets.iter().flat_map(|set| &set.members).all(|&member| member < found.genes.len()));
    }
});
