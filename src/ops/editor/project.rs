//! One project that has open buffers: its config, and the index of its skills.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::agents::InstallScope;
use crate::catalog::repository_scan::is_agent_skills_directory;
use crate::config::{Config, ConfigError, Environment};
use crate::lint::{Applicability, LintIndex, LintOptions, LintResults, Linter, OverlayFileSystem};
use crate::ops::lint::{self, ValidateOptions};
use crate::ops::{OpsContext, OpsError};
use crate::util::{paths, text};

/// Entries that mark the root of a project that is not a repository.
const ROOT_MARKERS: [&str; 3] = ["skills.toml", ".claude", ".claude-plugin"];

pub struct Project {
    pub context: OpsContext,
    pub index: LintIndex,
    /// The last valid config.
    config: Config,
    /// The text that `config` was parsed from.
    config_source: String,
    /// The errors of the last check, which are not reported again while they persist.
    reported_errors: Vec<String>,
    needs_scan: bool,
}

impl Project {
    pub fn new(mut context: OpsContext) -> Self {
        let environment = &context.environment;
        let root = environment.find_project_root().to_path_buf();
        let is_personal = environment.contains_home(&root);
        context.scope = if is_personal { InstallScope::User } else { InstallScope::Project };
        Self {
            context,
            index: LintIndex::default(),
            config: Config { root, ..Config::default() },
            config_source: String::new(),
            reported_errors: Vec::new(),
            needs_scan: true,
        }
    }

    pub fn request_scan(&mut self) {
        self.needs_scan = true;
    }

    /// Adds to `errors` each new problem that the check continued despite.
    pub fn check_buffers(
        &mut self,
        overlay: OverlayFileSystem,
        fix_applicability: Option<Applicability>,
        errors: &mut Vec<OpsError>,
    ) -> Option<LintResults> {
        let mut current_errors = Vec::from_iter(self.reload_config().err());
        let results = self.run_linter(overlay, fix_applicability).map(|mut results| {
            current_errors.extend(self.apply_baseline(&mut results).err());
            results
        });
        let results = results.map_err(|error| current_errors.push(error)).ok();
        let reported_errors = std::mem::take(&mut self.reported_errors);
        for error in current_errors {
            let description = format!("{error:?}");
            if !reported_errors.contains(&description) {
                errors.push(error);
            }
            self.reported_errors.push(description);
        }
        results
    }

    fn run_linter(
        &mut self,
        overlay: OverlayFileSystem,
        fix_applicability: Option<Applicability>,
    ) -> Result<LintResults, OpsError> {
        let overlay = Arc::new(overlay);
        let linter = self.build_linter(&self.config)?.with_file_system(overlay.clone());
        let is_project = self.context.scope == InstallScope::Project;
        let paths = Vec::from_iter(is_project.then(|| self.config.root.clone()));
        if std::mem::take(&mut self.needs_scan) || self.index.has_changed_directories() {
            let options = ValidateOptions::default();
            let selection = lint::select_skills(&self.context, &options, &linter, &paths, false)?;
            self.index.update_selection(&linter, selection);
        }
        let environment = &self.context.environment;
        let mut results =
            self.index.check_buffers(&linter, environment, &overlay, fix_applicability);
        results.remove_sample_findings(&paths);
        results.sort_by_location();
        Ok(results)
    }

    fn apply_baseline(&self, results: &mut LintResults) -> Result<(), OpsError> {
        let Config { baseline, root, .. } = &self.config;
        let file = baseline.as_ref().map(|file| paths::normalize_path(&root.join(file)));
        let options = ValidateOptions::default();
        if let Some(baseline) = lint::read_baseline(&self.context, &options, file.as_deref())? {
            baseline.remove_accepted(&mut results.findings, root);
        }
        Ok(())
    }

    /// Reading the file costs less than a check, so no change depends on a file watcher.
    fn reload_config(&mut self) -> Result<(), OpsError> {
        let root = &self.config.root;
        let path = Config::locate(root)?;
        let (source, _) = text::read_text(&path).map_err(ConfigError::from)?.unwrap_or_default();
        if source != self.config_source {
            let config = Config::parse(&source, &path, root)?;
            self.build_linter(&config)?;
            self.config = config;
            self.config_source = source;
            self.needs_scan = true;
        }
        Ok(())
    }

    fn build_linter(&self, config: &Config) -> Result<Linter, OpsError> {
        let options = lint::resolve_lint_options(&self.context, &LintOptions::default())?;
        Ok(Linter::new(config, options)?)
    }
}

/// The directory from which `validate` would check the file at `path`; `None` if no rule reads it.
pub fn find_directory(
    environment: &Environment,
    workspace_directories: &[PathBuf],
    overlay: &OverlayFileSystem,
    path: &Path,
) -> Option<PathBuf> {
    let repository = environment.find_repository_root(path);
    let outer_boundary = repository.and_then(Path::parent);
    let mut ancestors = path.ancestors().skip(1).take_while(|directory| {
        Some(*directory) != outer_boundary && !environment.contains_home(directory)
    });
    let skill_file = LintIndex::find_skill_file(environment, overlay, path);
    let skills_directory = ancestors.clone().find(|directory| is_agent_skills_directory(directory));
    let configured_directory = ancestors.clone().find(|directory| {
        directory.ends_with(".claude")
            || directory.ends_with(".claude-plugin")
            || directory.join(".claude-plugin").is_dir()
    });
    let own_directory = skills_directory
        .map(|directory| paths::get_parent(paths::get_parent(directory)))
        .or(skill_file.as_deref().map(paths::get_parent))
        .or(configured_directory.map(paths::get_parent))
        .or(repository.filter(|_| LintIndex::is_manifest(path)))?;
    let workspaces = workspace_directories.iter().map(PathBuf::as_path);
    let workspace = workspaces
        .filter(|directory| path.starts_with(directory) && !environment.contains_home(directory))
        .max_by_key(|directory| directory.components().count());
    let has_marker =
        |directory: &&Path| ROOT_MARKERS.iter().any(|name| directory.join(name).exists());
    let directory =
        repository.or(workspace).or_else(|| ancestors.find(has_marker)).unwrap_or(own_directory);
    if directory.is_dir() {
        return Some(directory.into());
    }
    // Nothing of the project is saved yet. The home directory selects only personal skills, whereas
    // an existing ancestor could be too large to scan.
    Some(environment.home.clone())
}
