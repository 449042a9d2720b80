//! A directory, an archive or a `SKILL.md` on this machine.

use std::io::Read;
use std::path::Path;

use crate::skill::{SKILL_FILE, Skill, is_skill_file};
use crate::source::tree::SourceTree;
use crate::source::{FetchError, archive, hard_limits};
use crate::util::{paths, text};

/// A file that may be an archive or a `SKILL.md`.
pub struct SourceFile<'a> {
    pub path: &'a Path,
    /// See [`SourceTree::title`].
    pub title: &'a str,
    /// Whether its name identifies it as Markdown.
    pub is_markdown: bool,
    /// The path or URL for messages.
    pub display_name: String,
}

pub fn open_path(path: &Path) -> Result<SourceTree, FetchError> {
    let display_name = paths::to_slash_string(path);
    if !path.exists() {
        return Err(FetchError::Missing(display_name));
    }
    if path.is_dir() {
        fs_err::read_dir(path)?;
        return Ok(SourceTree::from_directory(path));
    }
    let directory = paths::get_parent(path);
    let is_markdown = is_skill_file(&paths::get_file_name(path));
    if is_markdown && is_in_own_directory(path) {
        return Ok(SourceTree::from_directory(directory));
    }
    let title = if is_markdown { directory.file_name() } else { path.file_stem() };
    let title = &title.unwrap_or_default().to_string_lossy();
    SourceFile { path, title, is_markdown, display_name }.unpack_tree()
}

/// A `SKILL.md` in `Downloads` must not include the other files of `Downloads`.
fn is_in_own_directory(file: &Path) -> bool {
    let has_directory_name = |skill: Skill| skill.get_name() == Some(skill.get_directory_name());
    paths::get_parent(paths::get_parent(file)).ends_with("skills")
        || Skill::read_head(file).is_ok_and(has_directory_name)
}

impl SourceFile<'_> {
    /// Detects the format from the content, since downloads are often misnamed.
    pub fn unpack_tree(self) -> Result<SourceTree, FetchError> {
        if let Some(tree) = archive::unpack_archive(self.path, self.title)? {
            return Ok(tree);
        }
        let (file, size) = text::open_regular_file(self.path)?;
        let mut prefix = Vec::new();
        file.take(64).read_to_end(&mut prefix)?;
        let prefix = text::decode_text(&prefix).0.trim_start().to_ascii_lowercase();
        let is_web_page = prefix.starts_with("<!doctype") || prefix.starts_with("<html");
        if is_web_page || !self.is_markdown && !prefix.starts_with("---") {
            return Err(FetchError::UnknownFormat(self.display_name));
        }
        hard_limits::check_file_sizes([(SKILL_FILE, size)])?;
        let tree = SourceTree::create_temporary(self.title)?;
        fs_err::copy(self.path, tree.root.join(SKILL_FILE))?;
        Ok(tree)
    }
}
