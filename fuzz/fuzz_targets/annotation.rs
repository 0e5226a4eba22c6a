//! Genes, from GTF, GFF3 or BED.

#![no_main]

use ctrlpack::io::annotation;
use ctrlpack_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for gene in annotation::read(file(bytes).path()).unwrap_or_default() {
        assert!(gene.start_sites().all(|site| gene.span().contains(&site)));
    }
});
