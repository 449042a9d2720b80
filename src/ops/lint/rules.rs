//! The JSON document of `rules`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::lint::formats::reference::render_example;
use crate::lint::{Applicability, Rule, Severity};

#[derive(Serialize, JsonSchema)]
pub struct RulesReport {
    /// Ordered by category.
    rules: Vec<RuleDescription>,
}

#[derive(Serialize, JsonSchema)]
struct RuleDescription {
    /// The id in configs and suppression comments.
    name: &'static str,
    /// The title of the rule's category.
    #[serde(rename = "topic")]
    category: String,
    /// The default severity.
    severity: Severity,
    /// Whether the rule is disabled by default.
    pedantic: bool,
    /// The applicability of the safest fix that the rule can offer.
    fix: Option<Applicability>,
    /// What the rule reports.
    summary: &'static str,
    /// The consequence of the problem.
    #[serde(rename = "why")]
    rationale: &'static str,
    /// An example that the rule reports.
    bad: String,
    /// An example that no rule reports.
    good: String,
}

impl RulesReport {
    pub fn new(rules: impl IntoIterator<Item = &'static Rule>) -> Self {
        let describe_rule = |rule: &Rule| RuleDescription {
            name: rule.name,
            category: rule.category.to_string(),
            severity: rule.severity,
            pedantic: rule.is_pedantic(),
            fix: rule.fix,
            summary: rule.summary,
            rationale: rule.rationale,
            bad: render_example(&rule.bad),
            good: render_example(&rule.good),
        };
        Self { rules: rules.into_iter().map(describe_rule).collect() }
    }
}
