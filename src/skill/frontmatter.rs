//! The frontmatter as intended, with its YAML syntax errors.

use std::borrow::Cow;

use super::fence::FrontmatterBlock;
use super::recover::{SyntaxError, SyntaxErrorKind};
use super::yaml::{Node, Style, Value, YamlError};
use super::{fence, recover, yaml};
use crate::util::text;
use crate::util::text::{Line, Span};

#[derive(Clone, Debug, Default)]
pub struct Frontmatter {
    /// `None` where the file has no frontmatter.
    pub block: Option<FrontmatterBlock>,
    /// The fields. With `is_yaml` it is what any YAML parser gives; otherwise the recovered fields.
    pub root: Node,
    pub is_yaml: bool,
    /// Why some or all parsers reject it.
    pub syntax_errors: Vec<SyntaxError>,
}

impl Frontmatter {
    pub fn parse(text: &str) -> Self {
        let Some(open) = fence::find_opening_fence(text) else { return Self::default() };
        let closed =
            fence::find_closed_block(text, open).map(|block| Self::from_block(text, block));
        if closed.as_ref().is_some_and(|closed| closed.is_yaml) {
            return closed.unwrap_or_default();
        }
        // The dashes that seemed to close it may be a horizontal rule in the body.
        let block = closed.as_ref().and_then(|closed| closed.block.as_ref());
        let unterminated = fence::find_unterminated_block(
            text,
            open,
            block.map_or(text.len(), |block| block.close.start),
        );
        unterminated.map(|block| Self::from_block(text, block)).or(closed).unwrap_or_default()
    }

    fn from_block(text: &str, block: FrontmatterBlock) -> Self {
        let span = block.yaml.clone();
        let (root, is_yaml, errors) = match yaml::parse(text, span.clone()) {
            Ok(root) if root.is_map() || root.is_null() => {
                let errors = recover::find_unindented_values(text, &root);
                (root, true, errors)
            }
            Err(YamlError::TooComplex) => (
                Node::default(),
                false,
                vec![SyntaxError::new(SyntaxErrorKind::TooComplex, block.open.clone())],
            ),
            failed => {
                let (root, mut errors) = recover::recover_fields(text, span.clone());
                if errors.is_empty() {
                    let offset = match failed {
                        Err(YamlError::Syntax { offset }) => offset,
                        _ => span.start,
                    };
                    errors.push(SyntaxError::new(
                        SyntaxErrorKind::Other,
                        text::find_line_at(text, offset).span(),
                    ));
                }
                (root, false, errors)
            }
        };
        Self { block: Some(block), root, is_yaml, syntax_errors: errors }
    }

    /// Whether the fences are exact and every YAML parser accepts what is between them.
    pub fn is_clean(&self) -> bool {
        self.syntax_errors.is_empty() && self.block.as_ref().is_some_and(FrontmatterBlock::is_exact)
    }
}

/// The intended text of a value. `None` if it is empty, or really a list or a map.
pub fn recover_text<'a>(node: &'a Node, source: &'a str) -> Option<Cow<'a, str>> {
    let intended = match (find_recovered_span(node, source), &node.value) {
        (Some(span), _) => text::collapse_whitespace(&source[span]),
        (None, Value::Scalar(scalar, _)) => scalar.trim().into(),
        (None, _) => return None,
    };
    (!intended.is_empty()).then_some(intended)
}

/// The span of the whole intended text, if YAML drops or restructures part of it.
pub fn find_recovered_span(node: &Node, source: &str) -> Option<Span> {
    let raw_text = &source[node.span.clone()];
    let loses_first_word = node.has_properties
        && node.style == Style::Plain
        && (raw_text.starts_with('!') && !raw_text.starts_with("!!")
            || raw_text
                .strip_prefix('&')
                .and_then(|rest| rest.split(' ').next())
                .is_some_and(|anchor| !source.contains(&format!("*{anchor}"))));
    // `[fill in]`, or an indented `Use when: x`.
    let is_restructured = node.style == Style::Flow || node.is_map();
    match find_trailing_comment(node, source) {
        Some(comment) if is_part_of_text(&source[comment.clone()]) || is_unfinished(raw_text) => {
            Some(if raw_text.is_empty() { comment.start } else { node.span.start }..comment.end)
        }
        _ => (loses_first_word || is_restructured).then(|| node.span.clone()),
    }
}

/// The comment that follows an unquoted value, from its `#`, with the indented lines that look
/// like more of the value but are comments too.
pub fn find_trailing_comment(node: &Node, source: &str) -> Option<Span> {
    let mut lines = text::iter_lines(source, node.span.end..source.len());
    let rest = lines
        .next()
        .filter(|rest| node.style == Style::Plain && (rest.is_blank() || is_comment(rest)))?;
    let following_lines = lines.take_while(|line| {
        line.indent_len() > 0 && is_comment(line) && is_part_of_text(line.text.trim())
    });
    let mut comments = std::iter::once(rest).filter(is_comment).chain(following_lines);
    let first = comments.next()?;
    let last = comments.last().unwrap_or(first);
    Some(first.end() - first.text.trim_start().len()..last.start + last.text.trim_end().len())
}

fn is_comment(line: &Line) -> bool {
    line.text.trim_start().starts_with('#')
}

/// `#7` or `#hashtag` is text, whereas `# note` is a real comment.
fn is_part_of_text(comment: &str) -> bool {
    comment[1..].starts_with(|character: char| !character.is_whitespace())
}

/// Text that stops at one of these words continues, as in `Counts the # of issues`.
fn is_unfinished(raw_text: &str) -> bool {
    const LEADING_WORDS: [&str; 11] =
        ["the", "a", "an", "of", "and", "or", "its", "their", "any", "each", "every"];
    raw_text.rsplit_once(' ').is_some_and(|(_, last)| LEADING_WORDS.contains(&last))
}
