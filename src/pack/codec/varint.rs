//! Unsigned LEB128: seven bits a byte, low bits first, and the top bit set on all but the last byte.

/// Appends `value`.
#[inline]
pub fn write(mut value: u128, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// The bytes that [`write`] takes.
#[inline]
pub fn size(value: u32) -> u32 {
    1 + [7, 14, 21, 28].into_iter().map(|bits| u32::from(value >> bits != 0)).sum::<u32>()
}

/// Takes a number of at most `MAX_BYTES` bytes, which is at most 18, from the front of `bytes`.
#[inline(always)]
pub fn read<const MAX_BYTES: usize>(bytes: &mut &[u8]) -> Option<u128> {
    let mut value = 0;
    for index in 0..MAX_BYTES {
        let &byte = bytes.split_off_first()?;
        value |= u128::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}
