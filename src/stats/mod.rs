//! Numerical methods. Nothing here knows of genomes or files.

pub mod cluster;
pub mod condense;
pub mod fdr;
pub mod fisher;
pub mod glm;
pub mod least_squares;
pub mod loess;
pub mod median;
pub mod mixture;
pub mod moments;
pub mod saddlepoint;
pub mod smooth;
pub mod spline;
pub mod staged;
pub mod tail;
pub mod variance_trend;

#[cfg(test)]
mod reference;
