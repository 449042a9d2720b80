//! One row of the agent table.

use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::activation::{ActivationEdit, ActivationMode, InstallScope, UnsupportedModeError};
use super::config::{AgentConfig, LoadScope, NameConflictPolicy, ScanOptions, SearchRoot};
use super::directories::{AgentDirectories, SHARED_USER_DIRECTORY, UserDirectory};
use super::listing::{Listing, ListingItem};
use super::load_result::LoadResult;
use super::model::AgentModel;
use super::target::Target;
use crate::config::Environment;
use crate::skill::Skill;

/// Without a model the scan depth is unknown, so no skill is reported as out of reach.
const DIRECTORY_ONLY_SCAN_OPTIONS: ScanOptions = ScanOptions::RECURSIVE;
const DIRECTORY_ONLY_ASSUMPTION: &str = "only the directories of this agent are known; \
    its parser, precedence, settings and budget are not modelled";

/// A feature that code outside of an agent's model depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AgentCapability {
    Plugins,
    Commands,
    Hooks,
    DirectoryNameRules,
}

/// The evidence for what is reported about an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verification {
    /// Modelled from recorded runs of the agent.
    Observed,
    /// Modelled from its vendor's documentation.
    Documented,
    /// Only its directories are known.
    DirectoryOnly,
}

/// Paths that an agent creates when it is used.
#[derive(Clone, Copy, Debug)]
pub(super) struct Markers {
    pub user: &'static [UserDirectory],
    /// Relative to the project root.
    pub project: &'static [&'static str],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Executable {
    pub name: &'static str,
    pub package: &'static str,
}

/// An agent: its directories, its capabilities and, if it was observed, its behaviour.
pub struct AgentSpec {
    id: &'static str,
    display_name: &'static str,
    aliases: &'static [&'static str],
    directories: AgentDirectories,
    pub(super) markers: Markers,
    pub(super) executable: Option<Executable>,
    verification: Verification,
    capabilities: &'static [AgentCapability],
    model: Option<&'static dyn AgentModel>,
}

impl AgentSpec {
    /// A directory-only agent. `project_directory` is relative to the project root.
    pub const fn new(
        id: &'static str,
        display_name: &'static str,
        project_directory: &'static str,
        user_directory: UserDirectory,
    ) -> Self {
        let mut agent = Self::from_project_directory(id, display_name, project_directory);
        agent.directories.user = Some(user_directory);
        agent
    }

    /// A directory-only agent without personal skills.
    pub const fn from_project_directory(
        id: &'static str,
        display_name: &'static str,
        project_directory: &'static str,
    ) -> Self {
        let directories = AgentDirectories {
            project: project_directory,
            user: None,
            project_search_path: None,
            user_search_path: None,
        };
        Self {
            id,
            display_name,
            aliases: &[],
            directories,
            markers: Markers { user: &[], project: &[] },
            executable: None,
            verification: Verification::DirectoryOnly,
            capabilities: &[],
            model: None,
        }
    }

    pub(super) const fn with_aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// The agent is detected if one of `paths` exists.
    pub(super) const fn with_user_markers(mut self, paths: &'static [UserDirectory]) -> Self {
        self.markers.user = paths;
        self
    }

    /// The agent is detected if one of `paths` exists in the project root.
    pub(super) const fn with_project_markers(mut self, paths: &'static [&'static str]) -> Self {
        self.markers.project = paths;
        self
    }

    /// `package` is the npm package or Python distribution that provides the executable `name`.
    pub(super) const fn with_executable(self, name: &'static str, package: &'static str) -> Self {
        Self { executable: Some(Executable { name, package }), ..self }
    }

    /// Lists every project directory that the agent reads, highest precedence first.
    pub const fn with_project_search_path(mut self, directories: &'static [&'static str]) -> Self {
        self.directories.project_search_path = Some(directories);
        self
    }

    /// Lists every user directory that the agent reads, highest precedence first.
    pub const fn with_user_search_path(mut self, directories: &'static [UserDirectory]) -> Self {
        self.directories.user_search_path = Some(directories);
        self
    }

    pub(super) const fn with_capabilities(self, capabilities: &'static [AgentCapability]) -> Self {
        Self { capabilities, ..self }
    }

    pub(super) const fn with_model(self, model: &'static dyn AgentModel) -> Self {
        Self { model: Some(model), verification: Verification::Observed, ..self }
    }

    /// Marks the model as derived from documentation, so its `verified_version` is not reported.
    pub const fn into_documented(self) -> Self {
        Self { verification: Verification::Documented, ..self }
    }

    /// Other values of `--agent` that select it.
    pub fn aliases(&self) -> &'static [&'static str] {
        self.aliases
    }

    pub fn verification(&self) -> Verification {
        self.verification
    }

    /// Whether nothing but its directories is known.
    pub const fn is_directory_only(&self) -> bool {
        self.model.is_none()
    }

    /// The value of `--agent`.
    pub fn id(&self) -> &'static str {
        self.id
    }

    pub fn display_name(&self) -> &'static str {
        self.display_name
    }

    pub(super) fn directories(&self) -> &AgentDirectories {
        &self.directories
    }

    /// Where a project skill is installed, relative to the project root.
    pub fn project_directory(&self) -> &'static str {
        self.directories.project
    }

    /// Every project directory that the agent reads, relative to the project root.
    pub fn get_project_search_path(&self) -> &[&'static str] {
        self.directories.get_project_search_path()
    }

    /// Every user directory that the agent reads by default.
    pub fn resolve_user_search_path(&self, environment: &Environment) -> Vec<PathBuf> {
        self.directories.resolve_user_search_path(environment)
    }

    /// `None` if the agent has no personal skills, so that `-g` cannot select it.
    pub fn user_directory(&self) -> Option<UserDirectory> {
        self.directories.user
    }

    /// Where a personal skill is installed: the shared directory if the agent has none.
    pub fn get_user_directory(&self, environment: &Environment) -> PathBuf {
        self.directories.user.unwrap_or(SHARED_USER_DIRECTORY).resolve_path(environment)
    }

    /// Whether a directory with a Claude Code plugin manifest loads as a plugin.
    pub fn supports_plugins(&self) -> bool {
        self.capabilities.contains(&AgentCapability::Plugins)
    }

    /// Whether skills and Claude Code's slash commands share one namespace.
    pub fn loads_commands(&self) -> bool {
        self.capabilities.contains(&AgentCapability::Commands)
    }

    /// Whether the agent runs the prompt hooks in Claude Code's settings files.
    pub fn supports_hooks(&self) -> bool {
        self.capabilities.contains(&AgentCapability::Hooks)
    }

    /// Whether the agent skips the directories that `claude::check_directory_name` rejects.
    pub fn restricts_directory_names(&self) -> bool {
        self.capabilities.contains(&AgentCapability::DirectoryNameRules)
    }

    /// Whether a setting is known that disables a skill. Without one, every skill is enabled.
    pub fn has_activation_settings(&self) -> bool {
        self.model.is_some_and(AgentModel::has_activation_settings)
    }

    /// The release on which the behaviour was observed; `None` unless the agent is observed.
    pub fn get_verified_version(&self) -> Option<&'static str> {
        let model = self.model.filter(|_| self.verification == Verification::Observed);
        model.map(AgentModel::verified_version)
    }

    /// How the agent scans a skills directory. Always `Some`, as for every [`Target`] that scans.
    pub fn scan_options(&self) -> Option<ScanOptions> {
        Some(self.model.map_or(DIRECTORY_ONLY_SCAN_OPTIONS, AgentModel::scan_options))
    }

    /// Parses `skill` as the agent does. A directory-only agent reports no issue, and is
    /// assumed to list the description.
    pub fn load_skill(&self, skill: &Skill) -> LoadResult {
        match self.model {
            Some(model) => model.load_skill(skill),
            None => {
                let description = skill.get_description().map(String::from);
                LoadResult {
                    listing_text: description.clone(),
                    description,
                    ..LoadResult::default()
                }
            }
        }
    }

    /// Whether content after the frontmatter can prevent a skill from loading.
    pub fn reads_whole_file(&self) -> bool {
        self.model.is_some_and(AgentModel::reads_whole_file)
    }

    /// The prefix of the name of the skill at `real_file`, which was found through `root`.
    pub fn find_namespace(&self, real_file: &Path, root: &SearchRoot) -> Option<String> {
        self.model?.find_namespace(real_file, root)
    }

    /// The search roots and the merged settings that apply in the working directory.
    pub fn load_config(&self, environment: &Environment) -> AgentConfig {
        match self.model {
            Some(model) => model.load_config(environment, &self.directories),
            None => self.build_directory_only_config(environment),
        }
    }

    fn build_directory_only_config(&self, environment: &Environment) -> AgentConfig {
        let build_root = |directory, scope| {
            SearchRoot::from_skills_directory(directory, scope, DIRECTORY_ONLY_SCAN_OPTIONS)
        };
        let mut roots = Vec::new();
        let project_root = environment.find_project_root();
        if !environment.is_home(project_root) {
            for directory in self.directories.get_project_search_path() {
                roots.push(build_root(project_root.join(directory), LoadScope::Project));
            }
        }
        for directory in self.directories.resolve_user_search_path(environment) {
            roots.push(build_root(directory, LoadScope::Personal));
        }
        AgentConfig {
            roots,
            name_conflict_policy: NameConflictPolicy::AllLoad,
            assumption: Some(DIRECTORY_ONLY_ASSUMPTION),
            ..AgentConfig::default()
        }
    }

    /// The settings that apply to a skill name after its key is removed from `settings_file`.
    pub fn load_fallback_config(
        &self,
        environment: &Environment,
        settings_file: &Path,
    ) -> AgentConfig {
        let Some(model) = self.model else { return AgentConfig::default() };
        model.load_fallback_config(environment, &self.directories, settings_file)
    }

    /// The edit to the agent's settings that puts the skill at `skill_file` in `mode`.
    pub fn build_settings_edit(
        &self,
        environment: &Environment,
        scope: InstallScope,
        name: &str,
        skill_file: &Path,
        mode: ActivationMode,
    ) -> Result<ActivationEdit, UnsupportedModeError> {
        let agent = self.display_name;
        let model = self.model.filter(|model| model.has_activation_settings());
        let model = model.ok_or(UnsupportedModeError::NoSettings { agent })?;
        model
            .build_settings_edit(environment, scope, name, skill_file, mode)
            .ok_or(UnsupportedModeError::OnlyOnAndOff { agent })
    }

    /// A settings file for one person and one checkout, if an edit's own file is not one.
    pub fn find_local_settings_path(&self, environment: &Environment) -> Option<PathBuf> {
        self.model?.find_local_settings_path(environment)
    }

    /// The part of `name` that the settings would interpret as a pattern or a substitution.
    pub fn find_setting_syntax(&self, name: &str) -> Option<&'static str> {
        self.model?.find_setting_syntax(name)
    }

    /// The listing entry for `item`, with `text` as its description.
    pub fn format_listing_entry(&self, item: &ListingItem, text: &str) -> String {
        match self.model {
            Some(model) => model.format_listing_entry(item, text),
            None => format!("{}: {text}", item.name),
        }
    }

    /// Applies the agent's budget. `context_window` overrides the configured size, in tokens.
    pub fn build_listing(
        &self,
        environment: &Environment,
        config: &AgentConfig,
        items: &[ListingItem],
        context_window: Option<u64>,
    ) -> Listing {
        match self.model {
            Some(model) => model.build_listing(environment, config, items, context_window),
            None => Listing::without_budget(
                items.iter().map(|item| self.format_listing_entry(item, item.text)),
            ),
        }
    }
}

impl Target for AgentSpec {
    fn id(&self) -> &'static str {
        self.id
    }

    fn display_name(&self) -> &'static str {
        self.display_name
    }

    fn load_skill(&self, skill: &Skill) -> LoadResult {
        Self::load_skill(self, skill)
    }

    fn scan_options(&self) -> Option<ScanOptions> {
        Self::scan_options(self)
    }

    fn supports_plugins(&self) -> bool {
        Self::supports_plugins(self)
    }
}

impl PartialEq for AgentSpec {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for AgentSpec {}

impl fmt::Debug for AgentSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::BaseDirectory;

    const TEAPOT: AgentSpec = AgentSpec::new(
        "teapot",
        "Teapot",
        ".teapot/skills",
        BaseDirectory::HOME.join(".teapot/skills"),
    );

    fn create_project() -> (tempfile::TempDir, Environment) {
        let directory = tempfile::tempdir().unwrap();
        std::fs::create_dir(directory.path().join(".git")).unwrap();
        let environment = Environment::new(directory.path()).unwrap();
        (directory, environment)
    }

    #[test]
    fn directory_only_agent_searches_its_install_directories() {
        let (_directory, environment) = create_project();
        let config = TEAPOT.load_config(&environment);
        let roots: Vec<_> =
            config.roots.into_iter().map(|root| (root.directory, root.scope)).collect();
        let expected = [
            (environment.cwd.join(TEAPOT.project_directory()), LoadScope::Project),
            (environment.home.join(".teapot/skills"), LoadScope::Personal),
        ];
        assert_eq!(roots, expected);
        assert_eq!(TEAPOT.get_user_directory(&environment), expected[1].0);
        assert_eq!(config.assumption, Some(DIRECTORY_ONLY_ASSUMPTION));
        assert_eq!(config.name_conflict_policy, NameConflictPolicy::AllLoad);
    }

    #[test]
    fn directory_only_agent_lists_description_without_issue_or_version() {
        let skill =
            Skill::from_bytes("tea/SKILL.md".into(), b"---\ndescription: Brews: tea\n---\n");
        let result = TEAPOT.load_skill(&skill);
        assert_eq!(result.description.as_deref(), Some("Brews: tea"));
        assert!(result.issues.is_empty());
        assert_eq!(result.listing_text, result.description);
        assert_eq!(TEAPOT.get_verified_version(), None);
    }

    #[test]
    fn directory_only_agent_cannot_disable_skill() {
        let (_directory, environment) = create_project();
        let file = Path::new("tea/SKILL.md");
        let result = TEAPOT.build_settings_edit(
            &environment,
            InstallScope::Project,
            "tea",
            file,
            ActivationMode::Off,
        );
        assert!(matches!(result, Err(UnsupportedModeError::NoSettings { agent: "Teapot" })));
    }
}
