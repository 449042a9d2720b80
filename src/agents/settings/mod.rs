//! Edits to agents' own settings files, which preserve every unrelated byte.

mod error;
mod hook;
mod json_activation;
mod json_edit;
mod plan;
mod revert;
mod toml_config;
mod toml_list;

pub use plan::{
    EditOutcome, SettingsEdit, SettingsFile, plan_activation_edits, plan_settings_edit,
    plan_settings_removal, preview_activation_edits, read_settings_value,
};
pub use revert::revert_settings_edit;
