//! Creates a skill from a template, or as a copy of another.

mod content;
mod error;

use std::path::{Path, PathBuf};

pub use content::{read_body, validate_description};
pub use error::{NewError, NewWarning};
use schemars::JsonSchema;
use serde::Serialize;

use super::skill_copy::{ExcludedFile, list_excluded_files};
use super::skill_validation::{validate_new_skill, validate_skill_name};
use super::{Hint, OpsContext, OpsError, apply};
use crate::agents::{self, AgentSpec, InstallScope, LoadScope};
use crate::catalog::{Catalog, SearchExtent};
use crate::config::get_disabled_directory;
use crate::install::{discovery, stage_symlink};
use crate::lint::{InputLocation, LintInput, LintOptions, Linter, Severity};
use crate::skill::name::HARNESS_PREFIX;
use crate::skill::scaffold::{self, ScaffoldOptions, SkillIdentity};
use crate::skill::{SKILL_FILE, Skill, SkillFiles};
use crate::transaction::Transaction;
use crate::util::{fs, paths, platform};

/// The rule that a template violates until its author has completed it.
const PLACEHOLDER_RULE: &str = "placeholder-left";

#[derive(Clone, Debug)]
pub struct NewOptions {
    /// A name, or a title to derive one from.
    pub title: String,
    /// Overrides the name that is derived from `title`.
    pub name: Option<String>,
    pub has_harness_prefix: bool,
    pub content: NewContent,
    /// Empty for none, as is `when_to_use`.
    pub description: String,
    pub when_to_use: String,
    /// Each is a list of tools.
    pub allowed_tools: Vec<String>,
    pub allow_name_conflict: bool,
    pub allow_lint_errors: bool,
    pub allow_oversize: bool,
}

#[derive(Clone, Debug)]
pub enum NewContent {
    Scaffold(ScaffoldOptions),
    /// The name or path of the skill to copy.
    Copy(String),
}

#[must_use]
pub struct NewPlan {
    /// What a dry run reports.
    pub report: NewReport,
    pub warnings: Vec<NewWarning>,
    pub transaction: Transaction,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct NewReport {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// The name of the new skill.
    pub name: String,
    /// The absolute path of its `SKILL.md`.
    pub path: String,
    /// The paths of its files, within the skill.
    pub files: Vec<String>,
    /// The absolute paths of the symlinks for the agents after the first.
    pub symlinks: Vec<String>,
    /// The files of a copied skill that were not copied.
    #[serde(rename = "left_out")]
    pub excluded: Vec<ExcludedFile>,
    #[serde(skip)]
    pub directory: PathBuf,
    #[serde(skip)]
    pub next_step: Hint,
}

pub fn plan_new(context: &OpsContext, options: &NewOptions) -> Result<NewPlan, OpsError> {
    let context = &context.with_default_agents()?;
    let environment = &context.environment;
    let agent = context.agents[0];
    let config = context.load_config()?;
    let prefix = if options.has_harness_prefix { HARNESS_PREFIX } else { "" };
    let identity = SkillIdentity::new(&options.title, options.name.as_deref(), prefix)
        .map_err(NewError::from)?;
    let name = &identity.name;
    // Before the name becomes part of a path.
    validate_skill_name(name)?;

    let location = discovery::select_location(environment, context.scope, agent);
    let directory = location.path.join(name);
    let lookup_names = match &options.content {
        NewContent::Copy(original) => std::slice::from_ref(original),
        NewContent::Scaffold(_) => &[],
    };
    let catalog_options = context.build_catalog_options(SearchExtent::Loaded);
    let catalog = context.load_catalog_for_names(agent, lookup_names, catalog_options);
    let mut warnings = check_name_conflicts(context, options, &catalog, &directory)?;

    let fields = content::build_fields(options, config)?;
    let files = match &options.content {
        NewContent::Scaffold(scaffold_options) => {
            if scaffold_options.body.as_deref().is_some_and(content::has_frontmatter) {
                warnings.push(NewWarning::FrontmatterInBody);
            }
            scaffold::build_skill_files(&identity, &fields, scaffold_options)
        }
        NewContent::Copy(original) => {
            let original = context.find_skill(&catalog, original)?;
            let files = content::copy_skill(original, name, &fields, environment)?;
            if let Some(path) = content::find_plugin_root_use(&files) {
                warnings.push(NewWarning::PluginRoot { path });
            }
            files
        }
    };
    let limits =
        if options.allow_oversize { config.limits.without_size_limits() } else { config.limits };
    validate_new_skill(name, &files, &limits)?;
    let skill = files.parse_skill(&directory)?;
    warnings.extend(lint_new_skill(context, options, agent, &skill, &files)?);

    let mut transaction = Transaction::new(format!("new {name}"));
    transaction.create_directory(&directory, &files);
    let mut symlinks = Vec::new();
    for &other in &context.agents[1..] {
        let symlink = location.for_agent(environment, other).path.join(name);
        if symlink.symlink_metadata().is_ok() {
            let display_path = environment.format_path(&symlink);
            return Err(NewError::DirectoryExists { name: name.clone(), display_path }.into());
        }
        // Agents can share a directory.
        if !transaction.has_step_for(&symlink) && platform::can_create_symlinks() {
            transaction.expect_absent(&symlink);
            let root = context.locate_state_directory().root;
            stage_symlink(&mut transaction, &root, &symlink, &fs::canonicalize_parent(&directory));
            symlinks.push(paths::to_slash_string(&symlink));
        }
    }
    let report = NewReport {
        symlinks,
        dry_run: true,
        name: name.clone(),
        path: paths::to_slash_string(&directory.join(SKILL_FILE)),
        files: files.files.iter().map(|file| file.path.clone()).collect(),
        excluded: list_excluded_files(&files),
        directory,
        next_step: build_next_step(context, &skill),
    };
    Ok(NewPlan { report, warnings, transaction })
}

pub fn apply_new(context: &OpsContext, plan: NewPlan) -> Result<NewReport, OpsError> {
    apply::apply_transaction(context, plan.transaction)?;
    Ok(NewReport { dry_run: false, ..plan.report })
}

fn check_name_conflicts(
    context: &OpsContext,
    options: &NewOptions,
    catalog: &Catalog,
    directory: &Path,
) -> Result<Vec<NewWarning>, NewError> {
    let environment = &context.environment;
    let name = paths::get_file_name(directory).into_owned();
    let disabled_path = get_disabled_directory(paths::get_parent(directory)).join(&name);
    if let Some(path) =
        [directory, &disabled_path].iter().find(|path| path.symlink_metadata().is_ok())
    {
        let display_path = environment.format_path(path);
        return Err(NewError::DirectoryExists { name, display_path });
    }
    // With `-g`, `why` would prefer the personal copy to the one that is loaded.
    let project_context = context.with_scope(InstallScope::Project);
    let command = project_context.build_agent_command("why", &[catalog.agent]).with_operand(&name);
    let mut warnings = Vec::new();
    if catalog.config.find_override(&name).is_some() {
        warnings.push(NewWarning::ExistingSetting { name: name.clone(), command: command.clone() });
    }
    let existing = catalog.entries.iter().find(|entry| {
        entry.name == name && !entry.status.is_excluded() && entry.scope != LoadScope::Elsewhere
    });
    let Some(existing) = existing else { return Ok(warnings) };
    warnings.push(match existing.get_path().map(|path| environment.format_path(path)) {
        None => NewWarning::BundledName { agent: catalog.agent, name },
        Some(display_path) if options.allow_name_conflict => {
            NewWarning::NameConflict { name, display_path, command }
        }
        Some(display_path) => return Err(NewError::NameConflict { name, display_path }),
    });
    Ok(warnings)
}

/// Fails if `validate` would find an error in the skill.
fn lint_new_skill(
    context: &OpsContext,
    options: &NewOptions,
    agent: &'static AgentSpec,
    skill: &Skill,
    files: &SkillFiles,
) -> Result<Vec<NewWarning>, OpsError> {
    let lint_options = LintOptions {
        ignore: vec![PLACEHOLDER_RULE.into()],
        allow_oversize: options.allow_oversize,
        ..LintOptions::default()
    };
    let location = InputLocation { has_authored_name: true, ..InputLocation::in_memory() };
    let input = LintInput::new(skill.clone(), files.clone(), location);
    let findings = Linter::new(context.load_config()?, lint_options)?.check_skill(&input).findings;
    let (errors, other_findings): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| finding.severity == Severity::Error);

    // A copy is made in order to be edited, and its warnings were the original author's choice.
    let is_lenient = options.allow_lint_errors || matches!(options.content, NewContent::Copy(_));
    if !is_lenient && !errors.is_empty() {
        return Err(NewError::Lint(errors).into());
    }
    let findings = if is_lenient { errors } else { other_findings };
    let mut warnings: Vec<_> =
        findings.into_iter().map(|finding| NewWarning::Finding(finding.into())).collect();
    // The default rules cover how the default agent loads a skill.
    if agent != agents::DEFAULT_AGENT {
        for issue in agent.load_skill(skill).issues {
            warnings.push(NewWarning::LoadIssue { agent, issue });
        }
    }
    Ok(warnings)
}

fn build_next_step(context: &OpsContext, skill: &Skill) -> Hint {
    let environment = &context.environment;
    let command = context
        .build_path_command("validate")
        .with_operand(&environment.format_path(skill.get_directory()));
    if skill.text.contains(scaffold::PLACEHOLDER) {
        Hint::from_text(format!("replace each `{}`, then run {command}", scaffold::PLACEHOLDER))
    } else {
        Hint::from_text(format!("edit it, then run {command}"))
    }
}
