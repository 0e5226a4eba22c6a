//! What a pack says of itself, without reading its counts.

use serde_json::json;

use super::{FORMAT_VERSION, Pack};

impl Pack {
    /// Its size, over the number of bins of every stored strand.
    pub fn bits_per_cell(&self) -> f64 {
        let strands: usize = self.0.columns.iter().map(|column| column.strands().len()).sum();
        8.0 * self.size() as f64 / (strands as f64 * self.grid().bins() as f64)
    }

    /// Its provenance, grid and columns, as `ctrlpack info --json` prints them.
    pub fn describe(&self) -> serde_json::Value {
        let (grid, provenance) = (self.grid(), self.provenance());
        let contigs = grid.contigs().iter().enumerate().map(
            |(index, contig)| json!({"name": contig.name, "length": contig.length, "phase": grid.phase(index)}),
        );
        json!({
            "format_version": FORMAT_VERSION,
            "name": provenance.name,
            "assembly": provenance.assembly,
            "description": provenance.description,
            "licence": provenance.licence,
            "digest": self.digest(),
            "compact": self.is_compact(),
            "bytes": self.size(),
            "bits_per_cell": self.bits_per_cell(),
            "bin_size": grid.bin_size(),
            "anchor": grid.anchor(),
            "bins": grid.bins(),
            "contigs": contigs.collect::<Vec<_>>(),
            "columns": self.0.columns,
        })
    }
}
