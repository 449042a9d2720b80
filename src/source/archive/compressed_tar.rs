//! A tar that is compressed with gzip, bzip2 or XZ.

use std::io;
use std::io::{BufRead, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;

use super::format::Format;
use super::tar_reader::unpack_tar;
use crate::source::hard_limits::MAX_DICTIONARY_BYTES;

/// The dictionary, and 1 MiB for the rest of the decoder.
const MAX_XZ_MEMORY_KIB: u32 = (MAX_DICTIONARY_BYTES >> 10) as u32 + 1024;

pub const GZIP_FORMAT: Format = Format {
    extensions: &[".tar.gz", ".tgz"],
    has_signature: |start| start.starts_with(&[0x1f, 0x8b]),
    unpack: |file, title| unpack_tar(file, title, decode_members::<GzDecoder<Input>>),
};

pub const BZIP2_FORMAT: Format = Format {
    extensions: &[".tar.bz2", ".tbz2"],
    has_signature: |start| matches!(start, [b'B', b'Z', b'h', b'1'..=b'9', ..]),
    unpack: |file, title| unpack_tar(file, title, decode_members::<BzDecoder<Input>>),
};

pub const XZ_FORMAT: Format = Format {
    extensions: &[".tar.xz", ".txz"],
    has_signature: |start| start.starts_with(b"\xfd7zXZ\0"),
    unpack: |file, title| {
        unpack_tar(file, title, |input| {
            Box::new(XzReader::new_mem_limit(input, true, MAX_XZ_MEMORY_KIB))
        })
    },
};

type Input = Box<dyn BufRead>;

/// Decodes one member of a file, and consumes no input after it.
trait MemberDecoder: Read + 'static {
    fn from_input(input: Input) -> Self;
    fn into_input(self) -> Input;
}

impl MemberDecoder for GzDecoder<Input> {
    fn from_input(input: Input) -> Self {
        Self::new(input)
    }

    fn into_input(self) -> Input {
        self.into_inner()
    }
}

impl MemberDecoder for BzDecoder<Input> {
    fn from_input(input: Input) -> Self {
        Self::new(input)
    }

    fn into_input(self) -> Input {
        self.into_inner()
    }
}

fn decode_members<D: MemberDecoder>(input: Input) -> Box<dyn Read> {
    Box::new(MemberStream(Some(D::from_input(input))))
}

/// Concatenated members. Unlike the libraries' multi-member decoders, it accepts the zero padding
/// that BSD tar appends when it writes to a pipe.
struct MemberStream<D>(Option<D>);

impl<D: MemberDecoder> Read for MemberStream<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.0 {
            let count = decoder.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            if let Some(mut input) = self.0.take().map(D::into_input)
                && input.fill_buf()?.first().is_some_and(|&byte| byte != 0)
            {
                self.0 = Some(D::from_input(input));
            }
        }
        Ok(0)
    }
}
