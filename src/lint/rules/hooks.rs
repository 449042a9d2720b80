//! The structure of the `hooks` field.

use crate::agents::claude::fields::{HOOK_EVENTS, HOOK_TYPES};
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::example::Example;
use crate::lint::finding::Finding;
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::yaml::{Node, Pair};
use crate::util::text;

pub static CHECKS: &[Check] =
    &[Check { rules: &[&HOOK_SHAPE], function: CheckFunction::Skill(check_hooks) }];

const STRUCTURE_HELP: &str = "write `Event: [{matcher: …, hooks: [{type: command, command: …}]}]`";

static HOOK_SHAPE: Rule = Rule {
    name: "hook-shape",
    category: Category::Hooks,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "`hooks` does not have the structure that Claude Code expects",
    rationale: "A malformed hook never runs, and a malformed `PreToolUse` entry also disables the skill's `allowed-tools`.",
    bad: Example::Fields("hooks:\n  Stop:\n    - command: make clean"),
    good: Example::Fields(
        "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: make clean",
    ),
    fix: None,
    explains: &[],
};

fn check_hooks(context: &LintContext) {
    let events = context.skill.get("hooks").map_or(&[][..], Node::as_pairs);
    context.report_all(events.iter().flat_map(|event| find_event_errors(context, event)));
}

fn find_event_errors(context: &LintContext, event: &Pair) -> Vec<Finding> {
    let name = &event.key;
    if HOOK_EVENTS.split_whitespace().all(|known| known != name) {
        let finding = context.create_key_finding(
            &HOOK_SHAPE,
            event,
            format!("`{name}` is not a hook event, so its hooks never run"),
        );
        // The list grows between releases, so only a misspelling is certainly an error.
        let normalized_name = name.replace(['-', '_'], "");
        return vec![match text::find_closest(&normalized_name, HOOK_EVENTS.split_whitespace()) {
            Some(known) => finding.with_help(format!("did you mean `{known}`?")),
            None => finding
                .with_severity(Severity::Warning)
                .with_help("use an event such as `PreToolUse`, `PostToolUse` or `Stop`"),
        }];
    }
    let problems = if event.value.is_list() {
        event.value.as_items().iter().flat_map(find_entry_errors).collect()
    } else {
        vec![(&event.value, format!("is {}, not a list", event.value.get_type_name()))]
    };
    let effect = if name == "PreToolUse" && context.get_pair("allowed-tools").is_some() {
        ", and `allowed-tools` is also disabled"
    } else {
        ""
    };
    let create_finding = |(node, problem): (&Node, String)| {
        let span = if node.span.is_empty() { &event.key_span } else { &node.span };
        let message = format!("this `{name}` hook {problem}, so it never runs{effect}");
        context.create_finding(&HOOK_SHAPE, span.clone(), message).with_help(STRUCTURE_HELP)
    };
    problems.into_iter().map(create_finding).collect()
}

fn find_entry_errors(entry: &Node) -> Vec<(&Node, String)> {
    if let Some(matcher) = entry.get("matcher").filter(|matcher| matcher.as_str().is_none()) {
        return vec![(matcher, "has a `matcher` that is not a string".into())];
    }
    match entry.get("hooks").filter(|hooks| hooks.is_list()) {
        Some(hooks) => hooks.as_items().iter().filter_map(find_handler_error).collect(),
        None => vec![(entry, "has no `hooks` list".into())],
    }
}

fn find_handler_error(handler: &Node) -> Option<(&Node, String)> {
    let Some(kind) = handler.get("type").and_then(Node::as_str) else {
        return Some((handler, "has no `type`".into()));
    };
    let Some((_, required_key)) = HOOK_TYPES.into_iter().find(|(name, _)| *name == kind) else {
        return Some((handler, format!("has the unknown type `{kind}`")));
    };
    if handler.get(required_key).and_then(Node::as_str).is_some() {
        return None;
    }
    Some((handler, format!("has no `{required_key}`")))
}
