//! One text file that is being checked.

use std::cell::OnceCell;
use std::io;
use std::path::PathBuf;

use super::finding::Finding;
use super::rule::Rule;
use crate::skill::Skill;
use crate::skill::files::SkillFile;
use crate::skill::markdown::Outline;
use crate::util::text;
use crate::util::text::{Encoding, Line, LineTable, Span};

/// The hard limit on findings in one skill, which bounds memory. A rule may stop after one more
/// than this, since the linter then reports `check-incomplete`.
pub const MAX_FINDINGS: usize = 250_000;
/// The hard limit on the checked bytes of a bundled file.
pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// The start of a large file that is read to find out whether it is binary.
const SNIFF_BYTES: u64 = 1 << 20;

/// The text of `file`, up to [`MAX_FILE_BYTES`]; `None` for a binary file.
pub fn read_text(file: &SkillFile) -> io::Result<Option<String>> {
    let bytes = file.read_prefix(SNIFF_BYTES)?;
    let (prefix, encoding) = text::decode_text(&bytes);
    // One NUL byte must not exempt instructions or a script from the rules.
    let is_declared_text =
        || file.path.to_ascii_lowercase().ends_with(".md") || prefix.starts_with("#!");
    if encoding == Encoding::Invalid && prefix.contains('\0') && !is_declared_text() {
        return Ok(None);
    }
    if file.size <= SNIFF_BYTES {
        return Ok(Some(prefix.into_owned()));
    }
    Ok(Some(text::decode_text(&file.read_prefix(MAX_FILE_BYTES)?).0.into_owned()))
}

pub struct Document<'a> {
    pub path: PathBuf,
    /// Relative to the skill's directory.
    pub relative_path: &'a str,
    pub text: &'a str,
    /// Where the Markdown starts, after any frontmatter.
    pub body_start: usize,
    outline: OnceCell<Outline>,
    line_table: OnceCell<LineTable>,
}

impl<'a> Document<'a> {
    pub fn new(path: PathBuf, relative_path: &'a str, text: &'a str, body_start: usize) -> Self {
        Self {
            path,
            relative_path,
            text,
            body_start,
            outline: OnceCell::new(),
            line_table: OnceCell::new(),
        }
    }

    pub fn from_skill(skill: &'a Skill, file_name: &'a str) -> Self {
        Self::new(skill.path.clone(), file_name, &skill.text, skill.get_body_span().start)
    }

    pub fn is_markdown(&self) -> bool {
        self.relative_path
            .rsplit_once('.')
            .is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("md"))
    }

    pub fn get_body(&self) -> &'a str {
        &self.text[self.body_start..]
    }

    /// Parsing dominates the run time, so checks call this only to confirm a cheaper match.
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::parse(self.text, self.body_start))
    }

    pub fn line_table(&self) -> &LineTable {
        self.line_table.get_or_init(|| LineTable::new(self.text))
    }

    /// The line that contains `offset`.
    pub fn get_line(&self, offset: usize) -> Line<'a> {
        self.line_table().get_line(self.text, offset)
    }

    pub fn create_finding(
        &self,
        rule: &'static Rule,
        span: Span,
        message: impl Into<String>,
    ) -> Finding {
        Finding::for_file(rule, &self.path, message).with_span(self.text, self.line_table(), span)
    }
}
