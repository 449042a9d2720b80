//! The record of a rule, which feeds `skills rules`, the reference page, SARIF and the tests.

use super::example::Example;
use super::fix::Applicability;
use super::severity::Severity;
use crate::agents::LoadIssueKind;

#[derive(Debug)]
pub struct Rule {
    /// The id in configs, suppression comments and baselines.
    pub name: &'static str,
    pub category: Category,
    /// The default severity.
    pub severity: Severity,
    pub tier: RuleTier,
    pub(super) scope: RuleScope,
    /// What the rule reports, in one line.
    pub summary: &'static str,
    /// The consequence of the problem.
    pub rationale: &'static str,
    pub bad: Example,
    pub good: Example,
    /// The applicability of the safest fix that the rule can offer.
    pub fix: Option<Applicability>,
    /// The kinds of load issue for which a finding of this rule is the cause.
    pub(super) explains: &'static [LoadIssueKind],
}

/// In the order of the reference page. Each has one file in `rules/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Category {
    #[strum(to_string = "Frontmatter syntax")]
    Syntax,
    Truncation,
    #[strum(to_string = "Name and description")]
    Identity,
    Keys,
    Values,
    Hooks,
    Tools,
    Placement,
    #[strum(to_string = "Files and sizes")]
    Files,
    Links,
    Scripts,
    Portability,
    References,
    Markdown,
    Body,
    #[strum(to_string = "Inline commands")]
    InlineCommands,
    Safety,
    Ownership,
    Project,
    Manifests,
    Marketplaces,
    Plugins,
    Targets,
    Suppressions,
    Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleTier {
    /// Enabled unless the user disables it.
    Default,
    /// Disabled unless the user enables it, by name or with `pedantic`.
    Pedantic,
}

/// How a rule applies when targets are selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RuleScope {
    /// To every target, but as an error only if a target fails to load the skill as written.
    AllTargets,
    ClaudeCode,
    /// Only if a target fails to load the skill as written.
    Convention,
    /// At its own severity, whatever the targets.
    Always,
}

impl Rule {
    pub fn is_safety_rule(&self) -> bool {
        self.category == Category::Safety
    }

    pub fn is_pedantic(&self) -> bool {
        self.tier == RuleTier::Pedantic
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
