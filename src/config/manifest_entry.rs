//! One `[skills.NAME]` table of `skills.toml`, as it is written.

use schemars::JsonSchema;
use serde::Deserialize;

/// A skill that `skills sync` installs. The key is its name, or `NAME@LABEL` with any label.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[serde(expecting = "a table with a `source`")]
pub struct ManifestEntry {
    /// Any source that `import` takes. A path starts at the repository root.
    pub source: Option<String>,
    /// The branch, tag or commit of a git source.
    #[serde(rename = "ref")]
    pub revision: Option<String>,
    /// The skill's directory within the source. The default is to find the skill by its name.
    pub path: Option<String>,
    /// Whether to symlink to a local source instead of copying it, as with `--link`.
    pub link: Option<bool>,
    /// The agents that get the skill. The default is the top-level `agents`.
    pub agents: Option<Vec<String>>,
    /// The package that gets the skill, from the repository root.
    pub directory: Option<String>,
    /// Whether agents load the skill. The default is true.
    pub enabled: Option<bool>,
    /// Whether the skill may exceed the size limits, as with `--allow-oversize`.
    pub allow_oversize: Option<bool>,
}

impl ManifestEntry {
    pub fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }

    pub fn is_link(&self) -> bool {
        self.link == Some(true)
    }

    pub fn allows_oversize(&self) -> bool {
        self.allow_oversize == Some(true)
    }
}
