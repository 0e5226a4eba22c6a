//! Working state that parallel tasks borrow in turn.

use std::sync::{Mutex, PoisonError};

/// Makes no more states than ever run at once, so large buffers and sums cost one for each thread.
pub struct Pool<'a, T> {
    idle: Mutex<Vec<T>>,
    make: Box<dyn Fn() -> T + Send + Sync + 'a>,
}

impl<'a, T> Pool<'a, T> {
    pub fn new(make: impl Fn() -> T + Send + Sync + 'a) -> Self {
        Self { idle: Mutex::default(), make: Box::new(make) }
    }

    /// Runs `work` on a state that nothing else is using.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = idle().pop();
        let mut state = taken.unwrap_or_else(&self.make);
        let result = work(&mut state);
        idle().push(state);
        result
    }

    /// Every state that was made.
    pub fn into_states(self) -> Vec<T> {
        self.idle.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
