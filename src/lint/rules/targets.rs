//! Compares the findings with how each target loads the skill.
//!
//! With targets selected, the errors are exactly their load issues. A finding that explains an issue
//! becomes that error, and keeps its location and its fix.

use std::mem::discriminant;

use rustc_hash::{FxHashMap, FxHashSet};

use super::placement::find_placement_issue;
use crate::agents;
use crate::agents::{CLAUDE_CODE, LoadImpact, LoadIssue, LoadIssueKind, Target, TargetId};
use crate::catalog::{Catalog, CatalogOptions, Note, Reason};
use crate::config::Environment;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::example::{Example, Sample};
use crate::lint::finding::Finding;
use crate::lint::fix::{Applicability, FixAction};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::lint::workspace::SkillSummary;
use crate::util::paths;

pub static CHECKS: &[Check] = &[Check {
    rules: &[&TARGET_REFUSES, &TARGET_MISREADS, &TARGET_IGNORES, &TARGET_SHADOWS],
    function: CheckFunction::BuiltIn,
}];

static TARGET_REFUSES: Rule = Rule {
    name: "target-refuses",
    category: Category::Targets,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A target rejects the skill for a reason that no other rule reports",
    rationale: "Each target has its own requirements, and most skip a skill silently. Select targets with `--target`, or `targets` in `skills.toml`.",
    bad: Example::Files(&[
        ("skills.toml", Sample::Text("targets = [\"claude-ai\"]\n")),
        ("claude-tea/SKILL.md", Sample::Skill("")),
    ]),
    good: Example::Files(&[
        ("skills.toml", Sample::Text("targets = [\"claude-ai\"]\n")),
        ("tea/SKILL.md", Sample::Skill("")),
    ]),
    fix: None,
    explains: &[],
};

static TARGET_MISREADS: Rule = Rule {
    name: "target-misreads",
    category: Category::Targets,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A target parses the skill incorrectly for a reason that no other rule reports",
    rationale: "The skill is listed, but the model sees the wrong text.",
    bad: Example::Files(&[
        ("skills.toml", Sample::Text("targets = [\"gemini\"]\n")),
        ("tea/SKILL.md", Sample::Text("---\nname: 1\ndescription: >\n  Brews tea.\n---\n")),
    ]),
    good: Example::Fields(""),
    fix: None,
    explains: &[],
};

static TARGET_IGNORES: Rule = Rule {
    name: "target-ignores",
    category: Category::Targets,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A target loads the skill but ignores a field that restricts it",
    rationale: "`disable-model-invocation` reserves a skill with side effects for manual invocation. Several agents ignore the field, and let the model invoke the skill.",
    bad: Example::Files(&[
        ("skills.toml", Sample::Text("targets = [\"gemini\"]\n")),
        (
            "tea/SKILL.md",
            Sample::Text(
                "---\nname: tea\ndescription: Brews tea.\ndisable-model-invocation: true\n---\n",
            ),
        ),
    ]),
    good: Example::Files(&[
        ("skills.toml", Sample::Text("targets = [\"gemini\"]\n")),
        ("tea/SKILL.md", Sample::Skill("")),
    ]),
    fix: None,
    explains: &[],
};

static TARGET_SHADOWS: Rule = Rule {
    name: "target-shadows",
    category: Category::Targets,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A target does not load the skill here, because of another skill or a setting",
    rationale: "The file is valid, but the agent keeps one skill for each name. `skills list` shows the same status.",
    bad: Example::Files(&[
        ("skills.toml", Sample::Text("targets = [\"gemini\"]\n")),
        (".agents/skills/tea/SKILL.md", Sample::Skill("Boil.")),
        (".gemini/skills/tea/SKILL.md", Sample::Skill("Steep.")),
    ]),
    good: Example::Files(&[
        ("skills.toml", Sample::Text("targets = [\"gemini\"]\n")),
        (".agents/skills/tea/SKILL.md", Sample::Skill("Boil.")),
    ]),
    fix: None,
    explains: &[],
};

/// Returns the most severe load issue for each selected target.
pub fn check_targets(context: &LintContext, findings: &mut Vec<Finding>) -> Vec<Option<LoadIssue>> {
    let target_ids = &context.settings.targets;
    if target_ids.is_empty() || context.location.is_command {
        attach_issues(
            context,
            CLAUDE_CODE,
            &CLAUDE_CODE.load_skill(context.skill).issues,
            findings,
        );
        if !target_ids.is_empty() && !target_ids.contains(&TargetId::ClaudeCode) {
            findings.clear();
        }
        return Vec::new();
    }
    let mut worst_issues = Vec::new();
    for &target_id in target_ids {
        let target = agents::get_target(target_id);
        let mut issues = target.load_skill(context.skill).issues;
        issues.extend(target.check_files(context.files));
        issues.extend(find_placement_issue(context, target));
        attach_issues(context, target, &issues, findings);
        worst_issues.push(issues.into_iter().min_by_key(|issue| issue.impact));
    }
    restrict_to_targets(target_ids, findings);
    worst_issues
}

/// Removes or demotes the findings that explain no load issue of `target_ids`.
pub fn restrict_to_targets(target_ids: &[TargetId], findings: &mut Vec<Finding>) {
    if target_ids.is_empty() {
        return;
    }
    findings.retain_mut(|finding| {
        if !finding.effects.is_empty() || finding.rule.category == Category::Targets {
            return true;
        }
        match finding.rule.scope {
            RuleScope::AllTargets => {
                finding.severity = finding.severity.min(Severity::Warning);
                true
            }
            RuleScope::ClaudeCode => target_ids.contains(&TargetId::ClaudeCode),
            RuleScope::Convention => false,
            RuleScope::Always => true,
        }
    });
}

/// Adds each of `issues` to the finding that explains it, or else as a new finding.
fn attach_issues(
    context: &LintContext,
    target: &dyn Target,
    issues: &[LoadIssue],
    findings: &mut Vec<Finding>,
) {
    if issues.is_empty() {
        return;
    }
    for (issue, cause_index) in issues.iter().zip(find_causes(issues, findings)) {
        if let Some(index) = cause_index {
            findings[index].severity = Severity::Error;
            findings[index].effects.push(issue.format_effect(target.display_name()));
        } else {
            findings.push(create_issue_finding(context, target, issue));
        }
    }
}

/// For each of `issues`, the index of the first finding that explains it, preferring one for its key.
fn find_causes(issues: &[LoadIssue], findings: &[Finding]) -> Vec<Option<usize>> {
    let mut first_by_kind = FxHashMap::default();
    let mut first_by_kind_and_key = FxHashMap::default();
    for (index, finding) in findings.iter().enumerate() {
        for kind in finding.rule.explains.iter().map(discriminant) {
            first_by_kind.entry(kind).or_insert(index);
            first_by_kind_and_key.entry((kind, finding.key.as_deref())).or_insert(index);
        }
    }
    let mut causes = Vec::new();
    for issue in issues {
        let kind = discriminant(&issue.kind);
        let fallback = match issue.key {
            Some(_) => first_by_kind_and_key.get(&(kind, None)),
            None => first_by_kind.get(&kind),
        };
        let cause = first_by_kind_and_key.get(&(kind, issue.key.as_deref())).or(fallback).copied();
        causes.push(if issue.impact == LoadImpact::FieldIgnored { None } else { cause });
    }
    causes
}

fn create_issue_finding(context: &LintContext, target: &dyn Target, issue: &LoadIssue) -> Finding {
    let target_id = target.id();
    let (rule, help) = match issue.impact {
        LoadImpact::Rejected if issue.kind == LoadIssueKind::UnknownKey => (
            &TARGET_REFUSES,
            format!(
                "move the key under `metadata`; an export for `{target_id}` does this in the archive"
            ),
        ),
        LoadImpact::Rejected => {
            (&TARGET_REFUSES, format!("fix this, or do not use the skill with `{target_id}`"))
        }
        LoadImpact::Misparsed => {
            (&TARGET_MISREADS, "put the value in double quotes, on one line".into())
        }
        LoadImpact::FieldIgnored => (
            &TARGET_IGNORES,
            "state in the description that the skill runs only on explicit request".into(),
        ),
    };
    let message = issue.format_message(target.display_name());
    let finding = match issue.key.as_deref().and_then(|key| context.get_pair(key)) {
        Some(pair) => context.create_key_finding(rule, pair, message),
        None => context.create_file_finding(rule, message),
    };
    if issue.impact == LoadImpact::FieldIgnored && target_id == "codex" {
        return add_codex_policy_fix(context, finding);
    }
    finding.with_help(help)
}

/// Codex reads its equivalent of `disable-model-invocation` from a separate file.
fn add_codex_policy_fix(context: &LintContext, finding: Finding) -> Finding {
    const POLICY_FILE: &str = "agents/openai.yaml";
    let finding = finding
        .with_help(format!("set `policy.allow_implicit_invocation: false` in `{POLICY_FILE}`"));
    let path = context.get_file_path(POLICY_FILE);
    if context.file_system.has_entry(&path) || context.file_system.is_file(paths::get_parent(&path))
    {
        return finding;
    }
    let action =
        FixAction::CreateFile { path, text: "policy:\n  allow_implicit_invocation: false\n" };
    finding.with_fix(format!("Create `{POLICY_FILE}`"), Applicability::Safe, action)
}

/// Reports the skills of `summaries` that a target does not load because of another skill's name.
pub fn find_shadowed_skills(
    environment: &Environment,
    target_ids: &[TargetId],
    summaries: &[SkillSummary],
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let agents = agents::iter_agents()
        .filter(|agent| TargetId::from_agent(agent).is_some_and(|id| target_ids.contains(&id)));
    for agent in agents {
        let selected_files: FxHashSet<_> = summaries.iter().map(|skill| &*skill.file).collect();
        for entry in Catalog::load(environment, agent, &CatalogOptions::default()).entries {
            let Some(file) = entry.get_path().filter(|file| selected_files.contains(file)) else {
                continue;
            };
            for Note { reason, .. } in entry.notes() {
                let help = match reason {
                    Reason::Shadowed { .. } | Reason::NameRace { .. } => {
                        "rename or remove one of the skills"
                    }
                    Reason::BlockedDirectory { .. } => "correct the setting or the manifest",
                    _ => continue,
                };
                let verb = if entry.status.is_excluded() { "does" } else { "may" };
                let message =
                    format!("{} {verb} not load this skill: {reason}", agent.display_name());
                findings.push(Finding::for_file(&TARGET_SHADOWS, file, message).with_help(help));
            }
        }
    }
    findings
}
