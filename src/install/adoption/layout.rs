//! Compares a skill's copies and symlinks with its base version, and builds its lock entry.

use std::io;
use std::path::{Path, PathBuf};

use super::base_version::BaseVersion;
use super::error::AdoptionError;
use super::installers::Origin;
use super::scan::{ForeignSkill, is_install_directory};
use super::similarity::{LineSet, read_contents};
use crate::config::Environment;
use crate::install::{InstallDirectory, InstallLocation, RejectionReason, ResolvedSkill};
use crate::lockfile::checksums::FileChecksum;
use crate::lockfile::{FileChange, FileChecksums};
use crate::skill::SkillFiles;
use crate::skill::files::SkillFile;
use crate::transaction::compute_path_digest;
use crate::util::fs;
use crate::util::hash::Hash;

/// A skill that is installed already, and the lock entry to record for it.
pub struct Adoption {
    /// The directory of the main copy, whose lockfile gets the entry.
    pub location: InstallLocation,
    /// The base version.
    pub version: ResolvedSkill,
    pub local_edits: Vec<FileChange>,
    pub rewrites: Vec<(PathBuf, PathRewrite)>,
    /// The paths with the skill's name that cannot follow the main copy. They stay unmanaged.
    pub unrelated_paths: Vec<PathBuf>,
    /// The digest that each path had when it was compared.
    pub(in crate::install) compared_digests: Vec<(PathBuf, Option<Hash>)>,
}

pub enum PathRewrite {
    /// Reverts the installer's changes, or gives an unedited copy the edits of the main copy.
    Patch { written: Vec<SkillFile>, deleted: Vec<String> },
    /// Creates the main copy, from the installer's own store or a directory without a lockfile.
    Copy(SkillFiles),
    /// Points to that new copy.
    Symlink,
}

/// The files at one of the skill's paths.
struct InstalledCopy<'a> {
    location: &'a InstallLocation,
    path: PathBuf,
    on_disk: SkillFiles,
    /// `on_disk` without the installer's changes.
    reverted: SkillFiles,
    edits: Vec<FileChange>,
}

impl Adoption {
    pub fn new(
        environment: &Environment,
        skill: &ForeignSkill,
        base: &BaseVersion,
    ) -> Result<Self, AdoptionError> {
        if !base.skill.errors.is_empty() {
            return Err(RejectionReason::InvalidFiles(base.skill.errors.clone()).into());
        }
        let origin = skill.origin.as_ref().map_err(Clone::clone)?;
        let mut compared_digests = Vec::new();
        let mut copy_locations = Vec::new();
        let mut symlink_locations = Vec::new();
        let real_path = fs::canonicalize_existing(&skill.get_path());
        for (index, location) in skill.locations.iter().enumerate() {
            let path = location.path.join(&skill.name);
            compared_digests.push((path.clone(), compute_path_digest(&path)?));
            if index > 0 && fs::canonicalize_existing(&path) == real_path {
                symlink_locations.push(location);
            } else {
                copy_locations.push(location);
            }
        }

        let (base_files, omitted_paths) = select_base_files(skill, origin, base, &real_path);
        let checksums = FileChecksums::from_files(&base_files)?;
        let base_contents = read_contents(&base_files)?;
        let base_lines = LineSet::from_files(&base_contents);
        let mut copies = Vec::new();
        let mut unrelated_paths = Vec::new();
        for location in copy_locations {
            let path = location.path.join(&skill.name);
            let directory = fs::canonicalize_existing(&path);
            let on_disk = checksums.scan_installed(&directory, &FileChecksums::default())?;
            let mut reverted = revert_recorded_changes(&on_disk, &base_files, origin, base)?;
            (skill.installer.revert_changes)(&mut reverted, &base_files)?;
            let is_related = copies.is_empty()
                || !path.is_symlink()
                    && is_install_directory(environment, location)
                    && base_lines.is_mostly_in(&LineSet::from_files(&read_contents(&reverted)?));
            if is_related {
                let edits = checksums.find_changes(&reverted)?;
                copies.push(InstalledCopy { location, path, on_disk, reverted, edits });
            } else {
                unrelated_paths.push(path);
            }
        }
        // An update merges the edits of the main copy only. Symlinks determine which that is.
        let edited_index = copies.iter().position(|copy| !copy.edits.is_empty());
        let main =
            copies.remove(edited_index.filter(|_| symlink_locations.is_empty()).unwrap_or(0));

        let location = main.location.for_agent(environment, main.location.agent);
        let path = location.path.join(&skill.name);
        let mut rewrites = Vec::new();
        if path == main.path && !path.is_symlink() {
            rewrites.extend(main.build_patch(&main.reverted)?);
        } else {
            if path != main.path {
                compared_digests.push((path.clone(), compute_path_digest(&path)?));
            }
            if !main.can_move_to(&path) {
                return Err(AdoptionError::NotMovable(environment.format_path(&path)));
            }
            rewrites.push((path.clone(), PathRewrite::Copy(main.reverted.clone())));
            let others = symlink_locations.iter().map(|other| other.path.join(&skill.name));
            let symlinks = others.filter(|other| other.is_symlink()).chain([main.path.clone()]);
            let symlinks = symlinks.filter(|symlink| *symlink != path);
            rewrites.extend(symlinks.map(|symlink| (symlink, PathRewrite::Symlink)));
        }
        let mut linked_locations = symlink_locations;
        let main_checksums = FileChecksums::from_files(&main.reverted)?;
        for copy in copies {
            if copy.edits.is_empty() || main_checksums.find_changes(&copy.reverted)?.is_empty() {
                rewrites.extend(copy.build_patch(&main.reverted)?);
                linked_locations.push(copy.location);
            } else {
                unrelated_paths.push(copy.path);
            }
        }

        linked_locations.retain(|other| {
            other.path != location.path && is_install_directory(environment, other)
        });
        let directory = InstallDirectory::open(environment, location.clone())?;
        let mut version =
            ResolvedSkill::new(&directory, &base.skill, skill.name.parse()?, base_files)?;
        // A renamed skill gets its directory's name in the frontmatter, which no installer does.
        if base.skill.declared_name.as_ref().is_some_and(|name| *name != skill.name) {
            version.entry.renamed_from = None;
        }
        version.entry.omitted_files.extend(omitted_paths);
        let linked_ids = linked_locations.iter().map(|location| location.agent.id().into());
        version.entry.linked_agents = linked_ids.collect();
        let local_edits = main.edits;
        Ok(Self { location, version, local_edits, rewrites, unrelated_paths, compared_digests })
    }

    pub fn get_path(&self) -> PathBuf {
        self.location.path.join(&*self.version.name)
    }
}

impl InstalledCopy<'_> {
    /// Whether copying the skill to `path`, and replacing this copy with a symlink, loses no file.
    fn can_move_to(&self, path: &Path) -> bool {
        let is_free = !fs::exists(path)
            || fs::canonicalize_existing(path) == fs::canonicalize_existing(&self.path);
        let has_other_files = self.reverted.iter_private_paths().next().is_some()
            || !self.reverted.unsupported.is_empty();
        is_free && (self.path.is_symlink() || !has_other_files)
    }

    /// `None` if the copy has `expected_files` already.
    fn build_patch(
        &self,
        expected_files: &SkillFiles,
    ) -> io::Result<Option<(PathBuf, PathRewrite)>> {
        let mut written = Vec::new();
        let mut deleted = Vec::new();
        for change in FileChecksums::from_files(expected_files)?.find_changes(&self.on_disk)? {
            match expected_files.get(&change.path) {
                Some(file) => written.push(file.with_bytes(&file.read_bytes()?)),
                None if expected_files.is_excluded_or_unsupported(&change.path) => {}
                None => deleted.push(change.path),
            }
        }
        let is_changed = !written.is_empty() || !deleted.is_empty();
        Ok(is_changed.then(|| (self.path.clone(), PathRewrite::Patch { written, deleted })))
    }
}

/// The files of `base` that the installer copied to `directory`, and the paths of the others.
fn select_base_files(
    skill: &ForeignSkill,
    origin: &Origin,
    base: &BaseVersion,
    directory: &Path,
) -> (SkillFiles, Vec<String>) {
    if base.is_only_installed {
        return (SkillFiles::scan(directory, directory), Vec::new());
    }
    let has_file_list = origin.commit.is_some() && !origin.file_hashes.is_empty();
    let is_omitted = |file: &mut SkillFile| {
        let is_unlisted = has_file_list && !origin.file_hashes.contains_key(&file.path);
        let is_excluded = is_unlisted || (skill.installer.is_omitted)(&file.path);
        is_excluded && !fs::exists(&directory.join(&file.path))
    };
    let mut files = base.skill.files.clone();
    let omitted_paths = files.files.extract_if(.., is_omitted).map(|file| file.path).collect();
    (files, omitted_paths)
}

/// Takes the source's version of each file that is as the installer recorded it, and of each
/// symlink that the installer copied although its target is outside the skill.
fn revert_recorded_changes(
    on_disk: &SkillFiles,
    base_files: &SkillFiles,
    origin: &Origin,
    base: &BaseVersion,
) -> io::Result<SkillFiles> {
    let mut reverted = on_disk.clone();
    for file in reverted.files.iter_mut().filter(|_| origin.commit.is_some()) {
        if let Some(original) = base_files.get(&file.path)
            && let Some(hash) = origin.file_hashes.get(&file.path)
            && *hash == FileChecksum::from_file(file)?.hash
        {
            file.clone_from(original);
        }
    }
    for (path, _) in &on_disk.unsupported {
        if base.skill.directory.join(path).is_symlink() {
            reverted.unsupported.retain(|(other_path, _)| other_path != path);
            for file in base_files.get(path).into_iter().chain(base_files.get_files_under(path)) {
                reverted.include_file(file.clone());
            }
        }
    }
    Ok(reverted)
}
