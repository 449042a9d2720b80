//! The files of one version of a skill, by hash, and how a directory differs from them.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::hard_limits;
use crate::skill::exclusion::Exclusion;
use crate::skill::files::{FileContent, IgnorePolicy, SkillFile, SkillFiles};
use crate::util::hash::Hash;
use crate::util::{platform, text};

#[derive(Clone, Copy, Debug, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct FileChecksum {
    pub hash: Hash,
    pub executable: bool,
    /// The hash with LF line endings, for a text that mixes them: git's conversion is irreversible.
    pub normalized_hash: Option<Hash>,
}

/// An older lockfile has no `normalized_hash`.
impl PartialEq for FileChecksum {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && self.executable == other.executable
    }
}

impl FileChecksum {
    pub fn from_file(file: &SkillFile) -> io::Result<Self> {
        let executable = file.executable;
        let mut buffer = Vec::new();
        let bytes = match &file.content {
            FileContent::Memory(bytes) => bytes,
            FileContent::Disk(path) => {
                let (reader, size) = text::open_regular_file(path)?;
                if size > hard_limits::MAX_PARSED_BYTES {
                    let hash = Hash::from_reader(reader)?;
                    return Ok(Self { hash, executable, normalized_hash: None });
                }
                buffer.reserve_exact(size as usize);
                reader.take(size).read_to_end(&mut buffer)?;
                &buffer[..]
            }
        };
        let normalized_hash = hash_mixed_text(bytes);
        Ok(Self { hash: Hash::from_bytes(bytes), executable, normalized_hash })
    }

    /// Whether `file` has this content. Line endings are ignored, since git converts them.
    pub fn has_content_of(&self, file: &SkillFile) -> io::Result<bool> {
        Ok(self.to_exact_file(file)?.is_some())
    }

    /// `file` with the exact bytes and mode that are pinned, if it has this content. Mixed line
    /// endings that git has converted stay converted.
    pub fn to_exact_file(&self, file: &SkillFile) -> io::Result<Option<SkillFile>> {
        let file = SkillFile { executable: self.executable, ..file.clone() };
        if Self::from_file(&file)?.hash == self.hash {
            return Ok(Some(file));
        }
        let Some(text) = read_plain_text(&file)? else { return Ok(None) };
        if self
            .normalized_hash
            .is_some_and(|hash| hash == Hash::from_bytes(convert_line_endings(&text, "\n")))
        {
            return Ok(Some(file));
        }
        let mut variants =
            ["\n", "\r\n"].into_iter().map(|newline| convert_line_endings(&text, newline));
        Ok(variants
            .find(|text| Hash::from_bytes(text) == self.hash)
            .map(|text| file.with_bytes(text.as_bytes())))
    }

    pub fn has_mode_of(&self, file: &SkillFile) -> bool {
        self.executable == file.executable || !platform::HAS_EXECUTABLE_BIT
    }
}

impl From<FileChecksum> for String {
    fn from(checksum: FileChecksum) -> Self {
        let normalized = checksum.normalized_hash.map(|hash| format!(" lf:{}", String::from(hash)));
        format!(
            "sha256:{}{}{}",
            String::from(checksum.hash),
            normalized.unwrap_or_default(),
            if checksum.executable { " +x" } else { "" }
        )
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected `sha256:` and 64 hexadecimal digits")]
pub struct ChecksumError;

impl TryFrom<String> for FileChecksum {
    type Error = ChecksumError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let rest = text.strip_prefix("sha256:").ok_or(ChecksumError)?;
        let hash = rest.strip_suffix(" +x").unwrap_or(rest);
        let executable = hash.len() < rest.len();
        let parse_hash = |hash: &str| Hash::try_from(String::from(hash)).map_err(|_| ChecksumError);
        let (hash, normalized_hash) = match hash.split_once(" lf:") {
            Some((hash, normalized)) => (hash, Some(parse_hash(normalized)?)),
            None => (hash, None),
        };
        Ok(Self { hash: parse_hash(hash)?, executable, normalized_hash })
    }
}

/// The content of `file`, if it is UTF-8 text that is small enough to merge.
pub(crate) fn read_plain_text(file: &SkillFile) -> io::Result<Option<String>> {
    if file.size > hard_limits::MAX_PARSED_BYTES {
        return Ok(None);
    }
    Ok(String::from_utf8(file.read_bytes()?.into_owned()).ok().filter(|text| !text.contains('\0')))
}

/// The hash of `bytes` with LF line endings, if they are text with both LF and CRLF.
fn hash_mixed_text(bytes: &[u8]) -> Option<Hash> {
    memchr::memchr(b'\r', bytes)?;
    let text = str::from_utf8(bytes).ok()?;
    let is_mixed = (1..text.matches('\n').count()).contains(&text.matches("\r\n").count());
    is_mixed.then(|| Hash::from_bytes(convert_line_endings(text, "\n")))
}

pub(crate) fn convert_line_endings(text: &str, newline: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', newline)
}

/// By path within the skill.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct FileChecksums(pub BTreeMap<String, FileChecksum>);

/// How one file differs between two versions of a skill.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FileChange {
    /// Relative to the skill's directory.
    pub path: String,
    /// Whether the file was added, modified or deleted.
    pub kind: FileChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FileChangeKind {
    Added,
    Modified,
    Deleted,
}

impl FileChecksums {
    pub fn from_files(files: &SkillFiles) -> io::Result<Self> {
        let checksums =
            files.files.iter().map(|file| Ok((file.path.clone(), FileChecksum::from_file(file)?)));
        checksums.collect::<io::Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// One hash for all the content.
    pub fn compute_digest(&self) -> Hash {
        Hash::from_parts(self.0.iter().map(|(path, checksum)| (path.as_str(), checksum.hash)))
    }

    /// Sorted by path. An excluded file, such as a `.env`, is a change only if it replaces a
    /// pinned file.
    pub fn find_changes(&self, files: &SkillFiles) -> io::Result<Vec<FileChange>> {
        let mut changes = BTreeMap::new();
        for path in self.0.keys().filter(|path| files.get(path).is_none()) {
            let is_replaced = files.is_excluded_or_unsupported(path);
            let kind = if is_replaced { FileChangeKind::Modified } else { FileChangeKind::Deleted };
            changes.insert(path, kind);
        }
        for file in &files.files {
            let kind = match self.0.get(&file.path) {
                Some(checksum)
                    if checksum.has_mode_of(file) && checksum.has_content_of(file)? =>
                {
                    continue;
                }
                Some(_) => FileChangeKind::Modified,
                None => FileChangeKind::Added,
            };
            changes.insert(&file.path, kind);
        }
        for (path, _) in &files.unsupported {
            changes.entry(path).or_insert(FileChangeKind::Added);
        }
        Ok(changes
            .into_iter()
            .map(|(path, kind)| FileChange { path: path.clone(), kind })
            .collect())
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Lists the installed skill in `directory` for comparison with these checksums and `other`.
    /// A file at a path of either is listed even if git ignores it, so it is never overwritten unseen.
    pub fn scan_installed(&self, directory: &Path, other: &Self) -> io::Result<SkillFiles> {
        let retained_paths: Vec<_> = self.paths().chain(other.paths()).collect();
        let policy = IgnorePolicy::Apply { retained_paths: &retained_paths };
        let mut files = SkillFiles::scan_with_policy(directory, directory, policy);
        self.include_pinned_secrets(&mut files, directory)?;
        Ok(files)
    }

    /// As [`Self::scan_installed`], except that an ignored file that only `incoming` pins, with
    /// other content, stays excluded: it is the user's own, and no diff may show it.
    pub fn scan_for_update(&self, directory: &Path, incoming: &Self) -> io::Result<SkillFiles> {
        let mut files = self.scan_installed(directory, incoming)?;
        let mut colliding_paths = Vec::new();
        for (path, checksum) in &incoming.0 {
            if let Some(file) = files.get(path)
                && !self.0.contains_key(path)
                && !checksum.has_content_of(file)?
            {
                colliding_paths.push(path);
            }
        }
        if !colliding_paths.is_empty() {
            let own_files = self.scan_installed(directory, &Self::default())?;
            for path in colliding_paths.into_iter().filter(|path| own_files.get(path).is_none()) {
                files.files.retain(|file| file.path != *path);
                files.excluded.push((path.clone(), Exclusion::Ignored));
            }
        }
        Ok(files)
    }

    /// Adds back each credential file in `directory` that has its pinned content: a lockfile may
    /// be older than the exclusion, and must still verify.
    pub(crate) fn include_pinned_secrets(
        &self,
        files: &mut SkillFiles,
        directory: &Path,
    ) -> io::Result<()> {
        for (path, reason) in files.excluded.clone() {
            let (Some(checksum), Exclusion::Secret) = (self.0.get(&path), reason) else { continue };
            let disk_path = directory.join(&path);
            let metadata = walkdir::metadata(&disk_path)?;
            let (size, executable) = (metadata.len(), platform::is_executable(&metadata));
            let file = SkillFile { path, size, executable, content: FileContent::Disk(disk_path) };
            if checksum.has_content_of(&file)? {
                files.include_file(file);
            }
        }
        Ok(())
    }

    /// Whether `files` are these and nothing more, so that losing them would lose no work.
    pub fn covers_all(&self, files: &SkillFiles) -> io::Result<bool> {
        Ok(files.iter_private_paths().next().is_none() && self.find_changes(files)?.is_empty())
    }
}
