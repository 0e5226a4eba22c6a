//! Threads and exceptions.

use std::sync::{Arc, Mutex, PoisonError};
use std::{io, process};

use ctrlpack::Error;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const MAX_THREADS: i64 = 1024;

pyo3::create_exception!(
    ctrlpack,
    DamagedPackError,
    PyOSError,
    "A pack breaks the format or fails a checksum."
);

struct Threads {
    /// Zero means one for each core.
    wanted: usize,
    /// With the process that started it, since a forked child inherits a pool but not its threads.
    pool: Option<(u32, Arc<ThreadPool>)>,
}

/// Locked only with the GIL held, so that no fork finds it locked.
static THREADS: Mutex<Threads> = Mutex::new(Threads { wanted: 0, pool: None });

fn pool(wanted: Option<usize>) -> PyResult<Arc<ThreadPool>> {
    let mut threads = THREADS.lock().unwrap_or_else(PoisonError::into_inner);
    // Dropping a parent's pool would signal threads that do not exist here.
    std::mem::forget(threads.pool.take_if(|(owner, _)| *owner != process::id()));
    if let (Some((_, pool)), None) = (&threads.pool, wanted) {
        return Ok(Arc::clone(pool));
    }
    let wanted = wanted.unwrap_or(threads.wanted);
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(wanted).build().map_err(io::Error::other)?);
    *threads = Threads { wanted, pool: Some((process::id(), Arc::clone(&pool))) };
    Ok(pool)
}

/// Sets how many threads later calls use. The default is one for each core.
#[pyfunction]
pub fn set_threads(threads: i64) -> PyResult<()> {
    if !(1..=MAX_THREADS).contains(&threads) {
        return Err(PyValueError::new_err(format!("threads must be 1 to {MAX_THREADS}, not {threads}")));
    }
    pool(Some(threads as usize)).map(drop)
}

/// Runs `work` on the module's threads, without the GIL.
pub fn parallel<T: Send>(py: Python<'_>, work: impl FnOnce() -> ctrlpack::Result<T> + Send) -> PyResult<T> {
    let pool = pool(None)?;
    py.detach(|| pool.install(work)).map_err(exception)
}

/// The exception that a Python programmer expects of an error.
pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Io { source, .. } => io::Error::new(source.kind(), message).into(),
        Error::Damaged { .. } => DamagedPackError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
