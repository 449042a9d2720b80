//! Text decoding, measurement and formatting.

mod collate;
mod conflict_markers;
mod decode;
mod format;
mod invisible;
mod line_table;
mod lines;
mod names;
mod suggest;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
pub use collate::compare_collated;
pub use conflict_markers::{ConflictSides, find_conflict_line, split_conflict_sides};
pub use decode::{Encoding, decode_text, get_regular_file_size, open_regular_file, read_text};
pub use format::{
    collapse_whitespace, escape_invisible, escape_invisible_multiline, escape_markdown, escape_xml,
    find_command_spans, format_byte_size, format_count, format_excerpt, format_sentence,
    format_thousands, is_printable_ascii, quote_shell_word, truncate_to_width, wrap_paragraph,
};
pub use invisible::{find_invisible_characters, is_invisible};
pub use line_table::LineTable;
pub use lines::{Line, compute_position, detect_newline, find_line_at, iter_lines};
pub use names::format_names;
pub use suggest::find_closest;

/// A range of bytes in a file's decoded text.
pub type Span = std::ops::Range<usize>;

/// A matcher for several `needles` at once, of the kind that is fastest to build.
pub fn build_multi_matcher<const N: usize>(needles: [&str; N]) -> Option<AhoCorasick> {
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).match_kind(MatchKind::LeftmostFirst);
    builder.build(needles).ok()
}

/// Whether `word` is one of `words`, which single spaces separate.
pub fn contains_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

/// Length as JavaScript counts it, which is how most agents measure their limits.
pub fn utf16_len(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(char::len_utf16).sum() }
}

/// The longest prefix of `text` that fits in `units` UTF-16 units.
pub fn truncate_utf16(text: &str, units: usize) -> &str {
    let mut unit_count = 0;
    let overflow = text.char_indices().find(|(_, character)| {
        unit_count += character.len_utf16();
        unit_count > units
    });
    overflow.map_or(text, |(end, _)| &text[..end])
}

/// Columns that `text` takes in a terminal.
pub fn measure_width(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    // Many descriptions have one non-ASCII dash, so only the non-ASCII range uses the tables.
    let start = text.find(|character: char| !character.is_ascii()).unwrap_or(0).saturating_sub(1);
    let end = text.trim_end_matches(|character: char| character.is_ascii()).len();
    start + unicode_width::UnicodeWidthStr::width(&text[start..end]) + text.len() - end
}
