//! Contig lengths, from a sizes file or FASTA.

#![no_main]

use ctrlpack::genome::Grid;
use ctrlpack::io::genome::read_contigs;
use ctrlpack_fuzz::{file, is_for_htslib};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = file(bytes);
    if !is_for_htslib(&file) {
        let _ = read_contigs(file.path()).and_then(|contigs| Grid::new(contigs, 100));
    }
});
