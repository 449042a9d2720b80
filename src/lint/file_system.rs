//! The linter's view of the file system: the disk, or the disk with an editor's unsaved buffers.

use std::collections::BTreeMap;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::skill::files::SkillFile;
use crate::skill::{SKILL_FILE, Skill, SkillFiles};
use crate::util::{fs, paths, platform, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File {
        is_executable: bool,
    },
    Directory,
    /// A FIFO, socket or device.
    Special,
}

pub trait FileSystem: Send + Sync {
    /// The kind of entry at `path`, following symlinks.
    fn get_entry_kind(&self, path: &Path) -> Option<EntryKind>;

    /// Whether there is an entry at `path`, which may be a broken symlink.
    fn has_entry(&self, path: &Path) -> bool;

    /// The decoded text of the file at `path`; `None` if it does not exist.
    fn read_text(&self, path: &Path) -> io::Result<Option<String>>;

    /// Parses the Markdown file at `path`. `known_size` is its size on disk, if already known.
    fn read_skill(&self, path: &Path, known_size: Option<u64>) -> io::Result<Skill>;

    /// The files of the skill in `directory`, following the symlinks that stay in `boundary`.
    fn list_skill_files(&self, directory: &Path, boundary: &Path) -> SkillFiles;

    /// The files below `directory` that are not on disk, which a scan therefore misses.
    fn list_unsaved_files(&self, _directory: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether a finding at or below `path` would be shown. An editor shows only those of its buffers.
    fn is_displayed(&self, _path: &Path) -> bool {
        true
    }

    fn exists(&self, path: &Path) -> bool {
        self.get_entry_kind(path).is_some()
    }

    fn is_file(&self, path: &Path) -> bool {
        matches!(self.get_entry_kind(path), Some(EntryKind::File { .. }))
    }
}

pub struct DiskFileSystem;

impl FileSystem for DiskFileSystem {
    fn get_entry_kind(&self, path: &Path) -> Option<EntryKind> {
        let metadata = walkdir::metadata(path).ok()?;
        Some(if metadata.is_file() {
            EntryKind::File { is_executable: platform::is_executable(&metadata) }
        } else if metadata.is_dir() {
            EntryKind::Directory
        } else {
            EntryKind::Special
        })
    }

    fn has_entry(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok()
    }

    fn read_text(&self, path: &Path) -> io::Result<Option<String>> {
        Ok(text::read_text(path)?.map(|(text, _)| text))
    }

    fn read_skill(&self, path: &Path, known_size: Option<u64>) -> io::Result<Skill> {
        match known_size {
            Some(size) => Skill::read_sized(path, size, true),
            None => Skill::read(path),
        }
    }

    fn list_skill_files(&self, directory: &Path, boundary: &Path) -> SkillFiles {
        SkillFiles::scan(directory, boundary)
    }
}

/// The file system of a skill that is only in memory.
pub(super) struct EmptyFileSystem;

impl FileSystem for EmptyFileSystem {
    fn get_entry_kind(&self, _: &Path) -> Option<EntryKind> {
        None
    }

    fn has_entry(&self, _: &Path) -> bool {
        false
    }

    fn read_text(&self, _: &Path) -> io::Result<Option<String>> {
        Ok(None)
    }

    fn read_skill(&self, _: &Path, _: Option<u64>) -> io::Result<Skill> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn list_skill_files(&self, _: &Path, _: &Path) -> SkillFiles {
        SkillFiles::default()
    }
}

/// The disk, with buffers that replace files or add new ones.
#[derive(Clone, Debug, Default)]
pub struct OverlayFileSystem {
    /// By canonical path, so that a buffer also replaces its file behind a symlink.
    buffers: BTreeMap<PathBuf, Arc<str>>,
}

impl OverlayFileSystem {
    /// `path` is absolute and normalized, and need not exist on disk. `text` may start with a
    /// byte-order mark.
    pub fn insert_buffer(&mut self, path: &Path, text: Arc<str>) {
        self.buffers.insert(fs::canonicalize_existing(path), text);
    }

    /// The canonical path of each buffer.
    pub(super) fn iter_paths(&self) -> impl Iterator<Item = &Path> {
        self.buffers.keys().map(PathBuf::as_path)
    }

    fn find_buffer(&self, path: &Path) -> Option<&[u8]> {
        let buffer =
            self.buffers.get(path).or_else(|| self.buffers.get(&fs::canonicalize_existing(path)));
        buffer.map(|text| text.as_bytes())
    }

    /// The buffers below `directory`, which is canonical, by their relative path.
    fn iter_buffers<'a>(
        &'a self,
        directory: &'a Path,
    ) -> impl Iterator<Item = (&'a Path, &'a str)> {
        let following =
            self.buffers.range::<Path, _>((Bound::Excluded(directory), Bound::Unbounded));
        following.map_while(move |(path, text)| Some((path.strip_prefix(directory).ok()?, &**text)))
    }
}

impl FileSystem for OverlayFileSystem {
    fn get_entry_kind(&self, path: &Path) -> Option<EntryKind> {
        DiskFileSystem.get_entry_kind(path).or_else(|| {
            let path = fs::canonicalize_existing(&paths::normalize_path(path));
            if self.buffers.contains_key(&path) {
                return Some(EntryKind::File { is_executable: false });
            }
            self.iter_buffers(&path).next().map(|_| EntryKind::Directory)
        })
    }

    fn has_entry(&self, path: &Path) -> bool {
        DiskFileSystem.has_entry(path) || self.exists(path)
    }

    fn read_text(&self, path: &Path) -> io::Result<Option<String>> {
        match self.find_buffer(path) {
            Some(bytes) => Ok(Some(text::decode_text(bytes).0.into())),
            None => DiskFileSystem.read_text(path),
        }
    }

    fn read_skill(&self, path: &Path, known_size: Option<u64>) -> io::Result<Skill> {
        match self.find_buffer(path) {
            Some(bytes) => Ok(Skill::from_bytes(path.into(), bytes)),
            None => DiskFileSystem.read_skill(path, known_size),
        }
    }

    fn list_skill_files(&self, directory: &Path, boundary: &Path) -> SkillFiles {
        let mut files = SkillFiles::default();
        if DiskFileSystem.exists(directory) {
            files = DiskFileSystem.list_skill_files(directory, boundary);
        }
        for (relative_path, text) in self.iter_buffers(&fs::canonicalize_existing(directory)) {
            let path = paths::to_slash_string(relative_path);
            let mut listed = files.files.iter_mut().chain(&mut files.tracked_secrets);
            if let Some(file) = listed.find(|file| file.path == path) {
                *file = file.with_bytes(text.as_bytes());
            } else if !DiskFileSystem.has_entry(&directory.join(relative_path)) {
                // A file that is on disk but not listed is excluded, and so is its buffer.
                files.include_file(SkillFile::in_memory(path, text.as_bytes()));
            }
        }
        // `SKILL.md` may be a symlink to a buffer in another directory.
        if let Some(file) = files.files.iter_mut().find(|file| file.path == SKILL_FILE)
            && let Some(bytes) = self.find_buffer(&directory.join(SKILL_FILE))
        {
            *file = file.with_bytes(bytes);
        }
        files
    }

    fn is_displayed(&self, path: &Path) -> bool {
        let real_path = fs::canonicalize_existing(path);
        self.iter_paths().any(|buffer_path| buffer_path.starts_with(&real_path))
    }

    fn list_unsaved_files(&self, directory: &Path) -> Vec<PathBuf> {
        let real_directory = fs::canonicalize_existing(directory);
        let files = self.iter_buffers(&real_directory).map(|(path, _)| directory.join(path));
        files.filter(|file| !DiskFileSystem.has_entry(file)).collect()
    }
}
