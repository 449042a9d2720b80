//! Everything that differs between operating systems.

use std::fs::Permissions;
use std::io;
use std::path::Path;
use std::process::Command;

use walkdir::Metadata;

/// Where Claude Code looks for an organisation's policy.
pub const MANAGED_DIRECTORY: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

/// Whether this platform's files have an executable bit.
pub const HAS_EXECUTABLE_BIT: bool = cfg!(unix);

/// Whether this platform's file systems are usually case-sensitive.
pub const CASE_SENSITIVE: bool = !cfg!(any(target_os = "macos", windows));

pub use os::{
    TemporaryLock, create_dir_like, flush, get_owner_only_permissions, is_executable,
    is_same_file_system, set_executable, symlink_dir,
};

/// Swaps two paths atomically. `Ok(false)` if the platform or file system does not support that.
#[cfg(any(target_os = "linux", target_os = "macos"))]
pub fn exchange_paths(left: &Path, right: &Path) -> io::Result<bool> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;
    match renameat_with(CWD, left, CWD, right, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(true),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
        Err(errno) => {
            let cause = io::Error::from(errno);
            Err(io::Error::new(
                cause.kind(),
                format!("cannot replace `{}`: {cause}", right.display()),
            ))
        }
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn exchange_paths(_: &Path, _: &Path) -> io::Result<bool> {
    Ok(false)
}

/// Retries on Windows, where a virus scanner briefly keeps new files open.
pub fn rename_with_retry(from: &Path, to: &Path) -> io::Result<()> {
    let mut retries = if cfg!(windows) { 20 } else { 0 };
    loop {
        match fs_err::rename(from, to) {
            Err(error) if retries > 0 && error.kind() == io::ErrorKind::PermissionDenied => {
                retries -= 1;
                std::thread::sleep(std::time::Duration::from_millis(100));
            }
            result => return result,
        }
    }
}

/// Whether this user may create symlinks, which on Windows requires a privilege.
pub fn can_create_symlinks() -> bool {
    let create_symlink = |directory: tempfile::TempDir| {
        symlink_dir(directory.path(), &directory.path().join("link"))
    };
    cfg!(unix) || tempfile::tempdir().and_then(create_symlink).is_ok()
}

/// The user's shell, ready to run `line`. It leaves Ctrl-C to the programs that it starts.
pub fn build_shell_command(line: &str) -> Command {
    let (shell, flag, prefix) =
        if cfg!(windows) { ("cmd", "/C", "") } else { ("sh", "-c", "trap : INT; ") };
    let mut command = Command::new(shell);
    command.args([flag, &format!("{prefix}{line}")]);
    command
}

#[cfg(unix)]
mod os {
    use std::os::unix::fs::{MetadataExt as _, PermissionsExt};

    use walkdir::os::unix::MetadataExt as _;

    use super::{Metadata, Path, Permissions, io};

    /// An exclusive lock on an empty directory that exists only while it is held. Git does not
    /// report an empty directory, so one left by a killed process is invisible until it is reused.
    #[derive(Debug)]
    pub struct TemporaryLock(fs_err::File);

    impl TemporaryLock {
        /// Returns `None` if another process holds the lock.
        pub fn try_acquire(path: std::path::PathBuf) -> io::Result<Option<Self>> {
            match fs_err::create_dir(&path) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
            let directory = fs_err::File::open(&path)?;
            match directory.file().try_lock() {
                Ok(()) => {}
                Err(std::fs::TryLockError::WouldBlock) => return Ok(None),
                Err(std::fs::TryLockError::Error(error)) => return Err(error),
            }
            // The previous holder may have removed the directory after it was opened here.
            let is_current = directory.metadata()?.ino() == fs_err::metadata(&path)?.ino();
            Ok(is_current.then(|| Self(directory)))
        }
    }

    impl Drop for TemporaryLock {
        fn drop(&mut self) {
            let _ = fs_err::remove_dir(self.0.path());
        }
    }

    /// Waits until a file's content, or a directory's entries, are on the disk.
    pub fn flush(path: &Path) -> io::Result<()> {
        match fs_err::File::open(path)?.sync_all() {
            // Some file systems cannot flush a directory.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(()),
            result => result,
        }
    }

    pub fn is_executable(metadata: &Metadata) -> bool {
        metadata.mode() & 0o111 != 0
    }

    /// Whether an entry can be renamed from one of these existing directories to the other.
    pub fn is_same_file_system(left: &Path, right: &Path) -> bool {
        let get_device =
            |directory: &Path| directory.metadata().ok().map(|metadata| metadata.dev());
        get_device(left) == get_device(right)
    }

    /// Sets the execute bit for everyone who may read the file, or clears all execute bits.
    pub fn set_executable(path: &Path, executable: bool) -> io::Result<()> {
        let mode = fs_err::metadata(path)?.permissions().mode();
        let mode = if executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 };
        fs_err::set_permissions(path, PermissionsExt::from_mode(mode))
    }

    /// Permissions for a directory that no other user may access.
    pub fn get_owner_only_permissions() -> Option<Permissions> {
        Some(Permissions::from_mode(0o700))
    }

    /// Creates a directory with the permissions of `template`, plus full access for its owner.
    pub fn create_dir_like(path: &Path, template: &Metadata) -> io::Result<()> {
        fs_err::create_dir(path)?;
        fs_err::set_permissions(path, Permissions::from_mode(template.mode() | 0o700))
    }

    pub fn symlink_dir(target: &Path, symlink: &Path) -> io::Result<()> {
        fs_err::os::unix::fs::symlink(target, symlink)
    }
}

#[cfg(windows)]
mod os {
    use super::{Metadata, Path, Permissions, io};

    /// A file opened for exclusive access, which the system deletes when it is closed.
    #[derive(Debug)]
    pub struct TemporaryLock {
        _file: std::fs::File,
    }

    impl TemporaryLock {
        /// Returns `None` if another process holds the lock.
        pub fn try_acquire(path: std::path::PathBuf) -> io::Result<Option<Self>> {
            use std::os::windows::fs::OpenOptionsExt as _;
            const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
            const ERROR_SHARING_VIOLATION: i32 = 32;
            let mut options = std::fs::File::options();
            options.write(true).create(true).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
            match options.open(path) {
                Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => Ok(None),
                result => Ok(Some(Self { _file: result? })),
            }
        }
    }

    /// Windows flushes only a handle with write access, which excludes directories.
    pub fn flush(path: &Path) -> io::Result<()> {
        let metadata = fs_err::metadata(path)?;
        if metadata.is_dir() || metadata.permissions().readonly() {
            return Ok(());
        }
        fs_err::OpenOptions::new().write(true).open(path)?.sync_all()
    }

    pub fn is_executable(_: &Metadata) -> bool {
        false
    }

    pub fn is_same_file_system(left: &Path, right: &Path) -> bool {
        left.components().next() == right.components().next()
    }

    pub fn set_executable(_: &Path, _: bool) -> io::Result<()> {
        Ok(())
    }

    /// The temporary directory is the user's own already.
    pub fn get_owner_only_permissions() -> Option<Permissions> {
        None
    }

    pub fn create_dir_like(path: &Path, _: &Metadata) -> io::Result<()> {
        fs_err::create_dir(path)
    }

    pub fn symlink_dir(target: &Path, symlink: &Path) -> io::Result<()> {
        fs_err::os::windows::fs::symlink_dir(target, symlink)
    }
}
