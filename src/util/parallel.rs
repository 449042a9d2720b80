//! Parallel iteration that starts no thread for a small input.

use std::cmp::Ordering;

use rayon::prelude::*;

/// Below this, starting the pool takes longer than the work.
const MIN_PARALLEL_ITEMS: usize = 8;
/// A comparison is so cheap that a parallel sort needs far more items.
const MIN_PARALLEL_SORT_ITEMS: usize = 512;
/// A request mostly waits for the server, so this does not depend on the number of cores.
const MAX_PARALLEL_REQUESTS: usize = 8;

/// Maps `items` in order.
pub fn map<T: Send, R: Send>(items: Vec<T>, operation: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    if should_parallelize(&items) {
        items.into_par_iter().map(operation).collect()
    } else {
        items.into_iter().map(operation).collect()
    }
}

/// As [`map`], with a thread for each of several requests. `None` if that gains nothing, or if the
/// threads cannot be started.
pub fn map_requests<T: Send, R: Send>(
    items: Vec<T>,
    operation: impl Fn(T) -> R + Sync + Send,
) -> Option<Vec<R>> {
    if items.len() < 2 {
        return None;
    }
    let thread_count = items.len().min(MAX_PARALLEL_REQUESTS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().ok()?;
    Some(pool.install(|| map(items, operation)))
}

/// As [`map`], where each item yields any number of results.
pub fn flat_map<T: Send, I: Iterator<Item: Send>>(
    items: Vec<T>,
    operation: impl Fn(T) -> I + Sync + Send,
) -> Vec<I::Item> {
    if should_parallelize(&items) {
        items.into_par_iter().flat_map_iter(operation).collect()
    } else {
        items.into_iter().flat_map(operation).collect()
    }
}

pub fn sort_by<T: Send>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering + Sync) {
    if items.len() < MIN_PARALLEL_SORT_ITEMS {
        items.sort_unstable_by(compare)
    } else {
        items.par_sort_by(compare)
    }
}

fn should_parallelize<T>(items: &[T]) -> bool {
    let is_pool_running = rayon::current_thread_index().is_some();
    items.len() >= if is_pool_running { 2 } else { MIN_PARALLEL_ITEMS }
}
