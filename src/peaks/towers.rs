//! Stacks of reads on nearly the same bases.
//!
//! Such a tower is made by PCR, or by mapping to a repeat that the assembly has once. Fragments that are
//! sheared around a site spread their reads.

use super::ends::{Base, Ends, Window};
use super::footprint::Footprint;
use super::library::Library;

/// A tower is over this share of a window's reads, starting within this many bases.
const SHARE: f64 = 0.7;
const WIDTH: Base = 30;
/// Where a true site can put more than this share there, as in ChIP-exo, towers cannot be told.
const MAX_USUAL_SHARE: f64 = 0.45;

#[derive(Clone, Copy)]
pub struct Towers {
    /// The largest share of a true site's reads that start so close together.
    usual_share: f64,
    read: Base,
}

impl Towers {
    pub fn new(footprint: &Footprint, library: &Library) -> Option<Self> {
        let density =
            |distance: Base| footprint.density.get(usize::try_from(distance - footprint.first).ok()?);
        let mass = |from: Base| (from..from + WIDTH).filter_map(density).sum::<f64>();
        // Forward reads at one distance lie on the same bases as reverse reads at the read length less that.
        let read = Base::from(library.reads.read_length());
        let shares = (footprint.first..)
            .take(footprint.density.len())
            .map(|from| mass(from).midpoint(mass(read - from - WIDTH)));
        Some(Self { usual_share: shares.fold(0.0, f64::max), read })
            .filter(|towers| towers.usual_share <= MAX_USUAL_SHARE)
    }

    /// The count that a window's other reads imply, if it holds a tower.
    pub fn discount(self, ends: &Ends, centre: Base, window: Window) -> Option<usize> {
        let [forward, reverse] = ends.upstream(centre..centre + 1, window.near..window.far);
        let mut starts: Vec<Base> =
            forward.iter().copied().chain(reverse.iter().map(|end| end + 1 - self.read)).collect();
        starts.sort_unstable();
        let tower = (0..starts.len())
            .map(|first| starts[first..].partition_point(|&start| start < starts[first] + WIDTH))
            .max()?;
        let (all, rest) = (starts.len() as f64, (starts.len() - tower) as f64);
        let usual = all * self.usual_share;
        let is_tower = tower as f64 > SHARE * all
            && tower as f64 > usual + 4.0 * (usual * (1.0 - self.usual_share)).sqrt();
        is_tower.then(|| (rest / (1.0 - self.usual_share)).ceil() as usize)
    }
}
