//! The field's file formats.

// The hidden modules are public only for the fuzz targets.

pub mod aicontrol;
#[doc(hidden)]
pub mod alignments;
pub mod annotation;
pub mod bed;
pub mod binning;
pub(crate) mod cell;
#[cfg(feature = "cli")]
pub(crate) mod export;
pub mod genome;
pub mod gmt;
#[doc(hidden)]
pub mod input;
mod kind;
pub mod manifest;
pub mod peak_file;
pub mod reads;
pub mod sample;
#[doc(hidden)]
pub mod sample_sheet;
pub mod sites;
#[doc(hidden)]
pub mod table;
pub(crate) mod text;
pub mod track_writer;
pub mod tracks;
