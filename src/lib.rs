//! A compressed, memory-mapped store of ChIP-seq controls, and the analyses that stand on it.

mod error;
mod progress;
mod staging;

pub mod genome;
pub mod pack;

#[cfg(feature = "analysis")]
pub mod background;
#[cfg(feature = "analysis")]
pub mod bias;
#[cfg(feature = "analysis")]
pub mod differential;
#[cfg(feature = "analysis")]
pub mod enrichment;
#[cfg(feature = "analysis")]
pub mod io;
#[cfg(feature = "analysis")]
pub mod peaks;
#[cfg(feature = "analysis")]
pub mod report;
#[cfg(feature = "analysis")]
pub mod simulate;
#[cfg(feature = "analysis")]
pub mod stats;

#[cfg(feature = "cli")]
pub mod cli;

pub use error::{Error, Result};
pub use progress::Progress;
pub use staging::Staging;
