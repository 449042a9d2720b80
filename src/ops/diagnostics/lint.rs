use crate::config::CommandLine;
use crate::lint::{LintError, SelectionError};
use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};

impl Diagnostic for LintError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidInput
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        match self {
            Self::UnknownRule { suggestion: Some(name), .. } => {
                vec![Hint::DidYouMean((*name).into())]
            }
            Self::UnknownRule { suggestion: None, .. } => {
                let command = CommandLine::from_subcommand("rules");
                vec![Hint::from_command(command, "list the rules")]
            }
            Self::Pattern(_) | Self::UnknownTarget(_) => Vec::new(),
        }
    }
}

impl Diagnostic for SelectionError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidInput
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        match self {
            Self::Missing(_) => Vec::new(),
            Self::TooWide(_) => {
                vec![Hint::from_text("pass a project directory, or `-g` for your personal skills")]
            }
        }
    }
}
