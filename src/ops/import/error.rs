//! Why a selection or a skill cannot be imported.

use crate::install::RejectionReason;
use crate::ops::skill_validation::InvalidSkillError;
use crate::ops::{Diagnostic, ErrorKind, Hint, OpsContext};
use crate::source::PluginError;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("the source has no skill named `{name}`")]
    UnknownSkill { name: String, suggestion: Option<String> },
    #[error("the source has no pack named `{name}`")]
    UnknownPack { name: String, suggestion: Option<String> },
    #[error("the pack `{0}` contains no skills")]
    EmptyPack(String),
    #[error("the plugin `{name}` cannot be imported: {cause}")]
    Plugin { name: String, cause: PluginError },
    #[error(transparent)]
    Glob(#[from] globset::Error),
    #[error("the selection contains no skill to import")]
    EmptySelection,
    #[error("the source contains {0} skills")]
    AmbiguousSelection(usize),
    #[error("`--as` renames one skill")]
    RenameOfSeveral,
    #[error("two of these skills are named `{0}`")]
    DuplicateName(String),
    #[error("`--link` needs a directory on this machine")]
    SymlinkToFetched,
    #[error("cannot install `{name}`: {cause}")]
    InvalidSkill { name: String, cause: InvalidSkillError },
    #[error("cannot install `{name}`: {cause}")]
    UnresolvedSkill { name: String, cause: Box<RejectionReason> },
    #[error("nothing was imported")]
    NothingImported,
}

impl Diagnostic for ImportError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Plugin { cause, .. } => cause.kind(),
            Self::UnresolvedSkill { cause, .. } if matches!(**cause, RejectionReason::Io(_)) => {
                ErrorKind::Io
            }
            Self::Glob(_)
            | Self::AmbiguousSelection(_)
            | Self::RenameOfSeveral
            | Self::SymlinkToFetched => ErrorKind::InvalidInput,
            _ => ErrorKind::Rejected,
        }
    }

    fn build_hints(&self, context: &OpsContext) -> Vec<Hint> {
        let text = match self {
            Self::UnknownSkill { suggestion: Some(name), .. }
            | Self::UnknownPack { suggestion: Some(name), .. } => {
                return vec![Hint::DidYouMean(name.clone())];
            }
            Self::UnknownSkill { .. } | Self::UnknownPack { .. } | Self::EmptySelection => {
                "`--list` shows the skills and packs of the source"
            }
            Self::AmbiguousSelection(_) => {
                "choose with `--skill NAME`, `--pack NAME` or `--all`; `--list` shows them"
            }
            Self::RenameOfSeveral => "choose it with `--skill NAME`",
            Self::DuplicateName(_) => "import one of them by itself, with `--as NAME`",
            Self::SymlinkToFetched => "clone or unpack the source first",
            Self::InvalidSkill { cause: InvalidSkillError::Name { .. }, .. } => {
                "choose another name with `--as NAME`"
            }
            Self::InvalidSkill { cause, .. } => return cause.build_hints(context),
            Self::Plugin { cause, .. } => return cause.build_hints(context),
            _ => return Vec::new(),
        };
        vec![Hint::from_text(text)]
    }
}
