//! Why an export, or one skill of it, fails.

use std::io;

use crate::agents::ConversionError;
use crate::ops::skill_copy::CopyError;
use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};
use crate::skill::files::LimitViolation;
use crate::source::entry::EntryError;
use crate::source::hard_limits::HardLimitError;

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("there are no skills here to export")]
    NoSkills,
    #[error(transparent)]
    DuplicateName(DuplicateName),
    #[error("claude.ai accepts only one skill in a zip")]
    MultipleSkills,
    #[error("`{display_path}` is not a regular file")]
    NotRegularFile { display_path: String },
    #[error("`{display_path}` already exists")]
    OutputExists { display_path: String },
    #[error("cannot write `{display_path}`")]
    Write { display_path: String, source: io::Error },
    #[error("the zip and the JSON cannot both go to stdout")]
    StreamWithJson,
    #[error("a zip cannot be written to a terminal")]
    StreamToTerminal,
}

impl Diagnostic for ExportError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Write { .. } => ErrorKind::Io,
            Self::StreamWithJson | Self::StreamToTerminal => ErrorKind::InvalidInput,
            _ => ErrorKind::Rejected,
        }
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        let text = match self {
            Self::NoSkills => {
                "`-g` selects your personal skills, and `--dir PATH` a directory of them"
            }
            Self::DuplicateName(_) => "export them one at a time, with `-o`",
            Self::MultipleSkills => "omit `-o`, or give it a directory, for one zip each",
            Self::OutputExists { .. } => {
                "pass `--force` to overwrite it, or `-o` to name another file"
            }
            Self::StreamWithJson => "name a file with `-o`, or omit `--format json`",
            Self::StreamToTerminal => "redirect stdout, or name a file with `-o`",
            Self::NotRegularFile { .. } | Self::Write { .. } => return Vec::new(),
        };
        vec![Hint::from_text(text)]
    }
}

/// Two skills that would have the same path in a zip. The fields are display paths.
#[derive(Debug, thiserror::Error)]
#[error("{second} has the same directory name as {first}")]
pub struct DuplicateName {
    pub first: String,
    pub second: String,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ExportWarning {
    #[error("{0}, and is skipped")]
    DuplicateName(DuplicateName),
    #[error("{display_path} exceeds a hard limit of `import`: {cause}")]
    NotImportable { display_path: String, cause: HardLimitError },
}

/// One reason why a skill cannot be exported.
#[derive(Debug, thiserror::Error)]
pub enum RejectionReason {
    #[error("its directory {0}")]
    DirectoryName(EntryError),
    #[error(transparent)]
    Copy(CopyError),
    #[error("{path}:{line}: {message} ({rule})")]
    Finding { path: String, line: usize, message: String, rule: &'static str },
    #[error(transparent)]
    Conversion(ConversionError),
    #[error(transparent)]
    Limit(LimitViolation),
}

impl serde::Serialize for RejectionReason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
