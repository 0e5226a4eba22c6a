//! Counting G and C.

use super::Format;
use super::bins::Bins;
use crate::error::{Error, Result};
use crate::io::genome;
use crate::io::input::Input;

pub fn read(input: &Input, bins: &mut Bins<'_>) -> Result<Format> {
    let refuse = |problem: String| Error::input(input.name(), problem);
    let mut seen = vec![false; bins.grid.contigs().len()];
    genome::for_each_sequence(input, |own, bases| {
        let Some(contig) = bins.contig(&own.name, Some(own.length)).map_err(refuse)? else {
            bins.skipped += 1;
            return Ok(());
        };
        if std::mem::replace(&mut seen[contig], true) {
            return Err(refuse(format!("contig {} appears twice", own.name)));
        }
        bins.kept += 1;
        let grid = bins.grid;
        let binned = bases.get(grid.phase(contig) as usize..).unwrap_or_default();
        let whole = grid.contig_bins(contig);
        for (sum, bases) in bins.sums[whole].iter_mut().zip(binned.chunks(grid.bin_size() as usize)) {
            let is_gc = |base: &u8| u32::from(matches!(base.to_ascii_uppercase(), b'G' | b'C'));
            *sum = bases.iter().map(is_gc).sum::<u32>().into();
        }
        Ok(())
    })?;
    Ok(Format::Fasta)
}
