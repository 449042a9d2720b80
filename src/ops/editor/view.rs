//! One buffer, with what is needed to interpret a position in it.

use std::path::{Path, PathBuf};

use super::project::Project;
use crate::config::Environment;
use crate::lint::OverlayFileSystem;
use crate::skill::recover::parse_key;
use crate::skill::{Skill, fence, is_skill_file};
use crate::util::text::{self, Span};
use crate::util::{fs, paths};

/// The keys whose values are tool lists. `tools` is a subagent's.
pub const TOOL_KEYS: [&str; 4] = ["allowed-tools", "disallowed-tools", "disallowedTools", "tools"];

pub struct BufferView<'a> {
    pub(super) project: &'a Project,
    pub(super) overlay: OverlayFileSystem,
    /// The buffer's path, with symlinks unresolved.
    editor_path: PathBuf,
    /// The parsed buffer, which need not be a `SKILL.md`. Its path is canonical.
    pub(super) file: Skill,
    /// The directory of the skill that contains the file, under the path that an agent uses.
    pub(super) skill_directory: Option<PathBuf>,
}

impl<'a> BufferView<'a> {
    pub(super) fn new(
        project: &'a Project,
        overlay: OverlayFileSystem,
        editor_path: &Path,
        file: Skill,
    ) -> Self {
        let environment = &project.context.environment;
        let candidate = project.index.find_candidate(environment, &overlay, &file.path);
        let skill_directory = candidate
            .filter(|candidate| !candidate.is_standalone_file)
            .map(|candidate| paths::get_parent(&candidate.file).into());
        Self { project, overlay, editor_path: editor_path.into(), file, skill_directory }
    }

    /// `file` through the same symlinks as the buffer if possible, so that it is not opened twice.
    pub(super) fn to_editor_path(&self, file: PathBuf) -> PathBuf {
        let relative_path = paths::make_relative(&file, self.file.get_directory());
        let alias =
            paths::normalize_path(&paths::get_parent(&self.editor_path).join(relative_path));
        if fs::canonicalize_existing(&alias) == fs::canonicalize_existing(&file) {
            alias
        } else {
            file
        }
    }

    pub(super) fn get_environment(&self) -> &Environment {
        &self.project.context.environment
    }

    pub(super) fn is_skill_file(&self) -> bool {
        is_skill_file(&paths::get_file_name(&self.editor_path))
    }

    /// Whether the frontmatter has the fields of a skill, as that of a command does.
    pub(super) fn has_skill_fields(&self) -> bool {
        let is_command = || self.file.path.ancestors().any(|parent| parent.ends_with("commands"));
        self.is_skill_file() || self.skill_directory.is_none() && is_command()
    }

    /// The nearest directory that has a plugin's or a marketplace's manifest.
    pub(super) fn find_plugin_directory(&self) -> Option<&Path> {
        self.file.path.ancestors().find(|directory| directory.join(".claude-plugin").is_dir())
    }

    /// Uses only the fences, because a half-typed line makes the parser end the block early.
    pub(super) fn is_in_frontmatter(&self, offset: usize) -> bool {
        let source = &self.file.text;
        let Some(open) = fence::find_opening_fence(source) else { return false };
        let line_start = text::find_line_at(source, offset).start;
        line_start > open.start
            && match fence::find_closed_block(source, open) {
                Some(block) => line_start < block.close.start,
                None => line_start <= self.file.get_body_span().start,
            }
    }

    /// The top-level key whose entry contains `offset`, even in invalid YAML, with its span.
    pub(super) fn find_key(&self, offset: usize) -> Option<(&str, Span)> {
        if !self.is_in_frontmatter(offset) {
            return None;
        }
        let source = &self.file.text;
        let lines = text::iter_lines(source, 0..text::find_line_at(source, offset).end());
        let unindented = lines.filter(|line| {
            !line.is_blank() && line.indent_len() == 0 && !line.text.starts_with(['-', '#'])
        });
        let line = unindented.last()?;
        parse_key(line.text).map(|key| (key, line.start..line.start + key.len()))
    }

    /// The run of letters, digits and `punctuation` around `offset`.
    pub(super) fn find_word(&self, offset: usize, punctuation: &str) -> Span {
        let is_part =
            |character: char| character.is_alphanumeric() || punctuation.contains(character);
        let (before, after) = self.file.text.split_at(offset);
        let end = offset + after.len() - after.trim_start_matches(is_part).len();
        before.trim_end_matches(is_part).len()..end
    }

    /// The nearest character boundary at or before `offset`.
    pub(super) fn clamp_offset(&self, offset: usize) -> usize {
        self.file.text.floor_char_boundary(offset)
    }
}
