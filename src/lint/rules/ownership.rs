//! Name prefixes that mark a skill as the user's own, so that template updates preserve it.

use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::example::{Example, Sample};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::name;
use crate::skill::name::{HARNESS_PREFIX, LEGACY_HARNESS_PREFIXES};

pub static CHECKS: &[Check] = &[Check {
    rules: &[&USER_SKILL_IN_TEMPLATE, &OLD_HARNESS_PREFIX],
    function: CheckFunction::Skill(check_prefix),
}];

const CONFIG: (&str, Sample) = ("skills.toml", Sample::Text("templates = [\"template\"]\n"));

static USER_SKILL_IN_TEMPLATE: Rule = Rule {
    name: "user-skill-in-template",
    category: Category::Ownership,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Always,
    summary: "An `hns-*`, `harness-*` or `my-harness-*` skill is in a template directory",
    rationale: "In the MoAI-ADK template, these prefixes mark a user's own skills, which an update never overwrites. A template that contains such a skill breaks that guarantee.",
    bad: Example::Files(&[CONFIG, ("template/hns-tea/SKILL.md", Sample::Skill(""))]),
    good: Example::Files(&[CONFIG, ("template/moai-tea/SKILL.md", Sample::Skill(""))]),
    fix: None,
    explains: &[],
};

static OLD_HARNESS_PREFIX: Rule = Rule {
    name: "old-harness-prefix",
    category: Category::Ownership,
    severity: Severity::Note,
    tier: RuleTier::Default,
    scope: RuleScope::Convention,
    summary: "A project skill has the legacy `harness-` or `my-harness-` prefix",
    rationale: "Both still protect the skill from MoAI-ADK template updates, but the current prefix is `hns-`.",
    bad: Example::Files(&[(".claude/skills/harness-tea/SKILL.md", Sample::Skill(""))]),
    good: Example::Files(&[(".claude/skills/hns-tea/SKILL.md", Sample::Skill(""))]),
    fix: None,
    explains: &[],
};

fn check_prefix(context: &LintContext) {
    let directory = context.skill.get_directory_name();
    let create_finding = |rule, message: String| match context.get_pair("name") {
        Some(pair) => context.create_value_finding(rule, pair, message),
        None => context.create_file_finding(rule, message),
    };
    let is_in_template =
        context.settings.templates.iter().any(|template| context.skill.path.starts_with(template));
    if is_in_template && name::is_harness(&directory) {
        let message = format!(
            "`{directory}` has the prefix of a user's own skill, but is in a template directory"
        );
        let help =
            "move the skill out of the template, or use the `moai-` prefix of template skills";
        context.report(create_finding(&USER_SKILL_IN_TEMPLATE, message).with_help(help));
    } else if context.location.skills_directory.is_some()
        && let Some(suffix) =
            LEGACY_HARNESS_PREFIXES.iter().find_map(|prefix| directory.strip_prefix(prefix))
    {
        let finding =
            create_finding(&OLD_HARNESS_PREFIX, format!("`{directory}` has a legacy prefix"));
        context
            .report(finding.with_help(format!("rename the skill to `{HARNESS_PREFIX}{suffix}`")));
    }
}
