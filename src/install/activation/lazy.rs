//! Lazy initialization for values that are both computed and requested on the thread pool.

use std::sync::OnceLock;

/// As [`OnceLock::get_or_init`], but `compute` runs outside the lock, and so may run twice. A pool
/// thread that waits inside `compute` runs other jobs, and would deadlock if one requested `cell`.
pub fn get_or_compute<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> &T {
    if let Some(value) = cell.get() {
        return value;
    }
    let value = compute();
    cell.get_or_init(|| value)
}
