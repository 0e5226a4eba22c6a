//! A whole pack, with its checksums made valid.

#![no_main]

use ctrlpack_fuzz::pack;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    pack::seal(&mut bytes);
    pack::read(bytes, 3..8200);
});
