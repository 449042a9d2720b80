//! Problems with the suppression comments themselves.

use crate::lint::check::{Check, CheckFunction};
use crate::lint::example::Example;
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;

pub static CHECKS: &[Check] =
    &[Check { rules: &[&UNUSED_SUPPRESSION], function: CheckFunction::BuiltIn }];

pub const MARKER: &str = "skills: ignore";

pub static UNUSED_SUPPRESSION: Rule = Rule {
    name: "unused-suppression",
    category: Category::Suppressions,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A `skills: ignore` comment suppresses no finding",
    rationale: "The problem is fixed or the rule name is wrong, and the comment could hide a future finding.",
    bad: Example::Body("<!-- skills: ignore[broken-link] -->\nBoil water."),
    good: Example::Body(
        "<!-- skills: ignore[broken-link] -->\nRead [the report](out/report.md) once it is made.",
    ),
    fix: None,
    explains: &[],
};

/// Whether a YAML `comment`, which starts with `#`, is a suppression.
pub(super) fn is_suppression(comment: &str) -> bool {
    comment.trim_start_matches(['#', ' ']).starts_with(MARKER)
}
