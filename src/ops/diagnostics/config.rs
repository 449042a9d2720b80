use crate::config::ConfigError;
use crate::manifest::{InvalidEntry, ManifestError};
use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};

impl Diagnostic for ConfigError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidInput
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        let is_conflict = matches!(self, Self::MergeConflict { .. });
        is_conflict.then(|| build_repair_hint(context)).into_iter().collect()
    }
}

impl Diagnostic for ManifestError {
    fn kind(&self) -> ErrorKind {
        if matches!(self, Self::Io(_)) { ErrorKind::Io } else { ErrorKind::InvalidInput }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        if let Self::Config(error) = self { error.build_hints(context) } else { Vec::new() }
    }
}

impl Diagnostic for InvalidEntry {
    fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidInput
    }
}

pub(super) fn build_repair_hint(context: &OpsContext) -> Hint {
    let purpose =
        "finish the merge, after editing any entry of skills.toml that both sides changed";
    Hint::from_command(context.build_command("sync"), purpose)
}
