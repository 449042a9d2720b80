//! Counts the findings of a run by rule.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::lint::{Finding, Severity};

#[derive(Serialize, JsonSchema)]
pub struct RuleStatistics {
    /// The id of the rule.
    pub rule: &'static str,
    /// The highest severity of its findings.
    pub severity: Severity,
    /// The number of findings.
    pub count: usize,
    /// The number of locations of those findings.
    pub locations: usize,
    /// The number of findings that have a fix.
    pub fixable: usize,
}

/// One entry for each rule with a finding, the most frequent first.
pub fn compute_statistics(findings: &[Finding]) -> Vec<RuleStatistics> {
    let mut statistics_by_rule = BTreeMap::new();
    for finding in findings {
        let Finding { rule, severity, .. } = *finding;
        let entry = statistics_by_rule.entry(rule.name).or_insert(RuleStatistics {
            rule: rule.name,
            severity,
            count: 0,
            locations: 0,
            fixable: 0,
        });
        entry.severity = entry.severity.max(severity);
        entry.count += 1;
        entry.locations += finding.iter_locations().count();
        entry.fixable += usize::from(finding.iter_group().any(|member| member.fix.is_some()));
    }
    let mut statistics: Vec<_> = statistics_by_rule.into_values().collect();
    statistics.sort_by_key(|entry| Reverse((entry.count, entry.locations)));
    statistics
}
