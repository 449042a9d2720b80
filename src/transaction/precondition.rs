//! The assumptions of a plan, which are checked again under the lock.

use std::io::{self, ErrorKind};
use std::path::Path;

use super::error::TransactionError;
use super::snapshot;
use crate::util::hash::Hash;
use crate::util::{fs, text};

/// In each variant, `None` means that the path does not exist.
#[derive(Debug)]
pub(super) enum Precondition {
    /// Nothing is at the path, not even a broken symlink.
    Absent,
    /// The hash of a file's bytes, following symlinks.
    Bytes(Option<Hash>),
    /// The hash of a file that is copied at commit time. Planning again does not list it again.
    Source(Hash),
    /// The hash of a file's decoded text, following symlinks.
    Text(Option<Hash>),
    /// The digest of a whole tree, following no symlink.
    Tree(Option<Hash>),
}

impl Precondition {
    pub fn check_path(&self, path: &Path) -> Result<(), TransactionError> {
        let (expected, actual) = match *self {
            Self::Absent if fs::exists(path) => return Err(TransactionError::Exists(path.into())),
            Self::Absent => return Ok(()),
            Self::Source(expected) if hash_file(path)? == Some(expected) => return Ok(()),
            Self::Source(_) => return Err(TransactionError::SourceChanged(path.into())),
            Self::Bytes(expected) => (expected, hash_file(path)?),
            Self::Text(expected) => {
                (expected, text::read_text(path)?.map(|(text, _)| Hash::from_bytes(text)))
            }
            Self::Tree(expected) => (expected, snapshot::compute_path_digest(path)?),
        };
        if actual == expected { Ok(()) } else { Err(TransactionError::Changed(path.into())) }
    }
}

/// The hash of the bytes of `file`; `None` if it does not exist.
pub(super) fn hash_file(file: &Path) -> io::Result<Option<Hash>> {
    match text::open_regular_file(file) {
        Ok((reader, _)) => Hash::from_reader(reader).map(Some),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
