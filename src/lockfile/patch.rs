//! What a lock entry records about its accepted patch, so that a check needs no source.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::checksums::{FileChecksum, FileChecksums};
use super::{IdentifierError, RelativePath};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LockedPatch {
    /// Of the patch file.
    pub checksum: FileChecksum,
    /// Every file of the skill, after the patch is applied.
    pub files: FileChecksums,
}

/// A `[skills.NAME.patch]` table. It lists only the files that the patch changes.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredPatch {
    checksum: FileChecksum,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    deleted: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "FileChecksums::is_empty")]
    files: FileChecksums,
}

impl StoredPatch {
    pub fn new(patch: &LockedPatch, base: &FileChecksums) -> Self {
        let deleted = base.paths().filter(|path| !patch.files.0.contains_key(*path));
        let mut files = patch.files.clone();
        files.0.retain(|path, checksum| base.0.get(path) != Some(checksum));
        Self { checksum: patch.checksum, deleted: deleted.map(String::from).collect(), files }
    }

    pub fn into_locked(self, base: &FileChecksums) -> Result<LockedPatch, IdentifierError> {
        let mut files = base.clone();
        files.0.retain(|path, _| !self.deleted.contains(path));
        for (path, checksum) in self.files.0 {
            path.parse::<RelativePath>()?;
            files.0.insert(path, checksum);
        }
        Ok(LockedPatch { checksum: self.checksum, files })
    }
}
