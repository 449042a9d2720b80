//! Limits on what is unpacked or downloaded: far above any real source, and not configurable.

use std::time::Duration;

use crate::util::text::{format_byte_size, format_thousands};

/// Entries in one archive, or files read from one commit. 20,000 real skills have about 52,000.
pub const MAX_ENTRIES: usize = 80_000;
/// Files and directories that an archive unpacks to. A few deep paths can imply very many.
pub const MAX_IMPLIED_ENTRIES: usize = 100_000;
/// Bytes of an archive's index, all of which is held in memory.
pub const MAX_INDEX_BYTES: u64 = 16 << 20;
/// Bytes unpacked from one archive or commit. 20,000 real skills have about 600 MiB.
pub const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// Bytes unpacked for one file.
pub const MAX_FILE_BYTES: u64 = 256 << 20;
/// Unpacked size divided by packed size. Text reaches about four.
pub const MAX_COMPRESSION_RATIO: u64 = 100;
/// Unpacked bytes below which [`MAX_COMPRESSION_RATIO`] does not apply.
pub const RATIO_THRESHOLD_BYTES: u64 = 64 << 20;
/// Bytes of one LZMA or XZ entry of a zip, all of which its decoder may hold in memory, or of
/// the dictionary of a tar that is compressed with XZ.
pub const MAX_DICTIONARY_BYTES: u64 = 64 << 20;
/// Bytes of the headers of one tar entry: its long names and pax records.
pub const MAX_TAR_HEADER_BYTES: u64 = 1 << 20;
pub const MAX_PATH_BYTES: usize = 2048;
/// Bytes in one component of a path.
pub const MAX_NAME_BYTES: usize = 255;
/// Levels of directories in a source.
pub const MAX_DEPTH: usize = 64;

/// Commits that are searched for the version of a skill that another installer copied.
pub const MAX_HISTORY_COMMITS: usize = 5_000;
/// Versions of one skill that this search compares.
pub const MAX_HISTORY_VERSIONS: usize = 500;
/// Bytes of one source that this search holds in memory.
pub const MAX_HISTORY_BYTES: u64 = 256 << 20;

pub const MAX_DOWNLOAD_BYTES: u64 = 256 << 20;
pub const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(300);
pub const MAX_REDIRECTS: usize = 5;
/// Time without progress from a server, or from git when it cannot prompt.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(20);

/// Bytes that one git or Git LFS request may transfer.
pub const MAX_TRANSFER_BYTES: u64 = 1 << 30;
/// Bytes that one git command may print. Enough for a listing of a million files.
pub const MAX_GIT_OUTPUT_BYTES: u64 = 128 << 20;
/// Paths visited in one commit. Symlinks to directories multiply the paths of a tree.
pub const MAX_VISITED_PATHS: usize = 5_000_000;
/// Submodules fetched for one source.
pub const MAX_SUBMODULES: usize = 200;
/// Levels of nested submodules.
pub const MAX_SUBMODULE_DEPTH: usize = 5;

#[derive(Clone, Debug, thiserror::Error)]
pub enum HardLimitError {
    #[error("{} entries, and the limit is {}", format_thousands(.0), format_thousands(MAX_ENTRIES))]
    EntryCount(usize),
    #[error(
        "the archive unpacks to over {} files and directories",
        format_thousands(MAX_IMPLIED_ENTRIES)
    )]
    ImpliedEntryCount,
    #[error(
        "`{path}` unpacks to {}, and the limit is {}",
        format_byte_size(*size),
        format_byte_size(MAX_FILE_BYTES)
    )]
    FileSize { path: String, size: u64 },
    #[error("the content unpacks to over {}", format_byte_size(MAX_UNPACKED_BYTES))]
    UnpackedSize,
    #[error(
        "the archive unpacks to {}, over {MAX_COMPRESSION_RATIO} times its own size",
        format_byte_size(*size)
    )]
    CompressionRatio { size: u64 },
    #[error("the entry names total more than {}", format_byte_size(MAX_INDEX_BYTES))]
    NameBytes,
    #[error("no list of its entries was found within {}", format_byte_size(MAX_INDEX_BYTES))]
    IndexSize,
    #[error("the headers of one entry are larger than {}", format_byte_size(MAX_TAR_HEADER_BYTES))]
    TarHeaderSize,
    #[error("the download is larger than {}", format_byte_size(MAX_DOWNLOAD_BYTES))]
    DownloadSize,
    #[error("the listing of its files is larger than {}", format_byte_size(MAX_GIT_OUTPUT_BYTES))]
    GitOutputSize,
    #[error("its symlinks expand to over {} paths", format_thousands(MAX_VISITED_PATHS))]
    VisitedPathCount,
}

pub(super) fn check_entry_count(entry_count: usize) -> Result<(), HardLimitError> {
    if entry_count > MAX_ENTRIES { Err(HardLimitError::EntryCount(entry_count)) } else { Ok(()) }
}

/// Checks the size of each file, given with its path, and returns the total.
pub(super) fn check_file_sizes<'a>(
    files: impl IntoIterator<Item = (&'a str, u64)>,
) -> Result<u64, HardLimitError> {
    let mut total_size = 0;
    for (path, size) in files {
        if size > MAX_FILE_BYTES {
            return Err(HardLimitError::FileSize { path: path.into(), size });
        }
        total_size += size;
    }
    if total_size > MAX_UNPACKED_BYTES { Err(HardLimitError::UnpackedSize) } else { Ok(total_size) }
}

/// Checks the path and size of each file of an archive of `packed_size` bytes.
pub fn check_archive<'a>(
    files: impl Iterator<Item = (&'a str, u64)>,
    packed_size: u64,
) -> Result<(), HardLimitError> {
    let mut entry_count = 0;
    let size = check_file_sizes(files.inspect(|_| entry_count += 1))?;
    check_unpacked_size(size, packed_size)?;
    check_entry_count(entry_count)
}

/// Checks that an archive of `packed_size` bytes may unpack to `size` bytes.
pub(super) fn check_unpacked_size(size: u64, packed_size: u64) -> Result<(), HardLimitError> {
    if size > MAX_UNPACKED_BYTES {
        return Err(HardLimitError::UnpackedSize);
    }
    if size > RATIO_THRESHOLD_BYTES && size / MAX_COMPRESSION_RATIO > packed_size {
        return Err(HardLimitError::CompressionRatio { size });
    }
    Ok(())
}
