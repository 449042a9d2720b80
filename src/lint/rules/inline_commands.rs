//! Inline commands that abort the invocation of their skill.

use std::cell::LazyCell;

use tree_sitter::Node;

use crate::agents::claude::SKILLS_DIRECTORY;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::document::MAX_FINDINGS;
use crate::lint::example::Example;
use crate::lint::finding::group_repeats;
use crate::lint::json_document::{JsonDocument, list_strings};
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::markdown;
use crate::util::shell;
use crate::util::text::{contains_word, format_excerpt};

pub static CHECKS: &[Check] = &[Check {
    rules: &[&INLINE_COMMAND_BLOCKED, &INLINE_COMMAND_FAILS],
    function: CheckFunction::Skill(check_inline_commands),
}];

/// Programs that run code, write files or use the network. Claude Code runs read-only ones unasked.
const RESTRICTED_PROGRAMS: &str = "bash bun cargo chmod cp curl deno gh go make mkdir mv node npm \
    npx perl pip pnpm pytest python python3 rm ruby sh touch uv uvx wget yarn zsh";
const RESTRICTED_GIT_COMMANDS: &str =
    "add checkout clone commit fetch merge pull push rebase reset";
/// Claude Code tolerates status 1 from these.
const SEARCH_PROGRAMS: [&str; 6] = ["grep", "rg", "find", "diff", "test", "["];

static INLINE_COMMAND_BLOCKED: Rule = Rule {
    name: "inline-command-blocked",
    category: Category::InlineCommands,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "An inline command fails the permission check",
    rationale: "Unless the user's own settings allow the command, the skill does not load. `allowed-tools` must cover each program that is not read-only, and only a bare `Bash` covers `case`, `$(…)`, `${x%…}` or a subshell.",
    bad: Example::Body("Open: !`gh pr list`"),
    good: Example::Whole(
        "---\nname: tea\ndescription: Brews tea.\nallowed-tools: Bash(gh pr list *)\n---\nOpen: !`gh pr list`\n",
    ),
    fix: None,
    explains: &[],
};

static INLINE_COMMAND_FAILS: Rule = Rule {
    name: "inline-command-fails",
    category: Category::InlineCommands,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "An inline command discards its error message, but not its exit status",
    rationale: "The redirection shows that the command can fail. When it does, the skill does not load.",
    bad: Example::Body("Notes: !`cat notes.md 2>/dev/null`"),
    good: Example::Body("Notes: !`cat notes.md 2>/dev/null || true`"),
    fix: None,
    explains: &[],
};

fn check_inline_commands(context: &LintContext) {
    let document = &context.skill_document;
    let commands = markdown::find_inline_commands(document.get_body());
    if commands.is_empty()
        || context.skill.get("shell").and_then(|shell| shell.as_str()) == Some("powershell")
    {
        return;
    }
    let Some(mut parser) = shell::create_parser() else { return };
    let patterns = LazyCell::new(|| list_allowed_patterns(context));
    let mut keyed_findings = Vec::new();
    for inline in commands.iter().take(MAX_FINDINGS + 1) {
        let span = document.body_start + inline.span.start..document.body_start + inline.span.end;
        // `inline-shell-in-example` reports these.
        if !inline.is_block && document.outline().find_literal_at(span.start).is_some() {
            continue;
        }
        let Some(tree) = parser.parse(inline.command, None) else { continue };
        let (rule, message, help) = if let Some((cause, help)) =
            find_blocked_part(tree.root_node(), inline.command, &patterns)
        {
            (&INLINE_COMMAND_BLOCKED, format!("{cause}, so the skill fails to load"), help)
        } else if is_unguarded(inline.command) {
            let message = "if this command fails, the skill fails to load".into();
            (&INLINE_COMMAND_FAILS, message, "append `|| true`".into())
        } else {
            continue;
        };
        keyed_findings
            .push((rule.name, document.create_finding(rule, span, message).with_help(help)));
    }
    context.report_all(group_repeats(keyed_findings));
}

/// The command patterns that the skill or its project pre-approves. A bare `Bash` is `*`.
fn list_allowed_patterns(context: &LintContext) -> Vec<String> {
    let mut entries = context.skill.get_tools("allowed-tools");
    let mut ancestors = context.skill.path.ancestors();
    if let Some(project) = ancestors
        .find(|path| path.ends_with(SKILLS_DIRECTORY) || path.ends_with(".claude/commands"))
        && let Some(settings) =
            JsonDocument::read(context.file_system, &project.with_file_name("settings.json"))
    {
        let rules = list_strings(&settings.root["permissions"]["allow"], "");
        entries.extend(rules.into_iter().map(|(_, rule)| rule.to_owned()));
    }
    let parse_pattern = |entry: &String| match entry.strip_prefix("Bash")? {
        "" => Some("*".into()),
        rest => Some(rest.trim_start().strip_prefix('(')?.strip_suffix(')')?.replace('"', "")),
    };
    entries.iter().filter_map(parse_pattern).collect()
}

/// The cause and the help for the first part of `source` that fails the permission check.
fn find_blocked_part(root: Node, source: &str, patterns: &[String]) -> Option<(String, String)> {
    if root.has_error() || patterns.iter().any(|pattern| pattern == "*") {
        return None;
    }
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let text = source.get(node.byte_range())?;
        if let Some(construct) = describe_uncheckable(node, text) {
            let help = "move the logic into a script, and add that script to `allowed-tools`";
            return Some((format!("the permission check rejects {construct}"), help.into()));
        }
        if node.kind() == "command" {
            let name = node.child_by_field_name("name")?;
            let command = source.get(name.start_byte()..node.end_byte())?.replace('"', "");
            if is_restricted(&command)
                && !patterns.iter().any(|pattern| may_match(pattern, &command))
            {
                let prefix = command.split_whitespace().take(2).collect::<Vec<_>>().join(" ");
                return Some((
                    format!("`allowed-tools` does not cover {}", format_excerpt(&command)),
                    format!("add `Bash({prefix} *)` to `allowed-tools`"),
                ));
            }
        }
        let first_index = pending.len();
        pending.extend(node.named_children(&mut node.walk()));
        pending[first_index..].reverse();
    }
    None
}

/// A noun phrase for `node`, if the permission check cannot analyze it.
fn describe_uncheckable(node: Node, text: &str) -> Option<&'static str> {
    match node.kind() {
        "case_statement" => Some("a `case` statement"),
        "subshell" | "compound_statement" => Some("a group of commands in parentheses or braces"),
        // The check resolves some substitutions inside strings and assignments.
        "command_substitution" if node.parent()?.kind() == "command" => {
            Some("`$(…)` as an argument")
        }
        "expansion" if text.contains(['%', '#', ':', '/']) => Some("`${…}` with an operator"),
        _ => None,
    }
}

fn is_restricted(command: &str) -> bool {
    let mut words = command.split_whitespace();
    let program = words.next().unwrap_or_default();
    let argument = words.next().unwrap_or_default();
    if program == "git" {
        return contains_word(RESTRICTED_GIT_COMMANDS, argument);
    }
    let is_script = program.starts_with(['.', '$']) && program.contains('/');
    (is_script || contains_word(RESTRICTED_PROGRAMS, program))
        && !matches!(argument, "-v" | "--version" | "version" | "--help")
}

/// Compares only the text before the first wildcard, so that a doubtful case is not reported.
fn may_match(pattern: &str, command: &str) -> bool {
    match pattern.split_once('*') {
        Some((prefix, _)) => command.starts_with(prefix.trim_end_matches([':', ' '])),
        None => pattern.starts_with(command),
    }
}

/// Whether `command` is one program that hides its errors and has no fallback.
fn is_unguarded(command: &str) -> bool {
    let program = command.split_whitespace().next().unwrap_or_default();
    command.ends_with("2>/dev/null")
        && !command.contains(['|', ';', '\n'])
        && !SEARCH_PROGRAMS.contains(&program)
}
