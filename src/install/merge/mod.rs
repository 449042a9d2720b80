//! The three-way merge of an installed skill with a new version.

#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

pub use text::MergeSide;
use text::merge_text;
pub(super) use text::{OURS_MARKER, THEIRS_MARKER};

use crate::lockfile::FileChecksums;
use crate::lockfile::checksums::{FileChecksum, read_plain_text};
use crate::skill::files::{SkillFile, SkillFiles};

#[derive(Clone, Debug)]
pub struct MergeConflict {
    /// Relative to the skill's directory.
    pub path: String,
    pub reason: ConflictReason,
    /// Both versions between markers, or the only version that can be shown.
    pub(super) marked_file: Option<SkillFile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum ConflictReason {
    #[strum(
        to_string = "yours is a secret, ignored by git, a symlink or unreadable, and the source would replace it"
    )]
    Excluded,
    #[strum(to_string = "you deleted it, and the source changed it")]
    DeletedByUs,
    #[strum(to_string = "you changed it, and the source deleted it")]
    DeletedByThem,
    #[strum(to_string = "both sides changed it, and it is not UTF-8 text")]
    Binary,
    #[strum(to_string = "both sides added it")]
    BothAdded,
    #[strum(to_string = "both sides changed it, and the base version is unavailable")]
    MissingBase,
    #[strum(to_string = "both sides changed the same lines")]
    SameLines,
}

impl MergeConflict {
    /// The lines from each opening marker to its closing marker.
    pub fn read_marked_lines(&self) -> Vec<String> {
        let text = self.marked_file.as_ref().and_then(|file| file.read_text().ok()?);
        let mut lines = Vec::new();
        let mut is_marked = false;
        for line in text.unwrap_or_default().lines() {
            is_marked |= line == OURS_MARKER;
            if is_marked {
                lines.push(line.to_owned());
            }
            is_marked &= line != THEIRS_MARKER;
        }
        lines
    }
}

/// The changes to make to the installed skill.
#[derive(Debug, Default)]
pub(super) struct MergeResult {
    pub written: Vec<SkillFile>,
    pub deleted: Vec<String>,
    /// Includes the conflicts that a winner resolved.
    pub conflicts: Vec<MergeConflict>,
}

pub(super) struct Merge<'a> {
    pub base: &'a FileChecksums,
    pub ours: &'a SkillFiles,
    pub theirs: &'a SkillFiles,
    /// The side that wins a conflict. Without one, a conflicting file keeps our content.
    pub winner: Option<MergeSide>,
}

impl Merge<'_> {
    /// `read_base_text` is called only for the files that both sides changed.
    pub fn merge_files(
        &self,
        mut read_base_text: impl FnMut(&str, FileChecksum) -> Option<String>,
    ) -> io::Result<MergeResult> {
        let mut result = MergeResult::default();
        let their_paths = self.theirs.files.iter().map(|file| file.path.as_str());
        for path in self.base.paths().chain(their_paths).collect::<BTreeSet<_>>() {
            let base = self.base.0.get(path).copied();
            let ours = self.ours.get(path);
            let theirs = self.theirs.get(path);
            let their_checksum = theirs.map(FileChecksum::from_file).transpose()?;
            let is_excluded = ours.is_none() && self.ours.is_excluded_or_unsupported(path);
            if their_checksum == base || is_excluded && theirs.is_none() {
                continue;
            }
            let matches_ours = |checksum: Option<FileChecksum>| match (checksum, ours) {
                (Some(checksum), Some(file)) => checksum.has_content_of(file),
                (checksum, file) => Ok(checksum.is_none() && file.is_none() && !is_excluded),
            };
            let is_mode_change =
                their_checksum.zip(base).is_some_and(|(theirs, base)| theirs.hash == base.hash);
            let merged = if is_mode_change {
                ours.cloned()
            } else if matches_ours(base)? {
                theirs.cloned()
            } else if matches_ours(their_checksum)? {
                ours.cloned()
            } else {
                let base_text = base.and_then(|checksum| read_base_text(path, checksum));
                self.merge_diverged_file(path, base_text.as_deref(), &mut result.conflicts)?
            };
            if let Some(file) = merged {
                let our_mode = ours.filter(|ours| base.is_none_or(|base| !base.has_mode_of(ours)));
                let executable = our_mode.or(theirs).unwrap_or(&file).executable;
                result.written.push(SkillFile { executable, ..file });
            } else if ours.is_some() {
                result.deleted.push(path.into());
            }
        }
        // A generated file is deleted if its directory becomes a file.
        for (path, _) in &self.ours.excluded {
            if result.written.iter().any(|file| Path::new(path).starts_with(&file.path))
                && self.ours.iter_private_paths().all(|private_path| private_path != path)
            {
                result.deleted.push(path.clone());
            }
        }
        Ok(result)
    }

    /// Merges a file that both sides changed. `None` deletes it.
    fn merge_diverged_file(
        &self,
        path: &str,
        base_text: Option<&str>,
        conflicts: &mut Vec<MergeConflict>,
    ) -> io::Result<Option<SkillFile>> {
        let ours = self.ours.get(path);
        let theirs = self.theirs.get(path);
        let winning_file = if self.winner == Some(MergeSide::Theirs) { theirs } else { ours };
        let our_text = ours.map(read_plain_text).transpose()?.flatten();
        let their_text = theirs.map(read_plain_text).transpose()?.flatten();
        let (Some(our_file), Some(our_text), Some(their_text)) = (ours, our_text, their_text)
        else {
            let reason = match (ours, theirs) {
                (None, _) if self.ours.is_excluded_or_unsupported(path) => ConflictReason::Excluded,
                (None, _) => ConflictReason::DeletedByUs,
                (_, None) => ConflictReason::DeletedByThem,
                _ => ConflictReason::Binary,
            };
            let marked_file = theirs.or(ours).cloned();
            conflicts.push(MergeConflict { path: path.into(), reason, marked_file });
            return Ok(winning_file.cloned());
        };

        let marked = merge_text(base_text.unwrap_or_default(), &our_text, &their_text, None);
        let marked_file = Some(our_file.with_bytes(marked.text.as_bytes()));
        let reason = match base_text {
            Some(_) if !marked.has_conflicts => return Ok(marked_file),
            Some(_) => ConflictReason::SameLines,
            None if self.base.0.contains_key(path) => ConflictReason::MissingBase,
            None => ConflictReason::BothAdded,
        };
        conflicts.push(MergeConflict { path: path.into(), reason, marked_file });
        if let (Some(base_text), Some(_)) = (base_text, self.winner) {
            let resolved = merge_text(base_text, &our_text, &their_text, self.winner);
            return Ok(Some(our_file.with_bytes(resolved.text.as_bytes())));
        }
        Ok(winning_file.cloned())
    }
}

impl MergeResult {
    /// The changes that turn `ours` into `theirs`. Unlike a replacement, they preserve the excluded
    /// files of `ours`, such as a `.env`.
    pub fn from_overwrite(ours: &SkillFiles, theirs: &SkillFiles) -> io::Result<Self> {
        let base = &FileChecksums::from_files(ours)?;
        Merge { base, ours, theirs, winner: Some(MergeSide::Theirs) }.merge_files(|_, _| None)
    }

    /// A remaining path of `ours` and a written path, where one is a parent of the other.
    pub fn find_collision(&self, ours: &SkillFiles) -> Option<(String, String)> {
        let our_files = ours.files.iter().map(|file| file.path.as_str());
        let mut remaining: BTreeSet<_> = our_files.chain(ours.iter_omitted_paths()).collect();
        for path in &self.deleted {
            remaining.remove(path.as_str());
        }
        for SkillFile { path, .. } in &self.written {
            let prefix = format!("{path}/");
            let next = remaining.range(prefix.as_str()..).next();
            let descendant = next.filter(|next| next.starts_with(&prefix));
            let mut ancestors = path.match_indices('/').map(|(end, _)| &path[..end]);
            let colliding = descendant.or_else(|| ancestors.find_map(|path| remaining.get(path)));
            if let Some(colliding) = colliding {
                return Some((colliding.to_string(), path.clone()));
            }
        }
        None
    }

    /// The files of `ours` after these changes.
    pub fn apply_to(&self, ours: &SkillFiles) -> SkillFiles {
        let changed: BTreeSet<_> = self.iter_changed_paths().collect();
        let unchanged = ours.files.iter().filter(|file| !changed.contains(&file.path));
        SkillFiles::from_selected(unchanged.chain(&self.written).cloned())
    }

    pub fn iter_changed_paths(&self) -> impl Iterator<Item = &String> {
        self.written.iter().map(|file| &file.path).chain(&self.deleted)
    }
}
