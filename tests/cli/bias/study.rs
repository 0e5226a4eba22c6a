//! A simulated IP whose biases are known, and least squares done the slow way.

use std::fmt::Write;

use faer::prelude::SolveLstsq;
use faer::{Col, Mat};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Poisson;

use crate::support::Dir;

pub const PREDICTORS: [&str; 3] = ["mappability", "gc", "dnase"];
pub const SITE_SPACING: usize = 100;

/// Independent predictors and the IP that they bias, in bins of 100 bp.
pub struct Study {
    pub dir: Dir,
    /// Each contig's name and length.
    pub contigs: Vec<(String, usize)>,
    /// For each contig, each bin's predictors and then the IP.
    pub bins: Vec<Vec<[f64; 4]>>,
}

impl Study {
    /// The predictors give the IP variances of 3, 4/3 and 9, the sites 0.99, and counting 9.1.
    pub const SHARES: [f64; 3] = [12.81, 5.69, 38.42];

    /// Writes `p.cpk`, with the tracks out of order, and the IP as the column `ip`.
    pub fn new(lengths: &[usize]) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(5);
        let mut bin = |index: usize| {
            let [map, gc] = [0, 1].map(|_| f64::from(random.random_range(0..=1000)) / 1000.0);
            let open = f64::from(random.random_bool(0.1));
            let site = f64::from(index.is_multiple_of(SITE_SPACING));
            let mean = 3.0 + 6.0 * map + 4.0 * gc + 10.0 * open + 10.0 * site;
            [map, gc, open, random.sample(Poisson::new(mean).unwrap())]
        };
        let bins = lengths.iter().map(|length| (0..length.div_ceil(100)).map(&mut bin).collect()).collect();
        let contigs = (1..).zip(lengths).map(|(number, &length)| (format!("chr{number}"), length)).collect();
        let study = Self { dir: Dir::new(), contigs, bins };
        let sizes: String =
            study.contigs.iter().map(|(name, length)| format!("{name}\t{length}\n")).collect();
        study.dir.write("sizes", sizes);
        for (variable, file) in ["m", "g", "d", "i"].into_iter().enumerate() {
            study.write(file, |bin| bin[variable]);
        }
        study.build("");
        study
    }

    pub fn build(&self, more: &str) {
        let tracks = "--track dnase=d --track gc=g --track mappability=m";
        self.dir.run(&format!("build --genome sizes {tracks} --counts ip=i {more} -o p.cpk"));
    }

    /// Writes a bedGraph of a value for each bin.
    pub fn write(&self, file: &str, value: impl Fn(&[f64; 4]) -> f64) {
        let mut text = String::new();
        for ((name, length), bins) in self.contigs.iter().zip(&self.bins) {
            for (start, bin) in (0..).step_by(100).zip(bins) {
                writeln!(text, "{name}\t{start}\t{}\t{}", (start + 100).min(*length), value(bin)).unwrap();
            }
        }
        self.dir.write(file, text);
    }

    /// The whole windows of `size` bins that `keep` accepts, by contig and first bin: tracks' means, the IP's sum.
    pub fn windows(&self, size: usize, keep: impl Fn(usize, usize) -> bool) -> Vec<[f64; 4]> {
        let mut windows = Vec::new();
        for (contig, bins) in self.bins.iter().enumerate() {
            let whole = bins[..self.contigs[contig].1 / 100].chunks_exact(size).enumerate();
            windows.extend(whole.filter(|(at, _)| keep(contig, at * size)).map(|(_, bins)| {
                let sum = |variable: usize| bins.iter().map(|bin| bin[variable]).sum::<f64>();
                [sum(0) / size as f64, sum(1) / size as f64, sum(2) / size as f64, sum(3)]
            }));
        }
        windows
    }
}

/// The POVs, and the full model with its intercept first, by a QR factorisation of each stage's design.
///
/// Each row ends with its response.
pub fn dense_fit<const N: usize>(rows: &[[f64; N]]) -> (Vec<f64>, Vec<f64>) {
    let response = Col::from_fn(rows.len(), |row| rows[row][N - 1]);
    let fits: [_; N] = std::array::from_fn(|stage| {
        let design =
            Mat::from_fn(rows.len(), stage + 1, |row, at| if at == 0 { 1.0 } else { rows[row][at - 1] });
        let model = design.qr().solve_lstsq(&response);
        ((&response - &design * &model).squared_norm_l2(), model)
    });
    let povs = fits.windows(2).map(|pair| 100.0 * (pair[0].0 - pair[1].0) / fits[0].0);
    (povs.collect(), fits[N - 1].1.iter().copied().collect())
}
