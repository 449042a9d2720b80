//! A skill to lint, with what the rules need to know about its location.

use std::io;
use std::path::PathBuf;

use super::file_system::FileSystem;
use crate::catalog::scan::SkillCandidate;
use crate::skill::files::{SkillFile, UnsupportedEntry};
use crate::skill::{Skill, SkillFiles};
use crate::util::paths;

#[derive(Clone, Debug)]
pub struct LintInput {
    pub skill: Skill,
    pub files: SkillFiles,
    pub location: InputLocation,
}

#[derive(Clone, Debug, Default)]
pub struct InputLocation {
    /// Whether the skill's paths are in the linter's file system, so that rules can read other paths.
    pub is_on_disk: bool,
    /// Whether the author chose the directory's name, which is not so for a repository's root.
    pub has_authored_name: bool,
    /// Whether the file is a slash command, such as `.claude/commands/tea.md`.
    pub is_command: bool,
    /// The repository or project that contains the skill.
    pub root: Option<PathBuf>,
    /// The agent's skills directory that contains the skill.
    pub skills_directory: Option<PathBuf>,
    /// The agent that reads `skills_directory`, if the directory's name does not identify it.
    pub agent_id: Option<&'static str>,
    /// The directory of the plugin that contains the skill.
    pub plugin: Option<PathBuf>,
    /// The path and target of each symlink that points outside the skill's directory.
    pub escaping_symlinks: Vec<(String, PathBuf)>,
}

impl InputLocation {
    /// For a skill in an archive, or one that is not installed yet.
    pub fn in_memory() -> Self {
        Self::default()
    }
}

impl LintInput {
    pub fn new(skill: Skill, files: SkillFiles, location: InputLocation) -> Self {
        Self { skill, files, location }
    }

    /// Reads a skill's directory. A symlink that stays in the repository counts as its content.
    pub(super) fn read_candidate(
        file_system: &dyn FileSystem,
        candidate: &SkillCandidate,
        mut location: InputLocation,
    ) -> io::Result<Self> {
        let skill = file_system.read_skill(&candidate.file, candidate.size)?;
        let directory = paths::get_parent(&candidate.file);
        if location.is_command {
            // The other files in its directory are other commands.
            let bytes = skill.encoding.encode(&skill.text).unwrap_or_default();
            let file =
                SkillFile::in_memory(paths::get_file_name(&candidate.file).into_owned(), &bytes);
            let mut files = SkillFiles::default();
            files.include_file(file);
            return Ok(Self::new(skill, files, location));
        }
        let mut files = file_system.list_skill_files(directory, directory);
        for (path, entry) in &files.unsupported {
            if let UnsupportedEntry::Escapes(target) = entry {
                location.escaping_symlinks.push((path.clone(), target.clone()));
            }
        }
        if let Some(root) = &location.root
            && !location.escaping_symlinks.is_empty()
        {
            files = file_system.list_skill_files(directory, root);
        }
        Ok(Self::new(skill, files, location))
    }
}
