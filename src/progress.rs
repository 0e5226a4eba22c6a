//! How long work tells its caller where it is.

/// Receives the progress of long work, from any thread. Pass `&()` to ignore it.
pub trait Progress: Sync {
    /// A stage of `steps` steps begins. Zero steps means that their number is unknown.
    fn begin(&self, stage: &str, steps: u64);

    /// `steps` more steps of the current stage are done.
    fn advance(&self, steps: u64);
}

impl Progress for () {
    fn begin(&self, _stage: &str, _steps: u64) {}

    fn advance(&self, _steps: u64) {}
}
