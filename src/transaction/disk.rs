//! The primitive write operations. Each one is a fault injection point.

use std::io;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::util::fs::{exists, read_metadata};
use crate::util::{paths, platform};

/// Called before every write. In a debug build, an environment variable selects the write at which
/// the process exits, or which fails as if the disk were full.
pub fn inject_write_fault() -> io::Result<()> {
    #[cfg(debug_assertions)]
    {
        use std::sync::atomic::{AtomicUsize, Ordering};
        static NEXT_WRITE_NUMBER: AtomicUsize = AtomicUsize::new(1);
        let number = NEXT_WRITE_NUMBER.fetch_add(1, Ordering::Relaxed).to_string();
        let is_selected_by = |variable| std::env::var(variable).is_ok_and(|value| value == number);
        if is_selected_by("SKILLS_TEST_DIE_AT_WRITE") {
            std::process::exit(137);
        }
        if is_selected_by("SKILLS_TEST_FAIL_AT_WRITE") {
            return Err(ErrorKind::StorageFull.into());
        }
    }
    Ok(())
}

pub fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    inject_write_fault()?;
    fs_err::write(path, bytes)
}

pub fn write_json(path: &Path, value: &impl Serialize) -> io::Result<fs_err::File> {
    inject_write_fault()?;
    let mut file = io::BufWriter::with_capacity(1 << 16, fs_err::File::create(path)?);
    serde_json::to_writer(&mut file, value)?;
    file.into_inner().map_err(io::IntoInnerError::into_error)
}

pub fn rename_path(from: &Path, to: &Path) -> io::Result<()> {
    inject_write_fault()?;
    platform::rename_with_retry(from, to)
}

/// Removes a file, a directory or a symlink, but never a symlink's target.
pub fn remove_path(path: &Path) -> io::Result<()> {
    let Some(metadata) = read_metadata(path)? else { return Ok(()) };
    inject_write_fault()?;
    if metadata.is_file() {
        fs_err::remove_file(path)
    } else {
        fs_err::remove_dir_all(path).or_else(|error| fs_err::remove_file(path).or(Err(error)))
    }
}

/// Creates `directory` with a `.gitignore` that ignores all of it.
pub fn create_ignored_directory(directory: &Path) -> io::Result<()> {
    let ignore_file = directory.join(".gitignore");
    if !ignore_file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
        fs_err::create_dir_all(directory)?;
        write_file(&ignore_file, b"*\n")?;
    }
    Ok(())
}

/// Copies a file, symlink or directory exactly, following no symlink.
pub fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(from).follow_root_links(false) {
        let entry = entry?;
        let copy: PathBuf =
            to.iter().chain(entry.path().strip_prefix(from).unwrap_or(Path::new(""))).collect();
        inject_write_fault()?;
        match entry.file_type() {
            kind if kind.is_dir() => platform::create_dir_like(&copy, &entry.metadata()?)?,
            kind if kind.is_file() => drop(fs_err::copy(entry.path(), copy)?),
            kind if kind.is_symlink() => {
                platform::symlink_dir(&fs_err::read_link(entry.path())?, &copy)?;
            }
            // A socket or FIFO has no content to copy.
            _ => {}
        }
    }
    Ok(())
}

/// Flushes every file and directory at and below `root`, following no symlink.
pub fn flush_tree(root: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(root).follow_root_links(false) {
        let entry = entry?;
        if entry.file_type().is_file() || entry.file_type().is_dir() {
            platform::flush(entry.path())?;
        }
    }
    Ok(())
}

/// Flushes the entry of `path` in its directory, and those of its ancestors, which may be new.
/// An ancestor that this user cannot read was not created here, and is skipped.
pub fn flush_ancestors(path: &Path) -> io::Result<()> {
    let parent = paths::get_parent(path);
    for directory in
        parent.ancestors().take_while(|ancestor| platform::is_same_file_system(ancestor, parent))
    {
        match platform::flush(directory) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => break,
            result => result?,
        }
    }
    Ok(())
}

/// As [`copy_tree`], but `to` is created atomically and is on the disk when this returns.
pub fn copy_durably(from: &Path, to: &Path) -> io::Result<()> {
    let partial = to.with_added_extension("part");
    fs_err::create_dir_all(paths::get_parent(to))?;
    remove_path(&partial)?;
    copy_tree(from, &partial)?;
    flush_tree(&partial)?;
    rename_path(&partial, to)?;
    flush_ancestors(to)
}

/// Exchanges `staging_path` and `target`. Either may be absent.
pub fn swap_paths(staging_path: &Path, target: &Path) -> io::Result<()> {
    match (exists(staging_path), exists(target)) {
        (false, false) => Ok(()),
        (false, true) => rename_path(target, staging_path),
        (true, false) => {
            fs_err::create_dir_all(paths::get_parent(target))?;
            rename_path(staging_path, target)
        }
        (true, true) => {
            inject_write_fault()?;
            if platform::exchange_paths(staging_path, target)? {
                Ok(())
            } else {
                swap_by_renames(staging_path, target)
            }
        }
    }
}

fn swap_by_renames(staging_path: &Path, target: &Path) -> io::Result<()> {
    rename_path(target, &get_displaced_path(staging_path))?;
    let result = rename_path(staging_path, target);
    recover_swap(staging_path, target).and(result)
}

/// Rolls an interrupted [`swap_by_renames`] back if the target is missing, and otherwise finishes it.
pub fn recover_swap(staging_path: &Path, target: &Path) -> io::Result<()> {
    let displaced = get_displaced_path(staging_path);
    if !exists(&displaced) {
        return Ok(());
    }
    rename_path(&displaced, if exists(staging_path) { target } else { staging_path })
}

fn get_displaced_path(staging_path: &Path) -> PathBuf {
    staging_path.with_extension("aside")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn swap_recovers_after_any_number_of_renames() {
        for rename_count in 0..=3 {
            let directory = tempfile::tempdir().unwrap();
            let (staging_path, target) = (directory.path().join("0"), directory.path().join("tea"));
            write_file(&staging_path, b"new").and(write_file(&target, b"old")).unwrap();
            let displaced = get_displaced_path(&staging_path);
            for (from, to) in
                &[(&target, &displaced), (&staging_path, &target), (&displaced, &staging_path)]
                    [..rename_count]
            {
                rename_path(from, to).unwrap();
            }
            recover_swap(&staging_path, &target).unwrap();
            let contents =
                [&target, &staging_path].map(|path| fs_err::read_to_string(path).unwrap());
            assert_eq!(contents, if rename_count < 2 { ["old", "new"] } else { ["new", "old"] });
        }
    }
}
