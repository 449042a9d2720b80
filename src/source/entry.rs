//! Validates an untrusted path from an archive, a commit or a lockfile.

use std::collections::hash_map::Entry;
use std::path::{Component, Path};

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::content_error::ContentError;
use super::hard_limits;
use crate::config::hard_limits::MAX_SKILL_ENTRIES;
use crate::skill::is_skill_file;
use crate::util::text::{format_byte_size, format_thousands};

/// A `SKILL.md` below one of these is usually sample content or a translation.
pub(super) const RESOURCE_DIRECTORIES: [&str; 13] = [
    "assets",
    "docs",
    "evals",
    "example",
    "examples",
    "fixtures",
    "reference",
    "references",
    "scripts",
    "template",
    "templates",
    "test",
    "tests",
];

/// Each message follows the entry's path.
#[derive(Clone, Debug, thiserror::Error)]
pub enum EntryError {
    #[error("is an absolute path")]
    Absolute,
    #[error("leads outside the directory")]
    Outside,
    #[error("has a name that not every system can store")]
    Unportable,
    #[error("has too long or too deep a path")]
    TooLong,
    #[error("is there twice")]
    Repeated,
    #[error("collides with `{0}`")]
    Collides(String),
    #[error("is a symbolic link")]
    Symlink,
    #[error("is a hard link to a file that is not in the archive")]
    HardLink,
    #[error("is a sparse file in the pax format, which is not supported")]
    Sparse,
    #[error(
        "has a name in an encoding other than UTF-8; create the archive again with UTF-8 names"
    )]
    Encoding,
    #[error(
        "needs over {} of decoder memory, the hard limit; compress it with Deflate",
        format_byte_size(hard_limits::MAX_DICTIONARY_BYTES)
    )]
    DecoderMemory,
    #[error(
        "is past the hard limit of {} entries in one skill",
        format_thousands(MAX_SKILL_ENTRIES)
    )]
    TooMany,
    #[error("is not a regular file")]
    Special,
    #[error(transparent)]
    Content(#[from] ContentError),
    #[error("is encrypted")]
    Encrypted,
    #[error("unpacks to more bytes than the archive says it has")]
    Understated,
    #[error("cannot be unpacked ({0})")]
    Damaged(String),
}

impl EntryError {
    /// Whether the entry was omitted only because its skill was not selected.
    pub(super) fn is_deferred(&self) -> bool {
        matches!(self, Self::Content(ContentError::Deferred))
    }
}

/// `raw` as plain names between forward slashes, which cannot leave the directory they are joined to.
/// Backslashes count as slashes, since some Windows tools write them. The root is the empty path.
pub fn normalize_path(raw: &str) -> Result<String, EntryError> {
    let has_drive = matches!(raw.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let names: Vec<_> = split_names(raw).collect();
    let path = names.join("/");
    if raw.starts_with(['/', '\\']) || has_drive || path.get(1..2) == Some(":") {
        return Err(EntryError::Absolute);
    }
    if path.len() > hard_limits::MAX_PATH_BYTES || names.len() > hard_limits::MAX_DEPTH {
        return Err(EntryError::TooLong);
    }
    names.into_iter().try_for_each(check_name)?;
    Ok(path)
}

/// The components of `raw`, without empty ones and `.`.
pub(super) fn split_names(raw: &str) -> impl Iterator<Item = &str> {
    raw.split(['/', '\\']).filter(|name| !matches!(*name, "" | "."))
}

/// Checks that `path` is already what [`normalize_path`] returns for it.
pub fn validate_path(path: &str) -> Result<(), EntryError> {
    if normalize_path(path)? == path { Ok(()) } else { Err(EntryError::Unportable) }
}

fn check_name(name: &str) -> Result<(), EntryError> {
    let is_plain = matches!(Path::new(name).components().next(), Some(Component::Normal(_)));
    // Windows drops trailing spaces, which would make `.. ` the parent.
    match name.trim_end_matches(' ') {
        ".." => Err(EntryError::Outside),
        _ if name.len() > hard_limits::MAX_NAME_BYTES => Err(EntryError::TooLong),
        _ if !is_plain || name.contains('\0') => Err(EntryError::Unportable),
        _ => Ok(()),
    }
}

/// The rest of `path` if it is `directory` or is below it.
pub(super) fn strip_directory_prefix<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(directory)?;
    if directory.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// The directories that contain `path`, outermost first, without the root.
pub(super) fn iter_parent_directories(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// The directory of `path`, if `path` is a `SKILL.md`.
pub(super) fn get_skill_directory(path: &str) -> Option<&str> {
    let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
    is_skill_file(name).then_some(directory)
}

/// Whether a parent directory of `subpath` contains samples or translations.
pub(super) fn is_in_resource_directory(subpath: &str) -> bool {
    subpath.split('/').rev().skip(1).any(|name| RESOURCE_DIRECTORIES.contains(&name))
}

/// A set of paths, compared as the file systems of macOS and Windows compare them.
#[derive(Default)]
pub struct PathCollisionChecker<'a> {
    /// The first spelling of each, and whether it is a directory.
    paths: FxHashMap<String, (&'a str, bool)>,
}

impl<'a> PathCollisionChecker<'a> {
    /// Inserts the path of a file and of its parent directories.
    pub fn insert_file(&mut self, file: &'a str) -> Result<(), EntryError> {
        iter_parent_directories(file)
            .try_for_each(|directory| self.insert_path(directory, true))?;
        self.insert_path(file, false)
    }

    fn insert_path(&mut self, path: &'a str, is_directory: bool) -> Result<(), EntryError> {
        let folded = if path.is_ascii() {
            path.to_ascii_lowercase()
        } else {
            path.nfd().flat_map(char::to_lowercase).collect()
        };
        match self.paths.entry(folded) {
            Entry::Vacant(vacant) => {
                vacant.insert((path, is_directory));
                Ok(())
            }
            Entry::Occupied(occupied) => match *occupied.get() {
                (first, true) if first == path && is_directory => Ok(()),
                (first, false) if first == path && !is_directory => Err(EntryError::Repeated),
                (first, _) => Err(EntryError::Collides(first.into())),
            },
        }
    }
}
