//! Recovers the files that a lock entry pins, from this machine or from the source.

use std::cell::LazyCell;
use std::path::Path;

use super::directory::InstallDirectory;
use super::error::RejectionReason;
use super::source_cache::{SourceCache, read_skill_files};
use super::version::{get_update_spec, pin_spec};
use crate::lockfile::checksums::FileChecksum;
use crate::lockfile::{LockEntry, LockedSource};
use crate::skill::files::SkillFile;
use crate::skill::{self, SkillFiles};
use crate::source::SourceSpec;
use crate::util::{git, paths};

pub(super) struct LockedSkill<'a> {
    pub directory: &'a InstallDirectory<'a>,
    pub name: &'a str,
    pub entry: &'a LockEntry,
}

impl LockedSkill<'_> {
    /// Every locked file, without the patch. It fetches only if a file is neither unchanged in
    /// `installed`, nor in the merge base, nor in the project's history.
    pub fn recover_files(
        &self,
        installed: &SkillFiles,
        sources: &mut SourceCache,
    ) -> Result<SkillFiles, RejectionReason> {
        let merge_base =
            LazyCell::new(|| self.directory.read_merge_base(self.name).unwrap_or_default());
        let mut files = Vec::new();
        for (path, checksum) in &self.entry.files.0 {
            let mut file =
                installed.get(path).map_or(Ok(None), |file| checksum.to_exact_file(file))?;
            if file.is_none() {
                let text = merge_base.get_text(path, checksum.hash);
                file = text.map(|text| SkillFile::in_memory(path, text.as_bytes()));
            }
            let file = file.map_or_else(|| self.recover_file(path, checksum, sources), Ok)?;
            files.push(SkillFile { executable: checksum.executable, ..file });
        }
        Ok(SkillFiles::from_selected(files))
    }

    /// One locked file, from the project's history or else from the source.
    pub fn recover_file(
        &self,
        path: &str,
        checksum: &FileChecksum,
        sources: &mut SourceCache,
    ) -> Result<SkillFile, RejectionReason> {
        if let Some(file) = self.find_in_history(path, checksum) {
            return Ok(file);
        }
        let spec = get_update_spec(self.directory, self.name, self.entry)?
            .ok_or_else(|| RejectionReason::NoSource(self.entry.source.to_string()))?;
        select_exact_file(&self.fetch_source_files(&spec, sources)?, path, checksum)
    }

    /// Every locked file, without the patch, from the source `spec`.
    pub fn fetch_files(
        &self,
        spec: &SourceSpec,
        sources: &mut SourceCache,
    ) -> Result<SkillFiles, RejectionReason> {
        let source_files = self.fetch_source_files(spec, sources)?;
        let mut files = Vec::new();
        for (path, checksum) in &self.entry.files.0 {
            // A directory in the project may have changed since it was locked.
            let file = select_exact_file(&source_files, path, checksum).or_else(|error| {
                let is_local = matches!(self.entry.source, LockedSource::Local(_));
                is_local.then(|| self.find_in_history(path, checksum)).flatten().ok_or(error)
            });
            files.push(file?);
        }
        Ok(SkillFiles::from_selected(files))
    }

    fn fetch_source_files(
        &self,
        spec: &SourceSpec,
        sources: &mut SourceCache,
    ) -> Result<SkillFiles, RejectionReason> {
        let source_skill =
            sources.find_skill(&pin_spec(spec, self.entry)?, self.name, self.entry)?;
        read_skill_files(&source_skill, self.name, self.entry)
    }

    /// Searches the committed versions of the installed file, and of a local source.
    fn find_in_history(&self, path: &str, checksum: &FileChecksum) -> Option<SkillFile> {
        let root = &self.directory.state.root;
        // Each file, with a directory of its repository.
        let mut disk_paths =
            vec![(root.clone(), self.directory.get_skill_path(self.name).join(path))];
        if let source @ LockedSource::Local(_) = &self.entry.source
            && let Some(source_path) = (self.directory.resolve_local_path(source))
                .or_else(|| self.directory.find_requested_path(self.name))
        {
            let (directory, file) = if source_path.is_file() {
                (paths::get_parent(&source_path), source_path.clone())
            } else {
                (&*source_path, source_path.join(&*self.entry.subpath).join(path))
            };
            // A clone could contain a bare repository, whose config git must not read.
            disk_paths.push((if file.starts_with(root) { root } else { directory }.into(), file));
        }
        let mut versions = disk_paths
            .iter()
            .flat_map(|(directory, file)| iter_committed_versions(directory, file));
        versions.find_map(|bytes| {
            let mut files = SkillFiles::from_selected([SkillFile::in_memory(path, &bytes)]);
            if self.entry.renamed_from.is_some() && files.find_skill_md().is_some() {
                files = skill::with_name(&files, self.name).ok()?;
            }
            let file = checksum.to_exact_file(files.get(path)?).ok()??;
            // A patch needs the exact bytes, which git does not keep of mixed line endings.
            (FileChecksum::from_file(&file).ok()? == *checksum).then_some(file)
        })
    }
}

fn select_exact_file(
    files: &SkillFiles,
    path: &str,
    checksum: &FileChecksum,
) -> Result<SkillFile, RejectionReason> {
    let file = files.get(path).map_or(Ok(None), |file| checksum.to_exact_file(file))?;
    file.ok_or_else(|| RejectionReason::ChecksumMismatch(path.into()))
}

/// The content of `path` in each commit that changed it, newest first. Empty outside a repository.
fn iter_committed_versions<'a>(
    root: &'a Path,
    path: &Path,
) -> impl Iterator<Item = Vec<u8>> + use<'a> {
    let path = paths::to_slash_string(&paths::make_relative(path, root));
    let args = ["--literal-pathspecs", "log", "-z", "--format=%H", "--no-show-signature", "--all"];
    let commits = git::read_records(root, &[&args[..], &["--full-history", "--", &path]].concat());
    commits.into_iter().flatten().filter_map(move |commit| {
        git::read_output(root, &["cat-file", "blob", &format!("{commit}:./{path}")])
    })
}
