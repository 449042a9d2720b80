//! The style of `allowed-tools` and `disallowed-tools`, and what each entry grants.

use std::cell::{Cell, OnceCell};

use rustc_hash::FxHashSet;

use crate::agents::claude::fields::{RETIRED_TOOLS, TOOLS};
use crate::agents::claude::split_tools;
use crate::agents::{LoadIssueKind, TargetId};
use crate::config::ToolsStyle;
use crate::lint::check::{Check, CheckFunction};
use crate::lint::context::LintContext;
use crate::lint::example::Example;
use crate::lint::finding::Finding;
use crate::lint::fix::Applicability;
use crate::lint::rule::{Category, Rule, RuleScope, RuleTier};
use crate::lint::severity::Severity;
use crate::skill::recover::SyntaxError;
use crate::skill::tools::get_tool_name;
use crate::skill::yaml::Pair;
use crate::skill::{name, scaffold, tools};
use crate::util::text;

pub static CHECKS: &[Check] = &[Check {
    rules: &[
        &ALLOWED_TOOLS_STYLE,
        &TOOL_GRANTS_ALL,
        &TOOL_GRANTS_NOTHING,
        &TOOL_PARENTHESES,
        &TOOL_UNKNOWN,
        &TOOL_MCP_NAME,
    ],
    function: CheckFunction::Skill(check_tool_lists),
}];

static ALLOWED_TOOLS_STYLE: Rule = Rule {
    name: "allowed-tools-style",
    category: Category::Tools,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::Always,
    summary: "`allowed-tools` is not written in the project's style",
    rationale: "Under `.claude/`, and for `hns-*` and `moai-*` skills, the convention is one comma-separated string. Claude Code also reads lists and spaces, but some other parsers do not. Elsewhere the specification's spaces are valid too, and a run gets one note. `allowed-tools-style` in `skills.toml`, or `--target`, changes the style.",
    bad: Example::Fields("allowed-tools: [Grep, \"Bash(make tea *)\"]"),
    good: Example::Fields("allowed-tools: Grep, Bash(make tea *)"),
    fix: Some(Applicability::Safe),
    explains: &[LoadIssueKind::Field],
};

static TOOL_GRANTS_ALL: Rule = Rule {
    name: "tool-grants-all",
    category: Category::Tools,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A space before the parenthesis grants the whole tool",
    rationale: "Claude Code splits `Bash (git *)` at the space, and pre-approves every Bash command.",
    bad: Example::Fields("allowed-tools: Bash (git *)"),
    good: Example::Fields("allowed-tools: Bash(git *)"),
    fix: Some(Applicability::Safe),
    explains: &[],
};

static TOOL_GRANTS_NOTHING: Rule = Rule {
    name: "tool-grants-nothing",
    category: Category::Tools,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A tool entry is accepted but matches no tool",
    rationale: "Tool names are case-sensitive, `*` is not a wildcard for them, and only commas and spaces separate entries. The user is prompted anyway, or a denial has no effect.",
    bad: Example::Fields("allowed-tools: bash"),
    good: Example::Fields("allowed-tools: Bash(make:*)"),
    fix: Some(Applicability::Unsafe),
    explains: &[],
};

static TOOL_PARENTHESES: Rule = Rule {
    name: "tool-parentheses",
    category: Category::Tools,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A tool entry has unbalanced or nested parentheses",
    rationale: "Claude Code ends a pattern at the first `)`, and extends an unclosed pattern to the end of the list.",
    bad: Example::Fields("allowed-tools: Bash(git add, Read"),
    good: Example::Fields("allowed-tools: Bash(git add *), Read"),
    fix: None,
    explains: &[],
};

static TOOL_UNKNOWN: Rule = Rule {
    name: "tool-unknown",
    category: Category::Tools,
    severity: Severity::Warning,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "A tool entry names a tool that Claude Code does not have",
    rationale: "The entry grants nothing. This is only a warning, because the set of tools changes between releases.",
    bad: Example::Fields("allowed-tools: Read, MultiEdit"),
    good: Example::Fields("allowed-tools: Read, Edit"),
    fix: None,
    explains: &[],
};

static TOOL_MCP_NAME: Rule = Rule {
    name: "tool-mcp-name",
    category: Category::Tools,
    severity: Severity::Error,
    tier: RuleTier::Default,
    scope: RuleScope::ClaudeCode,
    summary: "An MCP tool name is malformed",
    rationale: "Only `mcp__server`, `mcp__server__tool` and `mcp__server__*` match. Other characters in the server name must be written as `_`.",
    bad: Example::Fields("allowed-tools: kettle:boil"),
    good: Example::Fields("allowed-tools: mcp__kettle__boil"),
    fix: None,
    explains: &[],
};

pub(super) fn is_known_tool(name: &str) -> bool {
    text::contains_word(TOOLS, name)
}

fn check_tool_lists(context: &LintContext) {
    for key in ["allowed-tools", "disallowed-tools", "disallowedTools"] {
        let Some(pair) = context.get_pair(key) else { continue };
        // A value that is invalid YAML has its own finding.
        let is_value_error = |error: &SyntaxError| error.span == pair.value.span;
        if context.skill.frontmatter.syntax_errors.iter().any(is_value_error) {
            continue;
        }
        let list = ToolList {
            context,
            pair,
            entries: tools::parse_tools(&pair.value),
            parsed_entries: pair.value.to_strings().into_iter().flat_map(split_tools).collect(),
            search_offset: Cell::new(0),
            has_known_tool: OnceCell::new(),
        };
        let mut findings = list.check_each_entry(|entry| list.check_entry(entry));
        if findings.is_empty() {
            findings.extend(list.check_separators());
        }
        let has_parenthesis_error =
            findings.iter().any(|finding| *finding.rule == TOOL_PARENTHESES);
        if pair.key == "allowed-tools" && !has_parenthesis_error {
            findings.extend(list.check_style());
        }
        context.report_all(findings);
    }
}

struct ToolList<'a, 'input> {
    context: &'a LintContext<'input>,
    pair: &'a Pair,
    entries: Vec<String>,
    /// The entries as Claude Code splits them.
    parsed_entries: FxHashSet<&'a str>,
    /// The end of the previous entry, so that equal entries each get their own span.
    search_offset: Cell<usize>,
    has_known_tool: OnceCell<bool>,
}

impl ToolList<'_, '_> {
    fn check_each_entry(&self, check: impl Fn(&str) -> Option<Finding>) -> Vec<Finding> {
        let mut findings = Vec::new();
        self.search_offset.set(self.pair.value.span.start);
        for entry in &self.entries {
            findings.extend(check(entry));
            if let Some(span) = self.find_entry_span(entry) {
                self.search_offset.set(span.end);
            }
        }
        findings
    }

    /// The next verbatim occurrence of `entry` in the source.
    fn find_entry_span(&self, entry: &str) -> Option<text::Span> {
        let span = self.search_offset.get()..self.pair.value.span.end;
        let spelling = &self.context.skill.text[span.clone()];
        let is_name_character =
            |character: char| character.is_alphanumeric() || "_(".contains(character);
        let is_whole = |(offset, _): &(usize, &str)| {
            !spelling[..*offset].ends_with(is_name_character)
                && !spelling[offset + entry.len()..].starts_with(is_name_character)
        };
        spelling
            .match_indices(entry)
            .find(is_whole)
            .map(|(offset, _)| span.start + offset..span.start + offset + entry.len())
    }

    fn create_finding(&self, rule: &'static Rule, entry: &str, problem: &str) -> Finding {
        let span = self.find_entry_span(entry).unwrap_or(self.pair.value.span.clone());
        self.context
            .create_finding(
                rule,
                span,
                format!("`{}` {problem}", text::truncate_to_width(entry, 80)),
            )
            .with_key(&self.pair.key)
    }

    fn add_replacement(
        &self,
        finding: Finding,
        entry: &str,
        applicability: Applicability,
        replacement: String,
    ) -> Finding {
        let finding =
            finding.with_help(format!("write `{}`", text::truncate_to_width(&replacement, 80)));
        match self.find_entry_span(entry) {
            Some(span) => finding.with_replacement(
                format!("Replace with `{}`", text::truncate_to_width(&replacement, 80)),
                applicability,
                span,
                replacement,
            ),
            None => finding,
        }
    }

    fn check_entry(&self, entry: &str) -> Option<Finding> {
        let name = get_tool_name(entry);
        let pattern = entry[name.len()..].trim_start();
        if let Some(finding) = self.check_parentheses(entry, name, pattern) {
            return Some(finding);
        }
        if name == "*" {
            let problem = "is not a wildcard here, and matches no tool";
            let finding = self.create_finding(&TOOL_GRANTS_NOTHING, entry, problem);
            return Some(finding.with_help("list each tool by name"));
        }
        if name == "Bash" && pattern.ends_with(": *)") {
            let problem = "matches only commands with a colon at that position";
            let finding = self.create_finding(&TOOL_GRANTS_NOTHING, entry, problem);
            let replacement = entry.replace(": *)", ":*)");
            return Some(self.add_replacement(finding, entry, Applicability::Unsafe, replacement));
        }
        // A deny list may use patterns, and its effect on them is not known.
        if is_known_tool(name) || self.is_deny_list() && name.contains('*') {
            return None;
        }
        if name.starts_with("mcp_") || name.starts_with("mcp-") || name.contains(':') {
            return self.check_mcp_name(entry, name);
        }
        self.check_unknown_tool(entry, name, pattern)
    }

    fn check_parentheses(&self, entry: &str, name: &str, pattern: &str) -> Option<Finding> {
        let open_count = entry.matches('(').count();
        if open_count != entry.matches(')').count() {
            let finding =
                self.create_finding(&TOOL_PARENTHESES, entry, "has unbalanced parentheses");
            return Some(finding.with_help("close each `(` with one `)`"));
        }
        if open_count > 0 && entry.len() > name.len() + pattern.len() {
            let problem = format!("is split at the space, so it matches every use of `{name}`");
            let finding = self.create_finding(&TOOL_GRANTS_ALL, entry, &problem);
            // In a deny list, a narrower pattern allows more.
            let applicability =
                if self.is_deny_list() { Applicability::Unsafe } else { Applicability::Safe };
            let replacement = format!("{name}{pattern}");
            return Some(self.add_replacement(finding, entry, applicability, replacement));
        }
        if open_count > 1 && split_tools(entry).len() > 1 {
            let finding =
                self.create_finding(&TOOL_PARENTHESES, entry, "is truncated at its first `)`");
            return Some(finding.with_help("replace the inner parentheses with `*`"));
        }
        None
    }

    fn check_unknown_tool(&self, entry: &str, name: &str, pattern: &str) -> Option<Finding> {
        if let Some(tool) = TOOLS.split(' ').find(|tool| tool.eq_ignore_ascii_case(name)) {
            let problem = "matches no tool, because tool names are case-sensitive";
            let finding = self.create_finding(&TOOL_GRANTS_NOTHING, entry, problem);
            let replacement = format!("{tool}{pattern}");
            return Some(self.add_replacement(finding, entry, Applicability::Unsafe, replacement));
        }
        if let Some((_, successor)) = RETIRED_TOOLS.iter().find(|(retired, _)| *retired == name) {
            let problem = "is a tool that Claude Code no longer has";
            let finding = self.create_finding(&TOOL_UNKNOWN, entry, problem);
            return Some(finding.with_help(format!("use `{successor}` instead")));
        }
        // A name in another style is meant for another agent.
        let is_in_claude_style =
            name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphanumeric);
        let help = match text::find_closest(name, TOOLS.split(' ')) {
            Some(suggestion) => format!("did you mean `{suggestion}`?"),
            // Denying a tool of another release is harmless.
            None if self.is_deny_list() && is_in_claude_style => return None,
            None if !is_in_claude_style && !self.is_for_claude() => return None,
            None => {
                "an MCP tool is written `mcp__server__tool`, and a command `Bash(command *)`".into()
            }
        };
        Some(self.create_finding(&TOOL_UNKNOWN, entry, "is not a Claude Code tool").with_help(help))
    }

    fn is_deny_list(&self) -> bool {
        self.pair.key != "allowed-tools"
    }

    /// Whether the skill's location or name makes commas the convention.
    fn requires_commas(&self) -> bool {
        let LintContext { skill, location, .. } = self.context;
        let directory = skill.get_directory();
        // A checkout may itself be below a `.claude` directory, as a worktree is.
        let relative_path =
            location.root.as_ref().and_then(|root| directory.strip_prefix(root).ok());
        let is_conventional_name = |skill_name: &str| {
            skill_name.starts_with(name::HARNESS_PREFIX)
                || name::Owner::from_name(skill_name) == name::Owner::Template
        };
        relative_path.unwrap_or(directory).iter().any(|component| component == ".claude")
            || location
                .skills_directory
                .as_ref()
                .is_some_and(|path| path.ends_with(".claude/skills"))
            || is_conventional_name(&skill.get_directory_name())
            || skill.get_name().is_some_and(|name| is_conventional_name(&name))
    }

    fn is_for_claude(&self) -> bool {
        let directory = self.context.location.skills_directory.as_ref();
        directory.is_some_and(|directory| directory.ends_with(".claude/skills"))
            || *self.has_known_tool.get_or_init(|| {
                self.entries.iter().any(|entry| is_known_tool(get_tool_name(entry)))
            })
    }

    fn check_mcp_name(&self, entry: &str, name: &str) -> Option<Finding> {
        let is_word = |part: &str| {
            !part.is_empty()
                && part
                    .chars()
                    .all(|character| character.is_ascii_alphanumeric() || "_-".contains(character))
        };
        let is_valid = name.strip_prefix("mcp__").is_some_and(|rest| {
            let (server, tool) = rest.split_once("__").unwrap_or((rest, "*"));
            is_word(server) && (tool == "*" || is_word(tool.trim_end_matches('*')))
        });
        let help = "write `mcp__server__tool`, or `mcp__server` for all of a server's tools";
        (!is_valid).then(|| {
            self.create_finding(&TOOL_MCP_NAME, entry, "matches no MCP tool").with_help(help)
        })
    }

    /// Valid entries that YAML or Claude Code joins or splits.
    fn check_separators(&self) -> Option<Finding> {
        let mut findings = self.check_each_entry(|entry| self.check_separator(entry)).into_iter();
        let first = findings.next()?;
        Some(Finding { repeats: findings.collect(), ..first })
    }

    fn check_separator(&self, entry: &str) -> Option<Finding> {
        if get_tool_name(entry).contains(' ') || self.parsed_entries.contains(entry) {
            return None;
        }
        let (problem, help) = if self.pair.value.is_list() && entry.contains(',') {
            ("is split at its comma by YAML, and matches no tool", "put the entry in double quotes")
        } else {
            (
                "matches no tool, because a line break, tab or `;` does not separate entries",
                "separate the entries with commas",
            )
        };
        Some(self.create_finding(&TOOL_GRANTS_NOTHING, entry, problem).with_help(help))
    }

    /// For a skill to which no convention applies. `actual` describes its style.
    fn create_style_note(&self, actual: &str) -> Finding {
        let message = if self.pair.value.is_list() {
            "`allowed-tools` is a list, but the specification requires a string".into()
        } else {
            format!("`allowed-tools` is {actual}, but some parsers accept only commas")
        };
        self.context
            .create_key_finding(&ALLOWED_TOOLS_STYLE, self.pair, message)
            .with_severity(Severity::Note)
            .with_help(
                "set `allowed-tools-style` in `skills.toml` to enforce one style, or to `any`",
            )
    }

    fn check_style(&self) -> Option<Finding> {
        let settings = self.context.settings;
        let requires_spaces = settings
            .targets
            .iter()
            .any(|target| matches!(target, TargetId::Spec | TargetId::ClaudeAi));
        let (style, severity) = match settings.tools_style {
            Some(style) => (style, Severity::Error),
            None if settings.targets.is_empty() => {
                let severity =
                    if self.requires_commas() { Severity::Error } else { Severity::Note };
                (ToolsStyle::Comma, severity)
            }
            None if requires_spaces => (ToolsStyle::Space, Severity::Warning),
            None => return None,
        };
        let node = &self.pair.value;
        let entry_count = self.entries.len();
        let inner_comma_count: usize =
            self.entries.iter().map(|entry| entry.matches(',').count()).sum();
        let separator_count =
            node.as_scalar().map(|text| text.matches(',').count() - inner_comma_count);
        let (matches_style, expected) = match style {
            ToolsStyle::Comma => (
                separator_count.is_some_and(|count| count + 1 >= entry_count),
                "one comma-separated string",
            ),
            ToolsStyle::Space => (separator_count == Some(0), "one space-separated string"),
            ToolsStyle::List => (node.is_list(), "a list"),
            ToolsStyle::Any => return None,
        };
        if matches_style || entry_count == 0 {
            return None;
        }
        let spelling = scaffold::format_tool_list(&self.entries, style);
        let actual = match separator_count {
            None => "a list",
            Some(0) if entry_count > 1 => "separated by whitespace",
            Some(0) => "a string",
            Some(separator_count) if separator_count + 1 < entry_count => {
                "partly separated by whitespace"
            }
            Some(_) => "separated by commas",
        };
        if severity == Severity::Note {
            return Some(self.create_style_note(actual));
        }
        let authority = match settings.tools_style {
            Some(_) => "the configured style is",
            None if requires_spaces => "the specification requires",
            None => "the default `allowed-tools-style` for this skill is",
        };
        let message = format!("`allowed-tools` is {actual}, but {authority} {expected}");
        let finding = self.context.create_key_finding(&ALLOWED_TOOLS_STYLE, self.pair, message);
        let finding = finding.with_severity(severity).with_help(format!(
            "write `allowed-tools: {}`",
            text::truncate_to_width(&spelling, 100)
        ));
        let source = &self.context.skill.text;
        let span = self.pair.key_span.end..node.span.end;
        let newly_grants = self
            .entries
            .iter()
            .flat_map(|entry| split_tools(entry))
            .any(|entry| !self.parsed_entries.contains(&entry));
        let loses_content = source[span.clone()].contains('#') && node.is_list()
            || node.any_node(|node| node.has_properties);
        let is_all_text = node.as_items().iter().all(|item| item.as_str().is_some())
            // An item that is indented too far is joined to the previous item, including its dash.
            && self.entries.iter().all(|entry| tools::split_tool_list(entry).len() == 1 && entry != "-");
        if !is_all_text || loses_content {
            return Some(finding);
        }
        let applicability = if newly_grants { Applicability::Unsafe } else { Applicability::Safe };
        Some(finding.with_replacement(
            format!("Rewrite as {expected}"),
            applicability,
            span,
            format!(": {spelling}"),
        ))
    }
}
