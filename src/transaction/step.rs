//! The planned content of one path.

use std::fmt;
use std::io::{self, Write};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::edit::{self, TextEdit};
use crate::util::fs::FileContent;

/// Steps are applied in this order, so that an interrupted change is safe at every point. Within
/// a phase, they are applied in the order in which they were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StepPhase {
    /// Settings that must be in effect before the files appear.
    Settings,
    Files,
    /// Settings that must stay in effect until the files are gone.
    Cleanup,
    /// Records that describe the files, such as a lockfile.
    Metadata,
}

#[derive(Debug)]
pub(super) struct Step {
    pub path: PathBuf,
    pub phase: StepPhase,
    pub content: StepContent,
    /// Whether the replaced content may exist nowhere else, and so must outlive the history.
    pub needs_backup: bool,
    /// Whether other projects may also edit this file, so that it is locked during the commit.
    pub is_shared: bool,
    /// Whether the new content contains the user's work, and so is flushed before the swap.
    pub needs_flush: bool,
}

impl Step {
    /// Whether the step consists of edits that the file already satisfies.
    pub fn is_redundant(&self) -> bool {
        let StepContent::Edited(edits) = &self.content else { return false };
        matches!(edit::apply_edits(&self.path, edits), Ok(None))
    }
}

#[derive(Debug)]
pub(super) enum StepContent {
    Absent,
    /// The file's content at commit time, with these edits applied.
    Edited(Vec<Box<dyn TextEdit>>),
    /// A symlink to this directory.
    Symlink(PathBuf),
    Generated(Generator),
    /// A copy of `base`, if any, with patches at relative paths. The empty path is the copy itself.
    Patched {
        base: Option<PathBuf>,
        patches: Vec<(PathBuf, Patch)>,
    },
}

type WriteContent = dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync;

/// Writes a file's content at commit time.
pub(super) struct Generator(pub Box<WriteContent>);

impl fmt::Debug for Generator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Generator")
    }
}

#[derive(Clone, Debug)]
pub(super) enum Patch {
    Write(FileContent),
    SetExecutable(bool),
    Delete,
}

/// The effect of a change on one path.
#[derive(Clone, Debug, Serialize)]
pub struct PathChange {
    pub verb: ChangeKind,
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ChangeKind {
    Create,
    Change,
    Remove,
}

impl ChangeKind {
    pub(super) fn from_existence(exists_before: bool, exists_after: bool) -> Self {
        match (exists_before, exists_after) {
            (_, false) => Self::Remove,
            (false, true) => Self::Create,
            (true, true) => Self::Change,
        }
    }
}
