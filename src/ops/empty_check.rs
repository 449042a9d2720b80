//! The error of a check that had nothing to check, with a command that reaches the skills.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use super::{Diagnostic, ErrorKind, Hint, OpsContext, OpsError};
use crate::agents::{self, DEFAULT_AGENT, InstallScope, LoadScope};
use crate::catalog::{Catalog, CatalogEntry, CatalogOptions, SearchExtent};
use crate::config::{CommandLine, Environment};
use crate::install::adoption::ScanExtent;
use crate::install::discovery;
use crate::util::paths;
use crate::util::text::format_count;

/// The maximum number of directories that a hint names.
const MAX_DIRECTORIES: usize = 8;

#[derive(Debug, thiserror::Error)]
enum EmptyCheckError {
    /// Each check describes in `message` what it requires of a skill.
    #[error("{message}")]
    Catalog { message: String, hint: Hint },
    #[error("there are no skills to check")]
    Validation { hint: Hint },
    #[error("nothing was checked: there is no skills.lock with an entry here")]
    Lockfile { hint: Hint },
}

impl Diagnostic for EmptyCheckError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        let (Self::Catalog { hint, .. } | Self::Validation { hint } | Self::Lockfile { hint }) =
            self;
        vec![hint.clone()]
    }
}

/// For a check of the skills that load. `command` repeats the check, which covers the entries
/// for which `is_checked` is true.
pub fn explain_catalog(
    context: &OpsContext,
    catalog: &Catalog,
    message: &str,
    command: CommandLine,
    is_checked: impl Fn(&CatalogEntry) -> bool,
) -> OpsError {
    let environment = &context.environment;
    // Only directories in which the check will find a skill are suggested.
    let all_counts = SkillCounts::new(environment, &find_skill_directories(environment));
    let added_directories = all_counts.by_directory.into_keys().collect();
    let options = CatalogOptions { added_directories, ..CatalogOptions::default() };
    let mut checked_skills = BTreeSet::new();
    for entry in Catalog::load(environment, catalog.agent, &options).entries {
        if entry.scope == LoadScope::Added && is_checked(&entry) {
            checked_skills.extend(entry.get_directory().map(PathBuf::from));
        }
    }
    let hint = if checked_skills.is_empty() {
        let command = context.build_agent_command("list", &[catalog.agent]).with_flag("--all");
        Hint::from_command(command, "list every skill and its status")
    } else {
        SkillCounts::new(environment, &checked_skills)
            .build_hint(command, |command, directory| command.with_option("--dir", directory))
    };
    EmptyCheckError::Catalog { message: message.into(), hint }.into()
}

/// For `validate`.
pub fn explain_validation(context: &OpsContext) -> OpsError {
    let environment = &context.environment;
    let skills = find_skill_directories(environment);
    let hint = if skills.is_empty() {
        let command = context.build_agent_command("new", &context.agents[..1]).with_operand("NAME");
        Hint::from_command(command, "create a skill, which is a directory with a `SKILL.md`")
    } else {
        let command = context.build_path_command("validate");
        SkillCounts::new(environment, &skills).build_hint(command, CommandLine::with_operand)
    };
    EmptyCheckError::Validation { hint }.into()
}

/// For `sync --check` or `update --check`, as `subcommand` says, when no lockfile has an entry.
pub fn explain_lockfile(context: &OpsContext, subcommand: &str) -> OpsError {
    if let Some(hint) = super::adopt::build_adopt_hint(context, ScanExtent::Complete) {
        return EmptyCheckError::Lockfile { hint }.into();
    }
    let environment = &context.environment;
    let project_root = environment.find_project_root();
    let skills = find_skill_directories(environment);
    let project_context = context.with_scope(InstallScope::Project);
    let root_context = project_context.with_working_directory(project_root).ok();
    let mut alternatives = vec![project_context];
    alternatives.extend(root_context);
    // Personal skills are no substitute for a project's missing lockfile.
    if !skills.iter().any(|skill| skill.starts_with(project_root)) {
        alternatives.push(context.with_scope(InstallScope::User));
    }
    for alternative in &alternatives {
        if let Some(directory) = find_locked_directory(alternative) {
            let command = alternative.build_command(subcommand).with_flag("--check");
            let directory = environment.format_path(&directory);
            let hint = Hint::from_command(command, format!("check the skills in {directory}"));
            return EmptyCheckError::Lockfile { hint }.into();
        }
    }
    let command = context.build_agent_command("import", &context.agents).with_operand("SOURCE");
    let hint = if skills.is_empty() {
        Hint::from_command(command, "create one")
    } else {
        Hint::from_text(format!(
            "no lockfile records {}; restore a deleted one from git, or create one with {command}",
            SkillCounts::new(environment, &skills)
        ))
    };
    EmptyCheckError::Lockfile { hint }.into()
}

/// The first skills directory of any agent whose lockfile has an entry.
fn find_locked_directory(context: &OpsContext) -> Option<PathBuf> {
    let agents: Vec<_> = agents::iter_agents().collect();
    let directories =
        discovery::open_recursive(&context.environment, context.scope, &agents).ok()?;
    let directory = directories.iter().find(|directory| !directory.lockfile.skills.is_empty())?;
    Some(directory.location.path.clone())
}

/// The directory of every skill in the project, or else of every personal skill of any agent.
fn find_skill_directories(environment: &Environment) -> BTreeSet<PathBuf> {
    let mut skills = BTreeSet::new();
    for agent in agents::collect_agents_in_use(environment) {
        let mut options = CatalogOptions::default();
        // One scan of the repository finds the project skills of every agent.
        if agent == DEFAULT_AGENT {
            options.search_extent = SearchExtent::Repository;
        }
        let catalog = Catalog::load(environment, agent, &options);
        let entries = catalog.entries.iter().filter(|entry| entry.plugin.is_none());
        skills.extend(entries.filter_map(CatalogEntry::get_directory).map(PathBuf::from));
    }
    let project_root = environment.find_project_root();
    if skills.iter().any(|skill| skill.starts_with(project_root)) {
        skills.retain(|skill| skill.starts_with(project_root));
    }
    skills
}

/// The number of skills in each parent directory. It displays as `2 skills in library`.
struct SkillCounts<'a> {
    environment: &'a Environment,
    by_directory: BTreeMap<PathBuf, usize>,
}

impl<'a> SkillCounts<'a> {
    /// A skill at the project root, or inside another skill, is counted under its own directory.
    fn new(environment: &'a Environment, skills: &BTreeSet<PathBuf>) -> Self {
        let mut by_directory = BTreeMap::new();
        for skill in skills {
            let parent = paths::get_parent(skill);
            let is_standalone = skill == environment.find_project_root() || skills.contains(parent);
            let directory: &Path = if is_standalone { skill } else { parent };
            *by_directory.entry(directory.into()).or_default() += 1;
        }
        Self { environment, by_directory }
    }

    fn build_hint(
        &self,
        mut command: CommandLine,
        add_directory: impl Fn(CommandLine, &str) -> CommandLine,
    ) -> Hint {
        for directory in self.by_directory.keys().take(MAX_DIRECTORIES) {
            command = add_directory(command, &self.environment.format_path(directory));
        }
        Hint::from_command(command, format!("check {self}"))
    }
}

impl fmt::Display for SkillCounts<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = Vec::new();
        for (directory, skill_count) in self.by_directory.iter().take(MAX_DIRECTORIES) {
            let directory = self.environment.format_path(directory);
            parts.push(format!("{} in {directory}", format_count(*skill_count, "skill")));
        }
        formatter.write_str(&parts.join(", "))?;
        match self.by_directory.len().saturating_sub(MAX_DIRECTORIES) {
            0 => Ok(()),
            count => write!(formatter, " ({} omitted)", format_count(count, "more location")),
        }
    }
}
