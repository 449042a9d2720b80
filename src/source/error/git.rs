//! Why a repository or a submodule could not be fetched.

use std::sync::Arc;

use super::FetchError;
use crate::source::hard_limits;
use crate::util::text::format_byte_size;

/// No variant contains a credential.
#[derive(Clone, Debug, thiserror::Error)]
pub enum GitError {
    /// `message` is git's stderr. It is displayed, and never interpreted.
    #[error("`{url}` could not be reached: {message}")]
    Failed { url: String, message: String },
    #[error("`{url}` does not serve git's smart HTTP protocol: {message}")]
    NotSmartHttp { url: String, message: String },
    #[error("`{url}` could not be reached: git timed out after {seconds}s without progress")]
    Timeout { url: String, seconds: u64 },
    #[error("the transfer from `{url}` exceeds the hard limit of {}", format_byte_size(*limit))]
    TransferLimit { url: String, limit: u64 },
    #[error("git cannot read the blob of `{path}`")]
    UnreadableBlob { path: String },
    #[error(transparent)]
    Submodule(SubmoduleFailure),
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("the submodule `{path}` could not be fetched: {cause}")]
pub struct SubmoduleFailure {
    pub path: String,
    pub cause: Arc<SubmoduleError>,
}

impl GitError {
    /// Whether the source was rejected, as opposed to being unreachable.
    pub fn is_rejection(&self) -> bool {
        match self {
            Self::TransferLimit { .. } => true,
            Self::Submodule(failure) => match &*failure.cause {
                SubmoduleError::Fetch(error) => error.is_rejection(),
                _ => true,
            },
            _ => false,
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum SubmoduleError {
    #[error("`.gitmodules` has no URL for it")]
    NoUrl,
    #[error("its relative URL has more `..` segments than the parent repository's path")]
    RelativeUrl,
    #[error("its URL is a local path, and the parent repository is remote")]
    LocalUrl,
    #[error(
        "it exceeds the hard limit of {} levels of submodules",
        hard_limits::MAX_SUBMODULE_DEPTH
    )]
    TooDeep,
    #[error("it exceeds the hard limit of {} submodules", hard_limits::MAX_SUBMODULES)]
    TooMany,
    #[error(transparent)]
    Fetch(#[from] FetchError),
}
