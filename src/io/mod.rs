//! The field's file formats.

pub mod alignments;
pub mod annotation;
pub mod bed;
pub mod cell;
pub mod genome;
pub mod input;
pub mod peak_file;
pub mod table;
pub mod text;
pub mod track_writer;
