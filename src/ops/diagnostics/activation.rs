use crate::install::activation::ActivationError;
use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};

impl Diagnostic for ActivationError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Conflict(_) | Self::NotAProject { .. } => ErrorKind::Rejected,
            Self::UnsupportedMode(_) | Self::IgnoredSettings { .. } => ErrorKind::InvalidInput,
            Self::Transaction(error) => Diagnostic::kind(error),
            Self::Io(_) => ErrorKind::Io,
        }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        let text = match self {
            Self::NotAProject { .. } => "pass `-g` to change your personal settings",
            Self::IgnoredSettings { .. } => "nothing was changed; fix the file and try again",
            Self::Transaction(error) => return error.build_hints(context),
            _ => return Vec::new(),
        };
        vec![Hint::from_text(text)]
    }
}
