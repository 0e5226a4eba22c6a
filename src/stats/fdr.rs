//! False discovery rates.

use super::tail::LogProb;

/// Benjamini–Hochberg q-values (1995), in the order of `p_values`. O(n log n).
///
/// `tests` may exceed their number, when only the smallest p-values were kept.
pub fn benjamini_hochberg(p_values: &[LogProb], tests: f64) -> Vec<LogProb> {
    let tests = tests.max(p_values.len() as f64);
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_unstable_by(|&a, &b| p_values[a].0.total_cmp(&p_values[b].0));
    let mut q_values = vec![LogProb::CERTAIN; p_values.len()];
    let mut least = 0.0f64;
    for (rank, &index) in order.iter().enumerate().rev() {
        least = least.min(p_values[index].0 + (tests / (rank + 1) as f64).ln());
        q_values[index] = LogProb(least);
    }
    q_values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn q_values_equal_those_of_r() {
        // p.adjust(c(0.04, 0.001, 0.03, 0.9), "BH", n = 6)
        let q = benjamini_hochberg(&[0.04, 0.001, 0.03, 0.9].map(LogProb::of), 6.0);
        for (found, expected) in q.iter().zip([0.08, 0.006, 0.08, 1.0]) {
            assert!((found.probability() - expected).abs() < 1e-12);
        }
    }
}
