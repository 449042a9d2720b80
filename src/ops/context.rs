//! What every operation shares: the environment, the selected agents and the scope.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Reporter;
use crate::agents::{
    self, AgentSelectionError, AgentSpec, DEFAULT_AGENT, InstallScope, add_agent_option,
};
use crate::catalog::{Catalog, CatalogEntry, CatalogOptions, SearchExtent};
use crate::config::{CommandLine, Config, ConfigError, Environment, Ownership, StateDirectory};
use crate::skill::is_skill_file;
use crate::util::paths;

pub struct ContextOptions {
    /// `None` for the current directory of the process.
    pub working_directory: Option<PathBuf>,
    /// Skills, or directories of skills, to load in addition to each agent's own.
    pub added_directories: Vec<PathBuf>,
    /// The directories that the agent is given with its own `--add-dir`.
    pub additional_directories: Vec<PathBuf>,
    /// Ids, aliases, `all` or `detected`. Empty for the default agent.
    pub agent_ids: Vec<String>,
    pub scope: InstallScope,
    pub inherited_flags: InheritedFlags,
}

/// The flags of this run that a suggested command repeats, because it may fail without them.
#[derive(Clone, Copy, Debug, Default)]
pub struct InheritedFlags {
    pub allow_private: bool,
    pub allow_oversize: bool,
}

#[derive(Clone)]
pub struct OpsContext {
    pub environment: Environment,
    /// Never empty, and without duplicates.
    pub agents: Vec<&'static AgentSpec>,
    /// Whether the user selected the agents.
    pub is_agent_explicit: bool,
    /// Whether the selection was `all`, which omits from `agents` those that are not in use.
    pub selects_all_agents: bool,
    /// Absolute paths.
    pub added_directories: Vec<PathBuf>,
    pub scope: InstallScope,
    pub reporter: Arc<dyn Reporter>,
    inherited_flags: InheritedFlags,
    /// Read on first use, so that an invalid file does not fail an operation that ignores it.
    config: OnceLock<Config>,
    ownership: OnceLock<Ownership>,
}

#[derive(Debug, thiserror::Error)]
pub enum ContextError {
    #[error("cannot work in `{}`", path.display())]
    WorkingDirectory { path: PathBuf, source: io::Error },
    #[error("`--dir {0}` is not a directory")]
    AddedDirectory(String),
    #[error("`--add-dir {0}` is not a directory")]
    AdditionalDirectory(String),
    #[error("this command takes one `--agent`")]
    MultipleAgents,
    #[error(transparent)]
    AgentSelection(#[from] AgentSelectionError),
}

impl OpsContext {
    pub fn new(options: ContextOptions, reporter: Arc<dyn Reporter>) -> Result<Self, ContextError> {
        let ContextOptions { working_directory, agent_ids, scope, inherited_flags, .. } = options;
        let mut environment =
            load_environment(working_directory.as_deref().unwrap_or(".".as_ref()))?;
        environment.directory_option = working_directory;

        for error in agents::register_custom_agents(&environment) {
            reporter.on_warning(&error);
        }
        let mut agents = agents::select_agents(&environment, scope, &agent_ids)?;
        let is_agent_explicit = !agents.is_empty();
        if agents.is_empty() {
            agents.push(DEFAULT_AGENT);
        }

        for input in options.additional_directories {
            let directory = environment.resolve_path(input);
            if !directory.is_dir() {
                return Err(ContextError::AdditionalDirectory(environment.format_path(&directory)));
            }
            environment.additional_directories.push(directory);
        }
        let mut added_directories = Vec::new();
        for input in options.added_directories {
            let mut directory = environment.resolve_path(input);
            if is_skill_file(&paths::get_file_name(&directory)) {
                directory.pop();
            }
            if !directory.is_dir() {
                return Err(ContextError::AddedDirectory(environment.format_path(&directory)));
            }
            added_directories.push(directory);
        }
        let config = OnceLock::new();
        Ok(Self {
            environment,
            agents,
            is_agent_explicit,
            selects_all_agents: agent_ids.iter().any(|id| id == agents::ALL_AGENTS),
            added_directories,
            scope,
            reporter,
            inherited_flags,
            config,
            ownership: OnceLock::new(),
        })
    }

    /// The same options in another directory. The config is read again.
    pub fn with_working_directory(&self, directory: &Path) -> Result<Self, ContextError> {
        let current = &self.environment;
        let mut environment = load_environment(&current.resolve_path(directory))?;
        environment.directory_option = match &current.directory_option {
            _ if environment.cwd == current.cwd => current.directory_option.clone(),
            Some(_) => Some(environment.cwd.clone()),
            None => Some(current.format_machine_path(&environment.cwd).into()),
        };
        environment.additional_directories.clone_from(&current.additional_directories);
        Ok(Self {
            environment,
            config: OnceLock::new(),
            ownership: OnceLock::new(),
            ..self.clone()
        })
    }

    /// A command to suggest, with this run's `-C`, `-g` and [`InheritedFlags`].
    #[track_caller]
    pub fn build_command(&self, subcommand: &str) -> CommandLine {
        let mut command = CommandLine::new(&self.environment, subcommand);
        if self.scope == InstallScope::User {
            command = command.with_flag("-g");
        }
        // A suggested `import` has another source, to which the user's consent does not extend.
        if self.inherited_flags.allow_private && matches!(subcommand, "update" | "sync") {
            command = command.with_flag("--allow-private");
        }
        if self.inherited_flags.allow_oversize && matches!(subcommand, "update" | "validate") {
            command = command.with_flag("--allow-oversize");
        }
        command
    }

    /// As [`Self::build_command`], for one that loads the skills of `agents` and of `--dir`.
    #[track_caller]
    pub fn build_agent_command(&self, subcommand: &str, agents: &[&AgentSpec]) -> CommandLine {
        self.add_directory_options(add_agent_option(self.build_command(subcommand), agents))
    }

    /// As [`Self::build_command`], with exactly this run's `--agent` and `--dir`. For `sync`,
    /// `update` and `validate`, omitting `--agent` differs from naming the default agent.
    #[track_caller]
    pub fn build_repeated_command(&self, subcommand: &str) -> CommandLine {
        let mut command = self.build_command(subcommand);
        if self.is_agent_explicit {
            let agent_ids: Vec<_> = self.agents.iter().map(|agent| agent.id()).collect();
            command = command.with_option("--agent", &agent_ids.join(","));
        }
        self.add_directory_options(command)
    }

    /// As [`Self::build_command`], without `-g`, for one whose path operands select the skills.
    #[track_caller]
    pub fn build_path_command(&self, subcommand: &str) -> CommandLine {
        self.with_scope(InstallScope::Project).build_command(subcommand)
    }

    fn add_directory_options(&self, command: CommandLine) -> CommandLine {
        let format_path = |path: &PathBuf| self.environment.format_path(path);
        let additional_directories = self.environment.additional_directories.iter();
        command
            .with_options("--dir", self.added_directories.iter().map(format_path))
            .with_options("--add-dir", additional_directories.map(format_path))
    }

    /// For an operation that covers every known agent unless the user names some.
    pub fn collect_selected_or_known_agents(&self) -> Vec<&'static AgentSpec> {
        if self.is_agent_explicit && !self.selects_all_agents {
            return self.agents.clone();
        }
        agents::iter_agents().collect()
    }

    /// The agent, for an operation that supports only one.
    pub fn get_single_agent(&self) -> Result<&'static AgentSpec, ContextError> {
        match self.agents[..] {
            [agent] => Ok(agent),
            _ => Err(ContextError::MultipleAgents),
        }
    }

    pub fn load_config(&self) -> Result<&Config, ConfigError> {
        if let Some(config) = self.config.get() {
            return Ok(config);
        }
        let project_root = self.environment.find_project_root();
        tracing::debug!(project_root = %project_root.display(), "reading skills.toml, if it exists");
        let config = Config::load(project_root)?;
        Ok(self.config.get_or_init(|| config))
    }

    /// For display: the built-in table, unless a valid manifest of this scope replaces it.
    pub fn load_ownership(&self) -> &Ownership {
        self.ownership.get_or_init(|| {
            let path = match self.scope {
                InstallScope::Project => Config::locate(self.environment.find_project_root()).ok(),
                InstallScope::User => Some(Config::locate_personal(&self.environment)),
            };
            path.and_then(|path| Ownership::read(&path)).unwrap_or_default()
        })
    }

    /// This context with `config`, which is not the text on disk.
    pub(super) fn with_config(&self, config: Config) -> Self {
        Self { config: config.into(), ..self.clone() }
    }

    /// For a command that installs: without `--agent`, the agents that the manifest names.
    pub fn with_default_agents(&self) -> Result<Self, crate::manifest::ManifestError> {
        let mut context = self.clone();
        if !self.is_agent_explicit {
            context.agents =
                crate::manifest::Manifest::open(&self.environment, self.scope)?.default_agents;
        }
        Ok(context)
    }

    pub fn locate_state_directory(&self) -> StateDirectory {
        StateDirectory::locate(&self.environment, self.scope)
    }

    /// Catalog options that include the added directories.
    pub fn build_catalog_options(&self, search_extent: SearchExtent) -> CatalogOptions {
        let added_directories = self.added_directories.clone();
        CatalogOptions { added_directories, search_extent, ..CatalogOptions::default() }
    }

    /// Loads a catalog, and reports its warnings.
    pub fn load_catalog(&self, agent: &'static AgentSpec, options: &CatalogOptions) -> Catalog {
        let catalog = Catalog::load(&self.environment, agent, options);
        self.report_catalog_warnings(&catalog);
        catalog
    }

    pub(super) fn report_catalog_warnings(&self, catalog: &Catalog) {
        log_catalog(catalog);
        for warning in &catalog.config.warnings {
            self.reporter.on_warning(warning);
        }
    }
}

fn load_environment(directory: &Path) -> Result<Environment, ContextError> {
    Environment::new(directory)
        .map_err(|source| ContextError::WorkingDirectory { path: directory.into(), source })
}

fn log_catalog(catalog: &Catalog) {
    let skill_count = catalog.entries.len();
    tracing::debug!(agent = catalog.agent.id(), skill_count, "loaded the catalog");
    for entry in &catalog.entries {
        let CatalogEntry { name, status, .. } = entry;
        tracing::trace!(name, %status, path = ?entry.get_path(), "found a skill");
    }
}
