//! The files of an entry that a model may read: none outside its directory, and none excluded.

use std::io;
use std::path::{Component, Path};

use super::CatalogEntry;
use crate::skill::exclusion::Exclusion;
use crate::skill::files::{SkillFile, UnsupportedEntry};
use crate::skill::{Skill, SkillFiles, exclusion};
use crate::util::{paths, text};

#[derive(Debug, thiserror::Error)]
pub enum ContentError {
    #[error("`{0}` is built into the agent, and has no files to read")]
    Bundled(String),
    #[error("`{0}` leaves the skill's directory")]
    Outside(String),
    #[error("`{0}` is excluded ({1})")]
    Excluded(String, Exclusion),
    #[error("`{0}` {1}")]
    Unsupported(String, UnsupportedEntry),
    #[error("the skill has no file `{path}`")]
    Missing { path: String, suggestion: Option<String> },
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

impl CatalogEntry {
    /// Reads the whole Markdown file from disk.
    pub fn read_skill(&self) -> Result<Skill, ContentError> {
        let file = self.get_path().ok_or_else(|| ContentError::Bundled(self.name.clone()))?;
        let skill = Skill::read(file)?;
        // An agent follows this symlink anywhere, but it must not expose a credential file.
        if file.is_symlink() {
            let target = paths::to_slash_string(&dunce::canonicalize(file)?);
            let exclusion = exclusion::classify_file(&target, || skill.text.clone().into());
            if exclusion == Some(Exclusion::Secret) {
                let file_name = paths::get_file_name(file).into();
                return Err(ContentError::Excluded(file_name, Exclusion::Secret));
            }
        }
        Ok(skill)
    }

    /// Scans its directory on disk. A standalone file or a bundled skill has no files.
    pub fn scan_files(&self) -> SkillFiles {
        self.get_directory()
            .map(|directory| SkillFiles::scan(directory, directory))
            .unwrap_or_default()
    }

    /// The file at `input`, a path relative to its directory.
    pub fn find_file(&self, input: &str) -> Result<SkillFile, ContentError> {
        let relative_path = paths::normalize_path(Path::new(input));
        if !relative_path.components().all(|component| matches!(component, Component::Normal(_))) {
            return Err(ContentError::Outside(input.into()));
        }
        let files = self.scan_files();
        let path = paths::to_slash_string(&relative_path);
        if let Some(file) = files.get(&path) {
            return Ok(file.clone());
        }
        for (excluded_path, exclusion) in &files.excluded {
            if relative_path.starts_with(excluded_path) {
                return Err(ContentError::Excluded(path, *exclusion));
            }
        }
        for (unsupported_path, reason) in &files.unsupported {
            if relative_path.starts_with(unsupported_path) {
                return Err(match reason {
                    UnsupportedEntry::Escapes(_) => ContentError::Outside(path),
                    _ => ContentError::Unsupported(unsupported_path.clone(), reason.clone()),
                });
            }
        }
        let file_paths = files.files.iter().map(|file| file.path.as_str());
        let suggestion = text::find_closest(&path, file_paths).map(String::from);
        Err(ContentError::Missing { path, suggestion })
    }
}
