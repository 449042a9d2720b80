//! Why a source could not be fetched.

mod git;
mod status;

use std::io;
use std::net::IpAddr;
use std::sync::Arc;

pub use git::{GitError, SubmoduleError, SubmoduleFailure};
pub use status::{HttpClient, StatusError};

use super::entry::EntryError;
use super::hard_limits::HardLimitError;
use super::spec::SourceError;

/// No variant contains a credential. It is `Clone` so that one cached failure can be returned for
/// every skill of a repository.
#[derive(Clone, Debug, thiserror::Error)]
pub enum FetchError {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("`{0}` does not exist")]
    Missing(String),
    #[error("git is not installed, or not on the PATH")]
    NoGit,
    /// `cause` is the HTTP client's message.
    #[error("`{url}` could not be reached: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("`{url}` could not be reached: the server did not answer in time")]
    Timeout { url: String },
    #[error("`{url}` redirects to a malformed address")]
    MalformedRedirect { url: String },
    #[error("`{url}` redirects more than {} times", super::hard_limits::MAX_REDIRECTS)]
    TooManyRedirects { url: String },
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Status(#[from] StatusError),
    #[error("`{url}` has no branch, tag or commit `{revision}`")]
    NoRevision { url: String, revision: String },
    #[error(
        "`{url}` has no branch, tag or commit `{fragment}`, which is what `#{fragment}` selects"
    )]
    UnknownFragment { url: String, fragment: String },
    #[error(transparent)]
    Io(Arc<io::Error>),

    #[error("`{origin}` has no directory `{subpath}` with a skill in it")]
    NoSubpath { origin: String, subpath: String },
    #[error("`{0}` contains no `SKILL.md`")]
    NoSkills(String),
    #[error(
        "`{0}` is neither a directory, a zip nor a tar (plain, gzip, bzip2 or XZ), and is not a `SKILL.md`"
    )]
    UnknownFormat(String),
    #[error("the archive cannot be read: {0}")]
    Damaged(#[from] ArchiveError),
    #[error("the entry `{path}` {cause}")]
    Entry { path: String, cause: EntryError },
    #[error("the source exceeds a hard limit: {0}")]
    HardLimit(HardLimitError),
    #[error("`{host}` is at {address}, which is not a public address")]
    Private { host: String, address: IpAddr },
    #[error("the URL redirects to `{0}`, which is not https")]
    InsecureRedirect(String),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ArchiveError {
    /// The error of the library that reads the format.
    #[error("{0}")]
    Decoder(Arc<dyn std::error::Error + Send + Sync>),
    #[error("the end-of-archive marker is missing")]
    MissingEndMarker,
    #[error("the compressed content is not a tar")]
    NotTar,
    #[error("the file changed while it was being read")]
    ChangedWhileReading,
}

impl FetchError {
    /// Whether the source was rejected, as opposed to being unavailable.
    pub fn is_rejection(&self) -> bool {
        match self {
            Self::Git(error) => error.is_rejection(),
            Self::NoSubpath { .. }
            | Self::NoSkills(_)
            | Self::UnknownFormat(_)
            | Self::Damaged(_)
            | Self::Entry { .. }
            | Self::HardLimit(_)
            | Self::Private { .. }
            | Self::InsecureRedirect(_) => true,
            _ => false,
        }
    }
}

impl From<io::Error> for FetchError {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

impl From<HardLimitError> for FetchError {
    fn from(error: HardLimitError) -> Self {
        Self::HardLimit(error)
    }
}
