//! The results and warnings of enabling or disabling skills.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::agents::{ActivationMode, ActivationOverride, AgentSpec, NonLiteralName};
use crate::install::activation::{ActivationKey, SettingExtent};
use crate::ops::Hint;
use crate::util::paths;

/// The output of `enable` and `disable`.
#[derive(Serialize, JsonSchema)]
pub struct ActivationReport {
    /// The names of the selected skills, sorted.
    pub skills: Vec<String>,
    /// The requested mode: `on`, `name-only`, `manual` or `off`.
    #[serde(serialize_with = "serialize_mode")]
    #[schemars(with = "String")]
    pub mode: ActivationMode,
    /// Whether any file was written.
    pub changed: bool,
    /// Whether this was a dry run.
    pub dry_run: bool,
    /// The skills that were skipped because an agent's settings cannot express their names.
    pub skipped: Vec<String>,
    /// The skills that a settings file of higher precedence keeps in another mode.
    pub overridden: Vec<OverriddenSkill>,
    /// The disabled skills that other agents in use here still load, by agent id.
    pub still_loaded: BTreeMap<&'static str, Vec<String>>,
    /// The skills that move to or from the directory of disabled skills.
    pub moved: Vec<MovedSkill>,
    /// The skills that were in the directory of disabled skills already.
    #[serde(skip)]
    pub unchanged_names: Vec<String>,
    /// How to disable the skills in `still_loaded` too.
    #[serde(skip)]
    pub hint: Option<Hint>,
    /// Empty in a dry run.
    #[serde(skip)]
    pub agents: Vec<AgentActivationReport>,
}

impl ActivationReport {
    /// Whether every selected skill is, or in a dry run would be, in the requested mode.
    pub fn is_complete(&self) -> bool {
        self.skipped.is_empty() && self.overridden.is_empty()
    }
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct MovedSkill {
    /// The name of the skill's directory.
    pub name: String,
    /// The absolute path of that directory after the move.
    #[serde(serialize_with = "serialize_path")]
    pub path: PathBuf,
}

pub struct AgentActivationReport {
    pub agent: &'static AgentSpec,
    /// The skills that are now in the requested mode.
    pub names: Vec<String>,
    pub extent: Option<SettingExtent>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct OverriddenSkill {
    /// The skill's name.
    pub name: String,
    /// The id of the agent that reads `file`.
    pub agent: &'static str,
    /// The mode that the skill keeps.
    #[serde(serialize_with = "serialize_mode")]
    #[schemars(with = "String")]
    pub mode: ActivationMode,
    /// The absolute path of the settings file that takes precedence.
    #[serde(serialize_with = "serialize_path")]
    pub file: PathBuf,
}

impl OverriddenSkill {
    pub(super) fn new(
        agent: &AgentSpec,
        key: &ActivationKey,
        setting: &ActivationOverride,
    ) -> Self {
        Self {
            name: key.name.clone(),
            agent: agent.id(),
            mode: setting.mode,
            file: setting.file.clone(),
        }
    }
}

fn serialize_mode<S: Serializer>(mode: &ActivationMode, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(mode)
}

fn serialize_path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&paths::to_slash_string(path))
}

#[derive(Debug)]
pub enum ActivationWarning {
    /// One of several agents has no skill that matches `input`.
    SkippedAgent { agent: &'static AgentSpec, input: String },
    /// The skill is skipped.
    NonLiteralName(NonLiteralName),
    /// A setting also matches the skill at `display_path`.
    SharedName { display_path: String },
}

impl fmt::Display for ActivationWarning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::SkippedAgent { agent, input } => {
                let agent = agent.display_name();
                write!(formatter, "skipped {agent}, which has no setting for `{input}`")
            }
            Self::NonLiteralName(error) => {
                write!(formatter, "{error}; skipped it, so change its `name`")
            }
            Self::SharedName { display_path } => {
                write!(
                    formatter,
                    "the setting matches by name, so it also applies to {display_path}"
                )
            }
        }
    }
}
