//! Enables and disables skills through each agent's own settings.

mod edits;
mod effect;
mod error;
mod key;
mod lazy;
mod migration;
mod resolver;
mod subproject;

pub use edits::{
    add_activation_edits, add_cleanup_edits, check_project_scope, is_in_project, is_same_setting,
};
pub use effect::{find_loaded_names, find_newly_enabled};
pub use error::{ActivationConflict, ActivationError, MigrationError};
pub use key::{ActivationKey, check_can_disable, is_configurable, is_under_any};
pub use migration::{ActivationMigration, ActivationMigrator};
pub use resolver::{ActivationResolver, AffectedSkill, SettingAudience, SettingExtent};
