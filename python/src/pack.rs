//! An open pack and its queries.

use std::path::PathBuf;

use ctrlpack::genome::{Contigs, Region, Strand};
use ctrlpack::pack::{self, Batch, Column, Parity, Selection, Strands};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arrays;
use crate::runtime::{exception, parallel};

type Ids = Option<Vec<String>>;
type Conditions = Vec<(String, String)>;
type Regions<'py> = Vec<Bound<'py, PyAny>>;

#[pyclass(frozen, module = "ctrlpack._native")]
pub struct Pack(pub pack::Pack);

#[pymethods]
impl Pack {
    #[new]
    fn open(py: Python<'_>, location: PathBuf) -> PyResult<Self> {
        py.detach(|| pack::Pack::open_path_or_url(location)).map(Self).map_err(exception)
    }

    /// What `ctrlpack info --json` prints.
    fn describe(&self) -> String {
        self.0.describe().to_string()
    }

    fn select(&self, keep: Conditions, exclude: Conditions) -> PyResult<Vec<String>> {
        let columns = self.0.select(&Selection { columns: Vec::new(), keep, exclude }).map_err(exception)?;
        Ok(columns.iter().map(|column| column.id().to_owned()).collect())
    }

    /// A region's bins along the whole genome, and the bases that they span.
    fn locate(&self, region: &Bound<'_, PyAny>) -> PyResult<((usize, usize), (u32, u32))> {
        let grid = self.0.grid();
        let region = to_region(region, grid.contigs())?;
        let bins = grid.region_bins(region);
        let span =
            if bins.is_empty() { Region { end: region.start, ..region } } else { grid.span(bins.clone()) };
        Ok(((bins.start, bins.end), (span.start, span.end)))
    }

    /// The rows of all regions, and how many each has.
    fn dense<'py>(
        &self,
        py: Python<'py>,
        regions: Option<Regions<'py>>,
        columns: Ids,
        strand: &str,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<usize>)> {
        self.with_batch(regions, columns, strand, |batch| {
            Ok((arrays::dense(py, batch)?, batch.lengths().collect()))
        })
    }

    /// The parts of a CSC matrix, and its shape.
    fn sparse<'py>(
        &self,
        py: Python<'py>,
        regions: Option<Regions<'py>>,
        columns: Ids,
        strand: &str,
    ) -> PyResult<(Bound<'py, PyAny>, (usize, usize))> {
        self.with_batch(regions, columns, strand, |batch| Ok((arrays::sparse(py, batch)?, batch.shape())))
    }

    fn sums<'py>(
        &self,
        py: Python<'py>,
        regions: Regions<'py>,
        columns: Ids,
        strand: &str,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let rows = regions.len();
        self.with_batch(Some(regions), columns, strand, |batch| {
            parallel(py, || batch.sums())?.into_pyarray(py).reshape([rows, batch.shape().1])
        })
    }

    /// YᵀY by strand and parity, flat.
    fn gram<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let entries = py.detach(|| {
            let gram = self.0.gram().map_err(exception)?;
            let (size, mut entries) = (gram.size(), Vec::new());
            for (strand, parity) in
                Strand::BOTH.into_iter().flat_map(|strand| Parity::BOTH.map(|parity| (strand, parity)))
            {
                entries
                    .extend((0..size * size).map(|at| gram.get(strand, parity, at / size, at % size) as i64));
            }
            // No entry, nor any sum of the four parts, exceeds the largest sum on the diagonal.
            match (0..size).all(|at| i64::try_from(gram.total(at, at)).is_ok()) {
                true => Ok(entries),
                false => Err(PyOverflowError::new_err("this pack's YᵀY does not fit 64-bit integers")),
            }
        });
        Ok(entries?.into_pyarray(py))
    }
}

impl Pack {
    pub fn columns(&self, ids: &[String]) -> PyResult<Vec<Column>> {
        ids.iter().map(|id| self.0.column(id).map_err(exception)).collect()
    }

    /// No regions means the whole genome, and no ids every column.
    fn with_batch<T>(
        &self,
        regions: Option<Regions<'_>>,
        ids: Ids,
        strand: &str,
        read: impl FnOnce(&Batch<'_>) -> PyResult<T>,
    ) -> PyResult<T> {
        let contigs = self.0.grid().contigs();
        let regions: Vec<Region> = match regions {
            Some(regions) => {
                regions.iter().map(|region| to_region(region, contigs)).collect::<PyResult<_>>()?
            }
            None => (0..contigs.len()).map(|contig| Region::whole(contigs, contig)).collect(),
        };
        let columns = ids.map_or_else(|| Ok(self.0.columns()), |ids| self.columns(&ids))?;
        let strands: Strands = strand.parse().map_err(exception)?;
        read(&Batch::new(&columns, strands, &regions).map_err(exception)?)
    }
}

/// Text as in samtools, or a sequence that starts like a BED row.
fn to_region(region: &Bound<'_, PyAny>, contigs: &Contigs) -> PyResult<Region> {
    if let Ok(text) = region.cast::<PyString>() {
        return Region::parse(text.to_str()?, contigs).map_err(exception);
    }
    // The name goes through `str`, since pandas reads the contig "1" as a number.
    let fields = || -> PyResult<_> {
        Ok((region.get_item(0)?.str()?, region.get_item(1)?.extract()?, region.get_item(2)?.extract()?))
    };
    let (name, start, end) = fields().map_err(|_| {
        PyTypeError::new_err(format!(
            "a region is like \"chr1:1-1000\" or (\"chr1\", 0, 1000), not {region:?}"
        ))
    })?;
    Region::named(contigs, name.to_str()?, start, end).map_err(exception)
}
