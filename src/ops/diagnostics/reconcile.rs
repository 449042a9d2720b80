use std::fmt;

use crate::install::{InstallError, RejectedSkill, RejectionReason};
use crate::lockfile::LockfileError;
use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};
use crate::util::paths;

impl Diagnostic for LockfileError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Io(_) | Self::Serialize(_) => ErrorKind::Io,
            Self::Version(_) | Self::Invalid { .. } => ErrorKind::InvalidInput,
        }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        match self {
            _ if self.is_merge_conflict() => vec![super::config::build_repair_hint(context)],
            Self::Version(_) => vec![Hint::from_text("a newer release of `skills` can read it")],
            _ => Vec::new(),
        }
    }
}

impl InstallError {
    fn as_diagnostic(&self) -> &dyn Diagnostic {
        match self {
            Self::Io(error) => error,
            Self::Lockfile(error) => error,
            Self::Manifest(error) => error,
            Self::Activation(error) => error,
            Self::Transaction(error) => error,
        }
    }
}

impl Diagnostic for InstallError {
    fn kind(&self) -> ErrorKind {
        self.as_diagnostic().kind()
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        self.as_diagnostic().build_hints(context)
    }
}

impl fmt::Display for RejectedSkill {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "cannot install `{}`: {}", self.skill.name, self.reason)
    }
}

impl std::error::Error for RejectedSkill {}

impl Diagnostic for RejectedSkill {
    fn kind(&self) -> ErrorKind {
        match &self.reason {
            RejectionReason::Io(_) => ErrorKind::Io,
            RejectionReason::InvalidSource(_) => ErrorKind::InvalidInput,
            RejectionReason::Fetch(error) => error.kind(),
            RejectionReason::Activation(error) => error.kind(),
            _ => ErrorKind::Rejected,
        }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        let name = &self.skill.name;
        let text = match &self.reason {
            RejectionReason::Fetch(error) => return error.build_hints(context),
            RejectionReason::InvalidSource(error) => return error.build_hints(context),
            RejectionReason::Activation(error) => return error.build_hints(context),
            RejectionReason::Exists { is_locked, .. } => {
                let mut hints = vec![Hint::from_text(
                    "`--replace` backs it up and replaces it, and `--as NAME` installs beside it",
                )];
                if *is_locked {
                    let command = context.build_repeated_command("update").with_operand(name);
                    hints.push(Hint::from_command(command, "update it and keep your edits"));
                }
                return hints;
            }
            RejectionReason::Renamed { new_name, source_address } => {
                let command = context.build_repeated_command("import").with_operand(source_address);
                let command = command.with_option("--skill", new_name);
                return vec![Hint::from_command(command, "install it under the new name")];
            }
            RejectionReason::NotInstalled | RejectionReason::Stale => {
                let command = context.build_repeated_command("sync");
                return vec![Hint::from_command(command, "install the locked files first")];
            }
            RejectionReason::UpdateEnables { agent, .. } => {
                let command = context.build_agent_command("enable", &[*agent]);
                return vec![Hint::from_command(command.with_operand(name), "allow the update")];
            }
            RejectionReason::UnresolvedConflict { acceptance, .. } => &format!(
                "edit or delete it, or create `{}` beside it to accept it",
                paths::get_file_name(acceptance)
            ),
            RejectionReason::OverLimits(_) => {
                "pass `--allow-oversize`, or raise `[limits]` in skills.toml"
            }
            RejectionReason::BundledName { .. } | RejectionReason::CannotEnable(_) => {
                "choose another name with `--as NAME`"
            }
            RejectionReason::ReplacementEnables(_) => {
                "choose another name with `--as NAME`, or select that agent too, with `--enable`"
            }
            RejectionReason::NotAProject => "pass `-g` to install a personal skill",
            RejectionReason::PathCollision { .. } => "move your file or directory elsewhere",
            RejectionReason::InvalidFrontmatter => {
                "import it again with `--replace` to install it anyway"
            }
            _ => return Vec::new(),
        };
        vec![Hint::from_text(text)]
    }
}
