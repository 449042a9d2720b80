//! One change on disk: a directory with a journal, and a staging path for each target.
//!
//! A staging path contains the version that is not at the target. So applying and reverting are
//! the same swap, and the staging path alone shows whether the swap has happened. The journal's
//! file name records the change's phase.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::disk;
use super::error::TransactionError;
use super::file_lock::FileLocks;
use super::snapshot::{self, Snapshot};
use super::step::{ChangeKind, PathChange};
use crate::config::StateDirectory;
use crate::util::format_version::check_format_version;
use crate::util::hash::{Hash, compute_path_key};
use crate::util::{fs, git_directory, parallel, paths, text};

pub const VERSION: u32 = 1;
/// Lists the change's staging directories on other file systems.
const STAGING_DIRECTORIES_FILE: &str = "annexes.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JournalPhase {
    Applying,
    Done,
    Reverting,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Journal {
    pub version: u32,
    pub title: String,
    #[serde(rename = "time")]
    pub unix_time_ms: u64,
    /// Identifies the project that the command ran in.
    #[serde(rename = "origin")]
    pub project_key: String,
    pub swaps: Vec<Swap>,
    /// The parent directories that the change created, deepest first.
    #[serde(rename = "created")]
    pub created_directories: Vec<PathBuf>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Swap {
    /// Relative to the state's root, or absolute.
    pub target: PathBuf,
    /// Relative to the change's directory, or absolute.
    #[serde(rename = "slot")]
    pub staging_path: PathBuf,
    pub before: Option<Hash>,
    pub after: Snapshot,
    #[serde(rename = "is_precious")]
    pub needs_backup: bool,
    /// Whether other projects may edit the target, so that it is swapped only under its lock.
    #[serde(default)]
    pub is_shared: bool,
}

/// The copy of an edited file as the change wrote it.
pub fn get_written_copy_path(staging_path: &Path) -> PathBuf {
    staging_path.with_extension("written")
}

/// A change's directory in the history.
#[derive(Clone, Debug)]
pub struct Change<'a> {
    pub state: &'a StateDirectory,
    pub number: u64,
    pub directory: PathBuf,
}

impl<'a> Change<'a> {
    pub fn from_number(state: &'a StateDirectory, number: u64) -> Self {
        Self { state, number, directory: state.get_history_directory().join(number.to_string()) }
    }

    /// Oldest first.
    pub fn list_all(state: &'a StateDirectory) -> Vec<Self> {
        let entries = state.get_history_directory().read_dir().into_iter().flatten().flatten();
        let mut numbers: Vec<u64> =
            entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        numbers.sort_unstable();
        numbers.into_iter().map(|number| Self::from_number(state, number)).collect()
    }

    /// `None` until staging is complete, and again while the change is being deleted.
    pub fn read_phase(&self) -> Option<JournalPhase> {
        let phases = [JournalPhase::Done, JournalPhase::Applying, JournalPhase::Reverting];
        phases.into_iter().find(|&phase| self.get_journal_path(phase).exists())
    }

    pub fn read_journal(&self, phase: JournalPhase) -> Result<Journal, TransactionError> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let path = self.get_journal_path(phase);
        let journal = read_json::<Journal>(&path);
        let version = match &journal {
            Ok(journal) => journal.version,
            Err(_) => read_json::<Header>(&path)?.version,
        };
        check_format_version(&path, version, VERSION)?;
        journal
    }

    /// The commit point: after this, recovery finishes the change rather than deleting it.
    pub fn begin_applying(&self, journal: &Journal) -> io::Result<()> {
        self.write_journal(journal, JournalPhase::Applying)?;
        disk::flush_ancestors(&self.get_journal_path(JournalPhase::Applying))
    }

    pub fn write_journal(&self, journal: &Journal, phase: JournalPhase) -> io::Result<()> {
        let temporary_path = self.directory.join("journal.part");
        disk::write_json(&temporary_path, journal)?.sync_data()?;
        disk::rename_path(&temporary_path, &self.get_journal_path(phase))
    }

    pub fn advance_phase(&self, from: JournalPhase, to: JournalPhase) -> io::Result<()> {
        disk::rename_path(&self.get_journal_path(from), &self.get_journal_path(to))
    }

    pub fn get_staging_path(&self, swap: &Swap) -> PathBuf {
        self.directory.join(&swap.staging_path)
    }

    pub fn get_target_path(&self, swap: &Swap) -> PathBuf {
        self.state.root.join(&swap.target)
    }

    /// Whether the staging path contains the version with `digest`.
    pub fn has_staged_digest(&self, swap: &Swap, digest: Option<Hash>) -> io::Result<bool> {
        Ok(snapshot::compute_path_digest(&self.get_staging_path(swap))? == digest)
    }

    pub fn apply_swap(&self, swap: &Swap) -> io::Result<()> {
        disk::swap_paths(&self.get_staging_path(swap), &self.get_target_path(swap))
    }

    /// Applies `swaps` in order, except that backups are applied and flushed first.
    pub fn apply_swaps<'s>(&self, swaps: impl IntoIterator<Item = &'s Swap>) -> io::Result<()> {
        let (backups, others): (Vec<_>, Vec<_>) =
            swaps.into_iter().partition(|swap| self.is_backup(swap));
        backups.iter().try_for_each(|swap| self.apply_swap(swap))?;
        if let Some(backup) = backups.first() {
            disk::flush_ancestors(&self.get_target_path(backup))?;
        }
        others.into_iter().try_for_each(|swap| self.apply_swap(swap))
    }

    pub fn is_backup(&self, swap: &Swap) -> bool {
        self.get_target_path(swap).starts_with(self.state.get_backup_directory())
    }

    /// Locks the targets that other projects may edit.
    pub fn lock_shared_files(&self, journal: &Journal) -> Result<FileLocks, TransactionError> {
        let mut files = Vec::new();
        for swap in &journal.swaps {
            let target = self.get_target_path(swap);
            // A journal of release 0.1.0 does not record `is_shared`.
            if swap.is_shared
                || target.ends_with(git_directory::EXCLUDE_FILE)
                || get_written_copy_path(&self.get_staging_path(swap)).exists()
            {
                files.push(target);
            }
        }
        FileLocks::acquire(files)
    }

    /// Copies the staged content, if any, to the backup directory. It is not moved, because
    /// recovery would take an empty staging path for a different state.
    pub fn back_up_staged_content(&self, swap: &Swap) -> io::Result<Option<PathBuf>> {
        let staging_path = self.get_staging_path(swap);
        if !fs::exists(&staging_path) {
            return Ok(None);
        }
        let name = paths::get_file_name(&swap.target);
        let backup_path = self.state.find_unused_backup_path(&name, |_| false);
        disk::copy_durably(&staging_path, &backup_path)?;
        Ok(Some(backup_path))
    }

    /// The effects on the user's files, without those on internal state.
    pub fn list_path_changes(&self, journal: &Journal) -> Vec<PathChange> {
        let mut changes = Vec::new();
        for swap in &journal.swaps {
            let path = self.get_target_path(swap);
            if !self.state.is_internal_path(&path) {
                let verb =
                    ChangeKind::from_existence(swap.before.is_some(), !swap.after.is_empty());
                changes.push(PathChange { verb, path });
            }
        }
        changes
    }

    /// Creates this change's directory in `staging_root`. It is recorded first, so that a crash
    /// cannot orphan it.
    pub fn add_staging_directory(&self, staging_root: &Path) -> io::Result<PathBuf> {
        let directory = staging_root.join(compute_path_key(&self.directory));
        let mut directories = self.read_staging_directories();
        if !directories.contains(&directory) {
            directories.push(directory.clone());
            disk::write_json(&self.directory.join(STAGING_DIRECTORIES_FILE), &directories)?;
            disk::create_ignored_directory(staging_root)?;
            disk::remove_path(&directory)?;
            fs_err::create_dir(&directory)?;
        }
        Ok(directory)
    }

    /// Deletes the change. The journal is deleted first, so a partly deleted change has none.
    pub fn delete_directory(&self) -> io::Result<()> {
        if let Some(phase) = self.read_phase() {
            disk::remove_path(&self.get_journal_path(phase))?;
        }
        for directory in self.read_staging_directories() {
            disk::remove_path(&directory)?;
        }
        let entries = fs_err::read_dir(&self.directory)?.collect::<io::Result<Vec<_>>>()?;
        for result in parallel::map(entries, |entry| disk::remove_path(&entry.path())) {
            result?;
        }
        disk::remove_path(&self.directory)
    }

    fn read_staging_directories(&self) -> Vec<PathBuf> {
        let file = text::read_text(&self.directory.join(STAGING_DIRECTORIES_FILE)).ok().flatten();
        file.and_then(|(source, _)| serde_json::from_str(&source).ok()).unwrap_or_default()
    }

    fn get_journal_path(&self, phase: JournalPhase) -> PathBuf {
        self.directory.join(match phase {
            JournalPhase::Applying => "applying.json",
            JournalPhase::Done => "done.json",
            JournalPhase::Reverting => "reverting.json",
        })
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, TransactionError> {
    serde_json::from_reader(BufReader::new(fs_err::File::open(path)?))
        .map_err(|cause| TransactionError::InvalidJournal { path: path.into(), cause })
}
