//! Edits to text files that other programs also write. The caller supplies the file formats.

use std::fmt::Debug;
use std::path::Path;

use super::error::{EditError, TransactionError};
use crate::util::text;

/// An edit that is applied to a file's content at commit time, under that file's lock.
pub trait TextEdit: Debug + Send + Sync {
    /// Returns `source` with the edit applied. A missing file is an empty `source`.
    fn apply_to(&self, source: &str) -> Result<String, EditError>;

    /// A form of `source` that is equal for all equivalent versions of the file. If an edit makes
    /// the file equivalent to an earlier version, that version's bytes are restored.
    fn to_canonical_text(&self, _source: &str) -> Option<String> {
        None
    }
}

/// What reverting an edit does with a value that a later edit has changed too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditConflictPolicy {
    Fail,
    KeepLater,
    Overwrite,
}

/// Returns `current` without the edit that turned `before` into `after`, or `None` if it cannot.
pub type RevertEdit =
    fn(before: &str, after: &str, current: &str, policy: EditConflictPolicy) -> Option<String>;

/// The content of `file` with `edits` applied, in its own encoding; `None` if they change nothing.
pub(super) fn apply_edits(
    file: &Path,
    edits: &[Box<dyn TextEdit>],
) -> Result<Option<Vec<u8>>, TransactionError> {
    let (source, encoding) = text::read_text(file)?.unwrap_or_default();
    let mut edited = source.clone();
    for edit in edits {
        edited = edit
            .apply_to(&edited)
            .map_err(|cause| TransactionError::Edit { path: file.into(), cause })?;
    }
    if edited == source {
        return Ok(None);
    }
    encoding.encode(&edited).map(Some).ok_or_else(|| TransactionError::InvalidEncoding(file.into()))
}
