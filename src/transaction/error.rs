//! The reasons why a change cannot be made or reverted.

use std::io;
use std::path::PathBuf;

use crate::util::format_version::FormatVersionError;

/// The reason why an edit cannot be applied to a file's text.
pub type EditError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum TransactionError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("`{}` already exists", .0.display())]
    Exists(PathBuf),
    #[error("`{}` changed while `skills` was working, so nothing was written", .0.display())]
    Changed(PathBuf),
    #[error("the source file `{}` changed after it was read, so nothing was written", .0.display())]
    SourceChanged(PathBuf),
    #[error("`{}` has changed since, and undoing would destroy that edit", .0.display())]
    EditedSince(PathBuf),
    #[error("the earlier copy of `{}` is missing from the history, or damaged", .0.display())]
    BackupDamaged(PathBuf),
    #[error("cannot edit `{}`: {cause}", path.display())]
    Edit { path: PathBuf, cause: EditError },
    #[error("cannot edit `{}`: the file is not valid UTF-8", .0.display())]
    InvalidEncoding(PathBuf),
    #[error("`{}` is not valid: {cause}", path.display())]
    InvalidJournal { path: PathBuf, cause: serde_json::Error },
    #[error(transparent)]
    FormatVersion(#[from] FormatVersionError),
    #[error("another `skills` process is still changing `{}`", .0.display())]
    Busy(PathBuf),
}
