//! Takes over the skills that other installers manage.
//!
//! [`scan_foreign_skills`] reads their records offline. [`find_base_versions`] finds the version of
//! each in its source. [`Adoption::new`] compares that with the disk, for the reconciler to record.

mod base_version;
mod error;
mod fingerprint;
mod installers;
mod layout;
mod scan;
mod similarity;

pub use base_version::{BaseMatch, BaseVersion, find_base_versions};
pub use error::{AdoptionError, RecordFileError};
pub use installers::Installer;
pub use layout::{Adoption, PathRewrite};
pub(super) use scan::find_symlinks_to;
pub use scan::{ForeignScan, ForeignSkill, ScanExtent, scan_foreign_skills};
