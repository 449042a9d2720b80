//! Copies to `saved/` of content that may exist nowhere else.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use super::disk;
use super::journal::{Change, JournalPhase, Swap};
use super::snapshot::Snapshot;
use crate::config::StateDirectory;
use crate::util::{fs, paths};

/// Exists once all content in a worktree's state directory has a persistent copy.
const MIGRATION_MARKER: &str = "backups-migrated";

/// Git deletes a linked worktree's history with the worktree, so there the content that `swaps`
/// replace is backed up by the transaction itself. Returns the staged backups.
pub fn stage_worktree_backups(change: &Change, swaps: Vec<&mut Swap>) -> io::Result<Vec<Swap>> {
    let state = change.state;
    let mut backups = Vec::new();
    if !state.is_linked_worktree() {
        return Ok(backups);
    }
    let mut planned_paths = HashSet::new();
    let mut planned_digests = HashSet::new();
    for swap in swaps.iter().filter(|swap| change.is_backup(swap)) {
        planned_paths.insert(change.get_target_path(swap));
        planned_digests.insert(swap.after.compute_digest());
    }
    for swap in swaps.into_iter().filter(|swap| swap.needs_backup && swap.before.is_some()) {
        swap.needs_backup = false;
        if planned_digests.contains(&swap.before) {
            continue;
        }
        let name = paths::get_file_name(&swap.target);
        let backup_path = state.find_unused_backup_path(&name, |path| planned_paths.contains(path));
        let mut backup = Swap {
            target: state.to_portable_path(&backup_path),
            staging_path: PathBuf::from(format!("backup-{}", backups.len())),
            ..Swap::default()
        };
        let staging_path = change.get_staging_path(&backup);
        disk::copy_tree(&change.get_target_path(swap), &staging_path)?;
        disk::flush_tree(&staging_path)?;
        backup.after = Snapshot::from_path(&staging_path)?;
        backups.push(backup);
        planned_paths.insert(backup_path);
    }
    Ok(backups)
}

/// Copies the backups that release 0.1.0 kept in a linked worktree's own state directory.
pub fn migrate_worktree_backups(state: &StateDirectory) -> io::Result<()> {
    let marker = state.path.join(MIGRATION_MARKER);
    if !state.is_linked_worktree() || !state.path.exists() || marker.exists() {
        return Ok(());
    }
    for entry in state.path.join("saved").read_dir().into_iter().flatten() {
        let entry = entry?;
        let backup_path = state.get_backup_directory().join(entry.file_name());
        if !fs::exists(&backup_path) {
            disk::copy_durably(&entry.path(), &backup_path)?;
        }
    }
    for change in Change::list_all(state) {
        // `undo` reports an unreadable journal, which must not block other commands.
        let Ok(journal) = change.read_journal(JournalPhase::Done) else { continue };
        for swap in journal.swaps.iter().filter(|swap| swap.needs_backup) {
            change.back_up_staged_content(swap)?;
        }
    }
    disk::write_file(&marker, b"")
}
