//! What is known of each gene, and finding a gene under any of its names.

use std::collections::HashMap;

/// A gene, its locus and its peaks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gene {
    /// Its id in the annotation or locus table.
    pub id: String,
    /// Its symbol, or the id again.
    pub symbol: String,
    /// Its NCBI Gene number, if the annotation gives one.
    pub entrez: Option<String>,
    /// The sum of last − first base over the pieces of its locus; 0 if it has none.
    pub length: u64,
    /// Whether it lies where the peaks or the pack do not reach, and so enters no test.
    pub left_out: bool,
    /// The share of its locus that reads can be mapped to.
    pub mappability: Option<f64>,
    /// log10 of the controls' reads for each kilobase of its locus.
    pub control: Option<f64>,
    /// How many peaks it was assigned.
    pub peaks: u32,
    /// The sum of their weights, which average 1.
    pub weight: f64,
    /// How many bases of its locus they cover.
    pub overlap: u64,
}

impl Gene {
    /// One more than the mappable length of its locus.
    pub fn effective_length(&self) -> f64 {
        self.mappability.unwrap_or(1.0) * self.length as f64 + 1.0
    }

    /// The length that chipenrich reports, which has the added base only if mappability is known.
    pub(super) fn reported_length(&self) -> f64 {
        self.effective_length() - f64::from(self.mappability.is_none())
    }

    /// The share of its locus that peaks cover.
    pub fn coverage(&self) -> f64 {
        (self.overlap as f64 / self.length.max(1) as f64).min(1.0)
    }
}

/// Finds genes by id, NCBI number or symbol, in that order; failing those, whatever the case or version.
pub(super) struct Names<'a> {
    exact: HashMap<&'a str, usize>,
    loose: HashMap<String, usize>,
}

impl<'a> Names<'a> {
    /// Of two genes with one symbol, the first gets it.
    pub fn new(genes: impl IntoIterator<Item = (usize, &'a Gene)>) -> Self {
        let genes: Vec<_> = genes.into_iter().collect();
        let mut names = Self { exact: HashMap::new(), loose: HashMap::new() };
        for kind in 0..3 {
            for &(index, gene) in &genes {
                if let Some(name) = [Some(&gene.id), gene.entrez.as_ref(), Some(&gene.symbol)][kind] {
                    names.exact.entry(name).or_insert(index);
                    names.loose.entry(loosened(name)).or_insert(index);
                }
            }
        }
        names
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).or_else(|| self.loose.get(&loosened(name))).copied()
    }
}

/// Upper case, and without an Ensembl or RefSeq version. In other names (AC027237.1) the dot tells genes apart.
fn loosened(name: &str) -> String {
    let versioned = ["ENS", "NM_", "NR_", "XM_", "XR_"].iter().any(|prefix| name.starts_with(prefix));
    name.split_once('.').filter(|_| versioned).map_or(name, |(bare, _)| bare).to_uppercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_and_case_do_not_hide_a_gene_and_other_dots_matter() {
        let genes = [("ENSG01.5", "Trp53"), ("F07C3.7", "aat-2")].map(|(id, symbol)| Gene {
            id: id.into(),
            symbol: symbol.into(),
            ..Gene::default()
        });
        let names = Names::new(genes.iter().enumerate());
        let found = ["ENSG01", "ENSG01.9", "TRP53", "F07C3.7", "F07C3.8"].map(|name| names.find(name));
        assert_eq!(found, [Some(0), Some(0), Some(0), Some(1), None]);
    }
}
