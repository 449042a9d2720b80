//! Why a skill's activation cannot be set.

use std::io;
use std::path::PathBuf;

use crate::agents::claude::settings::SettingsError;
use crate::agents::{ActivationMode, AgentSpec, NonLiteralName, UnsupportedModeError};
use crate::skill::capabilities::PLUGIN_MANIFEST;
use crate::transaction::TransactionError;

/// Why no setting can put one skill, and no other, in the requested mode.
#[derive(Debug, thiserror::Error)]
pub enum ActivationConflict {
    #[error(transparent)]
    NonLiteralName(#[from] NonLiteralName),
    #[error("{display_path} overrides the setting")]
    Overridden { display_path: String },
    #[error(
        "the setting matches by name, and would also {} {display_path}",
        if *mode == ActivationMode::On { "enable" } else { "disable" }
    )]
    SharedName { mode: ActivationMode, display_path: String },
    #[error(
        "{agent} would not apply a setting in {display_path}, because it does not read the file"
    )]
    UnreadSettings { agent: &'static str, display_path: String },
    #[error("the setting would replace a rule that disables `{name}`, and so enable that skill")]
    EnablesOtherSkill { name: String },
    #[error("{PLUGIN_MANIFEST} makes it a plugin, which a skill's setting does not disable")]
    PluginManifest,
}

/// Why a skill's mode in `agent` cannot be preserved.
#[derive(Debug)]
pub struct MigrationError {
    pub agent: &'static AgentSpec,
    pub cause: ActivationError,
}

#[derive(Debug, thiserror::Error)]
pub enum ActivationError {
    #[error(transparent)]
    Conflict(#[from] ActivationConflict),
    #[error(transparent)]
    UnsupportedMode(#[from] UnsupportedModeError),
    #[error(
        "this directory is not a project, and {agent} does not read {display_path} in your projects"
    )]
    NotAProject { agent: &'static str, display_path: String },
    #[error("cannot edit `{}`, because Claude Code ignores the whole file", path.display())]
    IgnoredSettings { path: PathBuf, source: SettingsError },
    #[error(transparent)]
    Transaction(#[from] TransactionError),
    #[error(transparent)]
    Io(#[from] io::Error),
}
