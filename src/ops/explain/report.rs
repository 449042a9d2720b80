//! The JSON document of `why`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{ExplainQuery, ExplainedFinding, ExplainedNote, Explanation, SkillCopy};
use crate::agents::Verification;
use crate::catalog::{Catalog, NoteLevel, ReasonCode};
use crate::lint::formats::JsonFinding;
use crate::ops::OpsContext;
use crate::ops::skill_row::SkillRow;
use crate::ops::usage::UsageCounts;

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum WhyReport<'a> {
    Single(ExplanationRow<'a>),
    /// For a glob or several agents.
    Multiple {
        /// One for each skill and agent.
        skills: Vec<ExplanationRow<'a>>,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct ExplanationRow<'a> {
    /// The agent's id.
    agent: &'a str,
    /// The evidence for this answer. For `directory-only`, `active` means only that a copy is in one of the agent's directories.
    verification: Verification,
    /// The installed release of the agent, if it is newer than the verified one.
    newer_version: Option<String>,
    /// The name that the agent uses.
    name: &'a str,
    /// In order of precedence. Empty if the agent does not know the name.
    copies: Vec<CopyRow<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct CopyRow<'a> {
    #[serde(flatten)]
    row: SkillRow<'a>,
    /// The exact entry in the listing that the model is shown. Null if it has none, or that is unknown.
    #[serde(rename = "line")]
    listing_entry: Option<String>,
    /// The reasons for its status.
    notes: Vec<NoteRow>,
    /// The `help` of every note that has one.
    #[serde(rename = "cures")]
    hints: Vec<String>,
    /// The lint findings that affect how the agent parses it.
    findings: Vec<JsonFinding<'a>>,
    /// Its uses in the agent's newest transcripts. Absent if none could show a use.
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<&'a UsageCounts>,
}

#[derive(Serialize, JsonSchema)]
struct NoteRow {
    /// A stable identifier of the reason.
    code: ReasonCode,
    /// How much attention it needs.
    level: NoteLevel,
    /// The reason in English.
    message: String,
    /// The next step, if there is one.
    help: Option<String>,
}

impl<'a> WhyReport<'a> {
    pub fn new(
        context: &OpsContext,
        query: &ExplainQuery,
        explanations: &'a [Explanation],
    ) -> Self {
        let newer_versions: Vec<_> = context
            .agents
            .iter()
            .filter_map(|&agent| Some((agent, agent.find_newer_version(&context.environment)?)))
            .collect();
        let build_row = |explanation: &'a Explanation| ExplanationRow {
            agent: explanation.catalog.agent.id(),
            verification: explanation.catalog.agent.verification(),
            newer_version: newer_versions
                .iter()
                .find(|(agent, _)| *agent == explanation.catalog.agent)
                .map(|(_, version)| version.installed.to_string()),
            name: explanation.name,
            copies: explanation
                .copies
                .iter()
                .map(|copy| CopyRow::new(context, explanation.catalog, copy))
                .collect(),
        };
        match explanations {
            [explanation] if !query.is_glob => Self::Single(build_row(explanation)),
            _ => Self::Multiple { skills: explanations.iter().map(build_row).collect() },
        }
    }
}

impl<'a> CopyRow<'a> {
    fn new(context: &OpsContext, catalog: &Catalog, copy: &'a SkillCopy) -> Self {
        let notes: Vec<_> = copy.notes.iter().map(NoteRow::new).collect();
        let findings = copy.findings.iter().map(|ExplainedFinding { finding, .. }| {
            JsonFinding::new(finding, &context.environment)
        });
        Self {
            row: SkillRow::new(&copy.skill),
            listing_entry: catalog
                .format_listing_entry(copy.skill.entry)
                .filter(|_| catalog.agent.get_verified_version().is_some()),
            hints: notes.iter().filter_map(|note| note.help.clone()).collect(),
            notes,
            findings: findings.collect(),
            usage: copy.usage.as_ref(),
        }
    }
}

impl NoteRow {
    fn new(ExplainedNote { note, hint }: &ExplainedNote) -> Self {
        Self {
            code: note.reason.get_code(),
            level: note.level,
            message: note.reason.to_string(),
            help: hint.as_ref().map(ToString::to_string),
        }
    }
}
