//! Tolerates what editors and commit hooks do to a patch file: trimmed lines, and CRLF.

use std::io;

use crate::lockfile::checksums::{FileChecksum, convert_line_endings, read_plain_text};
use crate::skill::files::SkillFile;
use crate::util::hash::Hash;

/// Ignores trailing whitespace, unless an added line has some, which only the patch records.
pub(super) fn compute_patch_checksum(text: &str) -> io::Result<FileChecksum> {
    let is_exact = text.split('\n').any(|line| {
        let content = line.strip_suffix('\r').unwrap_or(line);
        line.starts_with('+') && content.trim_ascii_end() != content
    });
    let text = if is_exact { text } else { &trim_lines(text) };
    FileChecksum::from_file(&SkillFile::in_memory("", text.as_bytes()))
}

/// The content of the patch `file`, if it has `checksum`.
pub(super) fn verify_patch(
    file: &SkillFile,
    checksum: &FileChecksum,
) -> io::Result<Option<Vec<u8>>> {
    if let Some(text) = read_plain_text(file)?
        && Hash::from_bytes(trim_lines(&text)) == checksum.hash
    {
        return Ok(Some(restore_headers(text).into()));
    }
    let Some(file) = checksum.to_exact_file(file)? else { return Ok(None) };
    Ok(Some(match read_plain_text(&file)? {
        Some(text) => restore_headers(text).into(),
        None => file.read_bytes()?.into_owned(),
    }))
}

/// A patch is written with LF in its headers, so a CRLF there shows that the file was converted.
fn restore_headers(text: String) -> String {
    let is_converted = text.split('\n').next().is_some_and(|line| line.ends_with('\r'));
    if is_converted { convert_line_endings(&text, "\n") } else { text }
}

/// `text` without whitespace at the end of each line, and without blank lines at its end.
pub(super) fn trim_lines(text: &str) -> String {
    let lines = text.trim_ascii_end().split('\n');
    lines.flat_map(|line| [line.trim_ascii_end(), "\n"]).collect()
}
