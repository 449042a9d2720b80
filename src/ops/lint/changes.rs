//! Restricts the results of a run to what a change in git affects.
//!
//! Every skill is linted first, because the rules that span skills need all of them.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::error::ValidateError;
use super::options::ChangeOptions;
use crate::lint::{Category, Finding, LintResults, SkillIndex};
use crate::skill::is_skill_file;
use crate::util::{git, paths};

pub(super) struct ChangeSet {
    repository: PathBuf,
    /// The added, modified and deleted files, and the directories that were deleted with them.
    paths: BTreeSet<PathBuf>,
    /// The current and former names of the changed skills and commands.
    names: FxHashSet<String>,
}

impl ChangeSet {
    pub fn read(repository: &Path, options: &ChangeOptions) -> Result<Self, ValidateError> {
        let list_paths = |args: &[&str]| {
            git::read_records(repository, args).ok_or(ValidateError::UnreadableChanges)
        };
        let base = find_base_commit(repository, options.revision.as_deref())?;
        let mut relative_paths = match &base {
            Some(base) => list_paths(&["diff", "--name-only", "--no-renames", "-z", base, "--"])?,
            None => list_paths(&["ls-files", "-z"])?,
        };
        if !options.ignores_untracked {
            relative_paths.extend(list_paths(&["ls-files", "-z", "-o", "--exclude-standard"])?);
        }
        let mut changes = Self {
            repository: repository.into(),
            paths: BTreeSet::new(),
            names: FxHashSet::default(),
        };
        for relative_path in &relative_paths {
            changes.add_path(&repository.join(relative_path));
        }
        if let Some(base) = &base
            && !relative_paths.is_empty()
        {
            changes.names.extend(read_removed_names(repository, base)?);
        }
        Ok(changes)
    }

    fn add_path(&mut self, path: &Path) {
        let parent = paths::get_parent(path);
        if is_skill_file(&paths::get_file_name(path)) {
            self.names.insert(paths::get_file_name(parent).into());
        } else if parent.ends_with("commands") || parent.ends_with("skills") {
            self.names.extend(path.file_stem().and_then(OsStr::to_str).map(String::from));
        }
        self.paths.insert(path.into());
        for directory in parent.ancestors().take_while(|directory| !directory.exists()) {
            self.names.insert(paths::get_file_name(directory).into());
            self.paths.insert(directory.into());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn contains_path(&self, path: &Path) -> bool {
        self.paths.contains(path)
    }

    /// Keeps the skills that changed, those with a finding that the change causes, and such
    /// findings outside skills.
    pub fn restrict_results(&self, results: &mut LintResults) {
        let skill_files = results.skill_files.clone();
        let skill_index = SkillIndex::new(&skill_files);
        let mut affected_directories = FxHashSet::default();
        for file in &skill_files {
            if self.is_skill_changed(file) {
                affected_directories.insert(paths::get_parent(file));
            }
        }
        for finding in &results.findings {
            if let Some(directory) = skill_index.find_directory(&finding.path)
                && !affected_directories.contains(directory)
                && self.causes_finding(finding)
            {
                affected_directories.insert(directory);
            }
        }
        results.findings.retain(|finding| match skill_index.find_directory(&finding.path) {
            Some(directory) => affected_directories.contains(directory),
            None => self.is_path_changed(&finding.path) || self.causes_finding(finding),
        });
        let is_affected = |file: &Path| {
            skill_index.find_directory(file).map_or_else(
                || self.is_path_changed(file),
                |directory| affected_directories.contains(directory),
            )
        };
        results.skill_files.retain(|file| is_affected(file));
        results.target_results.retain(|skill| is_affected(&skill.file));
        results.fixes.retain(|fix| is_affected(&fix.skill_file));
    }

    fn is_skill_changed(&self, file: &Path) -> bool {
        let directory = paths::get_parent(file);
        is_skill_file(&paths::get_file_name(file)) && self.is_path_changed(directory)
            || file.canonicalize().is_ok_and(|target| {
                self.contains_path(&target)
                    || directory.is_symlink() && self.is_path_changed(paths::get_parent(&target))
            })
    }

    /// Whether `path`, an entry below it, or a submodule or symlink above it changed.
    fn is_path_changed(&self, path: &Path) -> bool {
        let next_path = self.paths.range(path.to_path_buf()..).next();
        next_path.is_some_and(|changed_path| changed_path.starts_with(path))
            || path.ancestors().any(|ancestor| self.contains_path(ancestor))
    }

    /// Whether `finding` is about a reference to a changed file or skill.
    fn causes_finding(&self, finding: &Finding) -> bool {
        let directories = finding.path.ancestors().skip(1);
        let directories = directories.take_while(|path| path.starts_with(&self.repository));
        if finding.rule.category == Category::Plugins
            && directories.clone().any(|path| self.is_path_changed(&path.join(".claude-plugin")))
        {
            return true;
        }
        // The frontmatter rules quote names and keys, which are not references.
        let depends_on_target = !matches!(
            finding.rule.category,
            Category::Syntax | Category::Identity | Category::Keys | Category::Tools
        );
        let is_changed = |reference: &str| {
            let path = reference.split('#').next().unwrap_or(reference);
            let name = path.trim_start_matches('/').rsplit(':').next().unwrap_or(path);
            let resolve_path = |directory: &Path| paths::normalize_path(&directory.join(path));
            self.names.contains(name)
                || directories.clone().any(|base| self.contains_path(&resolve_path(base)))
        };
        // A message quotes what it refers to in backticks.
        let mut references = finding.iter_locations().flat_map(|location| {
            location.message.split('`').skip(1).step_by(2).filter(|quote| !is_skill_file(quote))
        });
        depends_on_target
            && references.any(|reference| {
                is_changed(&percent_encoding::percent_decode_str(reference).decode_utf8_lossy())
            })
    }
}

/// `None` if there is no `revision` and the repository has no commit yet.
fn find_base_commit(
    repository: &Path,
    revision: Option<&str>,
) -> Result<Option<String>, ValidateError> {
    let Some(revision) = revision else { return Ok(git::resolve_commit(repository, "HEAD")) };
    let commit = git::resolve_commit(repository, revision)
        .ok_or_else(|| ValidateError::UnknownRevision(revision.into()))?;
    let base = git::find_merge_base(repository, &commit)
        .ok_or_else(|| ValidateError::NoMergeBase(revision.into()))?;
    Ok(Some(base))
}

/// The `name` values that were changed or removed since `base`.
fn read_removed_names(repository: &Path, base: &str) -> Result<Vec<String>, ValidateError> {
    let pathspec = ":(icase,glob)**/SKILL.md";
    let args = ["diff-index", "--patch", "--unified=0", "-G^name:", base, "--", pathspec];
    let patch = git::read_output(repository, &args).ok_or(ValidateError::UnreadableChanges)?;
    let patch = String::from_utf8_lossy(&patch);
    let values = patch.lines().filter_map(|line| line.strip_prefix("-name:"));
    Ok(values.map(|value| value.trim().trim_matches(['"', '\'']).into()).collect())
}
