//! The candidates for the text at a position.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::field_docs::FieldDocs;
use super::view::{BufferView, TOOL_KEYS};
use crate::agents::claude::fields::{HOOK_EVENTS, HOOK_TYPES, iter_primary_tools};
use crate::catalog::subagents;
use crate::lint::{FileSystem, SKILL_DIRECTORY_PREFIX};
use crate::skill::markdown::Outline;
use crate::skill::recover::parse_key;
use crate::util::text::{self, Span};
use crate::util::{fs, paths};

/// The characters that would end a link's destination, or change its meaning.
const LINK_ESCAPES: &AsciiSet = &CONTROLS.add(b' ').add(b'(').add(b')').add(b'#').add(b'%');
const LINK_OPENERS: [&str; 4] = ["](", "]: ", "href=\"", "src=\""];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Key,
    Value,
    Tool,
    File,
    Heading,
    Skill,
}

pub struct Completion {
    pub label: String,
    pub new_text: String,
    pub kind: CompletionKind,
    /// The location of a skill, or the type of a key.
    pub detail: Option<String>,
    /// Markdown.
    pub documentation: Option<&'static str>,
}

pub struct Completions {
    /// The text that each item replaces.
    pub span: Span,
    pub items: Vec<Completion>,
}

impl Completion {
    fn new(kind: CompletionKind, label: impl Into<String>) -> Self {
        let label = label.into();
        Self { new_text: label.clone(), label, kind, detail: None, documentation: None }
    }
}

fn build_items(
    kind: CompletionKind,
    labels: impl IntoIterator<Item = impl Into<String>>,
) -> Vec<Completion> {
    labels.into_iter().map(|label| Completion::new(kind, label)).collect()
}

impl BufferView<'_> {
    pub fn list_completions(&self, offset: usize) -> Completions {
        let offset = self.clamp_offset(offset);
        self.complete_field(offset).unwrap_or_else(|| self.complete_reference(offset))
    }

    /// `None` outside the frontmatter, and in free text.
    fn complete_field(&self, offset: usize) -> Option<Completions> {
        if !self.is_in_frontmatter(offset) {
            return None;
        }
        let source = &self.file.text;
        let line = text::find_line_at(source, offset);
        let span = self.find_word(offset, "_-");
        let prefix = &source[line.start..span.start];
        let has_colon = source[span.end..].starts_with(':');
        if prefix.is_empty() {
            let items =
                if self.has_skill_fields() { self.list_keys(line.start) } else { Vec::new() };
            return Some(Completions { span, items: add_colons(items, has_colon) });
        }
        let (key, key_span) = self.find_key(offset)?;
        let is_in_parentheses = prefix.rfind('(') > prefix.rfind(')');
        let mut items = match key {
            _ if offset <= key_span.end => return None,
            _ if prefix.ends_with("Skill(") => self.list_skill_names(),
            _ if TOOL_KEYS.contains(&key) && !is_in_parentheses => {
                build_items(CompletionKind::Tool, iter_primary_tools())
            }
            "skills" => self.list_skill_names(),
            "name" if self.is_skill_file() => {
                let directory = self.skill_directory.as_deref()?;
                build_items(CompletionKind::Value, [paths::get_file_name(directory)])
            }
            "agent" => {
                let subagents = subagents::find_subagents(self.get_environment());
                build_items(CompletionKind::Value, subagents.into_iter().map(|agent| agent.name))
            }
            "hooks" if prefix.trim_start_matches([' ', '-']).trim_end() == "type:" => {
                build_items(CompletionKind::Value, HOOK_TYPES.map(|(hook_type, _)| hook_type))
            }
            "hooks" if prefix.trim().is_empty() && self.is_direct_child(&key_span, &span) => {
                add_colons(build_items(CompletionKind::Key, HOOK_EVENTS.split(' ')), has_colon)
            }
            _ => build_items(
                CompletionKind::Value,
                FieldDocs::from_key(key)?.get_choices().iter().copied(),
            ),
        };
        if prefix.ends_with(':') {
            items.iter_mut().for_each(|item| item.new_text.insert(0, ' '));
        }
        (!items.is_empty()).then_some(Completions { span, items })
    }

    /// The known keys that no line but the one at `line_start` has.
    fn list_keys(&self, line_start: usize) -> Vec<Completion> {
        let source = &self.file.text;
        let lines = text::iter_lines(source, 0..source.len());
        let present_keys: Vec<_> = lines
            .filter(|line| line.start != line_start)
            .filter_map(|line| parse_key(line.text).filter(|_| self.is_in_frontmatter(line.start)))
            .collect();
        let fields = FieldDocs::iter_all().filter(|docs| !present_keys.contains(&docs.key));
        let build_item = |docs: FieldDocs| Completion {
            detail: Some(docs.get_type_name().into()),
            documentation: Some(docs.summary),
            ..Completion::new(CompletionKind::Key, docs.key)
        };
        fields.map(build_item).collect()
    }

    /// Whether no line between the key at `key_span` and the word at `span` is indented less.
    fn is_direct_child(&self, key_span: &Span, span: &Span) -> bool {
        let source = &self.file.text;
        let line_start = text::find_line_at(source, span.start).start;
        let mut lines = text::iter_lines(source, key_span.start..line_start).skip(1);
        lines.all(|line| line.is_blank() || line.indent_len() >= span.start - line_start)
    }

    /// Completes a path, a heading or a skill's name in running text.
    fn complete_reference(&self, offset: usize) -> Completions {
        let source = &self.file.text;
        let mut span = self.find_word(offset, "_-./%#");
        let (before, input) = (&source[..span.start], &source[span.start..offset]);
        let is_link = LINK_OPENERS.iter().any(|opener| before.ends_with(opener));
        let mut items;
        if let Some((link_path, _)) = input.split_once('#').filter(|_| is_link) {
            span.start += link_path.len() + 1;
            items = self.list_headings(link_path);
        } else if is_link {
            items = self.list_link_targets(input);
        } else if input.starts_with('/') {
            span.start += 1;
            let is_skill_variable = source[..span.start].ends_with(SKILL_DIRECTORY_PREFIX);
            items = match before.chars().next_back() {
                _ if is_skill_variable => self.list_bundled_paths(),
                None | Some(' ' | '\n' | '\r' | '`' | '(') => self.list_skill_names(),
                Some(_) => Vec::new(),
            };
        } else {
            if input.starts_with("./") {
                span.start += 2;
            }
            let input = &source[span.start..offset];
            items = self.list_bundled_paths();
            let line_start = text::find_line_at(source, offset).start;
            let opens_code_span = before.ends_with('`')
                && source[line_start..span.start].matches('`').count() % 2 == 1;
            if opens_code_span {
                items.extend(self.list_skill_names());
            } else {
                // In prose, only a word that already names a directory is likely to be a path.
                let is_path = source[..offset].ends_with("./") || input.contains('/');
                items.retain(|item| is_path && item.label.starts_with(input));
            }
        }
        Completions { span, items }
    }

    /// The canonical directory of the skill, and its other files relative to that.
    fn list_bundled_files(&self) -> Option<(PathBuf, Vec<String>)> {
        let directory = fs::canonicalize_existing(self.skill_directory.as_deref()?);
        let files = self.overlay.list_skill_files(&directory, &directory).files.into_iter();
        let mut relative_paths: Vec<_> = files.map(|file| file.path).collect();
        relative_paths.retain(|path| directory.join(path) != self.file.path);
        Some((directory, relative_paths))
    }

    fn list_bundled_paths(&self) -> Vec<Completion> {
        build_items(CompletionKind::File, self.list_bundled_files().unwrap_or_default().1)
    }

    /// The bundled files, and after `../` the other skills, relative to the buffer.
    fn list_link_targets(&self, input: &str) -> Vec<Completion> {
        let (directory, relative_paths) = self.list_bundled_files().unwrap_or_default();
        let mut files: Vec<_> = relative_paths.iter().map(|path| directory.join(path)).collect();
        if input.starts_with("../") {
            let skill_files = self.project.index.iter_skills().map(|(_, file)| file);
            files.extend(
                skill_files.filter(|file| file.parent() != Some(&directory)).map(Path::to_path_buf),
            );
        }
        let dot_prefix = if input.starts_with("./") { "./" } else { "" };
        let build_item = |file: PathBuf| {
            let path =
                paths::to_slash_string(&paths::make_relative(&file, self.file.get_directory()));
            let label = format!("{dot_prefix}{path}");
            let needs_escapes = label.contains([' ', '(', ')', '#', '%']);
            let mut item = Completion::new(CompletionKind::File, label);
            if needs_escapes {
                item.new_text = utf8_percent_encode(&item.label, LINK_ESCAPES).to_string();
            }
            item
        };
        files.into_iter().map(build_item).collect()
    }

    fn list_headings(&self, link_path: &str) -> Vec<Completion> {
        let file = self.resolve_path(&percent_decode_str(link_path).decode_utf8_lossy());
        let Some(Ok(target)) = file.map(|file| self.overlay.read_skill(&file, None)) else {
            return Vec::new();
        };
        let outline = Outline::parse(&target.text, target.get_body_span().start);
        build_items(CompletionKind::Heading, outline.anchors)
    }

    fn list_skill_names(&self) -> Vec<Completion> {
        let mut files_by_name = BTreeMap::new();
        for (name, file) in self.project.index.iter_skills() {
            files_by_name.entry(name).or_insert(file);
        }
        let build_item = |(name, file)| Completion {
            detail: Some(self.get_environment().format_path(file)),
            ..Completion::new(CompletionKind::Skill, name)
        };
        files_by_name.into_iter().map(build_item).collect()
    }
}

fn add_colons(mut keys: Vec<Completion>, has_colon: bool) -> Vec<Completion> {
    if !has_colon {
        keys.iter_mut().for_each(|key| key.new_text.push_str(": "));
    }
    keys
}
