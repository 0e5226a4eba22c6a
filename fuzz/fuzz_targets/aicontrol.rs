//! AIControl's matrices, raw or in an archive.

#![no_main]

use ctrlpack::io::aicontrol::{Panel, Rows, import};
use ctrlpack::pack::{Layout, Pack};
use ctrlpack_fuzz::{file, grid};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (matrix, output) = (file(bytes), file(b""));
    let panel = Panel { matrices: [matrix.path(); 2], metadata: None, allow_short: true };
    let rows = Rows::new(Some(grid().contigs().clone())).unwrap();
    if import(panel, &rows, output.path(), Layout::default(), &()).is_ok() {
        Pack::open(output.path()).and_then(|pack| pack.verify(&())).unwrap();
    }
});
