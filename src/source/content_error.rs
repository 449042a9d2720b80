//! Why the content of a file in a git repository is unavailable.

use std::error::Error;
use std::sync::Arc;

use super::hard_limits;
use crate::util::text::format_byte_size;

/// The failure of a nested fetch. Its type is erased, because a fetch error can contain this one.
type NestedError = Arc<dyn Error + Send + Sync>;

/// Each message follows the entry's path.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ContentError {
    #[error("was not fetched, because its skill was not selected")]
    Deferred,
    #[error("could not be fetched: {0}")]
    Transfer(NestedError),
    #[error("could not be fetched: the server did not send it")]
    NotSent,
    #[error("is {}, and the hard limit for one file is {}", format_byte_size(*.0), format_byte_size(hard_limits::MAX_FILE_BYTES))]
    TooLarge(u64),
    #[error("is a git submodule that could not be fetched: {0}")]
    Submodule(NestedError),
    #[error("is in the submodule `{path}`, which could not be fetched: {cause}")]
    InSubmodule { path: String, cause: NestedError },
    #[error(
        "is a git submodule that is not checked out; run `git submodule update --init`, or import the repository's URL"
    )]
    SubmoduleNotCheckedOut,
    #[error("is a Git LFS pointer; run `git lfs pull` in its repository to get the content")]
    LfsPointer,
    #[error("is stored in Git LFS, and `git lfs` is not installed")]
    LfsNotInstalled,
    #[error("is stored in Git LFS, and could not be fetched: {0}")]
    LfsTransfer(NestedError),
    /// `stderr` is displayed, and never interpreted.
    #[error("is stored in Git LFS, and could not be fetched: {stderr}")]
    LfsFailed { stderr: String },
    #[error("is stored in Git LFS, and could not be fetched: the server did not send the object")]
    LfsNotSent,
    #[error("is stored in Git LFS, and its content does not match the pointer's size and SHA-256")]
    LfsMismatch,
}
