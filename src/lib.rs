//! A compressed, memory-mapped store of ChIP-seq controls, and the analyses that stand on it.
//!
//! A **pack** is one file with a genome × columns matrix of read counts for each strand. Its rows are the
//! bins of a [`Grid`](genome::Grid), and each [`Column`](pack::Column) is a library or a signal track.
//! This page is a tutorial, and all its examples run as tests.
//!
//! | Feature | Adds | Needs |
//! |---|---|---|
//! | none | [`pack`] and [`genome`]: reading, querying and writing packs | a C compiler |
//! | `remote` | packs at a URL | |
//! | `analysis` | reading alignments, the four analyses, their reports, the simulator | libclang |
//! | `cli` (default) | both of those, and the `ctrlpack` command | libclang |
//!
//! Every failure is an [`Error`] that names the file and the place. Long work runs on the current rayon pool,
//! gives the same result at any thread count, and tells a [`Progress`] where it is; `&()` ignores that.
//!
//! # Write a pack, open it and read it
//!
//! ```
//! use std::sync::Arc;
//!
//! use ctrlpack::genome::{Contig, Contigs, Grid, Region, Strand};
//! use ctrlpack::pack::{Batch, Column, ColumnInfo, Layout, Pack, Query, Strands, Writer};
//! # let dir = tempfile::tempdir()?;
//! # std::env::set_current_dir(&dir)?;
//!
//! // Write two controls on ten bins. Each has reads in every fourth bin of each strand.
//! let grid = Arc::new(Grid::new(Contigs::new(vec![Contig::new("chr1", 1000)])?, 100)?);
//! let control = |id, reads| {
//!     Column::from_fn(&grid, ColumnInfo::control(id), |_strand, bins, cells| {
//!         bins.zip(cells).filter(|(bin, _)| bin % 4 == 0).for_each(|(_, cell)| *cell = reads);
//!     })
//! };
//! Writer::join("two.cpk", &[control("input", 1)?, control("igg", 3)?], Layout::default(), &())?;
//!
//! // Opening maps the file, and reads no counts.
//! let pack = Pack::open("two.cpk")?;
//!
//! // Iterate a column. An item is an error if its chunk fails its checksum.
//! let igg = pack.column("igg")?;
//! let cells: Vec<_> = igg.non_zero(Strand::Forward).collect::<Result<_, _>>()?;
//! assert_eq!(cells, [(0, 3), (4, 3), (8, 3)]);
//!
//! // Query a region, with the strands summed.
//! let (columns, region) = (pack.columns(), Region::parse("chr1:301-500", grid.contigs())?);
//! let counts = Query::new(&columns, Strands::Both)?.region(region)?;
//! assert_eq!((counts.column(0), counts.column(1)), (&[0.0, 2.0][..], &[0.0, 6.0][..]));
//!
//! // Read many regions, or long ones, in parallel and as integers: a row for each bin.
//! let regions = [region, Region::named(grid.contigs(), "chr1", 0, 100)?];
//! assert_eq!(Batch::new(&columns, Strands::Both, &regions)?.read::<u32>()?, [0, 0, 2, 6, 2, 6]);
//!
//! // The products of all pairs of controls are stored.
//! assert_eq!(pack.gram()?.total(0, 1), 18);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Writer::create`](pack::Writer::create) writes a pack tile by tile, for a matrix too large for memory.
//!
#![cfg_attr(feature = "analysis", doc = include_str!("tutorial.md"))]
// The store has kernels and helpers that only the optional modules call.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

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
