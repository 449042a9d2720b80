//! SARIF 2.1.0, for code scanning.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::reference;
use crate::lint::{Finding, Rule, baseline, rules};
use crate::util::text::escape_invisible;

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn build_sarif(findings: &[Finding], root: &Path) -> Value {
    let mut fingerprint_counts = FxHashMap::<String, usize>::default();
    let build_result = |finding: &Finding| {
        let fingerprint = baseline::compute_fingerprint(finding, root);
        let occurrence = fingerprint_counts.entry(fingerprint.clone()).or_default();
        *occurrence += 1;
        let uri =
            utf8_percent_encode(&baseline::get_relative_path(finding, root), ESCAPED_IN_PATHS)
                .to_string();
        let build_location = |finding: &Finding| {
            let mut region = json!({ "startLine": finding.line, "startColumn": finding.column });
            if !finding.span.is_empty() {
                region["endLine"] = finding.end_line.into();
                region["endColumn"] = finding.end_column.into();
            }
            json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": region } })
        };
        let mut result = json!({
            "ruleId": finding.rule.name,
            "ruleIndex": rules::iter_rules().position(|rule| rule.name == finding.rule.name),
            "level": finding.severity,
            "message": { "text": escape_message(&format!("{}. Help: {}", finding.format_full_message(), finding.help)) },
            "locations": [build_location(finding)],
            "partialFingerprints": { "skills/v1": format!("{fingerprint}:{occurrence}") },
        });
        if !finding.repeats.is_empty() {
            result["relatedLocations"] = finding.repeats.iter().map(build_location).collect();
        }
        result
    };
    let results: Vec<_> =
        findings.iter().flat_map(Finding::iter_annotations).map(build_result).collect();
    let driver = json!({ "name": "skills", "version": env!("CARGO_PKG_VERSION"), "rules": rules::iter_rules().map(build_rule_descriptor).collect::<Vec<_>>() });
    let mut run = json!({ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints" });
    run["results"] = results.into();
    let mut log =
        json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0" });
    log["runs"] = vec![run].into();
    log
}

/// In a message, brackets would make a link and braces a placeholder.
fn escape_message(text: &str) -> String {
    escape_invisible(text)
        .replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]")
        .replace('{', "{{")
        .replace('}', "}}")
}

fn build_rule_descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": rule.rationale },
        "help": { "text": format!("{}. {}", rule.summary, rule.rationale), "markdown": reference::render_explanation(rule) },
        "defaultConfiguration": { "level": rule.severity, "enabled": !rule.is_pedantic() },
        "properties": { "tags": [rule.category.to_string()] },
    })
}
