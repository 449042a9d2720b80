//! Why an installer's records cannot be read, and why one skill cannot be adopted.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crate::install::RejectionReason;
use crate::lockfile::{IdentifierError, LockfileError};
use crate::source::{FetchError, SourceError};

/// A file of another installer that cannot be read. Its other files still are.
#[derive(Debug)]
pub struct RecordFileError {
    pub path: PathBuf,
    pub cause: RecordError,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Yaml(#[from] serde_yaml::Error),
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    #[error("version {0} of the format is not supported")]
    Version(u64),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum AdoptionError {
    #[error("the installer's record is invalid: {0}")]
    InvalidRecord(Arc<serde_json::Error>),
    #[error("the recorded source is invalid: {0}")]
    InvalidSource(#[from] SourceError),
    #[error("a source of type `{0}` cannot be adopted")]
    UnsupportedSource(String),
    #[error("the source has no skill at `{0}`")]
    NoSkillAtPath(String),
    #[error("the source has no skill named `{0}`")]
    NoSkillWithName(String),
    #[error("the skill must first be moved to {0}, where a lockfile can record it")]
    NotMovable(String),
    #[error(transparent)]
    Identifier(#[from] IdentifierError),
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error(transparent)]
    Lockfile(Arc<LockfileError>),
    #[error(transparent)]
    Rejected(Arc<RejectionReason>),
}

impl From<RejectionReason> for AdoptionError {
    fn from(reason: RejectionReason) -> Self {
        Self::Rejected(reason.into())
    }
}

impl From<io::Error> for AdoptionError {
    fn from(error: io::Error) -> Self {
        RejectionReason::from(error).into()
    }
}

impl From<LockfileError> for AdoptionError {
    fn from(error: LockfileError) -> Self {
        Self::Lockfile(error.into())
    }
}
