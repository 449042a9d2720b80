//! Locks on the files that several projects or worktrees edit, such as an agent's user settings.
//!
//! A lock is a temporary entry beside the file's real path, so it is independent of the state
//! directory and of symlinks. Deadlock is impossible: a process takes all its file locks in one
//! call, in path order, and waits for no other lock, prompt or fetch while it holds them.

use std::collections::BTreeSet;
use std::io;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::error::TransactionError;
use crate::util::paths;
use crate::util::platform::TemporaryLock;

const POLL_INTERVAL: Duration = Duration::from_millis(2);
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(300);

/// Holds the locks until dropped.
#[derive(Debug, Default)]
pub struct FileLocks {
    locks: Vec<TemporaryLock>,
    /// The directories created to hold a lock. Those that stay empty are removed on drop.
    pub created_directories: BTreeSet<PathBuf>,
}

impl FileLocks {
    /// `files` must have their symlinks resolved, and need not exist.
    pub fn acquire(files: impl IntoIterator<Item = PathBuf>) -> Result<Self, TransactionError> {
        let mut acquired = Self::default();
        let start = Instant::now();
        for file in BTreeSet::from_iter(files) {
            while !acquired.try_lock_file(&file)? {
                if start.elapsed() > LOCK_TIMEOUT {
                    return Err(TransactionError::Busy(file));
                }
                std::thread::sleep(POLL_INTERVAL);
            }
        }
        Ok(acquired)
    }

    fn try_lock_file(&mut self, file: &Path) -> io::Result<bool> {
        let directory = paths::get_parent(file);
        let missing = directory.ancestors().take_while(|ancestor| !ancestor.exists());
        self.created_directories.extend(missing.map(PathBuf::from));
        let lock_path = directory.join(format!(".{}.skills-lock", paths::get_file_name(file)));
        match fs_err::create_dir_all(directory).and_then(|()| TemporaryLock::try_acquire(lock_path))
        {
            Ok(Some(lock)) => {
                self.locks.push(lock);
                Ok(true)
            }
            Ok(None) => Ok(false),
            // The previous holder removed the lock, or its empty directory, during this attempt.
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error),
        }
    }
}

impl Drop for FileLocks {
    fn drop(&mut self) {
        self.locks.clear();
        for directory in self.created_directories.iter().rev() {
            let _ = fs_err::remove_dir(directory);
        }
    }
}
