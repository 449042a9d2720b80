//! The files of a skill as it would be distributed: symlinks resolved, exclusions applied.

mod cache;
mod gitignore;
mod pinned;
mod scan;

use std::borrow::Cow;
use std::collections::HashSet;
use std::io;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use gitignore::is_ignored_by_git;
pub use scan::{IgnorePolicy, clear_caches};

use super::exclusion::Exclusion;
use super::{SKILL_FILE, Skill, exclusion, is_skill_file};
use crate::config::{Limits, hard_limits};
pub use crate::util::fs::FileContent;
use crate::util::fs::FileEntry;
use crate::util::text;
use crate::util::text::format_thousands;

/// Enough for a private key after a chain of certificates.
const SECRET_SCAN_BYTES: u64 = 16 << 10;

#[derive(Clone, Debug, Default)]
pub struct SkillFiles {
    /// Sorted by path; `SKILL.md` is one of them.
    pub files: Vec<SkillFile>,
    pub excluded: Vec<(String, Exclusion)>,
    /// Entries that cannot be distributed.
    pub unsupported: Vec<(String, UnsupportedEntry)>,
    /// The excluded secrets that git tracks. They are not distributed, but are still linted.
    pub tracked_secrets: Vec<SkillFile>,
    /// Where the files were listed, if that was on disk.
    pub source: Option<SourceLocation>,
}

/// A skill's directory, and the root of the source that contains it.
#[derive(Clone, Debug)]
pub struct SourceLocation {
    pub directory: PathBuf,
    pub root: PathBuf,
    /// For a git source, every path in the commit, since only the skills are written to `root`.
    pub committed_paths: Option<Arc<HashSet<String>>>,
}

#[derive(Clone, Debug)]
pub struct SkillFile {
    /// Within the skill's directory, with forward slashes.
    pub path: String,
    pub size: u64,
    pub executable: bool,
    pub content: FileContent,
}

impl From<&SkillFile> for FileEntry {
    fn from(file: &SkillFile) -> Self {
        let relative_path = PathBuf::from(&file.path);
        Self { relative_path, is_executable: file.executable, content: file.content.clone() }
    }
}

impl<'a> IntoIterator for &'a SkillFiles {
    type Item = &'a SkillFile;
    type IntoIter = std::slice::Iter<'a, SkillFile>;

    fn into_iter(self) -> Self::IntoIter {
        self.files.iter()
    }
}

/// Each message follows the entry's path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnsupportedEntry {
    #[error("is a symlink to `{}`, which is outside the source", .0.display())]
    Escapes(PathBuf),
    #[error("is a broken symlink")]
    BrokenSymlink,
    #[error("is a symlink to a directory that contains it")]
    SymlinkLoop,
    #[error("is not a regular file")]
    Special,
    #[error("has a name that is not valid UTF-8")]
    NotUtf8,
    #[error("cannot be read ({0})")]
    Unreadable(io::ErrorKind),
    #[error("is more than {} directories deep", hard_limits::MAX_PATH_DEPTH)]
    TooDeep,
    #[error(
        "exceeds the hard limit of {} entries in one skill",
        format_thousands(hard_limits::MAX_SKILL_ENTRIES)
    )]
    TooMany,
    #[error(
        "matches a git ignore pattern, and `git ls-files` failed to report whether it is tracked"
    )]
    UnknownTracking,
}

/// A size limit that a skill exceeds.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LimitViolation {
    #[error(
        "`{path}` is {} bytes, and the limit is {}",
        format_thousands(size),
        format_thousands(limit)
    )]
    SkillMd { path: String, size: u64, limit: u64 },
    #[error(
        "`{path}` is {} bytes, and the limit for one file is {}",
        format_thousands(size),
        format_thousands(limit)
    )]
    File { path: String, size: u64, limit: u64 },
    #[error(
        "the skill has {} files, and the limit is {}",
        format_thousands(count),
        format_thousands(limit)
    )]
    Count { count: usize, limit: usize },
    #[error(
        "the skill is {} bytes in total, and the limit is {}",
        format_thousands(size),
        format_thousands(limit)
    )]
    Total { size: u64, limit: u64 },
}

impl SkillFile {
    pub fn in_memory(path: impl Into<String>, bytes: &[u8]) -> Self {
        let content = FileContent::Memory(bytes.into());
        Self { path: path.into(), size: bytes.len() as u64, executable: false, content }
    }

    /// The same path and mode, with other content.
    pub fn with_bytes(&self, bytes: &[u8]) -> Self {
        Self { executable: self.executable, ..Self::in_memory(&self.path, bytes) }
    }

    /// The whole content, of the size that was listed.
    pub fn read_bytes(&self) -> io::Result<Cow<'_, [u8]>> {
        self.read_prefix(self.size)
    }

    /// The content as a stream, for a file of any size.
    pub fn open_reader(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match &self.content {
            FileContent::Memory(bytes) => Box::new(&bytes[..]),
            FileContent::Disk(path) => Box::new(fs_err::File::open(path)?),
        })
    }

    /// At most the first `limit` bytes.
    pub fn read_prefix(&self, limit: u64) -> io::Result<Cow<'_, [u8]>> {
        let length = self.size.min(limit);
        match &self.content {
            FileContent::Memory(bytes) => Ok(bytes.get(..length as usize).unwrap_or(bytes).into()),
            FileContent::Disk(path) => {
                let mut bytes = Vec::new();
                bytes.try_reserve_exact(length as usize)?;
                fs_err::File::open(path)?.take(length).read_to_end(&mut bytes)?;
                Ok(bytes.into())
            }
        }
    }

    /// The decoded text, up to [`hard_limits::MAX_PARSED_BYTES`]; `None` for a binary file.
    pub fn read_text(&self) -> io::Result<Option<String>> {
        let bytes = self.read_prefix(hard_limits::MAX_PARSED_BYTES)?;
        let (text, _) = text::decode_text(&bytes);
        Ok((!text.contains('\0')).then(|| text.into_owned()))
    }
}

impl SkillFiles {
    /// Lists a skill in a work tree. A symlink counts as its content if it stays inside `boundary`.
    pub fn scan(directory: &Path, boundary: &Path) -> Self {
        Self::scan_with_policy(directory, boundary, IgnorePolicy::Apply { retained_paths: &[] })
    }

    /// As [`Self::scan`], with git's ignore rules applied as `policy` says.
    pub fn scan_with_policy(directory: &Path, boundary: &Path, policy: IgnorePolicy) -> Self {
        scan::scan_directory(directory, boundary, policy).into_sorted()
    }

    /// Files that are already known to belong to the skill. No exclusion is applied.
    pub fn from_selected(files: impl IntoIterator<Item = SkillFile>) -> Self {
        Self { files: files.into_iter().collect(), ..Self::default() }.into_sorted()
    }

    /// Adds `file`, although it was excluded.
    pub fn include_file(&mut self, file: SkillFile) {
        self.excluded.retain(|(path, _)| *path != file.path);
        self.files.insert(self.files.partition_point(|other| other.path < file.path), file);
    }

    /// Files that did not come from a directory, with the exclusions applied.
    pub fn from_files(files: impl IntoIterator<Item = SkillFile>) -> Self {
        let mut result = Self::default();
        for file in files {
            result.add_file(file, None);
        }
        result.into_sorted()
    }

    /// Returns `file` if it is excluded as a secret.
    fn add_file(&mut self, file: SkillFile, symlink_target: Option<&str>) -> Option<SkillFile> {
        let content =
            || file.read_prefix(SECRET_SCAN_BYTES).map(Cow::into_owned).unwrap_or_default();
        let mut names = std::iter::once(file.path.as_str()).chain(symlink_target);
        let Some(reason) = names.find_map(|path| exclusion::classify_file(path, content)) else {
            self.files.push(file);
            return None;
        };
        self.excluded.push((file.path.clone(), reason));
        (reason == Exclusion::Secret).then_some(file)
    }

    fn into_sorted(mut self) -> Self {
        self.files.sort_unstable_by(|left, right| left.path.cmp(&right.path));
        self.excluded.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        self.unsupported.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        self
    }

    pub fn get(&self, path: &str) -> Option<&SkillFile> {
        self.files
            .binary_search_by(|file| file.path.as_str().cmp(path))
            .ok()
            .map(|index| &self.files[index])
    }

    /// The paths that are in the directory but not among its files: excluded or unsupported.
    pub fn iter_omitted_paths(&self) -> impl Iterator<Item = &str> {
        let excluded = self.excluded.iter().map(|(path, _)| path.as_str());
        excluded.chain(self.unsupported.iter().map(|(path, _)| path.as_str()))
    }

    /// The excluded paths that contain the user's work, rather than generated files.
    pub fn iter_private_paths(&self) -> impl Iterator<Item = &str> {
        let is_private = |(path, reason): &&(String, _)| {
            *reason != Exclusion::Artifact || path.ends_with(".git")
        };
        self.excluded.iter().filter(is_private).map(|(path, _)| path.as_str())
    }

    /// Whether `path` exists but is not among the files, and so cannot be compared.
    pub fn is_excluded_or_unsupported(&self, path: &str) -> bool {
        self.iter_omitted_paths().any(|omitted| omitted == path)
    }

    /// The files below `directory`, given without a final slash.
    pub fn get_files_under(&self, directory: &str) -> &[SkillFile] {
        let prefix = format!("{directory}/");
        let rest = &self.files[self.files.partition_point(|file| file.path < prefix)..];
        &rest[..rest.partition_point(|file| file.path.starts_with(&prefix))]
    }

    /// The skill's own Markdown file: `SKILL.md`, or else that name in another letter case.
    pub fn find_skill_md(&self) -> Option<&SkillFile> {
        self.files.iter().find(|file| is_skill_file(&file.path))
    }

    /// Parses [`Self::find_skill_md`], as if these files were in `directory`.
    pub fn parse_skill(&self, directory: impl AsRef<Path>) -> io::Result<Skill> {
        let file = self
            .find_skill_md()
            .ok_or_else(|| io::Error::other(format!("the skill has no readable `{SKILL_FILE}`")))?;
        Ok(Skill::parse(
            directory.as_ref().join(&file.path),
            &file.read_prefix(hard_limits::MAX_PARSED_BYTES)?,
            file.size,
        ))
    }

    pub fn compute_size(&self) -> u64 {
        self.files.iter().map(|file| file.size).sum()
    }

    /// Every size limit that these files exceed.
    pub fn find_limit_violations(&self, limits: &Limits) -> Vec<LimitViolation> {
        let mut violations = Vec::new();
        for &SkillFile { ref path, size, .. } in &self.files {
            if is_skill_file(path) && size > limits.skill_md_bytes {
                violations.push(LimitViolation::SkillMd {
                    path: path.clone(),
                    size,
                    limit: limits.skill_md_bytes,
                });
            } else if size > limits.file_bytes {
                violations.push(LimitViolation::File {
                    path: path.clone(),
                    size,
                    limit: limits.file_bytes,
                });
            }
        }
        let count = self.files.len();
        if count > limits.files {
            violations.push(LimitViolation::Count { count, limit: limits.files });
        }
        let size = self.compute_size();
        if size > limits.skill_bytes {
            violations.push(LimitViolation::Total { size, limit: limits.skill_bytes });
        }
        violations
    }
}
