//! A batch as NumPy arrays, in the narrowest type that holds its columns.

use ctrlpack::pack::{Batch, Value};
use numpy::{Element, IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::runtime::{exception, parallel};

/// Bins × columns.
pub fn dense<'py>(py: Python<'py>, batch: &Batch<'_>) -> PyResult<Bound<'py, PyAny>> {
    if batch.fits::<u32>() {
        dense_as::<u32>(py, batch)
    } else if batch.fits::<u64>() {
        dense_as::<u64>(py, batch)
    } else {
        dense_as::<f64>(py, batch)
    }
}

/// The values, their rows and each column's start, as SciPy's CSC format has them.
pub fn sparse<'py>(py: Python<'py>, batch: &Batch<'_>) -> PyResult<Bound<'py, PyAny>> {
    if batch.fits::<u32>() {
        sparse_as::<u32>(py, batch)
    } else if batch.fits::<u64>() {
        sparse_as::<u64>(py, batch)
    } else {
        sparse_as::<f64>(py, batch)
    }
}

fn dense_as<'py, T: Value + Element>(py: Python<'py>, batch: &Batch<'_>) -> PyResult<Bound<'py, PyAny>> {
    // NumPy allocates, so that a result too large for memory raises MemoryError and does not abort.
    let array = py.import("numpy")?.call_method1("empty", (batch.shape(), T::get_dtype(py)))?;
    let mut borrowed = array.cast::<PyArray2<T>>()?.readwrite();
    let out = borrowed.as_slice_mut()?;
    if batch.is_parallel() {
        parallel(py, || batch.read_into(out))?;
    } else {
        py.detach(|| batch.read_into(out)).map_err(exception)?;
    }
    Ok(array)
}

fn sparse_as<'py, T: Value + Element>(py: Python<'py>, batch: &Batch<'_>) -> PyResult<Bound<'py, PyAny>> {
    let (values, rows, starts) = parallel(py, || {
        let (mut values, mut rows, mut starts) = (Vec::new(), Vec::new(), vec![0]);
        for (own_rows, own_values) in batch.non_zero::<T>()? {
            rows.extend(own_rows.into_iter().map(|row| row as i64));
            values.extend(own_values);
            starts.push(values.len() as i64);
        }
        Ok((values, rows, starts))
    })?;
    (values.into_pyarray(py), rows.into_pyarray(py), starts.into_pyarray(py)).into_bound_py_any(py)
}
