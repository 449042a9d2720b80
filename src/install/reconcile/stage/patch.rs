//! The file steps that keep each patch file consistent with its lock entry.

use std::io;

use super::Stager;
use crate::install::merge::MergeResult;
use crate::install::plan::PatchChange;
use crate::util::fs;

/// A patch of a CRLF file has mixed line endings, which git must not convert.
const ATTRIBUTES: &str = "*.patch -text\n";

impl Stager<'_, '_> {
    pub(super) fn stage_patch_change(&mut self, change: &PatchChange) -> io::Result<()> {
        let PatchChange { skill, text, installed_files, version, .. } = change;
        if let Some(entry) = self.directory.get_entry(&skill.name).cloned() {
            // A copy that replaces a symlink gets the edits too, unless it has its own.
            let expected = entry.get_expected_files();
            for link in self.directory.find_agent_links(&skill.name, &entry) {
                if !fs::is_real_directory(&link.path) {
                    continue;
                }
                let copy =
                    expected.scan_installed(&link.path, version.entry.get_expected_files())?;
                if expected.find_changes(&copy)?.is_empty() {
                    self.transaction.expect_unchanged(&link.path)?;
                    self.stage_patch(
                        &link.path,
                        &MergeResult::from_overwrite(&copy, installed_files)?,
                    );
                }
            }
        }
        self.write_patch_file(&skill.name, text.as_deref())?;
        self.record_version(version);
        Ok(())
    }

    pub(super) fn write_patch_file(&mut self, name: &str, text: Option<&str>) -> io::Result<()> {
        let Some(text) = text else { return Ok(()) };
        let mut files = vec![(self.directory.get_patch_path(name), text.to_owned())];
        let attributes_path = self.directory.get_patch_attributes_path();
        if !fs::exists(&attributes_path) || self.transaction.has_step_for(&attributes_path) {
            files.push((attributes_path, ATTRIBUTES.into()));
        }
        for (path, text) in files {
            self.transaction.expect_unchanged(&path)?;
            self.transaction.generate_file(&path, move |writer| writer.write_all(text.as_bytes()));
        }
        Ok(())
    }

    /// Call it once the lock entry of `name` has lost its patch.
    pub(super) fn remove_patch_file(&mut self, name: &str) {
        if self.directory.check_patch_path(name).is_err() {
            return;
        }
        self.transaction.remove_path(&self.directory.get_patch_path(name));
        if self.directory.lockfile.skills.values().all(|entry| entry.patch.is_none()) {
            self.transaction.remove_path(&self.directory.get_patch_attributes_path());
        }
    }
}
