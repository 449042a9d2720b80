//! Git's literal binary hunks: zlib, then base85 in lines with a length prefix.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use sha1::{Digest, Sha1};

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// The prefix at index `n` marks a line of `n + 1` bytes.
const LENGTH_PREFIXES: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// `git apply` requires the full blob ids. `None` is an absent file.
pub(super) fn format_binary_patch(old: Option<&[u8]>, new: Option<&[u8]>) -> io::Result<String> {
    let [old_id, new_id] = [old, new].map(|bytes| bytes.map_or("0".repeat(40), compute_blob_id));
    let forward = encode_literal(new.unwrap_or_default())?;
    let reverse = encode_literal(old.unwrap_or_default())?;
    Ok(format!("index {old_id}..{new_id}\nGIT binary patch\n{forward}\n{reverse}\n"))
}

fn compute_blob_id(bytes: &[u8]) -> String {
    let header = format!("blob {}\0", bytes.len());
    const_hex::encode(Sha1::new().chain_update(header).chain_update(bytes).finalize())
}

fn encode_literal(bytes: &[u8]) -> io::Result<String> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    let mut text = format!("literal {}\n", bytes.len());
    for line in encoder.finish()?.chunks(LENGTH_PREFIXES.len()) {
        text.push(LENGTH_PREFIXES[line.len() - 1].into());
        for group in line.chunks(4) {
            let mut padded = [0; 4];
            padded[..group.len()].copy_from_slice(group);
            let value = u32::from_be_bytes(padded);
            for exponent in (0..5).rev() {
                text.push(DIGITS[(value / 85_u32.pow(exponent) % 85) as usize].into());
            }
        }
        text.push('\n');
    }
    Ok(text)
}

/// `None` unless `lines` decode to exactly `size` bytes. The decoder in diffy is not used, because
/// it does not stop at `size`, nor at the end of a truncated stream.
pub(super) fn decode_literal(lines: &[u8], size: u64) -> Option<Vec<u8>> {
    let mut compressed = Vec::new();
    for line in lines.split(|&byte| byte == b'\n') {
        let Some((&prefix, digits)) = line.split_first() else { continue };
        let end = compressed.len() + memchr::memchr(prefix, LENGTH_PREFIXES)? + 1;
        for group in digits.chunks(5) {
            let mut value = 0_u32;
            for &digit in group {
                value = value.checked_mul(85)?.checked_add(memchr::memchr(digit, DIGITS)? as u32)?;
            }
            compressed.extend(value.to_be_bytes());
        }
        compressed.truncate(end);
    }
    let mut bytes = Vec::new();
    ZlibDecoder::new(&compressed[..]).take(size.saturating_add(1)).read_to_end(&mut bytes).ok()?;
    (bytes.len() as u64 == size).then_some(bytes)
}
