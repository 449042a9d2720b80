//! A YAML tree that records the span of each value.

mod parse;
mod write;

pub use parse::{YamlError, parse};
pub use write::{format_flow_item, format_scalar};

use crate::util::text::Span;

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub value: Value,
    /// The value as written, with its quotes, block header, anchor and tag.
    pub span: Span,
    pub style: Style,
    /// Whether it has an anchor (`&a`) or a tag (`!t`), or is an alias (`*a`).
    pub has_properties: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    /// Every scalar keeps its spelling, since `1.10` as a number is `1.1`.
    Scalar(String, ScalarKind),
    List(Vec<Node>),
    /// In order, with repeated keys kept.
    Map(Vec<Pair>),
}

/// What a scalar is under the YAML 1.2 core schema.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScalarKind {
    Text,
    Bool(bool),
    Number(f64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Plain,
    Quoted,
    /// `|`, `>`, or an indented list or map.
    Block,
    /// `[…]` or `{…}`.
    Flow,
}

#[derive(Clone, Debug)]
pub struct Pair {
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    /// The pairs of a map, and none for anything else.
    pub fn as_pairs(&self) -> &[Pair] {
        if let Value::Map(pairs) = &self.value { pairs } else { &[] }
    }

    /// The items of a list, and none for anything else.
    pub fn as_items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// The last pair with this key, following merge keys (`<<`).
    pub fn get_pair(&self, key: &str) -> Option<&Pair> {
        let find_own_pair = |key| self.as_pairs().iter().rfind(|pair| pair.key == key);
        find_own_pair(key).or_else(|| {
            let merged = &find_own_pair("<<")?.value;
            merged
                .get_pair(key)
                .or_else(|| merged.as_items().iter().find_map(|map| map.get_pair(key)))
        })
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.get_pair(key).map(|pair| &pair.value)
    }

    /// The spelling of a string, number or boolean.
    pub fn as_scalar(&self) -> Option<&str> {
        if let Value::Scalar(text, _) = &self.value { Some(text) } else { None }
    }

    /// The value, only if YAML reads it as a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Scalar(text, ScalarKind::Text) = &self.value { Some(text) } else { None }
    }

    /// The value, only if YAML reads it as a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Scalar(_, ScalarKind::Bool(value)) = self.value { Some(value) } else { None }
    }

    /// A scalar on its own, or the scalars in a list.
    pub fn to_strings(&self) -> Vec<&str> {
        self.as_scalar()
            .into_iter()
            .chain(self.as_items().iter().filter_map(Node::as_scalar))
            .collect()
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// "a list", for messages.
    pub fn get_type_name(&self) -> &'static str {
        match self.value {
            Value::Null => "empty",
            Value::Scalar(_, ScalarKind::Text) => "text",
            Value::Scalar(_, ScalarKind::Bool(_)) => "a boolean",
            Value::Scalar(_, ScalarKind::Number(_)) => "a number",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }

    /// Calls `visit` on this node and on every value below it.
    pub fn visit_nodes<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        self.as_items().iter().for_each(|item| item.visit_nodes(visit));
        self.as_pairs().iter().for_each(|pair| pair.value.visit_nodes(visit));
    }

    /// Whether `predicate` is true for this node or any value below it.
    pub fn any_node(&self, predicate: impl Fn(&Node) -> bool) -> bool {
        let mut has_match = false;
        self.visit_nodes(&mut |node| has_match |= predicate(node));
        has_match
    }

    /// Every pair, at any depth, whose key comes again later in the same map.
    pub fn find_overridden_pairs(&self) -> Vec<&Pair> {
        let mut overridden = Vec::new();
        self.visit_nodes(&mut |node| {
            let mut later_keys = rustc_hash::FxHashSet::default();
            overridden
                .extend(node.as_pairs().iter().rev().filter(|pair| !later_keys.insert(&pair.key)));
        });
        overridden
    }
}
