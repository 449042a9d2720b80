//! Why a profile cannot be selected.

use crate::install::profile::{ProfileStateError, SelectionError};
use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};

#[derive(Debug, thiserror::Error)]
#[error("a profile applies to one project, not to your personal settings")]
pub struct UserScopeError;

impl Diagnostic for UserScopeError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidInput
    }

    fn build_hints(&self, _context: &OpsContext) -> Vec<Hint> {
        vec![Hint::from_text("run it in a project, without `-g`")]
    }
}

impl Diagnostic for SelectionError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::UnknownProfile { .. } => ErrorKind::Rejected,
            Self::InvalidPattern { .. } => ErrorKind::InvalidInput,
        }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        match self {
            Self::UnknownProfile { suggestion: Some(name), .. } => {
                vec![Hint::from_text(format!("did you mean `{name}`?"))]
            }
            Self::UnknownProfile { .. } => {
                vec![Hint::from_command(
                    context.build_command("profile").with_operand("list"),
                    "see the profiles",
                )]
            }
            Self::InvalidPattern { .. } => Vec::new(),
        }
    }
}

impl Diagnostic for ProfileStateError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Io(_) => ErrorKind::Io,
            Self::Invalid { .. } | Self::Version(_) => ErrorKind::InvalidInput,
        }
    }
}
