//! The compiled half of the Python module. It converts types and calls the library; `ctrlpack/` wraps it.

mod analysis;
mod arrays;
mod pack;
mod runtime;

/// The compiled half of ctrlpack.
#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::analysis::{Calls, Inputs};
    #[pymodule_export]
    use crate::pack::Pack;
    #[pymodule_export]
    use crate::runtime::{DamagedPackError, set_threads};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line, and returns its exit status.
    #[pyfunction]
    fn run(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        let status = py.detach(|| ctrlpack::cli::run(arguments));
        // Only a Rust `main` flushes this buffer at exit.
        let _ = std::io::stdout().flush();
        status
    }
}
