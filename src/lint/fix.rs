//! The change that resolves one finding.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::util::text::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Applicability {
    /// The fix preserves the author's intent.
    Safe,
    /// The fix guesses the intent, or gives the skill a new capability.
    Unsafe,
}

#[derive(Clone, Debug)]
pub struct Fix {
    /// An imperative phrase, such as the label of an editor's code action.
    pub title: String,
    pub applicability: Applicability,
    pub action: FixAction,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FixAction {
    /// Replaces byte ranges of the file's decoded text. The ranges are in ascending order.
    Splice(Vec<(Span, String)>),
    /// Stores the file as UTF-8 without a byte-order mark.
    Reencode,
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    Symlink {
        path: PathBuf,
        target: PathBuf,
    },
    MakeExecutable(PathBuf),
    CreateFile {
        path: PathBuf,
        text: &'static str,
    },
}

impl FixAction {
    pub fn is_text_edit(&self) -> bool {
        matches!(self, Self::Splice(_) | Self::Reencode)
    }
}
