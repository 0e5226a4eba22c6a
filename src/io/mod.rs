//! The field's file formats.

pub mod alignments;
pub mod bed;
pub mod cell;
pub mod genome;
pub mod input;
pub mod table;
pub mod text;
