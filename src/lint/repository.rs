//! Checks a selection: each skill in parallel, and then the rules that span skills.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::check::CheckFunction;
use super::commands;
use super::document::Document;
use super::finding::Finding;
use super::fix::Applicability;
use super::input::{InputLocation, LintInput};
use super::linter::Linter;
use super::name_reference::find_name_references;
use super::results::LintResults;
use super::rules::{safety, targets};
use super::select::LintSelection;
use super::suppress::Suppressions;
use super::workspace::{self, Manifests, SkillSummary, WorkspaceContext};
use crate::agents::claude::SKILLS_DIRECTORY;
use crate::agents::claude::plugins::MANIFEST;
use crate::catalog::LayoutError;
use crate::catalog::repository_scan::is_agent_skills_directory;
use crate::catalog::scan::SkillCandidate;
use crate::config::Environment;
use crate::skill::SKILL_FILE;
use crate::util::{parallel, paths};

#[derive(Default)]
struct CandidateResults {
    results: LintResults,
    summary: Option<SkillSummary>,
    /// The `SKILL.md` of each skill inside this one.
    nested_files: Vec<PathBuf>,
}

impl Linter {
    /// Checks `selection`, and computes its fixes up to `fix_applicability`.
    pub fn check_all(
        &self,
        environment: &Environment,
        selection: &LintSelection,
        fix_applicability: Option<Applicability>,
    ) -> LintResults {
        // `LintIndex` runs the same steps on fewer candidates, so a new step belongs in one of them.
        let manifests = self.read_manifests(selection);
        let candidates = self.list_candidates(selection);
        let (results, summaries) = self.check_candidates(
            environment,
            selection,
            &manifests,
            candidates,
            fix_applicability,
        );
        let mut results = self.check_across_skills(selection, &manifests, &summaries, results);
        // This loads each target's whole catalog, which is too slow for every keystroke.
        let mut findings = targets::find_shadowed_skills(environment, self.targets(), &summaries);
        self.apply_rule_settings(&mut findings);
        results.findings.extend(findings);
        results
    }

    pub(super) fn read_manifests(&self, selection: &LintSelection) -> Manifests {
        let read_all =
            |directories: Vec<_>| workspace::read_manifests(&*self.file_system, &directories);
        Manifests {
            selected: read_all(self.filter_included(&selection.plugin_directories, MANIFEST)),
            outer: read_all(self.filter_included(&selection.outer_plugin_directories, MANIFEST)),
        }
    }

    /// Adds to `results` the findings that are not about one skill alone.
    pub(super) fn check_across_skills(
        &self,
        selection: &LintSelection,
        manifests: &Manifests,
        summaries: &[SkillSummary],
        mut results: LintResults,
    ) -> LintResults {
        let mut findings = self.check_workspace(WorkspaceContext {
            file_system: &*self.file_system,
            skills: summaries,
            claude_directories: &self.filter_included(&selection.claude_directories, "agents"),
            manifests: &manifests.selected,
            plugins: &manifests.list_plugins(),
            other_manifest_files: &self.filter_included(&selection.other_manifest_files, ""),
            scanned_trees: &selection.scanned_trees,
            checked_files: &results.skill_files,
            findings: RefCell::default(),
        });
        for directory in self.filter_included(&selection.unreadable, SKILL_FILE) {
            findings.push(safety::create_unreadable_directory_finding(directory));
        }
        for directory in self.filter_included(&selection.too_deep, SKILL_FILE) {
            findings.push(safety::create_depth_limit_finding(directory));
        }
        targets::restrict_to_targets(self.targets(), &mut findings);
        self.apply_rule_settings(&mut findings);
        results.findings.extend(findings);
        results.remove_conflicting_symlink_fixes();
        results
    }

    /// The `directories` whose entry `child` the config does not exclude.
    fn filter_included<'a>(
        &self,
        directories: impl IntoIterator<Item = &'a PathBuf>,
        child: &str,
    ) -> Vec<&'a PathBuf> {
        directories
            .into_iter()
            .filter(|directory| !self.settings.is_excluded(&directory.join(child)))
            .collect()
    }

    /// The candidates of `selection` that the config does not exclude, each file once.
    pub(super) fn list_candidates(&self, selection: &LintSelection) -> Vec<SkillCandidate> {
        let mut candidates = Vec::new();
        for selected in &selection.candidates {
            if selected.is_explicit || !self.settings.is_excluded(&selected.candidate.file) {
                candidates.push(selected.candidate.clone());
            }
        }
        deduplicate_symlinked(candidates)
    }

    /// Checks each of `pending`, and the skills inside them.
    pub(super) fn check_candidates(
        &self,
        environment: &Environment,
        selection: &LintSelection,
        manifests: &Manifests,
        mut pending: Vec<SkillCandidate>,
        fix_applicability: Option<Applicability>,
    ) -> (LintResults, Vec<SkillSummary>) {
        let plugins = manifests.list_plugins();
        let plugin_directories = plugins.iter().map(|plugin| plugin.directory.as_path()).collect();
        let resolver = &LocationResolver { environment, selection, plugin_directories };
        let mut results = LintResults::default();
        let mut summaries = Vec::new();
        let mut seen_files = FxHashSet::default();
        // Nested skills are discovered only when the enclosing skill is read.
        while !pending.is_empty() {
            pending.retain(|candidate| seen_files.insert(candidate.file.clone().into_os_string()));
            let batch = parallel::map(std::mem::take(&mut pending), |candidate| {
                self.check_candidate(resolver, &candidate, fix_applicability)
            });
            for checked in batch {
                results.merge_from(checked.results);
                summaries.extend(checked.summary);
                for file in checked.nested_files {
                    if !self.settings.is_excluded(&file) {
                        pending.push(SkillCandidate::from_file(file));
                    }
                }
            }
        }
        (results, summaries)
    }

    fn check_candidate(
        &self,
        resolver: &LocationResolver,
        candidate: &SkillCandidate,
        fix_applicability: Option<Applicability>,
    ) -> CandidateResults {
        let report_error = |error: &LayoutError| CandidateResults {
            results: LintResults::from_layout_error(self, candidate, error),
            ..CandidateResults::default()
        };
        if let Some(error) = &candidate.layout_error
            && (!error.has_content() || *error == LayoutError::StandaloneFile)
        {
            return report_error(error);
        }
        let location = resolver.resolve_location(candidate);
        let input = match LintInput::read_candidate(&*self.file_system, candidate, location) {
            Ok(input) => input,
            Err(error) => return report_error(&LayoutError::Unreadable(error.kind())),
        };
        if input.location.is_command {
            let LintResults { findings, fixes, .. } =
                LintResults::from_skill(self, &input, fix_applicability);
            let results = LintResults { findings, fixes, ..LintResults::default() };
            return CandidateResults { results, ..CandidateResults::default() };
        }
        let directory = input.skill.get_directory();
        let mut project = None;
        let mut nested_files = Vec::new();
        if let Some(skills_directory) = &input.location.skills_directory {
            if skills_directory.ends_with(SKILLS_DIRECTORY)
                && directory.parent() == Some(skills_directory)
                && candidate.layout_error.is_none()
            {
                project = Some(paths::get_parent(paths::get_parent(skills_directory)).into());
            }
            for file in &input.files.files {
                if file.path.ends_with("/SKILL.md") && !file.path.contains("node_modules/") {
                    nested_files.push(directory.join(&file.path));
                }
            }
        }
        let summary = SkillSummary {
            file: candidate.file.clone(),
            name: input.skill.get_name().map(String::from),
            project,
            plugin: input.location.plugin.clone(),
            root: input.location.root.clone(),
            references: find_name_references(&Document::from_skill(&input.skill, SKILL_FILE)),
        };
        let results = LintResults::from_skill(self, &input, fix_applicability);
        CandidateResults { results, summary: Some(summary), nested_files }
    }

    /// Runs the checks that span skills, and applies the suppression comments of each Markdown file.
    fn check_workspace(&self, context: WorkspaceContext) -> Vec<Finding> {
        for check in &self.enabled_checks {
            if let CheckFunction::Workspace(run_check) = check.function {
                run_check(&context);
            }
        }
        let mut findings_by_path = BTreeMap::<PathBuf, Vec<Finding>>::new();
        for finding in context.findings.into_inner() {
            findings_by_path.entry(finding.path.clone()).or_default().push(finding);
        }
        for (path, findings) in &mut findings_by_path {
            if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
                && !self.settings.ignores_suppressions
                && let Ok(skill) = self.file_system.read_skill(path, None)
            {
                let mut suppressions = Suppressions::default();
                suppressions.add_document(&Document::from_skill(&skill, SKILL_FILE));
                suppressions.remove_suppressed(path, findings);
            }
        }
        findings_by_path.into_values().flatten().collect()
    }
}

/// Keeps one path to each file: the real one, unless an agent finds the file only through a symlink.
fn deduplicate_symlinked(mut candidates: Vec<SkillCandidate>) -> Vec<SkillCandidate> {
    if candidates.iter().all(|candidate| !candidate.is_symlinked) {
        return candidates;
    }
    candidates.sort_by_cached_key(|candidate| {
        let is_grouped = candidate.file.ancestors().skip(3).any(is_agent_skills_directory);
        (is_grouped, candidate.is_symlinked)
    });
    let resolved = parallel::map(candidates, |candidate| {
        let real_path =
            if candidate.is_symlinked { candidate.file.canonicalize().ok() } else { None };
        (real_path.unwrap_or_else(|| candidate.file.clone()), candidate)
    });
    let mut seen_paths = FxHashSet::default();
    let mut unique = Vec::new();
    for (real_path, candidate) in resolved {
        if seen_paths.insert(real_path) {
            unique.push(candidate);
        }
    }
    unique
}

struct LocationResolver<'a> {
    environment: &'a Environment,
    selection: &'a LintSelection,
    plugin_directories: FxHashSet<&'a Path>,
}

impl LocationResolver<'_> {
    fn resolve_location(&self, candidate: &SkillCandidate) -> InputLocation {
        let environment = self.environment;
        let directory = paths::get_parent(&candidate.file);
        let project_root = environment.find_project_root();
        let root =
            if directory.starts_with(project_root) && !environment.contains_home(project_root) {
                Some(project_root)
            } else {
                environment.find_repository_root(directory)
            };
        let custom_directories = &self.selection.custom_skills_directories;
        let skills_directory = directory.ancestors().skip(1).find(|ancestor| {
            is_agent_skills_directory(ancestor) || custom_directories.contains_key(*ancestor)
        });
        // A skill in an agent's directory loads from there, even in a repository that is a plugin.
        let mut ancestors = directory.ancestors().take_while(|ancestor| {
            Some(*ancestor) != skills_directory
                && root.is_none_or(|root| ancestor.starts_with(root))
        });
        let is_scanned =
            !self.selection.plugin_directories.is_empty() && skills_directory.is_none();
        let is_direct_child = skills_directory == directory.parent();
        let plugin = ancestors.find(|ancestor| {
            self.plugin_directories.contains(ancestor)
                || !is_scanned && !is_direct_child && ancestor.join(MANIFEST).is_file()
        });
        InputLocation {
            is_on_disk: true,
            is_command: commands::is_command(candidate),
            has_authored_name: skills_directory.is_some()
                || Some(directory) != environment.find_repository_root(directory),
            root: root.map(Path::to_path_buf),
            skills_directory: skills_directory.map(Path::to_path_buf),
            agent_id: skills_directory.and_then(|path| *custom_directories.get(path)?),
            plugin: plugin.map(Path::to_path_buf),
            escaping_symlinks: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::config::Config;
    use crate::lint::{FixAction, LintOptions, OverlayFileSystem};

    const VALID_SKILL: &str = "---\nname: tea\ndescription: Brews tea.\n---\n";

    /// Lints `tea/SKILL.md` in `root`, with `buffers` given by their path in `tea/`.
    fn lint_buffers(root: &Path, buffers: &[(&str, &str)]) -> LintResults {
        let mut overlay = OverlayFileSystem::default();
        for (path, text) in buffers {
            overlay.insert_buffer(&root.join("tea").join(path), (*text).into());
        }
        let linter = Linter::new(&Config::default(), LintOptions::default()).unwrap();
        let linter = linter.with_file_system(Arc::new(overlay));
        let selection = LintSelection::from_skill_file(root.join("tea/SKILL.md"));
        linter.check_all(&Environment::new(root).unwrap(), &selection, Some(Applicability::Safe))
    }

    #[test]
    fn overlay_reports_range_and_fix_for_unsaved_buffer() {
        let root = tempfile::tempdir().unwrap();
        let file = root.path().join("tea/SKILL.md");
        fs_err::create_dir(root.path().join("tea")).unwrap();
        fs_err::write(&file, VALID_SKILL).unwrap();
        let buffer = "---\nname: tea\ndescription: Brews thé.\nuser-invokable: false\n---\n";

        let results = lint_buffers(root.path(), &[("SKILL.md", buffer)]);

        let [finding] = &results.findings[..] else { panic!("{:?}", results.findings) };
        assert_eq!(&buffer[finding.span.clone()], "user-invokable");
        assert_eq!(
            [finding.line, finding.column, finding.end_line, finding.end_column],
            [4, 1, 4, 15]
        );
        let fix = finding.fix.as_ref().unwrap();
        assert_eq!(fix.title, "Rename the key to `user-invocable`");
        assert_eq!(
            fix.action,
            FixAction::Splice(vec![(finding.span.clone(), "user-invocable".into())])
        );
        assert_eq!(results.fixes[0].rewrites[0].after, buffer.replace("invok", "invoc").as_bytes());
        assert_eq!(fs_err::read_to_string(file).unwrap(), VALID_SKILL);
    }

    #[test]
    fn overlay_resolves_links_to_buffers_that_were_never_saved() {
        let root = tempfile::tempdir().unwrap();
        let skill = format!("{VALID_SKILL}[a](water.md#water) [b](water.md#milk)\n");
        let results = lint_buffers(root.path(), &[("SKILL.md", &skill), ("water.md", "# Water\n")]);
        let rules: Vec<_> = results.findings.iter().map(|finding| finding.rule.name).collect();
        assert_eq!(rules, ["broken-anchor"]);
    }
}
