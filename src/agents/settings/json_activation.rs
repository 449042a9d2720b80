//! Applies activation operations to the value of a JSON settings file.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::error::JsonEditError;
use crate::agents::activation::JsonEdit;

type Object = Map<String, Value>;

pub fn apply_operations(
    settings: &mut Object,
    operations: &[JsonEdit],
) -> Result<(), JsonEditError> {
    for batch in operations.chunk_by(is_same_batch) {
        match &batch[0] {
            JsonEdit::Key { path, key, value, has_wildcard } => {
                if *has_wildcard && let Some(shorthand) = find_shorthand(settings, path) {
                    if value.is_none() {
                        // A shorthand has no key to remove.
                        continue;
                    }
                    *shorthand = Object::from_iter([("*".into(), shorthand.take())]).into();
                }
                edit_container(settings, path, &Object::new().into(), |container| {
                    let members = container.as_object_mut()?;
                    match value {
                        Some(value) => members.insert(key.clone(), (*value).into()),
                        None => members.swap_remove(key),
                    };
                    Some(())
                })?;
            }
            JsonEdit::Value { path, key, value } => {
                edit_container(settings, path, &Object::new().into(), |container| {
                    container.as_object_mut()?.insert(key.clone(), value.as_str().into());
                    Some(())
                })?;
            }
            JsonEdit::EnabledFlag { path, key, enabled } => {
                let entry_path = [*path, &[key.as_str()]].concat();
                edit_container(settings, &entry_path, &Object::new().into(), |container| {
                    let entry = container.as_object_mut()?;
                    if !*enabled {
                        entry.insert("enabled".into(), false.into());
                    } else if entry.get("enabled") == Some(&Value::Bool(false)) {
                        entry.shift_remove("enabled");
                    }
                    Some(())
                })?;
            }
            JsonEdit::Item { path, present, ignores_case, .. } => {
                let names = batch.iter().filter_map(|operation| match operation {
                    JsonEdit::Item { item, .. } => Some(item.as_str()),
                    _ => None,
                });
                let normalize =
                    |name: &str| if *ignores_case { name.to_lowercase() } else { name.into() };
                edit_container(settings, path, &Value::Array(Vec::new()), |container| {
                    let items = container.as_array_mut()?;
                    if *present {
                        add_names(items, names, normalize);
                    } else {
                        remove_names(items, names, normalize);
                    }
                    Some(())
                })?;
            }
        }
    }
    Ok(())
}

/// Consecutive additions to one array, or removals from it, take a single pass over it.
fn is_same_batch(left: &JsonEdit, right: &JsonEdit) -> bool {
    matches!((left, right), (
        JsonEdit::Item { path, present, .. },
        JsonEdit::Item { path: next_path, present: next_present, .. },
    ) if (path, present) == (next_path, next_present))
}

fn add_names<'a>(
    items: &mut Vec<Value>,
    names: impl Iterator<Item = &'a str>,
    normalize: impl Fn(&str) -> String,
) {
    let mut existing: HashSet<_> = items.iter().filter_map(Value::as_str).map(&normalize).collect();
    items.extend(names.filter(|name| existing.insert(normalize(name))).map(Value::from));
}

fn remove_names<'a>(
    items: &mut Vec<Value>,
    names: impl Iterator<Item = &'a str>,
    normalize: impl Fn(&str) -> String,
) {
    let removed: HashSet<_> = names.map(&normalize).collect();
    items.retain(|item| item.as_str().is_none_or(|name| !removed.contains(&normalize(name))));
}

/// The string at `path` or at a prefix of it, which is shorthand for `{"*": string}`.
fn find_shorthand<'a>(object: &'a mut Object, path: &[&str]) -> Option<&'a mut Value> {
    let (key, remaining_path) = path.split_first()?;
    let value = object.get_mut(*key)?;
    if value.is_string() {
        return Some(value);
    }
    find_shorthand(value.as_object_mut()?, remaining_path)
}

/// Edits the container at `path`, which defaults to `empty_container`. `edit` returns `None` for a
/// value of the wrong type. Containers that it leaves empty are removed, so that disabling a skill
/// and enabling it again restores the file.
fn edit_container(
    object: &mut Object,
    path: &[&str],
    empty_container: &Value,
    edit: impl FnOnce(&mut Value) -> Option<()>,
) -> Result<(), JsonEditError> {
    let Some((&key, remaining_path)) = path.split_first() else { return Ok(()) };
    let empty_value =
        if remaining_path.is_empty() { empty_container.clone() } else { Object::new().into() };
    let build_error = || match empty_value {
        Value::Array(_) => JsonEditError::NotArray(key.into()),
        _ => JsonEditError::NotObject(key.into()),
    };
    let was_empty = object.get(key) == Some(&empty_value);
    let value = object.entry(key).or_insert_with(|| empty_value.clone());
    if remaining_path.is_empty() {
        edit(value).ok_or_else(build_error)?;
    } else {
        let child = value.as_object_mut().ok_or_else(build_error)?;
        edit_container(child, remaining_path, empty_container, edit)?;
    }
    if *value == empty_value && !was_empty {
        object.swap_remove(key);
    }
    Ok(())
}
