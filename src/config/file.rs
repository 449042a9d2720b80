//! The optional `skills.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Limits;
use crate::util::format_version::{FormatVersionError, check_format_version};
use crate::util::text;

const VERSION: u32 = 1;

/// Settings for `skills`, in `skills.toml` in the repository root or its `.claude/`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "skills.toml")]
pub struct Config {
    /// The version of this file's format. The default is 1.
    #[schemars(range(min = 1, max = 1))]
    pub version: Option<u32>,
    /// The agents that get a skill unless `--agent` or its entry names others.
    #[serde(rename = "agents")]
    pub agent_ids: Option<Vec<String>>,
    /// The requested skills, by name.
    #[schemars(with = "BTreeMap<String, super::ManifestEntry>")]
    pub skills: serde::de::IgnoredAny,
    /// How `update` treats a skill, by a name or a prefix that ends in `*`.
    pub ownership: super::Ownership,
    /// Targets to check against, as with `--target`.
    #[serde(rename = "targets")]
    pub target_ids: Vec<String>,
    /// Paths that `validate` skips, as `.gitignore` patterns from the repository root.
    #[serde(alias = "excludes")]
    pub exclude: Vec<String>,
    /// Template directories, from the repository root, in which a user's own skill is an error.
    pub templates: Vec<String>,
    /// The file of accepted findings, from the repository root, as with `--baseline`.
    pub baseline: Option<PathBuf>,
    /// How `allowed-tools` is to be written.
    pub allowed_tools_style: Option<ToolsStyle>,
    /// Also run the pedantic rules, as with `--pedantic`.
    pub pedantic: bool,
    /// The level of each rule, by its name.
    pub rules: BTreeMap<String, Level>,
    pub limits: Limits,
    /// Rule levels for parts of the repository. The last match applies.
    pub overrides: Vec<RuleOverride>,
    /// Agents that are not built in, by id.
    #[schemars(with = "BTreeMap<String, super::CustomAgent>")]
    pub custom_agents: BTreeMap<String, serde::de::IgnoredAny>,
    /// Sets of skills that `profile use` selects, by name.
    pub profiles: BTreeMap<String, ProfileConfig>,
    /// Extra triggers for `match` and `hook`, by skill name.
    pub triggers: BTreeMap<String, TriggerConfig>,
    /// The directory that the paths above are relative to.
    #[serde(skip)]
    pub root: PathBuf,
    /// The skills whose entry has `allow-oversize`.
    #[serde(skip)]
    pub oversize_names: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ToolsStyle {
    /// `Read, Grep`
    Comma,
    /// `Read Grep`
    Space,
    /// `[Read, Grep]`, or one item a line
    List,
    /// Whichever the author chose
    Any,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Off,
    Note,
    #[serde(alias = "warn")]
    Warning,
    Error,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RuleOverride {
    /// `.gitignore` patterns from the repository root.
    pub paths: Vec<String>,
    /// The level of each rule there.
    pub rules: BTreeMap<String, Level>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TriggerConfig {
    /// Phrases that trigger the skill.
    pub phrases: Vec<String>,
    /// Single words that trigger the skill.
    pub terms: Vec<String>,
    /// Phrases that exclude the skill.
    pub negative: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileConfig {
    /// Skill names and globs. A skill that no profile names is always on.
    pub skills: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("`{}` is not valid", path.display())]
    Invalid { path: PathBuf, source: Box<toml::de::Error> },
    #[error("`{}` is not valid: line {line}: the file contains an unresolved merge conflict", path.display())]
    MergeConflict { path: PathBuf, line: usize },
    #[error(transparent)]
    Version(#[from] FormatVersionError),
    #[error("both `{}` and `{}` exist, and only one is allowed", .0.display(), .1.display())]
    Ambiguous(PathBuf, PathBuf),
}

impl Config {
    /// Reads the config of the project at `root`. No file means the defaults.
    pub fn load(root: &Path) -> Result<Self, ConfigError> {
        let path = Self::locate(root)?;
        let (source, _) = text::read_text(&path)?.unwrap_or_default();
        Self::parse(&source, &path, root)
    }

    /// The file of the project at `root`, which may not exist yet.
    pub fn locate(root: &Path) -> Result<PathBuf, ConfigError> {
        let root_path = root.join("skills.toml");
        let nested_path = root.join(".claude/skills.toml");
        match (root_path.exists(), nested_path.exists()) {
            (true, true) => Err(ConfigError::Ambiguous(root_path, nested_path)),
            (false, true) => Ok(nested_path),
            (_, false) => Ok(root_path),
        }
    }

    /// The file for personal skills, which may not exist yet.
    pub fn locate_personal(environment: &super::Environment) -> PathBuf {
        let config_home = environment.get_path_variable("XDG_CONFIG_HOME");
        config_home.unwrap_or_else(|| environment.home.join(".config")).join("skills/skills.toml")
    }

    /// `path` is used only in errors.
    pub fn parse(source: &str, path: &Path, root: &Path) -> Result<Self, ConfigError> {
        let config: Self =
            toml::from_str(source).map_err(|error| match text::find_conflict_line(source) {
                Some(line) => ConfigError::MergeConflict { path: path.into(), line },
                None => ConfigError::Invalid { path: path.into(), source: Box::new(error) },
            })?;
        check_format_version(path, config.version.unwrap_or(VERSION), VERSION)?;
        Ok(Self { root: root.into(), oversize_names: collect_oversize_names(source), ..config })
    }
}

/// The entries are validated only when they are installed, so this ignores every other key.
fn collect_oversize_names(source: &str) -> BTreeSet<String> {
    const KEY: &str = "allow-oversize";
    let document = source.find(KEY).and_then(|_| source.parse::<toml::Table>().ok());
    let entries = document.as_ref().and_then(|document| document.get("skills")?.as_table());
    let allowed = entries
        .into_iter()
        .flatten()
        .filter(|(_, entry)| entry.get(KEY) == Some(&toml::Value::Boolean(true)));
    allowed.filter_map(|(key, _)| key.split('@').next().map(String::from)).collect()
}
