//! The findings and fixes of a lint run.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::finding::Finding;
use super::fix::{Applicability, FixAction};
use super::fixer::FixResult;
use super::input::LintInput;
use super::linter::Linter;
use super::rule::Category;
use super::rules::{files, placement};
use super::severity::Severity;
use super::{nesting, samples};
use crate::agents::LoadIssue;
use crate::catalog::LayoutError;
use crate::catalog::scan::SkillCandidate;
use crate::skill::is_skill_file;
use crate::util::paths;

#[derive(Debug, Default)]
pub struct LintResults {
    /// The file of each skill that was checked.
    pub skill_files: Vec<PathBuf>,
    pub findings: Vec<Finding>,
    /// One for each readable skill, if targets are selected.
    pub target_results: Vec<TargetResults>,
    /// One for each skill that the requested fixes would change.
    pub fixes: Vec<FixResult>,
}

#[derive(Debug)]
pub struct TargetResults {
    pub file: PathBuf,
    /// In the order of [`Linter::targets`]; `None` if the target loads the skill as written.
    pub issues: Vec<Option<LoadIssue>>,
}

/// Finds the skill that contains a path.
pub struct SkillIndex<'a> {
    directories: FxHashSet<&'a Path>,
}

impl<'a> SkillIndex<'a> {
    pub fn new(skill_files: &'a [PathBuf]) -> Self {
        let files = skill_files.iter().filter(|file| is_skill_file(&paths::get_file_name(file)));
        Self { directories: files.map(|file| paths::get_parent(file)).collect() }
    }

    /// The directory of the innermost skill at or above `path`.
    pub fn find_directory(&self, path: &Path) -> Option<&'a Path> {
        path.ancestors().find_map(|ancestor| self.directories.get(ancestor).copied())
    }
}

impl LintResults {
    /// Checks one skill, and computes its fixes up to `fix_applicability`.
    pub fn from_skill(
        linter: &Linter,
        input: &LintInput,
        fix_applicability: Option<Applicability>,
    ) -> Self {
        if input.location.is_on_disk
            && nesting::is_reference(&*linter.file_system, &input.skill, &input.location)
        {
            // It is checked as a bundled file of the outer skill.
            return Self::default();
        }
        let check = linter.check_with_applicable_fixes(input);
        let skill_files = vec![input.skill.path.clone()];
        let mut results = Self { skill_files, findings: check.findings, ..Self::default() };
        if let Some(applicability) = fix_applicability {
            results.fixes.extend(linter.compute_fixes(input, &results.findings, applicability));
        }
        if !check.target_issues.is_empty() {
            let file = input.skill.path.clone();
            results.target_results.push(TargetResults { file, issues: check.target_issues });
        }
        results
    }

    /// For a `candidate` that cannot be read as a skill.
    pub fn from_layout_error(
        linter: &Linter,
        candidate: &SkillCandidate,
        error: &LayoutError,
    ) -> Self {
        let mut findings =
            vec![placement::create_unloadable_finding(&*linter.file_system, candidate, error)];
        linter.apply_rule_settings(&mut findings);
        Self { skill_files: vec![candidate.file.clone()], findings, ..Self::default() }
    }

    /// Adds an error for each path and message of an archive entry that `import` rejects.
    pub fn add_rejected_entries(&mut self, linter: &Linter, entries: Vec<(PathBuf, String)>) {
        let mut findings = Vec::new();
        for (path, message) in entries {
            let finding = Finding::for_file(&files::UNSHIPPABLE_FILE, &path, message);
            findings.push(
                finding
                    .with_severity(Severity::Error)
                    .with_help("rebuild the archive without this entry"),
            );
        }
        linter.apply_rule_settings(&mut findings);
        self.findings.append(&mut findings);
    }

    pub fn merge_from(&mut self, other: Self) {
        self.skill_files.extend(other.skill_files);
        self.findings.extend(other.findings);
        self.target_results.extend(other.target_results);
        self.fixes.extend(other.fixes);
    }

    /// Removes the findings and fixes of test fixtures and scaffolds, except for safety findings.
    /// A sample counts only if it was found by searching one of `selected_paths`, and not named.
    pub fn remove_sample_findings(&mut self, selected_paths: &[PathBuf]) {
        if self.findings.is_empty() {
            return;
        }
        let skill_index = SkillIndex::new(&self.skill_files);
        let selected_paths: FxHashSet<_> = selected_paths.iter().map(PathBuf::as_path).collect();
        let is_in_sample = |file: &Path| {
            let skill_directory = skill_index.find_directory(file);
            let path = skill_directory.unwrap_or(file);
            let selected_path = file.ancestors().find(|ancestor| selected_paths.contains(ancestor));
            let Some(Ok(relative_path)) = selected_path.map(|base| path.strip_prefix(base)) else {
                return false;
            };
            samples::is_fixture(relative_path)
                || skill_directory.is_some_and(samples::is_scaffold) && !relative_path.is_empty()
        };
        self.findings.retain(|finding| {
            finding.rule.is_safety_rule()
                || finding.rule.category == Category::Ownership
                || !is_in_sample(&finding.path)
        });
        self.fixes.retain(|fix| !is_in_sample(&fix.skill_file));
    }

    /// Of two grouped skills with the same name, only the first can have the symlink.
    pub(super) fn remove_conflicting_symlink_fixes(&mut self) {
        let is_conflict = |used_paths: &mut FxHashSet<PathBuf>, action: &FixAction| match action {
            FixAction::Symlink { path, .. } => !used_paths.insert(path.clone()),
            _ => false,
        };
        let mut offered_paths = FxHashSet::default();
        for finding in &mut self.findings {
            finding.fix.take_if(|fix| is_conflict(&mut offered_paths, &fix.action));
        }
        let mut planned_paths = FxHashSet::default();
        self.fixes.retain_mut(|result| {
            let conflicts =
                result.actions.extract_if(.., |action| is_conflict(&mut planned_paths, action));
            result.fixed_count -= conflicts.count();
            result.fixed_count > 0
        });
    }

    pub fn sort_by_location(&mut self) {
        let get_key = |finding: &Finding| (finding.line, finding.column, finding.rule.name);
        self.findings.sort_by(|left, right| {
            let path_order = left.path.as_os_str().cmp(right.path.as_os_str());
            path_order.then_with(|| get_key(left).cmp(&get_key(right)))
        });
        self.target_results.sort_by(|left, right| left.file.cmp(&right.file));
    }
}
