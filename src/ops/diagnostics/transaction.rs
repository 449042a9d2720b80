use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};
use crate::transaction::TransactionError;

impl Diagnostic for TransactionError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Exists(_) | Self::Changed(_) => ErrorKind::StalePlan,
            Self::EditedSince(_) | Self::SourceChanged(_) => ErrorKind::Rejected,
            Self::Busy(_) => ErrorKind::Unavailable,
            Self::Edit { .. }
            | Self::InvalidEncoding(_)
            | Self::InvalidJournal { .. }
            | Self::FormatVersion(_) => ErrorKind::InvalidInput,
            Self::Io(_) | Self::BackupDamaged(_) => ErrorKind::Io,
        }
    }

    fn build_hints(&self, _: &OpsContext) -> Vec<Hint> {
        let text = match self {
            Self::Changed(_) | Self::SourceChanged(_) | Self::Busy(_) => "run the command again",
            Self::EditedSince(_) => "add `--force` to back up the later edit and continue",
            Self::Edit { .. } | Self::InvalidEncoding(_) => {
                "nothing was changed; fix the file and try again"
            }
            Self::FormatVersion(_) => "a newer release of `skills` can read it",
            _ => return Vec::new(),
        };
        vec![Hint::from_text(text)]
    }
}
