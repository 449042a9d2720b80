//! Reads the archive formats in [`FORMATS`], and writes zips.

mod compressed_tar;
mod extract;
mod format;
mod listing;
mod shared_file;
mod tar_reader;
mod write;
mod zip_reader;

use std::io::Read;
use std::path::Path;

use format::{Format, SIGNATURE_BYTES};
pub use write::write_zip;

use super::FetchError;
use super::tree::SourceTree;
use crate::util::text;

/// The first format whose signature matches is used.
const FORMATS: &[Format] = &[
    zip_reader::FORMAT,
    tar_reader::FORMAT,
    compressed_tar::GZIP_FORMAT,
    compressed_tar::BZIP2_FORMAT,
    compressed_tar::XZ_FORMAT,
];

/// Whether `path` ends in the extension of a supported archive format.
pub fn has_archive_extension(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    FORMATS.iter().flat_map(|format| format.extensions).any(|extension| path.ends_with(extension))
}

/// Unpacks `file` into a temporary tree; `None` if it is not an archive. The content selects the
/// format, since downloads are often misnamed. `title` is the name without the last extension.
pub(super) fn unpack_archive(file: &Path, title: &str) -> Result<Option<SourceTree>, FetchError> {
    let mut start = Vec::new();
    text::open_regular_file(file)?.0.take(SIGNATURE_BYTES).read_to_end(&mut start)?;
    let Some(format) = FORMATS.iter().find(|format| (format.has_signature)(&start)) else {
        return Ok(None);
    };
    (format.unpack)(file, title.strip_suffix(".tar").unwrap_or(title)).map(Some)
}
