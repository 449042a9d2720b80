//! Errors in the linter's configuration.

use crate::agents::UnknownTargetError;

#[derive(Debug, thiserror::Error)]
pub enum LintError {
    #[error("there is no rule named `{name}`")]
    UnknownRule { name: String, suggestion: Option<&'static str> },
    #[error("`skills.toml` has an invalid path pattern: {0}")]
    Pattern(#[from] ignore::Error),
    #[error(transparent)]
    UnknownTarget(#[from] UnknownTargetError),
}
