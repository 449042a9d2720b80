//! One JSON file that is being checked, with the location of each value.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::file_system::FileSystem;
use super::finding::Finding;
use super::rule::Rule;
use crate::util::text::{self, LineTable, Span};

pub struct JsonDocument {
    pub path: PathBuf,
    /// Null if there is a `syntax_error`.
    pub root: Value,
    pub syntax_error: Option<serde_json::Error>,
    text: String,
    /// By JSON pointer. For a member that is an object or an array, the span is its key's.
    locations: OnceCell<(FxHashMap<String, Span>, LineTable)>,
}

impl JsonDocument {
    /// `None` if the file at `path` is missing or unreadable.
    pub fn read(file_system: &dyn FileSystem, path: &Path) -> Option<Self> {
        let text = file_system.read_text(path).ok()??;
        let (root, syntax_error) = match serde_json::from_str(&text) {
            Ok(root) => (root, None),
            Err(error) => (Value::Null, Some(error)),
        };
        Some(Self { path: path.into(), root, syntax_error, text, locations: OnceCell::new() })
    }

    /// A finding at the value that `pointer` names, or else at the file's syntax error or start.
    pub fn create_finding(
        &self,
        rule: &'static Rule,
        pointer: &str,
        message: impl Into<String>,
    ) -> Finding {
        let (spans, line_table) =
            self.locations.get_or_init(|| (self.index_spans(), LineTable::new(&self.text)));
        let span = spans.get(pointer).cloned().or_else(|| self.find_error_span()).unwrap_or(0..0);
        Finding::for_file(rule, &self.path, message).with_span(&self.text, line_table, span)
    }

    fn find_error_span(&self) -> Option<Span> {
        let error = self.syntax_error.as_ref()?;
        let mut lines = text::iter_lines(&self.text, 0..self.text.len());
        let start =
            lines.nth(error.line().checked_sub(1)?)?.start + error.column().saturating_sub(1);
        Some(start..start + 1)
    }

    fn index_spans(&self) -> FxHashMap<String, Span> {
        let mut spans = FxHashMap::default();
        // `serde_json` has bounded the depth of a valid document.
        if self.syntax_error.is_none()
            && let Ok(parsed) = jsonc_parser::parse_to_ast(
                &self.text,
                &CollectOptions::default(),
                &ParseOptions::default(),
            )
            && let Some(root) = &parsed.value
        {
            collect_spans(root, String::new(), None, &mut spans);
        }
        spans
    }
}

fn collect_spans(
    value: &ast::Value,
    pointer: String,
    key_span: Option<Span>,
    spans: &mut FxHashMap<String, Span>,
) {
    let mut span = value.start()..value.end();
    let container_span = key_span.unwrap_or(span.start..span.start + 1);
    if let Some(object) = value.as_object() {
        span = container_span;
        for ast::ObjectProp { name, value, .. } in &object.properties {
            let member_pointer = format!("{pointer}/{}", name.as_str());
            collect_spans(value, member_pointer, Some(name.start()..name.end()), spans);
        }
    } else if let Some(array) = value.as_array() {
        span = container_span;
        for (index, element) in array.elements.iter().enumerate() {
            collect_spans(element, format!("{pointer}/{index}"), None, spans);
        }
    }
    spans.insert(pointer, span);
}

/// The JSON pointer and the text of `value`, at `pointer`, or of each string in it if it is an array.
pub fn list_strings<'a>(value: &'a Value, pointer: &str) -> Vec<(String, &'a str)> {
    if let Some(text) = value.as_str() {
        return vec![(pointer.into(), text)];
    }
    let items = value.as_array().into_iter().flatten().enumerate();
    items.filter_map(|(index, item)| Some((format!("{pointer}/{index}"), item.as_str()?))).collect()
}
