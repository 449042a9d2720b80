//! The version check that every stored file format shares.

use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
#[error("`{}` has format version {actual}, and this release reads {supported}", path.display())]
pub struct FormatVersionError {
    pub path: PathBuf,
    pub actual: u32,
    pub supported: u32,
}

/// Fails unless `actual`, the version of the file at `path`, is the `supported` version.
pub fn check_format_version(
    path: &Path,
    actual: u32,
    supported: u32,
) -> Result<(), FormatVersionError> {
    if actual == supported {
        return Ok(());
    }
    Err(FormatVersionError { path: path.into(), actual, supported })
}
