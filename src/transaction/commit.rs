//! Commits a transaction: stages it, checks its preconditions, writes the journal, and swaps.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::builder::Transaction;
use super::error::TransactionError;
use super::file_lock::FileLocks;
use super::journal::{self, Change, Journal, JournalPhase};
use super::step::Step;
use super::{disk, revert, snapshot, stage};
use crate::config::StateDirectory;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApplyOutcome {
    Changed,
    /// Every path already had its planned content.
    Unchanged,
}

/// Makes the whole change or none of it.
pub(super) fn commit_transaction(
    state: &StateDirectory,
    mut transaction: Transaction,
) -> Result<ApplyOutcome, TransactionError> {
    // A plan that does nothing can be stale too.
    transaction.check_target_preconditions()?;
    let steps = transaction.take_steps();
    if steps.is_empty() {
        return Ok(ApplyOutcome::Unchanged);
    }
    disk::create_ignored_directory(&state.path)?;
    let number = Change::list_all(state).last().map_or(0, |last| last.number) + 1;
    let change = Change::from_number(state, number);
    fs_err::create_dir_all(&change.directory)?;
    let (journal, locks) = match prepare_change(&change, transaction, steps) {
        Ok(Some(prepared)) => prepared,
        result => {
            // If this fails, the next run deletes the directory, because it has no journal.
            let _ = change.delete_directory();
            return result.map(|_| ApplyOutcome::Unchanged);
        }
    };
    let result = change
        .apply_swaps(&journal.swaps)
        .and_then(|()| change.advance_phase(JournalPhase::Applying, JournalPhase::Done));
    if let Err(error) = result {
        // If the rollback fails too, the next run recovers from the journal.
        let _ = change
            .advance_phase(JournalPhase::Applying, JournalPhase::Reverting)
            .and_then(|()| revert::revert_change(&change, &journal, locks));
        return Err(error.into());
    }
    Ok(ApplyOutcome::Changed)
}

/// Stages `steps` and writes the journal. Returns `None` if no step changes anything.
fn prepare_change(
    change: &Change,
    transaction: Transaction,
    steps: Vec<Step>,
) -> Result<Option<(Journal, FileLocks)>, TransactionError> {
    let staged = stage::stage_steps(change, steps);
    // Another program may have written during staging, which may also be why staging failed.
    transaction.check_preconditions()?;
    let (swaps, locks) = staged?;
    if swaps.is_empty() {
        return Ok(None);
    }
    let state = change.state;
    let mut created_directories: BTreeSet<_> =
        locks.created_directories.iter().map(|path| state.to_portable_path(path)).collect();
    for swap in &swaps {
        let target = change.get_target_path(swap);
        if swap.is_shared && snapshot::compute_path_digest(&target)? != swap.before {
            return Err(TransactionError::Changed(target));
        }
        let missing_parents = target.ancestors().skip(1).take_while(|parent| !parent.exists());
        created_directories.extend(missing_parents.map(|parent| state.to_portable_path(parent)));
    }
    let journal = Journal {
        version: journal::VERSION,
        title: transaction.title,
        unix_time_ms: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64,
        project_key: state.project_key.clone(),
        swaps,
        created_directories: created_directories.into_iter().rev().collect(),
    };
    change.begin_applying(&journal)?;
    Ok(Some((journal, locks)))
}
