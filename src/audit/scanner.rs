//! Scans the text of one file, and the code that is embedded in it.

use super::facts::{FactKind, Facts, Mention};
use super::hosts::{Context, find_hosts};
use super::language::Language;
use super::lexer::{Literals, find_literals};
use super::programs::find_programs;
use super::shell::{ShellKind, ShellScanner};
use super::variables::{find_expansions, find_variables};
use crate::skill::Skill;
use crate::skill::markdown::{LiteralKind, Outline, find_inline_commands};
use crate::skill::yaml::{Node, Value};
use crate::util::text::{self, LineTable, Span};

/// The keys of a hook that do not describe its action.
const HOOK_METADATA_KEYS: [&str; 3] = ["type", "matcher", "timeout"];
/// The agent replaces these in a skill's text; they are not in the environment.
const SUBSTITUTIONS: [&str; 4] =
    ["ARGUMENTS", "CLAUDE_SKILL_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_SESSION_ID"];

pub(super) struct FileScanner<'a> {
    text: &'a str,
    mentions: Vec<Mention>,
    shell: ShellScanner,
    has_unparsed_code: bool,
}

impl<'a> FileScanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            mentions: Vec::new(),
            shell: ShellScanner::default(),
            has_unparsed_code: false,
        }
    }

    /// The spans of `skill` must be valid in this scanner's text.
    pub fn scan_skill(&mut self, skill: &Skill) {
        let tools_span = skill.get("allowed-tools").map_or(0..0, |node| node.span.clone());
        let tools_text = self.text.get(tools_span.clone()).unwrap_or_default();
        let mut cursor = 0;
        for tool in skill.get_tools("allowed-tools") {
            cursor += tools_text[cursor..].find(&tool).unwrap_or_default();
            let offset = tools_span.start + cursor;
            let domain = tool.strip_prefix("WebFetch(domain:");
            if let Some(host) = domain.and_then(|rest| rest.strip_suffix(')')) {
                self.mentions.push(Mention::new(FactKind::Host, host.trim(), offset));
            }
            self.mentions.push(Mention::new(FactKind::Tool, tool, offset));
        }
        if let Some(hooks) = skill.get("hooks") {
            self.scan_hooks(hooks, None);
        }
        let body_start = skill.get_body_span().start;
        for inline in find_inline_commands(skill.get_body()) {
            let offset = body_start + inline.span.start;
            self.mentions.push(Mention::new(FactKind::InlineCommand, inline.command, offset));
            self.scan_command(inline.command, offset);
        }
        self.scan_markdown(body_start);
    }

    /// Adds each action below `node`. `event` is the outermost key on the path to `node`.
    pub fn scan_hooks(&mut self, node: &Node, event: Option<&str>) {
        match &node.value {
            Value::List(items) => {
                for item in items {
                    self.scan_hooks(item, event);
                }
            }
            Value::Map(pairs) => {
                for pair in pairs.iter().filter(|pair| !HOOK_METADATA_KEYS.contains(&&*pair.key)) {
                    self.scan_hooks(&pair.value, event.or(Some(&pair.key)));
                    let offset = pair.value.span.start;
                    match (pair.key.as_str(), pair.value.as_scalar()) {
                        ("command", Some(command)) => self.scan_command(command, offset),
                        ("url", Some(url)) => self.scan_command(url, offset),
                        _ => {}
                    }
                }
            }
            _ => {
                if let Some(action) = node.as_scalar() {
                    let hook = format!("{}: {action}", event.unwrap_or_default());
                    self.mentions.push(Mention::new(FactKind::Hook, hook, node.span.start));
                }
            }
        }
    }

    pub fn scan_text(&mut self, language: Language) {
        match language {
            Language::Markdown => self.scan_markdown(0),
            _ => self.scan_span(0..self.text.len(), language, ShellKind::Script),
        }
    }

    fn scan_markdown(&mut self, start: usize) {
        // Every host in code is found again, which turns the link into a host.
        find_hosts(self.text, Context::Prose, &mut self.mentions);
        for literal in Outline::parse(self.text, start).literals {
            let Span { start, end } = literal.span;
            match &literal.kind {
                LiteralKind::Fenced(name) => {
                    let content_start = text::find_line_at(self.text, start).next.min(end);
                    let content = self.text[content_start..end].trim_end();
                    let content_end = content_start + content.trim_end_matches(['`', '~']).len();
                    let language = Language::from_name(name);
                    self.scan_span(content_start..content_end, language, ShellKind::Example);
                }
                LiteralKind::Indented => {
                    self.scan_span(start..end, Language::Data, ShellKind::Example);
                }
                // A name or a path alone states no fact, and most code spans are one.
                LiteralKind::CodeSpan if self.text[start..end].contains([' ', '$']) => {
                    self.scan_span(start..end, Language::Data, ShellKind::Example);
                }
                LiteralKind::CodeSpan | LiteralKind::Comment => {}
            }
        }
        self.mentions.retain(|mention| {
            mention.kind != FactKind::Variable || !SUBSTITUTIONS.contains(&mention.value.as_str())
        });
    }

    fn scan_span(&mut self, span: Span, language: Language, shell_kind: ShellKind) {
        let mentions = self.scan_code(&self.text[span.clone()], language, shell_kind);
        for mention in mentions {
            self.mentions.push(Mention { offset: span.start + mention.offset, ..mention });
        }
    }

    /// `command` may differ from the text at `offset`, so all its facts are located there.
    fn scan_command(&mut self, command: &str, offset: usize) {
        let mentions = self.scan_code(command, Language::Shell, ShellKind::Script);
        self.mentions.extend(mentions.into_iter().map(|mention| Mention { offset, ..mention }));
    }

    fn scan_code(&mut self, code: &str, language: Language, shell_kind: ShellKind) -> Vec<Mention> {
        let mut mentions = Vec::new();
        let literals = match language {
            Language::Markdown | Language::Data => {
                find_hosts(code, Context::Data, &mut mentions);
                find_variables(code, &Literals::default(), &mut mentions);
                find_expansions(code, &mut mentions);
                return mentions;
            }
            Language::Shell => {
                let literals = self.shell.scan_code(code, shell_kind, &mut mentions);
                if literals.is_none() {
                    self.has_unparsed_code = true;
                    find_expansions(code, &mut mentions);
                }
                literals.unwrap_or_default()
            }
            Language::HashComments | Language::SlashComments => find_literals(code, language),
        };
        // Shell code often embeds a program in another language.
        find_hosts(code, Context::Code(&literals), &mut mentions);
        find_variables(code, &literals, &mut mentions);
        find_programs(code, &literals, &mut mentions);
        mentions
    }

    /// Adds what was found to `facts`, as being in the file at `path`.
    pub fn record_facts(mut self, path: &str, facts: &mut Facts) {
        if self.has_unparsed_code {
            facts.add_unreadable(path, "contains shell code that is too large or complex to parse");
        }
        if self.mentions.is_empty() {
            return;
        }
        self.mentions.sort_by_key(|mention| mention.offset);
        let lines = LineTable::new(self.text);
        for Mention { kind, value, offset } in self.mentions {
            facts.add_fact(kind, value, path, lines.get_line_number(offset));
        }
    }
}
