//! One small renderer for each format. A skill's text stays text in all of them.

pub mod reference;
mod sarif;
mod snippet;

use std::path::Path;

pub use sarif::build_sarif;
use schemars::JsonSchema;
use serde::Serialize;
pub use snippet::render_snippet;

use super::{Applicability, Finding, Severity, baseline};
use crate::config::Environment;
use crate::util::text::escape_invisible;

/// `path:line:column: severity[rule]: message`, which editors can parse.
pub fn format_concise(finding: &Finding, path: &str) -> String {
    let Finding { line, column, rule, severity, .. } = finding;
    let message = finding.format_full_message();
    let text = format!("{path}:{line}:{column}: {severity}[{}]: {message}", rule.name);
    format!("{}\n", escape_invisible(&text))
}

/// A GitHub Actions annotation. It is one line, whatever the skill contains.
pub fn format_github_annotation(finding: &Finding, root: &Path) -> String {
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let file = escape_workflow_data(&baseline::get_relative_path(finding, root))
        .replace(':', "%3A")
        .replace(',', "%2C");
    let Finding { line, column, end_line, end_column, .. } = finding;
    let range = if finding.span.is_empty() {
        format!("line={line},col={column}")
    } else if line == end_line {
        format!("line={line},col={column},endLine={end_line},endColumn={end_column}")
    } else {
        // GitHub accepts columns only for an annotation on one line.
        format!("line={line},endLine={end_line}")
    };
    let message = escape_workflow_data(&finding.format_full_message());
    let help = escape_workflow_data(&finding.help);
    format!(
        "::{command} file={file},{range},title={}::{message}%0Ahelp: {help}\n",
        finding.rule.name
    )
}

/// Runners also execute `##[command]` and `##vso[command]` in the middle of a line.
fn escape_workflow_data(text: &str) -> String {
    escape_invisible(text)
        .replace('%', "%25")
        .replace("##[", "#\u{ff03}[")
        .replace("##vso[", "#\u{ff03}vso[")
}

/// A finding in `--format json`.
#[derive(Serialize, JsonSchema)]
pub struct JsonFinding<'a> {
    /// The id of the rule.
    rule: &'a str,
    /// The severity after the config and the targets are applied.
    severity: Severity,
    #[serde(flatten)]
    location: JsonLocation,
    /// How to resolve the finding.
    help: &'a str,
    /// The applicability of the fix, if there is one.
    fix: Option<Applicability>,
    /// Other locations of the same problem, in this file or in others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    other_locations: Vec<JsonLocation>,
}

#[derive(Serialize, JsonSchema)]
struct JsonLocation {
    /// The file or directory.
    path: String,
    /// The first line, from 1.
    line: usize,
    /// The first column, from 1, in characters.
    column: usize,
    /// The line of the end position.
    end_line: usize,
    /// The column after the last character. For a whole file, the end equals the start.
    end_column: usize,
    /// The problem and its effects.
    message: String,
}

impl JsonLocation {
    fn new(finding: &Finding, environment: &Environment) -> Self {
        let &Finding { line, column, end_line, end_column, .. } = finding;
        let path = environment.format_machine_path(&finding.path);
        Self { path, line, column, end_line, end_column, message: finding.format_full_message() }
    }
}

impl<'a> JsonFinding<'a> {
    pub fn new(finding: &'a Finding, environment: &Environment) -> Self {
        let other_locations = finding.iter_locations().skip(1);
        Self {
            rule: finding.rule.name,
            severity: finding.severity,
            location: JsonLocation::new(finding, environment),
            help: &finding.help,
            fix: finding.get_applicability(),
            other_locations: other_locations
                .map(|other| JsonLocation::new(other, environment))
                .collect(),
        }
    }
}
