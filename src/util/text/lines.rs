//! Lines with their offsets, for any line terminator.

use super::Span;

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub start: usize,
    /// Without the line end.
    pub text: &'a str,
    /// Where the next line starts.
    pub next: usize,
}

impl Line<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(&self) -> Span {
        self.start..self.end()
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Bytes of leading spaces and tabs.
    pub fn indent_len(&self) -> usize {
        self.text.len() - self.text.trim_start_matches([' ', '\t']).len()
    }
}

/// The lines of `text[span]`, ended by LF, CRLF or a lone CR.
pub fn iter_lines(text: &str, span: Span) -> impl Iterator<Item = Line<'_>> + Clone {
    let mut start = span.start;
    std::iter::from_fn(move || {
        let rest = text.get(start..span.end).filter(|rest| !rest.is_empty())?;
        let len = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        let terminator_length =
            if rest[len..].starts_with("\r\n") { 2 } else { usize::from(len < rest.len()) };
        let line = Line { start, text: &rest[..len], next: start + len + terminator_length };
        start = line.next;
        Some(line)
    })
}

/// The line that contains `offset`.
pub fn find_line_at(text: &str, offset: usize) -> Line<'_> {
    let before = &text.as_bytes()[..offset.min(text.len())];
    let start = memchr::memrchr2(b'\n', b'\r', before).map_or(0, |offset| offset + 1);
    iter_lines(text, start..text.len()).next().unwrap_or(Line { start, text: "", next: start })
}

/// The line and column of `offset`, both from 1, the column in characters.
pub fn compute_position(text: &str, offset: usize) -> (usize, usize) {
    let start = find_line_at(text, offset).start;
    let newline_count = memchr::memchr_iter(b'\n', &text.as_bytes()[..start]).count();
    (1 + newline_count, 1 + text[start..text.floor_char_boundary(offset)].chars().count())
}

/// The line end that `text` uses, for text to be added to it.
pub fn detect_newline(text: &str) -> &'static str {
    match text.find('\n') {
        Some(offset) if text[..offset].ends_with('\r') => "\r\n",
        _ => "\n",
    }
}
