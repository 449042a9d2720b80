//! Lists and decompresses the entries of a zip.

use std::io;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use rustc_hash::FxHashSet;
use zip::{CompressionMethod, ZipArchive};

use super::extract::{ArchiveReader, Unwritten, extract_tree, write_file};
use super::format::{Format, to_damaged_error};
use super::listing::{Listing, Member, MemberKind};
use super::shared_file::SharedFile;
use crate::source::entry::EntryError;
use crate::source::hard_limits::HardLimitError;
use crate::source::spec::is_commit_like;
use crate::source::{FetchError, hard_limits};
use crate::util::{parallel, text};

const FILE_TYPE_BITS: u32 = 0o170_000;
const REGULAR_FILE: u32 = 0o100_000;
const CENTRAL_HEADER_SIGNATURE: &[u8] = b"PK\x01\x02";
/// Entries that need a larger dictionary are decoded one at a time, so that threads do not
/// multiply the memory.
const MAX_PARALLEL_DICTIONARY_BYTES: u64 = 1 << 20;

pub const FORMAT: Format = Format {
    extensions: &[".zip", ".skill"],
    has_signature: |start| start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06"),
    unpack: |file, title| extract_tree(&ZipReader::open(file)?, title),
};

struct ZipReader {
    archive: ZipArchive<SharedFile>,
    file: SharedFile,
    packed_size: u64,
}

impl ZipReader {
    fn open(path: &Path) -> Result<Self, FetchError> {
        let (file, packed_size) = text::open_regular_file(path)?;
        let file = SharedFile::new(file, packed_size, hard_limits::MAX_INDEX_BYTES);
        let result = ZipArchive::new(file.clone());
        if file.remove_read_limit() {
            return Err(HardLimitError::IndexSize.into());
        }
        let archive = result.map_err(to_damaged_error)?;
        hard_limits::check_entry_count(archive.len())?;
        Ok(Self { archive, file, packed_size })
    }

    /// An upper bound on the dictionary that decoding an entry allocates. An LZMA dictionary grows
    /// with the output; the other methods have a small, fixed window.
    fn get_dictionary_size(&self, index: usize) -> u64 {
        let Ok(entry) = self.archive.by_index_data(index) else { return 0 };
        match entry.compression() {
            CompressionMethod::Lzma | CompressionMethod::Xz => entry.size(),
            _ => 0,
        }
    }

    fn read_symlink(&self, index: usize) -> io::Result<MemberKind> {
        let mut archive = self.archive.clone();
        let mut target = Vec::new();
        archive
            .by_index(index)?
            .take(hard_limits::MAX_PATH_BYTES as u64 + 1)
            .read_to_end(&mut target)?;
        Ok(MemberKind::from_symlink_target(&target))
    }

    /// The zip library keeps only the last entry of a name, so this rereads the central directory
    /// for the names of the others.
    fn find_shadowed_names(&self) -> io::Result<Vec<Vec<u8>>> {
        let mut kept_offsets = FxHashSet::default();
        for index in 0..self.archive.len() {
            kept_offsets.insert(self.archive.by_index_data(index)?.central_header_start());
        }
        let last_offset = kept_offsets.iter().copied().max().unwrap_or_default();
        let mut file = self.file.clone();
        let mut names = Vec::new();
        let mut offset = file.seek(SeekFrom::Start(self.archive.central_directory_start()))?;
        while offset <= last_offset {
            let mut header = [0; 46];
            file.read_exact(&mut header)?;
            if !header.starts_with(CENTRAL_HEADER_SIGNATURE) {
                return Err(io::ErrorKind::InvalidData.into());
            }
            let get_length = |index: usize| u16::from_le_bytes([header[index], header[index + 1]]);
            let mut name = vec![0; get_length(28).into()];
            file.read_exact(&mut name)?;
            if !kept_offsets.contains(&offset) && !name.ends_with(b"/") {
                names.push(name);
            }
            let trailing_bytes = i64::from(get_length(30)) + i64::from(get_length(32));
            offset = file.seek(SeekFrom::Current(trailing_bytes))?;
        }
        Ok(names)
    }

    fn write_batch(&self, files: &[&Member], root: &Path) -> Result<Unwritten, FetchError> {
        let mut archive = self.archive.clone();
        let mut unwritten = Vec::new();
        for member in files {
            let cause = match archive.by_index(member.index) {
                Ok(content) => write_file(member, content, root)?,
                Err(error) => Some(EntryError::Damaged(error.to_string())),
            };
            unwritten.extend(cause.map(|cause| (member.path.clone(), cause)));
        }
        Ok(unwritten)
    }
}

impl ArchiveReader for ZipReader {
    fn list_members(&self) -> Result<Listing, FetchError> {
        let mut listing = Listing::default();
        listing.packed_size = self.packed_size;
        listing.is_from_git = str::from_utf8(self.archive.comment()).is_ok_and(is_commit_like);
        for index in 0..self.archive.len() {
            let entry = self.archive.by_index_data(index).map_err(to_damaged_error)?;
            let mode = entry.unix_mode().unwrap_or_default();
            let kind = match mode & FILE_TYPE_BITS {
                _ if entry.is_dir() => {
                    listing.add_directory(entry.name_raw())?;
                    continue;
                }
                _ if entry.encrypted() => MemberKind::Rejected(EntryError::Encrypted),
                _ if entry.is_symlink() => self.read_symlink(index).unwrap_or_else(|error| {
                    MemberKind::Rejected(EntryError::Damaged(error.to_string()))
                }),
                _ if self.get_dictionary_size(index) > hard_limits::MAX_DICTIONARY_BYTES => {
                    MemberKind::Rejected(EntryError::DecoderMemory)
                }
                0 | REGULAR_FILE => MemberKind::File { is_executable: mode & 0o111 != 0 },
                _ => MemberKind::Rejected(EntryError::Special),
            };
            // The raw name is that of the Unicode path field, if there is one. Finder and `zip`
            // write UTF-8 without setting the flag for it.
            listing.add_member(index, entry.name_raw(), entry.size(), kind)?;
        }
        if self.archive.has_duplicate_names() {
            for name in self.find_shadowed_names().map_err(to_damaged_error)? {
                listing.add_member(0, &name, 0, MemberKind::Rejected(EntryError::Repeated))?;
            }
        }
        Ok(listing)
    }

    fn write_files(&self, files: &[&Member], root: &Path) -> Result<Unwritten, FetchError> {
        let (large, small): (Vec<&Member>, Vec<&Member>) = files
            .iter()
            .partition(|file| self.get_dictionary_size(file.index) > MAX_PARALLEL_DICTIONARY_BYTES);
        let batches = small.chunks(64).chain([&large[..]]).collect();
        let results = parallel::map(batches, |batch| self.write_batch(batch, root));
        Ok(results.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }
}
