//! The definition of an archive format.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use crate::source::error::{ArchiveError, FetchError};
use crate::source::tree::SourceTree;

/// Enough for a tar header, which is the longest signature.
pub const SIGNATURE_BYTES: u64 = 512;

pub struct Format {
    /// Lowercase. They identify a path or URL as an archive, but never select the format.
    pub extensions: &'static [&'static str],
    /// Whether a file that starts with these bytes, at most [`SIGNATURE_BYTES`], has this format.
    pub has_signature: fn(&[u8]) -> bool,
    /// Unpacks a file into a temporary tree with the given title. It must use
    /// [`extract_tree`](super::extract::extract_tree), which checks the paths and the hard limits.
    pub unpack: fn(&Path, &str) -> Result<SourceTree, FetchError>,
}

pub fn to_damaged_error(error: impl Error + Send + Sync + 'static) -> FetchError {
    ArchiveError::Decoder(Arc::new(error)).into()
}
