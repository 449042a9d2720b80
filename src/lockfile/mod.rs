//! `skills.lock`: the source and the checksums of each imported skill.

pub mod checksums;
mod entry;
mod format;
mod identifiers;
mod installed;
mod patch;
mod provenance;

pub use checksums::{FileChange, FileChangeKind, FileChecksums};
pub use entry::{
    LockEntry, LockEntryError, LockedPath, LockedRepository, LockedSource, LockedUrl, SourceKind,
};
pub use format::{Lockfile, LockfileError};
pub use identifiers::{CommitId, IdentifierError, RelativePath, SkillName};
pub use installed::scan_installed_files;
pub use patch::LockedPatch;
pub use provenance::{ImportedSkill, Provenance};
