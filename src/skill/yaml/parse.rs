//! Builds the tree from parser events, bounding depth and alias expansion.
//!
//! This is the only module that names `granit_parser`.

use granit_parser::{Event, Parser, ScalarStyle, StrInput, StructureStyle};
use rustc_hash::FxHashMap;

use super::{Node, Pair, ScalarKind, Style, Value};
use crate::config::hard_limits;
use crate::util::text::Span;

/// Why a text is not usable YAML. The parser's own message is too technical, and is discarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum YamlError {
    #[error("the text is not valid YAML")]
    Syntax { offset: usize },
    #[error("the YAML is too large, nests too deeply or repeats too much through aliases")]
    TooComplex,
}

/// Parses the one document in `text[range]`. Spans are offsets into `text`.
pub fn parse(text: &str, range: Span) -> Result<Node, YamlError> {
    if range.len() > hard_limits::MAX_FRONTMATTER_BYTES {
        return Err(YamlError::TooComplex);
    }
    let options = granit_parser::options! {
        flow_nesting_limit: hard_limits::MAX_YAML_DEPTH,
        block_nesting_limit: hard_limits::MAX_YAML_DEPTH,
    };
    let mut builder = TreeBuilder {
        events: Parser::new_from_str_with_options(&text[range.clone()], options),
        text: &text[..range.end],
        base: range.start,
        anchors: FxHashMap::default(),
        alias_budget: hard_limits::MAX_YAML_ALIAS_COST,
    };
    let root = builder.parse_node()?.unwrap_or_default();
    match builder.parse_node()? {
        Some(second) => Err(YamlError::Syntax { offset: second.span.start }),
        None => Ok(root),
    }
}

enum NextNode {
    Node(Node),
    /// The offset at which the enclosing collection, or the text, ends.
    End(usize),
}

struct TreeBuilder<'a> {
    events: Parser<'a, StrInput<'a>>,
    text: &'a str,
    base: usize,
    anchors: FxHashMap<usize, Node>,
    alias_budget: usize,
}

impl TreeBuilder<'_> {
    /// The next whole value, or `None` at the end of a collection or of the text.
    fn parse_node(&mut self) -> Result<Option<Node>, YamlError> {
        match self.parse_node_or_end()? {
            NextNode::Node(node) => Ok(Some(node)),
            NextNode::End(_) => Ok(None),
        }
    }

    /// As [`Self::parse_node`], with the offset at which the collection ends.
    fn parse_node_or_end(&mut self) -> Result<NextNode, YamlError> {
        while let Some(next) = self.events.next() {
            let (event, span) = next.map_err(|error| match error.kind() {
                granit_parser::ErrorKind::RecursionLimitExceeded => YamlError::TooComplex,
                _ => YamlError::Syntax {
                    offset: self.to_absolute_offset(error.marker().byte_offset()),
                },
            })?;
            let span = self.to_absolute_offset(span.start.byte_offset())
                ..self.to_absolute_offset(span.end.byte_offset());
            let anchor = event.anchor_id();
            let has_properties = anchor.is_some() || event.tag().is_some();
            let node = match event {
                Event::Scalar { value, style, tag, .. } => {
                    let is_text = tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                    self.build_scalar(value.into_owned(), style, is_text, span)
                }
                Event::SequenceStart { style, .. } => self.parse_list(style, span)?,
                Event::MappingStart { style, .. } => self.parse_map(style, span)?,
                Event::Alias { anchor_id, .. } => {
                    return self.resolve_alias(anchor_id, span).map(NextNode::Node);
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    return Ok(NextNode::End(span.end));
                }
                _ => continue,
            };
            if let Some(id) = anchor {
                self.alias_budget = deduct_copy_cost(self.alias_budget, &node)?;
                self.anchors.insert(id, node.clone());
            }
            return Ok(NextNode::Node(Node { has_properties, ..node }));
        }
        Ok(NextNode::End(self.text.len()))
    }

    fn to_absolute_offset(&self, relative_offset: Option<usize>) -> usize {
        self.text.floor_char_boundary(self.base + relative_offset.unwrap_or(0))
    }

    fn build_scalar(&self, text: String, style: ScalarStyle, is_text: bool, span: Span) -> Node {
        let (style, value) = match style {
            ScalarStyle::Plain { .. } if !is_text => (Style::Plain, resolve_plain_scalar(text)),
            ScalarStyle::Plain { .. } => (Style::Plain, Value::Scalar(text, ScalarKind::Text)),
            ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => {
                (Style::Block, Value::Scalar(text, ScalarKind::Text))
            }
            _ => (Style::Quoted, Value::Scalar(text, ScalarKind::Text)),
        };
        let raw_text = self.text.get(span.clone()).unwrap_or_default().trim_end();
        Node { value, span: span.start..span.start + raw_text.len(), style, has_properties: false }
    }

    fn parse_list(&mut self, style: StructureStyle, start: Span) -> Result<Node, YamlError> {
        let mut items = Vec::new();
        let close = loop {
            match self.parse_node_or_end()? {
                NextNode::Node(item) => items.push(item),
                NextNode::End(end) => break end,
            }
        };
        let last = items.last().map(|item| item.span.end);
        Ok(build_collection(Value::List(items), style, start.start, last, close))
    }

    fn parse_map(&mut self, style: StructureStyle, start: Span) -> Result<Node, YamlError> {
        let mut pairs = Vec::new();
        let close = loop {
            let key = match self.parse_node_or_end()? {
                NextNode::Node(key) => key,
                NextNode::End(end) => break end,
            };
            let mut value = self.parse_node()?.unwrap_or_default();
            value.span = self.widen_value_span(key.span.end, &value);
            let name = match key.value {
                Value::Scalar(name, _) => name,
                _ => self.text[key.span.clone()].into(),
            };
            pairs.push(Pair { key: name, key_span: key.span, value });
        };
        let last = pairs.last().map(|pair| pair.value.span.end);
        Ok(build_collection(Value::Map(pairs), style, start.start, last, close))
    }

    /// Widens a value's span to include its block header, anchor and tag, which events omit.
    fn widen_value_span(&self, key_end: usize, value: &Node) -> Span {
        let Some(rest) = self.text[key_end..].trim_start_matches([' ', '\t']).strip_prefix(':')
        else {
            return value.span.clone();
        };
        let colon_end = self.text.len() - rest.len();
        let start = self.text.len() - rest.trim_start().len();
        if value.is_null() && !rest.trim_start_matches([' ', '\t']).starts_with(['~', 'n', 'N']) {
            colon_end..colon_end
        } else if self.text[start..].starts_with('#') {
            value.span.clone()
        } else {
            start..value.span.end.max(start)
        }
    }

    fn resolve_alias(&mut self, id: usize, span: Span) -> Result<Node, YamlError> {
        // An alias inside its own anchor has nothing to point to yet.
        let anchored = self.anchors.get(&id).ok_or(YamlError::TooComplex)?;
        self.alias_budget = deduct_copy_cost(self.alias_budget, anchored)?;
        Ok(Node { span, has_properties: true, ..anchored.clone() })
    }
}

fn build_collection(
    value: Value,
    style: StructureStyle,
    start: usize,
    last: Option<usize>,
    close: usize,
) -> Node {
    let (style, end) = match style {
        StructureStyle::Flow => (Style::Flow, close),
        _ => (Style::Block, last.unwrap_or(start)),
    };
    Node { value, span: start..end.max(start), style, has_properties: false }
}

/// Subtracts the cost of one more copy of `node` from `budget`.
fn deduct_copy_cost(budget: usize, node: &Node) -> Result<usize, YamlError> {
    let mut cost = 0;
    node.visit_nodes(&mut |node| {
        let keys: usize = node.as_pairs().iter().map(|pair| pair.key.len()).sum();
        cost += 1 + (keys + node.as_scalar().map_or(0, str::len)) / 64;
    });
    budget.checked_sub(cost).ok_or(YamlError::TooComplex)
}

/// Types an unquoted scalar by the YAML 1.2 core schema.
fn resolve_plain_scalar(text: String) -> Value {
    let kind = match text.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => return Value::Null,
        "true" | "True" | "TRUE" => ScalarKind::Bool(true),
        "false" | "False" | "FALSE" => ScalarKind::Bool(false),
        other => parse_number(other).map_or(ScalarKind::Text, ScalarKind::Number),
    };
    Value::Scalar(text, kind)
}

fn parse_number(text: &str) -> Option<f64> {
    let parse_with_radix =
        |prefix, radix| Some(u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok()? as f64);
    match text.strip_prefix(['+', '-']).unwrap_or(text) {
        ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN" => text.replace('.', "").parse().ok(),
        unsigned
            if unsigned
                .starts_with(|character: char| character.is_ascii_digit() || character == '.') =>
        {
            parse_with_radix("0x", 16)
                .or_else(|| parse_with_radix("0o", 8))
                .or_else(|| text.parse().ok())
        }
        _ => None,
    }
}
