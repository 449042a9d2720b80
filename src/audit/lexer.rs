//! Finds the comments and string literals of a script.
//!
//! That is all that the scans of languages other than shell need, and it is the same in most of
//! them, so it replaces a grammar for each. In doubt, text is code: a comment hides facts.

use super::language::Language;
use crate::util::text::Span;

/// A longer line is minified code, in which a search for each literal's end would be quadratic.
const MAX_REGEX_BYTES: usize = 500;

/// Each list is in order, and no two spans overlap.
#[derive(Debug, Default)]
pub(super) struct Literals {
    pub comments: Vec<Span>,
    /// Without their quotes.
    pub strings: Vec<Span>,
}

impl Literals {
    pub fn is_in_comment(&self, offset: usize) -> bool {
        find_span_at(&self.comments, offset).is_some()
    }

    pub fn find_string_at(&self, offset: usize) -> Option<&Span> {
        find_span_at(&self.strings, offset)
    }
}

fn find_span_at(spans: &[Span], offset: usize) -> Option<&Span> {
    spans.get(spans.partition_point(|span| span.end <= offset)).filter(|span| span.start <= offset)
}

pub(super) fn find_literals(code: &str, language: Language) -> Literals {
    let bytes = code.as_bytes();
    let has_slash_comments = language == Language::SlashComments;
    let (line_comment, block_start, block_end) =
        if has_slash_comments { ("//", "/*", "*/") } else { ("#", "<#", "#>") };
    let last_block_end = code.rfind(block_end).unwrap_or_default();
    let mut literals = Literals::default();
    // The last byte of code before `offset` that is not white space.
    let mut previous = b';';
    let mut offset = 0;
    while let Some(&byte) = bytes.get(offset) {
        let rest = &bytes[offset..];
        let start = offset;
        let is_line_start = offset == 0 || bytes[offset - 1].is_ascii_whitespace();
        if rest.starts_with(block_start.as_bytes()) && offset + 2 <= last_block_end {
            offset += 2 + code[offset + 2..].find(block_end).unwrap_or_default() + 2;
            literals.comments.push(start..offset);
            continue;
        }
        if rest.starts_with(line_comment.as_bytes())
            && (is_line_start || has_slash_comments && previous != b':')
        {
            offset += memchr::memchr(b'\n', rest).unwrap_or(rest.len());
            literals.comments.push(start..offset);
            continue;
        }
        if matches!(byte, b'"' | b'\'') || byte == b'`' && has_slash_comments {
            let is_triple = !has_slash_comments && rest.starts_with(&[byte; 3]);
            let quote = &rest[..if is_triple { 3 } else { 1 }];
            let content_start = offset + quote.len();
            let is_multiline = is_triple || byte == b'`';
            let content_end =
                content_start + measure_string(&bytes[content_start..], quote, is_multiline);
            // A string that is a statement of its own is a docstring.
            if is_triple && is_line_start && !b"=(,[{+%\\".contains(&previous) {
                literals.comments.push(content_start..content_end);
            } else {
                literals.strings.push(content_start..content_end);
            }
            offset = content_end + quote.len();
        } else if byte == b'/' && has_slash_comments && b"(,=:[!&|?".contains(&previous) {
            // A regular expression may contain quotes and comment markers.
            let candidate = &rest[1..rest.len().min(MAX_REGEX_BYTES)];
            let length = measure_string(candidate, b"/", false);
            offset += if candidate.get(length) == Some(&b'/') { length + 2 } else { 1 };
        } else {
            offset += 1;
        }
        if !byte.is_ascii_whitespace() {
            previous = byte;
        }
    }
    literals
}

/// The length of `content` up to the closing `quote`, or to where an unclosed string must end.
fn measure_string(content: &[u8], quote: &[u8], is_multiline: bool) -> usize {
    let mut length = 0;
    while let Some(&byte) = content.get(length) {
        if content[length..].starts_with(quote) || byte == b'\n' && !is_multiline {
            return length;
        }
        length += if byte == b'\\' { 2 } else { 1 };
    }
    content.len()
}
