//! chipenrich's ways of drawing a locus around a gene.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::{Piece, Site};
use crate::genome::{Contigs, Position, Region, Strand};
use crate::io::annotation::Transcript;

/// What a gene owns. It parses from chipenrich's names, such as `nearest_tss` and `5kb_outside`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// The bases nearer to one of its start sites than to any other gene's.
    NearestTss,
    /// The bases nearer to either end of one of its transcripts than to any other gene's.
    NearestGene,
    /// The part of `NearestTss` within this many kilobases of the site.
    Within(u16),
    /// The rest of `NearestTss`.
    Outside(u16),
    /// The upstream side of `Outside`.
    Upstream(u16),
    /// The exons of its transcripts.
    Exon,
    /// The introns of its transcripts.
    Intron,
}

impl Definition {
    /// Shares each contig among its `sites`, which are in order, and gives each the part that it owns.
    pub(super) fn around_sites(self, sites: &[Site], contigs: &Contigs) -> Vec<Piece> {
        let groups: Vec<_> =
            sites.chunk_by(|a, b| (a.contig, a.position) == (b.contig, b.position)).collect();
        let (mut pieces, mut taken) = (Vec::new(), HashSet::new());
        for (index, group) in groups.iter().enumerate() {
            let Site { contig, position, .. } = group[0];
            // The border with the neighbouring site, or failing one with the contig's `edge` base.
            let border = |neighbour: usize, edge: Position| {
                let site = groups.get(neighbour).map(|group| group[0]).filter(|site| site.contig == contig);
                site.map_or(edge, |site| site.position).midpoint(position) + 1
            };
            let share = border(index.wrapping_sub(1), 0)..border(index + 1, contigs[contig].length - 1);
            for site in *group {
                for Range { start, end } in self.parts(site, &share) {
                    let region = Region { contig, start, end };
                    if region.width() > 1 && taken.insert(region) {
                        pieces.push(Piece { region, gene: site.gene });
                    }
                }
            }
        }
        pieces
    }

    fn parts(self, site: &Site, share: &Range<Position>) -> [Range<Position>; 2] {
        let (Self::Within(kb) | Self::Outside(kb) | Self::Upstream(kb)) = self else {
            return [share.clone(), 0..0];
        };
        let reach = Position::from(kb) * 1000;
        let start = site.position.saturating_sub(reach).max(share.start);
        let end = site.position.saturating_add(reach).min(share.end);
        // Each side keeps the window's edge base, as in chipenrich's tables.
        let (left, right) = (share.start..start.saturating_add(1), end - 1..share.end);
        match (self, site.strand) {
            (Self::Within(_), _) => [start..end, 0..0],
            (Self::Upstream(_), Strand::Forward) => [left, 0..0],
            (Self::Upstream(_), Strand::Reverse) => [right, 0..0],
            _ => [left, right],
        }
    }

    /// A transcript's exons or introns; `None` if loci are drawn around sites instead.
    pub(super) fn inside(self, transcript: &Transcript) -> Option<Vec<Range<Position>>> {
        match self {
            Self::Exon => Some(transcript.exons.clone()),
            Self::Intron => {
                Some(transcript.exons.windows(2).map(|pair| pair[0].end..pair[1].start).collect())
            }
            _ => None,
        }
    }
}

impl FromStr for Definition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let kb = text.split_once("kb").and_then(|(digits, _)| digits.parse().ok()).unwrap_or(1).max(1);
        let windows = [Self::Within, Self::Outside, Self::Upstream].map(|window| window(kb));
        let mut all =
            [Self::NearestTss, Self::NearestGene, Self::Exon, Self::Intron].into_iter().chain(windows);
        all.find(|definition| definition.to_string() == text).ok_or_else(|| {
            "expected nearest_tss, nearest_gene, exon, intron, or Nkb, Nkb_outside or Nkb_outside_upstream \
             with a whole N such as 5"
                .into()
        })
    }
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NearestTss => f.write_str("nearest_tss"),
            Self::NearestGene => f.write_str("nearest_gene"),
            Self::Within(kb) => write!(f, "{kb}kb"),
            Self::Outside(kb) => write!(f, "{kb}kb_outside"),
            Self::Upstream(kb) => write!(f, "{kb}kb_outside_upstream"),
            Self::Exon => f.write_str("exon"),
            Self::Intron => f.write_str("intron"),
        }
    }
}
