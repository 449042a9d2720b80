//! Maps byte offsets to lines and columns without rescanning the file, or one long line.

use super::Line;

/// Bytes between two entries of `char_counts`.
const BLOCK_BYTES: usize = 256;

/// Every method takes the `text` that the table was built from.
#[derive(Clone, Debug)]
pub struct LineTable {
    /// The offset of each line. LF, CRLF and a lone CR all end one.
    line_starts: Vec<usize>,
    /// The number of characters before each block.
    char_counts: Vec<usize>,
}

impl LineTable {
    pub fn new(text: &str) -> Self {
        let bytes = text.as_bytes();
        let line_ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&offset| !bytes[offset..].starts_with(b"\r\n"));
        let line_starts = std::iter::once(0).chain(line_ends.map(|offset| offset + 1)).collect();
        let mut char_counts = vec![0];
        let mut total = 0;
        for block in bytes.chunks(BLOCK_BYTES) {
            total += count_chars(block);
            char_counts.push(total);
        }
        Self { line_starts, char_counts }
    }

    /// The 1-based number of the line that contains `offset`.
    pub fn get_line_number(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub fn get_line<'a>(&self, text: &'a str, offset: usize) -> Line<'a> {
        let number = self.get_line_number(offset);
        let start = self.line_starts[number - 1];
        let next = self.line_starts.get(number).copied().unwrap_or(text.len());
        Line { start, text: text[start..next].trim_end_matches(['\r', '\n']), next }
    }

    /// The 1-based column of `offset`, in characters.
    pub fn get_column(&self, text: &str, offset: usize) -> usize {
        let count_before = |end: usize| {
            let block = end / BLOCK_BYTES;
            self.char_counts[block] + count_chars(&text.as_bytes()[block * BLOCK_BYTES..end])
        };
        1 + count_before(offset) - count_before(self.get_line(text, offset).start)
    }
}

/// Counts the bytes that start a UTF-8 sequence, so `bytes` may be split inside a character.
fn count_chars(bytes: &[u8]) -> usize {
    if bytes.is_ascii() {
        return bytes.len();
    }
    bytes.iter().filter(|byte| !matches!(byte, 0x80..=0xbf)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_match_a_full_scan_at_every_offset() {
        let text = format!("a\n\n{}\né{}\n", "語x".repeat(300), "b".repeat(600));
        let table = LineTable::new(&text);
        for offset in (0..=text.len()).filter(|&offset| text.is_char_boundary(offset)) {
            let position = (table.get_line_number(offset), table.get_column(&text, offset));
            assert_eq!(position, crate::util::text::compute_position(&text, offset));
        }
    }
}
