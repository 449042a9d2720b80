//! Lints the skills that are open in an editor, with cached summaries of all the others.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::file_system::{FileSystem, OverlayFileSystem};
use super::finding::Finding;
use super::fix::Applicability;
use super::linter::Linter;
use super::results::LintResults;
use super::rules::targets;
use super::select::{self, LintSelection};
use super::workspace::SkillSummary;
use crate::catalog::scan::SkillCandidate;
use crate::config::Environment;
use crate::skill::{SKILL_FILE, is_skill_file};
use crate::util::{fs, parallel, paths};

/// The modification time and the size of a file or directory; `None` if it does not exist.
type Stamp = Option<(SystemTime, u64)>;

struct IndexEntry {
    candidate: SkillCandidate,
    /// The candidate's index in a full run.
    position: usize,
    stamp: Stamp,
}

/// Valid for one config. Without [`Self::update_selection`] it has only the open skills.
#[derive(Default)]
pub struct LintIndex {
    selection: LintSelection,
    /// By the canonical path of the candidate's file.
    entries: FxHashMap<OsString, IndexEntry>,
    /// The directories that contain skills, whose stamps change when one is added or removed.
    parent_stamps: Vec<(PathBuf, Stamp)>,
    /// The candidates whose summaries are missing or outdated.
    pending: Vec<SkillCandidate>,
    /// In the order of a full run.
    summaries: Vec<SkillSummary>,
    /// The plugins for which `summaries` were computed.
    plugin_directories: Vec<PathBuf>,
    /// The findings that need a target's whole catalog, as of the last scan.
    catalog_findings: Option<Vec<Finding>>,
}

impl LintIndex {
    /// Adopts a new scan, and keeps the summary of each skill whose file is unchanged.
    pub fn update_selection(&mut self, linter: &Linter, selection: LintSelection) {
        let stamped = parallel::map(linter.list_candidates(&selection), |mut candidate| {
            // The size would truncate a file that grows before it is read again.
            candidate.size = None;
            let real_path =
                if candidate.is_symlinked { candidate.file.canonicalize().ok() } else { None };
            let real_path = real_path.unwrap_or_else(|| candidate.file.clone());
            (real_path.into_os_string(), read_stamp(&candidate.file), candidate)
        });
        let previous_entries = std::mem::take(&mut self.entries);
        let mut parents = BTreeSet::new();
        for (position, (real_path, stamp, candidate)) in stamped.into_iter().enumerate() {
            let is_unchanged = previous_entries.get(&real_path).is_some_and(|previous| {
                previous.stamp == stamp
                    && previous.candidate.file == candidate.file
                    && previous.candidate.layout_error == candidate.layout_error
            });
            if !is_unchanged {
                self.pending.push(candidate.clone());
            }
            parents.extend(candidate.file.ancestors().nth(2).map(PathBuf::from));
            self.entries.insert(real_path, IndexEntry { candidate, position, stamp });
        }
        self.parent_stamps =
            parents.into_iter().map(|parent| (parent.clone(), read_stamp(&parent))).collect();
        self.selection = selection;
        self.catalog_findings = None;

        // A summary that is not a candidate's is of a nested skill, or of one that is gone.
        let positions = index_positions(&self.entries);
        let is_candidate = |file: &Path| positions.contains_key(file);
        self.summaries.retain(|SkillSummary { file, .. }| {
            let mut ancestors = file.ancestors().skip(2);
            is_candidate(file)
                || file.is_file() && ancestors.any(|parent| is_candidate(&parent.join(SKILL_FILE)))
        });
    }

    /// Whether a skill was added beside the known ones, or one of them was removed.
    pub fn has_changed_directories(&self) -> bool {
        self.parent_stamps.iter().any(|(directory, stamp)| read_stamp(directory) != *stamp)
    }

    /// Discards what was read from the buffer of `real_path`, which is canonical.
    pub fn invalidate_file(&mut self, real_path: &Path) {
        self.pending
            .extend(self.entries.get(real_path.as_os_str()).map(|entry| entry.candidate.clone()));
    }

    /// Returns every finding in the buffers of `overlay`, which `linter` must read, and some others.
    pub fn check_buffers(
        &mut self,
        linter: &Linter,
        environment: &Environment,
        overlay: &OverlayFileSystem,
        fix_applicability: Option<Applicability>,
    ) -> LintResults {
        let mut candidates = Vec::new();
        for path in overlay.iter_paths() {
            match self.find_candidate(environment, overlay, path) {
                Some(candidate) if linter.settings.is_excluded(&candidate.file) => {}
                Some(candidate) => {
                    // Without frontmatter, it may be a bundled file of an outer skill.
                    let skill = overlay.read_skill(&candidate.file, None);
                    if skill.is_ok_and(|skill| skill.frontmatter.block.is_none()) {
                        let directory = paths::get_parent(&candidate.file);
                        candidates.extend(self.find_candidate(environment, overlay, directory));
                    }
                    candidates.push(candidate);
                }
                None => self.select_configuration(path),
            }
        }
        let manifests = linter.read_manifests(&self.selection);
        let plugins = manifests.list_plugins();
        let plugin_directories = plugins.iter().map(|plugin| &plugin.directory);
        if !plugin_directories.clone().eq(&self.plugin_directories) {
            self.plugin_directories = plugin_directories.cloned().collect();
            self.pending = self.entries.values().map(|entry| entry.candidate.clone()).collect();
        }
        candidates.append(&mut self.pending);
        let (results, summaries) = linter.check_candidates(
            environment,
            &self.selection,
            &manifests,
            candidates,
            fix_applicability,
        );
        self.merge_summaries(summaries);
        let mut results =
            linter.check_across_skills(&self.selection, &manifests, &self.summaries, results);
        results.findings.extend_from_slice(self.catalog_findings.get_or_insert_with(|| {
            let mut findings =
                targets::find_shadowed_skills(environment, linter.targets(), &self.summaries);
            linter.apply_rule_settings(&mut findings);
            findings
        }));
        results
    }

    /// The name and the file of each skill, as of the last check.
    pub fn iter_skills(&self) -> impl Iterator<Item = (String, &Path)> {
        self.summaries.iter().map(|skill| (skill.get_directory_name().into(), skill.file.as_path()))
    }

    /// The skill that contains `real_path`, which is canonical, under the path that a full run uses.
    pub fn find_candidate(
        &self,
        environment: &Environment,
        overlay: &OverlayFileSystem,
        real_path: &Path,
    ) -> Option<SkillCandidate> {
        if let Some(entry) = self.entries.get(real_path.as_os_str()) {
            return Some(entry.candidate.clone());
        }
        let Some(file) = Self::find_skill_file(environment, overlay, real_path) else {
            return self.find_unsaved_command(real_path);
        };
        Some(match self.entries.get(fs::canonicalize_existing(&file).as_os_str()) {
            Some(entry) => entry.candidate.clone(),
            None if fs::exists(&file) => SkillCandidate::from_unscanned_file(file),
            None => SkillCandidate::from_file(file),
        })
    }

    fn find_unsaved_command(&self, path: &Path) -> Option<SkillCandidate> {
        let directory = path.ancestors().find(|directory| directory.ends_with("commands"))?;
        let owner = paths::get_parent(directory);
        let is_command = path.extension()? == "md"
            && (owner.ends_with(".claude")
                || self.selection.plugin_directories.iter().any(|plugin| plugin == owner));
        is_command.then(|| SkillCandidate::from_file(path.into()))
    }

    /// The nearest `SKILL.md` at or above `path`, on disk or in `overlay`.
    pub fn find_skill_file(
        environment: &Environment,
        overlay: &OverlayFileSystem,
        path: &Path,
    ) -> Option<PathBuf> {
        if is_skill_file(&paths::get_file_name(path)) {
            return Some(path.into());
        }
        let open_files = overlay
            .iter_paths()
            .filter(|file| file.ends_with(SKILL_FILE) && path.starts_with(paths::get_parent(file)));
        let files = select::find_enclosing_skill(environment, path)
            .into_iter()
            .chain(open_files.map(PathBuf::from));
        files.max_by_key(|file| file.components().count())
    }

    /// Selects the `.claude` directory, plugin or manifest of `path`, which a scan misses until it exists.
    fn select_configuration(&mut self, path: &Path) {
        let selection = &mut self.selection;
        let (selected_paths, new_path) = match select::find_configuration_ancestor(path) {
            Some(directory) if directory.ends_with(".claude") => {
                (&mut selection.claude_directories, directory)
            }
            Some(directory) => (&mut selection.plugin_directories, paths::get_parent(directory)),
            None if Self::is_manifest(path) => (&mut selection.other_manifest_files, path),
            None => return,
        };
        if selected_paths.iter().all(|selected| selected != new_path) {
            selected_paths.push(new_path.into());
        }
    }

    /// Whether `path` has the name of a plugin's or a marketplace's manifest, for any agent.
    pub fn is_manifest(path: &Path) -> bool {
        path.ends_with("plugin.json") || path.ends_with("marketplace.json")
    }

    fn merge_summaries(&mut self, summaries: Vec<SkillSummary>) {
        let get_key = |summary: &SkillSummary| summary.file.clone().into_os_string();
        let mut updates: FxHashMap<_, _> =
            summaries.into_iter().map(|summary| (get_key(&summary), summary)).collect();
        for summary in &mut self.summaries {
            if let Some(update) = updates.remove(summary.file.as_os_str()) {
                *summary = update;
            }
        }
        if !updates.is_empty() {
            self.summaries.extend(updates.into_values());
            let positions = index_positions(&self.entries);
            self.summaries.sort_by_cached_key(|summary| {
                positions.get(summary.file.as_path()).copied().unwrap_or(usize::MAX)
            });
        }
    }
}

/// The position of each entry, by the path that its summary has.
fn index_positions(entries: &FxHashMap<OsString, IndexEntry>) -> FxHashMap<&Path, usize> {
    entries.values().map(|entry| (entry.candidate.file.as_path(), entry.position)).collect()
}

fn read_stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
