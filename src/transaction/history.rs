//! The changes that can still be undone.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::edit::{EditConflictPolicy, RevertEdit};
use super::error::TransactionError;
use super::journal::{Change, Journal, JournalPhase};
use super::revert;
use super::step::PathChange;
use crate::config::StateDirectory;
use crate::util::parallel;

/// The number of changes that each state directory keeps.
pub const MAX_HISTORY_LENGTH: usize = 50;

#[derive(Clone, Debug)]
pub struct HistoryEntry {
    number: u64,
    pub title: String,
    pub time: SystemTime,
    /// Whether the change was made by a command that ran in the current project.
    pub is_from_current_project: bool,
    pub changes: Vec<PathChange>,
}

/// What undo does with a later edit that it cannot keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaterEditPolicy {
    Fail,
    BackUp,
}

impl LaterEditPolicy {
    fn to_conflict_policy(self) -> EditConflictPolicy {
        match self {
            Self::Fail => EditConflictPolicy::Fail,
            Self::BackUp => EditConflictPolicy::Overwrite,
        }
    }
}

#[derive(Debug)]
pub struct UndoResult {
    /// Copies of the later edits that were replaced.
    pub backups: Vec<PathBuf>,
    /// The edited files in which later edits were kept.
    pub rebased_files: Vec<PathBuf>,
}

/// Newest first. Each journal is read only when the iterator reaches it.
pub fn read_history(
    state: &StateDirectory,
) -> impl Iterator<Item = Result<HistoryEntry, TransactionError>> {
    list_completed_changes(state).into_iter().rev().filter_map(|change| {
        let journal = match change.read_journal(JournalPhase::Done) {
            Ok(journal) => journal,
            // No lock is held, so another process may have undone the change since it was listed.
            Err(TransactionError::Io(error)) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => return Some(Err(error)),
        };
        Some(Ok(HistoryEntry {
            number: change.number,
            changes: change.list_path_changes(&journal),
            time: get_time(&journal),
            is_from_current_project: journal.project_key == state.project_key,
            title: journal.title,
        }))
    })
}

/// Whether a change is in progress, or was interrupted.
pub fn has_unfinished_change(state: &StateDirectory) -> bool {
    let changes = Change::list_all(state);
    changes.iter().filter_map(Change::read_phase).any(|phase| phase != JournalPhase::Done)
}

/// Returns the result that undoing `entry` would have, except for the backups, and writes nothing.
pub fn check_undo(
    state: &StateDirectory,
    entry: &HistoryEntry,
    policy: LaterEditPolicy,
    revert_edit: RevertEdit,
) -> Result<UndoResult, TransactionError> {
    let change = Change::from_number(state, entry.number);
    let journal = read_entry_journal(&change, entry)?;
    let rebased_files = check_swaps(&change, &journal, policy, revert_edit)?;
    Ok(UndoResult { backups: Vec::new(), rebased_files })
}

pub(super) fn undo_change(
    state: &StateDirectory,
    entry: &HistoryEntry,
    policy: LaterEditPolicy,
    revert_edit: RevertEdit,
) -> Result<UndoResult, TransactionError> {
    let change = Change::from_number(state, entry.number);
    let mut journal = read_entry_journal(&change, entry)?;
    let locks = change.lock_shared_files(&journal)?;
    check_swaps(&change, &journal, policy, revert_edit)?;
    let policy = policy.to_conflict_policy();
    let rebased_files =
        revert::rebase_edits(&change, &mut journal, JournalPhase::Done, revert_edit, policy)?;
    change.advance_phase(JournalPhase::Done, JournalPhase::Reverting)?;
    Ok(UndoResult { backups: revert::revert_change(&change, &journal, locks)?, rebased_files })
}

/// Deletes the oldest changes, after backing up the content that exists only in them.
pub(super) fn prune_history(state: &StateDirectory) -> Result<(), TransactionError> {
    let changes = list_completed_changes(state);
    for change in &changes[..changes.len().saturating_sub(MAX_HISTORY_LENGTH)] {
        let journal = change.read_journal(JournalPhase::Done)?;
        for swap in journal.swaps.iter().filter(|swap| swap.needs_backup) {
            change.back_up_staged_content(swap)?;
        }
        change.delete_directory()?;
    }
    Ok(())
}

/// Fails if another process has undone `entry`, after which its number may have been reused.
fn read_entry_journal(change: &Change, entry: &HistoryEntry) -> Result<Journal, TransactionError> {
    if change.read_phase() == Some(JournalPhase::Done) {
        let journal = change.read_journal(JournalPhase::Done)?;
        if get_time(&journal) == entry.time && journal.title == entry.title {
            return Ok(journal);
        }
    }
    Err(TransactionError::Changed(change.state.get_history_directory()))
}

/// Fails if a swap cannot be reversed. Returns the edited files whose later edits can be kept.
fn check_swaps(
    change: &Change,
    journal: &Journal,
    policy: LaterEditPolicy,
    revert_edit: RevertEdit,
) -> Result<Vec<PathBuf>, TransactionError> {
    let results = parallel::map(journal.swaps.iter().collect(), |swap| {
        let target = change.get_target_path(swap);
        if !change.has_staged_digest(swap, swap.before)? {
            return Err(TransactionError::BackupDamaged(target));
        }
        if change.state.is_internal_path(&target) {
            return Ok(None);
        }
        let Some(edited_path) = swap.after.find_first_change(&target)? else { return Ok(None) };
        let staging_path = change.get_staging_path(swap);
        let on_conflict = policy.to_conflict_policy();
        let reverted =
            revert::compute_reverted_content(&staging_path, &target, revert_edit, on_conflict)?;
        if reverted.is_some() {
            return Ok(Some(target));
        }
        match policy {
            LaterEditPolicy::Fail => Err(TransactionError::EditedSince(edited_path)),
            LaterEditPolicy::BackUp => Ok(None),
        }
    });
    results.into_iter().filter_map(Result::transpose).collect()
}

fn list_completed_changes(state: &StateDirectory) -> Vec<Change<'_>> {
    let mut changes = Change::list_all(state);
    changes.retain(|change| change.read_phase() == Some(JournalPhase::Done));
    changes
}

fn get_time(journal: &Journal) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(journal.unix_time_ms)
}
