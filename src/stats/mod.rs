//! The fitted models and probabilities that results hold.

// The numerical methods behind them are private. Nothing here knows of genomes or files.

pub(crate) mod cluster;
pub(crate) mod condense;
pub(crate) mod fdr;
pub(crate) mod fisher;
pub(crate) mod glm;
pub(crate) mod least_squares;
pub(crate) mod loess;
pub(crate) mod median;
pub(crate) mod mixture;
pub(crate) mod moments;
pub(crate) mod saddlepoint;
pub(crate) mod smooth;
pub(crate) mod spline;
pub(crate) mod staged;
pub(crate) mod tail;
pub(crate) mod variance_trend;

pub use mixture::{Mixture, Normal, Tail};
pub use staged::{Regression, Stage};
pub use tail::LogProb;

#[cfg(test)]
mod reference;
