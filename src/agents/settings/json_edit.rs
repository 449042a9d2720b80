//! Changes a JSON document's value, and preserves every unrelated byte.

use jsonc_parser::common::Ranged;
use jsonc_parser::{ParseOptions, ast};
use serde::Serialize;
use serde_json::{Map, Value};

use super::error::JsonEditError;
use crate::agents::activation::JsonDialect;
use crate::util::text::{self, Span};

/// Applies `edit` to the top-level object of `source`.
pub fn edit_object(
    source: &str,
    dialect: JsonDialect,
    edit: impl FnOnce(&mut Map<String, Value>) -> Result<(), JsonEditError>,
) -> Result<String, JsonEditError> {
    let old = parse_value(source, dialect)?;
    let mut new = old.clone();
    edit(new.as_object_mut().ok_or(JsonEditError::RootNotObject)?)?;
    replace_value(source, dialect, &old, &new)
}

/// Rewrites `source`, whose value is `old`, so that its value is `new`.
pub fn replace_value(
    source: &str,
    dialect: JsonDialect,
    old: &Value,
    new: &Value,
) -> Result<String, JsonEditError> {
    if new == old {
        return Ok(source.into());
    }
    let source = default_to_empty_object(source);
    let document = jsonc_parser::parse_to_ast(source, &Default::default(), &Default::default());
    let root =
        document.map_err(JsonEditError::Syntax)?.value.ok_or(JsonEditError::RootNotObject)?;
    let value = Editor::new(source).rewrite_value(&root, old, new);
    let edited = [&source[..root.start()], &value, &source[root.end()..]].concat();
    match parse_value(&edited, dialect) {
        Ok(actual) if actual == *new => Ok(edited),
        _ => Err(JsonEditError::Formatting),
    }
}

/// A blank `source` is an empty object.
pub fn parse_value(source: &str, dialect: JsonDialect) -> Result<Value, JsonEditError> {
    let source = default_to_empty_object(source);
    match dialect {
        JsonDialect::Strict => serde_json::from_str(source).map_err(JsonEditError::StrictSyntax),
        JsonDialect::WithComments => {
            let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
            jsonc_parser::parse_to_serde_value(source, &options).map_err(JsonEditError::Syntax)
        }
    }
}

fn default_to_empty_object(source: &str) -> &str {
    if source.trim().is_empty() { "{}\n" } else { source }
}

struct Editor<'a> {
    source: &'a str,
    newline: &'a str,
    /// One level of indentation.
    indent_unit: &'a str,
}

/// A member of an object or array, and its new text unless it is removed.
type Member = (Span, Option<String>);

impl<'a> Editor<'a> {
    fn new(source: &'a str) -> Self {
        let mut indents = source.lines().filter(|line| !line.trim().is_empty()).map(get_indent);
        let indent_unit = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
        Self { source, newline: text::detect_newline(source), indent_unit }
    }

    fn rewrite_value(&self, node: &ast::Value, old: &Value, new: &Value) -> String {
        let span = node.start()..node.end();
        match (node, old, new) {
            _ if old == new => self.source[span].into(),
            (ast::Value::Object(object), Value::Object(old), Value::Object(new)) => {
                let members = object.properties.iter().map(|property| {
                    let (key, value) = (property.name.as_str(), &property.value);
                    let new_text = old.get(key).zip(new.get(key)).map(|(old, new)| {
                        let label = &self.source[property.start()..value.start()];
                        label.to_owned() + &self.rewrite_value(value, old, new)
                    });
                    (property.start()..property.end(), new_text)
                });
                let added = new.iter().filter(|(key, _)| !old.contains_key(*key));
                let added = added.map(|(key, value)| (Some(key.as_str()), value));
                self.rewrite_container(span, members.collect(), added.collect())
            }
            (ast::Value::Array(array), Value::Array(old), Value::Array(new)) => {
                // Removed elements are skipped, and the others are edited in position.
                let mut removal_count = old.len().saturating_sub(new.len());
                let mut new_elements = new.iter();
                let members = array.elements.iter().zip(old).map(|(element, old)| {
                    let is_removed =
                        removal_count > 0 && new_elements.as_slice().first() != Some(old);
                    removal_count -= usize::from(is_removed);
                    let new = if is_removed { None } else { new_elements.next() };
                    (
                        element.start()..element.end(),
                        new.map(|new| self.rewrite_value(element, old, new)),
                    )
                });
                let members = members.collect();
                self.rewrite_container(
                    span,
                    members,
                    new_elements.map(|value| (None, value)).collect(),
                )
            }
            _ => self.format_value(new, Some(self.get_indent_at(span.start))),
        }
    }

    /// Rebuilds the object or array at `span`, keeping its whitespace and comments.
    fn rewrite_container(
        &self,
        span: Span,
        members: Vec<Member>,
        added: Vec<(Option<&str>, &Value)>,
    ) -> String {
        let inside = span.start + 1..span.end - 1;
        let outer_indent = self.get_indent_at(span.start);
        let first = members.first().map(|(member, _)| member.start);
        let indent = match (first, members.last()) {
            (Some(first), Some((last, _))) => self.source[inside.start..first]
                .contains('\n')
                .then(|| self.get_indent_at(last.start).to_owned()),
            _ => Some(format!("{outer_indent}{}", self.indent_unit)),
        };
        let mut rebuilt = String::from(&self.source[span.start..inside.start]);
        // `comma_offset` is where a comma is inserted if another member follows.
        let mut comma_offset = None;
        let mut source_offset = inside.start;
        let mut first_gap = None;
        for (member, new_text) in members {
            let (before_comma, after_comma) =
                split_at_comma(&self.source[source_offset..member.start]);
            let first_gap = *first_gap.get_or_insert(after_comma);
            source_offset = member.end;
            let Some(new_text) = new_text else {
                // The comments of a removed member are kept, but not its whitespace.
                rebuilt.extend([before_comma.trim_end(), after_comma.trim_end()]);
                continue;
            };
            match comma_offset {
                Some(offset) if offset == rebuilt.len() => {
                    rebuilt.extend([before_comma, ",", after_comma])
                }
                Some(offset) => {
                    rebuilt.insert(offset, ',');
                    rebuilt.extend([before_comma, after_comma]);
                }
                None if [first_gap, before_comma, after_comma].concat().trim().is_empty() => {
                    rebuilt.push_str(first_gap);
                }
                None => rebuilt.extend([before_comma, after_comma]),
            }
            rebuilt.push_str(&new_text);
            comma_offset = Some(rebuilt.len());
        }
        let rest = &self.source[source_offset..inside.end];
        let (before_comma, tail) = split_at_comma(rest);
        let has_trailing_comma = before_comma.len() + tail.len() < rest.len();
        rebuilt.extend([before_comma, tail.trim_end()]);
        let mut closing = tail[tail.trim_end().len()..].to_owned();
        if first.is_none() && !closing.contains('\n') {
            closing = format!("{}{outer_indent}", self.newline);
        }
        for (key, value) in added {
            if let Some(offset) = comma_offset {
                rebuilt.insert(offset, ',');
            }
            match &indent {
                Some(indent) => rebuilt.extend([self.newline, indent]),
                None if comma_offset.is_some() => rebuilt.push(' '),
                None => {}
            }
            rebuilt.extend(key.map(|key| format!("{}: ", Value::from(key))));
            rebuilt.push_str(&self.format_value(value, indent.as_deref()));
            comma_offset = Some(rebuilt.len());
        }
        if has_trailing_comma && let Some(offset) = comma_offset {
            rebuilt.insert(offset, ',');
        }
        let closing = if rebuilt.len() == 1 { "" } else { &closing };
        rebuilt + closing + &self.source[inside.end..span.end]
    }

    /// A new value, on one line or, given the `indent` of its first, on several.
    fn format_value(&self, value: &Value, indent: Option<&str>) -> String {
        let Some(indent) = indent else { return value.to_string() };
        let formatter = serde_json::ser::PrettyFormatter::with_indent(self.indent_unit.as_bytes());
        let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
        // Neither a `Value` nor a `Vec` can fail.
        let _ = value.serialize(&mut serializer);
        String::from_utf8_lossy(&serializer.into_inner())
            .replace('\n', &format!("{}{indent}", self.newline))
    }

    fn get_indent_at(&self, offset: usize) -> &'a str {
        get_indent(&self.source[self.source[..offset].rfind('\n').map_or(0, |end| end + 1)..])
    }
}

fn get_indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The spacing and comments on each side of the comma in `gap`; with no comma, all come second.
fn split_at_comma(gap: &str) -> (&str, &str) {
    let mut rest = gap.trim_start();
    while let Some(end) = [("//", "\n"), ("/*", "*/")]
        .into_iter()
        .find_map(|(open, close)| Some(rest.strip_prefix(open)?.split_once(close)?.1))
    {
        rest = end.trim_start();
    }
    rest.strip_prefix(',').map_or(("", gap), |after| (&gap[..gap.len() - rest.len()], after))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    fn set_member(source: &str, value: serde_json::Value) -> String {
        super::edit_object(source, super::JsonDialect::WithComments, |members| {
            if value.is_null() {
                members.remove("k");
            } else {
                members.insert("k".into(), value);
            }
            Ok(())
        })
        .unwrap()
    }

    #[test]
    fn removal_restores_every_byte_after_insertion() {
        for source in [
            "{}",
            r#"{"a":1.10,"b":"\u00e9"}"#,
            "{\r\n\t\"a\": [1,\r\n 2]\r\n}\r\n",
            "// top\n{\n    \"a\" : 1 , // one, two\n    /* b */ \"b\": 2, // last\n}",
            "{ \"a\": 1 }\n\n",
        ] {
            assert_eq!(set_member(&set_member(source, json!({"x": ["y"]})), json!(null)), source);
        }
    }

    #[test]
    fn insertion_matches_existing_formatting() {
        assert_eq!(
            set_member("{\r\n\t\"a\": 1 // why\r\n}", json!([2])),
            "{\r\n\t\"a\": 1, // why\r\n\t\"k\": [\r\n\t\t2\r\n\t]\r\n}"
        );
        assert_eq!(set_member("", json!(1)), "{\n  \"k\": 1\n}\n");
    }

    #[test]
    fn removal_preserves_remaining_members() {
        assert_eq!(set_member(r#"{"k": 1, "a": 2}"#, json!(null)), r#"{"a": 2}"#);
        assert_eq!(set_member(r#"{"k": [1, 2.0, 3, 4]}"#, json!([2.0, 4])), r#"{"k": [2.0, 4]}"#);
    }
}
