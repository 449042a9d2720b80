//! Finds the file paths in a document, and classifies each by the text around it.

use super::document::Document;
use crate::skill::markdown::LiteralKind;
use crate::util::text::{self, Span};

pub const SKILL_DIRECTORY_PREFIX: &str = "${CLAUDE_SKILL_DIR}/";
pub const PLUGIN_ROOT: &str = "${CLAUDE_PLUGIN_ROOT}/";
/// Bytes around a mention that are read as the command that it belongs to.
pub const MAX_COMMAND_BYTES: usize = 1000;
const SHELL_LANGUAGES: [&str; 7] = ["", "bash", "sh", "shell", "zsh", "console", "!"];

/// A word that contains a slash, and so may be a path.
pub struct Mention<'a> {
    pub span: Span,
    /// The path variable that precedes `path`; empty if there is none.
    pub variable: &'a str,
    /// Without a leading `./`.
    pub path: &'a str,
}

impl Mention<'_> {
    /// Whether `path` is relative, and has no placeholder or wildcard.
    pub fn is_relative(&self) -> bool {
        !self.path.starts_with('/')
            && !self.path.contains(['$', '{', '}', '<', '>', '*', '~', ':', '@'])
            && !self.path.contains("...")
    }

    pub fn has_extension(&self) -> bool {
        self.path.rsplit_once('.').is_some_and(|(stem, extension)| {
            !stem.ends_with('/') && (1..=8).contains(&extension.len()) && !extension.contains('/')
        })
    }
}

pub fn iter_mentions(source: &str) -> impl Iterator<Item = Mention<'_>> {
    let mut scanned_end = 0;
    let is_path_byte = |byte: &&u8| {
        byte.is_ascii_alphanumeric() || b"_-./${}<>*~:@+".contains(byte) || !byte.is_ascii()
    };
    memchr::memchr_iter(b'/', source.as_bytes()).filter_map(move |offset| {
        if offset < scanned_end {
            return None;
        }
        let (before, after) = source.as_bytes().split_at(offset);
        let start = before.len() - before.iter().rev().take_while(is_path_byte).count();
        scanned_end = before.len() + after.iter().take_while(is_path_byte).count();
        let marked_word = source[start..scanned_end].trim_end_matches(['.', ':']);
        let bold_word = marked_word.strip_prefix("**").and_then(|word| word.strip_suffix("**"));
        let start = start + if bold_word.is_some() { 2 } else { 0 };
        let word = bold_word.unwrap_or(marked_word);
        let (variable, path) = [SKILL_DIRECTORY_PREFIX, PLUGIN_ROOT]
            .into_iter()
            .find_map(|variable| Some((variable, word.strip_prefix(variable)?)))
            .unwrap_or(("", word));
        // `@path` attaches a file, and `@scope/name` is a package.
        let attached_path = path.strip_prefix('@').filter(|path| path.ends_with(".md"));
        let path = attached_path.unwrap_or(path).trim_start_matches("./");
        Some(Mention { span: start..start + word.len(), variable, path })
    })
}

/// The path that `text` starts with, without a trailing period.
pub fn get_leading_path(text: &str) -> &str {
    let end =
        text.find(|character: char| !character.is_alphanumeric() && !"_-./".contains(character));
    text[..end.unwrap_or(text.len())].trim_end_matches('.')
}

/// The text before `offset` in its line, up to `max_bytes`.
pub fn get_line_prefix<'a>(document: &Document<'a>, offset: usize, max_bytes: usize) -> &'a str {
    let start = document.text.floor_char_boundary(offset.saturating_sub(max_bytes));
    let before = &document.text[start..offset];
    text::find_line_at(before, before.len()).text
}

pub fn is_code_span(document: &Document, span: &Span) -> bool {
    document.text[..span.start].ends_with('`') && document.text[span.end..].starts_with('`')
}

/// For a path that starts with a variable: in a hook, a link or an instruction.
pub fn is_explicit_reference(document: &Document, span: &Span) -> bool {
    span.start < document.body_start
        || document.text[..span.start].ends_with("](")
        || is_instruction(document, span)
}

/// Whether the line introduces the word at `offset` as an example, or as a file to create.
pub fn is_example(document: &Document, offset: usize) -> bool {
    let prefix = get_line_prefix(document, offset, 200).to_lowercase();
    ["e.g.", "example", "such as", "like ", "create ", "write ", "writes ", "save "]
        .iter()
        .any(|word| prefix.contains(word))
}

/// Whether `span` is in a code span or a shell block, and not introduced as an example.
pub fn is_instruction(document: &Document, span: &Span) -> bool {
    if is_example(document, span.start) {
        return false;
    }
    let prefix = get_line_prefix(document, span.start, 200);
    let Some(literal) = document.outline().find_literal_at(span.start) else { return false };
    match &literal.kind {
        LiteralKind::CodeSpan => true,
        LiteralKind::Fenced(language) => {
            SHELL_LANGUAGES.contains(&language.as_str()) && !prefix.trim_start().starts_with('#')
        }
        LiteralKind::Indented | LiteralKind::Comment => false,
    }
}

/// Whether the word at `span` is the first word of a command.
pub fn is_run_directly(document: &Document, span: &Span) -> bool {
    let prefix = get_line_prefix(document, span.start, MAX_COMMAND_BYTES).trim_end_matches('"');
    let rest = document.text[span.end..document.get_line(span.start).end()].trim_start_matches('"');
    let is_anchored = document.text[span.clone()].starts_with(['.', '$']);
    // For a bare Python path, the model adds the interpreter itself.
    let is_run_without_interpreter = is_anchored || document.text[span.clone()].ends_with("sh");
    let has_arguments = rest.starts_with(' ')
        && rest.trim_start().starts_with(|character: char| {
            character.is_alphanumeric() || "-<$\"'./\\".contains(character)
        });
    let is_command = match prefix.strip_suffix('`') {
        Some(prose) => {
            has_arguments
                || prose.ends_with('!')
                || is_run_without_interpreter
                    && prose.to_lowercase().ends_with("run ")
                    && rest.starts_with('`')
        }
        None => {
            matches!(prefix.trim(), "" | "$") && (is_anchored || has_arguments)
                || prefix.trim_end().ends_with("&&")
                || prefix.trim_end().ends_with('|') && is_anchored
        }
    };
    is_command && is_instruction(document, span)
}
