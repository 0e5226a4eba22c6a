//! Joining packs of one grid.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexSet;

use super::{Column, Layout, Pack, Provenance, Writer};
use crate::error::{Error, Result};
use crate::progress::Progress;

/// Writes all columns of `packs`, in order, as one pack. It refuses differing grids and repeated ids.
///
/// Chunks are copied as they are, and only the products between packs are computed for YᵀY.
pub fn merge(packs: &[Pack], path: impl AsRef<Path>, layout: Layout, progress: &dyn Progress) -> Result<()> {
    let columns: Vec<Column> = packs.iter().flat_map(Pack::columns).collect();
    Column::common_grid(&columns)?;
    let mut homes = HashMap::new();
    for column in &columns {
        let (id, home) = (column.id(), column.pack.location());
        if let Some(earlier) = homes.insert(id, home) {
            return Err(Error::request(format!(
                "{earlier} and {home} both have a column \"{id}\"; drop one with `ctrlpack subset --exclude id=ID`, or rebuild it under another id"
            )));
        }
    }
    Writer::join(path, &columns, layout, progress)
}

/// Each field's distinct values among `packs`, joined by semicolons, so that no part's licence is lost.
pub fn merged_provenance(packs: &[Pack]) -> Provenance {
    let joined = |field: fn(&Provenance) -> &str| {
        let values = packs.iter().flat_map(|pack| field(pack.provenance()).split("; "));
        Vec::from_iter(values.filter(|value| !value.is_empty()).collect::<IndexSet<_>>()).join("; ")
    };
    Provenance {
        name: joined(|part| &part.name),
        assembly: joined(|part| &part.assembly),
        description: joined(|part| &part.description),
        licence: joined(|part| &part.licence),
    }
}
