//! Adds and removes entries of Codex's `skills.config`, preserving every other byte.
//!
//! Edits are spliced into the text at the parser's spans, because serializing a parsed document
//! normalizes its line ends. Each removal is the exact inverse of the matching insertion.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use toml_edit::{Array, Document, InlineTable, Item, Table, TableLike, Value};

use crate::agents::activation::TomlSkillEdit;
use crate::util::text;
use crate::util::text::Span;

/// The start of a `config` key that was added to an inline `skills` table. The space after the
/// bracket distinguishes it from an empty array of the user's, which must not be removed.
const ADDED_KEY_PREFIX: &str = " config = [ ";

#[derive(Debug, thiserror::Error)]
pub enum TomlEditError {
    #[error("the file is not TOML ({})", .0.message())]
    Syntax(#[from] toml_edit::TomlError),
    #[error("`skills` is not a table")]
    SkillsType,
    #[error("`skills.config` is not an array of tables")]
    ConfigType,
}

pub fn apply_edits(source: &str, edits: &[TomlSkillEdit]) -> Result<String, TomlEditError> {
    let bases = edits.first().map(|edit| edit.bases.clone()).unwrap_or_default();
    let mut enabled_names = HashSet::new();
    let mut enabled_files = HashSet::new();
    let mut disabled_files = BTreeMap::new();
    for TomlSkillEdit { name, path, enabled, .. } in edits {
        if *enabled {
            enabled_names.insert(name.as_str());
            enabled_files.insert(bases.resolve_path(path));
        } else {
            disabled_files.insert(bases.resolve_path(path), (name.as_str(), path.as_path()));
        }
    }
    let document = Document::parse(source)?;
    let mut is_removed = Vec::new();
    // The last matching entry decides, so an `enabled = true` of the user's can stay.
    let mut disabling_indices = BTreeMap::<PathBuf, Option<usize>>::new();
    let mut enabling_indices = BTreeMap::new();
    for (index, entry) in list_entries(&document)?.into_iter().enumerate() {
        let get_string = |key| entry.get(key).and_then(Item::as_str);
        let is_entry_disabled = entry.get("enabled").and_then(Item::as_bool) == Some(false);
        let file = get_string("path").map(|path| bases.resolve_path(Path::new(path)));
        let name = get_string("name").map(str::trim);
        let is_enabled_now = match &file {
            Some(file) => enabled_files.contains(file) && !disabled_files.contains_key(file),
            None => name.is_some_and(|name| enabled_names.contains(name)),
        };
        is_removed.push(is_entry_disabled && is_enabled_now);
        match (file, name) {
            (Some(file), None) => {
                disabling_indices.insert(file, is_entry_disabled.then_some(index));
            }
            (None, Some(name)) if !is_entry_disabled => {
                enabling_indices.insert(name, index);
            }
            _ => {}
        }
    }
    let mut selectors = Vec::new();
    for (file, (name, path)) in disabled_files {
        let disabling_index = disabling_indices.get(&file).copied().flatten();
        if disabling_index <= enabling_indices.get(name).copied() {
            selectors.push(format_selector("path", &path.to_string_lossy()));
        }
    }
    append_entries(&remove_entries(&document, &is_removed), &selectors)
}

/// The line `key = "value"`, with which an entry selects a skill.
pub fn format_selector(key: &str, value: &str) -> String {
    // A basic string with escapes, since a multi-line one would depend on the line ends.
    format!("{key} = {}", serde_json::Value::from(value).to_string().replace('\x7f', "\\u007f"))
}

/// Appends an entry with `enabled = false` for each of `selectors`.
pub fn append_entries(source: &str, selectors: &[String]) -> Result<String, TomlEditError> {
    let edited = add_entries(&Document::parse(source)?, selectors);
    Document::parse(&*edited)?;
    Ok(edited)
}

fn get_config<'a>(document: &'a Document<&str>) -> Option<&'a Item> {
    document.get("skills")?.get("config")
}

fn list_entries<'a>(document: &'a Document<&str>) -> Result<Vec<&'a dyn TableLike>, TomlEditError> {
    if document.get("skills").is_some_and(|skills| !skills.is_table_like()) {
        return Err(TomlEditError::SkillsType);
    }
    match get_config(document) {
        None => Ok(Vec::new()),
        Some(Item::ArrayOfTables(tables)) => Ok(tables.iter().map(|table| table as _).collect()),
        Some(Item::Value(Value::Array(array))) => array
            .iter()
            .map(|value| Ok(value.as_inline_table().ok_or(TomlEditError::ConfigType)? as _))
            .collect(),
        Some(_) => Err(TomlEditError::ConfigType),
    }
}

fn get_inline_skills<'a>(document: &'a Document<&str>) -> Option<(&'a InlineTable, Span)> {
    let skills = document.get("skills")?.as_inline_table()?;
    Some((skills, skills.span()?))
}

fn add_entries(document: &Document<&str>, selectors: &[String]) -> String {
    let source = document.raw();
    if selectors.is_empty() {
        return source.into();
    }
    let inline_entries: Vec<_> =
        selectors.iter().map(|selector| format!("{{ {selector}, enabled = false }}")).collect();
    let (offset, insertion) = if let Some(array) = get_config(document).and_then(Item::as_array) {
        build_array_insertion(source, array, &inline_entries)
    } else if let Some((skills, span)) = get_inline_skills(document) {
        let suffix = if skills.is_empty() { " " } else { "," };
        (span.start + 1, format!("{ADDED_KEY_PREFIX}{} ]{suffix}", inline_entries.join(", ")))
    } else {
        (source.len(), format_tables(source, selectors))
    };
    [&source[..offset], &insertion, &source[offset..]].concat()
}

fn build_array_insertion(source: &str, array: &Array, entries: &[String]) -> (usize, String) {
    let Some(last) = array.iter().last().and_then(Value::span) else {
        return (array.span().unwrap_or_default().start + 1, entries.join(", "));
    };
    let indent = &source[find_line_start(source, last.start)..last.start];
    let separator = if indent.trim().is_empty() {
        format!(",{}{indent}", text::detect_newline(source))
    } else {
        ", ".into()
    };
    (last.end, separator.clone() + &entries.join(&separator))
}

/// The text to append to `source`. It ends in a newline only if `source` does, or is empty.
fn format_tables(source: &str, selectors: &[String]) -> String {
    let format_table = |selector| format!("[[skills.config]]\n{selector}\nenabled = false");
    let tables = selectors.iter().map(format_table).collect::<Vec<_>>().join("\n\n");
    let appended = match source.chars().last() {
        None => format!("{tables}\n"),
        Some('\n') => format!("\n{tables}\n"),
        Some(_) => format!("\n\n{tables}"),
    };
    appended.replace('\n', text::detect_newline(source))
}

/// `is_removed` has one element for each entry.
fn remove_entries(document: &Document<&str>, is_removed: &[bool]) -> String {
    let source = document.raw();
    if !is_removed.contains(&true) {
        return source.into();
    }
    match get_config(document) {
        Some(Item::ArrayOfTables(tables)) => {
            let removed = tables.iter().zip(is_removed).filter(|(_, is_removed)| **is_removed);
            let spans: Vec<_> = removed.map(|(table, _)| find_table_lines(source, table)).collect();
            let remaining = delete_spans(source, &spans);
            if !source.ends_with('\n') && spans.last().is_some_and(|span| span.end == source.len())
            {
                return strip_newline(&remaining).into();
            }
            remaining
        }
        Some(Item::Value(Value::Array(array))) => {
            if !is_removed.contains(&false)
                && let Some(span) = find_added_key(document, array)
            {
                return delete_spans(source, &[span]);
            }
            delete_spans(source, &find_element_spans(source, array, is_removed))
        }
        _ => source.into(),
    }
}

/// The lines of `table`, with the empty line before it.
fn find_table_lines(source: &str, table: &Table) -> Span {
    let header = table.span().unwrap_or_default();
    let value_ends = table.get_values().into_iter().filter_map(|(_, value)| value.span());
    let end = value_ends.map(|span| span.end).max().unwrap_or(header.end);
    let end = source[end..].find('\n').map_or(source.len(), |offset| end + offset + 1);
    let start = find_line_start(source, header.start);
    let before = strip_newline(&source[..start]);
    if before.is_empty() || before.ends_with('\n') { before.len()..end } else { start..end }
}

/// The `config` key of an inline `skills` table, if it is as [`add_entries`] writes it.
fn find_added_key(document: &Document<&str>, array: &Array) -> Option<Span> {
    let (skills, span) = get_inline_skills(document)?;
    let source = document.raw();
    let start = span.start + 1;
    let end = array.span()?.end;
    let suffix = if skills.len() == 1 { " " } else { "," };
    let is_added =
        source[start..].starts_with(ADDED_KEY_PREFIX) && source[end..].starts_with(suffix);
    is_added.then_some(start..end + 1)
}

/// The removed elements of `array`, each with one comma. Comments stay.
fn find_element_spans(source: &str, array: &Array, is_removed: &[bool]) -> Vec<Span> {
    let elements: Vec<_> = array.iter().filter_map(Value::span).collect();
    let first_kept = is_removed.iter().position(|is_removed| !is_removed).unwrap_or(elements.len());
    let mut spans = Vec::new();
    for (index, element) in elements.iter().enumerate().filter(|(index, _)| is_removed[*index]) {
        // A leading element takes the comma after it, and any other the comma before it.
        let left_index = if index < first_kept { index } else { index - 1 };
        if let Some(comma) = find_comma(source, elements[left_index].end) {
            let next_start = elements.get(left_index + 1).map(|next| next.start);
            let end = next_start.filter(|&start| source[comma + 1..start].trim().is_empty());
            spans.push(comma..end.unwrap_or(comma + 1));
        }
        spans.push(element.clone());
    }
    spans.sort_by_key(|span| span.start);
    spans
}

/// The offset of the next token from `offset`, if it is a comma.
fn find_comma(source: &str, offset: usize) -> Option<usize> {
    let mut rest = source[offset..].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n')?.1.trim_start();
    }
    rest.starts_with(',').then(|| source.len() - rest.len())
}

fn find_line_start(source: &str, offset: usize) -> usize {
    source[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

fn strip_newline(text: &str) -> &str {
    text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text)
}

/// `spans` must be sorted and disjoint.
fn delete_spans(source: &str, spans: &[Span]) -> String {
    let mut remaining = String::new();
    let mut offset = 0;
    for span in spans {
        remaining.push_str(&source[offset..span.start]);
        offset = span.end;
    }
    remaining + &source[offset..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::util::test_strategy::build_config;

    const LAYOUTS: &[&str] = &[
        "",
        "[skills]\nmax_context_tokens = 9 # limit",
        "[skills.bundled]\nenabled = false",
        "skills.max_context_tokens = 9",
        "skills . 'config' = [ ]",
        "skills = {}",
        "skills = { }",
        "skills = {max_context_tokens=9}",
        "skills = { bundled.enabled = false } # inline",
        "skills = { config = [] }",
        "skills = { config = [ { name = 'x', enabled = false } ], max_context_tokens = 9 }",
        "[skills]\nconfig = [\n  # none, yet\n]",
        "[skills]\nconfig = [\n  { name = 'x', enabled = false }, # a, b\n]",
        "skills.config = [{ path = '/a', enabled = true } # last\n]",
        "# mine\n[[skills.config]]\npath = '/b' # on\nenabled = true",
        "  [[ skills.config ]]\nname = 'x'\nenabled = false\n\n",
    ];
    const PATHS: [&str; 3] = ["/a", "/b", "/c \"'\\\n\u{7f}é"];

    fn generate_source() -> impl Strategy<Value = String> {
        let parts = (
            select(&["", "\n", "# top\n", "a.b = '''\n[[skills.config]]\n'''\n"][..]),
            select(LAYOUTS),
            select(&["", "\n", "\n\n", "\n# end", "\n  ", "\n[z]\nk = [1,\n2]\n"][..]),
            any::<u32>(),
        );
        parts.prop_map(|(head, layout, tail, crlf_mask)| {
            let text = [head, layout, tail].concat();
            let lines = text.split_inclusive('\n').enumerate().map(|(index, line)| {
                line.replace('\n', if crlf_mask >> index & 1 == 1 { "\r\n" } else { "\n" })
            });
            lines.collect()
        })
    }

    fn set_enabled(source: &str, paths: &[&str], enabled: bool) -> String {
        let build_edit = |path: &&str| TomlSkillEdit {
            name: "tea".into(),
            path: path.into(),
            enabled,
            ..Default::default()
        };
        apply_edits(source, &paths.iter().map(build_edit).collect::<Vec<_>>()).unwrap()
    }

    fn is_disabled(source: &str, path: &str) -> bool {
        let document: toml::Table = toml::from_str(source).unwrap();
        let entries = document["skills"]["config"].as_array().unwrap();
        let last = entries.iter().rfind(|entry| entry.get("path") == Some(&path.into()));
        last.is_some_and(|entry| entry["enabled"] == false.into())
    }

    proptest! {
        #![proptest_config(build_config(1000))]

        #[test]
        fn enable_restores_every_byte_in_any_order(
            source in generate_source(),
            order in Just(PATHS).prop_shuffle(),
            batch_size in 1..=3_usize,
        ) {
            let mut text = source.clone();
            for batch in PATHS.chunks(batch_size) {
                text = set_enabled(&text, batch, false);
            }
            prop_assert_eq!(&set_enabled(&text, &PATHS, false), &text);
            for batch in order.chunks(batch_size) {
                prop_assert!(batch.iter().all(|path| is_disabled(&text, path)), "{}", text);
                text = set_enabled(&text, batch, true);
            }
            prop_assert_eq!(text, source);
        }
    }
}
