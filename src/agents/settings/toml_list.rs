//! Adds and removes strings in a top-level TOML array, preserving comments and line ends.

use toml_edit::{Array, DocumentMut, Item};

use crate::agents::activation::TomlListEdit;
use crate::util::text;

#[derive(Debug, thiserror::Error)]
pub enum TomlListError {
    #[error("the file is not TOML ({})", .0.message())]
    Syntax(#[from] toml_edit::TomlError),
    #[error("`{0}` is not an array")]
    NotArray(String),
}

/// An array that an edit leaves empty is removed, so that the inverse edit restores the file.
pub fn apply_edits(source: &str, edits: &[TomlListEdit]) -> Result<String, TomlListError> {
    let mut document: DocumentMut = source.parse()?;
    let mut is_changed = false;
    for TomlListEdit { key, item, present } in edits {
        let is_item = |value: &toml_edit::Value| {
            value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(item))
        };
        let existing = document.get(key).and_then(Item::as_array);
        if existing.is_some_and(|array| array.iter().any(is_item)) == *present {
            continue;
        }
        is_changed = true;
        let entry = document.entry(key).or_insert(toml_edit::value(Array::new()));
        let array = entry.as_array_mut().ok_or_else(|| TomlListError::NotArray(key.clone()))?;
        if *present {
            array.push(item);
        } else {
            array.retain(|value| !is_item(value));
        }
        if array.is_empty() && !has_comment(&document, key) {
            document.remove(key);
        }
    }
    if !is_changed {
        return Ok(source.into());
    }
    let edited = document.to_string().replace("\r\n", "\n");
    Ok(edited.replace('\n', text::detect_newline(source)))
}

fn has_comment(document: &DocumentMut, key: &str) -> bool {
    document.get_key_value(key).is_some_and(|(key, item)| {
        let prefix = key.leaf_decor().prefix().and_then(|prefix| prefix.as_str());
        prefix.is_some_and(|prefix| prefix.contains('#')) || item.to_string().contains('#')
    })
}

/// The edits that turn the top-level arrays of `source` into those of `target`.
pub fn compute_edits(source: &str, target: &str) -> Option<Vec<TomlListEdit>> {
    let [source, target] = [list_items(source)?, list_items(target)?];
    let mut edits = Vec::new();
    for (items, other_items, present) in [(&source, &target, false), (&target, &source, true)] {
        for (key, item) in items.iter().filter(|item| !other_items.contains(item)).cloned() {
            edits.push(TomlListEdit { key, item, present });
        }
    }
    Some(edits)
}

fn list_items(source: &str) -> Option<Vec<(String, String)>> {
    let mut items = Vec::new();
    for (key, value) in toml::from_str::<toml::Table>(source).ok()? {
        let strings = value.as_array().into_iter().flatten().filter_map(toml::Value::as_str);
        items.extend(strings.map(|item| (key.clone(), item.to_owned())));
    }
    Some(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set_item(source: &str, present: bool) -> String {
        let edit = TomlListEdit { key: "disabled".into(), item: "tea".into(), present };
        apply_edits(source, &[edit]).unwrap()
    }

    #[test]
    fn removal_restores_file_after_insertion() {
        for source in [
            "",
            "# Mine\r\nmodel = 'a'\r\n\r\n[tools]\r\nbash = true\r\n",
            "disabled = [\n  \"milk\", # Sour\n]\n",
            "# None yet\ndisabled = []\n",
        ] {
            let edited = set_item(source, true);
            assert!(list_items(&edited).unwrap().contains(&("disabled".into(), "tea".into())));
            assert_eq!(set_item(&edited, false), source);
        }
    }

    #[test]
    fn computed_edits_revert_insertion_and_keep_later_items() {
        let edits = compute_edits("disabled = ['tea']\n", "").unwrap();
        let reverted = apply_edits("disabled = ['milk', 'tea']\n", &edits).unwrap();
        assert_eq!(reverted, "disabled = ['milk']\n");
    }
}
