//! An archive's entries in a form that is the same for every format, checked before any is written.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::source::entry::EntryError;
use crate::source::hard_limits::HardLimitError;
use crate::source::{FetchError, entry, hard_limits};
use crate::util::{paths, text};

pub struct Member {
    /// The entry's index in the archive.
    pub index: usize,
    /// Relative and normalized. That of a rejected member is only ever displayed.
    pub path: String,
    pub size: u64,
    pub kind: MemberKind,
}

#[derive(Clone)]
pub enum MemberKind {
    File {
        is_executable: bool,
    },
    /// `target` is the path of an earlier [`MemberKind::File`].
    HardLink {
        target: String,
        is_executable: bool,
    },
    Symlink {
        target: String,
    },
    /// Never written. It rejects the skill that contains it.
    Rejected(EntryError),
}

#[derive(Default)]
pub struct Listing {
    /// Every entry but the directories.
    pub members: Vec<Member>,
    directories: FxHashSet<String>,
    /// Whether the archive's comment is a commit id, as `git archive` writes it.
    pub is_from_git: bool,
    /// The size of the archive itself.
    pub packed_size: u64,
    name_bytes: usize,
}

impl Listing {
    pub fn add_directory(&mut self, raw_name: &[u8]) -> Result<(), FetchError> {
        self.count_name_bytes(raw_name.len())?;
        if let Ok(Ok(path)) = str::from_utf8(raw_name).map(entry::normalize_path)
            && !path.is_empty()
        {
            self.directories.insert(path);
        }
        Ok(())
    }

    /// The directories that symlinks point to. If one is empty, no member's path implies it.
    pub fn find_symlink_targets(&self) -> Vec<String> {
        // An empty directory from git is a submodule, whose content is missing.
        if self.is_from_git {
            return Vec::new();
        }
        let mut targets = Vec::new();
        for member in &self.members {
            if let MemberKind::Symlink { target } = &member.kind {
                let path = paths::get_parent(Path::new(&member.path)).join(target);
                let path = paths::to_slash_string(&paths::normalize_path(&path));
                targets.extend(self.directories.get(&path).cloned());
            }
        }
        targets
    }

    fn count_name_bytes(&mut self, byte_count: usize) -> Result<(), FetchError> {
        self.name_bytes += byte_count;
        if self.name_bytes as u64 > hard_limits::MAX_INDEX_BYTES {
            return Err(HardLimitError::NameBytes.into());
        }
        Ok(())
    }

    /// Adds an entry. Fails if `raw_name` leaves the archive, which no file of a directory can.
    pub fn add_member(
        &mut self,
        index: usize,
        raw_name: &[u8],
        size: u64,
        kind: MemberKind,
    ) -> Result<(), FetchError> {
        self.count_name_bytes(raw_name.len())?;
        if let MemberKind::Symlink { target } | MemberKind::HardLink { target, .. } = &kind {
            self.count_name_bytes(target.len())?;
        }
        hard_limits::check_entry_count(self.members.len() + 1)?;

        let name = String::from_utf8_lossy(raw_name);
        let (path, kind) = match entry::normalize_path(&name) {
            Err(cause @ (EntryError::Absolute | EntryError::Outside)) => {
                return Err(FetchError::Entry {
                    path: text::truncate_to_width(&name, 200).into(),
                    cause,
                });
            }
            Err(cause) => {
                let names: Vec<_> = entry::split_names(&name).collect();
                (names.join("/"), MemberKind::Rejected(cause))
            }
            Ok(path) if path.is_empty() => return Ok(()),
            // An archive does not record which legacy code page its names are in.
            Ok(path) if str::from_utf8(raw_name).is_err() => {
                (path, MemberKind::Rejected(EntryError::Encoding))
            }
            Ok(path) => (path, kind),
        };
        self.members.push(Member { index, path, size, kind });
        Ok(())
    }
}

impl MemberKind {
    pub fn from_symlink_target(target: &[u8]) -> Self {
        match str::from_utf8(target) {
            Ok(target) if target.len() > hard_limits::MAX_PATH_BYTES => {
                Self::Rejected(EntryError::TooLong)
            }
            Ok(target) => Self::Symlink { target: target.into() },
            Err(_) => Self::Rejected(EntryError::Encoding),
        }
    }
}
