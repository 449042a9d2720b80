//! Problems in a source that do not affect the skills that were found.

use super::content_error::ContentError;
use super::error::SubmoduleFailure;

#[derive(Clone, Debug, thiserror::Error)]
pub enum SourceWarning {
    /// `message` is the parser's. It is displayed, and never interpreted.
    #[error("the packs in `{path}` cannot be read: {message}")]
    InvalidManifest { path: String, message: String },
    #[error(transparent)]
    SubmoduleUnavailable(SubmoduleFailure),
    #[error("`{path}` {}", ContentError::SubmoduleNotCheckedOut)]
    SubmoduleNotCheckedOut { path: String },
    #[error("in the plugin `{plugin}`, {warning}")]
    InPlugin { plugin: String, warning: Box<SourceWarning> },
}

impl SourceWarning {
    /// The path of the submodule that could not be searched for skills, if that is the problem.
    pub(super) fn get_submodule_path(&self) -> Option<&str> {
        match self {
            Self::InvalidManifest { .. } => None,
            Self::SubmoduleUnavailable(SubmoduleFailure { path, .. })
            | Self::SubmoduleNotCheckedOut { path } => Some(path),
            Self::InPlugin { warning, .. } => warning.get_submodule_path(),
        }
    }
}
