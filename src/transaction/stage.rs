//! Builds each step's new content at a staging path, where no other program loads it.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use super::error::TransactionError;
use super::file_lock::FileLocks;
use super::journal::{self, Change, Swap};
use super::snapshot::{self, Snapshot};
use super::step::{Patch, Step, StepContent};
use super::{backups, disk, earlier_version, edit};
use crate::config::StateDirectory;
use crate::util::fs::{self, FileContent};
use crate::util::{parallel, paths, platform, text};

/// Other programs load the contents of these directories, so nothing is staged inside them.
const LOADED_DIRECTORY_NAMES: [&str; 3] = ["skills", "skill", "commands"];

struct PendingStep {
    index: usize,
    /// Relative to the change's directory, or absolute if it is on another file system.
    staging_path: PathBuf,
    step: Step,
}

/// Returns the swaps that change something, in order. Shared files are staged last, so that their
/// locks are not held while directories are copied.
pub(super) fn stage_steps(
    change: &Change,
    steps: Vec<Step>,
) -> Result<(Vec<Swap>, FileLocks), TransactionError> {
    let mut shared_steps = Vec::new();
    let mut private_steps = Vec::new();
    let mut roots_by_parent = BTreeMap::new();
    for (index, step) in steps.into_iter().enumerate() {
        let staging_root = roots_by_parent
            .entry(paths::get_parent(&step.path).to_path_buf())
            .or_insert_with(|| find_staging_root(change.state, &step.path));
        let directory = match staging_root {
            Some(root) => change.add_staging_directory(root)?,
            None => PathBuf::new(),
        };
        let group = if step.is_shared { &mut shared_steps } else { &mut private_steps };
        group.push(PendingStep { index, staging_path: directory.join(index.to_string()), step });
    }

    let mut swaps_by_index = BTreeMap::new();
    let stage = |pending: PendingStep| (pending.index, stage_step(change, pending));
    for (index, result) in parallel::map(private_steps, stage) {
        swaps_by_index.extend(result?.map(|swap| (index, swap)));
    }
    let mut swaps = backups::stage_worktree_backups(change, swaps_by_index.values_mut().collect())?;

    let locks = FileLocks::acquire(shared_steps.iter().map(|pending| pending.step.path.clone()))?;
    for (index, result) in shared_steps.into_iter().map(stage) {
        swaps_by_index.extend(result?.map(|swap| (index, swap)));
    }
    swaps.extend(swaps_by_index.into_values());
    Ok((swaps, locks))
}

/// A directory on the file system of `target`, if the state directory is on another one.
fn find_staging_root(state: &StateDirectory, target: &Path) -> Option<PathBuf> {
    let parent = target.ancestors().skip(1).find(|ancestor| ancestor.exists())?;
    if platform::is_same_file_system(parent, &state.path) {
        return None;
    }
    let mut base = parent;
    let ancestors = parent.ancestors().take(4);
    for ancestor in ancestors.take_while(|path| platform::is_same_file_system(path, parent)) {
        if LOADED_DIRECTORY_NAMES.iter().any(|name| ancestor.ends_with(name)) {
            base = paths::get_parent(ancestor);
        }
    }
    Some(base.join(".skills-state"))
}

/// Returns `None` if the target already has the planned content.
fn stage_step(change: &Change, pending: PendingStep) -> Result<Option<Swap>, TransactionError> {
    let PendingStep { staging_path, step, .. } = pending;
    let before = snapshot::compute_path_digest(&step.path)?;
    let staged = change.directory.join(&staging_path);
    match &step.content {
        StepContent::Absent => {}
        StepContent::Edited(edits) => {
            let Some(edited) = edit::apply_edits(&step.path, edits)? else { return Ok(None) };
            let earlier = edits.first().and_then(|edit| {
                earlier_version::find_equivalent(change, &step.path, before, &edited, &**edit)
            });
            if before.is_some() {
                // Keeps the file's permissions.
                disk::copy_tree(&step.path, &staged)?;
            }
            replace_file(&staged, &FileContent::Memory(earlier.unwrap_or(edited).into()))?;
            disk::copy_tree(&staged, &journal::get_written_copy_path(&staged))?;
        }
        StepContent::Symlink(target) => {
            disk::inject_write_fault()?;
            platform::symlink_dir(target, &staged)?;
        }
        StepContent::Generated(generator) => {
            disk::inject_write_fault()?;
            let mut writer = BufWriter::with_capacity(1 << 16, fs_err::File::create(&staged)?);
            generator.0(&mut writer)?;
            writer.flush()?;
        }
        StepContent::Patched { base, patches } => {
            if let Some(base) = base {
                disk::copy_tree(base, &staged)?;
            }
            for (relative_path, patch) in patches {
                apply_patch(patch, &staged, relative_path)?;
            }
        }
    }
    let after = Snapshot::from_path(&staged)?;
    if before == after.compute_digest() {
        return Ok(None);
    }
    if step.needs_flush {
        disk::flush_tree(&staged)?;
    }
    Ok(Some(Swap {
        target: change.state.to_portable_path(&step.path),
        staging_path,
        before,
        after,
        needs_backup: step.needs_backup && !step.path.is_symlink(),
        is_shared: step.is_shared,
    }))
}

fn apply_patch(patch: &Patch, root: &Path, relative_path: &Path) -> io::Result<()> {
    let path: PathBuf = root.iter().chain(relative_path).collect();
    let mut parents = path.ancestors().skip(1).take_while(|parent| parent.starts_with(root));
    let is_normal = relative_path.components().all(|part| matches!(part, Component::Normal(_)));
    if !is_normal || parents.clone().any(Path::is_symlink) {
        let path = relative_path.display();
        return Err(io::Error::other(format!("`{path}` would be written outside its directory")));
    }
    match patch {
        Patch::Delete => {
            disk::remove_path(&path)?;
            // Removes the parents that are now empty, and stops at the first that is not.
            parents.all(|parent| parent != root && fs_err::remove_dir(parent).is_ok());
            Ok(())
        }
        Patch::SetExecutable(_) if path.is_symlink() => Ok(()),
        Patch::SetExecutable(is_executable) => platform::set_executable(&path, *is_executable),
        Patch::Write(content) => replace_file(&path, content),
    }
}

/// Creates a new file rather than truncating the old one, which may be a symlink or read-only.
fn replace_file(path: &Path, content: &FileContent) -> io::Result<()> {
    let old_metadata = fs::read_metadata(path)?;
    match old_metadata {
        Some(_) => fs_err::remove_file(path)?,
        None if paths::get_parent(path).is_dir() => {}
        None => fs_err::create_dir_all(paths::get_parent(path))?,
    }
    disk::inject_write_fault()?;
    let mut file = fs_err::File::create_new(path)?;
    if let Some(metadata) = old_metadata.filter(|metadata| metadata.is_file()) {
        file.set_permissions(metadata.permissions())?;
    }
    match content {
        FileContent::Memory(bytes) => file.write_all(bytes),
        FileContent::Disk(source) => {
            let (mut source, _) = text::open_regular_file(source)?;
            io::copy(source.file_mut(), file.file_mut()).map(drop)
        }
    }
}
