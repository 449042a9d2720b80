//! Parses invalid frontmatter one entry at a time, so that an invalid value hides no other field.

use super::yaml;
use super::yaml::{Node, Pair, ScalarKind, Style, Value};
use crate::config::hard_limits;
use crate::util::text;
use crate::util::text::{Line, Span};

/// Keys whose value is prose, even where it starts on the next line and has colons in it.
const PROSE_KEYS: [&str; 3] = ["description", "when_to_use", "compatibility"];

/// Keys that have no hyphen or underscore to distinguish them from prose.
const ONE_WORD_KEYS: [&str; 12] = [
    "name",
    "description",
    "model",
    "effort",
    "context",
    "agent",
    "hooks",
    "paths",
    "shell",
    "metadata",
    "license",
    "version",
];

/// The maximum number of maps in lists that are recovered. Each costs a copy of the frontmatter.
const MAX_RECOVERED_LIST_ITEMS: usize = 50;

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub kind: SyntaxErrorKind,
    /// The invalid value; for an indentation error, the affected lines.
    pub span: Span,
    pub key: Option<String>,
    /// The intended text of the value, if it is unambiguous.
    pub recovered_value: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxErrorKind {
    /// An unquoted value has `: ` in it, or ends in a colon.
    Colon,
    /// An unquoted value starts with a YAML indicator character.
    Indicator(char),
    /// A quote is unclosed, closed early, or contains an invalid escape.
    Quote,
    /// A value continues on a line that is not indented.
    Unindented,
    /// A key is indented, as if it continued the value above.
    IndentedKey,
    /// An unquoted value has ` #` in it, and continues below.
    Comment,
    Tab,
    /// `key:value`, or a no-break space after the colon.
    MissingSpace,
    /// A hard limit is exceeded.
    TooComplex,
    Other,
}

impl SyntaxError {
    pub fn new(kind: SyntaxErrorKind, span: Span) -> Self {
        Self { kind, span, key: None, recovered_value: None }
    }

    /// The span to highlight: the offending colon, or else the whole value.
    pub fn get_primary_span(&self, source: &str) -> Span {
        if self.kind == SyntaxErrorKind::Colon
            && let Some(offset) = find_key_colon(&source[self.span.clone()])
        {
            let colon = self.span.start + offset;
            return colon..colon + 1;
        }
        self.span.clone()
    }

    /// Describes the error without YAML terminology.
    pub fn format_cause(&self) -> String {
        let value = self.key.as_ref().map_or("a value".into(), |key| format!("`{key}`"));
        match self.kind {
            SyntaxErrorKind::Colon => format!("{value} has a colon in it and is not quoted"),
            SyntaxErrorKind::Indicator(character) => {
                format!("{value} starts with `{character}` and is not quoted")
            }
            SyntaxErrorKind::Quote => {
                format!("the quotes around {value} do not enclose it properly")
            }
            SyntaxErrorKind::Unindented => {
                format!("{value} continues on a line that is not indented")
            }
            SyntaxErrorKind::IndentedKey => {
                format!("{value} is indented, as if it were part of the line above")
            }
            SyntaxErrorKind::Comment => format!("{value} has ` #` in it and is not quoted"),
            SyntaxErrorKind::Tab => format!("{value} is indented with tabs"),
            SyntaxErrorKind::MissingSpace => {
                format!("{value} has no ordinary space after its colon")
            }
            SyntaxErrorKind::TooComplex => {
                "the frontmatter is too large, or nests or repeats too much".into()
            }
            SyntaxErrorKind::Other => "a line of the frontmatter is not valid YAML".into(),
        }
    }
}

/// The key that starts `line`, if it looks like one.
pub fn parse_key(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let is_key_character =
        |character: char| character.is_alphanumeric() || "_-.".contains(character);
    let key = key.trim_end_matches(' ');
    let is_key = key.starts_with(|character: char| character.is_alphanumeric() || character == '_')
        && key.chars().all(is_key_character);
    (is_key && !rest.starts_with("//")).then_some(key)
}

/// Quoted or bracketed values that continue without indentation, which only lenient parsers accept.
pub fn find_unindented_values(text: &str, root: &Node) -> Vec<SyntaxError> {
    if root.style != Style::Block {
        return Vec::new();
    }
    let is_unindented = |line: Line| {
        line.indent_len() == 0 && !line.is_blank() && !line.text.starts_with([']', '}', '#'])
    };
    let has_unindented_line =
        |node: &Node| text::iter_lines(text, node.span.clone()).skip(1).any(is_unindented);
    let mut errors = Vec::new();
    for Pair { key, value, .. } in root.as_pairs() {
        if matches!(value.style, Style::Quoted | Style::Flow) && has_unindented_line(value) {
            errors.push(SyntaxError {
                key: Some(key.clone()),
                recovered_value: value.as_scalar().map(String::from),
                ..SyntaxError::new(SyntaxErrorKind::Unindented, value.span.clone())
            });
        }
    }
    errors
}

/// The fields that can be recovered from `text[range]`, and their errors.
pub fn recover_fields(text: &str, range: Span) -> (Node, Vec<SyntaxError>) {
    // Replacing each tab with one space preserves all offsets.
    let mut without_tabs = text[..range.end].to_owned();
    for line in text::iter_lines(text, range.clone()).filter(has_tab_indent) {
        without_tabs.replace_range(
            line.start..line.start + line.indent_len(),
            &" ".repeat(line.indent_len()),
        );
    }
    let mut parser = RecoveringParser {
        original: text,
        text: &without_tabs,
        errors: Vec::new(),
        remaining_item_count: MAX_RECOVERED_LIST_ITEMS,
    };
    let root = parser.parse_block(range, None, 0);
    (if root.is_map() { root } else { Node::default() }, parser.errors)
}

fn has_tab_indent(line: &Line) -> bool {
    !line.is_blank() && line.text[..line.indent_len()].contains('\t')
}

fn starts_map(item: &Line) -> bool {
    let field = item.text[item.indent_len()..].strip_prefix("- ").unwrap_or_default().trim_start();
    parse_key(field).is_some() && find_key_colon(field) == field.find(':')
}

struct RecoveringParser<'a> {
    original: &'a str,
    text: &'a str,
    errors: Vec<SyntaxError>,
    remaining_item_count: usize,
}

impl<'a> RecoveringParser<'a> {
    /// Parses the map or list in `range`, whose entries all start at its first line's indent.
    fn parse_block(&mut self, range: Span, parent: Option<&str>, depth: usize) -> Node {
        let is_content = |line: &Line| !line.is_blank() && !line.text.trim_start().starts_with('#');
        let mut lines = text::iter_lines(self.text, range.clone()).filter(is_content).peekable();
        let indent = lines.peek().map_or(0, Line::indent_len);
        let is_list =
            depth > 0 && lines.peek().is_some_and(|line| line.text[indent..].starts_with("- "));
        let starts_entry = |line: &Line| {
            let rest = &line.text[line.indent_len()..];
            if line.indent_len() > indent {
                return false;
            }
            if is_list { rest.starts_with('-') } else { parse_key(rest).is_some() }
        };
        let mut pairs = Vec::new();
        let mut items = Vec::new();
        while let Some(first_line) = lines.next() {
            let mut entry = first_line.span();
            while let Some(continuation) = lines.next_if(|line| !starts_entry(line)) {
                entry.end = continuation.end();
            }
            match yaml::parse(self.text, entry.clone()).map(|node| node.value) {
                Ok(Value::Map(parsed)) if !is_list => {
                    self.record_tab_error(entry, parsed.first().map(|pair| pair.key.as_str()));
                    pairs.extend(parsed);
                }
                Ok(Value::List(parsed)) if is_list => items.extend(parsed),
                _ if !starts_entry(&first_line) => {
                    self.errors.push(SyntaxError::new(SyntaxErrorKind::Other, first_line.span()))
                }
                _ if is_list && starts_map(&first_line) => {
                    items.push(self.parse_list_item_map(first_line, entry.end, parent, depth))
                }
                _ if is_list => {
                    let dash_end = first_line.start + first_line.indent_len() + 1;
                    items.push(self.parse_value(parent, dash_end, entry.end, depth));
                }
                _ if depth == 0
                    && let Some(key_line) = self.find_indented_key(first_line, entry.end) =>
                {
                    pairs.extend(self.split_at_indented_key(entry, key_line));
                }
                _ => pairs.extend(self.parse_pair(first_line, entry.end, depth)),
            }
        }
        let value = if is_list { Value::List(items) } else { Value::Map(pairs) };
        Node { value, span: range, style: Style::Block, has_properties: false }
    }

    /// Records that `key_line` is indented, and parses it separately from the start of `entry`.
    fn split_at_indented_key(&mut self, entry: Span, key_line: Line) -> Vec<Pair> {
        let key = parse_key(key_line.text.trim_start()).map(String::from);
        let indented_span = key_line.start..entry.end;
        let error = SyntaxError::new(SyntaxErrorKind::IndentedKey, indented_span.clone());
        self.errors.push(SyntaxError { key, ..error });
        let mut pairs = Vec::new();
        for span in [entry.start..key_line.start, indented_span] {
            pairs.extend_from_slice(self.parse_block(span, None, 1).as_pairs());
        }
        pairs
    }

    /// Parses `- key: value` and the fields below it, as a map with the dash replaced by a space.
    fn parse_list_item_map(
        &mut self,
        first_line: Line,
        end: usize,
        parent: Option<&str>,
        depth: usize,
    ) -> Node {
        if self.remaining_item_count == 0 || depth >= hard_limits::MAX_YAML_DEPTH {
            self.errors.push(SyntaxError::new(SyntaxErrorKind::Other, first_line.span()));
            return Node::default();
        }
        let dash_offset = first_line.start + first_line.indent_len();
        let mut without_dash = self.text[..end].to_owned();
        without_dash.replace_range(dash_offset..=dash_offset, " ");
        let mut item_parser = RecoveringParser {
            original: self.original,
            text: &without_dash,
            errors: Vec::new(),
            remaining_item_count: self.remaining_item_count - 1,
        };
        let map = item_parser.parse_block(first_line.start..end, parent, depth + 1);
        self.errors.append(&mut item_parser.errors);
        self.remaining_item_count = item_parser.remaining_item_count;
        map
    }

    /// The first line below a one-line value that is an indented field, rather than prose.
    fn find_indented_key(&self, first_line: Line, end: usize) -> Option<Line<'a>> {
        let (_, value) = first_line.text.split_once(':')?;
        let is_field = |key: &str| {
            ONE_WORD_KEYS.contains(&key)
                || key.contains(['-', '_']) && !key.contains(char::is_uppercase)
        };
        if value.trim().is_empty() || value.trim().starts_with(['|', '>']) {
            return None;
        }
        let mut following_lines = text::iter_lines(self.text, first_line.next..end);
        following_lines.find(|line| parse_key(line.text.trim_start()).is_some_and(is_field))
    }

    fn record_tab_error(&mut self, entry: Span, key: Option<&str>) {
        let tab_line = text::iter_lines(self.original, entry.clone()).find(has_tab_indent);
        if let Some(line) = tab_line
            && yaml::parse(self.original, entry.clone()).is_err()
        {
            self.errors.push(SyntaxError {
                key: key.map(String::from),
                ..SyntaxError::new(SyntaxErrorKind::Tab, line.start..entry.end)
            });
        }
    }

    fn parse_pair(&mut self, first_line: Line, end: usize, depth: usize) -> Option<Pair> {
        let start = first_line.start + first_line.indent_len();
        let key = parse_key(&first_line.text[first_line.indent_len()..])?;
        let colon_end = first_line.start + first_line.text.find(':')? + 1;
        let value = self.parse_value(Some(key), colon_end, end, depth);
        Some(Pair { key: key.into(), key_span: start..start + key.len(), value })
    }

    /// Parses the value after a colon or a dash that YAML rejects.
    fn parse_value(
        &mut self,
        key: Option<&str>,
        indicator_end: usize,
        end: usize,
        depth: usize,
    ) -> Node {
        let rest = &self.text[indicator_end..end];
        let raw_text = rest.trim_ascii();
        let start = end - rest.trim_ascii_start().len();
        let span = start..start + raw_text.len();
        let first_line = text::find_line_at(self.text, start);
        let is_prose = key.is_some_and(|key| PROSE_KEYS.contains(&key));
        if first_line.start > indicator_end && !is_prose && depth < hard_limits::MAX_YAML_DEPTH {
            return self.parse_block(first_line.start..end, key, depth + 1);
        }
        let key_indent = text::find_line_at(self.text, indicator_end).indent_len();
        let has_unindented_line = text::iter_lines(self.text, span.clone())
            .skip(1)
            .any(|line| !line.is_blank() && line.indent_len() <= key_indent);
        let (kind, recovered_text) =
            diagnose_value(raw_text, start == indicator_end, has_unindented_line);
        let recovered_text = text::collapse_whitespace(recovered_text).into_owned();
        let is_alias = raw_text.strip_prefix('*').is_some_and(|name| {
            !name.is_empty() && self.text[..start].contains(&format!("&{name}"))
        });
        if !is_alias {
            let recovered_text = (kind != SyntaxErrorKind::Other).then(|| recovered_text.clone());
            self.errors.push(SyntaxError {
                kind,
                span: span.clone(),
                key: key.map(String::from),
                recovered_value: recovered_text,
            });
        }
        Node {
            value: Value::Scalar(recovered_text, ScalarKind::Text),
            span,
            style: Style::Quoted,
            has_properties: false,
        }
    }
}

/// The kind of error in `raw_text`, and the part of it that is the intended value.
fn diagnose_value(
    raw_text: &str,
    follows_colon_directly: bool,
    has_unindented_line: bool,
) -> (SyntaxErrorKind, &str) {
    let (first_line, following_lines) = raw_text.split_once(['\n', '\r']).unwrap_or((raw_text, ""));
    match raw_text.chars().next().unwrap_or(' ') {
        _ if follows_colon_directly => {
            (SyntaxErrorKind::MissingSpace, strip_enclosing_quotes(raw_text))
        }
        '|' | '>' if first_line[1..].trim_end().trim_matches(['-', '+']).is_empty() => {
            (SyntaxErrorKind::Unindented, following_lines)
        }
        '"' | '\'' => (SyntaxErrorKind::Quote, strip_enclosing_quotes(raw_text)),
        character if "[]{}*&!|>%@`,".contains(character) => {
            (SyntaxErrorKind::Indicator(character), raw_text)
        }
        character @ ('-' | '?') if raw_text[1..].starts_with(' ') => {
            (SyntaxErrorKind::Indicator(character), raw_text)
        }
        _ if has_unindented_line => (SyntaxErrorKind::Unindented, raw_text),
        _ if raw_text.split_once(" #").is_some_and(|(text, _)| find_key_colon(text).is_none()) => {
            (SyntaxErrorKind::Comment, raw_text)
        }
        _ if find_key_colon(raw_text).is_some() => (SyntaxErrorKind::Colon, raw_text),
        _ => (SyntaxErrorKind::Other, raw_text),
    }
}

/// The first colon that ends a word, which YAML parses as the end of a key.
fn find_key_colon(value: &str) -> Option<usize> {
    let mut colons = value.match_indices(':').map(|(offset, _)| offset);
    colons.find(|offset| value[offset + 1..].chars().next().is_none_or(char::is_whitespace))
}

/// Removes quotes that enclose the whole text, and keeps those that are part of it.
fn strip_enclosing_quotes(raw_text: &str) -> &str {
    let Some(quote) = raw_text.chars().next().filter(|character| matches!(character, '"' | '\''))
    else {
        return raw_text;
    };
    let inner = &raw_text[1..];
    // In `"a" or "b"` the first quote closes a word, so the outer two are not a pair.
    let closes_early = |inner: &str| {
        inner
            .split_once(quote)
            .is_some_and(|(before, after)| !before.ends_with(' ') && after.starts_with([' ', ',']))
    };
    match inner.strip_suffix(quote) {
        Some(enclosed) if !closes_early(enclosed) => enclosed,
        None if !inner.contains(quote) => inner,
        _ => raw_text,
    }
}
