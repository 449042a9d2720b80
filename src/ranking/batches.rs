//! The unit of parallel work.

const TARGET_BATCH_COUNT: usize = 8;
const MIN_BATCH_SIZE: usize = 4;
const MAX_BATCH_SIZE: usize = 256;

/// Splits `items` into enough batches to occupy the cores, each large enough to amortize a cache.
pub fn split_into_batches<T>(items: &[T]) -> Vec<&[T]> {
    let batch_size = (items.len() / TARGET_BATCH_COUNT).clamp(MIN_BATCH_SIZE, MAX_BATCH_SIZE);
    items.chunks(batch_size).collect()
}
