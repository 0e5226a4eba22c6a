//! Contigs, regions, and the grid of bins laid over them.

mod contigs;
mod grid;
mod region;

pub use contigs::{Contig, Contigs, MAX_CONTIGS};
#[cfg(feature = "analysis")]
pub(crate) use contigs::{canonical_name, is_mitochondrion};
pub use grid::{Anchor, Grid, MAX_BINS};
pub use region::Region;

/// A 0-based base within a contig.
pub type Position = u32;

/// An index along a grid's bin axis, which runs through all its contigs in order.
pub type Bin = usize;

/// The strand that a read maps to. As a `usize` it indexes `[forward, reverse]` pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strand {
    /// The `+` strand.
    Forward,
    /// The `-` strand.
    Reverse,
}

impl Strand {
    /// Forward, then reverse.
    pub const BOTH: [Self; 2] = [Self::Forward, Self::Reverse];

    /// `"forward"` or `"reverse"`.
    pub fn name(self) -> &'static str {
        ["forward", "reverse"][self as usize]
    }
}
