//! Decodes files to text, and encodes text in the same encoding.

use std::borrow::Cow;
use std::io;
use std::io::Read;
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// The maximum size of a settings file, config file or lockfile.
const MAX_TEXT_BYTES: u64 = 64 << 20;

/// How a file's text was stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
    /// Not valid in any of the above; the bad bytes were replaced by U+FFFD.
    Invalid,
}

impl Encoding {
    pub fn is_utf16(self) -> bool {
        matches!(self, Self::Utf16Le | Self::Utf16Be)
    }

    /// The bytes that store `text` this way, or `None` where decoding lost the original ones.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let iter_units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Utf8Bom => Some(format!("\u{feff}{text}").into()),
            Self::Utf16Le => Some(iter_units().flat_map(u16::to_le_bytes).collect()),
            Self::Utf16Be => Some(iter_units().flat_map(u16::to_be_bytes).collect()),
            Self::Invalid => None,
        }
    }
}

/// Decodes UTF-8, or UTF-16 after a byte-order mark. The mark is not part of the text.
pub fn decode_text(bytes: &[u8]) -> (Cow<'_, str>, Encoding) {
    let (text, detected, had_errors) = UTF_8.decode(bytes);
    let encoding = match detected {
        _ if had_errors => Encoding::Invalid,
        detected if detected == UTF_16LE => Encoding::Utf16Le,
        detected if detected == UTF_16BE => Encoding::Utf16Be,
        _ if text.len() < bytes.len() => Encoding::Utf8Bom,
        _ => Encoding::Utf8,
    };
    (text, encoding)
}

/// The size of a file. Rejects a FIFO or device, which could block indefinitely once opened.
pub fn get_regular_file_size(path: &Path) -> io::Result<u64> {
    let metadata = fs_err::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other(format!("`{}` is not a regular file", path.display())));
    }
    Ok(metadata.len())
}

/// Opens a regular file, and also returns its size.
pub fn open_regular_file(path: &Path) -> io::Result<(fs_err::File, u64)> {
    let size = get_regular_file_size(path)?;
    Ok((fs_err::File::open(path)?, size))
}

/// Reads a small text file; `None` where it does not exist.
pub fn read_text(path: &Path) -> io::Result<Option<(String, Encoding)>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let (mut file, size) = match open_regular_file(path) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
        opened => opened?,
    };
    if size > MAX_TEXT_BYTES {
        let limit = super::format_byte_size(MAX_TEXT_BYTES);
        return Err(io::Error::other(format!("`{}` is larger than {limit}", path.display())));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let (text, encoding) = decode_text(&bytes);
    Ok(Some((text.into_owned(), encoding)))
}
