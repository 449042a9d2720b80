//! The agents that `skills.toml` defines. A project's file is untrusted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::agent_spec::AgentSpec;
use super::directories::BaseDirectory;
use super::registry::{CUSTOM_AGENTS, find_agent};
use super::selection::{ALL_AGENTS, DETECTED_AGENTS};
use crate::config::{CustomAgent, Environment, InstallScope};
use crate::util::{fs, text};

/// A definition that is ignored.
#[derive(Debug, thiserror::Error)]
#[error("ignoring the agent `{id}` in {display_path}: {cause}")]
pub struct CustomAgentError {
    id: String,
    display_path: String,
    cause: DefinitionError,
}

#[derive(Debug, thiserror::Error)]
enum DefinitionError {
    #[error("{}", .0.message())]
    Syntax(Box<toml::de::Error>),
    #[error("an id consists of lowercase letters, digits and hyphens, and starts with a letter")]
    InvalidId,
    #[error("the id is already in use")]
    DuplicateId,
    #[error("`name` contains an invisible character")]
    InvalidName,
    #[error(
        "`project-directory` is `{0}`, expected a path such as `.tool/skills`: inside the project, \
        outside `.git`, and with `skills` as its last component only"
    )]
    InvalidProjectDirectory(String),
    #[error("`user-directory` is `{0}`, expected a path such as `~/.tool/skills`")]
    InvalidUserDirectory(String),
    #[error("only the personal skills.toml can set `user-directory`")]
    UserDirectoryInProject,
}

/// Only this table is parsed, so that an error elsewhere in the file fails no further command.
#[derive(Deserialize)]
struct DefinitionFile {
    #[serde(default, rename = "custom-agents")]
    definitions: BTreeMap<String, toml::Value>,
}

/// Adds the valid definitions to the known agents, and returns an error for each of the others.
/// A personal definition takes precedence. Only the first call in a process adds agents.
pub fn register_custom_agents(environment: &Environment) -> Vec<CustomAgentError> {
    let root = environment.find_project_root();
    let user_file = BaseDirectory::XDG_CONFIG.join("skills/skills.toml").resolve_path(environment);
    let files = [
        (user_file, InstallScope::User),
        (root.join("skills.toml"), InstallScope::Project),
        (root.join(".claude/skills.toml"), InstallScope::Project),
    ];
    let mut errors = Vec::new();
    CUSTOM_AGENTS.get_or_init(|| {
        let mut agents = Vec::<AgentSpec>::new();
        for (path, scope) in files {
            for (id, value) in read_definitions(&path) {
                match build_agent(environment, scope, &id, value) {
                    Ok(agent) if agents.contains(&agent) => {}
                    Ok(agent) => agents.push(agent),
                    Err(cause) => {
                        let display_path = environment.format_path(&path);
                        errors.push(CustomAgentError { id, display_path, cause });
                    }
                }
            }
        }
        agents
    });
    errors
}

/// A file that cannot be read or parsed is reported by the commands that need all of it.
fn read_definitions(path: &Path) -> BTreeMap<String, toml::Value> {
    let (source, _) = text::read_text(path).ok().flatten().unwrap_or_default();
    if !source.contains("custom-agents") {
        return BTreeMap::new();
    }
    toml::from_str(&source).map(|file: DefinitionFile| file.definitions).unwrap_or_default()
}

fn build_agent(
    environment: &Environment,
    scope: InstallScope,
    id: &str,
    value: toml::Value,
) -> Result<AgentSpec, DefinitionError> {
    let is_id_byte = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    if !id.starts_with(|first: char| first.is_ascii_lowercase()) || !id.bytes().all(is_id_byte) {
        return Err(DefinitionError::InvalidId);
    }
    if find_agent(id).is_some() || [ALL_AGENTS, DETECTED_AGENTS].contains(&id) {
        return Err(DefinitionError::DuplicateId);
    }
    let CustomAgent { name, project_directory, user_directory } =
        value.try_into().map_err(|error| DefinitionError::Syntax(Box::new(error)))?;
    let name = name.unwrap_or_else(|| id.into());
    if text::escape_invisible(&name) != name {
        return Err(DefinitionError::InvalidName);
    }
    if !is_skills_path(&project_directory) || !is_confined(environment, &project_directory) {
        return Err(DefinitionError::InvalidProjectDirectory(project_directory));
    }
    // An agent lives as long as the process, like the rows of the table.
    let [id, name, project_directory] =
        [id.into(), name, project_directory].map(|text: String| &*text.leak());
    let Some(user_directory) = user_directory else {
        return Ok(AgentSpec::from_project_directory(id, name, project_directory));
    };
    if scope == InstallScope::Project {
        return Err(DefinitionError::UserDirectoryInProject);
    }
    let Some(path) = user_directory.strip_prefix("~/").filter(|path| is_skills_path(path)) else {
        return Err(DefinitionError::InvalidUserDirectory(user_directory));
    };
    Ok(AgentSpec::new(
        id,
        name,
        project_directory,
        BaseDirectory::HOME.join(path.to_owned().leak()),
    ))
}

/// The name `skills` gives each directory its own lockfile, and keeps a skill's files out of
/// directories whose content is executed, such as `node_modules` or `.github/workflows`.
fn is_skills_path(path: &str) -> bool {
    let is_valid_parent = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || "._-".contains(character))
            && !name.ends_with('.')
            && ![".git", "node_modules", "skills", "skills-disabled"]
                .iter()
                .any(|reserved| name.eq_ignore_ascii_case(reserved))
    };
    let mut names = path.rsplit('/');
    names.next() == Some("skills") && names.all(is_valid_parent)
}

/// Whether `directory` and its parent, which has the lockfile, stay in the project and out of
/// `.git` once symlinks are resolved.
fn is_confined(environment: &Environment, directory: &str) -> bool {
    let root = environment.find_project_root();
    let path = root.join(directory);
    let is_inside = |path: PathBuf| {
        let is_outside_git =
            |relative: &Path| !relative.iter().any(|name| name.eq_ignore_ascii_case(".git"));
        path.strip_prefix(root).is_ok_and(is_outside_git)
    };
    let mut ancestors = path.ancestors().take_while(|ancestor| *ancestor != root);
    // The target of a broken symlink could be created later.
    ancestors.all(|path| {
        (path.exists() || !path.is_symlink()) && is_inside(fs::canonicalize_existing(path))
    })
}
