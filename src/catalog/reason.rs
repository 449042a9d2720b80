//! Why an entry has its status.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::LayoutError;
use crate::agents::{ActivationMode, AgentSpec, BlockedReason, LoadIssue};
use crate::util::text::format_count;

#[derive(Clone, Debug)]
pub struct Note {
    pub reason: Reason,
    pub level: NoteLevel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NoteLevel {
    /// The status already implies it.
    Detail,
    Info,
    /// The skill does not behave as its author expects.
    Warning,
}

/// Displays as a clause whose subject is the skill, without a capital or a period.
#[derive(Clone, Debug, strum::EnumDiscriminants)]
#[strum_discriminants(
    name(ReasonCode),
    derive(Serialize, JsonSchema),
    serde(rename_all = "kebab-case")
)]
pub enum Reason {
    /// Its file is not where the agent expects it, or cannot be read.
    InvalidLayout { agent: &'static AgentSpec, error: LayoutError },
    /// It is in no directory that the agent reads.
    UnreadDirectory { agent: &'static AgentSpec },
    /// The agent's settings block its whole directory.
    BlockedDirectory { cause: BlockedReason },
    /// Its plugin is in a project that is not trusted.
    UntrustedProject { agent: &'static AgentSpec },
    /// The agent rejects the file.
    Rejected { agent: &'static AgentSpec, issue: Box<LoadIssue> },
    /// The agent loads the file differently from how it is written.
    Misparsed { agent: &'static AgentSpec, issue: Box<LoadIssue> },
    /// The agent recovers from a syntax error in the frontmatter.
    RecoveredSyntaxError { agent: &'static AgentSpec, line: usize, column: usize, cause: String },
    /// An earlier entry resolves to the same file.
    SameFile { other: SkillReference, other_name: String },
    /// Another skill with its name takes precedence.
    Shadowed { winner: SkillReference, rule: PrecedenceRule },
    /// It takes precedence over another skill with its name.
    Shadows { loser: SkillReference, unexpected_rule: Option<PrecedenceRule> },
    /// The agent loads both skills with this name.
    AmbiguousName { agent: &'static AgentSpec, other: SkillReference },
    /// The agent loads either skill with this name.
    NameRace { agent: &'static AgentSpec, other: SkillReference },
    /// The model invokes another skill with this name.
    UserCopy { name: String, model_copy: SkillReference },
    /// The user invokes another skill with this name.
    ModelCopy { name: String, user_copy: SkillReference },
    /// It loads once a file in its directory is opened.
    AwaitsDirectory { directory: String },
    /// It loads once a file that matches its `paths` is opened.
    AwaitsPaths { patterns: Vec<String> },
    /// A settings file changes its activation mode.
    Overridden { mode: ActivationMode, settings_file: String, is_managed: bool },
    /// It is in the disabled sibling of a skills directory.
    DisabledDirectory,
    /// A setting disables this bundled skill.
    BundledDisabled { setting: &'static str },
    /// A permission rule prevents the model from invoking it.
    Denied { settings_file: String },
    /// Only the user can invoke it.
    UserOnly,
    /// Neither the model nor the user can invoke it.
    NotInvocable,
    /// It has no description to list.
    MissingDescription,
    /// The listing has only the start of its description.
    DescriptionTruncated { char_count: usize },
    /// The listing has only its name.
    DescriptionDropped,
    /// The listing omits it.
    SkillDropped,
}

impl Reason {
    pub fn get_code(&self) -> ReasonCode {
        self.into()
    }

    pub(super) fn get_level(&self) -> NoteLevel {
        match self {
            Self::AwaitsDirectory { .. }
            | Self::UserOnly
            | Self::DescriptionDropped
            | Self::SkillDropped => NoteLevel::Detail,
            Self::UnreadDirectory { .. }
            | Self::SameFile { .. }
            | Self::Shadowed { .. }
            | Self::Shadows { unexpected_rule: None, .. }
            | Self::AwaitsPaths { .. }
            | Self::Overridden { .. }
            | Self::DisabledDirectory
            | Self::BundledDisabled { .. }
            | Self::Denied { .. } => NoteLevel::Info,
            Self::InvalidLayout { .. }
            | Self::BlockedDirectory { .. }
            | Self::UntrustedProject { .. }
            | Self::Rejected { .. }
            | Self::Misparsed { .. }
            | Self::RecoveredSyntaxError { .. }
            | Self::Shadows { unexpected_rule: Some(_), .. }
            | Self::AmbiguousName { .. }
            | Self::NameRace { .. }
            | Self::UserCopy { .. }
            | Self::ModelCopy { .. }
            | Self::NotInvocable
            | Self::MissingDescription
            | Self::DescriptionTruncated { .. } => NoteLevel::Warning,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::InvalidLayout { agent, error } => {
                let name = agent.display_name();
                let unverified =
                    error.format_unverified_cause(name).filter(|_| agent.is_directory_only());
                f.write_str(&unverified.unwrap_or_else(|| error.format_cause(name)))
            }
            Self::UnreadDirectory { agent } => {
                write!(f, "it is in no directory that {} reads from here", agent.display_name())
            }
            Self::BlockedDirectory { cause } => write!(f, "{cause}"),
            Self::UntrustedProject { agent } => write!(
                f,
                "its plugin loads only once you have trusted this project in {}",
                agent.display_name()
            ),
            Self::Rejected { agent, issue } | Self::Misparsed { agent, issue } => {
                f.write_str(&issue.format_message(agent.display_name()))
            }
            Self::RecoveredSyntaxError { agent, line, column, cause } => write!(
                f,
                "its frontmatter is invalid at line {line}, column {column}: {cause}; {} repairs that, but strict agents skip the skill",
                agent.display_name()
            ),
            Self::SameFile { other, other_name } => {
                write!(f, "it is the same file as {other}, which loads as `{other_name}`")
            }
            Self::Shadowed { winner, rule } => {
                write!(f, "it is shadowed by {winner}, because {rule}")
            }
            Self::Shadows { loser, unexpected_rule: None } => write!(f, "it shadows {loser}"),
            Self::Shadows { loser, unexpected_rule: Some(rule) } => {
                write!(f, "it shadows {loser}, because {rule}")
            }
            Self::AmbiguousName { agent, other } => write!(
                f,
                "{other} has the same name; {} lists both, and a bare mention of the name invokes neither",
                agent.display_name()
            ),
            Self::NameRace { agent, other } => write!(
                f,
                "{other} has the same name, and {} picks either from run to run",
                agent.display_name()
            ),
            Self::UserCopy { name, model_copy } => {
                write!(f, "typing `/{name}` runs this copy, but the model gets {model_copy}")
            }
            Self::ModelCopy { name, user_copy } => {
                write!(f, "the model gets this copy, but typing `/{name}` runs {user_copy}")
            }
            Self::AwaitsDirectory { directory } => {
                write!(f, "it loads once a file under {directory}/ is opened")
            }
            Self::AwaitsPaths { patterns } => {
                write!(f, "it loads once a file that matches `{}` is opened", patterns.join(", "))
            }
            Self::Overridden { mode, settings_file, .. } => {
                let effect = match mode {
                    ActivationMode::On => "enabled",
                    ActivationMode::NameOnly => "listed by name only",
                    ActivationMode::Manual => "hidden from the model",
                    ActivationMode::Off => "disabled",
                };
                write!(f, "it is {effect} in {settings_file}")
            }
            Self::DisabledDirectory => {
                f.write_str("it is in a directory of disabled skills, which no agent reads")
            }
            Self::BundledDisabled { setting } => write!(f, "it is disabled by `{setting}`"),
            Self::Denied { settings_file } => {
                write!(f, "a deny rule in {settings_file} prevents the model from invoking it")
            }
            Self::UserOnly => f.write_str("only the user can invoke it"),
            Self::NotInvocable => f.write_str("neither the model nor the user may invoke it"),
            Self::MissingDescription => {
                f.write_str("it has no description, so it is not listed for the model")
            }
            Self::DescriptionTruncated { char_count } => {
                let length = format_count(*char_count, "character");
                write!(f, "its description is truncated to {length}")
            }
            Self::DescriptionDropped => {
                f.write_str("its description is dropped to fit the listing's budget")
            }
            Self::SkillDropped => f.write_str("it is dropped from the listing to fit the budget"),
        }
    }
}

/// Another skill that a reason mentions.
#[derive(Clone, Debug, strum::Display)]
pub enum SkillReference {
    #[strum(to_string = "{display_path}")]
    File { display_path: String },
    #[strum(to_string = "the bundled `{name}`")]
    Bundled { name: String },
}

/// The rule that decides between two skills with one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum PrecedenceRule {
    #[strum(to_string = "a skill without `paths` overrides one with")]
    UnconditionalFirst,
    #[strum(to_string = "any other skill overrides a bundled one")]
    BundledLast,
    #[strum(to_string = "a managed skill overrides every other")]
    ManagedFirst,
    #[strum(to_string = "a personal skill overrides a project's")]
    PersonalFirst,
    #[strum(to_string = "a project's skill overrides a personal one")]
    ProjectFirst,
    #[strum(to_string = "a skill overrides a command")]
    CommandLast,
    #[strum(to_string = "the closest directory takes precedence")]
    ClosestFirst,
    #[strum(to_string = "that copy comes first in the agent's search order")]
    SearchOrder,
}
