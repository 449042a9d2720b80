//! Recognizes the output that a command repeats when it plans again without a prompt.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

static WRITTEN_TEXTS: Mutex<WrittenTexts> =
    Mutex::new(WrittenTexts { current_attempt: BTreeSet::new(), previous_attempt: None });

/// The hashes of the messages and reviews of each attempt.
struct WrittenTexts {
    current_attempt: BTreeSet<u64>,
    /// `None` unless a retry is in progress.
    previous_attempt: Option<BTreeSet<u64>>,
}

/// While it exists, text that the previous attempt wrote counts as repeated.
pub struct RetryGuard(());

impl RetryGuard {
    pub fn new() -> Self {
        let mut texts = lock_texts();
        texts.previous_attempt = Some(std::mem::take(&mut texts.current_attempt));
        Self(())
    }
}

impl Drop for RetryGuard {
    fn drop(&mut self) {
        lock_texts().previous_attempt = None;
    }
}

pub fn is_retry() -> bool {
    lock_texts().previous_attempt.is_some()
}

pub fn record_text(hash: u64) {
    lock_texts().current_attempt.insert(hash);
}

pub fn is_repeated(hash: u64) -> bool {
    lock_texts().previous_attempt.as_ref().is_some_and(|hashes| hashes.contains(&hash))
}

fn lock_texts() -> MutexGuard<'static, WrittenTexts> {
    WRITTEN_TEXTS.lock().unwrap_or_else(PoisonError::into_inner)
}
