//! The known agents and targets: their directories, parsers, settings and budgets.

mod activation;
mod agent_spec;
mod config;
pub mod convert;
mod custom;
mod detection;
mod directories;
mod json;
mod listing;
mod load_issue;
mod load_result;
mod model;
mod models;
mod name_rules;
mod parsing;
mod registry;
mod selection;
pub mod settings;
mod table;
mod target;
mod target_id;
mod targets;
mod warning;
pub use activation::{
    ActivationEdit, ActivationMode, ActivationOperation, ActivationOverride, InstallScope,
    JsonDialect, JsonEdit, NonLiteralName, PathBases, TomlSkillEdit, UnsupportedModeError,
};
pub use agent_spec::{AgentSpec, Verification};
pub use config::{
    AgentConfig, BlockedReason, BundledSkill, LoadScope, NameConflictPolicy, RootLayout,
    ScanOptions, SearchRoot, StandaloneFiles,
};
pub use convert::{Adjustment, ConversionError, ConvertedSkill, convert_for_target};
pub use custom::{CustomAgentError, register_custom_agents};
pub use detection::NewerVersion;
pub use directories::{BaseDirectory, UserDirectory};
pub use listing::{BudgetSource, ListedText, Listing, ListingItem};
pub use load_issue::{LoadImpact, LoadIssue, LoadIssueKind};
pub use load_result::LoadResult;
pub use models::claude;
pub use models::codex::HOME as CODEX_HOME;
pub use models::copilot::HOME as COPILOT_HOME;
pub use models::gemini::HOME as GEMINI_HOME;
pub use registry::{
    AGENTS, CLAUDE_CODE, DEFAULT_AGENT, add_agent_option, find_agent, find_directory_reader,
    get_core_agents, is_agent_directory_name, is_install_directory, iter_agents,
    iter_own_directories,
};
pub use selection::{
    ALL_AGENTS, AgentSelectionError, DETECTED_AGENTS, collect_agents_in_use, select_agents,
};
pub use target::Target;
pub use target_id::{
    TargetId, UnknownTargetError, build_config_schema, get_target, resolve_config_targets,
};
pub use targets::claude_ai::find_xml_tag;
pub use targets::spec;
pub use warning::{AgentFileError, ConfigWarning, ManifestError};
