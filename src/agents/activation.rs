//! The settings that enable and disable a skill, as data. The `settings` module applies them.

use std::path::{Path, PathBuf};

pub use crate::config::InstallScope;
use crate::util::{fs, paths};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum ActivationMode {
    /// Listed, and anyone may invoke it
    On,
    /// Listed without its description
    NameOnly,
    /// Only the user may invoke it
    Manual,
    /// Not loaded
    Off,
}

/// A skill's mode as found in a settings file.
#[derive(Clone, Debug)]
pub struct ActivationOverride {
    pub mode: ActivationMode,
    pub file: PathBuf,
}

/// A change to a skill's mode in a settings file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ActivationEdit {
    pub file: PathBuf,
    pub operation: ActivationOperation,
    /// Whether the file belongs to one user, and so must stay out of version control.
    pub is_private: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ActivationOperation {
    Json { dialect: JsonDialect, edit: JsonEdit },
    Toml(TomlSkillEdit),
    TomlList(TomlListEdit),
}

/// The JSON syntax that an agent accepts in a settings file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum JsonDialect {
    Strict,
    WithComments,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JsonEdit {
    /// In the object at `path`, sets `key` to `value`, or with `None` removes it.
    /// With `has_wildcard`, a string on the path is shorthand for an object with it under `*`.
    Key {
        path: &'static [&'static str],
        key: String,
        value: Option<&'static str>,
        has_wildcard: bool,
    },
    /// In the object at `path`, sets `key` to a `value` that the user wrote.
    Value { path: &'static [&'static str], key: String, value: String },
    /// In the object at `path`, sets `key.enabled` to false, or with `enabled` removes it.
    EnabledFlag { path: &'static [&'static str], key: String, enabled: bool },
    /// Adds `item` to the array at `path`, or removes it.
    Item { path: &'static [&'static str], item: String, present: bool, ignores_case: bool },
}

/// Adds a `[[skills.config]]` table with `path` and `enabled = false`, or with `enabled` removes
/// every table that disables `path` or `name`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TomlSkillEdit {
    pub name: String,
    pub path: PathBuf,
    pub enabled: bool,
    pub bases: PathBases,
}

/// Adds `item` to the top-level array `key`, or removes it. Items match in any case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TomlListEdit {
    pub key: String,
    pub item: String,
    pub present: bool,
}

/// What the paths in a settings file are relative to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PathBases {
    pub home: PathBuf,
    /// The directory of the settings file.
    pub directory: PathBuf,
}

impl PathBases {
    /// `path` with `~` expanded, absolute, and with symlinks resolved.
    pub fn resolve_path(&self, path: &Path) -> PathBuf {
        let absolute_path = match path.strip_prefix("~") {
            Ok(rest) => self.home.join(rest),
            Err(_) => self.directory.join(path),
        };
        fs::canonicalize_existing(&paths::normalize_path(&absolute_path))
    }
}

impl ActivationOperation {
    pub fn as_json_edit(&self) -> Option<&JsonEdit> {
        if let Self::Json { edit, .. } = self { Some(edit) } else { None }
    }

    pub fn as_json_edit_mut(&mut self) -> Option<&mut JsonEdit> {
        if let Self::Json { edit, .. } = self { Some(edit) } else { None }
    }

    /// Whether both operations change the same setting, regardless of their values.
    pub fn is_same_setting(&self, other: &Self) -> bool {
        if let (Self::Toml(left), Self::Toml(right)) = (self, other) {
            return left.path == right.path;
        }
        if let (Self::TomlList(left), Self::TomlList(right)) = (self, other) {
            return left.item.eq_ignore_ascii_case(&right.item);
        }
        match (self.as_json_edit(), other.as_json_edit()) {
            (
                Some(JsonEdit::EnabledFlag { key: left, .. }),
                Some(JsonEdit::EnabledFlag { key: right, .. }),
            ) => left == right,
            (Some(JsonEdit::Key { key: left, .. }), Some(JsonEdit::Key { key: right, .. })) => {
                left == right
            }
            (
                Some(JsonEdit::Item { item: left, ignores_case, .. }),
                Some(JsonEdit::Item { item: right, .. }),
            ) => left == right || *ignores_case && left.to_lowercase() == right.to_lowercase(),
            _ => false,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum UnsupportedModeError {
    #[error("{agent} can only turn a skill on or off")]
    OnlyOnAndOff { agent: &'static str },
    #[error("{agent} has no known setting that disables a skill")]
    NoSettings { agent: &'static str },
}

/// A name that an agent would not read literally in its settings.
#[derive(Debug, thiserror::Error)]
#[error(
    "{agent} interprets `{syntax}` in its settings, so no setting can match only the name `{name}`"
)]
pub struct NonLiteralName {
    pub agent: &'static str,
    pub name: String,
    pub syntax: &'static str,
}

impl ActivationMode {
    /// Whether the skill is enabled; `None` for a mode other than on and off.
    pub(super) fn to_enabled_flag(self) -> Option<bool> {
        match self {
            Self::On => Some(true),
            Self::Off => Some(false),
            Self::NameOnly | Self::Manual => None,
        }
    }
}
