//! Backgrounds and peaks.

use std::path::PathBuf;

use ctrlpack::background::{self, Fit};
use ctrlpack::genome::{Region, Strand};
use ctrlpack::io::reads::{ReadOptions, Reads};
use ctrlpack::io::{bed, manifest};
use ctrlpack::pack::{self, Column, ColumnInfo, Filters, Parity, Role};
use ctrlpack::peaks::{self, Cutoff, Ip, Model, Options};
use ctrlpack::{Error, Staging};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::pack::Pack;
use crate::runtime::parallel;

/// The rows of `NAME_weights.tsv`.
type Weights = Vec<(String, [f64; 4])>;
/// Contig, start, end, summit, pile-up, expected reads, fold, −log10 p and −log10 q.
type PeakRow = (String, u32, u32, u32, f64, f64, f64, f64, f64);
type Track<'py> = Bound<'py, PyArray1<f32>>;

/// The files and settings that a background and a call both start from.
#[pyclass(frozen, module = "ctrlpack._native")]
pub struct Inputs {
    pack: pack::Pack,
    controls: Vec<Column>,
    reads: Vec<PathBuf>,
    own_controls: Vec<PathBuf>,
    blacklist: Option<PathBuf>,
    options: ReadOptions,
}

#[pymethods]
impl Inputs {
    #[new]
    fn new(
        pack: &Pack,
        ids: Vec<String>,
        reads: Vec<PathBuf>,
        own_controls: Vec<PathBuf>,
        blacklist: Option<PathBuf>,
        filters: (String, u8, Option<PathBuf>),
    ) -> PyResult<Self> {
        let (keep_dup, min_mapq, reference) = filters;
        let keep_dup =
            keep_dup.parse().map_err(|problem| PyValueError::new_err(format!("keep_dup: {problem}")))?;
        let filters = Filters { keep_dup, min_mapq, ..Filters::default() };
        let options = ReadOptions { filters, reference, ..ReadOptions::default() };
        let mut controls = pack.columns(&ids)?;
        controls.retain(|column| column.info().role == Role::Control);
        if controls.is_empty() {
            return Err(PyValueError::new_err("no selected column has the role of control"));
        }
        Ok(Self { pack: pack.0.clone(), controls, reads, own_controls, blacklist, options })
    }

    fn background<'py>(&self, py: Python<'py>) -> PyResult<(Track<'py>, Track<'py>, Weights)> {
        let (fit, [forward, reverse]) = parallel(py, || {
            let (ip, blacklist) = self.load()?;
            let counts = ip.reads.bin(ColumnInfo::sample("IP"))?;
            background::estimate(&counts, &[&self.controls[..], &ip.controls].concat(), &blacklist, &())
        })?;
        Ok((forward.into_pyarray(py), reverse.into_pyarray(py), weights(&fit)))
    }

    fn call(
        &self,
        py: Python<'_>,
        model: &str,
        cutoffs: (Option<f64>, Option<f64>),
        fragment_length: Option<u32>,
        shift: i32,
        all_summits: bool,
    ) -> PyResult<Calls> {
        let model = match model {
            "narrow" => Model::Narrow,
            "broad" => Model::Broad,
            "aicontrol" => Model::AiControl { smooth: 0 },
            _ => {
                return Err(PyValueError::new_err(format!(
                    "the model is narrow, broad or aicontrol, not {model:?}"
                )));
            }
        };
        let cutoff = match cutoffs {
            (Some(_), Some(_)) => return Err(PyValueError::new_err("give q or p, not both")),
            (q, p) => q.map(Cutoff::Q).or(p.map(Cutoff::P)),
        };
        parallel(py, || {
            let (ip, blacklist) = self.load()?;
            let options = Options { model, cutoff, fragment_length, shift, all_summits, blacklist };
            Ok(Calls(peaks::call(&self.controls, vec![ip], &options, &())?.remove(0)))
        })
    }
}

impl Inputs {
    fn load(&self) -> ctrlpack::Result<(Ip, Vec<Region>)> {
        let grid = self.pack.grid();
        let blacklist =
            self.blacklist.as_deref().map(|path| bed::read_regions(path, grid.contigs())).transpose()?;
        let control = |path: &PathBuf| {
            Reads::load(&[path], grid, &self.options, &())?
                .bin(ColumnInfo::control(manifest::default_id(path)))
        };
        let controls = self.own_controls.iter().map(control).collect::<ctrlpack::Result<_>>()?;
        let reads = Reads::load(&self.reads, grid, &self.options, &())?;
        if reads.totals().kept == 0 {
            return Err(Error::Request(format!("no read of {:?} passed the filters", self.reads)));
        }
        Ok((Ip { reads, controls }, blacklist.unwrap_or_default().regions))
    }
}

#[pyclass(frozen, module = "ctrlpack._native")]
pub struct Calls(peaks::Calls);

#[pymethods]
impl Calls {
    /// A row for each summit, as in the peak file.
    fn peaks(&self) -> Vec<PeakRow> {
        let names = self.0.reads().names();
        let summits =
            self.0.peaks().iter().flat_map(|peak| peak.summits().map(|summit| (peak.region, summit)));
        let row = |(Region { contig, start, end }, top): (Region, &peaks::Summit)| {
            let name = names[contig].name.clone();
            (name, start, end, top.position, top.observed, top.expected, top.fold, top.p_score, top.q_score)
        };
        summits.map(row).collect()
    }

    fn weights(&self) -> Weights {
        weights(self.0.fit())
    }

    /// The quality figures, as JSON.
    fn qc(&self, py: Python<'_>) -> PyResult<String> {
        parallel(py, || Ok(serde_json::json!(self.0.qc()).to_string()))
    }

    fn write_peaks(&self, py: Python<'_>, path: PathBuf, name: &str) -> PyResult<()> {
        if name.contains(char::is_control) {
            return Err(PyValueError::new_err("a name cannot hold a tab or a line break"));
        }
        parallel(py, || {
            let mut staging = Staging::default();
            staging.write(&path, |out| self.0.write_peaks(out, name))?;
            staging.commit()
        })
    }
}

fn weights(fit: &Fit) -> Weights {
    let row = |&index: &usize| {
        let id = fit.controls().get(index).map_or("intercept", Column::id);
        let [[a, b], [c, d]] =
            Strand::BOTH.map(|strand| Parity::BOTH.map(|parity| fit.weights(strand, parity)[index]));
        (id.to_owned(), [a, b, c, d])
    };
    fit.used().iter().chain([&fit.controls().len()]).map(row).collect()
}
