//! A stretch of one contig.

use super::{Contigs, Position};
use crate::error::{Error, Result};

/// A stretch of one contig, 0-based and half-open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region {
    /// The contig's index among its genome's [`Contigs`].
    pub contig: usize,
    /// The first base.
    pub start: Position,
    /// One past the last base.
    pub end: Position,
}

impl Region {
    /// All of one contig.
    pub fn whole(contigs: &Contigs, contig: usize) -> Self {
        Self { contig, start: 0, end: contigs[contig].length }
    }

    /// Bases `start..end` of a named contig: 0-based and half-open, as in BED.
    ///
    /// An end past the contig's is cut back to it.
    pub fn named(contigs: &Contigs, name: &str, start: i64, end: i64) -> Result<Self> {
        let contig = contigs.require(name)?;
        let length = i64::from(contigs[contig].length);
        let problem = if start < 0 {
            "starts before base 0".to_owned()
        } else if end < start {
            "ends before it starts".to_owned()
        } else if start >= length {
            format!("starts past the end of {name}, which has {length} bases")
        } else {
            return Ok(Self { contig, start: start as Position, end: end.min(length) as Position });
        };
        Err(Error::request(format!("region ({name}, {start}, {end}) {problem}")))
    }

    /// Parses a contig's name, `NAME:START` or `NAME:START-END`: 1-based and closed, as in samtools.
    ///
    /// An end past the contig's is cut back to it. Text that is a contig's whole name is that contig, even
    /// if it holds a colon.
    ///
    /// ```
    /// use ctrlpack::genome::{Contig, Contigs, Region};
    ///
    /// let contigs = Contigs::new(vec![Contig::new("chr1", 5000)])?;
    /// let region = Region::parse("chr1:1,001-2,000", &contigs)?;
    /// assert_eq!((region.start, region.end), (1000, 2000));
    /// # Ok::<(), ctrlpack::Error>(())
    /// ```
    pub fn parse(text: &str, contigs: &Contigs) -> Result<Self> {
        let text = text.trim();
        let (None, Some((name, span))) = (contigs.find(text), text.rsplit_once(':')) else {
            return Ok(Self::whole(contigs, contigs.require(text)?));
        };
        let contig = contigs.require(name)?;
        let length = contigs[contig].length;
        let refuse = |problem: &str| Error::request(format!("region \"{text}\" {problem}"));
        let number = |digits: &str| {
            digits.trim().replace(',', "").parse::<u64>().map_err(|_| refuse("is not like chr1:1,001-2,000"))
        };
        let (first, last) = span.split_once('-').unwrap_or((span, ""));
        let first = number(first)?;
        let last = if last.is_empty() { u64::MAX } else { number(last)? };
        if first == 0 {
            Err(refuse("starts at 0, but regions are 1-based"))
        } else if first > last {
            Err(refuse("ends before it starts"))
        } else if first > u64::from(length) {
            Err(refuse(&format!("starts past the end of {name}, which has {length} bases")))
        } else {
            Ok(Self { contig, start: (first - 1) as Position, end: last.min(u64::from(length)) as Position })
        }
    }

    /// The number of bases.
    pub fn width(&self) -> Position {
        self.end.saturating_sub(self.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::genome::Contig;

    #[test]
    fn names_are_opaque_and_bad_spans_are_refused() {
        let contigs = Contigs::new(vec![Contig::new("chr1", 500), Contig::new("HLA-A*01:01", 90)]).unwrap();
        let parse = |text| Region::parse(text, &contigs).map(|r| (r.contig, r.start, r.end)).ok();
        assert_eq!(parse("HLA-A*01:01"), Some((1, 0, 90)));
        assert_eq!(parse("HLA-A*01:01:5-6"), Some((1, 4, 6)));
        assert_eq!(parse("1:401-99999999999"), Some((0, 400, 500)));
        assert_eq!(parse("chr1:401"), Some((0, 400, 500)));
        for bad in ["chr1:0-5", "chr1:9-8", "chr1:501-600", "chr1:x", "chr9"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }
}
