//! Restores a file's earlier bytes when an edit makes it equivalent to an earlier version.
//!
//! The content alone does not show whether an empty container, or the expanded form of a
//! shorthand, was written by the user or by an earlier edit. The history does.

use std::path::Path;

use super::edit::TextEdit;
use super::journal::{Change, JournalPhase};
use crate::util::hash::Hash;
use crate::util::text;

/// The latest version of `file` that is equivalent to `edited`, among those that the changes
/// directly before `change` replaced. `digest` is that of the file's current content. The search
/// stops at any edit by another program, which would otherwise be lost.
pub(super) fn find_equivalent(
    change: &Change,
    file: &Path,
    mut digest: Option<Hash>,
    edited: &[u8],
    edit: &dyn TextEdit,
) -> Option<Vec<u8>> {
    // Only a removal can restore an earlier layout.
    if edited.len() as u64 >= file.metadata().ok()?.len() {
        return None;
    }
    let canonicalize = |bytes: &[u8]| edit.to_canonical_text(&text::decode_text(bytes).0);
    let expected = canonicalize(edited)?;
    let target = change.state.to_portable_path(file);
    let changes = Change::list_all(change.state);
    for earlier in changes.iter().rev().filter(|other| other.number < change.number) {
        let journal = earlier.read_journal(JournalPhase::Done).ok()?;
        let swap = journal.swaps.iter().find(|swap| swap.target == target)?;
        if swap.after.compute_digest() != digest {
            return None;
        }
        let bytes = fs_err::read(earlier.get_staging_path(swap)).ok()?;
        if canonicalize(&bytes)? == expected {
            return Some(bytes);
        }
        digest = swap.before;
    }
    None
}
