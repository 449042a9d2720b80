//! Lists and reads the entries of a tar, plain or compressed.
//!
//! A tar has no index, so it is read twice: once to check the hard limits, and once to write.

use std::cell::Cell;
use std::io;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use rustc_hash::FxHashMap;
use tar::{Archive, Entry, EntryType, Header};

use super::extract::{ArchiveReader, Unwritten, extract_tree, write_file};
use super::format::{Format, to_damaged_error};
use super::listing::{Listing, Member, MemberKind};
use crate::source::entry::EntryError;
use crate::source::error::ArchiveError;
use crate::source::hard_limits::HardLimitError;
use crate::source::spec::is_commit_like;
use crate::source::tree::SourceTree;
use crate::source::{FetchError, entry, hard_limits};
use crate::util::text;

const BLOCK_BYTES: u64 = 512;

pub const FORMAT: Format = Format {
    extensions: &[".tar"],
    has_signature: is_header,
    unpack: |file, title| unpack_tar(file, title, |input| input),
};

/// Wraps the bytes of a file in a reader of the tar that they encode.
type Decompressor = fn(Box<dyn BufRead>) -> Box<dyn Read>;

struct TarReader<'a> {
    file: &'a Path,
    decompress: Decompressor,
}

pub fn unpack_tar(
    file: &Path,
    title: &str,
    decompress: Decompressor,
) -> Result<SourceTree, FetchError> {
    let reader = TarReader { file, decompress };
    let mut block = Vec::new();
    reader.open_stream()?.0.take(BLOCK_BYTES).read_to_end(&mut block).map_err(to_damaged_error)?;
    // An empty tar starts with its end-of-archive marker, which is all zeros.
    if !is_header(&block) && block.iter().any(|&byte| byte != 0) {
        return Err(ArchiveError::NotTar.into());
    }
    extract_tree(&reader, title)
}

/// Whether `block` is a tar header. The checksum also identifies a V7 header, which has no magic.
fn is_header(block: &[u8]) -> bool {
    let Ok(block) = block.try_into() else { return false };
    let mut header = Header::new_old();
    *header.as_mut_bytes() = block;
    let Ok(declared) = header.cksum() else { return false };
    header.set_cksum();
    header.cksum().is_ok_and(|computed| computed == declared)
}

impl TarReader<'_> {
    /// Returns the uncompressed stream and the size of the file.
    fn open_stream(&self) -> io::Result<(Box<dyn Read>, u64)> {
        let (file, packed_size) = text::open_regular_file(self.file)?;
        let file = BufReader::with_capacity(64 << 10, file);
        Ok(((self.decompress)(Box::new(file)), packed_size))
    }
}

impl ArchiveReader for TarReader<'_> {
    fn list_members(&self) -> Result<Listing, FetchError> {
        let (stream, packed_size) = self.open_stream()?;
        let meter = Meter::default();
        let mut archive = Archive::new(MeteredStream { stream, meter: &meter });
        let mut entries = archive.entries().map_err(to_damaged_error)?;
        let mut lister = Lister::default();
        lister.listing.packed_size = packed_size;
        let mut content_bytes = 0;
        for index in 0.. {
            // The tar library reads long names and pax records into memory, whatever their size.
            let start = meter.allow_bytes(hard_limits::MAX_TAR_HEADER_BYTES);
            let Some(entry) = entries.next() else {
                if meter.position.get() - start < BLOCK_BYTES {
                    return Err(ArchiveError::MissingEndMarker.into());
                }
                break;
            };
            let mut entry = entry.map_err(|error| meter.convert_error(error))?;
            hard_limits::check_entry_count(index + 1)?;
            let kind =
                lister.classify_entry(&mut entry).map_err(|error| meter.convert_error(error))?;
            let name = entry.path_bytes().into_owned();
            let size = entry.size();
            content_bytes +=
                hard_limits::check_file_sizes([(&*String::from_utf8_lossy(&name), size)])?;
            hard_limits::check_unpacked_size(content_bytes, packed_size)?;
            // Headers are bounded too, or they alone could be a decompression bomb.
            hard_limits::check_unpacked_size(meter.position.get(), u64::MAX)?;
            if let Some((kind, size)) = kind {
                lister.add_member(index, &name, size, kind)?;
            } else if entry.header().entry_type().is_dir() || name.ends_with(b"/") {
                lister.listing.add_directory(&name)?;
            }
            meter.allow_bytes(size + 1);
            io::copy(&mut entry, &mut io::sink()).map_err(to_damaged_error)?;
        }
        // The gzip checksum follows the padding.
        meter.allow_bytes(hard_limits::MAX_INDEX_BYTES);
        io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(to_damaged_error)?;
        Ok(lister.listing)
    }

    fn write_files(&self, files: &[&Member], root: &Path) -> Result<Unwritten, FetchError> {
        let mut archive = Archive::new(self.open_stream()?.0);
        let mut entries = archive.entries().map_err(to_damaged_error)?.enumerate();
        let mut unwritten = Vec::new();
        for member in files {
            let (_, content) = entries
                .find(|(index, _)| *index == member.index)
                .ok_or(ArchiveError::ChangedWhileReading)?;
            let cause = write_file(member, content.map_err(to_damaged_error)?, root)?;
            unwritten.extend(cause.map(|cause| (member.path.clone(), cause)));
        }
        Ok(unwritten)
    }
}

#[derive(Default)]
struct Lister {
    listing: Listing,
    /// Indices into `listing.members`, for resolving hard links.
    index_by_path: FxHashMap<String, usize>,
}

impl Lister {
    /// Returns the kind and the unpacked size, or `None` for an entry that is not a member.
    fn classify_entry(
        &mut self,
        entry: &mut Entry<impl Read>,
    ) -> io::Result<Option<(MemberKind, u64)>> {
        let entry_type = entry.header().entry_type();
        let mut is_pax_sparse = false;
        for record in entry.pax_extensions()?.into_iter().flatten().flatten() {
            is_pax_sparse |= record.key_bytes().starts_with(b"GNU.sparse.");
            if entry_type.is_pax_global_extensions() && record.key_bytes() == b"comment" {
                self.listing.is_from_git = record.value().is_ok_and(is_commit_like);
            }
        }
        let name = entry.path_bytes();
        let target = entry.link_name_bytes().unwrap_or_default();
        let kind = match entry_type {
            EntryType::Directory | EntryType::XGlobalHeader => return Ok(None),
            // V7 has no type for a directory.
            EntryType::Regular if name.ends_with(b"/") => return Ok(None),
            // GNU tar writes this for a path that it was given twice.
            EntryType::Link if name == target => return Ok(None),
            _ if is_pax_sparse => MemberKind::Rejected(EntryError::Sparse),
            _ if name.contains(&b'\\') => MemberKind::Rejected(EntryError::Unportable),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let mode = entry.header().mode().unwrap_or_default();
                MemberKind::File { is_executable: mode & 0o111 != 0 }
            }
            EntryType::Symlink => MemberKind::from_symlink_target(&target),
            EntryType::Link => {
                let unresolved = (MemberKind::Rejected(EntryError::HardLink), 0);
                return Ok(Some(self.resolve_hard_link(&target).unwrap_or(unresolved)));
            }
            _ => MemberKind::Rejected(EntryError::Special),
        };
        Ok(Some((kind, entry.size())))
    }

    /// A hard link is a copy of an earlier member, and counts toward the hard limits as one.
    fn resolve_hard_link(&self, target: &[u8]) -> Option<(MemberKind, u64)> {
        let target = entry::normalize_path(str::from_utf8(target).ok()?).ok()?;
        let original = &self.listing.members[*self.index_by_path.get(&target)?];
        let kind = match original.kind {
            MemberKind::File { is_executable } => MemberKind::HardLink { target, is_executable },
            ref other => other.clone(),
        };
        Some((kind, original.size))
    }

    fn add_member(
        &mut self,
        index: usize,
        name: &[u8],
        size: u64,
        kind: MemberKind,
    ) -> Result<(), FetchError> {
        let member_index = self.listing.members.len();
        self.listing.add_member(index, name, size, kind)?;
        if let Some(member) = self.listing.members.get(member_index) {
            self.index_by_path.insert(member.path.clone(), member_index);
        }
        Ok(())
    }
}

/// The position in a [`MeteredStream`], and the position at which reads start to fail.
#[derive(Default)]
struct Meter {
    position: Cell<u64>,
    limit: Cell<u64>,
}

impl Meter {
    /// Allows `byte_count` more bytes from the current position, which it returns.
    fn allow_bytes(&self, byte_count: u64) -> u64 {
        self.limit.set(self.position.get() + byte_count);
        self.position.get()
    }

    fn convert_error(&self, error: io::Error) -> FetchError {
        if self.position.get() < self.limit.get() {
            return to_damaged_error(error);
        }
        HardLimitError::TarHeaderSize.into()
    }
}

struct MeteredStream<'a> {
    stream: Box<dyn Read>,
    meter: &'a Meter,
}

impl Read for MeteredStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Meter { position, limit } = self.meter;
        if position.get() >= limit.get() {
            return Err(io::Error::other("the archive has excess data"));
        }
        let count = self.stream.read(buffer)?;
        position.set(position.get() + count as u64);
        Ok(count)
    }
}
