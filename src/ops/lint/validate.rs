//! Finds the config and the skills of a run, and lints them.

use std::path::{Path, PathBuf};

use super::archive;
use super::changes::ChangeSet;
use super::error::ValidateError;
use super::options::ValidateOptions;
use crate::agents::{InstallScope, TargetId};
use crate::config::Config;
use crate::lint::baseline::Baseline;
use crate::lint::{
    Applicability, Finding, LintOptions, LintResults, LintSelection, Linter, Severity,
};
use crate::ops::{OpsContext, OpsError};
use crate::util::{paths, text};

#[derive(Debug)]
pub struct Validation {
    /// Grouped by cause, and sorted by location.
    pub results: LintResults,
    /// The directory of the config. Paths in baselines, annotations and SARIF are relative to it.
    pub root: PathBuf,
    pub targets: Vec<TargetId>,
    /// The number of findings that the baseline removed.
    pub baselined_count: usize,
    /// The absolute path of the config's `baseline`.
    pub configured_baseline: Option<PathBuf>,
}

impl Validation {
    pub fn get_max_severity(&self) -> Option<Severity> {
        self.results.findings.iter().map(|finding| finding.severity).max()
    }
}

pub fn validate_skills(
    context: &OpsContext,
    options: &ValidateOptions,
) -> Result<Validation, OpsError> {
    validate_with_fixes(context, options, None)
}

/// The sorted findings of the skill that contains `path`, under the project's config.
pub fn lint_skill(context: &OpsContext, path: &Path) -> Result<Vec<Finding>, OpsError> {
    let linter = Linter::new(context.load_config()?, LintOptions::default())?;
    let mut selection = LintSelection::default();
    selection.add_path(&context.environment, path)?;
    let mut results = linter.check_all(&context.environment, &selection, None);
    results.sort_by_location();
    Ok(results.findings)
}

pub(super) fn validate_with_fixes(
    context: &OpsContext,
    options: &ValidateOptions,
    fix_applicability: Option<Applicability>,
) -> Result<Validation, OpsError> {
    let environment = &context.environment;
    let mut paths: Vec<_> =
        options.paths.iter().map(|path| environment.resolve_path(path)).collect();
    let config = discover_config(context, &paths)?;
    let linter = Linter::new(&config, resolve_lint_options(context, &options.lint)?)?;
    let configured_baseline =
        config.baseline.as_ref().map(|file| paths::normalize_path(&config.root.join(file)));
    let baseline = read_baseline(context, options, configured_baseline.as_deref())?;
    let changes = read_changes(context, options, &config)?;

    paths.extend_from_slice(&context.added_directories);
    let archives: Vec<_> = paths.extract_if(.., |path| archive::is_archive(path)).collect();
    let has_paths = !paths.is_empty() || !archives.is_empty();
    if context.scope == InstallScope::Project && !has_paths {
        paths.push(environment.find_project_root().into());
    }
    let selection = select_skills(context, options, &linter, &paths, has_paths)?;

    let mut results = LintResults::default();
    if changes.as_ref().is_none_or(|changes| !changes.is_empty()) {
        results = linter.check_all(environment, &selection, fix_applicability);
        results.remove_sample_findings(&paths);
        for path in archives {
            results.merge_from(archive::check_archive(&linter, &path)?);
        }
    }
    if let Some(changes) = changes {
        changes.restrict_results(&mut results);
    }
    results.sort_by_location();
    let baselined_count = baseline
        .map_or(0, |baseline| baseline.remove_accepted(&mut results.findings, &config.root));
    results.group_findings(&config.root);
    let targets = linter.targets().into();
    Ok(Validation { results, root: config.root, targets, baselined_count, configured_baseline })
}

/// `paths` are absolute. Unless the user named them (`has_paths`), the agents' directories count too.
pub(in crate::ops) fn select_skills(
    context: &OpsContext,
    options: &ValidateOptions,
    linter: &Linter,
    paths: &[PathBuf],
    has_paths: bool,
) -> Result<LintSelection, OpsError> {
    let environment = &context.environment;
    let mut selection = LintSelection::default();
    for path in paths {
        selection.add_path(environment, path)?;
    }
    if context.scope == InstallScope::User || !has_paths {
        for agent in &context.agents {
            selection.add_agent_directories(environment, agent, context.scope);
        }
    }
    for template in linter.templates() {
        let selected_paths =
            if options.covers_project(context) { std::slice::from_ref(template) } else { paths };
        selection.add_template(template, selected_paths);
    }
    Ok(selection)
}

/// `None` if every skill is to be checked, as it is when the config changed.
fn read_changes(
    context: &OpsContext,
    options: &ValidateOptions,
    config: &Config,
) -> Result<Option<ChangeSet>, ValidateError> {
    let Some(change_options) = &options.changes else { return Ok(None) };
    if context.scope == InstallScope::User {
        return Err(ValidateError::ChangedUserScope);
    }
    if let [path] = &options.paths[..]
        && change_options.revision.is_none()
        && context.environment.resolve_path(path).symlink_metadata().is_err()
    {
        return Err(ValidateError::RevisionAsPath(path.display().to_string()));
    }
    let repository = context.environment.find_repository_root(&config.root);
    let repository =
        repository.ok_or_else(|| ValidateError::NoRepository(config.root.display().to_string()))?;
    let changes = ChangeSet::read(repository, change_options)?;
    let has_changed_config = ["skills.toml", ".claude/skills.toml"]
        .iter()
        .any(|file| changes.contains_path(&config.root.join(file)));
    Ok((!has_changed_config).then_some(changes))
}

/// Paths that are all in one other repository use that repository's config.
fn discover_config(context: &OpsContext, paths: &[PathBuf]) -> Result<Config, OpsError> {
    let environment = &context.environment;
    if let Some(first_path) = paths.first()
        && !first_path.starts_with(environment.find_project_root())
        && let Some(root) = environment.find_repository_root(first_path)
        && paths.iter().all(|path| path.starts_with(root))
    {
        return Ok(Config::load(root)?);
    }
    Ok(context.load_config()?.clone())
}

pub(in crate::ops) fn resolve_lint_options(
    context: &OpsContext,
    options: &LintOptions,
) -> Result<LintOptions, ValidateError> {
    let mut options = options.clone();
    if options.targets.is_empty() && context.is_agent_explicit {
        options
            .targets
            .extend(context.agents.iter().filter_map(|agent| TargetId::from_agent(agent)));
        let unmodelled = context.agents.iter().filter(|agent| agent.is_directory_only());
        let names: Vec<_> = unmodelled.map(|agent| agent.display_name()).collect();
        if !names.is_empty() {
            context.reporter.on_note(&format_args!(
                "only the directories of {} are known, so no finding says what loads there",
                names.join(", ")
            ));
        }
    }
    for template in &mut options.templates {
        *template = context.environment.resolve_path(&template);
        if !template.is_dir() {
            return Err(ValidateError::InvalidTemplate(context.environment.format_path(template)));
        }
    }
    Ok(options)
}

pub(in crate::ops) fn read_baseline(
    context: &OpsContext,
    options: &ValidateOptions,
    configured_file: Option<&Path>,
) -> Result<Option<Baseline>, OpsError> {
    let environment = &context.environment;
    let configured_file = configured_file.map(|file| environment.format_machine_path(file).into());
    let file = options.baseline.clone().or(configured_file);
    let Some(file) = &file.filter(|_| !options.ignores_baseline) else { return Ok(None) };
    let Some((source, _)) = text::read_text(&environment.resolve_path(file))? else {
        let path = file.to_string_lossy().into();
        return Err(ValidateError::MissingBaseline { path, options: options.clone().into() }.into());
    };
    Ok(Some(Baseline::parse(file, &source).map_err(ValidateError::from)?))
}
