//! Reverts a change, and recovers one that was interrupted.

use std::io;
use std::path::{Path, PathBuf};

use super::disk;
use super::edit::{EditConflictPolicy, RevertEdit};
use super::error::TransactionError;
use super::file_lock::FileLocks;
use super::journal::{self, Change, Journal, JournalPhase};
use super::snapshot::{self, Snapshot};
use crate::util::{git_directory, paths, text};

/// A change that an earlier process left incomplete.
#[derive(Debug)]
pub struct Recovery {
    pub title: String,
    pub outcome: RecoveryOutcome,
    /// Copies of the content that was edited after the interruption.
    pub backups: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum RecoveryOutcome {
    #[strum(to_string = "finished")]
    Finished,
    #[strum(to_string = "rolled back")]
    RolledBack,
}

/// Reverses the swaps that were applied, and deletes the change. Content that was edited since is
/// backed up first; the result has the paths of those backups.
pub(super) fn revert_change(
    change: &Change,
    journal: &Journal,
    locks: FileLocks,
) -> io::Result<Vec<PathBuf>> {
    for swap in journal.swaps.iter().rev() {
        let target = change.get_target_path(swap);
        disk::recover_swap(&change.get_staging_path(swap), &target)?;
        // Internal state that the user has edited, such as a backup, is kept.
        let is_kept = change.state.is_internal_path(&target)
            && snapshot::compute_path_digest(&target)? != swap.after.compute_digest();
        if !is_kept && change.has_staged_digest(swap, swap.before)? {
            change.apply_swap(swap)?;
        }
    }
    // A lock is an entry in its file's directory, which would not be empty.
    drop(locks);
    for directory in &journal.created_directories {
        // Fails, as intended, if the directory is not empty.
        let _ = fs_err::remove_dir(change.state.root.join(directory));
    }
    let mut backups = Vec::new();
    for swap in &journal.swaps {
        if !change.state.is_internal_path(&change.get_target_path(swap))
            && !change.has_staged_digest(swap, swap.after.compute_digest())?
        {
            backups.extend(change.back_up_staged_content(swap)?);
        }
    }
    change.delete_directory()?;
    Ok(backups)
}

/// Finishes an interrupted change, or rolls it back if one of its targets has changed since.
pub(super) fn recover_change(
    change: &Change,
    revert_edit: RevertEdit,
) -> Result<Option<Recovery>, TransactionError> {
    let Some(phase) = change.read_phase() else {
        change.delete_directory()?;
        return Ok(None);
    };
    if phase == JournalPhase::Done {
        return Ok(None);
    }
    let mut journal = change.read_journal(phase)?;
    let locks = change.lock_shared_files(&journal)?;
    let title = journal.title.clone();
    if phase == JournalPhase::Applying {
        if apply_remaining_swaps(change, &journal).is_ok() {
            change.advance_phase(phase, JournalPhase::Done)?;
            let outcome = RecoveryOutcome::Finished;
            return Ok(Some(Recovery { title, outcome, backups: Vec::new() }));
        }
        change.advance_phase(phase, JournalPhase::Reverting)?;
    }
    // Other projects may have edited a shared file since the interruption.
    let policy = EditConflictPolicy::KeepLater;
    rebase_edits(change, &mut journal, JournalPhase::Reverting, revert_edit, policy)?;
    let backups = revert_change(change, &journal, locks)?;
    Ok(Some(Recovery { title, outcome: RecoveryOutcome::RolledBack, backups }))
}

fn apply_remaining_swaps(change: &Change, journal: &Journal) -> Result<(), TransactionError> {
    let mut remaining_swaps = Vec::new();
    for swap in &journal.swaps {
        let target = change.get_target_path(swap);
        disk::recover_swap(&change.get_staging_path(swap), &target)?;
        if change.has_staged_digest(swap, swap.before)? {
            continue;
        }
        if !change.has_staged_digest(swap, swap.after.compute_digest())?
            || snapshot::compute_path_digest(&target)? != swap.before
        {
            return Err(TransactionError::Changed(target));
        }
        remaining_swaps.push(swap);
    }
    Ok(change.apply_swaps(remaining_swaps)?)
}

/// The content of `target` without the edit whose original is at `staging_path`. `None` if the
/// swap was not an edit, or if `policy` does not resolve its conflict with a later one.
pub(super) fn compute_reverted_content(
    staging_path: &Path,
    target: &Path,
    revert_edit: RevertEdit,
    policy: EditConflictPolicy,
) -> io::Result<Option<Vec<u8>>> {
    if target.is_symlink() || !target.is_file() {
        return Ok(None);
    }
    let Some((after, _)) = text::read_text(&journal::get_written_copy_path(staging_path))? else {
        return Ok(None);
    };
    let (before, _) = text::read_text(staging_path)?.unwrap_or_default();
    let Some((current, encoding)) = text::read_text(target)? else { return Ok(None) };
    Ok(revert_edit(&before, &after, &current, policy)
        .and_then(|reverted| encoding.encode(&reverted)))
}

/// Rewrites the journal as if later edits to its edited files had come first, so that reverting
/// keeps them, and returns those files. The old staging paths stay valid in case of a crash.
pub(super) fn rebase_edits(
    change: &Change,
    journal: &mut Journal,
    phase: JournalPhase,
    revert_edit: RevertEdit,
    policy: EditConflictPolicy,
) -> io::Result<Vec<PathBuf>> {
    let mut rebased_files = Vec::new();
    for swap in &mut journal.swaps {
        let staging_path = change.get_staging_path(swap);
        let target = change.get_target_path(swap);
        let is_edit = journal::get_written_copy_path(&staging_path).exists();
        if !is_edit || change.state.is_internal_path(&target) {
            continue;
        }
        disk::recover_swap(&staging_path, &target)?;
        if !change.has_staged_digest(swap, swap.before)?
            || snapshot::compute_path_digest(&target)? == swap.after.compute_digest()
        {
            continue;
        }
        let revert = |policy| compute_reverted_content(&staging_path, &target, revert_edit, policy);
        let Some(reverted) = revert(policy)? else { continue };
        let overwrites_later_edit =
            revert(EditConflictPolicy::KeepLater)?.as_ref() != Some(&reverted);
        swap.staging_path.as_mut_os_string().push("-rebased");
        let staging_path = change.get_staging_path(swap);
        for copy in [&staging_path, &journal::get_written_copy_path(&staging_path)] {
            disk::remove_path(copy)?;
            disk::copy_tree(&target, copy)?;
        }
        // A target that differs from `swap.after` is backed up when the swap is reversed.
        if !overwrites_later_edit {
            swap.after = Snapshot::from_path(&staging_path)?;
        }
        disk::write_file(&staging_path, &reverted)?;
        disk::flush_tree(&staging_path)?;
        swap.before = snapshot::compute_path_digest(&staging_path)?;
        rebased_files.push(target);
    }
    // Git must keep ignoring a private file that remains, here or in another worktree.
    let swap_count = journal.swaps.len();
    journal.swaps.retain(|swap| {
        if !swap.target.ends_with(git_directory::EXCLUDE_FILE) {
            return true;
        }
        let worktrees =
            paths::get_parent(&change.get_target_path(swap)).with_file_name("worktrees");
        rebased_files.is_empty() && !worktrees.exists()
    });
    if !rebased_files.is_empty() || journal.swaps.len() < swap_count {
        change.write_journal(journal, phase)?;
    }
    Ok(rebased_files)
}
