//! A table of loci, and the enrichment test that runs on it.

#![no_main]

use ctrlpack::enrichment::{LocusSource, Options, enrich};
use ctrlpack_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [loci, peaks, sets] =
        [bytes, b"chr1\t10\t90\nchr1\t700\t800\n", b"set\t\ta\tb\nother\t\tc\td\n"].map(file);
    let options = Options::new(peaks.path(), LocusSource::Table(loci.path().to_owned()), sets.path());
    let _ = enrich(&Options { set_sizes: 1..=10, ..options }, &());
});
