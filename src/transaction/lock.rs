//! The exclusive lock on a state directory, which every commit and undo holds.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

use super::builder::Transaction;
use super::commit::{self, ApplyOutcome};
use super::edit::RevertEdit;
use super::error::TransactionError;
use super::file_lock::LOCK_TIMEOUT;
use super::history::{self, HistoryEntry, LaterEditPolicy, UndoResult};
use super::journal::Change;
use super::revert::{self, Recovery};
use super::{backups, disk};
use crate::config::StateDirectory;

const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A shorter wait is not reported.
const WAIT_REPORT_DELAY: Duration = Duration::from_secs(1);

/// Holds the lock until dropped.
#[derive(Debug)]
pub struct StateLock {
    state: StateDirectory,
    revert_edit: RevertEdit,
    /// The interrupted changes that were recovered when the lock was acquired.
    pub recoveries: Vec<Recovery>,
    _file: File,
}

impl StateLock {
    /// Waits for the lock, calling `on_wait` if that takes long, and recovers interrupted changes.
    pub fn acquire(
        state: &StateDirectory,
        revert_edit: RevertEdit,
        on_wait: impl FnOnce(),
    ) -> Result<Self, TransactionError> {
        let start = Instant::now();
        let mut on_wait = Some(on_wait);
        let file = loop {
            if let Some(file) = try_lock_state(state)? {
                break file;
            }
            if start.elapsed() > LOCK_TIMEOUT {
                return Err(TransactionError::Busy(state.root.clone()));
            }
            if start.elapsed() > WAIT_REPORT_DELAY
                && let Some(on_wait) = on_wait.take()
            {
                on_wait();
            }
            std::thread::sleep(POLL_INTERVAL);
        };
        let mut recoveries = Vec::new();
        for change in Change::list_all(state) {
            recoveries.extend(revert::recover_change(&change, revert_edit)?);
        }
        backups::migrate_worktree_backups(state)?;
        Ok(Self { state: state.clone(), revert_edit, recoveries, _file: file })
    }

    /// Makes the whole change or none of it, and records it in the history.
    pub fn commit_transaction(
        &self,
        transaction: Transaction,
    ) -> Result<ApplyOutcome, TransactionError> {
        let outcome = commit::commit_transaction(&self.state, transaction)?;
        // The change is complete even if this fails, and the next commit prunes again.
        let _ = history::prune_history(&self.state);
        Ok(outcome)
    }

    /// Reverts the whole change or none of it.
    pub fn undo_change(
        &self,
        entry: &HistoryEntry,
        policy: LaterEditPolicy,
    ) -> Result<UndoResult, TransactionError> {
        history::undo_change(&self.state, entry, policy, self.revert_edit)
    }
}

/// Locks the root directory itself, so that a rejected command creates no file. Windows and NFS
/// cannot lock a directory, and use a file in the state directory.
fn try_lock_state(state: &StateDirectory) -> io::Result<Option<File>> {
    File::open(&state.root).and_then(try_lock_file).or_else(|_| {
        disk::create_ignored_directory(&state.path)?;
        try_lock_file(fs_err::File::create(state.path.join("lock"))?.into())
    })
}

fn try_lock_file(file: File) -> io::Result<Option<File>> {
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
