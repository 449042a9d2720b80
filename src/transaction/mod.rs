//! Atomic, revertible changes to files. No other code modifies a user's files.
//!
//! An operation describes a change as a [`Transaction`]. A [`StateLock`] stages all of it, writes
//! a journal, and only then swaps each staged path with its target. The content that was swapped
//! out is the history, which undo swaps back.

mod backups;
mod builder;
mod commit;
pub(crate) mod disk;
mod earlier_version;
mod edit;
mod error;
mod file_lock;
mod history;
mod journal;
mod lock;
mod precondition;
mod revert;
mod snapshot;
mod stage;
mod step;
#[cfg(test)]
mod tests;

pub use builder::Transaction;
pub use commit::ApplyOutcome;
pub use edit::{EditConflictPolicy, RevertEdit, TextEdit};
pub use error::{EditError, TransactionError};
pub use history::{
    HistoryEntry, LaterEditPolicy, MAX_HISTORY_LENGTH, UndoResult, check_undo,
    has_unfinished_change, read_history,
};
pub use lock::StateLock;
pub use revert::{Recovery, RecoveryOutcome};
pub use snapshot::compute_path_digest;
pub use step::{ChangeKind, PathChange, StepPhase};
