//! Why a plan cannot be made, and why one skill is excluded from a plan.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use super::activation::{ActivationConflict, ActivationError};
use super::patch::PatchError;
use crate::agents::AgentSpec;
use crate::lockfile::{IdentifierError, LockfileError};
use crate::skill::EditError;
use crate::skill::files::LimitViolation;
use crate::source::{FetchError, SkillFileError, SourceError};
use crate::transaction::TransactionError;

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Manifest(#[from] crate::manifest::ManifestError),
    #[error(transparent)]
    Lockfile(#[from] LockfileError),
    #[error(transparent)]
    Activation(#[from] ActivationError),
    #[error(transparent)]
    Transaction(#[from] TransactionError),
}

#[derive(Debug, thiserror::Error)]
pub enum RejectionReason {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error("the source in the lockfile is invalid: {0}")]
    InvalidSource(SourceError),
    #[error("the source no longer contains the skill")]
    Gone,
    #[error("the source seems to have renamed the skill to `{new_name}`")]
    Renamed { new_name: String, source_address: String },
    #[error("the skill is not installed")]
    NotInstalled,
    #[error("the installed files are outdated or incomplete, not edited")]
    Stale,
    #[error(transparent)]
    Patch(#[from] PatchError),
    #[error("the skill came from {0}, so it can only be verified")]
    NoSource(String),
    #[error("the source no longer has the locked `{0}`")]
    ChecksumMismatch(String),
    #[error("the source adds `{0}`, where you have a file that git ignores; move that file first")]
    IgnoredFileCollision(String),

    #[error("{}", format_first(.0))]
    InvalidFiles(Vec<SkillFileError>),
    #[error("{}", format_first(.0))]
    OverLimits(Vec<LimitViolation>),
    #[error(transparent)]
    Identifier(#[from] IdentifierError),
    #[error(transparent)]
    Rename(#[from] EditError),

    #[error("{display_path} already exists")]
    Exists { display_path: String, is_locked: bool, is_identical: bool },
    #[error("this directory is not a project")]
    NotAProject,
    #[error("a skill cannot be replaced by a symlink to itself")]
    SymlinkToItself,
    #[error("`{name}` is the name of a skill that {agent} has built in")]
    BundledName { name: String, agent: &'static str },
    #[error("the skill cannot be installed enabled: {0}")]
    CannotEnable(ActivationConflict),
    #[error("the skill would not stay disabled: {conflict}")]
    UpdateEnables { agent: &'static AgentSpec, conflict: ActivationConflict },
    #[error("the skill would not stay disabled for another agent: {0}")]
    ReplacementEnables(ActivationConflict),
    #[error(transparent)]
    Activation(#[from] ActivationError),

    #[error("`{}` still contains conflict markers", .0.display())]
    ConflictMarkers(PathBuf),
    #[error("`{}` is unchanged, so it is still a conflict", copy.display())]
    UnresolvedConflict { copy: PathBuf, acceptance: PathBuf },
    #[error("your `{ours}` collides with `{theirs}` in the source")]
    PathCollision { ours: String, theirs: String },
    #[error("the frontmatter would no longer be valid YAML with a description")]
    InvalidFrontmatter,
}

impl RejectionReason {
    /// Whether the source could not be fetched, as opposed to being fetched or read and rejected.
    pub fn is_unreachable(&self) -> bool {
        matches!(self, Self::Fetch(error) if !error.is_rejection())
    }
}

impl From<SourceError> for RejectionReason {
    fn from(error: SourceError) -> Self {
        Self::InvalidSource(error)
    }
}

fn format_first(errors: &[impl Display]) -> String {
    match errors {
        [] => String::new(),
        [error] => error.to_string(),
        [error, others @ ..] => format!("{error}; and {} more", others.len()),
    }
}
