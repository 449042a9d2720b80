//! Resolves the link, path or skill name at a position to a file.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::view::BufferView;
use crate::lint::{FileSystem, Headings, PLUGIN_ROOT, SKILL_DIRECTORY_PREFIX};
use crate::skill::SKILL_FILE;
use crate::skill::markdown::{Link, Outline};
use crate::util::paths;
use crate::util::text::{self, Span};

pub struct Definition {
    /// The reference in the buffer.
    pub span: Span,
    pub file: PathBuf,
    /// The line of the linked heading, from 0.
    pub line_index: usize,
}

impl BufferView<'_> {
    pub fn find_definition(&self, offset: usize) -> Option<Definition> {
        let definition = self.resolve_reference(self.clamp_offset(offset))?;
        Some(Definition { file: self.to_editor_path(definition.file), ..definition })
    }

    pub(super) fn resolve_reference(&self, offset: usize) -> Option<Definition> {
        let outline = Outline::parse(&self.file.text, self.file.get_body_span().start);
        if let Some(link) = outline.links.iter().find(|link| self.is_in_link(link, offset)) {
            return self.resolve_destination(&link.destination, link.span.clone());
        }
        self.find_skill_name(offset).or_else(|| {
            let mut span = self.find_word(offset, "_-./${}%#");
            let word = self.file.text[span.clone()].trim_end_matches('.');
            span.end = span.start + word.len();
            word.contains(['/', '.']).then(|| self.resolve_destination(word, span))?
        })
    }

    /// Whether `offset` is in the destination of `link`, or in the text directly before it.
    fn is_in_link(&self, link: &Link, offset: usize) -> bool {
        let before = self.file.text[..link.span.start].trim_end_matches('<');
        let text_start = before.strip_suffix("](").and_then(|label| label.rfind('['));
        (text_start.unwrap_or(link.span.start)..=link.span.end).contains(&offset)
    }

    fn resolve_destination(&self, destination: &str, span: Span) -> Option<Definition> {
        let (path, anchor) = destination.split_once('#').unwrap_or((destination, ""));
        let file = self.resolve_path(&percent_decode_str(path).decode_utf8_lossy())?;
        let line_index = self.find_heading(&file, &percent_decode_str(anchor).decode_utf8_lossy());
        Some(Definition { span, file, line_index: line_index.unwrap_or(0) })
    }

    /// The file at `input`, or the `SKILL.md` in that directory. An empty `input` is the buffer.
    pub(super) fn resolve_path(&self, input: &str) -> Option<PathBuf> {
        if input.is_empty() {
            return Some(self.file.path.clone());
        }
        let skill_directory = self.skill_directory.as_deref();
        let plugin_directory = self.find_plugin_directory();
        let (path, bases) = if let Some(path) = input.strip_prefix(SKILL_DIRECTORY_PREFIX) {
            (path, vec![skill_directory])
        } else if let Some(path) = input.strip_prefix(PLUGIN_ROOT) {
            (path, vec![plugin_directory])
        } else {
            let root = Some(self.get_environment().find_project_root());
            (input, vec![self.file.path.parent(), skill_directory, plugin_directory, root])
        };
        let targets =
            bases.into_iter().flatten().map(|base| paths::normalize_path(&base.join(path)));
        targets
            .flat_map(|target| [target.join(SKILL_FILE), target])
            .find(|file| self.overlay.is_file(file))
    }

    /// The index of the line of `file` that defines `anchor`.
    fn find_heading(&self, file: &Path, anchor: &str) -> Option<usize> {
        if anchor.is_empty() {
            return None;
        }
        let target = self.overlay.read_skill(file, None).ok()?;
        let source = &target.text;
        let outline = Outline::parse(source, target.get_body_span().start);
        text::iter_lines(source, 0..source.len()).position(|line| {
            let anchors = Outline::parse(line.text, 0).anchors;
            line.start >= target.get_body_span().start
                && outline.find_literal_at(line.start).is_none()
                && Headings::new(anchors, line.text).contains_anchor(anchor)
        })
    }

    /// A name counts in a `skills` list, after `/` or `Skill(`, and alone in a code span.
    fn find_skill_name(&self, offset: usize) -> Option<Definition> {
        let span = self.find_word(offset, "_-");
        let source = &self.file.text;
        let (before, after) = (&source[..span.start], &source[span.end..]);
        let is_slash_command = before.strip_suffix('/').is_some_and(|before| {
            before.is_empty() || before.ends_with([' ', '\n', '\r', '`', '('])
        }) && !after.starts_with('/');
        let is_name = is_slash_command
            || before.ends_with("Skill(")
            || before.ends_with('`') && after.starts_with('`')
            || self.find_key(offset).is_some_and(|(key, _)| key == "skills");
        if !is_name {
            return None;
        }
        let skills = self.project.index.iter_skills();
        let copies = skills.filter(|(name, _)| *name == source[span.clone()]).map(|(_, file)| file);
        let file = copies.min_by_key(|file| {
            paths::make_relative(file, self.file.get_directory()).components().count()
        })?;
        Some(Definition { span, file: file.into(), line_index: 0 })
    }
}
