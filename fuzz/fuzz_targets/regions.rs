//! Regions, as BED and as on the command line, and BED files of sites or of values.

#![no_main]

use ctrlpack::genome::Region;
use ctrlpack::io::bed::read_regions;
use ctrlpack::io::sites;
use ctrlpack_fuzz::{file, grid};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (file, grid) = (file(bytes), grid());
    let listed = read_regions(file.path(), grid.contigs()).map(|found| found.regions);
    let typed = Region::parse(&String::from_utf8_lossy(bytes), grid.contigs());
    for region in listed.into_iter().flatten().chain(typed) {
        assert!(region.start <= region.end && region.end <= grid.contigs()[region.contig].length);
    }
    let _ = sites::read(file.path(), grid.contigs());
    let _ = sites::read_values(file.path(), grid.contigs());
});
