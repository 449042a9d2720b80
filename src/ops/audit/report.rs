//! The result of an audit.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::audit::{Fact, FactKind, list_values};

/// The result of `skills audit`.
#[derive(Serialize, JsonSchema)]
pub struct AuditReport {
    /// With `--since`, the commit that the skills were compared with.
    pub since: Option<String>,
    /// The number of skills that were audited.
    #[serde(rename = "checked")]
    pub checked_count: usize,
    /// With `--since`, only the skills that have additions, and only those additions.
    pub skills: Vec<AuditRow>,
}

#[derive(Serialize, JsonSchema)]
pub struct AuditRow {
    /// The name that the agent uses.
    pub name: String,
    /// The directory that the paths of its files are relative to.
    pub path: String,
    /// Whether the commit that `--since` names lacks the skill.
    #[serde(rename = "new")]
    pub is_new: bool,
    /// The hosts that its code addresses. `*` stands for a part that is computed.
    pub hosts: Vec<String>,
    /// Its inline commands, then the programs that its code starts.
    pub commands: Vec<String>,
    /// The tools that the agent may use without asking while the skill is active.
    pub tools: Vec<String>,
    /// The environment variables that its code reads.
    pub variables: Vec<String>,
    /// Each hook, as its event and its action.
    pub hooks: Vec<String>,
    /// The paths of the scripts and executable files.
    pub scripts: Vec<String>,
    /// The paths of the files whose content was not examined, or only in part.
    pub unreadable: Vec<String>,
    /// The hosts that only prose, a comment or data mentions.
    pub links: Vec<String>,
    /// Each item of the lists above, with its files and lines.
    pub facts: Vec<Fact>,
}

impl AuditRow {
    pub(super) fn new(name: String, path: String, is_new: bool, facts: Vec<Fact>) -> Self {
        let mut commands = list_values(&facts, FactKind::InlineCommand);
        commands.extend(list_values(&facts, FactKind::Program));
        let mut seen_commands = HashSet::new();
        commands.retain(|command| seen_commands.insert(command.clone()));
        Self {
            name,
            path,
            is_new,
            hosts: list_values(&facts, FactKind::Host),
            commands,
            tools: list_values(&facts, FactKind::Tool),
            variables: list_values(&facts, FactKind::Variable),
            hooks: list_values(&facts, FactKind::Hook),
            scripts: list_values(&facts, FactKind::Script),
            unreadable: list_values(&facts, FactKind::Unreadable),
            links: list_values(&facts, FactKind::Link),
            facts,
        }
    }
}
