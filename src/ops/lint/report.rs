//! The JSON document of `validate`.

use schemars::JsonSchema;
use serde::Serialize;

use super::statistics::RuleStatistics;
use super::validate::Validation;
use crate::agents::{self, LoadImpact, TargetId};
use crate::config::Environment;
use crate::lint::formats::JsonFinding;

#[derive(Serialize, JsonSchema)]
pub struct ValidateReport<'a> {
    /// The number of skills that were checked.
    checked: usize,
    /// Sorted by path and position.
    findings: Vec<JsonFinding<'a>>,
    /// The number of findings that the baseline accepts, which are not listed.
    baselined: usize,
    /// The counts by rule, with `--statistics`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    statistics: Option<Vec<RuleStatistics>>,
    /// One for each skill and target, if targets are selected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    verdicts: Vec<TargetVerdict>,
    /// Whether `--dry-run` prevented any fix from being written.
    dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
struct TargetVerdict {
    /// The skill's `SKILL.md`.
    path: String,
    /// The id of the target.
    target: &'static str,
    /// How the target loads the skill.
    verdict: Verdict,
    /// The cause of a verdict other than `ok`.
    reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
enum Verdict {
    #[serde(rename = "ok")]
    Loaded,
    #[serde(rename = "refused")]
    Rejected,
    #[serde(rename = "misread")]
    Misparsed,
    #[serde(rename = "guard-ignored")]
    FieldIgnored,
}

impl<'a> ValidateReport<'a> {
    pub fn new(environment: &Environment, validation: &'a Validation) -> Self {
        let results = &validation.results;
        let mut findings = Vec::new();
        for finding in &results.findings {
            findings.push(JsonFinding::new(finding, environment));
        }
        let mut verdicts = Vec::new();
        for skill in &results.target_results {
            for (&target_id, issue) in validation.targets.iter().zip(&skill.issues) {
                let target_name = agents::get_target(target_id).display_name();
                verdicts.push(TargetVerdict {
                    path: environment.format_machine_path(&skill.file),
                    target: TargetId::as_str(target_id),
                    verdict: match issue.as_ref().map(|issue| issue.impact) {
                        None => Verdict::Loaded,
                        Some(LoadImpact::Rejected) => Verdict::Rejected,
                        Some(LoadImpact::Misparsed) => Verdict::Misparsed,
                        Some(LoadImpact::FieldIgnored) => Verdict::FieldIgnored,
                    },
                    reason: issue.as_ref().map(|issue| issue.format_message(target_name)),
                });
            }
        }
        let baselined = validation.baselined_count;
        let checked = results.skill_files.len();
        Self { checked, findings, baselined, statistics: None, verdicts, dry_run: false }
    }

    #[must_use]
    pub fn with_statistics(self, statistics: Option<Vec<RuleStatistics>>) -> Self {
        Self { statistics, ..self }
    }

    #[must_use]
    pub fn with_dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}
