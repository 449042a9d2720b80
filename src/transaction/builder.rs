//! A change as data: the planned content of each path. Building one writes nothing.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::edit::{self, TextEdit};
use super::error::TransactionError;
use super::precondition::{self, Precondition};
use super::snapshot;
use super::step::{ChangeKind, Generator, Patch, PathChange, Step, StepContent, StepPhase};
use crate::config::StateDirectory;
use crate::util::fs::{self, FileContent, FileEntry};
use crate::util::hash::Hash;
use crate::util::{parallel, paths, platform, text};

/// All paths are absolute. A step is in [`StepPhase::Files`] unless its method says otherwise.
#[derive(Debug)]
pub struct Transaction {
    pub(super) title: String,
    steps: Vec<Step>,
    preconditions: Vec<(PathBuf, Precondition)>,
    step_indices: HashMap<PathBuf, usize>,
}

impl Transaction {
    /// `title` names the change in the history, such as `new tea`.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            steps: Vec::new(),
            preconditions: Vec::new(),
            step_indices: HashMap::new(),
        }
    }

    pub fn set_title(&mut self, title: String) {
        self.title = title;
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn has_step_for(&self, path: &Path) -> bool {
        self.step_indices.contains_key(path)
    }

    /// Creates `directory` with `files`. The change fails if the path exists.
    pub fn create_directory(
        &mut self,
        directory: &Path,
        files: impl IntoIterator<Item: Into<FileEntry>>,
    ) {
        self.expect_absent(directory);
        self.replace_directory(directory, files);
    }

    /// Replaces whatever is at `directory` with `files`. A symlink is replaced, never its target.
    pub fn replace_directory(
        &mut self,
        directory: &Path,
        files: impl IntoIterator<Item: Into<FileEntry>>,
    ) {
        let mut patches = Vec::new();
        for file in files {
            let FileEntry { relative_path, is_executable, content } = file.into();
            patches.push((relative_path.clone(), Patch::Write(content)));
            if is_executable {
                patches.push((relative_path, Patch::SetExecutable(true)));
            }
        }
        self.set_content(directory, StepContent::Patched { base: None, patches });
    }

    /// Writes and deletes files in `directory` as one step, and keeps its other entries.
    pub fn patch_directory(
        &mut self,
        directory: &Path,
        written_files: impl IntoIterator<Item: Into<FileEntry>>,
        deleted_paths: &[String],
    ) {
        let mut patches: Vec<_> =
            deleted_paths.iter().map(|path| (PathBuf::from(path), Patch::Delete)).collect();
        for file in written_files {
            let FileEntry { relative_path, is_executable, content } = file.into();
            patches.push((relative_path.clone(), Patch::Write(content)));
            patches.push((relative_path, Patch::SetExecutable(is_executable)));
        }
        let base = Some(fs::canonicalize_existing(directory));
        self.set_content(directory, StepContent::Patched { base, patches });
    }

    /// Copies a file or directory as it is at commit time. The change fails if `to` exists.
    pub fn copy_path(&mut self, from: &Path, to: &Path) {
        self.expect_absent(to);
        self.replace_with_copy(from, to);
    }

    /// As [`Self::copy_path`], but replaces whatever is at `to`.
    pub fn replace_with_copy(&mut self, from: &Path, to: &Path) {
        let base = Some(fs::canonicalize_existing(from));
        self.set_content(to, StepContent::Patched { base, patches: Vec::new() });
    }

    /// Copies `path` to an unused path in the backup directory, and returns that path.
    pub fn back_up_path(&mut self, state: &StateDirectory, path: &Path) -> PathBuf {
        let name = paths::get_file_name(path);
        let backup_path = state.find_unused_backup_path(&name, |path| self.has_step_for(path));
        self.copy_path(path, &backup_path);
        backup_path
    }

    /// Creates a symlink to the directory `target`, which is stored as given.
    pub fn create_symlink(&mut self, symlink: &Path, target: &Path) {
        self.set_content(symlink, StepContent::Symlink(target.into()));
    }

    /// Removes a file, a directory or a symlink, but never a symlink's target.
    pub fn remove_path(&mut self, path: &Path) {
        self.set_content(path, StepContent::Absent);
    }

    /// Replaces `file` with the output of `write_content`, which is called at commit time.
    pub fn generate_file(
        &mut self,
        file: &Path,
        write_content: impl Fn(&mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) {
        self.set_content(file, StepContent::Generated(Generator(Box::new(write_content))));
    }

    /// Writes `file`, following symlinks and keeping its permissions. The change fails unless the
    /// file still contains `original`, or with `None` is still absent.
    pub fn write_file(&mut self, file: &Path, original: Option<&[u8]>, bytes: impl Into<Vec<u8>>) {
        let file = resolve_file(file);
        if self.find_patches(&file).is_none() {
            let precondition = match original {
                Some(original) => Precondition::Bytes(Some(Hash::from_bytes(original))),
                None => Precondition::Absent,
            };
            self.preconditions.push((file.clone(), precondition));
        }
        self.add_patch(file, Patch::Write(FileContent::Memory(bytes.into().into())));
    }

    /// Writes a text file in its current encoding, in [`StepPhase::Metadata`] and under its lock.
    /// The change fails unless the file still contains `original`, or with `None` is still absent.
    pub fn write_text(
        &mut self,
        file: &Path,
        original: Option<&str>,
        content: &str,
    ) -> Result<(), TransactionError> {
        self.expect_text(file, original);
        let target = resolve_file(file);
        if original == Some(content) && !self.has_step_for(&target) {
            return Ok(());
        }
        if original.is_none() && target.is_symlink() {
            // The write would replace a broken symlink.
            return Err(TransactionError::Exists(target));
        }
        let (_, encoding) = text::read_text(file)?.unwrap_or_default();
        let Some(bytes) = encoding.encode(content) else {
            return Err(TransactionError::InvalidEncoding(file.into()));
        };
        self.add_patch(target.clone(), Patch::Write(FileContent::Memory(bytes.into())));
        if let Some(step) = self.find_step(&target) {
            step.phase = StepPhase::Metadata;
            step.is_shared = true;
        }
        Ok(())
    }

    /// Applies `edit` to the content that `file` has at commit time. All edits to one file are one
    /// step, in the earliest of their phases. Returns whether `edit` changes the current content,
    /// and fails if it cannot be applied to that content.
    pub fn edit_file(
        &mut self,
        file: &Path,
        phase: StepPhase,
        edit: impl TextEdit + 'static,
    ) -> Result<bool, TransactionError> {
        let mut new_edits: Vec<Box<dyn TextEdit>> = vec![Box::new(edit)];
        let is_changed = edit::apply_edits(file, &new_edits)?.is_some();
        let path = fs::resolve_write_target(file);
        if let Some(step) = self.find_step(&path)
            && let StepContent::Edited(edits) = &mut step.content
        {
            edits.append(&mut new_edits);
            step.phase = step.phase.min(phase);
        } else {
            self.insert_step(Step {
                path,
                phase,
                content: StepContent::Edited(new_edits),
                needs_backup: false,
                is_shared: true,
                needs_flush: true,
            });
        }
        Ok(is_changed)
    }

    pub fn set_executable(&mut self, file: &Path, is_executable: bool) {
        self.add_patch(resolve_file(file), Patch::SetExecutable(is_executable));
    }

    /// Moves a file or directory, together with the changes that are already planned below it.
    pub fn rename_path(&mut self, from: &Path, to: &Path) {
        let from = fs::canonicalize_parent(from);
        let patches = self.take_patches_below(&from);
        self.expect_absent(to);
        // If the paths differ only in case, they may be one entry, so the removal must come first.
        if !platform::CASE_SENSITIVE {
            self.remove_path(&from);
        }
        self.set_content(to, StepContent::Patched { base: Some(from.clone()), patches });
        self.remove_path(&from);
        self.mark_replaceable(&from);
    }

    /// Declares that the current content of `path` is reproducible, so it needs no backup.
    pub fn mark_replaceable(&mut self, path: &Path) {
        if let Some(step) = self.find_step(&fs::canonicalize_parent(path)) {
            step.needs_backup = false;
            step.needs_flush = false;
        }
    }

    /// Makes the change fail if the tree at `path` is modified from now on. Follows no symlink.
    pub fn expect_unchanged(&mut self, path: &Path) -> io::Result<()> {
        self.expect_digest(path, snapshot::compute_path_digest(path)?);
        Ok(())
    }

    /// Makes the change fail unless the tree at `path` has `digest`, or with `None` is absent.
    pub fn expect_digest(&mut self, path: &Path, digest: Option<Hash>) {
        self.preconditions.push((path.into(), Precondition::Tree(digest)));
    }

    /// Makes the change fail, without a retry, unless the bytes of the copied `file` have `hash`.
    pub fn expect_source_hash(&mut self, file: &Path, hash: Hash) {
        self.preconditions.push((file.into(), Precondition::Source(hash)));
    }

    /// Makes the change fail if `file` is created, modified or deleted from now on. Follows
    /// symlinks. Call it before reading the file.
    pub fn expect_file_unchanged(&mut self, file: &Path) -> io::Result<()> {
        let hash = precondition::hash_file(file)?;
        self.preconditions.push((file.into(), Precondition::Bytes(hash)));
        Ok(())
    }

    /// Makes the change fail unless `file` decodes to `expected`, or with `None` does not exist.
    pub fn expect_text(&mut self, file: &Path, expected: Option<&str>) {
        self.preconditions.push((file.into(), Precondition::Text(expected.map(Hash::from_bytes))));
    }

    pub fn expect_absent(&mut self, path: &Path) {
        self.preconditions.push((path.into(), Precondition::Absent));
    }

    pub fn check_preconditions(&self) -> Result<(), TransactionError> {
        self.check_preconditions_where(|_| true)
    }

    /// As [`Self::check_preconditions`], without hashing the files that staging is about to copy.
    pub(super) fn check_target_preconditions(&self) -> Result<(), TransactionError> {
        self.check_preconditions_where(|precondition| {
            !matches!(precondition, Precondition::Source(_))
        })
    }

    fn check_preconditions_where(
        &self,
        is_selected: impl Fn(&Precondition) -> bool,
    ) -> Result<(), TransactionError> {
        let selected =
            self.preconditions.iter().filter(|(_, precondition)| is_selected(precondition));
        let errors = parallel::flat_map(selected.collect(), |(path, precondition)| {
            precondition.check_path(path).err().into_iter()
        });
        errors.into_iter().next().map_or(Ok(()), Err)
    }

    /// The effect on each path, in the order of the commit.
    pub fn list_changes(&self) -> impl Iterator<Item = PathChange> {
        let mut steps: Vec<_> = self.steps.iter().filter(|step| !step.is_redundant()).collect();
        steps.sort_by_key(|step| step.phase);
        steps.into_iter().map(|step| {
            let exists_after = !matches!(step.content, StepContent::Absent);
            let verb = ChangeKind::from_existence(fs::exists(&step.path), exists_after);
            PathChange { verb, path: step.path.clone() }
        })
    }

    /// Removes and returns the steps that are not redundant, in the order of the commit.
    pub(super) fn take_steps(&mut self) -> Vec<Step> {
        self.step_indices.clear();
        let mut steps = std::mem::take(&mut self.steps);
        steps.retain(|step| !step.is_redundant());
        steps.sort_by_key(|step| step.phase);
        steps
    }

    fn set_content(&mut self, path: &Path, content: StepContent) {
        self.insert_step(Step {
            path: fs::canonicalize_parent(path),
            phase: StepPhase::Files,
            needs_backup: true,
            is_shared: false,
            needs_flush: matches!(content, StepContent::Patched { base: Some(_), .. }),
            content,
        });
    }

    /// Replaces an earlier step for the same path, and keeps its position.
    fn insert_step(&mut self, step: Step) {
        if let Some(earlier_step) = self.find_step(&step.path) {
            *earlier_step = step;
        } else {
            self.step_indices.insert(step.path.clone(), self.steps.len());
            self.steps.push(step);
        }
    }

    fn find_step(&mut self, path: &Path) -> Option<&mut Step> {
        self.steps.get_mut(*self.step_indices.get(path)?)
    }

    fn add_patch(&mut self, path: PathBuf, patch: Patch) {
        if let Some((relative_path, patches)) = self.find_patches(&path) {
            patches.push((relative_path, patch));
            return;
        }
        let base = fs::exists(&path).then(|| path.clone());
        self.insert_step(Step {
            path,
            phase: StepPhase::Files,
            content: StepContent::Patched { base, patches: vec![(PathBuf::new(), patch)] },
            needs_backup: false,
            is_shared: false,
            needs_flush: true,
        });
    }

    /// For the step at or above `path`: `path` relative to that step, and the step's patches.
    fn find_patches(&mut self, path: &Path) -> Option<(PathBuf, &mut Vec<(PathBuf, Patch)>)> {
        let step_path = path.ancestors().find(|ancestor| self.has_step_for(ancestor))?;
        let StepContent::Patched { patches, .. } = &mut self.find_step(step_path)?.content else {
            return None;
        };
        Some((paths::make_relative(path, step_path), patches))
    }

    /// Removes the steps at and below `root`, and returns them as patches relative to `root`.
    fn take_patches_below(&mut self, root: &Path) -> Vec<(PathBuf, Patch)> {
        let mut moved_patches = Vec::new();
        if !self.has_step_for(root) && !root.is_dir() {
            return moved_patches;
        }
        for step in self.steps.extract_if(.., |step| step.path.starts_with(root)) {
            let prefix = paths::make_relative(&step.path, root);
            let StepContent::Patched { base, patches } = step.content else {
                moved_patches.push((prefix, Patch::Delete));
                continue;
            };
            if let Some(base) = base.filter(|base| *base != step.path) {
                moved_patches.push((prefix.clone(), Patch::Write(FileContent::Disk(base))));
            }
            for (path, patch) in patches {
                moved_patches.push((prefix.iter().chain(&path).collect(), patch));
            }
        }
        self.step_indices = self.steps.iter().map(|step| step.path.clone()).zip(0..).collect();
        moved_patches
    }
}

/// The path that a write to `file` modifies. The file name keeps its case, unless it is a symlink.
fn resolve_file(file: &Path) -> PathBuf {
    if file.is_symlink() { fs::canonicalize_existing(file) } else { fs::canonicalize_parent(file) }
}
