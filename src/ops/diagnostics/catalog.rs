use crate::catalog::ContentError;
use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};

impl Diagnostic for ContentError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Unreadable(_) => ErrorKind::Io,
            _ => ErrorKind::Rejected,
        }
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        match self {
            Self::Missing { suggestion: Some(path), .. } => vec![Hint::DidYouMean(path.clone())],
            Self::Missing { .. } => vec![Hint::from_text("omit the file to list them all")],
            _ => Vec::new(),
        }
    }
}
