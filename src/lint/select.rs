//! Selects the skills to check in a repository, in a directory, or around one file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::commands;
use crate::agents::{AgentSpec, InstallScope, LoadScope, RootLayout, ScanOptions};
use crate::catalog::LayoutError;
use crate::catalog::repository_scan::{is_agent_skills_directory, scan_repository};
use crate::catalog::scan::{SkillCandidate, scan_directory};
use crate::config::Environment;
use crate::skill::discovery::find_skill_file;
use crate::skill::{is_skill_file, name};
use crate::util::paths;

/// Finds every skill that any agent could. The rules report which agents miss it.
const SCAN_OPTIONS: ScanOptions =
    ScanOptions { enters_skills: false, reads_root_file: false, ..ScanOptions::RECURSIVE };

#[derive(Debug)]
pub(super) struct SelectedCandidate {
    pub candidate: SkillCandidate,
    /// Whether the user named the skill, which overrides the config's `exclude`.
    pub is_explicit: bool,
}

#[derive(Debug, Default)]
pub struct LintSelection {
    pub(super) candidates: Vec<SelectedCandidate>,
    pub(super) claude_directories: Vec<PathBuf>,
    pub(super) plugin_directories: Vec<PathBuf>,
    pub(super) other_manifest_files: Vec<PathBuf>,
    /// The directories that were searched recursively.
    pub(super) scanned_trees: Vec<PathBuf>,
    /// Plugins that enclose a selected path. Their manifests are read but not checked.
    pub(super) outer_plugin_directories: BTreeSet<PathBuf>,
    /// Skills directories with a nonstandard name, such as a moved personal one, each
    /// with the id of the agent that reads it.
    pub(super) custom_skills_directories: BTreeMap<PathBuf, Option<&'static str>>,
    /// The skills directories whose candidates have been added.
    scanned_directories: BTreeSet<PathBuf>,
    /// Directories that could not be read.
    pub(super) unreadable: Vec<PathBuf>,
    /// Directories past the depth limit of the search.
    pub(super) too_deep: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    #[error("`{}` does not exist", .0.display())]
    Missing(PathBuf),
    #[error("`{}` contains your home directory, which is too large to search", .0.display())]
    TooWide(PathBuf),
}

impl LintSelection {
    /// Selects only the skill of `file`, an absolute `SKILL.md` path that need not be on disk.
    pub fn from_skill_file(file: PathBuf) -> Self {
        let mut selection = Self::default();
        selection.add_explicit(SkillCandidate::from_file(file));
        selection
    }

    fn add_explicit(&mut self, candidate: SkillCandidate) {
        self.candidates.push(SelectedCandidate { candidate, is_explicit: true });
    }

    /// Adds the skills in every directory that `agent` reads for `scope`.
    pub fn add_agent_directories(
        &mut self,
        environment: &Environment,
        agent: &AgentSpec,
        scope: InstallScope,
    ) {
        let roots = agent.load_config(environment).roots;
        for root in &roots {
            let is_selected = match (root.scope, scope) {
                (LoadScope::Personal, InstallScope::User)
                | (LoadScope::Project | LoadScope::Added, InstallScope::Project) => true,
                (LoadScope::Added, InstallScope::User) => {
                    environment.contains_home(environment.find_project_root())
                        || !root.directory.starts_with(environment.find_project_root())
                }
                _ => false,
            };
            if !is_selected {
                continue;
            }
            let RootLayout::Skills(agent_scan_options) = root.layout else { continue };
            // A directory that the settings add may itself be a skill.
            let reads_root_file =
                root.scope == LoadScope::Added && agent_scan_options.reads_root_file;
            self.add_skills_directory(
                &root.directory,
                ScanOptions { reads_root_file, ..SCAN_OPTIONS },
                Some(agent.id()),
            );
            let singular = root.directory.with_file_name("skill");
            if root.scope != LoadScope::Added
                && roots.iter().all(|other| other.directory != singular)
            {
                self.add_skills_directory(&singular, SCAN_OPTIONS, None);
            }
        }
    }

    fn add_skills_directory(
        &mut self,
        directory: &Path,
        scan_options: ScanOptions,
        agent_id: Option<&'static str>,
    ) {
        if !self.scanned_directories.insert(directory.into()) {
            return;
        }
        if !is_agent_skills_directory(directory) {
            self.custom_skills_directories.insert(directory.into(), agent_id);
        }
        // Codex unpacks its own bundled skills there.
        let bundled_directory = directory.join(".system");
        let candidates =
            scan_directory(directory, RootLayout::Skills(scan_options), false).into_iter();
        self.add_candidates(
            candidates.filter(|candidate| !candidate.file.starts_with(&bundled_directory)),
        );
    }

    /// Adds the skills at or below a directory, or the skill that contains a file. `path` is absolute.
    pub fn add_path(
        &mut self,
        environment: &Environment,
        path: &Path,
    ) -> Result<(), SelectionError> {
        if path.symlink_metadata().is_err() {
            return Err(SelectionError::Missing(environment.format_path(path).into()));
        }
        let previous_count = self.candidates.len();
        if !path.exists() {
            self.add_explicit(SkillCandidate::from_unscanned_file(path.into()));
        } else if path.is_dir() {
            self.add_directory(environment, path)?;
        }
        if self.candidates.len() == previous_count {
            self.add_enclosing_skill(environment, path);
        }
        if self.candidates.len() == previous_count
            && let Some(directory) = find_configured_directory(path)
            && !environment.is_home(paths::get_parent(directory))
        {
            self.add_directory(environment, directory)?;
        }
        let root =
            environment.find_repository_root(path).unwrap_or(environment.find_project_root());
        let ancestors =
            path.ancestors().skip(1).take_while(|directory| directory.starts_with(root));
        self.outer_plugin_directories.extend(
            ancestors
                .filter(|directory| directory.join(".claude-plugin").is_dir())
                .map(PathBuf::from),
        );
        // If `path` selects exactly one skill, the config's `exclude` does not apply to it.
        if let [selected] = &mut self.candidates[previous_count..] {
            selected.is_explicit |= path != environment.find_project_root();
        }
        Ok(())
    }

    /// Adds the users' skills in a template directory that are below one of `selected_paths`. They are
    /// distributed even if git ignores them or the config excludes them.
    pub fn add_template(&mut self, directory: &Path, selected_paths: &[PathBuf]) {
        if !selected_paths
            .iter()
            .any(|path| path.starts_with(directory) || directory.starts_with(path))
        {
            return;
        }
        for candidate in scan_directory(directory, RootLayout::Skills(SCAN_OPTIONS), false) {
            if name::is_harness(&candidate.name)
                && !candidate.is_standalone_file
                && selected_paths.iter().any(|path| candidate.file.starts_with(path))
            {
                self.add_explicit(candidate);
            }
        }
    }

    fn add_candidates(&mut self, candidates: impl IntoIterator<Item = SkillCandidate>) {
        self.candidates.extend(
            candidates
                .into_iter()
                .map(|candidate| SelectedCandidate { candidate, is_explicit: false }),
        );
    }

    fn add_directory(
        &mut self,
        environment: &Environment,
        directory: &Path,
    ) -> Result<(), SelectionError> {
        if directory.ancestors().any(is_agent_skills_directory) {
            let skill_file = if is_agent_skills_directory(directory) {
                None
            } else {
                find_skill_file(directory)
            };
            match skill_file {
                Some(file) => self.add_candidates([SkillCandidate::from_unscanned_file(file)]),
                None if find_enclosing_skill(environment, directory).is_some() => {}
                None => self.add_candidates(scan_directory(
                    directory,
                    RootLayout::Skills(SCAN_OPTIONS),
                    false,
                )),
            }
            return Ok(());
        }
        if environment.contains_home(directory) {
            return Err(SelectionError::TooWide(environment.format_path(directory).into()));
        }
        let scan = scan_repository(directory, environment.find_repository_root(directory), None);
        let is_first_party = |path: &PathBuf| {
            path.strip_prefix(directory)
                .is_ok_and(|relative_path| relative_path.iter().all(|part| part != "node_modules"))
        };
        let own_file = find_skill_file(directory).filter(|file| {
            !scan.skill_files.contains(file) && directory != environment.find_project_root()
        });
        self.add_candidates(
            own_file
                .into_iter()
                .chain(scan.skill_files)
                .filter(is_first_party)
                .map(SkillCandidate::from_unscanned_file),
        );
        self.add_candidates(
            scan.skills_directories.iter().filter(|directory| is_first_party(directory)).flat_map(
                |directory| scan_directory(directory, RootLayout::Skills(SCAN_OPTIONS), false),
            ),
        );
        let owners = scan.claude_directories.iter().chain(&scan.plugin_directories);
        let commands = owners.filter(|owner| is_first_party(owner));
        self.add_candidates(commands.flat_map(|owner| commands::list_commands(owner)));
        self.scanned_trees.push(directory.into());
        self.other_manifest_files
            .extend(scan.other_manifest_files.into_iter().filter(is_first_party));
        self.scanned_directories.extend(scan.skills_directories.into_iter().filter(is_first_party));
        self.claude_directories.extend(scan.claude_directories.into_iter().filter(is_first_party));
        self.plugin_directories.extend(scan.plugin_directories.into_iter().filter(is_first_party));
        self.unreadable.extend(scan.unreadable.into_iter().filter(is_first_party));
        self.too_deep.extend(scan.too_deep.into_iter().filter(is_first_party));
        Ok(())
    }

    /// For a file, or a directory with no skill in it: the skill that it is part of.
    fn add_enclosing_skill(&mut self, environment: &Environment, path: &Path) {
        let is_markdown =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
        let named_file = is_skill_file(&paths::get_file_name(path)).then(|| path.to_path_buf());
        match named_file.or_else(|| find_enclosing_skill(environment, path)) {
            Some(file) => self.add_candidates([SkillCandidate::from_unscanned_file(file)]),
            None if is_markdown && path.ancestors().any(is_agent_skills_directory) => {
                self.add_candidates([SkillCandidate {
                    layout_error: Some(LayoutError::StandaloneFile),
                    ..SkillCandidate::from_file(path.into())
                }]);
            }
            None => {}
        }
    }
}

/// For a plugin's manifest, the plugin; for settings, a subagent or a command, their `.claude`.
fn find_configured_directory(file: &Path) -> Option<&Path> {
    let directory = find_configuration_ancestor(file)?;
    file.is_file().then_some(if directory.ends_with(".claude") {
        directory
    } else {
        paths::get_parent(directory)
    })
}

/// The `.claude` or `.claude-plugin` directory that `file` is in.
pub(super) fn find_configuration_ancestor(file: &Path) -> Option<&Path> {
    let mut ancestors = file.ancestors().skip(1).take(4);
    ancestors
        .find(|directory| directory.ends_with(".claude-plugin") || directory.ends_with(".claude"))
}

pub(super) fn find_enclosing_skill(environment: &Environment, path: &Path) -> Option<PathBuf> {
    let boundary = environment.find_repository_root(path).and_then(Path::parent);
    let mut directories = path.ancestors().skip(1).take_while(|directory| {
        Some(*directory) != boundary
            && !is_agent_skills_directory(directory)
            && !environment.contains_home(directory)
    });
    directories.find_map(find_skill_file)
}
