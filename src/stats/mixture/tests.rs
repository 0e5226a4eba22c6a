use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};

use super::em::{Limits, climb};
use super::*;
use crate::stats::reference::Table;

/// Standard normal scores, with every tenth replaced by an exponential gain of mean 8.
fn scores() -> Vec<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut draw =
        |i| if i % 10 == 0 { 8.0 * random.sample::<f64, _>(Exp1) } else { random.sample(StandardNormal) };
    (0..20_000).map(&mut draw).collect()
}

#[test]
fn the_fit_recovers_the_mixture_that_made_the_scores() {
    let mixture = fit(&scores(), Null::Central, 1).unwrap();
    let [losses, gains] = mixture.tails;
    assert!(losses.weight < 0.005 && (gains.weight - 0.1).abs() < 0.01 && (gains.scale - 8.0).abs() < 0.6);
    // 0.9 dnorm(3) / (0.9 dnorm(3) + 0.1 dexp(3, 1 / 8))
    assert!((mixture.local_fdr(3.0) - 0.317).abs() < 0.08);
    assert_eq!(mixture.local_fdr(1e6), 0.0);
    assert_eq!(fit(&scores(), Null::Central, 1), Some(mixture));
}

#[test]
fn scores_without_spread_have_no_fit() {
    for scores in [&[][..], &[2.0; 9], &[1.0, 2.0, f64::NAN]] {
        assert_eq!(fit(scores, Null::Free, 1), None);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn steps_equal_the_checkpoints_of_dime() {
    let points: Vec<_> = Table::read("gng.sample").numbers("x").into_iter().map(|x| (x, 1.0)).collect();
    let start = Mixture {
        normals: [10.0, 30.0, 60.0].map(|deviation| Normal { weight: 0.3, mean: 0.0, deviation }).into(),
        tails: [Tail { weight: 0.05, offset: 0.0, scale: 100.0 }; 2],
    };
    let limits = Limits { centre: 0.0, spread: 1.0, null: Null::Free };
    for (name, steps) in [("K3_iter1", 1), ("K3_iter10", 10)] {
        let (_, Mixture { normals, tails }) = climb(start.clone(), &points, limits, steps);
        let of_normals = |field: fn(&Normal) -> f64| normals.iter().map(field).collect::<Vec<_>>();
        let found = [
            ("pi", [vec![tails[0].weight], of_normals(|n| n.weight), vec![tails[1].weight]].concat()),
            ("mu", of_normals(|n| n.mean)),
            ("sigma", of_normals(|n| n.deviation)),
            ("beta", tails.map(|tail| tail.scale).into()),
        ];
        for (column, found) in found {
            let expected = Table::read("gng.fits").list(name, column);
            assert!(found.iter().zip(&expected).all(|(a, b)| (a / b - 1.0).abs() < 1e-9), "{name} {found:?}");
        }
    }
}

#[test]
#[ignore = "needs the reference data"]
fn every_seed_reaches_the_optimum_of_dime() {
    let scores = Table::read("gng.sample").numbers("x");
    let optimum = Table::read("gng.fits").list("K3_tight", "loglik")[0];
    for seed in 0..20 {
        let mixture = fit(&scores, Null::Free, seed).unwrap();
        let likelihood = mixture.log_likelihood(&scores);
        println!("seed {seed}: K = {}, log-likelihood {likelihood:.3}", mixture.normals.len());
        assert!(likelihood > optimum - 0.01);
    }
}
