//! An agent's search roots and merged settings for one working directory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::activation::ActivationOverride;
use super::name_rules::NameRules;
use super::warning::{ConfigWarning, ManifestError};
use crate::config::hard_limits;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum LoadScope {
    /// Installed by an organisation's policy
    Managed,
    /// In the user's home
    Personal,
    /// In this directory or one above it
    Project,
    /// In a directory below this one
    Nested,
    /// Named with --dir or --add-dir
    Added,
    /// A slash command's file
    Command,
    /// Part of a plugin
    Plugin,
    /// Built into the agent
    Bundled,
    /// In the repository, but in no directory that this agent reads
    Elsewhere,
}

#[derive(Clone, Debug, Default)]
pub struct AgentConfig {
    /// Highest precedence first. They need not exist.
    pub roots: Vec<SearchRoot>,
    pub name_conflict_policy: NameConflictPolicy,
    /// Whether skills directories below the current one load once a file there is opened.
    pub loads_nested: bool,
    pub bundled_skills: Vec<BundledSkill>,
    /// Whether each plugin that a setting names is enabled, by `name@marketplace`.
    pub enabled_plugins: BTreeMap<String, bool>,
    /// Whether policy blocks the skill directories that are plugins.
    pub blocks_directory_plugins: bool,
    /// Settings by skill name.
    pub overrides: BTreeMap<String, ActivationOverride>,
    /// Settings by the canonical path of a `SKILL.md`.
    pub path_overrides: BTreeMap<PathBuf, ActivationOverride>,
    /// Settings by name pattern. The last match applies.
    pub pattern_overrides: NameRules,
    /// Whether `overrides` has lower-case keys that match a name in any case.
    pub overrides_ignore_case: bool,
    /// Whether a plugin's skills can be disabled one at a time.
    pub overrides_apply_to_plugins: bool,
    /// Names that stay listed although the model may not invoke them, with the file that denies each.
    pub denied: BTreeMap<String, PathBuf>,
    /// The file that denies the model every skill.
    pub all_denied: Option<PathBuf>,
    /// The merged settings that affect the listing's budget.
    pub budget: BudgetSettings,
    /// Problems that make the result incomplete, such as an ignored settings file.
    pub warnings: Vec<ConfigWarning>,
    /// A condition that the result depends on and that cannot be checked.
    pub assumption: Option<&'static str>,
}

impl AgentConfig {
    /// The setting that applies to the skill `name`.
    pub fn find_override(&self, name: &str) -> Option<&ActivationOverride> {
        let exact = if self.overrides_ignore_case {
            self.overrides.get(&name.to_lowercase())
        } else {
            self.overrides.get(name)
        };
        exact.or_else(|| self.pattern_overrides.get(name))
    }
}

#[derive(Clone, Debug, Default)]
pub struct BudgetSettings {
    /// The model's context window, in tokens.
    pub context_window: Option<u64>,
    pub model: Option<String>,
    /// The share of the window that the listing may take.
    pub fraction: Option<f64>,
    /// A fixed budget, in characters.
    pub max_chars: Option<usize>,
    /// A fixed budget, in tokens.
    pub max_tokens: Option<u64>,
    /// The maximum length of one skill's text.
    pub max_entry_length: Option<usize>,
    pub names_only: bool,
}

/// What happens when two skills have one name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NameConflictPolicy {
    #[default]
    FirstWins,
    /// As [`Self::FirstWins`], and names that differ only in case are equal.
    FirstWinsIgnoringCase,
    /// The first wins, but the model gets the first that it may invoke.
    PerAudience,
    AllLoad,
    /// One wins, and which one varies from run to run.
    Race,
}

#[derive(Clone, Debug)]
pub struct SearchRoot {
    pub directory: PathBuf,
    pub scope: LoadScope,
    pub layout: RootLayout,
    /// The plugin whose name prefixes each skill's.
    pub namespace: Option<String>,
    /// The plugin whose manifest is in `directory` or above it, for [`super::AgentSpec::find_namespace`].
    pub inherited_namespace: Option<String>,
    /// The plugin as the agent's settings name it: `name@marketplace`.
    pub plugin: Option<String>,
    /// Why no skill in `directory` loads.
    pub blocked_reason: Option<BlockedReason>,
    /// Set if `directory` is the file of one command that a plugin's manifest names.
    pub declared_command: Option<DeclaredCommand>,
}

/// The values of a plugin's manifest that replace those of a command's file.
#[derive(Clone, Debug)]
pub struct DeclaredCommand {
    pub name: String,
    pub description: Option<String>,
}

/// Why an agent loads no skill from a search root.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BlockedReason {
    /// The name of the environment variable that disables the root.
    #[error("{0} is set")]
    Variable(&'static str),
    #[error("`{key}` is false in {display_path}")]
    FalseSetting { key: &'static str, display_path: String },
    #[error("the agent reads this directory only if `{key}` in its settings lists it")]
    UnlistedDirectory { key: &'static str },
    #[error("policy allows skills only from plugins")]
    PluginsOnly,
    #[error("the whole plugin fails to load, because its manifest {0}")]
    InvalidManifest(ManifestError),
    #[error(
        "the whole plugin fails to load, because the `skills` path `{0}` does not start with `./`"
    )]
    InvalidSkillsPath(String),
    #[error(
        "the whole plugin fails to load, because it has a manifest and its marketplace entry \
         lists components with `strict: false`"
    )]
    ConflictingManifests,
    #[error("the marketplace `{marketplace}` does not list its plugin")]
    UnlistedPlugin { marketplace: String },
    #[error("its plugin depends on `{0}`, which is not loaded or has another version")]
    UnmetDependency(String),
    #[error("policy does not allow the source of its plugin")]
    MarketplacePolicy,
    #[error("`enabledPlugins` does not enable its plugin")]
    DisabledPlugin,
}

impl SearchRoot {
    pub fn new(directory: PathBuf, scope: LoadScope, layout: RootLayout) -> Self {
        Self {
            directory,
            scope,
            layout,
            namespace: None,
            inherited_namespace: None,
            plugin: None,
            blocked_reason: None,
            declared_command: None,
        }
    }

    pub fn from_skills_directory(
        directory: PathBuf,
        scope: LoadScope,
        scan_options: ScanOptions,
    ) -> Self {
        Self::new(directory, scope, RootLayout::Skills(scan_options))
    }

    /// A directory that is one skill if it has a `SKILL.md`, and otherwise contains skills.
    pub fn from_skill_or_parent(
        directory: &Path,
        scope: LoadScope,
        scan_options: ScanOptions,
    ) -> Self {
        let is_skill = directory.join(crate::skill::SKILL_FILE).is_file();
        let layout = if is_skill { RootLayout::Single } else { RootLayout::Skills(scan_options) };
        Self::new(directory.into(), scope, layout)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootLayout {
    /// Directories that each contain a `SKILL.md`.
    Skills(ScanOptions),
    /// The directory is itself a skill.
    Single,
    /// Any Markdown file, named by its path.
    Commands,
    /// Any Markdown file directly in the directory.
    FlatCommands,
}

/// How an agent scans a skills directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScanOptions {
    /// How many directories down a skill's directory may be.
    pub max_depth: usize,
    pub enters_hidden_directories: bool,
    /// Whether a hidden directory counts as a skill, even if it is not searched for others.
    pub loads_hidden_skills: bool,
    pub enters_node_modules: bool,
    pub enters_skills: bool,
    /// Whether a `SKILL.md` that is itself a symlink counts.
    pub follows_file_symlinks: bool,
    /// Whether a `SKILL.md` directly in the directory counts.
    pub reads_root_file: bool,
    /// Whether a symlink to a directory outside the skills directory counts.
    pub follows_external_symlinks: bool,
    pub standalone_files: StandaloneFiles,
    /// Whether the last of two directories with one skill name takes precedence.
    pub prefers_last_directory: bool,
}

/// Where a Markdown file other than `SKILL.md` is a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandaloneFiles {
    Nowhere,
    /// Directly in the skills directory.
    InRoot,
    /// In a grouping directory.
    InGroups,
}

impl ScanOptions {
    /// `<name>/SKILL.md` and nothing else.
    pub const ONE_LEVEL: Self =
        Self { max_depth: 1, enters_skills: false, reads_root_file: false, ..Self::RECURSIVE };

    pub const RECURSIVE: Self = Self {
        max_depth: hard_limits::MAX_PATH_DEPTH,
        enters_hidden_directories: true,
        enters_node_modules: true,
        enters_skills: true,
        follows_file_symlinks: true,
        reads_root_file: true,
        loads_hidden_skills: false,
        follows_external_symlinks: true,
        standalone_files: StandaloneFiles::Nowhere,
        prefers_last_directory: false,
    };
}

/// A skill that is built into the agent. Its text is the vendor's, so only its length is stored.
#[derive(Clone, Debug)]
pub struct BundledSkill {
    pub name: &'static str,
    /// Characters in its description; `None` if only the user may invoke the skill.
    pub description_length: Option<usize>,
    /// The setting or variable that disables the skill.
    pub disabled_by: Option<&'static str>,
}
