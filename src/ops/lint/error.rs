//! The errors of `validate`. Each path is as the user would write it.

use super::ValidateOptions;
use crate::lint::baseline::BaselineError;
use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};
use crate::source::FetchError;

#[derive(Debug, thiserror::Error)]
pub enum ValidateError {
    #[error("`--template {0}` is not a directory")]
    InvalidTemplate(String),
    #[error("the baseline `{path}` does not exist")]
    MissingBaseline { path: String, options: Box<ValidateOptions> },
    #[error(transparent)]
    InvalidBaseline(#[from] BaselineError),
    #[error("`{path}`: {cause}")]
    InvalidArchive { path: String, cause: FetchError },
    #[error("`--changed` needs a git repository, and `{0}` is not in one")]
    NoRepository(String),
    #[error("`--changed` compares a repository's skills, so it cannot be used with `-g`")]
    ChangedUserScope,
    #[error("`{0}` is not a commit of this repository; fetch it first")]
    UnknownRevision(String),
    #[error("`{0}` does not exist; if it is a revision, write `--changed={0}`")]
    RevisionAsPath(String),
    #[error("`{0}` and `HEAD` have no merge base; in a shallow clone, fetch more history")]
    NoMergeBase(String),
    #[error("git failed to list the changed files, or is not installed")]
    UnreadableChanges,
    #[error("failed to watch for changes")]
    Watch(#[from] notify::Error),
}

impl Diagnostic for ValidateError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::InvalidArchive { cause, .. } if cause.is_rejection() => ErrorKind::Rejected,
            Self::UnreadableChanges | Self::Watch(_) => ErrorKind::Unavailable,
            _ => ErrorKind::InvalidInput,
        }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        let Self::MissingBaseline { path, options } = self else { return Vec::new() };
        let command = options.build_command(context).with_option("--write-baseline", path);
        vec![Hint::from_command(command, "create it")]
    }
}
