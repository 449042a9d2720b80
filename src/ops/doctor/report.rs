//! The report of `doctor`.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::config::CommandLine;

#[derive(Serialize, JsonSchema)]
pub struct DoctorReport {
    /// The ids of the agents that were checked.
    pub agents: Vec<&'static str>,
    /// The number of distinct skills that were checked.
    pub skill_count: usize,
    /// One for each agent that has transcripts. Only these agents can have unused skills.
    pub evidence: Vec<UsageEvidence>,
    /// The worst kind first.
    pub findings: Vec<DoctorFinding>,
}

impl DoctorReport {
    pub fn has_warning(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == FindingSeverity::Warning)
    }
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct UsageEvidence {
    /// The agent's id.
    pub agent: &'static str,
    /// The number of transcripts that were read.
    pub transcript_count: usize,
    /// The date of the first record, in UTC.
    pub start: String,
    /// The date of the last record, in UTC.
    pub end: String,
}

#[derive(Serialize, JsonSchema)]
pub struct DoctorFinding {
    /// What is wrong.
    pub kind: FindingKind,
    /// Only a warning makes the exit status 1.
    pub severity: FindingSeverity,
    /// The skill's name.
    pub skill: String,
    /// A sentence about the skill.
    pub message: String,
    /// The command to run next, or null.
    #[serde(serialize_with = "serialize_action")]
    #[schemars(with = "Option<String>")]
    pub action: Option<CommandLine>,
    /// The ids of the agents that it affects.
    pub agents: Vec<&'static str>,
    /// The absolute paths of the skill, and of the others that the message mentions.
    pub paths: Vec<String>,
}

/// In order of severity.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FindingKind {
    /// It is in an agent's directory, and the agent does not load it.
    NotLoaded,
    /// An agent loads it differently from how it is written.
    Misparsed,
    /// Another skill with its name takes precedence.
    Shadowed,
    /// Its copies differ.
    Diverged,
    /// An agent's budget shortens or drops its description.
    OverBudget,
    /// No transcript shows a use.
    Unused,
    /// It has identical copies.
    Duplicate,
    /// Its description is close to another's.
    Competing,
    /// Another installer manages it.
    Unmanaged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FindingSeverity {
    /// It loses a skill, or wastes context.
    Warning,
    /// It may be intended.
    Note,
}

fn serialize_action<S: Serializer>(
    action: &Option<CommandLine>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    action.as_ref().map(CommandLine::to_shell_line).serialize(serializer)
}
