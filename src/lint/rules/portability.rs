//! Paths that resolve only on one machine, in one install location, or in another agent.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::links::is_read_by_model;
use crate::agents::is_agent_directory_name;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::document::{Document, MAX_FINDINGS};
use crate::lint::example::{Example, Sample};
use crate::lint::finding::{Finding, group_repeats};
use crate::lint::fix::{Applicability, FixAction};
use crate::lint::mention::{Mention, is_example, iter_mentions};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::capabilities::is_script;
use crate::util::text::{self, Span};

pub static CHECKS: &[Check] = &[
    Check { rules: &[&MACHINE_PATH], function: CheckFunction::Document(check_home_paths) },
    Check { rules: &[&INSTALL_PATH], function: CheckFunction::Skill(check_install_paths) },
    Check { rules: &[&LITERAL_VARIABLE], function: CheckFunction::Skill(check_variables) },
];

const SKILL_DIRECTORY: &str = "${CLAUDE_SKILL_DIR}";
/// Account names of examples, containers and CI runners.
const GENERIC_ACCOUNTS: &str = "admin administrator agent alice ann app bob claude coder default \
    demo deploy dev developer docker example foo git guest jane janedoe jdoe jenkins joe john \
    johndoe jovyan linuxbrew me node nonroot oai pi public root runner runneradmin sandbox shared \
    sample site someone test ubuntu victim vscode www x xxx";

static HOME_PREFIXES: LazyLock<Option<AhoCorasick>> =
    LazyLock::new(|| text::build_multi_matcher(["/Users/", "/home/", ":\\Users\\"]));
static VARIABLE_PARTS: LazyLock<Option<AhoCorasick>> =
    LazyLock::new(|| text::build_multi_matcher(["SKILL_", "PLUGIN_", "{baseDir}", "${ARGUMENTS}"]));

const SCRIPT: (&str, Sample) = ("tea/scripts/pour.sh", Sample::Executable("#!/bin/sh\n"));
const PORTABLE_EXAMPLE: Example = Example::Files(&[
    ("tea/SKILL.md", Sample::Skill("Run `${CLAUDE_SKILL_DIR}/scripts/pour.sh`.")),
    SCRIPT,
]);

static MACHINE_PATH: Rule = Rule {
    name: "machine-path",
    category: Category::Portability,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A path is in one person's home directory",
    rationale: "The path does not exist on any other machine. Placeholder and container accounts, such as `alice` and `runner`, are not reported.",
    bad: Example::Body("Read `/Users/mkowalski/notes/tea.md`."),
    good: Example::Body("Read `~/notes/tea.md`."),
    fix: None,
    explains: &[],
};

static INSTALL_PATH: Rule = Rule {
    name: "install-path",
    category: Category::Portability,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::AllTargets,
    summary: "A skill names its own script through one agent's skills directory",
    rationale: "The path does not exist when the skill is installed as a plugin, in the other scope, or for another agent.",
    bad: Example::Files(&[
        ("tea/SKILL.md", Sample::Skill("Run `~/.claude/skills/tea/scripts/pour.sh`.")),
        SCRIPT,
    ]),
    good: PORTABLE_EXAMPLE,
    fix: Some(Applicability::Unsafe),
    explains: &[],
};

static LITERAL_VARIABLE: Rule = Rule {
    name: "literal-variable",
    category: Category::Portability,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A variable such as `$CLAUDE_SKILL_DIR` or `{baseDir}` is not substituted",
    rationale: "Claude Code substitutes only the exact text `${CLAUDE_SKILL_DIR}`, and not in a hook or a command file. It sets no such environment variable, so a shell expands the name to nothing.",
    bad: Example::Files(&[
        ("tea/SKILL.md", Sample::Skill("Run `${CLAUDE_SKILL_ROOT}/scripts/pour.sh`.")),
        SCRIPT,
    ]),
    good: PORTABLE_EXAMPLE,
    fix: Some(Applicability::Unsafe),
    explains: &[],
};

fn check_home_paths(context: &LintContext, document: &Document) {
    let Some(matcher) = &*HOME_PREFIXES else { return };
    let is_instructions = document.is_markdown() || is_script(document.relative_path);
    // The author's own machine is the only one on which a personal skill runs.
    let is_personal = context.location.root.is_none()
        && context.location.is_on_disk
        && context.location.skills_directory.is_some();
    if !is_instructions || is_personal {
        return;
    }
    let keyed_findings = matcher.find_iter(document.text).filter_map(|prefix| {
        let span = find_home_directory(document.text, prefix.range())?;
        // A script's comments are examples, and a service account's home is a location to probe.
        let is_script_example = !document.is_markdown()
            && (document.text[span.clone()].starts_with("/home/")
                || document.get_line(span.start).text.trim_start().starts_with(['#', '/', '*']));
        if is_script_example
            || is_example(document, span.start)
            || !is_read_by_model(context, document)
        {
            return None;
        }
        let home = &document.text[span.clone()];
        let message = format!("`{home}` exists only on one person's machine");
        let finding = document.create_finding(&MACHINE_PATH, span, message);
        Some((home, finding.with_help("use `~`, or a path relative to the skill or the project")))
    });
    context.report_all(group_repeats(keyed_findings.take(MAX_FINDINGS + 1)));
}

/// The home directory that starts with `prefix`, unless it is part of a URL or is a placeholder.
fn find_home_directory(source: &str, prefix: Span) -> Option<Span> {
    let is_windows = source[prefix.start..].starts_with(':');
    let start = source.floor_char_boundary(prefix.start.saturating_sub(usize::from(is_windows)));
    let starts_path = source[..start]
        .chars()
        .next_back()
        .is_none_or(|character| character.is_whitespace() || "`\"'(=@".contains(character));
    let rest = &source[prefix.end..];
    let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))?;
    let account = rest[..length].to_lowercase();
    let is_generic = text::contains_word(GENERIC_ACCOUNTS, &account)
        || ["user", "name", "you", "my", ".."].iter().any(|part| account.contains(part));
    let is_directory = rest[length..].starts_with(['/', '\\']);
    (starts_path && is_directory && length > 1 && !is_generic).then_some(start..prefix.end + length)
}

fn check_install_paths(context: &LintContext) {
    let document = &context.skill_document;
    let infix = format!("/skills/{}/", context.skill.get_directory_name());
    if !document.text.contains(&infix) {
        return;
    }
    let mut findings = Vec::new();
    let mut replacements = Vec::new();
    for Mention { span, .. } in iter_mentions(document.text).take(MAX_FINDINGS) {
        let Some((prefix, path)) = document.text[span.clone()].split_once(&infix) else { continue };
        let agent_directory = prefix.rsplit('/').next().unwrap_or(prefix);
        let is_installed_there = context
            .location
            .skills_directory
            .as_ref()
            .is_some_and(|directory| directory.ends_with(format!("{agent_directory}/skills")));
        let line = document.get_line(span.start).text;
        // Settings cannot use a variable, and a line with several locations is a search.
        if span.start < document.body_start
            || !is_agent_directory_name(agent_directory)
            || is_installed_there
            || !is_script(path)
            || line.matches(&infix).count() > 1
            || line.contains("\"command\"") && context.files.get(path).is_some()
        {
            continue;
        }
        let directory_span = span.start..span.end - path.len() - 1;
        let directory = &document.text[directory_span.clone()];
        let (message, help) = if context.files.get(path).is_some() {
            replacements.push((directory_span, SKILL_DIRECTORY.into()));
            (
                format!("`{directory}` exists only if the skill is installed in that location"),
                format!("write `{SKILL_DIRECTORY}/{path}`, or a path relative to the skill"),
            )
        } else {
            (
                format!("`{path}` is not in the skill, so it is not in `{directory}` either"),
                "add the file, or correct the path".into(),
            )
        };
        findings.push(((), document.create_finding(&INSTALL_PATH, span, message).with_help(help)));
    }
    context.report_all(group_with_fix(findings, SKILL_DIRECTORY, replacements));
}

/// One finding for all of `findings`, whose fix applies `replacements` if there are any.
fn group_with_fix(
    findings: Vec<((), Finding)>,
    replacement: &str,
    replacements: Vec<(Span, String)>,
) -> Option<Finding> {
    let finding = group_repeats(findings).pop()?;
    if replacements.is_empty() {
        return Some(finding);
    }
    let title = format!("Replace with `{replacement}`");
    Some(finding.with_fix(title, Applicability::Unsafe, FixAction::Splice(replacements)))
}

fn check_variables(context: &LintContext) {
    let document = &context.skill_document;
    let Some(matcher) = &*VARIABLE_PARTS else { return };
    let mut spans_by_variable = Vec::<((&str, bool), Vec<Span>)>::new();
    for part in matcher.find_iter(document.text).take(MAX_FINDINGS) {
        let Some(span) = find_variable(document.text, part.range()) else { continue };
        let key = (&document.text[span.clone()], span.start < document.body_start);
        if key.1
            && context.get_pair("hooks").is_none_or(|pair| !pair.value.span.contains(&span.start))
            || suggest_variable(context, key.0, key.1).is_none()
        {
            continue;
        }
        match spans_by_variable.iter_mut().find(|(other, _)| *other == key) {
            Some((_, spans)) => spans.push(span),
            None => spans_by_variable.push((key, vec![span])),
        }
    }
    for ((variable, is_in_hook), spans) in spans_by_variable {
        let Some(replacement) = suggest_variable(context, variable, is_in_hook) else { continue };
        if is_defined(document.text, variable) {
            continue;
        }
        let location = if is_in_hook { " in a hook" } else { "" };
        let display_variable = variable.trim_end_matches(':');
        let suffix = if variable.ends_with(':') { ":-…}" } else { "" };
        let message =
            format!("Claude Code does not substitute `{display_variable}{suffix}`{location}");
        let create_finding = |span: &Span| {
            let finding = document.create_finding(&LITERAL_VARIABLE, span.clone(), &message);
            ((), finding.with_help(format!("use `{replacement}`")))
        };
        let is_equivalent = suffix.is_empty()
            && !context.location.is_command
            && !(is_in_hook && context.location.plugin.is_some());
        let fixed_spans = spans.iter().filter(|_| is_equivalent);
        let replacements = fixed_spans.map(|span| (span.clone(), replacement.into())).collect();
        let findings = spans.iter().map(create_finding).collect();
        context.report_all(group_with_fix(findings, replacement, replacements));
    }
}

/// The variable around `part`: `$NAME`, `${NAME}`, `{NAME}`, or the `${NAME:` of a default value.
fn find_variable(source: &str, part: Span) -> Option<Span> {
    const MAX_NAME_BYTES: usize = 32;
    if source[part.clone()].ends_with('}') {
        return Some(part.start - usize::from(source[..part.start].ends_with('$'))..part.end);
    }
    let is_name_byte = |byte: &&u8| byte.is_ascii_uppercase() || **byte == b'_';
    let (before, after) = source.as_bytes().split_at(part.start);
    let start =
        part.start - before.iter().rev().take(MAX_NAME_BYTES).take_while(is_name_byte).count();
    let end = part.start + after.iter().take(MAX_NAME_BYTES).take_while(is_name_byte).count();
    let (before, after) = (&source[..start], &source[end..]);
    if before.ends_with("${") && after.starts_with(['}', ':']) {
        return Some(start - 2..end + 1);
    }
    (before.ends_with('$') && after.starts_with('/')).then(|| start - 1..end)
}

fn get_variable_name(variable: &str) -> &str {
    variable.trim_matches(['$', '{', '}', ':'])
}

/// What to write instead of `variable`; `None` if it is substituted, or is not meant to be.
fn suggest_variable(
    context: &LintContext,
    variable: &str,
    is_in_hook: bool,
) -> Option<&'static str> {
    const PLUGIN_ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
    let location = context.location;
    match get_variable_name(variable) {
        "ARGUMENTS" if !is_in_hook => Some("$ARGUMENTS"),
        "CLAUDE_SKILL_DIR" | "CLAUDE_SKILL_ROOT" | "CLAUDE_SKILL_PATH" | "SKILL_DIR"
        | "SKILL_ROOT" | "SKILL_PATH" | "baseDir" => {
            if is_in_hook {
                // In the hook of a skill outside a plugin, this is the skill's directory.
                Some(PLUGIN_ROOT)
            } else if location.is_command {
                location.plugin.is_none().then_some("${CLAUDE_PROJECT_DIR}")
            } else {
                (variable != SKILL_DIRECTORY).then_some(SKILL_DIRECTORY)
            }
        }
        "CLAUDE_PLUGIN_DIR" | "CLAUDE_PLUGIN_PATH" if location.plugin.is_some() => {
            Some(PLUGIN_ROOT)
        }
        _ => None,
    }
}

/// Whether `source` assigns `variable`, explains it to the model, or is written for an agent that has it.
fn is_defined(source: &str, variable: &str) -> bool {
    let name = get_variable_name(variable);
    if name == "baseDir" && ["openclaw", "clawdbot"].iter().any(|agent| source.contains(agent)) {
        return true;
    }
    // A default value shows that the author takes it for an environment variable.
    if variable.starts_with("${CLAUDE_") && variable.ends_with(':') {
        return false;
    }
    let explanations = [format!("`{name}`"), format!("`{variable}`"), format!("`${name}`")];
    source.contains(&format!("{name}=")) || explanations.iter().any(|text| source.contains(text))
}
