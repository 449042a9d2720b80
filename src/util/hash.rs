//! SHA-256 hashes. Lockfiles and journals store them, so their inputs must not change.

use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A SHA-256 hash, serialized in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Hash([u8; 32]);

#[derive(Debug, thiserror::Error)]
#[error("expected a SHA-256 hash of 64 hexadecimal digits")]
pub struct InvalidHashError;

impl Hash {
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub fn from_reader(mut reader: impl Read) -> io::Result<Self> {
        let mut hasher = Sha256::new();
        let mut buffer = [0; 1 << 15];
        loop {
            match reader.read(&mut buffer)? {
                0 => return Ok(Self(hasher.finalize().into())),
                length => hasher.update(&buffer[..length]),
            }
        }
    }

    /// Combines a sequence of named hashes.
    pub fn from_parts<'a>(parts: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let mut hasher = Sha256::new();
        for (name, hash) in parts {
            hasher.update(name);
            hasher.update(b"\0");
            hasher.update(hash.0);
        }
        Self(hasher.finalize().into())
    }

    /// The first 16 hexadecimal digits.
    pub fn to_short_hex(self) -> String {
        const_hex::encode(&self.0[..8])
    }
}

impl From<Hash> for String {
    fn from(hash: Hash) -> Self {
        const_hex::encode(hash.0)
    }
}

impl TryFrom<String> for Hash {
    type Error = InvalidHashError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        const_hex::decode_to_array(text).map(Self).map_err(|_| InvalidHashError)
    }
}

/// A file name that identifies `path`.
pub fn compute_path_key(path: &Path) -> String {
    Hash::from_bytes(path.as_os_str().as_encoded_bytes()).to_short_hex()
}
