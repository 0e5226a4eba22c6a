//! Numerical methods. Nothing here knows of genomes or files.

pub mod fdr;
pub mod least_squares;
pub mod tail;
