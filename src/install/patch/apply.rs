//! Applies an untrusted patch to the files of a skill, in memory.

use std::collections::BTreeMap;

use diffy::binary::{BinaryBlockKind, BinaryPatch};
use diffy::patch_set::{FileMode, FileOperation, ParseOptions, PatchKind, PatchSet};
use diffy::{Hunk, Line};

use super::{MAX_PATCH_BYTES, PatchError, binary};
use crate::lockfile::RelativePath;
use crate::skill::SkillFiles;
use crate::skill::files::SkillFile;

/// The number of context lines that can end a hunk, and of blank lines that a hook may have removed.
const CONTEXT_LINE_COUNT: usize = 3;

pub(super) fn apply_patch(patch: &[u8], base: &SkillFiles) -> Result<SkillFiles, PatchError> {
    let mut patch = patch.to_vec();
    for _ in 0..CONTEXT_LINE_COUNT {
        match apply_file_patches(&patch, base) {
            Err(PatchError::Syntax(_)) => patch.push(b'\n'),
            result => return result,
        }
    }
    apply_file_patches(&patch, base)
}

fn apply_file_patches(patch: &[u8], base: &SkillFiles) -> Result<SkillFiles, PatchError> {
    // `None` is a deleted file.
    let mut changed_files = BTreeMap::new();
    let mut remaining_bytes = MAX_PATCH_BYTES;
    for file_patch in PatchSet::parse_bytes(patch, ParseOptions::gitdiff()) {
        let file_patch = file_patch?;
        let operation = file_patch.operation().strip_prefix(1);
        let (raw_path, is_supported) = match &operation {
            FileOperation::Create(path) | FileOperation::Delete(path) => (path, true),
            FileOperation::Modify { original, modified } => (original, original == modified),
            FileOperation::Rename { from, .. } | FileOperation::Copy { from, .. } => (from, false),
        };
        let path = String::from_utf8_lossy(raw_path).parse::<RelativePath>()?.to_string();
        let new_mode = file_patch.new_mode();
        if !is_supported || matches!(new_mode, Some(FileMode::Symlink | FileMode::Gitlink)) {
            return Err(PatchError::UnsupportedOperation(path));
        }
        let old_file = base.get(&path);
        if old_file.is_none() != operation.is_create() || changed_files.contains_key(&path) {
            return Err(PatchError::Inapplicable(path));
        }
        let old_bytes = old_file.map(SkillFile::read_bytes).transpose()?.unwrap_or_default();
        let new_bytes = match file_patch.patch() {
            PatchKind::Text(hunks) => apply_hunks(&old_bytes, hunks.hunks()),
            PatchKind::Binary(BinaryPatch::Full { forward, .. })
                if forward.kind == BinaryBlockKind::Literal =>
            {
                let size = forward.data.size;
                remaining_bytes = remaining_bytes.checked_sub(size).ok_or(PatchError::TooLarge)?;
                binary::decode_literal(forward.data.data, size)
            }
            PatchKind::Binary(_) => None,
        };
        let Some(new_bytes) = new_bytes else { return Err(PatchError::Inapplicable(path)) };
        let executable = match new_mode {
            Some(mode) => *mode == FileMode::Executable,
            None => old_file.is_some_and(|file| file.executable),
        };
        let file = SkillFile { executable, ..SkillFile::in_memory(&path, &new_bytes) };
        if operation.is_create() && SkillFiles::from_files([file.clone()]).files.is_empty() {
            return Err(PatchError::Excluded(path));
        }
        changed_files.insert(path, (!operation.is_delete()).then_some(file));
    }
    let mut files = base.files.clone();
    files.retain(|file| !changed_files.contains_key(&file.path));
    files.extend(changed_files.into_values().flatten());
    Ok(SkillFiles::from_selected(files))
}

/// The base is the exact locked file, so each hunk applies at its own line. Trailing whitespace in
/// context and deleted lines is ignored.
fn apply_hunks(old_bytes: &[u8], hunks: &[Hunk<[u8]>]) -> Option<Vec<u8>> {
    let mut old_lines = old_bytes.split_inclusive(|byte| *byte == b'\n').enumerate().peekable();
    let mut new_bytes = Vec::new();
    for hunk in hunks {
        let range = hunk.old_range();
        // An empty range names the line before it.
        let start = range.start().checked_sub(usize::from(!range.is_empty()))?;
        while let Some((_, line)) = old_lines.next_if(|(index, _)| *index < start) {
            new_bytes.extend(line);
        }
        for line in hunk.lines() {
            match line {
                Line::Insert(text) => new_bytes.extend(*text),
                Line::Context(text) | Line::Delete(text) => {
                    let (_, old_line) = old_lines
                        .next_if(|(_, old)| old.trim_ascii_end() == text.trim_ascii_end())?;
                    if matches!(line, Line::Context(_)) {
                        new_bytes.extend(old_line);
                    }
                }
            }
        }
    }
    new_bytes.extend(old_lines.flat_map(|(_, line)| line));
    Some(new_bytes)
}
