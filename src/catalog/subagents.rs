//! Claude Code's subagents, which can preload skills by name.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::agents::claude;
use crate::config::Environment;
use crate::skill::Skill;

#[derive(Clone, Debug)]
pub struct Subagent {
    pub name: String,
    /// The names in its `skills` field, which is a list or a string.
    pub skills: Vec<String>,
    /// Its Markdown file, whose frontmatter has the same syntax as a skill's.
    pub file: Skill,
}

/// The subagents that are available in the working directory, closest first.
pub fn find_subagents(environment: &Environment) -> Vec<Subagent> {
    environment
        .iter_project_ancestors()
        .map(|ancestor| ancestor.join(".claude"))
        .chain([claude::get_config_directory(environment)])
        .flat_map(|directory| list_subagent_files(&directory.join("agents")))
        .filter_map(|file| read_subagent(&file))
        .collect()
}

/// The Markdown files in an `agents` directory, at any depth.
pub fn list_subagent_files(directory: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(directory).sort_by_file_name().into_iter().flatten();
    let paths = entries.map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn read_subagent(path: &Path) -> Option<Subagent> {
    let file = Skill::read_head(path).ok()?;
    Some(Subagent { name: file.get_name()?.into_owned(), skills: file.get_tools("skills"), file })
}
