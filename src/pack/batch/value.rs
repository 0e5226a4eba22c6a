//! The number types of a result.

use crate::pack::{ColumnInfo, Role};

/// A number type that a [`Batch`](super::Batch) can be read as: `u32`, `u64` or `f64`.
pub trait Value: Copy + Default + PartialEq + Send + Sync {
    /// Whether every value of a column fits, with its strands summed.
    fn holds(info: &ColumnInfo) -> bool;

    /// The value of a bin, from its cell on each of two strands.
    fn of(info: &ColumnInfo, first: u32, second: u32) -> Self;
}

impl Value for u32 {
    fn holds(info: &ColumnInfo) -> bool {
        info.role != Role::Track && info.total() <= u64::from(Self::MAX)
    }

    #[inline]
    fn of(_: &ColumnInfo, first: u32, second: u32) -> Self {
        first.wrapping_add(second)
    }
}

impl Value for u64 {
    fn holds(info: &ColumnInfo) -> bool {
        info.role != Role::Track
    }

    #[inline]
    fn of(_: &ColumnInfo, first: u32, second: u32) -> Self {
        Self::from(first) + Self::from(second)
    }
}

impl Value for f64 {
    fn holds(_: &ColumnInfo) -> bool {
        true
    }

    #[inline]
    fn of(info: &ColumnInfo, first: u32, second: u32) -> Self {
        info.value_of(first) + Self::from(second)
    }
}
