//! Why a manifest, or one of its entries, cannot be used.

use std::io;
use std::path::PathBuf;

use crate::config::ConfigError;
use crate::lockfile::IdentifierError;
use crate::source::SourceError;

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Entry(#[from] Box<InvalidEntry>),
    #[error("`{}` is not valid: line {line}: {problem}", path.display())]
    Setting { path: PathBuf, line: usize, problem: Box<EntryProblem> },
    #[error("`{}` is a symlink that leaves the project", .0.display())]
    OutsideProject(PathBuf),
    #[error("failed to edit the manifest: {0}")]
    Edit(#[from] Box<toml_edit::TomlError>),
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{display_path}, line {line}: in the entry `{key}`, {problem}")]
pub struct InvalidEntry {
    pub display_path: String,
    pub line: usize,
    pub key: String,
    pub problem: EntryProblem,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum EntryProblem {
    #[error("{}", .0.message())]
    Toml(Box<toml::de::Error>),
    #[error(transparent)]
    Identifier(#[from] IdentifierError),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("`{0}` is not a known agent")]
    UnknownAgent(String),
    #[error("`agents` is empty")]
    NoAgents,
    #[error("`skills` must be a table")]
    NotTable,
    #[error("`{0}` needs a `source`")]
    MissingSource(&'static str),
    #[error("`link` needs a `source` that is a directory on this machine")]
    LinkToFetched,
    #[error("the directory `{0}` is outside the project")]
    DirectoryOutsideProject(String),
    #[error("`directory` applies only to a project's manifest")]
    PersonalDirectory,
    #[error("the skill would be installed at the same path as the entry `{0}`")]
    Duplicate(String),
}
