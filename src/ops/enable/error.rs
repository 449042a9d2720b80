//! Why a selected skill cannot be enabled or disabled.

use crate::agents::{AgentSpec, LoadScope, UnsupportedModeError};
use crate::catalog::CatalogEntry;
use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};
use crate::util::text::quote_shell_word;

/// A plugin's skills are enabled, disabled and removed together with the plugin.
#[derive(Debug, thiserror::Error)]
#[error("`{name}` is part of a plugin, and is read-only")]
pub struct PluginSkillError {
    agent: &'static AgentSpec,
    name: String,
    plugin: Option<String>,
    /// The subcommand of `claude plugin` that does the same for the whole plugin.
    verb: &'static str,
}

impl PluginSkillError {
    /// `None` if `entry` is not part of a plugin.
    pub fn from_entry(
        agent: &'static AgentSpec,
        entry: &CatalogEntry,
        verb: &'static str,
    ) -> Option<Self> {
        if entry.plugin.is_none() && entry.scope != LoadScope::Plugin {
            return None;
        }
        Some(Self { agent, name: entry.name.clone(), plugin: entry.plugin.clone(), verb })
    }
}

impl Diagnostic for PluginSkillError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        if !self.agent.supports_plugins() {
            return Vec::new();
        }
        let verb = self.verb;
        let plugin = quote_shell_word(self.plugin.as_deref().unwrap_or("PLUGIN"));
        let copy_command = context
            .build_agent_command("new", &[self.agent])
            .with_operand("NAME")
            .with_option("--from", &self.name);
        vec![
            Hint::from_text(format!(
                "run `claude plugin {verb} {plugin}` to {verb} the whole plugin"
            )),
            Hint::from_command(copy_command, "create an editable copy"),
        ]
    }
}

/// Why a skill cannot be moved to or from the directory of disabled skills.
#[derive(Debug, thiserror::Error)]
pub enum MoveError {
    #[error("`{0}` has no directory of its own in a skills directory, so it cannot be moved")]
    NoDirectory(String),
    #[error("`{0}` is a personal skill, which every project loads")]
    Personal(String),
    #[error("`{0}` is this project's, not a personal skill")]
    Project(String),
    #[error("`{name}` is inside the skill `{outer_name}`, and moves only with it")]
    Inner { name: String, outer_name: String },
    #[error("several directories below have a skill named `{0}`")]
    Ambiguous(String),
    #[error("cannot move `{name}`: {display_path} already exists")]
    Exists { name: String, display_path: String },
}

impl Diagnostic for MoveError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        vec![Hint::from_text(match self {
            Self::NoDirectory(_) => "omit `--shared` to disable it in the agent's settings",
            Self::Personal(_) => "add `-g` to move it",
            Self::Project(_) => "omit `-g` to move it",
            Self::Inner { .. } => "name the outer skill instead",
            Self::Ambiguous(_) => "name one by its path",
            Self::Exists { .. } => "rename or remove one of the two",
        })]
    }
}

/// None of the selected agents has a setting that disables a skill.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct NoSettingError {
    pub cause: UnsupportedModeError,
    pub hint: Option<Hint>,
}

impl Diagnostic for NoSettingError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidInput
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        Vec::from_iter(self.hint.clone())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{} does not load `{name}`, so it has no setting", agent.display_name())]
pub struct NotLoadedError {
    pub agent: &'static AgentSpec,
    pub name: String,
    /// The name or path that selected the skill. Outside the project, only a path does.
    pub input: String,
}

impl Diagnostic for NotLoadedError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Rejected
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        let command = context.build_agent_command("why", &[self.agent]).with_operand(&self.input);
        vec![Hint::from_command(command, "see the reason")]
    }
}
