//! The one directory walk that decides which files belong to a skill.

use std::cell::OnceCell;
use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};

use super::gitignore::{GIT_DIRECTORY, IGNORE_FILE, Rules, TrackingStatus};
use super::{
    FileContent, SkillFile, SkillFiles, SourceLocation, UnsupportedEntry, gitignore, pinned,
};
use crate::config::hard_limits;
use crate::skill::exclusion::Exclusion;
use crate::skill::{SKILL_FILE, exclusion, is_skill_file};
use crate::util::{paths, platform};

/// Whether git's ignore rules apply to a directory.
#[derive(Clone, Copy)]
pub enum IgnorePolicy<'a> {
    /// They apply, except to tracked paths, pinned paths and these additional paths.
    Apply { retained_paths: &'a [&'a str] },
    /// They do not: the directory contains only what was committed or packed.
    Skip,
}

/// Discards cached ignore rules, git indexes and lockfiles. A server calls it for each request.
pub fn clear_caches() {
    gitignore::clear_cache();
    pinned::clear_cache();
}

pub(super) fn scan_directory(
    directory: &Path,
    boundary: &Path,
    policy: IgnorePolicy,
) -> SkillFiles {
    let real_directory = match directory.file_name() {
        Some(name) if !directory.is_symlink() => {
            gitignore::resolve_directory(paths::get_parent(directory)).join(name)
        }
        _ => gitignore::resolve_directory(directory),
    };
    let mut scan = Scan {
        directory,
        boundary,
        policy,
        skill_file: real_directory.join(SKILL_FILE),
        retained_paths: OnceCell::new(),
        root_rules: Rules::default(),
        is_skill_ignored: OnceCell::new(),
        ancestors: Vec::new(),
        entry_count: 0,
        files: SkillFiles::default(),
    };
    if let Err(reason) = scan.visit_directory("", &real_directory, None, false) {
        scan.files.unsupported.push((String::new(), reason));
    }
    let source = SourceLocation {
        directory: directory.into(),
        root: boundary.into(),
        committed_paths: None,
    };
    SkillFiles { source: Some(source), ..scan.files }
}

struct Scan<'a> {
    directory: &'a Path,
    boundary: &'a Path,
    policy: IgnorePolicy<'a>,
    /// The skill's `SKILL.md`, in its directory without symlinks.
    skill_file: PathBuf,
    retained_paths: OnceCell<Vec<String>>,
    /// The rules of the skill's own directory.
    root_rules: Rules,
    is_skill_ignored: OnceCell<bool>,
    /// The real paths of the directories that are being visited.
    ancestors: Vec<PathBuf>,
    entry_count: usize,
    files: SkillFiles,
}

/// The directory that contains the entry being visited.
struct Parent<'a> {
    real_path: &'a Path,
    rules: Rules,
    /// Whether it is ignored, and visited only for the tracked or pinned files in it.
    is_ignored: bool,
}

impl Scan<'_> {
    /// `inherited_rules` are those of the parent of `real_path`, if the caller has them.
    fn visit_directory(
        &mut self,
        path: &str,
        real_path: &Path,
        inherited_rules: Option<&Rules>,
        is_ignored: bool,
    ) -> Result<(), UnsupportedEntry> {
        let entries = real_path
            .read_dir()
            .map_err(to_unreadable_entry)?
            .take(hard_limits::MAX_SKILL_ENTRIES + 1);
        let entries = entries.map(|entry| entry.map(|entry| (entry.file_name(), entry)));
        let entries = entries.collect::<io::Result<Vec<_>>>().map_err(to_unreadable_entry)?;
        let contains = |expected: &str| entries.iter().any(|(name, _)| name == expected);
        let mut parent = Parent { real_path, rules: Rules::default(), is_ignored };
        let has_only_skill_file = path.is_empty() && entries.len() == 1 && contains(SKILL_FILE);
        if matches!(self.policy, IgnorePolicy::Apply { .. }) && !has_only_skill_file {
            if contains(GIT_DIRECTORY) {
                parent.rules = Rules::load(real_path);
                parent.is_ignored = false;
            } else {
                let load = || Rules::load(paths::get_parent(real_path));
                parent.rules = inherited_rules.map_or_else(load, Rules::clone);
                if contains(IGNORE_FILE) {
                    parent.rules.add_ignore_file(real_path);
                }
            }
        }
        if path.is_empty() {
            self.root_rules = parent.rules.clone();
        }
        self.ancestors.push(real_path.into());
        for (name, entry) in &entries {
            if self.entry_count > hard_limits::MAX_SKILL_ENTRIES {
                break;
            }
            self.entry_count += 1;
            let separator = if path.is_empty() { "" } else { "/" };
            let entry_path = format!("{path}{separator}{}", name.to_string_lossy());
            if let Err(reason) = self.visit_entry(&parent, entry, &entry_path) {
                self.files.unsupported.push((entry_path, reason));
            }
        }
        self.ancestors.pop();
        Ok(())
    }

    fn visit_entry(
        &mut self,
        parent: &Parent,
        entry: &DirEntry,
        path: &str,
    ) -> Result<(), UnsupportedEntry> {
        if self.entry_count > hard_limits::MAX_SKILL_ENTRIES {
            return Err(UnsupportedEntry::TooMany);
        }
        let name = entry.file_name();
        let file_type = entry.file_type().map_err(to_unreadable_entry)?;
        if exclusion::is_artifact(&name.to_string_lossy()) {
            return self.exclude_path(path, Exclusion::Artifact);
        }
        let real_path = parent.real_path.join(&name);
        let is_ignored = !is_skill_file(path)
            && (parent.is_ignored
                || self.is_ignored(&parent.rules, &real_path, file_type.is_dir()));
        if is_ignored && !self.is_retained(&parent.rules, &real_path, path)? {
            return self.exclude_path(path, Exclusion::Ignored);
        }
        if name.to_str().is_none() {
            Err(UnsupportedEntry::NotUtf8)
        } else if file_type.is_symlink() {
            self.visit_symlink(path, &real_path)
        } else if file_type.is_dir() {
            check_depth(path)?;
            self.visit_directory(path, &real_path, Some(&parent.rules), is_ignored)
        } else {
            let metadata = walkdir::metadata(&real_path).map_err(to_unreadable_entry)?;
            if let Some(secret) = self.files.add_file(self.build_file(path, &metadata)?, None)
                && parent.rules.get_tracking_status(&real_path) != TrackingStatus::Untracked
            {
                self.files.tracked_secrets.push(secret);
            }
            Ok(())
        }
    }

    /// A symlink counts as its target, so the exclusions apply to the target too.
    fn visit_symlink(&mut self, path: &str, symlink: &Path) -> Result<(), UnsupportedEntry> {
        let target = dunce::canonicalize(symlink).map_err(|_| UnsupportedEntry::BrokenSymlink)?;
        if self.ancestors.contains(&target) {
            return Err(UnsupportedEntry::SymlinkLoop);
        }
        let roots =
            [paths::get_parent(&self.skill_file), &gitignore::resolve_directory(self.boundary)];
        let Some(relative_target) = roots.iter().find_map(|root| target.strip_prefix(root).ok())
        else {
            return Err(UnsupportedEntry::Escapes(target));
        };
        let relative_target = paths::to_slash_string(relative_target);
        if relative_target.split('/').any(exclusion::is_artifact) {
            return self.exclude_path(path, Exclusion::Artifact);
        }
        let metadata = walkdir::metadata(&target).map_err(to_unreadable_entry)?;
        let mut is_ignored = false;
        if matches!(self.policy, IgnorePolicy::Apply { .. }) && !is_skill_file(path) {
            let rules = Rules::load(paths::get_parent(&target));
            is_ignored = self.is_target_ignored(&rules, &target, metadata.is_dir());
            if is_ignored && !self.is_retained(&rules, &target, path)? {
                return self.exclude_path(path, Exclusion::Ignored);
            }
        }
        if metadata.is_dir() {
            check_depth(path)?;
            self.visit_directory(path, &target, None, is_ignored)
        } else {
            self.files.add_file(self.build_file(path, &metadata)?, Some(&relative_target));
            Ok(())
        }
    }

    fn build_file(
        &self,
        path: &str,
        metadata: &walkdir::Metadata,
    ) -> Result<SkillFile, UnsupportedEntry> {
        if !metadata.is_file() {
            return Err(UnsupportedEntry::Special);
        }
        let executable = platform::is_executable(metadata);
        let content = FileContent::Disk(self.directory.join(path));
        Ok(SkillFile { path: path.into(), size: metadata.len(), executable, content })
    }

    fn exclude_path(&mut self, path: &str, reason: Exclusion) -> Result<(), UnsupportedEntry> {
        self.files.excluded.push((path.into(), reason));
        Ok(())
    }

    /// In a skill that is ignored as a whole, the patterns that ignore all of it do not count.
    fn is_ignored(&self, rules: &Rules, real_path: &Path, is_directory: bool) -> bool {
        let is_skill_ignored = || self.root_rules.matches_file_or_parent(&self.skill_file);
        rules.matches_path(real_path, is_directory)
            && (!*self.is_skill_ignored.get_or_init(is_skill_ignored)
                || rules.matches_except(real_path, is_directory, &self.skill_file))
    }

    /// Whether `target` is ignored, or a directory above it that does not also contain the skill.
    fn is_target_ignored(&self, rules: &Rules, target: &Path, is_directory: bool) -> bool {
        let mut parents =
            target.ancestors().skip(1).take_while(|parent| !self.skill_file.starts_with(parent));
        self.is_ignored(rules, target, is_directory)
            || parents.any(|parent| self.is_ignored(rules, parent, true))
    }

    /// Whether `path`, or a path below it, is pinned or tracked.
    fn is_retained(
        &self,
        rules: &Rules,
        real_path: &Path,
        path: &str,
    ) -> Result<bool, UnsupportedEntry> {
        let retained_paths = self.retained_paths.get_or_init(|| {
            let mut combined = pinned::find_pinned_paths(self.directory);
            combined.extend(pinned::find_pinned_paths(paths::get_parent(&self.skill_file)));
            if let IgnorePolicy::Apply { retained_paths } = self.policy {
                combined.extend(retained_paths.iter().map(ToString::to_string));
            }
            combined.sort_unstable();
            combined
        });
        if gitignore::contains_path(retained_paths, path) {
            return Ok(true);
        }
        match rules.get_tracking_status(real_path) {
            TrackingStatus::Tracked => Ok(true),
            TrackingStatus::Untracked => Ok(false),
            TrackingStatus::Unknown => Err(UnsupportedEntry::UnknownTracking),
        }
    }
}

fn check_depth(directory_path: &str) -> Result<(), UnsupportedEntry> {
    if directory_path.split('/').count() > hard_limits::MAX_PATH_DEPTH {
        Err(UnsupportedEntry::TooDeep)
    } else {
        Ok(())
    }
}

fn to_unreadable_entry(error: io::Error) -> UnsupportedEntry {
    UnsupportedEntry::Unreadable(error.kind())
}
