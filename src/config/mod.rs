//! `skills.toml`, the limits, and the environment, read once.

mod command_line;
mod custom_agent;
mod disabled_directory;
mod environment;
mod file;
mod install_scope;
mod limits;
mod lockfile_path;
mod manifest_entry;
mod ownership;
mod state_directory;

pub use command_line::CommandLine;
pub use custom_agent::CustomAgent;
pub use disabled_directory::{
    DISABLED_DIRECTORY_NAME, get_disabled_directory, get_enabled_directory,
};
pub use environment::Environment;
pub use file::{
    Config, ConfigError, Level, ProfileConfig, RuleOverride, ToolsStyle, TriggerConfig,
};
pub use install_scope::InstallScope;
pub use limits::{Limits, hard_limits};
pub use lockfile_path::{LOCKFILE_NAME, get_lockfile_path};
pub use manifest_entry::ManifestEntry;
pub use ownership::{Ownership, UpdatePolicy};
pub use state_directory::StateDirectory;
