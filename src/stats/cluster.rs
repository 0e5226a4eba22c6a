//! Hierarchical clustering by Ward's criterion.

#[derive(Clone, Copy)]
struct Cluster<const N: usize> {
    /// The index of one of its points.
    member: usize,
    size: f64,
    centre: [f64; N],
}

impl<const N: usize> Cluster<N> {
    /// What merging with `other` adds to the sum of squares.
    fn cost(&self, other: &Self) -> f64 {
        self.size * other.size / (self.size + other.size) * squared_distance(&self.centre, &other.centre)
    }
}

/// The squared Euclidean distance. Between centred vectors of length 1 it is 2(1 − Pearson's r).
pub fn squared_distance<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Cuts Ward's tree into at most `clusters` groups, and labels each point with one point of its group.
///
/// It follows chains of nearest neighbours, in O(n²) time and O(n) memory.
pub fn ward<const N: usize>(points: &[[f64; N]], clusters: usize) -> Vec<usize> {
    let mut waiting: Vec<_> =
        points.iter().enumerate().map(|(member, &centre)| Cluster { member, size: 1.0, centre }).collect();
    let (mut chain, mut merges) = (Vec::<Cluster<N>>::new(), Vec::new());
    while let Some(tip) = chain.pop().or_else(|| waiting.pop()) {
        let costs = waiting.iter().map(|other| tip.cost(other)).enumerate();
        match (chain.last(), costs.min_by(|a, b| a.1.total_cmp(&b.1))) {
            (Some(&last), nearest) if nearest.is_none_or(|(_, cost)| tip.cost(&last) <= cost) => {
                merges.push((tip.cost(&last), tip.member, last.member));
                let size = tip.size + last.size;
                let centre =
                    std::array::from_fn(|i| (tip.size * tip.centre[i] + last.size * last.centre[i]) / size);
                chain.pop();
                waiting.push(Cluster { member: last.member, size, centre });
            }
            (_, Some((nearest, _))) => chain.extend([tip, waiting.swap_remove(nearest)]),
            (_, None) => break,
        }
    }
    merges.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut labels: Vec<usize> = (0..points.len()).collect();
    for &(_, a, b) in merges.iter().take(points.len().saturating_sub(clusters)) {
        let (from, to) = (labels[a], labels[b]);
        labels.iter_mut().filter(|label| **label == from).for_each(|label| *label = to);
    }
    labels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_equal_those_of_r() {
        // i <- 1:24; cutree(hclust(dist(cbind(sin(i * i), cos(i * 3))), "ward.D2"), 4)
        let expected = [1, 2, 1, 3, 4, 2, 4, 3, 2, 2, 1, 2, 2, 1, 2, 4, 3, 4, 3, 4, 3, 1, 3, 4];
        let points: Vec<_> = (1..=24).map(f64::from).map(|i| [(i * i).sin(), (i * 3.0).cos()]).collect();
        let labels = ward(&points, 4);
        for (a, b) in (0..24).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert_eq!(labels[a] == labels[b], expected[a] == expected[b], "{a} {b}");
        }
    }

    #[test]
    fn no_points_and_equal_points_are_clustered() {
        assert!(ward::<2>(&[], 3).is_empty());
        assert!(ward(&[[1.0]; 5], 1).windows(2).all(|pair| pair[0] == pair[1]));
    }
}
