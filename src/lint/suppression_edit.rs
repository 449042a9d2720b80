//! Writes the comment that suppresses a finding.

use std::path::Path;

use super::finding::Finding;
use super::rules::suppressions::{MARKER, UNUSED_SUPPRESSION};
use crate::skill::Skill;
use crate::skill::markdown::{LiteralKind, Outline};
use crate::util::text::{self, Line};

const HASH_EXTENSIONS: [&str; 10] =
    ["sh", "bash", "zsh", "py", "rb", "pl", "ps1", "yaml", "yml", "toml"];
const SLASH_EXTENSIONS: [&str; 9] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "tsx", "go", "rs"];

/// The text before and after a comment's content.
type Delimiters = (&'static str, &'static str);
const HASH: Delimiters = ("# ", "");
const SLASHES: Delimiters = ("// ", "");
const HTML: Delimiters = ("<!-- ", " -->");

/// An offset, and the text to insert there.
pub type Insertion = (usize, String);

/// Builds suppression comments for the findings of one file.
pub struct SuppressionEditor<'a> {
    file: &'a Skill,
    delimiters: Delimiters,
    outline: Outline,
}

impl<'a> SuppressionEditor<'a> {
    /// `file` is any text file. `None` if its language has no comment that the linter reads.
    pub fn new(file: &'a Skill) -> Option<Self> {
        let delimiters = find_delimiters(&file.path, &file.text)?;
        let mut outline = Outline::default();
        if delimiters == HTML {
            outline = Outline::parse(&file.text, file.get_body_span().start);
        }
        Some(Self { file, delimiters, outline })
    }

    /// `None` where a comment at the finding's line would change a value or a command.
    pub fn suppress_in_line(&self, finding: &Finding) -> Option<Insertion> {
        if !is_suppressible(finding) || finding.excerpt.is_none() {
            return None;
        }
        let source = &self.file.text;
        let rule_name = finding.rule.name;
        let line = text::find_line_at(source, finding.span.start);
        if self.delimiters != HTML {
            let is_continuation = source[..line.start].trim_end().ends_with('\\');
            return (!is_continuation && !line.text.starts_with("#!"))
                .then(|| self.insert_above(line, self.delimiters, rule_name));
        }
        if line.start < self.file.get_body_span().start {
            let mut pairs = self.file.frontmatter.root.as_pairs().iter();
            let starts_key = pairs.any(|pair| pair.key_span.start == line.start);
            return starts_key.then(|| self.insert_above(line, HASH, rule_name));
        }
        let literal = self.outline.find_literal_at(finding.span.start);
        if let Some(block) = literal.filter(|literal| literal.kind != LiteralKind::CodeSpan) {
            let first_line = text::find_line_at(source, block.span.start);
            let is_own_fence = matches!(block.kind, LiteralKind::Fenced(_))
                && first_line.start + first_line.indent_len() == block.span.start;
            return is_own_fence.then(|| self.insert_above(first_line, HTML, rule_name));
        }
        // A comment on its own line would split a paragraph, a table or a list. One after a link
        // definition would invalidate that.
        let follows_blank_line =
            line.start > 0 && text::find_line_at(source, line.start - 1).is_blank();
        let is_definition = line.text.starts_with('[') && line.text.contains("]:");
        if follows_blank_line || is_definition {
            return Some(self.insert_above(line, HTML, rule_name));
        }
        let comment = format_comment(HTML, "", rule_name);
        Some((line.start + line.text.trim_end().len(), format!(" {comment}")))
    }

    /// The comment goes last, since an agent may use a body's first line as the description.
    pub fn suppress_in_file(&self, finding: &Finding) -> Option<Insertion> {
        let source = &self.file.text;
        let newline = text::detect_newline(source);
        let separator = if source.ends_with('\n') { "" } else { newline };
        let comment = format_comment(self.delimiters, "-file", finding.rule.name);
        is_suppressible(finding)
            .then(|| (source.len(), format!("{separator}{newline}{comment}{newline}")))
    }

    /// Extends the comment above `line` if there is one, since only the nearest would apply.
    fn insert_above(&self, line: Line, delimiters: Delimiters, rule_name: &str) -> Insertion {
        let source = &self.file.text;
        let previous = text::find_line_at(source, source[..line.start].trim_end().len());
        let list_prefix = format!("{}{MARKER}[", delimiters.0);
        if previous.start < line.start && previous.text.trim_start().starts_with(&list_prefix) {
            let offset = previous.start + previous.indent_len() + list_prefix.len();
            return (offset, format!("{rule_name}, "));
        }
        let indent = &line.text[..line.indent_len()];
        let comment = format_comment(delimiters, "", rule_name);
        (line.start, format!("{indent}{comment}{}", text::detect_newline(source)))
    }
}

fn is_suppressible(finding: &Finding) -> bool {
    *finding.rule != UNUSED_SUPPRESSION
}

fn format_comment((opener, closer): Delimiters, suffix: &str, rule_name: &str) -> String {
    format!("{opener}{MARKER}{suffix}[{rule_name}]{closer}")
}

fn find_delimiters(path: &Path, source: &str) -> Option<Delimiters> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        "md" => Some(HTML),
        _ if SLASH_EXTENSIONS.contains(&extension.as_str()) => Some(SLASHES),
        _ if HASH_EXTENSIONS.contains(&extension.as_str()) => Some(HASH),
        "" if source.starts_with("#!") => {
            let is_javascript = text::find_line_at(source, 0).text.contains("node");
            Some(if is_javascript { SLASHES } else { HASH })
        }
        _ => None,
    }
}
