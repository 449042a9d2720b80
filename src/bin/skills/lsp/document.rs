//! An open document: incremental edits, and positions in the negotiated encoding.

use std::path::{Path, PathBuf};

use gen_lsp_types::{Position, Range, TextDocumentContentChangeEvent as Change, Uri};
use skills::ops::editor::BYTE_ORDER_MARK;
use skills::util::paths;
use skills::util::text::{self, Span};
use url::Url;

#[derive(Clone, Copy, Default, strum::Display, strum::EnumString)]
pub enum PositionEncoding {
    #[strum(serialize = "utf-8")]
    Utf8,
    #[default]
    #[strum(serialize = "utf-16")]
    Utf16,
    #[strum(serialize = "utf-32")]
    Utf32,
}

impl PositionEncoding {
    fn count_units(self, text: &str) -> usize {
        match self {
            Self::Utf8 => text.len(),
            Self::Utf16 => text::utf16_len(text),
            Self::Utf32 => text.chars().count(),
        }
    }

    /// The bytes of the whole characters in the first `unit_count` units of `line`.
    fn count_bytes(self, line: &str, unit_count: usize) -> usize {
        match self {
            Self::Utf8 => line.floor_char_boundary(unit_count),
            Self::Utf16 => text::truncate_utf16(line, unit_count).len(),
            Self::Utf32 => line.char_indices().nth(unit_count).map_or(line.len(), |(end, _)| end),
        }
    }
}

/// The public offsets are those of the library, which does not count a byte-order mark.
pub struct Document {
    /// As the client spelled it.
    pub uri: Uri,
    pub version: i32,
    text: String,
    line_starts: Vec<usize>,
    encoding: PositionEncoding,
}

impl Document {
    pub fn new(uri: Uri, version: i32, text: String, encoding: PositionEncoding) -> Self {
        Self { uri, version, line_starts: list_line_starts(&text), text, encoding }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn apply_change(&mut self, change: Change) {
        match change {
            Change::TextDocumentContentChangeWholeDocument(change) => self.text = change.text,
            Change::TextDocumentContentChangePartial(change) => {
                let start = self.find_text_offset(change.range.start);
                let end = self.find_text_offset(change.range.end);
                self.text.replace_range(start.min(end)..start.max(end), &change.text);
            }
        }
        self.line_starts = list_line_starts(&self.text);
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn to_offset(&self, position: Position) -> usize {
        self.find_text_offset(position).saturating_sub(self.get_content_start())
    }

    pub fn to_range(&self, span: &Span) -> Range {
        Range { start: self.to_position(span.start), end: self.to_position(span.end) }
    }

    fn to_position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(self.get_content_start() + offset);
        let line_index = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let prefix = self.text[self.line_starts[line_index]..offset].trim_end_matches('\r');
        Position { line: line_index as u32, character: self.encoding.count_units(prefix) as u32 }
    }

    fn find_text_offset(&self, position: Position) -> usize {
        let Some(&start) = self.line_starts.get(position.line as usize) else {
            return self.text.len();
        };
        let line = text::find_line_at(&self.text, start).text;
        start + self.encoding.count_bytes(line, position.character as usize)
    }

    fn get_content_start(&self) -> usize {
        if self.text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
    }
}

fn list_line_starts(text: &str) -> Vec<usize> {
    let terminated = text::iter_lines(text, 0..text.len()).filter(|line| line.next > line.end());
    std::iter::once(0).chain(terminated.map(|line| line.next)).collect()
}

/// `None` for a URI that names no local file, such as that of an untitled buffer.
pub fn parse_file_uri(uri: &str) -> Option<PathBuf> {
    let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file")?;
    Some(paths::normalize_path(&url.to_file_path().ok()?))
}

pub fn build_file_uri(path: &Path) -> Option<Uri> {
    Some(Url::from_file_path(dunce::simplified(path)).ok()?.as_str().into())
}
