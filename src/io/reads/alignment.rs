//! Which alignments count as a read, by their flags.

use super::collect::Read;
use crate::genome::{Position, Strand};
use crate::pack::ReadTotals;

const PAIRED: u32 = 0x1;
const UNMAPPED: u32 = 0x4;
const MATE_UNMAPPED: u32 = 0x8;
const REVERSE: u32 = 0x10;
const FIRST: u32 = 0x40;
const LAST: u32 = 0x80;
const SECONDARY: u32 = 0x100;
const QC_FAILED: u32 = 0x200;
const DUPLICATE: u32 = 0x400;
const SUPPLEMENTARY: u32 = 0x800;

/// The fields of a BAM, CRAM or SAM record that place it. Contigs and positions are −1 where there are none.
#[derive(Clone, Copy)]
pub struct Alignment {
    pub contig: i32,
    pub start: i64,
    pub end: i64,
    pub mapq: u8,
    /// Wider than in the file, since reading 32 bits that were written as 16 stalls the processor.
    pub flags: u32,
    pub mate_contig: i32,
    pub mate_start: i64,
    pub template_length: i64,
}

impl Alignment {
    /// Its contig, of the header's `contigs`, and its read; or else `None`, with the cause added to `totals`.
    #[inline(always)]
    pub fn read(
        mut self,
        contigs: usize,
        ignore_flags: bool,
        totals: &mut ReadTotals,
    ) -> Option<(usize, Read)> {
        self.flags &= if ignore_flags { REVERSE } else { u32::MAX };
        let place = usize::try_from(self.contig)
            .ok()
            .filter(|&contig| contig < contigs)
            .zip(Position::try_from(self.start).ok());
        let cause = match place.filter(|_| !self.has(UNMAPPED)) {
            None => &mut totals.unmapped,
            Some(_) if self.has(SECONDARY | SUPPLEMENTARY) => &mut totals.secondary,
            Some(_) if self.has(QC_FAILED) => &mut totals.qc_failed,
            Some(_) if self.has_mapped_mate() && !self.has(FIRST) => &mut totals.second_mates,
            Some((contig, start)) => {
                let (end, strand) = (
                    self.end.try_into().unwrap_or(Position::MAX),
                    Strand::BOTH[usize::from(self.has(REVERSE))],
                );
                let (fragment, flagged_duplicate) = (self.fragment_length(), self.has(DUPLICATE));
                return Some((
                    contig,
                    Read { start, end, strand, fragment, mapq: self.mapq, flagged_duplicate },
                ));
            }
        };
        *cause += 1;
        None
    }

    fn has(&self, any_of: u32) -> bool {
        self.flags & any_of != 0
    }

    /// A record that is flagged as neither first nor last has no mate to stand for it.
    fn has_mapped_mate(&self) -> bool {
        self.has(PAIRED) && !self.has(MATE_UNMAPPED) && self.has(FIRST | LAST)
    }

    /// The template length or, where that is left at 0, what the position of an equally long mate implies.
    #[inline]
    fn fragment_length(&self) -> u64 {
        match self.template_length {
            _ if !self.has_mapped_mate() || self.mate_contig != self.contig => 0,
            0 if self.has(REVERSE) => self.end.saturating_sub(self.mate_start).try_into().unwrap_or(0),
            0 => self.mate_start.saturating_add(self.end - 2 * self.start).try_into().unwrap_or(0),
            stated => stated.unsigned_abs(),
        }
    }
}
