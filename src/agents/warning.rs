//! Problems with an agent's own files that make the reported state incomplete.

use std::io;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Value;

/// Why one of an agent's files cannot be loaded. The caller names the file.
#[derive(Clone, Debug, thiserror::Error)]
pub enum AgentFileError {
    #[error(transparent)]
    Io(Arc<io::Error>),
    #[error(transparent)]
    Json(Arc<serde_json::Error>),
    #[error(transparent)]
    JsonWithComments(Arc<jsonc_parser::errors::ParseError>),
    #[error("{}", .0.message())]
    Toml(Arc<toml::de::Error>),
}

impl From<io::Error> for AgentFileError {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

/// Why a plugin's manifest is invalid. Each message follows the name of the manifest.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("has no `name`")]
    MissingName,
    #[error("has an invalid `{0}`")]
    InvalidValue(String),
    #[error("is in a marketplace whose `{0}` is missing or invalid")]
    InvalidMarketplace(String),
    #[error("is not valid JSON ({0})")]
    Syntax(AgentFileError),
}

/// Why Claude Code ignores a whole settings file.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("the file is not strict JSON ({0})")]
    Syntax(AgentFileError),
    #[error("`{0}` has the wrong type or value")]
    Type(String),
    #[error("`skillOverrides` gives `{name}` the value {value}")]
    Value { name: String, value: Value },
}

/// Each `path` is formatted for display. A warning is serialized as its message.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ConfigWarning {
    #[error("{path} cannot be read, so its skill settings are not applied: {error}")]
    UnreadableSettings { path: String, error: AgentFileError },
    #[error("Claude Code ignores all of {path}: {error}")]
    IgnoredSettings { path: String, error: SettingsError },
    #[error("Claude Code ignores `{key}` in {path}, because its value is invalid")]
    IgnoredSetting { path: String, key: String },
    #[error("{path} cannot be read, so some plugins are not shown: {error}")]
    UnreadablePluginFile { path: String, error: AgentFileError },
}

impl Serialize for ConfigWarning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
