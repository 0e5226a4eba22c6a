//! The field's file formats.

pub mod aicontrol;
pub mod alignments;
pub mod annotation;
pub mod bed;
pub mod binning;
pub mod cell;
pub mod export;
pub mod genome;
pub mod gmt;
pub mod input;
pub mod manifest;
pub mod peak_file;
pub mod reads;
pub mod sample;
pub mod sample_sheet;
pub mod sites;
pub mod table;
pub mod text;
pub mod track_writer;
pub mod tracks;
