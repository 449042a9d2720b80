//! Converts actions to the file steps of a transaction, and to edits of the lockfile in memory.

mod patch;

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::install::adoption::{Adoption, PathRewrite};
use crate::install::desired::Placement;
use crate::install::directory::InstallDirectory;
use crate::install::drift::Drift;
use crate::install::merge::MergeResult;
use crate::install::merge_base::MergeBase;
use crate::install::plan::{InstallAction, Installation, Restoration, SkillUpdate};
use crate::install::private_query::PrivateQuery;
use crate::install::relocation::{SkillMove, stage_symlink};
use crate::install::version::ResolvedSkill;
use crate::install::{drafts, drift};
use crate::lockfile::{
    FileChecksums, LockEntry, LockedSource, LockfileError, SkillName, scan_installed_files,
};
use crate::skill::{SKILL_FILE, SkillFiles};
use crate::transaction::Transaction;
use crate::util::fs::FileContent;
use crate::util::hash::Hash;
use crate::util::{fs, paths, platform, text};

/// Returns the removed paths.
pub(super) fn stage_removals(
    transaction: &mut Transaction,
    actions: &[InstallAction],
) -> io::Result<HashSet<PathBuf>> {
    let mut removed_paths = HashSet::new();
    for action in actions {
        if let InstallAction::Remove(removal) = action {
            transaction.expect_unchanged(&removal.path)?;
            transaction.remove_path(&removal.path);
            removed_paths.insert(removal.path.clone());
        }
    }
    Ok(removed_paths)
}

/// The new text of the lockfile, with the line endings that it had.
pub(super) fn format_lockfile(directory: &InstallDirectory) -> Result<String, LockfileError> {
    let newline = text::detect_newline(directory.lockfile_text.as_deref().unwrap_or_default());
    let text = directory.lockfile.to_text()?;
    Ok(if newline == "\n" { text } else { text.replace('\n', newline) })
}

pub(super) struct Stager<'a, 'env> {
    transaction: &'a mut Transaction,
    directory: &'a mut InstallDirectory<'env>,
    pub private_queries: Vec<PrivateQuery>,
    pub is_lockfile_changed: bool,
}

impl<'a, 'env> Stager<'a, 'env> {
    pub fn new(
        transaction: &'a mut Transaction,
        directory: &'a mut InstallDirectory<'env>,
    ) -> Self {
        Self { transaction, directory, private_queries: Vec::new(), is_lockfile_changed: false }
    }

    /// Also records the paths of the backups in `action`.
    pub fn stage_action(&mut self, action: &mut InstallAction) -> io::Result<()> {
        match action {
            InstallAction::Install(installation) => self.stage_installation(installation),
            InstallAction::Adopt(adoption) => self.stage_adoption(adoption),
            InstallAction::Update(update) => self.stage_update(update),
            InstallAction::Restore(restoration) => self.stage_restoration(restoration),
            InstallAction::Patch(change) => self.stage_patch_change(change),
            InstallAction::Move(skill, skill_move) => self.stage_move(&skill.name, skill_move),
            // A removal belongs to no directory; see `stage_removals`.
            InstallAction::Remove(_) => Ok(()),
        }
    }

    fn stage_installation(&mut self, installation: &mut Installation) -> io::Result<()> {
        let Installation { path, version, placement, replaced, moved_links, patch, .. } =
            installation;
        self.expect_source_unchanged(version)?;
        for replaced in replaced.iter_mut() {
            self.transaction.expect_unchanged(&replaced.path)?;
            let overwrites_edits = match patch {
                Some(patch) => !patch.conflicts.is_empty() && replaced.path == *path,
                None => true,
            };
            if overwrites_edits {
                replaced.backup = self.stage_backup(&replaced.path)?;
            }
        }
        // The paths that the new version does not reuse are in the sibling directories.
        for replaced in replaced.iter().filter(|_| patch.is_none()) {
            self.transaction.remove_path(&replaced.path);
        }
        let expect_free = |transaction: &mut Transaction, path: &Path| {
            if replaced.iter().all(|replaced| replaced.path != path) {
                transaction.expect_absent(path);
            }
        };
        expect_free(self.transaction, path);
        match (&*patch, &*placement) {
            (Some(patch), _) => self.stage_patch(path, patch),
            (None, Placement::Symlink(target)) => self.stage_symlink(path, target),
            (None, _) => self.transaction.replace_directory(path, &version.files),
        }
        for link in self.directory.find_agent_links(&version.name, &version.entry) {
            expect_free(self.transaction, &link.path);
            match patch {
                Some(patch) if fs::is_real_directory(&link.path) => {
                    self.stage_patch(&link.path, patch);
                }
                _ => self.stage_agent_link(&link.path, path, &version.files),
            }
        }
        for (from, to) in moved_links.iter() {
            self.transaction.expect_unchanged(from)?;
            self.transaction.remove_path(from);
            self.transaction.expect_unchanged(to)?;
            self.stage_agent_link(to, path, &version.files);
        }
        match placement {
            Placement::Copy => self.record_version(version),
            Placement::Symlink(target) => self.record_symlink(version, target),
            Placement::Draft(draft) => self.record_draft(version, draft, patch.as_ref()),
        }
        Ok(())
    }

    fn stage_move(&mut self, name: &str, skill_move: &SkillMove) -> io::Result<()> {
        if let Some(entry) = self.directory.lockfile.skills.get_mut(name) {
            self.is_lockfile_changed |= entry.is_enabled != skill_move.is_enabled;
            entry.is_enabled = skill_move.is_enabled;
        }
        skill_move.stage(self.transaction, &self.directory.state.root)
    }

    fn stage_adoption(&mut self, adoption: &Adoption) -> io::Result<()> {
        for (path, digest) in &adoption.compared_digests {
            self.transaction.expect_digest(path, *digest);
        }
        self.expect_source_unchanged(&adoption.version)?;
        for (path, rewrite) in &adoption.rewrites {
            match rewrite {
                PathRewrite::Patch { written, deleted } => {
                    self.transaction.patch_directory(path, written, deleted);
                }
                PathRewrite::Copy(files) => self.transaction.replace_directory(path, files),
                PathRewrite::Symlink => {
                    self.stage_symlink(path, &fs::canonicalize_parent(&adoption.get_path()));
                }
            }
        }
        self.record_version(&adoption.version);
        Ok(())
    }

    fn stage_update(&mut self, update: &mut SkillUpdate) -> io::Result<()> {
        self.expect_source_unchanged(&update.version)?;
        if update.overwrites_edits {
            update.backup = self.stage_backup(&update.skill.path)?;
        }
        let entry = &update.version.entry;
        let mut copies = vec![update.skill.path.clone()];
        for link in self.directory.find_agent_links(&update.skill.name, entry) {
            if link.path.is_symlink() {
                continue;
            }
            // A copy that replaces a symlink is updated too, unless it has edits of its own.
            let installed = FileChecksums::from_files(&update.installed_files)?;
            let copied_files = installed.scan_installed(&link.path, &entry.files)?;
            if installed.find_changes(&copied_files)?.is_empty() {
                self.transaction.expect_unchanged(&link.path)?;
                copies.push(link.path);
            }
        }
        for copy in copies {
            self.stage_patch(&copy, &update.patch);
            if update.local_edits.is_empty() && entry.source.is_reproducible() {
                self.transaction.mark_replaceable(&copy);
            }
        }
        let conflict_directory = &update.conflict_copy.directory;
        if conflict_directory.exists() {
            self.transaction.expect_unchanged(conflict_directory)?;
            self.transaction.remove_path(conflict_directory);
        }
        self.write_patch_file(&update.skill.name, update.patch_text.as_deref())?;
        self.record_version(&update.version);
        Ok(())
    }

    fn stage_restoration(&mut self, restoration: &mut Restoration) -> io::Result<()> {
        let Restoration { skill, paths, version, patched_files, patch_text } = restoration;
        let Some(entry) = self.directory.get_entry(&skill.name).cloned() else { return Ok(()) };
        let symlink_target = match entry.source {
            LockedSource::Symlink(_) => self.directory.resolve_local_path(&entry.source),
            _ => None,
        };
        let files = match version {
            Some(version) => patched_files.as_ref().unwrap_or(&version.files),
            None => &scan_installed_files(symlink_target.as_ref().unwrap_or(&skill.path)),
        };
        for (drifted, backup) in paths {
            let path = &drifted.path;
            let is_misplaced = matches!(drifted.drift, Drift::Misplaced { .. });
            if drifted.drift.is_local_edit() || is_misplaced {
                *backup = self.stage_backup(path)?;
            }
            if is_misplaced {
                self.transaction.remove_path(path);
            } else if *path == self.directory.get_patch_path(&skill.name) {
                self.write_patch_file(&skill.name, patch_text.as_deref())?;
            } else if let Some(target) = &symlink_target
                && *path == skill.path
            {
                self.stage_symlink(path, target);
            } else if fs::is_real_directory(path) {
                let previous = drift::read_previous_checksums(self.directory, path);
                let installed = drift::scan_with_previous(path, &entry, &previous)?;
                self.stage_patch(path, &MergeResult::from_overwrite(&installed, files)?);
            } else if *path == skill.path {
                self.transaction.replace_directory(path, files);
            } else {
                self.stage_agent_link(path, &skill.path, files);
            }
        }
        if let Some(version) = version {
            self.stage_merge_base(version);
        }
        Ok(())
    }

    /// The commit copies a local source's files, which must still be those that were reviewed.
    fn expect_source_unchanged(&mut self, version: &ResolvedSkill) -> io::Result<()> {
        if matches!(version.entry.source, LockedSource::Git { .. } | LockedSource::Https(_)) {
            return Ok(());
        }
        for file in &version.files {
            if let FileContent::Disk(path) = &file.content {
                // The review reads only the listed size, so a file that has grown since differs.
                let hash = Hash::from_reader(file.open_reader()?.take(file.size))?;
                self.transaction.expect_source_hash(path, hash);
            }
        }
        Ok(())
    }

    /// Removes the entries of the skills at `removed_paths`, and the agents whose links those are.
    pub fn forget_removed(&mut self, removed_paths: &HashSet<PathBuf>) {
        for path in removed_paths {
            let name = paths::get_file_name(path);
            let Some(entry) = self.directory.get_entry(&name) else { continue };
            if *path == self.directory.get_skill_path(&name) {
                self.forget_skill(&name);
                continue;
            }
            for link in self.directory.find_link_per_agent(&name, entry) {
                if link.path == *path
                    && let Some(entry) = self.directory.lockfile.skills.get_mut(&*name)
                {
                    entry.linked_agents.retain(|id| id != link.agent.id());
                    self.is_lockfile_changed = true;
                }
            }
        }
    }

    /// Removes the entries of the skills that `actions` install in another directory.
    pub fn forget_superseded(&mut self, actions: &[InstallAction]) {
        for action in actions {
            if let InstallAction::Install(installation) = action {
                self.forget_skill(&installation.version.name);
            }
        }
    }

    fn forget_skill(&mut self, name: &str) {
        if let Some(entry) = self.directory.lockfile.skills.remove(name) {
            if entry.patch.is_some() {
                self.remove_patch_file(name);
            }
            self.is_lockfile_changed = true;
            self.remove_cache_file(&self.directory.get_merge_base_path(name));
        }
    }

    fn record_version(&mut self, version: &ResolvedSkill) {
        let ResolvedSkill { name, entry, .. } = version;
        self.stage_merge_base(version);
        if let Some(query) = &version.private_query {
            self.private_queries.push(PrivateQuery::new(&self.directory.state, name, entry, query));
        }
        self.insert_entry(name, entry.clone());
    }

    fn record_symlink(&mut self, version: &ResolvedSkill, target: &Path) {
        self.forget_skill(&version.name);
        let source = LockedSource::Symlink(self.directory.to_locked_path(target));
        let mut entry = LockEntry::new(source, FileChecksums::default());
        entry.linked_agents.clone_from(&version.entry.linked_agents);
        entry.is_enabled = version.entry.is_enabled;
        self.insert_entry(&version.name, entry);
    }

    /// A skill that has a source keeps it, and the `patch` counts as local edits.
    fn record_draft(&mut self, version: &ResolvedSkill, draft: &Path, patch: Option<&MergeResult>) {
        if let Some(patch) = patch
            && let Some(entry) = self.directory.lockfile.skills.get_mut(&version.name)
            && !matches!(entry.source, LockedSource::Symlink(_) | LockedSource::Draft)
        {
            entry.drafted_files.extend(patch.iter_changed_paths().cloned());
            entry.linked_agents.clone_from(&version.entry.linked_agents);
            self.is_lockfile_changed = true;
        } else {
            self.record_version(version);
        }
        if draft.join(SKILL_FILE).exists() {
            self.transaction.remove_path(draft);
            self.remove_cache_file(&drafts::get_base_path(draft));
        }
    }

    fn insert_entry(&mut self, name: &SkillName, entry: LockEntry) {
        let has_patch = entry.patch.is_some();
        let replaced = self.directory.lockfile.skills.insert(name.clone(), entry);
        if !has_patch && replaced.is_some_and(|entry| entry.patch.is_some()) {
            self.remove_patch_file(name);
        }
        self.is_lockfile_changed = true;
    }

    fn stage_merge_base(&mut self, version: &ResolvedSkill) {
        let path = self.directory.get_merge_base_path(&version.name);
        let files = SkillFiles { files: version.files.files.clone(), ..SkillFiles::default() };
        let external_path = version.external_path.clone();
        let patched_checksums = version.entry.patch.as_ref().map(|patch| patch.files.clone());
        self.transaction.generate_file(&path, move |writer| {
            let mut base = MergeBase::from_files(&files, external_path.clone())?;
            if let Some(checksums) = &patched_checksums {
                base.checksums.clone_from(checksums);
            }
            base.write(writer)
        });
        self.transaction.mark_replaceable(&path);
    }

    fn remove_cache_file(&mut self, path: &Path) {
        self.transaction.remove_path(path);
        self.transaction.mark_replaceable(path);
    }

    /// Backs up the directory at `path` if it contains anything that the lockfile does not pin.
    fn stage_backup(&mut self, path: &Path) -> io::Result<Option<PathBuf>> {
        if path.is_symlink() || !path.exists() {
            return Ok(None);
        }
        if let Some(entry) = self.directory.get_entry(&paths::get_file_name(path))
            && entry.files.covers_all(&scan_installed_files(path))?
        {
            return Ok(None);
        }
        Ok(Some(self.transaction.back_up_path(&self.directory.state, path)))
    }

    fn stage_patch(&mut self, path: &Path, patch: &MergeResult) {
        self.transaction.patch_directory(path, &patch.written, &patch.deleted);
    }

    fn stage_agent_link(&mut self, link: &Path, skill_path: &Path, files: &SkillFiles) {
        if platform::can_create_symlinks() {
            self.stage_symlink(link, &fs::canonicalize_parent(skill_path));
        } else {
            self.transaction.replace_directory(link, files);
        }
    }

    fn stage_symlink(&mut self, symlink: &Path, target: &Path) {
        stage_symlink(self.transaction, &self.directory.state.root, symlink, target);
    }
}
