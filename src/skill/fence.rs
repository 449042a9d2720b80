//! Finds the intended frontmatter, even if its fences are wrong.

use super::recover::parse_key;
use crate::util::text;
use crate::util::text::{Line, Span};

/// How far down a displaced opening fence is searched for.
const MAX_SEARCHED_LINES: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrontmatterBlock {
    /// The opening line, without its line ending.
    pub open: Span,
    pub yaml: Span,
    /// The closing line, without its line ending; empty where there is none.
    pub close: Span,
    /// Where the body starts.
    pub body: usize,
    pub opens_exactly: bool,
    pub closes_exactly: bool,
}

impl FrontmatterBlock {
    /// Whether it starts the file and both fences are a line of three dashes.
    pub fn is_exact(&self) -> bool {
        self.open.start == 0 && self.opens_exactly && self.closes_exactly
    }

    fn new(open: Line, close: Span, body: usize, text: &str) -> Self {
        Self {
            open: open.span(),
            yaml: open.next..close.start,
            opens_exactly: is_fence(open.text),
            closes_exactly: is_fence(&text[close.clone()]),
            close,
            body,
        }
    }
}

/// Three dashes, and nothing else but trailing blanks.
pub fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

/// The opening line: the first in the file, or one further down that a skill's keys follow.
pub fn find_opening_fence(text: &str) -> Option<Line<'_>> {
    let lines = text::iter_lines(text, 0..text.len());
    let first = lines.clone().next()?;
    if is_fence(first.text) {
        return Some(first);
    }
    let mut lines_before_code =
        lines.take(MAX_SEARCHED_LINES).take_while(|line| !line.text.contains("```"));
    let open = lines_before_code
        .find(|line| is_mistyped_fence(line.text.trim_start_matches('\u{feff}')))?;
    let mut following_lines =
        text::iter_lines(text, open.next..text.len()).skip_while(Line::is_blank).peekable();
    parse_key(following_lines.peek()?.text)?;
    let mut keys = following_lines.take(MAX_SEARCHED_LINES).take_while(|line| !is_fence(line.text));
    keys.any(|line| matches!(parse_key(line.text), Some("name" | "description"))).then_some(open)
}

/// The block up to the next line of three dashes.
pub fn find_closed_block(text: &str, open: Line) -> Option<FrontmatterBlock> {
    let close = text::iter_lines(text, open.next..text.len()).find(|line| is_fence(line.text))?;
    Some(FrontmatterBlock::new(open, close.span(), close.next, text))
}

/// The block up to a mistyped fence, or to where Markdown evidently starts, before `limit`.
pub fn find_unterminated_block(text: &str, open: Line, limit: usize) -> Option<FrontmatterBlock> {
    let mut lines = text::iter_lines(text, open.next..limit);
    let mut yaml_end = open.next;
    let mut follows_blank_line = false;
    while let Some(line) = lines.next() {
        let is_unindented = line.indent_len() == 0;
        if (is_unindented || limit == text.len()) && is_mistyped_fence(line.text)
            || line.text == "..."
        {
            return Some(FrontmatterBlock::new(open, line.span(), line.next, text));
        }
        let is_heading = line.text.starts_with('#');
        if (follows_blank_line || is_heading) && is_unindented && !line.is_blank() {
            // A heading is also a YAML comment, so the text after it decides.
            let rest = std::iter::once(line).chain(lines.clone()).take(MAX_SEARCHED_LINES);
            let mut content = rest.filter(|line| !line.is_blank() && !line.text.starts_with('#'));
            if content.next().map_or(limit == text.len(), |line| is_prose(&line)) {
                return Some(FrontmatterBlock::new(open, yaml_end..yaml_end, yaml_end, text));
            }
        }
        follows_blank_line = line.is_blank();
        if !follows_blank_line {
            yaml_end = line.next;
        }
    }
    (limit == text.len()).then(|| FrontmatterBlock::new(open, yaml_end..yaml_end, yaml_end, text))
}

fn is_prose(line: &Line) -> bool {
    line.indent_len() == 0 && parse_key(line.text).is_none()
}

/// Whether `line` is a fence with the wrong number or kind of dashes.
fn is_mistyped_fence(line: &str) -> bool {
    let dashes = line.trim().trim_end_matches("yaml").trim_end();
    dashes.len() >= 2 && dashes.chars().all(|character| matches!(character, '-' | '–' | '—'))
}
