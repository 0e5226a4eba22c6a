//! Tables, and the manifests and sample sheets that are made of them.

#![no_main]

use ctrlpack::io::table::Table;
use ctrlpack::io::{manifest, sample_sheet};
use ctrlpack_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = file(bytes);
    if let Ok(table) = Table::read(file.path(), &["path"]) {
        assert!(table.rows.iter().all(|row| row.cells.len() == table.header.len()));
    }
    let _ = manifest::read(file.path());
    let _ = sample_sheet::read(file.path());
});
