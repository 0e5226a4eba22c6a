//! The 5′ ends of some reads, and the windows that count them.

use std::ops::Range;

/// A base of one contig, or a place past either of its ends.
pub type Base = i64;

/// The 5′ ends that count for a base: from `near` up to `far` bases upstream of it, on their own strand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub near: Base,
    pub far: Base,
}

impl Window {
    pub fn width(self) -> Base {
        self.far - self.near
    }

    pub fn middle(self) -> Base {
        self.near + self.width() / 2
    }

    /// A window of another width around the same middle.
    pub fn resized(self, width: Base) -> Self {
        let near = self.middle() - width / 2;
        Self { near, far: near + width }
    }
}

/// The 5′ ends of the forward and of the reverse reads of some stretch, each in order.
pub struct Ends(pub [Vec<Base>; 2]);

impl Ends {
    /// Each strand's ends that lie at one of `distances` upstream of a base in `span`.
    pub fn upstream(&self, span: Range<Base>, distances: Range<Base>) -> [&[Base]; 2] {
        let last = distances.end - 1;
        [
            between(&self.0[0], span.start - last..span.end - distances.start),
            between(&self.0[1], span.start + distances.start..span.end + last),
        ]
    }

    /// How many of their [`centres`](Self::centres) lie in `span`.
    pub fn count(&self, span: Range<Base>, window: Window) -> usize {
        self.upstream(span, window.middle()..window.middle() + 1).iter().map(|ends| ends.len()).sum()
    }

    /// The ends of both strands moved to the middle of `window`, in order, for those that land in `span`.
    pub fn centres(&self, span: Range<Base>, window: Window) -> Vec<Base> {
        let middle = window.middle();
        let [forward, reverse] = self.upstream(span, middle..middle + 1);
        let (mut f, mut r) = (0, 0);
        let mut merged = Vec::with_capacity(forward.len() + reverse.len());
        while f < forward.len() && r < reverse.len() {
            let (a, b) = (forward[f] + middle, reverse[r] - middle);
            merged.push(a.min(b));
            (f, r) = (f + usize::from(a <= b), r + usize::from(a > b));
        }
        merged.extend(
            forward[f..].iter().map(|end| end + middle).chain(reverse[r..].iter().map(|end| end - middle)),
        );
        merged
    }
}

/// The values of a sorted list that lie in a short span.
#[inline]
pub fn between(sorted: &[Base], span: Range<Base>) -> &[Base] {
    let rest = &sorted[sorted.partition_point(|&value| value < span.start)..];
    &rest[..count_below(rest, span.end)]
}

/// How many of the first values are below `bound`, in time that grows with the logarithm of that number.
#[inline]
pub fn count_below(sorted: &[Base], bound: Base) -> usize {
    let mut reach = 8;
    while sorted.get(reach).is_some_and(|&value| value < bound) {
        reach *= 4;
    }
    sorted[..reach.min(sorted.len())].partition_point(|&value| value < bound)
}
