//! A process-wide cache of values that are computed once per path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub struct PathCache<T>(Mutex<BTreeMap<PathBuf, Arc<OnceLock<T>>>>);

impl<T: Clone> PathCache<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// `compute` runs without the mutex held, so it may look up other paths.
    pub fn get_or_compute(&self, path: &Path, compute: impl FnOnce() -> T) -> T {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = Arc::clone(entries.entry(path.into()).or_default());
        drop(entries);
        entry.get_or_init(compute).clone()
    }

    pub fn clear(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}
