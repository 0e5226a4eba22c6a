//! Means and cross-products of a few variables, gathered in blocks.

/// Independent sums, so that a dot product runs in vector registers with the same result everywhere.
const LANES: usize = 8;

/// The means of some variables, and their cross-products about those means.
///
/// Each block is centred before it is multiplied, so a large offset costs no precision.
#[derive(Clone, Debug)]
pub struct Moments {
    rows: usize,
    means: Vec<f64>,
    /// The lower triangle, row after row.
    products: Vec<f64>,
}

impl Moments {
    /// The moments of no rows.
    pub fn empty(variables: usize) -> Self {
        Self { rows: 0, means: vec![0.0; variables], products: vec![0.0; pairs(variables).count()] }
    }

    /// The moments of a block of equally long columns, which are left centred.
    pub fn of(columns: &mut [Vec<f64>]) -> Self {
        let rows = columns.first().map_or(0, Vec::len);
        let centre = |column: &mut Vec<f64>| {
            let mean = sum_of(column, column, |value, _| value) / rows.max(1) as f64;
            column.iter_mut().for_each(|value| *value -= mean);
            mean
        };
        let means = columns.iter_mut().map(centre).collect();
        let products = pairs(columns.len()).map(|(a, b)| sum_of(&columns[a], &columns[b], |x, y| x * y));
        Self { rows, means, products: products.collect() }
    }

    /// Takes in the rows of another block.
    pub fn merge(&mut self, other: &Self) {
        let share = other.rows as f64 / (self.rows + other.rows).max(1) as f64;
        let gaps: Vec<f64> =
            other.means.iter().zip(&self.means).map(|(theirs, ours)| theirs - ours).collect();
        for ((a, b), (ours, theirs)) in pairs(gaps.len()).zip(self.products.iter_mut().zip(&other.products)) {
            *ours += theirs + gaps[a] * gaps[b] * self.rows as f64 * share;
        }
        self.means.iter_mut().zip(gaps).for_each(|(mean, gap)| *mean += gap * share);
        self.rows += other.rows;
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The mean of a variable.
    pub fn mean(&self, variable: usize) -> f64 {
        self.means[variable]
    }

    /// The sum of the products of two variables' deviations from their means.
    pub fn product(&self, a: usize, b: usize) -> f64 {
        self.products[a.max(b) * (a.max(b) + 1) / 2 + a.min(b)]
    }

    /// Whether a variable varies by more than the rounding of its mean.
    pub fn varies(&self, variable: usize) -> bool {
        self.product(variable, variable) > self.rows as f64 * (1e-12 * self.mean(variable)).powi(2)
    }

    /// Pearson's correlation of two variables, or 0 if either is constant.
    pub fn correlation(&self, a: usize, b: usize) -> f64 {
        let spreads = self.product(a, a).sqrt() * self.product(b, b).sqrt();
        if self.varies(a) && self.varies(b) { self.product(a, b) / spreads } else { 0.0 }
    }
}

fn pairs(variables: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..variables).flat_map(|a| (0..=a).map(move |b| (a, b)))
}

#[inline]
fn sum_of(xs: &[f64], ys: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((xs, x_rest), (ys, y_rest)) = (xs.as_chunks::<LANES>(), ys.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (xs, ys) in xs.iter().zip(ys) {
        (0..LANES).for_each(|lane| sums[lane] += term(xs[lane], ys[lane]));
    }
    sums.into_iter().chain(x_rest.iter().zip(y_rest).map(|(&x, &y)| term(x, y))).sum()
}
