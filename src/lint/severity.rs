//! How serious a finding is.

use schemars::JsonSchema;
use serde::Serialize;

use crate::config::Level;

/// The severity of a finding. Unlike a configured [`Level`], it cannot be "off".
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    /// `None` for [`Level::Off`].
    pub(super) fn from_level(level: Level) -> Option<Self> {
        match level {
            Level::Off => None,
            Level::Note => Some(Self::Note),
            Level::Warning => Some(Self::Warning),
            Level::Error => Some(Self::Error),
        }
    }
}
